//! Reading attributes, in any of the spellings that a value may reasonably have.

use std::collections::HashSet;

use loom_syntax::fabric::{CONTRACT, SCHEDULE};
use loom_syntax::{Attribute, Data, Entry, Operation, Type};

use super::{Fault, Read, invalid, unsupported};

/// Its entries count as the op's own.
const NESTED: &str = "hw_params";
const ON_ANY_OP: [&str; 4] = ["name", "position", NESTED, "port_types"];
/// What a mapping decides.
const CONFIGURATION: &str = "route_table sel op_sel discard disconnect sw_config sw_configs per_fu_sw_configs \
    instruction_mem lookup_table operation_table bypassed tag";
/// Loom's own attributes, and where each goes. Anywhere else it would silently do nothing.
const HOMES: [(&str, &str); 5] = [
    ("latency", "a `fabric.op`, or a memory's description"),
    ("banks word_bytes", "a memory's description: an entry of `memories`, or `storage`"),
    ("storage one_port indexed", "a `fabric.mem`"),
    ("queue_discipline reserved_slots", "a `fabric.fifo`"),
    ("host memories crossbar clock", "a `fabric.module`"),
];

pub(super) struct Attributes<'a> {
    at: usize,
    entries: Vec<&'a Entry>,
}

impl<'a> Attributes<'a> {
    pub(super) fn of(op: &'a Operation) -> Read<Self> {
        let mut entries = Vec::from_iter(&op.attributes);
        for nested in op.attribute(NESTED).map_or(&[][..], items) {
            entries.extend(dictionary(nested)?);
        }
        let mut keys = HashSet::new();
        match entries.iter().find(|entry| !entry.key.is_empty() && !keys.insert(&entry.key)) {
            Some(Entry { key, at, .. }) => Err(invalid(*at, format!("`{key}` is given twice"))),
            None => Ok(Self { at: op.at, entries }),
        }
    }

    /// Keys other than the `known` ones describe what Loom does not model, and pass unless they look like a mistake.
    pub(super) fn knowing(op: &'a Operation, known: &[&str]) -> Read<Self> {
        let attributes = Self::of(op)?;
        let known = || known.iter().chain(&ON_ANY_OP).copied();
        for &Entry { key, at, value } in &attributes.entries {
            if known().any(|known| known == key) {
                continue;
            } else if CONFIGURATION.split(' ').any(|setting| setting == key) {
                let help = "finalized hardware has none: Loom configures it when it maps a program";
                return Err(
                    invalid(*at, format!("`{key}` is configuration, and this file describes hardware")).help(help)
                );
            } else if key.ends_with(CONTRACT) || holds_bytes(value) {
                return Err(unsupported(*at, format!("`{key}` is an opaque byte array, which Loom cannot read")));
            } else if let Some((_, home)) = HOMES.iter().find(|(keys, _)| keys.split(' ').any(|ours| ours == key)) {
                return Err(
                    invalid(*at, format!("`{key}` means nothing on a `{}`", op.name)).help(format!("it is for {home}"))
                );
            } else if let Some(meant) = known().find(|known| is_misspelling(key, known)) {
                return Err(unknown(*at, key).help(format!("did you mean `{meant}`?")));
            }
        }
        Ok(attributes)
    }

    /// A dictionary that has no keys but the `known` ones.
    pub(super) fn only(attribute: &'a Attribute, known: &[&str]) -> Read<Self> {
        Self { at: attribute.at, entries: dictionary(attribute)?.iter().collect() }.having_only(known)
    }

    /// The same, for an op whose form is Loom's own.
    pub(super) fn exactly(op: &'a Operation, known: &[&str]) -> Read<Self> {
        Self::of(op)?.having_only(known)
    }

    fn having_only(self, known: &[&str]) -> Read<Self> {
        match self.entries.iter().find(|entry| !known.contains(&entry.key.as_str())) {
            Some(Entry { key, at, .. }) => Err(unknown(*at, key).expecting(key, known.iter().copied())),
            None => Ok(self),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a Attribute> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub(super) fn optional<T>(&self, key: &str, read: impl FnOnce(&'a Attribute) -> Read<T>) -> Read<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub(super) fn required<T>(&self, key: &str, read: impl FnOnce(&'a Attribute) -> Read<T>) -> Read<T> {
        self.optional(key, read)?.ok_or_else(|| invalid(self.at, format!("`{key}` is missing")))
    }

    pub(super) fn number_or(&self, key: &str, default: u32) -> Read<u32> {
        Ok(self.optional(key, number)?.unwrap_or(default))
    }

    pub(super) fn flag_or(&self, key: &str, default: bool) -> Read<bool> {
        Ok(self.optional(key, flag)?.unwrap_or(default))
    }

    /// Refuses any of `keys`, which are for what `needs` describes.
    pub(super) fn refuse(&self, keys: &[&str], needs: &str) -> Read<()> {
        let found = self.entries.iter().find(|entry| keys.contains(&entry.key.as_str()));
        found.map_or(Ok(()), |Entry { key, at, .. }| Err(invalid(*at, format!("`{key}` is only for {needs}"))))
    }

    /// Reads the schedule. A spatial op may have none of `temporal_keys`.
    pub(super) fn is_temporal(&self, temporal_keys: &[&str]) -> Read<bool> {
        let is_temporal = self.required(SCHEDULE, |it| choice(it, &[("spatial", false), ("temporal", true)]))?;
        if is_temporal { Ok(true) } else { self.refuse(temporal_keys, "`[temporal]` hardware").map(|()| false) }
    }
}

fn unknown(at: usize, key: &str) -> Fault {
    invalid(at, format!("unknown attribute `{key}`"))
}

/// Stricter than `nearest`, as a real key such as `index_widths` must not be taken for `integer_widths`.
fn is_misspelling(given: &str, known: &str) -> bool {
    let slips = (known.len() / 4).min(2);
    given.len().abs_diff(known.len()) <= slips && strsim::damerau_levenshtein(given, known) <= slips
}

fn holds_bytes(attribute: &Attribute) -> bool {
    match &attribute.data {
        Data::Array(element, _) => matches!(element.as_str(), "i8" | "ui8"),
        Data::List(items) => items.iter().any(holds_bytes),
        Data::Dictionary(entries) | Data::Dialect(_, entries) => entries.iter().any(|entry| holds_bytes(&entry.value)),
        Data::Opaque(text) => ["array<i8", "xi8>", "xui8>"].iter().any(|bytes| text.contains(bytes)),
        _ => false,
    }
}

pub(super) fn expected(attribute: &Attribute, what: &str) -> Fault {
    invalid(attribute.at, format!("expected {what}"))
}

pub(super) fn dictionary(attribute: &Attribute) -> Read<&[Entry]> {
    match &attribute.data {
        Data::Dictionary(entries) | Data::Dialect(_, entries) => Ok(entries),
        _ => Err(expected(attribute, "a dictionary, as in `{key = value}`")),
    }
}

/// The items of a list or an array. Anything else is a list of one.
pub(super) fn items(attribute: &Attribute) -> &[Attribute] {
    match &attribute.data {
        Data::List(items) | Data::Array(_, items) => items,
        _ => std::slice::from_ref(attribute),
    }
}

pub(super) fn each<'a, T>(attribute: &'a Attribute, read: impl FnMut(&'a Attribute) -> Read<T>) -> Read<Vec<T>> {
    items(attribute).iter().map(read).collect()
}

pub(super) fn number<T: TryFrom<i128>>(attribute: &Attribute) -> Read<T> {
    let Data::Integer(value, _) = attribute.data else { return Err(expected(attribute, "a whole number")) };
    T::try_from(value).map_err(|_| invalid(attribute.at, format!("{value} is out of range")))
}

pub(super) fn numbers(attribute: &Attribute) -> Read<Vec<u32>> {
    each(attribute, number)
}

fn flag(attribute: &Attribute) -> Read<bool> {
    match attribute.data {
        Data::Unit => Ok(true),
        Data::Bool(value) => Ok(value),
        Data::Integer(value @ (0 | 1), _) => Ok(value == 1),
        _ => Err(expected(attribute, "`true` or `false`")),
    }
}

pub(super) fn text(attribute: &Attribute) -> Read<&str> {
    if let Data::String(text) = &attribute.data { Ok(text) } else { Err(expected(attribute, "a string")) }
}

pub(super) fn position(attribute: &Attribute) -> Read<(u32, u32)> {
    if let [x, y] = numbers(attribute)?[..] { Ok((x, y)) } else { Err(expected(attribute, "a position, `[x, y]`")) }
}

/// `word`, `"word"`, `@word`, `#fabric.kind<word>` or `#fabric<kind word>`.
pub(super) fn word(attribute: &Attribute) -> Read<&str> {
    match &attribute.data {
        Data::String(word) | Data::Type(Type::Named { name: word, .. }) => Ok(word),
        Data::Bool(value) => Ok(if *value { "true" } else { "false" }),
        Data::Symbol(path) if path.len() == 1 => Ok(&path[0]),
        Data::Dialect(_, parameters) if parameters.len() == 1 => word(&parameters[0].value),
        Data::Opaque(text) if text.starts_with('#') => {
            Ok(text.trim_end_matches(['>', ' ']).rsplit([' ', '<']).next().unwrap_or_default())
        }
        _ => Err(expected(attribute, "a name")),
    }
}

/// An enum's value, by its name or by its place among the `choices`.
pub(super) fn choice<T: Copy>(attribute: &Attribute, choices: &[(&str, T)]) -> Read<T> {
    let given = match attribute.data {
        Data::Integer(place, _) => choices.get(place as usize).map_or(place.to_string(), |choice| choice.0.into()),
        _ => word(attribute)?.to_owned(),
    };
    let unknown = || invalid(attribute.at, format!("unknown value `{given}`"));
    let found = choices.iter().find(|(name, _)| *name == given).map(|&(_, value)| value);
    found.ok_or_else(|| unknown().expecting(&given, choices.iter().map(|&(name, _)| name)))
}

/// A string of `0` and `1` with a digit for each of `count` things, the rightmost for the first: those that have a 1.
pub(super) fn mask(attribute: &Attribute, count: usize, thing: &str) -> Read<Vec<u32>> {
    let digits = text(attribute)?;
    if digits.len() != count || !digits.bytes().all(|digit| matches!(digit, b'0' | b'1')) {
        return Err(expected(attribute, &format!("a `0` or a `1` for each {thing}, {count} in all")));
    }
    Ok((0..).zip(digits.bytes().rev()).filter(|&(_, digit)| digit == b'1').map(|(number, _)| number).collect())
}
