//! Problems to test on.

use std::collections::BTreeSet;

use loom_model::problem::{End, Fusion, Junction, JunctionId, Kind, KindId, Net, NetId, Resource, Site, SiteId, Table};
use loom_model::problem::{TableId, Tags, Task, TaskId};
use loom_model::{Id, Problem};
use proptest::collection::{btree_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::Index;

const BITS: u32 = 8;

fn resource(from: usize, to: usize, capacity: u32, tags: Option<u32>, name: String) -> Resource {
    let tags = tags.map(|count| Tags { count, are_exclusive: capacity > 1, table: None });
    Resource { name, from: JunctionId::new(from), to: JunctionId::new(to), capacity, bits: BITS, tags, delay: 1 }
}

fn site(index: usize, input: usize, output: usize, capacity: u32) -> Site {
    let (inputs, outputs) = (vec![JunctionId::new(input)], vec![JunctionId::new(output)]);
    Site { name: format!("s{index}"), inputs, outputs, capacity, issuer: SiteId::new(index), pe: SiteId::new(index) }
}

fn kind(domain: &BTreeSet<usize>) -> Kind {
    Kind { name: String::new(), sites: domain.iter().copied().map(SiteId::new).collect() }
}

fn assemble(
    junctions: usize,
    resources: Vec<Resource>,
    sites: Vec<Site>,
    domains: Vec<BTreeSet<usize>>,
    nets: Vec<(usize, BTreeSet<usize>)>,
) -> Problem {
    let end = |task| End { task: TaskId::new(task), pin: 0, bits: BITS };
    let net = |(index, (source, sinks)): (usize, (usize, BTreeSet<usize>))| Net {
        name: format!("n{index}"),
        source: end(source),
        sinks: sinks.into_iter().map(end).collect(),
        convoy: None,
    };
    Problem {
        junctions: (0..junctions)
            .map(|index| Junction { name: format!("j{index}"), keeps_tags: true, forks: true })
            .collect(),
        resources: resources.into(),
        sites: sites.into(),
        kinds: domains.iter().map(kind).collect(),
        tasks: (0..domains.len()).map(|index| Task { name: format!("t{index}"), kind: KindId::new(index) }).collect(),
        nets: nets.into_iter().enumerate().map(net).collect(),
        ..Problem::default()
    }
}

/// Small enough to search exhaustively, with one-way, parallel, shared and tagged resources, sites that hold two tasks
/// or send from another junction than they receive at, and a few of the rarer things.
pub(super) fn tiny() -> impl Strategy<Value = Problem> {
    (3..=4_usize, 3..=4_usize).prop_flat_map(|(junctions, tasks)| {
        let resources = vec((0..junctions, 1..junctions, 1..=2_u32, option::weighted(0.4, 1..=2_u32)), 4..=8);
        let sites = vec((option::weighted(0.15, 0..junctions), prop::bool::weighted(0.2)), 4);
        let domains = vec(btree_set(0..4_usize, 1..=4), tasks);
        let nets = vec((0..tasks, btree_set(0..tasks, 1..=2)), 2..=4);
        let twists = vec((0..11_usize, any::<[Index; 3]>()), 0..=3);
        (resources, sites, domains, nets, twists).prop_map(move |(resources, sites, domains, nets, twists)| {
            let resources = resources.into_iter().enumerate().map(|(index, (from, ahead, capacity, tags))| {
                resource(from, (from + ahead) % junctions, capacity, tags, format!("r{index}"))
            });
            let sites = sites.into_iter().enumerate().map(|(index, (output, is_double))| {
                site(index, index % junctions, output.unwrap_or(index % junctions), 1 + u32::from(is_double))
            });
            let mut problem = assemble(junctions, resources.collect(), sites.collect(), domains, nets);
            twists.into_iter().for_each(|(which, choices)| twist(&mut problem, which, choices));
            problem
        })
    })
}

fn twist(problem: &mut Problem, which: usize, [first, second, third]: [Index; 3]) {
    let (net, junction) =
        (NetId::new(first.index(problem.nets.len())), JunctionId::new(second.index(problem.junctions.len())));
    let (source, sink) = (problem.nets[net].source.task, problem.nets[net].sinks[0].task);
    let site = SiteId::new(third.index(problem.sites.len()));
    match which {
        0 => {
            problem.resources.iter_mut().filter(|it| it.to == junction).take(2).for_each(|it| it.bits = 1);
            problem.nets[net].sinks[0].bits = 1;
        }
        1 => problem.junctions[junction].keeps_tags = false,
        2 => {
            let table = problem.tables.push(Table { name: "table".into(), rows: 1 });
            problem
                .resources
                .iter_mut()
                .filter(|it| it.to == junction)
                .flat_map(|it| &mut it.tags)
                .for_each(|it| it.table = Some(table));
        }
        3 => {
            problem.sites[site].inputs.push(junction);
            problem.nets[net].sinks[0].pin = 1;
        }
        9 | 10 => {
            problem.resources.iter_mut().for_each(|it| (it.tags, it.capacity) = (None, 1));
            problem.nets.iter_mut().take(net.index() + 2).for_each(|it| it.convoy = Some(NetId::new(0)));
        }
        5 => problem.junctions[junction].forks = false,
        4 if source != sink => {
            let (a, b) = (problem.tasks[source].kind, problem.tasks[sink].kind);
            problem.rivals.extend(problem.sites.ids().map(|site| (site, a.min(b), a.max(b))));
        }
        _ if source != sink => {
            let kind = problem.kinds.push(kind(&[site.index(), second.index(4)].into()));
            problem.fusions.push(Fusion {
                tasks: vec![source.min(sink), source.max(sink)],
                kind,
                inside: vec![(net, sink)],
            });
        }
        _ => {}
    }
}

/// Puts each junction's tagged resources under a table of its own.
pub(super) fn with_tables(mut problem: Problem, rows: u32) -> Problem {
    problem.tables = problem.junctions.iter().map(|it| Table { name: it.name.clone(), rows }).collect();
    for resource in problem.resources.iter_mut() {
        resource.tags.iter_mut().for_each(|tags| tags.table = Some(TableId::new(resource.to.index())));
    }
    problem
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

/// A task for each site of a row, whose links lead east over several lanes and west over one.
pub(super) fn in_a_row(length: usize, lanes: usize, nets: Vec<(usize, BTreeSet<usize>)>) -> Problem {
    let steps = (1..length).flat_map(|to| std::iter::repeat_n((to - 1, to), lanes).chain([(to, to - 1)]));
    let resources = steps.enumerate().map(|(index, (from, to))| resource(from, to, 1, None, format!("r{index}")));
    let sites = (0..length).map(|index| site(index, index, index, 1)).collect();
    assemble(length, resources.collect(), sites, (0..length).map(|task| [task, task ^ 1].into()).collect(), nets)
}

/// Nets in which each task takes from two of those before it.
pub(super) fn dataflow(tasks: usize) -> impl Strategy<Value = Vec<(usize, BTreeSet<usize>)>> {
    vec((0..1000_usize, 0..1000_usize), tasks - 1).prop_map(move |picks| {
        let takes_from =
            |sink: usize, source| [picks[sink - 1].0, picks[sink - 1].1].iter().any(|pick| pick % sink == source);
        (0..tasks).map(|source| (source, (1..tasks).filter(|&sink| takes_from(sink, source)).collect())).collect()
    })
}
