//! Building a function with the compiler's own code, and beside it the terms that were asked for.

use loom_model::dataflow::{Binary, Immediate, Op, Type};
use loom_solvers::smt::ast::{BV, Bool};

use super::follows;
use crate::bit_vector;
use crate::structured::{Def, Function, Region, RegionId, ValueId};

/// What the compiler made, and what it was asked for.
#[derive(Clone)]
pub(crate) struct Pair {
    pub(crate) made: ValueId,
    pub(crate) asked: BV,
}

pub(crate) struct Twin {
    pub(crate) function: Function,
    /// That the ops which were promised not to overflow do not.
    pub(crate) promises: Vec<Bool>,
    /// What some carried values are taken to be.
    pub(crate) assumed: Vec<Pair>,
    /// Where ops and branches go, unless another region is named.
    pub(crate) region: RegionId,
    arguments: u32,
}

fn never_overflows(op: Op, operands: &[BV]) -> Bool {
    let Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl, ty) = op else {
        return Bool::from_bool(true);
    };
    let wide = Vec::from_iter(operands.iter().map(|operand| operand.sign_ext(ty.bits())));
    bit_vector(op, &wide).unwrap().eq(bit_vector(op, operands).unwrap().sign_ext(ty.bits()))
}

impl Twin {
    pub(crate) fn new() -> Self {
        let function = Function::new("twin".into());
        Self { function, promises: Vec::new(), assumed: Vec::new(), region: Function::ROOT, arguments: 0 }
    }

    pub(crate) fn any(&mut self, ty: Type) -> Pair {
        let made = self.function.immediate(ty, Immediate::Argument(self.arguments));
        self.arguments += 1;
        Pair { made, asked: self.meaning(made) }
    }

    pub(crate) fn literal(&mut self, ty: Type, number: i64) -> Pair {
        Pair { made: self.function.literal(ty, number as u64), asked: BV::from_i64(number, ty.bits()) }
    }

    pub(crate) fn compute(&mut self, op: Op, operands: &[&Pair], never_wraps: bool) -> Pair {
        self.compute_in(self.region, op, operands, never_wraps)
    }

    pub(crate) fn compute_in(&mut self, region: RegionId, op: Op, operands: &[&Pair], never_wraps: bool) -> Pair {
        let (made, asked): (Vec<_>, Vec<_>) = operands.iter().map(|it| (it.made, it.asked.clone())).unzip();
        self.promises.extend(never_wraps.then(|| never_overflows(op, &asked)));
        let made = self.function.compute_promising(op, &made, region, never_wraps);
        Pair { made, asked: bit_vector(op, &asked).unwrap() }
    }

    pub(crate) fn element(&mut self, base: &Pair, index: &Pair, stride: i64) -> Pair {
        let bytes = index.asked.sign_ext(64 - index.asked.get_size()).bvmul(BV::from_i64(stride, 64));
        let made = self.function.element(base.made, index.made, stride as u64, Function::ROOT);
        Pair { made, asked: base.asked.bvadd(bytes) }
    }

    /// The result of a branch on `condition`. The false lane comes first.
    pub(crate) fn merge(&mut self, condition: &Pair, lanes: [&Pair; 2]) -> Pair {
        let arms = [false, true].map(|taken| self.function.arm(self.region, condition.made, taken));
        let made = self.function.merge(arms, lanes.map(|lane| lane.made));
        Pair { made, asked: condition.asked.eq(1).ite(&lanes[1].asked, &lanes[0].asked) }
    }

    /// What a value of the function computes. Arguments, and carried values that are not assumed, may be anything.
    pub(crate) fn meaning(&self, value: ValueId) -> BV {
        let bits = self.function.values[value].ty.bits();
        match self.function.values[value].def {
            Def::Immediate(Immediate::Literal(literal)) => BV::from_u64(literal, bits),
            Def::Immediate(Immediate::Argument(index)) => BV::new_const(format!("argument{index}"), bits),
            Def::Compute { op, .. } => bit_vector(op, &self.operands(value)).unwrap(),
            Def::Merge { arms, lanes } => self.runs(arms[1]).ite(&self.meaning(lanes[1]), &self.meaning(lanes[0])),
            _ if let Some(known) = self.assumed.iter().find(|it| it.made == value) => known.asked.clone(),
            _ => BV::new_const(format!("{value:?}"), bits),
        }
    }

    fn operands(&self, value: ValueId) -> Vec<BV> {
        self.function.inputs(value).into_iter().map(|operand| self.meaning(operand)).collect()
    }

    pub(crate) fn runs(&self, region: RegionId) -> Bool {
        let conditions = self.function.ancestors(region).filter_map(|region| match self.function.regions[region] {
            Region::Arm { condition, taken, .. } => Some(self.meaning(condition).eq(u64::from(taken))),
            _ => None,
        });
        Bool::and(&Vec::from_iter(conditions))
    }

    /// Whether what was made equals what was asked for, and promises no more than was promised.
    pub(crate) fn agrees(&self, pair: &Pair) -> bool {
        let mut claims = vec![self.meaning(pair.made).eq(&pair.asked)];
        let mut open = vec![pair.made];
        while let Some(value) = open.pop() {
            if let Def::Compute { op, never_wraps, ref operands } = self.function.values[value].def {
                claims.extend(never_wraps.then(|| never_overflows(op, &self.operands(value))));
                open.extend(operands);
            }
        }
        claims.iter().all(|claim| self.promises.contains(claim) || follows(&self.promises, claim))
    }
}
