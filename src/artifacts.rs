//! From the files and names that users give to fabrics, mappings and certificates.

use std::path::Path;

use loom_model::files::has_extension;
use loom_model::{Artifact, Certificate, Error, Fabric, Mapping, Place};

use crate::system::{Deployment, is_package, read_system};

/// Builds the fabric that a preset or a template describes, reads one in Fabric MLIR, or takes that of a
/// mapping file or a package. A system gives its first core.
pub fn read_fabric(description: &str) -> Result<Fabric, Error> {
    match is_package(description.as_ref()).then(|| read_system(description)).transpose()?.and_then(|it| it.system) {
        Some(system) => Ok(system.first_core().clone()),
        None => loom_fabric::read(description),
    }
}

/// The same, but a preset, and anything else that speaks of a system, gives all of that.
#[doc(hidden)]
pub fn read_hardware(description: &str) -> Result<Fabric, Error> {
    if is_package(description.as_ref()) { read_system(description) } else { loom_fabric::read_whole(description) }
}

/// What is out of order in the fabric that [`read_fabric`] gives: nothing, unless that comes from a mapping.
pub fn read_faults(description: &str) -> Result<Vec<String>, Error> {
    faults_of(description, false)
}

/// The same, for [`read_system`].
#[doc(hidden)]
pub fn read_system_faults(description: &str) -> Result<Vec<String>, Error> {
    faults_of(description, true)
}

fn faults_of(description: &str, of_a_system: bool) -> Result<Vec<String>, Error> {
    let path = Path::new(description);
    Ok(match (has_extension(path, "json") || is_package(path)).then(|| read_artifact(path)).transpose()? {
        Some(
            Artifact::Mapping(Mapping { disabled, fabric, .. })
            | Artifact::Certificate(Certificate { disabled, fabric, .. }),
        ) if fabric.system.is_some() == of_a_system => disabled,
        _ => Vec::new(),
    })
}

/// A package stands for the mapping of its tasks.
#[doc(hidden)]
pub fn read_artifact(path: &Path) -> Result<Artifact, Error> {
    if is_package(path) {
        Ok(Artifact::Mapping(Deployment::open(path)?.mapping().clone()))
    } else {
        Artifact::read(path)
    }
}

/// Reads a mapping, legal or not, from its file or from a package.
pub fn read_mapping(path: &Path) -> Result<Mapping, Error> {
    as_mapping(read_artifact(path)?, path)
}

pub(crate) fn as_mapping(artifact: Artifact, path: &Path) -> Result<Mapping, Error> {
    match artifact {
        Artifact::Mapping(mapping) => Ok(mapping),
        Artifact::Certificate(_) => Err(Error::invalid("this is a certificate, not a mapping").at(Place::file(path))),
    }
}
