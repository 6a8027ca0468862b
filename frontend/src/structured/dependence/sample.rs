//! Trying a formula on small numbers. Most accesses that meet at all do so in a small case, and Z3 is then spared.

use std::ops::Range;

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::formula::{Formula, Term};

const SAMPLES: usize = 2000;
/// The ranges of the unknowns, which samples take in turn.
const RANGES: [Range<i64>; 6] = [0..2, 0..4, -1..3, -1..5, 0..8, 0..24];

pub(super) fn finds_example(formula: &Formula) -> bool {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let types = Vec::from_iter(formula.terms.iter().map(Term::ty));
    let mut values = vec![0; types.len()];
    RANGES.iter().cycle().take(SAMPLES).any(|range| {
        for (id, term) in formula.terms.iter().enumerate() {
            let value = match *term {
                Term::Unknown(Type::Ptr, _) => 4 * random.random_range(range.clone()),
                Term::Unknown(..) => random.random_range(range.clone()),
                Term::Literal(_, number) => number,
                Term::Apply { op, ref operands, .. } => {
                    evaluate(op, [0, 1, 2].map(|position| operands.get(position).map_or(0, |&it| values[it])))
                }
            };
            values[id] = types[id].signed(value as u64);
        }
        formula.facts.iter().all(|&fact| values[fact] != 0)
    })
}

/// The low bits of the op's result, on signed operands. A wrong one could only make two accesses seem to meet.
pub(super) fn evaluate(op: Op, [a, b, c]: [i64; 3]) -> i64 {
    match op {
        Op::Binary(op, ty) => binary(op, ty, a, b),
        Op::Compare(predicate, _) => compare(predicate, a, b).into(),
        Op::Unary(..) => a.wrapping_abs(),
        Op::Cast(Cast::Bits, from, _) => from.truncate(a as u64) as i64,
        Op::Select(_) if a != 0 => b,
        Op::Select(_) => c,
        Op::Address { shift, .. } => a.wrapping_add(b << shift).wrapping_add(c),
        _ => a,
    }
}

fn binary(op: Binary, ty: Type, a: i64, b: i64) -> i64 {
    let [unsigned_a, unsigned_b] = [a, b].map(|number| ty.truncate(number as u64));
    let shift = unsigned_b & if ty.bits() <= 32 { 31 } else { 63 };
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv if b != 0 => a.wrapping_div(b),
        Binary::SRem if b != 0 => a.wrapping_rem(b),
        Binary::UDiv if b != 0 => (unsigned_a / unsigned_b) as i64,
        Binary::URem if b != 0 => (unsigned_a % unsigned_b) as i64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift,
        Binary::LShr => (unsigned_a >> shift) as i64,
        Binary::AShr => a >> shift,
        Binary::SMin => a.min(b),
        Binary::SMax => a.max(b),
        Binary::UMin => unsigned_a.min(unsigned_b) as i64,
        Binary::UMax => unsigned_a.max(unsigned_b) as i64,
        _ => 0,
    }
}

/// Extending the sign keeps the unsigned order too.
fn compare(predicate: Predicate, a: i64, b: i64) -> bool {
    use Predicate::{Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let order = if matches!(predicate, Ult | Ule | Ugt | Uge) { (a as u64).cmp(&(b as u64)) } else { a.cmp(&b) };
    match predicate {
        Eq => order.is_eq(),
        Slt | Ult => order.is_lt(),
        Sle | Ule => order.is_le(),
        Sgt | Ugt => order.is_gt(),
        Sge | Uge => order.is_ge(),
        _ => order.is_ne(),
    }
}
