//! Joining ordering tokens, with no wait that the flow of values already implies.

use std::collections::{BTreeSet, HashSet};

use loom_model::dataflow::Op;

use super::{Def, Function, RegionId, ValueId};

impl Function {
    /// One token that follows all of `tokens`, other than those that `given` follows already.
    pub(super) fn join(&mut self, tokens: Vec<ValueId>, given: &[ValueId], region: RegionId) -> Option<ValueId> {
        let seen = |values: &[ValueId]| Vec::from_iter(values.iter().map(|&value| self.seen_from(value, region)));
        let mut tokens = BTreeSet::from_iter(seen(&tokens));
        let inputs = tokens.iter().flat_map(|&token| self.strict_inputs(self.event(token)));
        let implied = self.events_before(inputs.chain(seen(given)).collect());
        tokens.retain(|&token| self.number(token).is_none() && !implied.contains(&self.event(token)));

        let mut level = Vec::from_iter(tokens);
        while level.len() > 1 {
            level = level
                .chunks(2)
                .map(|pair| if let [_, _] = pair { self.compute(Op::Sync, pair, region) } else { pair[0] })
                .collect();
        }
        level.pop()
    }

    /// A load's two results are one event.
    fn event(&self, value: ValueId) -> ValueId {
        if let Def::Done(load) = self.values[value].def { load } else { value }
    }

    /// The inputs that have to exist before `value` can.
    pub(super) fn strict_inputs(&self, value: ValueId) -> Vec<ValueId> {
        match self.values[value].def {
            Def::Compute { .. } | Def::Exit { .. } => self.inputs(value),
            Def::Carried { initial, .. } => vec![initial],
            _ => Vec::new(),
        }
    }

    /// The events that have certainly happened once all of `open` exist.
    fn events_before(&self, mut open: Vec<ValueId>) -> HashSet<ValueId> {
        let mut events = HashSet::new();
        while let Some(event) = open.pop().map(|value| self.event(value)) {
            if events.insert(event) {
                open.extend(self.strict_inputs(event));
            }
        }
        events
    }
}
