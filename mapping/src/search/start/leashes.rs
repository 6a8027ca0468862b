//! Limits that rules put on the hops between two tasks. A leash pulls only while it is too short.

use loom_encoders::Survey;
use loom_model::IdVec;
use loom_model::problem::{JunctionId, TaskId};

use super::springs::HOP;

/// The cost of each hop beyond a limit.
const STRAIN: i32 = 6 * HOP;

#[derive(Clone, Copy)]
pub(super) struct Leash {
    pub(super) from: TaskId,
    pub(super) to: TaskId,
    hops: u8,
}

/// Those that each task is at an end of.
pub(super) fn of_tasks(Survey { problem, bans, .. }: &Survey) -> IdVec<TaskId, Vec<Leash>> {
    let limited =
        problem.nets.iter().zip(bans.most_hops.iter()).filter_map(|(net, &hops)| Some((net, hops?.try_into().ok()?)));
    let of_nets = limited.flat_map(|(net, hops)| net.tasks().map(move |to| Leash { from: net.source.task, to, hops }));
    let of_pes = bans.together.iter().map(|&(from, to)| Leash { from, to, hops: 0 });
    let mut leashes = problem.tasks.filled(Vec::new());
    for leash in of_nets.chain(of_pes).filter(|leash| leash.from != leash.to) {
        [leash.from, leash.to].into_iter().for_each(|end| leashes[end].push(leash));
    }
    leashes
}

impl Leash {
    pub(super) fn strain(self, survey: &Survey, from: JunctionId, to: JunctionId) -> i32 {
        STRAIN * i32::from(survey.distance(from, to).saturating_sub(self.hops))
    }
}
