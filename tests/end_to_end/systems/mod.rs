//! Whole systems: their descriptions, their mappings, and packages.

mod channels;
mod exhaustive;
mod hardware;
mod packages;
mod parts;
mod runs;

use crate::support::{Sandbox, in_project};

const CC: &str = env!("CARGO_BIN_EXE_loom-cc");

fn program(name: &str) -> String {
    in_project(&format!("examples/systems/{name}.c"))
}

/// A sandbox with the package `pkg`.
fn deployed(source: &str, fabric: &str) -> Sandbox {
    let (sandbox, profile) = (Sandbox::new(), format!("--loom-accel-profile={fabric}"));
    sandbox.tool(CC, &[source, &profile, "--loom-require-mapped", "--loom-deploy-output=pkg", "-lm"]);
    sandbox
}

fn natively(source: &str) -> String {
    let (sandbox, include) = (Sandbox::new(), format!("-I{}", in_project("frontend/include")));
    sandbox.tool("gcc", &["-ffp-contract=off", &include, source, "-lm"]);
    sandbox.tool("./a.out", &[])
}

impl Sandbox {
    /// The file of each member of a package.
    fn members(&self, package: &str) -> std::collections::BTreeMap<String, String> {
        let file = |name: &str, hash: &serde_json::Value| {
            let extension = name.rsplit('.').next().unwrap();
            format!("{package}/objects/{}.{extension}", &hash.as_str().unwrap()["sha256:".len()..])
        };
        let manifest = file("manifest.json", &self.json(&format!("{package}/package.json"))["manifest"]);
        let listed = self.json(&manifest)["members"].as_object().unwrap().clone();
        listed
            .iter()
            .map(|(name, hash)| (name.clone(), file(name, hash)))
            .chain([("manifest.json".into(), manifest)])
            .collect()
    }
}
