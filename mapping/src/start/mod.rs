//! The seeded start: annealed placement, negotiated routing and greedy tags. It uses no solver, and may leave
//! resources overloaded.

mod anneal;
mod crowding;
mod route;
mod springs;
mod tags;

use loom_encoders::Survey;
use loom_model::problem::{SiteId, TaskId};
use loom_model::{IdVec, Solution};

use self::anneal::Seats;
use self::route::Router;
use crate::Settings;
use crate::settings::Random;

pub(crate) struct Starter<'a> {
    survey: &'a Survey<'a>,
    settings: &'a Settings,
    seats: Seats,
}

impl<'a> Starter<'a> {
    pub(crate) fn new(survey: &'a Survey, settings: &'a Settings) -> Self {
        Self { survey, settings, seats: Seats::new(survey) }
    }

    /// `seating` is any placement that respects the sites' capacities. A greater `spread` trades length for room
    /// around busy tasks.
    pub(crate) fn start(&self, seating: &IdVec<TaskId, SiteId>, spread: usize, random: &mut Random) -> Solution {
        let placement = anneal::place(self.survey, self.settings, &self.seats, seating, spread, random);
        let solution =
            Solution { placement: placement.map(|&site| Some(site)), ..Solution::empty(self.survey.problem) };
        let mut solution = Router::new(self.survey, solution).negotiate(self.settings, random);
        tags::assign(self.survey.problem, &mut solution);
        solution
    }

    /// Reroutes nets one at a time wherever that is shorter. A legal solution stays legal.
    pub(crate) fn polish(&self, solution: Solution) -> Solution {
        let mut shorter = Router::new(self.survey, solution.clone()).shorten();
        tags::assign(self.survey.problem, &mut shorter);
        if self.survey.problem.violations(&shorter).is_empty() { shorter } else { solution }
    }
}
