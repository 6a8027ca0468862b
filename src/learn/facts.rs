//! Decisions of a mapping, as the clauses inside a `forbid`.

use std::collections::BTreeSet;
use std::fmt;

use loom_model::{Keep, Mapping};
use toml_edit::{Array, DocumentMut, InlineTable, Value};

/// The kinds of clause that settle what a launch does. Tags are left out: any legal ones give the same circuit.
const KINDS: [&str; 8] = ["place", "fuse", "alone", "context", "port", "route", "buffer", "array"];

/// Clauses that all hold, each with its kind.
#[derive(Clone, Debug, Default)]
pub(super) struct Facts(Vec<(&'static str, InlineTable)>);

impl Facts {
    /// All of a mapping's, as an export has them.
    pub(super) fn of(mapping: &Mapping) -> Self {
        let export: DocumentMut = mapping.constraints(Keep::All).parse().expect("an export is TOML");
        let mut facts = Self::default();
        for kind in KINDS {
            for table in export.get(kind).and_then(|it| it.as_array_of_tables()).into_iter().flatten() {
                facts.add(kind, table.iter().filter_map(|(key, item)| Some((key, item.as_value()?.clone()))));
            }
        }
        facts
    }

    pub(super) fn add<'k>(&mut self, kind: &'static str, keys: impl IntoIterator<Item = (&'k str, Value)>) {
        let mut clause = InlineTable::from_iter(keys);
        clause.iter_mut().filter_map(|(_, value)| value.as_array_mut()).for_each(Array::fmt);
        clause.fmt();
        self.0.push((kind, clause));
    }

    /// Those that say where these ops are and what they are fused with, and how these nets reach them.
    pub(super) fn about(&self, ops: &BTreeSet<&str>, nets: &BTreeSet<&str>) -> Self {
        let names = |clause: &InlineTable, key, wanted: &BTreeSet<&str>| {
            let is_wanted = |name: &Value| name.as_str().is_some_and(|name| wanted.contains(name));
            clause.get(key).is_some_and(|it| it.as_array().map_or(is_wanted(it), |all| all.iter().any(is_wanted)))
        };
        let is_kept = |(kind, clause): &&(&str, InlineTable)| match *kind {
            "place" | "fuse" | "alone" => names(clause, "op", ops),
            "port" => names(clause, "op", ops) && names(clause, "net", nets),
            "route" => names(clause, "net", nets),
            _ => false,
        };
        Self(self.0.iter().filter(is_kept).cloned().collect())
    }
}

/// A list for each kind, with a line for each clause.
impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for kind in KINDS {
            match &Vec::from_iter(self.0.iter().filter(|it| it.0 == kind).map(|it| it.1.to_string()))[..] {
                [] => {}
                [only] => writeln!(f, "{kind} = [{only}]")?,
                all => writeln!(f, "{kind} = [\n  {},\n]", all.join(",\n  "))?,
            }
        }
        Ok(())
    }
}

pub(super) fn forbid(kernel: &str, weight: Option<u32>, facts: &str) -> String {
    let weight = weight.map(|weight| format!("weight = {weight}\n")).unwrap_or_default();
    format!("[[forbid]]\nkernel = {}\n{weight}{facts}", quoted(kernel))
}

pub(super) fn quoted(name: &str) -> String {
    Value::from(name).to_string()
}
