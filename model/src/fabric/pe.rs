//! Processing elements, and the functional units inside them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Opcode;

/// Any input port can feed any input of a unit, and any output of a unit any output port.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pe {
    pub units: Vec<Unit>,
    /// A spatial PE has none: it holds one context, with one unit active.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temporal: Option<Schedule>,
    /// The textbook's PE: a bare graph's node may read any number of nets on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_operands: bool,
}

/// How a temporal PE shares itself among its contexts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Instruction rows: how many contexts it holds.
    pub rows: u32,
    /// The slots of each store of operand queues.
    pub operand_slots: u32,
    pub operand_sharing: QueueSharing,
    /// Register FIFOs, each of which carries one net from a row to other rows.
    pub registers: u32,
    pub register_slots: u32,
    /// With 1, a register FIFO is not written and read in one cycle. With 2 it is.
    pub register_ports: u32,
    /// Whether a unit has one configuration for all the rows that use it.
    pub shared_configuration: bool,
}

/// Which operand queues share one store. Each keeps a head of its own.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum QueueSharing {
    /// None: each operand of each row has a store.
    PerInstruction,
    PerInputPort,
    AllFuShare,
}

/// A functional unit: a small graph of datapaths, which may be cyclic, and which configuration prunes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    /// Their widths.
    pub inputs: Vec<u32>,
    pub cells: Vec<Cell>,
    pub outputs: Vec<Tap>,
}

/// A value inside a unit. All its readers get each token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Tap {
    Input(u32),
    /// A cell, and one of its outputs.
    Cell(u32, u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cell {
    pub gate: Gate,
    pub inputs: Vec<Tap>,
    /// Their widths.
    pub outputs: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    Op(Datapath),
    /// Passes the one input that configuration selects.
    Mux,
    /// Drives the one output that configuration selects.
    Demux,
}

/// Pipelined hardware for one op at a time, out of a family.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Datapath {
    pub ops: Vec<Opcode>,
    pub latency: u32,
    /// The widest integers that it works on, if its ports are not the limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub integer_bits: Option<u32>,
    /// The widths of its IEEE formats, if not all that fit its ports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub float_bits: Option<Vec<u32>>,
    /// The comparisons of a compare or a stream, as in `slt`, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predicates: Option<Vec<String>>,
}

impl Unit {
    /// The width of a value, if the unit has it.
    pub fn bits(&self, tap: Tap) -> Option<u32> {
        match tap {
            Tap::Input(input) => self.inputs.get(input as usize),
            Tap::Cell(cell, output) => self.cells.get(cell as usize)?.outputs.get(output as usize),
        }
        .copied()
    }
}
