//! The mapper against its targets, on tight, large and statically scheduled fabrics. Each answer is verified from its file.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::cycles::{self, Kernel};
use crate::{geometric_mean, loom, mapping, planted};

const TIGHT_PROBLEMS: u64 = 100;
const TIGHT_FILL: f64 = 0.85;
const LOOSE_FILL: f64 = 0.4;
/// An interval counts as at its bound up to this ratio.
const AT_BOUND: f64 = 1.02;
/// Each with its II, and its seconds.
const ON_TORUS: [(&str, f64, f64); 4] =
    [("arf", 2.0, 0.1), ("ewf", 9.0, 0.1), ("cosine1", 5.0, 10.0), ("matmul_dfg__3", 8.0, 10.0)];
/// What Morpher's PathFinder maps on `hycube:4x4`, with its II and its CPU seconds.
const BY_MORPHER: [(&str, f64, f64); 8] = [
    ("cgrame_sum", 1.0, 0.8),
    ("cgrame_mac", 1.0, 0.8),
    ("cgrame_conv2", 1.0, 0.8),
    ("array_add", 4.0, 1.8),
    ("polybench_atax", 4.0, 2.5),
    ("polybench_bicg", 4.0, 4.3),
    ("polybench_2mm", 4.0, 5.2),
    ("polybench_cholesky", 5.0, 12.0),
];

struct Run {
    report: Value,
    seconds: f64,
    megabytes: f64,
}

pub(crate) fn print(corpus: Option<&Path>, scratch: &Path) {
    println!("\n| Work | Target | Measured | Met |\n|---|---|---|---|");
    corpus.inspect(|corpus| at_one_lane(corpus, scratch));
    tight(scratch);
    large(scratch);
    kernels(scratch);
    if let Some(graphs) = corpus.map(|corpus| corpus.join("graphs")) {
        on_torus(&graphs, scratch);
        beside_morpher(&graphs, scratch);
        on_two_hycubes(&graphs, scratch);
    }
}

fn row(work: &str, target: &str, measured: &str, is_met: bool) {
    println!("| {work} | {target} | {measured} | {} |", if is_met { "yes" } else { "no" });
}

impl Run {
    fn of(arguments: &[&str], scratch: &Path) -> Self {
        let [mapping, certificate] =
            ["mapping.json", "certificate.json"].map(|it| scratch.join(it).display().to_string());
        let command = ["map", "--explain=verdict", "-o", &mapping, "--certificate", &certificate];
        let (report, seconds, megabytes) = loom(&[&command, arguments].concat(), scratch);
        for (_, file) in [("ok", mapping), ("infeasible", certificate)].iter().filter(|it| report["outcome"] == it.0) {
            assert_eq!(loom(&["verify", file], scratch).0["outcome"], "ok", "{arguments:?}");
        }
        Self { report, seconds, megabytes }
    }

    fn on(graph: &Path, fabric: &str, more: &[&str], scratch: &Path) -> Self {
        Self::of(&[&[&*graph.to_string_lossy(), "--fabric", fabric], more].concat(), scratch)
    }

    fn is(&self, outcome: &str) -> bool {
        self.report["outcome"] == outcome
    }

    fn ii(&self) -> f64 {
        self.report["ii"].as_f64().unwrap_or(f64::INFINITY)
    }
}

fn longest<'a>(runs: impl IntoIterator<Item = &'a Run>) -> f64 {
    runs.into_iter().map(|run| run.seconds).fold(0.0, f64::max)
}

fn of_input(input: &mapping::Input, scratch: &Path) -> Run {
    Run::of(&Vec::from_iter(input.arguments.iter().map(String::as_str)), scratch)
}

fn at_one_lane(corpus: &Path, scratch: &Path) {
    let inputs = mapping::graphs(corpus, 1);
    let runs = Vec::from_iter(inputs.iter().map(|input| of_input(input, scratch)));
    let [mapped, refuted] = ["ok", "infeasible"].map(|outcome| runs.iter().filter(|run| run.is(outcome)).count());
    let ratios =
        inputs.iter().zip(&runs).filter_map(|(it, run)| Some(run.report["links"].as_f64()? / it.reference? as f64));
    let links = geometric_mean(ratios).unwrap_or(f64::NAN);
    let measured = format!("{mapped} mapped, {refuted} proved impossible; links {links:.3}");
    let target = "36 mapped, 3 proved impossible; links 0.90 of the reference's";
    row("The corpus at one lane", target, &measured, mapped >= 36 && refuted == 3 && links <= 0.9);
}

/// `heuristic` tries seed after seed until it has had the time that `auto` took. Its last try is not cut short.
fn tight(scratch: &Path) {
    let (graph, mut failures) = (scratch.join("planted.edges"), [0, 0]);
    for seed in 0..TIGHT_PROBLEMS {
        let side = 6 + seed as i32 % 4;
        fs::write(&graph, planted::edges(side, 1, TIGHT_FILL, seed)).expect("the scratch folder is writable");
        let fabric = &format!("grid:{side}x{side},lanes=1");
        let auto = Run::on(&graph, fabric, &[], scratch);
        assert!(!auto.is("infeasible"), "planted problem {seed} is called infeasible");
        let (mut spent, mut is_mapped) = (0.0, false);
        for seed in (0..).map(|seed: u64| seed.to_string()) {
            if is_mapped || spent >= auto.seconds {
                break;
            }
            let run = Run::on(&graph, fabric, &["--strategy=heuristic", "--seed", &seed], scratch);
            (spent, is_mapped) = (spent + run.seconds, run.is("ok"));
        }
        failures = [failures[0] + u32::from(!auto.is("ok")), failures[1] + u32::from(!is_mapped)];
    }
    let [auto, heuristic] = failures;
    let (work, measured) = (format!("{TIGHT_PROBLEMS} tight planted problems"), format!("{auto} against {heuristic}"));
    row(&work, "A third of the failures of `heuristic` in the same time", &measured, 3 * auto <= heuristic);
}

fn large(scratch: &Path) {
    let graph = scratch.join("planted.edges");
    let [small, large] = [11, 34].map(|side| {
        fs::write(&graph, planted::edges(side, 2, LOOSE_FILL, 0)).expect("the scratch folder is writable");
        Run::on(&graph, &format!("grid:{side}x{side}"), &[], scratch)
    });
    let (work, ratio) = (
        format!("Planted problems of {} and {} ops", small.report["ops"], large.report["ops"]),
        large.seconds / small.seconds,
    );
    let is_met = small.is("ok") && large.is("ok") && large.seconds < 10.0 && large.megabytes < 1e3 && ratio <= 20.0;
    let measured = format!("{:.1} s, {:.0} MB, {ratio:.1} times", large.seconds, large.megabytes);
    row(&work, "The larger in 10 s and 1 GB, and 20 times the smaller's time", &measured, is_met);
}

fn kernels(scratch: &Path) {
    let runs =
        Vec::from_iter(mapping::kernels(&crate::examples(), "default", scratch).iter().map(|it| of_input(it, scratch)));
    let mut seconds = Vec::from_iter(runs.iter().map(|run| run.seconds));
    seconds.sort_by(f64::total_cmp);
    let (median, longest, work) =
        (seconds[seconds.len() / 2], longest(&runs), format!("{} C kernels on `default`", runs.len()));
    let is_met = runs.iter().all(|run| run.is("ok")) && median < 0.3 && longest <= 5.0;
    row(&work, "Median under 0.3 s, none over 5 s", &format!("{median:.2} s, {longest:.2} s"), is_met);
    let simulated = cycles::run(&crate::examples(), "default", &[], scratch);
    let share = |interval: fn(&Kernel) -> Option<f64>| {
        let ratios = simulated.iter().filter_map(|it| Some(interval(it)? / it.ii_bound?));
        100.0 * ratios.filter(|&ratio| ratio <= AT_BOUND).count() as f64 / simulated.len() as f64
    };
    let (share, estimated) = (share(|it| it.simulated_ii), share(|it| it.ii));
    let measured = format!("{share:.0}%; {estimated:.0}% by the estimate");
    row("The same", "70% simulate at their II bound", &measured, share >= 70.0);
}

fn on_torus(graphs: &Path, scratch: &Path) {
    for (name, ii, seconds) in ON_TORUS {
        let run = Run::on(&graphs.join(format!("express/{name}.dot")), "torus:4x4", &[], scratch);
        let measured = format!(
            "II {}, bound {}, in {:.2} s",
            run.ii(),
            run.report["ii_bound"].as_f64().unwrap_or(0.0),
            run.seconds
        );
        row(
            &format!("`{name}` on `torus:4x4`"),
            &format!("II {ii} in {seconds} s"),
            &measured,
            run.ii() <= ii && run.seconds < seconds,
        );
    }
}

fn beside_morpher(graphs: &Path, scratch: &Path) {
    let runs =
        BY_MORPHER.map(|(name, ..)| Run::on(&graphs.join(format!("morpher/{name}.xml")), "hycube:4x4", &[], scratch));
    let meets = |(run, (_, ii, seconds)): &(&Run, (&str, f64, f64))| {
        run.ii() <= *ii && run.seconds <= (seconds / 20.0).max(0.1)
    };
    let met = runs.iter().zip(BY_MORPHER).filter(meets).count();
    let (work, measured) = (
        format!("The {} graphs that Morpher maps on `hycube:4x4`", runs.len()),
        format!("{met} do; {:.2} s at most", longest(&runs)),
    );
    row(&work, "Its II, in a twentieth of its time or 0.1 s", &measured, met == runs.len());
}

fn on_two_hycubes(graphs: &Path, scratch: &Path) {
    let files =
        fs::read_dir(graphs.join("morpher")).expect("the corpus has Morpher's graphs").flatten().map(|it| it.path());
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "xml"));
    let pairs =
        Vec::from_iter(files.map(|graph| ["hycube:4x4", "hycube:8x8"].map(|it| Run::on(&graph, it, &[], scratch))));
    let runs = || pairs.iter().flatten();
    let (mapped, optimal) =
        (runs().filter(|it| it.is("ok")).count(), runs().filter(|it| it.report["optimal"] == true).count());
    let worse = pairs.iter().filter(|[small, large]| large.ii() > small.ii()).count();
    let measured = format!("{mapped} mapped, {optimal} optimal; {:.1} s at most; {worse} worse", longest(runs()));
    let is_met = mapped == runs().count() && longest(runs()) < 10.0 && worse == 0;
    let work = format!("{} Morpher graphs on `hycube:4x4` and `8x8`", pairs.len());
    row(&work, "Each in 10 s, and no worse on the larger", &measured, is_met);
}
