//! The operations of a dataflow graph, with their operand and result types.

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::Type;

/// What a node does. docs/dataflow.md gives each op's firing rule.
///
/// A loop of K iterations has a *phase* stream of K trues and one false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub enum Op {
    /// Emits one token at each launch.
    Start,
    /// `(done, value)`: ends the launch and returns `value`.
    Finish(Type),
    /// `(init, limit, step)`: counts while `index predicate limit` holds.
    Stream(Predicate, Type),
    /// `(phase, init, next)`
    Carry(Type),
    /// `(phase, value)`: emits the value once, and again on each true.
    Invariant(Type),
    /// `(phase, value)`: emits the value on each true. It is `gate` after `invariant`.
    Repeat(Type),
    /// `(phase, value)`: drops the value that goes with a false.
    Gate(Type),
    /// `(phase, init, term)`: folds in a term on each true, and emits the total on the false.
    Accumulate(Binary, Type),
    /// `(phase, done)`: absorbs a token on each true, and emits one on the false.
    Drain,
    /// `(selector, if_false, if_true)`: consumes the chosen lane alone.
    Mux(Type),
    /// `(selector, value)`
    Demux(Type),
    /// Joins two tokens.
    Sync,
    /// `(control, value)`
    Constant(Type),
    /// `(address, order)`
    Load(Type),
    /// `(address, value, order)`
    Store(Type),
    /// `(base, index, offset)`: `base + (index << shift) + offset`, the index being signed.
    Address {
        index: Type,
        shift: u8,
    },
    Binary(Binary, Type),
    Unary(Unary, Type),
    Compare(Predicate, Type),
    Cast(Cast, Type, Type),
    /// `(condition, if_true, if_false)`
    Select(Type),
    /// A node of a bare graph, which can be mapped and cannot be run.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    /// These pass over a NaN, and take -0 as less than +0.
    FMin,
    FMax,
    CopySign,
    Pow,
    Atan2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Unary {
    Abs,
    /// Counts of ones, of leading zeros and of trailing zeros. Zero has as many zeros as bits.
    Ctpop,
    Ctlz,
    Cttz,
    Bswap,
    BitReverse,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundEven,
    /// From here on, each is the C library's function.
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Cbrt,
    Erf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Cast {
    /// Keeps the bits, dropping high ones or adding zeros: truncation, zero extension and reinterpretation.
    #[strum(serialize = "cast")]
    Bits,
    SExt,
    SIToFP,
    UIToFP,
    FPToSI,
    FPToUI,
    /// Between `f32` and `f64`.
    FPToFP,
}

/// A comparison. For floats, `O` is false on a NaN and `U` is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Predicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
    Oeq,
    One,
    Olt,
    Ole,
    Ogt,
    Oge,
    Ord,
    Ueq,
    Une,
    Uno,
}

/// Roughly what an op asks of hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// Launch and completion.
    Host,
    /// Loop counters.
    Stream,
    /// Token steering, selection, width changes and one-bit logic.
    Steer,
    /// Integer and address arithmetic, shifts and comparisons.
    Integer,
    Multiply,
    /// `f32` arithmetic, comparison and conversion.
    Float,
    /// `f64` arithmetic, comparison and conversion.
    Double,
    /// Division, remainder and square root, of any type.
    Divide,
    /// Exponentials, logarithms and trigonometric functions.
    Special,
    /// Loads and stores.
    Memory,
}

impl Binary {
    /// Whether its operands can change places, any NaN being as good as another.
    pub fn commutes(self) -> bool {
        use Binary::{Add, And, FAdd, FMul, Mul, Or, SMax, SMin, UMax, UMin, Xor};
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul)
    }

    pub fn is_float(self) -> bool {
        use Binary::{Atan2, CopySign, FAdd, FDiv, FMax, FMin, FMul, FRem, FSub, Pow};
        matches!(self, FAdd | FSub | FMul | FDiv | FRem | FMin | FMax | CopySign | Pow | Atan2)
    }

    fn class(self, ty: Type) -> Class {
        match self {
            Self::Mul => Class::Multiply,
            Self::SDiv | Self::UDiv | Self::SRem | Self::URem | Self::FDiv | Self::FRem => Class::Divide,
            Self::Pow | Self::Atan2 => Class::Special,
            _ => arithmetic_class(ty),
        }
    }
}

impl Unary {
    pub fn is_float(self) -> bool {
        !matches!(self, Self::Abs | Self::Ctpop | Self::Ctlz | Self::Cttz | Self::Bswap | Self::BitReverse)
    }

    fn class(self, ty: Type) -> Class {
        match self {
            Self::Sqrt => Class::Divide,
            Self::Floor | Self::Ceil | Self::Trunc | Self::Round | Self::RoundEven => arithmetic_class(ty),
            _ if matches!(self, Self::FNeg | Self::FAbs) || !self.is_float() => Class::Integer,
            _ => Class::Special,
        }
    }
}

fn arithmetic_class(ty: Type) -> Class {
    match ty {
        Type::F32 => Class::Float,
        Type::F64 => Class::Double,
        _ => Class::Integer,
    }
}

impl Op {
    /// The types of the operands. An opaque node takes any number.
    pub fn operand_types(self) -> Vec<Type> {
        const BOOL: Type = Type::BOOL;
        match self {
            Self::Start | Self::Opaque => vec![],
            Self::Finish(ty) | Self::Constant(ty) => vec![Type::None, ty],
            Self::Stream(_, ty) => vec![ty, ty, ty],
            Self::Carry(ty) | Self::Accumulate(_, ty) | Self::Mux(ty) | Self::Select(ty) => vec![BOOL, ty, ty],
            Self::Invariant(ty) | Self::Repeat(ty) | Self::Gate(ty) | Self::Demux(ty) => vec![BOOL, ty],
            Self::Drain => vec![BOOL, Type::None],
            Self::Sync => vec![Type::None, Type::None],
            Self::Load(_) => vec![Type::Ptr, Type::None],
            Self::Store(ty) => vec![Type::Ptr, ty, Type::None],
            Self::Address { index, .. } => vec![Type::Ptr, index, Type::I64],
            Self::Binary(_, ty) | Self::Compare(_, ty) => vec![ty, ty],
            Self::Unary(_, ty) | Self::Cast(_, ty, _) => vec![ty],
        }
    }

    /// The results: for each, its type and what its net adds to the node's name.
    pub fn results(self) -> Vec<(Type, &'static str)> {
        match self {
            Self::Finish(_) => vec![],
            Self::Stream(_, ty) => vec![(ty, ""), (Type::BOOL, ".phase"), (ty, ".last")],
            Self::Demux(ty) => vec![(ty, ".false"), (ty, ".true")],
            Self::Load(ty) => vec![(ty, ""), (Type::None, ".done")],
            Self::Start | Self::Drain | Self::Sync | Self::Store(_) | Self::Opaque => vec![(Type::None, "")],
            Self::Address { .. } => vec![(Type::Ptr, "")],
            Self::Compare(..) => vec![(Type::BOOL, "")],
            Self::Carry(ty)
            | Self::Invariant(ty)
            | Self::Repeat(ty)
            | Self::Gate(ty)
            | Self::Accumulate(_, ty)
            | Self::Mux(ty)
            | Self::Constant(ty)
            | Self::Binary(_, ty)
            | Self::Unary(_, ty)
            | Self::Cast(_, _, ty)
            | Self::Select(ty) => vec![(ty, "")],
        }
    }

    /// For each way in which the op can begin to fire, the operands that it waits for.
    ///
    /// An immediate is always present, so each group needs a token among it or the node would fire for ever.
    pub fn pacing_operands(self) -> &'static [&'static [usize]] {
        match self {
            Self::Start | Self::Opaque => &[],
            Self::Carry(_) | Self::Invariant(_) => &[&[0], &[1]],
            Self::Repeat(_) | Self::Accumulate(..) | Self::Drain | Self::Mux(_) | Self::Unary(..) | Self::Cast(..) => {
                &[&[0]]
            }
            Self::Stream(..) | Self::Store(_) | Self::Address { .. } | Self::Select(_) => &[&[0, 1, 2]],
            _ => &[&[0, 1]],
        }
    }

    /// Whether it is a function of the C library whose last digits differ from one machine's library to another's.
    pub fn is_loosely_rounded(self) -> bool {
        match self {
            Self::Unary(op, _) => op as usize >= Unary::Exp as usize,
            other => matches!(other, Self::Binary(Binary::Pow | Binary::Atan2, _)),
        }
    }

    pub fn class(self) -> Class {
        match self {
            Self::Start | Self::Finish(_) => Class::Host,
            Self::Stream(..) => Class::Stream,
            Self::Load(_) | Self::Store(_) => Class::Memory,
            Self::Binary(Binary::And | Binary::Or | Binary::Xor, Type::BOOL)
            | Self::Cast(Cast::Bits | Cast::SExt, ..)
            | Self::Carry(_)
            | Self::Invariant(_)
            | Self::Repeat(_)
            | Self::Gate(_)
            | Self::Drain
            | Self::Mux(_)
            | Self::Demux(_)
            | Self::Sync
            | Self::Constant(_)
            | Self::Select(_) => Class::Steer,
            Self::Binary(op, ty) | Self::Accumulate(op, ty) => op.class(ty),
            Self::Unary(op, ty) => op.class(ty),
            Self::Address { .. } | Self::Opaque => Class::Integer,
            Self::Compare(_, ty) => arithmetic_class(ty),
            Self::Cast(_, from, to) if from == Type::F64 || to == Type::F64 => Class::Double,
            Self::Cast(..) => Class::Float,
        }
    }

    /// Whether the op is defined on its types.
    pub fn is_well_typed(self) -> bool {
        use Predicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let integer = |ty| matches!(ty, Type::Int(_) | Type::Ptr);
        let number = |float: bool, ty: Type| if float { ty.is_float() } else { integer(ty) };
        match self {
            Self::Stream(predicate, ty) => integer(ty) && Self::Compare(predicate, ty).is_well_typed(),
            Self::Compare(Ult | Ule | Ugt | Uge, ty) | Self::Load(ty) | Self::Store(ty) => ty != Type::None,
            Self::Compare(predicate, ty) => number(!matches!(predicate, Eq | Ne | Slt | Sle | Sgt | Sge), ty),
            Self::Binary(op, ty) | Self::Accumulate(op, ty) => number(op.is_float(), ty),
            Self::Unary(Unary::Bswap, ty) => integer(ty) && ty.bits() % 8 == 0,
            Self::Unary(op, ty) => number(op.is_float(), ty),
            Self::Address { index, shift } => integer(index) && shift < 64,
            Self::Cast(Cast::Bits, ..) => true,
            Self::Cast(cast, from, to) => {
                number(matches!(cast, Cast::FPToSI | Cast::FPToUI | Cast::FPToFP), from)
                    && number(matches!(cast, Cast::SIToFP | Cast::UIToFP | Cast::FPToFP), to)
            }
            _ => true,
        }
    }
}
