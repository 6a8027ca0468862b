//! Tile arrays, such as AMD's AIE. docs/tile-arrays.md is their manual.
//!
//! A [`Device`] is the hardware, and a [`Design`] what is to go on it. [`Switches`] are the settings of its switchboxes,
//! through which `trace` follows each flow.

mod design;
mod device;
mod netlist;
mod port;
mod switches;
mod trace;

pub use self::design::{Actor, ActorId, Design, Herd, Needs, Role, Stream, Switching, Tap, Terminal};
pub use self::device::{Addressing, Device, Generation, Provision, TileKind};
pub use self::netlist::Piece;
pub use self::port::{Bundle, Direction, Port, Tile};
pub use self::switches::{ARBITERS, IDS, Master, PacketRule, Packets, RULES, SELECTS, Switchbox, Switches, Turn};
pub use self::trace::{Flow, Traces};
