//! Rules: conditions on a solution beyond those that every problem has. Constraint sets lower to them.

use std::ops::Not;

use super::{FlagId, FusionId, NetId, ResourceId, SiteId, TaskId};
use crate::constraints::ClauseId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// None for one that only ties flags to what they mean.
    pub clause: Option<ClauseId>,
    /// Where it was written.
    pub name: String,
    /// What it costs to break it. With none, it may not be broken.
    pub weight: Option<u32>,
    pub condition: Condition,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Is(Fact),
    IsNot(Fact),
    All(Vec<Self>),
    Any(Vec<Self>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    On(TaskId, Set<SiteId>),
    /// Their sites belong to one PE.
    Together(TaskId, TaskId),
    /// One of these is chosen.
    Fused(Vec<FusionId>),
    /// The net takes one of the resources; and has one of the tags there, if tags are given.
    Takes(NetId, Set<ResourceId>, Option<Set<u32>>),
    /// A decision that the target gives its meaning to.
    Flag(FlagId),
    /// Some sink of the net is more hops than this from its source. It can be denied, and not demanded.
    Longer(NetId, u32),
    /// Something is on one of these. It can be denied, and not demanded.
    Busy(Set<SiteId>, Set<ResourceId>),
    /// With a clock, the task fires in one of these cycles.
    At(TaskId, Set<i32>),
    /// With a clock, the II exceeds this.
    Slower(u32),
}

impl Fact {
    /// For [`Condition::substituted`]: the fact if it is kept, and otherwise what asks nothing of it.
    pub(crate) fn unless_dropped(&self, is_kept: bool, is_asserted: bool) -> Condition {
        match (is_kept, is_asserted) {
            (true, _) => Condition::Is(self.clone()),
            (false, true) => Condition::TRUE,
            (false, false) => Condition::FALSE,
        }
    }
}

/// Some items, or all but those.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Set<T> {
    /// In ascending order.
    listed: Vec<T>,
    is_complement: bool,
}

impl<T: Ord + Copy> Set<T> {
    #[inline]
    pub fn contains(&self, item: T) -> bool {
        self.listed.binary_search(&item).is_ok() != self.is_complement
    }

    /// The items that it tells apart from all the rest.
    pub fn listed(&self) -> &[T] {
        &self.listed
    }

    /// Whether it is all but the listed items.
    pub fn is_complement(&self) -> bool {
        self.is_complement
    }

    /// `rename` may give several items one name, if all of those are listed or none is.
    pub fn map(&self, rename: impl Fn(T) -> T) -> Self {
        Self { is_complement: self.is_complement, ..self.listed.iter().map(|&item| rename(item)).collect() }
    }
}

impl<T: Ord> FromIterator<T> for Set<T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        let mut listed = Vec::from_iter(items);
        listed.sort_unstable();
        listed.dedup();
        Self { listed, is_complement: false }
    }
}

impl<T> Not for Set<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_complement: !self.is_complement, ..self }
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Is(fact) => Self::IsNot(fact),
            Self::IsNot(fact) => Self::Is(fact),
            Self::All(parts) => Self::Any(parts.into_iter().map(Self::not).collect()),
            Self::Any(parts) => Self::All(parts.into_iter().map(Self::not).collect()),
        }
    }
}

impl Condition {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts = Vec::from_iter(parts.into_iter().flat_map(|part| match part {
            Self::All(inner) => inner,
            part => vec![part],
        }));
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) if parts.contains(&Self::FALSE) => Self::FALSE,
            Err(parts) => Self::All(parts),
        }
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        !Self::all(parts.into_iter().map(Self::not))
    }

    pub fn implies(self, consequence: Self) -> Self {
        Self::any([!self, consequence])
    }

    /// What has to hold, each by itself.
    pub fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// Each fact, and whether it is asserted.
    pub fn facts(&self) -> Vec<(&Fact, bool)> {
        match self {
            Self::Is(fact) => vec![(fact, true)],
            Self::IsNot(fact) => vec![(fact, false)],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::facts).collect(),
        }
    }

    /// Puts a condition in the place of each fact. It is told whether the fact is asserted, and a denial stays one.
    pub fn substituted(&self, with: &impl Fn(&Fact, bool) -> Self) -> Self {
        match self {
            Self::Is(fact) => with(fact, true),
            Self::IsNot(fact) => !with(fact, false),
            Self::All(parts) => Self::all(parts.iter().map(|part| part.substituted(with))),
            Self::Any(parts) => Self::any(parts.iter().map(|part| part.substituted(with))),
        }
    }
}

impl Rule {
    pub(crate) fn substituted(&self, with: &impl Fn(&Fact, bool) -> Condition) -> Self {
        Self { condition: self.condition.substituted(with), name: self.name.clone(), ..*self }
    }
}
