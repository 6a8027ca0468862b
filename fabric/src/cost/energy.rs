//! Energy: what a simulation counted, at the table's prices, and the power that the whole area draws meanwhile.

use std::collections::BTreeMap;

use loom_model::circuit::Circuit;
use loom_model::dataflow::{Op, Port};
use loom_model::{Dataflow, Fabric};
use serde::{Deserialize, Serialize};

use super::Costs;
use crate::rtl::operator::{Function, Instruction};

/// Counts that no table has a part in, so that another table needs no new simulation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Activity {
    /// An operator, a width, and its firings.
    ops: Vec<(String, u32, u64)>,
    /// Bits that are written to registers and queues, that cross switches, and that go to or from each kind of memory.
    buffered: u64,
    switched: u64,
    local: u64,
    external: u64,
}

impl Activity {
    /// `counts` has the firings of each node, and then the moves of each transfer.
    pub fn new(graph: &Dataflow, fabric: &Fabric, circuit: &Circuit, counts: &[u64]) -> Self {
        let (mut activity, mut ops) = (Self::default(), BTreeMap::<_, u64>::new());
        let (firings, moves) = counts.split_at(graph.nodes.len());
        for ((node, actor), &count) in graph.nodes.iter().zip(circuit.actors.iter()).zip(firings) {
            let types = node.op.operand_types().into_iter().chain(node.op.results().into_iter().map(|(ty, _)| ty));
            let bits = types.map(|ty| ty.bits()).max().unwrap_or(0);
            activity.buffered += count * u64::from(bits);
            match (node.op, actor.memory.and_then(|memory| fabric.memories[memory].local_bytes)) {
                (Op::Load(ty) | Op::Store(ty), Some(_)) => activity.local += count * u64::from(ty.bits()),
                (Op::Load(ty) | Op::Store(ty), None) => activity.external += count * u64::from(ty.bits()),
                (op, _) => {
                    *ops.entry((Instruction::of(op).map_or(Function::Pass, |it| it.function).to_string(), bits))
                        .or_default() += count
                }
            }
        }
        for (transfer, &count) in circuit.transfers.iter().zip(moves) {
            let Port(node, result) = circuit.queues[transfer.from].net;
            // With its valid and ready.
            let bits = count * u64::from(graph.nodes[node].op.results()[usize::from(result)].0.bits() + 2);
            activity.switched += bits;
            activity.buffered += bits * transfer.to.len() as u64;
        }
        Self { ops: ops.into_iter().map(|((operator, bits), count)| (operator, bits, count)).collect(), ..activity }
    }
}

impl Costs {
    /// In microjoules.
    pub fn active_energy(&self, Activity { ops, buffered, switched, local, external }: &Activity) -> f64 {
        let of_op = |(operator, bits, count): &(String, u32, u64)| {
            let (entry, scale) = self.datapath(operator, *bits);
            entry.energy.0 * scale * *count as f64
        };
        let bits = [
            (buffered, self.register.energy),
            (switched, self.crosspoint.energy),
            (local, self.ram.energy),
            (external, self.external_bit),
        ];
        ops.iter().map(of_op).chain(bits.map(|(&count, price)| count as f64 * price.0)).sum::<f64>() / 1e6
    }

    /// In microjoules, for square millimetres and microseconds.
    pub fn idle_energy(&self, area: f64, time: f64) -> f64 {
        self.idle_power.0 * area * time / 1e6
    }
}
