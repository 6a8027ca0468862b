//! The compiler and the engines, driven through their libraries so that graphs and routes can be spoiled.

use loom::{Liveness, Mapping};
use loom_model::dataflow::{Binary, Op, Type};
use loom_simulation::{Engine, Fault};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::built::{Built, map, try_to_map};
use crate::generator;
use crate::support::{Sandbox, programs_in};

#[test]
fn every_graph_completes_with_one_slot_on_each_edge() {
    for source in [programs_in("examples"), programs_in("tests/programs")].concat() {
        Built::new(&source).matches_native(&source, |graph| Engine::dfg(graph, 1, |_| 1));
    }
}

/// `LOOM_RANDOM_PROGRAMS=N` tries more.
#[test]
fn random_programs_match_native_execution() {
    let count = std::env::var("LOOM_RANDOM_PROGRAMS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..count {
        let sandbox = Sandbox::with("random.c", generator::program(seed, 10));
        let (built, what) = (Built::new(sandbox.path("random.c")), format!("seed {seed}"));
        built.graphs().for_each(|graph| graph.check(|_| None).unwrap());
        built.matches_native(&what, |graph| Engine::dfg(graph, 1, |_| 1));
        // Deep buffers and uneven latencies let accesses overtake each other wherever no token forbids it.
        for salt in 0..4 {
            let draws = std::cell::Cell::new(seed * 4 + salt);
            let latency = |_| {
                draws.set(draws.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
                if draws.get() >> 61 == 0 { 40 } else { 1 }
            };
            built.matches_native(&what, |graph| Engine::dfg(graph, 64, latency));
        }
        built.matches_native(&what, |graph| match graph.nodes.len() {
            ..=120 => Engine::cgra(&map(graph, "grid:12x12,lanes=8")).unwrap(),
            _ => Engine::dfg(graph, 2, |_| 3),
        });
    }
}

#[test]
fn a_wrong_value_and_a_missing_store_are_both_found() {
    let built = Built::named("steady");
    let spoiled = |from: Op, to: Op| {
        let status = built.run(|graph| {
            let mut graph = graph.clone();
            graph.nodes.iter_mut().filter(|node| node.op == from).for_each(|node| node.op = to);
            Engine::dfg(&graph, 4, |_| 1)
        });
        status.status.unwrap_err().to_string()
    };
    let int = Type::Int(32);
    assert!(spoiled(Op::Binary(Binary::Add, int), Op::Binary(Binary::Sub, int)).contains("bytes of memory differ"));
    // It takes the same three operands, and leaves memory alone.
    assert!(spoiled(Op::Store(int), Op::Select(int)).contains("bytes of memory differ"));
    assert!(spoiled(Op::Accumulate(Binary::Add, int), Op::Accumulate(Binary::Xor, int)).contains("it returned"));
}

/// The first kernel of `steady` runs under `spoiled`, and the others as they were mapped.
fn run_with_first(built: &Built, spoiled: &Mapping, mappings: &[Mapping]) -> Result<(), Fault> {
    let mut engines =
        [spoiled].into_iter().chain(&mappings[1..]).map(Engine::cgra).collect::<Result<Vec<_>, _>>()?.into_iter();
    built.run(|_| engines.next().unwrap()).status.map(drop)
}

#[test]
fn every_link_of_a_route_matters_to_the_run() {
    let built = Built::named("steady");
    for fabric in ["grid:5x5", "mesh:3x3,temporal=100,instruction_rows=2"] {
        let mappings = Vec::from_iter(built.graphs().map(|graph| map(graph, fabric)));
        run_with_first(&built, &mappings[0], &mappings).unwrap();
        assert!(mappings[0].links() >= 8);
        for (net, links) in &mappings[0].routes {
            for (position, link) in links.iter().enumerate() {
                let mut cut = mappings[0].clone();
                cut.routes[net].remove(position);
                assert!(
                    matches!(run_with_first(&built, &cut, &mappings), Err(Fault::Deadlock { .. })),
                    "without {link}"
                );
            }
        }
    }
}

#[test]
fn tags_steer_the_run() {
    let built = Built::named("steady");
    let mappings =
        Vec::from_iter(built.graphs().map(|graph| {
            map(graph, "mesh:2x1,temporal=100,lanes=1,channels=8,registers=0,control_pes=1,memory_ports=1")
        }));
    let mut all_alike = mappings[0].clone();
    all_alike.tags.values_mut().flat_map(|tags| tags.values_mut()).for_each(|tag| *tag = 0);
    assert!(all_alike != mappings[0] && run_with_first(&built, &all_alike, &mappings).is_err());
    for (net, tags) in mappings[0].tags.iter().filter(|(_, tags)| tags.len() > 1) {
        let mut renamed = mappings[0].clone();
        renamed.tags[net].values_mut().for_each(|tag| *tag = 15);
        run_with_first(&built, &renamed, &mappings).unwrap();
        for link in tags.keys() {
            let mut broken = mappings[0].clone();
            broken.tags[net][link] = 15;
            assert!(run_with_first(&built, &broken, &mappings).is_err(), "{net} with another tag on {link}");
        }
    }
}

/// What the mapper cannot fit is counted and left to the DFG engine. Every mapping that it gives has to finish, and
/// both engines are held to the native results.
#[test]
fn random_programs_finish_on_random_meshes_with_the_least_buffers() {
    let count = std::env::var("LOOM_RANDOM_PROGRAMS").map_or(12, |count| count.parse().unwrap());
    let (mut mapped, mut temporal) = (0, 0);
    for seed in 0..count {
        let sandbox = Sandbox::with("random.c", generator::program(1000 + seed, 6));
        let (built, mut random) = (Built::new(sandbox.path("random.c")), Xoshiro256PlusPlus::seed_from_u64(seed));
        built.matches_native(&format!("seed {seed}"), |graph| Engine::dfg(graph, 1, |_| 1));
        built.matches_native(&format!("seed {seed}"), |graph| {
            let fabric = lean_mesh(&mut random);
            let Some(mapping) = (graph.nodes.len() <= 150).then(|| try_to_map(graph, &fabric)).flatten() else {
                return Engine::dfg(graph, 1, |_| 1);
            };
            assert_eq!(mapping.liveness(), Liveness::Proved, "seed {seed}, {} on {fabric}", graph.name);
            (mapped, temporal) = (mapped + 1, temporal + u64::from(!mapping.contexts.is_empty()));
            Engine::cgra(&mapping).unwrap()
        });
    }
    assert!(mapped >= 3 * count && temporal >= 2 * count, "{mapped} mapped, {temporal} with contexts");
}

fn lean_mesh(random: &mut Xoshiro256PlusPlus) -> String {
    let choices = "topology=mesh|torus|diagonal|one_hop temporal=0|25|50|100 lanes=3|4|6 channels=2|4|8 tag_width=3|5 \
        switch_rows=8|32 arbitration=round_robin|fixed_priority instruction_rows=3|8 registers=0|3 register_ports=1|2 \
        input_slots=0|1 address_slots=0|1 memory_ports=12|20 memory_latency=1|2|7|30 banks=1|3|16 doubles=50 dividers=25";
    let mut choose = |parameter: &'static str| {
        let (name, values) = parameter.split_once('=').unwrap();
        format!(",{name}={}", Vec::from_iter(values.split('|')).choose(random).unwrap())
    };
    let chosen = String::from_iter(choices.split(' ').map(&mut choose));
    let [width, height] = [(); 2].map(|()| random.random_range(4..=7));
    format!("mesh:{width}x{height},link_slots=1,channel_slots=1,operand_slots=1,register_slots=1{chosen}")
}

#[test]
fn only_loops_whose_iterations_may_meet_wait_for_memory() {
    let built = Built::named("dependence");
    for graph in built.graphs() {
        let waits = graph.nodes.iter().any(|node| node.op == Op::Carry(Type::None));
        assert_eq!(waits, graph.name.starts_with("meets_"), "{}", graph.name);
    }
}
