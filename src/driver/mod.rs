//! `loom-cc` and `loom-c++`. docs/drivers.md is their manual.
//!
//! clang does what it is asked, and each object also gets its source's bitcode. To `link`, an ordinary link first gathers the
//! bitcode of what the linker selects. If that has kernels, the program is built again from it, with their mappings inside.

mod config;
mod deploy;
mod line;
mod link;
mod payload;
mod sections;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use loom_frontend::{BITCODE_FLAGS, HEADER, SEMANTICS};
use loom_model::files::unwritable;
use loom_model::{Error, Identity, Place, files};

pub use self::config::{LocalConfig, Profile};
pub use self::line::expand_response_files;
use self::line::{Goal, Line, Word};
pub(crate) use self::payload::Payload;
use self::sections::{BITCODE_SECTION, Module, RISCV_SECTION};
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

/// The folder with `loom/loom.h`. Dependency files name it, so it lasts, and it is named by its content.
fn header_folder() -> Result<PathBuf, Error> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let homes = [variable("XDG_CACHE_HOME"), variable("HOME").map(|it| it.join(".cache"))];
    let install = |home: PathBuf| {
        let folder = home.join(format!("loom/include-{:016x}", Identity::of_bytes(HEADER.as_bytes()).seed()));
        let header = folder.join("loom/loom.h");
        if fs::read(&header).ok().as_deref() != Some(HEADER.as_bytes()) {
            files::make_folder(&folder.join("loom"))?;
            files::write_atomically(&header, HEADER)?;
        }
        Ok(folder)
    };
    homes.into_iter().flatten().find_map(|home| install(home).ok()).map_or_else(|| install(std::env::temp_dir()), Ok)
}

impl Driver<'_> {
    /// Does what clang would with these words.
    pub fn build(&self, words: &[OsString]) -> Result<Built, Abort> {
        let line = &Line::new(words);
        let as_given = || {
            let output = line.output.iter().flat_map(|path| [Path::new("-o"), path]);
            run(self.clang()?.args(line.spelled(|_| true)).args(output))
        };
        match line.goal() {
            Goal::Executable => return self.link(line),
            Goal::Objects if self.stops_after.is_some() => return self.link(line),
            Goal::Partial => {
                let scratch = link::scratch()?;
                let draft = scratch.path().join("joined");
                self.link_objects(line, &draft)?;
                files::copy_atomically(&draft, line.output.as_deref().unwrap_or("a.out".as_ref()))?;
            }
            Goal::Other => {
                as_given()?;
                self.warn_of_lost_kernels(line)?;
            }
            Goal::Objects if line.can_be_drafted() => {
                let scratch = link::scratch()?;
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
                as_given()?;
                for (source, words) in line.sources() {
                    let object = line.output_of(source, "o");
                    self.embed(line, source, &words, &object).inspect_err(|_| _ = fs::remove_file(&object))?;
                }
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

    fn clang(&self) -> Result<Command, Error> {
        let mut clang = Command::new(&self.local.clang);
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

    fn module(&self, line: &Line, source: &Path, words: &[OsString], warns: bool) -> Result<Module, Abort> {
        Ok((source.into(), run(self.for_bitcode(line.source_options(), warns)?.args(words))?))
    }

    /// Kernels have to compute what the source says, whatever the flags allow.
    fn for_bitcode(&self, options: Vec<OsString>, warns: bool) -> Result<Command, Error> {
        let mut clang = self.clang()?;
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
        let mut clang = self.for_bitcode(options.collect(), false)?;
        match self.deploys_in {
            Some(_) => Ok((source.into(), run(clang.args(words))?)),
            None => Ok((source.into(), run(clang.args(words).stderr(Stdio::null())).unwrap_or_default())),
        }
    }

    /// Compiles one source into `draft`. The dependency file is named after the real output.
    fn draft_object(&self, line: &Line, word: &Word, draft: &Path) -> Result<(), Abort> {
        let Word::Input(source, _) = word else { return Ok(()) };
        let (output, lists) = (line.output_of(source, "o"), line.has("-MD") || line.has("-MMD"));
        let target = (lists && !line.has("-MT") && !line.has("-MQ")).then(|| [PathBuf::from("-MQ"), output.clone()]);
        let file = (lists && !line.has("-MF")).then(|| [PathBuf::from("-MF"), output.with_extension("d")]);
        let mut clang = self.clang()?;
        clang.args(line.spelled(|it| matches!(it, Word::Option(_)))).args(target.iter().chain(&file).flatten());
        // The linker's flags have no use here. With `-c`, that is worth clang's warning.
        clang.args((!line.has("-c")).then_some(["-Qunused-arguments", "-c"]).into_iter().flatten());
        run(clang.arg("-o").arg(draft).args(word.spelled()))?;
        self.embed(line, source, &word.spelled(), draft)
    }

    fn embed(&self, line: &Line, source: &Path, words: &[OsString], object: &Path) -> Result<(), Abort> {
        let (module, riscv) =
            rayon::join(|| self.module(line, source, words, false), || self.riscv_module(line, source, words));
        let (module, mut objcopy, mut payloads) = (module?, Command::new(&self.local.objcopy), Vec::new());
        // This refuses a faulty pragma now, and not at the link.
        loom_frontend::describe_loops(source, &module.1, false)?;
        for (name, module) in [(BITCODE_SECTION, module), (RISCV_SECTION, riscv?)] {
            let payload = tempfile::NamedTempFile::new().map_err(unwritable(&std::env::temp_dir()))?;
            fs::write(&payload, sections::framed(&module)).map_err(unwritable(payload.path()))?;
            let mut section = OsString::from(format!("--add-section={name}="));
            section.push(payload.path());
            objcopy.arg(section);
            payloads.push(payload);
        }
        run(objcopy.arg("--").arg(object)).map(drop)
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
