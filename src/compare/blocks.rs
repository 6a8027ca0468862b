//! Which block of one fabric is which block of another: a choice among pairings by name, by shift and by structure.

use std::cmp::Reverse;
use std::collections::HashSet;

use loom_model::fabric::Body;

use super::growth::Demand;
use super::pairing::Pairing;
use super::shifts::Tiling;
use super::skeleton::Skeleton;
use super::stake::Stake;
use super::structure::{ROUNDS, Structures};

/// How many of the shifts that look best by position alone are worked out in full.
const MOST_SHIFTS: usize = 3;
/// Enough for each corner of an array on each corner of another.
const MOST_SEEDS: usize = 16;

struct Chooser<'a> {
    old: &'a Skeleton<'a>,
    new: &'a Skeleton<'a>,
    structures: Structures,
    stake: &'a Stake,
    everything: &'a Stake,
}

/// The pairing that keeps most of `stake`, or of the whole fabric, and whether it is the one by name.
pub(super) fn pair_blocks(old: &Skeleton, new: &Skeleton, stake: Option<&Stake>) -> (Pairing, bool) {
    let (structures, everything) = (Structures::new(old.vertices(), new.vertices()), &Stake::of_fabric(old, new));
    let chooser = Chooser { old, new, structures, stake: stake.unwrap_or(everything), everything };
    let named = chooser.by_name();
    // A mapping that uses next to nothing is kept by names that fit next to nothing.
    let is_credible = 2 * chooser.fit(&named) >= everything.whole().min(Stake::of_fabric(new, old).whole());
    if is_credible && chooser.kept(&named) == chooser.stake.whole() {
        return (named, true);
    }
    let mut candidates = vec![named];
    candidates.extend(chooser.by_shift());
    let fittest = candidates.iter().min_by_key(|it| Reverse(chooser.fit(it))).expect("there is one by name");
    if !are_cuts_of_one_array(old, new) {
        candidates.extend(chooser.by_structure(fittest));
    }
    let merit = |(index, it): &(usize, Pairing)| (chooser.kept(it), is_credible && *index == 0, chooser.fit(it));
    let best = candidates.into_iter().enumerate().min_by_key(|it| Reverse(merit(it))).expect("there is one by name");
    (best.1, best.0 == 0)
}

/// Whether they differ in which blocks they have, and yet give one name to each place that both have a block in. Matching
/// such arrays by structure would bend or turn one into the other.
fn are_cuts_of_one_array(old: &Skeleton, new: &Skeleton) -> bool {
    let [old, new] = [old, new].map(|it| {
        let switches = (0..it.blocks.len()).filter(|&block| matches!(it.body(block), Body::Switch(_)));
        HashSet::<_>::from_iter(switches.map(|block| (it.name(block), it.fabric.components[it.blocks[block]].position)))
    });
    let is_in = |all: &HashSet<(&str, Option<(u32, u32)>)>, position| all.iter().any(|it| it.1 == position);
    let is_cut_off =
        |&(_, position): &(&str, Option<_>)| position.is_some() && is_in(&old, position) != is_in(&new, position);
    old != new && !old.is_disjoint(&new) && old.symmetric_difference(&new).all(is_cut_off)
}

impl Chooser<'_> {
    fn kept(&self, pairing: &Pairing) -> usize {
        self.stake.kept(self.new, |block| pairing.image(block))
    }

    fn fit(&self, pairing: &Pairing) -> usize {
        self.everything.kept(self.new, |block| pairing.image(block))
    }

    fn unpaired(&self) -> Pairing {
        Pairing::empty(self.old.blocks.len(), self.new.blocks.len())
    }

    fn grow(&self, pairing: &mut Pairing) {
        self.structures.grow(pairing, Demand::SameClass);
        self.structures.grow(pairing, Demand::SameFamily);
    }

    /// There is one host, wherever it is joined.
    fn finished(&self, mut pairing: Pairing) -> Pairing {
        let [old, new] =
            [self.old, self.new].map(|it| (0..it.blocks.len()).find(|&block| *it.body(block) == Body::Host));
        old.zip(new).map(|(old, new)| pairing.join(old, new));
        pairing
    }

    fn by_name(&self) -> Pairing {
        let mut pairing = self.unpaired();
        let sides = [(self.old, &self.structures.old), (self.new, &self.structures.new)];
        let [old, new] = sides.map(|(skeleton, vertices)| {
            vertices.iter().enumerate().map(move |(block, it)| (block, (skeleton.name(block), it.family)))
        });
        pairing.join_equal(old, new);
        let named = pairing.clone();
        self.grow(&mut pairing);
        self.finished(self.unbent(&pairing, [0, 0], |block| named.image(block).is_some()))
    }

    /// Without the pairs whose positions differ by another shift. Growth would pair a row that has gone with a new column.
    fn unbent(&self, pairing: &Pairing, shift: [i64; 2], is_sure: impl Fn(usize) -> bool) -> Pairing {
        let position = |side: &Skeleton, block: usize| side.fabric.components[side.blocks[block]].position;
        let is_in_line = |&(old, new): &(usize, usize)| match position(self.old, old).zip(position(self.new, new)) {
            Some(((x, y), (to_x, to_y))) => {
                is_sure(old) || [to_x, to_y].map(i64::from) == [i64::from(x) + shift[0], i64::from(y) + shift[1]]
            }
            None => true,
        };
        let mut unbent = self.unpaired();
        pairing.pairs().filter(is_in_line).for_each(|(old, new)| _ = unbent.join(old, new));
        unbent
    }

    /// Positions pair the switches. The blocks around each go by what they are, and only failing that by their order.
    fn by_shift(&self) -> Vec<Pairing> {
        let (old, new) = (Tiling::new(self.old), Tiling::new(self.new));
        let mut shifts = old.shifts_onto(&new);
        shifts.sort_by_cached_key(|&shift| {
            let images = old.images(&new, shift);
            Reverse(self.stake.kept(self.new, |block| images[block]))
        });
        let work_out = |shift| {
            let (mut pairing, images) = (self.unpaired(), old.images(&new, shift));
            for switches_only in [true, false] {
                for (block, image) in images.iter().enumerate() {
                    let is_due = !switches_only || matches!(self.old.body(block), Body::Switch(_));
                    image.filter(|_| is_due).map(|image| pairing.join(block, image));
                }
                self.grow(&mut pairing);
            }
            self.finished(self.unbent(&pairing, shift, |_| false))
        };
        shifts.into_iter().take(MOST_SHIFTS).map(work_out).collect()
    }

    /// Pairings that grow from two blocks that are as alike and as rare as can be.
    ///
    /// One counts only if it fits better than `rival` by more than the number of blocks that it pairs otherwise.
    /// Without that toll, a mirror image would explain away a missing PE.
    fn by_structure(&self, rival: &Pairing) -> Vec<Pairing> {
        let (to_beat, whole) = (self.fit(rival), self.everything.whole());
        let alike = (0..ROUNDS).rev().flat_map(|round| self.structures.alike(round));
        let seeds = alike.flat_map(|[old, new]| {
            (0..old.len() * new.len()).map(move |nth| (old[nth / new.len()], new[nth % new.len()]))
        });
        let mut found = Vec::<Pairing>::new();
        for (old, new) in seeds.take(if to_beat < whole { MOST_SEEDS } else { 0 }) {
            if found.iter().any(|it| it.image(old) == Some(new) || self.fit(it) == whole) {
                continue;
            }
            let mut pairing = self.unpaired();
            pairing.join(old, new);
            self.grow(&mut pairing);
            self.add_islands(&mut pairing);
            found.push(self.finished(pairing));
        }
        let toll = |it: &Pairing| rival.pairs().filter(|&(old, new)| it.image(old) != Some(new)).count();
        found.retain(|it| self.fit(it) > to_beat + toll(it));
        found
    }

    /// Pairs the parts of a fabric that no wire joins to the rest, where they are unchanged.
    fn add_islands(&self, pairing: &mut Pairing) {
        for [old, new] in self.structures.alike(ROUNDS - 1) {
            for old in old {
                if pairing.image(old).is_none() && new.iter().any(|&new| pairing.join(old, new)) {
                    self.grow(pairing);
                }
            }
        }
    }
}
