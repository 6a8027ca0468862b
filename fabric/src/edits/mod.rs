//! Edits that add hardware to any fabric, and the steps by which a template grows.
//!
//! An edit only appends components, ports, units and rows. Sites and resources are named after those, so each keeps its
//! name, and a legal mapping stays legal.

mod copies;
mod netlist;
#[cfg(test)]
mod tests;
mod units;

use std::fmt;

use loom_model::dataflow::Op;
use loom_model::fabric::{Body, Boundary, MemoryEngine, Pe, Routing, Schedule, Switch};
use loom_model::{Error, Fabric};

use self::netlist::Netlist;
pub use crate::growth::larger;

/// Ends the name of an edited fabric, which its description no longer builds.
const EDITED: &str = "+edits";

const EDITS_BETWEEN_CHECKS: usize = 64;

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
    let at_fault = |edit: &Edit, error: Error| error.reworded(|cause| format!("cannot {edit}: {cause}"));
    for batch in edits.chunks(EDITS_BETWEEN_CHECKS) {
        let before = netlist.0.clone();
        // Checking takes longer than an edit, so each is checked by itself only to find the one at fault.
        if batch.iter().try_for_each(|edit| netlist.make(edit)).and_then(|()| netlist.tidy()).is_err() {
            netlist.0 = before;
            for edit in batch {
                netlist.make(edit).and_then(|()| netlist.tidy()).map_err(|error| at_fault(edit, error))?;
            }
        }
    }
    Ok(if edits.is_empty() { netlist.0 } else { netlist.renamed() })
}

/// The same, without those edits that do not apply where they are aimed.
pub fn apply_where_possible(fabric: &Fabric, edits: &[Edit]) -> Result<Fabric, Error> {
    let mut netlist = Netlist(fabric.clone());
    for batch in edits.chunks(EDITS_BETWEEN_CHECKS) {
        batch.iter().for_each(|edit| _ = netlist.make(edit));
        netlist.tidy()?;
    }
    Ok(netlist.renamed())
}

impl Netlist {
    fn renamed(mut self) -> Fabric {
        if !self.0.name.ends_with(EDITED) {
            self.0.name += EDITED;
        }
        self.0
    }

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
        let has_tags = self.0.parts.iter().flat_map(|it| it.inputs.iter().chain(&it.outputs)).any(|it| it.is_tagged());
        shift_tags(&mut self.0, 1);
        if has_tags { Ok(()) } else { Err(Error::invalid("the fabric has no tagged port")) }
    }
}

/// Adds bits to every tag, or takes them away down to the last.
pub(crate) fn shift_tags(fabric: &mut Fabric, bits: i32) {
    let shift = |width: &mut u32| *width = width.saturating_add_signed(bits).max(1);
    for part in fabric.parts.iter_mut() {
        let tagged = part.inputs.iter_mut().chain(&mut part.outputs).filter(|wire| wire.is_tagged());
        tagged.for_each(|wire| shift(&mut wire.tag_bits));
        let tag_as_data = match part.body {
            Body::Boundary(Boundary::AddTag) => part.inputs.get_mut(1),
            Body::Boundary(Boundary::DropTag) => part.outputs.get_mut(1),
            _ => None,
        };
        tag_as_data.into_iter().for_each(|wire| shift(&mut wire.bits));
    }
}

/// With its parts distinct and in order, and checked.
pub(crate) fn tidied(fabric: Fabric) -> Result<Fabric, Error> {
    let mut netlist = Netlist(fabric);
    netlist.tidy().map(|()| netlist.0)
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
