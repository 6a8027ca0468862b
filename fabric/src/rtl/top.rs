//! The top module: an instance for each component and each local memory, and the configuration port. It has no logic.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::fabric::{Body, Boundary, ComponentId, MemoryId, Output};
use loom_model::{Error, Fabric, Id, IdVec, Identity};

use super::layout::{Block, Layout, Placed, REGISTERS, Window};
use super::module::{Instance, Module, identifier, quoted};
use super::operator::LIBRARY_FUNCTIONS;
use super::parts::{self, Addressing, Link, Request, ports_of, room_bits};
use super::signal::{Signal, index_bits};
use super::{Built, Kind, Origin, TOP};

const MOST_LOCAL_BYTES: u64 = 1 << 28;

/// What the ports of the instances are tied to. Each takes those that it has.
type Ties = BTreeMap<String, Signal>;

struct Top<'a> {
    fabric: &'a Fabric,
    addressing: Addressing,
    module: Module,
    parts: Vec<Built>,
    layout: Layout,
    /// For each memory, the ports that reach it: each a component and its port's name.
    users: BTreeMap<MemoryId, Vec<(ComponentId, String)>>,
    ties: IdVec<ComponentId, Ties>,
}

pub(super) fn build(fabric: &Fabric) -> Result<(Module, Vec<Built>, Layout), Error> {
    let addressing = Addressing::new(fabric);
    if let Some(memory) = fabric.memories.iter().find(|it| it.local_bytes > Some(MOST_LOCAL_BYTES)) {
        return Err(Error::unsupported(format!(
            "`{}` has over {MOST_LOCAL_BYTES} bytes, which is too many for RTL",
            memory.name
        )));
    }
    let layout = Layout {
        fabric: fabric.name.clone(),
        identity: fabric.identity(),
        key: [0; 2],
        address_bits: 0,
        registers: REGISTERS,
        blocks: Vec::new(),
        components: IdVec::default(),
        windows: Vec::new(),
        id_bits: addressing.id_bits,
        memory_ports: Vec::new(),
        library_functions: LIBRARY_FUNCTIONS.into(),
    };
    let (module, parts, users) = Default::default();
    let mut top = Top { fabric, addressing, module, parts, layout, users, ties: fabric.components.filled(Ties::new()) };
    top.module.name = TOP.into();
    top.module.purpose = format!("The fabric {}, {}.", quoted(&fabric.name), top.layout.identity);
    top.build_parts();
    top.assign_addresses()?;
    top.add_port();
    top.tie_links();
    top.add_memories();
    for (id, ties) in std::mem::take(&mut top.ties).entries() {
        let Placed { name, identifier, block, .. } = top.layout.components[id].clone();
        top.module.heading(quoted(&name));
        top.instantiate(block, &identifier, ties);
    }
    Ok((top.module, top.parts, top.layout))
}

/// Whether a temporal switch drives an output, with no queue after it that is always on.
fn is_arbitrated(fabric: &Fabric, output: Output) -> bool {
    let (mut open, mut seen) = (vec![output.0], BTreeSet::new());
    while let Some(id) = open.pop() {
        match fabric.body(id) {
            Body::Switch(switch) if switch.temporal.is_some() => return true,
            Body::Fifo(fifo) if !fifo.bypassable => {}
            Body::Switch(_) | Body::Fifo(_) | Body::Boundary(Boundary::Retag { .. }) if seen.insert(id) => {
                open.extend(fabric.components[id].inputs.iter().map(|driver| driver.0))
            }
            _ => {}
        }
    }
    false
}

impl Top<'_> {
    fn add_part(&mut self, mut module: Module, block: Block, kind: Kind, origin: Origin) -> usize {
        module.name = format!("loom_{kind}_{}", self.parts.iter().filter(|it| it.kind == kind).count());
        self.layout.blocks.push(Block { module: module.name.clone(), ..block });
        self.parts.push(Built { module, kind, origin });
        self.parts.len() - 1
    }

    fn build_parts(&mut self) {
        let (fabric, mut built, mut taken) = (self.fabric, BTreeMap::new(), BTreeSet::new());
        let mut unique = |name: &str| {
            let (stem, count) = (identifier(name), taken.len());
            let mut tries = [stem.clone()].into_iter().chain((count..).map(|number| format!("{stem}_{number}")));
            tries.find(|it| taken.insert(it.clone())).unwrap_or_default()
        };
        for (id, component) in fabric.components.entries() {
            let kind = match fabric.body(id) {
                Body::Host => Kind::Host,
                Body::Pe(pe) => [Kind::SpatialPe, Kind::TemporalPe][usize::from(pe.temporal.is_some())],
                Body::Switch(switch) => {
                    [Kind::SpatialSwitch, Kind::TemporalSwitch][usize::from(switch.temporal.is_some())]
                }
                Body::Fifo(_) => Kind::Fifo,
                Body::Boundary(_) => Kind::Boundary,
                Body::MemoryEngine(_) => Kind::MemoryEngine,
            };
            let tells_room =
                kind == Kind::TemporalSwitch && component.inputs.iter().any(|&it| is_arbitrated(fabric, it));
            let block = *built.entry((component.part, tells_room)).or_insert_with(|| {
                let (module, block) = parts::build(fabric.part(id), &self.addressing, tells_room);
                self.add_part(module, block, kind, Origin::Part(component.part))
            });
            self.layout.components.push(Placed {
                name: component.name.clone(),
                identifier: unique(&component.name),
                block,
                address: None,
            });
            if let Body::MemoryEngine(engine) = fabric.body(id) {
                for (port, (_, memories)) in ports_of(engine).into_iter().enumerate() {
                    memories
                        .into_iter()
                        .for_each(|it| self.users.entry(it).or_default().push((id, format!("port{port}"))));
                }
            }
        }
        for (id, memory) in fabric.memories.entries() {
            let window =
                |bytes| Window { id, memory: memory.name.clone(), identifier: unique(&memory.name), address: 0, bytes };
            self.layout.windows.extend(memory.local_bytes.map(window));
        }
    }

    /// The registers come first, then a block of one size for each component with settings, and then a window of one
    /// size for each local memory.
    fn assign_addresses(&mut self) -> Result<(), Error> {
        let Layout { blocks, components, windows, identity, .. } = &mut self.layout;
        let block_bits = index_bits(blocks.iter().map(Block::words).fold(8, u32::max));
        let mut end = 4_u128 << block_bits;
        let mut take = |bits: u32| {
            end = end.next_multiple_of(1 << bits) + (1 << bits);
            (end - (1 << bits)) as u32
        };
        components
            .iter_mut()
            .filter(|it| blocks[it.block].bits > 0)
            .for_each(|it| it.address = Some(take(block_bits + 2)));
        windows.iter_mut().for_each(|window| window.address = take(self.addressing.location_bits));
        if end > 1 << 32 {
            return Err(Error::unsupported(format!(
                "the settings and local memories of `{}` need over 32 bits of address",
                self.fabric.name
            )));
        }
        let key = Identity::of_bytes(serde_json::json!([identity, blocks, components, windows]).to_string().as_bytes())
            .seed();
        (self.layout.address_bits, self.layout.key) = (index_bits(end), [key as u32, (key >> 32) as u32]);
        Ok(())
    }

    fn instantiate(&mut self, part: usize, name: &str, ties: &Ties) {
        let module = &self.parts[part].module;
        let signals = Vec::from_iter(module.ports.iter().map(|port| match &port.name[..] {
            name @ ("clk" | "clear") => Signal::net(name, 1),
            "settings_wipe" => Signal::net("wipe", 1),
            "settings_word" => Signal::net("word", self.layout.address_bits - 2).fit(port.bits),
            "settings_data" | "window_data" => Signal::net("data", 32).fit(port.bits),
            name => ties[name].fit(port.bits),
        }));
        self.module
            .add(Instance::new(&module.name, name).ports(module.ports.iter().map(|it| &it.name[..]).zip(&signals)));
    }

    /// A wire for one port of one component.
    fn tie(&mut self, id: ComponentId, port: &str, bits: u32) -> Signal {
        let wire = self.module.wire(format!("{}_{port}", self.layout.components[id].identifier), bits);
        self.ties[id].insert(port.into(), wire.clone());
        wire
    }

    fn has_port(&self, id: ComponentId, name: &str) -> bool {
        self.parts[self.layout.components[id].block].module.ports.iter().any(|port| port.name == name)
    }

    fn tie_links(&mut self) {
        for (id, consumers) in self.fabric.consumers().entries() {
            for (port, (&own, consumer)) in self.fabric.part(id).outputs.iter().zip(consumers).enumerate() {
                let Some(input) = consumer else {
                    let link = Link::new(own, |name, bits, is_forward| match is_forward {
                        true => self.tie(id, &format!("out{port}_{name}"), bits),
                        false => self.ties[id].entry(format!("out{port}_{name}")).or_insert(Signal::ones(bits)).clone(),
                    });
                    self.module.ignore(&Signal::join([link.valid, link.tag, link.data]));
                    continue;
                };
                // Each signal is as wide as what drives it.
                let read =
                    Link::new(self.fabric.part(input.0).inputs[input.1 as usize], |_, bits, _| Signal::zeros(bits));
                let link = Link::new(own, |name, bits, _| {
                    let wire = self.tie(
                        id,
                        &format!("out{port}_{name}"),
                        if name == "room" { read.room.bits() } else { bits },
                    );
                    self.ties[input.0].entry(format!("in{}_{name}", input.1)).or_insert(wire).clone()
                });
                let dropped = [
                    (link.data, read.data.bits()),
                    (link.tag, read.tag.bits()),
                    (link.room, 1 << room_bits(own.tag_bits)),
                ];
                dropped.iter().for_each(|(signal, kept)| self.module.ignore(&signal.slice(*kept, signal.bits())));
            }
        }
    }

    /// The wires between a port of an engine and a memory, by their names at the memory.
    fn tie_access(&mut self, (id, port): &(ComponentId, String), memory: MemoryId) -> Ties {
        let id_bits = self.addressing.id_bits;
        let own = [("valid", 1), ("ready", 1), ("reply_valid", 1), ("reply_id", id_bits), ("reply_data", 64)];
        let mut ties = Ties::from_iter(own.map(|(name, bits)| {
            (name.into(), self.tie(*id, &format!("{port}_memory{}_{name}", memory.index()), bits))
        }));
        Request::new(&self.addressing.clone(), self.addressing.local.contains(&memory), |name, bits| {
            let shared = self.ties[*id].get(&format!("{port}_{name}")).cloned();
            ties.entry(name.into())
                .or_insert(shared.unwrap_or_else(|| self.tie(*id, &format!("{port}_{name}"), bits)))
                .clone()
        });
        ties
    }

    fn add_memories(&mut self) {
        let mut external = Vec::new();
        for (id, memory) in self.fabric.memories.entries() {
            let users = self.users.remove(&id).unwrap_or_default();
            let ports = Vec::from_iter(users.iter().map(|user| self.tie_access(user, id)));
            let Some(window) = self.layout.windows.iter().position(|window| window.id == id) else {
                self.layout.memory_ports.extend(ports.iter().map(|_| memory.name.clone()));
                external.extend(ports);
                continue;
            };
            let module = parts::scratchpad(memory, ports.len() as u32, &self.addressing);
            let part = self.add_part(module, Block::default(), Kind::LocalMemory, Origin::Memory(id));
            let named = |(port, ties): (usize, Ties)| {
                ties.into_iter().map(move |(name, it)| (format!("port{port}_{name}"), it))
            };
            let mut ties = Ties::from_iter(ports.into_iter().enumerate().flat_map(named));
            ties.insert("window_enable".into(), Signal::net(format!("window{window}_enable"), 1));
            ties.insert("window_read".into(), Signal::net(format!("window{window}_read"), 32));
            ties.insert("window_is_store".into(), Signal::net("writes_word", 1));
            ties.insert("window_word".into(), Signal::net("word", self.layout.address_bits - 2));
            self.module.heading(quoted(&memory.name));
            self.instantiate(part, &self.layout.windows[window].identifier.clone(), &ties);
        }
        self.module.heading("The ports to external memory, the first in the lowest bits");
        for name in external.first().into_iter().flat_map(Ties::keys) {
            let (inner, is_input) =
                (Signal::join(external.iter().map(|ties| &ties[name])), name == "ready" || name.starts_with("reply"));
            let outer = self.module.port(format!("memory_{name}"), inner.bits(), is_input);
            if is_input { self.module.assign(&inner, outer) } else { self.module.assign(&outer, inner) }
        }
    }

    fn add_port(&mut self) {
        let (components, mut ties) = (self.fabric.components.ids(), Ties::new());
        let busy = Vec::from_iter(components.clone().filter(|&id| self.has_port(id, "busy")));
        ties.insert("busy".into(), Signal::join(busy.into_iter().map(|id| self.tie(id, "busy", 1))));
        let written = Vec::from_iter(components.clone().filter(|&id| self.layout.components[id].address.is_some()));
        ties.insert(
            "writes_block".into(),
            Signal::join(written.into_iter().map(|id| self.tie(id, "settings_write", 1))),
        );
        let host = components.take(1).find(|&id| self.has_port(id, "result"));
        for (name, bits) in [("has_finished", 1), ("result", 64)] {
            ties.insert(name.into(), host.map_or(Signal::zeros(bits), |id| self.tie(id, name, bits)));
        }
        let (module, outer) = parts::configuration_port(&self.layout, ties["busy"].bits());
        for (number, port) in module.ports.iter().enumerate() {
            ties.entry(port.name.clone()).or_insert_with(|| match number < outer {
                true => self.module.port(&port.name, port.bits, port.is_input),
                false => self.module.wire(&port.name, port.bits),
            });
        }
        // A fabric may have too few settings, queues and memories to need all of these.
        self.module.ignore(&Signal::join(["clear", "wipe", "writes_word", "word", "data"].map(|name| &ties[name])));
        let part = self.add_part(module, Block::default(), Kind::ConfigurationPort, Origin::Port);
        self.instantiate(part, "configuration_port_", &ties);
    }
}
