//! A cut, for nets whose ends could be on either side of it.
//!
//! The junctions are split into regions. Each way to seat some tasks in those is looked at, and each has to have a net whose
//! sink cannot be reached, or a region that more nets must leave or enter than its links carry. That is sound, since a
//! solution would be one of those ways, and would have neither.

use std::collections::{BTreeMap, BTreeSet};

use super::Flaw;
use super::counting::distinct;
use crate::problem::{Condition, End, Fact, JunctionId, NetId, Problem, SiteId, TaskId};
use crate::{IdVec, sample};

/// The most partial seatings that a check looks at.
const MOST_CASES: usize = 200_000;

struct Check<'a> {
    problem: &'a Problem,
    nets: &'a BTreeSet<NetId>,
    region: IdVec<JunctionId, usize>,
    /// For each region, how many nets can leave it, and how many enter.
    room: Vec<[u32; 2]>,
    /// The regions that each leads to, itself among them.
    reach: Vec<BTreeSet<usize>>,
    apart: BTreeSet<(TaskId, TaskId)>,
    /// Each task, with its choices: sites that are alike in their regions.
    choices: Vec<(TaskId, Vec<Vec<SiteId>>)>,
    cases: usize,
    /// Those at which some seating failed.
    cuts: BTreeSet<Cut>,
}

/// Some regions, whether it is the way in or out of them, and how many nets that carries.
type Cut = (BTreeSet<usize>, bool, u32);

/// The sites that each task has been given, as one of its choices.
type Seating<'c> = BTreeMap<TaskId, &'c [SiteId]>;

pub(super) fn check(
    problem: &Problem,
    tasks: &[TaskId],
    nets: &[NetId],
    regions: &[Vec<JunctionId>],
) -> Result<String, Flaw> {
    let nets = &distinct(nets, &problem.nets)?;
    let mut check = Check::new(problem, &distinct(tasks, &problem.tasks)?, nets, regions)?;
    let choices = std::mem::take(&mut check.choices);
    check.rule_out(&choices, &mut Seating::new())?;

    let names = sample(nets.iter().map(|&net| format!("`{}`", problem.nets[net].name)));
    let tasks = sample(choices.iter().map(|&(task, _)| &problem.tasks[task].name));
    let describe = |(regions, is_inward, room): &Cut| {
        let inside = problem.junctions.entries().filter(|&(id, _)| regions.contains(&check.region[id]));
        let owners = indexmap::IndexSet::<_>::from_iter(inside.filter_map(|(_, it)| it.name.split(':').next()));
        format!("the links {} {{{}}} carry {room}", if *is_inward { "into" } else { "out of" }, sample(owners))
    };
    Ok(match check.cuts.is_empty() {
        true => format!("{tasks} have to run at one time, and too few cores can run them"),
        false => format!(
            "wherever {tasks} are, a cut is too narrow for {names}: {}",
            sample(check.cuts.iter().map(describe))
        ),
    })
}

impl<'a> Check<'a> {
    /// The junctions that no region lists are one more.
    fn new(
        problem: &'a Problem,
        tasks: &BTreeSet<TaskId>,
        nets: &'a BTreeSet<NetId>,
        regions: &[Vec<JunctionId>],
    ) -> Result<Self, Flaw> {
        if !problem.fusions.is_empty() {
            return Err(Flaw::Fusible);
        } else if nets.iter().any(|&net| problem.nets[net].convoy.is_some()) {
            return Err(Flaw::Passable);
        } else if regions.len() > problem.junctions.len() {
            return Err(Flaw::UnknownId);
        }
        let mut region = problem.junctions.filled(regions.len());
        for (number, &junction) in regions.iter().enumerate().flat_map(|(at, it)| it.iter().map(move |it| (at, it))) {
            region.get(junction).ok_or(Flaw::UnknownId)?;
            region[junction] = number;
        }
        let (mut room, mut next) =
            (vec![[0_u32; 2]; regions.len() + 1], vec![BTreeSet::<usize>::new(); regions.len() + 1]);
        for link in problem.resources.iter().filter(|it| it.room() > 0 && region[it.from] != region[it.to]) {
            for (side, end) in [link.from, link.to].into_iter().enumerate() {
                room[region[end]][side] = room[region[end]][side].saturating_add(link.room());
            }
            next[region[link.from]].insert(region[link.to]);
        }
        let reach_of = |start: usize| {
            let (mut reached, mut open) = (BTreeSet::from([start]), vec![start]);
            while let Some(at) = open.pop() {
                open.extend(next[at].iter().filter(|&&it| reached.insert(it)));
            }
            reached
        };
        let apart = problem.musts().filter_map(|must| match *must {
            Condition::IsNot(Fact::Together(a, b)) => Some((a.min(b), a.max(b))),
            _ => None,
        });
        let choices_of = |task: TaskId| {
            let mut alike = BTreeMap::<Vec<usize>, Vec<SiteId>>::new();
            for &id in problem.sites_of(task) {
                let ends = problem.sites[id].inputs.iter().chain(&problem.sites[id].outputs);
                let key = ends.map(|&it| region[it]).chain([problem.sites[id].inputs.len()]).collect();
                alike.entry(key).or_default().push(id);
            }
            (task, alike.into_values().collect())
        };
        let (reach, choices) =
            ((0..=regions.len()).map(reach_of).collect(), tasks.iter().copied().map(choices_of).collect());
        Ok(Self {
            problem,
            nets,
            region,
            room,
            reach,
            apart: apart.collect(),
            choices,
            cases: 0,
            cuts: BTreeSet::new(),
        })
    }

    /// Fails unless each way to seat the rest does.
    fn rule_out<'c>(&mut self, rest: &'c [(TaskId, Vec<Vec<SiteId>>)], seating: &mut Seating<'c>) -> Result<(), Flaw> {
        let ((task, choices), rest) = rest.split_first().ok_or(Flaw::Passable)?;
        for sites in choices {
            self.cases += 1;
            if self.cases > MOST_CASES {
                return Err(Flaw::TooLarge);
            }
            seating.insert(*task, sites);
            if !self.is_crowded(*task, seating) {
                match self.blocked(seating) {
                    Some(cut) => _ = self.cuts.insert(cut),
                    None => self.rule_out(rest, seating)?,
                }
            }
            seating.remove(task);
        }
        Ok(())
    }

    /// Whether the task is one of more than there are sites, which all have its choice and all keep apart.
    fn is_crowded(&self, task: TaskId, seating: &Seating) -> bool {
        let mut rivals = vec![task];
        for (&other, _) in seating.iter().filter(|&(&other, sites)| other != task && *sites == seating[&task]) {
            if rivals.iter().all(|&it| self.apart.contains(&(it.min(other), it.max(other)))) {
                rivals.push(other);
            }
        }
        rivals.len() > seating[&task].len()
    }

    /// A cut that the nets between seated tasks cannot cross.
    fn blocked(&self, seating: &Seating) -> Option<Cut> {
        let (site, mut load) =
            (|end: &End| Some(&self.problem.sites[seating.get(&end.task)?[0]]), vec![[0; 2]; self.room.len()]);
        for net in self.nets.iter().map(|&net| &self.problem.nets[net]) {
            let Some(from) = site(&net.source).map(|it| self.region[it.output(net.source.pin)]) else { continue };
            let sinks = net.sinks.iter().filter_map(|sink| Some(self.region[site(sink)?.input(sink.pin)]));
            let others = BTreeSet::from_iter(sinks.filter(|&to| to != from));
            if !others.is_subset(&self.reach[from]) {
                return Some((self.reach[from].clone(), false, 0));
            }
            load[from][0] += u32::from(!others.is_empty());
            others.into_iter().for_each(|to| load[to][1] += 1);
        }
        let mut sides = (0..load.len()).flat_map(|at| [(at, 0), (at, 1)]);
        let (at, side) = sides.find(|&(at, side)| load[at][side] > self.room[at][side])?;
        Some((BTreeSet::from([at]), side == 1, self.room[at][side]))
    }
}
