//! A design point: what is known of each kernel on it, and what follows from that.

use loom_mapping::Effort;
use loom_model::Identity;

use super::hardware::Hardware;
use super::space::Ranks;
use crate::Plan;
use crate::design::Design;
use crate::kernels::Kernel;
use crate::metrics::{Figures, Metric};
use crate::work::{Bound, Finding, Mapped};

pub(crate) struct Point {
    pub(crate) ranks: Ranks,
    pub(crate) design: Design,
    /// Or why it cannot be built.
    pub(crate) hardware: Result<Hardware, String>,
    /// One for each kernel.
    pub(crate) slots: Vec<Slot>,
    /// Why it is not mapped, if that was proved needless.
    pub(crate) rejection: Option<Rejection>,
}

#[derive(Clone)]
pub(crate) enum Rejection {
    OverLimit(String),
    /// By the point with this number.
    Dominated(usize),
}

/// One kernel on one point.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) graph: Identity,
    pub(crate) bound: Option<f64>,
    /// The expansion of the graph that the bound is about.
    bounded: Identity,
    /// The best mapping so far, or why there is none.
    pub(crate) finding: Option<Finding>,
    /// The point that the mapping started from.
    pub(crate) from: Option<usize>,
    /// The greatest effort of a whole search.
    pub(crate) searched: Option<Effort>,
    /// Which sets of faults the mapping was repaired round.
    pub(crate) survived: Option<Vec<bool>>,
}

impl Slot {
    pub(super) fn new(graph: Identity) -> Self {
        Self { graph, bound: None, bounded: graph, finding: None, from: None, searched: None, survived: None }
    }

    pub(crate) fn mapped(&self) -> Option<&Mapped> {
        if let Some(Finding::Mapped(mapped)) = &self.finding { Some(mapped) } else { None }
    }

    pub(super) fn is_incomplete(&self) -> bool {
        matches!(self.finding, Some(Finding::Incomplete(_)))
    }

    /// Whether no search could give the kernel a mapping that counts.
    pub(super) fn is_hopeless(&self) -> bool {
        matches!(self.finding, Some(Finding::Infeasible(_) | Finding::Failed(_) | Finding::Crashed(_)))
    }

    /// Keeps the mapping with fewer cycles, and any finding that something is wrong.
    pub(super) fn take(&mut self, finding: Finding, from: Option<usize>) {
        match (finding, self.mapped()) {
            (Finding::Bound(Bound { graph, cycles }), _) => (self.bound, self.bounded) = (Some(cycles), graph),
            (Finding::Survived(survived), _) => self.survived = Some(survived),
            // A proof is about one expansion of the graph, and the mapping may be of another.
            (Finding::Incomplete(_) | Finding::Infeasible(_), Some(_)) => {}
            (Finding::Mapped(new), Some(old)) if new.cycles >= old.cycles => {}
            (Finding::Mapped(new), _)
                if new.mapping.graph == self.bounded && self.bound.is_some_and(|it| new.cycles < it) =>
            {
                self.finding =
                    Some(Finding::Failed(format!("{} cycles beat their bound, which is a bug in Loom", new.cycles)));
            }
            (finding, _) => (self.finding, self.from, self.survived) = (Some(finding), from, None),
        }
        // A mapping of another expansion may beat it.
        self.bound = self.bound.map(|bound| self.mapped().map_or(bound, |it| bound.min(it.cycles)));
    }
}

impl Point {
    /// Whether it is still worth mapping.
    pub(super) fn is_open(&self) -> bool {
        self.hardware.is_ok() && self.rejection.is_none() && !self.slots.iter().any(Slot::is_hopeless)
    }

    /// The area, if that is all that is known.
    pub(crate) fn area(&self) -> Figures {
        self.hardware.iter().map(Hardware::size).collect()
    }

    /// What no mappings on it beat. A kernel that has no bound yet counts for nothing.
    pub(crate) fn bounds(&self, plan: &Plan, kernels: &[Kernel]) -> Figures {
        let cycles = self.slots.iter().zip(kernels).map(|(slot, kernel)| kernel.weight * slot.bound.unwrap_or(0.0));
        self.figures_for(plan, cycles.sum(), 0.0, 1.0)
    }

    /// None unless each kernel is mapped, and tried with faults if the plan says so.
    pub(crate) fn figures(&self, plan: &Plan, kernels: &[Kernel]) -> Option<Figures> {
        let (mut cycles, mut energy) = (0.0, 0.0);
        for (slot, kernel) in self.slots.iter().zip(kernels) {
            cycles += kernel.weight * slot.mapped()?.cycles;
            energy += kernel.weight * plan.costs.active_energy(&slot.mapped()?.activity);
        }
        let mut survived = vec![true; plan.faults.map_or(0, |it| it.trials as usize)];
        for slot in self.slots.iter().filter(|_| plan.faults.is_some()) {
            survived.iter_mut().zip(slot.survived.as_ref()?).for_each(|(all, one)| *all &= one);
        }
        let tolerance = survived.iter().filter(|&&it| it).count() as f64 / survived.len().max(1) as f64;
        let mut figures = self.figures_for(plan, cycles, energy, tolerance);
        let links = self.slots.iter().filter_map(|it| it.mapped()).map(|it| it.links as f64);
        figures.entry(Metric::Links).and_modify(|it| *it = links.sum());
        Some(figures)
    }

    fn figures_for(&self, plan: &Plan, cycles: f64, active_energy: f64, tolerance: f64) -> Figures {
        self.hardware.as_ref().map(|it| it.figures(plan, cycles, active_energy, tolerance)).unwrap_or_default()
    }
}
