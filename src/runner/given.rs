//! The mappings that a run is given.

use loom_frontend::Kernel;
use loom_model::{Error, Mapping, Place};

use super::Runner;
use crate::{Failure, inputs};

impl Runner<'_> {
    /// The given mappings, each legal and made for one of `kernels` as it is now.
    pub(super) fn given_mappings(&self, kernels: &[Kernel]) -> Result<Vec<Mapping>, Failure> {
        let mut mappings = Vec::<Mapping>::new();
        for path in &self.how.mappings {
            let invalid = |cause: String| Error::invalid(cause).at(Place::file(path));
            let mapping = inputs::read_mapping(path)?;
            let name = &mapping.graph.name;
            let kernel = kernels.iter().find(|kernel| kernel.name == *name).ok_or_else(|| {
                invalid(format!("the program has no kernel `{name}`"))
                    .expecting(name, kernels.iter().map(|it| it.name.as_str()))
            })?;
            let violations = self.job(&mapping.graph, &mapping.fabric)?.check(&mapping)?.violations;
            if !mapping.graph.stands_for(&inputs::lowered(kernel)?.graph) {
                return Err(invalid(format!("the mapping is of another kernel, or another version of `{name}`"))
                    .help("`loom repair --input` brings it up to date")
                    .into());
            } else if let Some(fabric) =
                self.how.fabric.as_ref().filter(|it| it.identity() != mapping.fabric.identity())
            {
                return Err(invalid(format!("the mapping is for {}, not {}", mapping.fabric.name, fabric.name)).into());
            } else if mappings.iter().any(|earlier| earlier.graph.name == *name) {
                return Err(invalid(format!("`{name}` has a mapping already")).into());
            } else if !violations.is_empty() {
                return Err(Failure::illegal(Place::file(path), &violations));
            }
            mappings.push(mapping);
        }
        Ok(mappings)
    }
}
