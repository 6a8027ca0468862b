//! `LOOM_TARGET`, as soft clauses.

use std::collections::BTreeSet;

use loom_frontend::{Lowered, Target};
use loom_model::dataflow::{Class, Node};
use loom_model::{ConstraintSet, Dataflow, Elastic, Error, Fabric};
use toml_edit::Value;

use crate::{Observer, Options};

/// The constraints, with a wish for each of the kernel's targets. An exported set has decided already.
pub(crate) fn with_targets(
    set: ConstraintSet,
    lowered: &Lowered,
    graph: &Dataflow,
    options: &Options,
    observer: &dyn Observer,
) -> ConstraintSet {
    if lowered.targets.is_empty() || set.made_for().is_some() {
        return set;
    }
    let fabric = options.fabric_or_default();
    let expanded = Elastic::new(graph, fabric).expanded(None);
    let graph = expanded.as_ref().unwrap_or(graph);
    lowered.targets.iter().fold(set, |set, target| {
        let added = clauses(target, graph, fabric).and_then(|text| {
            let own = ConstraintSet::parse("LOOM_TARGET".as_ref(), &text)?;
            Elastic::new(graph, fabric).constrained(&own, &[])?;
            if set.is_empty() { Ok(own) } else { set.with(&text) }
        });
        let decline =
            |error: Error| Error::invalid(format!("the target `{}` is declined: {}", target.name, error.cause));
        added.map_err(|error| observer.remark(&decline(error).at(lowered.place.clone()))).unwrap_or(set)
    })
}

/// One for each opcode, so that as many as can be are met. A PE or a tile is asked for the arithmetic alone.
fn clauses(Target { name, lines }: &Target, graph: &Dataflow, fabric: &Fabric) -> Result<String, Error> {
    let tile = name.strip_prefix("tile[").and_then(|it| it.strip_suffix(']')?.trim().parse::<usize>().ok());
    let (sites, takes_all) = match (name.as_str(), tile) {
        ("spatial", _) => ("off = { kind = 'temporal' }".into(), true),
        ("temporal", _) => ("on = { kind = 'temporal' }".into(), true),
        (_, Some(number)) => {
            let tiles = BTreeSet::from_iter(fabric.components.iter().filter_map(|it| it.position).map(|(x, y)| (y, x)));
            let (y, x) = tiles
                .into_iter()
                .nth(number)
                .ok_or_else(|| Error::invalid(format!("{} has no such tile", fabric.name)))?;
            (format!("on = {{ region = [[{x}, {y}], [{x}, {y}]] }}"), false)
        }
        _ => (format!("on = {}", Value::from(name.replace(' ', ""))), false),
    };
    let line = |node: &Node| node.source.as_ref().map(ToString::to_string).filter(|it| lines.contains(it));
    let is_meant = |node: &&Node| match node.op.class() {
        Class::Host | Class::Memory => false,
        _ if node.op.opcode() == "address" => false,
        class => {
            (takes_all || !matches!(class, Class::Steer | Class::Stream)) && (lines.is_empty() || line(node).is_some())
        }
    };
    let nodes = Vec::from_iter(graph.nodes.iter().filter(is_meant));
    let clause = |opcode: &str| {
        let own = BTreeSet::from_iter(nodes.iter().filter(|it| it.op.opcode() == opcode).filter_map(|it| line(it)));
        let lines = if own.is_empty() { String::new() } else { format!(", line = {}", Value::from_iter(own)) };
        format!(
            "[[place]]\nkernel = {}\nop = {{ opcode = '{opcode}'{lines} }}\n{sites}\nweight = 1\n\n",
            Value::from(&graph.name)
        )
    };
    Ok(BTreeSet::from_iter(nodes.iter().map(|node| node.op.opcode())).into_iter().map(clause).collect())
}
