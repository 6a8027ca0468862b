//! The templates and the builder.

use loom_model::dataflow::{Node, Op};
use loom_model::fabric::{Body, Output};
use loom_model::{Dataflow, Elastic, Fabric};

use crate::builder::{Builder, Fifo, Pe, Unit, Wire};
use crate::elaborate;

fn count(fabric: &Fabric, is_wanted: impl Fn(&Body) -> bool) -> usize {
    fabric.components.ids().filter(|&id| is_wanted(fabric.body(id))).count()
}

/// Where a link leads.
fn end(fabric: &Fabric, link: &str) -> Option<(u32, u32)> {
    let (id, _) = fabric.components.entries().find(|(_, it)| it.name == link)?;
    fabric.components.iter().find(|it| it.inputs.contains(&Output(id, 0)))?.position
}

#[test]
fn every_mesh_and_grid_runs_every_op() {
    let integer = "add sub mul sdiv udiv srem urem and or xor shl lshr ashr smin smax umin umax";
    let binary = integer.split(' ').map(|op| format!("{op}.i64"));
    let binary = binary
        .chain(["fadd", "fsub", "fmul", "fdiv"].iter().flat_map(|op| [32, 64].map(|bits| format!("{op}.f{bits}"))));
    let others = "start finish.i64 stream.ult.i64 carry.i64 invariant.i64 repeat.i64 gate.i64 drain mux.i64 demux.i64 sync \
        constant.i64 load.i64 store.i64 address.i32.shl2 select.f64 cmp.slt.i64 cmp.olt.f32 cmp.une.f64 abs.i64 fneg.f64 \
        fabs.f32 sqrt.f64 cast.i64.i8 sext.i8.i64 sitofp.i64.f64 uitofp.i32.f32 fptosi.f64.i64 fptoui.f32.i8 \
        fptofp.f32.f64 fptofp.f64.f32";
    let names = binary.flat_map(|op| [format!("accumulate.{op}"), op]).chain(others.split(' ').map(String::from));
    let graph = Dataflow {
        nodes: names.map(|name| Node::new(&name, name.parse::<Op>().unwrap(), vec![])).collect(),
        ..Dataflow::default()
    };
    for description in
        ["small", "default", "large", "mesh:1x1", "mesh:2x3,temporal=100", "mesh:3x1,temporal=0", "grid:1x1"]
    {
        let fabric = elaborate(description).unwrap();
        let problem = Elastic::new(&graph, &fabric).problem;
        let homeless = problem.tasks.entries().filter(|&(task, _)| problem.sites_of(task).is_empty());
        assert_eq!(Vec::from_iter(homeless.map(|(_, task)| task.name.as_str())), [""; 0], "{description}");
    }
}

/// Stored mappings and published figures name the presets, so their hardware stays as it is.
#[test]
fn the_presets_are_fixed() {
    let identities =
        ["small", "default", "large"].map(|preset| format!("{preset} {}", elaborate(preset).unwrap().identity()));
    insta::assert_snapshot!(identities.join("\n"));
}

#[test]
fn default_has_three_spatial_pes_to_one_temporal_and_sixteen_ports_to_sixteen_banks() {
    let fabric = elaborate("default").unwrap();
    let pes = [false, true]
        .map(|temporal| count(&fabric, |body| matches!(body, Body::Pe(pe) if pe.temporal.is_some() == temporal)));
    assert_eq!((pes, count(&fabric, |body| matches!(body, Body::MemoryEngine(it) if it.one_port))), ([144, 48], 16));
    let external = fabric.memories.iter().find(|memory| memory.local_bytes.is_none()).unwrap();
    assert_eq!((external.banks, external.latency), (16, 2));
}

#[test]
fn links_are_named_for_where_they_go() {
    let cases = [
        ("grid:3x2,lanes=1", "link[1,0,N,0]", Some((1, 1))),
        ("grid:3x2,lanes=1", "link[1,0,E,0]", Some((2, 0))),
        ("grid:3x2,lanes=1", "link[1,0,S,0]", None),
        ("mesh:4x3,topology=torus", "link[1,0,S,3]", Some((1, 2))),
        ("mesh:4x3,topology=diagonal", "link[1,1,NW,0]", Some((0, 2))),
        ("mesh:4x3,topology=one-hop", "link[1,0,EE,0]", Some((3, 0))),
        ("mesh:4x3,topology=one_hop", "link[1,0,WW,0]", None),
    ];
    for (description, link, expected) in cases {
        assert_eq!(end(&elaborate(description).unwrap(), link), expected, "{link} of {description}");
    }
}

#[test]
fn each_parameter_changes_the_hardware_and_its_description_does_not() {
    let identity = |description: &str| elaborate(description).unwrap().identity();
    assert_eq!(identity("small"), identity("mesh:4x4, lanes=4"));
    let changes = "lanes=3 tagged_lanes=2 link_slots=2 channels=2 channel_slots=1 tag_width=2 switch_rows=4 bridges=2 \
        arbitration=fixed_priority topology=torus data_width=32 temporal=50 multipliers=25 floats=25 doubles=0 dividers=50 \
        specials=0 control_pes=1 input_slots=0 instruction_rows=4 operand_slots=2 registers=0 register_slots=4 \
        register_ports=1 memory_ports=4 memory_rows=2 address_slots=8 memory_latency=5 banks=2 local_bytes=0 \
        local_latency=2 local_banks=1";
    let mut seen = std::collections::HashSet::from([identity("small")]);
    changes.split(' ').for_each(|change| assert!(seen.insert(identity(&format!("mesh:4x4,{change}"))), "{change}"));
}

#[test]
fn the_builder_reports_the_first_broken_rule() {
    let fault = |build: fn(&mut Builder)| {
        let mut builder = Builder::new("test");
        build(&mut builder);
        builder.finish().unwrap_err().cause
    };
    let mixed = |builder: &mut Builder| {
        let (plain, tagged) = (builder.switch("a", Wire::bits(8)), builder.switch("b", Wire::bits(8).tagged(2)));
        builder.link("there", plain, tagged, Fifo::new(2));
        builder.link("back", tagged, plain, Fifo::new(2));
    };
    assert_eq!(fault(mixed), "`a` meets `back` at input 0, where only one is tagged: use a boundary");
    assert_eq!(fault(|builder| _ = builder.switch("idle", Wire::bits(8))), "`idle` needs an input and an output");
    let misspelled = |builder: &mut Builder| {
        _ = builder.pe_kind(&Pe::spatial([Unit::single(&["arith.add"], 1, 2, 1)]), Wire::bits(8), 2, 1)
    };
    assert_eq!(fault(misspelled), "unknown op `arith.add`");
}

#[test]
fn a_unit_runs_no_accumulator_that_it_does_not_list() {
    use loom_model::dataflow::{Binary, Op, Type};
    let fabric = elaborate("small").unwrap();
    let units = || fabric.parts.iter().flat_map(|it| if let Body::Pe(pe) = &it.body { &pe.units[..] } else { &[] });
    let runs = |op| units().any(|unit| unit.runs_alone(Op::Accumulate(op, Type::F32)));
    assert_eq!([Binary::FAdd, Binary::Pow, Binary::Atan2, Binary::CopySign].map(runs), [true, false, false, false]);
}
