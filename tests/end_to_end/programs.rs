//! `loom run` as the host of a user's program.

use std::time::Duration;

use serde_json::json;

use crate::support::{Sandbox, in_project};

const SUM: &str = "#include <loom/loom.h>
LOOM_ACCEL() int sum(const int *a, int n) { int s = 0; while (n--) s += *a++; return s; }
";

fn with_main(main: &str) -> Sandbox {
    let headers =
        ["pthread", "stdio", "stdlib", "sys/wait", "unistd"].map(|name| format!("#include <{name}.h>\n")).concat();
    Sandbox::with("p.c", format!("{SUM}{headers}{main}"))
}

#[test]
fn arguments_output_and_status_pass_through_once() {
    let sandbox =
        with_main(r#"int main(int n, char **v) { printf("%s|%s|%d", v[1], v[2], sum(&n, 1) * SCALE); return 7; }"#);
    let ran = sandbox.loom(&["run", "p.c", "-DSCALE=10", "--", "a b", "--seed"]).expect(7, "ok");
    assert_eq!((ran.stdout.as_str(), &ran.report["matches_native"]), ("a b|--seed|30", &json!(true)));
    assert_eq!(ran.report["versions"]["cp-sat"], "9.15");
    assert_eq!(ran.report["config"]["fabric"], "default");
    assert!(ran.report["inputs"][0]["hash"].as_str().unwrap().starts_with("sha256:"));
}

#[test]
fn a_crash_is_the_programs_own() {
    let in_kernel = with_main("int main(int n, char **v) { return sum((int *)v[n], n); }");
    in_kernel
        .loom(&["run", "p.c"])
        .expect(139, "ok")
        .saying("the program itself crashed with SIGSEGV, while running `sum` natively");
    let ran = with_main("int main(int n, char **v) { sum(&n, 1); abort(); }").loom(&["run", "p.c"]);
    assert_eq!(ran.expect(134, "ok").saying("crashed with SIGABRT;").report["kernels"][0]["launches"], 1);
}

#[test]
fn threads_share_the_engine_and_forked_children_do_without() {
    let sandbox = with_main(
        "void *work(void *a) { long s = 0; for (int i = 0; i < 50; ++i) s += sum(a, 3); return (void *)s; }
         int main(void) {
           int a[] = {1, 2, 3}, status; pthread_t t; void *theirs;
           if (!fork()) _exit(sum(a, 3));
           pthread_create(&t, 0, work, a);
           void *mine = work(a);
           pthread_join(t, &theirs), wait(&status);
           printf(\"%ld %ld %d\", (long)mine, (long)theirs, WEXITSTATUS(status));
         }",
    );
    let ran = sandbox.ok(&["run", "p.c"]);
    assert_eq!((ran.stdout.as_str(), &ran.report["kernels"][0]["launches"]), ("300 300 6", &json!(100)));
}

#[test]
fn cycles_do_not_depend_on_where_the_data_is() {
    let sandbox = with_main("int main(int n, char **v) { return sum((int *)calloc(9000, 4) + atoi(v[1]), 3000); }");
    let cycles = |offset| sandbox.ok(&["run", "p.c", "--", offset]).report["kernels"][0]["cycles"].clone();
    assert_eq!(cycles("0"), cycles("1021"));
}

#[test]
fn a_helper_may_be_in_another_file() {
    let sandbox = Sandbox::with(
        "a.c",
        "#include <loom/loom.h>\nint twice(int);\nLOOM_ACCEL() int k(int x) { return twice(x) + 1; }",
    );
    sandbox.write("b.c", "int k(int);\nint twice(int x) { return 2 * x; }\nint main(void) { return k(20); }");
    assert_eq!(
        sandbox.loom(&["run", "a.c", "b.c", "--require-mapped"]).expect(41, "ok").report["kernels"][0]["launches"],
        1
    );
    sandbox.loom(&["run", "a.c"]).expect(2, "invalid").saying("undefined symbol: main");
}

#[test]
fn llvm_ir_is_a_source_too() {
    let sandbox = with_main("int main(void) { return sum((int[]){4, 5}, 2); }");
    sandbox.tool("clang-22", &["-O1", "-fno-inline", "-S", "-emit-llvm", "-I", &in_project("frontend/include"), "p.c"]);
    sandbox.ok(&["map", "p.ll"]).saying("verified");
}

#[test]
fn what_cannot_be_lowered_runs_on_the_host_and_is_named() {
    let (sandbox, source) = (Sandbox::new(), in_project("tests/unsupported.c"));
    std::fs::copy(source, sandbox.path("unsupported.c")).unwrap();
    let ran = sandbox.ok(&["run", "unsupported.c"]);
    assert_eq!(ran.stdout, "3\n55 6 2 3 1 4 9 7 5\n");
    let kernels = ran.report["kernels"].as_array().unwrap();
    let accelerated = kernels.iter().filter(|kernel| kernel["accelerated"] == true);
    assert_eq!(Vec::from_iter(accelerated.map(|it| it["parts"].as_array().unwrap().len())), [1, 0]);
    insta::assert_snapshot!(String::from_iter(
        kernels.iter().filter_map(|it| Some(format!("{}\n", it["reason"].as_str()?)))
    ));

    assert_eq!(sandbox.loom(&["run", "unsupported.c", "--require-mapped"]).expect(5, "unsupported").stdout, "");
    sandbox.loom(&["map", "unsupported.c", "--kernel", "prints"]).expect(5, "unsupported").saying("unsupported.c:");
}

#[test]
fn a_kernel_that_does_not_fit_stays_on_the_host_unless_that_is_forbidden() {
    let (sandbox, source) = (Sandbox::new(), in_project("examples/matmul.c"));
    let ran = sandbox
        .ok(&["run", &source, "--fabric", "mesh:2x2,floats=0,doubles=0,multipliers=0"])
        .saying("ran on the host");
    assert_eq!(
        (&ran.report["kernels"][0]["accelerated"], &ran.report["kernels"][0]["cycles"]),
        (&json!(false), &json!(0))
    );
    sandbox
        .loom(&["run", &source, "--fabric", "mesh:2x2,temporal=0", "--require-mapped", "--certificate", "c.json"])
        .expect(3, "infeasible");
    sandbox.ok(&["verify", "c.json"]);
}

#[test]
fn a_given_mapping_is_used_if_it_is_legal_and_of_this_kernel() {
    let sandbox = with_main("int main(void) { return sum((int[]){4, -4}, 2); }");
    sandbox.ok(&["map", "p.c", "--fabric", "grid:4x4", "-o", "m.json"]);
    sandbox.write("p.c", format!("/* Lines may move. */\n{}", sandbox.read("p.c")));
    sandbox.ok(&["run", "p.c", "--mapping", "m.json"]).saying("on grid:4x4");
    sandbox.loom(&["run", "p.c", "--mapping", "m.json", "--fabric", "small"]).expect(2, "invalid");

    let mut cut = sandbox.json("m.json");
    cut["routes"]["load_a"] = json!([]);
    sandbox.write("cut.json", cut.to_string());
    sandbox.loom(&["run", "p.c", "--mapping", "cut.json"]).expect(1, "failed").saying("sink-unreached");

    sandbox.write("p.c", sandbox.read("p.c").replace("s +=", "s -="));
    sandbox.loom(&["run", "p.c", "--mapping", "m.json"]).expect(2, "invalid").saying("another version of `sum`");
}

#[test]
fn a_program_that_never_ends_is_stopped_by_the_time_limit_or_a_signal() {
    let sandbox = with_main(r#"int main(int n, char **v) { fclose(fopen("started", "w")); for (;;) sum(&n, 1); }"#);
    sandbox.loom(&["run", "p.c", "--time-limit", "1"]).expect(4, "incomplete");

    std::fs::remove_file(sandbox.path("started")).ok();
    let mut loom = sandbox
        .command(env!("CARGO_BIN_EXE_loom"))
        .args(["run", "p.c", "--report", "r.json"])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.path("started").exists() && loom.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    sandbox.tool("sh", &["-c", &format!("kill -INT {0}; kill -TERM {0} || true", loom.id())]);
    assert_eq!(loom.wait().unwrap().code(), Some(4));
    assert_eq!(sandbox.json("r.json")["outcome"], "incomplete");
}

#[test]
fn a_program_that_cuts_itself_off_is_not_taken_to_have_ended() {
    let closes = "int main(int n, char **v) { for (int fd = 3; fd < 256; ++fd) close(fd); return sum(&n, 1); }";
    let jumps = "#include <setjmp.h>\n#include <signal.h>\nsigjmp_buf back; void recover(int s) { siglongjmp(back, 1); }
        int main(int n, char **v) { signal(SIGSEGV, recover); if (!sigsetjmp(back, 1)) sum((int *)v[n], n); return sum(&n, 1); }";
    for main in [closes, jumps] {
        let ran = with_main(main).loom(&["run", "p.c"]).expect(5, "unsupported").saying("cut itself off");
        assert!(ran.report["matches_native"].is_null());
    }
}

#[test]
fn a_report_has_the_hash_of_each_header_of_the_users() {
    let report = Sandbox::new().ok(&["compile", &in_project("examples/gcd.c")]).report;
    let paths = Vec::from_iter(report["inputs"].as_array().unwrap().iter().map(|input| input["path"].clone()));
    assert_eq!(paths, [in_project("examples/gcd.c"), in_project("examples/example.h")]);
}
