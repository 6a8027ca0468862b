//! From the generic form to the custom ones.

use super::{BOUNDARY, DEMUX, FIFO, FU, INSTANTIATE, MEM, MODULE, MUX, OP, PE, SWITCH, YIELD};
use super::{CALLEE, DIRECTION, MEM_GROUPS, OP_LIST, OPERAND_GROUPS, PORT_TYPES, SCHEDULE, SIGNATURE, SYMBOL};
use super::{CORE, FROM, HOST, LINK, MEMORY, ROUTER, SYSTEM, TO};
use crate::printer::{Printer, types};
use crate::{Data, Entry, Operation, Type, Value};

/// The attributes that a custom form says by position.
const POSITIONAL: [&str; 10] =
    [FROM, TO, SYMBOL, SIGNATURE, CALLEE, SCHEDULE, DIRECTION, OP_LIST, PORT_TYPES, OPERAND_GROUPS];
/// These describe no hardware, so they stay out of the square brackets.
const LABELS: [&str; 2] = ["name", "position"];
const FIFO_PARAMETERS: [&str; 2] = ["max_depth", "bypassable"];

pub(super) fn operation(printer: &mut Printer, op: &Operation) -> Option<()> {
    let is_named = op.attribute(SYMBOL).is_some();
    let form = match (op.name.as_str(), op.regions.len()) {
        (MODULE, 1) => module,
        (PE | FU, 1) | (SWITCH | MEM, 0) if is_named => template,
        (PE | FU, 1) => with_body,
        (OP, 0) => datapath,
        (MUX | DEMUX, 0) => steering,
        (SWITCH | BOUNDARY, 0) => switch_or_boundary,
        (FIFO, 0) => fifo,
        (MEM, 0) => mem,
        (INSTANTIATE, 0) => instance,
        (YIELD, 0) => yielded,
        (SYSTEM, 1) => system,
        (HOST | CORE | MEMORY | ROUTER, 0) => station,
        (LINK, 0) => link,
        _ => return None,
    };
    form(printer, op)
}

fn module(printer: &mut Printer, op: &Operation) -> Option<()> {
    let (block, (inputs, results)) = (&op.regions[0], ports(op)?);
    printer.put(" ").symbol(op.string(SYMBOL)?).list(["(", ")"], &block.arguments, Printer::argument);
    printer.result_types(results).optional_dictionary("attributes ", rest(op)).put(" ").region(block, false);
    types(&block.arguments).eq(inputs).then_some(())
}

fn system(printer: &mut Printer, op: &Operation) -> Option<()> {
    printer.put(" ").symbol(op.string(SYMBOL)?).optional_dictionary("attributes ", rest(op));
    printer.put(" ").region(&op.regions[0], false);
    Some(())
}

fn station(printer: &mut Printer, op: &Operation) -> Option<()> {
    printer.put(" ").symbol(op.string(SYMBOL)?);
    if op.name == CORE {
        printer.put(" : ").attribute(op.attribute(CALLEE)?);
    }
    printer.optional_dictionary("", rest(op));
    Some(())
}

fn link(printer: &mut Printer, op: &Operation) -> Option<()> {
    printer.put(" ").attribute(op.attribute(FROM)?).put(" -> ").attribute(op.attribute(TO)?);
    printer.optional_dictionary("", rest(op));
    Some(())
}

fn template(printer: &mut Printer, op: &Operation) -> Option<()> {
    let (inputs, results) = ports(op)?;
    kind(printer.put(" ").symbol(op.string(SYMBOL)?), op)?;
    printer.list([" (", ")"], inputs, Printer::ty).result_types(results);
    match op.regions.first() {
        Some(block) => _ = printer.optional_dictionary("attributes ", rest(op)).put(" ").region(block, true),
        None => parameters(printer, op),
    }
    Some(())
}

fn with_body(printer: &mut Printer, op: &Operation) -> Option<()> {
    let block = &op.regions[0];
    kind(printer, op)?;
    printer.list([" (", ")"], block.arguments.iter().zip(&op.operands), |printer, (inner, outer)| {
        typed_operand(printer.put(inner).put(" = "), (outer, &inner.ty))
    });
    printer.result_types(types(&op.results)).optional_dictionary("attributes ", rest(op)).put(" ").region(block, false);
    (block.arguments.len() == op.operands.len()).then_some(())
}

fn datapath(printer: &mut Printer, op: &Operation) -> Option<()> {
    printer.put(" ").attribute(op.attribute(OP_LIST)?).list([" (", ")"], &op.operands, Printer::put);
    signature(printer.optional_dictionary("", rest(op)), op)
}

fn steering(printer: &mut Printer, op: &Operation) -> Option<()> {
    let ty = &op.operands.first()?.ty;
    printer.list([" ", ""], &op.operands, Printer::put).optional_dictionary("", rest(op)).put(" : ").ty(ty);
    if op.name == DEMUX {
        printer.put(" -> ").put(op.results.len());
    }
    let single = if op.name == DEMUX { &op.operands } else { &op.results };
    (single.len() == 1 && types(&op.operands).chain(types(&op.results)).all(|other| other == ty)).then_some(())
}

fn switch_or_boundary(printer: &mut Printer, op: &Operation) -> Option<()> {
    kind(printer, op)?;
    printer.list([" ", ""], &op.operands, Printer::put);
    match op.name.as_str() {
        SWITCH => parameters(printer, op),
        _ => _ = printer.optional_dictionary("", rest(op)),
    }
    signature(printer, op)
}

fn fifo(printer: &mut Printer, op: &Operation) -> Option<()> {
    let (&[(operand, port)], [result]) = (&connections(op)?[..], &op.results[..]) else { return None };
    let (bracketed, others): (Vec<_>, Vec<_>) = rest(op).partition(|entry| FIFO_PARAMETERS.contains(&&*entry.key));
    printer.put(" ").put(operand).list([" [", "]"], bracketed, Printer::entry).optional_dictionary("", others);
    conversion(printer.put(" : "), (operand, port));
    (*port == result.ty).then_some(())
}

fn mem(printer: &mut Printer, op: &Operation) -> Option<()> {
    kind(printer, op)?;
    let Data::Array(_, sizes) = &op.attribute(OPERAND_GROUPS)?.data else { return None };
    let mut operands = &op.operands[..];
    for (number, (keyword, size)) in MEM_GROUPS.iter().zip(sizes).enumerate() {
        let Data::Integer(size, _) = size.data else { return None };
        let group = operands.split_off(..usize::try_from(size).ok()?)?;
        if number == 0 || !group.is_empty() {
            printer.space().put(keyword).list(["(", ")"], group, Printer::put);
        }
    }
    parameters(printer, op);
    signature(printer, op).filter(|()| operands.is_empty())
}

fn instance(printer: &mut Printer, op: &Operation) -> Option<()> {
    printer.put(" ").attribute(op.attribute(CALLEE)?).list(["(", ")"], connections(op)?, typed_operand);
    printer.result_types(types(&op.results)).optional_dictionary("", rest(op));
    Some(())
}

fn yielded(printer: &mut Printer, op: &Operation) -> Option<()> {
    let open = if op.operands.is_empty() { "" } else { " " };
    printer.list([open, ""], connections(op)?, typed_operand).optional_dictionary("", rest(op));
    Some(())
}

fn kind(printer: &mut Printer, op: &Operation) -> Option<()> {
    if op.name != FU {
        printer.put(" [").put(op.string(if op.name == BOUNDARY { DIRECTION } else { SCHEDULE })?).put("]");
    }
    Some(())
}

fn parameters(printer: &mut Printer, op: &Operation) {
    let (labels, hardware): (Vec<_>, Vec<_>) = rest(op).partition(|entry| LABELS.contains(&&*entry.key));
    printer.space().list(["[{", "}]"], hardware, Printer::entry).optional_dictionary("", labels);
}

fn signature(printer: &mut Printer, op: &Operation) -> Option<()> {
    printer.space().list([": (", ")"], connections(op)?, conversion).result_types(types(&op.results));
    Some(())
}

fn typed_operand<'p, 'd>(printer: &'p mut Printer<'d>, connection: (&Value, &Type)) -> &'p mut Printer<'d> {
    conversion(printer.put(connection.0).put(" : "), connection)
}

fn conversion<'p, 'd>(printer: &'p mut Printer<'d>, (value, port): (&Value, &Type)) -> &'p mut Printer<'d> {
    if value.ty == *port { printer.ty(port) } else { printer.ty(&value.ty).put(" to ").ty(port) }
}

/// Each operand, with the type of the port that takes it.
fn connections(op: &Operation) -> Option<Vec<(&Value, &Type)>> {
    match op.attribute(PORT_TYPES).map(|attribute| &attribute.data) {
        None => Some(op.operands.iter().map(|operand| (operand, &operand.ty)).collect()),
        Some(Data::List(ports)) if ports.len() == op.operands.len() => {
            let pairs = op.operands.iter().zip(ports);
            pairs
                .map(|(operand, port)| if let Data::Type(ty) = &port.data { Some((operand, ty)) } else { None })
                .collect()
        }
        Some(_) => None,
    }
}

fn ports(op: &Operation) -> Option<(&[Type], &[Type])> {
    let Data::Type(Type::Function { inputs, results }) = &op.attribute(SIGNATURE)?.data else { return None };
    Some((inputs, results))
}

fn rest(op: &Operation) -> impl Iterator<Item = &Entry> {
    op.attributes.iter().filter(|entry| !POSITIONAL.contains(&&*entry.key))
}
