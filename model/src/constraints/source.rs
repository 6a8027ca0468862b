//! A set's text, indexed by line, since a large set has thousands of clauses to place.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::{Error, Place};

#[derive(Debug)]
pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub(super) fn new(path: &Path, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.into(), text: text.into(), line_starts }
    }

    pub(super) fn file_name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub(super) fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line(offset) - 1]
    }

    pub(super) fn place(&self, offset: usize) -> Place {
        let start = self.line_start(offset);
        Place { line: self.line(offset) as u32, ..Place::at_offset(&self.path, &self.text[start..], offset - start) }
    }

    pub(super) fn error(&self, offset: usize, cause: impl Into<String>) -> Error {
        Error::invalid(cause).at(self.place(offset))
    }
}
