//! The side from below: solve a relaxation, and widen its scope where it leaks.

use std::collections::BTreeSet;

use loom_encoders::{Change, Leak, Relaxed, Scope};
use loom_model::problem::{JunctionId, NetId, TaskId};
use loom_solvers::{Assignment, Lit};

use super::cores::{Compromise, Cores, Halt};
use super::{Aim, Mender};
use crate::Progress;
use crate::search::bounds;

/// Encoding counts as one conflict for each so many variables. No model has more than the largest size.
const SIZE_PER_WORK: usize = 40;
const LARGEST: usize = 600_000;
/// After this many rounds, the zone is the whole fabric if that makes a model no larger than this.
const PATIENCE: usize = 4;
const SMALL: usize = 40_000;
/// What any round counts as.
const ROUND: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// Each relaxation is solved for its least change, which is a bound.
    Exact,
    /// Whatever a core names is let go, which is quicker and proves nothing unless there is no solution at all.
    Hasty,
}

/// What a round found the scope to lack.
#[derive(Default)]
struct Growth {
    tasks: Vec<TaskId>,
    leaks: Vec<Leak>,
}

/// The literals that keep things as they were.
struct Wanted {
    stays: Vec<(Lit, TaskId)>,
    keeps: Vec<(Lit, NetId)>,
    keeps_tags: Vec<(Lit, NetId)>,
    habits: Vec<Lit>,
}

fn lits<T>(pairs: &[(Lit, T)]) -> Vec<Lit> {
    pairs.iter().map(|pair| pair.0).collect()
}

fn among<T: Copy>(pairs: &[(Lit, T)], disputed: &BTreeSet<Lit>) -> Vec<T> {
    pairs.iter().filter(|(lit, _)| disputed.contains(lit)).map(|&(_, item)| item).collect()
}

impl Mender<'_> {
    pub(super) fn go_round(&mut self, manner: Manner, allowance: usize) {
        let mut left = allowance;
        self.play_rounds(manner, &mut left);
        self.work_done += allowance - left;
    }

    fn play_rounds(&mut self, manner: Manner, work: &mut usize) {
        let (problem, solver, allowance) = (self.ground.problem, self.ground.solver, *work);
        let (mut scope, mut has_counted) = (Scope::least(problem, self.former), false);
        let legal_before = self.legal_offers;
        for round in 0.. {
            (solver.on_progress)(Progress { stage: "repair", done: allowance - *work, total: allowance });
            scope.settle(problem, self.former);
            let size = scope.size(problem);
            *work = work.saturating_sub(ROUND + (size + problem.nets.len()) / SIZE_PER_WORK);
            if *work == 0 || size > LARGEST || solver.settings.stop.is_due() {
                return;
            }
            let mut cores = Cores::new(solver.settings, work);
            let relaxed = Relaxed::encode(&mut cores.solver, problem, self.former, &scope);
            let growth = match self.play(manner, &relaxed, &scope, &mut cores) {
                Ok(growth) => growth,
                Err(Halt::Refuted) => return self.refuted = Some(scope.part(problem)),
                Err(Halt::OutOfWork) => return,
            };
            if self.is_done() || manner == Manner::Hasty && self.legal_offers > legal_before {
                return;
            }
            // What a count refutes would take SAT for ever.
            let is_stuck = self.best.is_none() && !growth.leaks.is_empty();
            if is_stuck && !std::mem::replace(&mut has_counted, true) && bounds::refute(problem).is_some() {
                return self.refuted = Some(problem.demands());
            }
            // A zone can put a broken rule off until it is the whole fabric, and many small models cost more than one.
            let is_slow = round >= PATIENCE || self.breaks_rules && self.best.is_none() && !growth.leaks.is_empty();
            if !self.grow(&mut scope, growth, 1 + round / 4) {
                return;
            }
            let whole = Scope { zone: scope.zone.filled(true), ..scope.clone() };
            if is_slow && whole.size(problem) <= SMALL {
                scope = whole;
            }
        }
    }

    fn play(&mut self, manner: Manner, relaxed: &Relaxed, scope: &Scope, cores: &mut Cores) -> Result<Growth, Halt> {
        let model = &mut cores.solver;
        let (stays, keeps) = (relaxed.stays(model), relaxed.keeps());
        let wanted = Wanted { stays, keeps, keeps_tags: relaxed.keeps_tags(model), habits: relaxed.habits(model) };
        let closed = |disputed: &BTreeSet<Lit>| {
            Vec::from_iter(among(&wanted.stays, disputed).into_iter().filter(|task| !scope.tasks.contains(task)))
        };
        let tiers = if manner == Manner::Hasty {
            let (open, shut): (Vec<_>, Vec<_>) = wanted.stays.iter().partition(|it| scope.tasks.contains(&it.1));
            let routes = Vec::from_iter(wanted.keeps.iter().copied().filter(|it| scope.nets.contains(&it.1)));
            let light = [wanted.habits.clone(), lits(&wanted.keeps_tags), lits(&relaxed.wishes)].concat();
            vec![light, lits(&routes), lits(&open), [lits(&shut), lits(&relaxed.seals)].concat()]
        } else {
            if self.aim == Aim::MostWishes {
                cores.maximise(relaxed.wishes.iter().copied())?;
            }
            let mut each_of = |wanted: Vec<Lit>| cores.maximise(wanted.into_iter().map(|lit| (lit, 1)));
            let tasks = closed(&each_of(lits(&wanted.stays))?.disputed);
            if !tasks.is_empty() {
                return Ok(Growth { tasks, leaks: Vec::new() });
            }
            let mut least = each_of(lits(&wanted.keeps))?.assignment;
            if !wanted.keeps_tags.is_empty() {
                least = each_of(lits(&wanted.keeps_tags))?.assignment;
            }
            if self.aim != Aim::MostWishes && !relaxed.wishes.is_empty() {
                least = cores.maximise(relaxed.wishes.iter().copied())?.assignment;
            }
            if wanted.habits.iter().any(|&lit| !least[lit]) {
                least = cores.concede(std::slice::from_ref(&wanted.habits))?.assignment;
            }
            self.raise_bound(relaxed, &wanted, &least);
            if !self.is_done() {
                self.complete(&relaxed.decode(&least), false);
            }
            if self.is_done() {
                return Ok(Growth::default());
            }
            vec![wanted.habits.clone(), lits(&relaxed.seals)]
        };
        let Compromise { assignment, disputed } = cores.concede(&tiers)?;
        let growth = Growth { tasks: closed(&disputed), leaks: among(&relaxed.seals, &disputed) };
        let sketch = relaxed.decode(&assignment);
        if growth.tasks.is_empty() && !self.take_as_it_is(&sketch) {
            self.complete(&sketch, true);
        }
        Ok(growth)
    }

    fn raise_bound(&mut self, relaxed: &Relaxed, wanted: &Wanted, least: &Assignment) {
        let failing = |lits: Vec<Lit>| lits.into_iter().filter(|&lit| !least[lit]).count();
        let ousted = self.former.solution.placement.iter().flatten().count() - wanted.stays.len();
        let change = Change {
            moved: ousted + failing(lits(&wanted.stays)),
            rerouted: failing(lits(&wanted.keeps)),
            retagged: failing(lits(&wanted.keeps_tags)),
        };
        let unmet = relaxed.wishes.iter().filter(|wish| !least[wish.0]).map(|wish| u64::from(wish.1)).sum();
        self.bound = self.bound.max(self.score(unmet, change));
    }

    /// Says whether the scope has grown.
    fn grow(&self, scope: &mut Scope, Growth { tasks, leaks }: Growth, radius: usize) -> bool {
        let (problem, before) = (self.ground.problem, scope.clone());
        let zone = || before.zone.ids().filter(|&junction| before.zone[junction]);
        let mut centres = Vec::<JunctionId>::new();
        for &leak in &leaks {
            match leak {
                Leak::Elsewhere(task) => {
                    let chosen = self.draft.as_ref().and_then(|draft| draft.placement[task]);
                    centres.extend(zone().chain(chosen.map(|site| problem.sites[site].input(0))));
                }
                Leak::Unrouted(net) => {
                    let tried = self.draft.iter().flat_map(|draft| &draft.routes[net]);
                    centres.extend(tried.map(|hop| problem.resources[hop.resource].from));
                    scope.nets.insert(net);
                }
                Leak::Edge(junction) => centres.push(junction),
                Leak::Untagged(net) => _ = scope.tagged.insert(net),
            }
        }
        // With no leak, what was wrong is the tags that the open nets were given afterwards.
        if tasks.is_empty() && leaks.is_empty() {
            scope.tagged.extend(&before.nets);
        }
        scope.tasks.extend(tasks);
        scope.widen(problem, centres, radius);
        if *scope == before {
            scope.widen(problem, zone().chain(problem.junctions.ids().filter(|it| !before.zone[*it]).take(1)), radius);
        }
        *scope != before
    }
}
