//! The seeded start: annealed placement, negotiated routing and greedy tags. It uses no solver, and may leave
//! resources overloaded.

mod anneal;
mod crowding;
mod route;
mod seats;
mod springs;

use loom_model::problem::{SiteId, TaskId};
use loom_model::{IdVec, Solution};

use self::route::Router;
use self::seats::Seats;
use crate::search::{Cost, Search};
use crate::settings::Random;
use crate::tags;
use crate::timing::Urgency;

pub(crate) struct Starter<'a> {
    search: &'a Search<'a>,
    seats: Seats,
}

impl<'a> Starter<'a> {
    pub(crate) fn new(search: &'a Search<'a>) -> Self {
        Self { search, seats: Seats::new(search.survey) }
    }

    /// `seating` is any placement that respects the sites' capacities. A greater `spread` trades length for room
    /// around busy tasks.
    pub(crate) fn start(&self, seating: &IdVec<TaskId, SiteId>, spread: usize, random: &mut Random) -> Solution {
        let problem = self.search.survey.problem;
        let (placement, urgency) = anneal::place(self.search, &self.seats, seating, spread, random);
        let solution = Solution { placement: placement.map(|&site| Some(site)), ..Solution::empty(problem) };
        let mut solution = Router::new(self.search, &urgency, solution).negotiate(self.search.settings, random);
        tags::assign(problem, &mut solution);
        solution
    }

    /// Reroutes a legal solution's nets one at a time wherever that is cheaper. It stays legal.
    pub(crate) fn polish(&self, solution: Solution) -> (Cost, Solution) {
        let (search, problem) = (self.search, self.search.survey.problem);
        let mut rerouted =
            Router::new(search, &Urgency::in_solution(search.pace, problem, &solution), solution.clone()).shorten();
        tags::assign(problem, &mut rerouted);
        let rerouted = (rerouted != solution && problem.violations(&rerouted).is_empty()).then_some(rerouted);
        let rerouted = rerouted.map(|rerouted| (search.cost(&rerouted), rerouted));
        let before = (search.cost(&solution), solution);
        rerouted.filter(|after| after.0 <= before.0).unwrap_or(before)
    }
}
