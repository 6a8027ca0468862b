//! The one problem that every target lowers to.
//!
//! Put **tasks** on **sites**, and carry multicast **nets** over a directed graph whose arcs are **resources** and
//! whose vertices are **junctions**. A solution obeys these rules, which [`Problem::violations`] checks:
//!
//! 1. Each task is on a site of its kind, and no site holds more tasks than its capacity.
//! 2. Each net's resources form a tree from its source's output junction, whose leaves are all input junctions of
//!    its sinks, and which reaches every one of those.
//! 3. No resource carries more nets than its capacity.
//! 4. Nets on one tagged resource have different tags. A net keeps its tag across a junction, so a tag is local to a
//!    *stretch*: a connected set of tagged resources in one route.

mod elastic;
mod lanes;
mod ports;

use serde::{Deserialize, Serialize};

pub use self::lanes::Merged;
pub use self::ports::Ports;
use crate::IdVec;

crate::ids! {
    #[derive(Serialize, Deserialize)]
    pub TaskId;
    #[derive(Serialize, Deserialize)]
    pub JunctionId;
    pub KindId;
    pub NetId;
    pub SiteId;
    pub ResourceId;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    /// Their names.
    pub junctions: IdVec<JunctionId, String>,
    pub resources: IdVec<ResourceId, Resource>,
    pub sites: IdVec<SiteId, Site>,
    pub kinds: IdVec<KindId, Kind>,
    pub tasks: IdVec<TaskId, Task>,
    pub nets: IdVec<NetId, Net>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub name: String,
    pub from: JunctionId,
    pub to: JunctionId,
    /// How many nets it carries.
    pub capacity: u32,
    /// How many tag values it tells apart, if it is tagged.
    pub tags: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub name: String,
    /// Where nets must arrive.
    pub input: JunctionId,
    /// Where nets set out.
    pub output: JunctionId,
    /// How many tasks it holds.
    pub capacity: u32,
}

/// Tasks that can use the same sites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    pub name: String,
    /// In ascending order.
    pub sites: Vec<SiteId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub name: String,
    pub kind: KindId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Net {
    pub name: String,
    pub source: TaskId,
    /// Distinct, and other than the source.
    pub sinks: Vec<TaskId>,
}

/// A net's use of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hop {
    pub resource: ResourceId,
    /// Its tag there, if the resource is tagged.
    pub tag: Option<u32>,
}

/// Decisions for a [`Problem`]. They may be partial or illegal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    pub placement: IdVec<TaskId, Option<SiteId>>,
    pub routes: IdVec<NetId, Vec<Hop>>,
}

impl Resource {
    /// The most nets that it can carry, given its capacity and its tags.
    pub fn room(&self) -> u32 {
        self.capacity.min(self.tags.unwrap_or(u32::MAX))
    }
}

impl Net {
    /// The source, then the sinks.
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> + Clone {
        [self.source].into_iter().chain(self.sinks.iter().copied())
    }
}

impl Problem {
    /// The sites of a task's kind.
    pub fn sites_of(&self, task: TaskId) -> &[SiteId] {
        &self.kinds[self.tasks[task].kind].sites
    }

    /// For each junction, the resources whose `end` it is.
    pub fn resources_by(&self, end: impl Fn(&Resource) -> JunctionId) -> IdVec<JunctionId, Vec<ResourceId>> {
        let mut table = self.junctions.filled(Vec::new());
        for (id, resource) in self.resources.entries() {
            table[end(resource)].push(id);
        }
        table
    }
}

impl Solution {
    /// Nothing placed and nothing routed.
    pub fn empty(problem: &Problem) -> Self {
        Self { placement: problem.tasks.filled(None), routes: problem.nets.filled(Vec::new()) }
    }

    /// The total length of the routes.
    pub fn hops(&self) -> usize {
        self.routes.iter().map(Vec::len).sum()
    }

    /// How many nets each resource carries.
    pub fn load(&self, problem: &Problem) -> IdVec<ResourceId, u32> {
        let mut load = problem.resources.filled(0);
        for hop in self.routes.iter().flatten() {
            load[hop.resource] += 1;
        }
        load
    }
}
