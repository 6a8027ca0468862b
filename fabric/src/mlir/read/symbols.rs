//! Which template each instance refers to. A name is sought in the instance's own body first, and then outwards.

use std::collections::{HashMap, HashSet};

use loom_syntax::fabric::{CALLEE, DIALECT, FU, INSTANTIATE, MEM, MODULE, PE, SWITCH, SYMBOL};
use loom_syntax::fabric::{CORE, HOST, LINK, MEMORY, ROUTER, SYSTEM};
use loom_syntax::{Data, Operation};

use super::attributes::{Attributes, expected, text};
use super::{Fault, Read, invalid};

/// The offset of the op whose body it is, or `None` for the file.
type Body = Option<usize>;

/// An op is known by its offset.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    templates: Vec<&'a Operation>,
    by_name: HashMap<(Body, &'a str), &'a Operation>,
    callees: HashMap<usize, &'a Operation>,
    unused_at_file_level: HashSet<usize>,
}

pub(super) fn is_template(op: &Operation) -> bool {
    op.name == MODULE || matches!(op.name.as_str(), PE | FU | SWITCH | MEM) && op.attribute(SYMBOL).is_some()
}

pub(super) fn name(template: &Operation) -> Read<&str> {
    Attributes::of(template)?.required(SYMBOL, text)
}

pub(super) fn unknown_operation(at: usize, name: &str) -> Fault {
    invalid(at, format!("unknown op `{name}`")).expecting(name, DIALECT.operations.iter().copied())
}

impl<'a> Symbols<'a> {
    pub(super) fn new(file: &'a [Operation]) -> Read<Self> {
        let mut symbols = Self { unused_at_file_level: file.iter().map(|op| op.at).collect(), ..Self::default() };
        symbols.define(file, None)?;
        if let Some(op) = file.iter().find(|op| !is_template(op)) {
            return Err(invalid(op.at, format!("`{}` is outside any `fabric.module`", op.name)));
        }
        symbols.resolve(file, &mut vec![None])?;
        Ok(symbols)
    }

    /// All of them, in the order of the text.
    pub(super) fn templates(&self) -> impl Iterator<Item = &'a Operation> {
        self.templates.iter().copied()
    }

    pub(super) fn callee(&self, instance: &Operation) -> &'a Operation {
        self.callees[&instance.at]
    }

    pub(super) fn at_file_level(&self, name: &str) -> Option<&'a Operation> {
        self.by_name.iter().find(|(key, _)| **key == (None, name)).map(|(_, &op)| op)
    }

    pub(super) fn is_unused_at_file_level(&self, template: &Operation) -> bool {
        self.unused_at_file_level.contains(&template.at)
    }

    fn define(&mut self, operations: &'a [Operation], body: Body) -> Read<()> {
        for op in operations {
            if !DIALECT.operations.contains(&op.name.as_str()) {
                return Err(unknown_operation(op.at, &op.name));
            } else if op.name == SYSTEM {
                return Err(invalid(op.at, "a file has one `fabric.system`, outside any module"));
            } else if matches!(op.name.as_str(), HOST | CORE | MEMORY | ROUTER | LINK) {
                return Err(invalid(op.at, format!("`{}` is outside any `fabric.system`", op.name)));
            } else if !op.regions.is_empty() && !matches!(op.name.as_str(), MODULE | PE | FU) {
                return Err(invalid(op.at, format!("`{}` takes no body", op.name)));
            } else if is_template(op) {
                let name = name(op)?;
                if let Some(value) = op.results.iter().chain(&op.operands).next() {
                    return Err(invalid(value.at, format!("`@{name}` is a template, and has no values of its own")));
                } else if self.by_name.insert((body, name), op).is_some() {
                    return Err(invalid(op.at, format!("`@{name}` is defined twice")));
                }
                self.templates.push(op);
            }
            op.regions.iter().try_for_each(|block| self.define(&block.operations, Some(op.at)))?;
        }
        Ok(())
    }

    fn resolve(&mut self, operations: &'a [Operation], bodies: &mut Vec<Body>) -> Read<()> {
        for op in operations {
            if op.name == INSTANTIATE {
                let callee = self.look_up(op, bodies)?;
                self.unused_at_file_level.remove(&callee.at);
                self.callees.insert(op.at, callee);
            }
            bodies.push(Some(op.at));
            op.regions.iter().try_for_each(|block| self.resolve(&block.operations, bodies))?;
            bodies.pop();
        }
        Ok(())
    }

    fn look_up(&self, instance: &'a Operation, bodies: &[Body]) -> Read<&'a Operation> {
        let callee = Attributes::of(instance)?.required(CALLEE, Ok)?;
        let Data::Symbol(path) = &callee.data else { return Err(expected(callee, "a `@name`")) };
        let mut found = None;
        for name in path {
            let inside = found.map(|outer: &Operation| [Some(outer.at)]);
            let bodies = inside.as_ref().map_or(bodies, |body| body);
            let undefined = || {
                let visible = self.by_name.keys().filter(|(body, _)| bodies.contains(body)).map(|&(_, name)| name);
                invalid(callee.at, format!("`@{name}` is not defined")).suggesting('@', name, visible)
            };
            found = Some(*bodies.iter().rev().find_map(|&body| self.by_name.get(&(body, name))).ok_or_else(undefined)?);
        }
        Ok(found.expect("a symbol has a name"))
    }
}
