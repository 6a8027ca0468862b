//! What SAT does for a schedule: all of it, the rules that negotiation does not heed, and the least change.

use std::collections::BTreeSet;

use loom_encoders::{Leeway, Timed};
use loom_model::problem::{Condition, Fact, NetId, ResourceId, Set, TaskId};
use loom_model::{IdVec, Solution};
use loom_solvers::{Clauses, Lit};

use super::array::Array;
use super::cycles::{Gaps, bounded};
use crate::search::mend::Cores;
use crate::search::wishes::unmet_weight;

/// The most variables of a model.
const LARGEST_MODEL: usize = 1_500_000;
/// Conflicts for one model of a change.
const WORK: usize = 20_000;
/// So much work of negotiation takes as long as a conflict.
const WORK_PER_CONFLICT: usize = 500;
/// The cycles that a whole schedule may have beyond the fewest, at first.
const SLACK: i32 = 2;
/// How far tasks may be from what has to change, in ties, and by how many cycles they may move.
const SCOPES: [(usize, i32); 3] = [(0, 2), (1, 3), (usize::MAX, 4)];

/// A later attempt has wider windows.
pub(super) fn solve_whole(array: &Array, ii: u32, ordinal: usize, work: usize) -> Option<Solution> {
    let windows = Gaps::new(array, ii).with_travel(array, ii).windows(SLACK + (ordinal % 2 * 2 + ordinal / 4) as i32);
    let leeway = Leeway { ii, windows: windows.map(|it| Some(it.clone())), nets: array.problem.nets.ids().collect() };
    solve(array, &Solution::empty(array.problem), &leeway, work / WORK_PER_CONFLICT, Goal::Legality)
}

/// The draft if it is legal, or else one near it that meets the rules.
pub(super) fn made_legal(array: &Array, draft: Solution, work: usize) -> Option<Solution> {
    if array.problem.violations(&draft).is_empty() {
        return Some(draft);
    }
    let broken = array.problem.musts().filter(|must| !array.problem.holds(must, &draft));
    let tasks = subjects(array, &draft, broken);
    leeways(array, &draft, tasks)
        .find_map(|leeway| solve(array, &draft, &leeway, work / WORK_PER_CONFLICT, Goal::Legality))
}

/// A legal solution at the same II, with no more weight of unmet wishes.
pub(super) fn with_wishes(array: &Array, solution: Solution) -> Solution {
    let unmet = |it: &Solution| unmet_weight(array.problem, it);
    let tasks = subjects(array, &solution, array.problem.unmet_wishes(&solution).map(|rule| &rule.condition));
    leeways(array, &solution, tasks).fold(solution.clone(), |best, leeway| {
        let other = (unmet(&best) > 0)
            .then(|| solve(array, &solution, &leeway, array.settings.scaled(WORK), Goal::MostWishes))
            .flatten();
        other.filter(|other| unmet(other) < unmet(&best)).unwrap_or(best)
    })
}

/// Legal solutions that are near `former`, from ever wider parts of `current`.
pub(super) fn nearer<'a>(
    array: &'a Array,
    current: &'a Solution,
    former: &'a Solution,
) -> impl Iterator<Item = Solution> {
    let Array { problem, .. } = array;
    let is_changed = |net: &NetId| course(array, current, *net) != course(array, former, *net);
    let moved = problem.tasks.ids().filter(|&task| current.placement[task] != former.placement[task]);
    let tasks = moved.chain(problem.nets.ids().filter(is_changed).flat_map(|net| problem.nets[net].tasks())).collect();
    leeways(array, current, tasks)
        .filter_map(|leeway| solve(array, current, &leeway, array.settings.scaled(WORK), Goal::Nearness(former)))
}

/// The relays of a net's route, other than its producer's waiting.
fn course(array: &Array, solution: &Solution, net: NetId) -> BTreeSet<ResourceId> {
    let resources = solution.routes[net].iter().map(|hop| hop.resource);
    resources
        .filter(|&it| array.clocking.passages[it].is_contended() || array.clocking.passages[it].is_link())
        .collect()
}

fn subjects<'a>(
    array: &Array,
    solution: &Solution,
    conditions: impl Iterator<Item = &'a Condition>,
) -> BTreeSet<TaskId> {
    let facts = conditions.flat_map(Condition::facts).map(|(fact, _)| array.problem.subjects(fact, solution));
    let ends = |net: NetId| array.problem.nets[net].tasks();
    facts.flat_map(|(tasks, nets)| tasks.into_iter().chain(nets.into_iter().flat_map(ends))).collect()
}

/// None at all for the strategy that has no solvers.
fn leeways<'a>(array: &'a Array, current: &'a Solution, tasks: BTreeSet<TaskId>) -> impl Iterator<Item = Leeway> {
    let timetable = current.timetable.as_ref().filter(|_| array.settings.has_solvers());
    let leeway = move |(reach, shift): (usize, i32)| {
        let (timetable, mut free) = (timetable?, tasks.clone());
        match reach {
            usize::MAX => free.extend(array.problem.tasks.ids()),
            _ => (0..reach).for_each(|_| free.extend(Vec::from_iter(free.iter().flat_map(|&it| array.neighbours(it))))),
        }
        let window = |task| {
            let now = bounded(timetable.cycle(task).unwrap_or(0));
            free.contains(&task).then(|| now - shift..=now + shift)
        };
        let nets = array.problem.nets.entries().filter(|(_, net)| net.tasks().any(|task| free.contains(&task)));
        let windows: IdVec<_, _> = array.problem.tasks.ids().map(window).collect();
        Some(Leeway { ii: timetable.ii, windows, nets: nets.map(|(id, _)| id).collect() })
    };
    SCOPES.into_iter().filter_map(leeway)
}

#[derive(Clone, Copy)]
enum Goal<'a> {
    Legality,
    MostWishes,
    /// The fewest tasks moved, then nets rerouted, then tasks retimed.
    Nearness(&'a Solution),
}

/// The best legal solution that the work allows.
fn solve(array: &Array, current: &Solution, leeway: &Leeway, work: usize, goal: Goal) -> Option<Solution> {
    let Array { problem, relays, settings, .. } = array;
    if leeway.size(relays, current) > LARGEST_MODEL || settings.stop.is_due() {
        return None;
    }
    let (mut work, mut best) = (work.max(1), None);
    let mut cores = Cores::new(settings, &mut work);
    let exacting = if matches!(goal, Goal::Nearness(_)) { leeway.nets.clone() } else { BTreeSet::new() };
    let timed = Timed::encode(&mut cores.solver, relays, current, leeway, &exacting);
    let tiers = match goal {
        Goal::Legality => vec![Vec::new()],
        Goal::MostWishes => vec![timed.wishes.clone()],
        Goal::Nearness(former) => nearness(array, &timed, &mut cores.solver, leeway, former),
    };
    for wanted in tiers {
        let Ok(compromise) = cores.maximise(wanted) else { break };
        best = Some(timed.decode(&compromise.assignment)).filter(|it| problem.violations(it).is_empty()).or(best);
    }
    best
}

fn nearness(
    array: &Array,
    timed: &Timed,
    model: &mut impl Clauses,
    leeway: &Leeway,
    former: &Solution,
) -> Vec<Vec<(Lit, u32)>> {
    let free = || leeway.windows.entries().filter(|(_, window)| window.is_some()).map(|(task, _)| task);
    let stays = free().filter_map(|task| timed.puts(task, former.placement[task]?));
    let is_punctual = free().filter_map(|task| timed.fires_in(task, former.timetable.as_ref()?.cycles[task]?));
    let keeps = leeway.nets.iter().map(|&net| {
        let (keeps, course) = (model.variable(true), course(array, former, net));
        let takes = |resources| Condition::Is(Fact::Takes(net, resources, None));
        let others = array
            .problem
            .resources
            .ids()
            .filter(|it| !course.contains(it) && array.clocking.passages[*it].delay() == 0);
        let each = course.iter().map(|&it| takes(Set::from_iter([it])));
        timed.demand(model, keeps, &Condition::all(each.chain([!takes(others.collect())])));
        keeps
    });
    [Vec::from_iter(stays), keeps.collect(), is_punctual.collect()]
        .map(|tier| tier.into_iter().map(|it| (it, 1)).collect())
        .into()
}
