//! Who is in each slot of each site and relay, and what a newcomer pays there.

use loom_encoders::{RelayId, Relays};
use loom_model::clocked::Passage;
use loom_model::problem::{NetId, SiteId, TaskId};
use loom_model::{Id, IdVec};

use super::prices::{CROWDED, HISTORY, IDLING, LINK, REGISTER, WEIGHT, forgiven};

/// One slot of one site or relay.
pub(super) type Cell = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenant {
    Task(TaskId),
    /// A net's value in a cycle of its iteration 0. Its paths share the cell.
    Value(NetId, i32),
}

/// Where a relay's cells are, and what it costs when nobody wants it.
#[derive(Clone, Copy)]
pub(super) struct Row {
    first: u32,
    /// From the slot of a hop to that which it takes.
    shift: u32,
    pub(super) toll: u32,
}

pub(super) struct Board {
    pub(super) ii: u32,
    pub(super) rows: IdVec<RelayId, Row>,
    /// Each with the number of its paths.
    tenants: Vec<Vec<(Tenant, u32)>>,
    /// What each tenant costs a newcomer.
    weights: Vec<u32>,
    pub(super) prices: Vec<u32>,
    /// The cells that have been crowded since the last raise.
    suspects: Vec<Cell>,
    /// Those whose weights have been raised.
    disputed: Vec<Cell>,
}

impl Board {
    pub(super) fn new(relays: &Relays, ii: u32) -> Self {
        let sites = relays.problem.sites.len() as u32;
        let row = |(id, passage): (RelayId, Passage)| match passage {
            Passage::Idle(site) => {
                let shift = (1 - i64::from(relays.clocking.latencies[site])).rem_euclid(ii.into()) as u32;
                Row { first: site.index() as u32 * ii, shift, toll: IDLING }
            }
            _ => {
                let toll = if passage.is_link() { LINK } else { REGISTER * passage.delay() };
                Row { first: (sites + id.index() as u32) * ii, shift: 0, toll }
            }
        };
        let cells = (sites as usize + relays.all.len()) * ii as usize;
        Self {
            ii,
            rows: relays.all.entries().map(|(id, relay)| row((id, relay.passage))).collect(),
            tenants: vec![Vec::new(); cells],
            weights: vec![WEIGHT; cells],
            prices: vec![0; cells],
            suspects: Vec::new(),
            disputed: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn slot(&self, cycle: i32) -> u32 {
        cycle.rem_euclid(self.ii as i32) as u32
    }

    #[inline]
    pub(super) fn site_cell(&self, site: SiteId, slot: u32) -> Cell {
        site.index() * self.ii as usize + slot as usize
    }

    #[inline]
    pub(super) fn relay_cell(&self, relay: RelayId, slot: u32) -> Cell {
        let Row { first, shift, .. } = self.rows[relay];
        (first + if slot + shift >= self.ii { slot + shift - self.ii } else { slot + shift }) as usize
    }

    pub(super) fn is_crowded(&self, cell: Cell) -> bool {
        self.tenants[cell].len() > 1
    }

    pub(super) fn enter(&mut self, cell: Cell, tenant: Tenant) {
        match self.tenants[cell].iter_mut().find(|it| it.0 == tenant) {
            Some((_, paths)) => *paths += 1,
            None => self.tenants[cell].push((tenant, 1)),
        }
        self.suspects.extend(self.is_crowded(cell).then_some(cell));
        self.reprice(cell);
    }

    pub(super) fn leave(&mut self, cell: Cell, tenant: Tenant) {
        self.tenants[cell].retain_mut(|(it, paths)| {
            *paths -= u32::from(*it == tenant);
            *paths > 0
        });
        self.reprice(cell);
    }

    /// Makes each crowded cell dearer.
    pub(super) fn raise_prices(&mut self) {
        let mut crowded = std::mem::take(&mut self.suspects);
        crowded.retain(|&cell| self.is_crowded(cell));
        crowded.sort_unstable();
        crowded.dedup();
        for &cell in &crowded {
            self.disputed.extend((self.weights[cell] == WEIGHT).then_some(cell));
            self.weights[cell] += CROWDED;
            self.reprice(cell);
        }
        self.suspects = crowded;
    }

    /// Lets old disputes count for less.
    pub(super) fn forgive(&mut self) {
        for cell in std::mem::take(&mut self.disputed) {
            self.weights[cell] = forgiven(self.weights[cell]);
            self.disputed.extend((self.weights[cell] > WEIGHT).then_some(cell));
            self.reprice(cell);
        }
    }

    fn reprice(&mut self, cell: Cell) {
        let weight = self.weights[cell];
        self.prices[cell] = weight * self.tenants[cell].len() as u32 + (weight - WEIGHT) / HISTORY;
    }
}
