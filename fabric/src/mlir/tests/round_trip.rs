//! Printing and then reading changes nothing.

use std::process::Command;

use loom_model::fabric::{Body, Component, Grant, Memory, Output, Part, Routing, Switch, Wire};
use loom_model::{Fabric, Id};
use loom_syntax::fabric::DIALECT;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{SHARED, SPELLINGS, STOCK, read};
use crate::elaborate;
use crate::mlir::{Form, print_mlir};

#[track_caller]
fn assert_reads_as(text: &str, fabric: &Fabric) {
    let again = read(text);
    assert_eq!((&again.name, again.identity()), (&fabric.name, fabric.identity()));
}

fn assert_survives(fabric: &Fabric) {
    fabric.check(|_| None).unwrap();
    [Form::Custom, Form::Generic].into_iter().for_each(|form| assert_reads_as(&print_mlir(fabric, form), fabric));
}

fn reprinted_by_mlir(text: &str, options: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let output =
        Command::new("mlir-opt-22").arg("--allow-unregistered-dialect").args(options).arg(file.path()).output();
    let output = output.expect("mlir-opt-22 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A host wired to one switch, with ports of mixed widths. `density` is the share of crosspoints that it has.
fn lone_switch(random: &mut Random, inputs: u32, outputs: u32, density: f64, kind: &str) -> Fabric {
    let connects = |random: &mut Random, input, output| {
        input == output % inputs || output == input % outputs || random.random_bool(density)
    };
    let rows = (0..outputs).map(|output| Vec::from_iter((0..inputs).filter(|&input| connects(random, input, output))));
    let rows = Vec::from_iter(rows);
    let mut order = Vec::from_iter(0..inputs);
    order.shuffle(random);
    let grant = match kind {
        _ if rows.iter().all(|row| row.len() == 1) => None,
        "priority" => Some(Grant::FixedPriority { order }),
        _ => Some(Grant::RoundRobin { order, first: random.random_range(0..inputs) }),
    };
    let switch = Switch {
        connectivity: rows.iter().any(|row| row.len() < inputs as usize).then_some(rows),
        temporal: (kind != "spatial").then_some(Routing { rows: 5, grant }),
    };
    let tag_bits = if switch.temporal.is_some() { 3 } else { 0 };
    let mut wires = |count| Vec::from_iter((0..count).map(|_| Wire { bits: random.random_range(0..3) * 8, tag_bits }));
    let host = Part { inputs: wires(outputs), outputs: wires(inputs), body: Body::Host };
    let switch = Part { inputs: wires(inputs), outputs: wires(outputs), body: Body::Switch(switch) };
    let component = |name: &str, part, count| {
        let inputs = (0..count).map(|port| Output(Id::new(1 - part), port)).collect();
        Component { name: name.into(), part: Id::new(part), position: None, inputs }
    };
    let components = vec![component("host", 0, outputs), component("switch", 1, inputs)].into();
    Fabric { name: "crossbar".into(), parts: vec![host, switch].into(), components, ..Fabric::default() }
}

/// Names that need quoting or would collide as values, and a local memory ahead of an external one.
fn awkward() -> Fabric {
    let mut fabric = read(SHARED);
    let names = ["a\"b\\c", "line\nbreak\0", "é 漢", "%x", "in0", "a b c", "a_b_c", "7", "// }"];
    fabric.components.iter_mut().zip(names).for_each(|(component, name)| component.name = name.into());
    let [first, second] = [0, 1].map(|id| fabric.memories[Id::new(id)].clone());
    fabric.memories = vec![Memory { name: String::new(), local_bytes: Some(u64::MAX), ..second }, first].into();
    Fabric { name: "pe".into(), ..fabric }
}

#[test]
fn presets_examples_and_odd_fabrics_survive() {
    let presets = ["small", "default", "large"].map(|name| elaborate(name).unwrap());
    let others = [read(STOCK), read(SHARED), read(SPELLINGS), awkward(), Fabric::default()];
    presets.iter().chain(&others).for_each(assert_survives);
}

#[test]
fn templates_survive_with_any_parameters() {
    let choices: [(&str, &[&str]); 12] = [
        ("topology", &["mesh", "torus", "diagonal", "one_hop"]),
        ("temporal", &["0", "25", "100"]),
        ("lanes", &["1", "3", "8"]),
        ("data_width", &["1", "32", "64"]),
        ("tag_width", &["1", "16"]),
        ("arbitration", &["fixed_priority", "round_robin"]),
        ("control_pes", &["1", "8"]),
        ("input_slots", &["0", "2"]),
        ("registers", &["0", "3"]),
        ("memory_ports", &["0", "1", "5"]),
        ("local_bytes", &["0", "64"]),
        ("memory_latency", &["1", "30"]),
    ];
    let mut random = Random::seed_from_u64(1);
    for _ in 0..16 {
        let size = format!("{}x{}", random.random_range(1..4), random.random_range(1..4));
        let parameters = choices.map(|(key, values)| format!("{key}={}", values.choose(&mut random).unwrap()));
        assert_survives(&elaborate(&format!("mesh:{size},{}", parameters.join(","))).unwrap());
        assert_survives(&elaborate(&format!("grid:{size},lanes={}", random.random_range(1..12))).unwrap());
    }
}

#[test]
fn large_switches_of_any_shape_survive() {
    let mut random = Random::seed_from_u64(2);
    for (inputs, outputs) in [(16, 16), (17, 16), (25, 30), (1, 600), (600, 1), (257, 3), (130, 258)] {
        for (kind, density) in [("spatial", 1.0), ("priority", 0.0), ("priority", 0.6), ("turns", 0.2), ("turns", 1.0)]
        {
            assert_survives(&lone_switch(&mut random, inputs, outputs, density, kind));
        }
    }
}

#[test]
fn mlir_reads_the_generic_form_and_what_it_prints_is_read_back() {
    let presets = ["small", "default", "grid:2x2"].map(|name| elaborate(name).unwrap());
    let merging = lone_switch(&mut Random::seed_from_u64(3), 300, 2, 0.9, "turns");
    for fabric in presets.iter().chain(&[read(STOCK), read(SPELLINGS), awkward(), merging, Fabric::default()]) {
        for options in [&[][..], &["--mlir-print-op-generic", "--mlir-print-debuginfo"]] {
            assert_reads_as(&reprinted_by_mlir(&print_mlir(fabric, Form::Generic), options), fabric);
        }
    }
}

#[test]
fn ops_keep_their_meaning_from_one_form_to_the_other() {
    for text in [STOCK, SHARED, SPELLINGS] {
        let convert =
            |text: &str, form| loom_syntax::print(&loom_syntax::parse(text, &[DIALECT]).unwrap(), &[DIALECT], form);
        let custom = convert(&convert(text, Form::Generic), Form::Custom);
        assert!(!custom.contains("\"fabric."), "{custom}");
        assert_reads_as(&custom, &read(text));
    }
}
