//! Tables about a problem whose cover is fixed, computed once for all encoders and searches.

use std::collections::VecDeque;
use std::sync::OnceLock;

use loom_model::problem::{JunctionId, NetId, Resource, ResourceId, SiteId, TaskId};
use loom_model::{Id, IdVec, Problem};

use crate::{Bans, Domains};

/// The distance to a junction that no path reaches. Real distances saturate just below it.
pub const UNREACHABLE: u8 = u8::MAX;

pub struct Survey<'a> {
    pub problem: &'a Problem,
    pub domains: Domains,
    pub leaving: IdVec<JunctionId, Vec<ResourceId>>,
    /// The nets that each task sends or receives.
    pub nets_of: IdVec<TaskId, Vec<NetId>>,
    pub bans: Bans<'a>,
    hops: &'a [u8],
    delays: &'a OnceLock<Vec<u8>>,
}

/// The tables that every cover of a problem shares, each filled when it is first needed.
#[derive(Default)]
pub struct Distances {
    hops: OnceLock<Vec<u8>>,
    delays: OnceLock<Vec<u8>>,
}

impl<'a> Survey<'a> {
    /// Each table of distances then stays within 256 MB.
    pub const MAX_JUNCTIONS: usize = 128 * 128;

    pub fn new(problem: &'a Problem, domains: Domains, Distances { hops, delays }: &'a Distances) -> Self {
        let mut nets_of = problem.tasks.filled(Vec::new());
        for (id, net) in problem.nets.entries().filter(|(_, net)| !net.sinks.is_empty()) {
            net.tasks().for_each(|task| nets_of[task].push(id));
        }
        nets_of.iter_mut().for_each(Vec::dedup);
        let mut leaving = problem.resources_by(|resource| resource.from);
        leaving.iter_mut().for_each(|exits| exits.retain(|&exit| problem.resources[exit].room() > 0));
        let hops = hops.get_or_init(|| shortest_paths(problem, &leaving, |_| 1));
        Self { problem, domains, leaving, nets_of, bans: Bans::new(problem), hops, delays }
    }

    /// The fewest hops from one junction to another.
    #[inline]
    pub fn distance(&self, from: JunctionId, to: JunctionId) -> u8 {
        self.hops[from.index() * self.leaving.len() + to.index()]
    }

    /// The fewest cycles from one junction to another.
    #[inline]
    pub fn delay(&self, from: JunctionId, to: JunctionId) -> u8 {
        let delays = || shortest_paths(self.problem, &self.leaving, |resource| resource.delay.min(64) as u8);
        self.delays.get_or_init(delays)[from.index() * self.leaving.len() + to.index()]
    }

    /// The fewest hops that a net takes from the first pin of one site to that of the other.
    pub fn site_distance(&self, from: SiteId, to: SiteId) -> u8 {
        self.distance(self.problem.sites[from].output(0), self.problem.sites[to].input(0))
    }
}

/// A row for each junction. Lengths are small, so a junction is seldom visited twice.
fn shortest_paths(
    problem: &Problem,
    leaving: &IdVec<JunctionId, Vec<ResourceId>>,
    length: impl Fn(&Resource) -> u8,
) -> Vec<u8> {
    let steps = leaving.map(|exits| {
        Vec::from_iter(exits.iter().map(|&it| (problem.resources[it].to, length(&problem.resources[it]))))
    });
    let (mut table, mut queue) = (vec![UNREACHABLE; steps.len() * steps.len()], VecDeque::new());
    for (start, row) in steps.ids().zip(table.chunks_mut(steps.len().max(1))) {
        row[start.index()] = 0;
        queue.push_back(start);
        while let Some(junction) = queue.pop_front() {
            let here = row[junction.index()];
            for &(next, length) in &steps[junction] {
                let there = here.saturating_add(length).min(UNREACHABLE - 1);
                if there < row[next.index()] {
                    row[next.index()] = there;
                    if length == 0 { queue.push_front(next) } else { queue.push_back(next) }
                }
            }
        }
    }
    table
}
