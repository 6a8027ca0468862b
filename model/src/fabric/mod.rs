//! Hardware: a netlist of components, each an instance of a part.
//!
//! It is Fabric MLIR with every instance inlined. Topology is this explicit graph, and positions serve drawing only.
//! docs/hardware.md gives the behaviour and timing of each kind of part.

mod check;
mod clock;
mod opcodes;
mod part;
mod pe;
mod shapes;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::clock::Clock;
pub use self::opcodes::{Family, Opcode};
pub use self::part::{Body, Boundary, Discipline, Fifo, Grant, MemoryEngine, Part, Routing, Switch, Wire};
pub use self::pe::{Cell, Datapath, Gate, Pe, QueueSharing, Schedule, Tap, Unit};
pub use self::shapes::{Feed, Shape};
use crate::dataflow::Op;
use crate::system::System;
use crate::tiles::Device;
use crate::{Error, IdVec, Identity};

crate::ids! {
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub PartId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub ComponentId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub MemoryId;
}

pub const MAX_COMPONENTS: usize = 1 << 20;
/// The most cycles that anything may take, and the most tokens, rows or banks that it may have.
pub const MAX_DEPTH: u32 = 1024;
pub(crate) const MAX_BITS: u32 = 4096;
pub const MAX_TAG_BITS: u32 = 16;

/// A spatial core, a system of them, or a tile array. Parts are distinct, and listed in the order in which components first use them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Fabric")]
pub struct Fabric {
    pub name: String,
    /// With one, it is a statically scheduled array. With none, it is elastic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub clock: Option<Clock>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[doc(hidden)]
    pub memories: IdVec<MemoryId, Memory>,
    #[serde(default)]
    #[doc(hidden)]
    pub parts: IdVec<PartId, Part>,
    /// The host, if the fabric has ports, comes first.
    #[serde(default)]
    #[doc(hidden)]
    pub components: IdVec<ComponentId, Component>,
    /// With one, it is a whole system. Its netlist follows from that, and is not stored.
    #[serde(default, skip_serializing)]
    #[doc(hidden)]
    pub system: Option<Arc<System>>,
    /// With one, it is a tile array. The same holds of its netlist.
    #[serde(default, skip_serializing)]
    #[doc(hidden)]
    pub device: Option<Arc<Device>>,
}

impl Serialize for Fabric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (&self.system, &self.device) {
            (Some(system), _) => crate::json::named(serializer, &self.name, ("system", system)),
            (_, Some(device)) => crate::json::named(serializer, &self.name, ("device", device)),
            _ => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Fabric {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Self::deserialize(deserializer)? {
            Self { name, system: Some(system), .. } => {
                Arc::unwrap_or_clone(system).into_fabric(name, |_| None).map_err(de::Error::custom)
            }
            Self { name, device: Some(device), .. } => {
                Arc::unwrap_or_clone(device).into_fabric(name).map_err(de::Error::custom)
            }
            core => Ok(core),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Component {
    /// Unique, and without a colon: `name:in0` is one of its ports.
    pub name: String,
    pub part: PartId,
    #[serde(default, rename = "at", skip_serializing_if = "Option::is_none")]
    pub position: Option<(u32, u32)>,
    /// What drives each input. Where the two ends differ in width, high bits are dropped or zeros added.
    pub inputs: Vec<Output>,
}

/// One output of one component. It drives at most one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Output(pub ComponentId, pub u32);

/// One input of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Input(pub ComponentId, pub u32);

/// For each output of each component, the input that it drives.
pub type Consumers = IdVec<ComponentId, Vec<Option<Input>>>;

/// Storage that memory engines reach. Each bank serves one access a cycle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub name: String,
    /// The size of a local memory, which holds kernels' own arrays. An external one is the program's memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local_bytes: Option<u64>,
    /// The cycles from an access to its results.
    pub latency: u32,
    pub banks: u32,
    /// Consecutive words of this size are in consecutive banks.
    pub word_bytes: u32,
}

impl Fabric {
    #[doc(hidden)]
    pub fn part(&self, component: ComponentId) -> &Part {
        &self.parts[self.components[component].part]
    }

    #[doc(hidden)]
    pub fn body(&self, component: ComponentId) -> &Body {
        &self.part(component).body
    }

    /// Those that a mapping turns on for good. With a clock, routes choose them cycle by cycle.
    pub(crate) fn bypassable_fifos(&self) -> impl Iterator<Item = ComponentId> {
        self.components
            .ids()
            .filter(|&id| self.clock.is_none() && matches!(self.body(id), Body::Fifo(fifo) if fifo.bypassable))
    }

    #[doc(hidden)]
    pub fn consumers(&self) -> Consumers {
        let mut consumers = self.components.map(|it| vec![None; self.parts[it.part].outputs.len()]);
        for (id, component) in self.components.entries() {
            for (port, &Output(driver, output)) in (0..).zip(&component.inputs) {
                consumers[driver][output as usize] = Some(Input(id, port));
            }
        }
        consumers
    }

    /// Whether some datapath has the op, and ports that are wide enough for it.
    pub(crate) fn has_datapath_for(&self, op: Op) -> bool {
        let runs = |unit: &Unit, cell: &Cell| {
            let inputs = cell.inputs.iter().filter_map(|&tap| unit.bits(tap));
            matches!(&cell.gate, Gate::Op(datapath) if datapath.runs(op))
                && inputs.zip(op.operand_types()).all(|(bits, ty)| bits >= ty.bits())
                && op.results().iter().all(|(ty, _)| cell.outputs.iter().any(|&bits| bits >= ty.bits()))
        };
        let mut units =
            self.parts.iter().flat_map(|part| if let Body::Pe(pe) = &part.body { &pe.units[..] } else { &[] });
        units.any(|unit| unit.cells.iter().any(|cell| runs(unit, cell)))
    }

    /// The hash of the hardware. The fabric's own name is left out.
    pub fn identity(&self) -> Identity {
        if let Some(system) = &self.system {
            return Identity::of(system);
        } else if let Some(device) = &self.device {
            return Identity::of(device);
        }
        let hardware = (&self.memories, &self.parts, &self.components);
        self.clock.map_or_else(|| Identity::of(&hardware), |clock| Identity::of(&(hardware, clock)))
    }

    /// Refuses any other target, for something that only elastic cores have. `what` is a noun phrase.
    #[doc(hidden)]
    pub fn check_is_elastic(&self, what: &str) -> Result<(), Error> {
        if self.system.is_some() {
            let error =
                Error::unsupported(format!("{} is a whole system here, for which there is no {what}", self.name));
            return Err(
                error.help("`loom-system-run` runs a package, which has a mapping and an image for each kernel")
            );
        } else if self.device.is_some() {
            return Err(Error::unsupported(format!("{} is a tile array, for which there is no {what}", self.name))
                .help("`loom map` takes `aie`, `air` and `spatial` programs to it"));
        }

        self.clock.map_or(Ok(()), |_| Err(Self::lacks_with_a_clock(&self.name, what)))
    }

    #[doc(hidden)]
    pub fn lacks_with_a_clock(name: &str, what: &str) -> Error {
        Error::unsupported(format!("{name} is a statically scheduled array, for which there is no {what}"))
            .help("`loom map` schedules a loop on it, and plays the schedule back")
    }
}
