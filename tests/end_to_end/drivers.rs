//! `loom-cc`, `loom-c++`, `loom-opt` and `loom capture`.

use std::path::Path;

use crate::support::{Sandbox, in_project};

const CC: &str = env!("CARGO_BIN_EXE_loom-cc");
const OPT: &str = env!("CARGO_BIN_EXE_loom-opt");

/// The exit code, and what it says.
fn failing(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> (i32, String) {
    let output = sandbox.command(program).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// The standard output and the report.
fn execute(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> (String, serde_json::Value) {
    (sandbox.tool("env", &[&["LOOM_REPORT=run.json", program], arguments].concat()), sandbox.json("run.json"))
}

/// A kernel that calls into an archive, which has another member that must not be linked.
fn project() -> Sandbox {
    let main = "#include <loom/loom.h>\n#include <stdio.h>\nint twice(int);\n\
        LOOM_ACCEL() int sum(int n) { int s = 0; for (int i = 0; i < n; ++i) s += twice(i); return s; }\n\
        int main(int argc, char **argv) { printf(\"%s %d\\n\", argv[0], sum(SIZE + argc)); return argc - 1; }";
    let sandbox = Sandbox::with("main.c", main);
    sandbox.write("twice.c", "int twice(int x) { return 2 * x; }");
    sandbox.write(
        "stray.c",
        "#include <loom/loom.h>\nint missing(void);\nLOOM_ACCEL() int stray(void) { return missing(); }",
    );
    sandbox.write("flags.rsp", "-D SIZE=9 '-O2'\r\n-Werror -Wall");
    sandbox.tool(CC, &["-c", "twice.c", "stray.c"]);
    sandbox.tool("ar", &["rcs", "libparts.a", "twice.o", "stray.o"]);
    sandbox.tool(CC, &["@flags.rsp", "-MD", "-c", "main.c", "-o", "main.o"]);
    sandbox
}

#[test]
fn the_applications_build_with_their_own_build_systems_and_match_native_execution_on_one_core_and_from_a_package() {
    let cxx = Path::new(CC).with_file_name("loom-c++").display().to_string();
    for name in ["pagerank", "transformer", "sensor_attention", "autoencoder", "vector_stream"] {
        let (folder, include) = (in_project(&format!("examples/apps/{name}")), in_project("frontend/include"));
        let build = |cc: &str, cxx: &str, flags: &str| {
            let sandbox = Sandbox::new();
            let script = if Path::new(&folder).join("Makefile").exists() {
                r#"make -f "$0/Makefile""#
            } else {
                r#"cmake "$0" && make"#
            };
            let variables =
                [format!("CC={cc}"), format!("CXX={cxx}"), format!("CFLAGS={flags}"), format!("CXXFLAGS={flags}")];
            sandbox
                .tool("env", &[&variables.each_ref().map(String::as_str)[..], &["sh", "-c", script, &folder]].concat());
            sandbox
        };
        let (program, data) = (format!("./{name}"), format!("{folder}/data.txt"));
        let native = build("gcc", "g++", &format!("-ffp-contract=off -I{include}")).tool(&program, &[&data]);
        let (built, elsewhere) =
            (build(CC, &cxx, "-O2 --loom-require-mapped --loom-deploy-output=pkg"), Sandbox::new());
        let on_one_core = execute(&built, &program, &[&data]);
        elsewhere.tool("cp", &["-r", &built.path("pkg").display().to_string(), "copy"]);
        drop(built);
        let deployed = elsewhere.ok(&["system-run", "copy", &data]);
        for (printed, report) in [on_one_core, (deployed.stdout, deployed.report)] {
            assert_eq!((&printed, &report["matches_native"]), (&native, &true.into()), "{name}");
            assert!(report["kernels"].as_array().unwrap().iter().all(|it| it["cycles"].as_u64() > Some(0)), "{report}");
        }
    }
}

#[test]
fn the_link_joins_what_the_linker_selects() {
    let sandbox = project();
    let dependencies = sandbox.read("main.d");
    assert!(
        dependencies.split_whitespace().skip(1).all(|it| it == "\\" || sandbox.path(it).exists()),
        "{dependencies}"
    );
    sandbox.tool(CC, &["-r", "twice.c", "-o", "partial.o"]);
    sandbox.tool("ar", &["rcs", "libwhole.a", "partial.o"]);
    let whole = ["-L", ".", "-Wl,--whole-archive", "-lwhole", "-Wl,--no-whole-archive"];
    for library in [
        &["libparts.a"][..],
        &["-L.", "-l", "parts", "-s", "-Wl,--gc-sections"],
        &whole,
        &["-Wl,twice.o"],
        &["twice.c"],
    ] {
        sandbox.tool(CC, &[&["main.o", "-o", "p", "--loom-accel-profile=small"], library].concat());
        let (printed, report) = execute(&sandbox, "./p", &[]);
        let [kernel] = &report["kernels"].as_array().unwrap()[..] else { panic!("{report}") };
        assert!(printed == "./p 90\n" && kernel["launches"] == 1 && kernel["fabric"] == "small", "{report}");
    }
    assert_eq!(failing(&sandbox, "./p", &["--help", "b"]).0, 2);
    assert_eq!(sandbox.ok(&["run", "p", "--fabric", "mesh:3x3"]).report["kernels"][0]["fabric"], "mesh:3x3");

    sandbox.tool("gcc", &["main.o", "libparts.a", "-o", "plain"]);
    assert_eq!(sandbox.tool("./plain", &[]), "./plain 90\n");
    sandbox.tool("gcc", &["-c", "twice.c", "-o", "foreign.o"]);
    let (code, words) = failing(&sandbox, CC, &["main.o", "foreign.o", "-o", "q", "--loom-require-mapped"]);
    assert!(code == 5 && words.contains("main.c:4") && !sandbox.path("q").exists(), "{words}");
    sandbox.tool(CC, &["main.o", "foreign.o", "-o", "q"]);
    assert_eq!(execute(&sandbox, "./q", &[]).1["kernels"][0]["accelerated"], false);
}

#[test]
fn precompiled_headers_and_named_languages_work_and_host_code_keeps_errno() {
    let sandbox = Sandbox::with("all.h", "#include <errno.h>\n#include <math.h>\n");
    sandbox.write(
        "main.txt",
        "int main(int argc, char **argv) { errno = 0; return !(isnan(sqrt(-argc)) && errno == EDOM); }",
    );
    sandbox.tool(CC, &["-Werror", "-x", "c-header", "all.h", "-o", "all.pch"]);
    sandbox.tool(CC, &["-Werror", "-include-pch", "all.pch", "-x", "c", "main.txt", "-lm"]);
    sandbox.tool("./a.out", &[]);
}

#[test]
fn stages_are_saved_and_a_printed_configuration_gives_the_same_build() {
    let (sandbox, link) = (project(), ["main.o", "libparts.a", "-o", "p"]);
    let build = |flags: &[&str]| sandbox.tool(CC, &[&link, flags].concat());
    sandbox.ok(&["fabric", "mesh:3x3", "-o", "f.mlir"]);
    build(&["--loom-hardware=f.mlir", "--loom-stop-after=dataflow"]);
    assert!(
        sandbox.path("p.loom/sum.dataflow.mlir").exists()
            && !sandbox.path("p.loom/sum.json").exists()
            && !sandbox.path("p").exists()
    );

    let flags = ["--loom-hardware=f.mlir", "--loom-seed=4"];
    sandbox.write("profile.toml", build(&[&flags[..], &["--loom-print-config"]].concat()));
    build(&[&flags[..], &["--loom-save=a"]].concat());
    build(&["--loom-accel-profile=profile.toml", "--loom-save=b"]);
    assert_eq!(sandbox.read("a/sum.json"), sandbox.read("b/sum.json"));
    build(&["--loom-mapping=a/sum.json"]);
    assert_eq!(execute(&sandbox, "./p", &[]).1["kernels"][0]["fabric"], "mesh:3x3");

    sandbox.write("local.toml", "clang = 'no-such-clang'");
    sandbox.write("none.toml", "[[disable]]\nresource = { kind = 'pe' }");
    for (flags, code, words) in [
        (&["--loom-hardware=f.mlir", "--loom-accel-profile=small"][..], 2, "cannot be used with"),
        (&["--loom-hardwear=f.mlir"], 2, "--loom-hardware"),
        (&["--loom-local-config=local.toml"], 2, "no-such-clang cannot be run"),
        (&["--loom-constraints=none.toml", "--loom-require-mapped"], 3, "sum"),
    ] {
        let ending = failing(&sandbox, CC, &[&link, flags].concat());
        assert!(ending.0 == code && ending.1.contains(words), "{ending:?}");
    }
}

#[test]
fn a_capture_is_an_input_without_its_sources() {
    let sandbox = project();
    sandbox.tool(CC, &["main.o", "libparts.a", "-o", "p"]);
    assert_eq!(sandbox.ok(&["capture", "-o", "work", "--", "./p"]).stdout, "./p 90\n");
    sandbox.tool("sh", &["-c", "rm p *.c *.o"]);
    sandbox.write("plan.toml", "workloads = ['work']\nfabric = 'small'\n[axes]\nunroll.sum = [1, 2]");
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    assert_eq!(sandbox.table("out/results.csv")[0]["cycles_basis"], "simulated");
    sandbox.ok(&["map", "work"]);
    sandbox.ok(&["fit", "work", "--effort", "quick"]);

    sandbox.tool("sh", &["-c", "truncate -s 9 work/*.launches"]);
    sandbox.loom(&["sweep", "plan.toml", "-o", "again"]).expect(2, "invalid").saying("capture the run again");
    sandbox.loom(&["capture", "-o", "work", "--", "true"]).expect(2, "invalid").saying("build it with loom-cc");
}

#[test]
fn loom_opt_runs_its_own_passes_among_mlirs() {
    let (sandbox, source) = (Sandbox::new(), in_project("tests/dialects.mlir"));
    assert!(!sandbox.tool(OPT, &[&source, "--convert-linalg-to-loops", "--cse"]).contains("linalg."));
    sandbox.tool(OPT, &[&source, "--pass-pipeline=builtin.module(func.func(cse),loom-to-dataflow)", "-o", "g.mlir"]);
    sandbox.ok(&["map", "g.mlir", "--kernel", "multiply"]);
    let (code, words) = failing(&sandbox, OPT, &[&source, "--no-such-pass"]);
    assert!(code == 2 && words.contains("no-such-pass"), "{words}");
}

#[test]
fn objects_and_lists_of_dependencies_are_named_as_by_clang() {
    let lines = [
        "-c a.c bad.c m.c -MD",
        "-c a.c --output=long.o --write-user-dependencies",
        "-c a.c --output long.o -Wp,-MMD,list.d",
        "-c a.c -MMD -MFlist.d -MTgoal",
        "-MMD a.c m.c",
    ];
    for line in lines {
        let [ours, theirs] = [env!("CARGO_BIN_EXE_loom-cc"), "clang-22"].map(|compiler| {
            let sandbox = Sandbox::with("a.c", "int a;");
            sandbox.write("m.c", "int main(void) {}");
            sandbox.write("bad.c", "#include <absent.h>");
            let status = sandbox.command(compiler).args(line.split(' ')).output().unwrap().status;
            let files = sandbox.files_in(".").into_iter();
            (status, Vec::from_iter(files.map(|(name, bytes)| (name.ends_with(".d").then_some(bytes), name))))
        });
        assert_eq!(ours, theirs, "{line}");
    }
}

#[test]
fn an_object_has_its_kernels_beside_a_source_that_fails_or_from_standard_input() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("bad.c", "?");
    assert_eq!(failing(&sandbox, CC, &["-c", "twice.c", "bad.c", "-gsplit-dwarf"]).0, 1);
    sandbox.write("here.h", "");
    sandbox.tool("sh", &["-c", r#"echo '#include "here.h"' | cat - twice.c | "$0" -c -x c - -MMD -o piped.o"#, CC]);
    for object in ["twice.o", "piped.o"] {
        sandbox.tool(CC, &[object, "--loom-engine=dfg"]);
        assert_eq!(execute(&sandbox, "./a.out", &[]).1["kernels"][0]["launches"], 1, "{object}");
    }
    assert_eq!(
        sandbox.read("piped.d").split_whitespace().filter(|it| !it.ends_with("loom.h") && *it != "\\").count(),
        2
    );
    let status = |script: &str| failing(&sandbox, "bash", &["-c", script, CC]).0;
    assert_eq!(status(r#"echo nop | "$0" -Werror -x assembler -c - -o nop.o"#), 0);
    assert_eq!(status(r#""$0" -c - < twice.c"#), 1);
    assert_eq!(status(r#""$0" --loom-require-mapped -shared -fPIC -x c - -o twice.so < twice.c"#), 5);
    assert_eq!(status(r#""$0" -x c <(cat twice.c)"#), 5);
    assert_eq!(failing(&sandbox, CC, &["-c", "-emit-llvm", "twice.c", "twice.c", "-o", "x.bc"]).0, 2);
}
