//! A program that is compiled once, and run on engines of a test's own making.

use std::path::{Path, PathBuf};

use loom::{Dataflow, Effort, Mapped, Mapping, Settings, Shortfall, Silent, Strategy};
use loom_frontend::{CompileOptions, Lowered, Program};
use loom_simulation::{Ending, Engine, Process, RUNTIME_SOURCE, Recover};

use crate::support::in_project;

pub(crate) struct Built {
    program: Program,
    executable: PathBuf,
}

impl Built {
    pub(crate) fn new(source: impl Into<PathBuf>) -> Self {
        let program = Program::compile(&[source.into()], &CompileOptions::default(), &[]).unwrap();
        let lowered: Vec<&Lowered> = program.kernels.iter().map(|kernel| kernel.lowered.as_ref().unwrap()).collect();
        Self { executable: program.link(&lowered, RUNTIME_SOURCE).unwrap(), program }
    }

    /// The program of `tests/programs/` with this name. Those print nothing.
    pub(crate) fn named(name: &str) -> Self {
        Self::new(in_project(&format!("tests/programs/{name}.c")))
    }

    pub(crate) fn graphs(&self) -> impl Iterator<Item = &Dataflow> {
        self.program.kernels.iter().map(|kernel| &kernel.lowered.as_ref().unwrap().graph)
    }

    pub(crate) fn run(&self, engine: impl FnMut(&Dataflow) -> Engine) -> Ending {
        self.run_recovering(engine, &mut |_, _, _| None)
    }

    pub(crate) fn run_recovering(&self, engine: impl FnMut(&Dataflow) -> Engine, recover: Recover) -> Ending {
        let mut engines = Vec::from_iter(self.graphs().map(engine));
        Process::spawn(&self.executable, Path::new("test"), &[]).unwrap().serve(&mut engines, None, recover, &|| false)
    }

    #[track_caller]
    pub(crate) fn matches_native(&self, what: &str, engine: impl FnMut(&Dataflow) -> Engine) -> Ending {
        let ending = self.run(engine);
        assert!(
            ending.status.as_ref().is_ok_and(|status| status.success()),
            "{what}: {:?} in {:?}",
            ending.status,
            ending.during
        );
        assert!(ending.usage.iter().all(|usage| usage.launches > 0), "{what}");
        ending
    }
}

/// A verified mapping, if a quick search finds one. A result that fails its own check is no such case.
pub(crate) fn try_to_map(graph: &Dataflow, fabric: &str) -> Option<Mapping> {
    let settings = Settings::default().with_strategy(Strategy::Heuristic).with_effort(Effort::Quick);
    match loom::map(graph, &loom::read_fabric(fabric).unwrap(), &settings, &Silent) {
        Mapped::Verified(mapping) => Some(mapping),
        Mapped::Infeasible { .. } | Mapped::Incomplete { why: Shortfall::OutOfWork, .. } => None,
        Mapped::Incomplete { why, .. } => panic!("{} on {fabric}: {why}", graph.name),
    }
}

pub(crate) fn map(graph: &Dataflow, fabric: &str) -> Mapping {
    try_to_map(graph, fabric).unwrap_or_else(|| panic!("{} does not map on {fabric}", graph.name))
}
