//! What keeps a command from writing over a file that it should not.

use std::path::{Path, PathBuf};

use loom::{Error, Place};
use loom_model::files::{followed, has_extension, is_stream, unwritable};
use rustix::fs::{Access, access};

use crate::arguments::{Arguments, Command, Fit};
use crate::paths::{Neighbour, is_json};

/// The manifests and tables of the folders that Loom makes.
const MEMBERS: &str = "package.json workload.json layout.json synthesis.json sources.f results.json results.csv pareto.csv \
    report.html journal.jsonl costs.used.toml";
/// A header or a workload's source is an input, though the command line does not name it. No output is one.
const OF_SOURCES: [&str; 7] = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp"];

/// The one name of a file that need not exist, though its folder has to.
fn resolved(path: &Path) -> Option<PathBuf> {
    let in_folder =
        |path: &Path| Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(|| in_folder(&followed(path)))
}

impl Arguments {
    /// Refuses, before any work is done, an output that cannot be written or that would overwrite an input or another.
    pub(crate) fn check_outputs(&self) -> Result<(), Error> {
        if let Command::Fit(Fit { output: Some(output), .. }) = &self.command {
            self.keep_inputs_out_of(Neighbour::Mappings.of(output))?;
        }
        let outputs = self.outputs();
        let mut taken = Vec::from_iter(self.inputs().into_iter().filter_map(|input| input.canonicalize().ok()));
        let all = outputs.iter().map(Option::as_ref).chain([self.certificate(), self.report.as_ref()]);
        for (position, path) in all.enumerate() {
            let Some(path) = path.filter(|it| it.is_dir() || !is_stream(it)) else { continue };
            let refuse = |cause| Error::invalid(cause).at(Place::file(path));
            let resolved = resolved(path).ok_or_else(|| refuse("its folder does not exist"))?;
            // A mapping may be replaced by a new mapping of its own graph or fabric.
            let is_remapping = matches!(self.command, Command::Map(_) | Command::Replay { .. } | Command::Repair(_))
                && position < outputs.len()
                && is_json(&resolved);
            let is_repackaging = position == 0 && self.command.package().is_some();
            if is_repackaging && !resolved.is_file() {
                continue;
            } else if resolved.is_dir() {
                return Err(refuse("this is a folder"));
            } else if taken.contains(&resolved) && !is_remapping || self.is_needed(&resolved) {
                return Err(refuse("writing here would overwrite another file of this command"));
            }
            let folder = resolved.parent().unwrap_or(&resolved);
            access(folder, Access::WRITE_OK).map_err(|cause| unwritable(path)(cause.into()))?;
            taken.push(resolved);
        }
        Ok(())
    }

    /// For a command that is refused: where its report goes, unless that is one of its other files.
    pub(crate) fn harmless_report_path(&self) -> Option<PathBuf> {
        let report = resolved(self.report.as_ref()?).filter(|it| !it.is_dir() && !self.is_needed(it))?;
        let outputs = Vec::from_iter(self.outputs().into_iter().flatten().chain(self.certificate().cloned()));
        let mut others = self.inputs().into_iter().chain(outputs.iter().map(PathBuf::as_path));
        self.report.clone().filter(|_| others.all(|it| resolved(it).as_ref() != Some(&report)))
    }

    /// Whether the command may need it, without naming it.
    fn is_needed(&self, file: &Path) -> bool {
        let is_member =
            |folder: &Path| MEMBERS.split(' ').any(|it| resolved(&folder.join(it)).is_some_and(|it| it == file));
        self.folders().into_iter().any(is_member)
            || file.is_file() && OF_SOURCES.iter().any(|it| has_extension(file, it))
    }

    fn keep_inputs_out_of(&self, folder: Option<PathBuf>) -> Result<(), Error> {
        let Some(folder) = folder.and_then(|folder| folder.canonicalize().ok()) else { return Ok(()) };
        match self.inputs().into_iter().find(|input| input.canonicalize().is_ok_and(|it| it.starts_with(&folder))) {
            Some(input) => Err(Error::invalid("the new mappings might overwrite this").at(Place::file(input))),
            None => Ok(()),
        }
    }
}
