//! The `fabric` dialect, which describes hardware.
//!
//! What a custom form says by position, the generic form says in the attributes named here. Hardware parameters in
//! square brackets become attributes like any other. The `B` of `A to B` is the type of a block argument where the op
//! has a body, and is otherwise listed in [`PORT_TYPES`].

mod parse;
mod print;

use crate::{Dialect, Type};

pub const DIALECT: Dialect = Dialect {
    operations: &[
        MODULE,
        YIELD,
        INSTANTIATE,
        PE,
        FU,
        OP,
        MUX,
        DEMUX,
        SWITCH,
        FIFO,
        BOUNDARY,
        MEM,
        SYSTEM,
        HOST,
        CORE,
        MEMORY,
        ROUTER,
        LINK,
    ],
    parse: parse::operation,
    print: print::operation,
    alias,
};

pub const MODULE: &str = "fabric.module";
pub const YIELD: &str = "fabric.yield";
pub const INSTANTIATE: &str = "fabric.instantiate";
pub const PE: &str = "fabric.pe";
pub const FU: &str = "fabric.fu";
pub const OP: &str = "fabric.op";
pub const MUX: &str = "fabric.mux";
pub const DEMUX: &str = "fabric.demux";
pub const SWITCH: &str = "fabric.switch";
pub const FIFO: &str = "fabric.fifo";
pub const BOUNDARY: &str = "fabric.boundary";
pub const MEM: &str = "fabric.mem";

pub const SYSTEM: &str = "fabric.system";
pub const HOST: &str = "fabric.host";
pub const CORE: &str = "fabric.core";
pub const MEMORY: &str = "fabric.memory";
pub const ROUTER: &str = "fabric.router";
pub const LINK: &str = "fabric.link";

pub const BITS: &str = "!fabric.bits";
pub const TAGGED_BITS: &str = "!fabric.bits_tag";

/// The name of a module or a template, as a string.
pub const SYMBOL: &str = "sym_name";
/// The ports of a module or a template, as a function type.
pub const SIGNATURE: &str = "function_type";
/// The symbols that a link joins.
pub const FROM: &str = "from";
pub const TO: &str = "to";
/// The symbol that an instance or a core refers to.
pub const CALLEE: &str = "callee";
/// `"spatial"` or `"temporal"`.
pub const SCHEDULE: &str = "schedule";
/// A boundary's `"s2t"`, `"t2t"` or `"t2s"`.
pub const DIRECTION: &str = "direction";
/// The symbols of the ops that a datapath runs.
pub const OP_LIST: &str = "op_list";
/// The type that each operand is converted to. It is left out if none is converted.
pub const PORT_TYPES: &str = "port_types";
/// How many of a mem's operands are in `mgr(..)`, in `load(..)` and in `store(..)`.
pub const OPERAND_GROUPS: &str = "operandSegmentSizes";
/// What a mem may have in place of a schedule.
pub const CONTRACT: &str = "contract";

const MEM_GROUPS: [&str; 3] = ["mgr", "load", "store"];

/// `b64` for 64 bits, and `t64_4` with a tag of 4.
fn alias(ty: &Type) -> Option<String> {
    let Type::Named { name, parameters } = ty else { return None };
    let number = |text: &str| text.trim().parse::<u32>().ok();
    match (name.as_str(), parameters.split_once(',')) {
        (BITS, None) => Some(format!("b{}", number(parameters)?)),
        (TAGGED_BITS, Some((bits, tag_bits))) => Some(format!("t{}_{}", number(bits)?, number(tag_bits)?)),
        _ => None,
    }
}
