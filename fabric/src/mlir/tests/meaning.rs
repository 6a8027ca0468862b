//! What files import as.

use loom_model::fabric::{Body, Output};
use loom_model::{Fabric, Id};

use super::{SHARED, SPELLINGS, STOCK, read};
use crate::mlir::{Form, print_mlir};

fn count(fabric: &Fabric, is_counted: fn(&Body) -> bool) -> usize {
    fabric.components.ids().filter(|&id| is_counted(fabric.body(id))).count()
}

/// Each component, with what drives it.
fn netlist(fabric: &Fabric) -> Vec<String> {
    let driver = |&Output(id, port): &Output| format!("{}:{port}", fabric.components[id].name);
    let inputs = |inputs: &[Output]| Vec::from_iter(inputs.iter().map(driver)).join(" ");
    fabric.components.iter().map(|it| format!("{} <- {}", it.name, inputs(&it.inputs))).collect()
}

#[test]
fn the_manual_s_example_is_wired_as_written() {
    let manual = include_str!("../../../../docs/fabric-mlir.md");
    let fabric = read(manual.split("```").nth(1).unwrap().trim_start_matches("mlir"));
    assert_eq!(fabric.name, "power");
    let expected = ["host <- route:1", "route <- host:0 again:0", "product <- route:0 host:1", "again <- product:0"];
    assert_eq!(netlist(&fabric), expected);
    let Body::Switch(switch) = fabric.body(Id::new(1)) else { panic!("it is a switch") };
    assert_eq!(switch.connectivity, Some(vec![vec![0, 1], vec![1]]));
}

#[test]
fn every_spelling_is_read_and_defaults_are_filled_in() {
    insta::assert_snapshot!(print_mlir(&read(SPELLINGS), Form::Custom));
}

#[test]
fn the_examples_are_what_their_comments_say() {
    let (stock, shared) = (read(STOCK), read(SHARED));
    assert_eq!([&stock, &shared].map(|fabric| count(fabric, |body| matches!(body, Body::Pe(_)))), [60, 4]);
    let memories = stock.memories.iter().chain(shared.memories.iter());
    let memories = Vec::from_iter(memories.map(|it| (it.name.as_str(), it.local_bytes, it.latency, it.banks)));
    assert_eq!(memories, [("ram", None, 2, 8), ("dram", None, 4, 2), ("scratchpad", Some(4096), 1, 2)]);
    assert!(stock.components.iter().any(|component| component.name == "b0/q4/third"));
}

#[test]
fn a_narrow_port_between_wider_ends_becomes_a_switch() {
    let through = |bits: u32, end: u32| {
        read(&format!(
            "!w = !fabric.bits<32> !n = !fabric.bits<{bits}> !e = !fabric.bits<{end}>
            fabric.module @wire(%a : !n) -> !w {{ fabric.yield %a : !n to !w }}
            fabric.module @top(%a : !w) -> !e {{
              %b = fabric.instantiate @wire(%a : !w to !n) -> !w
              fabric.yield %b : !w to !e
            }}"
        ))
    };
    let narrowed = through(8, 16);
    assert_eq!(netlist(&narrowed), ["host <- host/narrow0:0", "host/narrow0 <- host:0"]);
    assert_eq!(narrowed.part(Id::new(1)).inputs[0].bits, 8);
    for (bits, end) in [(16, 16), (32, 64), (64, 64)] {
        assert_eq!(netlist(&through(bits, end)), ["host <- host:0"]);
    }
}

#[test]
fn names_that_are_made_up_avoid_those_that_are_given() {
    let fabric = read(
        r#"!w = !fabric.bits<1>
        fabric.module @top(%a : !w) {
          %host = fabric.fifo %a [max_depth = 1] : !w
          %b = fabric.fifo %host [max_depth = 1] : !w
          %7 = fabric.fifo %b [max_depth = 1] : !w
          fabric.fifo %7 [max_depth = 1] {name = "b"} : !w
        }"#,
    );
    assert_eq!(*fabric.components.map(|it| it.name.clone()), ["host", "host_1", "b_1", "fifo7", "b"]);
}
