//! `loom-system-run`, and what other commands say of systems.

use std::collections::BTreeSet;

use loom::system::{KernelProfile, Plan, Profile, SystemOptions};
use loom::{Mapping, Stop};
use loom_model::sample;
use serde_json::json;

use super::options::start;
use super::{Ending, Success};
use crate::arguments::{Engine, SystemRun};
use crate::report::Report;
use crate::summary::{self, count, counted};
use crate::terminal::Terminal;

const HOST_MODEL: &str = "the host-only build's LLVM instructions after -O1, 20 for a call into a library, at the host's speed; \
    the host waits for each launch, or for the last of a pipeline";
const NETWORK_MODEL: &str = "a task takes the longest of its simulated cycles with the latency of its loads, and the time that each \
    link and memory that it uses needs for all its bytes in that launch; loads that hit a core's cache cross no link";

pub(super) fn run(arguments: &SystemRun, stop: &Stop, terminal: &Terminal, report: &mut Report) -> Ending {
    let mut how = SystemOptions::default();
    (how.rtl, how.stop) = (matches!(arguments.engine, Engine::Rtl), start(&arguments.resources, stop)?);
    (how.emulator, how.arguments) = (arguments.emulator.clone(), arguments.arguments.clone());
    how.tools = super::rtl::tools(arguments.local_config.as_deref())?;

    let run = loom::system::run(&arguments.package, &how, terminal);
    report.set("matches_native", run.matches_native);
    report.set("exact", run.is_exact);
    report.set("kernels", &run.kernels);
    report.set("exit_code", run.exit_code());
    report.set("engines", &["dfg", "cgra", "rtl"][..2 + usize::from(how.rtl)]);
    report.set("system", &run.profile);
    report.set("basis", json!({"fabric_cycles": "simulated", "host": "modelled", "network": "modelled", "host_model": HOST_MODEL, "network_model": NETWORK_MODEL}));
    run.failure.clone().map_or(Ok(()), Err)?;

    let on_the_host = run.kernels.iter().filter(|kernel| kernel.reason.is_some());
    on_the_host
        .flat_map(|kernel| summary::of_kernel(kernel, Some(loom::EngineKind::Cgra)).into_iter().take(1))
        .for_each(|line| terminal.say(&line));
    run.profile.iter().flat_map(of_profile).for_each(|line| terminal.say(&line));
    let engines = if how.rtl { "the dfg, cgra and rtl engines" } else { "the dfg and cgra engines" };
    let ending = run
        .status
        .filter(|it| !it.success())
        .map(|status| format!("; both builds ended with {status}"))
        .unwrap_or_default();
    let ending =
        if run.is_exact { ending } else { format!(", but for the rounding of totals and library functions{ending}") };
    let message = match run.kernels.iter().any(|kernel| kernel.launches > 0) {
        true => format!("{engines}, each launch replayed alone, and the host-only build all agree{ending}"),
        false => format!("no launch was simulated; the host-only build agrees{ending}"),
    };
    terminal.say(&message);
    Ok(Success { message, exit_code: run.exit_code().unwrap_or(0) as u8 })
}

/// A few by name, each once, and more by their number.
fn of_cores(cores: &[String]) -> String {
    let distinct = BTreeSet::from_iter(cores);
    if distinct.len() > 4 { counted(distinct.len(), "core") } else { sample(distinct) }
}

fn of_profile(profile: &Profile) -> Vec<String> {
    let kernel = |KernelProfile { name, cores, launches, fabric_cycles, cycles, bottleneck, .. }: &KernelProfile| {
        let (launches, bound) =
            (count(*launches as usize, "launch", "launches"), bottleneck.map(|it| format!("; bound by {it}")));
        format!(
            "{name} on {}: {launches}, {fabric_cycles} cycles simulated, {cycles} modelled{}",
            of_cores(cores),
            bound.unwrap_or_default()
        )
    };
    let Profile {
        cycles, host_cycles, host_only_cycles, speedup, bottleneck, compute_occupancy, memory_occupancy, ..
    } = profile;
    let percent = |share: f64| (100.0 * share).round();
    let link = profile.links.first().map(|it| format!(", {} {}%", it.name, percent(it.occupancy))).unwrap_or_default();
    let whole = format!(
        "modelled: {cycles} cycles, {host_cycles} of them on the host, against {host_only_cycles} host-only: a speed-up of {:.2}\n  \
         bound by {bottleneck}; from the first launch to the last, cores are {}% busy, memory {}%{link}",
        speedup.unwrap_or(1.0),
        percent(*compute_occupancy),
        percent(*memory_occupancy)
    );
    profile.kernels.iter().map(kernel).chain([whole]).collect()
}

/// Describes a legal mapping on a system.
pub(crate) fn of_mapping(mapping: &Mapping, plan: &Plan, report: &mut Report) -> String {
    report.set("links", mapping.links());
    report.set("progress", <&str>::from(&mapping.liveness()));
    report.set("identity", report.is_wanted().then(|| mapping.identity()));
    report.set("optimal", plan.makespan == plan.makespan_bound);
    report.set_each(plan);
    format!(
        "{}: {} on {}, verified; {}",
        mapping.graph.name,
        counted(mapping.graph.nodes.len(), "task"),
        mapping.fabric.name,
        of_plan(plan)
    )
}

pub(crate) fn of_plan(Plan { makespan, makespan_bound, kernels, arrays, channels, .. }: &Plan) -> String {
    let kernels = kernels.iter().map(|it| format!("{} on {}", it.name, of_cores(&it.cores)));
    let channels =
        channels.iter().map(|(name, cores)| format!("channel {name} from {} to {}", cores[0], sample(&cores[1..])));
    let homes = BTreeSet::from_iter(arrays.values()).into_iter();
    let arrays =
        homes.map(|home| format!("{} in {home}", sample(arrays.iter().filter(|it| it.1 == home).map(|it| it.0))));
    format!(
        "estimated makespan {makespan} cycles, bound {makespan_bound}{}",
        summary::listed(kernels.chain(channels).chain(arrays))
    )
}
