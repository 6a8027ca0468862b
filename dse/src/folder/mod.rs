//! A sweep's folder: the lock, the journal and the cache. docs/sweeps.md lists what it holds.

mod cache;
mod journal;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use loom_model::files::{DRAFT_PREFIX, make_folder, unwritable};
use loom_model::{Error, Place, free_name};

pub(crate) use self::cache::{Cache, json};
pub(crate) use self::journal::{Entry, Journal};

const JOURNAL: &str = "journal.jsonl";
pub(crate) const COSTS_USED: &str = "costs.used.toml";
/// Folders that a sweep empties.
const OWN_FOLDERS: [&str; 5] = ["cache", "slurm", "front", "kernels", "draft"];

pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) journal: Journal,
    pub(crate) cache: Cache,
}

impl Folder {
    /// Makes or reopens it, and holds it against other sweeps until it is dropped.
    pub(crate) fn open<'a>(path: &Path, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<Self, Error> {
        spare(path, inputs)?;
        if !path.join(JOURNAL).exists()
            && let Some(name) = OWN_FOLDERS.into_iter().find(|name| path.join(name).exists())
        {
            let error = Error::invalid(format!("this is no sweep's folder, and a sweep would replace its `{name}`"));
            return Err(error.at(Place::file(path)).help("name a new folder"));
        }
        make_folder(path)?;
        let mut journal = Journal::open(&path.join(JOURNAL))?;
        let cache = Cache::new(path);
        cache.prepare()?;
        journal.keep_what_is_whole(&cache);
        remove_drafts(path);
        Ok(Self { path: path.into(), journal, cache })
    }
}

/// Refuses an input that the sweep would remove, such as a fabric of its last front.
fn spare<'a>(folder: &Path, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<(), Error> {
    let own =
        Vec::from_iter(OWN_FOLDERS.iter().chain([&COSTS_USED]).filter_map(|it| folder.join(it).canonicalize().ok()));
    for input in inputs {
        if input.canonicalize().is_ok_and(|input| own.iter().any(|it| input.starts_with(it))) {
            let error =
                Error::invalid(format!("the sweep reads this file, and would replace it in {}", folder.display()));
            return Err(error.at(Place::file(input)).help("copy it elsewhere, or name another folder"));
        }
    }
    Ok(())
}

/// Makes a folder of the sweep's own, with nothing in it.
pub(crate) fn empty_folder(path: &Path) -> Result<(), Error> {
    remove_folder(path).and_then(|()| make_folder(path))
}

pub(crate) fn remove_folder(path: &Path) -> Result<(), Error> {
    match fs::remove_dir_all(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(path)(cause)),
        _ => Ok(()),
    }
}

/// Those that a killed process was writing.
fn remove_drafts(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let drafts = entries.filter(|it| it.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
    drafts.for_each(|draft| _ = fs::remove_file(draft.path()));
}

/// For each of users' names, one that is safe in a path, and unlike the others whatever the letter case.
pub fn file_stems<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    const LONGEST: usize = 48;
    let mut taken = HashSet::new();
    let stem = |name: &str| {
        let safe = name.chars().take(LONGEST).enumerate().map(|(at, it)| match it {
            '-' | '.' if at > 0 => it,
            _ if it.is_alphanumeric() => it,
            _ => '_',
        });
        free_name(&String::from_iter(safe), "-", |stem| !stem.is_empty() && taken.insert(stem.to_lowercase()))
    };
    names.map(stem).collect()
}
