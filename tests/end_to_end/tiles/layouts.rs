use super::program;
use crate::support::{Sandbox, example, in_project};

#[test]
fn a_partial_layout_is_completed() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["map", &program("tiles/pipeline"), "-o", "m.json"]);
    sandbox.ok(&["map", &program("tiles/pipeline"), "-o", "whole.mlir"]);
    let first = sandbox.json("m.json");
    assert_eq!([&first["placement"]["source"], &first["placement"]["sink"]], ["core[0,2]", "core[3,5]"]);
    assert_eq!(sandbox.read("whole.mlir").matches("layout.place<").count(), 5);
    assert!(!sandbox.ok(&["map", "whole.mlir", "--seed", "9", "-o", "again.json"]).stderr.contains("warning"));
    let again = sandbox.json("again.json");
    assert_eq!([&again["placement"], &again["routes"]], [&first["placement"], &first["routes"]]);
}

#[test]
fn an_illegal_layout_is_refuted_and_repaired() {
    let text = std::fs::read_to_string(program("tiles/pipeline")).unwrap();
    let sandbox = Sandbox::with("clash.mlir", text.replace("tile/3.5", "tile/0.2"));
    sandbox.loom(&["map", "clash.mlir"]).expect(3, "infeasible").saying("clash.mlir:15").saying("clash.mlir:16");
    let report = sandbox.ok(&["repair", "clash.mlir", "-o", "mended.mlir"]).report;
    assert!(report["moved_ops"] == 1 && report["minimal"] == true);
    for legal in ["mended.mlir", &program("tiles/pipeline")] {
        let report = sandbox.ok(&["repair", legal]).report;
        assert!(report["moved_ops"] == 0 && report["rerouted_nets"] == 0);
    }
}

#[test]
fn the_wires_of_a_layout_are_taken() {
    let route =
        "layout.route<[\"tile/3.5/engine/S2MM/id/1/stream_dma\"]>(%clean : !blocks -> %sink : !spatial.node)\n  }";
    let text = std::fs::read_to_string(program("tiles/pipeline")).unwrap();
    let sandbox = Sandbox::with("wired.mlir", text.replace("  }", route));
    sandbox.ok(&["map", "wired.mlir", "-o", "m.json"]);
    assert!(sandbox.json("m.json")["routes"]["clean"].as_array().unwrap().contains(&"s2mm[3,5,1]".into()));
}

#[test]
fn a_mapping_of_any_family_is_replayed_from_its_layout() {
    let sandbox = Sandbox::with("g.dot", "digraph g { a -> b; a -> c; b -> d; c -> d }");
    let cases = [
        (example("vecadd"), "small"),
        (example("fir_filter"), "default"),
        ("g.dot".into(), "grid:3x3"),
        (example("vecadd"), "hycube:4x4"),
        (program("tiles/flows"), "npu1"),
        (in_project("examples/air/product.mlir"), "npu1_1col"),
    ];
    for (input, fabric) in cases {
        sandbox.ok(&["map", &input, "--fabric", fabric, "-o", "m.json"]);
        sandbox.ok(&["constraints", "m.json", "-o", "layout.mlir"]);
        sandbox.transform("layout.mlir", "", "printed.mlir");
        sandbox.ok(&["replay", "printed.mlir", &input, "--seed", "7", "-o", "again.json"]);
        assert_eq!(sandbox.read("again.json"), sandbox.read("m.json"), "{input} on {fabric}");
    }
}

#[test]
fn a_layout_becomes_physical_ops() {
    let sandbox = Sandbox::with(
        "l.mlir",
        "!q = !spatial.queue<memref<8xi32>>
        func.func @f(%q: !q) {
          %slot = spatial.front(%q) : memref<8xi32>
          spatial.pop(%q : !q)
          return
        }
        %q = spatial.queue<1>() : !q
        %n = spatial.node @f(%q) : (!q) -> !spatial.node
        layout.platform<\"vck190\"> { layout.device<\"aie\"> {
          layout.place<\"tile/6.3/core\">(%n : !spatial.node)
          layout.route<[\"tile/6.3/port/DMA.I/id/0/stream\", \"tile/6.3/engine/S2MM/id/0/stream_dma\",
                        \"tile/6.3/id/1/buffer,tile/6.3/id/1/lock\"]>(%q : !q -> %n : !spatial.node)
        } }",
    );
    let text = sandbox.transform("l.mlir", "--convert-layout-to-physical", "p.mlir");
    let ops = Vec::from_iter(text.split("\"physical.").skip(1).filter_map(|it| it.split('"').next()));
    let wanted =
        ["stream", "buffer", "lock", "stream_dma", "stream_dma_connect", "lock_acquire", "lock_release", "core"];
    assert_eq!(ops, wanted);
    assert!(!text.contains("spatial."));
}
