//! Hardware descriptions: the builder, the templates with their presets, Fabric MLIR, edits, the
//! stock that fitting chooses from, the cost model, and the way to RTL and gates.
//!
//! Start at [`elaborate`], which turns a description such as `mesh:6x6,lanes=2` into a [`Fabric`].

pub mod builder;
pub mod cost;
mod devices;
pub mod edits;
mod grid;
mod growth;
mod mesh;
pub mod mlir;
mod network;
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

pub use crate::devices::device_names;
use crate::network::Network;
use crate::spec::Spec;
pub use crate::template::Template;
pub use crate::tools::{Tool, Tools};

const TEMPLATES: [&str; 5] = ["mesh", "grid", "torus", "hycube", "aie"];
const PRESETS: [(&str, &str); 3] = [("small", "mesh:4x4"), ("default", "mesh:8x8"), ("large", "mesh:12x12")];
/// How many such cores each has as a system.
const PRESET_CORES: [u32; 3] = [4, 8, 16];

fn template_and_parameters(description: &str) -> (&str, &str) {
    let text = PRESETS.iter().find(|(name, _)| *name == description).map_or(description, |(_, template)| template);
    let (template, parameters) = text.split_once(':').unwrap_or((text, ""));
    (template.trim(), parameters)
}

/// One core: that of a Fabric MLIR file, a mapping or a certificate, or else what is elaborated. A system gives its first.
pub fn read(description: &str) -> Result<Fabric, Error> {
    let fabric = read_file(description).unwrap_or_else(|| elaborate(description))?;
    Ok(fabric.system.as_ref().map(|system| system.first_core().clone()).unwrap_or(fabric))
}

/// The same, as a system. A core by itself gets a host and a memory.
pub fn read_system(description: &str) -> Result<Fabric, Error> {
    let (fabric, (template, _)) =
        (read_file(description).unwrap_or_else(|| elaborate(description))?, template_and_parameters(description));
    let Some(member) = Template::of_system(description).filter(|_| template == "mesh") else {
        let alone = || Network::take(&mut Spec::default())?.around(&fabric.name, &fabric, None);
        return if fabric.system.is_some() { Ok(fabric) } else { alone() };
    };
    let text = member.canonical();
    let mut spec = Spec::parse(template_and_parameters(&text).1)?;
    let network = Network::take(&mut spec)?;
    let (count, side) = network.little;
    let little =
        (count > 0).then(|| mesh::build(Spec { width: side, height: side, taken: Vec::new(), ..spec })).transpose()?;
    network.around(if preset_cores(description).is_some() { description } else { &text }, &fabric, little.as_ref())
}

/// All that a description stands for: a system, if it is a preset or speaks of one, and otherwise a core.
pub fn read_whole(description: &str) -> Result<Fabric, Error> {
    match read_file(description) {
        Some(fabric) => fabric,
        None if Template::of_system(description).is_some_and(|it| it.speaks_of_a_system()) => read_system(description),
        None => elaborate(description),
    }
}

fn read_file(description: &str) -> Option<Result<Fabric, Error>> {
    let path = Path::new(description);
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "json" => Some(Artifact::read(path).map(|it| it.subject().1.clone())),
        "mlir" => Some(files::read_text(path).and_then(|text| mlir::read_mlir(path, &text))),
        _ => None,
    }
}

fn preset_cores(description: &str) -> Option<u32> {
    PRESETS.iter().zip(PRESET_CORES).find(|((name, _), _)| *name == description).map(|(_, cores)| cores)
}

/// The parameters of its system are checked, and are no part of the core or its name.
fn core_of_mesh(mut spec: Spec) -> Result<Fabric, Error> {
    Network::take(&mut spec)?;
    spec.taken.iter_mut().for_each(|(.., is_default)| *is_default = true);
    mesh::build(spec)
}

/// Builds one core of the preset, or of the template with parameters, that `description` names.
pub fn elaborate(description: &str) -> Result<Fabric, Error> {
    let preset = PRESETS.iter().find(|(name, _)| *name == description);
    let (template, parameters) = template_and_parameters(description);
    let build = |template: fn(Spec) -> Result<Fabric, Error>| Spec::parse(parameters).and_then(template);
    let fabric = match template {
        "mesh" => build(core_of_mesh),
        "grid" => build(grid::build),
        "torus" => build(scheduled::torus),
        "hycube" => build(scheduled::hycube),
        "aie" => build(devices::build),
        _ if let Some(device) = devices::named(description) => device,
        other
            if let Some((preset, template)) =
                PRESETS.iter().find(|(name, _)| other.split(',').next() == Some(name)) =>
        {
            Err(Error::invalid("a preset takes no parameters").help(format!("`{preset}` is `{template}`, which does")))
        }
        other => {
            let devices = device_names();
            let devices = devices.iter().map(String::as_str).filter(|name| !name.contains('_') || other.contains('_'));
            let choices = PRESETS.iter().map(|(name, _)| *name).chain(TEMPLATES).chain(devices);
            Err(Error::invalid("there is no such preset, template or file").expecting(other, choices))
        }
    };
    match fabric {
        Ok(fabric) => Ok(Fabric { name: preset.map_or(fabric.name, |(name, _)| name.to_string()), ..fabric }),
        Err(error) => Err(error.reworded(|cause| format!("fabric `{description}`: {cause}"))),
    }
}
