//! Shortening by CP-SAT: free a few tasks around a wasteful net, and minimise the hops of their nets.

use loom_encoders::{Freedom, Joint, Region, Survey};
use loom_model::Solution;
use loom_model::problem::{NetId, TaskId};
use loom_solvers::{Outcome, Unknown, cp};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use crate::Shortfall;
use crate::search::{Failure, Search};
use crate::settings::{Purpose, Random};

/// Regions are solved this many at a time, whatever the thread count.
const BATCH: usize = 4;
const MOST_BATCHES: usize = 60;
/// The size of a region, and the work for solving it.
const TASKS: usize = 5;
const RADIUS: u8 = 3;
const FREEDOM: Freedom = Freedom { stride: 2, span: 3, detour: 0 };
const WORK: usize = 600;

/// Takes a legal solution, and gives one that is no longer. It stops after `patience` batches in a row with no gain.
pub(crate) fn shorten(search: &Search, mut solution: Solution, patience: usize) -> Result<Solution, Failure> {
    let (settings, batches) = (search.settings, search.settings.scaled(MOST_BATCHES));
    let mut idle = 0;
    for batch in 0..batches {
        if idle == settings.scaled(patience) || settings.stop.is_due() {
            break;
        }
        search.report("shorten", batch, batches);
        let ordinals = (batch * BATCH..(batch + 1) * BATCH).into_par_iter();
        let regions = ordinals.filter_map(|ordinal| {
            pick_region(search.survey, &solution, &mut settings.random(Purpose::Shorten, ordinal))
        });
        let proposals: Vec<_> = regions.map(|region| (propose(search, &solution, &region), region)).collect();
        let before = solution.hops();
        for (proposal, region) in proposals {
            let merged = proposal?.and_then(|proposal| merge(search.survey, &solution, &region, &proposal));
            solution = merged.unwrap_or(solution);
        }
        idle = if solution.hops() < before { 0 } else { idle + 1 };
    }
    Ok(solution)
}

/// A solver that fails is an error: going on without it would give another mapping for the same seed.
fn propose(search: &Search, solution: &Solution, region: &Region) -> Result<Option<Solution>, Failure> {
    let mut model = cp::Model::default();
    let joint = Joint::encode(&mut model, search.survey, solution, region);
    match model.minimise(&joint.hops(), search.settings.budget(WORK)) {
        Outcome::Unknown(Unknown::Failed(cause)) => Err(Failure::GaveUp(Shortfall::SolverFailed(cause))),
        outcome => Ok(outcome.solution().map(|assignment| joint.decode(&assignment))),
    }
}

/// Starts from a task of a net that is long for its sinks, and adds tasks that are near it or joined to it.
fn pick_region(survey: &Survey, solution: &Solution, random: &mut Random) -> Option<Region> {
    let problem = survey.problem;
    let length = |net: NetId| solution.routes[net].len();
    let stretch = |net: NetId| (4 * length(net) / problem.nets[net].sinks.len().max(1)).pow(2);
    let net = *Vec::from_iter(problem.nets.ids()).choose_weighted(random, |&net| stretch(net)).ok()?;
    let seed = *Vec::from_iter(problem.nets[net].tasks()).choose(random)?;

    let input = |task: TaskId| solution.placement[task].map(|site| problem.sites[site].input);
    let region = Region::around(survey, solution, input(seed)?, RADIUS, FREEDOM);
    let mut tasks = region.tasks.clone();
    tasks.shuffle(random);
    tasks.sort_by_cached_key(|&task| {
        let is_joined = survey.nets_of[task].iter().any(|net| survey.nets_of[seed].contains(net));
        let apart = input(seed).zip(input(task)).map_or(0, |(from, to)| u32::from(survey.distance(from, to)));
        (task != seed, 2 * apart + if is_joined { 0 } else { 2 } + random.random_range(0..3))
    });
    tasks.truncate(TASKS);
    Some(region.freeing(survey, tasks))
}

/// Applies a proposal that was made before others of its batch were, if the result is still legal and no longer.
fn merge(survey: &Survey, solution: &Solution, region: &Region, proposal: &Solution) -> Option<Solution> {
    let mut merged = solution.clone();
    region.tasks.iter().for_each(|&task| merged.placement[task] = proposal.placement[task]);
    region.nets.iter().for_each(|&net| merged.routes[net].clone_from(&proposal.routes[net]));
    (merged.hops() <= solution.hops() && survey.problem.violations(&merged).is_empty()).then_some(merged)
}
