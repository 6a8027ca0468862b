//! A relaxation of a whole problem, fusions and rules included, that is exact only within a [`Scope`].
//!
//! Every solution of the problem gives one of this model that changes no more of the former solution. So the least
//! change here is a lower bound, and a model with no solution refutes the problem. What the scope leaves out is a
//! [`Leak`]: a way to satisfy the model without saying how. A solution with no leak is one of the problem.
//!
//! | Variable | True when |
//! |---|---|
//! | `seat[g, s]` | group g, a task by itself or a fusion, is on site s: a former site of its tasks, or one in the zone |
//! | `elsewhere[g]` | g, which has an open task, is on another site. A leak |
//! | `away[t]` | closed task t has moved to a seat that has no variable, and takes no room. A leak |
//! | `keep[n]` | net n has its former resources. A closed net that has not takes no room, which is a leak |
//! | `uses[n, r]`, `flow[n, k, r]` | open net n, or its path to sink k, takes r. To cross the zone's edge is a leak |
//! | `same[n]` | n has its former tags too. To have others that have no variables is a leak |
//! | `holds[n, r, v]` | n has tag v on r |
//! | `flag[f]` | flag f is |

mod routes;
mod rules;
mod scope;
mod seats;
mod tags;

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{FlagId, FusionId, Hop, JunctionId, NetId, ResourceId, SiteId, TaskId};
use loom_model::{IdVec, Problem, Solution};
use loom_solvers::{Assignment, Clauses, Lit};

pub use self::scope::Scope;
use crate::{Bans, Former};

pub struct Relaxed<'a> {
    problem: &'a Problem,
    former: &'a Former,
    scope: &'a Scope,
    never: Lit,
    seats: IdVec<TaskId, Vec<Seat>>,
    away: IdVec<TaskId, Lit>,
    keep: IdVec<NetId, Lit>,
    same: IdVec<NetId, Lit>,
    /// A closed net has its former resources, each with its `keep`.
    uses: IdVec<NetId, BTreeMap<ResourceId, Lit>>,
    /// Those of open nets, where a rule has the net take something.
    flows: BTreeMap<(NetId, ResourceId), Vec<Lit>>,
    holds: BTreeMap<(NetId, ResourceId), Vec<(u32, Lit)>>,
    flags: IdVec<FlagId, Lit>,
    /// Each weighted rule, by a literal that implies it.
    pub wishes: Vec<(Lit, u32)>,
    /// Literals that are true unless there is a leak.
    pub seals: Vec<(Lit, Leak)>,
}

#[derive(Clone, Copy)]
struct Seat {
    /// None for all the group's sites that have no seat of their own.
    site: Option<SiteId>,
    fusion: Option<FusionId>,
    is_taken: Lit,
}

/// What a scope would need more of, to do without a leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leak {
    /// Sites for this open task.
    Elsewhere(TaskId),
    Unrouted(NetId),
    /// The junctions beyond this one.
    Edge(JunctionId),
    Untagged(NetId),
}

impl<'a> Relaxed<'a> {
    /// `scope` is settled.
    pub fn encode(model: &mut impl Clauses, problem: &'a Problem, former: &'a Former, scope: &'a Scope) -> Self {
        let never = model.variable(false);
        model.clause([!never]);
        let keep = problem.nets.ids().map(|net| former.tree(net).map_or(never, |_| model.variable(true))).collect();
        let mut relaxed = Self {
            problem,
            former,
            scope,
            never,
            keep,
            seats: problem.tasks.filled(Vec::new()),
            away: problem.tasks.filled(never),
            same: problem.nets.filled(never),
            uses: problem.nets.filled(BTreeMap::new()),
            flows: BTreeMap::new(),
            holds: BTreeMap::new(),
            flags: problem.flags.ids().map(|flag| model.variable(former.solution.flags.contains(&flag))).collect(),
            wishes: Vec::new(),
            seals: Vec::new(),
        };
        relaxed.tasks_have_seats(model);
        relaxed.nets_have_routes(model, &Bans::new(problem));
        relaxed.tags_keep_nets_apart(model);
        relaxed.rules_hold(model);
        relaxed
    }

    /// For each task that can stay on its former site, a literal that keeps it there.
    pub fn stays(&self, model: &mut impl Clauses) -> Vec<(Lit, TaskId)> {
        let placed = self.former.solution.placement.entries().filter(|(_, site)| site.is_some());
        placed.filter_map(|(task, &site)| Some((self.one_of(model, task, |seat| seat.site == site)?, task))).collect()
    }

    /// For each net that can keep its former resources, a literal that makes it.
    pub fn keeps(&self) -> Vec<(Lit, NetId)> {
        self.keep.entries().filter(|&(_, &keep)| keep != self.never).map(|(net, &keep)| (keep, net)).collect()
    }

    /// For each of those that has tags, a literal by which it keeps them if it keeps its resources.
    pub fn keeps_tags(&self, model: &mut impl Clauses) -> Vec<(Lit, NetId)> {
        let keeps_tags = |(keep, net): (Lit, NetId)| {
            let is_content = model.variable(true);
            model.clause([!is_content, !keep, self.same[net]]);
            (is_content, net)
        };
        self.keeps().into_iter().filter(|&(keep, net)| self.same[net] != keep).map(keeps_tags).collect()
    }

    /// Literals that keep the former cover and flags, which no change counts.
    pub fn habits(&self, model: &mut impl Clauses) -> Vec<Lit> {
        let Solution { cover, flags, .. } = &self.former.solution;
        let is_former = |seat: &Seat, task| {
            seat.fusion == cover.iter().copied().find(|&it| self.problem.fusions[it].tasks.contains(&task))
        };
        let choosing = self.seats.entries().filter(|(_, seats)| seats.iter().any(|seat| seat.fusion.is_some()));
        let groups = choosing.filter_map(|(task, _)| self.one_of(model, task, |seat| is_former(seat, task)));
        let flags = self.flags.entries().map(|(id, &flag)| if flags.contains(&id) { flag } else { !flag });
        BTreeSet::from_iter(groups.chain(flags)).into_iter().collect()
    }

    /// A literal that puts the task on one of these seats, if there are any.
    fn one_of(&self, model: &mut impl Clauses, task: TaskId, is_meant: impl Fn(&Seat) -> bool) -> Option<Lit> {
        let seats = Vec::from_iter(self.seats[task].iter().filter(|seat| is_meant(seat)).map(|seat| seat.is_taken));
        if seats.len() <= 1 {
            return seats.first().copied();
        }
        let is_on_one = model.variable(true);
        model.clause(seats.into_iter().chain([!is_on_one]));
        Some(is_on_one)
    }

    /// What `assignment` says. Where it leaks, a task has no site, a net no route, or a hop no tag.
    pub fn decode(&self, assignment: &Assignment) -> Sketch {
        let taken = self.seats.map(|seats| seats.iter().copied().find(|seat| assignment[seat.is_taken]));
        let mut solution = Solution {
            timetable: None,
            cover: BTreeSet::from_iter(taken.iter().filter_map(|seat| seat.as_ref()?.fusion)).into_iter().collect(),
            placement: taken.map(|seat| seat.as_ref()?.site),
            flags: self.flags.ids().filter(|&flag| assignment[self.flags[flag]]).collect(),
            ..Solution::empty(self.problem)
        };
        for net in self.problem.nets.ids() {
            let hops = match assignment[self.keep[net]] {
                true => self.former.solution.routes[net].clone(),
                false => self.decode_route(net, &solution, assignment).unwrap_or_default(),
            };
            let tagged = |hop: Hop| Hop { tag: self.decode_tag(net, hop, assignment), ..hop };
            solution.routes[net] = hops.into_iter().map(tagged).collect();
        }
        Sketch { solution, is_kept: self.keep.map(|&keep| assignment[keep]) }
    }
}

/// A solution of a relaxation.
#[derive(Clone, PartialEq, Eq)]
pub struct Sketch {
    pub solution: Solution,
    pub is_kept: IdVec<NetId, bool>,
}
