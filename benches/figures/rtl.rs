//! The RTL beside the CGRA engine: the same cycles, the same results under stalls, and the time that each takes.

use std::path::Path;

use serde::Deserialize;

use crate::{geometric_mean, loom};

const FABRICS: [&str; 4] = ["small", "examples/fabrics/irregular.mlir", "examples/fabrics/shared.mlir", "default"];

#[derive(Deserialize)]
struct Kernel {
    name: String,
    launches: u64,
    cycles: u64,
    simulation_seconds: f64,
    rtl_cycles: Option<u64>,
    rtl_seconds: Option<f64>,
}

/// The kernels that were launched on the fabric, in whole or in part.
fn run(source: &str, fabric: &str, stalls: &str, scratch: &Path) -> Vec<Kernel> {
    let (mut report, ..) =
        loom(&["run", source, "--fabric", fabric, "--engine=rtl", "--effort=quick", "--stalls", stalls], scratch);
    assert_eq!(report["outcome"], "ok", "{source} on {fabric}: {}", report["message"]);
    let kernels =
        serde_json::from_value::<Vec<Kernel>>(report["kernels"].take()).expect("the report lists the kernels");
    kernels.into_iter().filter(|kernel| kernel.launches > 0).collect()
}

pub(crate) fn print(scratch: &Path) {
    for fabric in FABRICS {
        println!(
            "\nRTL of `{fabric}`\n{:20}{:>8}{:>8}{:>9}{:>10}{:>10}{:>8}",
            "kernel", "cgra", "rtl", "stalled", "cgra ms", "rtl ms", "ratio"
        );
        let mut rows = Vec::new();
        for source in include_str!("../../tests/short_examples.txt").lines() {
            for (it, stalled) in run(source, fabric, "0", scratch).into_iter().zip(run(source, fabric, "20", scratch)) {
                let [own, stalled] = [it.rtl_cycles, stalled.rtl_cycles].map(Option::unwrap_or_default);
                let [fast, slow] = [it.simulation_seconds, it.rtl_seconds.unwrap_or(f64::NAN)].map(|it| 1e3 * it);
                println!(
                    "{:20}{:>8}{own:>8}{stalled:>9}{fast:>10.2}{slow:>10.1}{:>8.0}",
                    it.name,
                    it.cycles,
                    slow / fast
                );
                rows.push((own, slow, slow / fast));
            }
        }
        let (cycles, milliseconds) = rows.iter().fold((0, 0.0), |sums, row| (sums.0 + row.0, sums.1 + row.1));
        let ratios = || rows.iter().map(|row| row.2);
        println!(
            "{} kernels; Verilator makes {:.1} thousand cycles a second; the CGRA engine is {:.0} times as fast, and at least {:.0}",
            rows.len(),
            cycles as f64 / milliseconds,
            geometric_mean(ratios()).unwrap_or(f64::NAN),
            ratios().fold(f64::INFINITY, f64::min)
        );
    }
}
