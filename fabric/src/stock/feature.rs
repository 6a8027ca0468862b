//! What dials turn.

use loom_model::Fabric;
use loom_model::fabric::{
    Body, ComponentId, Discipline, Fifo, Gate, MemoryEngine, MemoryId, Output, Part, Pe, Routing, Schedule, Switch,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// These four are there at 1. A block is a PE or a memory engine, and a link goes by the output that drives it.
    Block(ComponentId),
    Link(Output),
    Unit(ComponentId, usize),
    LocalMemory(MemoryId),
    Rows(ComponentId),
    Registers(ComponentId),
    /// The nets that a FIFO has slots of their own for.
    Channels(ComponentId),
    /// Of a FIFO, of each of its channels, or of a PE's operand queues. A bypassable FIFO is a wire at 0.
    Slots(ComponentId),
    RegisterSlots(ComponentId),
    /// Of the widest tag. The others lose as many.
    TagBits,
}

impl Feature {
    pub fn component(self) -> Option<ComponentId> {
        use Feature::{Block, Channels, RegisterSlots, Registers, Rows, Slots, Unit};
        match self {
            Block(id) | Unit(id, _) | Rows(id) | Registers(id) | Channels(id) | Slots(id) | RegisterSlots(id) => {
                Some(id)
            }
            Self::Link(_) | Self::LocalMemory(_) | Self::TagBits => None,
        }
    }

    /// All but the blocks and links, each with its least value and the one that it has. A PE's units come last first, so
    /// that taking them out in this order renumbers none that is to come.
    pub(super) fn of_parts(fabric: &Fabric) -> Vec<(Self, u32, u32)> {
        let mut all = Vec::new();
        for id in fabric.components.ids() {
            match fabric.body(id) {
                Body::Pe(Pe { units, temporal, .. }) => {
                    all.extend((0..units.len()).rev().map(|unit| (Self::Unit(id, unit), 0, 1)));
                    if let Some(it) = temporal {
                        all.extend([(Self::Rows(id), 1, it.rows), (Self::Slots(id), 1, it.operand_slots)]);
                        all.extend([
                            (Self::Registers(id), 0, it.registers),
                            (Self::RegisterSlots(id), 1, it.register_slots),
                        ]);
                    }
                }
                &(Body::Switch(Switch { temporal: Some(Routing { rows, .. }), .. })
                | Body::MemoryEngine(MemoryEngine { rows: Some(rows), .. })) => all.push((Self::Rows(id), 1, rows)),
                &Body::Fifo(Fifo { slots, discipline: Discipline::Channels { reserved: reserved @ 1.. }, .. }) => {
                    let is_even = slots.is_multiple_of(reserved);
                    all.extend(
                        [(Self::Channels(id), 1, slots / reserved), (Self::Slots(id), 1, reserved)]
                            .into_iter()
                            .filter(|_| is_even),
                    );
                }
                Body::Fifo(fifo) => all.push((Self::Slots(id), u32::from(!fifo.bypassable), fifo.slots)),
                _ => {}
            }
        }
        let locals = fabric.memories.entries().filter(|(_, memory)| memory.local_bytes.is_some());
        all.extend(locals.map(|(id, _)| (Self::LocalMemory(id), 0, 1)));
        let tags =
            fabric.parts.iter().flat_map(|part| part.inputs.iter().chain(&part.outputs)).map(|wire| wire.tag_bits);
        all.push((Self::TagBits, 1, tags.max().unwrap_or(0)));
        all.retain(|&(_, least, most)| least <= most);
        all
    }

    /// Gives the part of the feature's component this value.
    pub fn set(self, part: &mut Part, value: u32) {
        match (self, &mut part.body) {
            (Self::Unit(_, unit), Body::Pe(pe)) if value == 0 => _ = pe.units.remove(unit),
            (Self::Rows(_), Body::Pe(Pe { temporal: Some(Schedule { rows: it, .. }), .. }))
            | (Self::Rows(_), Body::Switch(Switch { temporal: Some(Routing { rows: it, .. }), .. }))
            | (Self::Rows(_), Body::MemoryEngine(MemoryEngine { rows: Some(it), .. }))
            | (Self::Registers(_), Body::Pe(Pe { temporal: Some(Schedule { registers: it, .. }), .. }))
            | (Self::RegisterSlots(_), Body::Pe(Pe { temporal: Some(Schedule { register_slots: it, .. }), .. }))
            | (Self::Slots(_), Body::Pe(Pe { temporal: Some(Schedule { operand_slots: it, .. }), .. })) => *it = value,
            (_, Body::Fifo(Fifo { slots, discipline: Discipline::Channels { reserved: reserved @ 1.. }, .. })) => {
                let (channels, each) =
                    if let Self::Channels(_) = self { (value, *reserved) } else { (*slots / *reserved, value) };
                (*slots, *reserved) = (channels * each, each);
            }
            (Self::Slots(_), Body::Fifo(fifo)) => fifo.slots = value,
            _ => {}
        }
    }

    /// Raising it from one value to another, as an instruction.
    pub fn describe(self, fabric: &Fabric, from: u32, to: u32, first_stage: Option<ComponentId>) -> String {
        let name = |id: ComponentId| &fabric.components[id].name;
        let raise = |what: &str, id| format!("raise the {what} of {} from {from} to {to}", name(id));
        match self {
            Self::Block(id) => format!("add {}", name(id)),
            Self::Link(Output(switch, _)) => match first_stage {
                Some(stage) => format!("add {}", name(stage)),
                None => format!("add a link from {}", name(switch)),
            },
            Self::Unit(id, unit) => {
                let Body::Pe(pe) = fabric.body(id) else { unreachable!("only PEs have units") };
                let first = pe.units[unit]
                    .cells
                    .iter()
                    .find_map(|it| if let Gate::Op(it) = &it.gate { it.ops.first() } else { None });
                format!("add a unit for `{}` to {}", first.map_or("", |opcode| opcode.name()), name(id))
            }
            Self::LocalMemory(id) => format!("add {}", fabric.memories[id].name),
            Self::Rows(id) => raise("rows", id),
            Self::Registers(id) => raise("register FIFOs", id),
            Self::Channels(id) => raise("channels", id),
            Self::Slots(id) => raise("slots", id),
            Self::RegisterSlots(id) => raise("register slots", id),
            Self::TagBits => format!("widen the tags from {from} to {to} bits"),
        }
    }
}
