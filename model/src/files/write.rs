//! Writing files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use super::draft::Draft;
use crate::{Error, Place};

/// Each draft with no name holds a descriptor, and a process has few.
const MOST_NAMELESS: usize = 200;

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
    publish_all(files.into_iter().map(|(path, content)| {
        let draft = Draft::new(path.as_ref(), None, |file| file.write_all(content.as_ref()));
        Ok((draft.map_err(unwritable(path.as_ref()))?.0, path.as_ref().into()))
    }))
}

/// The same, for names that Loom chose, in a folder that may have come from elsewhere. No link leads out of it.
pub fn write_within<'a>(folder: &Path, files: impl IntoIterator<Item = (PathBuf, &'a [u8])>) -> Result<(), Error> {
    let is_there = |path: &Path, content: &[u8]| {
        path.symlink_metadata().is_ok_and(|it| it.is_file()) && fs::read(path).is_ok_and(|stored| stored == content)
    };
    let files = Vec::from_iter(files.into_iter().map(|(name, content)| (folder.join(name), content)));
    let mut folders = files.iter().flat_map(|(path, _)| path.ancestors().skip(1).take_while(|it| *it != folder));
    if let Some(link) = folders.find(|it| it.is_symlink()) {
        return Err(Error::invalid("Loom does not write through this link").at(Place::file(link)));
    }
    publish_all(files.into_iter().filter(|(path, content)| !is_there(path, content)).map(|(path, content)| {
        let draft = Draft::beside(path.clone(), None, |file| file.write_all(content));
        Ok((draft.map_err(unwritable(&path))?.0, path))
    }))
}

/// Each draft comes with the path that is blamed for it.
fn publish_all(drafts: impl Iterator<Item = Result<(Draft, PathBuf), Error>>) -> Result<(), Error> {
    let mut whole = Vec::new();
    for draft in drafts {
        let (mut draft, path) = draft?;
        if whole.len() >= MOST_NAMELESS {
            draft.name().map_err(unwritable(&path))?;
        }
        whole.push((draft, path));
    }
    // A name takes room too.
    whole.iter_mut().try_for_each(|(draft, path)| draft.name().map_err(unwritable(path)))?;
    whole.into_iter().try_for_each(|(draft, path)| draft.publish().map_err(unwritable(&path)))
}

/// Moves files and folders from one folder to another. Those folders that they replace are left in `from`, or put back
/// if a move fails.
pub fn move_into_place(from: &Path, to: &Path, names: &[&str]) -> Result<(), Error> {
    let mut exchanged = Vec::new();
    let moved = names.iter().try_for_each(|name| {
        let (new, path) = (from.join(name), to.join(name));
        match new.is_dir() && path.is_dir() {
            true => exchange(&new, &path).map(|()| exchanged.push(name)),
            false => fs::rename(&new, &path),
        }
        .map_err(unwritable(&path))
    });
    moved.inspect_err(|_| exchanged.iter().for_each(|name| _ = exchange(&from.join(name), &to.join(name))))
}

fn exchange(new: &Path, old: &Path) -> io::Result<()> {
    match renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE) {
        // Not every file system can do it in one step.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            let aside = new.with_added_extension("old");
            fs::rename(old, &aside)?;
            fs::rename(new, old).inspect_err(|_| _ = fs::rename(&aside, old))?;
            fs::rename(aside, new)
        }
        done => Ok(done?),
    }
}
