//! Area: the bits of queues, tables and local memories, the crosspoints by their width, and the datapaths.
//!
//! No addition to a fabric lessens it, and additions together cost at least what they cost apart. The lower bound of
//! hardware fitting rests on both.

use loom_model::Fabric;
use loom_model::fabric::{
    Body, Boundary, Cell, Gate, Memory, MemoryEngine, Part, Pe, QueueSharing, Switch, Unit, Wire,
};
use serde::{Deserialize, Serialize};

use super::{Costs, family_and_bits};

/// The bits of an instruction, beside its literal and its tags.
const INSTRUCTION: f64 = 16.0;
/// The operands that a row has queues for.
const OPERANDS: f64 = 3.0;
/// The bits that select an output's input go with the logarithm of the inputs. This is near that, and linear.
const SETTINGS_PER_INPUT: f64 = 0.25;
const SQUARE_MICROMETRES: f64 = 1e6;

/// In square millimetres, as every area outside the table is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Areas {
    pub pes: f64,
    /// With the boundaries and the host's ports.
    pub switches: f64,
    pub buffers: f64,
    /// Engines and local memories.
    pub memory: f64,
}

impl Areas {
    pub fn total(&self) -> f64 {
        self.pes + self.switches + self.buffers + self.memory
    }
}

/// With its valid and ready.
fn width(wire: &Wire) -> f64 {
    f64::from(wire.bits + wire.tag_bits + 2)
}

impl Costs {
    pub fn area(&self, fabric: &Fabric) -> f64 {
        self.areas(fabric).total()
    }

    pub fn areas(&self, fabric: &Fabric) -> Areas {
        let mut areas =
            Areas { memory: fabric.memories.iter().map(|it| self.memory_area(it)).sum(), ..Areas::default() };
        let parts = fabric.parts.map(|part| self.part_area(part));
        for component in fabric.components.iter() {
            *match fabric.parts[component.part].body {
                Body::Pe(_) => &mut areas.pes,
                Body::Switch(_) | Body::Boundary(_) | Body::Host => &mut areas.switches,
                Body::Fifo(_) => &mut areas.buffers,
                Body::MemoryEngine(_) => &mut areas.memory,
            } += parts[component.part];
        }
        areas
    }

    pub fn memory_area(&self, memory: &Memory) -> f64 {
        8.0 * self.ram.area.0 * memory.local_bytes.unwrap_or(0) as f64 / SQUARE_MICROMETRES
    }

    /// What an output of a switch with this many rows costs by itself, and for each input that can drive it.
    pub fn output_areas(&self, output: Wire, rows: u32) -> [f64; 2] {
        let settings = self.setting.area.0 * f64::from(rows);
        [settings, settings * SETTINGS_PER_INPUT + self.crosspoint.area.0 * width(&output)]
            .map(|it| it / SQUARE_MICROMETRES)
    }

    pub fn part_area(&self, part: &Part) -> f64 {
        let (register, setting) = (self.register.area.0, self.setting.area.0);
        let ports = || part.inputs.iter().chain(&part.outputs);
        let word = ports().map(width).fold(0.0, f64::max);
        let tag = f64::from(ports().map(|it| it.tag_bits).max().unwrap_or(0));
        let area = match &part.body {
            Body::Host => register * ports().map(width).sum::<f64>(),
            Body::Pe(pe) => self.pe(part, pe, word, tag),
            Body::Switch(switch) => self.switch(part, switch, tag),
            Body::Fifo(fifo) => register * word * f64::from(fifo.slots),
            Body::Boundary(Boundary::AddTag) => setting * tag,
            Body::Boundary(Boundary::Retag { entries }) => setting * 2.0 * tag * f64::from(*entries),
            Body::Boundary(Boundary::DropTag) => register * 2.0 * word,
            Body::MemoryEngine(MemoryEngine { loads, stores, issue_depth, rows, .. }) => {
                let accesses = rows.map_or((loads.len() + stores.len()) as f64, f64::from);
                let slots = f64::from(*issue_depth) + rows.map_or(0.0, |_| OPERANDS);
                accesses * (setting * (INSTRUCTION + word) + register * word * slots)
            }
        };
        area / SQUARE_MICROMETRES
    }

    fn switch(&self, part: &Part, switch: &Switch, tag: f64) -> f64 {
        let rows = switch.temporal.as_ref().map_or(1, |routing| routing.rows);
        let output = |(port, &wire): (usize, &Wire)| {
            let [own, crosspoint] = self.output_areas(wire, rows);
            own + crosspoint * switch.connectivity.as_ref().map_or(part.inputs.len(), |rows| rows[port].len()) as f64
        };
        SQUARE_MICROMETRES * part.outputs.iter().enumerate().map(output).sum::<f64>()
            + self.setting.area.0 * tag * f64::from(rows)
    }

    fn pe(&self, part: &Part, pe: &Pe, word: f64, tag: f64) -> f64 {
        let row = self.setting.area.0 * (INSTRUCTION + word + (OPERANDS + 1.0) * tag);
        let storage = pe.temporal.map_or(row, |schedule| {
            let stores = match schedule.operand_sharing {
                QueueSharing::PerInstruction => OPERANDS * f64::from(schedule.rows),
                QueueSharing::PerInputPort => part.inputs.len() as f64,
                QueueSharing::AllFuShare => 1.0,
            };
            let slots =
                stores * f64::from(schedule.operand_slots) + f64::from(schedule.registers * schedule.register_slots);
            row * f64::from(schedule.rows) + self.register.area.0 * word * slots
        });
        let selectors = self.crosspoint.area.0 * (part.inputs.len() + part.outputs.len()) as f64 * word;
        storage + pe.units.iter().map(|unit| self.unit(unit) + selectors).sum::<f64>()
    }

    pub(crate) fn unit_area(&self, unit: &Unit) -> f64 {
        self.unit(unit) / SQUARE_MICROMETRES
    }

    fn unit(&self, unit: &Unit) -> f64 {
        unit.cells.iter().map(|cell| self.cell(cell)).sum()
    }

    fn cell(&self, cell: &Cell) -> f64 {
        let Gate::Op(datapath) = &cell.gate else {
            let bits = f64::from(cell.outputs.iter().copied().max().unwrap_or(0));
            return self.crosspoint.area.0 * bits * cell.inputs.len().max(cell.outputs.len()) as f64;
        };
        let (family, bits) = family_and_bits(cell, datapath);
        let (entry, scale) = self.datapath(&family, bits);
        entry.area.0 * scale + self.register.area.0 * f64::from(bits) * f64::from(datapath.latency)
    }
}
