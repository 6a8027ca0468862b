//! Reading users' text files, and writing files whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Error, Place};

/// Begins the name of a file that is being written.
pub const DRAFT_PREFIX: &str = ".loom-";

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::invalid(format!("cannot be read: {cause}")).at(Place::file(path)))
}

/// Reads UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = read_bytes(path)?;
    let utf16 = |body: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = body.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| Error::invalid("this is not valid UTF-16 text").at(Place::file(path)))
    };
    match bytes.as_slice() {
        [0xff, 0xfe, body @ ..] => utf16(body, u16::from_le_bytes),
        [0xfe, 0xff, body @ ..] => utf16(body, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, body @ ..] | body => str::from_utf8(body).map(str::to_owned).map_err(|fault| {
            let place = Place::at_offset(path, &String::from_utf8_lossy(body), fault.valid_up_to());
            Error::invalid("this is not UTF-8 text").at(place).help("save the file as UTF-8")
        }),
    }
}

/// Replaces `path` in one step, so that a failure leaves what was there.
pub fn write_atomically(path: &Path, content: &str) -> Result<(), Error> {
    stream_atomically(path, |file| file.write_all(content.as_bytes()))
}

/// The same, for content that `write` makes as it goes.
pub fn stream_atomically<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T, Error> {
    replace(path, write)
        .map_err(|cause| Error::invalid(format!("cannot be written: {}", cause.kind())).at(Place::file(path)))
}

fn replace<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered).and_then(|made| buffered.flush().map(|()| made))
    };
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fill(&File::create(path)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let permissions = existing.map_or(Permissions::from_mode(0o666), |metadata| metadata.permissions());
    let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).permissions(permissions).tempfile_in(folder)?;
    let made = fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(made)
}
