//! Reading plans and cost tables.

use crate::support::{Sandbox, in_project};

const GRAPH: &str = "digraph { a -> b }";

#[test]
fn faults_in_a_plan_are_named_at_their_lines() {
    let sandbox = Sandbox::with("g.dot", GRAPH);
    sandbox.ok(&["fabric", "grid:2x2", "-o", "f.mlir"]);
    let table = std::fs::read_to_string(in_project("fabric/costs.toml")).unwrap();
    sandbox.write("slip.toml", table.replace("\nmultiply =", "\nmultiplier ="));
    sandbox.write("negative.toml", table.replace("= 8.0", "= -8.0"));
    let plans = [
        "workloads = []",
        "workloads = ['gone.c']",
        "workloads = [{ file = 'g.dot', wieght = 2 }]",
        "workloads = [{ file = 'g.dot', weight = 0 }]",
        "workloads = [3]",
        "version = 2\nworkloads = 1",
        "objective = ['area']",
        "objectives = ['area', 'speed']",
        "objectives = ['area', 'area']",
        "fabric = 'mseh'",
        "fabric = 'mesh:lane=2'",
        "fabric = 'npu1'",
        "fabric = 'f.mlir'\n[axes]\nlanes = [1, 2]",
        "fabric = 'small'\n[axes]\nfabric = ['large']",
        "costs = 'slip.toml'",
        "costs = 'negative.toml'",
        "[axes]\nwidht = [1]",
        "[axes]\nwidth = [0, 1]",
        "[axes]\nlanes = [2, 99]",
        "[axes]\nlanes = [2, 2]",
        "[axes]\nlanes = []",
        "[axes]\nlanes = [1.5]",
        "[axes]\nlanes = { from = 1, until = 4 }",
        "[axes]\ntopology = ['mesh', 'ring']",
        "[axes]\nunroll = [1, 2]",
        "[axes]\nunroll.h = [1, 2]",
        "[axes]\nlink_slots = { from = 1, to = 1000 }\ninput_slots = { from = 1, to = 1000 }",
        "[edits]\narea = { add = 'rows', count = [0, 1] }",
        "[edits]\nmore = { add = 'units', count = 1 }",
        "[edits]\nmore = { add = 'units', op = 'times', count = 1 }",
        "[edits]\nmore = { add = 'lanes', to = 'wire*', count = [0, 1] }",
        "[limits]\narea = -1",
        "[search]\nkind = 'guided'",
        "[faults]\nrate = 2",
    ];
    let refusal = |plan: &str| {
        sandbox.write(
            "p.toml",
            if plan.contains("workloads") { plan.into() } else { format!("workloads = ['g.dot']\n{plan}") },
        );
        let ran = sandbox.loom(&["sweep", "p.toml", "-o", "out"]);
        assert!(matches!(ran.code, 2 | 5) && !sandbox.path("out").exists(), "{plan}: {}", ran.stderr);
        ran.stderr
    };
    insta::assert_snapshot!(plans.map(refusal).join("\n"));
}

#[test]
fn a_dry_run_sizes_the_job_and_writes_nothing() {
    let sandbox = Sandbox::with("g.dot", GRAPH);
    let plan = "\u{feff}workloads = ['g.dot', 'g.dot']\r\nfabric = 'grid'\r\n[limits]\r\narea = 60\r\n[axes]\r\nwidth = [1, 2, 9]\r\nheight = [1, 2]";
    sandbox.write("plan.toml", plan);
    let ran = sandbox.ok(&["sweep", "plan.toml", "-o", "out", "--dry-run"]).saying("6 points, in 4 waves");
    assert_eq!([&ran.report["rejected"], &ran.report["mappings"]], [2, 8]);
    assert!(!sandbox.path("out").exists());
}
