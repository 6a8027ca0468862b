//! `loom repair` and `loom map --from`, on every way in which a mapping stops being legal.

use std::collections::BTreeSet;
use std::fs;

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, example, in_project};

const CHAIN: &str = "digraph { a -> b -> c -> d; a -> d }";

fn entries<'a>(mapping: &'a Value, key: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    mapping[key].as_object().unwrap().iter()
}

/// The ops and nets that differ between `old.json` and `new.json`, counted from the files.
fn differences(sandbox: &Sandbox) -> [usize; 2] {
    let (old, new) = (sandbox.json("old.json"), sandbox.json("new.json"));
    let links = |route: &Value| BTreeSet::from_iter(route.as_array().into_iter().flatten().map(Value::to_string));
    let moved = entries(&old, "placement").filter(|&(op, site)| new["placement"][op] != *site);
    [moved.count(), entries(&new, "routes").filter(|&(net, route)| links(route) != links(&old["routes"][net])).count()]
}

fn counts(ran: &Ran) -> [usize; 2] {
    ["moved_ops", "rerouted_nets"].map(|key| ran.report[key].as_u64().unwrap() as usize)
}

fn repair(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    let ran = sandbox.ok(&[&["repair", "old.json", "-o", "new.json"], flags].concat());
    sandbox.ok(&["verify", "new.json"]);
    ran
}

/// The chain round a square of a 3x3 grid.
fn square() -> Sandbox {
    let sandbox = Sandbox::with("g.dot", CHAIN);
    let places = [("a", "0,0"), ("b", "1,0"), ("c", "1,1"), ("d", "0,1")];
    sandbox.write("k.toml", places.map(|(op, at)| format!("[[place]]\nop = '{op}'\non = 'pe[{at}]'\n")).concat());
    sandbox.ok(&["replay", "k.toml", "g.dot", "--fabric", "grid:3x3", "-o", "old.json"]);
    sandbox
}

fn edit(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) {
    let mut mapping = sandbox.json("old.json");
    change(&mut mapping);
    sandbox.write("old.json", mapping.to_string());
}

#[test]
fn kernels_match_native_execution_after_faults() {
    let random = &mut Random::seed_from_u64(4);
    let (shared, all_temporal) = (in_project("examples/fabrics/shared.mlir"), "mesh:4x4,temporal=100");
    for (name, fabric) in [("spmv", "default"), ("conv2d", "small"), ("crc32", all_temporal), ("gather", &shared)] {
        let sandbox = Sandbox::new();
        sandbox.ok(&["map", &example(name), "--fabric", fabric, "--effort=quick", "-o", "old.json"]);
        let old = sandbox.json("old.json");
        let pes = entries(&old, "placement").filter_map(|(_, site)| site.as_str()).filter(|it| it.starts_with("pe"));
        let links = entries(&old, "routes").flat_map(|(_, it)| it.as_array().unwrap()).filter_map(Value::as_str);
        let (pe, link) = (pes.choose(random).unwrap(), links.choose(random).unwrap());
        let ran = repair(&sandbox, &["--disable", pe, "--disable", link]).saying(&format!("for disabling {pe}"));
        assert_eq!((counts(&ran), &ran.report["minimal"]), (differences(&sandbox), &json!(true)), "{name}");
        assert_eq!(sandbox.ok(&["run", &example(name), "--mapping", "new.json"]).report["matches_native"], true);

        let first = sandbox.read("new.json");
        repair(&sandbox, &["--disable", pe, "--disable", link, "--threads=1"]);
        assert_eq!(sandbox.read("new.json"), first);
    }
}

#[test]
fn a_legal_mapping_comes_back_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["map", &example("stencil3d"), "--fabric=small", "--effort=quick", "-o", "old.json"]);
    assert_eq!(counts(&repair(&sandbox, &[]).saying("proved minimal")), [0, 0]);
    assert_eq!(sandbox.read("old.json"), sandbox.read("new.json"));
}

#[test]
fn faults_are_remembered_until_they_are_enabled() {
    let sandbox = square();
    assert_eq!(counts(&repair(&sandbox, &["--disable", "pe[1,1]"])), [1, 2]);
    fs::rename(sandbox.path("new.json"), sandbox.path("old.json")).unwrap();
    let ran = sandbox.loom(&["repair", "old.json", "--disable", "pe[2,*]", "--disable", "pe[*,2]"]);
    ran.expect(3, "infeasible").saying("disabled: pe[1,1]").saying("--enable");
    repair(&sandbox, &["--disable", "pe[2,*]", "--disable", "pe[*,2]", "--enable", "pe[1,1]"]);
    assert_eq!(sandbox.json("new.json")["placement"]["c"], "pe[1,1]");
    sandbox.loom(&["repair", "old.json", "--disable", "pe[1,7]"]).expect(2, "invalid").saying("did you mean");
}

#[test]
fn an_op_moves_only_if_no_route_would_do() {
    let sandbox = square();
    assert_eq!(counts(&repair(&sandbox, &["--disable", "link[0,0,E,?]"])), [0, 1]);
    let ran = repair(&sandbox, &["--disable", "link[0,0,*]"]).saying("proved minimal");
    assert_eq!((counts(&ran), differences(&sandbox)), ([1, 1], [1, 1]));
}

#[test]
fn hand_edits_and_gaps_are_mended() {
    type Edit = fn(&mut Value);
    let cases: [(Edit, [usize; 2]); 7] = [
        (|it| it["routes"]["b"] = json!([it["routes"]["b"][0], it["routes"]["b"][0]]), [0, 0]),
        (|it| it["placement"]["c"] = json!("pe[2,2]"), [0, 2]),
        (|it| it["placement"]["c"] = json!("pe[1,0]"), [1, 0]),
        (|it| it["placement"]["c"] = json!("nowhere"), [1, 0]),
        (|it| _ = it["placement"].as_object_mut().unwrap().remove("c"), [0, 0]),
        (|it| it["routes"]["b"] = json!(["link[9,9,N,0]"]), [0, 1]),
        (|it| (it["routes"], it["placement"]) = (json!({}), json!({})), [0, 3]),
    ];
    for (change, expected) in cases {
        let sandbox = square();
        edit(&sandbox, change);
        assert_eq!(counts(&repair(&sandbox, &[]).saying(": proved minimal")), expected);
    }
}

#[test]
fn two_nets_on_one_lane_part() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> c; b -> c }");
    sandbox.ok(&["map", "g.dot", "--fabric=grid:3x1", "-o", "old.json"]);
    edit(&sandbox, |it| {
        it["placement"] = json!({"a": "pe[0,0]", "b": "pe[1,0]", "c": "pe[2,0]"});
        it["routes"] = json!({"a": ["link[0,0,E,0]", "link[1,0,E,0]"], "b": ["link[1,0,E,0]"]});
    });
    assert_eq!(counts(&repair(&sandbox, &[]).saying(": proved minimal")), [0, 1]);
}

#[test]
fn the_net_on_a_dead_lane_leaves_it_and_its_neighbour_stays() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> d; b -> c }");
    sandbox.ok(&["map", "g.dot", "--fabric=grid:4x2", "-o", "old.json"]);
    edit(&sandbox, |it| {
        it["placement"] = json!({"a": "pe[0,0]", "b": "pe[1,0]", "c": "pe[2,0]", "d": "pe[3,0]"});
        it["routes"] = json!({"a": ["link[0,0,E,0]", "link[1,0,E,0]", "link[2,0,E,0]"], "b": ["link[1,0,E,1]"]});
    });
    for lane in ["link[1,0,E,0]", "link[1,0,E,1]"] {
        let ran = repair(&sandbox, &["--disable", lane]).saying(": proved minimal");
        assert_eq!((counts(&ran), differences(&sandbox)), ([0, 1], [0, 1]));
    }
}

#[test]
fn an_op_that_was_expanded_is_whole_again_where_only_that_fits() {
    let (sandbox, source) = (Sandbox::new(), example("vecadd"));
    sandbox.ok(&["map", &source, "--fabric=small", "--disable=ctl[*,0]", "-o", "old.json"]);
    assert_eq!(sandbox.json("old.json")["graph"]["surplus"], json!(["stream_i"]));
    let tight = "--fabric=mesh:2x1,temporal=0,control_pes=1,memory_ports=2";
    assert_eq!(repair(&sandbox, &["--input", &source, tight, "--enable=ctl[*]"]).report["minimal"], false);
}

#[test]
fn a_renamed_fabric_costs_nothing_and_a_smaller_one_little() {
    let sandbox = square();
    sandbox.write(
        "renamed.mlir",
        sandbox.ok(&["fabric", "old.json"]).stdout.replace("pe[", "alu[").replace("link[", "wire["),
    );
    assert_eq!(counts(&repair(&sandbox, &["--fabric=renamed.mlir"]).saying("pe[0,0] as alu[0,0]")), [0, 0]);
    assert_eq!(counts(&repair(&sandbox, &["--fabric=grid:4x1"]))[0], 2);
}

#[test]
fn faults_are_the_first_to_be_recognised() {
    let sandbox = square();
    sandbox.ok(&["repair", "old.json", "--disable=pe[2,2]", "-o", "old.json"]);
    sandbox.write("renamed.mlir", sandbox.ok(&["fabric", "old.json"]).stdout.replace("pe[", "alu["));
    let ran = repair(&sandbox, &["--fabric=renamed.mlir"]).saying("pe[2,2] as alu[2,2]");
    assert_eq!(ran.report["changes"]["renamed"][0], json!(["pe[2,2]", "alu[2,2]"]));
}

#[test]
fn an_array_of_another_shape_is_paired_by_one_offset() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> c -> d -> e; b -> c; f -> g -> e; h -> i; j -> k }");
    for seed in ["--seed=0", "--seed=1", "--seed=2"] {
        sandbox.ok(&["map", "g.dot", "--fabric=grid:4x4", seed, "-o", "old.json"]);
        let changes = repair(&sandbox, &["--fabric=grid:2x8", "--effort=quick"]).report["changes"].take();
        let list = |key: &str| changes[key].as_array().unwrap().iter();
        let position = |site: &Value| serde_json::from_str::<[i32; 2]>(&site.as_str().unwrap()[2..]).unwrap();
        let old = sandbox.json("old.json");
        let is_gone = |op: &str| list("moved").any(|it| it["op"] == op && it["why"] == "its site is gone");
        let offsets =
            BTreeSet::from_iter(entries(&old, "placement").filter(|(op, _)| !is_gone(op)).map(|(_, site)| {
                let image = list("renamed").find(|pair| pair[0] == *site).map_or(site, |pair| &pair[1]);
                [0, 1].map(|axis| position(image)[axis] - position(site)[axis])
            }));
        assert_eq!(offsets.len(), 1, "{changes}");
    }
}

#[test]
fn an_edited_kernel_keeps_the_sites_of_its_other_ops() {
    let sandbox = Sandbox::with("example.h", fs::read(in_project("examples/example.h")).unwrap());
    sandbox
        .write("edited.c", fs::read_to_string(example("vecadd")).unwrap().replace("a[i] + b[i]", "-a[i] + b[i]* b[i]"));
    sandbox.ok(&["map", &example("vecadd"), "-o", "old.json"]);
    let ran = repair(&sandbox, &["--input", "edited.c"]);
    assert!(counts(&ran)[0] <= 1 && ran.report["changes"]["placed"][0].is_object(), "{}", ran.stderr);
    assert_eq!(sandbox.ok(&["run", "edited.c", "--mapping", "new.json"]).report["matches_native"], true);
}

#[test]
fn a_new_clause_can_reopen_the_cover() {
    let sandbox = Sandbox::with("k.toml", "[[alone]]\nop = { opcode = 'load' }");
    sandbox.ok(&["map", &example("vecadd"), "-o", "old.json"]);
    assert_eq!(counts(&repair(&sandbox, &["--constraints=k.toml"]).saying("for k.toml:1"))[0], 2);
    sandbox.ok(&["verify", "new.json", "--constraints=k.toml"]);
    assert_eq!(sandbox.ok(&["run", &example("vecadd"), "--mapping", "new.json"]).report["matches_native"], true);
}

#[test]
fn mapping_from_a_poor_start_improves_on_it() {
    let sandbox = square();
    edit(&sandbox, |it| (it["placement"]["b"], it["placement"]["d"]) = (json!("pe[2,2]"), json!("pe[2,0]")));
    let repaired = repair(&sandbox, &[]).report["links"].as_u64().unwrap();
    let improved = sandbox.ok(&["map", "g.dot", "--from", "old.json"]).saying("on grid:3x3").report["links"].clone();
    assert!(repaired > 4 && improved == 4, "{repaired} and {improved}");
}

#[test]
fn a_search_that_runs_out_leaves_a_partial_mapping_to_repair() {
    let edges = (1..34).flat_map(|op| [1, 5, 11].map(|back| format!("{} {op} 0 1\n", (op * back + 3) % op)));
    let sandbox = Sandbox::with(
        "g.edges",
        String::from_iter(edges.chain((1..34).map(|op| format!("{} {op} 0 1\n{} {op} 0 1\n", op - 1, op / 2)))),
    );
    let ran = sandbox.loom(&["map", "g.edges", "--fabric=grid:6x6,lanes=1", "--strategy=heuristic", "-o", "m.json"]);
    let ran = ran.expect(4, "incomplete").saying("m.partial.json");
    assert!(ran.report["hot_spots"][0].as_str().unwrap().starts_with("link[") && !sandbox.path("m.json").exists());
    let ran = sandbox.ok(&["repair", "m.partial.json", "--fabric=grid:6x6,lanes=3"]);
    assert_eq!(counts(&ran)[0], 0);
}
