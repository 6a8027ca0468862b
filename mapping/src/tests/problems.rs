//! Problems to test on.

use std::collections::BTreeSet;

use loom_model::problem::{JunctionId, Kind, KindId, Net, Resource, Site, SiteId, Task, TaskId};
use loom_model::{Id, Problem};
use proptest::collection::{btree_set, vec};
use proptest::option;
use proptest::prelude::*;

fn resource(from: usize, to: usize, capacity: u32, tags: Option<u32>, name: String) -> Resource {
    Resource { name, from: JunctionId::new(from), to: JunctionId::new(to), capacity, tags }
}

fn site(index: usize, input: usize, output: usize, capacity: u32) -> Site {
    Site { name: format!("s{index}"), input: JunctionId::new(input), output: JunctionId::new(output), capacity }
}

fn assemble(
    junctions: usize,
    resources: Vec<Resource>,
    sites: Vec<Site>,
    domains: Vec<BTreeSet<usize>>,
    nets: Vec<(usize, BTreeSet<usize>)>,
) -> Problem {
    let kind = |domain: &BTreeSet<usize>| Kind {
        name: String::new(),
        sites: domain.iter().copied().map(SiteId::new).collect(),
    };
    let net = |(index, (source, sinks)): (usize, (usize, BTreeSet<usize>))| Net {
        name: format!("n{index}"),
        source: TaskId::new(source),
        sinks: sinks.into_iter().filter(|&sink| sink != source).map(TaskId::new).collect(),
    };
    Problem {
        junctions: (0..junctions).map(|index| format!("j{index}")).collect(),
        resources: resources.into(),
        sites: sites.into(),
        kinds: domains.iter().map(kind).collect(),
        tasks: (0..domains.len()).map(|index| Task { name: format!("t{index}"), kind: KindId::new(index) }).collect(),
        nets: nets.into_iter().enumerate().map(net).collect(),
    }
}

/// Small enough to search exhaustively, with one-way, parallel, shared and tagged resources, and sites that hold two
/// tasks or send from another junction than they receive at.
pub(super) fn tiny() -> impl Strategy<Value = Problem> {
    (3..=4_usize, 3..=4_usize).prop_flat_map(|(junctions, tasks)| {
        let resources = vec((0..junctions, 1..junctions, 1..=2_u32, option::weighted(0.4, 1..=2_u32)), 4..=8);
        let sites = vec((option::weighted(0.15, 0..junctions), prop::bool::weighted(0.15)), 4);
        let domains = vec(btree_set(0..4_usize, 1..=4), tasks);
        let nets = vec((0..tasks, btree_set(0..tasks, 1..=2)), 2..=4);
        (resources, sites, domains, nets).prop_map(move |(resources, sites, domains, nets)| {
            let resources = resources.into_iter().enumerate().map(|(index, (from, ahead, capacity, tags))| {
                resource(from, (from + ahead) % junctions, capacity, tags, format!("r{index}"))
            });
            let sites = sites.into_iter().enumerate().map(|(index, (output, is_double))| {
                site(index, index % junctions, output.unwrap_or(index % junctions), 1 + u32::from(is_double))
            });
            assemble(junctions, resources.collect(), sites.collect(), domains, nets)
        })
    })
}

/// A square of sites with links between neighbours. Any task may take any site but the last.
pub(super) fn on_grid(
    side: usize,
    capacity: u32,
    tags: Option<u32>,
    tasks: usize,
    nets: Vec<(usize, BTreeSet<usize>)>,
) -> Problem {
    let tiles = side * side;
    let apart = |a: usize, b: usize| (a % side).abs_diff(b % side) + (a / side).abs_diff(b / side);
    let pairs =
        (0..tiles).flat_map(|from| (0..tiles).map(move |to| (from, to))).filter(|&(from, to)| apart(from, to) == 1);
    let resources = pairs.map(|(from, to)| resource(from, to, capacity, tags, format!("r{from}-{to}"))).collect();
    let sites = (0..tiles).map(|index| site(index, index, index, 1)).collect();
    assemble(tiles, resources, sites, vec![(0..tiles - 1).collect(); tasks], nets)
}

/// Nets in which each task takes from two of those before it.
pub(super) fn dataflow(tasks: usize) -> impl Strategy<Value = Vec<(usize, BTreeSet<usize>)>> {
    vec((0..1000_usize, 0..1000_usize), tasks - 1).prop_map(move |picks| {
        let takes_from =
            |sink: usize, source| [picks[sink - 1].0, picks[sink - 1].1].iter().any(|pick| pick % sink == source);
        (0..tasks).map(|source| (source, (1..tasks).filter(|&sink| takes_from(sink, source)).collect())).collect()
    })
}
