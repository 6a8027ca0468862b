//! The types of tokens. Every value travels as 64 bits, zero above its width.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub enum Type {
    /// No payload. An operand of this type accepts any token and ignores its value.
    None,
    /// An integer of 1 to 64 bits.
    Int(u8),
    F32,
    F64,
    Ptr,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const I64: Self = Self::Int(64);

    /// The integer type of this width, if there is one.
    pub fn int(bits: u32) -> Option<Self> {
        (1..=64).contains(&bits).then_some(Self::Int(bits as u8))
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Int(bits) => bits.into(),
            Self::F32 => 32,
            Self::F64 | Self::Ptr => 64,
        }
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether an operand of this type takes a token of the other. Plain 64-bit arithmetic can compute a pointer.
    pub(super) fn accepts(self, token: Self) -> bool {
        self == token || matches!((self, token), (Self::None, _) | (Self::Ptr, Self::I64) | (Self::I64, Self::Ptr))
    }

    /// Clears the bits above this type's width.
    #[inline]
    pub fn truncate(self, value: u64) -> u64 {
        value & u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// Reads `value` as a two's complement number of this type's width.
    #[inline]
    pub fn signed(self, value: u64) -> i64 {
        let spare = 64 - self.bits().max(1);
        ((value << spare) as i64) >> spare
    }

    pub fn is_nan(self, value: u64) -> bool {
        match self {
            Self::F32 => f32::from_bits(value as u32).is_nan(),
            Self::F64 => f64::from_bits(value).is_nan(),
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
            Self::Ptr => f.write_str("ptr"),
        }
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "none" => Some(Self::None),
            "f32" => Some(Self::F32),
            "f64" => Some(Self::F64),
            "ptr" => Some(Self::Ptr),
            _ => text.strip_prefix('i').and_then(|bits| Self::int(bits.parse().ok()?)),
        }
        .ok_or_else(|| Error::invalid(format!("unknown type `{text}`")))
    }
}
