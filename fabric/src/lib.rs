//! Built-in hardware: the `mesh` and `grid` templates, and the presets.
//!
//! Start at [`elaborate`], which turns a description such as `mesh:6x6,lanes=2` into a [`Fabric`].

mod grid;
mod mesh;
mod spec;
mod tiles;

use loom_model::{Error, Fabric};

use crate::spec::Spec;

const PRESETS: [(&str, &str); 3] = [("small", "mesh:4x4"), ("default", "mesh:8x8"), ("large", "mesh:12x12")];

/// Builds the preset, or the template with parameters, that `description` names.
pub fn elaborate(description: &str) -> Result<Fabric, Error> {
    let preset = PRESETS.iter().find(|(name, _)| *name == description);
    let text = preset.map_or(description, |(_, template)| template);
    let (template, parameters) = text.split_once(':').unwrap_or((text, ""));
    let build = |template: fn(Spec) -> Result<Fabric, Error>| Spec::parse(parameters).and_then(template);
    let fabric = match template.trim() {
        "mesh" => build(mesh::build),
        "grid" => build(grid::build),
        "torus" | "hycube" => Err(Error::unsupported("statically scheduled arrays are not supported")),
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
            let choices = PRESETS.iter().map(|(name, _)| *name).chain(["mesh", "grid"]);
            Err(Error::invalid("there is no such preset, template or file").expecting(other, choices))
        }
    };
    match fabric {
        Ok(fabric) => Ok(Fabric { name: preset.map_or(fabric.name, |(name, _)| name.to_string()), ..fabric }),
        Err(error) => Err(Error { cause: format!("fabric `{description}`: {}", error.cause), ..error }),
    }
}

#[cfg(test)]
mod tests {
    use loom_model::fabric::Unit;
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_mesh_is_well_formed_and_runs_every_op() {
        for description in ["small", "default", "large", "mesh:1x1", "mesh:1x5,control_pes=1,memory_ports=7"] {
            let fabric = elaborate(description).unwrap();
            fabric.check().unwrap();
            assert!(Unit::VARIANTS.iter().all(|&unit| fabric.least_latency(unit).is_some()), "{description}");
        }
    }

    #[test]
    fn default_has_sixteen_two_cycle_memory_ports() {
        let fabric = elaborate("default").unwrap();
        let latencies: Vec<_> = fabric.pes.ids().filter_map(|pe| fabric.latency(pe, Unit::Memory)).collect();
        assert_eq!(latencies, [2; 16]);
    }

    #[test]
    fn grid_links_are_named_for_where_they_go() {
        let fabric = elaborate("grid:3x2,lanes=1").unwrap();
        let end =
            |name| fabric.links.iter().find(|link| link.name == name).map(|link| fabric.switches[link.to].position);
        assert_eq!(end("link[1,0,N,0]"), Some(Some((1, 1))));
        assert_eq!(end("link[1,0,E,0]"), Some(Some((2, 0))));
        assert_eq!(end("link[1,0,S,0]"), None);
        assert_eq!(fabric.links.len(), 14);
    }

    #[test]
    fn identity_follows_the_hardware_and_not_its_description() {
        let identity = |description| elaborate(description).unwrap().identity();
        assert_eq!(identity("default"), identity("mesh:8x8, lanes=4"));
        assert_ne!(identity("default"), identity("mesh:8x8,lanes=3"));
    }
}
