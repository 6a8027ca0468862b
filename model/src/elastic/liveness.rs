//! Whether a legal mapping makes progress. docs/hardware.md gives the argument.

use petgraph::graphmap::DiGraphMap;

use super::circuit::Circuit;
use super::{Decisions, Elastic};
use crate::dataflow::Op;
use crate::fabric::ComponentId;

/// Whether every launch that finishes on the graph alone also finishes on the mapped fabric.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Liveness {
    Proved,
    /// Why a launch that reaches some op cannot finish.
    Refuted(String),
    /// Where the argument fails.
    NotEstablished(String),
}

impl Elastic<'_> {
    pub fn liveness(&self, decisions: &Decisions) -> Liveness {
        let of_tiles = self.liveness_of_tiles(&decisions.solution, &decisions.packets);
        if let Some(liveness) = of_tiles.or_else(|| self.liveness_of_system(&decisions.solution)) {
            return liveness;
        } else if self.problem.clocking.is_some() {
            return Liveness::Proved;
        } else if self.graph.is_bare() {
            return Liveness::NotEstablished("a bare graph has no firing rules".into());
        }
        let circuit = match self.circuit(decisions) {
            Ok(circuit) => circuit,
            Err(cause) => return Liveness::Refuted(cause),
        };
        if let Some(cause) =
            self.misfed_op(&circuit).or_else(|| self.starved_op(&circuit)).or_else(|| self.unlandable_net(&circuit))
        {
            return Liveness::Refuted(cause);
        }
        let unsealed = || {
            (!self.graph.is_sealed())
                .then(|| "the graph is not as the compiler left it, and may need deeper buffers".into())
        };
        let doubt = self.common_store(&circuit).or_else(|| self.ring_of_arbiters(&circuit)).or_else(unsealed);
        doubt.map_or(Liveness::Proved, Liveness::NotEstablished)
    }

    fn name(&self, component: ComponentId) -> &str {
        &self.fabric.components[component].name
    }

    /// The rules of a problem leave no room for this. It is checked since it is found another way: by tracing.
    fn misfed_op(&self, circuit: &Circuit) -> Option<String> {
        self.graph.nodes.iter().zip(circuit.actors.iter()).find_map(|(node, actor)| {
            let fed = actor.operands.iter().map(|queue| queue.map(|queue| circuit.queues[queue].net));
            let position = node.operands.iter().zip(fed).position(|(operand, net)| operand.port() != net)?;
            Some(format!("the configuration does not bring operand {position} of `{}` its net", node.name))
        })
    }

    /// An op that needs all its operands at once, when more of them are in one store than it has slots.
    fn starved_op(&self, circuit: &Circuit) -> Option<String> {
        let takes_turns =
            |op| matches!(op, Op::Carry(_) | Op::Invariant(_) | Op::Accumulate(..) | Op::Mux(_) | Op::Drain);
        let mut ops = self.graph.nodes.iter().zip(circuit.actors.iter()).filter(|(node, _)| !takes_turns(node.op));
        ops.find_map(|(node, actor)| {
            let pools = Vec::from_iter(actor.operands.iter().filter_map(|&queue| circuit.queues[queue?].pool));
            let (needed, slots) = pools
                .iter()
                .map(|pool| (pools.iter().filter(|it| *it == pool).count(), circuit.pools[*pool]))
                .find(|&(needed, slots)| needed > slots as usize)?;
            let (op, pe) = (&node.name, self.name(actor.component));
            Some(format!(
                "`{op}` can never fire: it needs {needed} operands at once, and their store in {pe} holds {slots}"
            ))
        })
    }

    /// A token that has to enter more queues of one store at once than that has slots.
    fn unlandable_net(&self, circuit: &Circuit) -> Option<String> {
        circuit.transfers.iter().find_map(|transfer| {
            let (queue, needed) = (&circuit.queues[transfer.to[0]], transfer.to.len());
            let slots = Some(circuit.pools[queue.pool?]).filter(|&slots| needed > slots as usize)?;
            let (net, pe) = (self.graph.net_name(queue.net), self.name(queue.component));
            Some(format!(
                "`{net}` can never enter {pe}: it needs {needed} slots at once, and their store holds {slots}"
            ))
        })
    }

    fn common_store(&self, circuit: &Circuit) -> Option<String> {
        let first = circuit.queues.iter().find(|queue| queue.pool.is_some())?;
        let (count, store) =
            (circuit.queues.iter().filter(|queue| queue.pool == first.pool).count(), self.name(first.component));
        Some(format!("{count} queues share the slots of {store}, so one can hold up another"))
    }

    /// With no buffer between them, each of a ring of arbiters could grant a token that the next refuses.
    fn ring_of_arbiters(&self, circuit: &Circuit) -> Option<String> {
        let steps = circuit.transfers.iter().flat_map(|transfer| transfer.claims.windows(2));
        let order = DiGraphMap::<_, ()>::from_edges(steps.map(|pair| (pair[0].arbiter, pair[1].arbiter)));
        let arbiter = petgraph::algo::toposort(&order, None).err()?.node_id();
        Some(format!(
            "{} is on a ring of temporal switches with no buffer",
            self.name(circuit.arbiters[arbiter].component)
        ))
    }
}
