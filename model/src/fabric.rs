//! Hardware: processing elements on switches, and the buffered links between switches.
//!
//! Topology is this explicit graph. Positions serve drawing only.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Error, IdVec, Identity};

crate::ids! {
    #[derive(Serialize, Deserialize)]
    pub SwitchId;
    #[derive(Serialize, Deserialize)]
    pub PeKindId;
    pub PeId;
    pub LinkId;
}

/// Distances between all switches are tabulated, which this keeps within 256 MB.
pub const MAX_SWITCHES: usize = 128 * 128;
/// The most cycles that a unit may take, and the most tokens that a link may hold.
pub const MAX_DEPTH: u32 = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fabric {
    pub name: String,
    pub pe_kinds: IdVec<PeKindId, PeKind>,
    pub switches: IdVec<SwitchId, Switch>,
    pub pes: IdVec<PeId, Pe>,
    pub links: IdVec<LinkId, Link>,
}

/// A family of ops that one piece of hardware runs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Unit {
    /// Launch and completion.
    Host,
    /// Loop counters.
    Stream,
    /// Token steering, selection, width changes and one-bit logic.
    Steer,
    /// Integer and address arithmetic, shifts and comparisons.
    Integer,
    Multiply,
    /// `f32` arithmetic, comparison and conversion.
    Float,
    /// `f64` arithmetic, comparison and conversion.
    Double,
    /// Division, remainder and square root, of any type.
    Divide,
    /// Loads and stores.
    Memory,
}

/// What the PEs of one kind can do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PeKind {
    pub name: String,
    /// Its units, which are pipelined, with the cycles that each takes.
    pub latencies: BTreeMap<Unit, u32>,
}

/// A full crossbar without storage: any link or PE result that enters may drive any link or operand that leaves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<(u32, u32)>,
}

/// A spatial processing element: it holds one op, and each of its results leaves through a register.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pe {
    pub name: String,
    pub kind: PeKindId,
    pub switch: SwitchId,
}

/// A buffer with valid and ready both registered. It carries one net, and needs two slots to pass a token a cycle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub name: String,
    pub from: SwitchId,
    pub to: SwitchId,
    pub slots: u32,
}

impl Fabric {
    /// The cycles that `pe` takes for an op of `unit`, if it has that unit.
    pub fn latency(&self, pe: PeId, unit: Unit) -> Option<u32> {
        self.pe_kinds[self.pes[pe].kind].latencies.get(&unit).copied()
    }

    /// The least latency of `unit` on any PE.
    pub fn least_latency(&self, unit: Unit) -> Option<u32> {
        self.pes.ids().filter_map(|pe| self.latency(pe, unit)).min()
    }

    /// The tokens that a result register holds, those in the unit's pipeline included: enough for one a cycle.
    pub fn result_slots(latency: u32) -> u32 {
        latency + 1
    }

    /// The hash of the hardware. The fabric's own name is left out.
    pub fn identity(&self) -> Identity {
        Identity::of(&(&self.pe_kinds, &self.switches, &self.pes, &self.links))
    }

    /// Checks a fabric that came from outside.
    pub fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, name: &str, fault: &str| {
            if holds { Ok(()) } else { Err(Error::invalid(format!("`{name}` {fault}"))) }
        };
        let depths = 1..=MAX_DEPTH;
        let mut names = HashSet::new();
        require(self.switches.len() <= MAX_SWITCHES, &self.name, &format!("has over {MAX_SWITCHES} switches"))?;
        for PeKind { name, latencies } in self.pe_kinds.iter() {
            require(latencies.values().all(|cycles| depths.contains(cycles)), name, "has a latency out of range")?;
        }
        for Pe { name, kind, switch } in self.pes.iter() {
            require(names.insert(name), name, "is defined twice")?;
            require(self.pe_kinds.get(*kind).is_some(), name, "is of a kind that does not exist")?;
            require(self.switches.get(*switch).is_some(), name, "is on a switch that does not exist")?;
        }
        for Link { name, from, to, slots } in self.links.iter() {
            require(names.insert(name), name, "is defined twice")?;
            let joins = from != to && self.switches.get(*from).and(self.switches.get(*to)).is_some();
            require(joins, name, "does not join two switches")?;
            require(depths.contains(slots), name, "has a slot count out of range")?;
        }
        Ok(())
    }
}
