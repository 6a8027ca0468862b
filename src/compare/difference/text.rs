//! A difference in words.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::decisions::{Decisions, Moved, Rerouted};
use super::{Change, Changed, Difference, Edits, Step};

/// The most items of a list, changes of an item or members of a value that are printed.
const MOST_ITEMS: usize = 8;
const MOST_CHANGES: usize = 4;
const WIDTH: usize = 100;

/// Things of one kind that one thing has happened to.
#[derive(Clone, Serialize)]
pub(crate) struct List {
    /// Such as "3 ops moved".
    heading: String,
    /// The first few, and how many more there are.
    items: Vec<String>,
}

#[derive(Default)]
struct Lists(Vec<List>);

impl Lists {
    fn add<T>(&mut self, [one, many]: [&str; 2], verb: &str, items: &[T], words: impl Fn(&T) -> String) {
        if !items.is_empty() {
            let heading = format!("{} {} {verb}", items.len(), if items.len() == 1 { one } else { many });
            self.0.push(List { heading, items: first_few(items, MOST_ITEMS, words) });
        }
    }

    fn add_edits(&mut self, noun: [&str; 2], edits: &Edits) {
        self.add(noun, "added", &edits.added, String::clone);
        self.add(noun, "removed", &edits.removed, String::clone);
        self.add(noun, "renamed", &edits.renamed, |Step { from, to }| format!("{from} -> {to}"));
        self.add(noun, "changed", &edits.changed, changed);
        self.add(noun, "rewired", &edits.rewired, changed);
    }

    fn add_decisions(&mut self, it: &Decisions) {
        let (ops, nets, resources) = (["op", "ops"], ["net", "nets"], ["resource", "resources"]);
        self.add_edits(["parameter", "parameters"], &it.parameters);
        self.add_edits(ops, &it.ops);
        self.add(resources, "disabled", &it.disabled.added, String::clone);
        self.add(resources, "no longer disabled", &it.disabled.removed, String::clone);
        self.add(ops, "moved", &it.moved, |Moved { op, from, to }| {
            let [from, to] = [from, to].map(|site| site.as_deref().unwrap_or("nowhere"));
            format!("{op}: {from} -> {to}")
        });
        self.add(nets, "rerouted", &it.rerouted, |Rerouted { net, links, .. }| {
            format!("{net} (+{} -{})", links.added.len(), links.removed.len())
        });
        self.add(nets, "retagged", &it.retagged, changed);
        self.add(["group", "groups"], "fused", &it.cover.added, |group| group.join(" + "));
        self.add(["group", "groups"], "no longer fused", &it.cover.removed, |group| group.join(" + "));
        self.add(["context", "contexts"], "changed", &it.contexts, change);
        self.add(ops, "retimed", &it.cycles, change);
        self.add(nets, "with other ages", &it.ages, changed);
        self.add(ops, "with other ports", &it.ports, changed);
        self.add(["FIFO", "FIFOs"], "turned on", &it.buffers.added, String::clone);
        self.add(["FIFO", "FIFOs"], "turned off", &it.buffers.removed, String::clone);
        self.add(["array", "arrays"], "rehoused", &it.arrays, change);
    }
}

impl Difference {
    pub(crate) fn lists(&self) -> Vec<List> {
        let mut lists = Lists::default();
        lists.add_edits(["component", "components"], &self.components);
        lists.add_edits(["memory", "memories"], &self.memories);
        self.system.iter().for_each(|it| lists.add_edits(["part of the system", "parts of the system"], it));
        self.decisions.iter().for_each(|it| lists.add_decisions(it));
        lists.0
    }
}

/// It ends without a line break.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::from_iter(self.lists().into_iter().map(|List { heading, items }| {
            let line = format!("{heading}: {}", items.join(", "));
            let is_plain = items.len() == 1 || items.iter().all(|item| !item.contains(": "));
            if is_plain && line.len() <= WIDTH { line } else { format!("{heading}:\n  {}", wrapped(&items, is_plain)) }
        }));
        if lines.is_empty() {
            return f.write_str("no difference");
        }
        if let Some(Decisions { links, ii, makespan, is_timed, .. }) = &self.decisions {
            let of_system = makespan.as_ref().map(|it| ("makespan", [it.from, it.to].map(|it| Some(it? as f64))));
            let (figure, both) = of_system.unwrap_or(("II", [ii.from, ii.to]));
            let [from, to] = both.map(|ii| ii.map_or("none (illegal)".into(), |ii| ii.to_string()));
            let timing = if *is_timed { format!(", estimated {figure} {from} -> {to}") } else { String::new() };
            lines.push(format!("links {} -> {}{timing}", links.from, links.to));
        }
        f.write_str(&lines.join("\n"))
    }
}

/// Plain items share lines, and others have one each.
fn wrapped(items: &[String], is_plain: bool) -> String {
    let mut lines = Vec::<String>::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if is_plain && line.len() + item.len() < WIDTH => *line += &format!(", {item}"),
            _ => lines.push(item.clone()),
        }
    }
    lines.join(if is_plain { ",\n  " } else { "\n  " })
}

fn first_few<T>(items: &[T], most: usize, words: impl Fn(&T) -> String) -> Vec<String> {
    let shown = if items.len() > most + 1 { most } else { items.len() };
    let rest = (shown < items.len()).then(|| format!("and {} more", items.len() - shown));
    items[..shown].iter().map(words).chain(rest).collect()
}

fn changed(Changed { name, changes }: &Changed) -> String {
    format!("{name}: {}", first_few(changes, MOST_CHANGES, change).join(", "))
}

fn change(Change { what, from, to }: &Change) -> String {
    format!("{what} {} -> {}", value(from), value(to))
}

fn value(it: &Value) -> String {
    match it {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        Value::Array(members) => format!("[{}]", first_few(members, MOST_ITEMS, value).join(", ")),
        _ => it.to_string(),
    }
}
