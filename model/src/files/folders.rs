//! Where Loom keeps what is not a command's output.

use std::io;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::Error;

/// A temporary folder, which is removed when it is dropped.
pub fn scratch() -> Result<TempDir, Error> {
    tempfile::Builder::new().prefix("loom-").tempdir().map_err(scratch_error)
}

pub fn scratch_error(cause: io::Error) -> Error {
    Error::invalid(format!("temporary files cannot be written: {cause}")).help("TMPDIR chooses their folder")
}

/// The folders that may hold the user's caches, the preferred one first.
pub fn cache_homes() -> impl Iterator<Item = PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    variable("XDG_CACHE_HOME").into_iter().chain(variable("HOME").map(|home| home.join(".cache")))
}
