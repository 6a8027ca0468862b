//! The operators of the library, and how each op is set on one. The modules' own files say what their modes mean.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type, Unary};

use super::module::Instance;
use super::signal::Signal;

/// The black boxes, in the order of `loom_library_function`'s modes. Each has its name in C.
pub(crate) const LIBRARY_FUNCTIONS: [&str; 21] = [
    "fmod", "pow", "atan2", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin",
    "acos", "atan", "sinh", "cosh", "tanh", "cbrt", "erf",
];

/// In the order of `loom_op`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Rule {
    #[expect(dead_code, reason = "it is what an op is until it is set")]
    Off,
    Compute,
    Select,
    Constant,
    Mux,
    Gate,
    Demux,
    Carry,
    Invariant,
    Repeat,
    Accumulate,
    Drain,
    Stream,
}

/// Each is the library's module of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Function {
    Pass,
    Add,
    Logic,
    Shift,
    Compare,
    Multiply,
    Divide,
    Extend,
    Absolute,
    Address,
    Count,
    Reverse,
    FloatAdd,
    FloatMultiply,
    FloatDivide,
    FloatRoot,
    FloatSign,
    FloatCompare,
    FloatIntegral,
    FloatToInteger,
    IntegerToFloat,
    FloatToFloat,
    #[strum(serialize = "library_function")]
    Library,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Operator {
    pub(crate) function: Function,
    /// The widest integer, or the IEEE format.
    pub(crate) bits: u32,
    pub(crate) latency: u32,
}

/// What an op sets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub(crate) rule: Rule,
    pub(crate) function: Function,
    /// The width of its IEEE format, if its function has an operator for each.
    pub(crate) format: Option<u32>,
    pub(crate) mode: u32,
    /// The width of the operand that it computes on.
    pub(crate) bits: u32,
    pub(crate) result_bits: u32,
}

/// What the op that fires gives the operators.
pub(crate) struct Issued {
    pub(crate) mode: Signal,
    /// A width less one, and as many ones as the width.
    pub(crate) bits: Signal,
    pub(crate) mask: Signal,
    pub(crate) operands: [Signal; 3],
}

impl Instruction {
    /// None for an op that no PE runs.
    pub(crate) fn of(op: Op) -> Option<Self> {
        let steering = |rule| (rule, (Function::Pass, 0), Type::I64);
        let (rule, (function, mode), ty) = match op {
            Op::Start | Op::Finish(_) | Op::Load(_) | Op::Store(_) | Op::Opaque => return None,
            Op::Stream(predicate, ty) => (Rule::Stream, (Function::Pass, outcomes(predicate)), ty),
            Op::Carry(_) => steering(Rule::Carry),
            Op::Invariant(_) => steering(Rule::Invariant),
            Op::Repeat(_) => steering(Rule::Repeat),
            Op::Gate(_) => steering(Rule::Gate),
            Op::Drain => steering(Rule::Drain),
            Op::Mux(_) => steering(Rule::Mux),
            Op::Demux(_) => steering(Rule::Demux),
            Op::Constant(_) => steering(Rule::Constant),
            Op::Select(_) => steering(Rule::Select),
            Op::Sync | Op::Cast(Cast::Bits, ..) => steering(Rule::Compute),
            Op::Accumulate(op, ty) => (Rule::Accumulate, binary(op), ty),
            Op::Binary(op, ty) => (Rule::Compute, binary(op), ty),
            Op::Unary(op, ty) => (Rule::Compute, unary(op), ty),
            Op::Address { index, shift } => (Rule::Compute, (Function::Address, shift.into()), index),
            Op::Compare(it, ty) if ty.is_float() => (Rule::Compute, (Function::FloatCompare, outcomes(it)), ty),
            Op::Compare(it, ty) => (Rule::Compute, (Function::Compare, outcomes(it)), ty),
            Op::Cast(cast, from, to) => (Rule::Compute, conversion(cast, from, to), from),
        };
        let result = op.results()[0].0;
        let format = if matches!(function, Function::IntegerToFloat | Function::FloatToFloat) { result } else { ty };
        let format = function.has_format().then_some(format.bits());
        Some(Self { rule, function, format, mode, bits: ty.bits().max(1), result_bits: result.bits().max(1) })
    }
}

const LESS: u32 = 1;
const EQUAL: u32 = 2;
const GREATER: u32 = 4;
const UNORDERED: u32 = 8;
const SIGNED: u32 = 16;
const PICKS: u32 = 32;
const PICKS_FLOAT: u32 = 16;

/// Those of a comparison for which a predicate holds.
fn outcomes(predicate: Predicate) -> u32 {
    use Predicate::*;
    match predicate {
        Eq | Oeq => EQUAL,
        Ne | One => LESS | GREATER,
        Olt => LESS,
        Ole => LESS | EQUAL,
        Ogt => GREATER,
        Oge => GREATER | EQUAL,
        Ord => LESS | EQUAL | GREATER,
        Uno => UNORDERED,
        Slt => SIGNED | outcomes(Olt),
        Sle => SIGNED | outcomes(Ole),
        Sgt => SIGNED | outcomes(Ogt),
        Sge => SIGNED | outcomes(Oge),
        Ult => UNORDERED | outcomes(Olt),
        Ule => UNORDERED | outcomes(Ole),
        Ugt => UNORDERED | outcomes(Ogt),
        Uge => UNORDERED | outcomes(Oge),
        Ueq => UNORDERED | outcomes(Oeq),
        Une => UNORDERED | outcomes(One),
    }
}

fn library(name: &str) -> (Function, u32) {
    let mode = LIBRARY_FUNCTIONS.iter().position(|&it| it == name).expect("the other ops are the C library's");
    (Function::Library, mode as u32)
}

fn binary(op: Binary) -> (Function, u32) {
    match op {
        Binary::Add => (Function::Add, 0),
        Binary::Sub => (Function::Add, 1),
        Binary::Mul => (Function::Multiply, 0),
        Binary::UDiv => (Function::Divide, 0),
        Binary::SDiv => (Function::Divide, 1),
        Binary::URem => (Function::Divide, 2),
        Binary::SRem => (Function::Divide, 3),
        Binary::And => (Function::Logic, 0),
        Binary::Or => (Function::Logic, 1),
        Binary::Xor => (Function::Logic, 2),
        Binary::Shl => (Function::Shift, 0),
        Binary::LShr => (Function::Shift, 1),
        Binary::AShr => (Function::Shift, 2),
        Binary::SMin => (Function::Compare, PICKS | SIGNED | LESS),
        Binary::SMax => (Function::Compare, PICKS | SIGNED | GREATER),
        Binary::UMin => (Function::Compare, PICKS | LESS),
        Binary::UMax => (Function::Compare, PICKS | GREATER),
        Binary::FAdd => (Function::FloatAdd, 0),
        Binary::FSub => (Function::FloatAdd, 1),
        Binary::FMul => (Function::FloatMultiply, 0),
        Binary::FDiv => (Function::FloatDivide, 0),
        Binary::FMin => (Function::FloatCompare, PICKS_FLOAT | LESS),
        Binary::FMax => (Function::FloatCompare, PICKS_FLOAT | GREATER),
        Binary::CopySign => (Function::FloatSign, 2),
        Binary::FRem => library("fmod"),
        Binary::Pow | Binary::Atan2 => library(op.into()),
    }
}

fn unary(op: Unary) -> (Function, u32) {
    match op {
        Unary::Abs => (Function::Absolute, 0),
        Unary::Ctpop => (Function::Count, 0),
        Unary::Ctlz => (Function::Count, 1),
        Unary::Cttz => (Function::Count, 2),
        Unary::Bswap => (Function::Reverse, 0),
        Unary::BitReverse => (Function::Reverse, 1),
        Unary::FNeg => (Function::FloatSign, 0),
        Unary::FAbs => (Function::FloatSign, 1),
        Unary::Sqrt => (Function::FloatRoot, 0),
        Unary::Floor => (Function::FloatIntegral, 0),
        Unary::Ceil => (Function::FloatIntegral, 1),
        Unary::Trunc => (Function::FloatIntegral, 2),
        Unary::Round => (Function::FloatIntegral, 3),
        Unary::RoundEven => (Function::FloatIntegral, 4),
        _ => library(op.into()),
    }
}

fn conversion(cast: Cast, from: Type, to: Type) -> (Function, u32) {
    match (cast, to) {
        (Cast::Bits, _) => (Function::Pass, 0),
        (Cast::SExt, _) => (Function::Extend, 0),
        (Cast::UIToFP, _) => (Function::IntegerToFloat, 0),
        (Cast::SIToFP, _) => (Function::IntegerToFloat, 1),
        (Cast::FPToSI, Type::Int(..=32)) | (Cast::FPToUI, Type::Int(..32)) => (Function::FloatToInteger, 1),
        (Cast::FPToUI, Type::Int(64)) => (Function::FloatToInteger, 2),
        (Cast::FPToSI | Cast::FPToUI, _) => (Function::FloatToInteger, 0),
        (Cast::FPToFP, _) if from == to => (Function::Pass, 0),
        (Cast::FPToFP, _) => (Function::FloatToFloat, 0),
    }
}

impl Function {
    pub(crate) fn has_format(self) -> bool {
        (Self::FloatAdd..=Self::FloatToFloat).contains(&self)
    }

    fn mode_bits(self) -> u32 {
        use Function::*;
        match self {
            Pass | Multiply | Extend | Absolute | FloatMultiply | FloatDivide | FloatRoot | FloatToFloat => 0,
            Add | Reverse | FloatAdd | IntegerToFloat => 1,
            Logic | Shift | Divide | Count | FloatSign | FloatToInteger => 2,
            FloatIntegral => 3,
            FloatCompare | Library => 5,
            Compare | Address => 6,
        }
    }

    pub(crate) fn operands(self) -> usize {
        use Function::*;
        match self {
            Address => 3,
            Add | Logic | Shift | Compare | Multiply | Divide | Library => 2,
            FloatAdd | FloatMultiply | FloatDivide | FloatSign | FloatCompare => 2,
            _ => 1,
        }
    }

    pub(crate) fn takes_mask(self) -> bool {
        use Function::*;
        matches!(self, Shift | Compare | Divide | Extend | Absolute | Address | Count | IntegerToFloat)
    }

    pub(crate) fn takes_width(self) -> bool {
        self.takes_mask() || matches!(self, Self::Reverse | Self::Library)
    }
}

impl Operator {
    fn operand_bits(self) -> u32 {
        match self.function {
            Function::IntegerToFloat => 64,
            Function::FloatToFloat => 32 + 64 - self.bits,
            _ => self.bits,
        }
    }

    pub(crate) fn result_bits(self) -> u32 {
        if self.function == Function::FloatToInteger { 64 } else { self.bits }
    }

    pub(crate) fn instance(self, name: &str, go: &Signal, issued: &Issued, result: &Signal) -> Instance {
        let Self { function, bits, latency } = self;
        let size = match (function.has_format(), bits) {
            (true, 32) => vec![("EXPONENT", 8), ("FRACTION", 23)],
            (true, _) => vec![("EXPONENT", 11), ("FRACTION", 52)],
            (false, _) => vec![("WIDTH", bits)],
        };
        let mut ports = vec![("go", go.clone())];
        ports.extend((function.mode_bits() > 0).then(|| ("mode", issued.mode.fit(function.mode_bits()))));
        ports.extend(match function {
            Function::Reverse => Some(("bits", issued.bits.clone())),
            Function::Library => Some(("is_double", issued.bits.bit(5))),
            _ => function.takes_mask().then(|| ("mask", issued.mask.fit(self.operand_bits()))),
        });
        let operands = issued.operands.iter().take(function.operands()).map(|it| it.fit(self.operand_bits()));
        ports.extend(["a", "b", "c"].into_iter().zip(operands));
        Instance::clocked(&format!("loom_{function}"), name)
            .parameters(size.into_iter().chain([("LATENCY", latency)]))
            .ports(ports.iter().map(|(port, signal)| (*port, signal)).chain([("y", result)]))
    }
}
