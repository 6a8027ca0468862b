//! Edits to fabrics: old mappings stay legal, and each kind makes room for something that had none.

use loom::hardware::{Arbitration, Builder, Pe, Units, Wire};
use loom::{Dataflow, Fabric, Mapped, Options, Settings, Silent};
use loom_fabric::edits::{Edit, apply};
use loom_model::Id;
use loom_model::dataflow::{Node, Op, Operand};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::built;
use crate::support::in_project;

fn example(name: &str) -> Dataflow {
    loom::read_graph(&[in_project(&format!("examples/{name}.c")).into()], &Options::default(), &Silent).unwrap()
}

/// A bare graph in which each node reads the listed ones.
fn bare(operands: &[&[usize]]) -> Dataflow {
    let edge = |&from: &usize| Operand::Edge { from: Id::new(from), distance: 0, latency: 1, input: None };
    let node =
        |(at, from): (usize, &&[usize])| Node::new(format!("n{at}"), Op::Opaque, from.iter().map(edge).collect());
    Dataflow { name: "bare".into(), nodes: operands.iter().enumerate().map(node).collect(), ..Dataflow::default() }
}

/// One temporal PE, whose results come back to it through a router.
fn lone_pe(rows: u32, router_rows: u32, tag_bits: u32) -> Fabric {
    let (mut builder, wire) = (Builder::new("lone"), Wire::bits(64).tagged(tag_bits));
    let router = builder.temporal_switch("router", wire, router_rows, Arbitration::RoundRobin);
    let kind = builder.pe_kind(&Pe::temporal(Units::Integer, rows, 2), wire, 1, 1);
    let operands = builder.outputs(router, 1);
    let results = builder.pe("pe", kind, operands);
    builder.feed(router, results);
    builder.finish().unwrap()
}

#[test]
fn a_legal_mapping_stays_legal() {
    let (graph, mut random) = (example("dot_product"), Random::seed_from_u64(1));
    let written = ["stock", "shared"].map(|name| in_project(&format!("examples/fabrics/{name}.mlir")));
    for fabric in ["small", "mesh:2x2,temporal=100", "grid:4x4", &written[0], &written[1]] {
        let mut mapping = built::map(&graph, fabric);
        let sites = Vec::from_iter(mapping.placement.values().filter_map(|it| it.split(':').next()).map(String::from));
        let links = Vec::from_iter(mapping.routes.values().flatten().cloned());
        let mut made = 0;
        for _ in 0..6 {
            let [component, pe, link] = [&sites, &sites, &links].map(|it| it.choose(&mut random).unwrap().clone());
            let edits = [
                Edit::Rows { component: component.clone(), count: 2 },
                Edit::Unit { pe, op: graph.nodes.choose(&mut random).unwrap().op },
                Edit::Twin { component },
                Edit::Lane { link },
                Edit::TagBit,
            ];
            for edit in edits {
                let Ok(edited) = apply(&mapping.fabric, std::slice::from_ref(&edit)) else { continue };
                (mapping.fabric, made) = (edited, made + 1);
                assert_eq!(mapping.violations(), [], "{fabric}: {edit}");
            }
        }
        assert!(made >= 10, "{fabric}: {made}");
    }
}

#[test]
fn each_edit_makes_an_impossible_problem_possible() {
    let template = |description| loom::read_fabric(description).unwrap();
    let rows = |component: &str| Edit::Rows { component: component.into(), count: 1 };
    // In `ring`, an end of the row has to take two nets, whichever node is there.
    let (chain, ring) = (bare(&[&[], &[0], &[1], &[2]]), bare(&[&[], &[0, 2], &[0, 1]]));
    let product = example("dot_product");
    let multiply = product.nodes.iter().find(|node| node.op.opcode() == "mul").unwrap().op;
    let cases = [
        (&chain, lone_pe(3, 4, 2), rows("pe")),
        (&chain, lone_pe(4, 2, 2), rows("router")),
        (&chain, lone_pe(4, 4, 1), Edit::TagBit),
        (&chain, template("grid:3x1"), Edit::Twin { component: "pe[1,0]".into() }),
        (&product, template("mesh:3x3,multipliers=0"), Edit::Unit { pe: "pe[1,1]".into(), op: multiply }),
        (&ring, template("grid:3x1,lanes=1"), Edit::Lane { link: "link[1,0,E,0]".into() }),
    ];
    let settings = Settings::default();
    for (graph, fabric, edit) in cases {
        assert!(matches!(loom::map(graph, &fabric, &settings, &Silent), Mapped::Infeasible { .. }), "before: {edit}");
        let edited = apply(&fabric, std::slice::from_ref(&edit)).unwrap();
        assert!(matches!(loom::map(graph, &edited, &settings, &Silent), Mapped::Verified(_)), "after: {edit}");
    }
}
