//! Content identity.

use std::fmt;

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The SHA-256 of some content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde_with::SerializeDisplay)]
pub struct Identity([u8; 32]);

impl Identity {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The identity of a value's canonical form: compact JSON with sorted keys.
    pub(crate) fn of(value: &impl Serialize) -> Self {
        let mut json = crate::stored::to_value(value);
        json.sort_all_objects();
        Self::of_bytes(json.to_string().as_bytes())
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("sha256:")?;
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
