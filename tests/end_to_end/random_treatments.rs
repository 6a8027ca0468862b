//! Random programs, split into their loops or not, with random workers and unrolling.

use std::cell::Cell;
use std::path::Path;

use loom::Dataflow;
use loom_frontend::{CompileOptions, Lowered, Program, Treatment};
use loom_model::dataflow::Factors;
use loom_simulation::{Engine, Process, RUNTIME_SOURCE};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

use crate::generator;
use crate::support::Sandbox;

fn treated(lowered: &Lowered, random: &mut Random) -> Dataflow {
    let treatment = |number| {
        let [parallel, unroll] = [(); 2].map(|()| random.random_range(1..4));
        let is_interleaved = random.random_bool(0.5);
        let tries = [(parallel, unroll), (1, unroll), (1, 1)].map(|(parallel, unroll)| Treatment {
            factors: Factors { parallel, unroll },
            is_interleaved,
            banks: None,
            is_weighed: false,
        });
        tries.into_iter().find(|&it| lowered.obstacle(number, it).is_none()).unwrap()
    };
    let treatments = Vec::from_iter((0..lowered.loops.len()).map(treatment));
    lowered.treated(&treatments).map_or_else(|| lowered.graph.clone(), |it| it.0)
}

/// Gives the factors that its loops got.
fn check(seed: u64) -> Vec<Factors> {
    let (sandbox, random) =
        (Sandbox::with("random.c", generator::program(5000 + seed, 2)), &mut Random::seed_from_u64(seed));
    let mut program = Program::compile(&[sandbox.path("random.c")], &CompileOptions::default(), &[]).unwrap();
    let (mut open, mut kernels) = (program.kernels.clone(), Vec::new());
    while let Some(kernel) = open.pop() {
        match kernel.has_loops != Some(false) && random.random_bool(0.25) {
            true => open.extend(program.split(&kernel, &kernel.name).unwrap()),
            false => kernels.push(kernel.lowered.unwrap_or_else(|error| panic!("seed {seed}: {error}"))),
        }
    }
    let executable =
        program.link(&Vec::from_iter(&kernels), RUNTIME_SOURCE).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let graphs = Vec::from_iter(kernels.iter().map(|it| treated(it, random)));
    graphs.iter().for_each(|graph| graph.check(|_| None).unwrap_or_else(|error| panic!("seed {seed}: {error}")));
    // One slot shows a deadlock, and uneven latencies an access that overtakes another.
    let draws = Cell::new(seed);
    let uneven = |_| {
        if draws.replace(draws.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1)) >> 61 == 0 {
            40
        } else {
            1
        }
    };
    for slots in [1, 64, 64] {
        let mut engines = Vec::from_iter(graphs.iter().map(|graph| Engine::dfg(graph, slots, uneven)));
        let ending = Process::spawn(&executable, Path::new("test"), &[]).unwrap().serve(
            &mut engines,
            None,
            &mut |_, _, _| None,
            &|| false,
        );
        assert!(
            ending.status.as_ref().is_ok_and(|it| it.success()),
            "seed {seed}, {slots} slots: {:?} in {:?}",
            ending.status,
            ending.during
        );
    }
    // The host's part is checked by a build that Loom has no part in.
    let include = format!("-I{}", crate::support::in_project("frontend/include"));
    sandbox.tool("clang-22", &["-w", "-ffp-contract=off", &include, "random.c", "-lm", "-o", "native"]);
    assert_eq!(sandbox.tool(&executable, &["digest"]), sandbox.tool("./native", &["digest"]), "seed {seed}");
    graphs.into_iter().flat_map(|graph| graph.factors).collect()
}

/// `LOOM_RANDOM_PROGRAMS=N` tries more.
#[test]
fn random_programs_survive_splitting_workers_and_unrolling() {
    let count = std::env::var("LOOM_RANDOM_PROGRAMS").map_or(36, |count| count.parse().unwrap());
    let all: Vec<_> = (0..count).into_par_iter().flat_map_iter(check).collect();
    let [shared, unrolled] =
        [all.iter().filter(|it| it.parallel > 1).count(), all.iter().filter(|it| it.unroll > 1).count()];
    println!("{count} programs: {shared} loops shared, {unrolled} unrolled");
    assert!(shared as u64 > count / 8 && unrolled as u64 > count / 2);
}
