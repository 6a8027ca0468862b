//! Problems that repeat a schedule every II cycles. docs/scheduled-arrays.md has the arrays that lower to them.
//!
//! Such a problem has the tasks, sites, nets and resources of any other, and a [`Clocking`]. Its solutions also have a
//! [`Timetable`], and a hop's tag is its **age**: the cycles since the net's producer fired. A cycle's **slot** is its
//! remainder over the II. In place of rules 2 to 5 of [`crate::problem`]:
//!
//! - Each task has a cycle, and no two on a site share a slot.
//! - A net sets out at the age of its site's latency, and reaches each reader in exactly the cycle in which that fires,
//!   `lag` iterations on. Only registers take time, and a value crosses so many links between them at most.
//! - A resource carries one value in each slot.
//! - Each order is kept.

mod bound;
mod playback;
mod untimed;
mod verify;
mod walk;

use std::collections::BTreeSet;

pub use self::bound::{Obstacle, Obstacles, Scarcity};
use crate::problem::{Hop, NetId, ResourceId, SiteId, TaskId};
use crate::{IdVec, Problem, Solution};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clocking {
    /// The greatest II. It is also the capacity of each site, and of each resource that nets contend for.
    pub contexts: u32,
    pub links_per_cycle: u32,
    pub passages: IdVec<ResourceId, Passage>,
    /// The resources that a result can take first, on each site.
    pub first: IdVec<SiteId, Vec<ResourceId>>,
    /// Those that it can take after each. One that holds a value is its own successor.
    pub next: IdVec<ResourceId, Vec<ResourceId>>,
    pub latencies: IdVec<SiteId, u32>,
    pub reads: IdVec<NetId, Vec<Read>>,
    pub orders: Vec<Order>,
}

/// What a resource is in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    /// It carries whatever is on the resource before it, so nets never contend for it.
    Crosspoint,
    Wire,
    Link,
    /// A link that only the results of one site take.
    Tap,
    Register,
    /// A result waits on the outputs of this site, which takes the slot of the op that would overwrite it.
    Idle(SiteId),
    /// This site reads a result of its own, before the next iteration overwrites it. The age is that of the reading.
    File(SiteId),
}

/// A task takes a net's value of `lag` iterations ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Read {
    pub task: TaskId,
    pub lag: u32,
}

/// `later` fires in a later cycle than `earlier` did `lag` iterations ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub earlier: TaskId,
    pub later: TaskId,
    pub lag: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timetable {
    pub ii: u32,
    /// When each task fires in iteration 0.
    pub cycles: IdVec<TaskId, Option<i32>>,
}

impl Passage {
    pub fn delay(self) -> u32 {
        matches!(self, Self::Register | Self::Idle(_)).into()
    }

    pub fn is_link(self) -> bool {
        matches!(self, Self::Link | Self::Tap)
    }

    /// Whether it has slots of its own. A mapping lists only such hops, since the others follow from them.
    pub fn is_contended(self) -> bool {
        matches!(self, Self::Wire | Self::Link | Self::Register)
    }
}

impl Timetable {
    pub fn slot(&self, cycle: i64) -> u32 {
        cycle.rem_euclid(self.ii.max(1).into()) as u32
    }

    pub fn cycle(&self, task: TaskId) -> Option<i64> {
        self.cycles[task].map(i64::from)
    }

    /// How old a value of `source` is when it is read.
    pub fn age(&self, source: TaskId, read: Read) -> Option<i64> {
        Some(self.cycle(read.task)? + i64::from(read.lag) * i64::from(self.ii) - self.cycle(source)?)
    }
}

impl Hop {
    pub fn aged(resource: ResourceId, age: u32) -> Self {
        Self { resource, tag: Some(age) }
    }

    pub fn age(self) -> i64 {
        self.tag.unwrap_or(0).into()
    }
}

impl Problem {
    /// The clocking and the timetable, if the II is one that the contexts allow.
    fn timed<'a>(&'a self, solution: &'a Solution) -> Option<(&'a Clocking, &'a Timetable)> {
        let both = self.clocking.as_ref().zip(solution.timetable.as_ref());
        both.filter(|(clocking, timetable)| (1..=clocking.contexts).contains(&timetable.ii))
    }

    /// The resources of a route. A net is rerouted when these change, which waiting longer on its producer does not do.
    pub fn course(&self, route: &[Hop]) -> BTreeSet<ResourceId> {
        let waits =
            |it: ResourceId| self.clocking.as_ref().is_some_and(|all| matches!(all.passages[it], Passage::Idle(_)));
        route.iter().map(|hop| hop.resource).filter(|&it| !waits(it)).collect()
    }

    /// How many of these hops count as links: all, unless there is a clock.
    pub fn links_among<'a>(&self, hops: impl IntoIterator<Item = &'a Hop>) -> usize {
        let counts = |hop: &&Hop| self.clocking.as_ref().is_none_or(|it| it.passages[hop.resource].is_link());
        hops.into_iter().filter(counts).count()
    }
}
