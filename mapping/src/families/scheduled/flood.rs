//! The cheapest paths from one end of a connection, over relays and cycles.
//!
//! A path only goes on in time, so cycles are taken in turn, and one cycle's few relays need no heap.

use loom_encoders::{Bans, RelayId, Relays, UNREACHABLE};
use loom_model::Id;
use loom_model::problem::{NetId, SiteId};

use super::board::Board;
use super::prices::LINK;

/// A relay in a cycle.
pub(super) type Step = (RelayId, i32);

const NOWHERE: u32 = u32::MAX;

pub(super) struct Query<'a> {
    pub(super) net: NetId,
    pub(super) is_forward: bool,
    pub(super) site: SiteId,
    /// When the result lands, or backwards when it is read.
    pub(super) cycle: i32,
    /// The most cycles that a path may wait.
    pub(super) waits: usize,
    /// Paths that cost this much are of no interest.
    pub(super) limit: u32,
    /// The one site that is of interest, after all the waits.
    pub(super) goal: Option<SiteId>,
    /// What the net has already, which is free; and what it once had, on which it pays no toll.
    pub(super) own: &'a [Step],
    pub(super) former: &'a [Step],
}

#[derive(Clone, Copy, Default)]
struct Label {
    /// Labels of earlier floods are told apart by this, and need no clearing.
    flood: u32,
    price: u32,
    before: u32,
    links_in_cycle: u8,
    links: u8,
    standing: Standing,
    is_queued: bool,
    /// A bit for each cell of the path, by its hash.
    cells: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    #[default]
    Stranger,
    Former,
    Own,
}

pub(super) struct Flood<'a> {
    relays: &'a Relays<'a>,
    bans: &'a Bans<'a>,
    number: u32,
    /// By the cycles waited, and then by relay.
    labels: Vec<Label>,
    /// The price and the last label, by the cycles waited and then by site.
    ends: Vec<(u32, u32)>,
    /// For this cycle and the next.
    queues: [Vec<RelayId>; 2],
    pub(super) work: usize,
}

impl<'a> Flood<'a> {
    pub(super) fn new(relays: &'a Relays, bans: &'a Bans) -> Self {
        Self { relays, bans, number: 0, labels: Vec::new(), ends: Vec::new(), queues: Default::default(), work: 0 }
    }

    /// The price of a site after so many waits. It is `u32::MAX` where that would exceed the limit.
    #[inline]
    pub(super) fn price(&self, site: SiteId, waits: usize) -> u32 {
        self.ends.get(waits * self.relays.from_site.len() + site.index()).map_or(u32::MAX, |&(price, _)| price)
    }

    /// The steps of a forward path, the last first.
    pub(super) fn path(&self, site: SiteId, query: &Query) -> impl Iterator<Item = Step> {
        let (count, start) = (self.relays.all.len() as u32, query.cycle);
        let last = self.ends[query.waits * self.relays.from_site.len() + site.index()].1;
        self.back_from(last).map(move |label| (RelayId::new((label % count) as usize), start + (label / count) as i32))
    }

    fn back_from(&self, label: u32) -> impl Iterator<Item = u32> {
        let known = |label| (label != NOWHERE).then_some(label);
        std::iter::successors(known(label), move |&label| known(self.labels[label as usize].before))
    }

    pub(super) fn run(&mut self, board: &Board, query: &Query) {
        let (relays, &Query { is_forward, site, waits, .. }) = (self.relays, query);
        let (count, sites) = (relays.all.len(), relays.from_site.len());
        self.prepare(query);
        let first = if is_forward { &relays.from_site[site] } else { &relays.to_site[site] };
        first.sites.iter().for_each(|other| self.ends[other.index()] = (0, NOWHERE));
        let filed = if relays.has_file[site] { (waits + 1).min(board.ii as usize) } else { 0 };
        (0..filed).for_each(|waited| self.ends[waited * sites + site.index()] = (0, NOWHERE));

        let origin = Label { before: NOWHERE, ..Label::default() };
        self.spread(board, query, &first.relays, (0, board.slot(query.cycle)), NOWHERE, origin);
        for waited in 0..=waits {
            let slot = board.slot(if is_forward { query.cycle + waited as i32 } else { query.cycle - waited as i32 });
            let mut next = 0;
            while let Some(&id) = self.queues[waited % 2].get(next) {
                next += 1;
                let (relay, index) = (&relays.all[id], waited * count + id.index());
                self.labels[index].is_queued = false;
                let (label, ways) = (self.labels[index], if is_forward { &relay.forward } else { &relay.backward });
                let after = match is_forward && relay.passage.delay() > 0 {
                    true => (waited + 1, if slot + 1 == board.ii { 0 } else { slot + 1 }),
                    false => (waited, slot),
                };
                for other in &ways.sites {
                    let end = &mut self.ends[after.0 * sites + other.index()];
                    *end = if label.price < end.0 { (label.price, index as u32) } else { *end };
                }
                self.spread(board, query, &ways.relays, after, index as u32, label);
            }
            self.work += 1 + next;
            self.queues[waited % 2].clear();
            if self.queues[1 - waited % 2].is_empty() {
                break;
            }
        }
    }

    fn prepare(&mut self, &Query { cycle, waits, own, former, .. }: &Query) {
        let count = self.relays.all.len();
        self.number += 1;
        self.labels.resize(self.labels.len().max((waits + 1) * count), Label::default());
        self.ends.clear();
        self.ends.resize((waits + 1) * self.relays.from_site.len(), (u32::MAX, NOWHERE));
        self.work += self.ends.len() / 16;
        for (steps, standing) in [(former, Standing::Former), (own, Standing::Own)] {
            for &(relay, at) in steps.iter().filter(|it| (cycle..=cycle + waits as i32).contains(&it.1)) {
                let label = Label { flood: self.number, price: u32::MAX, standing, ..Label::default() };
                self.labels[(at - cycle) as usize * count + relay.index()] = label;
            }
        }
    }

    /// Extends a path to each of `onward`. It has waited so long, and is in that slot.
    #[inline]
    fn spread(&mut self, board: &Board, query: &Query, onward: &[RelayId], at: (usize, u32), before: u32, from: Label) {
        let (relays, count) = (self.relays, self.relays.all.len());
        let (per_cycle, links_left) = (relays.clocking.links_per_cycle, query.goal.map(|site| relays.links_left(site)));
        let (is_restricted, most_links) = (self.bans.restrict(query.net), self.bans.most_hops[query.net]);
        for &id in onward {
            let relay = &relays.all[id];
            let (holds, is_link) = (relay.passage.delay() > 0, relay.passage.is_link());
            let (waited, slot) = match holds && !query.is_forward {
                true => (at.0 + 1, at.1.checked_sub(1).unwrap_or(board.ii - 1)),
                false => at,
            };
            let links_in_cycle = if holds { 0 } else { from.links_in_cycle + u8::from(is_link) };
            let Some(waits_left) = query.waits.checked_sub(waited + usize::from(holds && query.is_forward)) else {
                continue;
            };
            if u32::from(links_in_cycle) > per_cycle {
                continue;
            }
            let (index, cell) = (waited * count + id.index(), board.relay_cell(id, slot));
            let old = Some(self.labels[index]).filter(|it| it.flood == self.number);
            let old = old.unwrap_or(Label { flood: self.number, price: u32::MAX, ..Label::default() });
            let price = from.price
                + match old.standing {
                    Standing::Stranger => board.prices[cell] + board.rows[id].toll,
                    Standing::Former => board.prices[cell],
                    Standing::Own => 0,
                };
            let left = links_left.map_or(0, |table| table[id.index()]);
            let can_arrive = left != UNREACHABLE
                && (u32::from(left + links_in_cycle.min(UNREACHABLE - left))) <= per_cycle * (waits_left as u32 + 1);
            let is_better = (price, links_in_cycle) < (old.price, old.links_in_cycle);
            if !is_better || !can_arrive || price + LINK * u32::from(left) >= query.limit {
                continue;
            }
            let (links, bit) =
                (from.links.saturating_add(is_link.into()), 1 << ((cell as u32).wrapping_mul(0x9e37_79b9) >> 26));
            if from.cells & bit != 0 && self.has_been_in(before, id, waited, board.ii)
                || is_restricted
                    && (most_links.is_some_and(|most| u32::from(links) > most) || self.is_barred(query, id, waited))
            {
                continue;
            }
            self.labels[index] =
                Label { price, before, links_in_cycle, links, is_queued: true, cells: from.cells | bit, ..old };
            if !old.is_queued {
                self.queues[waited % 2].push(id);
            }
        }
    }

    /// Whether a path is on a relay already in the same slot, where the next iteration's value would meet it.
    fn has_been_in(&self, last: u32, relay: RelayId, waited: usize, ii: u32) -> bool {
        let (here, round) =
            ((waited * self.relays.all.len() + relay.index()) as u32, ii * self.relays.all.len() as u32);
        self.back_from(last).any(|label| label.abs_diff(here).is_multiple_of(round))
    }

    fn is_barred(&self, query: &Query, relay: RelayId, waited: usize) -> bool {
        let (resource, age) =
            (self.relays.all[relay].resource, self.relays.clocking.latencies[query.site] + waited as u32);
        self.bans.bar(query.net, resource) || query.is_forward && self.bans.bar_tag(query.net, resource, age)
    }
}
