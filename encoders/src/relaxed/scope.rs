//! How much of a problem a relaxation spells out.

use std::collections::BTreeSet;

use loom_model::problem::{Fact, JunctionId, NetId, Part, SiteId, TaskId};
use loom_model::{IdVec, Problem};

use super::tags::TAGS;
use crate::Former;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// Those that may take any seat in the zone.
    pub tasks: BTreeSet<TaskId>,
    /// Those that may take any route through it.
    pub nets: BTreeSet<NetId>,
    /// Those that may take any tags.
    pub tagged: BTreeSet<NetId>,
    pub zone: IdVec<JunctionId, bool>,
}

impl Scope {
    /// Only the tasks that have no former seat are open.
    pub fn least(problem: &Problem, former: &Former) -> Self {
        let mut is_seated = problem.tasks.filled(false);
        let alone = problem.tasks.entries().map(|(id, task)| (id, task.kind));
        let fused = problem.fusions.iter().flat_map(|fusion| fusion.tasks.iter().map(|&task| (task, fusion.kind)));
        for (task, kind) in alone.chain(fused) {
            let is_able = |site| problem.kinds[kind].sites.binary_search(&site).is_ok();
            is_seated[task] |= former.solution.placement[task].is_some_and(is_able);
        }
        let tasks = problem.tasks.ids().filter(|&task| !is_seated[task]).collect();
        Self { tasks, nets: BTreeSet::new(), tagged: BTreeSet::new(), zone: problem.junctions.filled(false) }
    }

    /// Adds the junctions within `radius` hops of `centres`, either way.
    pub fn widen(&mut self, problem: &Problem, centres: impl IntoIterator<Item = JunctionId>, radius: usize) {
        let mut ball = problem.junctions.filled(false);
        centres.into_iter().for_each(|centre| ball[centre] = true);
        for _ in 0..radius {
            let touching = Vec::from_iter(problem.resources.iter().filter(|it| ball[it.from] != ball[it.to]));
            touching.into_iter().for_each(|it| (ball[it.from], ball[it.to]) = (true, true));
        }
        self.zone.iter_mut().zip(ball.iter()).for_each(|(inside, &is_near)| *inside |= is_near);
    }

    /// Makes the zone hold what a relaxation needs it to: the former routes and ends of open nets and of the nets of open
    /// tasks, the resources that open nets must take, and each site wholly or not at all.
    pub fn settle(&mut self, problem: &Problem, former: &Former) {
        let ends = |resource| [problem.resources[resource].from, problem.resources[resource].to];
        let pins = |site: SiteId| problem.sites[site].inputs.iter().chain(&problem.sites[site].outputs).copied();
        let mut needed = Vec::new();
        for (id, net) in problem.nets.entries() {
            if self.nets.contains(&id) || net.tasks().any(|task| self.tasks.contains(&task)) {
                needed.extend(former.solution.routes[id].iter().flat_map(|hop| ends(hop.resource)));
                needed.extend(net.tasks().filter_map(|task| former.solution.placement[task]).flat_map(pins));
            }
        }
        for fact in problem.rules.iter().flat_map(|rule| rule.condition.facts()) {
            if let (Fact::Takes(net, resources, _), true) = fact
                && self.nets.contains(net)
            {
                needed.extend(resources.listed().iter().flat_map(|&resource| ends(resource)));
            }
        }
        loop {
            needed.into_iter().for_each(|junction| self.zone[junction] = true);
            let touched = problem.sites.ids().filter(|&site| pins(site).any(|pin| self.zone[pin]));
            needed = touched.flat_map(pins).filter(|&pin| !self.zone[pin]).collect();
            if needed.is_empty() {
                return;
            }
        }
    }

    /// Demands of the problem that have no solution if the relaxation has none.
    pub fn part(&self, problem: &Problem) -> Part {
        let mut part = problem.demands();
        let routed = self.nets.iter().flat_map(|&net| problem.nets[net].tasks());
        part.tasks = self.tasks.iter().copied().chain(routed).collect();
        part.connections.retain(|(net, _)| self.nets.contains(net));
        part
    }

    /// The paths and tags times the resources that they may take, and the seats: what encoding it costs.
    pub fn size(&self, problem: &Problem) -> usize {
        let paths: usize = self.nets.iter().map(|&net| problem.nets[net].sinks.len()).sum();
        let inside = || problem.resources.iter().filter(|it| self.zone[it.from] || self.zone[it.to]);
        let tags = inside().filter_map(|it| Some(it.tags?.count.min(TAGS) as usize)).sum::<usize>();
        let seats = self.tasks.len() * problem.sites.iter().filter(|it| self.zone[it.input(0)]).count();
        paths * inside().count() + self.nets.intersection(&self.tagged).count() * tags + seats
    }
}
