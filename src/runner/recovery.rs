//! Getting a kernel past its deadlocks: learning from each, and repairing the mapping.

use std::path::Path;

use loom_model::timing::hundredths;
use loom_model::{Error, Mapping};
use loom_simulation::{Engine, Fault};

use super::{KernelRun, OWN_SLOTS};
use crate::learn::{self, Lesson, comment};
use crate::{Failure, Job, Mapped, Observer, Repair, Settings};

pub(super) struct Recovery {
    /// The one in use.
    pub(super) mapping: Mapping,
    /// None if the mapping was given, and so has to stay as it is.
    job: Option<Job>,
    /// Each with the number of the launch that taught it.
    lessons: Vec<(u64, Lesson)>,
    /// The guesses of this many of the first lessons have been given up.
    doubted: usize,
    repairs: usize,
    impasse: Option<Impasse>,
}

/// Why the last deadlock was not got past.
enum Impasse {
    Given,
    OutOfRepairs,
    /// It is proved that no mapping meets the user's clauses and the sound no-goods.
    NoneLeft,
    RepairFailed(String),
}

/// For one kernel, over all its launches, at balanced effort.
const MOST_REPAIRS: usize = 32;

impl Recovery {
    pub(super) fn new(mapping: Mapping, job: Option<Job>) -> Self {
        Self { mapping, job, lessons: Vec::new(), doubted: 0, repairs: 0, impasse: None }
    }

    /// Learns from a deadlock, and gives the engine of a repaired mapping if there is one to try.
    pub(super) fn recover(
        &mut self,
        launch: u64,
        fault: &Fault,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Option<Engine> {
        let Fault::Deadlock { cycle, wait_cycle, .. } = fault else { return None };
        let lesson = Lesson::new(&self.mapping, wait_cycle);
        let cause = lesson.cause().map(|cause| format!(", {cause}")).unwrap_or_default();
        self.lessons.push((launch, lesson));
        let repaired = self.repair(settings, observer);
        observer.pause();
        let (engine, moved, rerouted) = repaired.map_err(|impasse| self.impasse = Some(impasse)).ok()?;
        self.repairs += 1;
        observer.warning(&Error::invalid(format!(
            "launch {launch} of `{}` deadlocked at cycle {cycle}{cause}\n  \
            trying it again after repair {} (ops moved: {moved}, nets rerouted: {rerouted})",
            self.mapping.graph.name, self.repairs
        )));
        Some(engine)
    }

    /// Insists on all the guesses, else on the newest, else on none. Also counts the ops moved and the nets rerouted.
    fn repair(&mut self, settings: &Settings, observer: &dyn Observer) -> Result<(Engine, usize, usize), Impasse> {
        let job = self.job.as_ref().ok_or(Impasse::Given)?;
        if self.repairs == settings.scaled(MOST_REPAIRS) {
            return Err(Impasse::OutOfRepairs);
        }
        loop {
            let (doubted, trusted) = self.lessons.split_at(self.doubted);
            let clauses = doubted.iter().map(|it| it.1.sound()).chain(trusted.iter().map(|it| it.1.insisting()));
            let repair = (job.constraints.with(&String::from_iter(clauses)))
                .and_then(|constraints| Job { constraints, ..job.clone() }.repair(&self.mapping, settings, observer));
            match repair {
                Ok(Repair { mapped: Mapped::Verified(mapping), changes, .. }) => {
                    let engine = Engine::cgra(&mapping).map_err(|fault| Impasse::RepairFailed(fault.to_string()))?;
                    self.mapping = mapping;
                    return Ok((engine, changes.moved.len(), changes.rerouted.len()));
                }
                // Whatever was found under a guess, a proof included, says nothing of the kernel.
                _ if trusted.iter().any(|it| it.1.has_guess()) => {
                    self.doubted = (self.doubted + 1).max(self.lessons.len() - 1);
                }
                Ok(Repair { mapped: Mapped::Infeasible { .. }, .. }) => return Err(Impasse::NoneLeft),
                Ok(Repair { mapped: Mapped::Incomplete { why, .. }, .. }) => {
                    return Err(Impasse::RepairFailed(why.to_string()));
                }
                Err(error) => return Err(Impasse::RepairFailed(error.cause)),
            }
        }
    }

    pub(super) fn report(&self, engine: &Engine, entry: &mut KernelRun) {
        (entry.deadlocks, entry.repairs) = (self.lessons.len(), self.repairs);
        if self.repairs > 0 {
            entry.describe_mapping(&self.mapping);
        }
        entry.simulated_ii = entry.hottest_loop.and_then(|it| engine.interval(&self.mapping.graph, it)).map(hundredths);
    }

    /// Adds to the failure of a launch why no repair got past it, and what to do next. `learned` is where clauses are saved.
    pub(super) fn explain(&self, failure: Failure, learned: Option<&Path>) -> Failure {
        let go_on = match learned.map(Path::display) {
            Some(path) => format!("`loom map --constraints {path}` goes on from what was learned"),
            None => "--learned K.toml saves what was learned, for `loom map --constraints K.toml`".into(),
        };
        let (why, help) = match &self.impasse {
            None => return failure,
            Some(Impasse::Given) => (
                "a given mapping is not repaired".into(),
                format!("without --mapping, Loom repairs its mapping and tries again; or {go_on}"),
            ),
            Some(Impasse::OutOfRepairs) => (
                format!("each of {} repairs deadlocked too, and this effort allows no more", self.repairs),
                format!("{go_on}; or try a greater --effort; or {OWN_SLOTS}"),
            ),
            Some(Impasse::NoneLeft) => (
                "the kernel fits the fabric, but the no-goods proved from its deadlocks leave no mapping that meets \
                the constraints"
                    .into(),
                "loosen any constraints, or give each net slots of its own in the fabric's stores".into(),
            ),
            Some(Impasse::RepairFailed(why)) => {
                (format!("no repair was found: {why}"), format!("{go_on}; or {OWN_SLOTS}"))
            }
        };
        Failure { cause: format!("{}\n  {why}", failure.cause), help: Some(help), ..failure }
    }

    /// All that was learned, as TOML, if anything was.
    pub(super) fn clauses(&self) -> Option<String> {
        if self.lessons.is_empty() {
            return None;
        }
        let (kernel, fabric) = (&self.mapping.graph.name, &self.mapping.fabric.name);
        let mut parts = vec![comment(&format!(
            "Learned from deadlocks of `{kernel}` on {fabric}. What is proved holds for this graph, this fabric and the \
            launch that is named, so an `infeasible` that rests on it does not say that the kernel cannot be mapped. \
            `loom map` tries to meet the clauses that have a weight. `loom repair` puts least change before them: to \
            make it meet one, delete its `weight` line, and trust no `infeasible` that names it."
        ))];
        if !self.mapping.graph.surplus.is_empty() {
            parts.push(comment("The graph that these are about.") + &learn::expansions(&self.mapping));
        }
        for (number, (launch, lesson)) in self.lessons.iter().enumerate() {
            // A guess that was given up may exclude the very mapping that ran.
            let is_given_up = number < self.doubted && self.impasse.is_none();
            let clauses = if is_given_up { lesson.without_guess() } else { lesson.clauses() };
            parts.push(comment(&format!("Launch {launch}.")) + &clauses);
        }
        if self.impasse.is_none() {
            let words = "A wish, not proved: the mapping that the run ended on, which met no deadlock.";
            parts.push(comment(words) + &learn::wish_for(&self.mapping));
        }
        Some(parts.join("\n"))
    }
}
