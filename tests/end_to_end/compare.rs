//! `loom diff`, and the correspondence between fabrics that it shares with repair.

use std::collections::HashMap;

use loom::{Dataflow, Difference, Fabric, Mapped, Mapping, Options, Silent};
use loom_model::Id;
use loom_model::fabric::{Body, ComponentId, Output};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::support::{Sandbox, in_project};

pub(crate) const LADDER: &str = "digraph { a -> b; a -> c; b -> d; c -> d; c -> e; d -> f; e -> f; a -> f }";

pub(crate) fn fabric(description: &str) -> Fabric {
    loom::read_fabric(description).unwrap()
}

pub(crate) fn graph(file: &str, text: &str) -> Dataflow {
    let sandbox = Sandbox::with(file, text);
    loom::read_graph(&[sandbox.path(file)], &Options::default(), &Silent).unwrap()
}

pub(crate) fn example(name: &str) -> Dataflow {
    loom::read_graph(&[in_project(&format!("examples/{name}.c")).into()], &Options::default(), &Silent).unwrap()
}

fn map(graph: &Dataflow, fabric: &Fabric) -> Mapping {
    let mut search = Options::default().search;
    search.effort = loom::Effort::Quick;
    let Mapped::Verified(mapping) = loom::map(graph, fabric, &search, &Silent) else { panic!("it fits") };
    Mapping::clone(&mapping)
}

pub(crate) fn shuffled(count: usize, seed: u64) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    order
}

/// The same hardware without positions, and with other names, another order, and other ports on plain crossbars.
fn disguised(fabric: &Fabric, seed: u64) -> Fabric {
    let host = usize::from(*fabric.body(ComponentId::new(0)) == Body::Host);
    let others = shuffled(fabric.components.len() - host, seed).into_iter().map(|it| it + host);
    let places = Vec::from_iter((0..host).chain(others));
    let is_plain = |id| *fabric.body(id) == Body::Switch(Default::default());
    let mut components = fabric.components.to_vec();
    for (id, old) in fabric.components.entries() {
        let (place, mut new) = (places[id.index()], old.clone());
        for Output(driver, port) in &mut new.inputs {
            *port = if is_plain(*driver) { fabric.part(*driver).outputs.len() as u32 - 1 - *port } else { *port };
            *driver = ComponentId::new(places[driver.index()]);
        }
        if is_plain(id) {
            new.inputs = shuffled(old.inputs.len(), seed + place as u64).into_iter().map(|it| new.inputs[it]).collect();
        }
        (new.name, new.position) = (format!("c{place}"), None);
        components[place] = new;
    }
    Fabric { components: components.into(), ..fabric.clone() }
}

/// The number of components that are added, removed, renamed, changed and rewired.
fn counts(before: &Fabric, after: &Fabric) -> [usize; 5] {
    edits(&json!(Difference::of_fabrics(before, after))["components"])
}

pub(crate) fn edits(edits: &Value) -> [usize; 5] {
    ["added", "removed", "renamed", "changed", "rewired"].map(|key| edits[key].as_array().unwrap().len())
}

/// The mapping on another fabric, with the names that the correspondence gives.
fn carried(before: &Mapping, fabric: &Fabric) -> Mapping {
    let mut after = before.clone();
    after.fabric = fabric.clone();
    let difference = json!(Difference::of_mappings(before, &after));
    let pairs = difference["renamed"].as_array().unwrap().iter();
    let names = HashMap::<_, _>::from_iter(pairs.map(|it| (it["from"].as_str().unwrap(), it["to"].as_str().unwrap())));
    let new = |old: &String| names.get(old.as_str()).map_or(old.clone(), |&new| new.into());
    let resources = after.placement.values_mut().chain(after.routes.values_mut().flatten());
    resources.chain(&mut after.buffered).chain(after.arrays.values_mut()).for_each(|name| *name = new(name));
    after.tags.values_mut().for_each(|tags| *tags = tags.iter().map(|(link, &tag)| (new(link), tag)).collect());
    after
}

#[test]
fn a_mapping_stays_legal_on_its_fabric_in_disguise() {
    let (ladder, kernel) = (graph("g.dot", LADDER), example("dot_product"));
    let [stock, shared] = ["stock", "shared"].map(|name| in_project(&format!("examples/fabrics/{name}.mlir")));
    let kernel_fabrics = ["small", "mesh:2x2,temporal=100", &stock, &shared].map(|it| (&kernel, it));
    for (graph, description) in [(&ladder, "grid:5x3")].into_iter().chain(kernel_fabrics) {
        let before = map(graph, &fabric(description));
        for seed in 0..3 {
            let after = carried(&before, &disguised(&before.fabric, seed));
            assert_eq!(after.violations(), [], "{description}, seed {seed}");
            let difference = json!(Difference::of_mappings(&before, &after));
            for key in ["moved", "rerouted", "retagged", "contexts"] {
                assert_eq!(difference[key], json!([]), "{description}, seed {seed}");
            }
        }
    }
}

#[test]
fn crosspoints_follow_their_ports() {
    let mut sparse = fabric("grid:3x3");
    for part in sparse.parts.iter_mut() {
        let Body::Switch(switch) = &mut part.body else { continue };
        let ports = 0..part.inputs.len() as u32;
        let row = |output: u32| ports.clone().filter(|&input| input != output / 2).collect();
        switch.connectivity = Some(ports.clone().map(row).collect());
    }
    let before = map(&graph("g.dot", "digraph { a -> b; b -> c; a -> c }"), &sparse);
    assert!(before.routes["a"].iter().any(|link| link.contains('>')));
    for part in sparse.parts.iter_mut() {
        let (last, Body::Switch(switch)) = (part.inputs.len() as u32 - 1, &mut part.body) else { continue };
        for row in switch.connectivity.iter_mut().flatten() {
            *row = row.iter().rev().map(|input| last - input).collect();
        }
    }
    sparse.components.iter_mut().filter(|it| it.name.starts_with("switch")).for_each(|it| it.inputs.reverse());
    let after = carried(&before, &sparse);
    assert!(after.violations().is_empty() && after.routes != before.routes);
}

#[test]
fn arrays_in_disguise_are_paired_as_far_as_they_overlap() {
    let torus = "mesh:6x6,topology=torus,temporal=0,memory_ports=0";
    let pairs = [
        ("grid:32x20", "grid:32x20"),
        ("grid:6x6", "grid:9x7"),
        ("grid:9x7", "grid:5x4"),
        ("grid:5x5,lanes=3", "grid:5x5,lanes=1"),
        ("mesh:6x5", "mesh:6x5,instruction_rows=4,lanes=3"),
        (torus, torus),
    ];
    for (seed, (before, after)) in (0..).zip(pairs) {
        let (old, new) = (fabric(before), fabric(after));
        let [added, removed, ..] = counts(&old, &disguised(&new, seed));
        let (old, new) = (old.components.len(), new.components.len());
        assert_eq!([added, removed], [new.saturating_sub(old), old.saturating_sub(new)], "{before} and {after}");
    }
}

#[test]
fn coordinates_shift_only_if_that_keeps_more() {
    let small = map(&graph("g.dot", LADDER), &fabric("grid:3x2"));
    let mut east = small.clone();
    east.fabric = fabric("grid:5x2");
    assert_eq!(carried(&small, &east.fabric), east, "names win a tie");
    for name in east.placement.values_mut().chain(east.routes.values_mut().flatten()) {
        *name = name.replace("[2,", "[4,").replace("[1,", "[3,").replace("[0,", "[2,");
    }
    assert_eq!(east.violations(), []);
    assert_eq!(carried(&east, &small.fabric), small);

    let mut unplaced = small.fabric.clone();
    unplaced.components.iter_mut().for_each(|it| it.position = None);
    assert_eq!(carried(&east, &unplaced).placement, small.placement, "names stand in for positions");
}

#[test]
fn a_mesh_is_found_again_behind_new_columns() {
    // The patterns of units and of temporal tiles repeat, so this is the wider mesh less its first columns.
    let options = "temporal=25,doubles=25,dividers=0,specials=0,memory_ports=0,banks=4";
    let (narrow, mut wide) = (fabric(&format!("mesh:4x4,{options}")), fabric(&format!("mesh:8x4,{options}")));
    assert_eq!(counts(&narrow, &wide)[1..3], [0, 0]);
    let plain = wide.components.iter().find(|it| it.name == "ctl[1,0,1]").unwrap().part;
    let is_west = |it: &loom_model::fabric::Component| it.name.starts_with("pe[") && it.position.unwrap().0 < 4;
    wide.components.iter_mut().filter(|it| is_west(it)).for_each(|it| it.part = plain);
    let difference = json!(Difference::of_fabrics(&narrow, &wide));
    let renamed = difference["components"]["renamed"].as_array().unwrap();
    assert!(renamed.contains(&json!({"from": "pe[1,2]", "to": "pe[5,2]"})));
    assert!(renamed.contains(&json!({"from": "link[1,2,N,3]", "to": "link[5,2,N,3]"})));
}

#[test]
fn a_damaged_pe_is_not_explained_away_by_a_mirror_image() {
    let before = map(&graph("g.dot", LADDER), &fabric("grid:6x6"));
    let mut damaged = before.fabric.clone();
    let site = damaged.components.entries().find(|it| it.1.name == before.placement["a"]).unwrap().0;
    let mut part = damaged.part(site).clone();
    let Body::Pe(pe) = &mut part.body else { panic!("a site of a grid is a PE") };
    pe.units.truncate(1);
    damaged.components[site].part = damaged.parts.push(part);
    assert_eq!(carried(&before, &damaged).placement, before.placement);
    assert_eq!(counts(&before.fabric, &damaged), [0, 0, 0, 1, 0]);
}

#[test]
fn fabrics_differ_in_named_parameters() {
    let sandbox = Sandbox::new();
    let diff = |a: &str, b: &str| sandbox.ok(&["diff", a, b]);
    diff("small", "mesh:4x4,instruction_rows=4").saying("12 components changed").saying("pe[0,0]: rows 8 -> 4");
    diff("small", "mesh:4x4,banks=2").saying("1 memory changed: external: banks 8 -> 2");
    diff("small", "mesh:4x4,multipliers=100").saying("unit loom.accumulate.muli none -> present");
    diff("small", "mesh:4x4,lanes=3").saying("48 components removed").saying("link[1,0,W,3] -> link[1,0,W,2]");
    let ran = diff("mesh:32x32", "mesh:31x32");
    assert!(ran.stdout.lines().count() < 50 && ran.report["same"] == false);
    sandbox.ok(&["fabric", "small", "-o", "f.mlir"]);
    assert_eq!(diff("f.mlir", "small").saying("the fabrics are the same").report["same"], true);
    sandbox.loom(&["diff", "small", "missing.json"]).expect(2, "invalid");
}

#[test]
fn mappings_differ_in_their_decisions() {
    let sandbox = Sandbox::with("g.dot", LADDER);
    sandbox.ok(&["map", "g.dot", "--fabric", "grid:3x3", "-o", "a.json"]);
    let (before, mut after) = (sandbox.json("a.json"), sandbox.json("a.json"));
    after["placement"]["a"] = json!("nowhere");
    after["placement"].as_object_mut().unwrap().remove("b");
    after["routes"]["c"] = json!(["no such link"]);
    after["routes"]["a"].as_array_mut().unwrap().reverse();
    after["disabled"] = json!(["pe[0,0]"]);
    sandbox.write("b.json", after.to_string());
    let ran = sandbox.ok(&["diff", "a.json", "b.json"]).saying("2 ops moved").saying("1 resource disabled: pe[0,0]");
    let (difference, sites) = (&ran.report["difference"], &before["placement"]);
    let moved = json!([{"op": "a", "from": sites["a"], "to": "nowhere"}, {"op": "b", "from": sites["b"], "to": null}]);
    assert_eq!(difference["moved"], moved);
    let rerouted = json!({"net": "c", "severed": false, "added": ["no such link"], "removed": before["routes"]["c"]});
    assert_eq!(difference["rerouted"], json!([rerouted]));
    assert!(difference["ii"]["from"].is_number() && difference["ii"]["to"].is_null());
    for (a, b) in [("a.json", "a.json"), ("b.json", "b.json"), ("b.json", "grid:3x3")] {
        assert_eq!(sandbox.ok(&["diff", a, b]).report["same"], true, "{a} and {b}");
    }
}
