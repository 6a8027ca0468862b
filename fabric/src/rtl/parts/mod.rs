//! A module for each part, made of the library's.
//!
//! Every port is valid/ready. A tagged one also has `room`, which says for each tag whether its token could move: an
//! arbiter reads that before it chooses, so that no tag waits behind another. It depends on registers alone.

mod addressing;
mod buffers;
mod engine;
mod forks;
mod host;
mod inlets;
mod outlets;
mod pe;
mod port;
mod scratchpad;
mod switch;

use loom_model::fabric::{Body, Part, Wire};

pub(crate) use self::addressing::{Addressing, Request, ports_of};
pub(crate) use self::engine::{ACCESS, INDEX};
pub(crate) use self::host::FINISH;
pub(crate) use self::pe::operator_name;
pub(crate) use self::port::configuration_port;
pub(crate) use self::scratchpad::scratchpad;
use super::layout::{Block, Field};
use super::module::{Instance, Module};
use super::signal::{Signal, any_of, index_bits};

/// Tags that agree in this many low bits share one bit of `room`.
pub(crate) const MOST_ROOM_BITS: u32 = 8;
/// The slots of a register that passes a token a cycle.
const REGISTER_SLOTS: u32 = 2;

/// The signals of one port. An untagged one has no bits of `tag` and `room`.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(crate) valid: Signal,
    pub(crate) tag: Signal,
    pub(crate) data: Signal,
    pub(crate) ready: Signal,
    pub(crate) room: Signal,
}

/// A module that is being built, with its settings.
#[derive(Default)]
struct Draft {
    module: Module,
    block: Block,
    inputs: Vec<Link>,
    outputs: Vec<Link>,
    /// What holds a token or a state.
    busy: Vec<Signal>,
}

/// `tells_room` says whether a temporal switch comes before it, with no queue between them.
pub(crate) fn build(part: &Part, addressing: &Addressing, tells_room: bool) -> (Module, Block) {
    let mut draft = Draft::default();
    let mut links = |stem: &str, wires: &[Wire], is_input: bool| {
        let link = |(port, &wire): (usize, &Wire)| {
            Link::new(wire, |name, bits, is_forward| {
                draft.module.port(format!("{stem}{port}_{name}"), bits, is_forward == is_input)
            })
        };
        wires.iter().enumerate().map(link).collect()
    };
    (draft.inputs, draft.outputs) = (links("in", &part.inputs, true), links("out", &part.outputs, false));
    draft.module.purpose = match &part.body {
        Body::Host => host::build(&mut draft),
        Body::Pe(pe) => pe::build(&mut draft, part, pe),
        Body::Switch(switch) => switch::build(&mut draft, switch, tells_room),
        Body::Fifo(fifo) => buffers::fifo(&mut draft, fifo),
        Body::Boundary(boundary) => buffers::boundary(&mut draft, *boundary),
        Body::MemoryEngine(engine) => engine::build(&mut draft, engine, addressing),
    };
    draft.finish()
}

/// What the fields of an op begin with.
pub(crate) fn op_name(row: u32, place: usize) -> String {
    format!("row{row}_op{place}")
}

pub(crate) fn room_bits(tag_bits: u32) -> u32 {
    tag_bits.min(MOST_ROOM_BITS)
}

fn widest<'s>(signals: impl IntoIterator<Item = &'s Signal>) -> u32 {
    signals.into_iter().map(Signal::bits).max().unwrap_or(0)
}

impl Link {
    pub(crate) const NAMES: [&str; 5] = ["valid", "tag", "data", "ready", "room"];

    /// `declare` is given each signal's name, its width, and whether it goes the way of the token.
    pub(crate) fn new(wire: Wire, mut declare: impl FnMut(&str, u32, bool) -> Signal) -> Self {
        let rooms = u32::from(wire.is_tagged()) << room_bits(wire.tag_bits);
        let widths = [1, wire.tag_bits, wire.bits.max(1), 1, rooms];
        let [valid, tag, data, ready, room] = std::array::from_fn(|at| match widths[at] {
            0 => Signal::default(),
            bits => declare(Self::NAMES[at], bits, at < 3),
        });
        Self { valid, tag, data, ready, room }
    }

    fn is_tagged(&self) -> bool {
        self.tag.bits() > 0
    }

    /// An expression for whether it has room for the tag that it shows.
    fn room_for_tag(&self) -> String {
        format!("{}[{}]", self.room, self.tag.fit(room_bits(self.tag.bits())))
    }
}

impl Draft {
    /// A table of settings, as one signal.
    fn table(&mut self, name: &str, count: u32, bits: u32, choices: Vec<String>) -> Signal {
        self.block.fields.push(Field { name: name.into(), offset: self.block.bits, bits, count, choices });
        self.block.bits += count * bits;
        self.module.wire(name, count * bits)
    }

    fn setting(&mut self, name: &str, bits: u32) -> Signal {
        self.table(name, 1, bits, Vec::new())
    }

    fn choice(&mut self, name: &str, choices: impl IntoIterator<Item = impl ToString>) -> Signal {
        let choices = Vec::from_iter(choices.into_iter().map(|choice| choice.to_string()));
        self.table(name, 1, index_bits(choices.len()), choices)
    }

    /// A table of choices that count from 1, since 0 is none.
    fn options(&mut self, name: &str, count: u32, choices: impl IntoIterator<Item = String>) -> Signal {
        let choices = Vec::from_iter(["none".into()].into_iter().chain(choices));
        self.table(name, count, index_bits(choices.len()), choices)
    }

    /// One of `words`, by a bit for each. They may differ in width.
    fn select(&mut self, name: &str, is_needed: &Signal, chosen: &Signal, words: &[Signal]) -> Signal {
        let ([_, _, ..], bits @ 1..) = (words, widest(words)) else {
            return words.first().cloned().unwrap_or_default();
        };
        let (word, all) = (self.module.wire(name, bits), Signal::join(words.iter().map(|word| word.fit(bits))));
        let select = Instance::new("loom_select", name).parameters([("WORDS", words.len() as u32), ("WIDTH", bits)]);
        self.module.add(select.ports([("is_needed", is_needed), ("chosen", chosen), ("words", &all), ("word", &word)]));
        word
    }

    /// The grants of a round-robin arbiter.
    fn arbitrate(&mut self, name: &str, requests: &Signal) -> Signal {
        if requests.bits() == 1 {
            return requests.clone();
        }
        let granted = self.module.wire(format!("{name}_granted"), requests.bits());
        let arbiter =
            Instance::clocked("loom_arbiter", format!("{name}_arbiter")).parameters([("REQUESTS", requests.bits())]);
        self.module.add(arbiter.ports([("requests", requests), ("granted", &granted)]));
        granted
    }

    /// Gives whether it has room, whether it shows a token, and that token.
    fn queue(&mut self, name: &str, slots: u32, [push, tail, pop]: [&Signal; 3]) -> [Signal; 3] {
        let [has_room, valid, head] = self.module.wires(name, [("has_room", 1), ("valid", 1), ("head", tail.bits())]);
        let queue = Instance::clocked("loom_queue", name).parameters([("WIDTH", tail.bits()), ("SLOTS", slots)]);
        let queue = queue.ports([("has_room", &has_room), ("push", push), ("tail", tail)]);
        self.module.add(queue.ports([("valid", &valid), ("head", &head), ("pop", pop)]));
        self.busy.push(valid.clone());
        [has_room, valid, head]
    }

    fn finish(self) -> (Module, Block) {
        let Self { mut module, block, busy, .. } = self;
        if !busy.is_empty() {
            module.heading("Whether anything is left to do");
            let output = module.output("busy", 1);
            module.assign(&output, any_of(1, busy));
        }
        if block.bits > 0 {
            module.heading("The settings");
            let widths = [("wipe", 1), ("write", 1), ("word", index_bits(block.words())), ("data", block.bits.min(32))];
            let bus = widths.map(|(name, bits)| (name, module.input(format!("settings_{name}"), bits)));
            let (clk, settings) = (Signal::net("clk", 1), module.wire("settings", block.bits));
            let instance =
                Instance::new("loom_settings", "settings").parameters([("BITS", block.bits)]).ports([("clk", &clk)]);
            module
                .add(instance.ports(bus.iter().map(|(name, signal)| (*name, signal))).ports([("settings", &settings)]));
            for Field { name, offset, bits, count, .. } in &block.fields {
                module.assign(&Signal::net(name, bits * count), settings.slice(*offset, bits * count));
            }
        }
        module.add_clock_ports();
        (module, block)
    }
}
