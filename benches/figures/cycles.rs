//! Cycles on the mapped fabric beside those of the graph alone, intervals beside their bounds, and the engines' speed.

use std::path::Path;

use serde::Deserialize;

use crate::{examples, geometric_mean, loom};

const STREAMING: &str = "tests/programs/streaming.c";
const STREAMING_ITERATIONS: f64 = 4096.0;

#[derive(Deserialize)]
pub(crate) struct Kernel {
    name: String,
    accelerated: bool,
    ops: u64,
    cycles: f64,
    firings: f64,
    simulation_seconds: f64,
    pub(crate) ii: Option<f64>,
    pub(crate) ii_bound: Option<f64>,
    pub(crate) simulated_ii: Option<f64>,
}

pub(crate) fn print(scratch: &Path) {
    for fabric in ["default", "small", "large"] {
        print_table(&format!("Cycles of the examples on `{fabric}`"), &examples(), fabric, scratch);
    }
    let streaming = print_table("Cycles of streaming loops on `default`", &[STREAMING.into()], "default", scratch);
    let slowest = streaming.iter().map(|kernel| kernel.cycles).fold(0.0, f64::max);
    println!("at most {:.3} cycles an iteration", slowest / STREAMING_ITERATIONS);
    print_table("Cycles with factors of 4 on `default`", &["benches/figures/factors.c".into()], "default", scratch);
    print_table("Cycles of long runs on `default`", &["benches/figures/long_runs.c".into()], "default", scratch);
}

pub(crate) fn run(sources: &[String], fabric: &str, options: &[&str], scratch: &Path) -> Vec<Kernel> {
    let of_source = |source: &String| {
        let (mut report, ..) = loom(&[&["run", source, "--fabric", fabric], options].concat(), scratch);
        assert_eq!(report["matches_native"], true, "{source} on {fabric}");
        serde_json::from_value::<Vec<Kernel>>(report["kernels"].take()).expect("the report lists the kernels")
    };
    sources.iter().flat_map(of_source).collect()
}

/// Gives the kernels as `auto` mapped them.
fn print_table(title: &str, sources: &[String], fabric: &str, scratch: &Path) -> Vec<Kernel> {
    let options: [&[&str]; 3] = [&["--engine=dfg"], &[], &["--strategy=heuristic"]];
    let [graphs, auto, heuristic] = options.map(|options| run(sources, fabric, options, scratch));
    println!(
        "\n{title}\n{:20}{:>6}{:>8}{:>8}{:>10}{:>10}{:>8}{:>11}",
        "kernel", "ops", "II", "bound", "dfg", "cgra", "ratio", "heuristic"
    );
    for ((graph, mapped), baseline) in graphs.iter().zip(&auto).zip(&heuristic) {
        let Kernel { name, ops, cycles, .. } = mapped;
        let [ii, bound, ratio] =
            [mapped.ii, mapped.ii_bound, Some(cycles / graph.cycles)].map(|it| it.unwrap_or(f64::NAN));
        println!(
            "{name:20}{ops:>6}{ii:>8.2}{bound:>8.2}{:>10}{cycles:>10}{ratio:>8.2}{:>11}",
            graph.cycles, baseline.cycles
        );
    }
    for (strategy, kernels) in [("auto", &auto), ("heuristic", &heuristic)] {
        let slowdown = geometric_mean(kernels.iter().zip(&graphs).map(|(mapped, graph)| mapped.cycles / graph.cycles));
        let excess = geometric_mean(kernels.iter().filter_map(|kernel| Some(kernel.ii? / kernel.ii_bound?)));
        let (mapped, at_bound) = (
            kernels.iter().filter(|it| it.accelerated),
            kernels.iter().filter(|it| it.accelerated && it.ii == it.ii_bound),
        );
        let [slowdown, excess] = [slowdown, excess].map(|mean| mean.unwrap_or(f64::NAN));
        println!(
            "{strategy}: {} of {} mapped; cycles {slowdown:.2} of the graph's; II {excess:.2} of its bound, and {} at it",
            mapped.count(),
            kernels.len(),
            at_bound.count()
        );
    }
    println!("million firings a second: {:.1} on dfg, {:.1} on cgra", speed(&graphs), speed(&auto));
    auto
}

fn speed(kernels: &[Kernel]) -> f64 {
    kernels.iter().map(|it| it.firings).sum::<f64>() / kernels.iter().map(|it| it.simulation_seconds).sum::<f64>() / 1e6
}
