//! What hardware calls the ops that it runs, and which graph ops each name stands for.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::VariantArray;

use super::Datapath;
use crate::Error;
use crate::dataflow::{Binary, Cast, Op, Type, Unary};

/// The MLIR name of an op in a datapath's list, such as `arith.addi`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct Opcode(String);

/// Ops that one datapath can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Family {
    Add,
    Logic,
    Shift,
    Compare,
    Multiply,
    Divide,
    IntegerCast,
    Select,
    Address,
    FloatAdd,
    FloatSign,
    FloatCompare,
    FloatMultiply,
    FloatDivide,
    SquareRoot,
    FloatCast,
    Stream,
    Carry,
    Invariant,
    Gate,
    Drain,
    Constant,
    Sync,
    Mux,
    Demux,
    Launch,
}

/// Before the last word of an op's name, this names the accumulator that folds with that op.
const ACCUMULATE: &str = "loom.accumulate.";
/// Every name in these dialects is known, so another is a misspelling.
const CLOSED_DIALECTS: [&str; 3] = ["arith.", "dataflow.", "loom."];
/// Names that no op of a graph needs, and whose family is left open.
const OTHER_NAMES: &str = "arith.addui_extended arith.ceildivsi arith.ceildivui arith.constant arith.floordivsi \
    arith.mulsi_extended arith.mului_extended arith.scaling_extf arith.scaling_truncf dataflow.load dataflow.store \
    dataflow.pack dataflow.unpack dataflow.parallelize dataflow.serialize";

impl Family {
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let names = match self {
            Self::Add => "arith.addi arith.subi",
            Self::Logic => "arith.andi arith.ori arith.xori",
            Self::Shift => "arith.shli arith.shrui arith.shrsi",
            Self::Compare => "arith.cmpi arith.minsi arith.maxsi arith.minui arith.maxui",
            Self::Multiply => "arith.muli",
            Self::Divide => "arith.divsi arith.divui arith.remsi arith.remui",
            Self::IntegerCast => {
                "arith.extsi arith.extui arith.trunci arith.bitcast arith.index_cast arith.index_castui"
            }
            Self::Select => "arith.select",
            Self::Address => "loom.address",
            Self::FloatAdd => "arith.addf arith.subf",
            Self::FloatSign => "arith.negf math.absf math.copysign",
            Self::FloatCompare => "arith.cmpf arith.minnumf arith.maxnumf arith.minimumf arith.maximumf",
            Self::FloatMultiply => "arith.mulf",
            Self::FloatDivide => "arith.divf arith.remf",
            Self::SquareRoot => "math.sqrt",
            Self::FloatCast => "arith.sitofp arith.uitofp arith.fptosi arith.fptoui arith.extf arith.truncf",
            Self::Stream => "dataflow.stream",
            Self::Carry => "dataflow.carry",
            Self::Invariant => "dataflow.invariant loom.repeat",
            Self::Gate => "dataflow.gate",
            Self::Drain => "loom.drain",
            Self::Constant => "dataflow.constant",
            Self::Sync => "dataflow.sync",
            Self::Mux => "dataflow.mux",
            Self::Demux => "dataflow.demux",
            Self::Launch => "loom.start loom.finish",
        };
        names.split(' ')
    }

    /// The cycles that a datapath takes where its description is silent.
    pub fn default_latency(self) -> u32 {
        match self {
            Self::Divide | Self::FloatDivide | Self::SquareRoot => 8,
            Self::Multiply | Self::FloatAdd | Self::FloatCompare | Self::FloatMultiply | Self::FloatCast => 2,
            _ => 1,
        }
    }

    /// Whether a PE that has it takes a bare graph's nodes.
    fn computes(self) -> bool {
        use Family::{Add, Divide, FloatAdd, FloatDivide, FloatMultiply, Multiply};
        matches!(self, Add | Multiply | Divide | FloatAdd | FloatMultiply | FloatDivide)
    }

    fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }
}

impl Opcode {
    pub fn name(&self) -> &str {
        &self.0
    }

    /// The accumulator that folds with this op, as `loom.accumulate.addi` does with `arith.addi`.
    pub fn accumulating(&self) -> Self {
        Self(format!("{ACCUMULATE}{}", self.0.rsplit('.').next().unwrap_or_default()))
    }

    /// An accumulator is of its op's family. An op that Loom has no use for may have none.
    pub fn family(&self) -> Option<Family> {
        static FAMILIES: LazyLock<HashMap<&str, Family>> =
            LazyLock::new(|| Family::all().flat_map(|it| it.names().map(move |name| (name, it))).collect());
        let folded = self.0.strip_prefix(ACCUMULATE).map(|op| format!("arith.{op}"));
        FAMILIES.get(folded.as_deref().unwrap_or(&self.0)).copied()
    }

    /// The usual name of the hardware for an op of a kernel.
    pub fn of(op: Op) -> Self {
        let usual = Self(names(op).split(' ').next().unwrap_or_default().into());
        if matches!(op, Op::Accumulate(..)) { usual.accumulating() } else { usual }
    }

    /// The arithmetic on one type that has this name in MLIR.
    pub fn arithmetic(name: &str, ty: Type) -> Option<Op> {
        let binary = Binary::VARIANTS.iter().map(|&op| Op::Binary(op, ty));
        let mut all = binary.chain(Unary::VARIANTS.iter().map(|&op| Op::Unary(op, ty)));
        all.find(|&op| names(op).split(' ').any(|it| it == name))
    }

    pub fn stands_for(&self, op: Op) -> bool {
        match op {
            Op::Opaque => self.family().is_some_and(Family::computes),
            Op::Accumulate(..) => {
                self.0.strip_prefix(ACCUMULATE).is_some_and(|it| names(op).strip_prefix("arith.") == Some(it))
            }
            _ => names(op).split(' ').any(|name| name == self.0),
        }
    }
}

/// The names that stand for an op, or for the op that an accumulator folds with.
fn names(op: Op) -> &'static str {
    match op {
        Op::Opaque => "",
        Op::Start => "loom.start",
        Op::Finish(_) => "loom.finish",
        Op::Stream(..) => "dataflow.stream",
        Op::Carry(_) => "dataflow.carry",
        Op::Invariant(_) => "dataflow.invariant",
        Op::Repeat(_) => "loom.repeat",
        Op::Gate(_) => "dataflow.gate",
        Op::Drain => "loom.drain",
        Op::Mux(_) => "dataflow.mux",
        Op::Demux(_) => "dataflow.demux",
        Op::Sync => "dataflow.sync",
        Op::Constant(_) => "dataflow.constant arith.constant",
        Op::Load(_) => "dataflow.load",
        Op::Store(_) => "dataflow.store",
        Op::Address { .. } => "loom.address llvm.getelementptr",
        Op::Select(_) => "arith.select",
        Op::Binary(op, _) | Op::Accumulate(op, _) => binary_name(op),
        Op::Unary(op, _) => unary_name(op),
        Op::Compare(_, ty) if ty.is_float() => "arith.cmpf",
        Op::Compare(..) => "arith.cmpi",
        // All of these leave the bits where they are.
        Op::Cast(Cast::Bits, ..) => "arith.extui arith.trunci arith.bitcast arith.index_castui",
        Op::Cast(Cast::SExt, ..) => "arith.extsi arith.index_cast",
        Op::Cast(Cast::SIToFP, ..) => "arith.sitofp",
        Op::Cast(Cast::UIToFP, ..) => "arith.uitofp",
        Op::Cast(Cast::FPToSI, ..) => "arith.fptosi",
        Op::Cast(Cast::FPToUI, ..) => "arith.fptoui",
        Op::Cast(Cast::FPToFP, _, Type::F64) => "arith.extf",
        Op::Cast(Cast::FPToFP, ..) => "arith.truncf",
    }
}

fn binary_name(op: Binary) -> &'static str {
    match op {
        Binary::Add => "arith.addi",
        Binary::Sub => "arith.subi",
        Binary::Mul => "arith.muli",
        Binary::SDiv => "arith.divsi",
        Binary::UDiv => "arith.divui",
        Binary::SRem => "arith.remsi",
        Binary::URem => "arith.remui",
        Binary::And => "arith.andi",
        Binary::Or => "arith.ori",
        Binary::Xor => "arith.xori",
        Binary::Shl => "arith.shli",
        Binary::LShr => "arith.shrui",
        Binary::AShr => "arith.shrsi",
        Binary::SMin => "arith.minsi",
        Binary::SMax => "arith.maxsi",
        Binary::UMin => "arith.minui",
        Binary::UMax => "arith.maxui",
        Binary::FAdd => "arith.addf",
        Binary::FSub => "arith.subf",
        Binary::FMul => "arith.mulf",
        Binary::FDiv => "arith.divf",
        Binary::FRem => "arith.remf",
        Binary::FMin => "arith.minnumf",
        Binary::FMax => "arith.maxnumf",
        Binary::CopySign => "math.copysign",
        Binary::Pow => "math.powf",
        Binary::Atan2 => "math.atan2",
    }
}

fn unary_name(op: Unary) -> &'static str {
    match op {
        Unary::Abs => "math.absi llvm.intr.abs",
        Unary::Ctpop => "math.ctpop",
        Unary::Ctlz => "math.ctlz",
        Unary::Cttz => "math.cttz",
        Unary::Bswap => "llvm.intr.bswap",
        Unary::BitReverse => "llvm.intr.bitreverse",
        Unary::FNeg => "arith.negf",
        Unary::FAbs => "math.absf",
        Unary::Sqrt => "math.sqrt",
        Unary::Floor => "math.floor",
        Unary::Ceil => "math.ceil",
        Unary::Trunc => "math.trunc",
        Unary::Round => "math.round",
        Unary::RoundEven => "math.roundeven",
        Unary::Exp => "math.exp",
        Unary::Exp2 => "math.exp2",
        Unary::Expm1 => "math.expm1",
        Unary::Log => "math.log",
        Unary::Log2 => "math.log2",
        Unary::Log10 => "math.log10",
        Unary::Log1p => "math.log1p",
        Unary::Sin => "math.sin",
        Unary::Cos => "math.cos",
        Unary::Tan => "math.tan",
        Unary::Asin => "math.asin",
        Unary::Acos => "math.acos",
        Unary::Atan => "math.atan",
        Unary::Sinh => "math.sinh",
        Unary::Cosh => "math.cosh",
        Unary::Tanh => "math.tanh",
        Unary::Cbrt => "math.cbrt",
        Unary::Erf => "math.erf",
    }
}

impl Datapath {
    /// Whether it has the op, for the types that the op computes on. The widths of its ports are another matter.
    pub fn runs(&self, op: Op) -> bool {
        let (types, predicate) = match op {
            Op::Stream(predicate, ty) | Op::Compare(predicate, ty) => (vec![ty], Some(<&str>::from(predicate))),
            Op::Binary(_, ty) | Op::Accumulate(_, ty) | Op::Unary(_, ty) => (vec![ty], None),
            Op::Cast(Cast::Bits, ..) => (vec![], None),
            Op::Cast(_, from, to) => (vec![from, to], None),
            _ => (vec![], None),
        };
        let has = |ty: &Type| match ty.is_float() {
            true => self.float_bits.as_ref().is_none_or(|formats| formats.contains(&ty.bits())),
            false => self.integer_bits.is_none_or(|widest| ty.bits() <= widest),
        };
        types.iter().all(has)
            && predicate.zip(self.predicates.as_ref()).is_none_or(|(wanted, all)| all.iter().any(|it| it == wanted))
            && self.ops.iter().any(|opcode| opcode.stands_for(op))
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for Opcode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let opcode = Self(name.into());
        let is_open = name.contains('.') && !CLOSED_DIALECTS.iter().any(|dialect| name.starts_with(dialect));
        if is_open || opcode.family().is_some() || OTHER_NAMES.split(' ').any(|other| other == name) {
            return Ok(opcode);
        }
        let error = Error::invalid(format!("unknown op `{name}`"));
        Err(match crate::nearest(name, Family::all().flat_map(Family::names)) {
            Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
            None => error.help("ops have their MLIR names, such as `arith.addi`"),
        })
    }
}
