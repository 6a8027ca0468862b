//! What the pure ops compute. Results are those of the native program, bit for bit.
//!
//! Where C leaves a result undefined, as for too long a shift, it is what x86-64 gives: programs do rely on that.

use std::cmp::Ordering::{Equal, Greater, Less};

use loom_model::dataflow::{Binary, Cast, Predicate, Type, Unary};

use crate::libm;

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

/// Exact, since every `f32` is an `f64`.
pub(crate) fn widened(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { single(bits).into() } else { f64::from_bits(bits) }
}

/// An `f64` has over twice the digits, so rounding its sum, product, quotient or root of `f32`s again is exact.
fn rounded(ty: Type, number: f64) -> u64 {
    if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() }
}

/// `None` for a division by zero.
#[inline(always)]
pub(crate) fn binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let float = |op: fn(f64, f64) -> f64| rounded(ty, op(widened(ty, a), widened(ty, b)));
    Some(ty.truncate(match op {
        Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem if b == 0 => return None,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Binary::UDiv => a / b,
        Binary::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Binary::URem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift_amount(ty, b),
        Binary::LShr => a >> shift_amount(ty, b),
        Binary::AShr => (signed_a >> shift_amount(ty, b)) as u64,
        Binary::SMin => signed_a.min(signed_b) as u64,
        Binary::SMax => signed_a.max(signed_b) as u64,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::FAdd => float(|a, b| a + b),
        Binary::FSub => float(|a, b| a - b),
        Binary::FMul => float(|a, b| a * b),
        Binary::FDiv => float(|a, b| a / b),
        Binary::FRem => float(|a, b| a % b),
        Binary::FMin => float(|a, b| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() { a } else { b }),
        Binary::FMax => float(|a, b| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_gt() { a } else { b }),
        Binary::CopySign => a & !sign(ty) | b & sign(ty),
        Binary::Pow if ty == Type::F32 => single(a).powf(single(b)).to_bits().into(),
        Binary::Pow => float(f64::powf),
        Binary::Atan2 if ty == Type::F32 => single(a).atan2(single(b)).to_bits().into(),
        Binary::Atan2 => float(f64::atan2),
    }))
}

/// The low five or six bits, as x86 and RISC-V take them. The common rotate by zero relies on it.
fn shift_amount(ty: Type, amount: u64) -> u64 {
    amount & if ty.bits() <= 32 { 31 } else { 63 }
}

fn sign(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

pub(crate) fn unary(op: Unary, ty: Type, a: u64) -> u64 {
    let (spare, exactly) = (64 - ty.bits(), |op: fn(f64) -> f64| rounded(ty, op(widened(ty, a))));
    match op {
        Unary::Abs => ty.truncate(ty.signed(a).unsigned_abs()),
        Unary::Ctpop => a.count_ones().into(),
        Unary::Ctlz => (a.leading_zeros() - spare).into(),
        Unary::Cttz => a.trailing_zeros().min(ty.bits()).into(),
        Unary::Bswap => a.swap_bytes() >> spare,
        Unary::BitReverse => a.reverse_bits() >> spare,
        Unary::FNeg => a ^ sign(ty),
        Unary::FAbs => a & !sign(ty),
        Unary::Sqrt => exactly(f64::sqrt),
        Unary::Floor => exactly(f64::floor),
        Unary::Ceil => exactly(f64::ceil),
        Unary::Trunc => exactly(f64::trunc),
        Unary::Round => exactly(f64::round),
        Unary::RoundEven => exactly(f64::round_ties_even),
        _ => libm::call(op, ty, a),
    }
}

#[inline]
pub(crate) fn compare(predicate: Predicate, ty: Type, a: u64, b: u64) -> bool {
    use Predicate::*;
    let order = match predicate {
        _ if ty.is_float() => widened(ty, a).partial_cmp(&widened(ty, b)),
        Slt | Sle | Sgt | Sge => Some(ty.signed(a).cmp(&ty.signed(b))),
        _ => Some(a.cmp(&b)),
    };
    match order {
        Some(Less) => matches!(predicate, Ne | Slt | Sle | Ult | Ule | One | Olt | Ole | Ord | Une),
        Some(Equal) => matches!(predicate, Eq | Sle | Sge | Ule | Uge | Oeq | Ole | Oge | Ord | Ueq),
        Some(Greater) => matches!(predicate, Ne | Sgt | Sge | Ugt | Uge | One | Ogt | Oge | Ord | Une),
        None => matches!(predicate, Ult | Ule | Ugt | Uge | Ueq | Une | Uno),
    }
}

pub(crate) fn cast(cast: Cast, from: Type, to: Type, a: u64) -> u64 {
    to.truncate(match (cast, to) {
        (Cast::Bits, _) => a,
        (Cast::SExt, _) => from.signed(a) as u64,
        // Going through `f64` would round a wide integer twice.
        (Cast::SIToFP, Type::F32) => (from.signed(a) as f32).to_bits().into(),
        (Cast::UIToFP, Type::F32) => (a as f32).to_bits().into(),
        (Cast::SIToFP, _) => (from.signed(a) as f64).to_bits(),
        (Cast::UIToFP, _) => (a as f64).to_bits(),
        (Cast::FPToUI, Type::Int(64)) if widened(from, a) >= 0.0 => widened(from, a) as u64,
        (Cast::FPToSI, Type::Int(..=32)) | (Cast::FPToUI, Type::Int(..32)) => toward_zero(widened(from, a), 32),
        (Cast::FPToSI | Cast::FPToUI, _) => toward_zero(widened(from, a), 64),
        (Cast::FPToFP, _) => rounded(to, widened(from, a)),
    })
}

/// A signed integer of this width, which is the least one if `number` is out of range.
fn toward_zero(number: f64, bits: u32) -> u64 {
    let least = i64::MIN >> (64 - bits);
    (if number.abs() < -(least as f64) { number as i64 } else { least }) as u64
}
