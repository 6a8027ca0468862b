//! The crates use only those that docs/architecture.md allows them.

use std::collections::BTreeSet;
use std::fs;

use crate::support::in_project;

const LAYERS: [(&str, &[&str]); 9] = [
    ("model", &[]),
    ("solvers", &[]),
    ("syntax", &[]),
    ("encoders", &["model", "solvers"]),
    ("mapping", &["model", "encoders", "solvers"]),
    ("frontend", &["model", "solvers", "syntax"]),
    ("fabric", &["model", "syntax"]),
    ("simulation", &["model", "fabric"]),
    ("dse", &["model", "solvers", "syntax", "encoders", "mapping", "fabric", "simulation"]),
];

fn manifest(folder: &str) -> toml::Table {
    fs::read_to_string(in_project(&format!("{folder}/Cargo.toml"))).unwrap().parse().unwrap()
}

#[test]
fn each_crate_keeps_to_its_layer() {
    let root = manifest(".");
    let members = root["workspace"]["members"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    assert_eq!(BTreeSet::from_iter(members), LAYERS.iter().map(|it| it.0).collect());
    for (folder, allowed) in LAYERS {
        let manifest = manifest(folder);
        let tables = ["dependencies", "build-dependencies"].into_iter().filter_map(|key| manifest.get(key)?.as_table());
        for name in tables.flat_map(toml::Table::keys).filter(|name| name.starts_with("loom")) {
            assert!(allowed.contains(&name.trim_start_matches("loom-")), "{folder} uses {name}");
        }
    }
}
