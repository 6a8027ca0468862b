//! The structural rules of a graph, which everything downstream relies on.

use std::collections::HashSet;

use super::{Dataflow, Immediate, Node, NodeId, Op, Operand, Port, Type};
use crate::{Error, Fabric, Place};

impl Dataflow {
    /// Checks a graph that came from outside. `place_of` says where a node was written.
    #[doc(hidden)]
    pub fn check(&self, place_of: impl Fn(NodeId) -> Option<Place>) -> Result<(), Error> {
        let bare = self.is_bare();
        if self.tasks.is_some() || self.design.is_some() {
            // They were checked as its nodes were made.
            return Ok(());
        } else if self.nodes.is_empty() {
            return Err(Error::invalid("the graph has no nodes"));
        }
        let mut names = HashSet::new();
        for (id, node) in self.nodes.entries() {
            let fault = |cause| Error::invalid(format!("node `{}` {cause}", node.name)).at(place_of(id));
            let net_names = node.op.results().into_iter().map(|(_, suffix)| suffix).filter(|suffix| !suffix.is_empty());
            if !net_names.chain([""]).all(|suffix| names.insert(format!("{}{suffix}", node.name))) {
                return Err(fault("shares its name with another node or net".into()));
            }
            if node.in_loop.is_some_and(|id| self.loops.get(id).is_none()) {
                return Err(fault("is in a loop that does not exist".into()));
            }
            self.check_array(node).map_err(fault)?;
            if bare { self.check_edges(node) } else { self.check_operands(node) }.map_err(fault)?;
        }
        if self.loops.entries().any(|(id, inner)| inner.parent.is_some_and(|parent| parent >= id)) {
            return Err(Error::invalid("a loop is listed before its parent"));
        }
        if let Some(parameter) = self.parameters.iter().find(|it| it.local_bytes.is_some() && it.ty != Type::Ptr) {
            return Err(Error::invalid(format!("parameter `{}` has `local_bytes`, and is no pointer", parameter.name)));
        }
        for opcode in ["start", "finish"] {
            let count = self.nodes.iter().filter(|node| node.op.opcode() == opcode).count();
            if !bare && count != 1 {
                return Err(Error::invalid(format!("a kernel has one `{opcode}`, and `{}` has {count}", self.name)));
            }
        }
        match (!bare).then(|| self.never_firing()).flatten() {
            Some(id) => {
                let cause =
                    format!("node `{}` can never fire: its first token depends on a cycle", self.nodes[id].name);
                Err(Error::invalid(cause).at(place_of(id)))
            }
            None => Ok(()),
        }
    }

    /// A program's tasks go on a system, a design on a tile array, and any other graph on one core.
    #[doc(hidden)]
    pub fn check_suits(&self, fabric: &Fabric) -> Result<(), Error> {
        let (graph, name) = (&self.name, &fabric.name);
        match (&self.tasks, &fabric.system) {
            _ if self.design.is_some() && fabric.device.is_none() => {
                Err(Error::invalid(format!("`{graph}` is for a tile array, and {name} is none"))
                    .help("try --fabric npu2"))
            }
            _ if self.design.is_none() && fabric.device.is_some() => Err(Error::unsupported(format!(
                "{name} is a tile array, whose cores Loom does not compile `{graph}` for"
            ))
            .help("it takes `aie`, `air` and `spatial` programs")),
            (Some(_), None) => Err(Error::invalid(format!("`{graph}` is a whole program, and {name} is one core"))),
            (None, Some(_)) => Err(Error::invalid(format!("`{graph}` is one graph, and {name} is a whole system"))),
            _ => Ok(()),
        }
    }

    /// A node that no token can ever reach on all the operands of its first firing.
    fn never_firing(&self) -> Option<NodeId> {
        let mut can_fire = self.nodes.filled(false);
        loop {
            let is_ready = |&id: &NodeId| {
                let operands = &self.nodes[id].operands;
                let has = |position: usize| operands[position].port().is_none_or(|port| can_fire[port.0]);
                match self.nodes[id].op {
                    Op::Carry(_) | Op::Invariant(_) => has(1),
                    Op::Mux(_) => has(0) && (has(1) || has(2)),
                    Op::Accumulate(..) => has(0) && has(1),
                    Op::Drain => has(0),
                    _ => (0..operands.len()).all(has),
                }
            };
            let newly_ready = Vec::from_iter(self.nodes.ids().filter(|&id| !can_fire[id]).filter(is_ready));
            if newly_ready.is_empty() {
                return self.nodes.ids().find(|&id| !can_fire[id]);
            }
            newly_ready.into_iter().for_each(|id| can_fire[id] = true);
        }
    }

    fn check_array(&self, node: &Node) -> Result<(), String> {
        let Some(index) = node.array else { return Ok(()) };
        if !matches!(node.op, Op::Load(_) | Op::Store(_)) {
            Err("names an array, and is no load or store".into())
        } else if self.parameters.get(index as usize).is_none_or(|parameter| parameter.ty != Type::Ptr) {
            Err(format!("names array {index}, which is no pointer parameter"))
        } else {
            Ok(())
        }
    }

    fn check_edges(&self, node: &Node) -> Result<(), String> {
        let is_edge =
            |operand: &Operand| matches!(*operand, Operand::Edge { from, .. } if self.nodes.get(from).is_some());
        if node.after.iter().any(|&(earlier, _)| self.nodes.get(earlier).is_none()) {
            Err("comes after a node that does not exist".into())
        } else if node.operands.iter().all(is_edge) {
            Ok(())
        } else {
            Err("has an operand that is no edge from a node".into())
        }
    }

    fn check_operands(&self, node: &Node) -> Result<(), String> {
        if node.op == Op::Opaque {
            return Err("is opaque, which a kernel's nodes cannot be".into());
        } else if !node.after.is_empty() {
            return Err("has `after`, and a kernel's nodes are ordered by tokens".into());
        }
        let expected = node.op.operand_types();
        if expected.len() != node.operands.len() {
            return Err(format!("has {} operands, and `{}` takes {}", node.operands.len(), node.op, expected.len()));
        }
        for (position, (&operand, expected)) in node.operands.iter().zip(expected).enumerate() {
            match self.type_of(operand, expected) {
                None => {
                    return Err(format!("has an operand {position} that does not exist or does not fit {expected}"));
                }
                Some(found) if !expected.accepts(found) => {
                    return Err(format!("needs {expected} as operand {position}, and gets {found}"));
                }
                Some(_) => {}
            }
        }
        let is_paced = |group: &&[usize]| group.iter().any(|&position| node.operands[position].port().is_some());
        if node.op.pacing_operands().iter().all(is_paced) {
            Ok(())
        } else {
            Err("waits for no token, so it would fire for ever".into())
        }
    }

    fn type_of(&self, operand: Operand, expected: Type) -> Option<Type> {
        let of_port = |Port(node, result)| Some(self.nodes.get(node)?.op.results().get(usize::from(result))?.0);
        let of_immediate = |immediate| match immediate {
            Immediate::Literal(bits) => (expected.truncate(bits) == bits).then_some(expected),
            Immediate::Argument(index) => Some(self.parameters.get(index as usize)?.ty),
        };
        match operand {
            Operand::Wire(port) => of_port(port),
            Operand::Immediate(immediate) => of_immediate(immediate),
            Operand::Triggered(port, immediate) => of_port(port).and(of_immediate(immediate)),
            Operand::Edge { .. } => None,
        }
    }
}
