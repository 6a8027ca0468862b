//! Statically scheduled arrays: the verifier and the search against the rules as they are published, and each command.

mod commands;
mod loops;
mod rules;

use loom::{Dataflow, Effort, Mapped, Mapping, Settings, Silent, Strategy};
use loom_model::Id;
use loom_model::dataflow::{Node, Op, Operand};
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// A producer, a consumer and a distance.
type Edge = (usize, usize, u32);

fn graph(nodes: usize, edges: &[Edge]) -> Dataflow {
    let node = |at: usize| {
        let edge =
            |&(from, _, distance): &Edge| Operand::Edge { from: Id::new(from), distance, latency: 1, input: None };
        Node::new(at.to_string(), Op::Opaque, edges.iter().filter(|it| it.1 == at).map(edge).collect())
    };
    Dataflow { name: "g".into(), nodes: (0..nodes).map(node).collect(), ..Dataflow::default() }
}

/// Each node reads an earlier one, and perhaps any other. An edge that goes back has a distance, and so have a few others.
fn random_edges(nodes: usize, random: &mut Random) -> Vec<Edge> {
    let mut edges = Vec::from_iter((1..nodes).map(|to| (random.random_range(0..to), to, 0)));
    for to in 0..nodes {
        let from = random.random_range(0..nodes);
        let distance = u32::from(from >= to || random.random_ratio(1, 6)) + u32::from(random.random_ratio(1, 12));
        edges.extend(random.random_bool(0.6).then_some((from, to, distance)));
    }
    edges
}

fn map(graph: &Dataflow, fabric: &str, strategy: Strategy) -> Mapped {
    let settings = Settings::default().with_strategy(strategy).with_effort(Effort::Quick);
    loom::map(graph, &loom::read_fabric(fabric).unwrap(), &settings, &Silent)
}

fn rules_broken(mapping: &Mapping) -> Vec<&'static str> {
    mapping.violations().iter().map(|it| it.rule()).collect()
}
