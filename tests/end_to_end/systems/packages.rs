//! Packages: writing, moving, damaging and repairing them.

use std::fs;

use super::{CC, deployed, natively, program};
use crate::support::Sandbox;

#[test]
fn a_package_moves_and_refuses_each_missing_or_altered_member_by_name() {
    let sandbox = deployed(&program("pipeline"), "small");
    let elsewhere = Sandbox::new();
    sandbox.tool("cp", &["-r", "--no-preserve=mode", "pkg", &elsewhere.path("moved here").display().to_string()]);
    assert_eq!(elsewhere.ok(&["system-run", "moved here"]).stdout, natively(&program("pipeline")));

    let members = sandbox.members("pkg");
    assert_eq!(fs::read_dir(sandbox.path("pkg/objects")).unwrap().count(), members.len());
    for (name, file) in members.into_iter().chain([("package.json".into(), "pkg/package.json".into())]) {
        let whole = fs::read(sandbox.path(&file)).unwrap();
        sandbox.write(&file, [&whole[..], b"\n"].concat());
        let ran =
            sandbox.loom(&["system-run", "pkg"]).expect(2, "invalid").saying(&format!("`{name}` has been altered"));
        assert_eq!(ran.stdout, "");
        fs::remove_file(sandbox.path(&file)).unwrap();
        sandbox.loom(&["verify", "pkg"]).expect(2, "invalid").saying(&format!("`{name}` is missing"));
        sandbox.write(&file, whole);
    }
    sandbox.ok(&["verify", "pkg"]);
}

#[test]
fn the_same_inputs_give_the_same_package_and_a_new_one_replaces_the_old() {
    let sandbox = deployed(&program("triad"), "small");
    sandbox.tool(CC, &["-c", &program("collatz")]);
    sandbox.write("pkg/notes.txt", "mine");
    sandbox.tool(CC, &["collatz.o", "--loom-accel-profile=small", "--loom-deploy-output=pkg"]);
    assert_eq!(sandbox.read("pkg/package.json"), deployed(&program("collatz"), "small").read("pkg/package.json"));
    assert_eq!(fs::read_dir(sandbox.path("pkg/objects")).unwrap().count(), sandbox.members("pkg").len());
    assert_eq!(sandbox.read("pkg/notes.txt"), "mine");

    let refused =
        |arguments: &[&str]| String::from_utf8(sandbox.command(CC).args(arguments).output().unwrap().stderr).unwrap();
    sandbox.write("package.json", "{\"name\": \"a web site\"}");
    assert!(refused(&["collatz.o", "--loom-deploy-output=."]).contains("a package would overwrite this"));
    sandbox.write("x86.c", "#include <xmmintrin.h>\nint main(void) { return _mm_getcsr() == 0; }");
    sandbox.tool(CC, &["-c", "x86.c"]);
    assert!(refused(&["x86.o", "--loom-deploy-output=other"]).contains("x86.c was not compiled for RISC-V"));
}

#[test]
fn a_dead_core_is_repaired_with_no_change_to_the_images_of_the_others() {
    let sandbox = deployed(&program("pipeline"), "small");
    let (before, cores) = (sandbox.members("pkg"), |package| {
        sandbox.json(&sandbox.members(package)["bindings.json"])["cores"].as_object().unwrap().clone()
    });
    for dead in cores("pkg").keys() {
        let ran = sandbox.ok(&["repair", "pkg", "--disable", dead, "-o", "mended"]);
        assert_eq!((&ran.report["moved_ops"], &ran.report["minimal"]), (&1.into(), &true.into()));
        let mended = cores("mended");
        assert!(
            !mended.contains_key(dead)
                && cores("pkg").iter().all(|(core, tasks)| core == dead || mended[core] == *tasks)
        );
        let after = sandbox.members("mended");
        let changed = before.iter().filter(|(name, file)| !after[*name].ends_with(&file["pkg".len()..]));
        assert_eq!(Vec::from_iter(changed.map(|it| it.0)), ["bindings.json", "manifest.json", "system.json"]);
    }
    assert_eq!(sandbox.ok(&["system-run", "mended"]).stdout, natively(&program("pipeline")));
    sandbox
        .loom(&["repair", "mended", "--disable", "core0", "-o", "worse"])
        .expect(3, "infeasible")
        .saying("too few cores");
    sandbox
        .loom(&["repair", "pkg", "--fabric", "default", "-o", "worse"])
        .expect(3, "infeasible")
        .saying("a mapping on no module");
    assert!(!sandbox.path("worse").exists());
}

#[test]
fn constraints_steer_a_package_and_replay_its_mapping_to_the_byte() {
    let sandbox =
        Sandbox::with("K.toml", "[[place]]\nop = 'triad[*]'\noff = 'core0'\n[[place]]\nop = 'array.*'\non = 'dram'");
    sandbox.tool(
        CC,
        &[
            &program("triad"),
            "--loom-accel-profile=small",
            "--loom-deploy-output=pkg",
            "--loom-system-constraints=K.toml",
        ],
    );
    let stored = sandbox.read(&sandbox.members("pkg")["system.json"]);
    let plan = sandbox.ok(&["verify", "pkg", "--constraints", "K.toml"]).report;
    assert!(!plan["kernels"].to_string().contains("core0") && plan["arrays"]["c"] == "dram", "{plan}");

    sandbox.ok(&["constraints", "pkg", "-o", "all.toml"]);
    for input in [&["pkg"][..], &[&program("triad"), "--fabric", "small"]] {
        sandbox.ok(&[&["replay", "all.toml", "-o", "again.json"], input].concat());
        assert!(sandbox.read("again.json") == stored);
    }
    sandbox.write("ii.toml", "[[ii]]\nat_most = 1");
    sandbox
        .loom(&["map", "pkg", "--constraints", "ii.toml"])
        .expect(2, "invalid")
        .saying("this clause is for one core");
}

#[test]
fn a_sweep_varies_cores_their_mix_and_bandwidth_and_resumes() {
    let plan = format!(
        "workloads = [{:?}]\nfabric = 'mesh:4x4,little_size=3,srams=0'\n[axes]\ncores = [2, 4]\nlittle_cores = [0, 1]\ndram_bandwidth = [16, 64]",
        program("triad")
    );
    let sandbox = Sandbox::with("plan.toml", plan);
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let (first, rows) = (sandbox.read("out/results.csv"), sandbox.table("out/results.csv"));
    let figure = |row: usize, column: &str| rows[row][column].parse::<f64>().unwrap();
    assert!(rows.len() == 8 && rows.iter().all(|row| row["outcome"] == "ok"), "{first}");
    // The slow memory has to move all 24 bytes of each element; the fast one's link, the 16 that are read.
    for (row, least) in [(4, 8 * 8192 * 24 / 16), (5, 8 * 8192 * 16 / 32)] {
        assert!((1.0..1.05).contains(&(figure(row, "cycles") / f64::from(least))), "{first}");
    }
    assert!(figure(2, "area") < figure(0, "area") && figure(0, "area") < figure(4, "area"), "{first}");
    sandbox.ok(&["verify", &format!("out/front/{}/triad.json", sandbox.table("out/pareto.csv")[0]["point"])]);
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]).saying("8 of 8 units of work were done already");
    assert_eq!(sandbox.read("out/results.csv"), first);
}

#[test]
fn a_guided_sweep_of_systems_takes_several_rounds_and_does_equal_runs_once() {
    let sandbox = Sandbox::with_samples();
    let search = "[axes]\ncores = [1, 2]\ndram_bandwidth = { from = 8, to = 15 }\n[search]\nkind = 'guided'\npoints = 14\neffort = 'quick'";
    sandbox.write("plan.toml", format!("workloads = ['twice.c', 'twice.c']\nfabric = 'mesh:2x2'\n{search}"));
    let report = sandbox.ok(&["sweep", "plan.toml", "-o", "out"]).report;
    assert_eq!(["points", "units_done", "units_reused"].map(|key| report[key].as_u64()), [14, 14, 0].map(Some));
}
