//! The annealer's estimate of route length: each net as weighted springs between pairs of its tasks.
//!
//! A small net joins every pair, which on a grid is exact up to three tasks. A larger one is its minimum spanning tree
//! in the placement of the moment. A move then costs a few table look-ups, however large the nets are. Each
//! connection on a recurrence has a further spring, as strong as it is urgent.

use loom_encoders::Survey;
use loom_model::IdVec;
use loom_model::problem::{SiteId, TaskId};

use crate::search::pace::Urgency;

/// The weight of a spring that stands for a whole path. It divides evenly among the springs of small nets.
pub(super) const HOP: i32 = 12;
const LARGEST_CLIQUE: usize = 4;

/// Those of one task: some stretched by hops, and some by cycles.
#[derive(Clone, Default)]
pub(super) struct Springs {
    pub(super) lengths: Pulls,
    pub(super) delays: Pulls,
}

#[derive(Clone, Default)]
pub(super) struct Pulls {
    pub(super) to: Vec<(TaskId, i32)>,
    pub(super) from: Vec<(TaskId, i32)>,
}

/// The weight of something that is worth this many hops.
pub(super) fn weight(hops: f64) -> i32 {
    (hops * f64::from(HOP)).round() as i32
}

pub(super) fn rebuild(
    springs: &mut IdVec<TaskId, Springs>,
    survey: &Survey,
    placement: &IdVec<TaskId, SiteId>,
    urgency: &Urgency,
) {
    for pulls in springs.iter_mut().flat_map(|it| [&mut it.lengths, &mut it.delays]) {
        pulls.to.clear();
        pulls.from.clear();
    }
    let mut join = |kind: fn(&mut Springs) -> &mut Pulls, from: TaskId, to: TaskId, weight| {
        if from != to && weight > 0 {
            kind(&mut springs[from]).to.push((to, weight));
            kind(&mut springs[to]).from.push((from, weight));
        }
    };
    let mut sinks = Vec::new();
    for net in survey.problem.nets.iter() {
        let source = net.source.task;
        sinks.clear();
        sinks.extend(net.tasks().filter(|&task| task != source));
        sinks.dedup();
        if sinks.len() < LARGEST_CLIQUE {
            for (position, &from) in [source].iter().chain(&sinks).enumerate() {
                sinks[position..].iter().for_each(|&to| join(|it| &mut it.lengths, from, to, HOP / sinks.len() as i32));
            }
        } else {
            let distance = |from, to| survey.site_distance(placement[from], placement[to]);
            spanning_tree(source, &sinks, distance, |from, to| join(|it| &mut it.lengths, from, to, HOP));
        }
    }
    for (connection, worth) in urgency.worths() {
        join(|it| &mut it.delays, survey.problem.nets[connection.net].source.task, connection.sink, weight(worth));
    }
}

/// Prim's algorithm, from the source.
fn spanning_tree(
    source: TaskId,
    sinks: &[TaskId],
    distance: impl Fn(TaskId, TaskId) -> u8,
    mut join: impl FnMut(TaskId, TaskId),
) {
    let mut outside = Vec::from_iter(sinks.iter().map(|&sink| (distance(source, sink), source, sink)));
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
