//! A limit on an interval that the loop's bound exceeds.

use super::Flaw;
use crate::Elastic;
use crate::problem::RuleId;
use crate::timing::{Bounds, hundredths, loops};

impl Elastic<'_> {
    /// Says in words why no mapping meets the limit of this rule.
    pub fn check_interval(&self, rule: RuleId) -> Result<String, Flaw> {
        let is_binding = self.problem.rules.get(rule).is_some_and(|it| it.weight.is_none());
        let limit = self.ii_limits.iter().find(|limit| limit.rule == rule && is_binding).ok_or(Flaw::UnknownId)?;
        if self.problem.lacks_fusions {
            return Err(Flaw::TooLarge);
        }
        let (bounds, loops) = (Bounds::new(self), loops(self.graph));
        let mut limited = loops.iter().filter(|it| limit.loops.contains(&it.id));
        let slow = limited.find(|it| hundredths(bounds.of(it)) > limit.at_most).ok_or(Flaw::WithinLimit)?;
        let place = slow.id.and_then(|id| self.graph.loops[id].source.as_ref()).map(|line| format!(" at {line}"));
        let (place, bound) = (place.unwrap_or_default(), hundredths(bounds.of(slow)));
        let (clause, most, why) = (&self.problem.rules[rule].name, limit.at_most, bounds.explain(slow));
        Ok(format!("{clause} allows an II of {most}, and the loop{place} needs {bound} for {why}"))
    }
}
