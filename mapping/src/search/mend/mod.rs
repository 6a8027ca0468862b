//! Exact repair: the legal solution that differs least from a former one.
//!
//! Two sides close in. From below, a [relaxation](loom_encoders::Relaxed) is solved for its least change, and its scope
//! grows along unsat cores (`rounds`). From above, the router completes what each relaxation sketches (`completion`), and
//! CP-SAT takes needless changes back (`polish`). A repair is minimal when the two meet.

mod completion;
mod cores;
mod polish;
mod rounds;

use loom_encoders::{Change, Former};
use loom_model::problem::{NetId, Part};
use loom_model::{Problem, Solution};

pub(crate) use self::cores::Cores;
use self::rounds::Manner;
use super::ground::Ground;
use super::{Solver, bounds};
use crate::answer::Failure;
use crate::search::wishes::unmet_weight;
use crate::{Answer, Repaired, Shortfall};

/// Conflicts, or their like, for the least change; and for any at all, if that finds none.
const WORK: usize = 40_000;
const GLANCE: usize = 5_000;

/// What matters most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    LeastChange,
    /// The weight of the rules that may be broken. A small change is only the means.
    MostWishes,
    /// Any legal solution.
    Legality,
}

/// The weight of the unmet wishes if those come first, and the change if that matters.
type Score = (u64, Change);

pub(crate) struct Mender<'a> {
    ground: &'a Ground<'a>,
    former: &'a Former,
    aim: Aim,
    /// Whether the former solution breaks a rule that is not folded into sites and capacities.
    breaks_rules: bool,
    /// No solution scores less.
    bound: Score,
    best: Option<Candidate>,
    /// The last attempt that was not legal.
    draft: Option<Solution>,
    /// The attempts that came nearest, each with how many violations it has.
    near_misses: Vec<(usize, Solution)>,
    /// Demands that no solution meets.
    refuted: Option<Part>,
    legal_offers: usize,
    completions: usize,
    pub(crate) work_done: usize,
}

struct Candidate {
    /// Ties in the score go to wishes, then cycles, then hops.
    rank: (Score, u64, u64, usize),
    solution: Solution,
}

impl Solver<'_> {
    /// `problem` is the goal's attempt with this number, or wider.
    pub(crate) fn mend(
        &self,
        problem: &Problem,
        attempt: usize,
        former: &Solution,
        is_severed: &dyn Fn(NetId) -> bool,
    ) -> Answer<(Repaired, Change)> {
        // A net on a lane that is overloaded or dead cannot stay, even where the next lane is free.
        let load = former.load(problem);
        let merged = problem.reduced_keeping_apart(|lane, resource| load[lane] > resource.capacity);
        let ground = match Ground::new(self, attempt, &merged, Some(&former.routes)) {
            Ok(ground) => ground,
            Err(why) => return Answer::incomplete(why),
        };
        let (unmerged, former) = (former, Former::new(&merged.problem, merged.merge(former), is_severed));
        let mut mender = Mender::new(&ground, &former, Aim::LeastChange);
        mender.run(self.settings.scaled(WORK));
        if let Some(part) = &mender.refuted {
            return self.prove(&problem.reduced().problem, Some(part));
        } else if mender.best.is_none() {
            match self.solve(problem) {
                Answer::Solved(afresh) => _ = mender.offer(merged.merge(&afresh)),
                Answer::Infeasible { refutation, reason } => return Answer::Infeasible { refutation, reason },
                Answer::Incomplete { why, draft, .. } => {
                    let draft = mender.near_misses.first().map(|(_, it)| ground.restored(it)).or(draft);
                    let draft = draft.map(|found| (Repaired { found, is_minimal: false }, Change::default()));
                    return Answer::Incomplete { why, best: None, draft };
                }
            }
        }
        mender.polish();
        let bound = mender.bound.1;
        let Some(best) = mender.into_best() else { return Answer::incomplete(Shortfall::OutOfWork) };
        let found = ground.restored(&best);
        let change = Former::new(problem, unmerged.clone(), is_severed).change_to(&found);
        let is_minimal = change == bound && !problem.lacks_fusions;
        match problem.violations(&found).first() {
            Some(violation) => Answer::incomplete(Shortfall::Rejected(violation.to_string())),
            None => Answer::Solved((Repaired { found, is_minimal }, change)),
        }
    }

    /// No solution of the reduced problem is nearer to `former` than this.
    pub(crate) fn bound_on_change(
        &self,
        problem: &Problem,
        former: &Solution,
        is_severed: &dyn Fn(NetId) -> bool,
    ) -> Change {
        let merged = problem.reduced_keeping_apart(|_, _| true);
        let Ok(ground) = Ground::new(self, 0, &merged, None) else { return Change::default() };
        let former = Former::new(&merged.problem, merged.merge(former), is_severed);
        let mut mender = Mender::new(&ground, &former, Aim::LeastChange);
        if self.settings.has_solvers() {
            mender.go_round(Manner::Exact, self.settings.scaled(WORK / 4));
        }
        mender.bound.1
    }

    /// A short search of the reduced problem: a solution, or else the demands that have none, if any are known. Also its work.
    pub(crate) fn glance(&self, problem: &Problem) -> (Result<Solution, Option<Part>>, usize) {
        let merged = problem.reduced();
        let settings = &self.settings.for_a_glance();
        let solver = Solver { settings, ..*self };
        let Ok(ground) = Ground::new(&solver, 0, &merged, None) else { return (Err(None), 0) };
        let cover = ground.greedy_cover(&ground.problem.fusions.map(|fusion| fusion.inside.len() as f64));
        let draft = match ground.search(&cover, |search, seating| search.draft(seating)) {
            Ok(draft) => draft,
            Err(Failure::Stuck(draft)) => *draft,
            Err(_) => Solution::empty(ground.problem),
        };
        let former = Former::new(ground.problem, draft, |_| false);
        let mut mender = Mender::new(&ground, &former, Aim::Legality);
        mender.run(self.settings.scaled(GLANCE));
        let work = mender.work_done;
        (mender.conclude(), work)
    }
}

impl<'a> Mender<'a> {
    pub(crate) fn new(ground: &'a Ground<'a>, former: &'a Former, aim: Aim) -> Self {
        Self {
            ground,
            former,
            aim,
            breaks_rules: ground.problem.musts().any(|must| !ground.problem.holds(must, &former.solution)),
            bound: Score::default(),
            best: None,
            draft: None,
            near_misses: Vec::new(),
            refuted: None,
            legal_offers: 0,
            completions: 0,
            work_done: 0,
        }
    }

    /// Pursues the aim, and settles for any legal solution if that runs out of work.
    pub(crate) fn run(&mut self, work: usize) {
        let has_solvers = self.ground.solver.settings.has_solvers();
        if self.aim != Aim::LeastChange && self.offer(self.former.solution.clone()) && self.is_done() {
            return;
        }
        self.refuted = bounds::out_of_reach(self.ground.problem);
        if has_solvers && self.refuted.is_none() {
            self.go_round(Manner::Exact, work);
        }
        if !self.has_answer() {
            self.complete(&self.salvage(), true);
        }
        if !self.has_answer() && has_solvers {
            self.clear_hot_spots();
        }
        let may_gain = self.aim == Aim::LeastChange && self.refuted.is_none() && !self.is_done();
        if has_solvers && (may_gain || !self.has_answer()) {
            self.go_round(Manner::Hasty, if self.has_answer() { work / 2 } else { work });
        }
    }

    fn has_answer(&self) -> bool {
        self.best.is_some() || self.refuted.is_some()
    }

    fn is_done(&self) -> bool {
        self.best.as_ref().is_some_and(|best| best.rank.0 <= self.bound)
    }

    fn score(&self, unmet: u64, change: Change) -> Score {
        match self.aim {
            Aim::LeastChange => (0, change),
            Aim::MostWishes => (unmet, Change::default()),
            Aim::Legality => Score::default(),
        }
    }

    /// Keeps a solution if it is the best so far. Says whether it is legal.
    fn offer(&mut self, solution: Solution) -> bool {
        let problem = self.ground.problem;
        if !problem.violations(&solution).is_empty() {
            return false;
        }
        self.legal_offers += 1;
        let unmet = unmet_weight(problem, &solution);
        let score = self.score(unmet, self.former.change_to(&solution));
        if self.best.as_ref().is_none_or(|best| score <= best.rank.0) {
            let rank = (score, unmet, self.ground.graded_slowdown(&solution), solution.hops());
            self.best =
                [self.best.take(), Some(Candidate { rank, solution })].into_iter().flatten().min_by_key(|it| it.rank);
        }
        true
    }

    fn into_best(self) -> Option<Solution> {
        self.best.map(|best| best.solution)
    }

    /// The best solution; or else the demands that have none, if any are known.
    pub(crate) fn conclude(mut self) -> Result<Solution, Option<Part>> {
        let refuted = self.refuted.take();
        self.into_best().ok_or(refuted)
    }
}
