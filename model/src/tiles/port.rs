//! Tiles, and the ports of their switchboxes.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A column and a row. North is the next row.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema,
)]
#[schemars(with = "String")]
pub struct Tile(pub u32, pub u32);

/// Ports of one purpose, named as in the `aie` dialect.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
pub enum Bundle {
    Core,
    #[strum(serialize = "DMA")]
    Dma,
    #[strum(serialize = "FIFO")]
    Fifo,
    South,
    West,
    North,
    East,
    #[strum(serialize = "PLIO")]
    Plio,
    #[strum(serialize = "NOC")]
    Noc,
    Trace,
    #[strum(to_string = "TileControl", serialize = "Ctrl")]
    TileControl,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema,
)]
#[schemars(with = "String")]
pub struct Port(pub Bundle, pub u8);

/// Which way data passes a port: from a tile's memory into its switchbox, or back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString)]
pub enum Direction {
    #[strum(serialize = "MM2S")]
    Send,
    #[strum(serialize = "S2MM")]
    Receive,
}

impl Bundle {
    pub const SIDES: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    /// None unless it is a side.
    pub fn opposite(self) -> Option<Self> {
        Self::SIDES.iter().position(|&side| side == self).map(|at| Self::SIDES[(at + 2) % 4])
    }

    pub fn is_side(self) -> bool {
        self.opposite().is_some()
    }
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Send, Self::Receive];
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.0, self.1)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

fn pair<A: FromStr, B: FromStr>(text: &str, separator: char) -> Option<(A, B)> {
    let (first, second) = text.split_once(separator)?;
    first.trim().parse().ok().zip(second.trim().parse().ok())
}

impl FromStr for Tile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        pair(text, ',').map(|(column, row)| Self(column, row)).ok_or(format!("`{text}` is not a tile, such as `2,3`"))
    }
}

impl FromStr for Port {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        pair(text, ':').map(|(bundle, at)| Self(bundle, at)).ok_or(format!("`{text}` is not a port, such as `DMA:0`"))
    }
}
