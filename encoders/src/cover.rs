//! The cover, as an ILP: which fusions to choose, such that every task still has a seat.
//!
//! | Variable | Is |
//! |---|---|
//! | `chosen[f]` | 1 if fusion f is chosen |
//! | `seated[k, c]` | how many of kind k are on sites of class c, those being the sites that the same kinds can use |
//!
//! - No task is in two chosen fusions.
//! - What each kind needs is seated, and classes hold their capacity.
//! - The cover is none that has been tried.
//!
//! The objective is the gain of the chosen fusions, less a price for each seat that has to take turns with others.

use std::collections::BTreeMap;

use loom_model::problem::{FusionId, KindId};
use loom_model::{IdVec, Problem};
use loom_solvers::ilp::{self, Constraint, Expression, ProblemVariables, Solution, Variable, variable};
use loom_solvers::{Budget, Outcome};

/// In the units of the gains, in which saving one seat is worth 1.
pub const SHARED_SEAT: f64 = 2.0;

type Chosen = IdVec<FusionId, Variable>;

pub fn solve(
    problem: &Problem,
    gains: &IdVec<FusionId, f64>,
    tried: &[Vec<FusionId>],
    budget: Budget,
) -> Outcome<Vec<FusionId>> {
    let mut variables = ProblemVariables::new();
    let chosen: Chosen = problem.fusions.map(|_| variables.add(variable().binary()));
    let (mut constraints, shared_seats) = every_task_has_a_seat(problem, &chosen, &mut variables);
    constraints.extend(fusions_do_not_overlap(problem, &chosen));
    constraints.extend(tried.iter().map(|cover| differs_from(cover, &chosen)));

    let gain: Expression = chosen.iter().zip(gains.iter()).map(|(&chosen, &gain)| gain * chosen).sum();
    let outcome = ilp::solve(variables.maximise(gain - SHARED_SEAT * shared_seats), constraints, budget);
    outcome.map(|solution| chosen.ids().filter(|&fusion| solution.value(chosen[fusion]) > 0.5).collect())
}

/// Also gives the number of seats taken on sites that hold several tasks.
fn every_task_has_a_seat(
    problem: &Problem,
    chosen: &Chosen,
    variables: &mut ProblemVariables,
) -> (Vec<Constraint>, Expression) {
    let mut unseated = problem.kinds.filled(Expression::default());
    problem.tasks.iter().for_each(|task| unseated[task.kind] += 1);
    for (fusion, &chosen) in problem.fusions.iter().zip(chosen.iter()) {
        unseated[fusion.kind] += chosen;
        fusion.tasks.iter().for_each(|&task| unseated[problem.tasks[task].kind] -= chosen);
    }
    let (mut constraints, mut shared) = (Vec::new(), Expression::default());
    for ((kinds, is_shared), capacity) in classes(problem) {
        let seated = variables.add_vector(variable().min(0), kinds.len());
        kinds.iter().zip(&seated).for_each(|(&kind, &seated)| unseated[kind] -= seated);
        let total: Expression = seated.into_iter().sum();
        shared += f64::from(is_shared) * total.clone();
        constraints.push(total.leq(capacity));
    }
    constraints.extend(unseated.iter().map(|unseated| unseated.clone().eq(0)));
    (constraints, shared)
}

/// The capacity of the sites that the same kinds can use, apart for those that hold several tasks.
fn classes(problem: &Problem) -> BTreeMap<(Vec<KindId>, bool), u32> {
    let mut users = problem.sites.filled(Vec::new());
    problem.kinds.entries().for_each(|(id, kind)| kind.sites.iter().for_each(|&site| users[site].push(id)));
    let mut classes = BTreeMap::new();
    for (site, kinds) in problem.sites.iter().zip(users.iter()) {
        *classes.entry((kinds.clone(), site.capacity > 1)).or_default() += site.capacity;
    }
    classes
}

fn fusions_do_not_overlap(problem: &Problem, chosen: &Chosen) -> impl Iterator<Item = Constraint> {
    let mut covering = BTreeMap::<_, Expression>::new();
    for (fusion, &chosen) in problem.fusions.iter().zip(chosen.iter()) {
        fusion.tasks.iter().for_each(|&task| *covering.entry(task).or_default() += chosen);
    }
    covering.into_values().map(|covering| covering.leq(1))
}

fn differs_from(cover: &[FusionId], chosen: &Chosen) -> Constraint {
    let change = |(id, &chosen): (FusionId, &Variable)| if cover.contains(&id) { 1 - chosen } else { chosen.into() };
    chosen.entries().map(change).sum::<Expression>().geq(1)
}
