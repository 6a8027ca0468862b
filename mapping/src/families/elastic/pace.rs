//! A kernel's loops as a [`Pace`], which is all that the shared search learns of them.

use loom_model::problem::{Covered, TaskId};
use loom_model::timing::{Bounds, Events, Loop};
use loom_model::{Elastic, Id};
use petgraph::graphmap::DiGraphMap;

use crate::search::pace::{Connection, Pace, Recurrences};

/// The hops that all the cycles of a launch are worth.
const WORTH: f64 = 60.0;
/// The most that one cycle is worth. Stronger springs would freeze before the annealer has explored.
const STRONGEST: f64 = 8.0;

pub(super) fn pace(elastic: &Elastic, bounds: &Bounds, loops: &[Loop], covered: &Covered) -> Pace {
    let mut pace = Pace::idle(&covered.problem);
    pace.loops = loops.iter().map(|it| recurrences(elastic, bounds, it, covered)).collect();
    let intervals =
        loops.iter().zip(&pace.loops).map(|(it, own)| own.events.slowest_cycle().ratio().max(bounds.of(it)));
    let intervals = Vec::from_iter(intervals);
    let total: f64 = loops.iter().zip(&intervals).map(|(it, interval)| it.weight * interval).sum();
    for ((it, own), interval) in loops.iter().zip(&mut pace.loops).zip(intervals) {
        let worth = WORTH * it.weight / total;
        own.worth = worth.min(STRONGEST);
        for node in &it.nodes {
            let heat = &mut pace.task_heat[covered.task_of[TaskId::new(node.index())]];
            *heat = heat.max(worth / interval);
        }
        for net in it.edges.iter().filter(|edge| edge.is_own).filter_map(|edge| elastic.net_of(edge.from)) {
            pace.net_heat[net] = pace.net_heat[net].max(worth / interval);
        }
    }
    pace
}

fn recurrences(elastic: &Elastic, bounds: &Bounds, it: &Loop, covered: &Covered) -> Recurrences {
    let graph = elastic.graph;
    let all = it.events(graph, |node| bounds.latencies[node], |edge| Some(edge.latency(graph, &bounds.latencies)));
    let mut component = vec![0; all.count];
    let arcs = DiGraphMap::<usize, ()>::from_edges(all.arcs.iter().map(|arc| (arc.from, arc.to)));
    for (number, events) in petgraph::algo::kosaraju_scc(&arcs).into_iter().enumerate() {
        events.into_iter().for_each(|event| component[event] = number);
    }
    let mut recurrences = Recurrences { worth: 0.0, events: Events::new(all.count), routed: Vec::new() };
    for (index, &arc) in all.arcs.iter().enumerate().filter(|(_, arc)| component[arc.from] == component[arc.to]) {
        let connection = it.edges.get(index).and_then(|edge| {
            let (net, sink) = (elastic.net_of(edge.from)?, covered.task_of[TaskId::new(edge.to.index())]);
            covered.problem.nets[net].sinks.iter().any(|it| it.task == sink).then_some(Connection { net, sink })
        });
        recurrences.routed.extend(connection.map(|connection| (recurrences.events.arcs.len(), connection)));
        recurrences.events.arcs.push(arc);
    }
    recurrences
}
