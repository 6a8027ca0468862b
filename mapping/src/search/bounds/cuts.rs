//! Cuts for nets between tasks that the hardware keeps apart, as it does the stages of a pipeline. Such tasks could be on either
//! side of any cut, so no flow between two kinds of site finds one.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{Condition, Fact, JunctionId, NetId, Resource, TaskId};
use loom_model::{Id, Problem, Refutation};
use petgraph::unionfind::UnionFind;

/// A checked cut, with the fewest nets and the largest regions that were tried.
pub(super) fn refute(problem: &Problem) -> Option<Refutation> {
    let ties = problem.rules.iter().filter(|rule| rule.clause.is_none());
    let apart = BTreeSet::from_iter(ties.filter_map(|rule| match rule.condition {
        Condition::IsNot(Fact::Together(a, b)) => Some((a.min(b), a.max(b))),
        _ => None,
    }));
    let nets = Vec::from_iter(problem.nets.ids().filter(|&id| {
        let source = problem.nets[id].source.task;
        problem.nets[id].sinks.iter().any(|sink| apart.contains(&(source.min(sink.task), source.max(sink.task))))
    }));
    let pin = nets.first().map(|&net| problem.nets[net].source.pin).or(apart.first().map(|_| 0))?;
    let ports = BTreeSet::from_iter(problem.sites.iter().flat_map(|site| [site.input(pin), site.output(pin)]));
    let is_port = |link: &Resource| ports.contains(&link.from) || ports.contains(&link.to);

    let rooms =
        BTreeSet::from_iter(problem.resources.iter().map(Resource::room).filter(|&it| (it as usize) < nets.len()));
    let wide = rooms.into_iter().chain([0]).map(|narrow| regions(problem, |link| link.room() > narrow));
    let splits =
        Vec::from_iter(wide.chain([regions(problem, |it| it.room() > 0 && is_port(it)), regions(problem, |_| false)]));
    let ends =
        |nets: &[NetId]| Vec::from_iter(BTreeSet::from_iter(nets.iter().flat_map(|&net| problem.nets[net].tasks())));
    let with_rivals = |task: TaskId| apart.iter().filter(|it| it.0 == task).map(|it| it.1).chain([task]).collect();
    let crowds = BTreeSet::from_iter(apart.iter().map(|it| it.0)).into_iter().map(|task| Refutation::Regions {
        tasks: with_rivals(task),
        nets: Vec::new(),
        regions: Vec::new(),
    });
    let mut groups =
        Vec::from_iter(nets.iter().map(|&net| (ends(&[net]), vec![net])).chain([(ends(&nets), nets.clone())]));
    // A task with one site, as the host has, may be cut off from the sites that would do.
    let anchored = problem.tasks.ids().filter(|&task| problem.sites_of(task).len() == 1).take(1);
    let tasks = Vec::from_iter(anchored.chain(apart.iter().flat_map(|it| [it.0, it.1])));
    groups.push((
        tasks.clone(),
        problem.nets.ids().filter(|&net| tasks.contains(&problem.nets[net].source.task)).collect(),
    ));
    let cuts = groups.iter().flat_map(|(tasks, nets)| {
        splits.iter().map(|it| Refutation::Regions { tasks: tasks.clone(), nets: nets.clone(), regions: it.clone() })
    });
    crowds.chain(cuts).find(|refutation| refutation.check(problem).is_ok())
}

/// The sets of junctions that these resources join.
fn regions(problem: &Problem, joins: impl Fn(&Resource) -> bool) -> Vec<Vec<JunctionId>> {
    let (mut joined, mut regions) = (UnionFind::new(problem.junctions.len()), BTreeMap::<usize, Vec<_>>::new());
    problem.resources.iter().filter(|it| joins(it)).for_each(|it| _ = joined.union(it.from.index(), it.to.index()));
    problem.junctions.ids().for_each(|id| regions.entry(joined.find(id.index())).or_default().push(id));
    regions.into_values().collect()
}
