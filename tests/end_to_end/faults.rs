//! Whatever befalls a command that writes, its earlier output stays whole, and nothing of it lives on.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};

use crate::support::{Sandbox, in_project};

const LOOM: &str = env!("CARGO_BIN_EXE_loom");
/// Processes are known by this variable, which their children inherit.
const MARK: &str = "LOOM_TEST_MARK";
/// Its waveform and its launch have no address, and so are always the same.
const COUNT: &str = "#include <loom/loom.h>
    LOOM_ACCEL() int count(int n) { int x = 0; while (n--) x = x * 3 ^ n; return x; }
    int main(void) { return count(20000) == 0; }";

/// A command that has run once. It gives the same bytes each time, so any other content of `out` is damage.
struct Trial {
    sandbox: Sandbox,
    line: &'static str,
    output: BTreeMap<String, Vec<u8>>,
    duration: Duration,
}

impl Trial {
    fn new(line: &'static str) -> Self {
        let sandbox = Sandbox::with_samples();
        sandbox.tool("mkdir", &["out", "tmp"]);
        std::os::unix::fs::symlink(in_project("examples"), sandbox.path("examples")).unwrap();
        sandbox.write("count.c", COUNT);
        if line.starts_with("capture") {
            sandbox.tool(LOOM, &["cc", "count.c", "--loom-engine=dfg", "-o", "count"]);
        }
        let mut trial = Self { sandbox, line, output: BTreeMap::new(), duration: Duration::ZERO };
        if line.starts_with("synth") {
            // Later runs find the tools' work in the cache.
            trial.command(&[]).output().unwrap();
        }
        let start = Instant::now();
        let ran = trial.command(&[]).output().unwrap();
        (trial.duration, trial.output) = (start.elapsed(), trial.sandbox.files_in("out"));
        assert!(!trial.output.is_empty(), "{line}: {}", String::from_utf8_lossy(&ran.stderr));
        trial
    }

    fn command(&self, wrapper: &[&str]) -> Command {
        let mut command = self.sandbox.command("env");
        command.args(wrapper).arg(LOOM).args(self.line.split(' ')).process_group(0).stdin(Stdio::null());
        command.env("TMPDIR", self.sandbox.path("tmp")).env(MARK, self.sandbox.path(""));
        command.env("QEMU_LD_PREFIX", "/usr/riscv64-linux-gnu");
        command
    }

    fn processes(&self) -> Vec<String> {
        let mark = format!("{MARK}={}\0", self.sandbox.path("").display());
        let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let all = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
        all.filter(|it| read(it.join("environ")).contains(&mark)).map(|it| read(it.join("cmdline"))).collect()
    }

    #[track_caller]
    fn assert_unharmed(&self, fault: &str) {
        // A compiler that was under way ends by itself.
        for _ in 0..6000 {
            if self.processes().is_empty() {
                break;
            }
            thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(self.processes(), [""; 0], "{}: {fault}", self.line);
        let now = self.sandbox.files_in("out");
        for (name, bytes) in &self.output {
            let is_whole = |it: &Vec<u8>| it == bytes || name == "report.json" && is_report(it);
            assert!(now.get(name).is_some_and(is_whole), "{}: {fault} harmed {name}", self.line);
        }
        for (name, bytes) in now.iter().filter(|(name, _)| !self.output.contains_key(*name)) {
            let is_draft = name.contains(".loom-") || name.contains("/draft/");
            let is_whole_draft =
                fault == "KILL" && is_draft && (self.output.values().any(|it| it == bytes) || is_report(bytes));
            assert!(
                is_whole_draft || name.contains("incomplete") || name.contains("partial"),
                "{}: {fault} left {name}",
                self.line
            );
        }
    }

    fn refused(&self, fault: &str, wrapper: &[&str]) {
        let ran = self.command(wrapper).output().unwrap();
        let stderr = String::from_utf8_lossy(&ran.stderr);
        let is_told = ["cannot be written", "File too large"].iter().any(|it| stderr.contains(it));
        assert!(matches!(ran.status.code(), Some(1..=5)) && is_told, "{}: {fault}: {stderr}", self.line);
        self.assert_unharmed(fault);
    }

    fn signalled(&self, fault: &str, send: impl Fn(Pid) -> rustix::io::Result<()>) {
        for share in [0.3, 0.7, 0.95] {
            let mut child = self.command(&[]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            thread::sleep(self.duration.mul_f64(share));
            send(Pid::from_child(&child)).ok();
            assert_ne!(child.wait().unwrap().code(), Some(101), "{}: {fault} made it panic", self.line);
            self.assert_unharmed(fault);
        }
    }
}

/// What makes a command heed permissions.
fn unprivileged() -> &'static [&'static str] {
    if geteuid().is_root() { &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] } else { &[] }
}

/// Each has its own outcome and times.
fn is_report(bytes: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(bytes).is_ok_and(|it| it["outcome"].is_string())
}

fn survives_each_fault(line: &'static str) {
    let mut trial = Trial::new(line);
    // A manifest that is up to date would not be written again.
    let fresh = trial.output.clone();
    for (name, bytes) in
        trial.output.iter_mut().filter(|it| it.0.ends_with("/workload.json") || it.0.ends_with("/package.json"))
    {
        bytes.push(b'\n');
        trial.sandbox.write(&format!("out/{name}"), bytes);
    }
    trial.refused("a full disk", &["bash", "-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "bash"]);

    trial.sandbox.tool("chmod", &["-R", "a-w", "out"]);
    trial.refused("a read-only folder", unprivileged());
    trial.sandbox.tool("chmod", &["-R", "u+w", "out"]);

    trial.output = fresh;
    let closed = || io::pipe().unwrap().1;
    let status = trial.command(&[]).stdout(closed()).stderr(closed()).status().unwrap();
    assert!(status.code().is_some_and(|it| it != 101), "{line}: a closed pipe ended it with {status}");
    trial.assert_unharmed("a closed pipe");

    trial.signalled("INT", |process| kill_process_group(process, Signal::INT));
    assert_eq!(trial.sandbox.files_in("tmp").keys().next(), None, "{line}");
    trial.signalled("KILL", |process| kill_process(process, Signal::KILL));
}

#[test]
fn searches() {
    [
        "map graph.mlir --fabric fabric.mlir -o out/m.json",
        "repair elastic.json --disable pe[0,1] -o out/m.json",
        "replay constraints.toml graph.mlir --fabric fabric.mlir -o out/m.json",
        "map cut.certificate.json --fabric cut.certificate.json --certificate out/proof.json --ways-out out/ways",
        "fit graph.mlir --fabric mesh:2x2 --effort quick -o out/least.mlir",
        "sweep plan.toml -o out/sweep",
    ]
    .into_iter()
    .for_each(survives_each_fault);
}

#[test]
fn conversions() {
    [
        "compile graph.mlir -o out/g.mlir",
        "constraints elastic.json -o out/k.toml",
        "fabric small -o out/f.mlir",
        "rtl fabric.mlir -o out/rtl",
        "image elastic.json -o out/i.json",
        "view elastic.json -o out/v.html",
        "opt examples/air/axpy.mlir --air-dependency -o out/a.mlir",
        "interpret examples/air/axpy.mlir -o out/data.json",
    ]
    .into_iter()
    .for_each(survives_each_fault);
}

#[test]
fn programs() {
    [
        "run count.c --fabric small --trace out/t.vcd",
        "cc -c twice.c -o out/twice.o",
        "cc twice.c --loom-engine=dfg -o out/twice",
        "capture -o out/capture -- ./count",
    ]
    .into_iter()
    .for_each(survives_each_fault);
}

#[test]
fn packages() {
    [
        "cc twice.c --loom-accel-profile=mesh:2x2,cores=2 --loom-deploy-output=out/package -o out/twice",
        "repair package --disable core0 -o out/package",
        "system-run package --report out/report.json",
    ]
    .into_iter()
    .for_each(survives_each_fault);
}

#[test]
fn synthesis() {
    survives_each_fault(format!("synth {} -o out/gates", crate::gates::NARROW).leak());
}

#[test]
fn tools_die_with_loom() {
    let trial = Trial {
        line: "synth fabric.mlir -o out --local-config local.toml",
        ..Trial::new("fabric small -o out/f.mlir")
    };
    trial.sandbox.write("yosys", "#!/bin/sh\n[ \"$1\" = -V ] && exec echo Yosys 0.1\nsleep 600 &\nwait\n");
    trial.sandbox.tool("chmod", &["+x", "yosys"]);
    trial.sandbox.write("local.toml", format!("yosys = {:?}\ncache = 'cache'\n", trial.sandbox.path("yosys")));
    for (fault, signal) in [("INT", Signal::INT), ("KILL", Signal::KILL)] {
        let mut child = trial.command(&[]).stderr(Stdio::null()).spawn().unwrap();
        while !trial.processes().iter().any(|it| it.starts_with("sleep")) {
            assert_eq!(child.try_wait().unwrap(), None);
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait().unwrap();
        trial.assert_unharmed(fault);
    }
}

#[test]
fn standard_output_is_added_to_and_permissions_are_kept() {
    let sandbox = Sandbox::new();
    let script = r#"echo kept | tee log > f.mlir; chmod 666 f.mlir; umask 077
        "$0" fabric grid:1x1 -o /dev/stdout >> log && "$0" fabric grid:1x1 -o f.mlir && stat -c %a f.mlir"#;
    assert_eq!(sandbox.tool("sh", &["-c", script, LOOM]), "666\n");
    assert_eq!(sandbox.read("log"), format!("kept\n{}", sandbox.read("f.mlir")));
}

#[test]
fn a_sweep_that_cannot_write_its_report_keeps_its_front() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let published = || {
        Vec::from_iter(
            sandbox.files_in("out").into_iter().filter(|it| it.0.ends_with(".csv") || it.0.starts_with("front")),
        )
    };
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'grid:2x1'");
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let (before, limit) = (published(), fs::metadata(sandbox.path("out/report.html")).unwrap().len() - 1000);
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'grid:1x2'");
    let script =
        format!(r#"trap '' XFSZ; prlimit --fsize={limit} "$0" sweep plan.toml -o out 2>&1 | grep report.html"#);
    sandbox.tool("sh", &["-c", &script, LOOM]);
    assert!(Vec::from_iter(published().into_iter().filter(|it| !it.0.contains("incomplete"))) == before);
}

#[test]
fn a_sweep_that_cannot_replace_a_folder_keeps_all_its_results() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let published =
        || (sandbox.files_in("out/front"), sandbox.files_in("out/kernels"), sandbox.read("out/results.csv"));
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'grid:2x1'");
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let before = published();
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'grid:1x2'");
    for folder in ["out/front", "out/kernels"] {
        sandbox.tool("chmod", &["a-w", folder]);
        let ran = sandbox.command("env").args(unprivileged()).args([LOOM, "sweep", "plan.toml", "-o", "out"]).output();
        sandbox.tool("chmod", &["u+w", folder]);
        assert!(ran.unwrap().status.code() == Some(2) && published() == before, "{folder}");
    }
}

#[test]
fn a_package_of_links_outlasts_a_disk_that_fills_halfway() {
    let sandbox = Sandbox::with_samples();
    sandbox.tool("sh", &["-c", r#"cp -rs "$PWD/package" linked"#]);
    let listing = || sandbox.tool("find", &["linked", "-printf", "%y %P\n"]);
    let before = listing();
    let script =
        r#"trap '' XFSZ; prlimit --fsize=20000 "$0" repair linked --disable core0 -o linked 2>&1 | grep 'too large'"#;
    sandbox.tool("sh", &["-c", script, LOOM]);
    assert_eq!(listing(), before);
}

#[test]
fn a_refused_command_writes_no_report_over_its_other_files() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let status = |line: &str| sandbox.command(LOOM).args(line.split(' ')).output().unwrap().status.code();
    assert_eq!(status("map g.dot -o absent/m.json --report g.dot"), Some(2));
    assert_eq!(sandbox.read("g.dot"), "digraph { a -> b }");
    sandbox.write("two.mlir", "aie.device(npu1) {}\naie.device(npu1) {}");
    assert_eq!(status("map two.mlir -o m.json --report m.2.json"), Some(2));
    assert!(!sandbox.path("m.json").exists());
}

#[test]
fn no_output_replaces_what_a_command_needs_and_does_not_name() {
    let sandbox = Sandbox::with_samples();
    sandbox.tool("ln", &["-s", "target.json", "link.json"]);
    let before = sandbox.files_in(".");
    for line in [
        "verify package --report package/package.json",
        "repair package --disable core0 -o package/package.json",
        "map capture -o capture/workload.json",
        "sweep plan.toml -o sweep --report sweep/results.json",
        "sweep plan.toml --dry-run --report twice.c",
        "map graph.mlir -o link.json --report target.json",
    ] {
        assert_eq!(sandbox.command(LOOM).args(line.split(' ')).output().unwrap().status.code(), Some(2), "{line}");
        assert!(sandbox.files_in(".") == before, "{line}");
    }
}

#[test]
fn a_link_to_a_file_yet_to_be_made_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.tool("ln", &["-s", "target.mlir", "link.mlir"]);
    sandbox.ok(&["fabric", "grid:1x1", "-o", "link.mlir"]);
    assert!(sandbox.path("link.mlir").is_symlink() && sandbox.read("target.mlir").contains("fabric.module"));
}
