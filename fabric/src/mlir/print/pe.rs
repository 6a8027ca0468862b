//! PEs and their functional units.

use loom_model::fabric::{Cell, Datapath, Gate, Part, Pe, Schedule, Tap, Unit, Wire};
use loom_syntax::fabric::{DEMUX, FU, MUX, OP, OP_LIST, PE, YIELD};
use loom_syntax::{Data, Entry, Operation, Type, Value};

use super::{group, numbered, scheduled, with_block};

pub(super) fn template(part: &Part, pe: &Pe) -> Operation {
    let mut op = scheduled(PE, pe.temporal.is_some());
    if let Some(schedule) = pe.temporal {
        op.set("tag_width", part.inputs[0].tag_bits);
        set_schedule(&mut op, schedule);
    }
    if pe.any_operands {
        op.set("any_operands", Data::Unit);
    }
    let arguments = numbered("in", part.inputs.iter().map(|wire| Wire::untagged(wire.bits)));
    let units = pe.units.iter().map(|it| unit(it, &arguments)).collect();
    with_block(op, arguments, units)
}

fn set_schedule(op: &mut Operation, schedule: Schedule) {
    op.set("num_instruction", schedule.rows);
    op.set("num_reg_fifo", schedule.registers);
    op.set("reg_fifo_depth", schedule.register_slots);
    op.set("reg_fifo_ports", schedule.register_ports);
    op.set("operand_buffer_size", schedule.operand_slots);
    let mut set_enum = |key, value: &str| {
        op.set(key, Data::Dialect(format!("fabric.{key}"), vec![Entry::new("", Type::named(value, ""))]));
    };
    set_enum("operand_buffer_mode", &schedule.operand_sharing.to_string());
    set_enum(
        "fu_config_mode",
        if schedule.shared_configuration { "per_fu_config" } else { "per_instruction_fu_config" },
    );
}

/// Any port can feed any input of a unit, so which of `ports` each is bound to says nothing.
fn unit(unit: &Unit, ports: &[Value]) -> Operation {
    let untagged = |widths: &[u32]| Vec::from_iter(widths.iter().map(|&bits| Wire::untagged(bits)));
    let arguments = numbered("a", untagged(&unit.inputs));
    let results = unit.cells.iter().enumerate().map(|(at, cell)| group(&format!("v{at}"), &untagged(&cell.outputs)));
    let results = Vec::from_iter(results);
    let values = |taps: &[Tap]| {
        Vec::from_iter(taps.iter().map(|tap| match *tap {
            Tap::Input(input) => arguments[input as usize].clone(),
            Tap::Cell(cell, output) => results[cell as usize][output as usize].clone(),
        }))
    };
    let cells = unit.cells.iter().zip(&results).map(|(Cell { gate, inputs, .. }, results)| {
        let op = match gate {
            Gate::Op(it) => datapath(it),
            Gate::Mux => Operation::new(MUX),
            Gate::Demux => Operation::new(DEMUX),
        };
        Operation { operands: values(inputs), results: results.clone(), ..op }
    });
    let end = Operation { operands: values(&unit.outputs), ..Operation::new(YIELD) };
    let op = Operation {
        operands: ports.iter().cycle().take(arguments.len()).cloned().collect(),
        results: end.operands.iter().map(|value| Value::new("", None, value.ty.clone())).collect(),
        ..Operation::new(FU)
    };
    with_block(op, arguments.clone(), cells.chain([end]).collect())
}

fn datapath(Datapath { ops, latency, integer_bits, float_bits, predicates }: &Datapath) -> Operation {
    let mut op = Operation::new(OP);
    op.set(OP_LIST, Data::list(ops.iter().map(|opcode| Data::Symbol(vec![opcode.to_string()]))));
    op.set("latency", *latency);
    let formats = |widths: &Vec<u32>| Data::list(widths.iter().map(|bits| Data::String(format!("f{bits}"))));
    let limits = [
        integer_bits.map(|widest| Entry::new("integer_widths", Data::list([widest]))),
        float_bits.as_ref().map(|widths| Entry::new("float_formats", formats(widths))),
        predicates.as_ref().map(|all| Entry::new("predicates", Data::list(all.iter().map(String::as_str)))),
    ];
    if limits.iter().any(Option::is_some) {
        op.set("hw_params", Data::Dictionary(limits.into_iter().flatten().collect()));
    }
    op
}
