//! From TOML to clauses, with every fault at its line.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::VERSION;
use super::clause::{Clause, Demand, Ii, OUTERMOST, Route, alternatives};
use super::made_for::MadeFor;
use super::selector::At;
use crate::Error;
use crate::toml_source::Source;

const SUMMARY_KEYS: usize = 3;
const SUMMARY_CHARS: usize = 90;

struct Reader<'a>(&'a Source);

pub(super) fn document(source: &Source) -> Result<(Vec<Clause>, Option<MadeFor>), Error> {
    let (reader, mut root) = (Reader(source), source.root()?);
    source.check_version(&root, "set", VERSION)?;
    root.remove("version");
    let made_for = reader.take(&mut root, "made_for")?;
    Ok((reader.clauses(root, false)?, made_for))
}

impl Reader<'_> {
    fn take<'i, T: Deserialize<'i>>(&self, table: &mut DeTable<'i>, key: &str) -> Result<Option<T>, Error> {
        let read = |value: Spanned<DeValue<'i>>| {
            let offset = value.span().start;
            T::deserialize(ValueDeserializer::from(value)).map_err(|fault| self.0.reworded(&fault, offset, &[]))
        };
        table.remove(key).map(read).transpose()
    }

    /// The clauses of a document or of a `forbid`, in the order of the text.
    fn clauses(&self, table: DeTable, is_forbidden: bool) -> Result<Vec<Clause>, Error> {
        let mut written = Vec::new();
        for (key, value) in table {
            let (offset, key) = (key.span().start, key.get_ref().as_ref());
            let Some(&kind) = Demand::KINDS.iter().find(|&&kind| kind == key) else {
                let others = if is_forbidden { ["kernel", "weight"] } else { ["version", "made_for"] };
                let error = self.0.error(offset, format!("there is no clause `{key}`"));
                return Err(error.expecting(key, Demand::KINDS.iter().copied().chain(others)));
            };
            if is_forbidden && OUTERMOST.contains(&kind) {
                return Err(self.0.error(offset, format!("`{kind}` cannot be inside a `forbid`")));
            }
            let misshapen = |offset| {
                let header = format!("[[{}{kind}]]", if is_forbidden { "forbid." } else { "" });
                self.0.error(offset, format!("`{kind}` is a list of tables")).help(format!("begin each with {header}"))
            };
            let DeValue::Array(entries) = value.into_inner() else { return Err(misshapen(offset)) };
            for entry in entries {
                let offset = entry.span().start;
                let DeValue::Table(keys) = entry.into_inner() else { return Err(misshapen(offset)) };
                written.push((offset, kind, keys));
            }
        }
        written.sort_by_key(|&(offset, ..)| offset);
        written.into_iter().map(|(offset, kind, keys)| self.clause(offset, kind, keys, is_forbidden)).collect()
    }

    fn clause(&self, offset: usize, kind: &str, mut keys: DeTable, is_forbidden: bool) -> Result<Clause, Error> {
        let (kernel, weight) =
            (self.take::<At<String>>(&mut keys, "kernel")?, self.take::<At<u32>>(&mut keys, "weight")?);
        let own = kernel.as_ref().map(|it| (it.offset, "kernel")).or(weight.as_ref().map(|it| (it.offset, "weight")));
        if let Some((offset, key)) = own.filter(|_| is_forbidden) {
            let error = self.0.error(offset, format!("a clause inside a `forbid` has no `{key}`"));
            return Err(error.help("give it to the `forbid` itself"));
        }
        if let Some(At { offset, value: 0 }) = weight {
            return Err(self.0.error(offset, "a weight is at least 1").help("leave it out to make the clause hard"));
        }
        let (demand, summary) = match kind {
            "forbid" => self.no_good(offset, keys)?,
            _ => self.demand(offset, kind, keys)?,
        };
        match demand {
            Demand::Route(Route { max_hops: Some(At { offset, .. }), .. }) if is_forbidden => {
                Err(self.0.error(offset, "`max_hops` cannot be inside a `forbid`"))
            }
            Demand::Ii(Ii { at_most: Some(At { offset, value }), .. }) if !(value.is_finite() && value > 0.0) => {
                Err(self.0.error(offset, "`at_most` is a number of cycles, above 0"))
            }
            _ => Ok(Clause { offset, summary, kernel, weight: weight.map(|it| it.value), demand }),
        }
    }

    fn no_good(&self, offset: usize, keys: DeTable) -> Result<(Demand, String), Error> {
        let clauses = self.clauses(keys, true)?;
        let summary = match &clauses[..] {
            [] => {
                return Err(self.0.error(offset, "this `forbid` holds no clause").help("add one, as [[forbid.place]]"));
            }
            [only] => format!("forbid {}", only.summary),
            [first, rest @ ..] => format!("forbid {} with {} more", first.summary, rest.len()),
        };
        Ok((Demand::Forbid(clauses), summary))
    }

    fn demand(&self, offset: usize, kind: &str, keys: DeTable) -> Result<(Demand, String), Error> {
        let (summary, wanted) = (summary(kind, &keys), alternatives(kind));
        let says_nothing = !wanted.is_empty() && !wanted.iter().any(|&key| keys.contains_key(key));
        let keys = ValueDeserializer::from(Spanned::new(offset..offset, DeValue::Table(keys)));
        let demand = Demand::read(kind, keys).expect("each kind but `forbid` has keys of its own");
        let demand = demand.map_err(|fault| self.0.reworded(&fault, offset, &["kernel", "weight"]))?;
        match says_nothing {
            true => Err(self.0.error(offset, format!("a `{kind}` needs one of the keys {}", wanted.join(", ")))),
            false => Ok((demand, summary)),
        }
    }
}

fn summary(kind: &str, keys: &DeTable) -> String {
    let mut keys = Vec::from_iter(keys.iter());
    keys.sort_by_key(|(key, _)| key.span().start);
    let pairs = keys.into_iter().take(SUMMARY_KEYS).map(|(key, value)| {
        let value = toml::Value::deserialize(ValueDeserializer::from(value.clone())).map(|it| it.to_string());
        format!("{} = {}", key.get_ref(), value.unwrap_or_default())
    });
    let line = format!("{kind} {}", Vec::from_iter(pairs).join(", ")).replace('\n', " ");
    match line.char_indices().nth(SUMMARY_CHARS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}
