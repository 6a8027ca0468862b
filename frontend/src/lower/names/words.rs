//! The source's words for nodes and loops. Each depends only on what is near the node in the graph.

use std::collections::{HashSet, VecDeque};

use loom_model::dataflow::{Immediate, LoopId, NodeId, Op, Operand, Port, Readers, Type};
use loom_model::{Dataflow, IdVec};

/// How many ops away a word is looked for.
const REACH: usize = 32;

pub(super) struct Words<'a> {
    graph: &'a Dataflow,
    variables: IdVec<NodeId, Option<String>>,
    readers: IdVec<NodeId, Readers>,
    /// What each node's readers call its value: its variable or array, or else the nearest that it is made from.
    leads: IdVec<NodeId, Option<String>>,
    /// The variable that each loop counts or tests.
    counters: IdVec<LoopId, Option<String>>,
    /// The first array that each loop stores to; or else the first total that it gathers, or array that it loads.
    products: IdVec<LoopId, Option<String>>,
}

/// The operands that say what an op works on, the most telling first. A condition or a phase is not among them.
fn data(op: Op) -> &'static [usize] {
    match op {
        Op::Start | Op::Finish(_) | Op::Stream(..) | Op::Opaque => &[],
        Op::Load(_) | Op::Store(_) | Op::Address { .. } | Op::Unary(..) | Op::Cast(..) => &[0],
        Op::Invariant(_) | Op::Repeat(_) | Op::Gate(_) | Op::Demux(_) | Op::Drain | Op::Constant(_) => &[1],
        Op::Carry(_) | Op::Accumulate(..) | Op::Mux(_) => &[2, 1],
        Op::Select(_) => &[1, 2],
        Op::Binary(..) | Op::Compare(..) | Op::Sync => &[0, 1],
    }
}

fn is_access(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Store(_))
}

impl<'a> Words<'a> {
    pub(super) fn new(graph: &'a Dataflow, variables: IdVec<NodeId, Option<String>>) -> Self {
        let mut readers = graph.nodes.filled(Readers::new());
        graph.nets().into_iter().for_each(|(Port(node, _), more)| readers[node].extend(more));
        let (leads, counters, products) = Default::default();
        let mut words = Self { graph, variables, readers, leads, counters, products };

        words.leads = graph.nodes.ids().map(|id| words.variables[id].clone().or_else(|| words.array(id))).collect();
        for _ in 0..REACH {
            let unnamed = graph.nodes.ids().filter(|&node| words.leads[node].is_none());
            let found = Vec::from_iter(unnamed.filter_map(|node| Some((node, words.read_by(node).next()?))));
            found.into_iter().for_each(|(node, lead)| words.leads[node] = Some(lead));
        }
        words.counters = graph.loops.ids().map(|id| words.counter(id)).collect();
        words.products = graph.loops.ids().map(|id| words.product(id)).collect();
        words
    }

    /// What the node is about. Counters are used again from loop to loop, so a label always goes with its loop's.
    pub(super) fn subject(&self, node: NodeId) -> Vec<String> {
        let mut words = self.own_words(node);
        for id in self.loops_around(node) {
            if self.counters[id].as_ref().is_some_and(|counter| words.contains(counter)) {
                words.extend(self.graph.loops[id].label.clone().filter(|label| !words.contains(label)));
            }
        }
        words
    }

    fn own_words(&self, node: NodeId) -> Vec<String> {
        let (op, operands) = (self.graph.nodes[node].op, &self.graph.nodes[node].operands);
        let word = match (op, &self.variables[node]) {
            (Op::Start | Op::Finish(_), _) => return Vec::new(),
            (Op::Load(_) | Op::Store(_), _) => self.accessed(node),
            (_, Some(variable)) => Some(variable.clone()),
            (Op::Address { .. }, _) => self.access(node).and_then(|access| self.accessed(access)),
            (Op::Stream(..), _) => self.loop_product(node),
            // It paces an arm, and is not to be taken for the steering of what the condition reads.
            (Op::Gate(_) | Op::Demux(_), _) if operands[0] == operands[1] => {
                return self.leads[node].clone().into_iter().chain(["test".into()]).collect();
            }
            _ if let Some(combination) = self.combination_behind(node) => {
                let mut words = Vec::from_iter(self.read_by(combination));
                words.dedup();
                return words;
            }
            _ => None,
        };
        let word = word.or_else(|| self.leads[node].clone()).or_else(|| self.operand(node, 0));
        let steers_order = op.results()[0].0 == Type::None && !matches!(op, Op::Store(_) | Op::Drain | Op::Sync);
        word.or_else(|| self.destination(node)).into_iter().chain(steers_order.then(|| "done".into())).collect()
    }

    /// The op of two values, and of no variable, that the node is or that it only steers or converts.
    fn combination_behind(&self, node: NodeId) -> Option<NodeId> {
        let source = |&node: &NodeId| match self.graph.nodes[node].op {
            op @ (Op::Invariant(_) | Op::Repeat(_) | Op::Gate(_) | Op::Demux(_) | Op::Cast(..)) => {
                let Operand::Wire(port) = self.graph.nodes[node].operands[data(op)[0]] else { return None };
                Some(port.0).filter(|_| op.results()[0].0 != Type::None)
            }
            _ => None,
        };
        let unnamed = |&node: &NodeId| self.variables[node].is_none() && self.leads[node].is_some();
        let combines = |op| matches!(op, Op::Binary(..) | Op::Compare(..) | Op::Select(_) | Op::Sync);
        std::iter::successors(Some(node), source).take_while(unnamed).find(|&it| combines(self.graph.nodes[it].op))
    }

    /// The label or else the counter of a loop around the node, the innermost being 0.
    pub(super) fn enclosing_loop(&self, node: NodeId, depth: usize) -> Option<String> {
        let id = self.loops_around(node).nth(depth)?;
        self.graph.loops[id].label.clone().or_else(|| self.counters[id].clone())
    }

    pub(super) fn loop_product(&self, node: NodeId) -> Option<String> {
        self.products[self.graph.nodes[node].in_loop?].clone()
    }

    /// The index of an address, or of an access's.
    pub(super) fn subscript(&self, node: NodeId) -> Option<String> {
        self.operand(self.address(node)?, 1)
    }

    /// The constant in a subscript, as in `plus1`. It counts elements where it can.
    pub(super) fn offset(&self, node: NodeId) -> Option<String> {
        let address = self.address(node)?;
        let Operand::Immediate(Immediate::Literal(bytes @ 1..)) = self.graph.nodes[address].operands[2] else {
            return None;
        };
        let size = match self.access(node).map(|access| self.graph.nodes[access].op) {
            Some(Op::Load(ty) | Op::Store(ty)) => ty.bytes().max(1) as u64,
            _ => 1,
        };
        let (sign, bytes) = (if (bytes as i64) < 0 { "minus" } else { "plus" }, (bytes as i64).unsigned_abs());
        Some(if bytes.is_multiple_of(size) { format!("{sign}{}", bytes / size) } else { format!("{sign}{bytes}b") })
    }

    pub(super) fn operand(&self, node: NodeId, position: usize) -> Option<String> {
        match *self.graph.nodes[node].operands.get(position)? {
            Operand::Immediate(Immediate::Argument(index)) | Operand::Triggered(_, Immediate::Argument(index)) => {
                Some(self.graph.parameters.get(index as usize)?.name.clone())
            }
            // An ordering token is about the array, whatever variable the loaded value goes to.
            Operand::Wire(Port(load, 1)) if is_access(self.graph.nodes[load].op) => self.accessed(load),
            Operand::Wire(Port(source, _)) => self.leads[source].clone(),
            _ => None,
        }
    }

    /// Whether an `address` is for a `load` or a `store`.
    pub(super) fn reader_opcode(&self, node: NodeId) -> Option<String> {
        let is_address = matches!(self.graph.nodes[node].op, Op::Address { .. });
        self.access(node).filter(|_| is_address).map(|access| self.graph.nodes[access].op.opcode().into())
    }

    /// The first variable or array that the node's value goes to, by way of the first reader each time.
    pub(super) fn destination(&self, node: NodeId) -> Option<String> {
        let onward = std::iter::successors(Some(node), |&node| Some(self.readers[node].first()?.0));
        let word = |(step, at): (usize, NodeId)| match self.graph.nodes[at].op {
            Op::Load(_) if step == 0 => self.variables[at].clone(),
            Op::Load(_) if self.access(node) == Some(at) => self.variables[at].clone(),
            _ if step == 0 => None,
            op if is_access(op) => self.accessed(at),
            _ => self.variables[at].clone(),
        };
        onward.take(REACH).enumerate().find_map(word)
    }

    fn read_by(&self, node: NodeId) -> impl Iterator<Item = String> {
        data(self.graph.nodes[node].op).iter().filter_map(move |&position| self.operand(node, position))
    }

    fn array(&self, node: NodeId) -> Option<String> {
        Some(self.graph.parameters[self.graph.nodes[node].array? as usize].name.clone())
    }

    /// The array of a load or a store, or else the pointer that it goes through.
    fn accessed(&self, access: NodeId) -> Option<String> {
        self.array(access).or_else(|| self.leads[self.graph.nodes[access].operands[0].port()?.0].clone())
    }

    /// The node itself if it is a load or a store, or else the first that it is the address of.
    fn access(&self, node: NodeId) -> Option<NodeId> {
        let located = self.readers[node].iter().filter(|(_, position)| *position == 0).map(|&(reader, _)| reader);
        [node].into_iter().chain(located).find(|&it| is_access(self.graph.nodes[it].op))
    }

    /// The node itself if it is an `address`, or else the one that it loads or stores at.
    fn address(&self, node: NodeId) -> Option<NodeId> {
        let it = &self.graph.nodes[node];
        let address = if is_access(it.op) { it.operands[0].port()?.0 } else { node };
        matches!(self.graph.nodes[address].op, Op::Address { .. }).then_some(address)
    }

    pub(super) fn loops_around(&self, node: NodeId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.graph.nodes[node].in_loop, |&id| self.graph.loops[id].parent)
    }

    /// The variable of the `stream` or `carry` that is nearest behind the loop's phase.
    fn counter(&self, id: LoopId) -> Option<String> {
        let nodes = &self.graph.nodes;
        let is_own = |node: &NodeId| nodes[*node].in_loop == Some(id);
        let phase = nodes.ids().filter(is_own).find_map(|node| match nodes[node].op {
            Op::Stream(..) => Some(node),
            Op::Carry(_) | Op::Invariant(_) | Op::Repeat(_) => Some(nodes[node].operands[0].port()?.0),
            _ => None,
        });
        let (mut open, mut seen) = (VecDeque::from_iter(phase), HashSet::new());
        while let Some(node) = open.pop_front() {
            if matches!(nodes[node].op, Op::Stream(..) | Op::Carry(_)) && self.variables[node].is_some() {
                return self.variables[node].clone();
            }
            let inputs = nodes[node].operands.iter().filter_map(|operand| Some(operand.port()?.0));
            open.extend(inputs.filter(|input| is_own(input) && seen.insert(*input)));
        }
        None
    }

    fn product(&self, id: LoopId) -> Option<String> {
        let inside = self.graph.nodes.ids().filter(|&node| self.loops_around(node).any(|it| it == id));
        let ranked = inside.filter_map(|node| match self.graph.nodes[node].op {
            Op::Store(_) => Some((0, self.accessed(node)?)),
            Op::Accumulate(..) | Op::Carry(_) if self.variables[node] != self.counters[id] => {
                Some((1, self.variables[node].clone()?))
            }
            Op::Load(_) => Some((2, self.accessed(node)?)),
            _ => None,
        });
        ranked.min_by_key(|&(rank, _)| rank).map(|(_, word)| word)
    }
}
