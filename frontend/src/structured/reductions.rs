//! Bringing sums and the like into the form `total op term`, which is one `accumulate` and no recurrence.
//!
//! `if (c) s += x; s -= y;` becomes `s += (c ? x : 0) - y`. That is exact, since these ops associate at a fixed width.
//! So it is for a floating-point total that takes one step at most in an iteration: nothing is regrouped.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::dataflow::{Binary, Op, Type};

use super::{Def, Function, LoopId, RegionId, ValueId};

/// The walk over a total's steps recurses.
const MAX_STEPS: usize = 256;

/// Exits of a loop, each with the value that it takes out.
type Exits = Vec<(ValueId, ValueId)>;

struct Reduction {
    op: Binary,
    /// The carried total, and all that an iteration makes of it.
    totals: BTreeSet<ValueId>,
    /// What each of those has had folded in.
    terms: BTreeMap<ValueId, ValueId>,
    identity: ValueId,
}

impl Function {
    pub(crate) fn gather_reductions(&mut self) {
        for total in self.values.ids() {
            if let Def::Carried { of, .. } = self.values[total].def
                && self.counter(of).is_some()
            {
                self.gather(total, of, false);
            }
        }
    }

    /// Rounding changes only if `may_round` is set, and each of the total's steps may be regrouped.
    pub(super) fn gather(&mut self, total: ValueId, of: LoopId, may_round: bool) -> Option<()> {
        let (Def::Carried { next, .. }, ty @ (Type::Int(_) | Type::F32 | Type::F64)) =
            (self.values[total].def.clone(), self.values[total].ty)
        else {
            return None;
        };
        let (totals, exits) = self.made_from(total, of)?;
        let op = self.first_op(&totals)?;
        let is_gathered = totals.len() == 2 && self.values[next].region == self.loops[of].body;
        let only_folds = totals.iter().all(|&step| step == total || self.folds(step, op, &totals));
        let may_regroup = ty.is_float() && totals.iter().all(|&step| self.may_move(step));
        let is_exact = !ty.is_float() || totals.iter().all(|&step| !self.is_later_step(step, total));
        if is_gathered || !only_folds || !totals.contains(&next) || !(is_exact || may_round && may_regroup) {
            return None;
        }

        let identity = self.literal(ty, identity(op, ty)?);
        let mut reduction = Reduction { op, totals, terms: BTreeMap::from([(total, identity)]), identity };
        let term = self.term(next, &mut reduction);
        let gathered = self.compute(Op::Binary(op, ty), &[total, term], self.loops[of].body);
        self.set_next(total, gathered);
        self.values[gathered].may_regroup = may_regroup;
        self.is_reordered |= !is_exact;
        // A `do` loop leaves with its last term still to be folded in.
        for (exit, value) in exits.into_iter().filter(|&(_, value)| value != total) {
            let term = self.term(value, &mut reduction);
            let operands = [total, term].map(|value| self.exit(of, value));
            let last = self.compute(Op::Binary(op, ty), &operands, self.around(of));
            self.substitute_everywhere(exit, last);
        }
        Some(())
    }

    /// The associative op with which the loop, and any inside it, fold terms into a total that they do not otherwise read.
    pub(super) fn fold_of(&self, total: ValueId, of: LoopId, ignores_rounding: bool) -> Option<Binary> {
        let (totals, exits) = self.made_from(total, of)?;
        let op = self.first_op(&totals).filter(|&op| identity(op, self.values[total].ty).is_some())?;
        let is_step = |&step: &ValueId| match self.values[step].def {
            Def::Carried { of: owner, .. } if owner == of => step == total && totals.contains(&self.inputs(total)[1]),
            Def::Carried { .. } | Def::Exit { .. } => self.inputs(step).iter().all(|it| totals.contains(it)),
            _ => self.folds(step, op, &totals) && (ignores_rounding || self.may_move(step)),
        };
        (totals.iter().all(is_step) && exits.iter().all(|it| it.1 == total)).then_some(op)
    }

    fn first_op(&self, totals: &BTreeSet<ValueId>) -> Option<Binary> {
        totals
            .iter()
            .find_map(|&step| if let (Op::Binary(op, _), _) = self.computed(step)? { Some(folding(op)) } else { None })
    }

    /// Whether it folds a term into something other than the total that the iteration began with.
    fn is_later_step(&self, step: ValueId, total: ValueId) -> bool {
        matches!(self.computed(step), Some((Op::Binary(..), operands)) if !operands.contains(&total))
    }

    fn may_move(&self, step: ValueId) -> bool {
        self.values[step].may_regroup || !matches!(self.computed(step), Some((Op::Binary(op, _), _)) if op.is_float())
    }

    /// The total and all that is made of it within an iteration, and the exits of those.
    fn made_from(&self, total: ValueId, of: LoopId) -> Option<(BTreeSet<ValueId>, Exits)> {
        let (mut totals, mut open, mut exits) = (BTreeSet::from([total]), vec![total], Vec::new());
        while let Some(value) = open.pop() {
            for user in self.users(value) {
                if self.values[user].def == (Def::Exit { of, value }) {
                    exits.push((user, value));
                } else if totals.insert(user) {
                    open.push(user);
                }
            }
            if totals.len() > MAX_STEPS || self.conditions().any(|condition| condition == value) {
                return None;
            }
        }
        Some((totals, exits))
    }

    /// Whether `step` folds something else into a total with `op`, or chooses between totals.
    fn folds(&self, step: ValueId, op: Binary, totals: &BTreeSet<ValueId>) -> bool {
        let is_total = Vec::from_iter(self.inputs(step).iter().map(|input| totals.contains(input)));
        match (&self.values[step].def, &is_total[..]) {
            (Def::Compute { op: Op::Binary(its_op, _), .. }, [true, false]) if folding(*its_op) == op => true,
            (Def::Compute { op: Op::Binary(its_op, _), .. }, [false, true]) => *its_op == op,
            (Def::Compute { op: Op::Select(_), .. }, [false, true, true]) | (Def::Merge { .. }, [true, true]) => true,
            _ => false,
        }
    }

    /// What `step` would be if the iteration had begun with the identity.
    fn term(&mut self, step: ValueId, reduction: &mut Reduction) -> ValueId {
        if let Some(&term) = reduction.terms.get(&step) {
            return term;
        } else if !reduction.totals.contains(&step) {
            return step;
        }
        let inputs = Vec::from_iter(self.inputs(step).into_iter().map(|input| self.term(input, reduction)));
        self.line = self.values[step].line.clone();
        let term = self.remade(step, &inputs, self.values[step].region, reduction);
        reduction.terms.insert(step, term);
        term
    }

    fn remade(&mut self, step: ValueId, inputs: &[ValueId], region: RegionId, reduction: &Reduction) -> ValueId {
        match (&self.values[step].def, inputs) {
            (&Def::Merge { arms, .. }, &[if_false, if_true]) => self.merge(arms, [if_false, if_true]),
            (&Def::Compute { op: Op::Binary(op, _), .. }, &[identity, other] | &[other, identity])
                if op == reduction.op && identity == reduction.identity =>
            {
                other
            }
            (&Def::Compute { op, .. }, _) => self.compute(op, inputs, region),
            _ => unreachable!("each step folds"),
        }
    }
}

/// The op that joins what two runs of `op` have folded in.
fn folding(op: Binary) -> Binary {
    match op {
        Binary::Sub => Binary::Add,
        Binary::FSub => Binary::FAdd,
        _ => op,
    }
}

/// The value that `op` leaves any other unchanged with, if the op associates but for rounding.
pub(super) fn identity(op: Binary, ty: Type) -> Option<u64> {
    let least = 1 << ty.bits().checked_sub(1)?;
    Some(match op {
        Binary::Add | Binary::Or | Binary::Xor | Binary::UMax => 0,
        Binary::Mul => 1,
        Binary::And | Binary::UMin => u64::MAX,
        Binary::SMax | Binary::FAdd => least,
        Binary::FMul if ty == Type::F32 => 1_f32.to_bits().into(),
        Binary::FMul => 1_f64.to_bits(),
        Binary::SMin => least - 1,
        _ => return None,
    })
}
