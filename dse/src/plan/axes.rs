//! The axes of a plan, and what each of their values changes.

use std::collections::HashSet;
use std::fmt;

use loom_model::toml_source::Source;
use loom_model::{Error, Place};
use serde::Serialize;
use toml::Spanned;

use super::written::{Edit, Written};
use crate::design::{Addition, Rule};
use crate::metrics::Metric;
use crate::results::is_column;

const MOST_VALUES: usize = 10_000;
const MOST_COUNT: u32 = 1024;

#[derive(Debug)]
pub(crate) struct Axis {
    pub(crate) name: String,
    /// As they are written.
    pub(crate) values: Vec<Value>,
    pub(crate) effect: Effect,
    pub(crate) place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(untagged)]
pub(crate) enum Value {
    Number(u32),
    Word(String),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Effect {
    /// The template's parameter of the axis's name.
    Parameter,
    Fabric,
    Edit(Rule),
    /// With its target.
    Software(Knob, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Knob {
    Unroll,
    Parallel,
    Banks,
}

/// What a point asks of the compiler.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choice {
    pub knob: Knob,
    /// A kernel, a loop label, or both as `kernel.label`.
    pub target: String,
    pub value: u32,
}

impl Value {
    pub(crate) fn number(&self) -> Option<u32> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => word.fmt(f),
        }
    }
}

/// In the order of the text.
pub(super) fn read(source: &Source, written: &Written) -> Result<Vec<Axis>, Error> {
    let (place, mut axes) = (|key: &Spanned<String>| source.place(key.span().start), Vec::new());
    for (key, values) in &written.axes {
        let name = key.get_ref();
        match (name.parse(), values.as_table().filter(|table| !is_range(table))) {
            (Ok(knob), Some(targets)) => {
                for (target, values) in flattened(targets) {
                    axes.push(axis(format!("{name}.{target}"), values, Effect::Software(knob, target), place(key))?);
                }
            }
            (Ok(_), None) => {
                let error = Error::invalid(format!("`{name}` needs a kernel or a loop label")).at(place(key));
                return Err(error.help(format!("write it as in `{name}.fir_filter = [1, 2, 4]`")));
            }
            _ if name == "fabric" => axes.push(axis(name.clone(), values, Effect::Fabric, place(key))?),
            _ => axes.push(axis(name.clone(), values, Effect::Parameter, place(key))?),
        }
    }
    for (key, edit) in &written.edits {
        let rule = rule(edit).map_err(|error| error.at(place(key)))?;
        axes.push(axis(key.get_ref().clone(), &edit.count, Effect::Edit(rule), place(key))?);
    }
    axes.sort_by_key(|axis| (axis.place.line, axis.place.column));
    Ok(axes)
}

/// Each axis is a column of the results.
pub(super) fn check_names(axes: &[Axis], metrics: &[Metric]) -> Result<(), Error> {
    let mut names = HashSet::new();
    match axes.iter().find(|axis| !names.insert(&axis.name) || is_column(&axis.name, metrics)) {
        Some(Axis { name, place, .. }) => {
            Err(Error::invalid(format!("the results have another column `{name}`")).at(place.clone()))
        }
        None => Ok(()),
    }
}

fn rule(Edit { add, to, op, .. }: &Edit) -> Result<Rule, Error> {
    match (add, op, to) {
        (Addition::Units, None, _) => Err(Error::invalid("units need an `op`").help("as in `op = \"mul.i32\"`")),
        (add, Some(_), _) if *add != Addition::Units => Err(Error::invalid("only units take an `op`")),
        (Addition::TagBits, _, Some(_)) => Err(Error::invalid("every tag gets the bits, so they take no `to`")),
        _ => Ok(Rule { add: *add, to: to.clone().unwrap_or_else(|| "*".into()), op: *op }),
    }
}

fn is_range(table: &toml::Table) -> bool {
    table.values().all(toml::Value::is_integer) && (table.contains_key("from") || table.contains_key("to"))
}

/// The values under dotted keys, each with its path.
fn flattened(table: &toml::Table) -> Vec<(String, &toml::Value)> {
    let entries = table.iter().flat_map(|(key, value)| match value.as_table().filter(|it| !is_range(it)) {
        Some(inner) => flattened(inner).into_iter().map(|(rest, value)| (format!("{key}.{rest}"), value)).collect(),
        None => vec![(key.clone(), value)],
    });
    entries.collect()
}

fn axis(name: String, written: &toml::Value, effect: Effect, place: Place) -> Result<Axis, Error> {
    let checked = values(written).and_then(|values| {
        let (mut seen, first) = (HashSet::new(), values.first().ok_or("has no values")?);
        let within = |least, most| values.iter().all(|it| it.number().is_some_and(|it| (least..=most).contains(&it)));
        match effect {
            _ if let Some(twice) = values.iter().find(|it| !seen.insert(*it)) => Err(format!("lists {twice} twice")),
            _ if values.iter().any(|it| it.number().is_some() != first.number().is_some()) => {
                Err("mixes numbers and words".into())
            }
            Effect::Fabric if first.number().is_some() => Err("takes files, presets and templates".into()),
            Effect::Parameter if values.iter().any(|it| it.to_string().contains([',', '='])) => {
                Err("has a value with `,` or `=`".into())
            }
            Effect::Edit(_) if !within(0, MOST_COUNT) => Err(format!("takes counts from 0 to {MOST_COUNT}")),
            Effect::Software(..) if !within(1, MOST_COUNT) => Err(format!("takes numbers from 1 to {MOST_COUNT}")),
            _ => Ok(values),
        }
    });
    match checked {
        Ok(values) => Ok(Axis { name, values, effect, place }),
        Err(fault) => Err(Error::invalid(format!("the axis `{name}` {fault}")).at(place)),
    }
}

/// An error is in words that follow the axis's name.
fn values(written: &toml::Value) -> Result<Vec<Value>, String> {
    let number = |it: &toml::Value| it.as_integer().and_then(|it| u32::try_from(it).ok());
    let value = |it: &toml::Value| match it.as_str() {
        Some(word) => Ok(word.parse().map_or_else(|_| Value::Word(word.into()), Value::Number)),
        None => number(it).map(Value::Number).ok_or_else(|| format!("has {it}, which is no whole number or word")),
    };
    let values: Vec<_> = match written {
        toml::Value::Array(listed) => listed.iter().map(value).collect::<Result<_, _>>()?,
        toml::Value::Table(range) => {
            let (bound, step) = (|key| range.get(key).and_then(number), range.get("step").map_or(Some(1), number));
            let is_known = range.keys().all(|key| ["from", "to", "step"].contains(&key.as_str()));
            let (Some(from), Some(to), Some(step @ 1..), true) = (bound("from"), bound("to"), step, is_known) else {
                return Err("is neither a list nor a range such as `{ from = 2, to = 8, step = 2 }`".into());
            };
            (from..=to).step_by(step as usize).take(MOST_VALUES + 1).map(Value::Number).collect()
        }
        single => vec![value(single)?],
    };
    if values.len() > MOST_VALUES { Err(format!("has over {MOST_VALUES} values")) } else { Ok(values) }
}
