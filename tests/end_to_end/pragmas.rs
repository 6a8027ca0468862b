//! What each pragma does, and when it is declined. `tests/programs/spread.c` has the tails.

use crate::support::{Ran, Sandbox, in_project};

const VECTORS: &str = "float *restrict a, float *restrict b, float *restrict c, int n";

/// A kernel on three arrays of 1,024, with the parameters and the body that are given.
fn program(parameters: &str, body: &str) -> Sandbox {
    let main = "float a[1024], b[1024], c[1024];\n\
                int main() { for (int i = 0; i < 1024; ++i) a[i] = 0.1f * (i % 37), b[i] = 1 - a[i]; k(a, b, c, 1023); }";
    Sandbox::with("k.c", format!("#include <loom/loom.h>\nLOOM_ACCEL() void k({parameters}) {{\n{body}\n}}\n{main}"))
}

fn run(parameters: &str, body: &str) -> Ran {
    program(parameters, body).ok(&["run", "k.c", "--require-mapped"])
}

fn sum(pragmas: &str) -> String {
    format!("each: {pragmas} for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];")
}

fn figure(ran: &Ran, name: &str) -> u64 {
    ran.report["kernels"][0][name].as_u64().unwrap()
}

#[test]
fn workers_and_unrolling_triple_the_speed_of_an_element_wise_loop() {
    let plain = figure(&run(VECTORS, &sum("")), "cycles");
    for pragma in ["LOOM_PARALLEL(4)", "LOOM_PARALLEL(4, interleaved)", "LOOM_UNROLL(4)", "LOOM_PARALLEL()"] {
        assert!(3 * figure(&run(VECTORS, &sum(pragma)), "cycles") <= plain, "{pragma}");
    }
}

#[test]
fn what_is_unsafe_or_too_large_is_declined() {
    let looping = |body: &str| format!("float s = 0; LOOM_PARALLEL(4) for (int i = 1; i < n; ++i) {body} c[0] = s;");
    run(VECTORS, &looping("c[i] = c[i - 1] + 1;")).saying("k.c:3").saying("may touch the same memory");
    run(VECTORS, &looping("c[i] = s += a[i];")).saying("needs `s` from the one before");
    run(VECTORS, &looping("s += a[i];")).saying("only LOOM_REDUCE allows");
    run(VECTORS, &looping("if ((c[i] = a[i]) > 3) break;")).saying("cannot be counted");
    run(VECTORS, &sum("LOOM_PARALLEL(64) LOOM_UNROLL(999)")).saying("64 is the most").saying("is declined 64 workers");
}

#[test]
fn a_sum_is_reordered_under_reduce_alone_and_is_then_quicker() {
    let total = |pragma| format!("{pragma} float s = 0; for (int i = 0; i < n; ++i) s += a[i] * b[i]; *c = s;");
    let [plain, free] = ["", "LOOM_REDUCE(+)"].map(|pragma| program(VECTORS, &total(pragma)));
    assert!(free.ok(&["compile", "k.c"]).stdout.contains("reordered"));
    assert!(!plain.ok(&["compile", "k.c"]).stdout.contains("reordered"));
    let [plain, free] = [plain, free].map(|it| figure(&it.ok(&["run", "k.c"]), "cycles"));
    assert!(2 * free < plain, "{free} against {plain}");
    let nest = "LOOM_REDUCE(+) float s = 0; LOOM_PARALLEL(2) for (int i = 0; i < n / 32; ++i)\n\
                LOOM_NO_UNROLL for (int j = 0; j < 32; ++j) s += a[32 * i + j]; *c = s;";
    let each = |pragma, step| {
        format!(
            "LOOM_REDUCE({pragma}) float s = 0; LOOM_PARALLEL(2, interleaved) for (int i = 0; i < n; ++i) s = {step}; *c = s;"
        )
    };
    for body in [nest.into(), each("+", "a[i] > 1 ? s + a[i] : s"), each("max", "s > a[i] ? s : a[i]")] {
        assert_eq!(run(VECTORS, &body).report["remarks"], serde_json::json!([]), "{body}");
    }
}

#[test]
fn a_file_of_choices_replaces_suggestions_and_no_prohibition() {
    let factors = |pragmas: &str, choices: &str| {
        let sandbox = program(VECTORS, &sum(pragmas));
        sandbox.write("loom-config.yaml", format!("loops:\n  each: {choices}\n"));
        sandbox.ok(&["map", "k.c", "-o", "m.json"]);
        sandbox.ok(&["run", "k.c", "--mapping", "m.json"]);
        sandbox.json("m.json")["graph"]["factors"].to_string()
    };
    assert_eq!(factors("LOOM_PARALLEL(4)", "{parallel: 2, unroll: 2}"), r#"[{"parallel":2,"unroll":2}]"#);
    assert_eq!(factors("LOOM_NO_PARALLEL LOOM_NO_UNROLL", "{parallel: 2, unroll: auto}"), "null");
    assert_eq!(factors("LOOM_UNROLL(2)", "{unroll: off}"), "null");

    let sandbox = program(VECTORS, &sum(""));
    sandbox.write("loom-config.yaml", "loops:\n  eech: {unroll: 2}\n");
    sandbox.ok(&["map", "k.c"]).saying("did you mean `each`");
    sandbox.write("loom-config.yaml", "loops:\n  each:\n    unrol: 2\n");
    sandbox.loom(&["map", "k.c"]).expect(2, "invalid").saying("loom-config.yaml:3:5");
}

#[test]
fn the_best_factor_depends_on_the_fabric() {
    let sandbox = program(VECTORS, &sum(""));
    let axes = "fabric = ['mesh:2x2', 'default']\nunroll.each = [1, 2, 4]";
    sandbox.write("plan.toml", format!("workloads = ['k.c']\n[search]\nprune = false\n[axes]\n{axes}"));
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let rows = sandbox.table("out/results.csv");
    let best = rows
        .chunks(3)
        .map(|it| &it.iter().min_by_key(|row| row["cycles"].parse().unwrap_or(u64::MAX)).unwrap()["unroll.each"]);
    assert_eq!(Vec::from_iter(best), ["1", "4"], "{rows:?}");
}

#[test]
fn a_target_moves_ops_or_is_declined() {
    let site = |target: &str| {
        let sandbox = program(VECTORS, &sum(""));
        sandbox.write(
            "k.c",
            sandbox.read("k.c").replace("LOOM_ACCEL()", &format!("LOOM_ACCEL() LOOM_TARGET(\"{target}\")")),
        );
        let ran = sandbox.ok(&["map", "k.c", "-o", "m.json"]);
        (sandbox.json("m.json")["placement"]["fadd_a_b"].as_str().unwrap().to_owned(), ran)
    };
    assert_eq!([site("pe[6,2]").0, site("tile[13]").0], ["pe[6,2]", "pe[5,1]"]);
    let (shared, ran) = site("temporal");
    assert!(shared != site("spatial").0 && ran.report["unmet"] == serde_json::json!([]));
    site("pe[40,40]").1.saying("the target `pe[40,40]` is declined");
}

#[test]
fn banks_decide_which_accesses_take_turns() {
    let [one, four] = ["1", "2 + 2"].map(|banks| {
        let parameters = format!("LOOM_MEMORY_BANK({banks}) {VECTORS}");
        run(&parameters, "for (int i = 0; i < n / 4; ++i) c[i] = a[4 * i] + a[4 * i + 2] + a[4 * i + 3];")
    });
    assert!(2 * figure(&one, "cycles") > 3 * figure(&four, "cycles") && !four.stderr.contains("conflict"));
    one.saying("accesses to `a` in one iteration of this loop conflict in a bank");
}

#[test]
fn a_stream_between_loops_needs_no_memory_unless_it_is_read_otherwise() {
    let loops = |pragma: &str, index: &str| {
        let body = format!("{pragma} float t[1024]; for (int i = 0; i < n; ++i) t[i] = a[i] * b[i];");
        run(VECTORS, &format!("{body} for (int i = 0; i < n; ++i) c[i] = t[{index}] + 1;"))
    };
    assert!(3 * figure(&loops("LOOM_STREAM", "i"), "cycles") < 2 * figure(&loops("", "i"), "cycles"));
    loops("LOOM_STREAM", "n - 1 - i").saying("LOOM_STREAM on `t` is declined");
    let stages = Sandbox::new().ok(&["compile", &in_project("tests/programs/spread.c"), "--kernel", "pipeline"]);
    assert_eq!(stages.stdout.matches("dataflow.stream").count(), 1, "{}", stages.stderr);
    loops("LOOM_STREAM", "i / 2").saying("LOOM_STREAM on `t` is declined");
    let overwriting = "LOOM_STREAM float t[1024]; for (int i = 0; i < n; ++i) t[i] = a[i];\n\
                       for (int i = 0; i < n; ++i) a[i + 1] = t[i];";
    run(VECTORS, overwriting).saying("waits for the loop that writes it");
}

#[test]
fn aliasing_that_costs_cycles_is_named() {
    run("float *a, float *b, float *c, int n", &sum("")).saying("times the cycles").saying("declare `c` `restrict`");
    let in_place =
        run("float *a, float *b, float *c, int n", "for (int i = 1; i < n; ++i) c[i] = c[i - 1] * c[i / 2];");
    assert!(!in_place.stderr.contains("aliasing"));
}

#[test]
fn loop_pragmas_are_metadata_and_an_attribute_in_both_languages() {
    let pragmas = "LOOM_PARALLEL(4, interleaved) LOOM_UNROLL() LOOM_TRIPCOUNT_RANGE(3, 9)";
    let sandbox = program(&VECTORS.replace("restrict", "__restrict"), &sum(pragmas));
    sandbox.write("k.cpp", sandbox.read("k.c").replace("_RANGE(3, 9)", "(max = 9, min = 3);"));
    for source in ["k.c", "k.cpp"] {
        let ir = sandbox.tool(env!("CARGO_BIN_EXE_loom-cc"), &["-S", "-emit-llvm", "-o", "-", source]);
        let properties =
            ["parallel\", i32 4", "schedule.interleaved\"", "unroll.auto\"", "tripcount\", i32 0, i32 0, i32 3, i32 9"];
        properties.iter().for_each(|it| assert!(ir.contains(&format!("!{{!\"loom.{it}}}")), "{it}"));
        sandbox.ok(&["compile", source, "--emit", "structured"]).saying(
            "loom.loop = {label = \"each\", parallel = 4 : i32, schedule = \"interleaved\", \
             tripcount = {avg = 0 : i32, max = 9 : i32, min = 3 : i32, typical = 0 : i32}, unroll_auto}",
        );
    }
    for (wrong, words) in [
        ("LOOM_REDUCE(-)", "does not take `-`"),
        ("LOOM_MEMORY_BANK(0)", "positive"),
        ("LOOM_MEMORY_BANK(2, odd)", "cyclic or block"),
    ] {
        program(VECTORS, &format!("{wrong} float t[4];"))
            .loom(&["run", "k.c"])
            .expect(2, "invalid")
            .saying("k.c:3")
            .saying(words);
    }
}

#[test]
fn a_kernel_that_is_too_large_is_split_and_the_explanation_offers_that() {
    let (sandbox, source) = (Sandbox::new(), in_project("tests/stages.c"));
    let small = ["--fabric", "mesh:3x3,temporal=0"];
    let ran = sandbox.ok(&[&["run", &source], &small[..]].concat()).saying("but for 3 loops split off");
    let kernel = &ran.report["kernels"][0];
    assert!(
        kernel["accelerated"] == true && kernel["host_loops"] == 0 && kernel["parts"][0]["name"] == "stages.rounds"
    );
    assert_eq!(ran.stdout, sandbox.ok(&["run", &source, "--require-mapped"]).stdout);

    let refused = sandbox.loom(&[&["run", &source, "--require-mapped"], &small[..]].concat()).expect(3, "infeasible");
    assert!(refused.saying("split off `stages.smooth`").report["software_ways_out"][0]["cycles"].as_f64() > Some(0.0));
    sandbox.ok(&[&["map", &source, "--kernel", "stages.smooth", "-o", "m.json"], &small[..]].concat());
    sandbox.ok(&[&["run", &source, "--mapping", "m.json"], &small[..]].concat());
}

#[test]
fn less_unrolling_is_a_way_out() {
    let sandbox = program(VECTORS, &sum("LOOM_UNROLL(4)"));
    let ran = sandbox.loom(&[
        "map",
        "k.c",
        "--disable",
        "mem[0,*",
        "--disable",
        "mem[7,0*",
        "--disable",
        "mem[7,4*",
        "--disable",
        "mem[7,2*",
        "--disable",
        "mem[7,6*",
    ]);
    ran.expect(3, "infeasible").saying("way out in software").saying("instead of unrolling by 4");
}

#[test]
fn with_no_pragma_loops_are_picked_and_the_rest_are_accounted_for() {
    let source = "#include <cstdio>\n#include <vector>\n#include <loom/loom.h>\n\
        LOOM_NO_ACCEL int legacy(int n) { return [&] { int s = 0; while (n) s += n--; return s; }(); }\n\
        int total(const std::vector<int> &v) { int s = 0; for (int x : v) s += x; return s; }\n\
        int main(int argc, char **) { std::vector<int> v(40 + argc); int at = 0;\n\
        for (int round = 0; round < 3; ++round) {\n\
          for (at = 0; at < 40; ++at) { v[at] += at * round; if (v[at] > 100) break; }\n\
          std::printf(\"%d %d %d\\n\", at, total(v), legacy(at)); } }";
    let ran = Sandbox::with("p.cpp", source).ok(&["run", "p.cpp"]).saying("region `main.line7` has");
    assert_eq!(ran.stdout, "40 0 820\n40 780 820\n34 1970 595\n");
    let [total, main] = &ran.report["kernels"].as_array().unwrap()[..] else { panic!("{}", ran.stderr) };
    let inner = main["parts"].as_array().unwrap().iter().find(|it| it["name"] == "main.line8").unwrap();
    assert!(total["launches"] == 3 && inner["launches"] == 3, "{}", ran.stderr);
}
