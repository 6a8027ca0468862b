//! The formats of `air` and `airrt`.

use super::Piece::{
    self, Async, Attribute, Dependencies, Dictionary, Ignored, Mixed, Name, Operand, Operands, Optional, Region,
    ResultType, ResultTypes, Sequence, Space, Text, Type, Types, Yields,
};
use super::{Format, Scope, TOKEN, format};

const ATTRIBUTES: Piece = Dictionary("");
const NAME: Piece = Optional(&[Text(" "), Name("sym_name")]);
const BODY: Piece = Sequence(&[Dictionary("attributes "), Region(Scope::Affine)]);
const EVENT: &str = "!airrt.event";

macro_rules! pattern {
    ($side:literal, $ty:literal, $between:expr) => {
        Sequence(&[
            Mixed(concat!($side, "offsets"), $ty),
            $between,
            Mixed(concat!($side, "sizes"), $ty),
            $between,
            Mixed(concat!($side, "strides"), $ty),
        ])
    };
}
pub(super) use pattern;

const TRANSFER: &[Piece] = &[
    Async,
    Text(" "),
    Attribute("chan_name"),
    Mixed("indices", "index"),
    Text(" ("),
    Operand(None),
    pattern!("", "index", Text(" ")),
    Text(")"),
    ATTRIBUTES,
    Text(" : ("),
    Type,
    Text(")"),
];

pub(super) const AIR: &[Format] = &[
    format("air.launch", &[NAME, Async, Space(""), BODY]),
    format("air.segment", &[NAME, Async, Space("unroll"), BODY]),
    format("air.herd", &[NAME, Async, Space("tile"), BODY]),
    format("air.launch_terminator", &[]),
    format("air.segment_terminator", &[]),
    format("air.herd_terminator", &[]),
    format(
        "air.dma_memcpy_nd",
        &[
            Async,
            Sequence(&[Text(" ("), Operand(None), pattern!("dst_", "index", Text(" "))]),
            Sequence(&[Text(", "), Operand(None), pattern!("src_", "index", Text(" ")), Text(")")]),
            ATTRIBUTES,
            Sequence(&[Text(" : ("), Types, Text(")")]),
        ],
    ),
    format("air.channel", &[Text(" "), Name("sym_name"), Text(" "), Attribute("size"), ATTRIBUTES]),
    format("air.channel.put", TRANSFER),
    format("air.channel.get", TRANSFER),
    format(
        "air.execute",
        &[
            Ignored("async"),
            Dependencies,
            Yields(TOKEN),
            Optional(&[Text(" -> "), ResultTypes]),
            Region(Scope::Plain),
            ATTRIBUTES,
        ],
    ),
    format("air.execute_terminator", &[Optional(&[Text(" "), Operands(None), Text(" : "), Types])]),
    format("air.wait_all", &[Async, ATTRIBUTES]),
];

const RESULT: Piece = Optional(&[Text(" : "), ResultType]);
const METADATA: &[Piece] = &[Dictionary("attributes "), Region(Scope::Plain)];

pub(super) const RUNTIME: &[Format] = &[
    format("airrt.module_metadata", METADATA),
    format("airrt.segment_metadata", METADATA),
    format("airrt.herd_metadata", &[ATTRIBUTES]),
    format("airrt.segment_load", &[Text(" "), Attribute("name"), ATTRIBUTES, Text(" : "), ResultType]),
    format(
        "airrt.herd_load",
        &[
            Text(" "),
            Attribute("name"),
            Optional(&[Text(" ("), Operands(None), Text(")")]),
            ATTRIBUTES,
            Text(" : "),
            Optional(&[Text("("), Types, Text(") -> ")]),
            ResultType,
        ],
    ),
    format(
        "airrt.dma_memcpy_nd",
        &[
            Sequence(&[Text("("), Operand(None), Text(", "), Operand(None), Text(", "), Operand(None), Text(", ")]),
            Sequence(&[Operand(None), Ignored(","), pattern!("", "i64", Text(", ")), Text(")")]),
            ATTRIBUTES,
            Sequence(&[Text(" : ("), Types, Text(")")]),
            RESULT,
        ],
    ),
    format("airrt.wait_all", &[Optional(&[Text(" "), Operands(Some(EVENT))]), ATTRIBUTES, RESULT]),
    format("airrt.alloc", &[ATTRIBUTES, Text(" : "), ResultType]),
    format("airrt.dealloc", &[Text(" "), Operand(None), ATTRIBUTES, Text(" : "), Type]),
];
