//! The annealer's estimate of route length: each net as weighted springs between pairs of its tasks.
//!
//! A small net joins every pair, which on a grid is exact up to three tasks. A larger one is its minimum spanning tree
//! in the placement of the moment. A move then costs a few table look-ups, however large the nets are.

use loom_encoders::Survey;
use loom_model::IdVec;
use loom_model::problem::{Net, SiteId, TaskId};

/// The weight of a spring that stands for a whole path. It divides evenly among the springs of small nets.
pub(super) const HOP: i32 = 6;
const LARGEST_CLIQUE: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Springs {
    pub(super) to: Vec<(TaskId, i32)>,
    pub(super) from: Vec<(TaskId, i32)>,
}

pub(super) fn rebuild(springs: &mut IdVec<TaskId, Springs>, survey: &Survey, placement: &IdVec<TaskId, SiteId>) {
    springs.iter_mut().for_each(|springs| {
        springs.to.clear();
        springs.from.clear();
    });
    let mut join = |from: TaskId, to: TaskId, weight| {
        springs[from].to.push((to, weight));
        springs[to].from.push((from, weight));
    };
    for net in survey.problem.nets.iter() {
        if net.sinks.len() < LARGEST_CLIQUE {
            for (position, from) in net.tasks().enumerate() {
                net.sinks[position..].iter().for_each(|&to| join(from, to, HOP / net.sinks.len() as i32));
            }
        } else {
            spanning_tree(
                net,
                |from, to| survey.site_distance(placement[from], placement[to]),
                |from, to| join(from, to, HOP),
            );
        }
    }
}

/// Prim's algorithm, from the source.
fn spanning_tree(net: &Net, distance: impl Fn(TaskId, TaskId) -> u8, mut join: impl FnMut(TaskId, TaskId)) {
    let mut outside = Vec::from_iter(net.sinks.iter().map(|&sink| (distance(net.source, sink), net.source, sink)));
    while let Some(nearest) = (0..outside.len()).min_by_key(|&position| outside[position].0) {
        let (_, parent, joined) = outside.swap_remove(nearest);
        join(parent, joined);
        for entry in &mut outside {
            let through = distance(joined, entry.2);
            if through <= entry.0 {
                *entry = (through, joined, entry.2);
            }
        }
    }
}
