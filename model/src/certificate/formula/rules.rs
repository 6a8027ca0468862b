//! The clauses of rules. **Frozen**, like the rest of the formula.
//!
//! Each condition has a literal that implies it. A solution sets that literal exactly when the condition holds.
//!
//! | Variable | True when |
//! |---|---|
//! | `flag[f]` | flag f is |
//! | `walk[r]` | r is on the way from a net's source to a resource that it has to take |
//! | `near[j, k]` | the net is at junction j within k hops |

use super::{Formula, Literal, Placement, Routes};
use crate::IdVec;
use crate::problem::{Condition, Fact, FlagId, NetId, Problem, ResourceId, Set, SiteId, TaskId};

struct Rules<'a> {
    formula: &'a mut Formula,
    problem: &'a Problem,
    place: &'a Placement,
    routes: &'a Routes,
    flag: IdVec<FlagId, Literal>,
}

impl Formula {
    pub(super) fn rules_hold(&mut self, problem: &Problem, place: &Placement, routes: &Routes) {
        let flag = problem.flags.map(|_| self.fresh());
        let mut rules = Rules { formula: self, problem, place, routes, flag };
        for condition in binding(problem) {
            let holds = rules.condition(condition);
            rules.formula.clauses.push(vec![holds]);
        }
    }

    /// The variables that rules add, roughly.
    pub(super) fn size_of_rules(problem: &Problem) -> usize {
        let size = |(fact, is_asserted): (&Fact, bool)| match *fact {
            Fact::Takes(net, ..) | Fact::Longer(net, _) if problem.nets[net].sinks.is_empty() => 1,
            Fact::Takes(..) if is_asserted => problem.resources.len(),
            Fact::Longer(_, hops) => problem.junctions.len() * problem.junctions.len().min(hops as usize + 1),
            _ => 1,
        };
        binding(problem).flat_map(Condition::facts).map(size).sum()
    }
}

fn binding(problem: &Problem) -> impl Iterator<Item = &Condition> {
    problem.rules.iter().filter(|rule| rule.weight.is_none()).map(|rule| &rule.condition)
}

impl Rules<'_> {
    fn condition(&mut self, condition: &Condition) -> Literal {
        let holds = self.formula.fresh();
        match condition {
            Condition::All(parts) => {
                let parts = Vec::from_iter(parts.iter().map(|part| self.condition(part)));
                parts.into_iter().for_each(|part| self.demand(holds, [part]));
            }
            Condition::Any(parts) => {
                let parts = Vec::from_iter(parts.iter().map(|part| self.condition(part)));
                self.demand(holds, parts);
            }
            Condition::Is(fact) => self.assert(holds, fact),
            Condition::IsNot(fact) => self.deny(holds, fact),
        }
        holds
    }

    /// If `premise` holds, so does one of `conclusions`.
    fn demand(&mut self, premise: Literal, conclusions: impl IntoIterator<Item = Literal>) {
        let mut clause = Vec::from_iter(conclusions.into_iter().chain([-premise]));
        clause.sort_unstable();
        clause.dedup();
        if clause.iter().all(|literal| clause.binary_search(&-literal).is_err()) {
            self.formula.clauses.push(clause);
        }
    }

    fn seats(&self, task: TaskId, is_meant: impl Fn(SiteId) -> bool) -> Vec<Literal> {
        self.place[task].iter().filter(|seat| is_meant(seat.site)).map(|seat| seat.is_taken).collect()
    }

    /// The literals of which one holds exactly when the fact does, for all but a pair of tasks and a length.
    fn witnesses(&self, fact: &Fact) -> Vec<Literal> {
        let all_seats = || self.place.iter().flatten();
        match fact {
            Fact::On(task, sites) => self.seats(*task, |site| sites.contains(site)),
            Fact::Fused(fusions) => {
                let seats = all_seats().filter(|seat| seat.fusion.is_some_and(|it| fusions.contains(&it)));
                seats.map(|seat| seat.is_taken).collect()
            }
            Fact::Takes(net, resources, tags) => {
                let meant = self.problem.resources.ids().filter(|&it| resources.contains(it));
                meant.flat_map(|resource| self.takes(*net, resource, tags.as_ref())).collect()
            }
            Fact::Flag(flag) => vec![self.flag[*flag]],
            Fact::Busy(sites, resources) => {
                let seats = all_seats().filter(|seat| sites.contains(seat.site)).map(|seat| seat.is_taken);
                let uses = self.routes.values().flat_map(|route| route.uses.entries());
                seats.chain(uses.filter(|&(it, _)| resources.contains(it)).map(|(_, &uses)| uses)).collect()
            }
            Fact::Together(..) | Fact::Longer(..) | Fact::At(..) | Fact::Slower(_) => Vec::new(),
        }
    }

    fn takes(&self, net: NetId, resource: ResourceId, tags: Option<&Set<u32>>) -> Vec<Literal> {
        match (self.routes.get(&net), tags) {
            (None, _) => Vec::new(),
            (Some(route), None) => vec![route.uses[resource]],
            (Some(route), Some(tags)) => {
                (0..).zip(&route.holds[resource]).filter(|&(tag, _)| tags.contains(tag)).map(|(_, &it)| it).collect()
            }
        }
    }

    fn assert(&mut self, holds: Literal, fact: &Fact) {
        let sites = &self.problem.sites;
        match fact {
            Fact::Together(a, b) => {
                for seat in &self.place[*a] {
                    let beside = self.seats(*b, |site| sites[site].pe == sites[seat.site].pe);
                    self.demand(holds, beside.into_iter().chain([-seat.is_taken]));
                }
            }
            Fact::Takes(net, resources, tags) => {
                self.demand(holds, self.witnesses(fact));
                self.net_walks_to(holds, *net, resources, tags.as_ref());
            }
            Fact::Longer(..) | Fact::At(..) | Fact::Slower(_) => {}
            _ => self.demand(holds, self.witnesses(fact)),
        }
    }

    fn deny(&mut self, holds: Literal, fact: &Fact) {
        let sites = &self.problem.sites;
        match fact {
            Fact::Together(a, b) => {
                for seat in &self.place[*a] {
                    for beside in self.seats(*b, |site| sites[site].pe == sites[seat.site].pe) {
                        self.demand(holds, [-seat.is_taken, -beside]);
                    }
                }
            }
            Fact::Longer(net, hops) => self.sinks_are_near(holds, *net, *hops as usize),
            _ => self.witnesses(fact).into_iter().for_each(|witness| self.demand(holds, [-witness])),
        }
    }

    /// A walk from the source stays in the net's tree, so it cannot loop, and it may stop only on one of `resources`.
    fn net_walks_to(&mut self, holds: Literal, net: NetId, resources: &Set<ResourceId>, tags: Option<&Set<u32>>) {
        let (problem, source) = (self.problem, self.problem.nets[net].source);
        let Some(route) = self.routes.get(&net) else { return self.demand(holds, []) };
        let (walk, leaving) = (problem.resources.map(|_| self.formula.fresh()), problem.resources_by(|it| it.from));
        let onward = |junction| leaving[junction].iter().map(|&next| walk[next]);
        for seat in &self.place[source.task] {
            self.demand(holds, onward(problem.sites[seat.site].output(source.pin)).chain([-seat.is_taken]));
        }
        for (id, resource) in problem.resources.entries() {
            let arrived = if resources.contains(id) { self.takes(net, id, tags) } else { Vec::new() };
            self.demand(walk[id], [route.uses[id]]);
            self.demand(walk[id], route.flows[id].iter().copied());
            self.demand(walk[id], onward(resource.to).chain(arrived));
            if tags.is_some() && resources.contains(id) {
                self.formula.at_most(1, &route.holds[id]);
            }
        }
    }

    fn sinks_are_near(&mut self, holds: Literal, id: NetId, hops: usize) {
        let (problem, net) = (self.problem, &self.problem.nets[id]);
        let Some(route) = self.routes.get(&id).filter(|_| hops < problem.junctions.len()) else { return };
        let near = problem.junctions.map(|_| Vec::from_iter((0..=hops).map(|_| self.formula.fresh())));
        for (junction, ways_in) in problem.resources_by(|resource| resource.to).entries() {
            let starts = self.seats(net.source.task, |site| problem.sites[site].output(net.source.pin) == junction);
            for (within, &is_near) in near[junction].iter().enumerate() {
                let before = |&way: &ResourceId| Some(near[problem.resources[way].from][within.checked_sub(1)?]);
                let open = ways_in.iter().filter(|&&way| problem.resources[way].capacity > 0);
                self.demand(is_near, open.filter_map(before).chain(starts.iter().copied()));
                for way in ways_in {
                    self.demand(is_near, before(way).into_iter().chain([-route.uses[*way]]));
                }
            }
        }
        for sink in &net.sinks {
            for seat in self.place[sink.task].iter().filter(|seat| !seat.serves(problem, id, sink.task)) {
                self.demand(holds, [-seat.is_taken, near[problem.sites[seat.site].input(sink.pin)][hops]]);
            }
        }
    }
}
