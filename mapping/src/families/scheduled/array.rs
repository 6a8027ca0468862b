//! What all attempts on one clocked problem share, whatever their II.

use loom_encoders::{Bans, Relays};
use loom_model::clocked::{Clocking, Obstacles};
use loom_model::problem::{Condition, Fact, NetId, Set, TaskId};
use loom_model::{IdVec, Problem};

use crate::Settings;

loom_model::ids! {
    pub(super) TieId;
}

/// A read, or an order if it has no net.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub(super) net: Option<NetId>,
    pub(super) from: TaskId,
    pub(super) to: TaskId,
    pub(super) lag: u32,
}

pub(super) struct Array<'a> {
    pub(super) problem: &'a Problem,
    pub(super) clocking: &'a Clocking,
    pub(super) settings: &'a Settings,
    pub(super) relays: Relays<'a>,
    pub(super) bans: Bans<'a>,
    pub(super) obstacles: Obstacles<'a>,
    pub(super) ties: IdVec<TieId, Tie>,
    pub(super) ties_of_task: IdVec<TaskId, Vec<TieId>>,
    pub(super) ties_of_net: IdVec<NetId, Vec<TieId>>,
    /// Each task's cycle is in all of these.
    cycles: IdVec<TaskId, Vec<Set<i32>>>,
}

impl<'a> Array<'a> {
    /// `problem` is tightened.
    pub(super) fn new(problem: &'a Problem, clocking: &'a Clocking, settings: &'a Settings) -> Self {
        let reads = clocking.reads.entries().flat_map(|(net, reads)| {
            let from = problem.nets[net].source.task;
            reads.iter().map(move |read| Tie { net: Some(net), from, to: read.task, lag: read.lag })
        });
        let orders = clocking.orders.iter().map(|it| Tie { net: None, from: it.earlier, to: it.later, lag: it.lag });
        let ties: IdVec<TieId, Tie> = reads.chain(orders).collect();
        let (mut ties_of_task, mut ties_of_net) = (problem.tasks.filled(Vec::new()), problem.nets.filled(Vec::new()));
        for (id, tie) in ties.entries() {
            ties_of_task[tie.from].push(id);
            ties_of_task[tie.to].extend((tie.to != tie.from).then_some(id));
            tie.net.inspect(|&net| ties_of_net[net].push(id));
        }
        let mut cycles = problem.tasks.filled(Vec::new());
        for must in problem.musts() {
            match must {
                Condition::Is(Fact::At(task, allowed)) => cycles[*task].push(allowed.clone()),
                Condition::IsNot(Fact::At(task, denied)) => cycles[*task].push(!denied.clone()),
                _ => {}
            }
        }
        let (relays, bans, obstacles) =
            (Relays::new(problem, clocking), Bans::new(problem), Obstacles::new(problem, clocking));
        Self { problem, clocking, settings, relays, bans, obstacles, ties, ties_of_task, ties_of_net, cycles }
    }

    pub(super) fn allows(&self, task: TaskId, cycle: i32) -> bool {
        self.cycles[task].iter().all(|allowed| allowed.contains(cycle))
    }

    /// All the cycles that rules leave the task, in order, if they list any.
    pub(super) fn listed_cycles(&self, task: TaskId) -> impl Iterator<Item = i32> {
        let list = self.cycles[task].iter().find(|it| !it.is_complement());
        list.into_iter().flat_map(|it| it.listed()).copied().filter(move |&it| self.allows(task, it))
    }

    pub(super) fn neighbours(&self, task: TaskId) -> impl Iterator<Item = TaskId> {
        self.ties_of_task[task].iter().map(move |&tie| self.ties[tie].other_end(task))
    }

    /// Whether any rule speaks of a task's cycle, so that a schedule cannot be shifted.
    pub(super) fn is_anchored(&self) -> bool {
        self.problem.rules.iter().flat_map(|rule| rule.condition.facts()).any(|(fact, _)| matches!(fact, Fact::At(..)))
    }
}

impl Tie {
    pub(super) fn other_end(self, task: TaskId) -> TaskId {
        if self.from == task { self.to } else { self.from }
    }
}
