//! A C, C++ or LLVM IR program: its kernels, and the executable that launches them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use inkwell::context::Context;
use loom_model::{Dataflow, Error, Place, files};
use tempfile::TempDir;

use crate::clang::{self, CompileOptions, scratch_error};
use crate::llvm::{self, Candidate, Launcher, Linked};
use crate::mlir;

/// A function that the user asked to accelerate.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// Its forms, or the construct that keeps it on the host.
    pub lowered: Result<Lowered, Error>,
}

#[derive(Clone, Debug)]
pub struct Lowered {
    /// Structured MLIR, in stock dialects.
    pub structured: String,
    pub graph: Dataflow,
    launcher: Launcher,
}

pub struct Program {
    pub kernels: Vec<Kernel>,
    /// The names of all that are marked `LOOM_ACCEL`, even if one kernel was asked for.
    pub marked: Vec<String>,
    /// Those that the sources include, other than the system's.
    pub headers: BTreeSet<PathBuf>,
    /// The whole program, with a flattened copy of each kernel.
    bitcode: Vec<u8>,
    options: CompileOptions,
    scratch: TempDir,
}

/// Whether the file's extension is that of C, C++ or LLVM IR.
pub fn is_source(path: &Path) -> bool {
    let extensions = ["c", "i", "C", "cc", "cp", "cpp", "cxx", "c++", "CPP", "ii", "ll", "bc"];
    path.extension().is_some_and(|found| extensions.iter().any(|&extension| found == extension))
}

impl Program {
    /// Compiles and joins `sources`, and lowers their kernels: those marked `LOOM_ACCEL`, or the one named `only`.
    pub fn compile(sources: &[PathBuf], options: &CompileOptions, only: Option<&str>) -> Result<Self, Error> {
        let scratch = tempfile::Builder::new().prefix("loom-").tempdir().map_err(scratch_error)?;
        let context = Context::create();
        let (linked, mut headers) = (Linked::new(&context), BTreeSet::new());
        for source in sources {
            if !is_source(source) {
                return Err(Error::invalid("this is not a C, C++ or LLVM IR file, by its extension")
                    .at(Place::file(source))
                    .help("a program's own arguments go after `--`"));
            }
            // Its own message for a file that cannot be read is plainer than clang's.
            files::read_bytes(source)?;
            let (bitcode, included) = clang::compile(source, options, scratch.path())?;
            linked.add(source, &bitcode)?;
            headers.extend(included);
        }
        let mlir_context = mlir::context();
        let lower = |Candidate { name, function }| {
            let lowered = linked.flatten(function).and_then(|flat| {
                let (mut module, launcher) = llvm::to_mlir(&mlir_context, &linked, &flat, &name)?;
                mlir::structure(&mlir_context, &mut module)?;
                mlir::state_notes(&mlir_context, &module);
                let graph = mlir::lower_only_function(&module)?;
                Ok(Lowered { structured: module.as_operation().to_string(), graph, launcher })
            });
            Kernel { name, lowered }
        };
        let marked = Vec::from_iter(linked.candidates(None)?.into_iter().map(|it| it.name));
        let kernels = linked.candidates(only)?.into_iter().map(lower).collect();
        Ok(Self { kernels, marked, headers, bitcode: linked.bitcode(), options: options.clone(), scratch })
    }

    /// Builds the program so that a call to `accelerated[k]` becomes launch number k of `runtime`, a C source.
    /// The executable lasts as long as `self`.
    pub fn link(&self, accelerated: &[&Lowered], runtime: &str) -> Result<PathBuf, Error> {
        let [host, library, executable] =
            ["host.bc", "runtime.c", "program"].map(|name| self.scratch.path().join(name));
        let bitcode = llvm::wire_launches(&self.bitcode, accelerated.iter().map(|lowered| &lowered.launcher))?;
        fs::write(&host, bitcode).and_then(|()| fs::write(&library, runtime)).map_err(scratch_error)?;
        clang::link(&[&host, &library], &self.options, &executable)?;
        Ok(executable)
    }
}
