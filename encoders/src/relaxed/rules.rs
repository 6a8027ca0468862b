//! The clauses of rules. Each condition has a literal that implies that it holds, or that there is a leak.

use std::collections::BTreeMap;

use loom_model::problem::{Condition, Fact, NetId, ResourceId, Set, SiteId, TaskId};
use loom_solvers::{Clauses, Lit};

use super::Relaxed;
use crate::common::group;

impl Relaxed<'_> {
    pub(super) fn rules_hold(&mut self, model: &mut impl Clauses) {
        for rule in self.problem.rules.iter() {
            let holds = rule.weight.map_or(!self.never, |_| model.variable(true));
            self.wishes.extend(rule.weight.map(|weight| (holds, weight)));
            self.demand(model, holds, &rule.condition);
        }
    }

    fn demand(&self, model: &mut impl Clauses, when: Lit, condition: &Condition) {
        match condition {
            Condition::All(parts) => parts.iter().for_each(|part| self.demand(model, when, part)),
            Condition::Any(parts) => {
                let choices = Vec::from_iter(parts.iter().map(|_| model.variable(false)));
                parts.iter().zip(&choices).for_each(|(part, &chosen)| self.demand(model, chosen, part));
                model.clause(choices.into_iter().chain([!when]));
            }
            Condition::Is(Fact::On(task, sites)) => self.task_is_on(model, when, *task, |site| sites.contains(site)),
            Condition::IsNot(Fact::On(task, sites)) => self.task_is_on(model, when, *task, |it| !sites.contains(it)),
            Condition::Is(Fact::Together(a, b)) => self.tasks_are_together(model, when, *a, *b),
            Condition::IsNot(Fact::Together(a, b)) => self.tasks_are_apart(model, when, *a, *b),
            Condition::Is(fact @ Fact::Fused(fusions)) => {
                let tasks = fusions.iter().flat_map(|&fusion| &self.problem.fusions[fusion].tasks);
                model.clause(self.witnesses(fact).into_iter().chain(tasks.map(|&it| self.away[it])).chain([!when]));
            }
            Condition::Is(Fact::Takes(net, resources, tags)) => {
                self.net_takes(model, when, *net, resources, tags.as_ref())
            }
            Condition::Is(Fact::Flag(flag)) => model.clause([!when, self.flags[*flag]]),
            Condition::Is(Fact::Longer(..) | Fact::Busy(..) | Fact::At(..) | Fact::Slower(_)) => {}
            Condition::IsNot(Fact::Longer(net, hops)) => self.sinks_are_near(model, when, *net, *hops),
            Condition::IsNot(fact) => self.witnesses(fact).into_iter().for_each(|it| model.clause([!when, !it])),
        }
    }

    /// Literals that each make a fact true, of the facts that one decision can.
    fn witnesses(&self, fact: &Fact) -> Vec<Lit> {
        let taken = |net: NetId, resources: &Set<ResourceId>| {
            Vec::from_iter(self.uses[net].iter().map(|(&it, &uses)| (it, uses)).filter(|it| resources.contains(it.0)))
        };
        match fact {
            Fact::Fused(fusions) => {
                let first_tasks = fusions.iter().filter_map(|&it| Some((it, *self.problem.fusions[it].tasks.first()?)));
                let seats = |(fusion, task)| self.seats[task].iter().filter(move |seat| seat.fusion == Some(fusion));
                first_tasks.flat_map(seats).map(|seat| seat.is_taken).collect()
            }
            Fact::Takes(net, resources, None) => taken(*net, resources).into_iter().map(|(_, uses)| uses).collect(),
            Fact::Takes(net, resources, Some(tags)) => {
                let holds = taken(*net, resources).into_iter().flat_map(|(resource, _)| self.tags_on(*net, resource));
                holds.filter(|&(tag, _)| tags.contains(tag)).map(|(_, holds)| holds).collect()
            }
            Fact::Flag(flag) => vec![self.flags[*flag]],
            Fact::Busy(sites, resources) => {
                let seats = self.seats.iter().flatten().filter(|seat| seat.site.is_some_and(|it| sites.contains(it)));
                let uses = self.uses.ids().flat_map(|net| taken(net, resources));
                seats.map(|seat| seat.is_taken).chain(uses.map(|(_, uses)| uses)).collect()
            }
            Fact::On(..) | Fact::Together(..) | Fact::Longer(..) | Fact::At(..) | Fact::Slower(_) => Vec::new(),
        }
    }

    fn task_is_on(&self, model: &mut impl Clauses, when: Lit, task: TaskId, is_meant: impl Fn(SiteId) -> bool) {
        let outside = self.problem.sites.entries().filter(|(_, site)| !self.scope.zone[site.input(0)]);
        let may_be_elsewhere = || outside.clone().any(|(site, _)| is_meant(site));
        let seats = self.seats[task].iter().filter(|seat| seat.site.map_or_else(may_be_elsewhere, &is_meant));
        model.clause(seats.map(|seat| seat.is_taken).chain([self.away[task], !when]));
    }

    fn seats_by_pe(&self, task: TaskId) -> BTreeMap<SiteId, Vec<Lit>> {
        group(self.seats[task].iter().filter_map(|seat| Some((self.problem.sites[seat.site?].pe, seat.is_taken))))
    }

    fn tasks_are_together(&self, model: &mut impl Clauses, when: Lit, a: TaskId, b: TaskId) {
        let theirs = self.seats_by_pe(b);
        for (pe, seats) in self.seats_by_pe(a) {
            let beside =
                Vec::from_iter(theirs.get(&pe).into_iter().flatten().copied().chain(self.whereabouts_unknown(b)));
            seats.into_iter().for_each(|seat| model.clause(beside.iter().copied().chain([!when, !seat])));
        }
    }

    fn tasks_are_apart(&self, model: &mut impl Clauses, when: Lit, a: TaskId, b: TaskId) {
        let theirs = self.seats_by_pe(b);
        for (pe, seats) in self.seats_by_pe(a) {
            for &beside in theirs.get(&pe).into_iter().flatten() {
                seats.iter().for_each(|&seat| model.clause([!when, !seat, !beside]));
            }
        }
    }

    /// A walk from the source stays in the net's tree, so it cannot loop. It may stop on one of `resources`, or outside.
    fn net_takes(
        &self,
        model: &mut impl Clauses,
        when: Lit,
        net: NetId,
        resources: &Set<ResourceId>,
        tags: Option<&Set<u32>>,
    ) {
        let problem = self.problem;
        // The literals of which one has to hold for the walk to stop on a resource.
        let arrives = |resource: ResourceId| match tags {
            _ if !resources.contains(resource) => Vec::new(),
            None => vec![!self.never],
            Some(_) if problem.resources[resource].tags.is_none() => Vec::new(),
            Some(tags) => {
                let known = self.tags_on(net, resource);
                let is_exhaustive = self.scope.tagged.contains(&net)
                    && (!tags.is_complement() || {
                        problem.resources[resource].tags.is_some_and(|all| all.count as usize == known.len())
                    });
                let meant = known.into_iter().filter(|&(tag, _)| tags.contains(tag)).map(|(_, holds)| holds);
                meant.chain((!is_exhaustive).then_some(!self.same[net])).collect()
            }
        };
        if !self.scope.nets.contains(&net) {
            let arrivals = Vec::from_iter(self.uses[net].keys().flat_map(|&resource| arrives(resource)));
            return model.clause(arrivals.into_iter().chain([!when, !self.keep[net]]));
        }
        // The walk implies this, which lets the solver see at once that the resource is taken.
        if !resources.is_complement() {
            let taken = resources.listed().iter().filter_map(|resource| self.uses[net].get(resource)).copied();
            model.clause(taken.chain([!when]));
        }
        let walk = BTreeMap::from_iter(self.uses[net].keys().map(|&resource| (resource, model.variable(false))));
        let leaving = group(walk.iter().map(|(&resource, &walk)| (problem.resources[resource].from, walk)));
        let onward = |junction| leaving.get(&junction).into_iter().flatten().copied();
        let ends_are_away = Vec::from_iter(problem.nets[net].sinks.iter().map(|sink| self.away[sink.task]));
        for (start, seat) in self.starts(net).filter_map(|(start, seat)| Some((start?, seat))) {
            if self.scope.zone[start] {
                model.clause(onward(start).chain(ends_are_away.iter().copied()).chain([!when, !seat]));
            }
        }
        for (&resource, &walk) in &walk {
            let end = problem.resources[resource].to;
            model.clause(self.flows.get(&(net, resource)).into_iter().flatten().copied().chain([!walk]));
            if self.scope.zone[end] {
                model.clause(onward(end).chain(arrives(resource)).chain([!walk]));
            }
        }
    }

    /// `near[j][k]`: the net is at junction j within k hops. Any junction outside the zone may be.
    fn sinks_are_near(&self, model: &mut impl Clauses, when: Lit, net: NetId, hops: u32) {
        let (problem, zone) = (self.problem, &self.scope.zone);
        if self.former.tree(net).is_some_and(|tree| tree.depth > hops) {
            model.clause([!when, !self.keep[net]]);
        }
        let inside = zone.ids().filter(|&junction| zone[junction]);
        if !self.scope.nets.contains(&net) || hops as usize >= problem.junctions.len() {
            return;
        }
        let near =
            BTreeMap::from_iter(inside.map(|it| (it, Vec::from_iter((0..=hops).map(|_| model.variable(false))))));
        let entering = group(self.uses[net].iter().map(|(&it, &uses)| (problem.resources[it].to, (it, uses))));
        let starts = group(self.starts(net).filter_map(|(start, seat)| Some((start?, seat))));
        let source_is_away = self.away[problem.nets[net].source.task];
        for (junction, levels) in &near {
            for (within, &is_near) in levels.iter().enumerate() {
                let before = |resource: ResourceId| match (within, near.get(&problem.resources[resource].from)) {
                    (0, _) => self.never,
                    (_, Some(levels)) => levels[within - 1],
                    (_, None) => !self.never,
                };
                let ways_in = entering.get(junction).into_iter().flatten();
                ways_in.clone().for_each(|&(resource, uses)| model.clause([!is_near, !uses, before(resource)]));
                let here = starts.get(junction).into_iter().flatten().copied();
                model.clause(ways_in.map(|&(resource, _)| before(resource)).chain(here).chain([!is_near]));
            }
        }
        for (end, seat) in problem.nets[net].sinks.iter().flat_map(|&sink| self.ends(net, sink)) {
            if let Some(levels) = end.and_then(|end| near.get(&end)) {
                model.clause([!when, !seat, source_is_away, levels[hops as usize]]);
            }
        }
    }
}
