//! Pure functions from a problem, or a region of one, to a solver model, and from a solution back.
//!
//! Start at [`Joint`], which decides placement, routes and tags together for a [`Region`]. [`cover`] comes
//! before it, and [`balance`] after. [`Relaxed`] is the model of a least change to a [`Former`] solution. [`Timed`] is the
//! joint model of a problem with a clock.

pub mod balance;
mod bans;
pub mod cover;
mod domains;
mod former;
mod joint;
mod region;
mod relaxed;
mod relays;
mod stretches;
mod survey;
mod timed;

use std::collections::BTreeMap;

pub use bans::Bans;
pub use domains::Domains;
pub use former::{Change, Former};
pub use joint::Joint;
pub use region::{Freedom, Region};
pub use relaxed::{Leak, Relaxed, Scope, Sketch};
pub use relays::{Relay, RelayId, Relays, Trip, Ways};
pub use stretches::{Stretch, Stretches};
pub use survey::{Distances, Survey, UNREACHABLE};
pub use timed::{Leeway, Timed};

fn group<Key: Ord, Item>(pairs: impl IntoIterator<Item = (Key, Item)>) -> BTreeMap<Key, Vec<Item>> {
    let mut groups = BTreeMap::<Key, Vec<Item>>::new();
    pairs.into_iter().for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups
}
