//! What a repair has changed, and why.

use std::collections::{BTreeSet, HashMap};

use loom_model::dataflow::NodeId;
use loom_model::problem::TaskId;
use loom_model::{Decisions, Elastic, Id, Problem, Solution, Violation};
use serde::Serialize;

use crate::compare::Carried;

const MAKING_ROOM: &str = "to make room";

/// Names are those of the new mapping.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    pub moved: Vec<Move>,
    /// Ops that had no site.
    pub placed: Vec<Move>,
    /// Nets whose set of links differs.
    pub rerouted: Vec<Reroute>,
    /// Nets that keep their links, and not all their tags.
    pub retagged: Vec<String>,
    /// Ops that keep their sites, and have another row or fusion.
    pub reconfigured: Vec<String>,
    /// On a statically scheduled array, the ops that fire in another cycle.
    pub retimed: Vec<String>,
    /// How many bypassable FIFOs were turned on or off.
    pub buffers: usize,
    /// The old and new names of ops and resources that were recognised.
    pub renamed: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Move {
    pub op: String,
    pub from: Option<String>,
    pub to: String,
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reroute {
    pub net: String,
    pub links_before: usize,
    pub links: usize,
    pub why: String,
}

impl Changes {
    pub(super) fn new(elastic: &Elastic, carried: &Carried, old: &Decisions, new: &Decisions) -> Self {
        let (problem, after) = (&elastic.problem, &new.solution);
        let before = &problem.with_mistimed_reads_joined(&old.solution);
        let reasons = Reasons::new(problem, &old.solution);
        let mut changes = Self {
            buffers: old.buffered.symmetric_difference(&new.buffered).count(),
            renamed: carried.renamed.clone(),
            ..Self::default()
        };
        let has_moved = |task: &TaskId| before.placement[*task] != after.placement[*task];
        let site = |solution: &Solution, task| solution.placement[task].map(|site| problem.sites[site].name.clone());
        let fusion =
            |it: &Solution, task| it.cover.iter().copied().find(|&it| problem.fusions[it].tasks.contains(&task));
        for (id, task) in problem.tasks.entries() {
            let (op, to, node) = (task.name.clone(), site(after, id).unwrap_or_default(), NodeId::new(id.index()));
            let cycle = |it: &Solution| it.timetable.as_ref()?.cycles[id];
            changes.retimed.extend(cycle(before).filter(|&was| Some(was) != cycle(after)).map(|_| op.clone()));
            match (site(before, id), carried.homeless.get(&op)) {
                (None, None) => changes.placed.push(Move { op, from: None, to, why: "it had no site".into() }),
                (None, gone) => {
                    let why = if gone == Some(&to) { "a different site has that name now" } else { "its site is gone" };
                    changes.moved.push(Move { op, from: gone.cloned(), to, why: why.into() })
                }
                (from, _) if has_moved(&id) => {
                    let why = reasons.of_ops.get(&op).map_or(MAKING_ROOM.into(), Clone::clone);
                    changes.moved.push(Move { op, from, to, why });
                }
                _ if old.contexts[node] != new.contexts[node] || fusion(before, id) != fusion(after, id) => {
                    changes.reconfigured.push(op);
                }
                _ => {}
            }
        }
        for (id, net) in problem.nets.entries() {
            let hops = |it: &Solution| BTreeSet::from_iter(it.routes[id].iter().copied());
            let links = |it: &Solution| problem.course(&it.routes[id]);
            let is_severed = carried.severed.contains(&net.name);
            if is_severed || links(before) != links(after) {
                let follows =
                    net.tasks().find(has_moved).map(|task| format!("to follow `{}`", problem.tasks[task].name));
                let fault =
                    is_severed.then(|| "a link of it is gone".into()).or(reasons.of_nets.get(&net.name).cloned());
                let why = follows.or(fault).unwrap_or(MAKING_ROOM.into());
                let (links_before, links) =
                    (problem.links_among(&before.routes[id]), problem.links_among(&after.routes[id]));
                changes.rerouted.push(Reroute { net: net.name.clone(), links_before, links, why });
            } else if hops(before) != hops(after) && problem.clocking.is_none() {
                changes.retagged.push(net.name.clone());
            }
        }
        changes
    }
}

/// The first thing that was wrong with each op and net, by name.
#[derive(Default)]
struct Reasons {
    of_ops: HashMap<String, String>,
    of_nets: HashMap<String, String>,
}

impl Reasons {
    fn new(problem: &Problem, old: &Solution) -> Self {
        let mut reasons = Self::default();
        for rule in problem.rules.iter().filter(|rule| rule.weight.is_none()) {
            let broken = rule.condition.conjuncts().iter().filter(|part| !problem.holds(part, old));
            for (tasks, nets) in broken.flat_map(|part| part.facts()).map(|(fact, _)| problem.subjects(fact, old)) {
                let (ops, nets) =
                    (tasks.iter().map(|&it| &problem.tasks[it].name), nets.iter().map(|&it| &problem.nets[it].name));
                reasons.blame(ops, nets, &format!("for {}", rule.name));
            }
        }
        for violation in problem.violations(old) {
            let (ops, nets) = match &violation {
                Violation::WrongSite { task, .. } => (std::slice::from_ref(task), &[][..]),
                Violation::SiteOverfull { tasks, .. }
                | Violation::SlotTaken { tasks, .. }
                | Violation::UnitClash { tasks, .. }
                | Violation::BadFusion { tasks, .. } => (&tasks[..], &[][..]),
                Violation::ResourceOverfull { nets, .. }
                | Violation::TagClash { nets, .. }
                | Violation::Collision { nets, .. } => (&[][..], &nets[..]),
                Violation::SinkUnreached { net, .. }
                | Violation::Detached { net, .. }
                | Violation::DeadEnd { net, .. }
                | Violation::Reconverges { net, .. }
                | Violation::CannotFork { net, .. }
                | Violation::TooFar { net, .. }
                | Violation::TooNarrow { net, .. } => (&[][..], std::slice::from_ref(net)),
                Violation::Mistimed { net, sink: task, .. } | Violation::Overwritten { net, task, .. } => {
                    (std::slice::from_ref(task), std::slice::from_ref(net))
                }
                _ => continue,
            };
            reasons.blame(ops.iter(), nets.iter(), &violation.to_string());
        }
        reasons
    }

    fn blame<'a>(&mut self, ops: impl Iterator<Item = &'a String>, nets: impl Iterator<Item = &'a String>, why: &str) {
        // The ops of a fusion are named together, as in `a+b`.
        for op in ops.flat_map(|name| [name.as_str()].into_iter().chain(name.split('+'))) {
            self.of_ops.entry(op.into()).or_insert_with(|| why.into());
        }
        nets.for_each(|net| _ = self.of_nets.entry(net.clone()).or_insert_with(|| why.into()));
    }
}
