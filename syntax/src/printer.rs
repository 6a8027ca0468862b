//! Ops in generic form, and the pieces that custom forms share.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use crate::lexer::{escape, is_word};
use crate::{Attribute, Block, Data, Dialect, Entry, Form, Operation, Type, Value};

/// A list that has passed this column goes on in a new line.
const WRAP_COLUMN: usize = 88;
/// A list that is no longer than this stays in one line.
const UNBROKEN_ITEMS: usize = 3;

#[derive(Default)]
pub(crate) struct Printer<'d> {
    pub(crate) text: String,
    /// Whether lines may grow without end.
    is_flat: bool,
    dialects: &'d [Dialect],
    is_custom: bool,
    indent: usize,
    aliases: BTreeMap<String, Type>,
}

/// Writes a file: aliases for the dialects' types, and then the ops. An op without a custom form stays generic.
pub fn print(operations: &[Operation], dialects: &[Dialect], form: Form) -> String {
    let mut printer = Printer { dialects, is_custom: form == Form::Custom, ..Printer::default() };
    for operation in operations {
        printer.put("\n").operation(operation).put("\n");
    }
    let aliases = String::from_iter(printer.aliases.iter().map(|(name, ty)| format!("!{name} = {ty}\n")));
    (aliases + &printer.text).trim_start().into()
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::flat().ty(self).text)
    }
}

impl Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::flat().attribute(self).text)
    }
}

impl Printer<'_> {
    pub(crate) fn flat() -> Self {
        Self { is_flat: true, ..Self::default() }
    }

    pub(crate) fn put(&mut self, text: impl Display) -> &mut Self {
        write!(self.text, "{text}").expect("a string takes any text");
        self
    }

    fn new_line(&mut self, extra_indent: usize) -> &mut Self {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", self.indent + extra_indent));
        self
    }

    /// A space, or a new line if this one is full.
    pub(crate) fn space(&mut self) -> &mut Self {
        let column = || self.text.len() - self.text.rfind('\n').unwrap_or(0);
        if !self.is_flat && column() > WRAP_COLUMN { self.new_line(2) } else { self.put(" ") }
    }

    /// Items with commas between them, from `open` to `close`.
    pub(crate) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        mut item: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let items = Vec::from_iter(items);
        let may_break = items.len() > UNBROKEN_ITEMS;
        self.put(open);
        for (number, it) in items.into_iter().enumerate() {
            let printer = match number {
                0 => &mut *self,
                _ if may_break => self.put(",").space(),
                _ => self.put(", "),
            };
            item(printer, it);
        }
        self.put(close)
    }

    fn operation(&mut self, operation: &Operation) -> &mut Self {
        if operation.results.iter().any(|result| !result.name.is_empty()) {
            self.list(["", " = "], operation.results.chunk_by(|a, b| a.name == b.name), |printer, group| {
                printer.put("%").put(&group[0].name);
                if group.len() > 1 { printer.put(":").put(group.len()) } else { printer }
            });
        }
        let start = self.text.len();
        let dialect = Dialect::of(self.dialects, &operation.name).filter(|_| self.is_custom);
        if dialect.and_then(|dialect| (dialect.print)(self.put(&operation.name), operation)).is_none() {
            self.text.truncate(start);
            self.generic_form(operation);
        }
        self
    }

    fn generic_form(&mut self, operation: &Operation) {
        self.put(escape(&operation.name)).list(["(", ")"], &operation.operands, Self::put);
        if !operation.regions.is_empty() {
            self.list([" (", ")"], &operation.regions, |printer, block| printer.region(block, true));
        }
        self.optional_dictionary("", &operation.attributes).space().put(": ");
        self.list(["(", ")"], types(&operation.operands), Self::ty).result_types(types(&operation.results));
    }

    /// Without a label, the op must have named the block's arguments.
    pub(crate) fn region(&mut self, block: &Block, has_label: bool) -> &mut Self {
        self.put("{");
        if has_label && !block.arguments.is_empty() {
            self.new_line(0).list(["^bb0(", "):"], &block.arguments, Self::argument);
        }
        self.indent += 1;
        for operation in &block.operations {
            self.new_line(0).operation(operation);
        }
        self.indent -= 1;
        self.new_line(0).put("}")
    }

    pub(crate) fn argument(&mut self, value: &Value) -> &mut Self {
        self.put(value).put(" : ").ty(&value.ty)
    }

    pub(crate) fn ty(&mut self, ty: &Type) -> &mut Self {
        if let Some(alias) = self.dialects.iter().find_map(|dialect| (dialect.alias)(ty)) {
            self.put("!").put(&alias).aliases.entry(alias).or_insert_with(|| ty.clone());
            return self;
        }
        match ty {
            Type::Named { name, parameters } if parameters.is_empty() => self.put(name),
            Type::Named { name, parameters } => self.put(format_args!("{name}<{parameters}>")),
            Type::MemRef { shape, element } => self.put("memref<").put(shape).ty(element).put(">"),
            Type::Function { inputs, results } => self.list(["(", ")"], inputs, Self::ty).result_types(results),
        }
    }

    /// An arrow, and the types after it.
    pub(crate) fn result_types<'a>(&mut self, types: impl IntoIterator<Item = &'a Type>) -> &mut Self {
        self.space().put("-> ");
        match Vec::from_iter(types)[..] {
            [only] if !matches!(only, Type::Function { .. }) => self.ty(only),
            ref several => self.list(["(", ")"], several.iter().copied(), Self::ty),
        }
    }

    /// The keyword and a dictionary, or nothing if there are no entries.
    pub(crate) fn optional_dictionary<'a>(
        &mut self,
        keyword: &str,
        entries: impl IntoIterator<Item = &'a Entry>,
    ) -> &mut Self {
        let mut entries = entries.into_iter().peekable();
        if entries.peek().is_some() { self.space().put(keyword).list(["{", "}"], entries, Self::entry) } else { self }
    }

    pub(crate) fn entry(&mut self, entry: &Entry) -> &mut Self {
        match entry.value.data {
            Data::Unit => self.word(&entry.key),
            _ => self.word(&entry.key).put(" = ").attribute(&entry.value),
        }
    }

    pub(crate) fn symbol(&mut self, name: &str) -> &mut Self {
        self.put("@").word(name)
    }

    fn word(&mut self, text: &str) -> &mut Self {
        if is_word(text) { self.put(text) } else { self.put(escape(text)) }
    }

    pub(crate) fn attribute(&mut self, attribute: &Attribute) -> &mut Self {
        match &attribute.data {
            Data::Unit => self.put("unit"),
            Data::Bool(value) => self.put(value),
            Data::Integer(value, None) => self.put(value),
            Data::Integer(value, Some(ty)) => self.put(value).put(" : ").ty(ty),
            Data::String(text) => self.put(escape(text)),
            Data::Symbol(path) => path
                .iter()
                .enumerate()
                .fold(self, |printer, (number, name)| printer.put(if number > 0 { "::" } else { "" }).symbol(name)),
            Data::List(items) => self.list(["[", "]"], items, Self::attribute),
            Data::Array(element, items) => {
                let open = if items.is_empty() { "" } else { ": " };
                self.put("array<").put(element).list([open, ">"], items, Self::attribute)
            }
            Data::Dictionary(entries) => self.list(["{", "}"], entries, Self::entry),
            Data::Dialect(name, parameters) if parameters.is_empty() => self.put("#").put(name),
            Data::Dialect(name, parameters) => self.put("#").put(name).list(["<", ">"], parameters, |printer, it| {
                if it.key.is_empty() { printer.attribute(&it.value) } else { printer.entry(it) }
            }),
            Data::Type(ty) => self.ty(ty),
            Data::Opaque(text) => self.put(text),
        }
    }
}

pub(crate) fn types(values: &[Value]) -> impl Iterator<Item = &Type> {
    values.iter().map(|value| &value.ty)
}
