//! Balancing: giving each short path room to wait for a long one, in bypassable FIFOs and then in longer routes.

use std::collections::{BTreeMap, BTreeSet};

use loom_encoders::balance;
use loom_model::problem::NetId;
use loom_model::timing::{Edge, Loop};
use loom_model::{Decisions, Elastic, Id};
use loom_solvers::Budget;

use super::detours::Detours;
use crate::timing::Flow;

/// Memory banks are disputed in loops that are at least this quick.
const BUSY_INTERVAL: f64 = 2.0;
/// The cycles that a store of such a loop should be able to fall behind, to get out of the way of its loads.
const STORE_MARGIN: u32 = 8;
/// Steps of widening in all, and in a row with no gain: several paths may be equally short of room.
const MOST_STEPS: usize = 64;
const IDLE_STEPS: usize = 6;

/// The quick rule, which the search judges placements by.
pub(super) fn balance_quickly(flow: &mut Flow, loops: &[Loop]) {
    loops.iter().rev().for_each(|it| buffer_what_waits(flow, it));
}

/// Turns on FIFOs, and may lengthen the routes that `may_change`. With a budget, an ILP takes over where the quick rule falls short.
pub(super) fn balance(
    elastic: &Elastic,
    loops: &[Loop],
    decisions: &mut Decisions,
    may_change: &dyn Fn(NetId) -> bool,
    budget: Option<Budget>,
) -> Option<()> {
    let detours = Detours::new(elastic, may_change);
    for it in loops.iter().rev() {
        let mut flow = Flow::new(elastic, decisions)?;
        buffer_what_waits(&mut flow, it);
        if it.is_innermost {
            budget.inspect(|&budget| solve(&mut flow, it, budget));
            flow = widen(flow, it, 0, &detours, decisions)?;
        }
        if it.is_innermost && interval(&flow, it) <= BUSY_INTERVAL {
            loosen_accesses(&mut flow, it);
            flow = widen(flow, it, STORE_MARGIN, &detours, decisions)?;
        }
        decisions.buffered = flow.buffered();
    }
    Some(())
}

fn interval(flow: &Flow, it: &Loop) -> f64 {
    flow.with_queues(it, &[], 0).slowest_cycle().ratio()
}

/// Gives the path that is shortest of room one more FIFO or a detour, again and again, and keeps the best that it meets.
fn widen<'a>(
    mut flow: Flow<'a>,
    it: &Loop,
    margin: u32,
    detours: &Detours,
    decisions: &mut Decisions,
) -> Option<Flow<'a>> {
    let intervals = |flow: &Flow| (interval(flow, it), flow.with_queues(it, &[], margin).slowest_cycle().ratio());
    let least = flow.forward(it).slowest_cycle().ratio();
    decisions.buffered = flow.buffered();
    let (mut current, mut best, mut idle) = (decisions.clone(), intervals(&flow), 0);
    for _ in 0..MOST_STEPS {
        if best.1 <= least || idle == IDLE_STEPS {
            break;
        }
        let (full, skipped) = flow.short_of_room(it, margin);
        let with_fifo = skipped.iter().map(|&queue| {
            let mut buffered = current.buffered.clone();
            buffered.insert(flow.circuit.queues[queue].component);
            Decisions { buffered, ..current.clone() }
        });
        let with_detour = full.iter().map(|&queue| &flow.circuit.queues[queue]).filter_map(|queue| {
            Some(Decisions {
                solution: detours.around(&current.solution, queue.net, queue.component)?,
                ..current.clone()
            })
        });
        let now = intervals(&flow);
        let mut steps = with_fifo.chain(with_detour).filter_map(|next| Some((Flow::new(flow.elastic, &next)?, next)));
        let Some(step) = steps.find(|(next, _)| intervals(next).0 <= now.0 && intervals(next).1 <= now.1) else {
            break;
        };
        drop(steps);
        (flow, current, idle) = (step.0, step.1, idle + 1);
        if intervals(&flow) < best {
            (best, *decisions, idle) = (intervals(&flow), current.clone(), 0);
        }
    }
    if idle == 0 { Some(flow) } else { Flow::new(flow.elastic, decisions) }
}

/// Turns on FIFOs for as long as no recurrence gets longer, and the iteration ends no later.
fn buffer_what_waits(flow: &mut Flow, it: &Loop) {
    let (pace, times) = flow.forward(it).schedule();
    let slack = |edge: &Edge| {
        let allowed = times[edge.to.index()] - times[edge.from.0.index()] + i128::from(edge.lag * pace.cycles);
        allowed / i128::from(pace.lag) - i128::from(flow.cycles(edge))
    };
    let mut slacks = Vec::from_iter(it.edges.iter().map(slack));
    let (mut users, mut wanted) = (BTreeMap::<_, Vec<usize>>::new(), vec![0; slacks.len()]);
    let (mut entering, mut leaving) = (vec![Vec::new(); times.len()], vec![Vec::new(); times.len()]);
    for (index, edge) in it.edges.iter().enumerate() {
        for queue in flow.path(edge).filter(|&queue| !flow.is_on[queue]) {
            users.entry(queue).or_default().push(index);
            wanted[index] += i128::from(edge.is_own);
        }
        if edge.from.0 != edge.to {
            entering[edge.to.index()].push(index);
            leaving[edge.from.0.index()].push(index);
        }
    }

    // Each op fires as late as still leaves a cycle for every FIFO after it, which hands the rest of the wait upstream.
    let mut latest_first = Vec::from_iter(0..times.len());
    latest_first.sort_by_key(|&node| std::cmp::Reverse(times[node]));
    for node in latest_first {
        let delay = leaving[node].iter().map(|&edge| slacks[edge] - wanted[edge]).min().unwrap_or(0).max(0);
        leaving[node].iter().for_each(|&edge| slacks[edge] -= delay);
        entering[node].iter().for_each(|&edge| slacks[edge] += delay);
    }
    for (queue, edges) in users.into_iter().rev() {
        if edges.iter().all(|&edge| it.edges[edge].is_own && slacks[edge] > 0) {
            edges.into_iter().for_each(|edge| slacks[edge] -= 1);
            flow.is_on[queue] = true;
        }
    }
}

/// Two accesses that keep wanting one bank need room to drift apart, so FIFOs next to memory go on where they do no harm.
fn loosen_accesses(flow: &mut Flow, it: &Loop) {
    let before = interval(flow, it);
    let near_memory = it.edges.iter().filter(|edge| [edge.from.0, edge.to].iter().any(|&node| flow.is_at_memory(node)));
    let queues = near_memory.filter_map(|edge| flow.path(edge).find(|&queue| flow.circuit.queues[queue].is_optional));
    for queue in BTreeSet::from_iter(queues) {
        let kept = flow.is_on.clone();
        if !std::mem::replace(&mut flow.is_on[queue], true) {
            buffer_what_waits(flow, it);
            if interval(flow, it) > before {
                flow.is_on = kept;
            }
        }
    }
}

fn solve(flow: &mut Flow, it: &Loop, budget: Budget) {
    let (least, most) = (flow.forward(it).slowest_cycle().ratio(), interval(flow, it));
    let optional =
        it.edges.iter().flat_map(|edge| flow.path(edge)).filter(|&queue| flow.circuit.queues[queue].is_optional);
    let open = Vec::from_iter(BTreeSet::from_iter(optional));
    if most <= least || open.is_empty() {
        return;
    }
    let events = flow.with_queues(it, &open, 0);
    let Some(on) = balance::solve(events.count, &events.arcs, open.len(), (least, most), budget).solution() else {
        return;
    };
    let before = flow.is_on.clone();
    open.into_iter().zip(on).for_each(|(queue, is_on)| flow.is_on[queue] = is_on);
    buffer_what_waits(flow, it);
    if interval(flow, it) >= most {
        flow.is_on = before;
    }
}
