//! Where each setting lies behind the configuration port. The RTL is built from it, and images are encoded by it.

use std::fmt::Write;

use loom_model::fabric::{ComponentId, MemoryId};
use loom_model::{IdVec, Identity};
use schemars::JsonSchema;
use serde::Serialize;

/// Addresses count bytes, and each word has four.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Layout {
    pub fabric: String,
    pub identity: Identity,
    /// What has to be written to the register `key` before anything else can be, low word first.
    pub key: [u32; 2],
    pub address_bits: u32,
    pub registers: Registers,
    pub(crate) blocks: Vec<Block>,
    pub(crate) components: IdVec<ComponentId, Placed>,
    pub(crate) windows: Vec<Window>,
    /// The width of an access's id, and the external memory that each of the top module's memory ports leads to.
    pub id_bits: u32,
    pub memory_ports: Vec<String>,
    pub(crate) library_functions: Vec<&'static str>,
}

/// Those of `loom_control`. The last three have two words.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Registers {
    pub command: u32,
    pub status: u32,
    pub key: u32,
    pub cycles: u32,
    pub result: u32,
}

pub(crate) const REGISTERS: Registers = Registers { command: 0, status: 4, key: 8, cycles: 16, result: 24 };

/// What is written to the register `command`.
#[derive(Clone, Copy, Debug)]
pub enum Command {
    Start = 1,
    Stop,
    /// Sets everything to zero, and forgets the key.
    Wipe,
}

/// The settings of each component that is an instance of one module.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub(crate) struct Block {
    pub(crate) module: String,
    pub(crate) bits: u32,
    pub(crate) fields: Vec<Field>,
}

/// `count` numbers of `bits` each, from bit `offset` of the block on.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) offset: u32,
    pub(crate) bits: u32,
    pub(crate) count: u32,
    /// What each value means, if it is a choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) choices: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Placed {
    pub(crate) name: String,
    /// Its name in the RTL and in the header.
    pub(crate) identifier: String,
    pub(crate) block: usize,
    /// None if it has no settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) address: Option<u32>,
}

/// A local memory's bytes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Window {
    #[serde(skip)]
    pub(crate) id: MemoryId,
    pub(crate) memory: String,
    pub(crate) identifier: String,
    pub(crate) address: u32,
    pub(crate) bytes: u64,
}

impl Block {
    pub(crate) fn words(&self) -> u32 {
        self.bits.div_ceil(32)
    }
}

impl Layout {
    pub const FORMAT: &str = "loom.layout";

    pub fn to_json(&self) -> String {
        format!("{}\n", serde_json::json!(loom_model::stored::Headed::new(Self::FORMAT, self)))
    }

    /// The same facts as macros, with a function that sets a field.
    pub(super) fn c_header(&self) -> String {
        let mut macros = String::new();
        let mut define =
            |name: String, value: String| _ = writeln!(macros, "#define LOOM_{} {value}", name.to_uppercase());
        define("fabric_identity".into(), format!("\"{}\"", self.identity));
        define("key_low".into(), format!("{:#x}u", self.key[0]));
        define("key_high".into(), format!("{:#x}u", self.key[1]));
        define("address_bits".into(), self.address_bits.to_string());
        let Registers { command, status, key, cycles, result } = self.registers;
        for (name, address) in
            [("command", command), ("status", status), ("key", key), ("cycles", cycles), ("result", result)]
        {
            define(format!("register_{name}"), format!("{address:#x}u"));
        }
        for command in [Command::Start, Command::Stop, Command::Wipe] {
            define(format!("command_{command:?}"), format!("{}u", command as u32));
        }
        for Window { identifier, address, bytes, .. } in &self.windows {
            define(format!("window_{identifier}"), format!("{address:#x}u /* {bytes} bytes */"));
        }
        for Placed { identifier, block, address, .. } in self.components.iter() {
            let module = &self.blocks[*block].module;
            address.inspect(|address| define(format!("at_{identifier}"), format!("{address:#x}u /* a {module} */")));
        }
        for block @ Block { module, fields, .. } in self.blocks.iter().filter(|block| block.bits > 0) {
            let module = module.trim_start_matches("loom_");
            define(format!("{module}_words"), block.words().to_string());
            for Field { name, offset, bits, count, choices } in fields {
                match count {
                    1 => define(format!("{module}_{name}"), format!("{offset}, {bits}")),
                    _ => define(format!("{module}_{name}"), format!("{offset}, {bits} /* the first of {count} */")),
                }
                let choice = |(value, choice)| define(format!("{module}_{name}_is_{choice}"), format!("{value}"));
                choices.iter().enumerate().filter(|(_, choice)| *choice != "none").for_each(choice);
            }
        }
        include_str!("../../rtl/loom_layout.h").replace("/* MACROS */\n", &macros)
    }
}
