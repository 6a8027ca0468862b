//! `loom-system-run`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{deployed, natively, program};
use crate::support::{Sandbox, in_project, is_thorough};

const RUN: &str = env!("CARGO_BIN_EXE_loom-system-run");

fn system_of(source: &str, fabric: &str) -> Value {
    let ran = deployed(source, fabric).ok(&["system-run", "pkg"]);
    assert_eq!((ran.stdout, &ran.report["matches_native"]), (natively(source), &true.into()));
    ran.report["system"].clone()
}

#[test]
fn four_cores_take_a_third_of_the_time_of_one_unless_memory_binds_them() {
    let [one, four] = ["mesh:4x4", "small"].map(|fabric| system_of(&program("collatz"), fabric));
    let cycles = |system: &Value| system["kernels"][0]["cycles"].as_u64().unwrap();
    assert!(3 * cycles(&four) <= cycles(&one), "{one} {four}");
    assert_eq!(four["bottleneck"], "compute");

    let triad = system_of(&program("triad"), "small");
    assert_eq!([&triad["bottleneck"], &triad["kernels"][0]["bottleneck"]], ["memory_bandwidth"; 2]);
    let moved: u64 = triad["memories"].as_array().unwrap().iter().map(|it| it["bytes"].as_u64().unwrap()).sum();
    assert_eq!(moved, 8 * 8192 * 3 * 8);
    for core in triad["cores"].as_array().unwrap() {
        let times = core["timeline"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| ["start", "configured", "end"].map(|key| it[key].as_u64()));
        let times = Vec::from_iter(times.flatten().chain(triad["cycles"].as_u64()));
        assert!(
            times.len() == 3 * 8 + 1 && times.is_sorted() && core["memory_stall_cycles"].as_u64() > Some(0),
            "{core}"
        );
    }
}

#[test]
fn loads_that_wait_for_each_other_are_bound_by_latency() {
    let chase = "#include <loom/loom.h>\n#include <stdlib.h>\n\
        LOOM_ACCEL() int walk(const int *next, int n) { int at = 0; for (int i = 0; i < n; ++i) at = next[at]; return at; }\n\
        int main(int n, char **_) { int *next = malloc(n *= 4 * 999); for (int i = 0; i < 999; ++i) next[i] = (i + 7) % 999; return walk(next, 999); }";
    let sandbox = Sandbox::with("chase.c", chase);
    assert_eq!(system_of(&sandbox.path("chase.c").display().to_string(), "small")["bottleneck"], "latency");
}

#[test]
fn just_the_loops_that_may_be_shared_are_and_they_are_right_for_every_count() {
    let source = in_project("tests/sharing.c");
    for (fabric, cores) in [("mesh:5x5,cores=3,little_cores=1", 3), ("mesh:6x6,cores=4", 4)] {
        let ran = deployed(&source, fabric).ok(&["system-run", "pkg"]);
        assert_eq!(ran.stdout, natively(&source));
        for kernel in ran.report["system"]["kernels"].as_array().unwrap() {
            let expected = if kernel["name"].as_str().unwrap().starts_with("shared_") { cores } else { 1 };
            assert_eq!(kernel["cores"].as_array().unwrap().len(), expected, "{kernel}");
        }
    }
}

#[test]
fn a_pipeline_with_a_multicast_channel_overlaps_on_three_cores_and_agrees_with_the_rtl() {
    let engines = if is_thorough() { &["dfg", "cgra", "rtl"][..] } else { &["dfg", "cgra"] };
    let ran =
        deployed(&program("pipeline"), "small").ok(&["system-run", "pkg", "--engine", engines[engines.len() - 1]]);
    assert_eq!((ran.stdout, &ran.report["engines"]), (natively(&program("pipeline")), &json!(engines)));
    let busy = ran.report["system"]["cores"].as_array().unwrap().iter().filter_map(|core| core["timeline"].get(0));
    let (starts, ends): (Vec<_>, Vec<_>) = busy.map(|it| (it["start"].as_u64(), it["end"].as_u64())).unzip();
    assert!(starts.len() == 3 && starts.iter().max() < ends.iter().min());
    // The channel's array is in no memory.
    assert_eq!(ran.report["system"]["memories"][0]["bytes"], 4096 * (2 + 4));
}

#[test]
fn input_arguments_and_status_pass_through_and_a_run_unlike_the_host_only_build_fails() {
    let source = "#include <loom/loom.h>\n#include <math.h>\n#include <stdio.h>\n#include <unistd.h>\n\
        LOOM_ACCEL() void squash(double *y, int n) { for (int i = 0; i < n; ++i) y[i] = tanh(i * 0.1); }\n\
        int main(int argc, char **argv) { double y[64]; int n = 0; scanf(\"%d\", &n); squash(y, 64);\n\
          printf(\"%s %d %.6f\\n\", argv[0], argc > 2 ? getpid() : n, y[9]); return argc; }";
    let sandbox = deployed(&Sandbox::with("echo.c", source).path("echo.c").display().to_string(), "small");
    let mut child = sandbox
        .command(RUN)
        .args(["pkg", "--", "-x"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"41\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b"a.out 41 0.716298\n"[..]));

    let ran =
        sandbox.loom(&["system-run", "pkg", "a", "b"]).expect(1, "failed").saying("line 1 of its output is \"a.out ");
    assert_eq!(ran.report["matches_native"], false);
    sandbox
        .loom(&["system-run", "pkg", "--emulator", "./nothing"])
        .expect(2, "invalid")
        .saying("./nothing cannot be run");
    for emulator in ["false", "true"] {
        let ran = sandbox.loom(&["system-run", "pkg", "--emulator", emulator]);
        ran.expect(2, "invalid").saying("did not start the program");
    }
}

#[test]
fn a_regrouped_total_is_excused_in_the_middle_of_a_sentence() {
    let source = "#include <loom/loom.h>\n#include <stdio.h>\n#include <string.h>\nfloat x[4096];\n\
        LOOM_ACCEL() void wipe(float *x, int n) { memset(x, 0, 4 * n); }\n\
        LOOM_ACCEL() float total(const float *x, int n) { LOOM_REDUCE(+) float s = 0; for (int i = 0; i < n; ++i) s += x[i]; return s; }\n\
        int main(void) { wipe(x, 4096); for (int i = 0; i < 4096; ++i) x[i] = i * 37.1f;\n\
          float s = total(x, 4096); printf(\"It is %f. Or %.9e.\\n\", s, s); }";
    let sandbox = Sandbox::with("p.c", source);
    let built = sandbox.command(super::CC).args(["p.c", "--loom-deploy-output=pkg"]).output().unwrap();
    let said = String::from_utf8(built.stderr).unwrap();
    assert!(built.status.success() && !said.contains("ABI"), "{said}");
    assert_eq!(sandbox.ok(&["system-run", "pkg"]).report["exact"], false);
}

/// Gives the engine and the emulator's process id, once the program is under way.
fn started(sandbox: &Sandbox, mode: &str) -> (Child, String) {
    let mut engine = sandbox
        .command(RUN)
        .args(["pkg", mode])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(engine.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (engine, line.trim().into())
}

#[test]
fn killing_the_emulator_or_the_engine_ends_the_other_with_an_error() {
    let source = "#include <loom/loom.h>\n#include <stdio.h>\n#include <unistd.h>\n\
        LOOM_ACCEL() long spin(long n) { long x = 1; for (long i = 0; i < n; ++i) x = x * 3 + i; return x; }\n\
        int main(int argc, char **argv) { printf(\"%d\\n\", getpid()); fflush(stdout);\n\
          for (;;) argv[1][0] == 'h' ? pause() : spin(argv[1][0] == 's' ? 9 : 30000000); }";
    let sandbox = deployed(&Sandbox::with("spin.c", source).path("spin.c").display().to_string(), "small");
    for mode in ["host", "short", "long"] {
        let (engine, emulator) = started(&sandbox, mode);
        sandbox.tool("sh", &["-c", &format!("sleep 0.5; kill -9 {emulator}")]);
        let output = engine.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && said.contains("the emulator was killed by SIGKILL"),
            "{mode}: {said}"
        );

        let (mut engine, _) = started(&sandbox, mode);
        engine.kill().and_then(|()| engine.wait()).unwrap();
        // This ends only once the emulator has.
        let mut said = String::new();
        engine.stderr.unwrap().read_to_string(&mut said).unwrap();
        assert!(said.contains("error: the engine that ran this program's kernels has gone"), "{mode}: {said}");
    }
}
