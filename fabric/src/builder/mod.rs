//! Building a fabric in Rust. The templates use nothing else.

mod settings;
mod system;
mod units;

use std::collections::HashMap;

use loom_model::fabric::{self as model, Body, Boundary, Component, ComponentId, Grant, Output, Part, PartId, Routing};
use loom_model::{Error, Fabric, Id, IdVec};

pub use self::settings::{Arbitration, Fifo, Memory, MemoryPort, Pe, Wire};
pub use self::system::{Endpoint, Processor, Store, SystemBuilder, Transport};
pub use self::units::{Unit, Units, Value};

/// A fabric under construction. Faults are reported by [`Builder::finish`].
///
/// Each component takes the [`Signal`]s that drive it and gives those that it drives. A switch gains ports as they are
/// asked for, so a cycle is closed by feeding a switch that was added earlier.
pub struct Builder {
    name: String,
    clock: Option<model::Clock>,
    memories: IdVec<model::MemoryId, model::Memory>,
    parts: IdVec<PartId, Part>,
    /// The first is kept for the host.
    drafts: IdVec<ComponentId, Draft>,
    position: Option<(u32, u32)>,
    fault: Option<Error>,
}

/// An output that has no consumer yet. It cannot be copied, since fan-out needs a switch.
#[derive(Debug)]
pub struct Signal {
    output: Output,
    wire: model::Wire,
}

/// A switch of a [`Builder`].
#[derive(Clone, Copy, Debug)]
pub struct Switch(ComponentId);

/// A kind of PE, to be instantiated any number of times.
#[derive(Clone, Copy, Debug)]
pub struct PeKind(PartId);

/// A memory of a [`Builder`].
#[derive(Clone, Copy, Debug)]
pub struct MemoryId(model::MemoryId);

struct Draft {
    name: String,
    position: Option<(u32, u32)>,
    inputs: Vec<Output>,
    part: Pending,
}

enum Pending {
    Nothing,
    Part(PartId),
    /// With each output's inputs, where they are not all.
    Switch {
        wire: model::Wire,
        temporal: Option<(u32, Arbitration)>,
        outputs: Vec<Option<Vec<u32>>>,
    },
}

impl Builder {
    pub fn new(name: impl Into<String>) -> Self {
        let host = Draft { name: "host".into(), position: None, inputs: Vec::new(), part: Pending::Nothing };
        let (memories, parts) = Default::default();
        Self { name: name.into(), clock: None, memories, parts, drafts: vec![host].into(), position: None, fault: None }
    }

    /// Where the components that are added next are drawn. Nothing else depends on it.
    pub fn draw_at(&mut self, position: Option<(u32, u32)>) {
        self.position = position;
    }

    /// Makes it a statically scheduled array, of PEs, switches and FIFOs of one slot or none. With `keeps_results`, a
    /// result stays on its PE's outputs until the next, and in a register file for that PE's own ops.
    pub fn clock(&mut self, contexts: u32, links_per_cycle: u32, keeps_results: bool) {
        self.clock = Some(model::Clock { contexts, links_per_cycle, keeps_results });
    }

    pub fn memory(&mut self, name: impl Into<String>, memory: Memory) -> MemoryId {
        MemoryId(self.memories.push(model::Memory { name: name.into(), ..memory.0 }))
    }

    /// A crossbar that gives each output one input.
    pub fn switch(&mut self, name: impl Into<String>, wire: Wire) -> Switch {
        Switch(self.draft(name, Vec::new(), Pending::Switch { wire: wire.0, temporal: None, outputs: Vec::new() }))
    }

    /// A crossbar that routes up to `rows` different tags.
    pub fn temporal_switch(&mut self, name: impl Into<String>, wire: Wire, rows: u32, grant: Arbitration) -> Switch {
        let temporal = Some((rows, grant));
        Switch(self.draft(name, Vec::new(), Pending::Switch { wire: wire.0, temporal, outputs: Vec::new() }))
    }

    /// Gives the switch an input for each signal. Inputs are numbered from 0, in the order in which they are fed.
    pub fn feed(&mut self, switch: Switch, signals: impl IntoIterator<Item = Signal>) {
        self.drafts[switch.0].inputs.extend(signals.into_iter().map(|signal| signal.output));
    }

    /// A new output, which any input can drive.
    pub fn output(&mut self, switch: Switch) -> Signal {
        self.add_output(switch, None)
    }

    pub fn outputs(&mut self, switch: Switch, count: usize) -> Vec<Signal> {
        (0..count).map(|_| self.output(switch)).collect()
    }

    /// A new output, which only these inputs can drive.
    pub fn output_of(&mut self, switch: Switch, inputs: impl IntoIterator<Item = u32>) -> Signal {
        self.add_output(switch, Some(std::collections::BTreeSet::from_iter(inputs).into_iter().collect()))
    }

    pub fn fifo(&mut self, name: impl Into<String>, input: Signal, fifo: Fifo) -> Signal {
        let wire = input.wire;
        self.stage(name, input, Body::Fifo(fifo.0), wire)
    }

    /// A FIFO from one switch to another.
    pub fn link(&mut self, name: impl Into<String>, from: Switch, to: Switch, fifo: Fifo) {
        let output = self.output(from);
        let buffered = self.fifo(name, output, fifo);
        self.feed(to, [buffered]);
    }

    /// A boundary that adds a tag, which the mapping chooses.
    pub fn add_tag(&mut self, name: impl Into<String>, input: Signal, tag_bits: u32) -> Signal {
        let wire = model::Wire { tag_bits, ..input.wire };
        self.stage(name, input, Body::Boundary(Boundary::AddTag), wire)
    }

    /// A boundary that gives each of up to `entries` tags a new value.
    pub fn retag(&mut self, name: impl Into<String>, input: Signal, tag_bits: u32, entries: u32) -> Signal {
        let wire = model::Wire { tag_bits, ..input.wire };
        self.stage(name, input, Body::Boundary(Boundary::Retag { entries }), wire)
    }

    /// A boundary that drops the tag.
    pub fn drop_tag(&mut self, name: impl Into<String>, input: Signal) -> Signal {
        let wire = model::Wire::untagged(input.wire.bits);
        self.stage(name, input, Body::Boundary(Boundary::DropTag), wire)
    }

    pub fn pe_kind(&mut self, pe: &Pe, wire: Wire, inputs: usize, outputs: usize) -> PeKind {
        let body = Body::Pe(pe.at_width(wire.0.bits).unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            model::Pe::default()
        }));
        PeKind(self.parts.push(Part { inputs: vec![wire.0; inputs], outputs: vec![wire.0; outputs], body }))
    }

    pub fn pe(&mut self, name: impl Into<String>, kind: PeKind, inputs: Vec<Signal>) -> Vec<Signal> {
        self.instance(name, kind.0, inputs)
    }

    /// `inputs` are an address and an order for each load, then an address, a value and an order for each store. It
    /// gives a value and a done for each load, then a done for each store.
    pub fn memory_port(&mut self, name: impl Into<String>, port: &MemoryPort, inputs: Vec<Signal>) -> Vec<Signal> {
        let part = self.parts.push(port.part(inputs.first().map_or(model::Wire::untagged(0), |input| input.wire)));
        self.instance(name, part, inputs)
    }

    /// Attaches the fabric's own ports to a switch: one that starts a launch, and two for its end and its result.
    pub fn host(&mut self, switch: Switch) {
        let (host, ends) = (ComponentId::new(0), self.outputs(switch, 2));
        if !self.drafts[host].inputs.is_empty() {
            self.fault.get_or_insert(Error::invalid("a fabric has one host"));
        }
        let wire = ends[0].wire;
        let part = self.parts.push(Part { inputs: vec![wire; 2], outputs: vec![wire], body: Body::Host });
        let inputs = ends.into_iter().map(|end| end.output).collect();
        self.drafts[host] = Draft { name: "host".into(), position: self.position, inputs, part: Pending::Part(part) };
        self.feed(switch, [Signal { output: Output(host, 0), wire }]);
    }

    /// The fabric, or the first structural rule that it breaks.
    pub fn finish(self) -> Result<Fabric, Error> {
        self.fault.map_or(Ok(()), Err)?;
        let mut fabric = Fabric { name: self.name, clock: self.clock, memories: self.memories, ..Fabric::default() };
        let (mut known, mut renumbered) = (HashMap::new(), self.parts.filled(None));
        let skipped = usize::from(matches!(self.drafts[ComponentId::new(0)].part, Pending::Nothing));
        for Draft { name, position, inputs, part } in self.drafts.iter() {
            let mut intern = |part: Part| *known.entry(part).or_insert_with_key(|part| fabric.parts.push(part.clone()));
            let part = match part {
                Pending::Nothing => continue,
                Pending::Part(id) => *renumbered[*id].get_or_insert_with(|| intern(self.parts[*id].clone())),
                Pending::Switch { wire, temporal, outputs } => {
                    intern(crossbar(*wire, *temporal, inputs.len(), outputs))
                }
            };
            let inputs = inputs.iter().map(|&Output(id, port)| Output(ComponentId::new(id.index() - skipped), port));
            fabric.components.push(Component {
                name: name.clone(),
                part,
                position: *position,
                inputs: inputs.collect(),
            });
        }
        fabric.check(|_| None).map(|()| fabric)
    }

    fn add_output(&mut self, Switch(id): Switch, inputs: Option<Vec<u32>>) -> Signal {
        let Pending::Switch { wire, outputs, .. } = &mut self.drafts[id].part else {
            panic!("the switch belongs to another builder")
        };
        outputs.push(inputs);
        Signal { output: Output(id, outputs.len() as u32 - 1), wire: *wire }
    }

    fn stage(&mut self, name: impl Into<String>, input: Signal, body: Body, wire: model::Wire) -> Signal {
        let part = self.parts.push(Part { inputs: vec![input.wire], outputs: vec![wire], body });
        Signal { output: Output(self.draft(name, vec![input], Pending::Part(part)), 0), wire }
    }

    fn instance(&mut self, name: impl Into<String>, part: PartId, inputs: Vec<Signal>) -> Vec<Signal> {
        let id = self.draft(name, inputs, Pending::Part(part));
        (0..).zip(&self.parts[part].outputs).map(|(port, &wire)| Signal { output: Output(id, port), wire }).collect()
    }

    fn draft(&mut self, name: impl Into<String>, inputs: Vec<Signal>, part: Pending) -> ComponentId {
        let inputs = inputs.into_iter().map(|signal| signal.output).collect();
        self.drafts.push(Draft { name: name.into(), position: self.position, inputs, part })
    }
}

fn crossbar(wire: model::Wire, temporal: Option<(u32, Arbitration)>, inputs: usize, rows: &[Option<Vec<u32>>]) -> Part {
    let all = Vec::from_iter(0..inputs as u32);
    let row = |row: &Option<Vec<u32>>| row.as_ref().unwrap_or(&all).clone();
    let is_full = rows.iter().flatten().all(|row| *row == all);
    let merges = rows.iter().any(|row| row.as_ref().unwrap_or(&all).len() > 1);
    let grant = |arbitration| match arbitration {
        Arbitration::FixedPriority => Grant::FixedPriority { order: all.clone() },
        Arbitration::RoundRobin => Grant::RoundRobin { order: all.clone(), first: 0 },
    };
    let switch = model::Switch {
        connectivity: (!is_full).then(|| rows.iter().map(row).collect()),
        temporal: temporal.map(|(rows, arbitration)| Routing { rows, grant: merges.then(|| grant(arbitration)) }),
    };
    Part { inputs: vec![wire; inputs], outputs: vec![wire; rows.len()], body: Body::Switch(switch) }
}
