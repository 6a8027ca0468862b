//! `loom fit`.

use crate::support::{Sandbox, example};

#[test]
fn programs_run_on_the_hardware_that_is_cut_down_for_them() {
    let (sandbox, sources) = (Sandbox::new(), ["spmv", "histogram"].map(example));
    let fit = |output, threads| {
        sandbox
            .ok(&[
                "fit",
                &sources[0],
                &sources[1],
                "--fabric",
                "mesh:2x2",
                "--effort",
                "quick",
                "--threads",
                threads,
                "-o",
                output,
            ])
            .report
    };
    let report = fit("f.mlir", "1");
    let [bound, area, before] = ["area_bound", "area", "area_before"].map(|key| report[key].as_f64().unwrap());
    assert!(0.0 < bound && bound <= area && area < before / 10.0, "{report}");
    for (source, kernel) in sources.iter().zip(report["kernels"].as_array().unwrap()) {
        sandbox.ok(&["run", source, "--fabric", "f.mlir", "--mapping", kernel["mapping"].as_str().unwrap()]);
        sandbox.ok(&["run", source, "--fabric", "f.mlir", "--require-mapped"]);
    }
    fit("again.mlir", "2");
    assert_eq!(sandbox.read("again.mlir"), sandbox.read("f.mlir"));
}

#[test]
fn a_limit_on_the_interval_is_met_and_costs_area() {
    let (sandbox, source) = (Sandbox::new(), example("dot_product"));
    let [free, quick] = [&[][..], &["--ii", "1"]]
        .map(|limit| sandbox.ok(&[&["fit", &source, "--effort", "quick", "-o", "f.mlir"], limit].concat()).report);
    assert!(quick["area"].as_f64() > free["area"].as_f64() && free["kernels"][0]["ii"].as_f64() > Some(1.0));
    assert_eq!(sandbox.ok(&["verify", "f.mappings/dot_product.json"]).report["ii"], 1.0);

    sandbox
        .loom(&["fit", &example("histogram"), "--ii", "2", "--certificate", "no.json"])
        .expect(3, "infeasible")
        .saying("the recurrence");
    sandbox.ok(&["verify", "no.json"]);
}

#[test]
fn a_given_fabric_gains_the_least_and_is_left_as_it_was() {
    let (sandbox, source) = (Sandbox::new(), example("matmul"));
    sandbox.ok(&["fabric", "mesh:3x3,multipliers=0,lanes=2", "-o", "mine.mlir"]);
    sandbox.ok(&["map", &example("crc32"), "--fabric", "mine.mlir", "-o", "old.json"]);
    let before = sandbox.read("mine.mlir");
    sandbox.loom(&["fit", &source, "--fabric", "mine.mlir", "-o", "mine.mlir"]).expect(2, "invalid");
    let report = sandbox
        .ok(&["fit", &source, "--fabric", "mine.mlir", "-o", "more.mlir"])
        .saying("add a unit for `arith.muli`")
        .report;
    assert!(report["optimal"] == true && report["additions"].as_array().unwrap().len() == 1, "{report}");
    assert_eq!(sandbox.read("mine.mlir"), before);
    assert_eq!(sandbox.ok(&["repair", "old.json", "--fabric", "more.mlir"]).report["moved_ops"], 0);

    let report = sandbox.ok(&["fit", &source, "--fabric", "more.mlir"]).report;
    assert!(report["optimal"] == true && report["area"] == report["area_before"], "{report}");
}

#[test]
fn a_template_that_is_too_small_grows_and_one_that_lacks_an_op_is_refuted() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> e; b -> e; c -> e; d -> e }");
    let report =
        sandbox.ok(&["fit", "g.dot", "--fabric", "grid:2x1,lanes=1", "--effort", "quick", "-o", "f.mlir"]).report;
    assert_eq!(report["components"]["spatial_pes"], 5);
    sandbox.ok(&["map", "g.dot", "--fabric", "f.mlir"]);
    sandbox
        .loom(&["fit", &example("vecadd"), "--fabric", "mesh:floats=0,doubles=0"])
        .expect(3, "infeasible")
        .saying("arith.addf");
    // The first few sizes have none.
    sandbox.ok(&["fit", &example("vecadd"), "--fabric", "mesh:floats=5,doubles=0,temporal=0", "--effort", "quick"]);
}
