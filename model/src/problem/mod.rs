//! The one problem that every target lowers to.
//!
//! Put **tasks** on **sites**, and carry multicast **nets** over a directed graph whose arcs are **resources** and
//! whose vertices are **junctions**. A solution obeys these rules, which [`Problem::violations`] checks:
//!
//! 1. Each task is on a site of its kind, or belongs to one chosen **fusion**, whose tasks share a site of the fusion's
//!    kind and count as one. No site holds more than its capacity, or two rivals.
//! 2. Each net's resources form a tree from its source's junction, whose leaves are all junctions of its sinks. It
//!    reaches each sink that no chosen fusion serves, over resources that are wide enough for that sink. It
//!    branches only at junctions that fork.
//! 3. No resource carries more nets than its capacity. The nets of one **convoy** count as one.
//! 4. Nets on one tagged resource have different tags. A net keeps its tag across a junction that keeps tags, so a tag
//!    is local to a *stretch* of its route.
//! 5. The resources of one **table** have no more different tags between them than it has rows.
//! 6. The condition of each **rule** holds, unless the rule has a weight.
//!
//! A problem with a clock has the rules of [`crate::clocked`] in place of 2 to 5.

mod cover;
mod lanes;
mod part;
mod ports;
mod rules;
mod solution;
mod tighten;
mod truth;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::cover::Covered;
pub use self::lanes::Merged;
pub use self::part::Part;
pub use self::ports::Ports;
pub use self::rules::{Condition, Fact, Rule, Set};
pub use self::solution::{Hop, Solution};
use crate::IdVec;
use crate::clocked::Clocking;

crate::ids! {
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub TaskId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub JunctionId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub NetId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub RuleId;
    pub KindId;
    pub FlagId;
    pub SiteId;
    pub ResourceId;
    pub TableId;
    pub FusionId;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    pub junctions: IdVec<JunctionId, Junction>,
    pub resources: IdVec<ResourceId, Resource>,
    pub tables: IdVec<TableId, Table>,
    pub sites: IdVec<SiteId, Site>,
    pub kinds: IdVec<KindId, Kind>,
    pub tasks: IdVec<TaskId, Task>,
    pub nets: IdVec<NetId, Net>,
    pub fusions: IdVec<FusionId, Fusion>,
    /// Whether there are more fusions than were listed, so that nothing can be refuted.
    pub lacks_fusions: bool,
    /// Two kinds, the lesser first, that cannot be on that site together.
    pub rivals: BTreeSet<(SiteId, KindId, KindId)>,
    pub rules: IdVec<RuleId, Rule>,
    /// What each says, as a subject and what that is.
    pub flags: IdVec<FlagId, (String, String)>,
    pub clocking: Option<Clocking>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Junction {
    pub name: String,
    pub keeps_tags: bool,
    /// Whether a net can leave it over several resources.
    pub forks: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub name: String,
    pub from: JunctionId,
    pub to: JunctionId,
    /// How many nets it carries.
    pub capacity: u32,
    pub bits: u32,
    pub tags: Option<Tags>,
    /// The cycles that it adds. No rule reads this.
    pub delay: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tags {
    /// How many values there are.
    pub count: u32,
    /// False where each net has a wire of its own, so that tags need not differ.
    pub are_exclusive: bool,
    /// Where each tag on the resource takes a row.
    pub table: Option<TableId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    pub rows: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub name: String,
    /// Where nets must arrive, by pin. The last also serves every higher pin.
    pub inputs: Vec<JunctionId>,
    /// Where nets set out, likewise.
    pub outputs: Vec<JunctionId>,
    /// How many tasks it holds.
    pub capacity: u32,
    /// The first of the sites whose tasks take turns with those of this one. No rule reads this.
    pub issuer: SiteId,
    /// The first of the sites that are parts of the same PE.
    pub pe: SiteId,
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
    pub source: End,
    /// Each task and pin at most once. The source's task may be among them.
    pub sinks: Vec<End>,
    /// The first of the nets that share one place on a resource, as packets share a link. They take no tagged resource.
    pub convoy: Option<NetId>,
}

/// Where a net meets a task, and how wide it has to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct End {
    pub task: TaskId,
    pub pin: u8,
    pub bits: u32,
}

/// Tasks that one unit can run together. One that a narrower problem has ruled out is *void*: it has no tasks and no sites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fusion {
    /// In ascending order.
    pub tasks: Vec<TaskId>,
    pub kind: KindId,
    /// The sinks that it serves inside the unit.
    pub inside: Vec<(NetId, TaskId)>,
}

/// The fewest bits that hold a tag. A tag has at least one.
pub fn tag_width(tag: u32) -> u32 {
    tag.max(1).ilog2() + 1
}

impl Resource {
    /// The most nets that it can carry, given its capacity and its tags.
    pub fn room(&self) -> u32 {
        self.tags.filter(|tags| tags.are_exclusive).map_or(self.capacity, |tags| self.capacity.min(tags.count))
    }
}

impl Site {
    #[inline]
    pub fn input(&self, pin: u8) -> JunctionId {
        self.inputs[usize::from(pin).min(self.inputs.len() - 1)]
    }

    #[inline]
    pub fn output(&self, pin: u8) -> JunctionId {
        self.outputs[usize::from(pin).min(self.outputs.len() - 1)]
    }
}

impl Net {
    /// The source, then the sinks.
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> + Clone {
        [&self.source].into_iter().chain(&self.sinks).map(|end| end.task)
    }
}

impl Problem {
    /// The sites of a task's kind.
    pub fn sites_of(&self, task: TaskId) -> &[SiteId] {
        &self.kinds[self.tasks[task].kind].sites
    }

    /// The sites of a task's kind, and those of any fusion that it is in.
    pub fn sites_in_any_cover(&self, task: TaskId) -> BTreeSet<SiteId> {
        let fusions = self.fusions.iter().filter(|fusion| fusion.tasks.contains(&task));
        fusions.flat_map(|fusion| &self.kinds[fusion.kind].sites).chain(self.sites_of(task)).copied().collect()
    }

    /// What takes a place on a resource for a net: its convoy, or itself.
    #[inline]
    pub fn party(&self, net: NetId) -> NetId {
        self.nets[net].convoy.unwrap_or(net)
    }

    pub fn are_rivals(&self, site: SiteId, a: KindId, b: KindId) -> bool {
        self.rivals.contains(&(site, a.min(b), a.max(b)))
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
