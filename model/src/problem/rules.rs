//! Rules: conditions on a solution beyond those that every problem has. Constraint sets lower to them.

use std::ops::Not;

use super::{FlagId, FusionId, NetId, Problem, ResourceId, RuleId, SiteId, Solution, TaskId};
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

impl Problem {
    pub fn holds(&self, condition: &Condition, solution: &Solution) -> bool {
        match condition {
            Condition::Is(fact) => self.is_true(fact, solution),
            Condition::IsNot(fact) => !self.is_true(fact, solution),
            Condition::All(parts) => parts.iter().all(|part| self.holds(part, solution)),
            Condition::Any(parts) => parts.iter().any(|part| self.holds(part, solution)),
        }
    }

    pub fn is_true(&self, fact: &Fact, solution: &Solution) -> bool {
        let pe = |task: TaskId| solution.placement[task].map(|site| self.sites[site].pe);
        match fact {
            Fact::On(task, sites) => solution.placement[*task].is_some_and(|site| sites.contains(site)),
            Fact::Together(a, b) => pe(*a).is_some() && pe(*a) == pe(*b),
            Fact::Fused(fusions) => fusions.iter().any(|fusion| solution.cover.contains(fusion)),
            Fact::Takes(net, resources, tags) => solution.routes[*net].iter().any(|hop| {
                resources.contains(hop.resource)
                    && tags.as_ref().is_none_or(|tags| hop.tag.is_some_and(|tag| tags.contains(tag)))
            }),
            Fact::Flag(flag) => solution.flags.contains(flag),
            Fact::Longer(net, hops) => solution.depth(self, *net) > *hops as usize,
            Fact::Busy(sites, resources) => {
                solution.placement.iter().flatten().any(|&site| sites.contains(site))
                    || solution.routes.iter().flatten().any(|hop| resources.contains(hop.resource))
            }
            Fact::At(task, cycles) => {
                solution.timetable.as_ref().and_then(|it| it.cycles[*task]).is_some_and(|cycle| cycles.contains(cycle))
            }
            Fact::Slower(ii) => solution.timetable.as_ref().is_some_and(|it| it.ii > *ii),
        }
    }

    /// The tasks and the nets on which a fact's truth rests in a solution.
    pub fn subjects(&self, fact: &Fact, solution: &Solution) -> (Vec<TaskId>, Vec<NetId>) {
        match fact {
            Fact::On(task, _) | Fact::At(task, _) => (vec![*task], Vec::new()),
            Fact::Together(a, b) => (vec![*a, *b], Vec::new()),
            Fact::Fused(fusions) => {
                (fusions.iter().flat_map(|&it| self.fusions[it].tasks.clone()).collect(), Vec::new())
            }
            Fact::Takes(net, ..) | Fact::Longer(net, _) => (Vec::new(), vec![*net]),
            Fact::Flag(_) | Fact::Slower(_) => (Vec::new(), Vec::new()),
            Fact::Busy(sites, resources) => {
                let is_there = |&task: &TaskId| solution.placement[task].is_some_and(|site| sites.contains(site));
                let passes = |&net: &NetId| solution.routes[net].iter().any(|hop| resources.contains(hop.resource));
                (self.tasks.ids().filter(is_there).collect(), self.nets.ids().filter(passes).collect())
            }
        }
    }

    /// What has to hold, each by itself.
    pub fn musts(&self) -> impl Iterator<Item = &Condition> {
        self.rules.iter().filter(|rule| rule.weight.is_none()).flat_map(|rule| rule.condition.conjuncts())
    }

    /// The problem in which these rules may no longer be broken.
    pub fn insisting_on(&self, is_meant: impl Fn(RuleId) -> bool) -> Self {
        let mut problem = self.clone();
        self.rules.ids().filter(|&rule| is_meant(rule)).for_each(|rule| problem.rules[rule].weight = None);
        problem
    }

    /// The rules that may be broken, and are.
    pub fn unmet_wishes<'a>(&'a self, solution: &'a Solution) -> impl Iterator<Item = &'a Rule> {
        self.rules.iter().filter(|rule| rule.weight.is_some() && !self.holds(&rule.condition, solution))
    }

    /// In words, how things stand with the first few facts that keep a condition from holding.
    pub fn why_not(&self, condition: &Condition, solution: &Solution) -> String {
        const SHOWN: usize = 3;
        let broken = condition.conjuncts().iter().filter(|part| !self.holds(part, solution));
        let against = broken.flat_map(Condition::facts).filter(|&(fact, is)| self.is_true(fact, solution) != is);
        let words = indexmap::IndexSet::<String>::from_iter(against.map(|(fact, _)| self.state_of(fact, solution)));
        let shown = Vec::from_iter(words.iter().take(SHOWN).map(String::as_str)).join("; ");
        match words.len() {
            0 => "nothing can meet it".into(),
            count if count > SHOWN => format!("{shown}; and {} more", count - SHOWN),
            _ => shown,
        }
    }

    fn state_of(&self, fact: &Fact, solution: &Solution) -> String {
        let place = |task: TaskId| match solution.placement[task] {
            Some(site) => format!("`{}` is on {}", self.tasks[task].name, self.sites[site].name),
            None => format!("`{}` is not placed", self.tasks[task].name),
        };
        let label = if self.clocking.is_some() { "at age" } else { "with tag" };
        let taking = |net: NetId, resources: &Set<ResourceId>, tags: Option<&Set<u32>>| {
            let hops = solution.routes[net].iter().filter(|hop| resources.contains(hop.resource));
            let hop = hops.min_by_key(|hop| tags.is_some_and(|tags| hop.tag.is_none_or(|tag| !tags.contains(tag))))?;
            let tag = hop.tag.filter(|_| tags.is_some()).map(|tag| format!(" {label} {tag}")).unwrap_or_default();
            Some(format!("`{}` takes {}{tag}", self.nets[net].name, self.resources[hop.resource].name))
        };
        let not = if self.is_true(fact, solution) { "" } else { "not " };
        match fact {
            Fact::On(task, _) => place(*task),
            Fact::Together(a, b) => format!("{} and {}", place(*a), place(*b)),
            Fact::Fused(fusions) => {
                let shown = fusions.iter().min_by_key(|fusion| !solution.cover.contains(fusion));
                let tasks = shown.into_iter().flat_map(|&fusion| &self.fusions[fusion].tasks);
                format!("`{}` is {not}fused", Vec::from_iter(tasks.map(|&it| self.tasks[it].name.as_str())).join("+"))
            }
            Fact::Takes(net, resources, tags) => taking(*net, resources, tags.as_ref()).unwrap_or_else(|| {
                let wanted = resources.listed.first().filter(|_| !resources.is_complement);
                let wanted = wanted.map_or("such a link", |&it| &self.resources[it].name);
                format!("`{}` does not take {wanted}", self.nets[*net].name)
            }),
            Fact::Flag(flag) => format!("{} is {not}{}", self.flags[*flag].0, self.flags[*flag].1),
            Fact::Longer(net, _) => format!("`{}` takes {} hops", self.nets[*net].name, solution.depth(self, *net)),
            Fact::Busy(sites, resources) => {
                let is_there = |&task: &TaskId| solution.placement[task].is_some_and(|site| sites.contains(site));
                let tenant = self.tasks.ids().find(is_there).map(place);
                tenant.or_else(|| self.nets.ids().find_map(|net| taking(net, resources, None))).unwrap_or_default()
            }
            Fact::At(task, _) => match solution.timetable.as_ref().and_then(|it| it.cycles[*task]) {
                Some(cycle) => format!("`{}` fires in cycle {cycle}", self.tasks[*task].name),
                None => format!("`{}` has no cycle", self.tasks[*task].name),
            },
            Fact::Slower(_) => {
                solution.timetable.as_ref().map_or("there is no II".into(), |it| format!("the II is {}", it.ii))
            }
        }
    }
}
