//! Trying a formula on small numbers. Most accesses that meet at all do so in a small case, and Z3 is then spared.

use std::ops::Range;

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::formula::{Formula, Term};

/// The ranges of the unknowns, one for each search.
const RANGES: [Range<i64>; 6] = [0..4, -1..3, 0..2, -1..6, 0..12, 0..32];
const STEPS: usize = 300;

/// Each search draws one unknown anew at a time, and keeps the draw unless fewer facts are then true.
pub(super) fn finds_example(formula: &Formula) -> bool {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let types = Vec::from_iter(formula.terms.iter().map(Term::ty));
    let unknowns = Vec::from_iter((0..types.len()).filter(|&id| matches!(formula.terms[id], Term::Unknown(..))));
    RANGES.iter().any(|range| {
        let mut values = vec![0; types.len()];
        let mut least_false = false_facts(formula, &types, &mut values);
        for _ in 0..STEPS {
            let Some(&unknown) = unknowns.choose(&mut random).filter(|_| least_false > 0) else { break };
            let scale = if types[unknown] == Type::Ptr { 4 } else { 1 };
            let old = std::mem::replace(&mut values[unknown], scale * random.random_range(range.clone()));
            match false_facts(formula, &types, &mut values) {
                count if count <= least_false => least_false = count,
                _ => values[unknown] = old,
            }
        }
        least_false == 0
    })
}

/// Works out the other terms from the unknowns.
fn false_facts(formula: &Formula, types: &[Type], values: &mut [i64]) -> usize {
    for (id, term) in formula.terms.iter().enumerate() {
        let value = match *term {
            Term::Unknown(..) => values[id],
            Term::Literal(_, number) => number,
            Term::Apply { op, ref operands, .. } => {
                evaluate(op, [0, 1, 2].map(|position| operands.get(position).map_or(0, |&it| values[it])))
            }
        };
        values[id] = types[id].signed(value as u64);
    }
    formula.facts.iter().filter(|&&fact| values[fact] == 0).count()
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
