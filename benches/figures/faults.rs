//! Repair of seeded faults, beside mapping afresh round the same faults. Each answer is then checked.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

use crate::loom;
use crate::mapping::{Input, graphs, kernels};

const LARGE: u64 = 100;

struct Trial {
    ops: u64,
    outcome: String,
    is_minimal: bool,
    moved: Option<f64>,
    moved_afresh: Option<f64>,
    /// The new interval over the old, of a kernel.
    slowdown: Option<f64>,
    /// For the repair and for the fresh mapping: the search with its verification, and the whole command.
    seconds: [f64; 2],
    seconds_afresh: [f64; 2],
}

pub(crate) fn print(corpus: Option<&Path>, scratch: &Path) {
    print_table(
        "Faults under the examples on `default`",
        &kernels(&crate::mapped_examples(), "default", scratch),
        10,
        scratch,
    );
    for (corpus, lanes, each) in corpus.into_iter().flat_map(|corpus| [(corpus, 2, 10), (corpus, 1, 3)]) {
        print_table(
            &format!("Faults under corpus graphs on `grid`, lanes={lanes}"),
            &graphs(corpus, lanes),
            each,
            scratch,
        );
    }
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(path).expect("the mapping is written")).expect("the mapping is JSON")
}

/// One to five resources that the mapping uses, each a PE or a link with equal odds.
fn faults(mapping: &Value, random: &mut Xoshiro256PlusPlus) -> BTreeSet<String> {
    let values = |key: &str| mapping[key].as_object().into_iter().flatten().map(|(_, value)| value);
    let pes =
        BTreeSet::from_iter(values("placement").filter_map(Value::as_str).filter(|site| !site.starts_with("host")));
    let links = BTreeSet::from_iter(values("routes").filter_map(Value::as_array).flatten().filter_map(Value::as_str));
    let count = random.random_range(1..=5);
    let pick = |_| if random.random() || links.is_empty() { &pes } else { &links }.iter().choose(random).copied();
    (0..count).filter_map(pick).map(|resource| format!("--disable={resource}")).collect()
}

fn trials(input: &Input, count: usize, random: &mut Xoshiro256PlusPlus, scratch: &Path) -> Vec<Trial> {
    let [old, new, proof] = ["old.json", "new.json", "proof.json"].map(|name| scratch.join(name).display().to_string());
    let with = |first: &[&str], faults: &BTreeSet<String>, takes_input: bool| {
        let rest = input.arguments.iter().filter(|_| takes_input).chain(faults).map(String::as_str);
        loom(&Vec::from_iter(first.iter().copied().chain(rest).chain(["--explain=verdict"])), scratch)
    };
    let (mapped, ..) = with(&["map", "-o", &old], &BTreeSet::new(), true);
    let Some(before) = (mapped["outcome"] == "ok").then(|| read(&old)) else { return Vec::new() };
    let is_kernel = before["graph"].get("seal").is_some();
    let trial = |_| {
        let faults = faults(&before, random);
        let (afresh, whole_afresh, _) = with(&["map", "-o", &new], &faults, true);
        let moved_afresh = (afresh["outcome"] == "ok").then(|| {
            let (after, seats) = (read(&new), before["placement"].as_object().into_iter().flatten());
            seats.filter(|&(op, site)| after["placement"][op] != *site).count() as f64
        });
        let (repair, whole, _) = with(&["repair", &old, "-o", &new, "--certificate", &proof], &faults, false);
        let outcome = repair["outcome"].as_str().unwrap_or_default().to_owned();
        let check = match outcome.as_str() {
            "ok" if is_kernel => vec!["run", &input.arguments[0], &input.arguments[1], "--mapping", &new],
            "ok" => vec!["verify", &new],
            "infeasible" => vec!["verify", &proof],
            _ => vec!["verify", &old],
        };
        assert_eq!(loom(&check, scratch).0["outcome"], "ok", "{} with {faults:?}", input.name);
        let number = |report: &Value, key: &str| report[key].as_f64();
        Trial {
            ops: mapped["ops"].as_u64().unwrap_or(0),
            outcome,
            is_minimal: repair["minimal"] == true,
            moved: number(&repair, "moved_ops"),
            moved_afresh,
            slowdown: number(&repair, "ii")
                .zip(number(&mapped, "ii"))
                .filter(|_| is_kernel)
                .map(|(new, old)| new / old),
            seconds: [number(&repair, "repair_seconds").unwrap_or(whole), whole],
            seconds_afresh: [number(&afresh, "map_seconds").unwrap_or(whole_afresh), whole_afresh],
        }
    };
    (0..count).map(trial).collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

fn print_table(title: &str, inputs: &[Input], each: usize, scratch: &Path) {
    println!("\n{title}");
    let (random, mut all) = (&mut Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    for input in inputs {
        let trials = trials(input, each, random, scratch);
        if let Some(first) = trials.first() {
            println!("{:46}{:>6}  {}", input.name, first.ops, summary(&Vec::from_iter(&trials)));
        }
        all.extend(trials);
    }
    println!("all: {}", summary(&Vec::from_iter(&all)));
    let large = Vec::from_iter(all.iter().filter(|trial| trial.ops >= LARGE));
    if !large.is_empty() {
        println!("{LARGE} ops and more: {}", summary(&large));
    }
    if let Some(slowdown) = crate::geometric_mean(all.iter().filter_map(|trial| trial.slowdown)) {
        println!("II {slowdown:.2} of what it was");
    }
}

fn summary(trials: &[&Trial]) -> String {
    let count = |outcome| trials.iter().filter(|trial| trial.outcome == outcome).count();
    let (repaired, minimal) = (count("ok"), trials.iter().filter(|trial| trial.is_minimal).count());
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let moved = mean(trials.iter().filter_map(|trial| trial.moved).collect());
    let afresh = mean(trials.iter().filter_map(|trial| trial.moved_afresh).collect());
    let [search, whole] =
        [0, 1].map(|it| median(trials.iter().map(|trial| trial.seconds_afresh[it] / trial.seconds[it])));
    let times = trials.iter().map(|trial| 1e3 * trial.seconds[0]);
    format!(
        "{repaired} of {} repaired, {minimal} minimal, {} infeasible; {moved:.1} ops moved, {afresh:.1} afresh; median {:.0} ms, \
         longest {:.0} ms; {search:.1} times as fast as afresh, {whole:.1} as a whole command",
        trials.len(),
        count("infeasible"),
        median(times.clone()),
        times.fold(0.0, f64::max),
    )
}
