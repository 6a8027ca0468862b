//! Whether a problem's rules hold of a solution, and in words why not.

use super::{Condition, Fact, NetId, Problem, ResourceId, Rule, RuleId, Set, Solution, TaskId};

impl Problem {
    pub fn holds(&self, condition: &Condition, solution: &Solution) -> bool {
        match condition {
            Condition::Is(fact) => self.is_true(fact, solution),
            Condition::IsNot(fact) => !self.is_true(fact, solution),
            Condition::All(parts) => parts.iter().all(|part| self.holds(part, solution)),
            Condition::Any(parts) => parts.iter().any(|part| self.holds(part, solution)),
        }
    }

    pub(crate) fn is_true(&self, fact: &Fact, solution: &Solution) -> bool {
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
                let wanted = resources.listed().first().filter(|_| !resources.is_complement());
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
