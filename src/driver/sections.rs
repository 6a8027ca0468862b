//! The bitcode that object files carry in ELF sections.

use std::path::{Path, PathBuf};

use loom_model::Error;
use loom_model::stored::check_version;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

/// A linker puts those of the objects that it selects end to end.
pub(super) const BITCODE_SECTION: &str = ".loom.bitcode";
/// The same for RISC-V. A source that did not compile for that has no bytes.
pub(super) const RISCV_SECTION: &str = ".loom.riscv";
/// Each module begins with this, and a digit that is the version of its framing.
const MAGIC: &[u8] = b"loom.bc";
const VERSION: u8 = 1;

/// A source's name, and its bitcode.
pub(super) type Module = (PathBuf, Vec<u8>);

pub(super) fn section<'a>(file: &'a [u8], name: &str) -> Option<&'a [u8]> {
    object::File::parse(file).ok()?.section_by_name(name)?.data().ok()
}

pub(super) fn framed((source, bitcode): &Module) -> Vec<u8> {
    let fields =
        [source.as_os_str().as_encoded_bytes(), bitcode].map(|it| [&(it.len() as u64).to_le_bytes(), it].concat());
    [MAGIC, &[b'0' + VERSION], &fields[0], &fields[1]].concat()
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
    let damaged = || Error::invalid("an object file has bitcode that cannot be read").help("compile it again");
    let (mut rest, mut modules) = (section(file, name).unwrap_or_default(), Vec::new());
    while !rest.is_empty() {
        rest = rest.strip_prefix(MAGIC).ok_or_else(damaged)?;
        let version = rest.split_off_first().and_then(|&it| char::from(it).to_digit(10)).ok_or_else(damaged)?;
        check_version("object file", version, VERSION.into())?;
        let (source, bitcode) = field(&mut rest).zip(field(&mut rest)).ok_or_else(damaged)?;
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
