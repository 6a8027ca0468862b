//! What the integer ops compute, as Z3 terms.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type, Unary};
use loom_solvers::smt::ast::{BV, Bool};

/// The result of an op that computes on integers or pointers alone. Each term is as wide as its type.
///
/// It is what the engines give, other than for a division by zero, on which they stop.
pub fn bit_vector(op: Op, operands: &[BV]) -> Option<BV> {
    if !is_on_integers(op) {
        return None;
    }
    Some(match (op, operands) {
        (Op::Binary(op, _), [a, b]) => binary(op, a, b)?,
        (Op::Unary(Unary::Abs, ty), [a]) => a.bvslt(BV::from_u64(0, ty.bits())).ite(&a.bvneg(), a),
        (Op::Compare(predicate, _), [a, b]) => compare(predicate, a, b)?.ite(&BV::from_u64(1, 1), &BV::from_u64(0, 1)),
        (Op::Cast(Cast::Bits, _, to), [a]) => a.zero_ext(64).extract(to.bits() - 1, 0),
        (Op::Cast(Cast::SExt, _, to), [a]) => a.sign_ext(64).extract(to.bits() - 1, 0),
        (Op::Select(_), [condition, if_true, if_false]) => condition.eq(1).ite(if_true, if_false),
        (Op::Address { index: ty, shift }, [base, index, offset]) => {
            base.bvadd(index.sign_ext(64 - ty.bits()).bvshl(BV::from_u64(shift.into(), 64))).bvadd(offset)
        }
        _ => return None,
    })
}

/// Whether [`bit_vector`] has a term for the op.
pub(crate) fn is_on_integers(op: Op) -> bool {
    let is_integer = |ty| matches!(ty, Type::Int(_) | Type::Ptr);
    match op {
        Op::Binary(_, ty) | Op::Unary(Unary::Abs, ty) | Op::Compare(_, ty) | Op::Select(ty) => is_integer(ty),
        Op::Cast(_, from, to) => is_integer(from) && is_integer(to),
        _ => matches!(op, Op::Address { .. }),
    }
}

fn binary(op: Binary, a: &BV, b: &BV) -> Option<BV> {
    let bits = a.get_size();
    // A shift takes the low five or six bits of its amount.
    let amount = || if bits <= 5 { b.clone() } else { b.bvand(BV::from_u64(if bits <= 32 { 31 } else { 63 }, bits)) };
    Some(match op {
        Binary::Add => a.bvadd(b),
        Binary::Sub => a.bvsub(b),
        Binary::Mul => a.bvmul(b),
        Binary::SDiv => a.bvsdiv(b),
        Binary::UDiv => a.bvudiv(b),
        Binary::SRem => a.bvsrem(b),
        Binary::URem => a.bvurem(b),
        Binary::And => a.bvand(b),
        Binary::Or => a.bvor(b),
        Binary::Xor => a.bvxor(b),
        Binary::Shl => a.bvshl(amount()),
        Binary::LShr => a.bvlshr(amount()),
        Binary::AShr => a.bvashr(amount()),
        Binary::SMin => a.bvsle(b).ite(a, b),
        Binary::SMax => a.bvsle(b).ite(b, a),
        Binary::UMin => a.bvule(b).ite(a, b),
        Binary::UMax => a.bvule(b).ite(b, a),
        _ => return None,
    })
}

fn compare(predicate: Predicate, a: &BV, b: &BV) -> Option<Bool> {
    Some(match predicate {
        Predicate::Eq => a.eq(b),
        Predicate::Ne => a.ne(b),
        Predicate::Slt => a.bvslt(b),
        Predicate::Sle => a.bvsle(b),
        Predicate::Sgt => a.bvsgt(b),
        Predicate::Sge => a.bvsge(b),
        Predicate::Ult => a.bvult(b),
        Predicate::Ule => a.bvule(b),
        Predicate::Ugt => a.bvugt(b),
        Predicate::Uge => a.bvuge(b),
        _ => return None,
    })
}
