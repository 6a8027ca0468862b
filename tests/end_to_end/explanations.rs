//! Verdicts of `infeasible`: their certificates, and their causes and ways out, each solved again.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, example, in_project};

const CLAUSES: [&str; 6] = [
    "[[place]]\nop = 'a'\non = 'pe[0,0]'\n",
    "[[place]]\nop = 'd'\non = 'pe[1,1]'\n",
    "[[route]]\nnet = 'a'\nmax_hops = 3\n",
    "[[apart]]\nop = ['c', 'd']\n",
    "[[place]]\nop = 'b'\non = 'pe[3,3]'\n",
    "[[place]]\nop = 'e'\non = 'pe[1,1]'\n",
];

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn map_under(sandbox: &Sandbox, clauses: &[usize], flags: &[&str]) -> Ran {
    sandbox.write("k.toml", String::from_iter(clauses.iter().map(|&it| CLAUSES[it])));
    sandbox.loom(&[&["map", "g.dot", "--fabric=grid:4x4", "--constraints=k.toml"], flags].concat())
}

fn chain() -> Sandbox {
    Sandbox::with("g.dot", "digraph { a -> b -> c -> d -> e }")
}

/// Runs the command again with each way out's files, in the place of `given`.
fn follow_ways_out(sandbox: &Sandbox, ran: &Ran, command: &[&str], given: [&str; 2]) {
    assert!(!items(&ran.report["ways_out"]).is_empty(), "{}", ran.stderr);
    for way in items(&ran.report["ways_out"]) {
        let [fabric, constraints] =
            [("fabric", 0), ("constraints", 1)].map(|(key, it)| way[key].as_str().unwrap_or(given[it]));
        assert_eq!(way["confirmed"], true);
        sandbox.ok(&["verify", way["mapping"].as_str().unwrap(), "--constraints", constraints]);
        sandbox.ok(&[command, &["--fabric", fabric, "--constraints", constraints]].concat());
    }
}

#[test]
fn each_conflict_of_clauses_is_listed_and_is_minimal() {
    let sandbox = chain();
    let ran = map_under(&sandbox, &[0, 1, 2, 3, 4, 5], &["-o", "m.json"]).expect(3, "infeasible");
    follow_ways_out(&sandbox, &ran, &["map", "g.dot"], ["grid:4x4", "k.toml"]);
    let starts = ["1", "4", "7", "10", "12", "15"].map(|line| json!(format!("k.toml:{line}")));
    let clauses = |conflict: &Value| {
        assert_eq!(conflict["confirmed"], true);
        Vec::from_iter(
            items(&conflict["causes"]).iter().map(|it| starts.iter().position(|at| *at == it["clause"]).unwrap()),
        )
    };
    let conflicts = Vec::from_iter(items(&ran.report["conflicts"]).iter().map(clauses));
    assert_eq!(conflicts, [vec![1, 5], vec![0, 2, 4]]);
    for conflict in conflicts {
        map_under(&sandbox, &conflict, &["--explain=verdict"]).expect(3, "infeasible");
        for left_out in 0..conflict.len() {
            map_under(&sandbox, &[&conflict[..left_out], &conflict[left_out + 1..]].concat(), &[]).expect(0, "ok");
        }
    }
}

#[test]
fn a_shortage_is_told_by_source_line_and_count() {
    let source = "#include <loom/loom.h>\nLOOM_ACCEL() int power(int a, int b, int c, int d, int e, int f) {\n\
                  return a * b * c * d * e * f;\n}";
    let sandbox = Sandbox::with("power.c", source);
    sandbox.write("k.toml", "[[place]]\nop = { opcode = 'mul' }\non = 'pe[0,*]'");
    let ran =
        sandbox.loom(&["map", "power.c", "--fabric=mesh:4x4,temporal=0", "--constraints=k.toml", "--ways-out=ways"]);
    let ran = ran.expect(3, "infeasible").saying("5 multiply ops").saying("k.toml:1");
    follow_ways_out(&sandbox, &ran, &["map", "power.c"], ["mesh:4x4,temporal=0", "k.toml"]);

    sandbox.write("none.toml", "");
    let ran =
        sandbox.loom(&["map", "power.c", "--fabric=mesh:2x2,temporal=0", "--ways-out=more"]).expect(3, "infeasible");
    let ran = ran.saying("5 `mul` ops at power.c:3").saying("the sites for them: pe[");
    follow_ways_out(&sandbox, &ran, &["map", "power.c"], ["mesh:2x2,temporal=0", "none.toml"]);
}

#[test]
fn one_lane_is_the_cheapest_way_for_a_fifth_producer() {
    let sandbox = Sandbox::with("g.dot", "digraph { {a b c d e} -> f }");
    sandbox.write("none.toml", "");
    let ran = sandbox.loom(&["map", "g.dot", "--fabric=grid:5x5,lanes=1", "-o", "m.json"]).expect(3, "infeasible");
    let cheapest = &ran.report["ways_out"][0];
    assert!(
        cheapest["minimal"] == true && matches!(items(&cheapest["steps"]), [step] if step.to_string().contains("lane"))
    );
    follow_ways_out(&sandbox, &ran, &["map", "g.dot"], ["grid:5x5,lanes=1", "none.toml"]);
}

#[test]
fn a_local_conflict_in_a_large_graph_has_a_small_proof() {
    let sandbox = Sandbox::with("g.edges", String::from_iter((1..300).map(|op| format!("{} {op} 0 1\n", op / 2))));
    let set = "place = [{ op = '9', on = 'pe[0,0]' }]\ndisable = [{ resource = ['link[0,1,S,?]', 'link[1,0,W,?]'] }]";
    sandbox.write("k.toml", set);
    let flags = ["--constraints=k.toml", "--certificate=c.json", "--effort=quick", "--explain=causes"];
    sandbox
        .loom(&[&["map", "g.edges", "--fabric=grid:20x20"], &flags[..]].concat())
        .expect(3, "infeasible")
        .saying("`4` has to reach `9`");
    sandbox.ok(&["verify", "c.json"]);

    sandbox.write(
        "k.toml",
        "place = [{ op = '4', on = 'pe[0,0]' }, { op = '9', on = 'pe[9,9]' }]\nroute = [{ net = '4', max_hops = 17 }]",
    );
    let ran = sandbox.loom(&[&["map", "g.edges", "--fabric=grid:20x20"], &flags[..]].concat()).expect(3, "infeasible");
    assert_eq!(items(&ran.report["conflicts"][0]["causes"]).len(), 3);
    sandbox.ok(&["verify", "c.json"]).saying("LRAT");
}

#[test]
fn an_altered_or_moved_certificate_is_rejected() {
    let sandbox = chain();
    map_under(&sandbox, &[0, 2, 4], &["--certificate=lrat.json", "--explain=verdict"]).expect(3, "infeasible");
    map_under(&sandbox, &[1, 5], &["--certificate=hall.json", "--explain=verdict"]).expect(3, "infeasible");
    let text = |clauses: &[usize]| json!(String::from_iter(clauses.iter().map(|&it| CLAUSES[it])));
    let alterations: [(&str, &str, Value); 8] = [
        ("lrat.json", "/constraints/text", text(&[0, 2, 1])),
        ("lrat.json", "/constraints/text", json!(text(&[0, 2, 4]).as_str().unwrap().replace("= 3", "= 6"))),
        ("lrat.json", "/constraints/text", json!(text(&[0, 2, 4]).as_str().unwrap().replace("= 3", "= 3\nweight = 1"))),
        ("lrat.json", "/refutation/part/rules", json!([0, 2])),
        ("lrat.json", "/refutation/steps", json!([[1, [], [1]]])),
        ("hall.json", "/constraints/text", text(&[1])),
        ("hall.json", "/constraints/text", json!("[[place]]\nop = 'z'\non = 'pe[0,0]'")),
        ("hall.json", "/refutation/tasks", json!([3])),
    ];
    for (file, pointer, value) in alterations {
        sandbox.ok(&["verify", file]);
        let mut certificate = sandbox.json(file);
        *certificate.pointer_mut(pointer).unwrap() = value;
        sandbox.write("altered.json", certificate.to_string());
        sandbox.loom(&["verify", "altered.json"]).expect(1, "failed").saying("proves nothing");
    }
}

/// Proofs cite clauses by number, so these stop being valid if anything that leads to the formula changes.
#[test]
fn stored_certificates_stay_valid() {
    for name in ["hops", "flags"] {
        Sandbox::new().ok(&["verify", &in_project(&format!("tests/stored/{name}.certificate.json"))]).saying("LRAT");
    }
}

#[test]
fn the_right_one_of_two_clauses_on_a_line_is_dropped_with_the_stale_ones() {
    let sandbox = chain();
    let forbid = |site| format!("{{ place = [{{ op = 'a', on = 'pe[0,0]' }}, {{ op = 'b', on = '{site}' }}] }}");
    let pins = "place = [{ op = 'gone', on = '*' }, { op = 'a', on = 'pe[0,0]' }, { op = 'b', on = 'pe[1,0]' }]";
    sandbox.write("k.toml", format!("{pins}\nforbid = [{}, {}]", forbid("pe[2,2]"), forbid("pe[1,0]")));
    let ran =
        sandbox.loom(&["map", "g.dot", "--fabric=grid:4x4", "--constraints=k.toml", "--drop-stale", "-o", "m.json"]);
    follow_ways_out(&sandbox, &ran.expect(3, "infeasible"), &["map", "g.dot"], ["grid:4x4", "k.toml"]);
}

#[test]
fn a_fabric_that_is_cut_in_two_is_refuted_by_counting() {
    let sandbox = Sandbox::with("g.edges", String::from_iter((1..13).map(|op| format!("{} {op} 0 1\n", op - 1))));
    let ran = sandbox.loom(&["map", "g.edges", "--fabric=grid:5x5", "--disable=switch[2,*]", "--certificate=c.json"]);
    ran.expect(3, "infeasible").saying("nets join 13 ops").saying("room for 10").saying("enable switch[2,");
    sandbox.ok(&["verify", "c.json"]);
    let mut bridged = sandbox.json("c.json");
    bridged["disabled"].as_array_mut().unwrap().pop();
    sandbox.write("c.json", bridged.to_string());
    sandbox.loom(&["verify", "c.json"]).expect(1, "failed");
}

#[test]
fn plain_contradictions_are_refuted_and_far_demands_met_on_a_large_fabric() {
    let sandbox = chain();
    let cases = [
        ("together = [{ op = ['a', 'b'] }]", 3),
        ("route = [{ net = 'a', max_hops = 0 }]", 3),
        ("route = [{ net = ['a', 'b'], use = 'link[3,3,N,0]' }]", 3),
        ("route = [{ net = 'a', use = ['link[0,0,N,0]', 'link[7,7,S,0]'] }]", 0),
    ];
    for (set, code) in cases {
        sandbox.write("k.toml", set);
        let ran = sandbox.loom(&["map", "g.dot", "--fabric=grid:8x8", "--constraints=k.toml", "--explain=verdict"]);
        assert_eq!(ran.code, code, "{set}: {}", ran.stderr);
    }
}

#[test]
fn ops_that_share_no_pe_cannot_be_together() {
    let sandbox = Sandbox::with("k.toml", "[[together]]\nop = ['load_a', 'fadd_a_b']");
    let ran = sandbox.loom(&["map", &example("vecadd"), "--constraints=k.toml", "--effort=quick", "--explain=causes"]);
    ran.expect(3, "infeasible").saying("k.toml:1");
}

#[test]
fn a_run_explains_a_kernel_that_has_to_be_mapped() {
    let sandbox = Sandbox::new();
    let run = ["run", &example("vecadd"), "--fabric=small", "--disable=mem*"];
    assert_eq!(sandbox.ok(&run).report["kernels"][0]["accelerated"], false);
    let ran = sandbox.loom(&[&run[..], &["--require-mapped", "--explain=causes"]].concat()).expect(3, "infeasible");
    assert_eq!(ran.saying("disabled: mem[").stdout, "");
}
