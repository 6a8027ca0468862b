//! Reading a module that is marked `crossbar` as the one switch that it amounts to.
//!
//! It does so if it holds only switches of one kind, no two paths join the same input and output, no path narrows, each
//! wire serves one input or one output, and each arbiter keeps the order of the whole.

use std::collections::HashSet;

use loom_model::fabric::{Body, Grant, Part, Routing, Switch, Wire};

use super::assemble::narrower;
use super::attributes::Attributes;
use super::module::{Item, Module};
use super::values::Signature;
use super::{Fault, Hardware, Read, checked_part, invalid, routing};
use crate::mlir::crossbar::{connectivity, grant_by_turns, turns};

/// The most switches on a path, which also ends the walk round a cycle.
const MAX_STAGES: usize = 8;

struct Piece<'a> {
    item: &'a Item,
    part: &'a Part,
    switch: &'a Switch,
}

/// An input of the whole, and the narrowest wire on the way from it.
type Path = (u32, Wire);

struct Tracer<'a> {
    pieces: Vec<Piece<'a>>,
    inputs: Vec<Wire>,
    /// For each value that has been traced, the inputs that reach it.
    sources: Vec<Vec<u32>>,
}

pub(super) fn read(at: usize, attributes: &Attributes, ports: &Signature, module: &Module) -> Read<Part> {
    if ports.all().any(|port| port.wire().is_none()) {
        return Err(not_one(at, "it has a memref port"));
    }
    let whole = checked_part("the crossbar", at, ports, Body::Host)?;
    let pieces: Vec<_> = module.items.iter().map(piece).collect::<Read<_>>()?;
    let table_rows = |piece: &Piece| piece.switch.temporal.as_ref().map(|routing| routing.rows);
    let rows_of_all = table_rows(pieces.first().ok_or_else(|| not_one(at, "it has no switch"))?);
    if let Some(odd) = pieces.iter().find(|piece| table_rows(piece) != rows_of_all) {
        return Err(not_one(odd.item.label.at, "this switch differs from the first in schedule or `route_table_size`"));
    }

    let mut tracer = Tracer { pieces, inputs: whole.inputs, sources: vec![Vec::new(); module.values] };
    let mut rows = Vec::new();
    for (output, (&value, &wire)) in module.yielded.iter().zip(&whole.outputs).enumerate() {
        let paths = tracer.trace(value, 0)?;
        let narrows = |&&(input, least): &&Path| narrower(least, wire) != narrower(tracer.inputs[input as usize], wire);
        if let Some((input, _)) = paths.iter().find(narrows) {
            return Err(not_one(at, &format!("the path from input {input} to output {output} narrows")));
        }
        rows.push(Vec::from_iter(paths.iter().map(|&(input, _)| input)));
    }

    let grant = attributes.optional("grant_policy", routing::grant)?;
    if rows_of_all.is_none() {
        attributes.refuse(&["grant_policy"], "`[temporal]` hardware")?;
    }
    let temporal = rows_of_all.map(|rows| Routing { rows, grant: grant.clone() });
    let switch = Switch { connectivity: connectivity(rows, ports.inputs.len()), temporal };
    let part = checked_part("the crossbar", at, ports, Body::Switch(switch))?;
    grant.map_or(Ok(()), |grant| tracer.check_arbiters(&grant))?;
    Ok(part)
}

fn not_one(at: usize, why: &str) -> Fault {
    invalid(at, format!("the module is not one crossbar: {why}"))
}

fn piece(item: &Item) -> Read<Piece<'_>> {
    match &item.template.hardware {
        Hardware::Part(part @ Part { body: Body::Switch(switch), .. }) => Ok(Piece { item, part, switch }),
        _ => Err(not_one(item.label.at, "this is not a switch")),
    }
}

impl Tracer<'_> {
    /// The paths that end in `value`, in the order of their inputs.
    fn trace(&mut self, value: usize, stages: usize) -> Read<Vec<Path>> {
        if let Some(&wire) = self.inputs.get(value) {
            self.sources[value] = vec![value as u32];
            return Ok(vec![(value as u32, wire)]);
        }
        let Piece { item, part, switch } =
            self.pieces[self.pieces.partition_point(|it| it.item.first_result <= value) - 1];
        let (at, output) = (item.label.at, value - item.first_result);
        if stages == MAX_STAGES {
            return Err(not_one(at, &format!("a path crosses over {MAX_STAGES} switches")));
        } else if self.sources[value].len() > 1 {
            return Err(not_one(
                at,
                &format!("output {output} of this switch serves several inputs and several outputs"),
            ));
        }
        let (mut paths, mut seen) = (Vec::new(), HashSet::new());
        for port in (0..item.inputs.len()).filter(|&port| switch.connects(port as u32, output as u32)) {
            for (input, least) in self.trace(item.inputs[port], stages + 1)? {
                if !seen.insert(input) {
                    return Err(not_one(at, &format!("two paths from input {input} meet in this switch")));
                }
                paths.push((input, narrower(least, narrower(part.inputs[port], part.outputs[output]))));
            }
        }
        paths.sort_unstable_by_key(|&(input, _)| input);
        self.sources[value] = paths.iter().map(|&(input, _)| input).collect();
        Ok(paths)
    }

    fn check_arbiters(&self, whole: &Grant) -> Read<()> {
        let turn_of = turns(Some(whole), self.inputs.len());
        for Piece { item, switch, .. } in &self.pieces {
            let Some(Routing { grant: Some(own), .. }) = &switch.temporal else { continue };
            let earliest = |&value: &usize| self.sources[value].iter().map(|&input| turn_of[input as usize]).min();
            let wanted = Vec::from_iter(item.inputs.iter().map(|value| earliest(value).unwrap_or(usize::MAX)));
            if grant_by_turns(whole, &wanted) != grant_by_turns(own, &turns(Some(own), wanted.len())) {
                return Err(not_one(item.label.at, "this switch does not grant in the order of the module's policy"));
            }
        }
        Ok(())
    }
}
