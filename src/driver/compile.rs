//! Running clang on one source: for its object, and for the bitcode that the object carries.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use loom_frontend::{BITCODE_FLAGS, HEADER, SEMANTICS};
use loom_model::files::unwritable;
use loom_model::{Error, Identity, files};

use super::line::{Line, Word};
use super::sections::{self, BITCODE_SECTION, Module, RISCV_SECTION};
use super::{Abort, Driver, deploy, run};

/// The folder with `loom/loom.h`. Dependency files name it, so it lasts, and it is named by its content.
fn header_folder() -> Result<PathBuf, Error> {
    let install = |home: PathBuf| {
        let folder = home.join(format!("loom/include-{:016x}", Identity::of_bytes(HEADER.as_bytes()).seed()));
        let header = folder.join("loom/loom.h");
        if fs::read(&header).ok().as_deref() != Some(HEADER.as_bytes()) {
            files::make_folder(&folder.join("loom"))?;
            files::write_atomically(&header, HEADER)?;
        }
        Ok(folder)
    };
    files::cache_homes().find_map(|home| install(home).ok()).map_or_else(|| install(std::env::temp_dir()), Ok)
}

impl Driver<'_> {
    pub(super) fn clang(&self, line: &Line) -> Result<Command, Error> {
        let mut clang = Command::new(&self.local.clang);
        if let Some(copy) = &line.standard_input {
            clang.stdin(copy.reopen().map_err(files::scratch_error)?);
        }
        // What it leaves if it is interrupted goes with the rest.
        clang.env("TMPDIR", tempfile::env::temp_dir());
        clang.args(self.is_cxx.then_some("--driver-mode=g++")).args([
            "--start-no-unused-arguments",
            "-D__LOOM__",
            "-ffp-contract=off",
        ]);
        clang.arg("-isystem").arg(header_folder()?).arg("--end-no-unused-arguments");
        Ok(clang)
    }

    pub(super) fn module(&self, line: &Line, source: &Path, words: &[OsString], warns: bool) -> Result<Module, Abort> {
        Ok((source.into(), run(self.for_bitcode(line, line.source_options(), warns)?.args(words))?))
    }

    /// Kernels have to compute what the source says, whatever the flags allow.
    fn for_bitcode(&self, line: &Line, options: Vec<OsString>, warns: bool) -> Result<Command, Error> {
        let mut clang = self.clang(line)?;
        clang.args(options).args(BITCODE_FLAGS.split_whitespace()).args((!warns).then_some("-w"));
        clang
            .args(["-Qunused-arguments", "-Wno-overriding-option", "-fno-fast-math", "-fno-sanitize=all"])
            .args(SEMANTICS);
        // A precompiled header was made with the user's flags.
        clang.args(["-Xclang", "-fno-validate-pch"]).stdout(Stdio::piped());
        Ok(clang)
    }

    /// Only the last link knows whether there is to be a package, so each source is compiled for one. Unless that is known
    /// already, a failure is passed over in silence.
    fn riscv_module(&self, line: &Line, source: &Path, words: &[OsString]) -> Result<Module, Abort> {
        let options = deploy::RISCV.map(OsString::from).into_iter().chain(line.portable_options());
        let mut clang = self.for_bitcode(line, options.collect(), false)?;
        match self.deploys_in {
            Some(_) => Ok((source.into(), run(clang.args(words))?)),
            None => Ok((source.into(), run(clang.args(words).stderr(Stdio::null())).unwrap_or_default())),
        }
    }

    /// Compiles one source into `draft`. The dependency file is named after the real output.
    pub(super) fn draft_object(&self, line: &Line, word: &Word, draft: &Path) -> Result<(), Abort> {
        let Word::Input(source, _) = word else { return Ok(()) };
        let (output, lists) = (line.output_of(source, "o"), line.has("-MD") || line.has("-MMD"));
        let target = (lists && !line.has("-MT") && !line.has("-MQ")).then(|| [PathBuf::from("-MQ"), output.clone()]);
        let file = (lists && !line.has("-MF")).then(|| [PathBuf::from("-MF"), output.with_extension("d")]);
        let mut clang = self.clang(line)?;
        clang.args(line.spelled(|it| matches!(it, Word::Option(_)))).args(target.iter().chain(&file).flatten());
        // The linker's flags have no use here. With `-c`, that is worth clang's warning.
        clang.args((!line.has("-c")).then_some(["-Qunused-arguments", "-c"]).into_iter().flatten());
        run(clang.arg("-o").arg(draft).args(word.spelled()))?;
        self.embed(line, source, &word.spelled(), draft)
    }

    pub(super) fn embed(&self, line: &Line, source: &Path, words: &[OsString], object: &Path) -> Result<(), Abort> {
        let (module, riscv) =
            rayon::join(|| self.module(line, source, words, false), || self.riscv_module(line, source, words));
        let (module, mut objcopy, mut payloads) = (module?, Command::new(&self.local.objcopy), Vec::new());
        // This refuses a faulty pragma now, and not at the link.
        loom_frontend::describe_loops(source, &module.1, false)?;
        for (name, module) in [(BITCODE_SECTION, module), (RISCV_SECTION, riscv?)] {
            let payload = tempfile::NamedTempFile::new().map_err(files::scratch_error)?;
            fs::write(&payload, sections::framed(&module)).map_err(unwritable(payload.path()))?;
            let mut section = OsString::from(format!("--add-section={name}="));
            section.push(payload.path());
            objcopy.arg(section);
            payloads.push(payload);
        }
        run(objcopy.arg("--").arg(object)).map(drop)
    }
}
