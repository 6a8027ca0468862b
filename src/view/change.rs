//! A change from one mapping to another, as each of the page's two sides shows it.

use std::collections::HashMap;
use std::mem::take;

use loom_model::{Elastic, Mapping};
use serde::Serialize;

use super::lookup::Lookup;
use crate::Difference;
use crate::compare::{Correspondence, List, Names};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Side {
    Before,
    After,
}

#[derive(Serialize)]
pub(super) struct Change {
    side: Side,
    edits: Vec<DrawnEdit>,
    others: Vec<List>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Moved,
    Added,
    Removed,
    Rerouted,
}

/// An op with its sites, or a net with the links that only one side has. Each side's are in its own names.
#[derive(Clone, Serialize)]
struct Edit {
    verb: Verb,
    /// The new name, if there is one.
    name: String,
    before: Vec<String>,
    after: Vec<String>,
}

/// Its ghost is the other side's site or links, as far as this side's fabric has counterparts of them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DrawnEdit {
    #[serde(flatten)]
    edit: Edit,
    op: Option<usize>,
    net: Option<usize>,
    links: Vec<usize>,
    ghost_block: Option<usize>,
    ghost_links: Vec<usize>,
}

pub(super) struct Comparison<'a> {
    names: Correspondence<'a>,
    edits: Vec<Edit>,
    others: Vec<List>,
}

impl<'a> Comparison<'a> {
    /// `onto` is the lowering of `after`.
    pub(super) fn new(before: &'a Mapping, after: &Mapping, onto: &'a Elastic) -> Self {
        let names = Correspondence::new(before, onto);
        let mut difference = Difference::under(&names, before, &names.carry(before, onto), after);
        let decisions = difference.decisions.as_mut().expect("these are mappings");
        let of_op = |verb, name, [from, to]: [Option<String>; 2]| Edit {
            verb,
            name,
            before: Vec::from_iter(from),
            after: Vec::from_iter(to),
        };
        let site = |mapping: &Mapping, op: &String| mapping.placement.get(op).cloned();
        let mut edits = Vec::new();
        edits.extend(take(&mut decisions.moved).into_iter().map(|it| of_op(Verb::Moved, it.op, [it.from, it.to])));
        for op in take(&mut decisions.ops.added) {
            edits.push(of_op(Verb::Added, op.clone(), [None, site(after, &op)]));
        }
        for op in take(&mut decisions.ops.removed) {
            edits.push(of_op(Verb::Removed, op.clone(), [site(before, &op), None]));
        }
        for it in take(&mut decisions.rerouted) {
            edits.push(Edit { verb: Verb::Rerouted, name: it.net, before: it.links.removed, after: it.links.added });
        }
        Self { names, edits, others: difference.lists() }
    }

    pub(super) fn seen_from(&self, side: Side, lookup: &Lookup) -> Change {
        let Correspondence { ops, nets, hardware, .. } = &self.names;
        let (old_ops, old_nets) = (inverse(ops), inverse(nets));
        let [sites, links] = [&hardware.sites, &hardware.links].map(|names| match side {
            Side::Before => inverse(names),
            Side::After => names.iter().map(|(old, &new)| (old.as_str(), new)).collect(),
        });
        let draw = |edit: &Edit| {
            let Edit { verb, name, before, after } = edit;
            let (own, other) = if side == Side::Before { (before, after) } else { (after, before) };
            let name = match (side, verb) {
                (Side::Before, Verb::Moved) => old_ops.get(&**name).copied(),
                (Side::Before, Verb::Rerouted) => old_nets.get(&**name).copied(),
                (Side::Before, Verb::Added) | (Side::After, Verb::Removed) => None,
                _ => Some(&**name),
            };
            let ghosts = |names: &HashMap<&str, &str>, find: &dyn Fn(&str) -> Option<usize>| {
                let ghost = |it: &String| find(if self.names.is_same_hardware() { it } else { names.get(&**it)? });
                Vec::from_iter(other.iter().filter_map(ghost))
            };
            let mut drawn = DrawnEdit {
                edit: edit.clone(),
                op: None,
                net: None,
                links: vec![],
                ghost_block: None,
                ghost_links: vec![],
            };
            if *verb == Verb::Rerouted {
                drawn.net = name.and_then(|it| lookup.nets.get(it).copied());
                drawn.links = own.iter().filter_map(|it| lookup.link(it)).collect();
                drawn.ghost_links = ghosts(&links, &|it| lookup.link(it));
            } else {
                drawn.op = name.and_then(|it| lookup.ops.get(it).copied());
                drawn.ghost_block = ghosts(&sites, &|it| lookup.sites.get(it).copied()).pop();
            }
            drawn
        };
        Change { side, edits: self.edits.iter().map(draw).collect(), others: self.others.clone() }
    }
}

fn inverse<'a>(names: &'a Names) -> HashMap<&'a str, &'a str> {
    names.iter().map(|(old, &new)| (new, old.as_str())).collect()
}
