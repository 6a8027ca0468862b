//! What object files and executables carry, each in an ELF section.

use std::path::{Path, PathBuf};

use loom_frontend::{Lowered, is_source};
use loom_model::stored::Stored;
use loom_model::{Artifact, Dataflow, Error, Place, files};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

use crate::KernelRun;
use crate::runner::Ready;

/// A linker puts those of the objects that it selects end to end.
pub(super) const BITCODE_SECTION: &str = ".loom.bitcode";
/// The same for RISC-V. A source that did not compile for that has no bytes.
pub(super) const RISCV_SECTION: &str = ".loom.riscv";
/// loom_start.c has this name too.
const PACKAGE_SECTION: &str = ".loom.package";
/// It has the version of the framing.
const MAGIC: &[u8] = b"loom.bc1";

/// A source's name, and its bitcode.
pub(super) type Module = (PathBuf, Vec<u8>);

/// The kernels of an executable.
#[derive(Serialize, Deserialize)]
pub(crate) struct Package {
    pub(crate) kernels: Vec<KernelRun>,
    launches: Vec<Launch>,
}

#[derive(Serialize, Deserialize)]
struct Launch {
    mlir: String,
    graph: Dataflow,
    /// As its file would be.
    mapping: Option<String>,
}

impl Stored for Package {
    const FORMAT: &str = "loom.executable";
}

fn section<'a>(file: &'a [u8], name: &str) -> Option<&'a [u8]> {
    object::File::parse(file).ok()?.section_by_name(name)?.data().ok()
}

pub(super) fn framed((source, bitcode): &Module) -> Vec<u8> {
    let fields =
        [source.as_os_str().as_encoded_bytes(), bitcode].map(|it| [&(it.len() as u64).to_le_bytes(), it].concat());
    [MAGIC, &fields[0], &fields[1]].concat()
}

/// Those that a linker has gathered in a file.
pub(super) fn modules(file: &[u8]) -> Result<Vec<Module>, Error> {
    modules_in(file, BITCODE_SECTION)
}

pub(super) fn riscv_modules(file: &[u8]) -> Result<Vec<Module>, Error> {
    modules_in(file, RISCV_SECTION)
}

fn modules_in(file: &[u8], name: &str) -> Result<Vec<Module>, Error> {
    fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
        rest.split_off(..usize::try_from(length).ok()?)
    }
    let (mut rest, mut modules) = (section(file, name).unwrap_or_default(), Vec::new());
    while !rest.is_empty() {
        let is_ours = rest.split_off(..MAGIC.len()) == Some(MAGIC);
        let module = field(&mut rest).zip(field(&mut rest)).filter(|_| is_ours);
        let (source, bitcode) = module
            .ok_or_else(|| Error::invalid("an object file has bitcode that cannot be read").help("compile it again"))?;
        modules.push((String::from_utf8_lossy(source).as_ref().into(), bitcode.into()));
    }
    Ok(modules)
}

/// Whether it is an object with bitcode, or an archive of none but those.
pub(super) fn has_bitcode(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| std::fs::read(path).ok()).flatten() else { return false };
    let is_ours = |bytes: &[u8]| {
        section(bytes, BITCODE_SECTION).is_some()
            && object::File::parse(bytes).is_ok_and(|it| it.kind() == object::ObjectKind::Relocatable)
    };
    match ArchiveFile::parse(&*file) {
        Ok(archive) => archive.members().all(|member| member.and_then(|it| it.data(&*file)).is_ok_and(is_ours)),
        Err(_) => is_ours(&file),
    }
}

impl Package {
    pub(super) fn new(kernels: Vec<KernelRun>, ready: &[(Lowered, Ready)]) -> Self {
        let launch = |(lowered, it): &(Lowered, Ready)| Launch {
            mlir: lowered.located.clone(),
            graph: it.graph.clone(),
            mapping: it.mapping.as_ref().map(|it| it.to_json()),
        };
        Self { kernels, launches: ready.iter().map(launch).collect() }
    }

    /// None if the file has none.
    pub(crate) fn of(path: &Path) -> Result<Option<Self>, Error> {
        let package =
            section(&files::read_bytes(path)?, PACKAGE_SECTION).map(|bytes| Self::parse(path, bytes)).transpose()?;
        match package {
            Some(mut it) => match KernelRun::launched(&mut it.kernels).len() == it.launches.len() {
                true => Ok(Some(it)),
                false => Err(Error::invalid("its list of kernels is damaged").at(Place::file(path))),
            },
            None => Ok(None),
        }
    }

    pub(crate) fn of_only(paths: &[PathBuf]) -> Result<Option<Self>, Error> {
        match paths {
            [path] if !is_source(path) && path.is_file() => Self::of(path),
            _ => Ok(None),
        }
    }

    pub(crate) fn lowered(&self, path: &Path) -> Result<Vec<Lowered>, Error> {
        self.launches.iter().map(|it| Lowered::parse(path, &it.mlir)).collect()
    }

    /// Each mapping is verified again.
    pub(crate) fn ready(&self, path: &Path) -> Result<Vec<Ready>, Error> {
        let verified = |text: &String| match Artifact::parse(path, text)? {
            Artifact::Mapping(mapping) if mapping.violations().is_empty() => Ok(mapping),
            _ => Err(Error::invalid("it holds a mapping that is not legal").at(Place::file(path))),
        };
        let ready = |Launch { graph, mapping, .. }: &Launch| {
            graph.check(|_| Some(Place::file(path)))?;
            Ok(Ready { graph: graph.clone(), mapping: mapping.as_ref().map(verified).transpose()?, job: None })
        };
        self.launches.iter().map(ready).collect()
    }
}
