//! Content identity.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// The SHA-256 of some content.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
    JsonSchema,
)]
#[schemars(with = "String")]
pub struct Identity([u8; 32]);

impl Identity {
    #[doc(hidden)]
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The identity of a value's canonical form: compact JSON with sorted keys.
    pub(crate) fn of(value: &impl Serialize) -> Self {
        let mut json = crate::json::to_value(value);
        json.sort_all_objects();
        Self::of_bytes(json.to_string().as_bytes())
    }

    /// Its 64 hexadecimal digits.
    #[doc(hidden)]
    pub fn digits(&self) -> String {
        let nibbles = self.0.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
    }

    /// A number for seeding what should depend on the content alone.
    #[doc(hidden)]
    pub fn seed(&self) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[0])
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.digits())
    }
}

impl FromStr for Identity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix("sha256:").unwrap_or_default();
        let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
        bytes.collect::<Option<Vec<u8>>>().and_then(|it| it.try_into().ok()).map(Self).ok_or("this is no SHA-256 hash")
    }
}
