//! Putting a whole set, and the resources that are disabled beside it, on a lowering.

use std::collections::BTreeSet;

use super::clause::{Demand, Ii};
use super::lower::Lowering;
use super::{ClauseId, ConstraintSet, Faults, IiLimit};
use crate::elastic::Flags;
use crate::problem::{Rule, RuleId};
use crate::{Elastic, Error, Id, IdVec, Place};

impl Elastic<'_> {
    /// Gives the problem a rule for each clause that applies to the graph, then one for each name in `disabled`, and
    /// then those that tie flags to their meaning. They take the place of any earlier set's.
    pub fn constrained(mut self, set: &ConstraintSet, disabled: &[String]) -> Result<Self, Error> {
        let (mut rules, mut limits, mut out_of_order) = (IdVec::<RuleId, Rule>::default(), Vec::new(), BTreeSet::new());
        let lowering = (!set.is_empty()).then(|| Lowering::new(&self, set));
        if let Some(lowering) = &lowering {
            for (id, clause) in set.clauses_for(&self.graph.name) {
                let (condition, weight) = (lowering.condition(clause)?, clause.weight);
                let rule = rules.push(Rule { clause: Some(id), name: set.name(id), weight, condition });
                match &clause.demand {
                    Demand::Ii(ii @ Ii { at_most: Some(at_most), .. }) if self.problem.clocking.is_none() => {
                        let named = ii.loops.as_ref().map(|it| lowering.program.loops(it)).transpose()?;
                        let loops = named.map(|it| it.into_iter().map(Some).collect());
                        let loops = loops.unwrap_or_else(|| lowering.program.hottest_loops());
                        limits.push(IiLimit { rule, loops, at_most: at_most.value });
                    }
                    Demand::Disable(it) if weight.is_none() => {
                        out_of_order.extend(lowering.faults().names(&lowering.faulty(&it.resource)?));
                    }
                    _ => {}
                }
            }
        }
        if !disabled.is_empty() {
            let faults = Faults::for_patterns(&self, disabled);
            for (number, name) in (set.len()..).zip(disabled) {
                let (clause, found) = (Some(ClauseId::new(number)), faults.find(name)?);
                rules.push(Rule {
                    clause,
                    name: format!("disabling {name}"),
                    weight: None,
                    condition: faults.idle(&found),
                });
                out_of_order.extend(faults.names(&found));
            }
        }
        let mut flags = Flags::default();
        if let Some(lowering) = lowering {
            let ties = lowering.ties(&rules).map_err(|error| error.at(Place::file(&set.source.path)))?;
            ties.into_iter().for_each(|tie| _ = rules.push(tie));
            flags = lowering.flags.into_inner();
        }
        self.rules_of_system().into_iter().chain(self.rules_of_design()).for_each(|rule| _ = rules.push(rule));
        (self.problem.rules, self.problem.flags) = (rules, self.flags_in_words(&flags));
        (self.constraints, self.disabled, self.ii_limits) = (set.clone(), disabled.into(), limits);
        (self.flags, self.out_of_order) = (flags, out_of_order);
        Ok(self)
    }
}
