//! Making an executable whose kernels run on the simulator.

use std::fs;
use std::path::Path;
use std::process::Command;

use loom_frontend::{Lowered, Program, SEMANTICS, print_dataflow};
use loom_model::files::unwritable;
use loom_model::stored::Stored;
use loom_model::{Error, files};
use loom_simulation::{RUNTIME_SOURCE, START_SOURCE};

use super::line::{Line, Word};
use super::payload::Payload;
use super::sections::{self, Module};
use super::{Abort, Built, Driver, Stage, run};
use crate::runner::{Preparer, Ready};
use crate::{EngineKind, KernelRun, Options, RunOptions, Silent, inputs};

impl Driver<'_> {
    pub(super) fn link(&self, line: &Line) -> Result<Built, Abort> {
        let output = line.output.clone().unwrap_or("a.out".into());
        let (options, how) = self.profile.resolve()?;
        let scratch = files::scratch()?;
        let draft = &scratch.path().join("program");
        let (line, modules) = self.selected(line, draft)?;
        let Some(folder) = &self.deploys_in else {
            return Ok(Built {
                kernels: self.accelerate(&line, modules, [draft, &output], (options, how))?,
                plan: None,
            });
        };
        let (kernels, plan) = self.deploy(&line, draft, &output, folder)?;
        // What is said and required of the kernels is about the package. The executable has only the first core.
        let silent = Driver {
            observer: &Silent,
            profile: self.profile.clone(),
            local: self.local.clone(),
            saves_in: self.saves_in.clone(),
            deploys_in: None,
            certificate: None,
            ..*self
        };
        silent.accelerate(&line, modules, [draft, &output], (options, RunOptions { require_mapped: false, ..how }))?;
        Ok(Built { kernels, plan: Some(plan) })
    }

    /// Turns the draft of an ordinary link into the output.
    fn accelerate(
        &self,
        line: &Line,
        modules: Vec<Module>,
        [draft, output]: [&Path; 2],
        (options, how): (Options, RunOptions),
    ) -> Result<Vec<KernelRun>, Abort> {
        let folder = self.saves_in.clone().or(self.stops_after.map(|_| output.with_extension("loom")));
        let save = |name: &str, text: &dyn Fn() -> Result<String, Error>| {
            folder.iter().try_for_each(|folder| {
                files::make_folder(folder)?;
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
            let payload = Payload::new(preparer.kernels.clone(), &preparer.ready).to_json();
            self.rebuild(line, draft, &program.wired(&lowered)?, &payload)?;
        } else if how.require_mapped && !program.kernels.is_empty() {
            return Err(inputs::no_kernel(&Vec::from_iter(modules.into_iter().map(|it| it.0))).into());
        }
        files::copy_atomically(draft, output)?;
        Ok(preparer.kernels)
    }

    /// Links as clang would. Gives the line that did so, and the bitcode of all that went in.
    fn selected(&self, line: &Line, draft: &Path) -> Result<(Line, Vec<Module>), Abort> {
        // A kernel that is only to be looked at needs no `main`.
        if self.stops_after.is_some() && line.words.iter().all(|it| matches!(it, Word::Option(_)) || it.is_source()) {
            let modules = line.sources().map(|(source, words)| self.module(line, source, &words, true));
            return Ok((Line::new(&[]), modules.collect::<Result<_, _>>()?));
        }
        let line = self.link_objects(line, draft)?;
        Ok((line, sections::modules(&files::read_bytes(draft)?)?))
    }

    /// Links into `draft`, with an object beside that in place of each source.
    pub(super) fn link_objects(&self, line: &Line, draft: &Path) -> Result<Line, Abort> {
        let mut words = line.words.clone();
        for (number, word) in words.iter_mut().enumerate() {
            if word.is_source() {
                let object = draft.with_file_name(format!("{number}.o"));
                self.draft_object(line, word, &object)?;
                *word = Word::Input(object, Some("none".into()));
            }
        }
        let line = Line { words, output: None, standard_input: line.standard_input.clone() };
        run(self.clang(&line)?.arg("-Qunused-arguments").args(line.spelled(|_| true)).arg("-o").arg(draft))?;
        Ok(line)
    }

    /// The whole program comes first, in place of each input that it was made from.
    fn rebuild(&self, line: &Line, draft: &Path, bitcode: &[u8], payload: &str) -> Result<(), Abort> {
        if line.wraps_symbols() {
            return Err(
                Error::unsupported("`--wrap` cannot reach into a program that is joined for its kernels").into()
            );
        }
        let folder = draft.with_file_name("");
        let engine = self.profile.engine.to_string();
        let command = [self.local.loom.as_os_str().as_encoded_bytes(), b"\0", engine.as_bytes(), b"\0"].concat();
        let sources =
            [("host.bc", bitcode), ("runtime.c", RUNTIME_SOURCE.as_bytes()), ("start.c", START_SOURCE.as_bytes())];
        for (name, bytes) in sources.into_iter().chain([("package", payload.as_bytes()), ("command", &command)]) {
            fs::write(folder.join(name), bytes).map_err(unwritable(&folder))?;
        }
        let mut clang = Command::new(&self.local.clang);
        run(clang.current_dir(&folder).args(["-c", "-O1", "-w"]).args(SEMANTICS).args(sources.map(|it| it.0)))?;
        let rest = line.without(sections::has_bitcode);
        let objects = sources.map(|it| folder.join(it.0).with_extension("o"));
        // A kernel's native copy may call the library where the first link had an instruction.
        run(self.clang(line)?.arg("-Qunused-arguments").args(objects).args(rest).args(["-lm", "-o"]).arg(draft))
            .map(drop)
    }
}
