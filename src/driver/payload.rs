//! The kernels and mappings that an executable of `loom-cc` carries.

use std::path::{Path, PathBuf};

use loom_frontend::{Lowered, is_source};
use loom_model::stored::Stored;
use loom_model::{Artifact, Dataflow, Error, Place, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sections::section;
use crate::KernelRun;
use crate::runner::Ready;

/// loom_start.c has this name too.
const PACKAGE_SECTION: &str = ".loom.package";

/// The kernels of an executable.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Payload {
    pub(crate) kernels: Vec<KernelRun>,
    launches: Vec<Launch>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Launch {
    mlir: String,
    graph: Dataflow,
    /// As its file would be.
    mapping: Option<String>,
}

impl Stored for Payload {
    const FORMAT: &str = "loom.executable";
}

impl Payload {
    pub(super) fn new(kernels: Vec<KernelRun>, ready: &[(Lowered, Ready)]) -> Self {
        let launch = |(lowered, it): &(Lowered, Ready)| Launch {
            mlir: lowered.located.clone(),
            graph: it.graph.clone(),
            mapping: it.mapping.as_ref().map(|it| it.to_json()),
        };
        Self { kernels, launches: ready.iter().map(launch).collect() }
    }

    /// None if the file has none.
    pub(crate) fn of(path: &Path) -> Result<Option<Self>, Error> {
        let payload =
            section(&files::read_bytes(path)?, PACKAGE_SECTION).map(|bytes| Self::parse(path, bytes)).transpose()?;
        match payload {
            Some(mut it) => match KernelRun::launched(&mut it.kernels).len() == it.launches.len() {
                true => Ok(Some(it)),
                false => Err(Error::invalid("its list of kernels is damaged").at(Place::file(path))),
            },
            None => Ok(None),
        }
    }

    pub(crate) fn of_only(paths: &[PathBuf]) -> Result<Option<Self>, Error> {
        match paths {
            [path] if !is_source(path) && path.is_file() => Self::of(path),
            _ => Ok(None),
        }
    }

    pub(crate) fn lowered(&self, path: &Path) -> Result<Vec<Lowered>, Error> {
        self.launches.iter().map(|it| Lowered::parse(path, &it.mlir)).collect()
    }

    /// Each mapping is verified again.
    pub(crate) fn ready(&self, path: &Path) -> Result<Vec<Ready>, Error> {
        let verified = |text: &String| match Artifact::parse(path, text)? {
            Artifact::Mapping(mapping) if mapping.violations().is_empty() => Ok(mapping),
            _ => Err(Error::invalid("it holds a mapping that is not legal").at(Place::file(path))),
        };
        let ready = |Launch { graph, mapping, .. }: &Launch| {
            graph.check(|_| Some(Place::file(path)))?;
            Ok(Ready { graph: graph.clone(), mapping: mapping.as_ref().map(verified).transpose()?, job: None })
        };
        self.launches.iter().map(ready).collect()
    }
}
