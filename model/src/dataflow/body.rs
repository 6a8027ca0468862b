//! One iteration of a kernel's hottest innermost loop, if-converted, as a bare graph for a statically scheduled array.
//!
//! Such an array has no tokens. So steering disappears, a branch's ops always run, its accesses take a predicate, and
//! memory tokens become orders. What comes before the loop, and after it, is left out.

use std::collections::{BTreeSet, HashMap};

use super::{Dataflow, Immediate, Loop, LoopId, Node, NodeId, Op, Operand, Port, Type};
use crate::{IdVec, free_name, timing};

/// Where an operand's value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// It is the same in every iteration.
    Immediate,
    /// No hardware has to supply it.
    Nothing,
    Result(Port),
}

/// A condition, and the value under which something runs.
type Guard = (Port, u8);

struct Converter<'a> {
    kernel: &'a Dataflow,
    inner: Option<LoopId>,
    nodes: IdVec<NodeId, Node>,
    made: HashMap<Port, NodeId>,
    predicates: HashMap<Guard, Option<NodeId>>,
}

impl Dataflow {
    /// Of a kernel with no loop, it is the whole.
    #[doc(hidden)]
    pub fn loop_body(&self) -> Self {
        let innermost = timing::loops(self).into_iter().filter(|it| it.is_innermost);
        let inner = innermost.min_by(|a, b| b.weight.total_cmp(&a.weight)).and_then(|it| it.id);
        let (nodes, made, predicates) = Default::default();
        let mut converter = Converter { kernel: self, inner, nodes, made, predicates };
        let kept =
            Vec::from_iter(self.nodes.ids().filter(|&id| converter.is_inside(id) && is_computed(self.nodes[id].op)));
        kept.iter().for_each(|&id| converter.declare(id));
        kept.iter().for_each(|&id| converter.connect(id));
        let mut nodes = without_needless_phis(converter.nodes);
        if nodes.is_empty() {
            nodes.push(Node::new("nop", Op::Opaque, Vec::new()));
        }
        let nest = Vec::from_iter(std::iter::successors(inner, |&id| self.loops[id].parent));
        let mut loops = IdVec::<LoopId, Loop>::default();
        nest.iter().rev().fold(None, |parent, &id| Some(loops.push(Loop { parent, ..self.loops[id].clone() })));
        Self { name: self.name.clone(), loops, nodes, origin: Some(self.identity().to_string()), ..Self::default() }
    }
}

fn is_computed(op: Op) -> bool {
    match op {
        Op::Carry(ty) | Op::Mux(ty) => ty != Type::None,
        Op::Invariant(_) | Op::Repeat(_) | Op::Gate(_) | Op::Demux(_) | Op::Constant(_) => false,
        Op::Start | Op::Finish(_) | Op::Drain | Op::Sync => false,
        _ => true,
    }
}

fn edge(from: NodeId, distance: u32) -> Operand {
    Operand::Edge { from, distance, latency: 1, input: None }
}

impl Converter<'_> {
    fn is_inside(&self, node: NodeId) -> bool {
        self.kernel.nodes[node].in_loop == self.inner
    }

    fn add(&mut self, like: NodeId, suffix: &str, label: &str, operands: Vec<Operand>) -> NodeId {
        let Node { name, source, .. } = &self.kernel.nodes[like];
        let name = free_name(&format!("{name}{suffix}"), "", |name| self.nodes.iter().all(|it| it.name != *name));
        self.nodes.push(Node {
            label: Some(label.into()),
            source: source.clone(),
            ..Node::new(name, Op::Opaque, operands)
        })
    }

    /// A counter becomes an addition and the test that ends the loop.
    fn declare(&mut self, id: NodeId) {
        let op = self.kernel.nodes[id].op;
        let label = match op {
            Op::Stream(..) => "add",
            Op::Carry(_) => PHI,
            Op::Mux(_) => "select",
            Op::Accumulate(step, ty) => Op::Binary(step, ty).opcode(),
            _ => op.opcode(),
        };
        let made = self.add(id, "", label, Vec::new());
        self.made.insert(Port(id, 0), made);
        if matches!(op, Op::Stream(..)) {
            let test = self.add(id, ".phase", "cmp", vec![edge(made, 0)]);
            self.made.insert(Port(id, 1), test);
        }
    }

    fn connect(&mut self, id: NodeId) {
        let (Node { op, operands, .. }, made) = (&self.kernel.nodes[id], self.made[&Port(id, 0)]);
        let (mut edges, values) = match op {
            Op::Stream(..) | Op::Accumulate(..) => (vec![edge(made, 1)], &operands[2..]),
            Op::Carry(_) => (Vec::new(), &operands[2..]),
            Op::Load(_) | Op::Store(_) => (Vec::new(), &operands[..operands.len() - 1]),
            _ => (Vec::new(), &operands[..]),
        };
        let mut has_immediate = false;
        for &operand in values {
            match self.source(operand) {
                Source::Result(port) => edges.push(edge(self.made[&port], matches!(op, Op::Carry(_)).into())),
                Source::Immediate if std::mem::replace(&mut has_immediate, true) => {
                    edges.push(edge(self.add(id, ".const", "const", Vec::new()), 0));
                }
                Source::Immediate | Source::Nothing => {}
            }
        }
        if let (Op::Load(_) | Op::Store(_), Some(&token)) = (op, operands.last()) {
            edges.extend(self.guard(id).and_then(|guard| self.predicate(guard)).map(|it| edge(it, 0)));
            self.nodes[made].after = self.accesses_before(token);
        }
        self.nodes[made].operands = edges;
    }

    /// Steering only passes values on, and a kernel's graph has no ring of it that a carry does not break.
    fn source(&self, mut operand: Operand) -> Source {
        for _ in self.kernel.nodes.ids() {
            let port = match operand {
                Operand::Immediate(Immediate::Literal(0)) | Operand::Triggered(_, Immediate::Literal(0)) => break,
                Operand::Wire(port) if self.is_inside(port.0) => port,
                _ => return Source::Immediate,
            };
            match &self.kernel.nodes[port.0] {
                _ if self.made.contains_key(&port) => return Source::Result(port),
                Node { op: Op::Gate(_) | Op::Demux(_), operands, .. } => operand = operands[1],
                _ => return Source::Immediate,
            }
        }
        Source::Nothing
    }

    /// The innermost condition under which a node runs. All of its operands come at one rate, so any tells.
    fn guard(&self, mut id: NodeId) -> Option<Guard> {
        for _ in self.kernel.nodes.ids() {
            let Port(from, result) = self.kernel.nodes[id].operands.iter().find_map(|operand| operand.port())?;
            let node = Some(&self.kernel.nodes[from]).filter(|_| self.is_inside(from))?;
            let is_counted = |phase: Port| matches!(self.kernel.nodes[phase.0].op, Op::Stream(..));
            match (node.op, node.operands.first().and_then(|it| it.port())) {
                (Op::Demux(_), Some(condition)) => return Some((condition, result)),
                (Op::Gate(_) | Op::Repeat(_), Some(phase)) => return (!is_counted(phase)).then_some((phase, 1)),
                (Op::Stream(..) | Op::Carry(_) | Op::Invariant(_) | Op::Accumulate(..), _) => return None,
                _ => id = from,
            }
        }
        None
    }

    /// A predicate can be inverted where it is read, so only nested conditions take an op.
    fn predicate(&mut self, guard @ (condition, _): Guard) -> Option<NodeId> {
        if let Some(&known) = self.predicates.get(&guard) {
            return known;
        }
        self.predicates.insert(guard, None);
        let own = if let Source::Result(port) = self.source(Operand::Wire(condition)) {
            Some(self.made[&port])
        } else {
            None
        };
        let outer = self.guard(condition.0).and_then(|outer| self.predicate(outer));
        let both = own.zip(outer).map(|(a, b)| self.add(condition.0, ".and", "and", vec![edge(a, 0), edge(b, 0)]));
        *self.predicates.entry(guard).insert_entry(both.or(own).or(outer)).get()
    }

    /// Those that a token waits for, each with the iterations between.
    fn accesses_before(&self, token: Operand) -> Vec<(NodeId, u32)> {
        let (mut open, mut seen, mut found) = (vec![(token, 0)], BTreeSet::new(), BTreeSet::new());
        while let Some((token, distance)) = open.pop() {
            let Some(Port(from, _)) = token.port().filter(|it| self.is_inside(it.0) && seen.insert((it.0, distance)))
            else {
                continue;
            };
            let Node { op, operands, .. } = &self.kernel.nodes[from];
            match op {
                Op::Load(_) | Op::Store(_) => _ = found.insert((self.made[&Port(from, 0)], distance)),
                Op::Carry(Type::None) if distance == 0 => open.push((operands[2], 1)),
                Op::Sync => open.extend(operands.iter().map(|&it| (it, distance))),
                Op::Gate(_) | Op::Demux(_) | Op::Mux(Type::None) => {
                    open.extend(operands[1..].iter().map(|&it| (it, distance)))
                }
                _ => {}
            }
        }
        found.into_iter().collect()
    }
}

const PHI: &str = "phi";

/// An op that leads to a carried value reads the last one straight from its producer. Any other may fire after that has
/// been overwritten, and keeps the copy that a phi makes.
fn without_needless_phis(mut nodes: IdVec<NodeId, Node>) -> IdVec<NodeId, Node> {
    let is_phi = nodes.map(|node| node.label.as_deref() == Some(PHI));
    for phi in nodes.ids().filter(|&id| is_phi[id]) {
        let &[carried @ Operand::Edge { from: next, .. }] = &nodes[phi].operands[..] else { continue };
        let (mut open, mut earlier) = (vec![next], BTreeSet::new());
        while let Some(node) = open.pop() {
            let producers = nodes[node].operands.iter().filter(|it| matches!(it, Operand::Edge { distance: 0, .. }));
            open.extend(producers.filter_map(|it| Some(it.port()?.0)).filter(|_| !earlier.contains(&node)));
            earlier.insert(node);
        }
        for node in earlier {
            nodes[node].operands.iter_mut().filter(|it| **it == edge(phi, 0)).for_each(|operand| *operand = carried);
        }
    }
    let read = BTreeSet::from_iter(nodes.iter().flat_map(|node| &node.operands).filter_map(|it| Some(it.port()?.0)));
    let kept = Vec::from_iter(nodes.ids().filter(|id| !is_phi[*id] || read.contains(id)));
    let renumbered = |id: &mut NodeId| *id = crate::Id::new(kept.partition_point(|it| it < id));
    let mut nodes: IdVec<NodeId, Node> = kept.iter().map(|&id| nodes[id].clone()).collect();
    for node in nodes.iter_mut() {
        node.after.iter_mut().for_each(|(earlier, _)| renumbered(earlier));
        for operand in &mut node.operands {
            if let Operand::Edge { from, .. } = operand {
                renumbered(from);
            }
        }
    }
    nodes
}
