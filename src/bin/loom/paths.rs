//! Which files a command reads and writes, so that it never writes over one that it should not.

use std::path::{Path, PathBuf};

use loom::{Error, Place};

use crate::arguments::{Arguments, Command, Map};

/// A report is owed even for a command line that does not parse, so long as it replaces nothing but a report.
pub(crate) fn report_path_in_spite_of_errors() -> Option<PathBuf> {
    let words =
        Vec::from_iter(std::env::args_os().map_while(|word| word.into_string().ok().filter(|word| word != "--")));
    let separate = words.windows(2).find(|pair| pair[0] == "--report").map(|pair| pair[1].as_str());
    let path = separate.or_else(|| words.iter().find_map(|word| word.strip_prefix("--report=")))?;
    let path = Path::new(path);
    let is_report = || {
        let content: serde_json::Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        content.get("outcome").and(content.get("versions")).map(drop)
    };
    (!path.exists() || path.is_file() && is_report().is_some()).then(|| path.into())
}

impl Map {
    /// Where the best mapping so far goes if the search is stopped. A device or a pipe has no such neighbour.
    pub(crate) fn incomplete_output(&self) -> Option<PathBuf> {
        let output = self.output.as_ref().filter(|path| path.is_file() || !path.exists())?;
        Some(output.with_extension("incomplete.json"))
    }
}

impl Arguments {
    /// The files that the command reads.
    pub(crate) fn inputs(&self) -> Vec<&Path> {
        let (files, fabric) = match &self.command {
            Command::Run(run) => (run.sources.iter().chain(&run.mappings).collect(), run.search.fabric.as_ref()),
            Command::Compile(compile) => (compile.sources.iter().collect(), None),
            Command::Map(map) => (map.inputs.iter().collect(), map.search.fabric.as_ref()),
            Command::Verify { file } => (vec![file], None),
            Command::Fabric(it) => (vec![], Some(&it.fabric)),
            Command::View(it) => (it.before.iter().collect(), Some(&it.file)),
            Command::Diff { a, b } => {
                return [a, b].map(Path::new).into_iter().filter(|it| it.extension().is_some()).collect();
            }
            Command::Doctor => (vec![], None),
        };
        let fabric = fabric.map(Path::new).filter(|path| path.extension().is_some());
        files.into_iter().map(PathBuf::as_path).chain(fabric).collect()
    }

    /// Refuses, before any work is done, an output that has no folder or that would overwrite an input or another.
    pub(crate) fn check_outputs(&self) -> Result<(), Error> {
        let (outputs, certificate) = match &self.command {
            Command::Run(run) => (vec![run.trace.clone()], &run.search.certificate),
            Command::Compile(compile) => (vec![compile.output.clone()], &None),
            Command::Map(map) => (vec![map.output.clone(), map.incomplete_output()], &map.search.certificate),
            Command::Fabric(it) => (vec![it.output.clone()], &None),
            Command::View(it) => (vec![it.output.clone()], &None),
            Command::Verify { .. } | Command::Diff { .. } | Command::Doctor => (vec![], &None),
        };
        let mut taken = Vec::from_iter(self.inputs().into_iter().filter_map(|input| input.canonicalize().ok()));
        for (position, path) in outputs.iter().chain([certificate, &self.report]).enumerate() {
            let Some(path) = path else { continue };
            let refuse = |cause| Error::invalid(cause).at(Place::file(path));
            let in_folder =
                || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
            let resolved =
                path.canonicalize().ok().or_else(in_folder).ok_or_else(|| refuse("its folder does not exist"))?;
            // A mapping may be replaced by a new mapping of its own graph or fabric.
            let is_remapping = matches!(self.command, Command::Map(_))
                && position < outputs.len()
                && resolved.extension().is_some_and(|it| it == "json");
            if resolved.is_dir() {
                return Err(refuse("this is a folder"));
            } else if taken.contains(&resolved) && !is_remapping && (resolved.is_file() || !resolved.exists()) {
                return Err(refuse("writing here would overwrite another file of this command"));
            }
            taken.push(resolved);
        }
        Ok(())
    }
}
