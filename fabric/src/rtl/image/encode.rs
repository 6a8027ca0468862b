//! From a mapping's configuration to words.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::configuration::{Channel, Configuration, Seat};
use loom_model::dataflow::{Immediate, NodeId, Op, Operand, Port};
use loom_model::fabric::{Body, ComponentId, Discipline, Fifo, Input, MemoryId, Output, PartId, QueueSharing};
use loom_model::{Dataflow, Error, Fabric, Id, IdVec, Mapping};

use super::{Argument, Array, Entry, Image, Settings, Symbols};
use crate::rtl::Layout;
use crate::rtl::operator::{Function, Instruction};
use crate::rtl::parts::{ACCESS, FINISH, INDEX, MOST_ROOM_BITS, op_name, operator_name};
use crate::rtl::plan::Plan;
use crate::rtl::signal::index_bits;

struct Encoder<'a> {
    graph: &'a Dataflow,
    fabric: &'a Fabric,
    configuration: &'a Configuration,
    settings: Settings<'a>,
    plans: &'a BTreeMap<PartId, Plan>,
    places: IdVec<NodeId, usize>,
    arguments: Vec<Argument>,
    arrays: Vec<Array>,
    /// The operand queues that are in use, each with what it listens to.
    queues: Vec<(String, Input, u32)>,
}

impl Image {
    /// `layout` is that of the mapping's fabric.
    pub fn encode(mapping @ Mapping { graph, fabric, .. }: &Mapping, layout: &Layout) -> Result<Self, Error> {
        if graph.is_bare() {
            return Err(Error::unsupported(format!(
                "`{}` is a bare graph, whose nodes have no ops to configure",
                graph.name
            )));
        }
        let (elastic, decisions) = mapping.decisions();
        let configuration = &elastic.configuration(&decisions).map_err(Error::invalid)?;
        let plan = |(id, part): (PartId, &loom_model::fabric::Part)| match &part.body {
            Body::Pe(pe) => Some((id, Plan::new(part, pe))),
            _ => None,
        };
        let plans = &BTreeMap::from_iter(fabric.parts.entries().filter_map(plan));
        let place = |(node, seat): (NodeId, &Seat)| match (
            graph.nodes[node].op,
            plans.get(&fabric.components[seat.component].part),
        ) {
            (_, Some(plan)) => plan.place_of.get(&(seat.unit, seat.cell)).copied().unwrap_or(usize::MAX),
            (Op::Finish(_), _) => FINISH,
            (Op::Load(_) | Op::Store(_), _) => ACCESS,
            _ => INDEX,
        };
        let (settings, places) =
            (Settings::new(layout, BTreeMap::new()), configuration.seats.entries().map(place).collect());
        let (arguments, arrays, queues) = Default::default();
        let mut encoder = Encoder { graph, fabric, configuration, settings, plans, places, arguments, arrays, queues };
        graph.nodes.ids().try_for_each(|node| encoder.set_op(node))?;
        encoder.set_accesses()?;
        encoder.set_stores()?;
        encoder.set_switches()?;
        encoder.set_channels()?;
        let Encoder { settings, places, arguments, arrays, .. } = encoder;
        let seat = |(id, seat): (NodeId, &Seat)| {
            (graph.nodes[id].name.clone(), (fabric.components[seat.component].name.clone(), seat.row, places[id]))
        };
        let (seats, disabled) = (configuration.seats.entries().map(seat).collect(), mapping.disabled.clone());
        let (words, symbols) =
            (settings.words.into_iter().collect(), Symbols { seats, disabled, graph: graph.clone() });
        Ok(Self {
            fabric: fabric.name.clone(),
            identity: fabric.identity(),
            key: layout.key,
            words,
            arguments,
            arrays,
            symbols,
        })
    }
}

impl<'a> Encoder<'a> {
    fn refuse(&self, component: ComponentId, what: String) -> Error {
        Error::unsupported(format!("the RTL of {} cannot be set to {what}", self.fabric.components[component].name))
    }

    fn entry(&self, component: ComponentId, name: &str, index: u32) -> Result<Entry<'a>, Error> {
        self.settings
            .entry(component, name, index)
            .ok_or_else(|| self.refuse(component, format!("entry {index} of `{name}`")))
    }

    fn set_at(&mut self, component: ComponentId, name: &str, index: u32, value: impl Into<u64>) -> Result<(), Error> {
        let (entry, value) = (self.entry(component, name, index)?, value.into());
        if value.checked_shr(entry.field.bits).unwrap_or(0) > 0 {
            return Err(self.refuse(component, format!("{value} in `{name}`")));
        }
        self.settings.write(entry, value);
        Ok(())
    }

    fn set(&mut self, component: ComponentId, name: &str, value: impl Into<u64>) -> Result<(), Error> {
        self.set_at(component, name, 0, value)
    }

    /// For a setting that hardware which has no use for it lacks.
    fn set_if_there(&mut self, component: ComponentId, name: &str, value: impl Into<u64>) -> Result<(), Error> {
        self.settings.entry(component, name, 0).map_or(Ok(()), |_| self.set(component, name, value))
    }

    fn choose(&mut self, component: ComponentId, name: &str, index: u32, choice: &str) -> Result<(), Error> {
        let value = self.entry(component, name, index)?.field.choices.iter().position(|it| it == choice);
        self.set_at(
            component,
            name,
            index,
            value.ok_or_else(|| self.refuse(component, format!("`{choice}` in `{name}`")))? as u64,
        )
    }

    fn set_to_argument(&mut self, component: ComponentId, name: &str, parameter: u32) -> Result<(), Error> {
        let Entry { field, address, offset } = self.entry(component, name, 0)?;
        self.arguments.push(Argument { parameter, address, offset, bits: field.bits });
        Ok(())
    }

    fn name(&self, node: NodeId) -> String {
        op_name(self.configuration.seats[node].row, self.places[node])
    }

    fn set_op(&mut self, id: NodeId) -> Result<(), Error> {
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

    /// An access's id is its priority at a bank.
    fn set_accesses(&mut self) -> Result<(), Error> {
        for (number, id) in (0_u32..).zip(self.graph.accesses_by_priority()) {
            let (node, Seat { component, memory, .. }, op) =
                (&self.graph.nodes[id], self.configuration.seats[id], self.name(id));
            let (Op::Load(ty) | Op::Store(ty)) = node.op else { continue };
            let memory = memory.ok_or_else(|| Error::invalid(format!("`{}` reaches no memory", node.name)))?;
            self.choose(component, &format!("{op}_memory"), 0, &format!("memory{}", memory.index()))?;
            self.set_if_there(component, &format!("{op}_is_store"), node.op == Op::Store(ty))?;
            self.set(component, &format!("{op}_bits"), ty.bits() - 1)?;
            self.set(component, &format!("{op}_id"), number)?;
            if let Some(array) = node.array.filter(|_| self.fabric.memories[memory].local_bytes.is_some()) {
                self.set_locator(component, &op, array, memory)?;
            }
        }
        Ok(())
    }

    /// Arrays lie end to end, in the order in which they are first met.
    fn set_locator(&mut self, component: ComponentId, op: &str, parameter: u32, id: MemoryId) -> Result<(), Error> {
        let (array, memory) = (&self.graph.parameters[parameter as usize], &self.fabric.memories[id]);
        let Some(window) = self.settings.layout.windows.iter().find(|window| window.id == id) else { return Ok(()) };
        let size = 1_u64 << index_bits(window.bytes.max(8));
        let here = || {
            self.arrays
                .iter()
                .filter(|it| it.address.checked_sub(window.address).is_some_and(|at| u64::from(at) < size))
        };
        let known = here().find(|it| it.parameter == parameter).map(|it| it.address);
        let address = known.unwrap_or(window.address + here().map(|it| it.bytes).sum::<u32>());
        self.arrays.extend(known.is_none().then_some(Array {
            parameter,
            address,
            bytes: array.local_bytes.unwrap_or(0) as u32,
        }));
        let (stride, count) =
            array.banks.map_or((memory.word_bytes, memory.banks), |it| (it.bytes.get(), it.count.get()));
        // No round is then twice the memory's size, which keeps the locator's product exact.
        let stride = size.min(stride.into());
        let spread =
            size.div_ceil(stride).min(if count.is_multiple_of(memory.banks) { memory.banks } else { count }.into());
        if spread >> self.entry(component, &format!("{op}_spread"), 0)?.field.bits > 0 {
            let error = self.refuse(component, format!("deal `{}` out to {count} banks", array.name));
            return Err(error.help(format!("give it a multiple of the {} that {} has", memory.banks, memory.name)));
        }
        let whole = 2 * u128::from(size).pow(2);
        self.set_to_argument(component, &format!("{op}_base"), parameter)?;
        self.set(component, &format!("{op}_start"), address - window.address)?;
        self.set(component, &format!("{op}_step"), (whole.div_ceil((stride * spread).into()) % whole) as u64)?;
        self.set(component, &format!("{op}_spread"), spread)?;
        self.set(component, &format!("{op}_first"), self.graph.first_bank(parameter, memory.banks))
    }

    /// Queues that share a store divide it evenly if it has a slot for each.
    fn set_stores(&mut self) -> Result<(), Error> {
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

    /// Tables are filled in the order of their tags.
    fn set_switches(&mut self) -> Result<(), Error> {
        let Configuration { crosspoints, boundaries, buffered, .. } = self.configuration;
        let rows = BTreeSet::from_iter(crosspoints.keys().filter_map(|&(output, tag)| Some((output.0, tag?))));
        for (&(Output(switch, output), tag), Input(_, input)) in crosspoints {
            let row = rows.range((switch, 0)..(switch, tag.unwrap_or(0))).count() as u32;
            tag.map(|tag| self.set_at(switch, "row_tags", row, tag)).transpose()?;
            self.choose(switch, &format!("out{output}_source"), row, &format!("in{input}"))?;
        }
        for (&(boundary, old), new) in boundaries {
            let (entry, new) = (boundaries.range((boundary, None)..(boundary, old)).count() as u32, new.unwrap_or(0));
            match old {
                None => self.set(boundary, "tag", new)?,
                Some(old) => [("is_used", 1), ("from", old), ("to", new)]
                    .into_iter()
                    .try_for_each(|(name, value)| self.set_at(boundary, name, entry, value))?,
            }
        }
        buffered.iter().try_for_each(|&fifo| self.set(fifo, "is_on", true))
    }

    fn set_channels(&mut self) -> Result<(), Error> {
        let (consumers, mut tags) = (self.fabric.consumers(), BTreeMap::<Output, BTreeSet<u32>>::new());
        for &port in self.configuration.results.keys() {
            for (output, tag) in self.configuration.course(self.fabric, &consumers, port) {
                tags.entry(output).or_default().extend(tag);
            }
        }
        for (Output(component, _), tags) in tags {
            if BTreeSet::from_iter(tags.iter().map(|tag| tag % (1 << MOST_ROOM_BITS))).len() < tags.len() {
                return Err(
                    self.refuse(component, format!("two tags on one wire whose low {MOST_ROOM_BITS} bits are equal"))
                );
            } else if let Body::Fifo(Fifo { discipline: Discipline::Channels { reserved: 1.. }, .. }) =
                self.fabric.body(component)
            {
                for (channel, tag) in tags.into_iter().enumerate() {
                    self.choose(component, &format!("channel{channel}_port"), 0, "in0")?;
                    self.set(component, &format!("channel{channel}_tag"), tag)?;
                }
            }
        }
        Ok(())
    }
}
