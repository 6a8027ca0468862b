//! A fabric as SystemVerilog, a mapping as its configuration image, and what synthesis makes of the fabric.

use std::path::{Path, PathBuf};

pub use loom_fabric::Tools;
use loom_fabric::cost::Costs;
use loom_fabric::rtl::{Design, write_files};
use loom_fabric::synthesis::Synthesiser;
pub use loom_fabric::synthesis::{Share, Synthesis};
use loom_model::stored::Stored;
use loom_model::{Error, Fabric, Mapping, files};
use serde::{Deserialize, Serialize};

use crate::{Failure, Observer, Progress, Stop};

/// What [`write()`] wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Written {
    pub modules: usize,
    /// The ops that have a model for simulation, and no logic.
    pub black_boxes: Vec<String>,
    /// The ops of its units that no kernel can use, which have neither.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SynthesisOptions {
    pub tools: Tools,
    /// Where to leave the sources, the netlists and the scripts.
    pub folder: Option<PathBuf>,
    /// A cost table, in place of the built-in one.
    pub costs: Option<PathBuf>,
    pub stop: Stop,
}

/// The words that set one fabric to run one mapping.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Image(loom_fabric::rtl::Image);

#[doc(hidden)]
impl From<loom_fabric::rtl::Image> for Image {
    fn from(image: loom_fabric::rtl::Image) -> Self {
        Self(image)
    }
}

#[doc(hidden)]
impl Stored for Image {
    const FORMAT: &str = "loom.image";
}

/// Writes a fabric's SystemVerilog and its configuration layout into a folder.
pub fn write(fabric: &Fabric, folder: &Path) -> Result<Written, Error> {
    let design = Design::new(fabric)?;
    let files = design.files();
    write_files(folder, &files)?;
    let modules = files.keys().filter(|name| name.ends_with(".sv")).count();
    Ok(Written { modules, black_boxes: Vec::from_iter(design.black_boxes), left_out: Vec::from_iter(design.left_out) })
}

/// Runs Yosys and OpenSTA on each module that the cache does not have yet.
pub fn synthesise(fabric: &Fabric, how: &SynthesisOptions, observer: &dyn Observer) -> Result<Synthesis, Failure> {
    let own = how.costs.as_deref().map(Costs::read).transpose()?;
    let on_progress = &|done, total| observer.progress(Progress::new("synthesise", done as _, total as _));
    let synthesiser = Synthesiser { tools: &how.tools, on_progress, should_stop: &|| how.stop.is_due() };
    let synthesis = synthesiser.run(fabric, own.as_ref().unwrap_or(Costs::built_in()), how.folder.as_deref());
    synthesis.map_err(|error| Failure::of_tool(error, &how.stop))
}

impl Image {
    /// The mapping has to be legal.
    pub fn encode(mapping: &Mapping) -> Result<Self, Failure> {
        match &mapping.violations()[..] {
            [] => Ok(Self(loom_fabric::rtl::Image::encode(mapping, &Design::new(&mapping.fabric)?.layout)?)),
            violations => Err(Failure::illegal(None, violations)),
        }
    }

    /// The mapping that it was encoded from. Any fabric but its own is refused.
    pub fn decode(&self, fabric: &Fabric) -> Result<Mapping, Error> {
        self.0.decode(fabric, &Design::new(fabric)?.layout)
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, files::read_text(path)?.as_bytes())
    }

    pub fn to_json(&self) -> String {
        Stored::to_json(self)
    }

    /// Each address and its word. All others are zero.
    pub fn words(&self) -> &[(u32, u32)] {
        &self.0.words
    }
}
