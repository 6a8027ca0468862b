//! Pure functions from a problem, or a region of one, to a solver model, and from a solution back.
//!
//! Start at [`Joint`], which decides placement, routes and tags together for a [`Region`]. [`cover`] comes before it, and
//! [`balance`] after. [`Relaxed`] is the model of a least change to a [`Former`] solution, and [`Timed`] the joint model of a
//! problem with a clock. [`Stretches`] and [`PacketIds`] choose tags for routes that are fixed. docs/encodings.md has the formulas.
//!
//! [`Survey`], [`Domains`], [`Bans`] and [`Relays`] are tables about a problem, which the searches without a solver read too.

pub mod balance;
mod bans;
mod common;
pub mod cover;
mod domains;
mod former;
mod joint;
mod packet_ids;
mod region;
mod relaxed;
mod relays;
mod stretches;
mod survey;
mod timed;

pub use bans::Bans;
pub use domains::Domains;
pub use former::{Change, Former};
pub use joint::Joint;
pub use packet_ids::{PacketIds, Sorting};
pub use region::{Freedom, Region};
pub use relaxed::{Leak, Relaxed, Scope, Sketch};
pub use relays::{Relay, RelayId, Relays, Trip, Ways};
pub use stretches::{Stretch, Stretches};
pub use survey::{Distances, Survey, UNREACHABLE};
pub use timed::{Leeway, Timed};
