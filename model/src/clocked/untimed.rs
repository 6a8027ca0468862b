//! A clocked problem with time left out, which counting and the frozen formula can refute like any other.

use std::ops::RangeInclusive;

use super::Clocking;
use crate::Problem;
use crate::problem::{Condition, Fact};

impl Problem {
    /// The IIs that the contexts and the plainest rules allow.
    pub fn ii_range(&self, clocking: &Clocking) -> RangeInclusive<u32> {
        self.musts().fold(1..=clocking.contexts, |range, must| match *must {
            Condition::Is(Fact::Slower(ii)) => *range.start().max(&ii.saturating_add(1))..=*range.end(),
            Condition::IsNot(Fact::Slower(ii)) => *range.start()..=*range.end().min(&ii),
            _ => range,
        })
    }

    /// Sites and resources hold as much as the greatest II has slots.
    ///
    /// Any clocked solution gives a solution of this, by pruning each route to a tree. So a rule no longer asks for
    /// anything that pruning could undo, or that speaks of time.
    pub(crate) fn untimed(&self, clocking: &Clocking) -> Self {
        let (mut untimed, ii) = (Self { clocking: None, ..self.clone() }, *self.ii_range(clocking).end());
        untimed.sites.iter_mut().for_each(|site| site.capacity = site.capacity.min(ii));
        for (resource, _) in untimed.resources.iter_mut().zip(clocking.passages.iter()).filter(|it| it.1.is_contended())
        {
            resource.capacity = resource.capacity.min(ii);
        }
        let weakened = |fact: &Fact, is_asserted: bool| {
            let is_kept = match fact {
                Fact::Takes(_, _, ages) => !is_asserted && ages.is_none(),
                Fact::Longer(..) | Fact::At(..) | Fact::Slower(_) => false,
                Fact::On(..) | Fact::Together(..) | Fact::Fused(_) | Fact::Flag(_) | Fact::Busy(..) => true,
            };
            fact.unless_dropped(is_kept, is_asserted)
        };
        Self { rules: self.rules.map(|rule| rule.substituted(&weakened)), ..untimed }
    }
}
