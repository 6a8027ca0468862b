//! The clauses of one net: a tree, and within it a path to each sink.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{End, JunctionId, NetId, ResourceId};
use loom_solvers::{Clauses, Lit};

use super::Joint;
use crate::UNREACHABLE;
use crate::common::group;

/// Where a task's nets may begin or end, each junction with the placements that put them there.
type Ends = BTreeMap<JunctionId, Vec<Lit>>;

/// What one sink's path has to work with.
struct Path {
    sink_at: Ends,
    /// The resources that it takes now.
    current: Vec<ResourceId>,
    /// The resources that it may take.
    corridor: Vec<ResourceId>,
    /// How far a junction on it may be from either end.
    reach: u32,
}

#[derive(Default)]
struct Crossing {
    ways_in: Vec<Lit>,
    ways_out: Vec<Lit>,
}

impl Joint<'_> {
    /// Returns `uses` for the net. `open` lists the resources of the window that have room.
    pub(super) fn net_reaches_its_sinks(
        &self,
        model: &mut impl Clauses,
        id: NetId,
        open: &[ResourceId],
    ) -> Vec<(ResourceId, Lit)> {
        let problem = self.survey.problem;
        let net = &problem.nets[id];
        let sites = self.place[net.source.task].iter();
        let source_at = group(sites.map(|&(site, lit)| (problem.sites[site].output(net.source.pin), lit)));
        let paths = Vec::from_iter(net.sinks.iter().map(|&sink| self.plan_path(id, sink, &source_at, open)));

        let taken: BTreeSet<_> = self.current.routes[id].iter().map(|hop| hop.resource).collect();
        let usable: BTreeSet<_> = paths.iter().flat_map(|path| path.corridor.iter().copied()).collect();
        let uses: BTreeMap<_, _> = usable.into_iter().map(|r| (r, model.variable(taken.contains(&r)))).collect();
        self.net_enters_each_junction_once(model, &uses, &source_at);
        for (_, ways_out) in group(uses.iter().map(|(&r, &lit)| (problem.resources[r].from, lit)))
            .into_iter()
            .filter(|(at, _)| !problem.junctions[*at].forks)
        {
            model.at_most(1, &ways_out);
        }
        for path in &paths {
            let mut flow = |resource| match paths.len() {
                1 => uses[&resource],
                _ => {
                    let flow = model.variable(path.current.contains(&resource));
                    model.clause([!flow, uses[&resource]]);
                    flow
                }
            };
            let flows = Vec::from_iter(path.corridor.iter().map(|&resource| (resource, flow(resource))));
            self.path_is_unbroken(model, net.source, &source_at, path, &flows);
        }
        uses.into_iter().collect()
    }

    fn plan_path(&self, id: NetId, sink: End, source_at: &Ends, open: &[ResourceId]) -> Path {
        let (survey, problem, freedom) = (self.survey, self.survey.problem, self.region.freedom);
        let sink_at =
            group(self.place[sink.task].iter().map(|&(site, lit)| (problem.sites[site].input(sink.pin), lit)));
        let is_wide_enough = |resource: &ResourceId| problem.resources[*resource].bits >= sink.bits;
        let end = self.current.destination(problem, sink);
        let hops = end.into_iter().flat_map(|end| self.current.path_to(problem, id, end));
        let current = Vec::from_iter(hops.map(|hop| hop.resource).filter(is_wide_enough));

        let now = self.current.origin(problem, problem.nets[id].source).zip(end);
        let apart = now.map_or(0, |(source, sink)| u32::from(survey.distance(source, sink)));
        let is_held = source_at.len() == 1 && sink_at.len() == 1 && now.is_some();
        let span = if is_held { apart } else { apart.max(freedom.span) };
        let reach = span.max(current.len() as u32);

        let mut memo = BTreeMap::new();
        let mut ends_from = |junction| {
            *memo.entry(junction).or_insert_with(|| {
                let from_source = source_at.keys().map(|&source| survey.distance(source, junction)).min();
                let to_sink = sink_at.keys().map(|&sink| survey.distance(junction, sink)).min();
                (from_source.unwrap_or(UNREACHABLE), to_sink.unwrap_or(UNREACHABLE))
            })
        };
        let is_on_the_way = |&resource: &ResourceId| {
            let resource = &problem.resources[resource];
            let (before, after) = (ends_from(resource.from).0, ends_from(resource.to).1);
            before.max(after) != UNREACHABLE && u32::from(before) + u32::from(after) < span + freedom.detour
        };
        let usable = open.iter().copied().filter(is_wide_enough).filter(is_on_the_way);
        let mut corridor = Vec::from_iter(usable.chain(current.iter().copied()));
        corridor.sort_unstable();
        corridor.dedup();
        Path { sink_at, current, corridor, reach: if is_held { reach + freedom.detour } else { reach } }
    }

    fn net_enters_each_junction_once(
        &self,
        model: &mut impl Clauses,
        uses: &BTreeMap<ResourceId, Lit>,
        source_at: &Ends,
    ) {
        for (junction, mut ways_in) in group(uses.iter().map(|(&r, &lit)| (self.survey.problem.resources[r].to, lit))) {
            ways_in.extend(source_at.get(&junction).into_iter().flatten());
            model.at_most(1, &ways_in);
        }
    }

    /// Going on from the source is enough. Coming from somewhere is implied, and lets the solver reason backwards.
    fn path_is_unbroken(
        &self,
        model: &mut impl Clauses,
        source: End,
        source_at: &Ends,
        path: &Path,
        flows: &[(ResourceId, Lit)],
    ) {
        let (survey, problem) = (self.survey, self.survey.problem);
        let mut crossings = BTreeMap::<JunctionId, Crossing>::new();
        for &(resource, flow) in flows {
            crossings.entry(problem.resources[resource].from).or_default().ways_out.push(flow);
            crossings.entry(problem.resources[resource].to).or_default().ways_in.push(flow);
        }
        source_at.iter().for_each(|(&junction, lits)| crossings.entry(junction).or_default().ways_in.extend(lits));
        path.sink_at.iter().for_each(|(&junction, lits)| crossings.entry(junction).or_default().ways_out.extend(lits));

        let start = self.current.origin(problem, source);
        let visited = Vec::from_iter(path.current.iter().map(|&r| problem.resources[r].to).chain(start));
        for (junction, Crossing { ways_in, ways_out }) in crossings {
            let on = model.variable(visited.contains(&junction));
            for ways in [ways_in, ways_out] {
                ways.iter().for_each(|&way| model.clause([!way, on]));
                model.clause(ways.into_iter().chain([!on]));
            }
            end_is_within_reach(model, on, source_at, |end| u32::from(survey.distance(end, junction)) <= path.reach);
            end_is_within_reach(model, on, &path.sink_at, |end| {
                u32::from(survey.distance(junction, end)) <= path.reach
            });
        }
    }
}

fn end_is_within_reach(model: &mut impl Clauses, on: Lit, ends: &Ends, is_near: impl Fn(JunctionId) -> bool) {
    if !ends.keys().all(|&end| is_near(end)) {
        let near = ends.iter().filter(|&(&end, _)| is_near(end)).flat_map(|(_, lits)| lits.iter().copied());
        model.clause(near.chain([!on]));
    }
}
