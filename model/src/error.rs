//! The error that all input readers and lowerings share.

use std::fmt;
use std::path::{Path, PathBuf};

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input, or the way Loom was called, is wrong.
    Invalid,
    /// The input is valid, and Loom cannot handle it.
    Unsupported,
}

/// A position in a file. Lines and columns count from 1; 0 means unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

impl Place {
    /// A file as a whole.
    pub fn file(file: &Path) -> Self {
        Self { file: file.into(), line: 0, column: 0 }
    }

    /// The position of byte `offset` in `text`, the content of `file`.
    #[doc(hidden)]
    pub fn at_offset(file: &Path, text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let (line, column) = (before.matches('\n').count(), before[line_start..].chars().count());
        Self { file: file.into(), line: line as u32 + 1, column: column as u32 + 1 }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        [self.line, self.column].iter().take_while(|&&number| number > 0).try_for_each(|number| write!(f, ":{number}"))
    }
}

/// Input that Loom refuses: the cause, the place, and perhaps a way out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    pub place: Option<Place>,
    pub help: Option<String>,
}

impl Error {
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, cause: cause.into(), place: None, help: None }
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unsupported, ..Self::invalid(cause) }
    }

    /// Gives the error a place, unless it has one.
    pub fn at(self, place: impl Into<Option<Place>>) -> Self {
        Self { place: self.place.or(place.into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The same error, with words put round its cause.
    #[doc(hidden)]
    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { cause: reword(&self.cause), ..self }
    }

    /// Adds help that names the choice nearest to `given`, or else lists the choices.
    #[doc(hidden)]
    pub fn expecting<'a>(self, given: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        let choices = Vec::from_iter(choices);
        match nearest(given, choices.iter().copied()) {
            Some(choice) => self.help(format!("did you mean `{choice}`?")),
            None if choices.is_empty() => self,
            None => self.help(format!("the choices are {}", choices.join(", "))),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// The choice that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = choices.into_iter().map(|choice| (strsim::damerau_levenshtein(given, choice), choice));
    distances.min().filter(|&(distance, _)| distance <= given.len().div_ceil(3)).map(|(_, choice)| choice)
}

/// The first few names, and a count of the rest.
pub fn sample(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 4;
    let mut names = names.into_iter();
    let shown = Vec::from_iter(names.by_ref().take(SHOWN).map(|name| name.as_ref().to_owned())).join(", ");
    match names.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}
