//! Which nodes, alone or together, each part can run.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;

use crate::dataflow::{NodeId, Op, Operand, Port, Readers};
use crate::fabric::{Body, Feed, Gate, MemoryEngine, Shape, Unit};
use crate::{Dataflow, Fabric, IdVec, fabric::PartId};

/// The steps that the search for one shape of several ops may take, and the fits that it may find.
const MAX_STEPS: usize = 1 << 21;
const MAX_FITS: usize = 1 << 16;
/// The cycles that a memory engine takes to index an address.
const INDEX_LATENCY: u32 = 1;

/// Nodes that take one seat together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Group {
    /// In ascending order.
    pub(crate) nodes: Vec<NodeId>,
    /// The operands that are fed inside the unit, each a node and a position.
    pub(crate) inside: BTreeSet<(NodeId, usize)>,
}

/// One way in which a part runs a group.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    /// Which of a PE's units.
    pub unit: usize,
    /// For each node. An access takes as long as its memory does.
    pub latencies: Vec<u32>,
    /// For each node, the cell of the unit that runs it.
    pub cells: Vec<usize>,
    /// For each cell, the input or output that it selects.
    pub selected: Vec<usize>,
    /// What each of the unit's inputs is given: an operand of a node.
    pub inputs: BTreeMap<u32, (NodeId, usize)>,
}

/// For each group, the parts that run it, each with its ways from the quickest on.
pub(crate) type Matches = BTreeMap<Group, BTreeMap<PartId, Vec<Way>>>;

struct Matcher<'a> {
    graph: &'a Dataflow,
    nets: &'a BTreeMap<Port, Readers>,
    by_op: IndexMap<Op, Vec<NodeId>>,
    has_given_up: Cell<bool>,
}

/// Also says whether some fusions were left out, there being too many to look for.
pub(super) fn matches(graph: &Dataflow, nets: &BTreeMap<Port, Readers>, fabric: &Fabric) -> (Matches, bool) {
    let mut matcher = Matcher { graph, nets, by_op: IndexMap::new(), has_given_up: Cell::new(false) };
    graph.nodes.entries().for_each(|(id, node)| matcher.by_op.entry(node.op).or_default().push(id));
    let (mut all, mut known) = (Matches::new(), HashMap::new());
    for (id, part) in fabric.parts.entries() {
        let mut add = |unit, found: &[(Group, Way)]| {
            for (group, way) in found {
                let ways = all.entry(group.clone()).or_default().entry(id).or_default();
                ways.push(Way { unit, ..way.clone() });
                ways.sort_by_key(|way| way.latencies.iter().sum::<u32>());
            }
        };
        match &part.body {
            Body::Pe(pe) => {
                for (number, unit) in pe.units.iter().enumerate() {
                    add(number, known.entry(unit).or_insert_with(|| matcher.of_unit(unit)));
                }
            }
            Body::MemoryEngine(engine) => add(0, &matcher.of_engine(engine)),
            Body::Host => {
                add(0, &Vec::from_iter(matcher.nodes(|op| matches!(op, Op::Start | Op::Finish(_))).map(alone)))
            }
            _ => {}
        }
    }
    (all, matcher.has_given_up.get())
}

fn alone(node: NodeId) -> (Group, Way) {
    (Group::of(node), Way { latencies: vec![1], ..Way::default() })
}

impl Group {
    pub(super) fn of(node: NodeId) -> Self {
        Self { nodes: vec![node], inside: BTreeSet::new() }
    }
}

/// The access that is the only reader of an `address`, where one port is enough for that op's operands.
pub(super) fn indexed_access(graph: &Dataflow, nets: &BTreeMap<Port, Readers>, address: NodeId) -> Option<NodeId> {
    let node = &graph.nodes[address];
    let &[(access, 0)] = &nets.get(&Port(address, 0)).filter(|_| matches!(node.op, Op::Address { .. }))?[..] else {
        return None;
    };
    let is_access = matches!(
        (graph.nodes[access].op, graph.nodes[access].operands[0]),
        (Op::Load(_) | Op::Store(_), Operand::Wire(_))
    );
    (is_access && node.operands.iter().filter_map(|operand| operand.port()).count() == 1).then_some(access)
}

/// The bits of its net that each operand of a node reads.
pub(super) fn operand_bits(graph: &Dataflow) -> IdVec<NodeId, Vec<u32>> {
    graph.nodes.map(|node| {
        let types = node.op.operand_types();
        let bits = |(at, operand): (usize, &Operand)| if let Operand::Wire(_) = operand { types[at].bits() } else { 0 };
        node.operands.iter().enumerate().map(bits).collect()
    })
}

impl Matcher<'_> {
    fn nodes(&self, is_wanted: impl Fn(Op) -> bool) -> impl Iterator<Item = NodeId> {
        self.by_op.iter().filter(move |(op, _)| is_wanted(**op)).flat_map(|(_, nodes)| nodes.iter().copied())
    }

    fn of_engine(&self, engine: &MemoryEngine) -> Vec<(Group, Way)> {
        let fits = |op| matches!(op, Op::Load(ty) | Op::Store(ty) if ty.bits() <= engine.data_bits);
        let indexed = self.nodes(|_| engine.indexed).filter_map(|address| {
            let access = indexed_access(self.graph, self.nets, address).filter(|&it| fits(self.graph.nodes[it].op))?;
            let nodes = vec![address.min(access), address.max(access)];
            Some((
                Group { nodes, inside: [(access, 0)].into() },
                Way { latencies: vec![INDEX_LATENCY; 2], ..Way::default() },
            ))
        });
        self.nodes(fits).map(alone).chain(indexed).collect()
    }

    fn of_unit(&self, unit: &Unit) -> Vec<(Group, Way)> {
        let mut found = Vec::new();
        for (shape, selected) in unit.shapes().iter().filter(|(shape, _)| shape.ops.len() == 1 || !self.graph.is_bare())
        {
            let runs = |cell: usize, op| matches!(&unit.cells[cell].gate, Gate::Op(datapath) if datapath.runs(op));
            let candidates =
                Vec::from_iter(shape.ops.iter().map(|&(cell, _)| Vec::from_iter(self.nodes(|op| runs(cell, op)))));
            Fit {
                matcher: self,
                unit,
                shape,
                selected,
                candidates: &candidates,
                chosen: Vec::new(),
                steps: 0,
                found: &mut found,
            }
            .extend();
        }
        found.sort();
        found.dedup_by(|later, first| later.0 == first.0);
        found
    }
}

/// A search for the ways in which one shape fits the graph.
struct Fit<'a> {
    matcher: &'a Matcher<'a>,
    unit: &'a Unit,
    shape: &'a Shape,
    selected: &'a [usize],
    candidates: &'a [Vec<NodeId>],
    /// For the first few datapaths, a node, and whether its two operands change places.
    chosen: Vec<(NodeId, bool)>,
    steps: usize,
    found: &'a mut Vec<(Group, Way)>,
}

impl Fit<'_> {
    fn extend(&mut self) {
        let Some(candidates) = self.candidates.get(self.chosen.len()) else { return self.record() };
        for &node in candidates {
            self.steps += 1;
            if self.candidates.len() > 1 && (self.steps > MAX_STEPS || self.found.len() > MAX_FITS) {
                return self.matcher.has_given_up.set(true);
            }
            let commutes = matches!(self.matcher.graph.nodes[node].op, Op::Binary(op, _) if op.commutes());
            for is_swapped in [false, true].into_iter().take(1 + usize::from(commutes)) {
                let is_new = self.chosen.iter().all(|&(earlier, _)| earlier != node);
                self.chosen.push((node, is_swapped));
                if is_new && self.operands_agree() {
                    self.extend();
                }
                self.chosen.pop();
            }
        }
    }

    /// Each operand of the chosen nodes, by node and position, with the input of its datapath that it would take.
    fn operands(&self) -> impl Iterator<Item = ((NodeId, usize), usize, usize)> {
        self.chosen.iter().enumerate().flat_map(|(op, &(node, is_swapped))| {
            let count = self.matcher.graph.nodes[node].operands.len();
            (0..count).map(move |position| ((node, position), op, if is_swapped { 1 - position } else { position }))
        })
    }

    /// The result of a chosen node that a datapath's output gives. A `gate` with several outputs has its value last.
    fn port(&self, cell: usize, output: u32) -> Option<Port> {
        let (_, &(node, _)) = self.shape.ops.iter().zip(&self.chosen).find(|((own, _), _)| *own == cell)?;
        let skipped = self.skipped_outputs(cell, node);
        Some(Port(node, output.checked_sub(skipped).map_or(u8::MAX, |result| result.min(u8::MAX.into()) as u8)))
    }

    fn skipped_outputs(&self, cell: usize, node: NodeId) -> u32 {
        let is_gate = matches!(self.matcher.graph.nodes[node].op, Op::Gate(_));
        if is_gate { (self.unit.cells[cell].outputs.len() as u32).saturating_sub(1) } else { 0 }
    }

    fn operands_agree(&self) -> bool {
        let (graph, mut on_input) = (self.matcher.graph, BTreeMap::new());
        let agrees = |((node, position), op, input): ((NodeId, usize), usize, usize)| {
            let (operand, (cell, feeds)) = (graph.nodes[node].operands[position], &self.shape.ops[op]);
            let Some(&feed) = feeds.get(input).filter(|_| !matches!(operand, Operand::Edge { .. })) else {
                return matches!(operand, Operand::Immediate(_) | Operand::Edge { .. });
            };
            let bits = graph.nodes[node].op.operand_types()[position].bits();
            self.unit.bits(self.unit.cells[*cell].inputs[input]).is_some_and(|width| width >= bits)
                && match feed {
                    Feed::Input(input) => *on_input.entry(input).or_insert(operand) == operand,
                    Feed::Result { cell, output } => match operand {
                        Operand::Wire(port) => self.port(cell, output).is_none_or(|given| given == port),
                        _ => false,
                    },
                }
        };
        let has_no_stray_feed = |(&(node, _), (_, feeds)): (&(NodeId, bool), &(usize, Vec<Feed>))| {
            let used = if graph.nodes[node].op == Op::Opaque { 0 } else { graph.nodes[node].operands.len() };
            feeds.iter().skip(used).all(|feed| matches!(feed, Feed::Input(_)))
        };
        self.chosen.iter().zip(&self.shape.ops).all(has_no_stray_feed) && self.operands().all(agrees)
    }

    /// Keeps the match if every result that is read elsewhere leaves the unit, whole.
    fn record(&mut self) {
        let is_inside =
            |&(_, op, input): &(_, usize, usize)| matches!(self.shape.ops[op].1.get(input), Some(Feed::Result { .. }));
        let inside = BTreeSet::from_iter(self.operands().filter(is_inside).map(|(operand, ..)| operand));
        let mut timed = Vec::new();
        for (&(node, _), &(cell, _)) in self.chosen.iter().zip(&self.shape.ops) {
            for (result, (ty, _)) in (0..).zip(self.matcher.graph.nodes[node].op.results()) {
                let Some(readers) = self.matcher.nets.get(&Port(node, result)) else { continue };
                let output = u32::from(result) + self.skipped_outputs(cell, node);
                let is_whole =
                    self.unit.cells[cell].outputs.get(output as usize).is_some_and(|&bits| bits >= ty.bits());
                let stays = readers.iter().all(|reader| inside.contains(reader));
                if !(is_whole && (stays || self.shape.exported.contains(&Feed::Result { cell, output }))) {
                    return;
                }
            }
            let Gate::Op(datapath) = &self.unit.cells[cell].gate else { return };
            timed.push((node, (datapath.latency, cell)));
        }
        timed.sort_unstable();
        let (nodes, (latencies, cells)) = timed.into_iter().unzip();
        let inputs = self.operands().filter_map(|(operand, op, input)| match self.shape.ops[op].1.get(input)? {
            Feed::Input(input) => Some((*input, operand)),
            Feed::Result { .. } => None,
        });
        let way = Way { unit: 0, latencies, cells, selected: self.selected.into(), inputs: inputs.collect() };
        self.found.push((Group { nodes, inside }, way));
    }
}
