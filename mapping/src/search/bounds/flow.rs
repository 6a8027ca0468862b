//! Narrow cuts, found by pushing one net after another through the resources.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use loom_model::problem::{End, JunctionId, ResourceId};
use loom_model::{IdVec, Problem, Refutation};

/// Resources that the search among pinned nets may look at.
const PINNED_WORK: usize = 4_000_000;

pub(super) struct Flow<'a> {
    problem: &'a Problem,
    leaving: IdVec<JunctionId, Vec<ResourceId>>,
    entering: IdVec<JunctionId, Vec<ResourceId>>,
    carried: IdVec<ResourceId, u32>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(problem: &'a Problem) -> Self {
        let (leaving, entering) = (problem.resources_by(|r| r.from), problem.resources_by(|r| r.to));
        Self { problem, leaving, entering, carried: problem.resources.filled(0) }
    }

    /// Carries one more from a source to a sink; or else gives all that the sources still reach.
    pub(super) fn push(
        &mut self,
        sources: &BTreeSet<JunctionId>,
        sinks: &BTreeSet<JunctionId>,
    ) -> Result<(), Vec<JunctionId>> {
        let (resources, flow) = (&self.problem.resources, &mut self.carried);
        let mut reached_by = self.leaving.filled(None::<Option<ResourceId>>);
        sources.iter().for_each(|&source| reached_by[source] = Some(None));
        let mut queue = VecDeque::from_iter(sources.iter().copied());
        let mut end = loop {
            let junction = queue
                .pop_front()
                .ok_or_else(|| Vec::from_iter(reached_by.ids().filter(|&it| reached_by[it].is_some())))?;
            if sinks.contains(&junction) {
                break junction;
            }
            let forward = self.leaving[junction].iter().filter(|&&r| flow[r] < resources[r].room());
            let backward = self.entering[junction].iter().filter(|&&r| flow[r] > 0);
            for (resource, next) in
                forward.map(|&r| (r, resources[r].to)).chain(backward.map(|&r| (r, resources[r].from)))
            {
                reached_by[next].get_or_insert_with(|| {
                    queue.push_back(next);
                    Some(resource)
                });
            }
        };
        while let Some(id) = reached_by[end].flatten() {
            let resource = &resources[id];
            (flow[id], end) =
                if resource.to == end { (flow[id] + 1, resource.from) } else { (flow[id] - 1, resource.to) };
        }
        Ok(())
    }

    /// The hops from one junction to each, whichever way resources point.
    fn hops_from(&self, start: JunctionId) -> IdVec<JunctionId, i64> {
        let (resources, mut hops) = (&self.problem.resources, self.leaving.filled(i64::from(u32::MAX)));
        let mut queue = VecDeque::from([(start, 0)]);
        while let Some((junction, so_far)) = queue.pop_front() {
            if so_far < hops[junction] {
                hops[junction] = so_far;
                let ends = self.leaving[junction].iter().map(|&r| resources[r].to);
                let ends = ends.chain(self.entering[junction].iter().map(|&r| resources[r].from));
                queue.extend(ends.map(|next| (next, so_far + 1)));
            }
        }
        hops
    }
}

/// A cut among the nets whose ends each have one site.
///
/// Nets that go opposite ways would cancel in one flow. So for each net in turn, the others join it in the order of how far
/// they go its way. Whatever a push that fails has reached is left by more nets than its links carry.
pub(super) fn cut_among_pinned(problem: &Problem) -> Option<Refutation> {
    let site = |end: &End| if let &[site] = problem.sites_of(end.task) { Some(&problem.sites[site]) } else { None };
    let pinned = problem.nets.entries().filter_map(|(id, net)| {
        let sinks = Vec::from_iter(net.sinks.iter().filter_map(|sink| Some(site(sink)?.input(sink.pin))));
        Some((problem.party(id), site(&net.source)?.output(net.source.pin), sinks)).filter(|it| !it.2.is_empty())
    });
    let pinned = Some(Vec::from_iter(pinned)).filter(|it| it.len() > 1 && problem.fusions.is_empty())?;
    let mut flow = Flow::new(problem);
    let seeds = PINNED_WORK / (pinned.len() * problem.resources.len()).max(1);
    pinned.iter().step_by(pinned.len().div_ceil(seeds.max(1))).take(seeds).find_map(|(_, source, sinks)| {
        let (behind, ahead) = (flow.hops_from(*source), flow.hops_from(sinks[0]));
        let progress = |junction: JunctionId| behind[junction] - ahead[junction];
        let mut furthest = BTreeMap::new();
        for &(party, source, ref sinks) in &pinned {
            let own = sinks.iter().map(|&sink| (progress(source) - progress(sink), source, sink));
            let known = furthest.remove(&party);
            furthest.extend(own.chain(known).min().map(|trip| (party, trip)));
        }
        flow.carried = problem.resources.filled(0);
        let trips = BTreeSet::from_iter(furthest.into_iter().map(|(party, trip)| (trip, party)));
        let mut onward = trips.into_iter().take_while(|&((gain, ..), _)| gain <= 0);
        let junctions = onward.find_map(|((_, source, sink), _)| flow.push(&[source].into(), &[sink].into()).err())?;
        Some(Refutation::Cut { junctions }).filter(|cut| cut.check(problem).is_ok())
    })
}
