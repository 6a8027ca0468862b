//! The spelling of ops in files: an opcode, then its parameters, as in `add.i32` or `stream.slt.i64`.

use std::fmt;
use std::str::FromStr;

use super::Op;
use crate::Error;

impl Op {
    /// The first word of the mnemonic.
    pub fn opcode(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Finish(_) => "finish",
            Self::Stream(..) => "stream",
            Self::Carry(_) => "carry",
            Self::Invariant(_) => "invariant",
            Self::Repeat(_) => "repeat",
            Self::Gate(_) => "gate",
            Self::Accumulate(..) => "accumulate",
            Self::Drain => "drain",
            Self::Mux(_) => "mux",
            Self::Demux(_) => "demux",
            Self::Sync => "sync",
            Self::Constant(_) => "constant",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::Address { .. } => "address",
            Self::Binary(op, _) => op.into(),
            Self::Unary(op, _) => op.into(),
            Self::Compare(..) => "cmp",
            Self::Cast(cast, ..) => cast.into(),
            Self::Select(_) => "select",
            Self::Opaque => "opaque",
        }
    }

    fn from_words(words: &[&str]) -> Option<Self> {
        fn word<T: FromStr>(text: &str) -> Option<T> {
            text.parse().ok()
        }
        Some(match *words {
            ["start"] => Self::Start,
            ["drain"] => Self::Drain,
            ["sync"] => Self::Sync,
            ["opaque"] => Self::Opaque,
            ["finish", ty] => Self::Finish(word(ty)?),
            ["carry", ty] => Self::Carry(word(ty)?),
            ["invariant", ty] => Self::Invariant(word(ty)?),
            ["repeat", ty] => Self::Repeat(word(ty)?),
            ["gate", ty] => Self::Gate(word(ty)?),
            ["mux", ty] => Self::Mux(word(ty)?),
            ["demux", ty] => Self::Demux(word(ty)?),
            ["constant", ty] => Self::Constant(word(ty)?),
            ["load", ty] => Self::Load(word(ty)?),
            ["store", ty] => Self::Store(word(ty)?),
            ["select", ty] => Self::Select(word(ty)?),
            ["stream", predicate, ty] => Self::Stream(word(predicate)?, word(ty)?),
            ["cmp", predicate, ty] => Self::Compare(word(predicate)?, word(ty)?),
            ["accumulate", op, ty] => Self::Accumulate(word(op)?, word(ty)?),
            ["address", index, shift] => {
                Self::Address { index: word(index)?, shift: word(shift.strip_prefix("shl")?)? }
            }
            [cast, from, to] => Self::Cast(word(cast)?, word(from)?, word(to)?),
            [op, ty] => match word(op) {
                Some(binary) => Self::Binary(binary, word(ty)?),
                None => Self::Unary(word(op)?, word(ty)?),
            },
            _ => return None,
        })
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.opcode())?;
        match *self {
            Self::Start | Self::Drain | Self::Sync | Self::Opaque => Ok(()),
            Self::Stream(predicate, ty) | Self::Compare(predicate, ty) => {
                write!(f, ".{}.{ty}", <&str>::from(predicate))
            }
            Self::Accumulate(op, ty) => write!(f, ".{}.{ty}", <&str>::from(op)),
            Self::Address { index, shift } => write!(f, ".{index}.shl{shift}"),
            Self::Cast(_, from, to) => write!(f, ".{from}.{to}"),
            Self::Finish(ty)
            | Self::Carry(ty)
            | Self::Invariant(ty)
            | Self::Repeat(ty)
            | Self::Gate(ty)
            | Self::Mux(ty)
            | Self::Demux(ty)
            | Self::Constant(ty)
            | Self::Load(ty)
            | Self::Store(ty)
            | Self::Binary(_, ty)
            | Self::Unary(_, ty)
            | Self::Select(ty) => write!(f, ".{ty}"),
        }
    }
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let op = Self::from_words(&Vec::from_iter(text.split('.')));
        op.filter(|op| op.is_well_typed()).ok_or_else(|| Error::invalid(format!("unknown op `{text}`")))
    }
}
