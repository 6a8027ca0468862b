//! Sweeps beside mapping every point afresh, at two sizes; and fitting beside the sweep's least point.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::{geometric_mean, loom};

const PLAN: &str = "examples/sweep.toml";
/// For ten times the points. The plan ends in its axes.
const MORE_AXES: &str = "link_slots = [2, 4]\ninput_slots = [2, 4, 8, 16, 32]\n";
/// The reference of a hypervolume is this far beyond the worst figures.
const MARGIN: f64 = 1.1;

#[derive(Deserialize)]
struct Row {
    area: Option<f64>,
    cycles: Option<f64>,
    pareto: bool,
}

struct Swept {
    rows: Vec<Row>,
    seconds: f64,
}

pub(crate) fn print(scratch: &Path) {
    let plan = fs::read_to_string(PLAN).expect("the example");
    let sources =
        Vec::from_iter(plan.split('"').filter(|word| word.ends_with(".c")).map(|name| format!("examples/{name}")));
    for file in fs::read_dir("examples").expect("the examples").flatten().filter(|it| it.path().is_file()) {
        fs::copy(file.path(), scratch.join(file.file_name())).expect("a copy");
    }

    println!(
        "\nSweeps of {PLAN}\n{:22}{:>8}{:>8}{:>8}{:>10}{:>8}",
        "run", "points", "mapped", "front", "seconds", "MB"
    );
    let swept = compare("", PLAN, scratch);
    let larger = scratch.join("larger.toml");
    fs::write(&larger, plan + MORE_AXES).expect("the plan is written");
    compare(", ten times", &larger.to_string_lossy(), scratch);

    let least = swept.rows.iter().filter_map(|row| row.cycles.and(row.area)).fold(f64::INFINITY, f64::min);
    println!("\nFits of those kernels, beside the sweep's least point of {least:.2} mm²");
    println!("{:22}{:>8}{:>8}{:>8}{:>8}{:>10}{:>8}", "family", "mm²", "bound", "saved", "mean II", "seconds", "MB");
    for family in ["mesh", "default", "mesh:temporal=0"] {
        let arguments =
            Vec::from_iter(["fit", "--fabric", family].into_iter().chain(sources.iter().map(String::as_str)));
        let (report, seconds, megabytes) = loom(&arguments, scratch);
        let [area, bound] = ["area", "area_bound"].map(|key| report[key].as_f64().expect("the kernels fit"));
        let ii = geometric_mean(report["kernels"].as_array().into_iter().flatten().filter_map(|it| it["ii"].as_f64()))
            .unwrap_or(f64::NAN);
        println!(
            "{family:22}{area:>8.2}{bound:>8.2}{:>7.0}%{ii:>8.1}{seconds:>10.1}{megabytes:>8.0}",
            100.0 * (1.0 - area / least)
        );
    }
}

fn sweep(title: &str, plan: &str, folder: &Path, options: &[&str], scratch: &Path) -> Swept {
    let (report, seconds, megabytes) =
        loom(&[&["sweep", plan, "-o", &folder.to_string_lossy()], options].concat(), scratch);
    assert_eq!(report["outcome"], "ok", "{report}");
    let table = csv::Reader::from_path(folder.join("results.csv")).expect("the results");
    let rows: Vec<Row> = table.into_deserialize().collect::<Result<_, _>>().expect("the rows");
    let [mapped, front] =
        [rows.iter().filter(|it| it.cycles.is_some()).count(), rows.iter().filter(|it| it.pareto).count()];
    println!("{title:22}{:>8}{mapped:>8}{front:>8}{seconds:>10.1}{megabytes:>8.0}", rows.len());
    Swept { rows, seconds }
}

/// The baseline of the larger sweep would take a quarter of an hour, and is run only on request.
fn compare(size: &str, plan: &str, scratch: &Path) -> Swept {
    let folder = |name: &str| scratch.join(format!("{name}{}", size.len()));
    let swept = sweep(&format!("sweep{size}"), plan, &folder("sweep"), &[], scratch);
    sweep(&format!("run again{size}"), plan, &folder("sweep"), &[], scratch);
    if size.is_empty() || std::env::args().any(|it| it == "--all-baselines") {
        let afresh = sweep(&format!("afresh{size}"), plan, &folder("afresh"), &["--afresh"], scratch);
        let both = || swept.rows.iter().chain(&afresh.rows);
        let share = |reference| 100.0 * hypervolume(&swept.rows, reference) / hypervolume(&afresh.rows, reference);
        let cycles =
            geometric_mean(swept.rows.iter().zip(&afresh.rows).filter_map(|(a, b)| Some(a.cycles? / b.cycles?)));
        println!(
            "{:.1} times as fast; hypervolume {:.1}% from beyond all points, {:.1}% from beyond the fronts; cycles {:.3} of afresh",
            afresh.seconds / swept.seconds,
            share(reference(both())),
            share(reference(both().filter(|row| row.pareto))),
            cycles.unwrap_or(f64::NAN),
        );
    }
    swept
}

fn reference<'a>(rows: impl Iterator<Item = &'a Row>) -> (f64, f64) {
    let points = rows.filter_map(|row| row.area.zip(row.cycles));
    points.fold((0.0, 0.0), |(right, top), (area, cycles)| {
        (f64::max(right, MARGIN * area), f64::max(top, MARGIN * cycles))
    })
}

fn hypervolume(rows: &[Row], (right, top): (f64, f64)) -> f64 {
    let mut front = Vec::from_iter(rows.iter().filter(|row| row.pareto).filter_map(|row| row.area.zip(row.cycles)));
    front.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ceilings = [top].into_iter().chain(front.iter().map(|&(_, cycles)| cycles));
    front.iter().zip(ceilings).map(|(&(area, cycles), ceiling)| (right - area) * (ceiling - cycles)).sum()
}
