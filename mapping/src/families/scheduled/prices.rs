//! What negotiation charges. Results change little when any one of these is halved or doubled.

/// The tolls of a link, of a cycle in a register, and of a cycle on an idle site.
pub(super) const LINK: u32 = 4;
pub(super) const REGISTER: u32 = 4;
pub(super) const IDLING: u32 = 2;

/// The weight of a slot, and of a tie, at first.
pub(super) const WEIGHT: u32 = 24;
/// What a round of trouble adds to each.
pub(super) const CROWDED: u32 = 4;
pub(super) const MISSED: u32 = 8;
/// A slot that is free still costs what it has gained, over this.
pub(super) const HISTORY: u32 = 8;

/// What a repair pays to take a task from its site, and from its cycle.
pub(super) const MOVING: u32 = 400;
pub(super) const RETIMING: u32 = 8;

/// A weight, with an eighth of its gain taken off.
pub(super) fn forgiven(weight: u32) -> u32 {
    weight - (weight - WEIGHT).div_ceil(8)
}
