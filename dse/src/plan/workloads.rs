//! The programs and graphs that a plan names.

use std::path::{Path, PathBuf};

use loom_model::toml_source::Source;
use loom_model::{Error, Place};
use toml::Spanned;

use super::written::{Entry, Table};

/// The file that stands for a folder which `loom capture` has written.
pub const CAPTURE_MANIFEST: &str = "workload.json";

/// A program or a graph. Its paths lead from the current folder.
#[derive(Clone, Debug)]
pub struct Workload {
    pub files: Vec<PathBuf>,
    pub kernel: Option<String>,
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
    pub arguments: Vec<String>,
    /// Where the program runs.
    pub folder: PathBuf,
    pub place: Place,
    pub(crate) reads: Vec<PathBuf>,
    pub(crate) name: Option<String>,
    pub(crate) weight: f64,
}

/// `folder` is the plan's.
pub(super) fn read(source: &Source, folder: &Path, list: Spanned<Vec<Spanned<Entry>>>) -> Result<Vec<Workload>, Error> {
    if list.get_ref().is_empty() {
        return Err(source.error(list.span().start, "the plan has no workload"));
    }
    list.into_inner().into_iter().map(|entry| workload(source, folder, entry)).collect()
}

fn workload(source: &Source, folder: &Path, entry: Spanned<Entry>) -> Result<Workload, Error> {
    let place = source.place(entry.span().start);
    let table = match entry.into_inner() {
        Entry::File(file) => Table { file: Some(file), ..Table::default() },
        Entry::Table(table) => *table,
    };
    let within = |paths: Vec<PathBuf>| Vec::from_iter(paths.into_iter().map(|path| folder.join(path)));
    let (files, reads) = (within(table.file.into_iter().chain(table.files).collect()), within(table.reads));
    let files = Vec::from_iter(files.into_iter().map(|it| if it.is_dir() { it.join(CAPTURE_MANIFEST) } else { it }));
    let (weight, refuse) = (table.weight.unwrap_or(1.0), |cause: &str| Err(Error::invalid(cause).at(place.clone())));
    if files.is_empty() {
        return refuse("the workload needs a `file` or `files`");
    } else if !(weight > 0.0 && weight <= 1e15) {
        return refuse("a weight is above 0, and at most 1e15");
    } else if table.name.as_ref().is_some_and(String::is_empty) {
        return refuse("the name is empty");
    } else if let Some(missing) = files.iter().chain(&reads).find(|path| !path.is_file()) {
        let error = Error::invalid(format!("there is no file {}", missing.display())).at(place);
        return Err(error.help("paths are relative to the plan"));
    }
    Ok(Workload {
        files,
        kernel: table.kernel,
        include_dirs: within(table.include_dirs),
        defines: table.defines,
        libraries: table.libraries,
        arguments: table.args,
        folder: folder.join("."),
        place,
        reads,
        name: table.name,
        weight,
    })
}
