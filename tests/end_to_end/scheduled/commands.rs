//! What each command makes of the arrays.

use std::path::PathBuf;

use crate::support::{Sandbox, example};

const ARRAYS: [&str; 2] = ["torus:3x3", "hycube:3x3"];

fn lines(edges: impl IntoIterator<Item = (u32, u32)>) -> String {
    edges.into_iter().map(|(from, to)| format!("{from} {to} 0 1\n")).collect()
}

/// A tree of 15 nodes, whose root also reads itself.
fn with_tree() -> Sandbox {
    Sandbox::with("g.edges", lines((1..15).map(|node| (node, (node - 1) / 2))) + "0 0 1 1\n")
}

#[test]
fn each_kind_of_bound_is_named() {
    let chain = |length| lines((0..length).map(|node| (node, node + 1)));
    let loads = String::from_iter((0..9).map(|node| format!("{node} [label=LOAD]; ")));
    let cases = [
        ("g.edges", chain(32), "torus:4x4", 3.0, "ops"),
        ("g.dot", format!("digraph {{ {loads} }}"), "hycube:4x4", 3.0, "memory"),
        ("g.edges", chain(6) + "6 0 2 1\n", "hycube:4x4", 4.0, "recurrence"),
        ("g.edges", chain(5) + "0 5 0 1\n", "torus:4x4", 5.0, "routing"),
    ];
    for (name, text, fabric, ii, cause) in cases {
        let report = Sandbox::with(name, text).ok(&["map", name, "--fabric", fabric]).saying("which is optimal").report;
        assert_eq!((report["ii"].as_f64(), report["ii_bound"].as_f64()), (Some(ii), Some(ii)), "{cause}");
        assert_eq!(report["bound_by"], cause);
    }
}

/// Six readers of one value do not fit round its PE in one cycle, and no count shows that.
#[test]
fn an_ii_above_its_bound_is_not_called_optimal() {
    let sandbox = Sandbox::with("g.edges", lines((1..7).map(|node| (0, node))));
    let ran = sandbox.ok(&["map", "g.edges", "--fabric", "torus:4x4"]).saying("II 2, bound 1");
    assert_eq!(ran.report["optimal"], false);
    sandbox.write("k.toml", "[[ii]]\nat_most = 1\n");
    let report = sandbox
        .loom(&["map", "g.edges", "--fabric", "torus:4x4", "--constraints", "k.toml", "--effort", "quick"])
        .report;
    assert!(["incomplete", "infeasible"].contains(&report["outcome"].as_str().unwrap()));
}

#[test]
fn a_schedule_is_the_same_on_any_threads_and_replays_byte_for_byte() {
    let sandbox = with_tree();
    for (fabric, input) in ARRAYS.into_iter().flat_map(|it| [(it, "g.edges".into()), (it, example("merge"))]) {
        sandbox.ok(&["map", &input, "--fabric", fabric, "--threads", "1", "-o", "one.json"]);
        sandbox.ok(&["map", &input, "--fabric", fabric, "--threads", "3", "-o", "three.json"]);
        sandbox.ok(&["constraints", "one.json", "-o", "k.toml"]);
        sandbox.ok(&["replay", "k.toml", &input, "--fabric", fabric, "--seed", "9", "-o", "again.json"]);
        assert!(
            ["three.json", "again.json"].iter().all(|name| sandbox.read(name) == sandbox.read("one.json")),
            "{fabric}"
        );

        sandbox.ok(&["fabric", fabric, "-o", "f.mlir"]);
        sandbox.ok(&["map", &input, "--fabric", "f.mlir", "-o", "imported.json"]);
        assert!(sandbox.read("imported.json") == sandbox.read("one.json"), "{fabric}");
    }
}

#[test]
fn clauses_of_every_kind_steer_a_schedule() {
    let sandbox = with_tree();
    let clauses = "
        place = [{ op = '3', on = 'pe[1,1]' }, { op = '14', on = 'pe[2,2]', weight = 1 }]
        together = [{ op = ['7', '8'] }]
        apart = [{ op = ['1', '2'] }]
        schedule = [{ op = '0', cycle = 20 }]
        ii = [{ at_least = 3 }]
        route = [{ net = '3', use = 'link[1,1,E,0]' }, { net = '1', max_hops = 1, avoid = 'link[*,N,0]' }]
        forbid = [{ place = [{ op = '0', on = 'pe[0,*]' }] }]";
    sandbox.write("k.toml", clauses);
    for fabric in ARRAYS {
        let report =
            sandbox.ok(&["map", "g.edges", "--fabric", fabric, "--constraints", "k.toml", "-o", "m.json"]).report;
        let mapping = sandbox.json("m.json");
        assert_eq!((mapping["ii"].as_u64(), mapping["schedule"]["0"].as_u64()), (Some(3), Some(20)), "{fabric}");
        assert_eq!(
            (&mapping["placement"]["7"], &report["unmet"]),
            (&mapping["placement"]["8"], &serde_json::json!([]))
        );
        sandbox.ok(&["verify", "m.json", "--constraints", "k.toml"]);
        sandbox.ok(&["map", "g.edges", "--fabric", fabric, "-o", "free.json"]);
        sandbox.loom(&["verify", "free.json", "--constraints", "k.toml"]).expect(1, "failed").saying("the II is 2");
    }
    for (clause, fabric) in
        [("schedule = [{ op = '0', cycle = 1 }]", "grid:4x4"), ("tag = [{ net = '1', value = 0 }]", ARRAYS[0])]
    {
        sandbox.write("k.toml", clause);
        sandbox
            .loom(&["map", "g.edges", "--fabric", fabric, "--constraints", "k.toml"])
            .expect(2, "invalid")
            .saying("k.toml:1");
    }
}

#[test]
fn a_value_crosses_more_links_than_one_cycle_allows() {
    let sandbox = Sandbox::with("g.edges", lines([(0, 1)]));
    for (fabric, far, cycles) in
        [("4x4", "3,3", 2), ("7x1", "6,0", 2), ("12x1,hops=1", "11,0", 11), ("24x1,hops=1", "23,0", 23)]
    {
        sandbox.write("k.toml", format!("place = [{{ op = '0', on = 'pe[{far}]' }}, {{ op = '1', on = 'pe[0,0]' }}]"));
        for strategy in ["auto", "exact"] {
            let fabric = &format!("hycube:{fabric}");
            let choices = ["--constraints", "k.toml", "--strategy", strategy, "-o", "m.json"];
            sandbox.ok(&[&["map", "g.edges", "--fabric", fabric], &choices[..]].concat());
            let cycle = |op: &str| sandbox.json("m.json")["schedule"][op].as_i64().unwrap();
            assert!(cycle("1") - cycle("0") >= cycles, "{fabric}");
        }
    }
}

#[test]
fn a_list_of_cycles_may_have_gaps() {
    let sandbox = Sandbox::with("g.edges", lines([(0, 1), (1, 2)]));
    let map = |fabric, strategy| {
        let choices = ["--constraints", "k.toml", "--strategy", strategy, "-o", "m.json"];
        sandbox.loom(&[&["map", "g.edges", "--fabric", fabric], &choices[..]].concat())
    };
    sandbox.write("k.toml", "schedule = [{ op = '0', cycle = [0, 200, 900] }, { op = '2', cycle = [1, 203, 500] }]");
    for (fabric, strategy) in ARRAYS.into_iter().flat_map(|it| [(it, "auto"), (it, "exact")]) {
        map(fabric, strategy).expect(0, "ok");
        let schedule = &sandbox.json("m.json")["schedule"];
        assert_eq!((schedule["0"].as_i64(), schedule["2"].as_i64()), (Some(200), Some(203)), "{fabric}");
    }
    sandbox.write("k.toml", "schedule = [{ op = '0', cycle = 100000000 }]");
    map(ARRAYS[0], "auto").expect(2, "invalid").saying("k.toml:1").saying("the limit is 1000000");
}

#[test]
fn what_is_impossible_has_a_certificate_causes_and_a_way_out() {
    let sandbox = with_tree();
    let cases = [
        ("ii = [{ at_most = 1 }]", "15 ops on 9 PEs"),
        ("schedule = [{ op = '0', cycle = 1 }, { op = '3', cycle = 0 }]", "the cycles given to"),
        ("place = [{ op = '0', on = 'pe[0,0]' }, { op = '1', on = 'pe[1,1]' }]", "`1` has to reach `0`"),
    ];
    for (clauses, words) in cases {
        sandbox.write("k.toml", clauses);
        let arguments = ["map", "g.edges", "--fabric", ARRAYS[0], "--constraints", "k.toml", "--certificate", "c.json"];
        sandbox
            .loom(&arguments)
            .expect(3, "infeasible")
            .saying(words)
            .saying("conflict 1, confirmed")
            .saying("way out 1, confirmed");
        sandbox.ok(&["verify", "c.json"]);
        let mut freed = sandbox.json("c.json");
        freed.as_object_mut().unwrap().remove("constraints");
        sandbox.write("c.json", freed.to_string());
        sandbox.loom(&["verify", "c.json"]).expect(1, "failed");
    }
    sandbox
        .loom(&["map", "g.edges", "--fabric", "hycube:2x2,contexts=3"])
        .expect(3, "infeasible")
        .saying("use --fabric hycube:");
}

#[test]
fn a_repair_keeps_the_ii_if_it_can_and_raises_it_if_it_must() {
    let sandbox = with_tree();
    for fabric in ARRAYS {
        sandbox.ok(&["map", "g.edges", "--fabric", fabric, "-o", "m.json"]);
        for (dead, ii) in [("pe[1,1]", 2), ("pe[*,0]", 3)] {
            let report = sandbox.ok(&["repair", "m.json", "--disable", dead, "-o", "r.json"]).report;
            let (old, new) = (sandbox.json("m.json"), sandbox.json("r.json"));
            let moved =
                (0..15).map(|node| node.to_string()).filter(|node| old["placement"][node] != new["placement"][node]);
            assert_eq!(
                (new["ii"].as_u64(), report["moved_ops"].as_u64()),
                (Some(ii), Some(moved.count() as u64)),
                "{fabric}"
            );
            sandbox.ok(&["verify", "r.json"]);
        }
        let mut bare = sandbox.json("m.json");
        ["ii", "schedule", "routes", "ages"].iter().for_each(|key| _ = bare.as_object_mut().unwrap().remove(*key));
        sandbox.write("bare.json", bare.to_string());
        sandbox.loom(&["verify", "bare.json"]).expect(1, "failed").saying("`ii` is missing");
        assert_eq!(sandbox.ok(&["repair", "bare.json", "-o", "r.json"]).report["moved_ops"], 0, "{fabric}");
        sandbox.ok(&["diff", "m.json", "r.json"]);
        sandbox.ok(&["view", "r.json", "-o", "r.html"]);
    }
}

#[test]
fn a_repair_that_only_retimes_reroutes_nothing() {
    let sandbox = with_tree();
    for (fabric, shift) in ARRAYS.into_iter().flat_map(|it| [(it, 5), (it, -7)]) {
        sandbox.ok(&["map", "g.edges", "--fabric", fabric, "-o", "m.json"]);
        let mut mapping = sandbox.json("m.json");
        mapping["schedule"]["1"] = (mapping["schedule"]["1"].as_i64().unwrap() + shift).into();
        sandbox.write("m.json", mapping.to_string());
        sandbox.ok(&["repair", "m.json", "-o", "r.json"]).saying("rerouted 0 nets").saying(": proved minimal");
    }
}

#[test]
fn a_sweep_estimates_and_nothing_claims_to_run() {
    let sandbox = Sandbox::new();
    let axes = "[axes]\nfabric = ['torus', 'hycube']\nwidth = [1, 4]\nheight = [4]";
    sandbox.write("p.toml", format!("workloads = ['{}']\nobjectives = ['area', 'cycles']\n{axes}", example("spmv")));
    sandbox.ok(&["sweep", "p.toml", "-o", "out"]);
    let rows = sandbox.table("out/results.csv");
    assert!(rows.iter().all(|row| row["outcome"] == "ok" && row["cycles_basis"] == "estimated"));
    let cycles = |at: usize| rows[at]["cycles"].parse::<f64>().unwrap();
    assert!(cycles(0) > cycles(1) && cycles(2) > cycles(3));

    let source = &example("spmv");
    for command in [
        &["run", source, "--fabric", ARRAYS[0]][..],
        &["rtl", ARRAYS[1], "-o", "x"],
        &["fit", source, "--fabric", "torus", "-o", "x.mlir"],
    ] {
        sandbox.loom(command).expect(5, "unsupported").saying("is a statically scheduled array");
    }
}

#[test]
fn corpus_graphs_meet_their_bounds() {
    let Some(corpus) = std::env::var_os("LOOM_CORPUS") else { return eprintln!("skipped: LOOM_CORPUS is not set") };
    let (folder, sandbox) = (PathBuf::from(corpus).canonicalize().unwrap().join("graphs"), Sandbox::new());
    let cases = [
        ("express/arf.dot", "torus:4x4", 2),
        ("express/ewf.dot", "torus:4x4", 9),
        ("express/cosine1.dot", "torus:4x4", 5),
        ("express/matmul_dfg__3.dot", "torus:4x4", 7),
        ("morpher/cgrame_sum.xml", "torus:4x4", 1),
        ("morpher/cgrame_conv2.xml", "hycube:4x4", 1),
        ("morpher/polybench_2mm.xml", "hycube:4x4", 4),
        ("morpher/polybench_cholesky.xml", "hycube:4x4", 5),
        ("morpher/aes_encrypt.xml", "hycube:8x8", 10),
    ];
    for (graph, fabric, ii) in cases {
        let graph = &folder.join(graph).display().to_string();
        sandbox.ok(&["map", graph, "--fabric", fabric, "-o", "m.json"]).saying(&format!("II {ii}, which is optimal"));
        if let (Ok(checker), true) = (std::env::var("LOOM_CHECKER"), fabric.starts_with("torus")) {
            assert_eq!(sandbox.tool("python3", &[&checker, graph, fabric, "m.json"]).trim(), format!("legal: II {ii}"));
        }
    }
}
