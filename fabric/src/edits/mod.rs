//! Edits that add hardware to any fabric, and the steps by which a template grows.
//!
//! An edit only appends components, ports, units and rows. Sites and resources are named after those, so each keeps its
//! name, and a legal mapping stays legal.

mod copies;
mod netlist;
mod size;
#[cfg(test)]
mod tests;
mod units;

use std::fmt;

use loom_model::dataflow::Op;
use loom_model::fabric::{Body, Boundary, MemoryEngine, Pe, Routing, Schedule, Switch};
use loom_model::{Error, Fabric};

use self::netlist::Netlist;
pub use self::size::size;
pub use crate::growth::larger;

/// Ends the name of an edited fabric, which its description no longer builds.
const EDITED: &str = "+edits";

/// One addition to a fabric. It is displayed as an instruction, such as "add a row to pe[1,2]".
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// More rows in a temporal PE, memory engine or switch.
    Rows { component: String, count: u32 },
    /// A unit that runs the op: the smallest that the fabric has, or else a new one of the default latency.
    Unit { pe: String, op: Op },
    /// A second PE or memory engine, on the same switches, with its own FIFOs and boundaries.
    Twin { component: String },
    /// A copy of a link that joins two switches. `link` is its name in routes.
    Lane { link: String },
    /// One more bit in the tag of every tagged port.
    TagBit,
}

/// The fabric with the edits made, in order. Each may name what an earlier one added.
pub fn apply(fabric: &Fabric, edits: &[Edit]) -> Result<Fabric, Error> {
    let mut netlist = Netlist(fabric.clone());
    for edit in edits {
        let made = netlist.make(edit).and_then(|()| netlist.tidy());
        made.map_err(|error| Error { cause: format!("cannot {edit}: {}", error.cause), ..error })?;
    }
    let mut edited = netlist.0;
    if !edits.is_empty() && !edited.name.ends_with(EDITED) {
        edited.name += EDITED;
    }
    Ok(edited)
}

impl Netlist {
    fn make(&mut self, edit: &Edit) -> Result<(), Error> {
        match edit {
            Edit::Rows { component, count } => self.add_rows(component, *count),
            Edit::Unit { pe, op } => self.add_unit(pe, *op),
            Edit::Twin { component } => self.add_twin(component),
            Edit::Lane { link } => self.add_lane(link),
            Edit::TagBit => self.add_tag_bit(),
        }
    }

    fn add_rows(&mut self, component: &str, count: u32) -> Result<(), Error> {
        let (Body::Pe(Pe { temporal: Some(Schedule { rows, .. }), .. })
        | Body::Switch(Switch { temporal: Some(Routing { rows, .. }), .. })
        | Body::MemoryEngine(MemoryEngine { rows: Some(rows), .. })) = &mut self.own_part(self.find(component)?).body
        else {
            return Err(Error::invalid("it is not a temporal PE, memory engine or switch"));
        };
        *rows = rows.saturating_add(count);
        Ok(())
    }

    fn add_tag_bit(&mut self) -> Result<(), Error> {
        let mut has_tags = false;
        for part in self.0.parts.iter_mut() {
            for wire in part.inputs.iter_mut().chain(&mut part.outputs).filter(|wire| wire.is_tagged()) {
                wire.tag_bits += 1;
                has_tags = true;
            }
            let tag_as_data = match part.body {
                Body::Boundary(Boundary::AddTag) => part.inputs.get_mut(1),
                Body::Boundary(Boundary::DropTag) => part.outputs.get_mut(1),
                _ => None,
            };
            tag_as_data.into_iter().for_each(|wire| wire.bits += 1);
        }
        if has_tags { Ok(()) } else { Err(Error::invalid("the fabric has no tagged port")) }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows { component, count: 1 } => write!(f, "add a row to {component}"),
            Self::Rows { component, count } => write!(f, "add {count} rows to {component}"),
            Self::Unit { pe, op: Op::Opaque } => write!(f, "add an arithmetic unit to {pe}"),
            Self::Unit { pe, op } => write!(f, "add a unit for `{op}` to {pe}"),
            Self::Twin { component } => write!(f, "add a copy of {component}"),
            Self::Lane { link } => write!(f, "add a lane beside {link}"),
            Self::TagBit => write!(f, "add a bit to every tag"),
        }
    }
}
