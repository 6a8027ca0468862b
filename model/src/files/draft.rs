//! A whole file that waits beside its target.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
use tempfile::TempPath;

/// Begins the name of a file that is about to replace another.
pub const DRAFT_PREFIX: &str = ".loom-";

/// The path is that of the target. A draft that is dropped is removed.
pub(super) enum Draft {
    /// It vanishes even if the process is killed. Not every file system has these.
    Nameless(File, PathBuf),
    Named(TempPath, PathBuf),
    /// A stream has been written to directly.
    Sent,
}

impl Draft {
    /// For the file or the stream that `path` leads to. A file keeps its permissions, unless others are given.
    pub(super) fn new<T>(
        path: &Path,
        permissions: Option<Permissions>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        if is_stream(path) {
            let mut buffered = BufWriter::new(Stream::open(path)?);
            let made = write(&mut buffered)?;
            return buffered.flush().map(|()| (Self::Sent, made));
        }
        let permissions = permissions.or(fs::metadata(path).ok().map(|it| it.permissions()));
        Self::beside(followed(path), permissions, write)
    }

    /// For `target` itself, even if that is a link.
    pub(super) fn beside<T>(
        target: PathBuf,
        permissions: Option<Permissions>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        let kept = permissions.map(|it| it.mode() & 0o777);
        let (folder, mode) = (folder_of(&target), kept.unwrap_or(0o666));
        let fill = |file: &File| {
            // Whatever the umask. Some file systems have no permissions.
            kept.inspect(|&mode| _ = file.set_permissions(Permissions::from_mode(mode)));
            let mut buffered = BufWriter::new(file);
            let made = write(&mut buffered)?;
            buffered.flush().and_then(|()| file.sync_all()).map(|()| made)
        };
        match nameless_file(folder, mode) {
            Some(file) => fill(&file).map(|made| (Self::Nameless(file, target), made)),
            None => {
                let (file, name) = names().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?.into_parts();
                fill(&file).map(|made| (Self::Named(name, target), made))
            }
        }
    }

    pub(super) fn name(&mut self) -> io::Result<()> {
        if let Self::Nameless(file, target) = self {
            let link = |name: &Path| Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            *self = Self::Named(names().make_in(folder_of(target), link)?.into_temp_path(), target.clone());
        }
        Ok(())
    }

    pub(super) fn publish(mut self) -> io::Result<()> {
        self.name()?;
        if let Self::Named(draft, target) = self { Ok(draft.persist(target)?) } else { Ok(()) }
    }
}

fn names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(DRAFT_PREFIX);
    names
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where its links end, whether or not there is a file yet.
pub fn followed(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), next).take(MOST_LINKS).last().unwrap_or_default()
}

fn nameless_file(folder: &Path, mode: u32) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
    handle(&file).exists().then_some(file)
}

/// The path that reaches a file with no name.
fn handle(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Whether it is a device, a pipe, or a descriptor that the shell has opened. Renaming over one would destroy it, or what it has.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|it| path.starts_with(it))
        || fs::metadata(path).is_ok_and(|it| !it.is_file())
}

/// A reader that has gone away is no error.
struct Stream(File);

impl Stream {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(match path.to_str() {
            Some("/dev/stdout") => io::stdout().as_fd().try_clone_to_owned()?.into(),
            Some("/dev/stderr") => io::stderr().as_fd().try_clone_to_owned()?.into(),
            _ => File::options().append(true).open(path)?,
        }))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|it| if it.kind() == io::ErrorKind::BrokenPipe { Ok(bytes.len()) } else { Err(it) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
