//! The descriptions that are one step larger than a given one.

use loom_model::Fabric;

use crate::spec::{Spec, Step};
use crate::{elaborate, grid, mesh, scheduled, template_and_parameters};

/// For a preset or a template, the descriptions that are one step larger: with another column, another row, or more of
/// one parameter that adds capacity. Steps beyond a limit, or that change no hardware, are left out. Any other text has
/// none.
pub fn larger(description: &str) -> Vec<String> {
    let (template, parameters) = template_and_parameters(description);
    let (Ok(fabric), Ok(spec)) = (elaborate(description), Spec::parse(parameters)) else { return Vec::new() };
    let steps = match template {
        "mesh" => mesh::steps(spec.clone()),
        "grid" => grid::steps(spec.clone()),
        array => scheduled::steps(array, spec.clone()),
    };
    let steps = [Step::Column, Step::Row].into_iter().chain(steps.unwrap_or_default());
    let grown = steps.filter_map(|step| elaborate(&format!("{template}:{}", spec.after(&step))).ok());
    let differs = |grown: &Fabric| {
        (grown.clock, &grown.parts, &grown.components) != (fabric.clock, &fabric.parts, &fabric.components)
    };
    let mut names = Vec::from_iter(grown.filter(differs).map(|grown| grown.name));
    names.dedup();
    names
}
