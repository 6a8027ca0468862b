//! `fabric.system`, the presets as systems, and their pages.

use loom::hardware::{Form, print_mlir};
use loom::system::read_system;

use crate::support::{Sandbox, example};

const SOUND: &str =
    "fabric.host @host {isa = \"RV64IMAFDC_zba\"}\nfabric.core @core : @\"mesh:1x1\"\nfabric.memory @dram\n";

#[test]
fn systems_survive_both_forms_and_stand_for_their_first_core() {
    let sandbox = Sandbox::new();
    for (description, cores) in
        [("small", 4), ("default", 8), ("large", 16), ("mesh:3x3,cores=5,little_cores=2,little_size=2", 5)]
    {
        let (system, path) = (read_system(description).unwrap(), sandbox.path("f.mlir").display().to_string());
        assert_eq!(system.system.as_ref().unwrap().cores().count(), cores);
        sandbox.write("f.mlir", print_mlir(&system, Form::Custom));
        assert!(
            read_system(&path).unwrap() == system
                && loom::read_fabric(&path).unwrap() == loom::read_fabric(description).unwrap()
        );
        sandbox.write("generic.mlir", print_mlir(&system, Form::Generic));
        sandbox.write("f.mlir", sandbox.tool("mlir-opt-22", &["--allow-unregistered-dialect", "generic.mlir"]));
        assert!(read_system(&path).unwrap() == system, "{description}");
    }
    sandbox.ok(&["map", &example("vecadd"), "--fabric", "f.mlir"]).saying(" on mesh:3x3,");
    sandbox.ok(&["diff", "small", "mesh:4x4,cores=4,dram_latency=9"]).saying("dram: latency 40 -> 9");
}

#[test]
fn faults_in_a_system_are_named_at_their_lines() {
    let sandbox = Sandbox::new();
    let module = print_mlir(&loom::read_fabric("mesh:1x1").unwrap(), Form::Custom);
    let said = |body: &str| {
        sandbox.write("f.mlir", format!("fabric.system @soc {{\n{body}\n}}\n{module}"));
        let ran = sandbox.loom(&["fabric", "f.mlir", "-o", "out.mlir"]);
        format!("{}: {}", ran.code, ran.report["message"].as_str().unwrap().lines().next().unwrap())
    };
    let additions = [
        "fabric.link @host -> @core {both_ways}",
        "fabric.link @host -> @croe",
        "fabric.link @host -> @host",
        "fabric.link @host -> @core {bandwidth = 0}",
        "fabric.link @host -> @core {bandwith = 8}",
        "fabric.link @host -> @core\nfabric.link @host -> @core",
        "fabric.core @other : @nothing",
        "fabric.core @other : @\"mesh:1x1\" {isa = \"rv32gc\"}",
        "fabric.core @other : @\"mesh:1x1\" {isa = \"rv64imac\"}",
        "fabric.core @other : @\"mesh:1x1\" {isa = \"rv64imac\", abi = \"lp64d\"}",
        "fabric.core @other : @\"mesh:1x1\" {isa = \"armv8\"}",
        "fabric.host @twin",
        "fabric.router @dram",
        "fabric.yield",
    ];
    let bodies =
        additions.map(|it| format!("{SOUND}{it}")).into_iter().chain([SOUND.replace("@dram", "@sram {bytes = 64}")]);
    insta::assert_snapshot!(Vec::from_iter(bodies.map(|body| said(&body))).join("\n"));
}
