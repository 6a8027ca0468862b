//! From words back to a mapping. The symbols say which op is which; all else is read from the words.

use std::collections::HashMap;

use loom_model::configuration::{Channel, Configuration, Seat};
use loom_model::dataflow::{NodeId, Op, Port};
use loom_model::fabric::{Body, Boundary, ComponentId, Input, MemoryId, Output};
use loom_model::{Elastic, Error, Fabric, Id, Mapping};

use super::{Image, Settings, Symbols};
use crate::rtl::Layout;
use crate::rtl::parts::op_name;

struct Decoder<'a> {
    fabric: &'a Fabric,
    settings: Settings<'a>,
    configuration: Configuration,
    /// The node whose fields begin with each name.
    nodes: HashMap<(ComponentId, String), NodeId>,
}

impl Image {
    /// The mapping that encodes as exactly this image. `layout` is the fabric's.
    pub fn decode(&self, fabric: &Fabric, layout: &Layout) -> Result<Mapping, Error> {
        self.check_for(layout)?;
        let Symbols { seats, disabled, graph } = &self.symbols;
        graph.check(|_| None)?;
        let components = HashMap::<_, _>::from_iter(fabric.components.entries().map(|(id, it)| (&it.name, id)));
        let settings = Settings::new(layout, self.words.iter().copied().collect());
        let mut decoder = Decoder { fabric, settings, configuration: Configuration::default(), nodes: HashMap::new() };
        let mut names = Vec::new();
        for (id, node) in graph.nodes.entries() {
            let seat =
                seats.get(&node.name).and_then(|(name, row, place)| Some((*components.get(name)?, *row, *place)));
            let (component, row, place) =
                seat.ok_or_else(|| Error::invalid(format!("the image has no seat for `{}`", node.name)))?;
            let op = op_name(row, place);
            let memory =
                decoder.number(component, &format!("{op}_memory"), 0, "memory").map(|it| MemoryId::new(it as usize));
            decoder.configuration.seats.push(Seat { component, row, unit: 0, cell: 0, latency: 0, memory });
            decoder.nodes.insert((component, op.clone()), id);
            names.push((component, op));
        }
        for ((id, node), (component, op)) in graph.nodes.entries().zip(names) {
            for position in 0..node.operands.len() {
                let source = decoder.source(component, &format!("{op}_operand{position}"));
                decoder.configuration.operands.extend(source.map(|channel| ((id, position), channel)));
            }
            for result in 0..node.op.results().len() as u8 {
                let targets = if node.op == Op::Start {
                    decoder.starts(component)
                } else {
                    decoder.targets(component, &format!("{op}_result{result}"))
                };
                decoder.configuration.results.insert(Port(id, result), targets);
            }
        }
        fabric.components.ids().for_each(|id| decoder.read_routing(id));
        let elastic = Elastic::new(graph, fabric);
        let mut mapping = Mapping::new(&elastic, &elastic.decisions_of(&decoder.configuration));
        mapping.disabled.clone_from(disabled);
        let damaged = |why: String| Error::invalid(format!("the image is damaged: {why}"));
        if let Some(violation) = mapping.violations().first() {
            return Err(damaged(format!("its words give no legal mapping: {violation}")));
        }
        match Self::encode(&mapping, layout)? {
            again if again == Self { fabric: again.fabric.clone(), ..self.clone() } => Ok(mapping),
            _ => Err(damaged(format!("it sets something other than a mapping of `{}` does", graph.name))),
        }
    }
}

impl Decoder<'_> {
    /// The number in a choice such as `in3`, if it is of that kind.
    fn number(&self, component: ComponentId, name: &str, index: u32, kind: &str) -> Option<u32> {
        self.settings.chosen(component, name, index)?.strip_prefix(kind)?.parse().ok()
    }

    fn tag(&self, component: ComponentId, name: &str, index: u32) -> Option<u32> {
        self.settings.read(component, name, index).map(|tag| tag as u32)
    }

    fn source(&self, id: ComponentId, operand: &str) -> Option<Channel<Input>> {
        let field = format!("{operand}_source");
        let choice = self.settings.chosen(id, &field, 0)?;
        if choice.ends_with("_queue") {
            let port = self.number(id, &format!("{choice}_port"), 0, "in")?;
            Some(Channel::Port(Input(id, port), self.tag(id, &format!("{choice}_tag"), 0)))
        } else if let Some((op, result)) = choice.split_once("_result") {
            Some(Channel::Inside(Port(*self.nodes.get(&(id, op.into()))?, result.parse().ok()?)))
        } else {
            let port = self.number(id, &field, 0, "in").map(|port| Channel::Port(Input(id, port), None));
            port.or_else(|| self.number(id, &field, 0, "register").map(|register| Channel::Register(id, register)))
        }
    }

    fn port(&self, id: ComponentId, port: u32, tag: Option<u32>) -> Channel<Output> {
        Channel::Port(Output(id, port), tag.filter(|_| self.fabric.part(id).outputs[port as usize].is_tagged()))
    }

    fn targets(&self, id: ComponentId, result: &str) -> Vec<Channel<Output>> {
        let field = format!("{result}_target");
        let port = self
            .number(id, &field, 0, "out")
            .map(|port| self.port(id, port, self.tag(id, &format!("{result}_tag"), 0)));
        port.into_iter()
            .chain(self.number(id, &field, 0, "register").map(|register| Channel::Register(id, register)))
            .collect()
    }

    fn starts(&self, host: ComponentId) -> Vec<Channel<Output>> {
        let used = (0..self.fabric.part(host).outputs.len() as u32)
            .filter(|&port| self.tag(host, "start_is_used", port) == Some(1));
        used.map(|port| self.port(host, port, self.tag(host, "start_tag", port))).collect()
    }

    fn read_routing(&mut self, id: ComponentId) {
        match self.fabric.body(id) {
            Body::Switch(switch) => {
                for output in 0..self.fabric.part(id).outputs.len() as u32 {
                    for row in 0..switch.temporal.as_ref().map_or(1, |routing| routing.rows) {
                        let (input, tag) =
                            (self.number(id, &format!("out{output}_source"), row, "in"), self.tag(id, "row_tags", row));
                        self.configuration
                            .crosspoints
                            .extend(input.map(|input| ((Output(id, output), tag), Input(id, input))));
                    }
                }
            }
            Body::Boundary(Boundary::AddTag) => {
                _ = self.configuration.boundaries.insert((id, None), self.tag(id, "tag", 0))
            }
            &Body::Boundary(Boundary::Retag { entries }) => {
                for entry in 0..entries {
                    let [is_used, old, new] = ["is_used", "from", "to"].map(|name| self.tag(id, name, entry));
                    self.configuration.boundaries.extend((is_used == Some(1)).then_some(((id, old), new)));
                }
            }
            Body::Fifo(_) if self.tag(id, "is_on", 0) == Some(1) => _ = self.configuration.buffered.insert(id),
            _ => {}
        }
    }
}
