//! Results in a line or two, and their figures in the report.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;

use loom::{EngineKind, Fabric, Intervals, KernelRun, Limit, Liveness, Mapping};
use loom_model::fabric::Body;

use crate::report::Report;

/// Describes a legal mapping.
pub(crate) fn of_mapping(mapping: &Mapping, report: &mut Report) -> String {
    let (Intervals { ii, ii_bound, loops, .. }, liveness) = (Intervals::of(mapping), mapping.liveness());
    report.set("links", mapping.links());
    report.set("ii", ii);
    report.set("ii_bound", ii_bound);
    report.set("loops", &loops);
    report.set("tag_width", mapping.tag_width());
    report.set("progress", <&str>::from(&liveness));
    report.set("identity", mapping.identity());

    let (graph, links) = (&mapping.graph, count(mapping.links(), "link", "links"));
    let tags = Some(mapping.tag_width() as usize)
        .filter(|&bits| bits > 0)
        .map(|bits| format!(", {}", count(bits, "tag bit", "tag bits")));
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
    let (ops, fabric) = (count(graph.nodes.len(), "op", "ops"), &mapping.fabric.name);
    format!(
        "{}: {ops} and {links} on {fabric}{tags}, verified; estimated II {ii}, bound {ii_bound}{limit}{doubt}",
        graph.name
    )
}

pub(crate) fn of_fabric(fabric: &Fabric, report: &mut Report) -> String {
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

pub(crate) fn of_kernel(
    KernelRun { name, reason, ops, launches, cycles, fabric, links, .. }: &KernelRun,
    engine: EngineKind,
) -> String {
    if let Some(reason) = reason {
        return format!("{name}: ran on the host: {reason}");
    }
    let mapping = fabric
        .as_ref()
        .zip(*links)
        .map(|(fabric, links)| format!(" and {} on {fabric}, verified", count(links, "link", "links")));
    let launches = count(*launches as usize, "launch", "launches");
    format!(
        "{name}: {ops} ops{}; {launches}, {cycles} cycles on the {engine} engine",
        mapping.as_deref().unwrap_or(", not mapped")
    )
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

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
