//! Packages: how kernels scale with cores, how long it takes to build, run and repair one, and whether every example runs from one.

use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use crate::{LOOM, examples, loom};

/// The seconds that the build takes.
fn deploy(source: &str, fabric: &str, package: &str, scratch: &Path) -> f64 {
    let (mut driver, started) = (std::process::Command::new(LOOM), Instant::now());
    driver
        .args([if source.ends_with(".cpp") { "c++" } else { "cc" }, source, "-lm", "-o"])
        .arg(scratch.join("program"));
    driver.args([format!("--loom-accel-profile={fabric}"), format!("--loom-deploy-output={package}")]);
    let output = driver.output().expect("loom runs");
    assert!(output.status.success(), "{source}: {}", String::from_utf8_lossy(&output.stderr));
    started.elapsed().as_secs_f64()
}

pub(crate) fn print(scratch: &Path) {
    let package = &scratch.join("package").display().to_string();
    println!(
        "\n## Systems\n\n| Program | Cores | Modelled cycles of launches | Bound by | Build, s | Run, s | Repair, s |\n|---|---|---|---|---|---|---|"
    );
    for (name, counts) in [("collatz", &[1, 4, 16][..]), ("triad", &[1, 4, 16]), ("pipeline", &[4])] {
        for cores in counts {
            let built =
                deploy(&format!("examples/systems/{name}.c"), &format!("mesh:4x4,cores={cores}"), package, scratch);
            let (Value::Object(report), ran, _) = loom(&["system-run", package], scratch) else {
                panic!("a report is an object")
            };
            let (cycles, kernel) = (&report["system"]["accelerated_cycles"], &report["system"]["kernels"][0]);
            let [dead, bound] = [&kernel["cores"][0], &kernel["bottleneck"]].map(|it| it.as_str().unwrap_or_default());
            let (repair, seconds, _) = loom(&["repair", package, "--disable", dead, "-o", package], scratch);
            let repaired = if repair["minimal"] == true { format!("{seconds:.2}") } else { String::new() };
            println!("| `{name}` | {cores} | {cycles} | {bound} | {built:.2} | {ran:.2} | {repaired} |");
        }
    }
    let run = |source: &String| {
        deploy(source, "default", package, scratch);
        loom(&["system-run", package], scratch).0
    };
    let reports = Vec::from_iter(examples().iter().map(run));
    let is_shared = |report: &&Value| {
        report["system"]["kernels"].as_array().into_iter().flatten().any(|it| it["cores"][1].is_string())
    };
    let (agreeing, shared) =
        (reports.iter().filter(|it| it["matches_native"] == true).count(), reports.iter().filter(is_shared).count());
    println!(
        "\nOf {} examples, {agreeing} run from a package on `default` and agree; {shared} are shared among cores.",
        reports.len()
    );
}
