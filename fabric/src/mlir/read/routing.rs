//! Switches, FIFOs and boundaries.

use loom_model::fabric::{Body, Boundary, Discipline, Fifo, Grant, MAX_DEPTH, Part, Routing, Switch};
use loom_syntax::fabric::{DIRECTION, SCHEDULE};
use loom_syntax::{Attribute, Data, Operation};

use super::attributes::{Attributes, choice, each, expected, mask, number, numbers};
use super::values::Signature;
use super::{Read, checked_part, invalid};
use crate::mlir::crossbar::{MAX_CROSSPOINTS, connectivity};

pub(super) fn switch(op: &Operation, ports: &Signature) -> Read<Part> {
    let attributes = Attributes::knowing(op, &[SCHEDULE, "connectivity_table", "route_table_size", "grant_policy"])?;
    let (inputs, outputs) = (ports.inputs.len(), ports.outputs.len());
    if inputs * outputs > MAX_CROSSPOINTS {
        let cause =
            format!("the switch has {inputs} inputs and {outputs} outputs, whose product exceeds {MAX_CROSSPOINTS}");
        return Err(invalid(op.at, cause).help("build it of smaller ones, in a module that is marked `crossbar`"));
    }
    let rows =
        attributes.optional("connectivity_table", |table| match each(table, |row| mask(row, inputs, "input"))? {
            rows if rows.len() == outputs => Ok(rows),
            _ => Err(expected(table, &format!("a string for each output, {outputs} in all"))),
        })?;
    let routing = || -> Read<_> {
        let grant = attributes.optional("grant_policy", grant)?;
        Ok(Routing { rows: attributes.required("route_table_size", number)?, grant })
    };
    let temporal = attributes.is_temporal(&["route_table_size", "grant_policy"])?.then(routing).transpose()?;
    let switch = Switch { connectivity: rows.and_then(|rows| connectivity(rows, inputs)), temporal };
    checked_part("the switch", op.at, ports, Body::Switch(switch))
}

pub(super) fn grant(attribute: &Attribute) -> Read<Grant> {
    match &attribute.data {
        Data::Dialect(name, _) if name == "fabric.switch_fixed_priority" => {
            let order = Attributes::only(attribute, &["requester_order"])?.required("requester_order", numbers)?;
            Ok(Grant::FixedPriority { order })
        }
        Data::Dialect(name, _) if name == "fabric.switch_round_robin" => {
            let parameters = Attributes::only(attribute, &["requester_cycle", "reset_requester"])?;
            let order = parameters.required("requester_cycle", numbers)?;
            let first = parameters.number_or("reset_requester", order.first().copied().unwrap_or(0))?;
            Ok(Grant::RoundRobin { order, first })
        }
        _ => Err(expected(attribute, "a grant policy").help(
            "write `#fabric.switch_fixed_priority<requester_order = array<i64: ..>>` or \
            `#fabric.switch_round_robin<requester_cycle = array<i64: ..>, reset_requester = N>`",
        )),
    }
}

pub(super) fn fifo(op: &Operation, ports: &Signature) -> Read<Part> {
    let attributes = Attributes::knowing(op, &["max_depth", "bypassable", "queue_discipline", "reserved_slots"])?;
    let disciplines = [("strict_fifo", false), ("per_tag_virtual_channel", true)];
    let discipline = match attributes.optional("queue_discipline", |it| choice(it, &disciplines))? {
        Some(true) => Discipline::Channels { reserved: attributes.number_or("reserved_slots", 0)? },
        _ => attributes.refuse(&["reserved_slots"], "`per_tag_virtual_channel`").map(|()| Discipline::Strict)?,
    };
    let (slots, bypassable) = (attributes.required("max_depth", number)?, attributes.flag_or("bypassable", false)?);
    checked_part("the FIFO", op.at, ports, Body::Fifo(Fifo { slots, bypassable, discipline }))
}

pub(super) fn boundary(op: &Operation, ports: &Signature) -> Read<Part> {
    let attributes = Attributes::knowing(op, &[DIRECTION, "lut_size"])?;
    let tag_bits = ports.inputs.first().and_then(|port| port.wire()).map_or(0, |wire| wire.tag_bits);
    let retag = Boundary::Retag { entries: attributes.number_or("lut_size", 1 << tag_bits.min(MAX_DEPTH.ilog2()))? };
    let directions = [("s2t", Boundary::AddTag), ("t2t", retag), ("t2s", Boundary::DropTag)];
    let boundary = attributes.required(DIRECTION, |it| choice(it, &directions))?;
    if boundary != retag {
        attributes.refuse(&["lut_size"], "a `[t2t]` boundary")?;
    }
    checked_part("the boundary", op.at, ports, Body::Boundary(boundary))
}
