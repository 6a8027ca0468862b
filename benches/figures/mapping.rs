//! Map time, links and peak memory for each input, `auto` beside `heuristic`. Each mapping is then verified.

use std::path::Path;

use serde::Deserialize;

use crate::{geometric_mean, loom, mapped_examples};

const STRATEGIES: [&str; 3] = ["auto", "heuristic", "exact"];
/// The column that the others are compared with.
const BASELINE: usize = 1;

pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) arguments: Vec<String>,
    /// The links that plain annealing and PathFinder use.
    pub(crate) reference: Option<u64>,
}

struct Measurement {
    outcome: String,
    ops: u64,
    links: Option<u64>,
    /// The whole command, reading and compiling included.
    seconds: f64,
    megabytes: f64,
}

#[derive(Deserialize)]
struct ReferenceRow {
    graph: String,
    side: u32,
    links_at_2_lanes: Option<u64>,
    links_at_1_lane: Option<u64>,
}

pub(crate) fn print(corpus: Option<&Path>, scratch: &Path) {
    let both = &STRATEGIES[..2];
    for (fabric, strategies) in [("default", &STRATEGIES[..]), ("mesh:8x8,lanes=1", both)] {
        print_table(
            &format!("Examples on `{fabric}`"),
            &kernels(&mapped_examples(), fabric, scratch),
            strategies,
            scratch,
        );
    }
    for (corpus, lanes) in corpus.into_iter().flat_map(|corpus| [(corpus, 2), (corpus, 1)]) {
        print_table(&format!("Corpus graphs on `grid`, lanes={lanes}"), &graphs(corpus, lanes), both, scratch);
    }
}

/// Every kernel of some examples. A run on the DFG engine gives their names.
pub(crate) fn kernels(sources: &[String], fabric: &str, scratch: &Path) -> Vec<Input> {
    let mut inputs = Vec::new();
    for source in sources {
        let (report, ..) = loom(&["run", source, "--engine", "dfg"], scratch);
        for name in report["kernels"].as_array().into_iter().flatten().filter_map(|kernel| kernel["name"].as_str()) {
            inputs.push(Input {
                name: name.into(),
                arguments: vec![source.clone(), format!("--kernel={name}"), format!("--fabric={fabric}")],
                reference: None,
            });
        }
    }
    inputs
}

pub(crate) fn graphs(corpus: &Path, lanes: u32) -> Vec<Input> {
    let folder = corpus.join("graphs");
    let rows = csv::Reader::from_path(folder.join("reference.csv")).expect("the corpus has graphs/reference.csv");
    let input = |row: ReferenceRow| Input {
        arguments: vec![
            folder.join(&row.graph).display().to_string(),
            format!("--fabric=grid:{0}x{0},lanes={lanes}", row.side),
        ],
        reference: if lanes == 2 { row.links_at_2_lanes } else { row.links_at_1_lane },
        name: row.graph,
    };
    rows.into_deserialize().map(|row| input(row.expect("a reference row"))).collect()
}

fn measure(input: &Input, strategy: &str, scratch: &Path) -> Measurement {
    let mapping = scratch.join("mapping.json").display().to_string();
    let arguments = ["map", "--explain=verdict", "--strategy", strategy, "-o", &mapping]
        .into_iter()
        .chain(input.arguments.iter().map(String::as_str));
    let (report, seconds, megabytes) = loom(&Vec::from_iter(arguments), scratch);
    let (outcome, links) = (report["outcome"].as_str().unwrap_or_default().to_owned(), report["links"].as_u64());
    if outcome == "ok" {
        assert_eq!(loom(&["verify", &mapping], scratch).0["links"].as_u64(), links, "{} verifies", input.name);
    }
    Measurement { outcome, ops: report["ops"].as_u64().unwrap_or(0), links, seconds, megabytes }
}

fn print_table(title: &str, inputs: &[Input], strategies: &[&str], scratch: &Path) {
    println!("\n{title}\n{:63}{}", "", String::from_iter(strategies.iter().map(|name| format!("{name:>28}"))));
    let columns = format!("{:>14}{:>8}{:>6}", "links", "s", "MB").repeat(strategies.len());
    println!("{:46}{:>6}{:>11}{columns}", "input", "ops", "reference");
    let rows = Vec::from_iter(inputs.iter().map(|input| {
        let row = Vec::from_iter(strategies.iter().map(|strategy| measure(input, strategy, scratch)));
        let cells = String::from_iter(row.iter().map(|Measurement { outcome, links, seconds, megabytes, .. }| {
            format!("{:>14}{seconds:>8.2}{megabytes:>6.0}", links.map_or(outcome.clone(), |links| links.to_string()))
        }));
        let reference = input.reference.map(|links| links.to_string()).unwrap_or_default();
        println!("{:46}{:>6}{reference:>11}{cells}", input.name, row[0].ops);
        row
    }));
    for (column, strategy) in strategies.iter().enumerate() {
        let results = Vec::from_iter(rows.iter().map(|row| &row[column]));
        let to_reference = links_ratio(&results, inputs.iter().map(|input| input.reference));
        let to_baseline =
            links_ratio(&results, rows.iter().map(|row| row[BASELINE].links)).filter(|_| column != BASELINE);
        let ratios = [(to_reference, "the reference"), (to_baseline, STRATEGIES[BASELINE])].into_iter();
        let ratios = ratios.filter_map(|(ratio, name)| Some(format!("; links {:.3} of {name}'s", ratio?)));
        println!("{strategy}: {}{}", summary(&results), String::from_iter(ratios));
    }
}

fn summary(results: &[&Measurement]) -> String {
    let count = |outcome| results.iter().filter(|result| result.outcome == outcome).count();
    let mut seconds = Vec::from_iter(results.iter().map(|result| result.seconds));
    seconds.sort_by(f64::total_cmp);
    let (median, longest) = (seconds[seconds.len() / 2], seconds[seconds.len() - 1]);
    let megabytes = results.iter().map(|result| result.megabytes).fold(0.0, f64::max);
    let counts = format!("{} of {} mapped, {} infeasible", count("ok"), results.len(), count("infeasible"));
    format!("{counts}; median {median:.2} s, longest {longest:.2} s, at most {megabytes:.0} MB")
}

/// The geometric mean, over the inputs that both sides map.
fn links_ratio(results: &[&Measurement], others: impl Iterator<Item = Option<u64>>) -> Option<f64> {
    let ratios = results.iter().zip(others).filter_map(|(result, other)| Some(result.links? as f64 / other? as f64));
    geometric_mean(ratios)
}
