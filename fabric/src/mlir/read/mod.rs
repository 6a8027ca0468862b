//! From generic ops to a [`Fabric`].
//!
//! Each op that describes hardware is checked once and becomes a [`Template`], whether it is written in place, is
//! instantiated many times or is never used. The top module is then inlined, or else each that a system's cores name.

mod assemble;
mod attributes;
mod crossbar;
mod inline;
mod library;
mod memory;
mod module;
mod pe;
mod routing;
mod symbols;
mod system;
mod unit;
mod values;

use std::path::Path;

use loom_model::fabric::{Body, Part, Unit};
use loom_model::{Error, Fabric, Place};
use loom_syntax::fabric::{DIALECT, SYSTEM};
use loom_syntax::{Attribute, Operation};

use self::inline::Netlist;
use self::library::Library;
use self::memory::Mem;
use self::module::Module;
use self::symbols::Symbols;
use self::values::{Port, Signature};

/// Roughly the words of memory that instances may expand to. `MAX_COMPONENTS` small components fit.
const MAX_WORK: usize = 1 << 25;

type Read<T> = Result<T, Fault>;

/// An error, at a byte offset in the text.
struct Fault {
    at: usize,
    error: Error,
}

struct Template {
    ports: Signature,
    hardware: Hardware,
}

enum Hardware {
    Unit(Unit),
    Part(Part),
    Mem(Mem),
    Module(Module),
}

/// What is left of [`MAX_WORK`].
struct Budget(usize);

pub(super) fn fabric(path: &Path, text: &str) -> Result<Fabric, Error> {
    let place = |at| Place::at_offset(path, text, at);
    let read = || {
        let mut operations = loom_syntax::parse(text, &[DIALECT])?;
        let system = operations.iter().position(|op| op.name == SYSTEM).map(|at| operations.remove(at));
        let symbols = Symbols::new(&operations)?;
        let mut library = Library::new(&symbols);
        let templates: Vec<_> = symbols.templates().map(|op| library.template(op)).collect::<Read<_>>()?;
        let modules = Vec::from_iter(symbols.templates().zip(&templates).filter_map(|(op, it)| match &it.hardware {
            Hardware::Module(module) => Some((op, &it.ports, module)),
            _ => None,
        }));
        let assemble = |&(op, ports, module): &(&Operation, &Signature, &Module)| {
            let host = inline::host(op.at, ports)?;
            let netlist = Netlist::new(module, ports, &host, Budget(library.budget.0))?;
            let (fabric, origins) = netlist.assemble(symbols::name(op)?)?;
            let fabric = Fabric { clock: module.clock, ..fabric };
            fabric.check(|component| Some(place(origins[component]))).map_err(|error| Fault { at: op.at, error })?;
            Ok(fabric)
        };
        let named = |callee: &Attribute| {
            let name = attributes::word(callee)?;
            let found = modules.iter().find(|it| symbols.at_file_level(name).is_some_and(|op| op.at == it.0.at));
            let names = modules.iter().filter_map(|it| symbols::name(it.0).ok());
            assemble(found.ok_or_else(|| {
                invalid(callee.at, format!("there is no module `@{name}`")).suggesting('@', name, names)
            })?)
        };
        if let Some(system) = &system {
            return system::read(system, &named, &place);
        }
        let top = modules.iter().rfind(|it| symbols.is_unused_at_file_level(it.0));
        assemble(top.ok_or_else(|| invalid(0, "there is no `fabric.module` to be the top"))?)
    };
    read().map_err(|Fault { at, error }| error.at(place(at)))
}

fn invalid(at: usize, cause: impl Into<String>) -> Fault {
    Fault { at, error: Error::invalid(cause) }
}

fn unsupported(at: usize, cause: impl Into<String>) -> Fault {
    Fault { at, error: Error::unsupported(cause) }
}

/// A part that obeys the model's rules. `what` names it in an error.
fn checked_part(what: &str, at: usize, ports: &Signature, body: Body) -> Read<Part> {
    let wires = |ports: &[Port]| ports.iter().filter_map(|port| port.wire()).collect();
    let part = Part { inputs: wires(&ports.inputs), outputs: wires(&ports.outputs), body };
    part.check().map_err(|fault| invalid(at, format!("{what} {fault}")))?;
    Ok(part)
}

impl Fault {
    fn help(self, help: impl Into<String>) -> Self {
        Self { error: self.error.help(help), ..self }
    }

    fn expecting<'a>(self, given: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        Self { error: self.error.expecting(given, choices), ..self }
    }

    /// For choices that may be too many to list.
    fn suggesting<'a>(self, sigil: char, given: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        // All short names are near each other, and long ones are slow to compare.
        let choices = choices.into_iter().filter(|choice| (3..=64).contains(&choice.len().max(given.len())));
        match loom_model::nearest(given, choices) {
            Some(nearest) if nearest != given => self.help(format!("did you mean `{sigil}{nearest}`?")),
            _ => self,
        }
    }
}

impl From<loom_syntax::Error> for Fault {
    fn from(error: loom_syntax::Error) -> Self {
        match error.unknown_operation {
            Some(name) => symbols::unknown_operation(error.at, &name),
            None => invalid(error.at, error.cause),
        }
    }
}

impl Budget {
    fn new() -> Self {
        Self(MAX_WORK)
    }

    fn spend(&mut self, at: usize, work: usize) -> Read<()> {
        self.0 = self.0.checked_sub(work).ok_or_else(|| invalid(at, "the fabric is too large once it is inlined"))?;
        Ok(())
    }
}
