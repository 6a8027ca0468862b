//! `--loom-deploy-output`: the program again, from its RISC-V bitcode, as a package for a whole system.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use loom_frontend::{Program, SEMANTICS};
use loom_model::files::unwritable;
use loom_model::system::Isa;
use loom_model::{ConstraintSet, Dataflow, Error, files};
use loom_simulation::{COUNT_SOURCE, RUNTIME_SOURCE};

use super::line::Line;
use super::sections::{self, Module};
use super::{Abort, Driver, run};
use crate::system::{self, Contents, Memo, Plan};
use crate::{Job, KernelRun, Mapped, Outcome};

/// That of Debian's libraries. A `char` is signed, as in the native build that the program is compared with.
pub(super) const RISCV: [&str; 4] = ["--target=riscv64-linux-gnu", "-march=rv64gc", "-mabi=lp64d", "-fsigned-char"];
const CROSS_PACKAGES: &str = "libc6-dev-riscv64-cross, libgcc-12-dev-riscv64-cross and libstdc++-12-dev-riscv64-cross";

impl Driver<'_> {
    /// `linked` is the ordinary executable, whose objects have brought their bitcode along.
    pub(super) fn deploy(
        &self,
        line: &Line,
        linked: &Path,
        name: &Path,
        folder: &Path,
    ) -> Result<(Vec<KernelRun>, Plan), Abort> {
        let ((options, how), fabric) = (self.profile.resolve()?, system::read_system(&self.profile.fabric)?);
        if let Some(cohort) = fabric.system.as_ref().map(|it| it.cohort()).filter(|it| !it.runs(&Isa::default())) {
            let cause = format!(
                "the processors of {} share {cohort} with {}, and a package needs rv64gc with lp64d",
                fabric.name,
                cohort.abi()
            );
            return Err(Error::unsupported(cause).into());
        }
        let constraints =
            self.profile.system_constraints.as_deref().map(ConstraintSet::read).transpose()?.unwrap_or_default();
        let mut program = Program::join(&riscv_modules(&files::read_bytes(linked)?)?, &self.profile.kernels)?;
        let disabled = crate::read_system_faults(&self.profile.fabric)?;
        let mut job = Job { constraints, disabled, ..Job::new(Dataflow::default(), fabric) };
        let prepared = system::prepare(&mut program, &job, &options, &how, &Memo::default(), self.observer)?;

        job.graph.clone_from(&prepared.tasks);
        let mapped = job.map(&options.search, self.observer)?;
        if let (Mapped::Infeasible { certificate, .. }, Some(path)) = (&mapped, &self.certificate) {
            files::write_atomically(path, &certificate.to_json())?;
        }
        let mapping = mapped.mapping(&job.graph, &job.fabric).map_err(|mut failure| {
            let explains = "`loom map --system` gives the causes, and ways out";
            failure.help = failure.help.or((failure.outcome == Outcome::Infeasible).then(|| explains.into()));
            failure
        })?;

        let lowered = Vec::from_iter(prepared.spreads.iter().map(|it| &it.lowered));
        let (wired, counted) = (program.wired(&lowered)?, program.counted(&lowered)?);
        let build =
            |name: &str, bitcode, library| self.link_for_riscv(line, &linked.with_file_name(name), bitcode, library);
        let (program, host_only) =
            rayon::join(|| build("deployed", &wired, RUNTIME_SOURCE), || build("host-only", &counted, COUNT_SOURCE));
        let name = name.file_name().unwrap_or_default().to_string_lossy().into();
        Contents { name, prepared: &prepared, mapping, program: program?, host_only: host_only? }.write(folder)?;
        Ok((prepared.kernels.clone(), Plan::of(mapping).expect("the mapping has been verified")))
    }

    /// It is static, so that the package needs nothing else.
    fn link_for_riscv(&self, line: &Line, folder: &Path, bitcode: &[u8], library: &str) -> Result<Vec<u8>, Abort> {
        let written = fs::create_dir(folder).and_then(|()| fs::write(folder.join("host.bc"), bitcode));
        written.and_then(|()| fs::write(folder.join("library.c"), library)).map_err(unwritable(folder))?;
        let mut clang = Command::new(&self.local.clang);
        clang
            .current_dir(folder)
            .args(RISCV)
            .args(["-O1", "-w", "-static", "-s", "-fuse-ld=lld", "-Wl,--build-id=none"])
            .args(SEMANTICS);
        let is_library = |word: &OsString| word.as_encoded_bytes().starts_with(b"-l");
        let rest = line.without(sections::has_bitcode);
        let named = rest.iter().enumerate().filter(|&(at, word)| is_library(word) || at > 0 && rest[at - 1] == "-l");
        clang.args(["host.bc", "library.c", "-o", "program"]).args(named.map(|(_, word)| word));
        clang.args(self.is_cxx.then_some("-lstdc++")).arg("-lm").env("TMPDIR", folder).stdin(Stdio::null());
        run(&mut clang).map_err(|abort| match abort {
            Abort::Tool(_) => {
                let error = Error::unsupported("the program does not link for RISC-V");
                error
                    .help(format!(
                        "all of it has to come from loom-cc, or from the libraries of Debian's {CROSS_PACKAGES}"
                    ))
                    .into()
            }
            other => other,
        })?;
        Ok(files::read_bytes(&folder.join("program"))?)
    }
}

fn riscv_modules(executable: &[u8]) -> Result<Vec<Module>, Error> {
    let modules = sections::riscv_modules(executable)?;
    let lacking =
        modules.iter().find(|(_, bitcode)| bitcode.is_empty()).map(|(source, _)| source.display().to_string());
    match lacking.or((modules.len() != sections::modules(executable)?.len()).then(|| "an object's source".into())) {
        None => Ok(modules),
        Some(source) => Err(Error::unsupported(format!("{source} was not compiled for RISC-V")).help(format!(
            "compile it again with --loom-deploy-output to see why; it takes Debian's {CROSS_PACKAGES}"
        ))),
    }
}
