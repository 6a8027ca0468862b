//! Making an executable whose kernels run on the simulator.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use loom_frontend::{Lowered, Program, SEMANTICS, print_dataflow};
use loom_model::{Error, files};
use loom_simulation::{RUNTIME_SOURCE, START_SOURCE};

use super::line::{Line, Word};
use super::package::{self, Module, Package};
use super::{Abort, Driver, Stage, run, unwritable};
use crate::runner::{Preparer, Ready};
use crate::stored::Stored;
use crate::{EngineKind, KernelRun, RunOptions, inputs};

impl Driver<'_> {
    pub(super) fn link(&self, line: &Line) -> Result<Vec<KernelRun>, Abort> {
        let output = line.output.clone().unwrap_or("a.out".into());
        let (options, how) = self.profile.resolve()?;
        // Beside the output, so that the executable appears whole or not at all.
        let scratch = tempfile::Builder::new().prefix(files::DRAFT_PREFIX).tempdir_in(output.with_file_name("."));
        let scratch = scratch.map_err(unwritable(&output))?;
        let draft = &std::path::absolute(scratch.path().join("program")).map_err(unwritable(&output))?;
        let modules = self.selected(line, draft)?;

        let folder = self.saves_in.clone().or(self.stops_after.map(|_| output.with_extension("loom")));
        let save = |name: &str, text: &dyn Fn() -> Result<String, Error>| {
            folder.iter().try_for_each(|folder| {
                fs::create_dir_all(folder).map_err(unwritable(folder))?;
                files::write_atomically(&folder.join(name), &text()?)
            })
        };
        save("program.ll", &|| Program::text_of(&modules))?;
        if self.stops_after == Some(Stage::Llvm) {
            return Ok(Vec::new());
        }

        let mut program = Program::join(&modules, &self.profile.kernels)?;
        options
            .constraints
            .check_kernels(&Vec::from_iter(program.marked.iter().chain(&self.profile.kernels).map(String::as_str)))?;
        let is_unmapped = self.stops_after.is_some_and(|stage| stage < Stage::Mapping);
        let how = &RunOptions { engine: if is_unmapped { EngineKind::Dfg } else { how.engine }, ..how };
        let mut preparer = Preparer::new(&options, how, self.observer);
        preparer.program(&mut program)?;
        let stems = loom_dse::file_stems(preparer.ready.iter().map(|it| &*it.1.graph.name));
        for ((lowered, Ready { graph, mapping, .. }), stem) in preparer.ready.iter().zip(stems) {
            save(&format!("{stem}.structured.mlir"), &|| Ok(lowered.structured.clone()))?;
            if self.stops_after != Some(Stage::Structured) {
                save(&format!("{stem}.dataflow.mlir"), &|| Ok(print_dataflow(graph)))?;
                mapping.iter().try_for_each(|mapping| save(&format!("{stem}.json"), &|| Ok(mapping.to_json())))?;
            }
        }
        if self.stops_after.is_some() {
            return Ok(preparer.kernels);
        }

        // One with kernels that are all on the host still says so when it runs.
        if !preparer.ready.is_empty() || program.kernels.iter().any(|it| !it.is_picked) {
            let lowered = Vec::<&Lowered>::from_iter(preparer.ready.iter().map(|it| &it.0));
            let package = Package::new(preparer.kernels.clone(), &preparer.ready).to_json();
            self.rebuild(line, draft, &program.wired(&lowered)?, &package)?;
        } else if how.require_mapped && !program.kernels.is_empty() {
            return Err(inputs::no_kernel(&Vec::from_iter(modules.into_iter().map(|it| it.0))).into());
        }
        fs::rename(draft, &output).map_err(unwritable(&output))?;
        Ok(preparer.kernels)
    }

    /// Links as clang would, and gives the bitcode of all that went in.
    fn selected(&self, line: &Line, draft: &Path) -> Result<Vec<Module>, Abort> {
        // A kernel that is only to be looked at needs no `main`.
        let is_linked = self.stops_after.is_none()
            || !line.has("-c") && line.words.iter().any(|it| matches!(it, Word::Input(..)) && !it.is_source());
        let mut linked = Vec::new();
        if is_linked {
            // The dependency file is named after the real output.
            let output = line.output.clone().unwrap_or("a.out".into());
            let lists = line.has("-MD") || line.has("-MMD");
            let target =
                (lists && !line.has("-MT") && !line.has("-MQ")).then(|| [PathBuf::from("-MQ"), output.clone()]);
            let file = (lists && !line.has("-MF")).then(|| [PathBuf::from("-MF"), output.with_extension("d")]);
            run(self
                .clang()?
                .args(line.spelled(|_| true))
                .args(target.into_iter().chain(file).flatten())
                .arg("-o")
                .arg(draft))?;
            linked = package::modules(&files::read_bytes(draft)?)?;
        }
        let own = line.sources().map(|(source, words)| self.module(line, source, &words, !is_linked));
        own.chain(linked.into_iter().map(Ok)).collect()
    }

    /// The whole program comes first, in place of each input that it was made from.
    fn rebuild(&self, line: &Line, draft: &Path, bitcode: &[u8], package: &str) -> Result<(), Abort> {
        let folder = draft.with_file_name("");
        let engine = self.profile.engine.to_string();
        let command = [self.local.loom.as_os_str().as_encoded_bytes(), b"\0", engine.as_bytes(), b"\0"].concat();
        let sources =
            [("host.bc", bitcode), ("runtime.c", RUNTIME_SOURCE.as_bytes()), ("start.c", START_SOURCE.as_bytes())];
        for (name, bytes) in sources.into_iter().chain([("package", package.as_bytes()), ("command", &command)]) {
            fs::write(folder.join(name), bytes).map_err(unwritable(&folder))?;
        }
        let mut clang = Command::new(&self.local.clang);
        run(clang.current_dir(&folder).args(["-c", "-O1", "-w"]).args(SEMANTICS).args(sources.map(|it| it.0)))?;
        let rest = line.spelled(|word| match word {
            Word::Input(path, _) => !word.is_source() && !package::has_bitcode(path),
            Word::Option(it) => !it[0].as_encoded_bytes().starts_with(b"-M"),
        });
        let objects = sources.map(|it| folder.join(it.0).with_extension("o"));
        // A kernel's native copy may call the library where the first link had an instruction.
        run(self.clang()?.arg("-Qunused-arguments").args(objects).args(rest).args(["-lm", "-o"]).arg(draft)).map(drop)
    }
}
