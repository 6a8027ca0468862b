//! The descriptions that a [`Builder`](super::Builder) takes. Each starts from defaults, and has a method to change each.

use loom_model::Error;
use loom_model::fabric::{self as model, Body, Discipline, MemoryEngine, Part, QueueSharing, Schedule};

use super::{MemoryId, Unit};

/// The type of a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire(pub(super) model::Wire);

impl Wire {
    pub const fn bits(bits: u32) -> Self {
        Self(model::Wire::untagged(bits))
    }

    pub const fn tagged(self, tag_bits: u32) -> Self {
        Self(model::Wire { tag_bits, ..self.0 })
    }
}

/// How an output of a temporal switch chooses among ready inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Arbitration {
    RoundRobin,
    /// The lowest input wins.
    FixedPriority,
}

#[derive(Clone, Copy, Debug)]
pub struct Fifo(pub(super) model::Fifo);

impl Fifo {
    /// One queue.
    pub fn new(slots: u32) -> Self {
        Self(model::Fifo { slots, bypassable: false, discipline: Discipline::Strict })
    }

    /// One queue, which is a plain wire unless a mapping turns it on.
    pub fn bypassable(slots: u32) -> Self {
        Self(model::Fifo { bypassable: true, ..Self::new(slots).0 })
    }

    /// A queue of `slots` for each of up to `channels` tags.
    pub fn channels(channels: u32, slots: u32) -> Self {
        let discipline = Discipline::Channels { reserved: slots };
        Self(model::Fifo { discipline, ..Self::new(channels.saturating_mul(slots)).0 })
    }
}

/// Storage. By default it has one bank of 8-byte words.
#[derive(Clone, Debug)]
pub struct Memory(pub(super) model::Memory);

impl Memory {
    /// The program's own memory.
    pub fn external(latency: u32) -> Self {
        Self(model::Memory { name: String::new(), local_bytes: None, latency, banks: 1, word_bytes: 8 })
    }

    /// A scratchpad for kernels' local arrays.
    pub fn local(bytes: u64, latency: u32) -> Self {
        Self(model::Memory { local_bytes: Some(bytes), ..Self::external(latency).0 })
    }

    pub fn banks(self, banks: u32, word_bytes: u32) -> Self {
        Self(model::Memory { banks, word_bytes, ..self.0 })
    }
}

/// Load and store interfaces that together make one access a cycle, and can index an address.
#[derive(Clone, Debug)]
pub struct MemoryPort(MemoryEngine);

impl MemoryPort {
    /// Each access may have `issue_depth` firings under way. One more than the latency lets it fire in every cycle.
    pub fn new(memories: &[MemoryId], loads: usize, stores: usize, issue_depth: u32) -> Self {
        let memories = Vec::from_iter(std::collections::BTreeSet::from_iter(memories.iter().map(|memory| memory.0)));
        let (loads, stores) = (vec![memories.clone(); loads], vec![memories; stores]);
        Self(MemoryEngine { loads, stores, data_bits: 0, issue_depth, one_port: true, indexed: true, rows: None })
    }

    /// It has tagged ports, and holds up to `rows` accesses.
    pub fn temporal(self, rows: u32) -> Self {
        Self(MemoryEngine { rows: Some(rows), ..self.0 })
    }

    pub(super) fn part(&self, data: model::Wire) -> Part {
        let (token, loads, stores) = (model::Wire { bits: 0, ..data }, self.0.loads.len(), self.0.stores.len());
        Part {
            inputs: [[data, token].repeat(loads), [data, data, token].repeat(stores)].concat(),
            outputs: [[data, token].repeat(loads), vec![token; stores]].concat(),
            body: Body::MemoryEngine(MemoryEngine { data_bits: data.bits, ..self.0.clone() }),
        }
    }
}

/// A processing element.
#[derive(Clone, Debug)]
pub struct Pe {
    units: Vec<Unit>,
    temporal: Option<Schedule>,
    any_operands: bool,
}

impl Pe {
    /// It holds one context.
    pub fn spatial(units: impl IntoIterator<Item = Unit>) -> Self {
        Self { units: units.into_iter().collect(), temporal: None, any_operands: false }
    }

    /// It has tagged ports, and holds `rows` contexts, in which each operand has a queue of `operand_slots`.
    pub fn temporal(units: impl IntoIterator<Item = Unit>, rows: u32, operand_slots: u32) -> Self {
        let schedule = Schedule {
            rows,
            operand_slots,
            operand_sharing: QueueSharing::PerInstruction,
            registers: 0,
            register_slots: 0,
            register_ports: 2,
            shared_configuration: false,
        };
        Self { temporal: Some(schedule), ..Self::spatial(units) }
    }

    /// Gives a temporal PE `count` register FIFOs, each with one port or two.
    pub fn registers(mut self, count: u32, slots: u32, ports: u32) -> Self {
        if let Some(schedule) = &mut self.temporal {
            (schedule.registers, schedule.register_slots, schedule.register_ports) = (count, slots, ports);
        }
        self
    }

    /// Lets a bare graph's node read any number of nets on it, as in the textbook's array.
    pub fn any_operands(self) -> Self {
        Self { any_operands: true, ..self }
    }

    pub(super) fn at_width(&self, bits: u32) -> Result<model::Pe, Error> {
        let units = self.units.iter().map(|unit| unit.at_width(bits)).collect::<Result<_, _>>()?;
        Ok(model::Pe { units, temporal: self.temporal, any_operands: self.any_operands })
    }
}
