//! A tree as text, in generic form with its locations.

use std::fmt::{self, Display, Formatter};

use loom_syntax::escape;
use rustc_hash::FxHashMap;

use super::{Op, Value};

struct Exporter<'f, 'o> {
    out: &'f mut Formatter<'o>,
    numbers: FxHashMap<Value, usize>,
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Exporter { out, numbers: FxHashMap::default() }.op(self)
    }
}

fn listed<T>(items: &[T], item: impl FnMut(&T) -> String) -> String {
    Vec::from_iter(items.iter().map(item)).join(", ")
}

impl Exporter<'_, '_> {
    fn name(&mut self, value: &Value) -> String {
        let next = self.numbers.len();
        format!("%v{}", self.numbers.entry(value.clone()).or_insert(next))
    }

    fn op(&mut self, op: &Op) -> fmt::Result {
        let [results, operands] = [&op.results, &op.operands].map(|values| listed(values, |it| self.name(it)));
        write!(self.out, "{results}{}{}({operands})", if results.is_empty() { "" } else { " = " }, escape(&op.name))?;
        if !op.successors.is_empty() {
            write!(self.out, "[{}]", listed(&op.successors, |block| format!("^bb{block}")))?;
        }
        for (number, blocks) in op.regions.iter().enumerate() {
            writeln!(self.out, "{}{{", if number == 0 { " (" } else { ", " })?;
            for (label, block) in blocks.iter().enumerate() {
                let arguments = listed(&block.arguments, |it| format!("{}: {}", self.name(it), it.ty().text));
                writeln!(self.out, "^bb{label}({arguments}):")?;
                block.ops.iter().try_for_each(|op| self.op(op))?;
            }
            write!(self.out, "}}{}", if number + 1 == op.regions.len() { ")" } else { "" })?;
        }
        let attributes = listed(&op.attributes, |(key, attribute)| format!("{} = {}", escape(key), attribute.text()));
        let [results, operands] = [&op.results, &op.operands].map(|values| listed(values, |it| it.ty().text.clone()));
        write!(self.out, " {{{attributes}}} : ({operands}) -> ({results})")?;
        match &op.place {
            Some(at) => writeln!(self.out, " loc({}:{}:{})", escape(&at.file.to_string_lossy()), at.line, at.column),
            None => writeln!(self.out, " loc(unknown)"),
        }
    }
}
