//! From an op to the hardware that it stands for. A template is read when it is first needed, and then kept.

use std::collections::HashMap;
use std::rc::Rc;

use loom_syntax::Operation;
use loom_syntax::fabric::{BOUNDARY, CALLEE, FIFO, FU, INSTANTIATE, MEM, MODULE, PE, SWITCH};

use super::attributes::Attributes;
use super::symbols::{self, Symbols};
use super::values::{Port, Signature, check_match};
use super::{Budget, Fault, Hardware, Read, Template, invalid, memory, module, pe, routing, unit};

/// How many templates may be inside one another.
pub(super) const MAX_LEVELS: usize = 32;

pub(super) struct Library<'a> {
    symbols: &'a Symbols<'a>,
    /// By the offset of the op. One that is being read is `None`.
    templates: HashMap<usize, Option<Rc<Template>>>,
    levels: usize,
    pub(super) budget: Budget,
}

pub(super) fn too_deep(at: usize) -> Fault {
    invalid(at, format!("templates are instantiated over {MAX_LEVELS} levels deep"))
}

impl<'a> Library<'a> {
    pub(super) fn new(symbols: &'a Symbols<'a>) -> Self {
        Self { symbols, templates: HashMap::new(), levels: 0, budget: Budget::new() }
    }

    pub(super) fn template(&mut self, op: &Operation) -> Read<Rc<Template>> {
        if let Some(template) = self.templates.entry(op.at).or_default() {
            return Ok(template.clone());
        }
        self.levels += 1;
        let template = self.describe(op)?;
        self.levels -= 1;
        self.templates.insert(op.at, Some(template.clone()));
        Ok(template)
    }

    /// The name of the op that describes `op`'s hardware: its own, or its template's.
    pub(super) fn kind<'o>(&self, op: &'o Operation) -> &'o str
    where
        'a: 'o,
    {
        if op.name == INSTANTIATE { &self.symbols.callee(op).name } else { &op.name }
    }

    /// The hardware of an op in a body, which is an instance or is written in place.
    pub(super) fn hardware(&mut self, op: &Operation) -> Read<Rc<Template>> {
        if op.name != INSTANTIATE {
            return self.describe(op);
        }
        Attributes::knowing(op, &[CALLEE])?;
        let callee = self.symbols.callee(op);
        let template = match self.templates.get(&callee.at) {
            Some(None) => {
                return Err(invalid(op.at, format!("`@{}` is instantiated inside itself", symbols::name(callee)?)));
            }
            None if self.levels == MAX_LEVELS => return Err(too_deep(op.at)),
            _ => self.template(callee)?,
        };
        let ports = Signature::of(op)?;
        check_match(op.at, "input", &op.operands, &ports.inputs, &template.ports.inputs)?;
        check_match(op.at, "result", &op.results, &ports.outputs, &template.ports.outputs)?;
        Ok(template)
    }

    fn describe(&mut self, op: &Operation) -> Read<Rc<Template>> {
        let mut ports = Signature::of(op)?;
        if !matches!(op.name.as_str(), MODULE | MEM) && ports.all().any(|port| matches!(port, Port::Memory(_))) {
            return Err(invalid(op.at, format!("`{}` has a memref port, which only a module or a mem may", op.name)));
        }
        let hardware = match op.name.as_str() {
            MODULE => module::read(self, op, &ports)?,
            PE => Hardware::Part(pe::read(self, op, &mut ports)?),
            FU => Hardware::Unit(unit::read(op, &ports)?),
            MEM => Hardware::Mem(memory::read(op, &ports, &mut self.budget)?),
            SWITCH => Hardware::Part(routing::switch(op, &ports)?),
            FIFO => Hardware::Part(routing::fifo(op, &ports)?),
            BOUNDARY => Hardware::Part(routing::boundary(op, &ports)?),
            other => unreachable!("each body refuses `{other}` before asking for its hardware"),
        };
        Ok(Rc::new(Template { ports, hardware }))
    }
}
