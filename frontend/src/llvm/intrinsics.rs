//! LLVM's intrinsics and the C library's mathematics: each as one op, or spelled out in a few.

use inkwell::FloatPredicate;
use inkwell::IntPredicate::{EQ, NE, SLT, UGT, ULT};
use inkwell::values::{BasicValueEnum, InstructionValue};
use loom_model::Error;
use loom_model::dataflow::{Op, Type};
use loom_model::fabric::Opcode;
use melior::ir::Value;

use super::inspect::called;
use super::translate::{Translator, key, scalar};
use super::{library, raw, source_name, variables};

/// Calls that only inform the optimiser.
const HINTS: [&str; 4] = ["llvm.assume", "llvm.experimental.noalias.", "llvm.prefetch", "llvm.invariant."];

/// The ops whose names are not `math.` and the function's.
const RENAMED: [(&str, &str); 14] = [
    ("smin", "arith.minsi"),
    ("smax", "arith.maxsi"),
    ("umin", "arith.minui"),
    ("umax", "arith.maxui"),
    ("minimumnum", "arith.minnumf"),
    ("maximumnum", "arith.maxnumf"),
    ("abs", "math.absi"),
    ("fabs", "math.absf"),
    ("fmod", "arith.remf"),
    ("pow", "math.powf"),
    ("rint", "math.roundeven"),
    ("nearbyint", "math.roundeven"),
    ("bswap", "llvm.intr.bswap"),
    ("bitreverse", "llvm.intr.bitreverse"),
];

pub(super) enum Builtin {
    Hint,
    /// A loop takes its place before the kernel is translated.
    Expanded,
    /// Its name, and how many of the arguments it takes.
    Op(String, usize),
    /// `lround` and `lrint`, with the op that rounds.
    ToInteger(&'static str),
    FloatClass,
    /// `fmaf`. That of doubles would need a wider type.
    FusedSingles,
    FunnelShift {
        is_left: bool,
    },
    Saturating(Arithmetic),
    WithOverflow(Arithmetic),
}

#[derive(Clone, Copy)]
pub(super) struct Arithmetic {
    op: &'static str,
    is_signed: bool,
}

impl Builtin {
    pub(super) fn of(call: InstructionValue) -> Result<Self, Error> {
        let callee = called(call).ok_or_else(|| Error::unsupported("an indirect call, or inline assembly"))?;
        let name = source_name(callee);
        let words = Vec::from_iter(name.strip_prefix("llvm.").into_iter().flat_map(|it| it.split('.')));
        let arithmetic = |word: &str| {
            let op = ["arith.addi", "arith.subi", "arith.muli"].into_iter().find(|op| op[6..9] == word[1..])?;
            Some(Arithmetic { op, is_signed: word.starts_with('s') })
        };
        let known = match words[..] {
            _ if HINTS.iter().any(|hint| name.starts_with(hint)) || variables::is_mark(callee) => Some(Self::Hint),
            _ if library::is_expanded(&name) => Some(Self::Expanded),
            ["is", "fpclass", ..] => Some(Self::FloatClass),
            ["fma", "f32"] => Some(Self::FusedSingles),
            [word @ ("fshl" | "fshr"), ..] => Some(Self::FunnelShift { is_left: word == "fshl" }),
            ["lround" | "llround", ..] => Some(Self::ToInteger("math.round")),
            ["lrint" | "llrint", ..] => Some(Self::ToInteger("math.roundeven")),
            [word, "sat", ..] => arithmetic(word).map(Self::Saturating),
            [word, "with", "overflow", ..] => arithmetic(word).map(Self::WithOverflow),
            [word, ..] => Self::plain(word, call),
            [] => match scalar(call.get_type()) {
                Ok(Type::F32) => name.strip_suffix('f').and_then(|it| Self::plain(it, call)),
                Ok(Type::F64) => Self::plain(&name, call),
                _ => None,
            },
        };
        known.ok_or_else(|| {
            Error::unsupported(match words.first().copied() {
                Some("stacksave") => "an array whose size is not a constant".into(),
                Some("threadlocal") => "a thread-local variable".into(),
                Some(builtin) => format!("the built-in function `{builtin}`"),
                None => format!("a call to `{name}`"),
            })
        })
    }

    fn plain(function: &str, call: InstructionValue) -> Option<Self> {
        let name = RENAMED.iter().find(|it| it.0 == function).map_or(format!("math.{function}"), |it| it.1.into());
        let count = if matches!(Opcode::arithmetic(&name, Type::I64)?, Op::Binary(..)) { 2 } else { 1 };
        let alike = raw::value_operands(call)
            .take_while(|(_, it)| raw::result(call).is_some_and(|result| result.get_type() == it.get_type()));
        (alike.count() >= count).then_some(Self::Op(name, count))
    }
}

impl<'l, 'm, 'b> Translator<'l, 'm, 'b> {
    pub(super) fn call(&mut self, call: InstructionValue<'l>) -> Result<Option<Value<'m, 'b>>, Error> {
        let builtin = match Builtin::of(call)? {
            Builtin::Hint => return Ok(None),
            Builtin::Expanded => {
                return Err(Error::unsupported("a volatile copy, or a library function of an unusual type"));
            }
            builtin => builtin,
        };
        let mut arguments = raw::operands(call);
        arguments.pop();
        let ty = scalar(arguments[0].get_type())?;
        let values = arguments.iter().map(|&it| self.value(it)).collect::<Result<Vec<_>, _>>()?;
        Ok(Some(match builtin {
            Builtin::Op(name, count) => self.cursor.value(&name, &values[..count], ty, &[]),
            Builtin::ToInteger(rounding) => {
                let rounded = self.cursor.value(rounding, &values, ty, &[]);
                self.cursor.value("arith.fptosi", &[rounded], scalar(call.get_type())?, &[])
            }
            Builtin::FloatClass => self.float_class(ty, values[0], arguments[1])?,
            Builtin::FusedSingles => self.fused_singles(&values),
            Builtin::FunnelShift { is_left } => self.funnel_shift(ty, &values, is_left),
            Builtin::Saturating(arithmetic) => self.saturating(arithmetic, ty, [values[0], values[1]]),
            Builtin::WithOverflow(arithmetic) => {
                let pair = self.with_overflow(arithmetic, ty, [values[0], values[1]]);
                self.pairs.insert(key(call), pair);
                return Ok(None);
            }
            Builtin::Hint | Builtin::Expanded => unreachable!("these have returned"),
        }))
    }

    /// The result or the flag of arithmetic with overflow.
    pub(super) fn field(&mut self, extraction: InstructionValue<'l>) -> Result<Value<'m, 'b>, Error> {
        let pair = self.pairs.get(&key(raw::operands(extraction)[0]));
        let pair = pair.ok_or_else(|| Error::unsupported("a struct or array as a value"))?;
        Ok(pair[usize::from(extraction.get_indices() == [1])])
    }

    /// `isnan`, `isinf` and `isfinite`, as comparisons of the magnitude with infinity.
    fn float_class(&self, ty: Type, number: Value<'m, 'b>, classes: BasicValueEnum) -> Result<Value<'m, 'b>, Error> {
        let predicate = match classes.into_int_value().get_zero_extended_constant() {
            Some(0x003) => FloatPredicate::UNO,
            Some(0x204) => FloatPredicate::OEQ,
            Some(0x1f8) => FloatPredicate::ONE,
            _ => return Err(Error::unsupported("a test of a float's class other than `isnan`, `isinf` or `isfinite`")),
        };
        let infinity = if ty == Type::F32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() };
        let magnitude = self.cursor.value("math.absf", &[number], ty, &[]);
        Ok(self.compare_floats(predicate, magnitude, self.cursor.constant(ty, infinity)))
    }

    /// The product is exact as a double. If the sum is not, it goes to the odd neighbour, which then rounds as the exact one would.
    fn fused_singles(&self, operands: &[Value<'m, 'b>]) -> Value<'m, 'b> {
        let [float, word] =
            [Type::F64, Type::I64].map(|ty| move |name, operands: &[_]| self.cursor.value(name, operands, ty, &[]));
        let [a, b, c] = [0, 1, 2].map(|it| float("arith.extf", &[operands[it]]));
        let (product, minus) = (float("arith.mulf", &[a, b]), |x, y| float("arith.subf", &[x, y]));
        let sum = float("arith.addf", &[product, c]);
        let taken = minus(sum, product);
        let error = float("arith.addf", &[minus(product, minus(sum, taken)), minus(c, taken)]);
        let [bits, error_bits] = [sum, error].map(|it| word("arith.bitcast", &[it]));
        let [one, top] = [1, 63].map(|it| self.cursor.constant(Type::I64, it));
        let is_too_far = word("arith.shrui", &[word("arith.xori", &[bits, error_bits]), top]);
        let odd = float("arith.bitcast", &[word("arith.ori", &[word("arith.subi", &[bits, is_too_far]), one])]);
        let is_inexact = self.compare_floats(FloatPredicate::ONE, error, self.cursor.constant(Type::F64, 0));
        self.cursor.value("llvm.fptrunc", &[float("arith.select", &[is_inexact, odd, sum])], Type::F32, &[])
    }

    fn funnel_shift(&self, ty: Type, operands: &[Value<'m, 'b>], is_left: bool) -> Value<'m, 'b> {
        let op = |name, operands: &[_]| self.cursor.value(name, operands, ty, &[]);
        let [zero, width] = [0, ty.bits().into()].map(|it| self.cursor.constant(ty, it));
        let amount = op("arith.remui", &[operands[2], width]);
        let rest = op("arith.subi", &[width, amount]);
        let (up, down) = if is_left { (amount, rest) } else { (rest, amount) };
        let both = op("arith.ori", &[op("arith.shli", &[operands[0], up]), op("arith.shrui", &[operands[1], down])]);
        op("arith.select", &[self.compare(EQ, amount, zero), operands[usize::from(!is_left)], both])
    }

    fn saturating(&self, arithmetic: Arithmetic, ty: Type, [a, b]: [Value<'m, 'b>; 2]) -> Value<'m, 'b> {
        let op = |name, operands: &[_]| self.cursor.value(name, operands, ty, &[]);
        let (constant, ones) = (|bits| self.cursor.constant(ty, bits), ty.truncate(u64::MAX));
        let [wrapped, overflows] = self.with_overflow(arithmetic, ty, [a, b]);
        let limit = match (arithmetic.is_signed, arithmetic.op) {
            // A signed sum or difference overflows towards the sign of its first operand.
            (true, _) => {
                op("arith.xori", &[op("arith.shrsi", &[a, constant((ty.bits() - 1).into())]), constant(ones >> 1)])
            }
            (false, "arith.subi") => constant(0),
            (false, _) => constant(ones),
        };
        op("arith.select", &[overflows, limit, wrapped])
    }

    fn with_overflow(
        &self,
        Arithmetic { op: name, is_signed }: Arithmetic,
        ty: Type,
        [a, b]: [Value<'m, 'b>; 2],
    ) -> [Value<'m, 'b>; 2] {
        let op = |name, operands: &[_]| self.cursor.value(name, operands, ty, &[]);
        let (wrapped, zero) = (op(name, &[a, b]), self.cursor.constant(ty, 0));
        let differ = |x, y| op("arith.xori", &[x, y]);
        let overflows = match (name, is_signed) {
            ("arith.addi", false) => self.compare(ULT, wrapped, a),
            ("arith.subi", false) => self.compare(ULT, a, b),
            ("arith.addi", true) => {
                self.compare(SLT, op("arith.andi", &[differ(wrapped, a), differ(wrapped, b)]), zero)
            }
            ("arith.subi", true) => self.compare(SLT, op("arith.andi", &[differ(wrapped, a), differ(a, b)]), zero),
            _ if ty.bits() <= 32 => {
                let widen = |it| {
                    self.cursor.value(if is_signed { "arith.extsi" } else { "arith.extui" }, &[it], Type::I64, &[])
                };
                self.compare(NE, self.cursor.value(name, &[widen(a), widen(b)], Type::I64, &[]), widen(wrapped))
            }
            // There is no wider type, so the magnitudes are held against a quotient.
            _ => {
                let [one, ones] = [1, ty.truncate(u64::MAX)].map(|it| self.cursor.constant(ty, it));
                let sign = op("arith.shrui", &[differ(a, b), self.cursor.constant(ty, (ty.bits() - 1).into())]);
                let most = if is_signed { op("arith.addi", &[op("arith.shrui", &[ones, one]), sign]) } else { ones };
                let [a, b] = [a, b].map(|it| if is_signed { op("math.absi", &[it]) } else { it });
                let is_over = self.compare(UGT, b, op("arith.divui", &[most, op("arith.maxui", &[a, one])]));
                self.cursor.value("arith.andi", &[is_over, self.compare(NE, a, zero)], Type::BOOL, &[])
            }
        };
        [wrapped, overflows]
    }
}
