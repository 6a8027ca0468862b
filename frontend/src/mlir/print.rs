//! A dataflow graph as MLIR in generic form. docs/dataflow.md describes it.

use std::fmt::{self, Write};

use loom_model::dataflow::{Immediate, Node, NodeId, Operand, Port, Type};
use loom_model::{Dataflow, Id};

/// The text of a kernel's graph.
pub fn print_dataflow(graph: &Dataflow) -> String {
    let mut printer = Printer { graph, text: loom_model::stored::mlir_heading("loom.dataflow"), immediates: 0 };
    printer.graph().expect("a string takes any text");
    printer.text
}

pub(super) fn type_text(ty: Type) -> String {
    if ty == Type::Ptr { "!llvm.ptr".into() } else { ty.to_string() }
}

pub(crate) fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

pub(super) fn commas(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

struct Printer<'a> {
    graph: &'a Dataflow,
    text: String,
    immediates: usize,
}

/// An SSA name, and its type.
type Use = (String, Type);

impl Printer<'_> {
    fn graph(&mut self) -> fmt::Result {
        let Dataflow { name, parameters, loops, nodes, factors, seal, origin: _, surplus: _, tasks: _, design: _ } =
            self.graph;
        let arguments = parameters.iter().enumerate().map(|(index, it)| format!("%arg{index}: {}", type_text(it.ty)));
        writeln!(self.text, "\"dataflow.graph\"() ({{\n^entry({}):", commas(arguments))?;
        for (id, node) in nodes.entries() {
            self.node(id, node)?;
        }
        let names = commas(parameters.iter().map(|parameter| quoted(&parameter.name)));
        write!(self.text, "}}) {{sym_name = {}, parameters = [{names}]", quoted(name))?;
        self.numbers("local_bytes", parameters.iter().map(|it| it.local_bytes))?;
        self.numbers("banks", parameters.iter().map(|it| Some(it.banks?.count.get().into())))?;
        self.numbers("bank_bytes", parameters.iter().map(|it| Some(it.banks?.bytes.get().into())))?;
        self.numbers("parallel", factors.iter().map(|it| Some(it.parallel.into())))?;
        self.numbers("unroll", factors.iter().map(|it| Some(it.unroll.into())))?;
        if !loops.is_empty() {
            let parents = loops.iter().map(|it| it.parent.map_or(-1, |parent| parent.index() as i64).to_string());
            write!(self.text, ", loop_parents = array<i32: {}>", commas(parents))?;
        }
        if loops.iter().any(|it| it.label.is_some()) {
            let labels = loops.iter().map(|it| quoted(it.label.as_deref().unwrap_or_default()));
            write!(self.text, ", loop_labels = [{}]", commas(labels))?;
        }
        self.numbers("loop_trips", loops.iter().map(|it| it.trips))?;
        if loops.iter().any(|it| it.source.is_some()) {
            let sources = loops.iter().map(|it| it.source.as_ref().map(ToString::to_string).unwrap_or_default());
            write!(self.text, ", loop_sources = [{}]", commas(sources.map(|source| quoted(&source))))?;
        }
        if let Some(seal) = seal {
            write!(self.text, ", seal = {}", quoted(seal))?;
        }
        writeln!(self.text, "}} : () -> ()")
    }

    /// An attribute with a number for each parameter or loop, or -1 for none. It is left out if none has one.
    fn numbers(&mut self, name: &str, numbers: impl Iterator<Item = Option<u64>> + Clone) -> fmt::Result {
        if numbers.clone().all(|number| number.is_none()) {
            return Ok(());
        }
        let texts = numbers.map(|number| number.map_or(-1, |number| number as i64).to_string());
        write!(self.text, ", {name} = array<i64: {}>", commas(texts))
    }

    fn node(&mut self, id: NodeId, node: &Node) -> fmt::Result {
        let operands =
            node.operands.iter().zip(node.op.operand_types()).map(|(&operand, ty)| self.operand(operand, ty));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let results = Vec::from_iter((0..node.op.results().len()).map(|result| self.port(Port(id, result as u8))));
        let attributes = [
            Some(format!("name = {}", quoted(&node.name))),
            node.in_loop.map(|id| format!("loop = {}", id.index())),
            node.conditional.then(|| "conditional".into()),
            node.reordered.then(|| "reordered".into()),
            node.array.map(|index| format!("array = {index}")),
            node.source.as_ref().map(|source| format!("source = {}", quoted(&source.to_string()))),
        ];
        self.op(&results, &node.op.to_string(), &operands, &commas(attributes.into_iter().flatten()))
    }

    fn op(&mut self, results: &[Use], name: &str, operands: &[Use], attributes: &str) -> fmt::Result {
        let names = |uses: &[Use]| commas(uses.iter().map(|(name, _)| name.clone()));
        let types = |uses: &[Use]| commas(uses.iter().map(|&(_, ty)| type_text(ty)));
        let binding = if results.is_empty() { String::new() } else { format!("{} = ", names(results)) };
        let attributes = if attributes.is_empty() { String::new() } else { format!(" {{{attributes}}}") };
        let signature = format!("({}) -> ({})", types(operands), types(results));
        writeln!(self.text, "  {binding}\"dataflow.{name}\"({}){attributes} : {signature}", names(operands))
    }

    /// Nets go by their own names where MLIR allows those, and they are not like `%arg0` or `%c1`. The dash
    /// keeps the others distinct.
    fn port(&self, port @ Port(node, result): Port) -> Use {
        let name = self.graph.net_name(port);
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && (name.contains('_') || !name.ends_with(|c: char| c.is_ascii_digit()))
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'));
        let name = if is_plain { format!("%{name}") } else { format!("%n{}-{result}", node.index()) };
        (name, self.graph.nodes[node].op.results()[usize::from(result)].0)
    }

    fn operand(&mut self, operand: Operand, ty: Type) -> Result<Use, fmt::Error> {
        match operand {
            Operand::Wire(port) => Ok(self.port(port)),
            Operand::Edge { from, .. } => Ok(self.port(Port(from, 0))),
            Operand::Immediate(Immediate::Argument(index)) => {
                Ok((format!("%arg{index}"), self.graph.parameters[index as usize].ty))
            }
            Operand::Immediate(Immediate::Literal(bits)) => {
                let value = if ty.is_float() { bits as i64 } else { ty.signed(bits) };
                self.helper("literal", &[], ty, &format!("bits = {value}"))
            }
            Operand::Triggered(port, immediate) => {
                let value = self.operand(Operand::Immediate(immediate), ty)?;
                self.helper("triggered", &[self.port(port), value], ty, "")
            }
        }
    }

    /// An op that stands for part of an operand, and is no node.
    fn helper(&mut self, name: &str, operands: &[Use], ty: Type, attributes: &str) -> Result<Use, fmt::Error> {
        self.immediates += 1;
        let result = (format!("%c{}", self.immediates), ty);
        self.op(std::slice::from_ref(&result), name, operands, attributes).map(|()| result)
    }
}
