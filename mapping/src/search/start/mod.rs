//! The seeded start: annealed placement, negotiated routing and greedy tags. It uses no solver, and may leave
//! resources overloaded.

mod anneal;
mod crowding;
mod leashes;
mod nearest;
mod route;
mod seats;
mod settle;
mod springs;

use loom_encoders::Survey;
use loom_model::Solution;
use loom_model::problem::{NetId, TaskId};

use self::route::Router;
use self::seats::Seats;
use self::settle::Settler;
use super::pace::Urgency;
use super::stages::{Cost, Search, Seating};
use super::tags;
use crate::settings::Random;

/// Rounds of routing with no new least overload before giving up: among all nets, and among a few.
const PATIENCE: usize = 120;
const PATIENCE_AMONG_FEW: usize = 24;
/// Annealing with real routes tries to move each task so many times, within a limit on all moves.
const SWEEPS: usize = 1_500;
const MOST_MOVES: usize = 500_000;
/// Up to this many tasks are seated one by one, and more are annealed.
const FEW_TASKS: usize = 10;

pub(crate) struct Starter<'a> {
    search: &'a Search<'a>,
    seats: Seats,
}

impl<'a> Starter<'a> {
    pub(crate) fn new(search: &'a Search<'a>) -> Self {
        Self { search, seats: Seats::new(search.survey) }
    }

    /// A greater `spread` trades length for room around busy tasks.
    pub(crate) fn start(&self, seating: &Seating, spread: usize, random: &mut Random) -> Solution {
        let Search { survey, settings, .. } = self.search;
        let problem = survey.problem;
        let movable = self.movable();
        let (placement, urgency) = anneal::place(self.search, &self.seats, seating, &movable, spread, random);
        let solution = Solution { placement: placement.map(|&site| Some(site)), ..Solution::empty(problem) };
        let (router, nets) = (Router::new(self.search, &urgency, solution), Vec::from_iter(problem.nets.ids()));
        let mut solution = router.negotiate(&nets, settings.scaled(PATIENCE), &settings.stop, random);
        tags::assign(problem, &mut solution);
        solution
    }

    fn movable(&self) -> Vec<TaskId> {
        let Survey { problem, domains, .. } = self.search.survey;
        problem.tasks.ids().filter(|&task| problem.rules.is_empty() || domains.of(task).len() > 1).collect()
    }

    /// Anneals a start with its real routes. Where cycles count, that ends once nothing is overloaded.
    pub(crate) fn settle(&self, solution: Solution, random: &mut Random) -> Solution {
        let Search { survey, pace, settings, .. } = self.search;
        let router = Router::new(self.search, &Urgency::in_solution(pace, survey.problem, &solution), solution);
        let sweeps = SWEEPS.min(MOST_MOVES / survey.problem.tasks.len().max(1));
        let settler = Settler::new(self.search, &self.seats, router);
        let mut settled = settler.run(&self.movable(), settings.scaled(sweeps), pace.is_timed(), random);
        tags::assign(survey.problem, &mut settled);
        settled
    }

    /// Places the tasks that have no site, and moves no other. A greater `daring` strays further from the nearest sites.
    pub(crate) fn seat_the_rest(&self, mut solution: Solution, daring: usize, random: &mut Random) -> Option<Solution> {
        let homeless = Vec::from_iter(solution.placement.ids().filter(|&task| solution.placement[task].is_none()));
        let mut seating = nearest::seat(self.search, &solution, &homeless, daring, random)?;
        if homeless.len() > FEW_TASKS {
            (seating, _) = anneal::place(self.search, &self.seats, &seating, &homeless, daring, random);
        }
        solution.placement = seating.map(|&site| Some(site));
        Some(solution)
    }

    /// Routes these nets round all the others, as far as that can be done. New hops have no tags.
    pub(crate) fn reroute(&self, solution: Solution, nets: &[NetId], random: &mut Random) -> Solution {
        let Search { pace, settings, .. } = self.search;
        let patience = settings.scaled(PATIENCE_AMONG_FEW + nets.len().min(PATIENCE));
        Router::new(self.search, &Urgency::new(pace, 1.0), solution).negotiate(nets, patience, &settings.stop, random)
    }

    /// Reroutes some of a solution's nets one at a time, wherever that is cheaper and there is room.
    pub(crate) fn shorten(&self, solution: Solution, nets: &[NetId]) -> Solution {
        let (search, problem) = (self.search, self.search.survey.problem);
        let mut shorter =
            Router::new(search, &Urgency::in_solution(search.pace, problem, &solution), solution).shorten(nets);
        tags::fill(problem, &mut shorter);
        shorter
    }

    /// Shortens a legal solution's routes. It stays legal.
    pub(crate) fn polish(&self, solution: Solution) -> (Cost, Solution) {
        let (search, problem) = (self.search, self.search.survey.problem);
        let mut rerouted = self.shorten(solution.clone(), &Vec::from_iter(problem.nets.ids()));
        tags::assign(problem, &mut rerouted);
        let rerouted = (rerouted != solution && search.is_legal(&rerouted)).then_some(rerouted);
        let rerouted = rerouted.map(|rerouted| (search.cost(&rerouted), rerouted));
        let before = (search.cost(&solution), solution);
        rerouted.filter(|after| after.0 <= before.0).unwrap_or(before)
    }
}
