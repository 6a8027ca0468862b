//! What makes a fabric a statically scheduled array, and the parts that such an array may have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Body, ComponentId, Fabric, Gate, MAX_DEPTH, Pe};

/// A clocked fabric has no handshakes. It steps through its contexts, one in each cycle, and then starts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    /// The greatest II.
    pub contexts: u32,
    /// The most links that a value crosses in one cycle.
    pub links_per_cycle: u32,
    /// Whether a result stays on its PE's outputs until the next, and in a register file for that PE's own ops.
    pub keeps_results: bool,
}

impl Clock {
    pub const MAX_LINKS_PER_CYCLE: u32 = 64;

    /// Says what is wrong, in words that follow the fabric's name.
    pub(super) fn check(self) -> Result<(), String> {
        let limits = [
            ("contexts", self.contexts, MAX_DEPTH),
            ("links in a cycle", self.links_per_cycle, Self::MAX_LINKS_PER_CYCLE),
        ];
        let broken = limits.into_iter().find(|&(_, value, most)| !(1..=most).contains(&value));
        broken.map_or(Ok(()), |(what, value, most)| Err(format!("needs 1 to {most} {what}, and has {value}")))
    }
}

impl Pe {
    pub(crate) fn latencies(&self) -> impl Iterator<Item = u32> {
        let cells = self.units.iter().flat_map(|unit| &unit.cells);
        cells.filter_map(|cell| if let Gate::Op(datapath) = &cell.gate { Some(datapath.latency) } else { None })
    }
}

impl Fabric {
    /// Says why a component does not suit the fabric's clock, or its lack of one, in words that follow its name.
    pub(super) fn check_clocking(&self, id: ComponentId) -> Result<(), String> {
        let drivers = || self.components[id].inputs.iter().map(|driver| self.body(driver.0));
        let fault = match (self.body(id), self.clock) {
            (Body::Fifo(fifo), None) if fifo.slots == 0 => "needs a slot, unless the fabric has a clock",
            (_, None) => return Ok(()),
            (Body::Host | Body::MemoryEngine(_) | Body::Boundary(_), _) => {
                "is no PE, switch or FIFO, and a fabric with a clock has only those"
            }
            _ if self.part(id).inputs.iter().any(|wire| wire.is_tagged()) => {
                "is tagged, and a fabric with a clock has no tags"
            }
            (Body::Pe(pe), _) if pe.latencies().min() != pe.latencies().max() => {
                "has ops of different latencies, and a PE with a clock has one"
            }
            (Body::Fifo(fifo), _) if fifo.slots > 1 || fifo.bypassable && fifo.slots == 0 => {
                "is on a clock, where a FIFO is a register of one slot, or a wire of none"
            }
            (Body::Pe(_) | Body::Fifo(_), _) if drivers().any(|driver| !matches!(driver, Body::Switch(_))) => {
                "is on a clock, where only switches drive PEs and FIFOs"
            }
            _ => return Ok(()),
        };
        Err(fault.into())
    }
}
