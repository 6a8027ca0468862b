//! Whether what a loop carries can be shared among workers, and how their totals then become one.

use loom_model::dataflow::{Binary, Factors, Op, Predicate, Type};

use super::reductions::identity;
use super::{Counter, Def, Function, LoopId, RegionId, ValueId};

#[derive(Clone, Copy)]
pub(super) enum Combiner {
    /// Each worker but the first starts from the identity.
    Fold(Binary, u64),
    /// Each starts from the first value, and its total is then taken as one more term.
    Pick { term: ValueId },
}

impl Function {
    /// One for each carried value, or none for one worker.
    pub(super) fn combiners(
        &mut self,
        of: LoopId,
        counter: Counter,
        factors: Factors,
    ) -> Result<Vec<Combiner>, String> {
        let carried = if factors.parallel > 1 { self.carried(of, counter) } else { Vec::new() };
        carried.iter().for_each(|&total| _ = self.gather(total, of, true));
        self.forget_unused();
        let combiner = |total: ValueId| {
            let name = self.variable(total).map_or("a value".into(), |name| format!("`{name}`"));
            match self.combiner(total, of) {
                None if self.values[total].ty == Type::None => Err("its iterations may touch the same memory".into()),
                None if self.fold_of(total, of, true).is_some() => {
                    Err(format!("{name} would be rounded differently, which only LOOM_REDUCE allows"))
                }
                None => Err(format!("each iteration needs {name} from the one before")),
                Some(combiner) => Ok(combiner),
            }
        };
        carried.into_iter().map(combiner).collect()
    }

    fn combiner(&self, total: ValueId, of: LoopId) -> Option<Combiner> {
        if let Some(op) = self.fold_of(total, of, false) {
            return Some(Combiner::Fold(op, identity(op, self.values[total].ty)?));
        }
        let next = self.inputs(total)[1];
        let is_exit = |it: &ValueId| self.values[*it].def == Def::Exit { of, value: total };
        let users = Vec::from_iter(self.users(total).into_iter().filter(|it| !is_exit(it)));
        let steers = |value| self.conditions().any(|it| it == value);
        if self.users(next) != [total]
            || self.values[next].region != self.loops[of].body
            || steers(total)
            || steers(next)
        {
            return None;
        }
        match self.computed(next)? {
            (_, &[.., left, right]) if (left == total) == (right == total) => None,
            (Op::Binary(Binary::FMin | Binary::FMax, _), &[left, right]) if users == [next] => {
                Some(Combiner::Pick { term: if left == total { right } else { left } })
            }
            (Op::Select(_), &[test, if_true, if_false]) => {
                use Predicate::{Oge, Ogt, Ole, Olt};
                let (Op::Compare(predicate @ (Olt | Ogt | Ole | Oge), _), sides) = self.computed(test)? else {
                    return None;
                };
                let term = if if_true == total { if_false } else { if_true };
                // A NaN is then passed over and the first of equals wins, as long as the workers are in order.
                let is_exact = if_false == total && matches!(predicate, Olt | Ogt) && !self.is_interleaved(of);
                let is_private = users.len() == 2 && self.users(test) == [next] && !steers(test);
                let is_extreme = sides == [term, total] || sides == [total, term];
                (is_private && is_extreme && (is_exact || self.values[test].may_regroup))
                    .then_some(Combiner::Pick { term })
            }
            _ => None,
        }
    }

    pub(super) fn combine_all(
        &mut self,
        carried: &[ValueId],
        combiners: &[Combiner],
        earlier: Vec<ValueId>,
        later: Vec<ValueId>,
        region: RegionId,
    ) -> Vec<ValueId> {
        (0..carried.len())
            .map(|at| self.combine(carried[at], combiners[at], [earlier[at], later[at]], region))
            .collect()
    }

    pub(super) fn combine(
        &mut self,
        total: ValueId,
        combiner: Combiner,
        totals: [ValueId; 2],
        region: RegionId,
    ) -> ValueId {
        let (Def::Carried { of, next, .. }, ty) = (self.values[total].def.clone(), self.values[total].ty) else {
            unreachable!("a total is carried")
        };
        match combiner {
            Combiner::Fold(op, _) => {
                let both = self.compute(Op::Binary(op, ty), &totals, region);
                self.values[both].may_regroup = ty.is_float();
                self.is_reordered |= ty.is_float();
                both
            }
            Combiner::Pick { term } => {
                let mut copier = self.iteration_in(of, region);
                copier.values.extend([total, term].into_iter().zip(totals));
                copier.copy(next)
            }
        }
    }
}
