//! What rules out an II, with no search: too few slots, or cycles that cannot be ordered.
//!
//! A value takes at least the cycles of the quickest way between any sites of its ends. It cannot be older than the
//! array's registers could keep it. Both are bounds on the difference of two cycles, as orders and rules on cycles are.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use indexmap::IndexSet;

use super::{Clocking, Order, Passage};
use crate::problem::{Condition, Fact, JunctionId, KindId, SiteId, TaskId};
use crate::timing::{Arc, Events};
use crate::{Flaw, Id, IdVec, Problem, sample};

/// What there is too little of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scarcity {
    Ops,
    /// The slots of the sites that load and store.
    Memory,
    Recurrence,
    /// A value cannot wait for as long as it would have to.
    Routing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub scarcity: Scarcity,
    /// Those that contend for slots, or those of a cycle in order.
    pub tasks: Vec<TaskId>,
    /// A noun phrase.
    pub words: String,
}

pub struct Obstacles<'a> {
    problem: &'a Problem,
    pub range: RangeInclusive<u32>,
    /// The tasks that are confined to each set of sites, and how many sites that has; the widest first.
    crowds: Vec<(Vec<TaskId>, usize)>,
    /// One for each task, and then one for cycle 0.
    events: Events,
    /// How many of the arcs, which come first, say that something takes time.
    delays: usize,
    /// The tasks whose site and cycle rules dictate.
    pinned: Vec<(TaskId, SiteId, i32)>,
}

impl<'a> Obstacles<'a> {
    /// It heeds those rules that [`Problem::tightened`] has folded in, and the plainest on cycles and the II.
    pub fn new(problem: &'a Problem, clocking: &Clocking) -> Self {
        let (range, events) = (problem.ii_range(clocking), Events::new(problem.tasks.len() + 1));
        let mut it = Self { problem, range, crowds: crowds(problem), events, delays: 0, pinned: Vec::new() };
        it.values_take_time(clocking);
        it.delays = it.events.arcs.len();
        it.values_do_not_keep(clocking);
        it.rules_confine_cycles();
        it
    }

    /// The least II that nothing here rules out.
    pub fn least_ii(&self) -> Option<u32> {
        self.range.clone().find(|&ii| self.at(ii).is_none())
    }

    pub fn at(&self, ii: u32) -> Option<Obstacle> {
        self.too_few_slots(ii).or_else(|| self.no_order(ii)).or_else(|| self.common_slot(ii))
    }

    /// Pairs of tasks, each with the fewest cycles from the first to the second. None stands for cycle 0.
    pub fn gaps(&self, ii: u32) -> impl Iterator<Item = (Option<TaskId>, Option<TaskId>, i64)> {
        let gap = move |arc: &Arc| (self.task(arc.from), self.task(arc.to), arc.cycles - arc.lag * i64::from(ii));
        self.events.arcs.iter().map(gap)
    }

    /// Says in words why every II is ruled out.
    pub(crate) fn of_every_ii(&self) -> Result<String, Flaw> {
        let (least, most) = self.range.clone().into_inner();
        let owner = if self.problem.rules.is_empty() { "the fabric allows" } else { "the constraints allow" };
        match (self.least_ii(), self.at(most).filter(|_| least <= most)) {
            (Some(_), _) => Err(Flaw::WithinLimit),
            (None, None) => Ok(format!("{owner} no II, since it has to be at least {least} and at most {most}")),
            (None, Some(it)) => {
                Ok(format!("{owner} an II of at most {most}, and none of those is enough for {}", it.words))
            }
        }
    }

    fn task(&self, event: usize) -> Option<TaskId> {
        (event < self.problem.tasks.len()).then(|| TaskId::new(event))
    }

    fn name(&self, task: &TaskId) -> &str {
        &self.problem.tasks[*task].name
    }

    fn add(&mut self, from: usize, to: usize, cycles: i64, lag: i64) {
        self.events.arcs.push(Arc { from, to, cycles, lag, optional: None });
    }

    fn values_take_time(&mut self, clocking: &Clocking) {
        let (problem, mut known) = (self.problem, BTreeMap::new());
        for (net, reads) in problem.nets.iter().zip(clocking.reads.iter()) {
            let source = net.source.task;
            let ages =
                known.entry(problem.tasks[source].kind).or_insert_with_key(|&it| earliest(problem, clocking, it));
            for read in reads {
                let least = problem.sites_of(read.task).iter().filter_map(|&it| ages[problem.sites[it].input(0)]).min();
                self.add(source.index(), read.task.index(), least.unwrap_or(1).into(), read.lag.into());
            }
        }
        for &Order { earlier, later, lag } in &clocking.orders {
            self.add(earlier.index(), later.index(), 1, lag.into());
        }
    }

    /// Each register has II slots, and a result is overwritten by the next iteration's.
    fn values_do_not_keep(&mut self, clocking: &Clocking) {
        let registers = clocking.passages.iter().filter(|&&it| it == Passage::Register).count() as i64;
        let keeps = i64::from(clocking.passages.iter().any(|it| matches!(it, Passage::Idle(_) | Passage::File(_))));
        let slowest = clocking.latencies.iter().max().map_or(1, |&it| i64::from(it));
        for (net, reads) in self.problem.nets.iter().zip(clocking.reads.iter()) {
            for read in reads {
                let lag = registers + keeps - i64::from(read.lag);
                self.add(read.task.index(), net.source.task.index(), keeps - slowest, lag);
            }
        }
    }

    fn rules_confine_cycles(&mut self) {
        let (problem, zero) = (self.problem, self.problem.tasks.len());
        for must in problem.musts() {
            if let Condition::Is(Fact::At(task, cycles)) = must
                && let (Some(&first), Some(&last), false) =
                    (cycles.listed().first(), cycles.listed().last(), cycles.is_complement())
            {
                self.add(zero, task.index(), first.into(), 0);
                self.add(task.index(), zero, -i64::from(last), 0);
                if let (&[site], true) = (problem.sites_of(*task), first == last) {
                    self.pinned.push((*task, site, first));
                }
            }
        }
    }

    fn too_few_slots(&self, ii: u32) -> Option<Obstacle> {
        let (tasks, sites) = self.crowds.iter().find(|(tasks, sites)| tasks.len() > sites * ii as usize)?;
        let kind = |task: &TaskId| self.problem.kinds[self.problem.tasks[*task].kind].name.as_str();
        let (scarcity, noun) = match tasks.iter().all(|task| kind(task) == "memory") {
            true => (Scarcity::Memory, "memory op"),
            false => (Scarcity::Ops, "op"),
        };
        let plural = |count| if count == 1 { "" } else { "s" };
        let words = format!("{} {noun}{} on {sites} PE{}", tasks.len(), plural(tasks.len()), plural(*sites));
        Some(Obstacle { scarcity, tasks: tasks.clone(), words })
    }

    fn no_order(&self, ii: u32) -> Option<Obstacle> {
        let delays = Events { count: self.events.count, arcs: self.events.arcs[..self.delays].into() };
        let arcs = delays.cycle_slower_than(ii).or_else(|| self.events.cycle_slower_than(ii))?.arcs;
        let passed = Vec::from_iter(arcs.iter().map(|&arc| self.task(self.events.arcs[arc].from)));
        let mut tasks = Vec::from_iter(passed.iter().flatten().copied());
        let first = (0..tasks.len()).min_by_key(|&position| tasks[position]).unwrap_or(0);
        tasks.rotate_left(first);
        let names = Vec::from_iter(tasks.iter().map(|task| self.name(task)));
        let (scarcity, words) = match arcs.iter().find(|&&arc| arc >= self.delays).map(|&arc| self.events.arcs[arc]) {
            None => (Scarcity::Recurrence, format!("the recurrence {}", names.join(" → "))),
            Some(_) if passed.contains(&None) => (Scarcity::Routing, format!("the cycles given to {}", sample(names))),
            Some(Arc { from, to, .. }) if from == to => {
                (Scarcity::Routing, format!("the distance of the edge from `{}` to itself", names[0]))
            }
            Some(Arc { from, to, .. }) => {
                let [reader, source] = [from, to].map(|event| self.name(&TaskId::new(event)));
                let words = format!("the wait of `{source}` for `{reader}`, beside the path through {}", sample(names));
                (Scarcity::Routing, words)
            }
        };
        Some(Obstacle { scarcity, tasks, words })
    }

    fn common_slot(&self, ii: u32) -> Option<Obstacle> {
        let mut tenants = BTreeMap::new();
        self.pinned.iter().find_map(|&(task, site, cycle)| {
            let other = tenants.insert((site, cycle.rem_euclid(ii as i32)), task).filter(|&other| other != task)?;
            let (first, second, site) = (self.name(&other), self.name(&task), &self.problem.sites[site].name);
            let words = format!("`{first}` and `{second}` in their cycles on {site}");
            Some(Obstacle { scarcity: Scarcity::Ops, tasks: vec![other, task], words })
        })
    }
}

/// For all the sites in use, and for those of each kind.
fn crowds(problem: &Problem) -> Vec<(Vec<TaskId>, usize)> {
    let kinds = BTreeSet::from_iter(problem.tasks.iter().map(|task| task.kind));
    let own = kinds.iter().map(|&kind| BTreeSet::from_iter(problem.kinds[kind].sites.iter().copied()));
    let sets = IndexSet::<_>::from_iter([own.clone().flatten().collect()].into_iter().chain(own));
    let crowd = |sites: BTreeSet<SiteId>| {
        let is_confined = problem.kinds.map(|kind| kind.sites.iter().all(|site| sites.contains(site)));
        (Vec::from_iter(problem.tasks.ids().filter(|&task| is_confined[problem.tasks[task].kind])), sites.len())
    };
    sets.into_iter().map(crowd).collect()
}

/// The least age at which a result of a kind can be at each junction, if any number of links took no time.
fn earliest(problem: &Problem, clocking: &Clocking, kind: KindId) -> IdVec<JunctionId, Option<u32>> {
    let (mut ages, mut entered) = (problem.junctions.filled(None), problem.resources.filled(u32::MAX));
    let mut reach = |junction, age: u32| ages[junction] = Some(ages[junction].map_or(age, |known: u32| known.min(age)));
    let mut open = VecDeque::new();
    for &site in &problem.kinds[kind].sites {
        reach(problem.sites[site].output(0), clocking.latencies[site]);
        open.extend(clocking.first[site].iter().map(|&resource| (resource, clocking.latencies[site])));
    }
    while let Some((resource, age)) = open.pop_front() {
        if age < entered[resource] && problem.resources[resource].capacity > 0 {
            entered[resource] = age;
            let age = age + clocking.passages[resource].delay();
            reach(problem.resources[resource].to, age);
            open.extend(clocking.next[resource].iter().map(|&next| (next, age)));
        }
    }
    ages
}
