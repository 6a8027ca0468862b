//! Fits of tiny graphs, against trying every choice in order of area.

use loom_fabric::Template;
use loom_fabric::builder::{Arbitration, Builder, Fifo, Pe, Unit, Wire};
use loom_fabric::cost::Costs;
use loom_fabric::stock::{Choice, Feature};
use loom_mapping::{Answer, Settings, Strategy};
use loom_model::dataflow::{Binary, Immediate, Node, NodeId, Op, Operand, Port, Type};
use loom_model::{ConstraintSet, Dataflow, Elastic, Fabric, Id};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::choices::Choices;
use super::{Family, Fit};
use crate::tests::{Searcher, graph};

/// Each node has up to two producers.
fn bare_graph(nodes: usize, random: &mut Random) -> Dataflow {
    let producers = |node| {
        let mut all = Vec::from_iter((0..2).map(|_| random.random_range(0..nodes)).filter(|&it| it != node));
        all.dedup();
        all
    };
    graph(&Vec::from_iter((0..nodes).map(producers)))
}

/// Each node reads a literal, and a node before it if there is one.
fn typed_graph(nodes: usize, random: &mut Random) -> Dataflow {
    let node = |at: usize| {
        let (op, literal) =
            ([Binary::Add, Binary::Mul][random.random_range(0..2)], Operand::Immediate(Immediate::Literal(3)));
        let first = if at == 0 { literal } else { Operand::Wire(Port(NodeId::new(random.random_range(0..at)), 0)) };
        Node::new(format!("n{at}"), Op::Binary(op, Type::Int(32)), vec![first, literal])
    };
    Dataflow { name: "typed".into(), nodes: (0..nodes).map(node).collect(), ..Dataflow::default() }
}

/// The master and the descent have no part in this. Any unit serves a bare graph as well as another, and so does any depth.
fn least_area(fit: &Fit, family: &Family) -> f64 {
    let choices = Choices::new(fit.envelope(family).unwrap().stock, fit);
    let (stock, costs) = (&choices.stock, fit.costs);
    let cheapest_unit = |pe| {
        let units = stock.dials.entries().filter(|&(id, it)| {
            matches!(it.feature, Feature::Unit(of, _) if of == pe) && choices.values[id].contains(&1)
        });
        let area = |unit| costs.part_area(&choices.least_part(pe, (unit, 1)));
        units.map(|(id, _)| id).min_by(|&a, &b| area(a).total_cmp(&area(b)))
    };
    let mut all: Vec<Choice> = vec![stock.least()];
    for (id, dial) in stock.dials.entries() {
        let values = match dial.feature {
            Feature::Unit(..) if !fit.kernels[0].0.is_bare() => choices.values[id].clone(),
            Feature::Unit(pe, _) if cheapest_unit(pe) == Some(id) => vec![1],
            Feature::Unit(..) | Feature::Slots(_) | Feature::RegisterSlots(_) => vec![dial.least],
            _ => Vec::from_iter(dial.least..=dial.most),
        };
        let with =
            |choice: &Choice, value| choice.entries().map(|(at, &it)| if at == id { value } else { it }).collect();
        all = all.iter().flat_map(|choice| values.iter().map(|&value| with(choice, value))).collect();
    }
    let mut fabrics =
        Vec::from_iter(all.iter().map(|choice| stock.build(choice).unwrap()).map(|it| (costs.area(&it), it)));
    fabrics.sort_by(|a, b| a.0.total_cmp(&b.0));
    fabrics.dedup();
    let maps = |fabric: &Fabric, graph| match loom_mapping::solve(
        &Elastic::new(graph, fabric).problem,
        &Settings::default().with_strategy(Strategy::Exact),
        &|_| (),
    ) {
        Answer::Incomplete { why, .. } => panic!("{why}"),
        answer => matches!(answer, Answer::Solved(_)),
    };
    fabrics.iter().find(|(_, fabric)| fit.kernels.iter().all(|(graph, _)| maps(fabric, graph))).unwrap().0
}

fn compare(family: &Family, random_graph: fn(usize, &mut Random) -> Dataflow, sizes: &[usize], cases: u64) {
    for seed in 0..cases {
        let random = &mut Random::seed_from_u64(seed);
        let kernels =
            &Vec::from_iter(sizes.iter().map(|&nodes| (random_graph(nodes, random), ConstraintSet::default())));
        let (costs, settings) = (Costs::built_in(), &Settings::default());
        let fit = Fit { kernels, costs, settings, mapper: &Searcher(|_, _| None), on_progress: &|_| () };
        let (fitted, least) = (fit.run(family).unwrap(), least_area(&fit, family));
        assert!((fitted.area - least).abs() < 1e-6 * least, "seed {seed}: {} against {least}", fitted.area);
        assert!(
            fitted.is_optimal && fitted.area_bound == fitted.area,
            "seed {seed}: {} against {least}",
            fitted.area_bound
        );
        assert!(fitted.mappings.iter().all(|it| it.fabric == fitted.fabric && it.violations().is_empty()));
    }
}

fn adder() -> [Unit; 1] {
    [Unit::single(&["arith.addi"], 1, 2, 1)]
}

#[test]
fn members_of_a_template_equal_exhaustive_search() {
    compare(&Family::Template(Template::of("grid:3x1,lanes=2").unwrap()), bare_graph, &[3, 2], 8);
    compare(&Family::Template(Template::of("grid:2x2,lanes=1").unwrap()), bare_graph, &[3, 3], 4);
}

#[test]
fn units_copies_and_lanes_equal_exhaustive_search() {
    let mut builder = Builder::new("pair");
    let kind = builder.pe_kind(&Pe::spatial(adder()), Wire::bits(32), 2, 1);
    let [west, east] = ["west", "east"].map(|name| {
        let switch = builder.switch(name, Wire::bits(32));
        let operands = builder.outputs(switch, 2);
        let results = builder.pe(format!("{name}_pe"), kind, operands);
        builder.feed(switch, results);
        switch
    });
    builder.link("there", west, east, Fifo::new(2));
    builder.link("back", east, west, Fifo::new(2));
    let family = &Family::Given(builder.finish().unwrap());
    compare(family, bare_graph, &[4, 3], 10);
    compare(family, typed_graph, &[3, 3], 6);
}

#[test]
fn rows_and_tag_bits_equal_exhaustive_search() {
    let (mut builder, wire) = (Builder::new("shared"), Wire::bits(32).tagged(1));
    let hub = builder.temporal_switch("hub", wire, 2, Arbitration::RoundRobin);
    let kind = builder.pe_kind(&Pe::temporal(adder(), 2, 1), wire, 1, 1);
    let operands = builder.outputs(hub, 1);
    let results = builder.pe("pe", kind, operands);
    builder.feed(hub, results);
    compare(&Family::Given(builder.finish().unwrap()), bare_graph, &[4], 10);
}
