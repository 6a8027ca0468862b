//! The files of `tests/stored` were written by earlier Looms, and are never written again. Each has to open, whole.

use crate::support::{Sandbox, in_project};

fn samples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("cp", &["-r", &in_project("tests/stored/."), "."]);
    sandbox
}

#[test]
fn mappings_verify_and_keep_every_decision() {
    let sandbox = samples();
    for name in ["elastic.json", "scheduled.json", "system.json", "tiles.json"] {
        sandbox.ok(&["verify", name]);
        sandbox.ok(&["repair", name, "-o", "again.json"]);
        assert_eq!(sandbox.ok(&["diff", name, "again.json"]).report["same"], true, "{name}");
    }
    sandbox.ok(&["verify", "cut.certificate.json"]).saying("5 nets");
}

#[test]
fn a_set_a_layout_and_an_image_give_their_mapping() {
    let sandbox = samples();
    let decisions = |name: &str| ["placement", "routes", "buffered"].map(|key| sandbox.json(name)[key].clone());
    for set in ["constraints.toml", "layout.mlir"] {
        let ran = sandbox.ok(&["replay", set, "graph.mlir", "--fabric", "fabric.mlir", "-o", "again.json"]);
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
        assert_eq!(decisions("again.json"), decisions("elastic.json"), "{set}");
    }
    sandbox.ok(&["image", "image.json", "--decode", "fabric.mlir", "-o", "decoded.json"]);
    assert_eq!(sandbox.json("decoded.json")["placement"], sandbox.json("elastic.json")["placement"]);
}

#[test]
fn a_sweep_resumes_and_a_capture_is_a_workload() {
    let sandbox = samples();
    assert_eq!(sandbox.ok(&["sweep", "plan.toml", "-o", "sweep"]).report["points"], 2);
    sandbox.write("captured.toml", "workloads = ['capture']\nfabric = 'small'\n");
    sandbox.ok(&["sweep", "captured.toml", "-o", "out"]);
    assert_eq!(sandbox.table("out/results.csv")[0]["cycles_basis"], "simulated");
}

#[test]
fn a_newer_version_is_refused() {
    let cases: [(&str, &[&str]); 8] = [
        ("elastic.json", &["verify", "elastic.json"]),
        ("cut.certificate.json", &["verify", "cut.certificate.json"]),
        ("constraints.toml", &["replay", "constraints.toml", "graph.mlir"]),
        ("layout.mlir", &["replay", "layout.mlir", "graph.mlir"]),
        ("image.json", &["image", "image.json", "--decode", "fabric.mlir"]),
        ("plan.toml", &["sweep", "plan.toml", "-o", "sweep"]),
        ("sweep/journal.jsonl", &["sweep", "plan.toml", "-o", "sweep"]),
        ("capture/workload.json", &["map", "capture"]),
    ];
    for (file, command) in cases {
        let sandbox = samples();
        let text = sandbox.read(file);
        let (head, rest) = text.split_at(text.find("version").unwrap());
        sandbox.write(file, format!("{head}{}", rest.replacen('1', "99", 1)));
        sandbox.loom(command).expect(2, "invalid").saying("version").saying("99");
    }
}
