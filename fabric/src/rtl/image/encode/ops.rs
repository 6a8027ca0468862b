//! The settings of each op: its instruction, its operands with their queues, and its results.

use loom_model::Error;
use loom_model::configuration::{Channel, Seat};
use loom_model::dataflow::{Immediate, NodeId, Op, Operand, Port};
use loom_model::fabric::{Body, ComponentId, Input, Output, QueueSharing};

use super::Encoder;
use crate::rtl::operator::{Function, Instruction};
use crate::rtl::parts::operator_name;

impl Encoder<'_> {
    pub(super) fn set_op(&mut self, id: NodeId) -> Result<(), Error> {
        let (node, Seat { component, unit, cell, latency, .. }, op) =
            (&self.graph.nodes[id], self.configuration.seats[id], self.name(id));
        (0..node.operands.len()).try_for_each(|position| self.set_operand(id, position))?;
        for (&Port(_, result), channels) in self.configuration.results.range(Port(id, 0)..=Port(id, u8::MAX)) {
            match node.op {
                Op::Start => self.set_start(component, channels)?,
                _ => self.set_result(component, &format!("{op}_result{result}"), channels)?,
            }
        }
        let Some(Instruction { rule, function, format, mode, bits, result_bits }) = Instruction::of(node.op) else {
            return Ok(());
        };
        self.set(component, &format!("{op}_mode"), mode)?;
        self.set_if_there(component, &format!("{op}_bits"), bits - 1)?;
        let Some(plan) = self.plans.get(&self.fabric.components[component].part) else { return Ok(()) };
        let at = (function != Function::Pass).then_some((unit, cell));
        let mut operators = plan.places.get(self.places[id]).into_iter().flat_map(|place| &place.operators);
        let operator = operators
            .find(|(own, it)| {
                (*own, it.function, it.latency) == (at, function, latency) && format.is_none_or(|bits| bits == it.bits)
            })
            .ok_or_else(|| self.refuse(component, format!("`{}`", node.op)))?;
        self.choose(component, &format!("{op}_operator"), 0, &operator_name(operator))?;
        self.choose(component, &format!("{op}_rule"), 0, &rule.to_string())?;
        self.choose(component, &format!("{op}_latency"), 0, &latency.to_string())?;
        self.set(component, &format!("{op}_result_bits"), result_bits - 1)
    }

    fn set_operand(&mut self, id: NodeId, position: usize) -> Result<(), Error> {
        let (node, component, name) = (
            &self.graph.nodes[id],
            self.configuration.seats[id].component,
            format!("{}_operand{position}", self.name(id)),
        );
        if let Operand::Immediate(value) | Operand::Triggered(_, value) = node.operands[position] {
            self.set_if_there(component, &format!("{name}_is_literal"), true)?;
            match value {
                Immediate::Literal(bits) => {
                    self.set(component, &format!("{name}_literal"), node.op.operand_types()[position].truncate(bits))?
                }
                Immediate::Argument(parameter) => {
                    self.set_to_argument(component, &format!("{name}_literal"), parameter)?
                }
            }
        }
        let source = match self.configuration.operands.get(&(id, position)) {
            None if node.operands[position].port().is_none() => return Ok(()),
            None => return Err(Error::invalid(format!("no route brings operand {position} of `{}`", node.name))),
            Some(Channel::Port(Input(_, port), None)) => format!("in{port}"),
            Some(Channel::Register(_, register)) => format!("register{register}"),
            Some(Channel::Inside(Port(producer, result))) => format!("{}_result{result}", self.name(*producer)),
            Some(&Channel::Port(input, Some(tag))) => {
                let mut choices = self.entry(component, &format!("{name}_source"), 0)?.field.choices.iter();
                let queue = choices.find(|it| it.ends_with("_queue")).cloned().unwrap_or_default();
                self.choose(component, &format!("{queue}_port"), 0, &format!("in{}", input.1))?;
                self.set(component, &format!("{queue}_tag"), tag)?;
                self.queues.push((queue.clone(), input, tag));
                queue
            }
        };
        self.choose(component, &format!("{name}_source"), 0, &source)
    }

    fn set_result(&mut self, component: ComponentId, name: &str, channels: &[Channel<Output>]) -> Result<(), Error> {
        self.set(component, &format!("{name}_is_read"), true)?;
        let target = match *channels {
            [] => return Ok(()),
            [Channel::Port(Output(_, port), tag)] => {
                tag.map(|tag| self.set(component, &format!("{name}_tag"), tag)).transpose()?;
                format!("out{port}")
            }
            [Channel::Register(_, register)] => format!("register{register}"),
            _ => return Err(self.refuse(component, format!("send `{name}` to several places"))),
        };
        self.choose(component, &format!("{name}_target"), 0, &target)
    }

    fn set_start(&mut self, host: ComponentId, channels: &[Channel<Output>]) -> Result<(), Error> {
        for channel in channels {
            if let Channel::Port(Output(_, port), tag) = *channel {
                self.set_at(host, "start_is_used", port, true)?;
                tag.map(|tag| self.set_at(host, "start_tag", port, tag)).transpose()?;
            }
        }
        Ok(())
    }

    /// Queues that share a store divide it evenly if it has a slot for each.
    pub(super) fn set_stores(&mut self) -> Result<(), Error> {
        let queues = std::mem::take(&mut self.queues);
        let store_of = |Input(component, port): Input| match self.fabric.body(component) {
            Body::Pe(pe) => pe.temporal.and_then(|it| match it.operand_sharing {
                QueueSharing::PerInstruction => None,
                QueueSharing::PerInputPort => Some((component, port, it.operand_slots)),
                QueueSharing::AllFuShare => Some((component, 0, it.operand_slots)),
            }),
            _ => None,
        };
        let stores = Vec::from_iter(queues.iter().map(|it| store_of(it.1)));
        for ((name, input, tag), &store) in queues.iter().zip(&stores) {
            let Some((component, number, slots)) = store else { continue };
            let count = stores.iter().filter(|&&it| it == store).count() as u32;
            self.set_at(component, "share", number, if count <= slots { slots / count } else { slots })?;
            let copies = queues.iter().filter(|it| (it.1, it.2) == (*input, *tag)).count();
            self.set(component, &format!("{name}_copies"), copies as u64)?;
        }
        Ok(())
    }
}
