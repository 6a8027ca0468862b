//! Balancing, as an ILP: which optional buffers to turn on, so that a loop's events repeat as soon as they can.
//!
//! | Variable | Is |
//! |---|---|
//! | `period` | the cycles from one iteration to the next |
//! | `time[e]` | when event e happens in iteration 0 |
//! | `on[b]` | 1 if buffer b is on |
//! | `room[b]` | `period * on[b]`, bounded from above, which is the side that matters |
//!
//! Each arc demands `time[to] >= time[from] + cycles - lag * period`. A buffer that is on adds a cycle to the arcs
//! through it, and its slots to the lag of the arc back.

use loom_model::timing::Arc;
use loom_solvers::ilp::{self, Expression, ProblemVariables, Solution, variable};
use loom_solvers::{Budget, Outcome};

/// The period that is given up, at most, to leave one buffer off.
const BUFFER_PRICE: f64 = 1e-3;

/// For each of `buffers`, whether it is on. The period is sought between the two given.
pub fn solve(
    events: usize,
    arcs: &[Arc],
    buffers: usize,
    (least, most): (f64, f64),
    budget: Budget,
) -> Outcome<Vec<bool>> {
    let mut variables = ProblemVariables::new();
    let period = variables.add(variable().min(least).max(most));
    let time = variables.add_vector(variable().min(0), events);
    let (on, room) =
        (variables.add_vector(variable().binary(), buffers), variables.add_vector(variable().min(0), buffers));

    let is_respected = |&Arc { from, to, cycles, lag, optional }: &Arc| {
        let added =
            optional.map_or(Expression::default(), |(buffer, slots)| on[buffer] - f64::from(slots) * room[buffer]);
        (time[to] - time[from] + lag as f64 * period - added).geq(cycles as f64)
    };
    let is_the_product =
        |(&on, &room): (&ilp::Variable, &ilp::Variable)| [(room - period).leq(0), (room - most * on).leq(0)];
    let constraints = arcs.iter().map(is_respected).chain(on.iter().zip(&room).flat_map(is_the_product)).collect();
    let cost = period + BUFFER_PRICE * on.iter().sum::<Expression>();
    ilp::solve(variables.minimise(cost), constraints, budget)
        .map(|best| on.iter().map(|&on| best.value(on) > 0.5).collect())
}
