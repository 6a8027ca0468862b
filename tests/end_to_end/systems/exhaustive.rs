//! Verdicts and makespans on tiny random systems, beside exhaustive search.

use loom::hardware::{Processor, Store, SystemBuilder, Transport};
use loom::system::Plan;
use loom::{ConstraintSet, Dataflow, Fabric, Job, Mapped, Settings, Silent};
use loom_model::system::{
    Array, ArrayId, Channel, Kernel, KernelId, Role, StationId, System, Tap, TaskGraph, Use, Variant,
};
use loom_model::{Id, Refutation};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

const MODULES: [&str; 2] = ["grid:1x1", "grid:1x2"];

/// Packets can go anywhere, through a hub that carries no channel.
fn system(random: &mut Random, cores: usize) -> Fabric {
    let (mut builder, modules) = (SystemBuilder::new("tiny"), MODULES.map(|it| loom::read_fabric(it).unwrap()));
    let cores = Vec::from_iter(
        (0..cores).map(|it| builder.core(format!("core{it}"), &modules[it % 2], Processor::new("rv64gc"))),
    );
    let (hub, routers) = (builder.router("hub"), ["west", "middle", "east"].map(|name| builder.router(name)));
    let others = [
        builder.host("host", Processor::new("rv64gc")),
        builder.memory("dram", Store::main(8, 40)),
        builder.memory("sram", Store::sized(1000, 8, 2)),
    ];
    cores.iter().chain(&others).for_each(|&it| builder.join(it, hub, Transport::new(16, 1).channels(0)));
    for &core in &cores {
        builder.join(
            core,
            routers[random.random_range(0..3)],
            Transport::new(16, 1).channels(random.random_range(1..3)),
        );
    }
    for (from, to) in (0..9).map(|it| (it / 3, it % 3)).filter(|(from, to)| from != to) {
        builder.link(routers[from], routers[to], Transport::new(16, 1).channels(random.random_bool(0.45).into()));
    }
    builder.finish().unwrap()
}

fn kernel(random: &mut Random, number: usize, parts: u32, uses: Vec<Use>) -> Kernel {
    let variants =
        MODULES.map(|module| (module.into(), Variant { cycles: random.random_range(100..2000), image_bytes: 800 }));
    Kernel {
        name: format!("k{number}"),
        parts,
        launches: random.random_range(1..4),
        variants: variants.into(),
        undecided: false,
        uses,
    }
}

fn pipeline(random: &mut Random) -> TaskGraph {
    let count = random.random_range(2..5);
    let mut tasks =
        TaskGraph { kernels: (0..count).map(|it| kernel(random, it, 1, Vec::new())).collect(), ..TaskGraph::default() };
    for (number, to) in (1..count).chain([random.random_range(1..count)]).enumerate() {
        let [producer, consumer] = [random.random_range(0..to), to].map(|it| Tap(KernelId::new(it), number as u32));
        tasks.channels.push(Channel { name: format!("c{number}"), producer, consumers: vec![consumer], bytes: 64 });
    }
    tasks
}

/// Each way to choose one of each.
fn choices(sizes: &[usize]) -> Vec<Vec<usize>> {
    sizes.iter().fold(vec![Vec::new()], |all, &size| {
        all.iter().flat_map(|it| (0..size).map(move |last| [&it[..], &[last]].concat())).collect()
    })
}

/// Whether the first channel can go on from `at`, and then the rest.
fn can_route(system: &System, room: &mut [u32], at: usize, ends: &[(usize, usize)]) -> bool {
    match ends {
        [] => true,
        [(_, to), rest @ ..] if at == *to => can_route(system, room, rest.first().map_or(0, |it| it.0), rest),
        [(_, to), ..] => system.links.iter().enumerate().any(|(number, link)| {
            let passes = |it: StationId| it.index() == *to || system.stations[it].role == Role::Router;
            link.from.index() == at && passes(link.to) && room[number] > 0 && {
                room[number] -= 1;
                let is_routed = can_route(system, room, link.to.index(), ends);
                room[number] += 1;
                is_routed
            }
        }),
    }
}

fn map(graph: &Dataflow, fabric: &Fabric, constraints: &str) -> Mapped {
    let mut job = Job::new(graph.clone(), fabric.clone());
    job.constraints = ConstraintSet::parse("K.toml".as_ref(), constraints).unwrap();
    job.map(&Settings::default(), &Silent).unwrap()
}

#[test]
fn a_pipeline_maps_exactly_if_exhaustive_search_can_carry_its_channels() {
    let check = |seed| {
        let random = &mut Random::seed_from_u64(seed);
        let (fabric, tasks) = (system(random, 4), pipeline(random));
        let system = fabric.system.as_deref().unwrap();
        let is_possible = choices(&vec![4; tasks.kernels.len()]).into_iter().any(|cores| {
            let ends = Vec::from_iter(
                tasks.channels.iter().map(|it| (cores[it.producer.0.index()], cores[it.consumers[0].0.index()])),
            );
            let room = &mut Vec::from_iter(system.links.iter().map(|it| it.carrier.channels));
            (1..cores.len()).all(|at| !cores[..at].contains(&cores[at])) && can_route(system, room, ends[0].0, &ends)
        });
        match map(&tasks.into_graph("system".into()).unwrap(), &fabric, "") {
            Mapped::Verified(_) if is_possible => None,
            Mapped::Infeasible { certificate, .. } if !is_possible && certificate.check().is_ok() => {
                Some(matches!(certificate.refutation, Refutation::Regions { .. }))
            }
            other => panic!("seed {seed}: possible is {is_possible}, and the answer {other:?}"),
        }
    };
    let refuted: Vec<bool> = (0..300).into_par_iter().filter_map(check).collect();
    let cuts = refuted.iter().filter(|&&it| it).count();
    println!("{} of 300 are refuted, {cuts} by a cut", refuted.len());
    assert!((50..250).contains(&refuted.len()) && 10 * cuts >= 9 * refuted.len());
}

#[test]
fn the_makespan_is_near_the_least_of_all_placements() {
    let excess = |seed| {
        let random = &mut Random::seed_from_u64(seed);
        let arrays = (0..2)
            .map(|it| Array { name: format!("a{it}"), bytes: Some(random.random_range(300..800)), untraced: false })
            .collect();
        let mut kernel = |number: usize, parts| {
            let uses = (0..2)
                .map(|it| Use {
                    parameter: Some(it as u32),
                    array: ArrayId::new(it),
                    read: random.random_range(0..6000),
                    written: 0,
                })
                .collect();
            kernel(random, number, parts, uses)
        };
        let tasks = TaskGraph { kernels: vec![kernel(0, 2), kernel(1, 1)].into(), arrays, ..TaskGraph::default() };
        let (graph, fabric) = (tasks.into_graph("system".into()).unwrap(), system(random, 3));
        let plan = |constraints: &str| {
            if let Mapped::Verified(it) = map(&graph, &fabric, constraints) { Plan::of(&it) } else { None }
        };
        let pinned = choices(&[3, 3, 3, 2, 2]).into_iter().filter_map(|choice| {
            let sites = choice
                .iter()
                .enumerate()
                .map(|(at, &it)| if at < 3 { format!("core{it}") } else { ["dram", "sram"][it].into() });
            plan(&String::from_iter(
                graph
                    .nodes
                    .iter()
                    .skip(1)
                    .zip(sites)
                    .map(|(task, site)| format!("[[place]]\nop = '{}'\non = '{site}'\n", task.name)),
            ))
        });
        let (least, found) = (pinned.map(|it| it.makespan).min().unwrap(), plan("").unwrap());
        assert!(found.makespan_bound <= least, "seed {seed}");
        found.makespan as f64 / least as f64
    };
    let ratios: Vec<f64> = (0..40).into_par_iter().map(excess).collect();
    let (least, worst) = (ratios.iter().filter(|&&it| it <= 1.0).count(), ratios.iter().copied().fold(0.0, f64::max));
    println!("{least} of 40 are least, and the worst is {worst} times that");
    assert!(least >= 36 && worst < 1.05);
}
