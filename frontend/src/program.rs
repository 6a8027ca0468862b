//! A C, C++ or LLVM IR program: its kernels, and the executable that launches them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use inkwell::context::Context;
use loom_model::files::{scratch, scratch_error};
use loom_model::{Error, Place, files, free_name};
use tempfile::TempDir;

use crate::clang::{self, CompileOptions};
use crate::llvm::{self, Candidate, Linked, Piece, Survey};
use crate::{Lowered, mlir};

/// A function that is to be accelerated, or a loop of one that has been split.
#[derive(Clone)]
pub struct Kernel {
    pub name: String,
    /// Its forms, or the construct that keeps it on the host.
    pub lowered: Result<Lowered, Error>,
    pub place: Option<Place>,
    /// Whether the compiler chose it, in a program that marks none.
    pub is_picked: bool,
    /// Of a loop: whether there are others inside it. None for a function.
    pub has_loops: Option<bool>,
    /// None for a loop that has not become a function.
    symbol: Option<String>,
}

pub struct Program {
    pub kernels: Vec<Kernel>,
    /// The names of all that are marked or picked, even if some alone were asked for.
    pub marked: Vec<String>,
    /// Those that the sources include, other than the system's.
    pub headers: BTreeSet<PathBuf>,
    /// The whole program, with a flattened copy of each kernel.
    bitcode: Vec<u8>,
    /// The names of kernels and of their parts.
    names: BTreeSet<String>,
    options: CompileOptions,
    scratch: TempDir,
}

/// Whether the file's extension is that of C, C++ or LLVM IR.
pub fn is_source(path: &Path) -> bool {
    let extensions = ["c", "i", "C", "cc", "cp", "cpp", "cxx", "c++", "CPP", "ii", "ll", "bc"];
    path.extension().is_some_and(|found| extensions.iter().any(|&extension| found == extension))
}

fn lower(linked: &Linked, context: &melior::Context, name: &str, symbol: &str) -> Result<Lowered, Error> {
    let flat = linked.flatten(linked.function(symbol)?)?;
    let (mut module, launcher) = llvm::to_mlir(context, linked, &flat, name)?;
    mlir::structure(context, &mut module)?;
    mlir::state_notes(context, &module);
    Ok(mlir::lower_only_function(&module)?.launched_by(launcher))
}

impl Program {
    /// Compiles and joins `sources`, and lowers their kernels: those named in `only`, or else those marked `LOOM_ACCEL`, or
    /// else the functions that have loops.
    pub fn compile(sources: &[PathBuf], options: &CompileOptions, only: &[String]) -> Result<Self, Error> {
        let (scratch, mut headers, mut modules) = (scratch()?, BTreeSet::new(), Vec::new());
        for source in sources {
            if !is_source(source) {
                return Err(Error::invalid("this is not a C, C++ or LLVM IR file, by its extension")
                    .at(Place::file(source))
                    .help("a program's own arguments go after `--`, and `loom map` takes other inputs"));
            }
            // Its own message for a file that cannot be read is plainer than clang's.
            files::read_bytes(source)?;
            let (bitcode, included) = clang::compile(source, options, scratch.path())?;
            modules.push((source.clone(), bitcode));
            headers.extend(included);
        }
        Ok(Self { headers, options: options.clone(), ..Self::join_in(scratch, &modules, only)? })
    }

    /// The same, from each source's bitcode as [`BITCODE_FLAGS`](crate::BITCODE_FLAGS) leave it.
    pub fn join(modules: &[(PathBuf, Vec<u8>)], only: &[String]) -> Result<Self, Error> {
        Self::join_in(scratch()?, modules, only)
    }

    /// Their LLVM IR, as one module.
    pub fn text_of(modules: &[(PathBuf, Vec<u8>)]) -> Result<String, Error> {
        let context = Context::create();
        let linked = Linked::new(&context);
        modules.iter().try_for_each(|(source, bitcode)| linked.add(source, bitcode)).map(|()| linked.text())
    }

    fn join_in(scratch: TempDir, modules: &[(PathBuf, Vec<u8>)], only: &[String]) -> Result<Self, Error> {
        let (context, mlir_context) = (Context::create(), mlir::context());
        let linked = Linked::new(&context);
        modules.iter().try_for_each(|(source, bitcode)| linked.add(source, bitcode))?;
        let all = linked.candidates();
        let marked = Vec::from_iter(all.iter().map(|it| it.name.clone()));
        let named = BTreeSet::from_iter(only).into_iter().map(|name| linked.candidate(name, &all));
        let chosen = if only.is_empty() { all.clone() } else { named.collect::<Result<_, _>>()? };
        chosen.iter().try_for_each(|it| linked.function(&it.symbol).map(drop))?;
        let kernel = |Candidate { name, symbol, is_picked }| {
            let (lowered, place) = (lower(&linked, &mlir_context, &name, &symbol), linked.place(&symbol));
            Kernel { name, lowered, place, is_picked, has_loops: None, symbol: Some(symbol) }
        };
        let kernels = Vec::from_iter(chosen.into_iter().map(kernel));
        let names = kernels.iter().map(|it| it.name.clone()).collect();
        let (headers, options) = Default::default();
        Ok(Self { kernels, marked, headers, bitcode: linked.bitcode(), names, options, scratch })
    }

    /// Leaves a kernel or a part on the host, and gives its outermost loops, named after `root`. If one has to stay on the
    /// host too, those inside it follow.
    pub fn split(&mut self, kernel: &Kernel, root: &str) -> Result<Vec<Kernel>, Error> {
        let Some(symbol) = kernel.symbol.as_ref().filter(|_| kernel.has_loops != Some(false)) else {
            return Ok(Vec::new());
        };
        let (context, mlir_context) = (Context::create(), mlir::context());
        let linked = Linked::reopen(&context, &self.bitcode)?;
        let kernels = Vec::from_iter(self.kernels.iter().filter_map(|it| it.symbol.as_deref()));
        let pieces = linked.split(linked.function(symbol)?, kernel.has_loops.is_some(), &kernels)?;
        let part = |Piece { label, place, symbol, has_loops }| {
            let own = label.unwrap_or_else(|| place.as_ref().map_or("loop".into(), |it| format!("line{}", it.line)));
            let name = free_name(&format!("{root}.{own}"), ".", |name| self.names.insert(name.clone()));
            let lowered = symbol.clone().and_then(|symbol| lower(&linked, &mlir_context, &name, &symbol));
            let mut lowered = lowered.map_err(|error| error.at(place.clone()));
            if let Ok(part) = &mut lowered {
                part.place.clone_from(&place);
                part.targets.extend(kernel.lowered.iter().flat_map(|whole| whole.targets.clone()));
            }
            Kernel {
                name,
                lowered,
                place,
                is_picked: kernel.is_picked,
                has_loops: Some(has_loops),
                symbol: symbol.ok(),
            }
        };
        let parts = Vec::from_iter(pieces.into_iter().map(part));
        if parts.iter().any(|part| part.symbol.is_some()) {
            self.bitcode = linked.bitcode();
        }
        Ok(parts)
    }

    /// The program's bitcode, in which a call to `accelerated[k]` has become launch number k.
    pub fn wired(&self, accelerated: &[&Lowered]) -> Result<Vec<u8>, Error> {
        llvm::wire_launches(&self.bitcode, accelerated.iter().filter_map(|lowered| lowered.launcher.as_ref()))
    }

    /// Its bitcode with the kernels as they were written, for the library that counts work in place of the run-time library.
    pub fn counted(&self, accelerated: &[&Lowered]) -> Result<Vec<u8>, Error> {
        llvm::count_work(&self.bitcode, &Vec::from_iter(accelerated.iter().filter_map(|it| it.launcher.as_ref())))
    }

    /// Where the host calls these kernels, and with which arrays.
    pub fn survey(&self, accelerated: &[&Lowered]) -> Result<Survey, Error> {
        llvm::survey(&self.bitcode, &Vec::from_iter(accelerated.iter().filter_map(|it| it.launcher.as_ref())))
    }

    /// Builds the wired program with `runtime`, a C source. The executable lasts as long as `self`.
    pub fn link(&self, accelerated: &[&Lowered], runtime: &str) -> Result<PathBuf, Error> {
        let [host, library, executable] =
            ["host.bc", "runtime.c", "program"].map(|name| self.scratch.path().join(name));
        fs::write(&host, self.wired(accelerated)?)
            .and_then(|()| fs::write(&library, runtime))
            .map_err(scratch_error)?;
        clang::link(&[&host, &library], &self.options, &executable)?;
        Ok(executable)
    }
}

impl Kernel {
    /// One that has come from an MLIR file, an executable or a capture.
    pub fn of(lowered: Lowered) -> Self {
        let (name, place) = (lowered.graph.name.clone(), lowered.place.clone());
        Self { name, lowered: Ok(lowered), place, is_picked: false, has_loops: None, symbol: None }
    }
}
