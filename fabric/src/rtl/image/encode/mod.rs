//! From a mapping's configuration to words.

mod accesses;
mod ops;
mod routing;

use std::collections::BTreeMap;

use loom_model::configuration::{Configuration, Seat};
use loom_model::dataflow::{NodeId, Op};
use loom_model::fabric::{Body, ComponentId, Input, Part, PartId};
use loom_model::{Dataflow, Error, Fabric, IdVec, Mapping};

use super::{Argument, Array, Entry, Image, Settings, Symbols};
use crate::rtl::Layout;
use crate::rtl::parts::{ACCESS, FINISH, INDEX, op_name};
use crate::rtl::plan::Plan;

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
        let plan = |(id, part): (PartId, &Part)| match &part.body {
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
}
