//! Writing each of our ops anew, amid the text that it was found in.

use std::collections::VecDeque;
use std::ops::Range;

use super::{ALL, DYNAMIC, Format, Piece, SCOPE, Scope, TOKEN, Target};
use crate::lexer::escape;
use crate::printer::{Printer, types};
use crate::{Block, Data, Entry, Operation, Value};

struct Writer<'t> {
    source: &'t str,
    target: Target,
    printer: Printer<'static>,
    /// How far lines have been counted, in the source and in the output; and how many more the source has.
    counted: [usize; 2],
    lines_behind: isize,
}

/// What no piece has written yet.
struct Rest<'o> {
    operation: &'o Operation,
    operands: &'o [Value],
    /// Those that are written, and whose types are not.
    untyped: VecDeque<&'o Value>,
    results: &'o [Value],
    successors: &'o [String],
    attributes: Vec<&'o Entry>,
    /// Where in the output its region's text belongs.
    region_at: Option<usize>,
}

pub(super) fn rewritten(source: &str, operations: &[Operation], target: Target) -> String {
    let mut writer = Writer { source, target, printer: Printer::flat(), counted: [0; 2], lines_behind: 0 };
    writer.text(0..source.len(), operations);
    writer.printer.text
}

fn numbers(data: &Data) -> Option<Vec<i128>> {
    let Data::Array(_, items) = data else { return None };
    items.iter().map(|it| if let Data::Integer(number, _) = it.data { Some(number) } else { None }).collect()
}

fn scope_of(pieces: &[Piece]) -> Option<Scope> {
    pieces.iter().find_map(|piece| match piece {
        Piece::Region(scope) => Some(*scope),
        Piece::Sequence(pieces) => scope_of(pieces),
        _ => None,
    })
}

impl<'o> Rest<'o> {
    fn attribute(&mut self, key: &str) -> Option<&'o Entry> {
        Some(self.attributes.remove(self.attributes.iter().position(|entry| entry.key == key)?))
    }

    /// Whether an optional part has anything to say.
    fn has(&self, pieces: &[Piece]) -> bool {
        pieces.iter().any(|piece| match piece {
            Piece::Operands(_) => !self.operands.is_empty(),
            Piece::Type | Piece::Types => !self.untyped.is_empty(),
            Piece::ResultType | Piece::ResultTypes => !self.results.is_empty(),
            Piece::Integer(key, _) | Piece::Name(key) | Piece::Dimensions(key) => {
                self.attributes.iter().any(|it| it.key == *key)
            }
            _ => false,
        })
    }
}

impl Writer<'_> {
    fn text(&mut self, range: Range<usize>, operations: &[Operation]) {
        let mut copied = range.start;
        for operation in operations {
            self.printer.put(&self.source[copied..operation.at]);
            let start = self.printer.text.len();
            let pieces = Format::of(ALL, &operation.name).map_or(&[][..], |format| format.pieces);
            if self.target != Target::Custom || self.custom_form(operation, pieces).is_none() {
                self.printer.text.truncate(start);
                self.generic_form(operation, scope_of(pieces).unwrap_or(Scope::Plain));
            }
            copied = operation.end;
            // A location belongs to its op.
            if !self.source[copied..].trim_start_matches(' ').starts_with("loc") {
                self.catch_up(copied);
            }
        }
        self.printer.put(&self.source[copied..range.end]);
    }

    /// Brings the output to the line that this offset is on.
    fn catch_up(&mut self, offset: usize) {
        if self.target == Target::Mlir {
            let lines = |text: &str| text.bytes().filter(|&byte| byte == b'\n').count() as isize;
            self.lines_behind +=
                lines(&self.source[self.counted[0]..offset]) - lines(&self.printer.text[self.counted[1]..]);
            self.counted = [offset, self.printer.text.len()];
            self.printer.put("\n".repeat(self.lines_behind.max(0) as usize));
        }
    }

    fn generic_form(&mut self, operation: &Operation, scope: Scope) {
        self.printer.put(escape(&operation.name)).list(["(", ")"], &operation.operands, Printer::put);
        if !operation.successors.is_empty() {
            self.printer.list(["[", "]"], &operation.successors, Printer::put);
        }
        if let Some(Block { arguments, operations, text }) = operation.regions.first() {
            let [open, close] =
                if self.target == Target::Mlir { wrapper(scope, operation.at) } else { Default::default() };
            self.printer.put(" ({");
            if !arguments.is_empty() {
                self.printer.list([" ^bb0(", "):"], arguments, Printer::argument);
            }
            self.printer.put(open);
            self.catch_up(text.start);
            self.text(text.clone(), operations);
            self.printer.put(close).put(if self.target == Target::Mlir { "}, {})" } else { "})" });
        }
        self.printer.optional_dictionary("", &operation.attributes).put(" : ");
        self.printer.list(["(", ")"], types(&operation.operands), Printer::ty).result_types(types(&operation.results));
    }

    /// None if the op does not fit its format.
    fn custom_form(&mut self, operation: &Operation, pieces: &[Piece]) -> Option<()> {
        let Operation { operands, results, successors, attributes, .. } = operation;
        let attributes = attributes.iter().collect();
        let mut rest =
            Rest { operation, operands, untyped: VecDeque::new(), results, successors, attributes, region_at: None };
        self.printer.put(&operation.name);
        // What a dictionary is to hold is known only when the other pieces have taken theirs.
        let mut own = Vec::new();
        keys(pieces, &mut own);
        pieces.iter().try_for_each(|&piece| self.piece(piece, &own, &mut rest))?;
        let left = rest.operands.len() + rest.results.len() + rest.successors.len() + rest.attributes.len();
        (left == 0 && scope_of(pieces).is_some() != operation.regions.is_empty()).then_some(())?;
        // Only now, or each op that does not fit would double the work for all inside it.
        if let Some((at, Block { operations, text, .. })) = rest.region_at.zip(operation.regions.first()) {
            let after = self.printer.text.split_off(at);
            self.text(text.clone(), operations);
            self.printer.put(after);
        }
        Some(())
    }

    fn piece(&mut self, piece: Piece, own: &[&str], rest: &mut Rest) -> Option<()> {
        let printer = &mut self.printer;
        match piece {
            Piece::Text(text) => _ = printer.put(text),
            Piece::Ignored(_) => {}
            Piece::Optional(pieces) if !rest.has(pieces) => {}
            Piece::Optional(pieces) | Piece::Sequence(pieces) => {
                pieces.iter().try_for_each(|&it| self.piece(it, own, rest))?
            }

            Piece::Operand(ty) | Piece::Operands(ty) => {
                let count = if matches!(piece, Piece::Operand(_)) { 1 } else { rest.operands.len() };
                let operands = rest.operands.split_off(..count)?;
                operands.iter().all(|it| ty.is_none_or(|ty| it.ty.to_string() == ty)).then_some(())?;
                rest.untyped.extend(operands.iter().filter(|_| ty.is_none()));
                printer.list(["", ""], operands, Printer::put);
            }
            Piece::Mixed(key, _) => {
                let numbers = numbers(&rest.attribute(key)?.value.data)?;
                let item = |number: i128| match number == DYNAMIC.into() {
                    true => rest.operands.split_off_first().map(Value::to_string),
                    false => Some(number.to_string()),
                };
                let items = numbers.into_iter().map(item).collect::<Option<Vec<_>>>()?;
                printer.list(["[", "]"], items, Printer::put);
            }
            Piece::Async => {
                printer.put(rest.results.split_off_first().map_or("", |_| " async"));
                self.piece(Piece::Dependencies, own, rest)?;
            }
            Piece::Dependencies => {
                let bound = rest
                    .operation
                    .regions
                    .first()
                    .map_or(0, |it| it.arguments.len().saturating_sub(rank(rest.operation)));
                let tokens =
                    rest.operands.iter().rev().skip(bound).rev().take_while(|it| it.ty.to_string() == TOKEN).count();
                if tokens > 0 {
                    printer.list([" [", "]"], rest.operands.split_off(..tokens)?, Printer::put);
                }
            }
            Piece::Successor => _ = printer.put(rest.successors.split_off_first()?),

            Piece::Type => _ = printer.ty(&rest.untyped.pop_front()?.ty),
            Piece::Types => _ = printer.list(["", ""], rest.untyped.drain(..).map(|it| &it.ty), Printer::ty),
            Piece::CommonType => _ = printer.ty(&rest.untyped.drain(..).next()?.ty),
            Piece::Accessed => _ = printer.ty(&rest.results.split_off_first().and(rest.untyped.pop_back())?.ty),
            Piece::ResultType | Piece::Unwrapped(_) => _ = printer.ty(&rest.results.split_off_first()?.ty),
            Piece::ResultTypes => _ = printer.list(["(", ")"], types(std::mem::take(&mut rest.results)), Printer::ty),
            Piece::Yields(_) => _ = rest.results.split_off_first()?,

            Piece::Integer(key, _)
            | Piece::Word(key)
            | Piece::Name(key)
            | Piece::Attribute(key)
            | Piece::Dimensions(key) => {
                let value = &rest.attribute(key)?.value;
                match (piece, &value.data) {
                    (Piece::Integer(..), Data::Integer(number, _)) => printer.put(number),
                    (Piece::Word(_), Data::String(word)) if crate::lexer::is_word(word) => printer.put(word),
                    (Piece::Name(_), Data::String(name)) => printer.symbol(name),
                    (Piece::Attribute(_), _) => printer.attribute(value),
                    (Piece::Dimensions(_), data) => {
                        printer.list(["[", "]"], numbers(data)?.as_chunks().0, |printer, [size, stride]| {
                            printer.put(format_args!("<size = {size}, stride = {stride}>"))
                        })
                    }
                    _ => return None,
                };
            }
            Piece::Dictionary(keyword) => {
                printer
                    .optional_dictionary(keyword, rest.attributes.extract_if(.., |it| !own.contains(&it.key.as_str())));
            }

            Piece::Space(keyword) => self.space(keyword, rest)?,
            Piece::Arguments => {
                _ = printer.list(["(", ")"], &rest.operation.regions.first()?.arguments, Printer::argument)
            }
            Piece::Region(_) => {
                rest.region_at = Some(printer.put(" {").text.len());
                printer.put("}");
            }
        }
        Some(())
    }

    fn space(&mut self, keyword: &str, rest: &mut Rest) -> Option<()> {
        let (indices, inside) = rest.operation.regions.first()?.arguments.split_at_checked(rank(rest.operation))?;
        let outside = rest.attribute("rank").and(rest.operands.split_off(..inside.len()))?;
        let bindings =
            Vec::from_iter(inside.iter().zip(outside).map(|(inside, outside)| format!("{inside}={outside}")));
        let (sizes, arguments) = bindings.split_at_checked(indices.len())?;
        if !indices.is_empty() {
            self.printer.put(" ").put(keyword).put(if keyword == "tile" { " " } else { "" });
            self.printer.list(["(", ") in "], indices, Printer::put).list(["(", ")"], sizes, Printer::put);
        }
        if !arguments.is_empty() {
            self.printer.list([" args(", ") : "], arguments, Printer::put).list(
                ["", ""],
                types(&outside[sizes.len()..]),
                Printer::ty,
            );
        }
        Some(())
    }
}

fn rank(operation: &Operation) -> usize {
    match operation.attribute("rank").map(|it| &it.data) {
        Some(&Data::Integer(rank, _)) => rank.try_into().unwrap_or(usize::MAX),
        _ => 0,
    }
}

/// The attributes that pieces stand for.
fn keys(pieces: &[Piece], found: &mut Vec<&'static str>) {
    for &piece in pieces {
        match piece {
            Piece::Optional(pieces) | Piece::Sequence(pieces) => keys(pieces, found),
            Piece::Integer(key, _) | Piece::Mixed(key, _) => found.push(key),
            Piece::Word(key) | Piece::Name(key) | Piece::Attribute(key) | Piece::Dimensions(key) => found.push(key),
            _ => {}
        }
    }
}

/// The text before and after a region's own. The offset makes its names unique.
fn wrapper(scope: Scope, offset: usize) -> [String; 2] {
    let one = format!("%scope.{offset}");
    let space = |name| {
        let [x, y, z] = ["x", "y", "z"].map(|axis| format!("{one}.{name}{axis}"));
        format!("{name}({x}, {y}, {z}) in ({x}s = {one}, {y}s = {one}, {z}s = {one})")
    };
    match scope {
        Scope::Plain => Default::default(),
        Scope::Symbols => [" builtin.module {".into(), "} ".into()],
        Scope::Affine => {
            let launch = format!("gpu.launch {} {}", space("blocks"), space("threads"));
            [format!(" {one} = \"{SCOPE}\"() : () -> index {launch} {{"), " gpu.terminator } ".into()]
        }
    }
}
