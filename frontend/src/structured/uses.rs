//! Who uses a value, and changing that.

use loom_model::dataflow::{Immediate, Op};

use super::{Def, Function, Region, ValueId};

impl Function {
    pub(super) fn users(&self, value: ValueId) -> Vec<ValueId> {
        self.values.ids().filter(|&user| self.inputs(user).contains(&value)).collect()
    }

    /// The values that steer branches and loops.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = ValueId> {
        let of_arms = self.regions.iter().filter_map(|region| match region {
            Region::Arm { condition, .. } => Some(*condition),
            _ => None,
        });
        of_arms.chain(self.loops.iter().map(|it| it.condition))
    }

    /// Blanks the values that nothing needs, so that they count as nobody's users. Memory has to be ordered.
    pub(crate) fn forget_unused(&mut self) {
        let mut is_used = self.values.filled(false);
        let mut open = Vec::from_iter(self.done.into_iter().chain(self.result).chain(self.conditions()));
        while let Some(value) = open.pop() {
            if !std::mem::replace(&mut is_used[value], true) {
                open.extend(self.inputs(value));
            }
        }
        for value in self.values.ids() {
            is_used[value] |= self.is_immediate(value);
            if !is_used[value] {
                self.values[value].def = Def::Immediate(Immediate::Literal(0));
            }
        }
        self.known.retain(|_, value| is_used[*value]);
    }

    /// Puts `new` wherever `old` is, in branches too.
    pub(super) fn replace_value(&mut self, old: ValueId, new: ValueId) {
        self.substitute_everywhere(old, new);
        let of_arms = self.regions.iter_mut().filter_map(|region| match region {
            Region::Arm { condition, .. } => Some(condition),
            _ => None,
        });
        let others = of_arms.chain(self.loops.iter_mut().map(|it| &mut it.condition)).chain(&mut self.done);
        others.filter(|it| **it == old).for_each(|it| *it = new);
    }

    /// A branch on `old` stays as it is.
    pub(super) fn substitute_everywhere(&mut self, old: ValueId, new: ValueId) {
        self.users(old).into_iter().for_each(|user| self.substitute(user, old, new));
        self.result = self.result.map(|result| if result == old { new } else { result });
    }

    /// An address is then folded again, so that it takes in the new value's own arithmetic.
    pub(super) fn substitute(&mut self, user: ValueId, old: ValueId, new: ValueId) {
        let inputs = match &mut self.values[user].def {
            Def::Immediate(_) => vec![],
            Def::Compute { operands, .. } => operands.iter_mut().collect(),
            Def::Merge { lanes, .. } => lanes.iter_mut().collect(),
            Def::Carried { initial, next, .. } => vec![initial, next],
            Def::Done(value) | Def::Exit { value, .. } | Def::Drained { token: value, .. } => vec![value],
        };
        inputs.into_iter().filter(|input| **input == old).for_each(|input| *input = new);
        if let Some((Op::Address { shift, .. }, &[base, index, offset])) = self.computed(user)
            && let Some(bytes) = self.number(offset)
        {
            let folded = self.address_of(base, index, shift, bytes, self.values[user].region);
            if let Some((Op::Address { .. }, _)) = self.computed(folded) {
                self.values[user].def = self.values[folded].def.clone();
            }
        }
    }
}
