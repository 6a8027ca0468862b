//! Looking up a name or a glob, and saying what was meant if it selects nothing.

use std::borrow::Cow;
use std::cell::RefCell;

use indexmap::{IndexMap, IndexSet};
use wildmatch::WildMatch;

use super::selector::Selector;
use crate::toml_source::Source;
use crate::{Error, nearest};

/// The most choices that an error lists.
const LISTED: usize = 12;
/// The most missing names that get a suggestion. Each costs a pass over all names, and a stale set may miss thousands.
const SUGGESTED: usize = 16;

/// Things by name. A name may stand for several, or for none.
pub(super) struct Names<'a, I> {
    owner: String,
    noun: &'static str,
    ids: IndexMap<Cow<'a, str>, Vec<I>>,
    missing: RefCell<IndexSet<String>>,
}

impl<'a, I: Copy + Ord> Names<'a, I> {
    pub(super) fn new<Name: Into<Cow<'a, str>>>(
        owner: &str,
        noun: &'static str,
        named: impl IntoIterator<Item = (Name, I)>,
    ) -> Self {
        let mut names = Self { owner: owner.into(), noun, ids: IndexMap::new(), missing: RefCell::default() };
        named.into_iter().for_each(|(name, id)| names.add(name, [id]));
        names
    }

    pub(super) fn add(&mut self, name: impl Into<Cow<'a, str>>, ids: impl IntoIterator<Item = I>) {
        self.ids.entry(name.into()).or_default().extend(ids);
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.ids.contains_key(name)
    }

    /// What has exactly this name, or else what matches it as a glob.
    pub(super) fn find(&self, pattern: &str) -> Result<Vec<I>, Error> {
        if let Some(ids) = self.ids.get(pattern) {
            return Ok(ids.clone());
        }
        let Self { owner, noun, .. } = self;
        let cause = if is_glob(pattern) {
            let glob = WildMatch::new(pattern);
            let found =
                Vec::from_iter(self.ids.iter().filter(|(name, _)| glob.matches(name)).flat_map(|it| it.1.clone()));
            if !found.is_empty() {
                return Ok(found);
            }
            format!("{owner} has no {noun} that matches `{pattern}`")
        } else {
            format!("{owner} has no {noun} `{pattern}`")
        };
        let (rank, _) = self.missing.borrow_mut().insert_full(pattern.into());
        let choices = self.ids.keys().take(if rank < SUGGESTED { usize::MAX } else { 0 });
        Err(suggest(Error::invalid(cause), pattern, choices.map(AsRef::as_ref)))
    }

    pub(super) fn select(&self, source: &Source, selector: &Selector<String>) -> Result<Vec<I>, Error> {
        selector.select(source, |pattern| self.find(pattern))
    }

    /// The plain names that were looked up in vain.
    pub(super) fn missing(&self) -> Vec<String> {
        self.missing.borrow().iter().filter(|name| !is_glob(name)).cloned().collect()
    }
}

pub(super) fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// As [`Error::expecting`], for choices that may be many.
pub(super) fn suggest<'a>(error: Error, given: &str, choices: impl Iterator<Item = &'a str>) -> Error {
    let choices = Vec::from_iter(choices);
    let alike = || choices.iter().copied().filter(|it| it.len().abs_diff(given.len()) <= given.len().div_ceil(3));
    match alike().find(|it| it.eq_ignore_ascii_case(given)).or_else(|| nearest(given, alike())) {
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None if choices.len() <= LISTED => error.expecting(given, choices),
        None => error.help(format!("the choices are {}", abridged(&choices))),
    }
}

/// The first few, and a count of the rest.
pub(super) fn abridged(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 6;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(|name| format!("`{}`", name.as_ref()))).join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
