//! Hardware descriptions: the builder, the templates with their presets, Fabric MLIR, edits, the
//! stock that fitting chooses from, the cost model, and the way to RTL and gates.
//!
//! Start at [`elaborate`], which turns a description such as `mesh:6x6,lanes=2` into a [`Fabric`].

pub mod builder;
pub mod cost;
pub mod edits;
mod grid;
mod growth;
mod mesh;
pub mod mlir;
pub mod rtl;
mod scheduled;
mod spec;
pub mod stock;
pub mod synthesis;
mod template;
#[cfg(test)]
mod tests;
mod tiles;
mod tools;

use std::path::Path;

use loom_model::{Artifact, Error, Fabric, files};

use crate::spec::Spec;
pub use crate::template::Template;
pub use crate::tools::{Tool, Tools, write_files};

const TEMPLATES: [&str; 4] = ["mesh", "grid", "torus", "hycube"];
const PRESETS: [(&str, &str); 3] = [("small", "mesh:4x4"), ("default", "mesh:8x8"), ("large", "mesh:12x12")];

/// A value's fields, after the name and the version of its format.
fn headed(format: &str, body: &impl serde::Serialize) -> serde_json::Map<String, serde_json::Value> {
    let mut fields = serde_json::Map::from_iter([("format".into(), format.into()), ("version".into(), 1.into())]);
    if let serde_json::Value::Object(own) = serde_json::json!(body) {
        fields.extend(own);
    }
    fields
}

fn template_and_parameters(description: &str) -> (&str, &str) {
    let text = PRESETS.iter().find(|(name, _)| *name == description).map_or(description, |(_, template)| template);
    let (template, parameters) = text.split_once(':').unwrap_or((text, ""));
    (template.trim(), parameters)
}

/// Reads a Fabric MLIR file, takes the fabric of a mapping or a certificate, or else elaborates.
pub fn read(description: &str) -> Result<Fabric, Error> {
    let path = Path::new(description);
    match path.extension().map(|it| it.to_ascii_lowercase()) {
        Some(it) if it == "json" => Ok(Artifact::read(path)?.subject().1.clone()),
        Some(it) if it == "mlir" => mlir::read_mlir(path, &files::read_text(path)?),
        _ => elaborate(description),
    }
}

/// Builds the preset, or the template with parameters, that `description` names.
pub fn elaborate(description: &str) -> Result<Fabric, Error> {
    let preset = PRESETS.iter().find(|(name, _)| *name == description);
    let (template, parameters) = template_and_parameters(description);
    let build = |template: fn(Spec) -> Result<Fabric, Error>| Spec::parse(parameters).and_then(template);
    let fabric = match template {
        "mesh" => build(mesh::build),
        "grid" => build(grid::build),
        "torus" => build(scheduled::torus),
        "hycube" => build(scheduled::hycube),
        device if ["npu1", "npu2", "xcvc", "xcve"].iter().any(|family| device.starts_with(family)) => {
            Err(Error::unsupported("AIE tile arrays are not supported"))
        }
        other
            if let Some((preset, template)) =
                PRESETS.iter().find(|(name, _)| other.split(',').next() == Some(name)) =>
        {
            Err(Error::invalid("a preset takes no parameters").help(format!("`{preset}` is `{template}`, which does")))
        }
        other => {
            let choices = PRESETS.iter().map(|(name, _)| *name).chain(TEMPLATES);
            Err(Error::invalid("there is no such preset, template or file").expecting(other, choices))
        }
    };
    match fabric {
        Ok(fabric) => Ok(Fabric { name: preset.map_or(fabric.name, |(name, _)| name.to_string()), ..fabric }),
        Err(error) => Err(Error { cause: format!("fabric `{description}`: {}", error.cause), ..error }),
    }
}
