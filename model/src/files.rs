//! Reading users' text files, and writing files whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
use tempfile::TempPath;

use crate::{Error, Place};

/// Begins the name of a file that is about to replace another.
pub const DRAFT_PREFIX: &str = ".loom-";
const MAX_TYPED_MEBIBYTES: u64 = 16;
const MAX_TEXT_MEBIBYTES: u64 = 256;
const MAX_MEBIBYTES: u64 = 4096;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    read_at_most(path, MAX_MEBIBYTES)
}

fn read_at_most(path: &Path, mebibytes: u64) -> Result<Vec<u8>, Error> {
    let read = || {
        let (file, limit) = (File::open(path)?, mebibytes << 20);
        let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
        // A pipe or a device has no size, and may have no end.
        if size <= limit {
            bytes.try_reserve_exact(size as usize)?;
            (&file).take(limit).read_to_end(&mut bytes)?;
        }
        match (&file).read(&mut [0])? {
            0 => Ok(bytes),
            _ => Err(io::Error::other(format!("it is over {mebibytes} MiB"))),
        }
    };
    read().map_err(|cause| Error::invalid(format!("cannot be read: {cause}")).at(Place::file(path)))
}

/// Reads UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
pub fn read_text(path: &Path) -> Result<String, Error> {
    decode(path, &read_at_most(path, MAX_TEXT_MEBIBYTES)?)
}

/// The same for the formats that people type, whose parsers take many times a file's size.
pub fn read_short_text(path: &Path) -> Result<String, Error> {
    decode(path, &read_at_most(path, MAX_TYPED_MEBIBYTES)?)
}

fn decode(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    let utf16 = |body: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = body.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| Error::invalid("this is not valid UTF-16 text").at(Place::file(path)))
    };
    match bytes {
        [0xff, 0xfe, body @ ..] => utf16(body, u16::from_le_bytes),
        [0xfe, 0xff, body @ ..] => utf16(body, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, body @ ..] | body => str::from_utf8(body).map(str::to_owned).map_err(|fault| {
            let place = Place::at_offset(path, &String::from_utf8_lossy(body), fault.valid_up_to());
            Error::invalid("this is not UTF-8 text").at(place).help("save the file as UTF-8")
        }),
    }
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::invalid(format!("cannot be written: {}", cause.kind())).at(Place::file(path))
}

/// With the folders above it, unless it is there.
pub fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(unwritable(path))
}

/// Replaces `path` in one step, so that a failure leaves what was there.
pub fn write_atomically(path: &Path, content: &str) -> Result<(), Error> {
    write_together([(path, content)])
}

/// The same, for content that `write` makes as it goes.
pub fn stream_atomically<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T, Error> {
    Draft::new(path, None, write).and_then(|(draft, made)| draft.publish().map(|()| made)).map_err(unwritable(path))
}

/// The same, for the content and the permissions of another file.
pub fn copy_atomically(from: &Path, path: &Path) -> Result<(), Error> {
    let copy = || {
        let mut source = File::open(from)?;
        Draft::new(path, Some(source.metadata()?.permissions()), |file| io::copy(&mut source, file))?.0.publish()
    };
    copy().map_err(unwritable(path))
}

/// Replaces no file until all are on the disk, and then each in its turn.
pub fn write_together(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Result<(), Error> {
    let mut drafts = Vec::new();
    for (path, content) in files {
        let draft = Draft::new(path.as_ref(), None, |file| file.write_all(content.as_ref()));
        drafts.push((draft.map_err(unwritable(path.as_ref()))?.0, path));
    }
    drafts.into_iter().try_for_each(|(draft, path)| draft.publish().map_err(unwritable(path.as_ref())))
}

/// A whole file that waits beside its target, and is removed if it is dropped. A device or a pipe needs none.
struct Draft(Option<(TempPath, PathBuf)>);

impl Draft {
    fn new<T>(
        path: &Path,
        permissions: Option<Permissions>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        let fill = |file: &File| {
            let mut buffered = BufWriter::new(file);
            write(&mut buffered).and_then(|made| buffered.flush().map(|()| made))
        };
        let existing = fs::metadata(path).ok();
        // Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok((Self(None), fill(&File::create(path)?)?));
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let folder = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mode = permissions.or(existing.map(|it| it.permissions())).map_or(0o666, |it| it.mode() & 0o777);
        let fill = |file: &File| fill(file).and_then(|made| file.sync_all().map(|()| made));
        let mut names = tempfile::Builder::new();
        names.prefix(DRAFT_PREFIX).permissions(Permissions::from_mode(mode));
        let (draft, made) = match nameless_file(folder, mode) {
            Some((file, handle)) => {
                let made = fill(&file)?;
                let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                (names.make_in(folder, link)?.into_temp_path(), made)
            }
            None => {
                let (file, name) = names.tempfile_in(folder)?.into_parts();
                (name, fill(&file)?)
            }
        };
        Ok((Self(Some((draft, target))), made))
    }

    fn publish(self) -> io::Result<()> {
        self.0.map_or(Ok(()), |(draft, target)| Ok(draft.persist(target)?))
    }
}

/// One that vanishes if the process is killed, with the path that reaches it meanwhile. Not every file system has them.
fn nameless_file(folder: &Path, mode: u32) -> Option<(File, PathBuf)> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    handle.exists().then_some((file, handle))
}
