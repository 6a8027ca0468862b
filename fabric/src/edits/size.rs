//! A rough measure of hardware, in which one bit of a register is 1.

use loom_model::Fabric;
use loom_model::fabric::{
    Body, Boundary, Cell, Family, Gate, MemoryEngine, Part, Pe, QueueSharing, Switch, Unit, Wire,
};

/// One bit of one input of a multiplexer.
const SELECTOR: f64 = 0.25;
/// One bit of a local memory.
const RAM: f64 = 0.1;
/// The bits of an instruction, beside its literal and its tags.
const INSTRUCTION: f64 = 16.0;
/// The operands that a row has queues for.
const OPERANDS: f64 = 3.0;

/// An estimate of the fabric's size, for ranking edits. It is fitted to no process, and every edit increases it.
///
/// It adds up the bits of queues, tables and local memories; crosspoints, by their width; and datapaths, of which
/// multipliers and dividers grow with the square of their width and the others in proportion to it.
pub fn size(fabric: &Fabric) -> f64 {
    let parts = fabric.parts.map(part_size);
    let memories = fabric.memories.iter().filter_map(|memory| memory.local_bytes).map(|bytes| 8.0 * RAM * bytes as f64);
    fabric.components.iter().map(|component| parts[component.part]).chain(memories).sum()
}

/// With its valid and ready.
fn width(wire: &Wire) -> f64 {
    f64::from(wire.bits + wire.tag_bits + 2)
}

fn part_size(part: &Part) -> f64 {
    let ports = || part.inputs.iter().chain(&part.outputs);
    let (word, tag) = (ports().map(width).fold(0.0, f64::max), ports().map(|it| it.tag_bits).max().unwrap_or(0).into());
    match &part.body {
        Body::Host => ports().map(width).sum(),
        Body::Pe(pe) => pe_size(part, pe, word, tag),
        Body::Switch(switch) => switch_size(part, switch, tag),
        Body::Fifo(fifo) => word * f64::from(fifo.slots),
        Body::Boundary(Boundary::AddTag) => tag,
        Body::Boundary(Boundary::Retag { entries }) => 2.0 * tag * f64::from(*entries),
        Body::Boundary(Boundary::DropTag) => 2.0 * word,
        Body::MemoryEngine(MemoryEngine { loads, stores, issue_depth, rows, .. }) => {
            let interfaces = (loads.len() + stores.len()) as f64;
            let queued = rows.map_or(0.0, |rows| f64::from(rows) * OPERANDS * word);
            queued + rows.map_or(interfaces, f64::from) * (INSTRUCTION + word * f64::from(1 + issue_depth))
        }
    }
}

fn switch_size(part: &Part, switch: &Switch, tag: f64) -> f64 {
    let inputs = |output: usize| switch.connectivity.as_ref().map_or(part.inputs.len(), |rows| rows[output].len());
    let outputs = || part.outputs.iter().enumerate().map(|(output, wire)| (inputs(output) as f64, width(wire)));
    let row = tag + outputs().map(|(inputs, _)| (inputs + 1.0).log2()).sum::<f64>();
    let crosspoints: f64 = outputs().map(|(inputs, width)| SELECTOR * inputs * width).sum();
    crosspoints + row * f64::from(switch.temporal.as_ref().map_or(1, |routing| routing.rows))
}

fn pe_size(part: &Part, pe: &Pe, word: f64, tag: f64) -> f64 {
    let (ports, row) = ((part.inputs.len() + part.outputs.len()) as f64, INSTRUCTION + word + (OPERANDS + 1.0) * tag);
    let storage = pe.temporal.map_or(row, |schedule| {
        let stores = match schedule.operand_sharing {
            QueueSharing::PerInstruction => OPERANDS * f64::from(schedule.rows),
            QueueSharing::PerInputPort => part.inputs.len() as f64,
            QueueSharing::AllFuShare => 1.0,
        };
        let registers = f64::from(schedule.registers * schedule.register_slots);
        row * f64::from(schedule.rows) + word * (stores * f64::from(schedule.operand_slots) + registers)
    });
    storage + pe.units.iter().map(|unit| unit_size(unit) + SELECTOR * ports * word).sum::<f64>()
}

pub(super) fn unit_size(unit: &Unit) -> f64 {
    unit.cells.iter().map(cell_size).sum()
}

fn cell_size(cell: &Cell) -> f64 {
    use Family::{Divide, FloatAdd, FloatCast, FloatDivide, FloatMultiply, Multiply, Shift, SquareRoot, Stream};
    let ports = cell.outputs.iter().copied().max().unwrap_or(0);
    let Gate::Op(datapath) = &cell.gate else {
        return SELECTOR * f64::from(ports) * cell.inputs.len().max(cell.outputs.len()) as f64;
    };
    let widest = datapath.float_bits.iter().flatten().copied().chain(datapath.integer_bits).max();
    let bits = f64::from(widest.map_or(ports, |widest| widest.min(ports)));
    let per_bit = match datapath.ops.iter().find_map(|opcode| opcode.family()) {
        Some(Multiply | FloatMultiply) => bits / 2.0,
        Some(Divide | FloatDivide | SquareRoot) => bits,
        Some(FloatAdd | FloatCast) => 8.0,
        Some(Shift | Stream) => 3.0,
        _ => 1.0,
    };
    bits * (per_bit + f64::from(datapath.latency))
}
