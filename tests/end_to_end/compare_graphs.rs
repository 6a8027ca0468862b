//! The correspondence between two graphs.

use loom::{Dataflow, Difference};
use loom_model::dataflow::{NodeId, Operand};
use loom_model::{Id, IdVec};
use serde_json::{Value, json};

use crate::compare::{LADDER, edits, example, fabric, graph, shuffled};

/// The edits from one graph to another, in mappings that decide nothing.
fn graph_edits(before: &Dataflow, after: &Dataflow) -> Value {
    let unmapped = |graph| serde_json::from_value(json!({"graph": graph, "fabric": fabric("grid:1x1")})).unwrap();
    json!(Difference::of_mappings(&unmapped(before), &unmapped(after)))["ops"].take()
}

fn renamed(graph: &Dataflow, seed: u64) -> Dataflow {
    let places = IdVec::<NodeId, _>::from_iter(shuffled(graph.nodes.len(), seed).into_iter().map(NodeId::new));
    let mut renamed = graph.clone();
    for (id, mut node) in graph.nodes.entries().map(|(id, node)| (id, node.clone())) {
        for operand in &mut node.operands {
            match operand {
                Operand::Wire(port) | Operand::Triggered(port, _) => port.0 = places[port.0],
                Operand::Edge { from, .. } => *from = places[*from],
                Operand::Immediate(_) => {}
            }
        }
        node.name = format!("renamed{}", places[id].index());
        renamed.nodes[places[id]] = node;
    }
    renamed
}

#[test]
fn renamed_graphs_are_paired_by_structure() {
    let edges = (0..4).flat_map(|stage| (0..16).flat_map(move |lane| [0, 1 << stage].map(|flip| (stage, lane, flip))));
    let edges = edges.map(|(stage, lane, flip)| format!("n{stage}_{lane} -> n{}_{};", stage + 1, lane ^ flip));
    let butterfly = format!("digraph {{ {} alone; x -> y; p -> q }}", String::from_iter(edges));
    for graph in [graph("g.dot", LADDER), graph("g.dot", &butterfly), example("stencil3d")] {
        for seed in 0..3 {
            assert_eq!(edits(&graph_edits(&graph, &renamed(&graph, seed))), [0, 0, graph.nodes.len(), 0, 0]);
        }
    }
}

#[test]
fn an_edited_kernel_keeps_the_ops_that_the_edit_left_alone() {
    let kernel = |value: &str| {
        let body = format!("for (int i = 0; i < n; i++) c[i] = {value};");
        let head = "#include <loom/loom.h>\nLOOM_ACCEL() void k(int *a, int *b, int *restrict c, int n)";
        graph("k.c", &format!("{head} {{ {body} }}"))
    };
    let before = kernel("(a[i] ^ b[i]) >> 3");
    let changed = graph_edits(&before, &renamed(&kernel("(a[i] | b[i]) >> 3"), 0));
    assert_eq!(edits(&changed), [0, 0, before.nodes.len(), 1, 0], "{changed}");
    let grown = graph_edits(&before, &renamed(&kernel("((a[i] ^ b[i]) >> 3) * n"), 0));
    assert_eq!(edits(&grown), [1, 0, before.nodes.len(), 0, 1], "{grown}");
}

#[test]
fn an_op_of_another_type_is_the_same_op() {
    let (before, after) = (example("dot_product"), example("vecadd"));
    let changed = graph_edits(&before, &renamed(&after, 0))["changed"].take();
    let changes = changed.as_array().unwrap().iter().flat_map(|it| it["changes"].as_array().unwrap());
    let is_load = |op: &Value| op.as_str().is_some_and(|op| op.starts_with("load."));
    assert_eq!(changes.filter(|it| is_load(&it["from"]) && is_load(&it["to"])).count(), 2, "{changed}");
}

#[test]
fn a_name_that_has_gone_to_another_op_gives_way_to_the_setting() {
    let kernel = |first: &str| {
        let body = format!("for (int i = 0; i < n; i++) c[i] = a[i] * 5; return {first};");
        graph(
            "k.c",
            &format!("#include <loom/loom.h>\nLOOM_ACCEL() int k(int *a, int *restrict c, int n) {{ {body} }}"),
        )
    };
    let mut after = kernel("a[0] + 3");
    for load in after.nodes.iter_mut().filter(|node| node.name.starts_with("load_a")) {
        load.name = if load.in_loop.is_some() { "load_a_i" } else { "load_a" }.into();
    }
    assert_eq!(graph_edits(&kernel("0"), &after)["renamed"], json!([{"from": "load_a", "to": "load_a_i"}]));

    let longer =
        graph_edits(&graph("g.dot", "digraph { a -> b -> c }"), &graph("g.dot", "digraph { a -> b -> c -> d }"));
    assert_eq!(longer["renamed"], json!([]));
}
