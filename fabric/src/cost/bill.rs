//! What parts are made of, counted as `rtl::parts` builds them.
//!
//! No addition to a part lessens any count. Apart from units, which share the ops of their PE, additions together need at
//! least what they need apart. The lower bound of hardware fitting rests on both.

use std::collections::BTreeMap;

use loom_model::fabric::{Body, Boundary, Discipline, Fifo, MemoryEngine, Part, Pe, QueueSharing, Switch, Wire};
use strum::{EnumCount, VariantArray};

use super::Costs;
use crate::rtl::operator::{Function, Operator, Rule};
use crate::rtl::parts::room_bits;
use crate::rtl::plan::{Place, Plan};

/// The bits that choose among inputs go with the logarithm of their number. These are near that, and linear.
const SETTINGS_PER_CHOICE: [f64; 2] = [2.0, 0.15];
/// Those of an op's rule, operator, mode and widths; and those that place an array in a local memory.
const INSTRUCTION: f64 = 28.0;
const PLACEMENT: f64 = 57.0;

/// Each is an entry of the table, whose comments say what one of it is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema, VariantArray, EnumCount,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stuff {
    Register,
    Crosspoint,
    Setting,
    Queue,
    Route,
    State,
    Counter,
    Locator,
    Port,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bill {
    counts: [f64; Stuff::COUNT],
    /// These two are areas already.
    pub(super) operators: f64,
    pub(crate) black_boxes: f64,
}

/// The sizes of a wire, as counts.
#[derive(Clone, Copy)]
struct Size {
    bits: f64,
    tag: f64,
    rooms: f64,
}

impl Size {
    fn of(Wire { bits, tag_bits }: Wire) -> Self {
        Self {
            bits: bits.max(1).into(),
            tag: tag_bits.into(),
            rooms: (u32::from(tag_bits > 0) << room_bits(tag_bits)).into(),
        }
    }

    fn with(self, bits: f64) -> Self {
        Self { bits, ..self }
    }
}

impl Bill {
    pub(crate) fn quantities(&self) -> BTreeMap<Stuff, f64> {
        self.counts().collect()
    }

    pub(super) fn counts(&self) -> impl Iterator<Item = (Stuff, f64)> {
        Stuff::VARIANTS.iter().copied().zip(self.counts)
    }

    pub(super) fn add(&mut self, stuff: Stuff, count: f64) {
        self.counts[stuff as usize] += count;
    }

    fn repeat(&mut self, times: u32, fill: impl FnOnce(&mut Self)) {
        let mut one = Self::default();
        fill(&mut one);
        one.counts().for_each(|(stuff, count)| self.add(stuff, f64::from(times) * count));
    }

    fn queue(&mut self, slots: u32, bits: f64) {
        self.add(Stuff::Register, f64::from(slots) * bits);
        self.add(Stuff::Queue, 1.0);
    }

    /// One of several words. With one, it is a wire.
    fn select(&mut self, words: f64, bits: f64) {
        self.add(Stuff::Crosspoint, if words > 1.0 { words * (bits + 2.0) } else { 0.0 });
    }

    fn tag_queue(&mut self, ports: f64, slots: u32, Size { bits, tag, rooms }: Size) {
        self.queue(slots, bits);
        self.select(ports, bits);
        self.add(Stuff::Crosspoint, ports * (2.0 * rooms + 2.0 * tag));
        self.add(Stuff::Setting, tag + 2.0);
    }

    fn operand(&mut self, sources: f64, bits: f64) {
        self.add(Stuff::Setting, bits + 3.0);
        self.add(Stuff::Crosspoint, (sources + 2.0) * (bits + 2.0));
    }

    fn result(&mut self, slots: u32, Size { bits, tag, .. }: Size, targets: f64) {
        self.queue(slots, bits);
        self.add(Stuff::Queue, 1.0);
        self.add(Stuff::Setting, tag + 3.0);
        self.add(Stuff::Crosspoint, targets * (bits + tag + 4.0));
    }

    /// One output of a switch with this many rows: by itself, and for each input that can drive it.
    pub(super) fn of_output(wire: Wire, rows: u32) -> [Self; 2] {
        let (Size { bits, tag, rooms }, rows, mut bills) = (Size::of(wire), f64::from(rows), [Self::default(); 2]);
        bills
            .iter_mut()
            .zip(SETTINGS_PER_CHOICE)
            .for_each(|(bill, settings)| bill.add(Stuff::Setting, rows * settings));
        bills[0].add(Stuff::Crosspoint, rows * (rooms + 6.0));
        bills[1].add(Stuff::Crosspoint, bits + tag + 6.0);
        bills[1].add(Stuff::Route, if wire.is_tagged() { rows } else { 0.0 });
        bills
    }

    fn switch(&mut self, part: &Part, switch: &Switch) {
        let rows = switch.temporal.as_ref().map_or(1, |routing| routing.rows);
        for (port, &wire) in part.outputs.iter().enumerate() {
            let inputs = switch.connectivity.as_ref().map_or(part.inputs.len(), |rows| rows[port].len());
            Self::of_output(wire, rows)
                .into_iter()
                .zip([1, inputs as u32])
                .for_each(|(own, times)| self.repeat(times, |it| *it = own));
        }
        let tags = f64::from(rows) * part.inputs.iter().map(|wire| f64::from(wire.tag_bits)).fold(0.0, f64::max);
        self.add(Stuff::Setting, tags);
        self.add(Stuff::Crosspoint, 2.0 * tags * part.inputs.len() as f64);
    }

    fn fifo(&mut self, &Fifo { slots, bypassable, discipline }: &Fifo, size @ Size { bits, tag, .. }: Size) {
        match discipline {
            Discipline::Channels { reserved: reserved @ 1.. } => {
                self.repeat(slots / reserved, |channel| channel.tag_queue(1.0, reserved, size));
                self.select((slots / reserved).into(), bits + tag + 6.0);
            }
            Discipline::Channels { .. } => {
                self.queue(slots, bits + tag);
                self.add(Stuff::Crosspoint, f64::from(slots) * (2.0 * bits + 12.0 * tag));
            }
            Discipline::Strict => {
                self.queue(slots, bits + tag);
                self.add(Stuff::Crosspoint, if bypassable && slots > 0 { 2.0 * (bits + tag + 4.0) } else { 0.0 });
            }
        }
    }

    fn pe(&mut self, part: &Part, pe: &Pe, plan: &Plan) {
        let (port, width) = (Size::of(part.inputs[0]), f64::from(plan.width));
        let (inputs, outputs, queued) =
            (part.inputs.len() as f64, part.outputs.len() as f64, port.with(port.bits.min(64.0)));
        let (rows, registers) = pe.temporal.map_or((1, 0), |it| (it.rows, it.registers));
        let outside = if pe.temporal.is_some() { f64::from(registers) + 1.0 } else { inputs };
        let own_slots =
            pe.temporal.map(|it| if it.operand_sharing == QueueSharing::PerInstruction { it.operand_slots } else { 0 });
        let places = Place::least().at_least(&plan.places);
        for place in &places {
            self.repeat(rows, |op| {
                for sources in &place.operands {
                    op.operand(f64::from(sources.has_outside) * outside + sources.inside.len() as f64, width);
                    own_slots.filter(|_| sources.has_outside).inspect(|&slots| op.tag_queue(inputs, slots, queued));
                }
                for (number, &slots) in place.results.iter().enumerate() {
                    op.result(
                        slots,
                        port.with(place.result_bits(number, plan.width).into()),
                        outputs + f64::from(registers),
                    );
                }
                op.rules(place, width);
                let issued = place.operators.iter().map(|it| it.1.function.operands()).max().unwrap_or(1);
                op.add(
                    Stuff::Crosspoint,
                    if pe.temporal.is_some() { issued as f64 * width + INSTRUCTION } else { 0.0 },
                );
            });
            let steering = place.operators.iter().filter(|it| it.1.function == Function::Pass);
            self.add(Stuff::Register, steering.map(|it| f64::from(it.1.latency - 1)).sum::<f64>() * width);
            self.add(Stuff::Crosspoint, place.operators.len() as f64 * width);
        }
        let Some(schedule) = pe.temporal else { return };
        self.repeat(registers, |register| register.queue(schedule.register_slots, queued.bits));
        let queues =
            f64::from(rows) * places.iter().flat_map(|it| &it.operands).filter(|it| it.has_outside).count() as f64;
        let stores = match schedule.operand_sharing {
            QueueSharing::PerInstruction => 0,
            QueueSharing::PerInputPort => part.inputs.len() as u32,
            QueueSharing::AllFuShare => 1,
        };
        self.repeat(stores * schedule.operand_slots, |slot| {
            slot.add(Stuff::Register, queued.bits + queues);
            slot.add(Stuff::Crosspoint, queues * (queued.bits + 12.0));
        });
    }

    fn rules(&mut self, place: &Place, width: f64) {
        let has = |rules: &[Rule]| f64::from(rules.iter().any(|rule| place.rules.contains(rule)));
        self.add(Stuff::Setting, INSTRUCTION);
        self.add(
            Stuff::Crosspoint,
            (place.lanes().len() as f64 + 3.0 + 3.0 * has(&[Rule::Select, Rule::Mux, Rule::Carry])) * width,
        );
        self.add(Stuff::Register, 2.0 * f64::from(place.lanes().last().map_or(0, |latency| latency - 1)));
        self.add(
            Stuff::State,
            has(&[Rule::Carry, Rule::Invariant, Rule::Repeat, Rule::Accumulate, Rule::Stream]) * width,
        );
        self.add(Stuff::State, has(&[Rule::Accumulate]) * width / 2.0 + has(&[Rule::Drain]) * 32.0);
        self.add(Stuff::Counter, has(&[Rule::Stream]) * width);
    }

    /// `is_local` says whether it reaches a local memory.
    fn engine(&mut self, part: &Part, engine: &MemoryEngine, is_local: bool) {
        let (port, data) = (Size::of(part.inputs[0]), f64::from(engine.data_bits.clamp(1, 64)));
        let (loads, stores, placement) =
            (engine.loads.len() as u32, engine.stores.len() as u32, f64::from(is_local) * PLACEMENT);
        let row = |row: &mut Self, loads: f64, stores: f64| {
            let stored = if stores > 0.0 { data } else { 1.0 };
            for (ports, bits) in [(loads + stores, 64.0), (loads + stores, stored), (stores, 1.0)] {
                row.operand(1.0, bits);
                engine.rows.inspect(|_| row.tag_queue(ports, engine.issue_depth.max(2), port.with(bits)));
            }
            row.repeat(engine.indexed.into(), |index| {
                (0..3).for_each(|_| index.operand(1.0, 64.0));
                index.result(2, Size::of(Wire::untagged(64)), if engine.rows.is_some() { 4.0 } else { 1.0 });
            });
            row.result(
                engine.issue_depth,
                port.with(if loads > 0.0 { data } else { 1.0 }),
                if loads > 0.0 { 5.0 + loads } else { 1.0 },
            );
            row.result(engine.issue_depth, port.with(1.0), 1.0);
            row.add(Stuff::Setting, INSTRUCTION + placement);
            row.add(
                Stuff::Crosspoint,
                f64::from(engine.one_port || engine.rows.is_some()) * (64.0 + stored + placement),
            );
        };
        match engine.rows {
            Some(rows) => self.repeat(rows, |it| row(it, loads.into(), stores.into())),
            None => [(loads, 1.0), (stores, 0.0)]
                .into_iter()
                .for_each(|(count, load)| self.repeat(count, |it| row(it, load, 1.0 - load))),
        }
    }
}

impl Costs {
    pub(super) fn bill(&self, part: &Part, is_local: bool) -> Bill {
        let (mut bill, sizes) =
            (Bill::default(), || part.inputs.iter().chain(&part.outputs).map(|&wire| Size::of(wire)));
        let size @ Size { bits, tag, rooms } = sizes().next().unwrap_or(Size::of(Wire::untagged(0)));
        match &part.body {
            Body::Host => {
                [1.0, 64.0].into_iter().for_each(|bits| bill.operand(part.inputs.len() as f64, bits));
                bill.queue(1, 64.0);
            }
            Body::Pe(pe) => {
                let plan = Plan::new(part, pe);
                bill.pe(part, pe, &plan);
                self.add_units(&mut bill, &plan);
            }
            Body::Switch(switch) => bill.switch(part, switch),
            Body::Fifo(fifo) => bill.fifo(fifo, size),
            Body::Boundary(Boundary::AddTag) => bill.add(Stuff::Setting, sizes().map(|it| it.tag).sum()),
            Body::Boundary(Boundary::Retag { entries }) => bill.repeat(*entries, |entry| {
                entry.add(Stuff::Setting, 2.0 * tag + 1.0);
                entry.add(Stuff::Crosspoint, 3.0 * (tag + rooms));
            }),
            Body::Boundary(Boundary::DropTag) => bill.queue(2, bits),
            Body::MemoryEngine(engine) => {
                bill.engine(part, engine, is_local);
                let adders = if engine.rows.is_some() { 1 } else { engine.loads.len() + engine.stores.len() };
                let adder = self.operator_area(Operator { function: Function::Address, bits: 64, latency: 1 });
                bill.operators += f64::from(engine.indexed) * adders as f64 * adder;
            }
        }
        bill
    }

    /// What decodes each datapath, and its operators. Those that only steer share theirs.
    pub(super) fn add_units(&self, bill: &mut Bill, plan: &Plan) {
        bill.add(Stuff::Crosspoint, 4.0 * plan.place_of.len() as f64);
        for &(_, operator) in plan.places.iter().flat_map(|place| &place.operators) {
            match operator.function {
                Function::Pass => {}
                Function::Library => bill.black_boxes += self.operator_area(operator),
                _ => bill.operators += self.operator_area(operator),
            }
        }
    }
}
