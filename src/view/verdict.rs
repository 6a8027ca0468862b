//! What the page says of its subject as a whole: the header, the loops' intervals, and whatever is wrong.

use loom_mapping::{Intervals, LoopInterval};
use loom_model::fabric::Body;
use loom_model::problem::TaskId;
use loom_model::{Certificate, Dataflow, Fabric, Liveness, Mapping, Problem, Refutation};
use serde::Serialize;

use super::Fact;
use super::netlist::owner;
use crate::system::Plan;

#[derive(Default, Serialize)]
pub(super) struct Verdict {
    title: String,
    status: Status,
    facts: Vec<Fact>,
    /// Violations, a proof's reason, or the doubt about progress.
    notes: Vec<Note>,
    intervals: Vec<LoopInterval>,
    /// Then the interval is a decision, and no estimate.
    is_scheduled: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Fabric,
    Verified,
    Illegal,
    Infeasible,
    Unproved,
}

#[derive(Default, Serialize)]
struct Note {
    label: &'static str,
    text: String,
    /// The ops and the blocks that a proof counts.
    ops: Vec<TaskId>,
    blocks: Vec<String>,
}

impl Note {
    fn new(label: &'static str, text: String) -> Self {
        Self { label, text, ..Self::default() }
    }
}

impl Verdict {
    pub(super) fn is_legal_mapping(&self) -> bool {
        self.status == Status::Verified
    }

    pub(super) fn of_fabric(fabric: &Fabric) -> Self {
        if let Some(system) = &fabric.system {
            let counts = [
                ("Cores", system.cores().count()),
                ("Modules", system.modules.len()),
                ("Memories", system.memories().count()),
                ("Links", system.links.len()),
            ];
            let facts = counts
                .into_iter()
                .map(|(label, number)| (label, number.to_string()))
                .chain([("ISA", system.cohort().to_string())]);
            return Self { title: fabric.name.clone(), facts: facts.collect(), ..Self::default() };
        }
        if let Some(device) = &fabric.device {
            let counts = [
                ("Columns", device.columns),
                ("Rows of cores", device.core_rows),
                ("Rows of memory tiles", device.memory_rows),
                ("Shims with a DMA", device.dma_columns.len() as u32),
            ];
            let facts = counts.map(|(label, number)| (label, number.to_string())).into();
            return Self { title: fabric.name.clone(), facts, ..Self::default() };
        }
        let count = |is_one: fn(&Body) -> bool| fabric.components.ids().filter(|&id| is_one(fabric.body(id))).count();
        let counts = [
            ("Spatial PEs", count(|it| matches!(it, Body::Pe(pe) if pe.temporal.is_none()))),
            ("Temporal PEs", count(|it| matches!(it, Body::Pe(pe) if pe.temporal.is_some()))),
            ("Memory ports", count(|it| matches!(it, Body::MemoryEngine(_)))),
            ("Switches", count(|it| matches!(it, Body::Switch(_)))),
            ("FIFOs", count(|it| matches!(it, Body::Fifo(_)))),
        ];
        let facts = counts.map(|(label, number)| (label, number.to_string())).into();
        Self { title: fabric.name.clone(), facts, ..Self::default() }
    }

    fn of_graph(graph: &Dataflow, fabric: &Fabric, status: Status) -> Self {
        let (title, facts) = (
            format!("{} on {}", graph.name, fabric.name),
            vec![(if graph.tasks.is_some() { "Tasks" } else { "Ops" }, graph.nodes.len().to_string())],
        );
        Self { title, status, facts, ..Self::default() }
    }

    pub(super) fn of_mapping(mapping: &Mapping) -> Self {
        let violations = mapping.violations();
        let status = if violations.is_empty() { Status::Verified } else { Status::Illegal };
        let mut verdict = Self::of_graph(&mapping.graph, &mapping.fabric, status);
        verdict.facts.push(("Links", mapping.links().to_string()));
        let has_tags =
            mapping.fabric.clock.is_none() && mapping.fabric.system.is_none() && mapping.fabric.device.is_none();
        verdict.facts.extend(has_tags.then(|| ("Tag bits", mapping.tag_width().to_string())));
        if !violations.is_empty() {
            verdict.facts.push(("Violations", violations.len().to_string()));
            verdict.notes = violations.iter().map(|it| Note::new(it.rule(), it.to_string())).collect();
            return verdict;
        } else if mapping.fabric.device.is_some() {
            let liveness = mapping.liveness();
            verdict.facts.push(("Streams in packets", mapping.ids.len().to_string()));
            verdict.facts.push(("Progress", <&str>::from(&liveness).replace('_', " ")));
            if let Liveness::NotEstablished(cause) = liveness {
                verdict.notes.push(Note::new("progress is not established", cause));
            }
            return verdict;
        } else if let Some(plan) = Plan::of(mapping) {
            verdict.facts.extend([
                ("Estimated makespan", plan.makespan.to_string()),
                ("Bound", plan.makespan_bound.to_string()),
            ]);
            return verdict;
        }
        let (Intervals { ii, ii_bound, loops, .. }, liveness) = (Intervals::of(mapping), mapping.liveness());
        let progress = <&str>::from(&liveness).replace('_', " ");
        verdict.facts.extend([
            (if mapping.fabric.clock.is_some() { "II" } else { "Estimated II" }, ii.to_string()),
            ("II bound", ii_bound.to_string()),
            ("Progress", progress),
        ]);
        if let (Liveness::NotEstablished(cause), false) = (liveness, mapping.graph.is_bare()) {
            verdict.notes.push(Note::new("progress is not established", cause));
        }
        Self { intervals: loops, is_scheduled: mapping.fabric.clock.is_some(), ..verdict }
    }

    pub(super) fn of_certificate(certificate: &Certificate, problem: &Problem) -> Self {
        let (status, note) = match certificate.check() {
            Err(flaw) => (Status::Unproved, Note::new("the certificate proves nothing", flaw.to_string())),
            Ok(reason) => {
                let mut note = Note::new("no mapping exists", reason);
                match &certificate.refutation {
                    Refutation::Hall { tasks } | Refutation::Regions { tasks, .. } => note.ops.clone_from(tasks),
                    Refutation::Cut { junctions } => {
                        note.blocks = junctions.iter().map(|&junction| owner(problem, junction).into()).collect();
                    }
                    Refutation::Island { task } => note.ops.push(*task),
                    Refutation::Lrat { .. } | Refutation::Interval { .. } | Refutation::Period => {}
                }
                (Status::Infeasible, note)
            }
        };
        Self { notes: vec![note], ..Self::of_graph(&certificate.graph, &certificate.fabric, status) }
    }
}
