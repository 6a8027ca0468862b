//! Improvement by CP-SAT: free a few tasks around a wasteful net, and minimise the delay of their urgent nets and the
//! hops of all. A proposal is kept if it costs no more, in cycles first and then in hops.

use loom_encoders::{Freedom, Joint, Region, Survey};
use loom_model::problem::{NetId, TaskId};
use loom_model::{IdVec, Solution};
use loom_solvers::{Outcome, Unknown, cp};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use super::ground::Ground;
use super::pace::Urgency;
use super::stages::Search;
use super::start::Starter;
use super::tags;
use crate::Shortfall;
use crate::answer::Failure;
use crate::settings::{Purpose, Random};

/// Regions are solved this many at a time, whatever the thread count.
const BATCH: usize = 4;
const MOST_BATCHES: usize = 60;
/// The size of a region, and the work for solving it.
const TASKS: usize = 5;
const RADIUS: u8 = 3;
const FREEDOM: Freedom = Freedom { stride: 2, span: 3, detour: 0, tags: 2 };
const WORK: usize = 600;

/// What a cycle of each net's delay is worth, in hops.
type Worths = IdVec<NetId, u32>;

/// Improves a legal solution of the ground's problem, under its own cover, and keeps the wishes that it meets.
pub(crate) fn refine(ground: &Ground, solution: &Solution) -> Result<Solution, Failure> {
    ground.starting_from(solution, |covered, search| {
        let (_, mut refined) = Starter::new(search).polish(covered.cover(solution));
        if search.settings.has_solvers() {
            refined = improve(search, refined, search.patience())?;
        }
        tags::narrow(search, &mut refined);
        Ok(covered.uncover(&refined))
    })
}

/// Takes a legal solution, and gives one that costs no more. It stops after `patience` batches in a row with no gain.
pub(crate) fn improve(search: &Search, mut solution: Solution, patience: usize) -> Result<Solution, Failure> {
    let (settings, problem, batches) = (search.settings, search.survey.problem, search.settings.scaled(MOST_BATCHES));
    let (mut cost, mut idle) = (search.cost(&solution), 0);
    for batch in 0..batches {
        if idle == settings.scaled(patience) || settings.stop.is_due() {
            break;
        }
        search.report("improve", batch, batches);
        let urgencies = Urgency::in_solution(search.pace, problem, &solution).of_sinks(problem);
        let worths = urgencies.map(|sinks| sinks.iter().copied().fold(0.0, f64::max).round() as u32);
        let ordinals = (batch * BATCH..(batch + 1) * BATCH).into_par_iter();
        let regions = ordinals.filter_map(|ordinal| {
            pick_region(search.survey, &solution, &worths, &mut settings.random(Purpose::Improve, ordinal))
        });
        let proposals: Vec<_> = regions.map(|region| (propose(search, &solution, &worths, &region), region)).collect();
        let before = cost;
        for (proposal, region) in proposals {
            let merged = proposal?.and_then(|proposal| merge(search, &solution, &region, &proposal));
            if let Some(better) = merged.map(|it| (search.cost(&it), it)).filter(|(its_cost, _)| *its_cost <= cost) {
                (cost, solution) = better;
            }
        }
        idle = if cost < before { 0 } else { idle + 1 };
    }
    Ok(solution)
}

/// A solver that fails is an error: going on without it would give another mapping for the same seed.
fn propose(
    search: &Search,
    solution: &Solution,
    worths: &Worths,
    region: &Region,
) -> Result<Option<Solution>, Failure> {
    let (mut model, resources) = (cp::Model::default(), &search.survey.problem.resources);
    let joint = Joint::encode(&mut model, search.survey, solution, region);
    let costs =
        Vec::from_iter(joint.hops().map(|(net, resource, lit)| (lit, 1 + worths[net] * resources[resource].delay)));
    match model.minimise(&costs, search.settings.budget(WORK)) {
        Outcome::Unknown(Unknown::Failed(cause)) => Err(Failure::GaveUp(Shortfall::SolverFailed(cause))),
        outcome => Ok(outcome.solution().map(|assignment| joint.decode(&assignment))),
    }
}

/// Starts from a task of a net that is long for its sinks or urgent, and adds tasks that are near it or joined to it.
fn pick_region(survey: &Survey, solution: &Solution, worths: &Worths, random: &mut Random) -> Option<Region> {
    let problem = survey.problem;
    let length = |net: NetId| solution.routes[net].len() * (1 + worths[net] as usize);
    let stretch = |net: NetId| (4 * length(net) / problem.nets[net].sinks.len().max(1)).pow(2);
    let net = *Vec::from_iter(problem.nets.ids()).choose_weighted(random, |&net| stretch(net)).ok()?;
    let seed = *Vec::from_iter(problem.nets[net].tasks()).choose(random)?;

    let input = |task: TaskId| solution.placement[task].map(|site| problem.sites[site].input(0));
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

/// Applies a proposal that was made before others of its batch were, if the result is new and still legal.
fn merge(search: &Search, solution: &Solution, region: &Region, proposal: &Solution) -> Option<Solution> {
    let mut merged = solution.clone();
    region.tasks.iter().for_each(|&task| merged.placement[task] = proposal.placement[task]);
    region.nets.iter().for_each(|&net| merged.routes[net].clone_from(&proposal.routes[net]));
    (merged != *solution && search.is_legal(&merged)).then_some(merged)
}
