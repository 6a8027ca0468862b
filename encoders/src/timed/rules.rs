//! The clauses of rules. Those on crosspoints are left to the verifier.

use loom_model::problem::{Condition, Fact, NetId, ResourceId, Set, TaskId};
use loom_solvers::{Clauses, Lit};

use super::Timed;

impl Timed<'_> {
    pub(super) fn rules_hold(&mut self, model: &mut impl Clauses) {
        for rule in self.relays.problem.rules.iter() {
            let holds = rule.weight.map_or(self.always, |_| model.variable(true));
            self.wishes.extend(rule.weight.map(|weight| (holds, weight)));
            self.demand(model, holds, &rule.condition);
        }
    }

    /// Makes `when` imply the condition.
    pub fn demand(&self, model: &mut impl Clauses, when: Lit, condition: &Condition) {
        match *condition {
            Condition::All(ref parts) => parts.iter().for_each(|part| self.demand(model, when, part)),
            Condition::Any(ref parts) => {
                let choices = Vec::from_iter(parts.iter().map(|_| model.variable(false)));
                parts.iter().zip(&choices).for_each(|(part, &chosen)| self.demand(model, chosen, part));
                model.clause(choices.into_iter().chain([!when]));
            }
            Condition::Is(Fact::Longer(..) | Fact::Busy(..)) => {}
            Condition::IsNot(Fact::Longer(net, links)) => self.readers_are_near(model, when, net, links),
            Condition::Is(ref fact) => {
                let both = |[a, b]: [Lit; 2]| {
                    let both = model.variable(false);
                    [a, b].into_iter().for_each(|part| model.clause([!both, part]));
                    both
                };
                let choices = Vec::from_iter(self.witnesses(fact).into_iter().map(both));
                model.clause(choices.into_iter().chain([!when]));
            }
            Condition::IsNot(ref fact) => {
                self.witnesses(fact).into_iter().for_each(|[a, b]| model.clause([!when, !a, !b]))
            }
        }
    }

    /// The pairs of literals that make a fact true.
    fn witnesses(&self, fact: &Fact) -> Vec<[Lit; 2]> {
        let alone = |lit: &Lit| [*lit, self.always];
        let seats = |task: TaskId, sites: &Set<_>| {
            Vec::from_iter(self.place[task].iter().filter(|it| sites.contains(*it.0)).map(|it| alone(it.1)))
        };
        match fact {
            Fact::On(task, sites) => seats(*task, sites),
            Fact::At(task, cycles) => {
                self.fires[*task].iter().filter(|it| cycles.contains(*it.0)).map(|it| alone(it.1)).collect()
            }
            Fact::Together(a, b) => {
                self.place[*a].iter().filter_map(|(&site, &lit)| Some([lit, self.puts(*b, site)?])).collect()
            }
            Fact::Takes(net, resources, ages) => self.hops(*net, resources, ages.as_ref()),
            Fact::Busy(sites, resources) => {
                let hops = self.uses.ids().flat_map(|net| self.hops(net, resources, None));
                self.place.ids().flat_map(|task| seats(task, sites)).chain(hops).collect()
            }
            Fact::Slower(ii) => Vec::from_iter((self.leeway.ii > *ii).then_some([self.always; 2])),
            Fact::Fused(_) | Fact::Flag(_) | Fact::Longer(..) => Vec::new(),
        }
    }

    fn hops(&self, net: NetId, resources: &Set<ResourceId>, ages: Option<&Set<u32>>) -> Vec<[Lit; 2]> {
        let uses = self.uses[net].iter().filter(|((relay, _), _)| resources.contains(self.relays.all[*relay].resource));
        let Some(ages) = ages else { return uses.map(|(_, &uses)| [uses, self.always]).collect() };
        let aged = uses.flat_map(|(&(_, cycle), &uses)| {
            let firings =
                self.fires[self.source(net)].range(..cycle).filter(move |it| ages.contains(cycle.abs_diff(*it.0)));
            firings.map(move |(_, &fires)| [uses, fires])
        });
        aged.collect()
    }

    /// The route has no more links in all than its readers could have between them.
    fn readers_are_near(&self, model: &mut impl Clauses, when: Lit, net: NetId, most: u32) {
        let reads = &self.relays.clocking.reads[net];
        for (&from, &is_from) in &self.place[self.source(net)] {
            let seats = reads.iter().flat_map(|read| &self.place[read.task]);
            let far = seats.filter(|&(&to, _)| u32::from(self.relays.trip(from, to).links) > most);
            far.for_each(|(_, &is_to)| model.clause([!when, !is_from, !is_to]));
        }
        let links = self.uses[net].iter().filter(|((relay, _), _)| self.relays.all[*relay].passage.is_link());
        let counted = Vec::from_iter(links.map(|(_, &uses)| {
            let counts = model.variable(false);
            model.clause([!when, !uses, counts]);
            counts
        }));
        model.at_most(most.saturating_mul(reads.len() as u32), &counted);
    }
}
