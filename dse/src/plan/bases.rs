//! The fabrics that a plan's points are built on, and the checks of its parameters against them.

use std::path::{Path, PathBuf};

use loom_fabric::Template;
use loom_model::toml_source::Source;
use loom_model::{Error, Fabric, Place};
use toml::Spanned;

use super::{Axis, Effect};

#[derive(Debug)]
pub(crate) enum Foundation {
    Template(Template),
    File(Fabric),
}

impl Foundation {
    pub(crate) fn is_tile_array(&self) -> bool {
        match self {
            Self::Template(template) => template.is_of_tile_arrays(),
            Self::File(fabric) => fabric.device.is_some(),
        }
    }

    pub(crate) fn has_clock(&self) -> bool {
        match self {
            Self::Template(template) => template.has_clock(),
            Self::File(fabric) => fabric.clock.is_some(),
        }
    }
}

/// Whether the plan sets a parameter that only a system has.
pub(super) fn speaks_of_systems(fabric: Option<&Spanned<String>>, axes: &[Axis]) -> bool {
    let listed =
        axes.iter().filter(|axis| axis.effect == Effect::Fabric).flat_map(|axis| &axis.values).map(ToString::to_string);
    let named = listed.chain(fabric.map(|it| it.get_ref().clone())).filter_map(|name| Template::of(&name));
    let varied = axes
        .iter()
        .filter(|axis| axis.effect == Effect::Parameter)
        .filter_map(|it| Some(Template::of("mesh")?.with(&it.name, 0)));
    named.chain(varied).any(|template| template.speaks_of_a_system())
}

/// Also gives the files among them.
pub(super) fn read(
    source: &Source,
    folder: &Path,
    fabric: Option<&Spanned<String>>,
    axes: &[Axis],
    is_of_systems: bool,
) -> Result<(Vec<Foundation>, Vec<PathBuf>), Error> {
    let (names, place) = match (axes.iter().find(|axis| axis.effect == Effect::Fabric), fabric) {
        (Some(axis), None) => (Vec::from_iter(axis.values.iter().map(ToString::to_string)), Some(axis.place.clone())),
        (Some(_), Some(it)) => {
            return Err(source.error(it.span().start, "`fabric` is an axis as well").help("drop one"));
        }
        (None, Some(it)) => (vec![it.get_ref().clone()], Some(source.place(it.span().start))),
        (None, None) => (vec!["mesh".into()], None),
    };
    let (mut foundations, mut files) = (Vec::new(), Vec::new());
    for name in names {
        let read = if is_of_systems { loom_fabric::read_system } else { loom_fabric::read };
        let foundation = match if is_of_systems { Template::of_system(&name) } else { Template::of(&name) } {
            Some(template) => Foundation::Template(template),
            None if Path::new(&name).extension().is_some() => {
                files.push(folder.join(&name));
                Foundation::File(read(&folder.join(&name).to_string_lossy()).map_err(|it| it.at(place.clone()))?)
            }
            None => Foundation::File(loom_fabric::elaborate(&name).map_err(|it| it.at(place.clone()))?),
        };
        check_parameters(&name, &foundation, axes, &place)?;
        foundations.push(foundation);
    }
    Ok((foundations, files))
}

/// A value that is wrong whatever the others are is refused here. One that clashes with another is a row's reason.
fn check_parameters(name: &str, foundation: &Foundation, axes: &[Axis], place: &Option<Place>) -> Result<(), Error> {
    if let Foundation::Template(template) = foundation {
        template.check().map_err(|error| error.at(place.clone()))?;
    }
    for axis in axes.iter().filter(|axis| axis.effect == Effect::Parameter) {
        let checked = match foundation {
            Foundation::Template(template) => {
                axis.values.iter().try_for_each(|value| template.clone().with(&axis.name, value).check())
            }
            Foundation::File(_) => {
                Err(Error::invalid(format!("`{name}` is a file, and has no parameter `{}`", axis.name))
                    .help("[edits] adds units, lanes and rows to any fabric"))
            }
        };
        checked.map_err(|error| error.at(axis.place.clone()))?;
    }
    Ok(())
}
