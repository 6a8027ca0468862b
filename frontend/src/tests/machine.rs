//! Running a graph on terms, with one slot on each edge.
//!
//! An opaque node with no operands is a source of given tokens, and one with an operand collects what arrives.

use std::collections::{BTreeMap, VecDeque};

use loom_model::dataflow::{Binary, Immediate, NodeId, Op, Operand, Port, Type};
use loom_model::{Dataflow, IdVec};
use loom_solvers::smt::ast::{Ast, BV, Bool};

use super::follows;
use crate::bit_vector;

/// Far more than any run here takes, unless a wrong graph never stops.
const MAX_FIRINGS: usize = 1000;

pub(super) struct Machine<'a> {
    graph: &'a Dataflow,
    /// A node whose selector or phase they leave open never fires.
    premises: &'a [Bool],
    queues: IdVec<NodeId, Vec<VecDeque<BV>>>,
    /// What each node holds during a run of its loop.
    held: IdVec<NodeId, Vec<BV>>,
}

pub(super) struct Run {
    /// What reached each collector and `finish`.
    pub(super) outputs: Vec<Vec<BV>>,
    /// Whether no token is left, and no op is within a loop.
    pub(super) is_finished: bool,
}

struct Firing {
    takes: Vec<usize>,
    gives: Vec<(u8, BV)>,
    holds: Vec<BV>,
}

pub(super) fn token() -> BV {
    BV::from_u64(0, 1)
}

impl<'a> Machine<'a> {
    /// `None` if the graph does not stop.
    pub(super) fn run(graph: &'a Dataflow, sources: &BTreeMap<NodeId, Vec<BV>>, premises: &'a [Bool]) -> Option<Run> {
        let queues = graph.nodes.map(|node| vec![VecDeque::new(); node.operands.len()]);
        let mut machine = Self { graph, premises, queues, held: graph.nodes.filled(Vec::new()) };
        let nets = graph.nets();
        let readers = |node, result| nets.get(&Port(node, result)).into_iter().flatten().copied();
        for (&source, tokens) in sources {
            readers(source, 0).for_each(|(reader, position)| machine.queues[reader][position] = tokens.clone().into());
        }
        let is_collector = |id: NodeId| matches!(graph.nodes[id].op, Op::Opaque | Op::Finish(_));
        for _ in 0..MAX_FIRINGS {
            let has_room =
                |id, result| readers(id, result).all(|(it, at)| is_collector(it) || machine.queues[it][at].is_empty());
            let mut firings = graph.nodes.ids().filter_map(|id| Some((id, machine.firing(id)?)));
            let Some((id, firing)) = firings.find(|(id, it)| it.gives.iter().all(|&(result, _)| has_room(*id, result)))
            else {
                let inner = || graph.nodes.ids().filter(|&id| !is_collector(id));
                let is_finished =
                    inner().all(|id| machine.held[id].is_empty() && machine.queues[id].iter().all(VecDeque::is_empty));
                let outputs =
                    graph.nodes.ids().filter(|&id| is_collector(id)).filter_map(|id| machine.queues[id].last());
                return Some(Run { outputs: outputs.map(|queue| queue.clone().into()).collect(), is_finished });
            };
            firing.takes.into_iter().for_each(|position| drop(machine.queues[id][position].pop_front()));
            for (result, value) in firing.gives {
                readers(id, result).for_each(|(reader, at)| machine.queues[reader][at].push_back(value.clone()));
            }
            machine.held[id] = firing.holds;
        }
        None
    }

    fn operand(&self, id: NodeId, position: usize) -> Option<BV> {
        let node = &self.graph.nodes[id];
        let ty = node.op.operand_types()[position];
        let arrived = self.queues[id][position].front();
        let value = |immediate| match immediate {
            Immediate::Literal(bits) => BV::from_u64(bits, ty.bits().max(1)),
            Immediate::Argument(index) => BV::new_const(format!("argument{index}"), ty.bits()),
        };
        let value = match node.operands[position] {
            Operand::Immediate(immediate) => value(immediate),
            Operand::Triggered(_, immediate) => arrived.map(|_| value(immediate))?,
            _ => arrived?.clone(),
        };
        Some(if ty == Type::None { token() } else { value })
    }

    fn decide(&self, flag: &BV) -> Option<bool> {
        let literal = flag.simplify().as_u64().map(|bit| bit == 1);
        let find = |holds: &dyn Fn(&Bool) -> bool| [true, false].into_iter().find(|&it| holds(&flag.eq(u64::from(it))));
        literal.or_else(|| find(&|it| self.premises.contains(it))).or_else(|| find(&|it| follows(self.premises, it)))
    }

    /// The rules of docs/dataflow.md.
    fn firing(&self, id: NodeId) -> Option<Firing> {
        let (op, held) = (self.graph.nodes[id].op, &self.held[id]);
        let mut takes = Vec::new();
        let mut take = |position| {
            takes.push(position);
            self.operand(id, position)
        };
        let one = |value: BV| vec![(0, value)];
        let (gives, holds) = match op {
            Op::Opaque | Op::Start | Op::Finish(_) => return None,
            Op::Stream(predicate, ty) => {
                let [index, limit, step] = match &held[..] {
                    [] => [take(0)?, take(1)?, take(2)?],
                    _ => [0, 1, 2].map(|position| held[position].clone()),
                };
                let phase = self.decide(&bit_vector(Op::Compare(predicate, ty), &[index.clone(), limit.clone()])?)?;
                let next = bit_vector(Op::Binary(Binary::Add, ty), &[index.clone(), step.clone()])?;
                let gives = vec![(1, BV::from_u64(phase.into(), 1)), (if phase { 0 } else { 2 }, index)];
                (gives, if phase { vec![next, limit, step] } else { vec![] })
            }
            Op::Carry(_) | Op::Invariant(_) if held.is_empty() => {
                let first = take(1)?;
                (one(first.clone()), vec![first])
            }
            Op::Carry(_) | Op::Invariant(_) | Op::Repeat(_) | Op::Accumulate(..) | Op::Drain => {
                let phase = take(0)?;
                let value = if op == Op::Drain { token() } else { held.first().cloned().or_else(|| take(1))? };
                match (op, self.decide(&phase)?) {
                    (Op::Carry(_), true) => (one(take(2)?), vec![value]),
                    (Op::Accumulate(op, ty), true) => {
                        (vec![], vec![bit_vector(Op::Binary(op, ty), &[value, take(2)?])?])
                    }
                    (Op::Drain, true) => (vec![], vec![take(1)?]),
                    (_, true) => (one(value.clone()), vec![value]),
                    (Op::Accumulate(..) | Op::Drain, false) => (one(value), vec![]),
                    (_, false) => (vec![], vec![]),
                }
            }
            Op::Gate(_) | Op::Demux(_) => match (take(1)?, self.decide(&take(0)?)?, op) {
                (value, lane, Op::Demux(_)) => (vec![(lane.into(), value)], vec![]),
                (value, is_open, _) => (if is_open { one(value) } else { vec![] }, vec![]),
            },
            Op::Mux(_) => {
                let lane = 1 + usize::from(self.decide(&take(0)?)?);
                (one(take(lane)?), vec![])
            }
            Op::Sync | Op::Constant(_) => (one(take(0).and(take(1))?), vec![]),
            _ => {
                let operands = (0..op.operand_types().len()).map(take).collect::<Option<Vec<_>>>()?;
                (one(bit_vector(op, &operands)?), vec![])
            }
        };
        Some(Firing { takes, gives, holds })
    }
}
