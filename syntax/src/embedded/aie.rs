//! The formats of `aie` and `aiex`, as far as Loom reads and writes them.

use super::Piece::{
    self, Arguments, Attribute, Dictionary, Dimensions, Integer, Mixed, Name, Operand, Operands, Optional, Region,
    ResultType, Sequence, Successor, Text, Type, Types, Word, Yields,
};
use super::air::pattern;
use super::{Format, Scope, format};

const ATTRIBUTES: Piece = Dictionary("");
const INDEX: Piece = Operand(Some("index"));
const COMMA: Piece = Text(", ");
const BODY: Piece = Region(Scope::Plain);
const PORT: Piece = Sequence(&[Word("bundle"), Text(" : "), Integer("channel", "i32")]);
const SOURCE: Piece = Sequence(&[Word("source_bundle"), Text(" : "), Integer("source_channel", "i32")]);
const DEST: Piece = Sequence(&[Word("dest_bundle"), Text(" : "), Integer("dest_channel", "i32")]);
/// What a tile has one of.
const OF_TILE: &[Piece] = &[Text("("), INDEX, Text(")"), BODY, ATTRIBUTES, Yields("index")];
const END: &[Piece] = &[Text("<"), INDEX, COMMA, PORT, Text(">"), ATTRIBUTES];

/// The ops that routing is about.
pub const ROUTING: &[Format] = &[
    format(
        "aie.device",
        &[
            Text("("),
            Word("device"),
            Text(")"),
            Optional(&[Text(" "), Name("sym_name")]),
            Region(Scope::Symbols),
            ATTRIBUTES,
        ],
    ),
    format(
        "aie.tile",
        &[Text("("), Integer("col", "i32"), COMMA, Integer("row", "i32"), Text(")"), ATTRIBUTES, Yields("index")],
    ),
    format("aie.flow", &[Text("("), INDEX, COMMA, SOURCE, COMMA, INDEX, COMMA, DEST, Text(")"), ATTRIBUTES]),
    format("aie.packet_flow", &[Text("("), Integer("ID", "i32"), Text(")"), BODY, ATTRIBUTES]),
    format("aie.packet_source", END),
    format("aie.packet_dest", END),
    format("aie.cascade_flow", &[Text("("), INDEX, COMMA, INDEX, Text(")"), ATTRIBUTES]),
    format("aie.switchbox", OF_TILE),
    format("aie.shim_mux", OF_TILE),
    format("aie.connect", &[Text("<"), SOURCE, COMMA, DEST, Text(">"), ATTRIBUTES]),
    format(
        "aie.amsel",
        &[
            Text("<"),
            Integer("arbiterID", "i32"),
            Text("> ("),
            Integer("msel", "i32"),
            Text(")"),
            ATTRIBUTES,
            Yields("index"),
        ],
    ),
    format("aie.masterset", &[Text("("), PORT, COMMA, Operands(Some("index")), Text(")"), ATTRIBUTES, Yields("index")]),
    format("aie.packet_rules", &[Text("("), PORT, Text(")"), BODY, ATTRIBUTES]),
    format(
        "aie.rule",
        &[Text("("), Integer("mask", "i32"), COMMA, Integer("value", "i32"), COMMA, INDEX, Text(")"), ATTRIBUTES],
    ),
];

const FIFO: Piece = Sequence(&[Text(" "), Attribute("fifo")]);
const ELEMENTS: Piece =
    Sequence(&[FIFO, Text("("), Word("port"), COMMA, Integer("size", "i32"), Text(")"), ATTRIBUTES]);
const CHANNEL: Piece = Sequence(&[Word("direction"), COMMA, Integer("channel", "i32")]);

/// The rest.
pub(super) const PROGRAM: &[Format] = &[
    format("aie.end", &[]),
    format(
        "aie.wire",
        &[Text("("), INDEX, Text(" : "), Word("from"), COMMA, INDEX, Text(" : "), Word("to"), Text(")")],
    ),
    format("aie.core", OF_TILE),
    format("aie.mem", OF_TILE),
    format("aie.memtile_dma", OF_TILE),
    format("aie.shim_dma", OF_TILE),
    format("aie.buffer", &[Text("("), INDEX, Text(")"), ATTRIBUTES, Text(" : "), ResultType]),
    format("aie.external_buffer", &[ATTRIBUTES, Text(" : "), ResultType]),
    format(
        "aie.lock",
        &[Text("("), INDEX, Optional(&[COMMA, Integer("lockID", "i32")]), Text(")"), ATTRIBUTES, Yields("index")],
    ),
    format(
        "aie.use_lock",
        &[Text("("), INDEX, COMMA, Word("action"), Optional(&[COMMA, Integer("value", "i32")]), Text(")"), ATTRIBUTES],
    ),
    format(
        "aie.dma_start",
        &[
            Sequence(&[Text("("), CHANNEL, COMMA, Successor, COMMA, Successor]),
            Optional(&[Text(", repeat_count = "), Integer("repeat_count", "i32")]),
            Sequence(&[Text(")"), ATTRIBUTES, Yields("i1")]),
        ],
    ),
    format(
        "aie.dma_bd",
        &[
            Sequence(&[Text("("), Operand(None), Text(" : "), Type]),
            Optional(&[COMMA, Integer("offset", "i32")]),
            Optional(&[COMMA, Integer("len", "i32")]),
            Optional(&[COMMA, Dimensions("dimensions")]),
            Sequence(&[Text(")"), ATTRIBUTES]),
        ],
    ),
    format(
        "aie.dma_bd_packet",
        &[Text("("), Integer("packet_type", "i32"), COMMA, Integer("packet_id", "i32"), Text(")")],
    ),
    format("aie.next_bd", &[Text(" "), Successor]),
    format(
        "aie.shim_dma_allocation",
        &[Text(" "), Name("sym_name"), Text("("), INDEX, COMMA, CHANNEL, Text(")"), ATTRIBUTES],
    ),
    format(
        "aie.objectfifo",
        &[
            Sequence(&[
                Text(" "),
                Name("sym_name"),
                Text("("),
                INDEX,
                Text(", {"),
                Operands(Some("index")),
                Text("}, "),
            ]),
            Sequence(&[Attribute("depth"), Text(")"), ATTRIBUTES, Text(" : "), Attribute("type")]),
        ],
    ),
    format("aie.objectfifo.acquire", &[ELEMENTS, Text(" : "), ResultType]),
    format("aie.objectfifo.release", &[ELEMENTS]),
    format(
        "aie.objectfifo.subview.access",
        &[Text(" "), Operand(None), Text("["), Integer("index", "i32"), Text("] : "), Type, Text(" -> "), ResultType],
    ),
    format(
        "aie.objectfifo.link",
        &[
            Text(" "),
            Attribute("from"),
            Text(" -> "),
            Attribute("to"),
            Text("("),
            Attribute("joins"),
            Text(" "),
            Attribute("splits"),
            Text(")"),
        ],
    ),
    format(
        "aie.objectfifo.register_external_buffers",
        &[FIFO, Text("("), INDEX, Text(", {"), Operands(None), Text("}) : ("), Types, Text(")")],
    ),
    format(
        "aie.runtime_sequence",
        &[Optional(&[Text(" "), Name("sym_name")]), Arguments, Region(Scope::Affine), ATTRIBUTES],
    ),
    format(
        "aiex.npu.dma_memcpy_nd",
        &[Text("("), Operand(None), pattern!("", "i64", Text("")), Text(")"), ATTRIBUTES, Text(" : "), Type],
    ),
    format("aiex.npu.dma_wait", &[ATTRIBUTES]),
    format(
        "aiex.npu.rtp_write",
        &[Text("("), Attribute("buffer"), COMMA, Integer("index", "i32"), COMMA, Operand(None), Text(") : "), Type],
    ),
    format("aiex.set_lock", &[Text("("), INDEX, COMMA, Integer("value", "i32"), Text(")")]),
];
