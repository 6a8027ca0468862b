//! Writing files whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, linkat, renameat_with};
use tempfile::TempPath;

use crate::{Error, Place};

/// Begins the name of a file that is about to replace another.
pub const DRAFT_PREFIX: &str = ".loom-";

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::invalid(format!("cannot be written: {}", in_words(&cause))).at(Place::file(path))
}

/// With no number, and no name of a draft.
pub fn in_words(cause: &io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        other => other.to_string(),
    }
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

/// The same, for a name that Loom chose, in a folder that may have come from elsewhere. No link leads out of it.
pub fn write_within(folder: &Path, name: &Path, content: &[u8]) -> Result<(), Error> {
    let path = folder.join(name);
    if let Some(link) = path.ancestors().take(name.components().count()).skip(1).find(|it| it.is_symlink()) {
        return Err(Error::invalid("Loom does not write through this link").at(Place::file(link)));
    }
    if path.is_symlink() {
        fs::remove_file(&path).map_err(unwritable(&path))?;
    }
    let is_there = path.is_file() && fs::read(&path).is_ok_and(|stored| stored == content);
    if is_there { Ok(()) } else { write_together([(&path, content)]) }
}

/// Puts a file or a folder in the place of another. An old folder is left where the new one was.
pub fn move_into_place(new: &Path, path: &Path) -> Result<(), Error> {
    if path.is_dir() && renameat_with(CWD, new, CWD, path, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // Not every file system can exchange two names.
    let cleared = if path.is_dir() { fs::remove_dir_all(path) } else { Ok(()) };
    cleared.and_then(|()| fs::rename(new, path)).map_err(unwritable(path))
}

/// Replaces `path` with the content and the permissions of another file.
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
        if let Some(stream) = stream_at(path)? {
            let mut buffered = BufWriter::new(Stream(stream));
            let made = write(&mut buffered)?;
            return buffered.flush().map(|()| (Self(None), made));
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let folder = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let kept = permissions.or(fs::metadata(path).ok().map(|it| it.permissions())).map(|it| it.mode() & 0o777);
        let mode = kept.unwrap_or(0o666);
        let fill = |file: &File| {
            // Whatever the umask. Some file systems have no permissions.
            kept.inspect(|&mode| _ = file.set_permissions(Permissions::from_mode(mode)));
            let mut buffered = BufWriter::new(file);
            let made = write(&mut buffered)?;
            buffered.flush().and_then(|()| file.sync_all()).map(|()| made)
        };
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

/// A device, a pipe, or a descriptor that the shell has opened. Renaming over one would destroy it, or what it has.
fn stream_at(path: &Path) -> io::Result<Option<File>> {
    Ok(Some(match path.to_str() {
        Some("/dev/stdout") => io::stdout().as_fd().try_clone_to_owned()?.into(),
        Some("/dev/stderr") => io::stderr().as_fd().try_clone_to_owned()?.into(),
        _ if path.starts_with("/dev/fd") || fs::metadata(path).is_ok_and(|it| !it.is_file()) => {
            File::options().append(true).open(path)?
        }
        _ => return Ok(None),
    }))
}

/// A reader that has gone away is no error.
struct Stream(File);

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|it| if it.kind() == io::ErrorKind::BrokenPipe { Ok(bytes.len()) } else { Err(it) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One that vanishes if the process is killed, with the path that reaches it meanwhile. Not every file system has them.
fn nameless_file(folder: &Path, mode: u32) -> Option<(File, PathBuf)> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    handle.exists().then_some((file, handle))
}
