//! A template with some of its parameters set, from which sweeps and fitting make descriptions.

use std::collections::BTreeMap;
use std::fmt;

use loom_model::Error;

use crate::network::{MAX_CORES, Network};
use crate::spec::Spec;
use crate::tiles::MAX_LANES;
use crate::{TEMPLATES, grid, mesh, scheduled, template_and_parameters};

const SIDES: [&str; 2] = ["width", "height"];
const DEFAULT_SIDE: &str = "8";

/// It is displayed as a description. `width` and `height` count as parameters, and are 8 unless they are set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    name: String,
    set: BTreeMap<String, String>,
}

impl Template {
    /// The template of a preset or a description, whose size may be left out, as in `mesh` and `mesh:lanes=2`.
    pub fn of(description: &str) -> Option<Self> {
        let (name, parameters) = template_and_parameters(description);
        let is_sized = parameters.split(',').next().is_some_and(|it| !it.trim().is_empty() && !it.contains('='));
        let text = if is_sized { parameters.into() } else { format!("1x1,{parameters}") };
        let spec = Spec::parse(&text).ok().filter(|_| TEMPLATES.contains(&name))?;
        let size = [("width", spec.width), ("height", spec.height)].map(|(name, side)| (name.into(), side.to_string()));
        let given = spec.given.iter().map(|&(name, value)| (name.into(), value.into()));
        Some(Self { name: name.into(), set: size.into_iter().filter(|_| is_sized).chain(given).collect() })
    }

    /// The same, where a preset has its cores.
    pub fn of_system(description: &str) -> Option<Self> {
        let template = Self::of(description)?;
        Some(crate::preset_cores(description).into_iter().fold(template, |it, cores| it.with("cores", cores)))
    }

    /// Whether it sets a parameter that is not one of a core.
    pub fn speaks_of_a_system(&self) -> bool {
        Network::parameters().into_iter().any(|name| self.set.contains_key(name))
    }

    /// Refuses a parameter that the template lacks, or a value that it takes with no values of the others.
    pub fn check(&self) -> Result<(), Error> {
        self.set.iter().try_for_each(|(parameter, value)| {
            if SIDES.contains(&parameter.as_str()) {
                let side = value.parse().ok().filter(|&side: &u32| side > 0);
                return side
                    .map(drop)
                    .ok_or_else(|| Error::invalid(format!("`{parameter}` is at least 1, not `{value}`")));
            }
            // The most that other parameters can allow this one.
            let most = match parameter.as_str() {
                "tagged_lanes" => format!(",lanes={MAX_LANES}"),
                "little_cores" => format!(",cores={MAX_CORES}"),
                _ => String::new(),
            };
            self.described(&format!("1x4096,{parameter}={value}{most}")).map(drop)
        })
    }

    /// The description with no parameter that has its default, unless it is invalid. Equal hardware then has equal text.
    pub fn canonical(&self) -> String {
        let description = self.to_string();
        self.described(template_and_parameters(&description).1).unwrap_or(description)
    }

    fn described(&self, parameters: &str) -> Result<String, Error> {
        let mut spec = Spec::parse(parameters)?;
        match self.name.as_str() {
            "mesh" => mesh::Parameters::take(&mut spec).and_then(|_| Network::take(&mut spec)).map(drop)?,
            "grid" => grid::take_lanes(&mut spec).map(drop)?,
            "aie" => crate::devices::take_memory_rows(&mut spec).map(drop)?,
            array => scheduled::take_clock(array, &mut spec).map(drop)?,
        }
        let known = Vec::from_iter(SIDES.into_iter().chain(spec.taken.iter().map(|(name, ..)| *name)));
        let unknown = spec.given.first().map_or("", |&(name, _)| name);
        spec.finish(&self.name).map_err(|error| error.expecting(unknown, known))
    }

    /// Whether its members are statically scheduled arrays.
    pub fn has_clock(&self) -> bool {
        ["torus", "hycube"].contains(&self.name.as_str())
    }

    pub fn is_of_tile_arrays(&self) -> bool {
        self.name == "aie"
    }

    pub fn get(&self, parameter: &str) -> Option<&str> {
        self.set.get(parameter).map(String::as_str)
    }

    pub fn with(mut self, parameter: &str, value: impl fmt::Display) -> Self {
        self.set.insert(parameter.into(), value.to_string());
        self
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = SIDES.map(|side| self.get(side).unwrap_or(DEFAULT_SIDE));
        write!(f, "{}:{width}x{height}", self.name)?;
        let mut others = self.set.iter().filter(|(name, _)| !SIDES.contains(&name.as_str()));
        others.try_for_each(|(name, value)| write!(f, ",{name}={value}"))
    }
}
