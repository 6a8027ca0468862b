//! `loom map` and `loom verify`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, in_project};

fn complete_graph(nodes: usize) -> String {
    String::from_iter((0..nodes).flat_map(|to| (0..to).map(move |from| format!("{from} {to} 0 1\n"))))
}

#[test]
fn mappings_are_the_same_bytes_on_any_thread_count_and_from_any_folder() {
    let sandbox = Sandbox::with("dense.edges", complete_graph(5));
    for file in ["spmm.c", "example.h"] {
        std::fs::copy(in_project(&format!("examples/{file}")), sandbox.path(file)).unwrap();
    }
    let [spmm, conv2d, dot_product] =
        ["spmm", "conv2d", "dot_product"].map(|name| in_project(&format!("examples/{name}.c")));
    let cases: [&[&str]; 5] = [
        &[&spmm],
        &[&spmm, "--strategy", "heuristic"],
        &[&dot_product, "--strategy", "exact", "--fabric", "small"],
        &[&conv2d, "--fabric", "mesh:8x8,lanes=1"],
        &["dense.edges", "--fabric", "grid:4x4,lanes=1"],
    ];
    let bytes = |case: &[&str], more: &[&str]| {
        sandbox.ok(&[&["map", "-o", "m.json"], case, more].concat());
        sandbox.read("m.json")
    };
    for case in cases {
        let expected = bytes(case, &["--threads", "1"]);
        assert!(["2", "5"].iter().all(|threads| bytes(case, &["--threads", threads]) == expected), "{case:?}");
    }
    assert!(bytes(&["spmm.c"], &[]) == bytes(&[&spmm], &[]));
    assert!(bytes(&["spmm.c"], &[]) != bytes(&["spmm.c"], &["--seed", "1"]));
}

#[test]
fn a_mapping_stands_for_its_graph_and_its_fabric() {
    let sandbox = Sandbox::new();
    let mapped = sandbox.ok(&["map", &in_project("examples/crc32.c"), "--fabric", "small", "-o", "first.json"]);
    sandbox.ok(&["map", "first.json", "--fabric", "first.json", "-o", "second.json"]);
    assert!(sandbox.read("first.json") == sandbox.read("second.json"));
    let verified = sandbox.ok(&["verify", "second.json"]);
    for key in ["links", "ii", "ii_bound", "identity"] {
        assert!(!mapped.report[key].is_null() && mapped.report[key] == verified.report[key], "{key}");
    }
}

#[test]
fn the_stored_form_is_a_decision_to_a_line() {
    let sandbox = Sandbox::with("pair.dot", "digraph { a [opcode=load]; a -> b; b -> b }");
    sandbox.ok(&["map", "pair.dot", "--fabric", "grid:2x1,lanes=1", "-o", "m.json"]);
    insta::assert_snapshot!(sandbox.read("m.json"));
}

#[test]
fn edits_to_a_mapping_are_checked() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b -> c }");
    sandbox.ok(&["map", "g.dot", "--fabric", "grid:3x1,lanes=1", "-o", "m.json"]);
    let edited = |placement: Value, routes: Value| {
        let mut mapping = sandbox.json("m.json");
        (mapping["placement"], mapping["routes"]) = (placement, routes);
        sandbox.write("edited.json", mapping.to_string());
        sandbox.loom(&["verify", "edited.json"])
    };
    let placement = json!({"a": "pe[0,0]", "b": "pe[2,0]", "c": "pe[1,0]"});
    let by_hand = edited(placement, json!({"a": ["link[1,0,E,0]", "link[0,0,E,0]"], "b": ["link[2,0,W,0]"]}));
    assert_eq!(by_hand.expect(0, "ok").report["links"], 3);

    let placement = json!({"a": "pe[0,0]", "b": "pe[0,0]", "c": "pe[9,9]", "d": "pe[1,0]"});
    let spoiled = edited(placement, json!({"a": ["link[0,0,E,0]", "link[0,0,E,1]"], "b": ["link[0,0,E,0]"], "c": []}));
    insta::assert_snapshot!(spoiled.expect(1, "failed").stderr);
}

#[test]
fn the_impossible_is_proved_and_the_proof_is_checked() {
    let chain = String::from_iter((0..9).map(|node| format!("{node} {} 0 1\n", node + 1)));
    let five_producers = String::from_iter((1..=5).map(|node| format!("{node} 0 0 1\n")));
    let cases = [
        (chain, "grid:3x3", "hall", "the graph has 10 ops (0, 1, 2, 3 and 6 more), and the fabric has room for 9"),
        (five_producers, "grid:9x9,lanes=1", "hall", "`0` receives 5 nets"),
        ("0 1 0 1\n1 0 0 1\n2 3 0 1\n3 2 0 1\n0 2 0 1\n1 3 0 1\n".into(), "grid:4x1,lanes=1", "lrat", "LRAT proof"),
    ];
    for (edges, fabric, kind, reason) in cases {
        let sandbox = Sandbox::with("g.edges", edges);
        sandbox
            .loom(&["map", "g.edges", "--fabric", fabric, "-o", "m.json", "--certificate", "c.json"])
            .expect(3, "infeasible")
            .saying(reason);
        assert!(!sandbox.path("m.json").exists());
        sandbox.ok(&["verify", "c.json"]).saying(reason);

        let mut moved = sandbox.json("c.json");
        assert_eq!(moved["refutation"]["kind"], kind);
        sandbox.ok(&["map", "g.edges", "--fabric", "grid:4x4", "-o", "m.json"]);
        moved["fabric"] = sandbox.json("m.json")["fabric"].clone();
        sandbox.write("moved.json", moved.to_string());
        sandbox.loom(&["verify", "moved.json"]).expect(1, "failed").saying("proves nothing");
    }
}

#[test]
fn running_out_of_time_or_effort_is_incomplete() {
    let sandbox = Sandbox::with("g.edges", "0 1 0 1\n1 0 0 1\n2 3 0 1\n3 2 0 1\n0 2 0 1\n1 3 0 1\n");
    sandbox.write("m.json", "earlier");
    sandbox
        .loom(&["map", "g.edges", "--fabric", "grid:4x4", "--time-limit", "0", "-o", "m.json"])
        .expect(4, "incomplete");
    sandbox
        .loom(&["map", "g.edges", "--fabric", "grid:4x1,lanes=1", "--strategy", "heuristic", "-o", "m.json"])
        .expect(4, "incomplete");
    assert_eq!(sandbox.read("m.json"), "earlier");
}

/// Runs where `LOOM_CORPUS` names the corpus folder. `LOOM_CHECKER` may name a second checker, to be run as
/// `python3 CHECKER GRAPH FABRIC MAPPING`.
#[test]
fn every_corpus_graph_that_the_reference_routes_at_two_lanes_maps() {
    let Some(corpus) = std::env::var_os("LOOM_CORPUS") else { return eprintln!("skipped: LOOM_CORPUS is not set") };
    let (folder, sandbox) = (PathBuf::from(corpus).canonicalize().unwrap().join("graphs"), Sandbox::new());
    let rows = csv::Reader::from_path(folder.join("reference.csv")).unwrap().into_records().map(Result::unwrap);
    let routed = Vec::from_iter(rows.filter(|row| !row[3].is_empty()));
    assert!(!routed.is_empty());
    for row in routed {
        let (graph, fabric) = (folder.join(&row[0]).display().to_string(), format!("grid:{0}x{0},lanes=2", &row[2]));
        let mapped = sandbox.ok(&["map", &graph, "--fabric", &fabric, "-o", "m.json"]);
        assert_eq!(mapped.report["ops"].to_string(), row[1], "{graph}");
        if let Ok(checker) = std::env::var("LOOM_CHECKER") {
            let verdict = sandbox.tool("python3", &[&checker, &graph, &fabric, "m.json"]);
            assert_eq!(verdict.trim(), format!("legal: {} links", mapped.report["links"]));
        }
    }
}
