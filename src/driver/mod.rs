//! `loom-cc` and `loom-c++`. docs/drivers.md is their manual.
//!
//! clang does what it is asked, and each object also gets its source's bitcode. To `link`, an ordinary link first gathers the
//! bitcode of what the linker selects. If that has kernels, the program is built again from it, with their mappings inside.

mod compile;
mod config;
mod deploy;
mod line;
mod link;
mod payload;
mod sections;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use loom_model::{Error, Place, files};

pub use self::config::{LocalConfig, Profile};
pub use self::line::expand_response_files;
use self::line::{Goal, Line, Word};
pub(crate) use self::payload::Payload;
use crate::system::Plan;
use crate::{Failure, KernelRun, Observer};

/// The forms that a program goes through, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Llvm,
    Structured,
    Dataflow,
    Mapping,
}

pub struct Driver<'a> {
    pub is_cxx: bool,
    pub profile: Profile,
    pub local: LocalConfig,
    /// Where each stage's files go. With none, they are saved only if the build stops early, beside the output.
    pub saves_in: Option<PathBuf>,
    pub stops_after: Option<Stage>,
    /// Where a link also writes a package for the whole system, and the proof if that system cannot run the program.
    pub deploys_in: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub observer: &'a dyn Observer,
}

/// What a link has made of a program.
#[derive(Default)]
pub struct Built {
    pub kernels: Vec<KernelRun>,
    /// That of its package.
    pub plan: Option<Plan>,
}

/// Why a build did not get to its end.
pub enum Abort {
    /// A tool has said why, and ended with this status.
    Tool(u8),
    Loom(Failure),
}

impl<Cause: Into<Failure>> From<Cause> for Abort {
    fn from(cause: Cause) -> Self {
        Self::Loom(cause.into())
    }
}

/// The standard output of a tool, if that is piped.
fn run(command: &mut Command) -> Result<Vec<u8>, Abort> {
    let name = command.get_program().display().to_string();
    let missing = |cause| {
        Error::invalid(format!("{name} cannot be run: {cause}")).help("--loom-local-config can say where it is")
    };
    let output = command.spawn().and_then(|child| child.wait_with_output()).map_err(missing)?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Abort::Tool(output.status.code().map_or(1, |it| it as u8)))
    }
}

impl Driver<'_> {
    /// Does what clang would with these words.
    pub fn build(&self, words: &[OsString]) -> Result<Built, Abort> {
        let line = &Line::new(words).with_standard_input()?;
        let as_given = || {
            let output = line.output.iter().flat_map(|path| [Path::new("-o"), path]);
            run(self.clang(line)?.args(line.spelled(|_| true)).args(output))
        };
        match line.goal() {
            Goal::Executable => return self.link(line),
            Goal::Objects if self.stops_after.is_some() => return self.link(line),
            Goal::Partial => {
                let scratch = files::scratch()?;
                let draft = scratch.path().join("joined");
                self.link_objects(line, &draft)?;
                files::copy_atomically(&draft, line.output.as_deref().unwrap_or("a.out".as_ref()))?;
            }
            Goal::Other => {
                as_given()?;
                self.warn_of_lost_kernels(line)?;
            }
            Goal::Objects if line.can_be_drafted() => {
                let scratch = files::scratch()?;
                let draft = scratch.path().join("draft.o");
                let compile = |word: &Word| {
                    let Word::Input(source, _) = word else { return Ok(()) };
                    self.draft_object(line, word, &draft)?;
                    Ok::<_, Abort>(files::copy_atomically(&draft, &line.output_of(source, "o"))?)
                };
                // As with clang, a source that fails does not hold up the others.
                Vec::from_iter(line.words.iter().map(compile)).into_iter().collect::<Result<(), _>>()?;
            }
            Goal::Objects => {
                let written = |source| fs::metadata(line.output_of(source, "o")).and_then(|it| it.modified()).ok();
                let before = Vec::from_iter(line.sources().map(|(source, _)| written(source)));
                let compiled = as_given();
                // Where clang fails, it has still made the objects of the other sources.
                let is_new = |source, before| compiled.is_ok() || written(source).is_some_and(|it| Some(it) != before);
                let new = line.sources().zip(before).filter(|((source, _), before)| is_new(source, *before));
                let embedded = Vec::from_iter(new.map(|((source, words), _)| {
                    let object = line.output_of(source, "o");
                    self.embed(line, source, &words, &object).inspect_err(|_| _ = fs::remove_file(&object))
                }));
                compiled.and(embedded.into_iter().collect::<Result<(), _>>())?;
            }
            Goal::Ir { .. } if line.output.is_some() && line.sources().count() > 1 => {
                return Err(Error::invalid("-o names one file, and each source gives one").into());
            }
            Goal::Ir { is_text } => {
                for (source, words) in line.sources() {
                    let ir =
                        loom_frontend::describe_loops(source, &self.module(line, source, &words, true)?.1, is_text)?;
                    let output = line.output_of(source, if is_text { "ll" } else { "bc" });
                    let path = if output.as_os_str() == "-" { Path::new("/dev/stdout") } else { &output };
                    files::stream_atomically(path, |file| file.write_all(&ir))?;
                }
            }
        }
        Ok(Built::default())
    }

    /// Neither assembly nor a shared library takes its kernels to the last link.
    fn warn_of_lost_kernels(&self, line: &Line) -> Result<(), Abort> {
        let is_lossy = (line.has("-shared") || line.has("-S")) && !line.has("-###");
        let output = line.output.clone().or_else(|| Some(line.output_of(line.sources().next()?.0, "s")));
        let Some(output) = &output.filter(|it| is_lossy && it.is_file()) else { return Ok(()) };
        let mut modules = sections::modules(&files::read_bytes(output)?)?;
        line.sources()
            .try_for_each(|(source, words)| self.module(line, source, &words, false).map(|it| modules.push(it)))?;
        if modules.iter().any(|(_, bitcode)| loom_frontend::marks_kernels(bitcode)) {
            let warning = Error::unsupported("the kernels of assembly or of a shared library run on the host")
                .at(Place::file(output));
            let warning = warning.help("link them from objects or from a static library");
            if self.profile.require_mapped {
                fs::remove_file(output).ok();
                return Err(warning.into());
            }
            self.observer.warning(&warning);
        }
        Ok(())
    }
}
