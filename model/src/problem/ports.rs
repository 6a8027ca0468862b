//! Port degrees: a task can only sit where enough of its nets can come and go.

use std::collections::{BTreeMap, BTreeSet};

use super::{JunctionId, Problem, SiteId, TaskId};
use crate::IdVec;

/// Tables for [`Ports::sites_of`].
pub struct Ports<'a> {
    problem: &'a Problem,
    arriving: IdVec<JunctionId, Traffic>,
    leaving: IdVec<JunctionId, Traffic>,
    /// For each task, how many nets each of its other producers sends it, most first.
    received: IdVec<TaskId, Vec<u32>>,
    sent: IdVec<TaskId, u32>,
    /// The most tasks that can take one seat.
    largest_fusion: u32,
}

/// What can feed a junction, or be fed by it.
#[derive(Clone, Copy, Default)]
struct Traffic {
    nets_by_resource: u32,
    local_seats: u32,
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
            BTreeSet::from_iter(&site.outputs).into_iter().for_each(|&at| arriving[at].local_seats += site.capacity);
            BTreeSet::from_iter(&site.inputs).into_iter().for_each(|&at| leaving[at].local_seats += site.capacity);
        }
        let mut producers = problem.tasks.filled(BTreeMap::<TaskId, u32>::new());
        let mut sent = problem.tasks.filled(0);
        for net in problem.nets.iter().filter(|net| net.convoy.is_none()) {
            let source = net.source.task;
            let others = BTreeSet::from_iter(net.tasks().filter(|&task| task != source));
            sent[source] += u32::from(!others.is_empty());
            others.into_iter().for_each(|sink| *producers[sink].entry(source).or_default() += 1);
        }
        let received = producers.map(|counts| {
            let mut counts = Vec::from_iter(counts.values().copied());
            counts.sort_unstable_by(|a, b| b.cmp(a));
            counts
        });
        let largest_fusion = problem.fusions.iter().map(|fusion| fusion.tasks.len() as u32).fold(1, u32::max);
        Self { problem, arriving, leaving, received, sent, largest_fusion }
    }

    /// How many nets the task receives, and how many it sends.
    pub(crate) fn degree(&self, task: TaskId) -> (u32, u32) {
        (self.received[task].iter().sum(), self.sent[task])
    }

    /// Tasks with equal profiles are admitted to the same sites.
    pub fn profile(&self, task: TaskId) -> impl Ord + use<'_> {
        (self.problem.tasks[task].kind, &self.received[task], self.sent[task], self.is_fusible(task).then_some(task))
    }

    fn is_fusible(&self, task: TaskId) -> bool {
        self.problem.fusions.iter().any(|fusion| fusion.tasks.contains(&task))
    }

    /// False only if no solution has `task` on `site` by itself.
    ///
    /// A net reaches the task over a resource into the site's input junction, unless its producer is on another seat
    /// whose output is that junction. Likewise a net leaves over a resource, unless a neighbour can take it. Nothing
    /// is argued of a site whose pins are on different junctions.
    fn admit(&self, task: TaskId, site: SiteId) -> bool {
        let site = &self.problem.sites[site];
        let (&[input], &[output]) = (&site.inputs[..], &site.outputs[..]) else { return true };
        let own_seat = u32::from(input == output);
        let (arriving, leaving) = (self.arriving[input], self.leaving[output]);
        let neighbours = arriving.local_seats.saturating_sub(own_seat).saturating_mul(self.largest_fusion);
        let from_afar: u32 = self.received[task].iter().skip(neighbours as usize).sum();
        from_afar <= arriving.nets_by_resource
            && (leaving.local_seats > own_seat || self.sent[task] <= leaving.nets_by_resource)
    }

    /// The sites that some solution might give the task, under any cover, in ascending order.
    pub fn sites_of(&self, task: TaskId) -> Vec<SiteId> {
        if self.is_fusible(task) {
            return self.problem.sites_in_any_cover(task).into_iter().collect();
        }
        self.problem.sites_of(task).iter().copied().filter(|&site| self.admit(task, site)).collect()
    }
}
