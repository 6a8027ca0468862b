//! The distinct modules of a design, each with the files that Yosys needs for it alone.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::Identity;

use crate::rtl::module::{Module, Variant};
use crate::rtl::{Files, library};

#[derive(Clone, Debug)]
pub(super) struct Unit {
    /// Its module's, and a hash of what it is made of.
    pub(super) name: String,
    pub(super) variant: Variant,
    /// Its script and its sources.
    pub(super) files: Files,
    /// The units that it instantiates, each with how often.
    pub(super) children: BTreeMap<String, u64>,
}

/// By their names.
#[derive(Default)]
pub(super) struct Units(pub(super) BTreeMap<String, Unit>);

fn named(stem: &str, content: &impl std::fmt::Debug) -> String {
    format!("{stem}_{}", &Identity::of_bytes(format!("{content:?}").as_bytes()).digits()[..8])
}

fn script(
    unit: &str,
    top: &str,
    reads: impl Iterator<Item = String>,
    parameters: &[(&str, String)],
) -> (String, String) {
    let parameters = Vec::from_iter(parameters.iter().map(|(name, value)| format!("-set {name} {value}")));
    let text = include_str!("../../synthesis/unit.ys").replace("@READ@", &Vec::from_iter(reads).join("\n"));
    (
        format!("scripts/{unit}.ys"),
        text.replace("@TOP@", top).replace("@PARAMETERS@", &parameters.join(" ")).replace("@UNIT@", unit),
    )
}

impl Units {
    /// Adds a generated module, and the library's that it instantiates. Gives its name, which other fabrics share.
    pub(super) fn add(&mut self, module: &Module, stem: &str) -> String {
        let variants = BTreeSet::from_iter(module.instances().map(|it| &it.of));
        let names = BTreeMap::from_iter(variants.into_iter().map(|variant| (variant, self.add_variant(variant))));
        let mut children = BTreeMap::<String, u64>::new();
        module.instances().for_each(|it| *children.entry(names[&it.of].clone()).or_default() += 1);
        let text = |name: &str| module.text_as(name, &|variant| names[variant].clone());
        let name = named(stem, &text(stem));
        let stubs = children.keys().map(|child| format!("read_verilog -lib stubs/{child}.v"));
        let reads = stubs.chain([format!("read_verilog -sv parts/{name}.sv")]);
        let files = Files::from([script(&name, &name, reads, &[]), (format!("parts/{name}.sv"), text(&name))]);
        let variant = Variant { module: stem.into(), parameters: Vec::new() };
        self.0.insert(name.clone(), Unit { name: name.clone(), variant, files, children });
        name
    }

    fn add_variant(&mut self, variant: &Variant) -> String {
        let sources = library::sources([&variant.module[..]]).into_iter();
        let mut files = Files::from_iter(sources.map(|(module, text)| (format!("library/{module}.sv"), text.into())));
        let name = named(&variant.module, &(variant, &files));
        let reads = Vec::from_iter(files.keys().map(|path| format!("read_verilog -sv -noblackbox {path}")));
        files.extend([script(&name, &variant.module, reads.into_iter(), &variant.parameters)]);
        self.0.entry(name.clone()).or_insert(Unit {
            name: name.clone(),
            variant: variant.clone(),
            files,
            children: BTreeMap::new(),
        });
        name
    }
}

impl Unit {
    pub(super) fn parameter(&self, name: &str) -> Option<u32> {
        self.variant.parameters.iter().find(|it| it.0 == name)?.1.parse().ok()
    }
}
