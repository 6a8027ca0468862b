//! A file for a tile array, as a tree. `passes` and `placement` have its other methods.

use std::path::{Path, PathBuf};

use loom_model::tiles::Design;
use loom_model::{Error, Place};

use super::ir::Op;
use super::{Execution, Layout, Trial, air, run, spatial};
use crate::mlir::tree;

#[derive(Clone)]
pub struct TileModule {
    pub(super) path: PathBuf,
    pub(super) root: Op,
}

impl TileModule {
    /// Parses `text`, the content of `path`. MLIR checks its own ops, and [`Self::faults`] the rest.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        Ok(Self { path: path.into(), root: tree::read(path, text)? })
    }

    /// Every rule that is broken, in the order of the text. Unless it is `strict`, those that `air-repair` mends are let be.
    pub fn faults(&self, is_strict: bool) -> Vec<Error> {
        fn visit<'o>(op: &'o Op, ancestors: &mut Vec<&'o Op>, is_strict: bool, faults: &mut Vec<Error>) {
            let verify = if op.name.starts_with("spatial.") || op.name.starts_with("layout.") {
                spatial::verify
            } else {
                air::verify::verify
            };
            match verify(op, ancestors) {
                Ok(()) => faults.extend(is_strict.then(|| air::verify::mendable(op, ancestors)).into_iter().flatten()),
                Err(fault) => return faults.push(fault),
            }
            ancestors.push(op);
            op.children().for_each(|op| visit(op, ancestors, is_strict, faults));
            ancestors.pop();
        }
        let mut faults = Vec::new();
        visit(&self.root, &mut Vec::new(), is_strict, &mut faults);
        faults.sort_by_key(|fault| fault.place.as_ref().map(|it| it.line));
        faults
    }

    pub fn print(&self, is_generic: bool, is_located: bool) -> Result<String, Error> {
        tree::print(&self.path, &self.root, is_generic, is_located)
    }

    /// Runs one of MLIR's passes or pipelines, or one of [`OWN_PASSES`](crate::OWN_PASSES).
    pub fn run_stock(&mut self, step: &str) -> Result<(), Error> {
        tree::transformed(&self.path, &self.root, step).map(|root| self.root = root)
    }

    pub fn interpret(&self, trial: &Trial) -> Result<Execution, Error> {
        run::run(&tree::transformed(&self.path, &self.root, run::PREPARATION)?, trial)
            .map_err(|error| self.in_file(error))
    }

    /// That of its `spatial` nodes and queues.
    pub fn design(&self) -> Result<Design, Error> {
        spatial::design(&self.root)
    }

    pub fn layout(&self) -> Option<Layout> {
        spatial::layout(&self.root)
    }

    pub(super) fn in_file(&self, error: Error) -> Error {
        error.at(Place::file(&self.path))
    }

    /// Visits the module, and each that is in it.
    pub(super) fn each_module(&mut self, visit: &mut dyn FnMut(&mut Op) -> Result<(), Error>) -> Result<(), Error> {
        fn descend(module: &mut Op, visit: &mut dyn FnMut(&mut Op) -> Result<(), Error>) -> Result<(), Error> {
            // A pass is shown one module at a time, and none of those inside it.
            let mut inner = Vec::from_iter(module.block_mut().ops.extract_if(.., |op| op.is("builtin.module")));
            let visited = inner.iter_mut().try_for_each(|it| descend(it, visit)).and_then(|()| visit(module));
            module.block_mut().ops.extend(inner);
            visited
        }
        descend(&mut self.root, visit)
    }
}
