//! Graphs that are expanded for fabrics that lack some ops, against native execution.

use std::collections::BTreeSet;

use loom::Dataflow;
use loom_model::dataflow::{Immediate, Node, Op, Operand, Type};
use loom_simulation::Engine;

use crate::built::Built;
use crate::generator;
use crate::support::{Sandbox, in_project, programs_in};

/// What a fabric lacks. Each has enough left to run every kernel.
const LACKS: [&str; 19] = [
    "repeat",
    "gate",
    "demux",
    "invariant",
    "accumulate",
    "drain",
    "drain token-mux",
    "stream",
    "address",
    "address literal-shl",
    "abs smin smax umin umax",
    "select",
    "sext",
    "flag-cast pointer-cast",
    "trigger",
    "repeat accumulate drain address",
    "repeat accumulate drain address trigger",
    "repeat accumulate drain address stream invariant demux abs smin smax umin umax select sext flag-cast",
    "repeat accumulate drain address stream invariant gate abs smin smax umin umax select sext flag-cast trigger",
];

/// Each program runs many times, on the test's own output.
const QUIET: &str = r#"
#include <stdio.h>
__attribute__((constructor)) static void be_quiet(void) { freopen("/dev/null", "w", stdout); }
"#;

fn lacks(words: &str, node: &Node) -> bool {
    words.split(' ').any(|word| match (word, node.op) {
        ("trigger", _) => node.operands.iter().any(|operand| matches!(operand, Operand::Triggered(..))),
        ("token-mux", Op::Mux(Type::None)) => node.name.starts_with("drain"),
        ("literal-shl", _) => {
            node.op.opcode() == "shl" && matches!(node.operands[1], Operand::Immediate(Immediate::Literal(..8)))
        }
        ("flag-cast", Op::Cast(_, Type::Int(from), Type::Int(to))) => from == 1 || to == 1,
        ("pointer-cast", Op::Cast(_, Type::Ptr, Type::I64) | Op::Cast(_, Type::I64, Type::Ptr)) => true,
        _ => word == node.op.opcode(),
    })
}

/// Runs the program under each of `LACKS` that touches it, and says which did.
fn run_expanded(built: &Built, what: &str) -> Vec<&'static str> {
    let touches = |words: &&str| built.graphs().any(|graph| graph.nodes.iter().any(|node| lacks(words, node)));
    let cases = Vec::from_iter(LACKS.into_iter().filter(touches));
    for words in &cases {
        let what = format!("{what} without {words}");
        built.matches_native(&what, |graph| {
            let expanded = graph.expanded(|node| !lacks(words, node));
            expanded.check(|_| None).unwrap_or_else(|error| panic!("{what}: {error}"));
            assert_eq!(expanded.nodes.iter().find(|node| lacks(words, node)), None, "{what}");
            assert!(expanded.is_sealed(), "{what}");
            Engine::dfg(&expanded, 1, |_| 1)
        });
    }
    cases
}

#[test]
fn every_rule_keeps_results_and_completes_with_one_slot() {
    let mut used = BTreeSet::new();
    for source in [programs_in("examples"), programs_in("tests/programs")].concat() {
        let name = if source.ends_with(".c") { "quiet.c" } else { "quiet.cpp" };
        let sandbox = Sandbox::with(name, format!("{QUIET}#include \"{source}\"\n"));
        used.extend(run_expanded(&Built::new(sandbox.path(name)), &source));
    }
    assert_eq!(used, LACKS.into());
}

#[test]
fn expanded_random_programs_match_native_execution() {
    let count = std::env::var("LOOM_RANDOM_PROGRAMS").map_or(12, |count| count.parse::<u64>().unwrap());
    for seed in 0..count.div_ceil(4) {
        let sandbox = Sandbox::with("random.c", generator::program(seed, 10));
        let (built, what) = (Built::new(sandbox.path("random.c")), format!("seed {seed}"));
        run_expanded(&built, &what);
        // With deep buffers and uneven latencies, only tokens keep accesses in order.
        let draws = std::cell::Cell::new(0_u32);
        let latency = |_| if draws.replace(draws.get() + 1).is_multiple_of(7) { 40 } else { 1 };
        let plainest = |graph: &Dataflow| graph.expanded(|node| !lacks(LACKS[LACKS.len() - 1], node));
        built.matches_native(&what, |graph| Engine::dfg(&plainest(graph), 64, latency));
    }
}

fn spmv() -> Dataflow {
    loom::read_graph(&[in_project("examples/spmv.c").into()], &loom::Options::default(), &loom::Silent).unwrap()
}

#[test]
fn a_node_stays_if_it_runs_or_if_nothing_plainer_does() {
    let graph = spmv();
    assert_eq!(graph.expanded(|_| true), graph);
    assert_eq!(graph.expanded(|_| false), graph);
    assert_eq!(graph.expanded(|node| !lacks("stream accumulate drain gate demux", node)), graph);
    assert!(!Dataflow { seal: None, ..graph }.expanded(|node| !lacks("drain", node)).is_sealed());
}

#[test]
fn new_nodes_keep_the_place_of_the_old_under_names_of_their_own() {
    let mut graph = spmv();
    graph.nodes.iter_mut().find(|node| node.name == "fmul_value_x").unwrap().name = "stream_k_demux.true".into();
    let old = graph.nodes.iter().find(|node| node.name == "stream_k").unwrap();
    let expanded = graph.expanded(|node| node != old);
    expanded.check(|_| None).unwrap();
    let new = Vec::from_iter(expanded.nodes.iter().filter(|node| graph.nodes.iter().all(|it| it.name != node.name)));
    let names = Vec::from_iter(new.iter().map(|node| node.name.strip_prefix("stream_k_").unwrap()));
    assert_eq!(names, ["carry", "invariant", "cmp", "demux2", "add"]);
    assert!(new.iter().all(|node| (node.in_loop, &node.source) == (old.in_loop, &old.source)));
}
