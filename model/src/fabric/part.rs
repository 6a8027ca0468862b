//! The kinds of part, other than the PE.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{MemoryId, Pe};
use crate::Error;

/// A piece of hardware, with its ports.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub inputs: Vec<Wire>,
    pub outputs: Vec<Wire>,
    pub body: Body,
}

/// The type of a valid/ready port, written as `64`, or as `64+4` with a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct Wire {
    pub bits: u32,
    /// 0 if it is untagged.
    pub tag_bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The fabric's own ports, seen from inside: a launch starts on its outputs and finishes on its inputs.
    Host,
    Pe(Pe),
    Switch(Switch),
    Fifo(Fifo),
    Boundary(Boundary),
    MemoryEngine(MemoryEngine),
}

/// A crossbar without storage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    /// For each output, the inputs that can drive it, in ascending order. It is left out if all can drive all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connectivity: Option<Vec<Vec<u32>>>,
    /// A temporal switch routes by tag. A spatial one gives each output one input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temporal: Option<Routing>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Routing {
    /// How many different tags it can route.
    pub rows: u32,
    /// Present exactly when some output has several inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<Grant>,
}

/// Which of several ready inputs an output takes. `order` lists every input once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Grant {
    FixedPriority {
        order: Vec<u32>,
    },
    /// The search begins at input `first`, and then after whichever was last granted.
    RoundRobin {
        order: Vec<u32>,
        first: u32,
    },
}

/// A buffer with valid and ready both registered. It needs two slots to pass a token a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fifo {
    /// With a clock, one slot makes a register, and none a wire that has a name.
    pub slots: u32,
    /// Whether it is a plain wire unless a mapping turns it on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bypassable: bool,
    pub discipline: Discipline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Discipline {
    /// One queue, whatever the tags.
    Strict,
    /// A queue for each tag. Each has `reserved` slots of its own, or with 0 they all share.
    Channels { reserved: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Boundary {
    /// Adds a configured tag, or one from a second input.
    AddTag,
    /// Gives each of up to `entries` tags a new value.
    Retag { entries: u32 },
    /// Drops the tag, or sends it to a second output. Data leaves through a register.
    DropTag,
}

/// Load and store interfaces.
///
/// Its inputs are an address and an order for each load, then an address, a value and an order for each store. Its
/// outputs are a value and a done for each load, then a done for each store.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryEngine {
    /// For each load interface, the memories that it reaches, in ascending order.
    pub loads: Vec<Vec<MemoryId>>,
    pub stores: Vec<Vec<MemoryId>>,
    /// The widest access.
    pub data_bits: u32,
    /// How many firings of one access may be under way or waiting to be read.
    pub issue_depth: u32,
    /// Whether all its interfaces together make one access a cycle.
    pub one_port: bool,
    /// Whether it can add a scaled index or an offset to an address.
    pub indexed: bool,
    /// A temporal engine holds this many accesses. A spatial one holds one on each interface.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<u32>,
}

impl Wire {
    pub const fn untagged(bits: u32) -> Self {
        Self { bits, tag_bits: 0 }
    }

    pub fn is_tagged(self) -> bool {
        self.tag_bits > 0
    }
}

impl MemoryEngine {
    /// Stands for a memory in a netlist that serves only for names and drawings.
    pub(crate) fn without_interfaces(data_bits: u32) -> Self {
        let (loads, stores) = Default::default();
        Self { loads, stores, data_bits, issue_depth: 1, one_port: true, indexed: false, rows: None }
    }
}

impl Switch {
    pub fn connects(&self, input: u32, output: u32) -> bool {
        self.connectivity.as_ref().is_none_or(|rows| rows[output as usize].contains(&input))
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.bits)?;
        if self.is_tagged() { write!(f, "+{}", self.tag_bits) } else { Ok(()) }
    }
}

impl FromStr for Wire {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (bits, tag_bits) = text.split_once('+').unwrap_or((text, "0"));
        let wire = bits.parse().and_then(|bits| Ok(Self { bits, tag_bits: tag_bits.parse()? }));
        wire.map_err(|_| Error::invalid(format!("`{text}` is not a width, such as `64` or `64+4`")))
    }
}
