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
mod packet_ids;
mod region;
mod relaxed;
mod relays;
mod stretches;
mod survey;
mod timed;

use std::collections::BTreeMap;

use loom_model::Problem;
use loom_model::problem::NetId;
use loom_solvers::{Clauses, Lit};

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

fn group<Key: Ord, Item>(pairs: impl IntoIterator<Item = (Key, Item)>) -> BTreeMap<Key, Vec<Item>> {
    let mut groups = BTreeMap::<Key, Vec<Item>>::new();
    pairs.into_iter().for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups
}

/// A literal for each place that these uses of one resource may take.
fn places(model: &mut impl Clauses, problem: &Problem, uses: impl IntoIterator<Item = (NetId, Lit)>) -> Vec<Lit> {
    let parties = group(uses.into_iter().map(|(net, uses)| (problem.party(net), uses)));
    let place = |uses: Vec<Lit>| match uses[..] {
        [only] => only,
        _ => {
            let passes = model.variable(false);
            uses.into_iter().for_each(|uses| model.clause([!uses, passes]));
            passes
        }
    };
    parties.into_values().map(place).collect()
}
