//! Constraint sets, through the library: what they mean, how they are edited and exported, and what is refused.

mod clauses;
mod exports;
mod flags;
mod texts;

use std::path::Path;
use std::sync::LazyLock;

use loom::{Dataflow, Mapping, Options, Silent};
use loom_model::dataflow::{Node, NodeId, Op, Operand};
use loom_model::{ConstraintSet, Elastic, Id};

use crate::built::map;
use crate::support::in_project;

/// Fused units and a local array, on spatial PEs whose FIFOs are in use.
static SPATIAL: LazyLock<Mapping> = LazyLock::new(|| map(&example("edit_distance"), "mesh:8x8,temporal=0"));
/// Multiply-adds that are fused on spatial PEs.
static FUSED: LazyLock<Mapping> = LazyLock::new(|| map(&example("matmul"), "mesh:6x6,temporal=0"));
/// Shared PEs, fused units and tagged links.
static TEMPORAL: LazyLock<Mapping> =
    LazyLock::new(|| map(&example("matmul"), "mesh:2x2,temporal=100,instruction_rows=3"));

fn example(name: &str) -> Dataflow {
    loom::read_graph(&[in_project(&format!("examples/{name}.c")).into()], &Options::default(), &Silent).unwrap()
}

/// A bare graph in which `n0` feeds `n1`, and so on.
fn chain(length: usize) -> Dataflow {
    let node = |at: usize| {
        let edge = at.checked_sub(1).map(|from| Operand::Edge {
            from: NodeId::new(from),
            distance: 0,
            latency: 1,
            input: None,
        });
        let label = Some(if at.is_multiple_of(2) { "MUL" } else { "ADD" }.into());
        Node { label, ..Node::new(format!("n{at}"), Op::Opaque, Vec::from_iter(edge)) }
    };
    Dataflow { name: "chain".into(), nodes: (0..length).map(node).collect(), ..Dataflow::default() }
}

/// A chain along a row of tiles, whatever a search would choose.
fn in_a_row(length: usize) -> Mapping {
    let mut mapping = map(&chain(length), &format!("grid:{length}x1,lanes=1"));
    mapping.placement.values_mut().zip(0..).for_each(|(site, x)| *site = format!("pe[{x},0]"));
    mapping.routes.values_mut().zip(0..).for_each(|(links, x)| *links = vec![format!("link[{x},0,E,0]")]);
    mapping
}

#[track_caller]
fn set(text: &str) -> ConstraintSet {
    ConstraintSet::parse(Path::new("sets/K.toml"), text).unwrap_or_else(|error| panic!("{error}, in:\n{text}"))
}

#[track_caller]
fn constrained<'a>(mapping: &'a Mapping, text: &str) -> Elastic<'a> {
    let elastic = Elastic::new(&mapping.graph, &mapping.fabric).constrained(&set(text), &[]);
    elastic.unwrap_or_else(|error| panic!("{error}, in:\n{text}"))
}

fn rules_broken(mapping: &Mapping) -> Vec<&'static str> {
    mapping.violations().iter().map(loom::Violation::rule).collect()
}
