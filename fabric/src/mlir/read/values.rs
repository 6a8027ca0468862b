//! The types of ports, and the values of one body.

use std::collections::HashMap;
use std::fmt;

use loom_model::fabric::Wire;
use loom_syntax::fabric::{BITS, PORT_TYPES, SIGNATURE, TAGGED_BITS, YIELD};
use loom_syntax::{Attribute, Block, Data, Operation, Type, Value};

use super::attributes::{Attributes, each, expected, number};
use super::{Read, invalid, symbols};
use crate::mlir::print::wire_type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Port {
    Token(Wire),
    /// A memref, with the width of its elements.
    Memory(u32),
}

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) inputs: Vec<Port>,
    pub(super) outputs: Vec<Port>,
}

/// Values are numbered in the order of their definitions. A body sees none from outside it.
#[derive(Default)]
pub(super) struct Scope<'a> {
    ports: Vec<Port>,
    numbers: HashMap<(&'a str, u32), usize>,
}

impl Port {
    pub(super) fn of(value: &Value) -> Read<Self> {
        Self::new(&value.ty, value.at)
    }

    fn new(ty: &Type, at: usize) -> Read<Self> {
        let help =
            "there are `!fabric.bits<W>`, `!fabric.bits_tag<W, T>` with T from 1, and `memref<?x!fabric.bits<W>>`";
        Self::from_type(ty).ok_or_else(|| invalid(at, format!("`{ty}` is not a type of port")).help(help))
    }

    fn from_type(ty: &Type) -> Option<Self> {
        let width = |text: &str| text.trim().parse().ok();
        match ty {
            Type::Named { name, parameters } => Some(Self::Token(match (name.as_str(), parameters.split_once(',')) {
                (BITS, None) => Wire::untagged(width(parameters)?),
                (TAGGED_BITS, Some((bits, tag_bits))) => {
                    Wire { bits: width(bits)?, tag_bits: width(tag_bits).filter(|&bits| bits > 0)? }
                }
                _ => return None,
            })),
            // Without the dialect, MLIR takes only its own types as elements.
            Type::MemRef { element, .. } => match &**element {
                Type::Named { name, parameters } if name == BITS => width(parameters).map(Self::Memory),
                Type::Named { name, .. } => width(name.strip_prefix('i')?).map(Self::Memory),
                _ => None,
            },
            Type::Function { .. } => None,
        }
    }

    pub(super) fn wire(self) -> Option<Wire> {
        if let Self::Token(wire) = self { Some(wire) } else { None }
    }

    pub(super) fn without_tag(self) -> Self {
        self.wire().map_or(self, |wire| Self::Token(Wire::untagged(wire.bits)))
    }

    /// Checks that `operand to self` only changes widths.
    pub(super) fn check_takes(self, operand: &Value) -> Read<()> {
        let from = Self::of(operand)?;
        let fault = |why| invalid(operand.at, format!("`{operand}` is `{from}`, and cannot become `{self}`")).help(why);
        from.obstacle(self).map_or(Ok(()), |why| Err(fault(why)))
    }

    /// Why this type cannot be converted to another.
    fn obstacle(self, to: Self) -> Option<&'static str> {
        match (self, to) {
            (Self::Token(from), Self::Token(to)) => {
                (from.is_tagged() != to.is_tagged()).then_some("tagged and untagged meet only at a `fabric.boundary`")
            }
            _ => (self != to).then_some("a memref goes only to a memref of the same type"),
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Token(wire) => wire_type(wire).fmt(f),
            Self::Memory(bits) => write!(f, "memref<?x{BITS}<{bits}>>"),
        }
    }
}

impl Signature {
    /// The ports of a template, or those of an op that is written in place, after any `to`.
    pub(super) fn of(op: &Operation) -> Read<Self> {
        if symbols::is_template(op) {
            // An argument has a place of its own, so a bad type is best reported there.
            op.regions.iter().try_for_each(|block| ports(&block.arguments).map(drop))?;
            return Attributes::of(op)?.required(SIGNATURE, Self::declared);
        }
        let inputs = match op.attribute(PORT_TYPES) {
            Some(types) => each(types, port)?,
            None => ports(op.regions.first().map_or(&op.operands, |block| &block.arguments))?,
        };
        if inputs.len() != op.operands.len() {
            let (ports, operands) = (inputs.len(), op.operands.len());
            return Err(invalid(op.at, format!("each input needs one operand: inputs {ports}, operands {operands}")));
        }
        Ok(Self { inputs, outputs: ports(&op.results)? })
    }

    fn declared(attribute: &Attribute) -> Read<Self> {
        let Data::Type(Type::Function { inputs, results }) = &attribute.data else {
            return Err(expected(attribute, "a function type"));
        };
        let ports = |types: &[Type]| types.iter().map(|ty| Port::new(ty, attribute.at)).collect::<Read<_>>();
        Ok(Self { inputs: ports(inputs)?, outputs: ports(results)? })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Port> {
        self.inputs.iter().chain(&self.outputs).copied()
    }

    /// Checks that any `tag_width` repeats what the ports say.
    pub(super) fn check_tag_width(&self, attributes: &Attributes) -> Read<()> {
        let Some(given) = attributes.get("tag_width") else { return Ok(()) };
        let width: u32 = number(given)?;
        match self.all().find(|port| port.wire().is_some_and(|wire| wire.is_tagged() && wire.tag_bits != width)) {
            Some(port) => Err(invalid(given.at, format!("`tag_width` is {width}, and a port is `{port}`"))),
            None => Ok(()),
        }
    }
}

fn port(attribute: &Attribute) -> Read<Port> {
    if let Data::Type(ty) = &attribute.data { Port::new(ty, attribute.at) } else { Err(expected(attribute, "a type")) }
}

pub(super) fn ports(values: &[Value]) -> Read<Vec<Port>> {
    values.iter().map(Port::of).collect()
}

/// Checks that `values`, whose types are `found`, are those that were declared. `what` names one of them.
pub(super) fn check_match(at: usize, what: &str, values: &[Value], found: &[Port], declared: &[Port]) -> Read<()> {
    if found.len() != declared.len() {
        return Err(invalid(at, format!("wrong number of {what}s: {} declared, {} here", declared.len(), found.len())));
    }
    match found.iter().zip(declared).enumerate().find(|(_, (found, declared))| found != declared) {
        Some((number, (found, declared))) => Err(invalid(
            values[number].at,
            format!("{what} {number} is declared as `{declared}`, and is `{found}` here"),
        )),
        None => Ok(()),
    }
}

/// An op's block, the ops in it before any `fabric.yield`, and that yield.
pub(super) fn body(op: &Operation) -> Read<(&Block, &[Operation], Option<&Operation>)> {
    let [block] = &op.regions[..] else { return Err(invalid(op.at, format!("`{}` needs one body", op.name))) };
    let (before, rest) = block.operations.split_at(block.operations.iter().take_while(|op| op.name != YIELD).count());
    match rest {
        [_, after, ..] => Err(invalid(after.at, "nothing may follow `fabric.yield`")),
        _ => Ok((block, before, rest.first())),
    }
}

/// The operands of the yield that ends `op`, which must have the types of its `results`.
pub(super) fn yielded<'a>(op: &Operation, end: Option<&'a Operation>, results: &[Port]) -> Read<&'a [Value]> {
    let Some(end) = end else {
        return if results.is_empty() {
            Ok(&[])
        } else {
            Err(invalid(op.at, "there are results, and no `fabric.yield`"))
        };
    };
    let ports = Signature::of(end)?.inputs;
    check_match(end.at, "result", &end.operands, &ports, results)?;
    ports.iter().zip(&end.operands).try_for_each(|(port, operand)| port.check_takes(operand))?;
    Ok(&end.operands)
}

impl<'a> Scope<'a> {
    /// The block's arguments, and then the results of its ops.
    pub(super) fn new(block: &'a Block) -> Read<Self> {
        let mut scope = Self::default();
        for value in block.arguments.iter().chain(block.operations.iter().flat_map(|op| &op.results)) {
            if !value.name.is_empty() && scope.numbers.insert(key(value), scope.ports.len()).is_some() {
                return Err(invalid(value.at, format!("`%{}` is defined twice", value.name)));
            }
            scope.ports.push(Port::of(value)?);
        }
        Ok(scope)
    }

    pub(super) fn len(&self) -> usize {
        self.ports.len()
    }

    /// The number of an operand, which must be used with the type that it has.
    pub(super) fn find(&self, operand: &Value) -> Read<usize> {
        self.find_as(operand, |port| port)
    }

    pub(super) fn find_ignoring_tags(&self, operand: &Value) -> Read<usize> {
        self.find_as(operand, Port::without_tag)
    }

    fn find_as(&self, operand: &Value, view: fn(Port) -> Port) -> Read<usize> {
        let Some(&number) = self.numbers.get(&key(operand)) else {
            let fault = invalid(operand.at, format!("`{operand}` is not defined in this body"));
            return Err(fault.suggesting('%', &operand.name, self.numbers.keys().map(|&(name, _)| name)));
        };
        match (view(self.ports[number]), view(Port::of(operand)?)) {
            (defined, used) if defined == used => Ok(number),
            (defined, used) => {
                let fault = invalid(operand.at, format!("`{operand}` is `{defined}`, and is used as `{used}`"));
                Err(fault.help(defined.obstacle(used).map_or(format!("write `{defined} to {used}`"), String::from)))
            }
        }
    }
}

fn key(value: &Value) -> (&str, u32) {
    (&value.name, value.index.unwrap_or(0))
}
