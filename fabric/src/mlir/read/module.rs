//! Modules: what is in one, how it is wired, and what each thing is called.

use std::rc::Rc;

use loom_model::fabric::{Clock, MAX_COMPONENTS, MAX_DEPTH};
use loom_syntax::fabric::{BOUNDARY, FIFO, FU, MEM, MODULE, PE, SIGNATURE, SWITCH, SYMBOL};
use loom_syntax::{Attribute, Operation, Value};

use super::attributes::{Attributes, dictionary, expected, items, position, text};
use super::library::{Library, MAX_LEVELS, too_deep};
use super::memory::Storage;
use super::values::{self, Port, Scope, Signature, check_match};
use super::{Hardware, Read, Template, crossbar, invalid, symbols};
use crate::mlir::names::Names;

/// Values are numbered: its arguments, and then the results of each item.
pub(super) struct Module {
    pub(super) items: Vec<Item>,
    pub(super) values: usize,
    pub(super) yielded: Vec<usize>,
    /// As the top, it has a host if it has token ports or describes one.
    pub(super) host: Option<Label>,
    /// As the top, it has one of these behind each memref argument.
    pub(super) externals: Vec<Storage>,
    /// It counts only on the top.
    pub(super) clock: Option<Clock>,
    /// Its items and theirs, all the way down.
    size: usize,
    levels: usize,
}

pub(super) struct Item {
    pub(super) label: Label,
    pub(super) template: Rc<Template>,
    pub(super) inputs: Vec<usize>,
    pub(super) first_result: usize,
}

#[derive(Clone)]
pub(super) struct Label {
    pub(super) at: usize,
    pub(super) name: String,
    pub(super) position: Option<(u32, u32)>,
}

/// The values of a module, and which tokens have their consumer.
struct Wiring<'a> {
    scope: Scope<'a>,
    is_consumed: Vec<bool>,
}

pub(super) fn read(library: &mut Library, op: &Operation, ports: &Signature) -> Read<Hardware> {
    let attributes =
        Attributes::knowing(op, &[SYMBOL, SIGNATURE, "host", "memories", "clock", "crossbar", "grant_policy"])?;
    let (block, operations, end) = values::body(op)?;
    check_match(op.at, "input", &block.arguments, &values::ports(&block.arguments)?, &ports.inputs)?;
    let scope = Scope::new(block)?;
    let mut wiring = Wiring { is_consumed: vec![false; scope.len()], scope };
    let operations = Vec::from_iter(operations.iter().filter(|op| !symbols::is_template(op)));

    let host = host(op, &attributes, ports)?;
    let mut names = given_names(&operations)?;
    host.iter().for_each(|host| _ = names.reserve(&host.name));
    let externals = externals(&attributes, &block.arguments, &mut names)?;
    let (mut items, mut first_result) = (Vec::new(), block.arguments.len());
    for op in operations {
        let kind = check_belongs(library, op)?;
        let label = label(op, kind, &mut names)?;
        let template = library.hardware(op)?;
        let inputs = wiring.consume(&op.operands)?;
        template.ports.inputs.iter().zip(&op.operands).try_for_each(|(port, operand)| port.check_takes(operand))?;
        items.push(Item { label, template, inputs, first_result });
        first_result += op.results.len();
    }
    let yielded = wiring.consume(values::yielded(op, end, &ports.outputs)?)?;

    let (size, levels) = measure(&items)?;
    let clock = attributes.optional("clock", clock)?;
    let module = Module { items, values: wiring.scope.len(), yielded, host, externals, clock, size, levels };
    if attributes.flag_or("crossbar", false)? {
        return crossbar::read(op.at, &attributes, ports, &module).map(Hardware::Part);
    }
    attributes.refuse(&["grant_policy"], "a switch, or a module that is marked `crossbar`")?;
    Ok(Hardware::Module(module))
}

impl Wiring<'_> {
    fn consume(&mut self, operands: &[Value]) -> Read<Vec<usize>> {
        let consume = |operand: &Value| {
            let number = self.scope.find(operand)?;
            if Port::of(operand)?.wire().is_some() && std::mem::replace(&mut self.is_consumed[number], true) {
                let fault = invalid(operand.at, format!("`{operand}` already has a consumer"));
                return Err(fault.help("a token goes to one place: fan-out needs a `fabric.switch`"));
            }
            Ok(number)
        };
        operands.iter().map(consume).collect()
    }
}

/// What the item is, as in `pe`.
fn check_belongs(library: &Library, op: &Operation) -> Read<&'static str> {
    let name = library.kind(op);
    let kind = [MODULE, PE, SWITCH, FIFO, BOUNDARY, MEM].into_iter().find(|&kind| kind == name);
    let home = if name == FU { PE } else { FU };
    let kind = kind.ok_or_else(|| invalid(op.at, format!("a `{name}` belongs inside a `{home}`")))?;
    Ok(kind.trim_start_matches("fabric."))
}

fn given_names(operations: &[&Operation]) -> Read<Names> {
    let mut names = Names::default();
    for op in operations {
        if let Some(name) = Attributes::of(op)?.get("name")
            && !names.reserve(text(name)?)
        {
            return Err(invalid(name.at, format!("the name `{}` is given twice", text(name)?)));
        }
    }
    Ok(names)
}

fn label(op: &Operation, kind: &str, names: &mut Names) -> Read<Label> {
    let attributes = Attributes::of(op)?;
    let name = match attributes.optional("name", text)? {
        Some(given) => given.into(),
        None => name_after(op.results.first(), kind, names),
    };
    Ok(Label { at: op.at, name, position: attributes.optional("position", position)? })
}

/// `%left` gives `left`, and `%7` gives `fifo7`.
fn name_after(value: Option<&Value>, kind: &str, names: &mut Names) -> String {
    let name = value.map_or("", |value| &value.name);
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        names.fresh(&format!("{kind}{name}"))
    } else {
        names.fresh(name)
    }
}

fn host(op: &Operation, attributes: &Attributes, ports: &Signature) -> Read<Option<Label>> {
    let default = Label { at: op.at, name: "host".into(), position: None };
    let Some(given) = attributes.optional("host", |it| Attributes::only(it, &["name", "position"]))? else {
        return Ok(ports.all().any(|port| port.wire().is_some()).then_some(default));
    };
    let name = given.optional("name", text)?.map_or(default.name, String::from);
    Ok(Some(Label { at: op.at, name, position: given.optional("position", position)? }))
}

fn clock(attribute: &Attribute) -> Read<Clock> {
    let given = Attributes::only(attribute, &["contexts", "links_per_cycle", "keeps_results"])?;
    let (contexts, links_per_cycle) = (given.number_or("contexts", MAX_DEPTH)?, given.number_or("links_per_cycle", 1)?);
    Ok(Clock { contexts, links_per_cycle, keeps_results: given.flag_or("keeps_results", false)? })
}

fn externals(attributes: &Attributes, arguments: &[Value], names: &mut Names) -> Read<Vec<Storage>> {
    let memrefs = Vec::from_iter(arguments.iter().filter(|it| matches!(Port::of(it), Ok(Port::Memory(_)))));
    let descriptions = match attributes.get("memories") {
        None => &[],
        Some(list) if items(list).len() == memrefs.len() => items(list),
        Some(list) => {
            return Err(expected(list, &format!("a dictionary for each memref argument, {} in all", memrefs.len())));
        }
    };
    let is_named = |it: &Attribute| dictionary(it).is_ok_and(|entries| entries.iter().any(|entry| entry.key == "name"));
    let mut externals = Vec::new();
    for (number, argument) in memrefs.into_iter().enumerate() {
        let mut storage = Storage::external(descriptions.get(number))?;
        match descriptions.get(number).filter(|it| is_named(it)) {
            None => storage.memory.name = name_after(Some(argument), "memory", names),
            Some(_) if names.reserve(&storage.memory.name) => {}
            Some(given) => return Err(invalid(given.at, format!("the name `{}` is given twice", storage.memory.name))),
        }
        externals.push(storage);
    }
    Ok(externals)
}

/// The size and the levels of a module with these items, found without inlining it.
fn measure(items: &[Item]) -> Read<(usize, usize)> {
    let (mut size, mut levels) = (0, 1);
    for Item { label, template, .. } in items {
        size += 1;
        if let Hardware::Module(inner) = &template.hardware {
            (size, levels) = (size + inner.size, levels.max(inner.levels + 1));
        }
        if levels > MAX_LEVELS {
            return Err(too_deep(label.at));
        } else if size > MAX_COMPONENTS {
            return Err(invalid(label.at, format!("with this, the module has over {MAX_COMPONENTS} components")));
        }
    }
    Ok((size, levels))
}
