//! The ops of `arith` and `math` on scalars. Floats are rounded to their type after each.

use half::{bf16, f16};

use crate::tiles::ir::{Op, Scalar};

/// One op, at its types.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    function: Function,
    operand: Scalar,
    result: Scalar,
}

#[derive(Clone, Copy)]
enum Function {
    /// None is a division by zero.
    Signed(fn(i64, i64) -> Option<i64>),
    Unsigned(fn(u64, u64) -> Option<u64>),
    Real(fn(f64, f64) -> f64),
    Fma,
    CompareIntegers(i64),
    CompareReals(i64),
    ToReal {
        is_signed: bool,
    },
    ToInteger {
        is_signed: bool,
    },
    Bitcast,
    Select,
}

pub(crate) fn wrapped(value: i64, bits: u32) -> u64 {
    ((value << (64 - bits)) >> (64 - bits)) as u64
}

#[inline]
pub(crate) fn from_float(value: f64, ty: Scalar) -> u64 {
    match ty {
        Scalar::Int(bits) => wrapped(value as i64, bits),
        Scalar::F16 => f16::from_f64(value).to_f64().to_bits(),
        Scalar::Bf16 => bf16::from_f64(value).to_f64().to_bits(),
        Scalar::F32 => f64::from(value as f32).to_bits(),
        Scalar::F64 => value.to_bits(),
    }
}

/// The value whose bits in memory these are.
pub(super) fn from_encoding(bits: u64, ty: Scalar) -> u64 {
    match ty {
        Scalar::Int(width) => wrapped(bits as i64, width),
        Scalar::F16 => f16::from_bits(bits as u16).to_f64().to_bits(),
        Scalar::Bf16 => bf16::from_bits(bits as u16).to_f64().to_bits(),
        Scalar::F32 => f64::from(f32::from_bits(bits as u32)).to_bits(),
        Scalar::F64 => bits,
    }
}

fn encoding(value: u64, ty: Scalar) -> u64 {
    match ty {
        Scalar::Int(_) | Scalar::F64 => value,
        Scalar::F16 => f16::from_f64(f64::from_bits(value)).to_bits().into(),
        Scalar::Bf16 => bf16::from_f64(f64::from_bits(value)).to_bits().into(),
        Scalar::F32 => (f64::from_bits(value) as f32).to_bits().into(),
    }
}

fn function(op: &Op) -> Option<Function> {
    use Function::{Real, Signed, Unsigned};
    Some(match op.name.strip_prefix("arith.").or(op.name.strip_prefix("math."))? {
        "addi" => Signed(|a, b| Some(a.wrapping_add(b))),
        "subi" => Signed(|a, b| Some(a.wrapping_sub(b))),
        "muli" => Signed(|a, b| Some(a.wrapping_mul(b))),
        "divsi" => Signed(i64::checked_div),
        "remsi" => Signed(i64::checked_rem),
        "floordivsi" => Signed(|a, b| Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))),
        "ceildivsi" => Signed(|a, b| Some(a.checked_div(b)? + i64::from(a % b != 0 && (a < 0) == (b < 0)))),
        "andi" => Signed(|a, b| Some(a & b)),
        "ori" => Signed(|a, b| Some(a | b)),
        "xori" => Signed(|a, b| Some(a ^ b)),
        "shli" => Signed(|a, b| Some(a.wrapping_shl(b as u32))),
        "shrsi" => Signed(|a, b| Some(a.wrapping_shr(b as u32))),
        "maxsi" => Signed(|a, b| Some(a.max(b))),
        "minsi" => Signed(|a, b| Some(a.min(b))),
        "absi" => Signed(|a, _| Some(a.wrapping_abs())),
        "extsi" | "trunci" | "index_cast" => Signed(|a, _| Some(a)),
        "divui" => Unsigned(u64::checked_div),
        "remui" => Unsigned(u64::checked_rem),
        "ceildivui" => Unsigned(|a, b| (b > 0).then(|| a.div_ceil(b))),
        "shrui" => Unsigned(|a, b| Some(a.wrapping_shr(b as u32))),
        "maxui" => Unsigned(|a, b| Some(a.max(b))),
        "minui" => Unsigned(|a, b| Some(a.min(b))),
        "extui" | "index_castui" => Unsigned(|a, _| Some(a)),
        "addf" => Real(|a, b| a + b),
        "subf" => Real(|a, b| a - b),
        "mulf" => Real(|a, b| a * b),
        "divf" => Real(|a, b| a / b),
        "remf" => Real(|a, b| a % b),
        "negf" => Real(|a, _| -a),
        "maxnumf" => Real(f64::max),
        "minnumf" => Real(f64::min),
        "maximumf" => Real(libm::fmaximum),
        "minimumf" => Real(libm::fminimum),
        "extf" | "truncf" => Real(|a, _| a),
        "absf" => Real(|a, _| a.abs()),
        "copysign" => Real(f64::copysign),
        "floor" => Real(|a, _| a.floor()),
        "ceil" => Real(|a, _| a.ceil()),
        "round" => Real(|a, _| a.round()),
        "sqrt" => Real(|a, _| a.sqrt()),
        "rsqrt" => Real(|a, _| a.sqrt().recip()),
        "exp" => Real(|a, _| libm::exp(a)),
        "exp2" => Real(|a, _| libm::exp2(a)),
        "log" => Real(|a, _| libm::log(a)),
        "log2" => Real(|a, _| libm::log2(a)),
        "sin" => Real(|a, _| libm::sin(a)),
        "cos" => Real(|a, _| libm::cos(a)),
        "tanh" => Real(|a, _| libm::tanh(a)),
        "erf" => Real(|a, _| libm::erf(a)),
        "powf" => Real(libm::pow),
        "fma" => Function::Fma,
        "cmpi" => Function::CompareIntegers(op.integer("predicate")?),
        "cmpf" => Function::CompareReals(op.integer("predicate")?),
        name @ ("sitofp" | "uitofp") => Function::ToReal { is_signed: name == "sitofp" },
        name @ ("fptosi" | "fptoui") => Function::ToInteger { is_signed: name == "fptosi" },
        "bitcast" => Function::Bitcast,
        "select" => Function::Select,
        _ => return None,
    })
}

impl Arithmetic {
    pub(crate) fn of(op: &Op) -> Option<Self> {
        Some(Self {
            function: function(op)?,
            operand: op.operands.first()?.ty().scalar?,
            result: op.results.first()?.ty().scalar?,
        })
    }

    /// None if it divides by zero.
    #[inline]
    pub(crate) fn apply(self, [a, b, c]: [u64; 3]) -> Option<u64> {
        let unsigned = |value: u64| value & (u64::MAX >> (64 - self.operand.bits()));
        let (real, integer) = (f64::from_bits, |value: i64| wrapped(value, self.result.bits()));
        Some(match self.function {
            Function::Signed(function) => integer(function(a as i64, b as i64)?),
            Function::Unsigned(function) => integer(function(unsigned(a), unsigned(b))? as i64),
            Function::Real(function) => from_float(function(real(a), real(b)), self.result),
            Function::Fma => from_float(real(a).mul_add(real(b), real(c)), self.result),
            Function::CompareIntegers(predicate) => {
                let order = if predicate < 6 { (a as i64).cmp(&(b as i64)) } else { unsigned(a).cmp(&unsigned(b)) };
                let holds = [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()];
                integer(holds[if predicate < 6 { predicate } else { predicate - 4 } as usize % 6].into())
            }
            Function::CompareReals(predicate) => {
                let ordered =
                    |it: std::cmp::Ordering| [it.is_eq(), it.is_gt(), it.is_ge(), it.is_lt(), it.is_le(), it.is_ne()];
                integer(i64::from(match (predicate, real(a).partial_cmp(&real(b))) {
                    (0, _) | (14, Some(_)) | (..=7, None) => false,
                    (7 | 15, _) | (_, None) => true,
                    (_, Some(order)) => ordered(order)[(predicate as usize - 1) % 7 % 6],
                }))
            }
            Function::ToReal { is_signed } => {
                from_float(if is_signed { a as i64 as f64 } else { unsigned(a) as f64 }, self.result)
            }
            Function::ToInteger { is_signed } => {
                integer(if is_signed { real(a) as i64 } else { real(a) as u64 as i64 })
            }
            Function::Bitcast => from_encoding(encoding(a, self.operand), self.result),
            Function::Select => {
                if a != 0 {
                    b
                } else {
                    c
                }
            }
        })
    }
}
