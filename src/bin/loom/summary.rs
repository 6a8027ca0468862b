//! Results in a line or two, and their figures in the report.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;

use loom::{Changes, EngineKind, Fabric, Intervals, KernelRun, Limit, Liveness, Mapping, UnmetWish, Violation};
use loom_model::fabric::Body;
use loom_model::sample;
use loom_model::system::System;
use loom_model::tiles::Device;

use crate::report::Report;

/// The lines of a list that are shown. The report has them all.
const SHOWN: usize = 12;

/// Describes a legal mapping.
pub(crate) fn of_mapping(mapping: &Mapping, report: &mut Report) -> String {
    if let Some(plan) = loom::system::Plan::of(mapping) {
        return crate::commands::system::of_mapping(mapping, &plan, report);
    } else if mapping.fabric.device.is_some() {
        return crate::commands::tiles::of_mapping(mapping, report);
    }
    let (elastic, decisions) = mapping.decisions();
    let Intervals { ii, ii_bound, loops, .. } = Intervals::of_decisions(&elastic, &decisions);
    let liveness = elastic.liveness(&decisions);
    report.set("links", mapping.links());
    report.set("ii", ii);
    report.set("ii_bound", ii_bound);
    report.set("loops", &loops);
    report.set("tag_width", mapping.tag_width());
    report.set("progress", <&str>::from(&liveness));
    report.set("identity", report.is_wanted().then(|| mapping.identity()));

    let (graph, links) = (&mapping.graph, counted(mapping.links(), "link"));
    let (ops, fabric) = (counted(graph.nodes.len(), "op"), &mapping.fabric.name);
    if let Some(only) = loops.first().filter(|_| mapping.fabric.clock.is_some()) {
        report.set("optimal", ii == ii_bound);
        report.set("bound_by", only.limit);
        let place = only.source.as_ref().map(|line| format!(", the loop at {line}")).unwrap_or_default();
        let standing = if ii == ii_bound { "which is optimal".into() } else { format!("bound {ii_bound}") };
        let (name, cause) = (&graph.name, &only.explanation);
        return format!(
            "{name}{place}: {ops} and {links} on {fabric}, verified; II {ii}, {standing}\n  bound set by {cause}"
        );
    }
    let tags = Some(mapping.tag_width() as usize)
        .filter(|&bits| bits > 0)
        .map(|bits| format!(", {}", counted(bits, "tag bit")));
    let limit = loops
        .first()
        .filter(|hottest| hottest.limit != Limit::Nothing)
        .map(|it| format!("\n  set by {}", it.explanation));
    let doubt = match liveness {
        Liveness::NotEstablished(cause) if !graph.is_bare() => {
            Some(format!("\n  progress is not established: {cause}"))
        }
        _ => None,
    };
    let [tags, limit, doubt] = [tags, limit, doubt].map(Option::unwrap_or_default);
    format!(
        "{}: {ops} and {links} on {fabric}{tags}, verified; estimated II {ii}, bound {ii_bound}{limit}{doubt}",
        graph.name
    )
}

/// Lines to follow the description of a mapping.
pub(crate) fn of_wishes(unmet: &[UnmetWish], report: &mut Report) -> String {
    report.set("unmet", unmet);
    listed(
        unmet.iter().map(|UnmetWish { clause, weight, state, .. }| {
            format!("{clause}, of weight {weight}, is not met: {state}")
        }),
    )
}

/// `before` is the old mapping's interval or makespan, if that was legal.
pub(crate) fn of_changes(changes: &Changes, is_minimal: bool, before: Option<f64>, report: &mut Report) -> String {
    let Changes { moved, placed, rerouted, retagged, reconfigured, retimed, buffers, renamed, .. } = changes;
    report.set("moved_ops", moved.len());
    report.set("rerouted_nets", rerouted.len());
    report.set("retagged_nets", retagged.len());
    report.set("minimal", is_minimal);
    let (key, figure, [op, ops]) = match (report.has("makespan"), report.has("optimal")) {
        (true, _) => ("makespan", "estimated makespan", ["task", "tasks"]),
        (_, is_scheduled) => ("ii", if is_scheduled { "II" } else { "estimated II" }, ["op", "ops"]),
    };
    report.set(&format!("{key}_before"), before);
    report.set("changes", changes);

    let counts = [(moved.len(), "moved", op, ops), (rerouted.len(), "rerouted", "net", "nets")].into_iter();
    let rarer = [
        (retagged.len(), "retagged", "net", "nets"),
        (retimed.len(), "retimed", "op", "ops"),
        (placed.len(), "placed", op, ops),
        (*buffers, "switched", "FIFO", "FIFOs"),
    ];
    let counts = counts.chain(rarer.into_iter().filter(|it| it.0 > 0));
    let counts = Vec::from_iter(counts.map(|(number, verb, one, many)| format!("{verb} {}", count(number, one, many))));
    let cost = before.zip(report.number(key)).map(|(before, after)| match before == after {
        true => format!("; the {figure} stays {after}"),
        false => format!("; the {figure} goes from {before} to {after}"),
    });
    let moves = moved
        .iter()
        .chain(placed)
        .map(|it| format!("`{}`: {} → {} ({})", it.op, it.from.as_deref().unwrap_or("nowhere"), it.to, it.why));
    let routes = rerouted
        .iter()
        .map(|it| format!("net `{}`: {} → {} ({})", it.net, it.links_before, counted(it.links, "link"), it.why));
    let others = [
        ("retagged", sample(retagged)),
        ("retimed", sample(retimed)),
        ("reconfigured", sample(reconfigured)),
        ("recognised", sample(renamed.iter().map(|(old, new)| format!("{old} as {new}")))),
    ];
    let others = others.into_iter().filter(|it| !it.1.is_empty()).map(|(verb, names)| format!("{verb} {names}"));
    let proof = if is_minimal { "proved minimal" } else { "not proved minimal" };
    format!(
        "{}: {proof}{}{}{}{}",
        counts.join(", "),
        cost.unwrap_or_default(),
        listed(moves),
        listed(routes),
        listed(others)
    )
}

pub(crate) fn of_hot_spots(spots: &[Violation], report: &mut Report) -> Option<String> {
    report.set("hot_spots", Vec::from_iter(spots.iter().map(ToString::to_string)));
    (!spots.is_empty())
        .then(|| format!("{}:{}", counted(spots.len(), "hot spot"), listed(spots.iter().map(ToString::to_string))))
}

/// Each on an indented line of its own.
pub(crate) fn listed(mut lines: impl Iterator<Item = String>) -> String {
    let shown = String::from_iter(lines.by_ref().take(SHOWN).map(|line| format!("\n  {line}")));
    match lines.count() {
        0 => shown,
        rest => format!("{shown}\n  and {rest} more"),
    }
}

pub(crate) fn of_fabric(fabric: &Fabric, report: &mut Report) -> String {
    if let Some(system) = &fabric.system {
        return of_system(fabric, system, report);
    }
    if let Some(device) = &fabric.device {
        return of_tile_array(fabric, device, report);
    }
    let mut counts = BTreeMap::<_, usize>::new();
    for id in fabric.components.ids() {
        let kind = match fabric.body(id) {
            Body::Pe(pe) if pe.temporal.is_none() => (0, "spatial_pes", "spatial PE", "spatial PEs"),
            Body::Pe(_) => (1, "temporal_pes", "temporal PE", "temporal PEs"),
            Body::MemoryEngine(_) => (2, "memory_engines", "memory engine", "memory engines"),
            Body::Switch(_) => (3, "switches", "switch", "switches"),
            Body::Fifo(_) => (4, "fifos", "FIFO", "FIFOs"),
            Body::Boundary(_) => (5, "boundaries", "boundary", "boundaries"),
            Body::Host => continue,
        };
        *counts.entry(kind).or_default() += 1;
    }
    let identity = fabric.identity();
    report.set("identity", identity);
    report.set("components", BTreeMap::from_iter(counts.iter().map(|(kind, number)| (kind.1, number))));
    let words = counts.iter().map(|(&(.., one, many), &number)| count(number, one, many));
    format!("{}: {}; {identity}", fabric.name, Vec::from_iter(words).join(", "))
}

fn of_system(fabric: &Fabric, system: &System, report: &mut Report) -> String {
    let cores = Vec::from_iter(system.modules.iter().rev().map(|module| of_fabric(module, report)));
    let counts = [system.cores().count(), system.memories().count(), system.links.len()];
    of_fabric(system.first_core(), report);
    report.set("system", serde_json::json!({"identity": fabric.identity(), "cores": counts[0], "memories": counts[1], "links": counts[2]}));
    let sizes =
        [counted(counts[0], "core"), count(counts[1], "memory", "memories"), counted(counts[2], "link")].join(", ");
    format!("{}: a system of {sizes}, all {}{}", fabric.name, system.cohort(), listed(cores.into_iter().rev()))
}

fn of_tile_array(fabric: &Fabric, device: &Device, report: &mut Report) -> String {
    let [columns, cores, memories] = [device.columns, device.core_rows, device.memory_rows].map(|it| it as usize);
    report.set("identity", fabric.identity());
    report.set("device", device);
    let counts =
        [(columns * cores, "core"), (columns * memories, "memory tile"), (device.dma_columns.len(), "shim DMA")];
    let counts = counts.map(|(number, noun)| counted(number, noun)).join(", ");
    format!("{}: a tile array of {}, with {counts}", fabric.name, counted(columns, "column"))
}

/// A line for the kernel, and one for each of its parts on the fabric. With no engine, it has only been built.
pub(crate) fn of_kernel(kernel: &KernelRun, engine: Option<EngineKind>) -> Vec<String> {
    let KernelRun { name, ops, launches, cycles, fabric, links, parts, .. } = kernel;
    if let Some(reason) = &kernel.reason {
        let verb = if engine.is_some() { "ran" } else { "runs" };
        let on_fabric = parts.iter().filter(|part| part.accelerated);
        let split =
            kernel.accelerated.then(|| format!(", but for {} split off", counted(on_fabric.clone().count(), "loop")));
        let head = format!("{name}: {verb} on the host{}: {reason}", split.unwrap_or_default());
        return [head].into_iter().chain(on_fabric.flat_map(|part| of_kernel(part, engine))).collect();
    }
    let mapping = fabric
        .as_ref()
        .zip(*links)
        .map(|(fabric, links)| format!(" and {} on {fabric}, verified", counted(links, "link")));
    let launches = count(*launches as usize, "launch", "launches");
    let models =
        Some(&kernel.black_boxes).filter(|it| !it.is_empty()).map(|it| format!("; black boxes: {}", it.join(", ")));
    let usage = engine.map(|engine| match (kernel.rtl_cycles, models.unwrap_or_default()) {
        (Some(own), models) if own == *cycles => {
            format!("; {launches}, {cycles} cycles on both the rtl and the cgra engine{models}")
        }
        (Some(own), models) => {
            format!("; {launches}, {own} cycles on the rtl engine with stalls, and {cycles} on the cgra engine{models}")
        }
        (None, _) => format!("; {launches}, {cycles} cycles on the {engine} engine"),
    });
    vec![format!("{name}: {ops} ops{}{}", mapping.as_deref().unwrap_or(", not mapped"), usage.unwrap_or_default())]
}

pub(crate) fn of_program(run: &loom::Run) -> String {
    let verdict = match run.kernels.iter().map(|kernel| kernel.launches).sum() {
        0_u64 => "no launch was simulated",
        _ => "every launch matches native execution",
    };
    let place = run.ended_while.as_ref().map(|activity| format!(", while {activity}")).unwrap_or_default();
    match run.status.map(|status| (status.code(), status.signal())) {
        Some((_, Some(signal))) => {
            let name = signal_hook::low_level::signal_name(signal).map_or(format!("signal {signal}"), Into::into);
            format!("the program itself crashed with {name}{place}; until then, {verdict}")
        }
        Some((Some(code @ 1..), _)) => format!("{verdict}; the program exited with status {code}"),
        _ => verdict.into(),
    }
}

pub(crate) fn counted(number: usize, noun: &str) -> String {
    count(number, noun, &format!("{noun}s"))
}

pub(crate) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
