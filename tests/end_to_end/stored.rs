//! The files of `tests/stored` were written by earlier Looms, and are never written again. Each has to open, whole.

use std::fs;
use std::path::Path;

use crate::support::{Sandbox, in_project};

#[test]
fn mappings_verify_and_keep_every_decision() {
    let sandbox = Sandbox::with_samples();
    for name in ["elastic.json", "scheduled.json", "system.json", "tiles.json"] {
        sandbox.ok(&["verify", name]);
        sandbox.ok(&["repair", name, "-o", "again.json"]);
        assert_eq!(sandbox.ok(&["diff", name, "again.json"]).report["same"], true, "{name}");
    }
    sandbox.ok(&["verify", "cut.certificate.json"]).saying("5 nets");
}

#[test]
fn a_set_a_layout_and_an_image_give_their_mapping() {
    let sandbox = Sandbox::with_samples();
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
    let sandbox = Sandbox::with_samples();
    assert_eq!(sandbox.ok(&["sweep", "plan.toml", "-o", "sweep"]).report["points"], 2);
    sandbox.write("captured.toml", "workloads = ['capture']\nfabric = 'small'\n");
    sandbox.ok(&["sweep", "captured.toml", "-o", "out"]);
    assert_eq!(sandbox.table("out/results.csv")[0]["cycles_basis"], "simulated");
}

#[test]
fn a_newer_version_is_refused() {
    let cases: [(&str, &[&str]); 12] = [
        ("elastic.json", &["verify", "elastic.json"]),
        ("cut.certificate.json", &["verify", "cut.certificate.json"]),
        ("constraints.toml", &["replay", "constraints.toml", "graph.mlir"]),
        ("layout.mlir", &["replay", "layout.mlir", "graph.mlir"]),
        ("image.json", &["image", "image.json", "--decode", "fabric.mlir"]),
        ("plan.toml", &["sweep", "plan.toml", "-o", "sweep"]),
        ("sweep/journal.jsonl", &["sweep", "plan.toml", "-o", "sweep"]),
        ("package/package.json", &["verify", "package"]),
        ("capture/workload.json", &["map", "capture"]),
        ("build/loom-config.yaml", &["compile", "twice.c", "--loop-config", "build/loom-config.yaml"]),
        ("build/local.toml", &["synth", "small", "--local-config", "build/local.toml"]),
        ("sweep/costs.used.toml", &["fit", "graph.mlir", "--costs", "sweep/costs.used.toml"]),
    ];
    for (file, command) in cases {
        let sandbox = Sandbox::with_samples();
        let text = sandbox.read(file);
        let (head, rest) = text.split_at(text.find("version").unwrap());
        sandbox.write(file, format!("{head}{}", rest.replacen('1', "99", 1)));
        sandbox.loom(command).expect(2, "invalid").saying("version").saying("99");
    }
}

#[test]
fn mlir_of_a_newer_version_is_refused_though_it_does_not_parse() {
    let sandbox = Sandbox::with_samples();
    for (command, input) in [("fabric", "fabric.mlir"), ("compile", "twice.c")] {
        sandbox.ok(&[command, input, "-o", "new.mlir"]);
        sandbox.write("new.mlir", sandbox.read("new.mlir").replacen("version 1\n", "version 99\n?", 1));
        sandbox.loom(&[command, "new.mlir"]).expect(2, "invalid").saying("new.mlir:1:1: the file has version 99");
    }
}

/// Its binaries were linked against the shared C library, which keeps them small.
#[test]
fn a_package_verifies_and_runs() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["verify", "package"]);
    let loom = env!("CARGO_BIN_EXE_loom");
    sandbox.tool("env", &["QEMU_LD_PREFIX=/usr/riscv64-linux-gnu", loom, "system-run", "package", "--report=run.json"]);
    assert_eq!(sandbox.json("run.json")["kernels"][0]["launches"], 1);
}

#[test]
fn an_executable_runs_and_is_mapped_again() {
    let (sandbox, binaries) = (Sandbox::with_samples(), Path::new(env!("CARGO_BIN_EXE_loom")).parent().unwrap());
    let path = format!("PATH={}:{}", binaries.display(), std::env::var("PATH").unwrap());
    assert_eq!(sandbox.tool("env", &[&path, "LOOM_REPORT=run.json", "build/twice"]), "8\n");
    assert_eq!(sandbox.json("run.json")["matches_native"], true);
    assert_eq!(sandbox.ok(&["run", "build/twice", "--fabric", "small"]).report["kernels"][0]["fabric"], "small");
}

#[test]
fn an_object_links_under_its_configurations() {
    let (sandbox, cc) = (Sandbox::with_samples(), env!("CARGO_BIN_EXE_loom-cc"));
    let flags = ["--loom-accel-profile=build/profile.toml", "--loom-local-config=build/local.toml"];
    sandbox.tool(cc, &[flags[0], flags[1], "build/twice.o", "--loom-save=saved"]);
    let mapping = sandbox.json("saved/twice.json");
    assert_eq!(mapping["fabric"]["name"], "small");
    assert!(
        mapping["placement"].as_object().unwrap().keys().filter(|it| it.starts_with("store")).count() > 1,
        "it is unrolled"
    );
}

#[test]
fn the_drivers_files_of_a_newer_version_are_refused() {
    let cases = [
        ("build/profile.toml", "version = ", "cc twice.c --loom-accel-profile=build/profile.toml"),
        ("build/twice.o", "loom.bc", "cc build/twice.o"),
        ("build/twice", r#""loom.executable","version":"#, "run build/twice"),
    ];
    for (file, before, line) in cases {
        let sandbox = Sandbox::with_samples();
        let (mut bytes, stated) = (fs::read(sandbox.path(file)).unwrap(), format!("{before}1"));
        let at = bytes.windows(stated.len()).position(|it| it == stated.as_bytes()).unwrap();
        bytes[at + before.len()] = b'7';
        sandbox.write(file, bytes);
        let output = sandbox.command(env!("CARGO_BIN_EXE_loom")).args(line.split(' ')).output().unwrap();
        assert!(String::from_utf8(output.stderr).unwrap().contains("has version 7"), "{file}");
    }
}

#[test]
fn the_published_schemas_are_current() {
    for (name, current) in loom::schemas() {
        let path = in_project(&format!("docs/schemas/{name}.schema.json"));
        if std::env::var_os("LOOM_UPDATE_SCHEMA").is_some() {
            fs::write(&path, &current).unwrap();
        }
        assert!(fs::read_to_string(path).unwrap() == current, "run this test with LOOM_UPDATE_SCHEMA=1");
    }
}

#[test]
fn each_sample_meets_its_schema() {
    let sandbox = Sandbox::with_samples();
    for (number, line) in sandbox.read("sweep/journal.jsonl").lines().enumerate() {
        sandbox.write(&format!("journal{number}.json"), line);
    }
    for path in ["constraints.toml", "plan.toml", "build/profile.toml", "build/local.toml", "sweep/costs.used.toml"] {
        let (table, name) = (sandbox.read(path).parse::<toml::Table>(), Path::new(path).file_prefix().unwrap());
        sandbox.write(&format!("{}.json", name.display()), serde_json::to_string(&table.unwrap()).unwrap());
    }
    let choices: serde_json::Value = serde_norway::from_str(&sandbox.read("build/loom-config.yaml")).unwrap();
    sandbox.write("loom-config.json", choices.to_string());
    sandbox.tool("llvm-objcopy-22", &["--dump-section=.loom.package=executable.json", "build/twice", "copy"]);
    let found = sandbox.tool("find", &[".", "-name", "*.json", "-printf", "%P\n"]);
    let schema_of = |file: &str| match sandbox.json(file)["format"].as_str() {
        Some(format) => format.trim_start_matches("loom.").to_owned(),
        None => file.trim_end_matches(".json").trim_end_matches(char::is_numeric).to_owned(),
    };
    let is_valid = |name: &str, files: &[&str]| {
        let mut validator = sandbox.command("/usr/bin/jsonschema");
        validator.args(files.iter().flat_map(|file| ["-i", file]));
        let output = validator.arg(in_project(&format!("docs/schemas/{name}.schema.json"))).output().unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
    };
    let files = Vec::from_iter(found.lines().map(|file| (schema_of(file), file)));
    for (name, _) in loom::schemas() {
        let own = Vec::from_iter(files.iter().filter(|it| it.0 == name).map(|it| it.1));
        assert!(!own.is_empty(), "there is no sample of a {name}");
        assert_eq!(is_valid(name, &own), Ok(()), "{name}");
    }
    sandbox.write("wrong.json", sandbox.read("elastic.json").replacen("\"operands\"", "\"operand\"", 1));
    assert!(is_valid("mapping", &["wrong.json"]).is_err_and(|it| it.contains("operand")));
}
