//! What is read off a file's text without MLIR, so that the rest of it can stay as it was written.

use std::path::Path;

use loom_model::Error;
use loom_syntax::Operation;
use loom_syntax::embedded::{self, ALL, Format};

use crate::mlir::tree::syntax_error;

/// What a file is written in. One with several goes by the first of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Spatial,
    Air,
    Aie,
    /// The host's side of a device, by itself.
    Runtime,
}

/// None if the text has no op of these dialects.
pub fn dialect_of(path: &Path, text: &str) -> Result<Option<Dialect>, Error> {
    let found = scan(path, text, ALL)?;
    let dialect = |name: &str| match name.split('.').next() {
        _ if name == "air.channel" && found.iter().any(|op| op.name == "aie.device") => Dialect::Aie,
        Some("spatial" | "layout") => Dialect::Spatial,
        Some("air") => Dialect::Air,
        Some("aie" | "aiex") => Dialect::Aie,
        _ => Dialect::Runtime,
    };
    Ok(found.iter().map(|op| dialect(&op.name)).min())
}

/// The ops of these dialects in `text`, the content of `path`.
pub(super) fn scan(path: &Path, text: &str, dialects: &[&'static [Format]]) -> Result<Vec<Operation>, Error> {
    embedded::scan(text, dialects).map_err(|error| syntax_error(path, text, error))
}

/// That of the line which an offset is on.
pub(super) fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |at| at + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
