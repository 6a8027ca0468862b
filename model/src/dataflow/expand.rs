//! Rewriting a graph for hardware that lacks some of its ops. The rules are in `plainer`; this file chooses among them.

use std::collections::{HashMap, HashSet, VecDeque};

use super::plainer::{RULES, Rule};
use super::{Dataflow, Node, NodeId, Op, Operand, Port};
use crate::{Id, free_name};

/// A graph's nodes, followed by those that stand in for some of them.
struct Expansion<'a> {
    nodes: Vec<Node>,
    can_run: &'a dyn Fn(&Node) -> bool,
    /// The rules that are being applied, outermost first. None is applied again to the same op inside itself.
    open: Vec<(usize, Op)>,
    /// The nodes that were replaced, each with the ports that give its results now.
    replaced: Vec<(NodeId, Vec<Port>)>,
}

/// The nodes that a rule makes in place of one.
pub(super) struct Fragment<'a> {
    nodes: &'a mut Vec<Node>,
    old: &'a Node,
}

impl Dataflow {
    /// The graph with plainer ops in place of each node that cannot run, where all of those can.
    ///
    /// It gives the same tokens. If this graph completes with one slot on each edge, so does that one.
    #[doc(hidden)]
    pub fn expanded(&self, can_run: impl Fn(&Node) -> bool) -> Self {
        let mut expansion =
            Expansion { nodes: self.nodes.to_vec(), can_run: &can_run, open: Vec::new(), replaced: Vec::new() };
        let mut order = Vec::new();
        for id in self.nodes.ids() {
            let first_new = expansion.nodes.len();
            expansion.make_runnable(id);
            order.extend([id].into_iter().chain((first_new..expansion.nodes.len()).map(NodeId::new)));
        }
        if expansion.replaced.is_empty() {
            return self.clone();
        }
        let graph = Self { nodes: expansion.finish(order, self.nodes.len()).into(), seal: None, ..self.clone() };
        if self.is_sealed() { graph.sealed() } else { graph }
    }
}

impl Expansion<'_> {
    /// Says whether the node, or what now stands for it, can run. If not, nothing has changed.
    fn make_runnable(&mut self, id: NodeId) -> bool {
        let old = self.nodes[id.index()].clone();
        (self.can_run)(&old)
            || RULES.iter().enumerate().any(|(number, &rule)| {
                if self.open.contains(&(number, old.op)) {
                    return false;
                }
                self.open.push((number, old.op));
                let is_done = self.apply(rule, id, &old);
                self.open.pop();
                is_done
            })
    }

    fn apply(&mut self, rule: Rule, id: NodeId, old: &Node) -> bool {
        let (first_new, replaced) = (self.nodes.len(), self.replaced.len());
        let results = rule(&mut Fragment { nodes: &mut self.nodes, old }, old.op, &old.operands);
        if let Some(results) = results
            && (first_new..self.nodes.len()).all(|new| self.make_runnable(NodeId::new(new)))
        {
            self.replaced.push((id, results));
            return true;
        }
        self.nodes.truncate(first_new);
        self.replaced.truncate(replaced);
        false
    }

    /// The nodes that are left, in this order. The first `named` have their final names already.
    fn finish(self, mut order: Vec<NodeId>, named: usize) -> Vec<Node> {
        let replaced = HashMap::<_, _>::from_iter(self.replaced);
        order.retain(|id| !replaced.contains_key(id));
        let new_id: HashMap<_, _> = order.iter().enumerate().map(|(at, &id)| (id, NodeId::new(at))).collect();
        let kept = order.iter().filter(|id| id.index() < named).map(|id| &self.nodes[id.index()]);
        let mut taken: HashSet<_> = kept.flat_map(|node| names(&node.name, node.op)).collect();

        let finished = |id: NodeId| {
            let mut node = self.nodes[id.index()].clone();
            for operand in &mut node.operands {
                if let Operand::Wire(port) | Operand::Triggered(port, _) = operand {
                    while let Some(results) = replaced.get(&port.0) {
                        *port = results[usize::from(port.1)];
                    }
                    port.0 = new_id[&port.0];
                }
            }
            if id.index() >= named {
                node.name = free_name(&node.name, "", |name| names(name, node.op).all(|it| !taken.contains(&it)));
                taken.extend(names(&node.name, node.op));
            }
            node
        };
        order.iter().copied().map(finished).collect()
    }
}

/// A node's name, and those of its nets.
fn names(name: &str, op: Op) -> impl Iterator<Item = String> {
    op.results().into_iter().map(|(_, suffix)| suffix).chain([""]).map(move |suffix| format!("{name}{suffix}"))
}

impl Fragment<'_> {
    /// Adds a node, and gives its first result.
    ///
    /// Where it would wait for no token, the old node's first wire triggers it. Rules leave that to happen only
    /// where the two have the same rate.
    pub(super) fn add(&mut self, op: Op, operands: &[Operand]) -> Port {
        let mut operands = operands.to_vec();
        for group in op.pacing_operands() {
            if let Operand::Immediate(immediate) = operands[group[0]]
                && group.iter().all(|&position| operands[position].port().is_none())
                && let Some(pace) = self.old.operands.iter().find_map(|operand| operand.port())
            {
                operands[group[0]] = Operand::Triggered(pace, immediate);
            }
        }
        let name = format!("{}_{}", self.old.name, op.opcode());
        self.push(Node { name, op, operands, array: None, ..self.old.clone() })
    }

    /// Adds the old node again, with other operands.
    pub(super) fn add_copy(&mut self, operands: Vec<Operand>) -> Port {
        self.push(Node { operands, ..self.old.clone() })
    }

    fn push(&mut self, node: Node) -> Port {
        self.nodes.push(node);
        Port(NodeId::new(self.nodes.len() - 1), 0)
    }

    /// Gives an operand that could not be made before its reader, since it closes a cycle.
    pub(super) fn set(&mut self, reader: Port, position: usize, port: Port) {
        self.nodes[reader.0.index()].operands[position] = Operand::Wire(port);
    }

    /// A port with one token before each run of a loop: an input of the nearest node that the phase depends on and
    /// that begins anew with it.
    pub(super) fn run_of(&self, phase: Operand) -> Option<Port> {
        let (mut open, mut seen) = (VecDeque::from_iter(phase.port()), HashSet::new());
        while let Some(port) = open.pop_front() {
            let Node { op, operands, .. } = &self.nodes[port.0.index()];
            let mut inputs = operands.iter().filter_map(|operand| operand.port());
            match op {
                Op::Stream(..) if port.1 == 1 && phase == Operand::Wire(port) => return inputs.next(),
                Op::Carry(_) | Op::Invariant(_) if operands[0] == phase => return operands[1].port(),
                _ => open.extend(inputs.filter(|&input| seen.insert(input))),
            }
        }
        None
    }
}
