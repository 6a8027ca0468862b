//! Every example and test program, against a native build that Loom has no part in.

use crate::support::{Sandbox, examples_of_turn, in_project, programs_in};

#[test]
fn every_program_matches_native_execution_on_both_engines() {
    assert!(programs_in("examples").len() >= 60);
    let mut slowdowns = Vec::new();
    for source in [examples_of_turn(0), programs_in("tests/programs")].concat() {
        let sandbox = Sandbox::new();
        let compiler = if source.ends_with(".c") { "gcc" } else { "g++" };
        sandbox.tool(
            compiler,
            &["-ffp-contract=off", "-I", &in_project("frontend/include"), &source, "-o", "native", "-lm"],
        );
        let expected = sandbox.tool(sandbox.path("native"), &[]);
        let [ideal, mapped] = ["dfg", "cgra"].map(|engine| {
            let ran = sandbox.ok(&["run", &source, "--engine", engine, "--require-mapped"]);
            assert_eq!((&ran.stdout, &ran.report["matches_native"]), (&expected, &true.into()), "{source} on {engine}");
            Vec::from_iter(ran.report["kernels"].as_array().unwrap().iter().map(|kernel| {
                let counted = |key: &str| kernel[key].as_u64().unwrap() > 0;
                assert!(
                    kernel["accelerated"] == true && counted("ops") && counted("launches") && counted("cycles"),
                    "{kernel}"
                );
                kernel["cycles"].as_f64().unwrap()
            }))
        });
        if source.starts_with(&in_project("examples")) {
            slowdowns.extend(mapped.iter().zip(ideal).map(|(mapped, ideal)| (mapped / ideal).ln()));
        }
    }
    let mean = (slowdowns.iter().sum::<f64>() / slowdowns.len() as f64).exp();
    assert!((1.0..=2.0).contains(&mean), "the mapped examples take {mean} times the cycles of their graphs");
}

#[test]
fn every_example_runs_on_the_other_presets_and_some_have_more_ops_than_small_has_pes() {
    let mut most_ops = 0;
    let on = |fabric, turn| examples_of_turn(turn).into_iter().map(move |source| (source, fabric));
    for (source, fabric) in on("small", 1).chain(on("large", 2)) {
        let report =
            Sandbox::new().ok(&["run", &source, "--fabric", fabric, "--require-mapped", "--effort", "quick"]).report;
        assert_eq!(report["matches_native"], true, "{source} on {fabric}");
        most_ops = most_ops.max(report["kernels"][0]["ops"].as_u64().unwrap());
    }
    assert!(most_ops > 4 * 4 * 3);
}

#[test]
fn both_mlir_forms_are_accepted_by_mlir_opt_and_read_back() {
    for name in ["spmv", "insertion_sort", "binary_search", "linked_list", "mandelbrot", "edit_distance"] {
        let (sandbox, source) = (Sandbox::new(), in_project(&format!("examples/{name}.c")));
        sandbox.ok(&["compile", &source, "--emit", "structured", "-o", "structured.mlir"]);
        let structured = sandbox.tool("mlir-opt-22", &["structured.mlir"]);
        assert!(structured.contains("scf.while") && !structured.contains("cf.br"), "{structured}");

        sandbox.ok(&["compile", &source, "-o", "graph.mlir"]);
        sandbox.tool("mlir-opt-22", &["--allow-unregistered-dialect", "graph.mlir", "-o", "reprinted.mlir"]);
        assert_eq!(sandbox.ok(&["compile", "reprinted.mlir"]).stdout, sandbox.read("graph.mlir"));

        let ops = |input: &str| sandbox.ok(&["compile", input]).report["message"].clone();
        assert_eq!(ops("structured.mlir"), ops(&source));
    }
}

#[test]
fn the_graph_of_spmv_has_no_op_to_spare() {
    insta::assert_snapshot!(Sandbox::new().ok(&["compile", &in_project("examples/spmv.c")]).stdout);
}

#[test]
fn doctor_passes_here_and_names_what_is_missing_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["doctor"]).saying("cp-sat     9.15");
    let output = sandbox.command(env!("CARGO_BIN_EXE_loom")).arg("doctor").env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("install Debian's clang-22"));
}
