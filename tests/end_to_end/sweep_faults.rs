//! The results of a sweep are the same bytes, whatever befalls it on the way.

use std::fs;
use std::process::{Child, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::{Sandbox, in_project};
use crate::sweeps::plan;

const LOOM: &str = env!("CARGO_BIN_EXE_loom");
const SWEEP: [&str; 4] = ["sweep", "plan.toml", "-o", "out"];

/// The tables of a run on one thread that nothing disturbs.
static UNDISTURBED: LazyLock<[String; 3]> = LazyLock::new(|| {
    let sandbox = sandbox();
    sandbox.ok(&[&SWEEP[..], &["--threads", "1"]].concat());
    tables(&sandbox)
});

fn sandbox() -> Sandbox {
    Sandbox::with("plan.toml", plan(""))
}

fn tables(sandbox: &Sandbox) -> [String; 3] {
    ["results.csv", "kernels/spmv.csv", "results.json"].map(|name| sandbox.read(&format!("out/{name}")))
}

#[track_caller]
fn finish(sandbox: &Sandbox) -> serde_json::Value {
    let report = sandbox.ok(&SWEEP).report;
    assert_eq!(tables(sandbox), *UNDISTURBED);
    report
}

fn journal_lines(sandbox: &Sandbox) -> usize {
    fs::read(sandbox.path("out/journal.jsonl")).unwrap_or_default().iter().filter(|&&byte| byte == b'\n').count()
}

/// A sweep whose journal has reached so many lines, or that has ended.
fn started(sandbox: &Sandbox, lines: usize) -> Child {
    let mut child = sandbox.command(LOOM).args(SWEEP).stderr(Stdio::null()).spawn().unwrap();
    while journal_lines(sandbox) < lines && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn threads_change_nothing_and_a_second_run_does_nothing() {
    let sandbox = sandbox();
    sandbox.ok(&[&SWEEP[..], &["--threads", "3"]].concat());
    assert_eq!(tables(&sandbox), *UNDISTURBED);
    assert_eq!(finish(&sandbox)["units_done"], 0);
}

#[test]
fn it_resumes_after_kill_9_at_random_moments() {
    let (sandbox, mut random, mut kills) = (sandbox(), Random::seed_from_u64(9), 0);
    while !sandbox.path("out/results.csv").exists() {
        let mut child = started(&sandbox, journal_lines(&sandbox) + random.random_range(1..12));
        std::thread::sleep(Duration::from_micros(random.random_range(0..3000)));
        child.kill().unwrap();
        kills += u32::from(!child.wait().unwrap().success());
    }
    assert!(kills > 1);
    finish(&sandbox);
}

#[test]
fn a_worker_that_dies_is_replaced() {
    let sandbox = sandbox();
    let mut child = started(&sandbox, 5);
    sandbox.tool("pkill", &["-KILL", "--parent", &child.id().to_string()]);
    assert!(child.wait().unwrap().success());
    assert_eq!(tables(&sandbox), *UNDISTURBED);
}

#[test]
fn it_resumes_after_a_full_disk() {
    let sandbox = sandbox();
    // The limit on file sizes is for the sweep's own files, so the programs are linked and recorded first.
    started(&sandbox, 3).kill().unwrap();
    for blocks in ["8", "16", "32"] {
        let script = r#"trap '' XFSZ; ulimit -f "$1"; shift; exec "$@""#;
        let output = sandbox.command("bash").args(["-c", script, "bash", blocks, LOOM]).args(SWEEP).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && stderr.contains("cannot be written"), "{stderr}");
        assert!(!sandbox.path("out/results.csv").exists());
    }
    assert!(finish(&sandbox)["units_reused"].as_u64() > Some(24));
}

#[test]
fn damage_to_the_journal_and_the_cache_is_mended() {
    let sandbox = sandbox();
    finish(&sandbox);
    let journal = sandbox.read("out/journal.jsonl").replacen("bound", "b\0und", 3);
    let journal = journal.replacen("\"links\":", "\"links\":1", 5);
    sandbox.write("out/journal.jsonl", &journal.as_bytes()[..journal.len() - 40]);
    for (number, file) in fs::read_dir(sandbox.path("out/cache")).unwrap().map(|it| it.unwrap().path()).enumerate() {
        if number % 2 == 0 { fs::write(file, "{}") } else { fs::remove_file(file) }.unwrap();
    }
    finish(&sandbox);

    sandbox.write("out/journal.jsonl", journal.replacen("\"version\":1", "\"version\":2", 1));
    sandbox.loom(&SWEEP).expect(2, "invalid").saying("a newer Loom may read it");
}

#[test]
fn an_extended_plan_reuses_what_is_done() {
    let sandbox = Sandbox::with("plan.toml", plan("").replace("[4, 2, 3]", "[2, 3]"));
    let first = sandbox.ok(&SWEEP).report;
    sandbox.write("plan.toml", plan(""));
    let reused = finish(&sandbox)["units_reused"].as_f64().unwrap();
    assert!(reused >= 0.8 * first["units_done"].as_f64().unwrap(), "{reused} of {first}");
}

#[test]
fn a_time_limit_ends_it_as_incomplete() {
    let sandbox = sandbox();
    sandbox.loom(&[&SWEEP[..], &["--time-limit", "0"]].concat()).expect(4, "incomplete");
    let mut child = started(&sandbox, 30);
    sandbox.tool("kill", &["-INT", &child.id().to_string()]);
    assert_eq!(child.wait().unwrap().code(), Some(4));
    assert!(sandbox.path("out/results.incomplete.csv").exists() && !sandbox.path("out/results.csv").exists());
    finish(&sandbox);
    assert!(!sandbox.path("out/results.incomplete.csv").exists());
}

#[test]
fn a_folder_that_is_in_use_or_is_not_a_sweeps_is_refused() {
    let sandbox = sandbox();
    let mut first = started(&sandbox, 1);
    sandbox.tool("kill", &["-STOP", &first.id().to_string()]);
    let second = sandbox.loom(&SWEEP);
    sandbox.tool("kill", &["-CONT", &first.id().to_string()]);
    second.expect(2, "invalid").saying("another sweep is running in this folder");
    assert!(first.wait().unwrap().success());

    fs::create_dir(sandbox.path("kernels")).unwrap();
    sandbox.loom(&["sweep", "plan.toml", "-o", "."]).expect(2, "invalid").saying("would replace its `kernels`");

    fs::create_dir(sandbox.path("other")).unwrap();
    sandbox.write("other/journal.jsonl", "my notes");
    sandbox.loom(&["sweep", "plan.toml", "-o", "other"]).expect(2, "invalid").saying("not the journal of a sweep");
    assert_eq!(sandbox.read("other/journal.jsonl"), "my notes");
}

#[test]
fn an_input_that_the_sweep_would_replace_is_refused() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'grid:2x1'");
    sandbox.ok(&SWEEP);
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'out/front/1/fabric.mlir'");
    sandbox.loom(&SWEEP).expect(2, "invalid").saying("would replace it");
    assert!(sandbox.path("out/front/1/fabric.mlir").exists());
}

/// `.ci/run` sets the variable, and installs Slurm.
#[test]
fn slurm_gives_the_same_though_a_task_is_cancelled_and_the_sweep_is_killed() {
    if std::env::var_os("LOOM_TEST_SLURM").is_none() {
        return eprintln!("skipped: LOOM_TEST_SLURM is not set");
    }
    let sandbox = sandbox();
    sandbox.tool(in_project("scripts/slurm"), &["bash", &in_project("tests/end_to_end/slurm_mishaps.sh"), LOOM]);
    assert_eq!(tables(&sandbox), *UNDISTURBED);
    assert_eq!(finish(&sandbox)["units_done"], 0);
}
