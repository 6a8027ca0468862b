//! The static model of time: how many cycles an iteration of each loop takes, and what sets that.
//!
//! A loop is a timed marked graph. Its events are the firings of ops, and the pushes and pops of the queues on their
//! routes. Its interval is the greatest ratio of cycles to iterations around any cycle of events, or the number of its
//! tokens that take turns at one place, whichever is greater.

mod flow;
mod limits;
mod scheduled;

use loom_model::dataflow::{LoopId, NodeId};
use loom_model::timing::{Bounds, Events, Loop, hundredths, loops};
use loom_model::{Dataflow, Decisions, Elastic, Id, Mapping};
use serde::{Deserialize, Serialize};

pub(crate) use self::flow::Flow;
pub use self::limits::unmet_limits;

/// Cycles per iteration in the steady state, to two decimals.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Intervals {
    /// The model's estimate for the hottest innermost loop. It takes every branch as taken. A schedule's is exact.
    pub ii: f64,
    /// What no mapping of the graph on the fabric can beat in that loop.
    pub ii_bound: f64,
    /// Every loop, the hottest innermost one first.
    pub loops: Vec<LoopInterval>,
}

/// For a loop with others inside, these leave out the iterations of those.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LoopInterval {
    #[doc(hidden)]
    #[serde(skip)]
    pub id: Option<LoopId>,
    /// Its file and line.
    pub source: Option<String>,
    pub is_innermost: bool,
    /// Its iterations in a launch, by estimate: the weight that the search gives its interval.
    pub weight: f64,
    pub ii: f64,
    pub ii_bound: f64,
    pub limit: Limit,
    /// The ops that set the interval: in order around a cycle, or those that take turns.
    pub critical: Vec<String>,
    /// The same in words, with source lines.
    pub explanation: String,
}

/// What sets a loop's interval; or on a statically scheduled array, its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// It starts an iteration in every cycle.
    Nothing,
    /// A value that the next iteration needs.
    Recurrence,
    /// A short path that cannot hold its tokens for as long as a longer one takes.
    Buffers,
    /// Ops or nets that take turns.
    Sharing,
    /// The slots of an array's PEs.
    Ops,
    /// The slots of those that load and store.
    Memory,
    /// A value that an array cannot keep for as long as a longer path takes.
    Routing,
}

/// A loop's interval, and what sets it.
pub(crate) struct Estimate {
    pub(crate) ii: f64,
    limit: Limit,
    nodes: Vec<NodeId>,
    /// Where they take turns.
    place: Option<String>,
}

impl Intervals {
    /// The intervals of a legal mapping. A graph with no loop has 1 for both.
    pub fn of(mapping: &Mapping) -> Self {
        let (elastic, decisions) = mapping.decisions();
        Self::of_decisions(&elastic, &decisions)
    }

    /// The same, for a mapping that is lowered already.
    #[doc(hidden)]
    pub fn of_decisions(elastic: &Elastic, decisions: &Decisions) -> Self {
        if let Some(intervals) = Self::of_schedule(elastic, decisions) {
            return intervals;
        }
        let (graph, bounds) = (elastic.graph, Bounds::new(elastic));
        let flow = if graph.is_bare() { None } else { Flow::new(elastic, decisions) };
        let interval = |it: &Loop| {
            let estimate =
                flow.as_ref().map_or_else(|| bare_estimate(elastic, decisions, it), |flow| flow.estimate(it));
            LoopInterval {
                id: it.id,
                source: it.id.and_then(|id| Some(graph.loops[id].source.as_ref()?.to_string())),
                is_innermost: it.is_innermost,
                weight: it.weight,
                ii: hundredths(estimate.ii),
                // Where the estimate meets the plain bound, there is no delay on links to find.
                ii_bound: hundredths(match bounds.of(it) {
                    bound if bound < estimate.ii && it.is_innermost && !graph.is_bare() => bounds.with_transit(it),
                    bound => bound,
                }),
                limit: estimate.limit,
                critical: estimate.nodes.iter().map(|&node| graph.nodes[node].name.clone()).collect(),
                explanation: estimate.explain(graph),
            }
        };
        let mut loops = Vec::from_iter(loops(graph).iter().map(interval));
        loops.sort_by(|a, b| {
            b.is_innermost.cmp(&a.is_innermost).then(b.weight.total_cmp(&a.weight)).then(b.ii.total_cmp(&a.ii))
        });
        let (ii, ii_bound) = loops.first().map_or((1.0, 1.0), |hottest| (hottest.ii, hottest.ii_bound));
        Self { ii, ii_bound, loops }
    }
}

/// A bare graph says nothing of buffers, so only its recurrences count.
pub(crate) fn bare_estimate(
    elastic @ Elastic { graph, problem, .. }: &Elastic,
    decisions: &Decisions,
    it: &Loop,
) -> Estimate {
    let (solution, latencies) = (&decisions.solution, graph.nodes.filled(1));
    let events = it.events(
        graph,
        |_| 1,
        |edge| {
            let end = problem.sites[solution.placement[Id::new(edge.to.index())]?].input(0);
            let hops = solution.path_to(problem, elastic.net_of(edge.from)?, end);
            Some(hops.fold(edge.latency(graph, &latencies), |sum, hop| {
                sum.saturating_add(problem.resources[hop.resource].delay)
            }))
        },
    );
    Estimate::of_cycle(&events, graph, Limit::Recurrence)
}

impl Estimate {
    /// The first events are the graph's nodes.
    fn of_cycle(events: &Events, graph: &Dataflow, limit: Limit) -> Self {
        let cycle = events.slowest_cycle();
        let firings = cycle.arcs.iter().map(|&arc| events.arcs[arc].from).filter(|&event| event < graph.nodes.len());
        let mut nodes = Vec::from_iter(firings.map(NodeId::new));
        let first = (0..nodes.len()).min_by_key(|&position| nodes[position]).unwrap_or(0);
        nodes.rotate_left(first);
        Self {
            ii: cycle.ratio(),
            limit: if cycle.arcs.is_empty() { Limit::Nothing } else { limit },
            nodes,
            place: None,
        }
    }

    fn explain(&self, graph: &Dataflow) -> String {
        let mut last_line = None;
        let ops = Vec::from_iter(self.nodes.iter().map(|&node| &graph.nodes[node]).map(|node| match &node.source {
            Some(line) if last_line.replace(line) != Some(line) => format!("{} ({line})", node.name),
            _ => node.name.clone(),
        }));
        match self.limit {
            Limit::Nothing => "an iteration starts in every cycle".into(),
            Limit::Recurrence => format!("the recurrence {}", ops.join(" → ")),
            Limit::Buffers if ops.is_empty() => "a queue with too few slots".into(),
            Limit::Buffers => format!("too few slots on the paths among {}", ops.join(", ")),
            Limit::Sharing | Limit::Ops | Limit::Memory | Limit::Routing => {
                format!("{} taking turns at {}", ops.join(", "), self.place.as_deref().unwrap_or_default())
            }
        }
    }
}
