//! The formats of `spatial` and `layout`.

use super::Piece::{
    self, Accessed, Attribute, CommonType, Dictionary, Integer, Operand, Operands, Optional, Region, ResultType,
    Sequence, Text, Type, Types, Unwrapped, Yields,
};
use super::{Format, Scope, format};

const ATTRIBUTES: Piece = Dictionary("");
const VALUE: Piece = Operand(None);
/// The type of a node or a queue may be left out.
const TYPED: Piece = Sequence(&[VALUE, Optional(&[Text(" : "), Type])]);
const VIEW: &[Piece] = &[Text("("), VALUE, Text(")"), ATTRIBUTES, Text(" : "), Unwrapped("!spatial.queue")];
const STEP: Piece = Sequence(&[Text("("), TYPED, Text(")"), ATTRIBUTES]);
const ELEMENT: Piece =
    Sequence(&[VALUE, Text("["), Operands(Some("index")), Text("]"), ATTRIBUTES, Text(" : "), Accessed]);
const SCOPE: &[Piece] = &[Text("<"), Attribute("name"), Text(">"), Region(Scope::Plain), ATTRIBUTES];

pub(super) const SPATIAL: &[Format] = &[
    format("spatial.queue", &[Text("<"), Integer("depth", "i64"), Text(">()"), ATTRIBUTES, Text(" : "), ResultType]),
    format(
        "spatial.node",
        &[
            Sequence(&[Text(" "), Attribute("callee"), Text("("), Operands(None), Text(")"), ATTRIBUTES]),
            Sequence(&[Text(" : ("), Types, Text(") -> "), ResultType]),
        ],
    ),
    format(
        "spatial.bridge",
        &[
            Text("("),
            VALUE,
            Text(" -> "),
            VALUE,
            Text(" : "),
            CommonType,
            Text(")"),
            ATTRIBUTES,
            Yields("!spatial.node"),
        ],
    ),
    format("spatial.emplace", VIEW),
    format("spatial.front", VIEW),
    format("spatial.push", &[STEP]),
    format("spatial.pop", &[STEP]),
    format("spatial.full", &[STEP, Yields("i1")]),
    format("spatial.valid", &[STEP, Yields("i1")]),
    format("spatial.start_load", &[Text(" "), ELEMENT]),
    format("spatial.start_store", &[Text(" "), VALUE, Text(", "), ELEMENT]),
    format("spatial.wait", &[Text("("), VALUE, Text(")"), ATTRIBUTES, Text(" : "), Unwrapped("!spatial.promise")]),
    format("layout.platform", SCOPE),
    format("layout.device", SCOPE),
    format("layout.place", &[Text("<"), Attribute("slot"), Text(">"), STEP]),
    format(
        "layout.route",
        &[Text("<"), Attribute("wires"), Text(">("), TYPED, Text(" -> "), TYPED, Text(")"), ATTRIBUTES],
    ),
    format("layout.end", &[]),
];
