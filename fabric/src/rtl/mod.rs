//! A fabric as SystemVerilog, and a mapping as the image that configures it. docs/rtl.md is the manual.
//!
//! Behaviour is in a library of modules, in `fabric/rtl/`. `parts` wires those into a module for each part, and declares
//! each setting as it goes, which gives the [`Layout`]. `top` joins the parts as the fabric's netlist says. Start at
//! [`Design::new`].

mod bench;
mod image;
mod layout;
pub(crate) mod library;
pub(crate) mod module;
pub(crate) mod operator;
pub(crate) mod parts;
pub(crate) mod plan;
pub(crate) mod signal;
mod top;

use std::collections::{BTreeMap, BTreeSet};

use loom_model::fabric::{Body, Gate, MemoryId, Opcode, PartId};
use loom_model::{Error, Fabric};

pub use self::bench::OperatorBench;
pub use self::image::Image;
pub use self::layout::{Command, Layout};
use self::module::Module;
use self::operator::{Function, Instruction};
pub use self::plan::every_op;

/// The name of the top module.
pub const TOP: &str = "loom_fabric";

/// The text of each file, by its path within a folder.
pub type Files = BTreeMap<String, String>;

pub struct Design {
    pub layout: Layout,
    /// The ops of its datapaths that have a model and no logic.
    pub black_boxes: BTreeSet<String>,
    /// Those that have neither, since no kernel can use them.
    pub left_out: BTreeSet<String>,
    pub(crate) top: Module,
    /// What the top module instantiates.
    pub(crate) parts: Vec<Built>,
}

pub(crate) struct Built {
    pub(crate) module: Module,
    pub(crate) kind: Kind,
    /// What the cost table prices it as.
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Part(PartId),
    Memory(MemoryId),
    Port,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Kind {
    SpatialPe,
    TemporalPe,
    SpatialSwitch,
    TemporalSwitch,
    Fifo,
    Boundary,
    MemoryEngine,
    LocalMemory,
    Host,
    ConfigurationPort,
}

impl Design {
    pub fn new(fabric: &Fabric) -> Result<Self, Error> {
        fabric.check_is_elastic("RTL")?;
        let (top, parts, layout) = top::build(fabric)?;
        let mut design = Self { layout, top, parts, black_boxes: BTreeSet::new(), left_out: BTreeSet::new() };
        let units =
            fabric.parts.iter().flat_map(|part| if let Body::Pe(pe) = &part.body { &pe.units[..] } else { &[] });
        let datapaths = units
            .flat_map(|unit| &unit.cells)
            .filter_map(|it| if let Gate::Op(it) = &it.gate { Some(it) } else { None });
        let ops = every_op(&plan::TYPES);
        for opcode in
            BTreeMap::<_, &Opcode>::from_iter(datapaths.flat_map(|it| &it.ops).map(|it| (it.name(), it))).into_values()
        {
            match ops.iter().find(|&&op| opcode.stands_for(op)).and_then(|&op| Instruction::of(op)) {
                None => _ = design.left_out.insert(opcode.to_string()),
                Some(it) if it.function == Function::Library => _ = design.black_boxes.insert(opcode.to_string()),
                Some(_) => {}
            }
        }
        Ok(design)
    }

    /// What the fabric calls an instance of the top module.
    pub(crate) fn name_of(&self, instance: &str) -> String {
        let components = self.layout.components.iter().map(|it| (&it.identifier, &it.name));
        let mut all = components.chain(self.layout.windows.iter().map(|it| (&it.identifier, &it.memory)));
        all.find(|it| it.0 == instance).map_or("the configuration port".into(), |it| it.1.clone())
    }

    /// The SystemVerilog, a module to a file.
    pub fn sources(&self) -> Files {
        sources(self.parts.iter().map(|part| &part.module).chain([&self.top]))
    }

    /// Those, a list of them, and the layout in both its forms.
    pub fn files(&self) -> Files {
        let mut files = self.sources();
        files.insert("sources.f".into(), files.keys().map(|path| format!("{path}\n")).collect());
        files.insert("layout.json".into(), self.layout.to_json());
        files.insert("loom_layout.h".into(), self.layout.c_header());
        files
    }
}

fn sources<'a>(modules: impl Iterator<Item = &'a Module> + Clone) -> Files {
    let used = library::sources(modules.clone().flat_map(Module::instances).map(|it| &it.of.module[..]));
    let library = used.into_iter().map(|(name, text)| (format!("library/{name}.sv"), text.to_string()));
    library.chain(modules.map(|module| (format!("fabric/{}.sv", module.name), module.text()))).collect()
}

/// Writes all the files or none, and leaves all else in the folder as it is.
pub fn write_files(folder: &std::path::Path, contents: &Files) -> Result<(), Error> {
    let paths = Vec::from_iter(contents.keys().map(|name| folder.join(name)));
    paths.iter().filter_map(|path| path.parent()).try_for_each(loom_model::files::make_folder)?;
    loom_model::files::write_together(paths.iter().zip(contents.values()))
}
