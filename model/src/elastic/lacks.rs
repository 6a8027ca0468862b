//! Ops that the fabric has no site for: spelling them out in plainer ones, or saying what they need.

use std::collections::{BTreeSet, HashMap};

use super::matching::Group;
use super::{Elastic, clocking, node, task};
use crate::dataflow::{Node, NodeId, Op};
use crate::fabric::Opcode;
use crate::problem::TaskId;
use crate::{Dataflow, Id};

impl Elastic<'_> {
    /// The graph with plainer ops in place of each that no part can run, and of `surplus`; or none if nothing changes.
    /// With a clock, a kernel becomes the body of its loop.
    pub fn expanded(&self, surplus: Option<TaskId>) -> Option<Dataflow> {
        if self.fabric.clock.is_some() && !self.graph.is_bare() {
            return Some(self.graph.loop_body());
        }
        let stays = |&(id, _): &(NodeId, &Node)| {
            Some(task(id)) != surplus && !self.problem.sites_in_any_cover(task(id)).is_empty()
        };
        if self.graph.is_bare() || self.graph.nodes.entries().all(|node| stays(&node)) {
            return None;
        }
        let known = HashMap::<_, _>::from_iter(
            self.graph.nodes.entries().map(|it| ((it.1.name.as_str(), it.1.op), stays(&it))),
        );
        let graph = self.graph.expanded(|node| {
            known.get(&(&node.name, node.op)).copied().unwrap_or_else(|| self.fabric.has_datapath_for(node.op))
        });
        let origin = self.graph.origin.clone().or_else(|| Some(self.graph.identity().to_string()));
        let is_gone = |old: &&Node| !graph.nodes.iter().any(|it| it.name == old.name && it.op == old.op);
        let gone = surplus.map(|it| &self.graph.nodes[node(it)]).filter(is_gone).map(|old| old.name.clone());
        let surplus = graph.surplus.iter().cloned().chain(gone).collect();
        (graph != *self.graph).then_some(Dataflow { origin, surplus, ..graph })
    }

    /// What the fabric would need in order to run a task, if it has no site for it.
    pub fn lacking(&self, task: TaskId) -> Option<String> {
        let id = NodeId::new(task.index());
        let node = self.graph.nodes.get(id).filter(|_| self.problem.sites_in_any_cover(task).is_empty())?;
        if self.fabric.system.is_some() {
            return Some(format!("`{}` has a mapping on no module of the system", node.name));
        } else if self.fabric.device.is_some() {
            return Some(self.unsuited(task).join("; "));
        }
        let [inputs, outputs] =
            self.outside_ends(&Group::of(id)).map(|ends| BTreeSet::from_iter(ends.iter().map(|it| it.0)).len());
        let types = node.op.operand_types().into_iter().chain(node.op.results().into_iter().map(|(ty, _)| ty));
        let (place, bits) =
            (node.source.as_ref().map(|line| format!(" at {line}")), types.map(|ty| ty.bits()).max().unwrap_or(0));
        let hardware = match node.op {
            Op::Opaque if self.fabric.clock.is_some() => return Some(clocking::needs(node)),
            Op::Opaque => "a PE that adds or multiplies".into(),
            Op::Start | Op::Finish(_) => "the fabric's own ports".into(),
            Op::Load(_) | Op::Store(_) => "a memory engine that reaches external memory".into(),
            op @ (Op::Stream(..) | Op::Repeat(_) | Op::Accumulate(..) | Op::Drain | Op::Address { .. }) => {
                format!("units for the plainer ops that it expands to, or a PE whose unit has `{}`", Opcode::of(op))
            }
            op => format!("a PE whose unit has `{}`", Opcode::of(op)),
        };
        let (name, op, place) = (&node.name, node.op, place.unwrap_or_default());
        Some(format!(
            "`{name}`{place} is `{op}`: it needs {hardware}, with {inputs} in and {outputs} out, of up to {bits} bits"
        ))
    }
}
