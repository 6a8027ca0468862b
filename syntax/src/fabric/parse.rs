//! From the custom forms to the generic one.

use super::{BOUNDARY, DEMUX, FIFO, FU, INSTANTIATE, MEM, MODULE, MUX, OP, PE, SWITCH, YIELD};
use super::{
    CALLEE, CONTRACT, DIRECTION, MEM_GROUPS, OP_LIST, OPERAND_GROUPS, PORT_TYPES, SCHEDULE, SIGNATURE, SYMBOL,
};
use super::{CORE, FROM, HOST, LINK, MEMORY, ROUTER, SYSTEM, TO};
use crate::parser::{Name, Parsed, Parser};
use crate::{Attribute, Data, Entry, Operation, Type};

/// `A to B`: the type of a value, and that of the port which takes it.
type Conversion = (Type, Type);

pub(super) fn operation(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let form = match op.name.as_str() {
        MODULE => module,
        PE | FU | SWITCH | MEM if parser.is_at_symbol() => template,
        PE | FU => with_body,
        OP => datapath,
        MUX => mux,
        DEMUX => demux,
        SWITCH | BOUNDARY => switch_or_boundary,
        FIFO => fifo,
        MEM => mem,
        INSTANTIATE => instance,
        YIELD => yielded,
        SYSTEM => system,
        HOST | CORE | MEMORY | ROUTER => station,
        LINK => link,
        other => unreachable!("`{other}` is not of this dialect"),
    };
    form(parser, op)
}

fn module(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    op.set(SYMBOL, Data::String(parser.symbol()?));
    let arguments = parser.list(["(", ")"], Parser::argument)?;
    let inputs = arguments.iter().map(|argument| argument.ty.clone()).collect();
    op.set(SIGNATURE, Type::Function { inputs, results: result_types(parser)? });
    parser.body(op, arguments)
}

fn system(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    op.set(SYMBOL, Data::String(parser.symbol()?));
    parser.body(op, Vec::new())
}

fn station(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    op.set(SYMBOL, Data::String(parser.symbol()?));
    if op.name == CORE {
        parser.expect(":")?;
        located(parser, op, CALLEE, Parser::symbol_path)?;
    }
    parameters(parser, op)
}

fn link(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    located(parser, op, FROM, Parser::symbol_path)?;
    parser.expect("->")?;
    located(parser, op, TO, Parser::symbol_path)?;
    parameters(parser, op)
}

fn template(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    op.set(SYMBOL, Data::String(parser.symbol()?));
    kind(parser, op)?;
    let has_body = matches!(op.name.as_str(), PE | FU);
    if !has_body {
        parameters(parser, op)?;
        parser.eat(":");
    }
    let inputs = parser.list(["(", ")"], Parser::ty)?;
    op.set(SIGNATURE, Type::Function { inputs, results: result_types(parser)? });
    if has_body { parser.body(op, Vec::new()) } else { parameters(parser, op) }
}

fn with_body(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    kind(parser, op)?;
    let arguments = parser.list(["(", ")"], |parser| {
        let inner = parser.definition()?;
        parser.expect("=")?;
        let outer = parser.operand()?;
        parser.expect(":")?;
        let (from, to) = conversion(parser)?;
        op.operands.push(outer.typed(from));
        parser.skip_location().map(|()| inner.typed(to))
    })?;
    op.set_result_types(result_types(parser)?);
    parser.body(op, arguments)
}

fn datapath(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let names = parser.list(["[", "]"], |parser| Ok(Attribute { at: parser.at(), data: parser.symbol_path()? }))?;
    op.set(OP_LIST, Data::List(names));
    let operands = parser.list(["(", ")"], Parser::operand)?;
    parameters(parser, op)?;
    signature(parser, op, &operands)
}

fn mux(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let operands = parser.operands()?;
    parameters(parser, op)?;
    parser.expect(":")?;
    let ty = repeated_type(parser, |_| Ok(operands.len()))?.0;
    op.operands = operands.iter().map(|operand| operand.typed(ty.clone())).collect();
    op.set_result_types(vec![ty]);
    Ok(())
}

fn demux(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let operand = parser.operand()?;
    parameters(parser, op)?;
    parser.expect(":")?;
    let (ty, count) = repeated_type(parser, |parser| parser.expect("->").and_then(|()| Ok(parser.count()? as usize)))?;
    op.set_result_types(vec![ty.clone(); count]);
    op.operands = vec![operand.typed(ty)];
    Ok(())
}

/// A type that is written once, and how many ports have it.
fn repeated_type(parser: &mut Parser, count: impl FnOnce(&mut Parser) -> Parsed<usize>) -> Parsed<(Type, usize)> {
    let (at, ty, count) = (parser.at(), parser.ty()?, count(parser)?);
    parser.grow(at, count.saturating_mul(ty.to_string().len()))?;
    Ok((ty, count))
}

fn switch_or_boundary(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    kind(parser, op)?;
    let operands = parser.operands()?;
    parameters(parser, op)?;
    signature(parser, op, &operands)
}

fn fifo(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let operand = parser.operand()?;
    parameters(parser, op)?;
    parser.expect(":")?;
    let (at, (from, to)) = (parser.at(), conversion(parser)?);
    op.set_result_types(vec![to.clone()]);
    connect(op, &[operand], vec![(from, to)], at)
}

fn mem(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    kind(parser, op)?;
    let (mut operands, mut sizes) = (Vec::new(), [0; 3]);
    for (keyword, size) in MEM_GROUPS.into_iter().zip(&mut sizes) {
        while parser.eat(keyword) {
            let group = parser.list(["(", ")"], Parser::operand)?;
            *size += group.len() as u32;
            operands.extend(group);
        }
    }
    op.set(OPERAND_GROUPS, Data::array("i32", sizes));
    parameters(parser, op)?;
    signature(parser, op, &operands)
}

fn instance(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    located(parser, op, CALLEE, Parser::symbol_path)?;
    parser.expect("(")?;
    typed_operands(parser, op)?;
    parser.expect(")")?;
    op.set_result_types(result_types(parser)?);
    parser.optional_dictionary(op)
}

fn yielded(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    typed_operands(parser, op)?;
    parser.optional_dictionary(op)
}

/// `%a : A, %b : B`, or `%a, %b : A, B`.
fn typed_operands(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let (mut operands, mut types) = (Vec::new(), Vec::new());
    while if operands.is_empty() { parser.is_at_value() } else { parser.eat(",") } {
        operands.push(parser.operand()?);
        if parser.peek() != "," {
            for (number, _) in operands[types.len()..].iter().enumerate() {
                parser.expect(if number == 0 { ":" } else { "," })?;
                types.push(conversion(parser)?);
            }
        }
    }
    connect(op, &operands, types, parser.at())
}

/// The word in brackets that says which kind of PE, switch, mem or boundary it is.
fn kind(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    let (key, choices): (_, &[_]) = match op.name.as_str() {
        FU => return Ok(()),
        MEM if parser.eat(CONTRACT) => return located(parser, op, CONTRACT, |parser| Ok(parser.attribute()?.data)),
        BOUNDARY => (DIRECTION, &["s2t", "t2t", "t2s"]),
        _ => (SCHEDULE, &["spatial", "temporal"]),
    };
    let chosen = if parser.eat("[") { choices.iter().find(|choice| parser.eat(choice)) } else { None };
    op.set(key, *chosen.ok_or_else(|| parser.expected(&format!("`[{}]`", choices.join("]` or `["))))?);
    parser.expect("]")
}

fn located<'t>(
    parser: &mut Parser<'t>,
    op: &mut Operation,
    key: &str,
    read: impl FnOnce(&mut Parser<'t>) -> Parsed<Data>,
) -> Parsed<()> {
    let at = parser.at();
    op.attributes.push(Entry { key: key.into(), at, value: Attribute { at, data: read(parser)? } });
    Ok(())
}

/// Any `[{key = value}]` or `[key = value]`, and then any `{key = value}`.
fn parameters(parser: &mut Parser, op: &mut Operation) -> Parsed<()> {
    if parser.peek() == "[" {
        let groups = parser.list(["[", "]"], |parser| {
            if parser.peek().starts_with(['{', '#']) { parser.dictionary() } else { Ok(vec![parser.entry()?]) }
        })?;
        op.attributes.extend(groups.into_iter().flatten());
    }
    parser.optional_dictionary(op)
}

/// `: (A to B, C) -> results`. One input needs no parentheses.
fn signature(parser: &mut Parser, op: &mut Operation, operands: &[Name]) -> Parsed<()> {
    parser.expect(":")?;
    let at = parser.at();
    let types = if parser.peek() == "(" { parser.list(["(", ")"], conversion)? } else { vec![conversion(parser)?] };
    parser.expect("->")?;
    op.set_result_types(parser.result_types()?);
    connect(op, operands, types, at)
}

fn result_types(parser: &mut Parser) -> Parsed<Vec<Type>> {
    if parser.eat("->") { parser.result_types() } else { Ok(Vec::new()) }
}

fn conversion(parser: &mut Parser) -> Parsed<Conversion> {
    let from = parser.ty()?;
    let to = if parser.eat("to") { parser.ty()? } else { from.clone() };
    Ok((from, to))
}

fn connect(op: &mut Operation, operands: &[Name], types: Vec<Conversion>, types_at: usize) -> Parsed<()> {
    let (from, to): (Vec<_>, Vec<_>) = types.into_iter().unzip();
    if from != to {
        op.set(PORT_TYPES, Data::list(to));
    }
    op.set_operands(operands, from, types_at)
}
