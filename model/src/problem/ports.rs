//! Port degrees: a task can only sit where enough of its nets can come and go.

use std::collections::BTreeMap;

use super::{JunctionId, Problem, SiteId, TaskId};
use crate::IdVec;

/// Tables for [`Ports::admit`].
pub struct Ports<'a> {
    problem: &'a Problem,
    arriving: IdVec<JunctionId, Traffic>,
    leaving: IdVec<JunctionId, Traffic>,
    /// For each task, how many nets each of its producers sends it, most first.
    received: IdVec<TaskId, Vec<u32>>,
    sent: IdVec<TaskId, u32>,
}

/// What can feed a junction, or be fed by it.
#[derive(Clone, Copy, Default)]
struct Traffic {
    nets_by_resource: u32,
    local_tasks: u32,
}

impl<'a> Ports<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let mut arriving = problem.junctions.filled(Traffic::default());
        let mut leaving = arriving.clone();
        for resource in problem.resources.iter() {
            arriving[resource.to].nets_by_resource += resource.room();
            leaving[resource.from].nets_by_resource += resource.room();
        }
        for site in problem.sites.iter() {
            arriving[site.output].local_tasks += site.capacity;
            leaving[site.input].local_tasks += site.capacity;
        }
        let mut producers = problem.tasks.filled(BTreeMap::<TaskId, u32>::new());
        let mut sent = problem.tasks.filled(0);
        for net in problem.nets.iter().filter(|net| !net.sinks.is_empty()) {
            sent[net.source] += 1;
            for &sink in &net.sinks {
                *producers[sink].entry(net.source).or_default() += 1;
            }
        }
        let received = producers.map(|counts| {
            let mut counts = Vec::from_iter(counts.values().copied());
            counts.sort_unstable_by(|a, b| b.cmp(a));
            counts
        });
        Self { problem, arriving, leaving, received, sent }
    }

    /// How many nets the task receives, and how many it sends.
    pub(crate) fn degree(&self, task: TaskId) -> (u32, u32) {
        (self.received[task].iter().sum(), self.sent[task])
    }

    /// Tasks with equal profiles are admitted to the same sites.
    pub fn profile(&self, task: TaskId) -> impl Ord + use<'_> {
        (self.problem.tasks[task].kind, &self.received[task], self.sent[task])
    }

    /// False only if no solution has `task` on `site`.
    ///
    /// A net reaches the task over a resource into the site's input junction, unless its producer is another task
    /// whose output is that junction. Likewise a net leaves over a resource, unless a neighbour can take it.
    pub fn admit(&self, task: TaskId, site: SiteId) -> bool {
        let site = &self.problem.sites[site];
        let own_seat = u32::from(site.input == site.output);
        let (arriving, leaving) = (self.arriving[site.input], self.leaving[site.output]);
        let neighbours = arriving.local_tasks.saturating_sub(own_seat) as usize;
        let from_afar: u32 = self.received[task].iter().skip(neighbours).sum();
        from_afar <= arriving.nets_by_resource
            && (leaving.local_tasks > own_seat || self.sent[task] <= leaving.nets_by_resource)
    }

    /// The sites of the task's kind that admit it, in ascending order.
    pub fn sites_of(&self, task: TaskId) -> impl Iterator<Item = SiteId> {
        self.problem.sites_of(task).iter().copied().filter(move |&site| self.admit(task, site))
    }
}
