//! Loops of C on the arrays.

use loom::{Options, Silent};
use loom_model::dataflow::Operand;

use crate::support::{Sandbox, example, programs_in};

/// Each op with what it reads and what it comes after. A tick is an iteration back.
fn body(source: &str) -> String {
    let sandbox = Sandbox::with("k.c", format!("#include <loom/loom.h>\nLOOM_ACCEL() {source}"));
    let graph = loom::read_graph(&[sandbox.path("k.c")], &Options::default(), &Silent).unwrap().loop_body();
    let name = |(node, distance): (_, u32)| format!(" {}{}", graph.nodes[node].name, "'".repeat(distance as usize));
    let edge = |operand: &Operand| {
        if let Operand::Edge { from, distance, .. } = *operand { (from, distance) } else { panic!() }
    };
    let lines = graph.nodes.iter().map(|node| {
        let after = String::from_iter(node.after.iter().map(|&it| format!(", after{}", name(it))));
        let operands = String::from_iter(node.operands.iter().map(edge).map(name));
        format!("{} = {}{operands}{after}\n", node.name, node.label.as_deref().unwrap())
    });
    lines.collect()
}

#[test]
fn branches_become_predicates_and_tokens_become_orders() {
    let kernels = [
        "void k(int *restrict a, int *restrict out, int n) {
           for (int i = 0; i < n; ++i) if (a[i] > 0) { if (out[i] & 1) out[i] = 7; } }",
        "void k(const int *restrict at, int *restrict bins, int n) { for (int i = 0; i < n; ++i) bins[at[i]] += 1; }",
        "void k(const int *restrict a, int *restrict out, int n) {
           int last = 0; for (int i = 0; i < n; ++i) { out[i] = a[i] - last; last = a[i]; } }",
        "int k(int a, int b) { while (b) { int rest = a % b; a = b; b = rest; } return a; }",
        "int k(int a, int b) { return a * b + 3; }",
    ];
    insta::assert_snapshot!(kernels.map(body).join("\n"));
}

#[test]
fn the_hottest_loop_of_every_example_is_a_graph_that_hycube_takes() {
    let (fabric, mut count) = (loom::read_fabric("hycube:4x4").unwrap(), 0);
    for source in programs_in("examples") {
        let Ok(kernel) = loom::read_graph(&[source.clone().into()], &Options::default(), &Silent) else { continue };
        let settings = loom::Settings::default().with_effort(loom::Effort::Quick);
        let mapped = loom::map(&kernel, &fabric, &settings, &Silent);
        assert!(mapped.mapping(&kernel, &fabric).is_ok_and(|it| it.graph.is_bare()), "{source}");
        count += 1;
    }
    assert!(count >= 60, "{count}");
}

/// The store has to come before the next iteration's load of the same array.
#[test]
fn a_recurrence_through_memory_sets_the_bound_on_both_arrays() {
    let sandbox = Sandbox::new();
    for fabric in ["torus:4x4", "hycube:4x4"] {
        let report =
            sandbox.ok(&["map", &example("histogram"), "--fabric", fabric]).saying("the loop at histogram.c:8").report;
        assert_eq!((&report["bound_by"], &report["optimal"]), (&"recurrence".into(), &true.into()));
        assert!(report["loops"][0]["critical"].as_array().unwrap().contains(&"store_bins".into()));
    }
}
