use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use loom_model::dataflow::Op;
use loom_model::fabric::{Body, Grant, Routing, Switch};
use loom_model::{Dataflow, Elastic, Fabric, Id};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{Edit, apply, larger};
use crate::builder::{Arbitration, Builder, Fifo, Wire};
use crate::cost::Costs;
use crate::elaborate;
use crate::mlir::{Form, print_mlir, read_mlir};

fn read(text: &str) -> Fabric {
    read_mlir(Path::new("test.mlir"), text).unwrap()
}

fn twin(component: &str) -> Edit {
    Edit::Twin { component: component.into() }
}

fn lane(link: &str) -> Edit {
    Edit::Lane { link: link.into() }
}

fn unit(pe: &str, op: &str) -> Edit {
    Edit::Unit { pe: pe.into(), op: op.parse().unwrap() }
}

/// The names of the sites, and of the resources.
fn names(fabric: &Fabric) -> [Vec<String>; 2] {
    let problem = Elastic::new(&Dataflow::default(), fabric).problem;
    [
        problem.sites.iter().map(|it| it.name.clone()).collect(),
        problem.resources.iter().map(|it| it.name.clone()).collect(),
    ]
}

fn random_edit(random: &mut Random, fabric: &Fabric) -> Edit {
    let component = fabric.components.choose(random).unwrap().name.clone();
    let ops = ["mul.i32", "sqrt.f64", "abs.i8", "stream.slt.i32", "demux.i1", "accumulate.smin.i16", "drain"];
    match random.random_range(0..13) {
        0 => Edit::TagBit,
        1..4 => Edit::Rows { component, count: random.random_range(1..4) },
        4..7 => unit(&component, ops.choose(random).unwrap()),
        7..10 => Edit::Twin { component },
        _ => names(fabric)[1].choose(random).map_or(Edit::TagBit, |link| lane(link)),
    }
}

#[test]
fn edited_fabrics_are_canonical_larger_and_keep_every_name() {
    let built = ["mesh:2x2", "mesh:2x1,temporal=100,data_width=32", "grid:2x2"].map(|it| elaborate(it).unwrap());
    let written = [
        include_str!("../../../examples/fabrics/stock.mlir"),
        include_str!("../../../examples/fabrics/shared.mlir"),
        include_str!("../mlir/tests/spellings.mlir"),
    ];
    let (mut random, mut kinds) = (Random::seed_from_u64(1), HashSet::new());
    for mut fabric in built.into_iter().chain(written.map(read)) {
        for _ in 0..60 {
            let edit = random_edit(&mut random, &fabric);
            let Ok(edited) = apply(&fabric, std::slice::from_ref(&edit)) else { continue };
            assert!(Costs::built_in().area(&edited) > Costs::built_in().area(&fabric), "{edit}");
            for (old, new) in names(&fabric).into_iter().zip(names(&edited)) {
                assert!(BTreeSet::from_iter(old).is_subset(&BTreeSet::from_iter(new)), "{edit}");
            }
            kinds.insert(std::mem::discriminant(&edit));
            fabric = edited;
        }
        // The reader lists distinct parts in the order of their first use.
        for form in [Form::Custom, Form::Generic] {
            assert!(read(&print_mlir(&fabric, form)) == fabric, "{}", fabric.name);
        }
    }
    assert_eq!(kinds.len(), 5);
}

#[test]
fn copies_are_named_after_their_originals() {
    let fabric = elaborate("mesh:2x2,lanes=2,temporal=0").unwrap();
    let edits = [lane("link[0,0,N,0]"), lane("link[0,0,N,0]"), twin("pe[1,1]"), twin("pe[1,1]+1"), twin("ctl[0,0,0]")];
    let edited = apply(&fabric, &edits).unwrap();
    let added = edited.components.iter().skip(fabric.components.len()).map(|it| it.name.as_str());
    assert_eq!(
        Vec::from_iter(added.filter(|name| !name.ends_with("fifo1") && !name.ends_with("fifo2"))).join(" "),
        "link[0,0,N,2] link[0,0,N,3] pe[1,1]+1.fifo0 pe[1,1]+1 pe[1,1]+2.fifo0 pe[1,1]+2 ctl[0,0,2].fifo0 ctl[0,0,2]"
    );
    assert_eq!(apply(&edited, &[twin("pe[0,0]")]).unwrap().name, "mesh:2x2,temporal=0,lanes=2+edits");
    assert!(apply(&fabric, &[]).unwrap() == fabric);
}

#[test]
fn a_lane_connects_as_its_original_does_and_gets_a_turn() {
    let (mut builder, wire) = (Builder::new("pair"), Wire::bits(8).tagged(2));
    let [a, b] = ["a", "b"].map(|name| builder.temporal_switch(name, wire, 4, Arbitration::FixedPriority));
    let bare = builder.output(a);
    builder.feed(b, [bare]);
    builder.link("there", a, b, Fifo::new(2));
    let back = [0, 1].map(|input| builder.output_of(b, [input]));
    builder.feed(a, back);
    let edited = apply(&builder.finish().unwrap(), &[lane("a:out0"), lane("b:out1")]).unwrap();

    let switch = |connectivity, grant| {
        Body::Switch(Switch { connectivity, temporal: Some(Routing { rows: 4, grant: Some(grant) }) })
    };
    assert_eq!(*edited.body(Id::new(0)), switch(None, Grant::FixedPriority { order: vec![0, 1, 2] }));
    let rows = vec![vec![0, 2], vec![1], vec![1]];
    assert_eq!(*edited.body(Id::new(1)), switch(Some(rows), Grant::RoundRobin { order: vec![0, 2, 1], first: 0 }));
}

#[test]
fn a_unit_is_copied_if_the_fabric_has_one() {
    let cells = |description| {
        let edited = apply(&elaborate(description).unwrap(), &[unit("ctl[0,0,1]", "mul.i32")]).unwrap();
        let pe = edited.components.iter().find(|it| it.name == "ctl[0,0,1]").unwrap();
        let Body::Pe(pe) = &edited.parts[pe.part].body else { panic!("it is a PE") };
        assert!(pe.units.last().unwrap().runs_alone("mul.i32".parse().unwrap()));
        pe.units.last().unwrap().cells.len()
    };
    assert_eq!([cells("mesh:1x1"), cells("mesh:1x1,multipliers=0")], [6, 1]);
}

#[test]
fn edits_that_cannot_be_made_say_why() {
    let fabric = elaborate("mesh:2x2,temporal=0,lanes=1,data_width=32").unwrap();
    let refused = [
        (Edit::Rows { component: "pe[0,0]".into(), count: 1 }, "cannot add a row to pe[0,0]: it is not a temporal"),
        (Edit::Unit { pe: "host".into(), op: Op::Opaque }, "it is not a PE"),
        (unit("pe[0,0]", "mul.i64"), "the op needs 64 bits"),
        (unit("pe[0,0]", "start"), "needs ports of its own"),
        (twin("switch[0,0]"), "not a PE or a memory engine"),
        (twin("pe[2,0]"), "no component `pe[2,0]`"),
        (lane("pe[0,0].fifo0"), "wired to `pe[0,0]` with no switch"),
        (lane("pe[0,0]:out0"), "not a link between two switches"),
        (lane("switch[0,0]:out99"), "not a link between two switches"),
        (Edit::TagBit, "no tagged port"),
    ];
    for (edit, words) in refused {
        let error = apply(&fabric, &[edit]).unwrap_err();
        assert!(error.cause.contains(words), "{error}");
    }
    let full = elaborate("mesh:1x1,tag_width=16").unwrap();
    for edit in [Edit::TagBit, Edit::Rows { component: "pe[0,0]".into(), count: u32::MAX }] {
        assert!(apply(&full, &[edit]).is_err());
    }
}

#[test]
fn templates_grow_one_step_at_a_time() {
    assert_eq!(larger("grid:2x3,lanes=1"), ["grid:3x3,lanes=1", "grid:2x4,lanes=1", "grid:2x3"]);
    assert_eq!(larger("grid:1x1"), ["grid:2x1", "grid:1x2"]);
    let steps = larger("small");
    for step in ["lanes=5", "lanes=5,tagged_lanes=2", "tag_width=5", "multipliers=51", "dividers=13", "memory_ports=9"]
    {
        assert!(steps.contains(&format!("mesh:4x4,{step}")), "{step} is not in {steps:?}");
    }
    let spatial = larger("mesh:2x2,temporal=0,lanes=1,multipliers=100").join(" ");
    assert!(!spatial.contains("rows") && !spatial.contains("multipliers=101"), "{spatial}");
    assert!(["ring", "f.mlir", "small+edits", "mesh:2x2+edits", ""].iter().all(|other| larger(other).is_empty()));
}
