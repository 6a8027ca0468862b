//! The compiler and the engines, driven through their libraries so that graphs and routes can be spoiled.

use std::path::{Path, PathBuf};

use loom::{Dataflow, Effort, Intervals, Mapped, Mapping, Settings, Silent, Strategy};
use loom_frontend::{CompileOptions, Lowered, Program};
use loom_model::dataflow::{Binary, Op, Type};
use loom_simulation::{Ending, Engine, Fault, Process, RUNTIME_SOURCE};

use crate::generator;
use crate::support::{Sandbox, in_project, programs_in};

pub(crate) struct Built {
    program: Program,
    executable: PathBuf,
}

impl Built {
    pub(crate) fn new(source: impl Into<PathBuf>) -> Self {
        let program = Program::compile(&[source.into()], &CompileOptions::default(), None).unwrap();
        let lowered: Vec<&Lowered> = program.kernels.iter().map(|kernel| kernel.lowered.as_ref().unwrap()).collect();
        Self { executable: program.link(&lowered, RUNTIME_SOURCE).unwrap(), program }
    }

    /// The program of `tests/programs/` with this name. Those print nothing.
    fn named(name: &str) -> Self {
        Self::new(in_project(&format!("tests/programs/{name}.c")))
    }

    pub(crate) fn graphs(&self) -> impl Iterator<Item = &Dataflow> {
        self.program.kernels.iter().map(|kernel| &kernel.lowered.as_ref().unwrap().graph)
    }

    fn run(&self, engine: impl FnMut(&Dataflow) -> Engine) -> Ending {
        let mut engines = Vec::from_iter(self.graphs().map(engine));
        Process::spawn(&self.executable, Path::new("test"), &[]).unwrap().serve(&mut engines, &|| false)
    }

    #[track_caller]
    pub(crate) fn matches_native(&self, what: &str, engine: impl FnMut(&Dataflow) -> Engine) -> Ending {
        let ending = self.run(engine);
        assert!(
            ending.status.as_ref().is_ok_and(|status| status.success()),
            "{what}: {:?} in {:?}",
            ending.status,
            ending.during
        );
        assert!(ending.usage.iter().all(|usage| usage.launches > 0), "{what}");
        ending
    }
}

fn map(graph: &Dataflow, fabric: &str) -> Mapping {
    let settings = Settings { strategy: Strategy::Heuristic, effort: Effort::Quick, ..Settings::default() };
    match loom::map(graph, &loom::read_fabric(fabric).unwrap(), &settings, &Silent) {
        Mapped::Verified(mapping) => mapping,
        _ => panic!("{} does not map on {fabric}", graph.name),
    }
}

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

#[test]
fn every_link_of_a_route_matters_to_the_run() {
    let built = Built::named("steady");
    let mappings = Vec::from_iter(built.graphs().map(|graph| map(graph, "default")));
    let with_first = |first: &Mapping| {
        let mut mappings = [first].into_iter().chain(&mappings[1..]);
        built.run(|_| Engine::cgra(mappings.next().unwrap()).unwrap()).status
    };
    assert!(with_first(&mappings[0]).unwrap().success());
    assert!(mappings[0].links() >= 4);
    for (net, links) in &mappings[0].routes {
        for (position, link) in links.iter().enumerate() {
            let mut cut = mappings[0].clone();
            cut.routes[net].remove(position);
            assert!(matches!(with_first(&cut), Err(Fault::Deadlock { .. })), "without {link}");

            let mut stolen = mappings[0].clone();
            stolen.routes.iter_mut().filter(|(other, _)| *other != net).for_each(|(_, route)| route.push(link.clone()));
            let is_last_claim = mappings[0].routes.last().is_some_and(|(last, _)| last == net);
            assert_eq!(with_first(&stolen).is_ok(), is_last_claim, "with {link} claimed by every net");
        }
    }
}

#[test]
fn the_static_interval_is_that_of_the_simulation() {
    let built = Built::named("steady");
    for fabric in ["default", "small", "mesh:6x6,link_slots=1", "mesh:6x6,link_slots=4,memory_latency=9", "grid:6x6"] {
        let mappings = Vec::from_iter(built.graphs().map(|graph| map(graph, fabric)));
        let mut remaining = mappings.iter();
        let ending = built.matches_native(fabric, |_| Engine::cgra(remaining.next().unwrap()).unwrap());
        for (mapping, usage) in mappings.iter().zip(ending.usage) {
            let (Intervals { ii, ii_bound }, simulated) = (Intervals::of(mapping), usage.cycles as f64 / 4000.0);
            let name = &mapping.graph.name;
            assert!(
                ii_bound <= ii && (simulated / ii - 1.0).abs() < 0.02,
                "{name} on {fabric}: {ii_bound}, {ii}, {simulated}"
            );
        }
    }
}

#[test]
fn only_loops_whose_iterations_may_meet_wait_for_memory() {
    let built = Built::named("dependence");
    for graph in built.graphs() {
        let waits = graph.nodes.iter().any(|node| node.op == Op::Carry(Type::None));
        assert_eq!(waits, graph.name.starts_with("meets_"), "{}", graph.name);
    }
}
