//! Switches, FIFOs and boundaries.

use loom_model::fabric::{Body, Boundary, Discipline, Fifo, Grant, Part, Routing, Switch};
use loom_syntax::fabric::{BOUNDARY, DIRECTION, FIFO, MODULE, SWITCH, YIELD};
use loom_syntax::{Data, Entry, Operation};

use super::{group, numbered, scheduled, with_block};
use crate::mlir::crossbar::{self, MAX_CROSSPOINTS, Network, Piece, Source};

pub(super) fn fifo(fifo: &Fifo) -> Operation {
    let mut op = Operation::new(FIFO);
    op.set("max_depth", fifo.slots);
    op.set("bypassable", fifo.bypassable);
    if let Discipline::Channels { reserved } = fifo.discipline {
        op.set("queue_discipline", "per_tag_virtual_channel");
        op.set("reserved_slots", reserved);
    }
    op
}

pub(super) fn boundary(boundary: Boundary) -> Operation {
    let mut op = Operation::new(BOUNDARY);
    match boundary {
        Boundary::AddTag => op.set(DIRECTION, "s2t"),
        Boundary::DropTag => op.set(DIRECTION, "t2s"),
        Boundary::Retag { entries } => {
            op.set(DIRECTION, "t2t");
            op.set("lut_size", entries);
        }
    }
    op
}

pub(super) fn fits_one_switch(part: &Part) -> bool {
    part.inputs.len() * part.outputs.len() <= MAX_CROSSPOINTS
}

pub(super) fn switch(part: &Part, switch: &Switch) -> Operation {
    let mut op = scheduled(SWITCH, switch.temporal.is_some());
    let mask = |row: &Vec<u32>| {
        let mut digits = vec!['0'; part.inputs.len()];
        row.iter().for_each(|&input| digits[input as usize] = '1');
        Data::String(digits.iter().rev().collect())
    };
    op.set("connectivity_table", Data::list(crossbar::rows(part, switch).iter().map(mask)));
    switch.temporal.iter().for_each(|routing| op.set("route_table_size", routing.rows));
    set_grant(&mut op, switch);
    op
}

/// A module that does the work of a switch too large for one op.
pub(super) fn crossbar(part: &Part, whole: &Switch) -> Operation {
    let Network { pieces, outputs } = crossbar::split(part, whole);
    let arguments = numbered("in", part.inputs.iter().copied());
    let results =
        pieces.iter().enumerate().map(|(at, piece)| group(&format!("{}{at}", piece.role), &piece.part.outputs));
    let results = Vec::from_iter(results);
    let value = |source: &Source| match *source {
        Source::Input(input) => arguments[input].clone(),
        Source::Piece(piece, output) => results[piece][output].clone(),
    };
    let pieces = pieces.iter().zip(&results).map(|(Piece { part, inputs, .. }, results)| {
        let Body::Switch(piece) = &part.body else { unreachable!("each piece is a switch") };
        Operation { operands: inputs.iter().map(value).collect(), results: results.clone(), ..switch(part, piece) }
    });
    let end = Operation { operands: outputs.iter().map(value).collect(), ..Operation::new(YIELD) };
    let mut module = with_block(Operation::new(MODULE), arguments.clone(), pieces.chain([end]).collect());
    module.set("crossbar", Data::Unit);
    set_grant(&mut module, whole);
    module
}

fn set_grant(op: &mut Operation, switch: &Switch) {
    let Some(Routing { grant: Some(grant), .. }) = &switch.temporal else { return };
    let inputs = |key, order: &[u32]| Entry::new(key, Data::array("i64", order.iter().copied()));
    let (name, parameters) = match grant {
        Grant::FixedPriority { order } => ("fabric.switch_fixed_priority", vec![inputs("requester_order", order)]),
        Grant::RoundRobin { order, first } => {
            ("fabric.switch_round_robin", vec![inputs("requester_cycle", order), Entry::new("reset_requester", *first)])
        }
    };
    op.set("grant_policy", Data::Dialect(name.into(), parameters));
}
