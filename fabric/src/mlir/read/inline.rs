//! Flattening the top module: each instance of a part gets a draft, and each value of each instance a node.

use loom_model::IdVec;
use loom_model::fabric::{Body, ComponentId, Output, Part, Wire};

use super::memory::{Mem, Storage};
use super::module::{Label, Module};
use super::values::{Port, Signature};
use super::{Budget, Hardware, Read, checked_part};

/// The work of an item, beside its ports and its name.
const ITEM_WORDS: usize = 16;

/// Where a value comes from. Nodes refer to each other by index.
#[derive(Clone)]
pub(super) enum Node {
    Output(Output, Wire),
    /// Another node, through a port of a module.
    Through(usize, Port),
    /// An index in `Netlist::storage`.
    Storage(usize),
    /// A memref that leads to all of these.
    Memrefs(Vec<usize>),
}

/// A component whose inputs, and whose targets if it is a memory engine, are nodes.
pub(super) struct Draft<'a> {
    pub(super) label: Label,
    pub(super) part: &'a Part,
    pub(super) inputs: Vec<usize>,
    pub(super) targets: Vec<usize>,
}

pub(super) struct Netlist<'a> {
    pub(super) nodes: Vec<Node>,
    pub(super) drafts: IdVec<ComponentId, Draft<'a>>,
    pub(super) storage: Vec<Storage>,
    pub(super) budget: Budget,
}

/// The part that stands for the top module's token ports.
pub(super) fn host(at: usize, ports: &Signature) -> Read<Part> {
    let from_inside = Signature { inputs: ports.outputs.clone(), outputs: ports.inputs.clone() };
    checked_part("the top module", at, &from_inside, Body::Host)
}

impl Label {
    /// Its label in the fabric. A position counts from the instance's.
    fn within(&self, instance: Option<&Self>) -> Self {
        let Some(Self { name, position, .. }) = instance else { return self.clone() };
        let sum = position.zip(self.position).map(|(a, b)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1)));
        Self { at: self.at, name: format!("{name}/{}", self.name), position: sum.or(self.position).or(*position) }
    }
}

impl<'a> Netlist<'a> {
    pub(super) fn new(top: &'a Module, ports: &Signature, host: &'a Part, budget: Budget) -> Read<Self> {
        let mut netlist = Self { nodes: Vec::new(), drafts: IdVec::default(), storage: top.externals.clone(), budget };
        // The top's values are the first nodes, so they keep their numbers.
        let tokens = top.yielded.iter().zip(&ports.outputs).filter(|(_, port)| port.wire().is_some());
        let inputs = tokens.map(|(&value, _)| value).collect();
        let draft = top.host.clone().map(|label| Draft { label, part: host, inputs, targets: Vec::new() });
        let mut starts = draft.map(|draft| netlist.add(draft)).unwrap_or_default().into_iter();
        let mut externals = (0..).map(Node::Storage);
        let arguments = ports.inputs.iter().filter_map(|port| match port {
            Port::Token(_) => starts.next(),
            Port::Memory(_) => externals.next(),
        });
        netlist.inline(top, None, arguments.collect())?;
        Ok(netlist)
    }

    /// Gives the node of the module's first value.
    fn inline(&mut self, module: &'a Module, instance: Option<&Label>, arguments: Vec<Node>) -> Read<usize> {
        let base = self.nodes.len();
        self.nodes.extend(arguments);
        self.nodes.resize(base + module.values, Node::Memrefs(Vec::new()));
        for item in &module.items {
            let (label, ports) = (item.label.within(instance), &item.template.ports);
            self.budget.spend(label.at, ITEM_WORDS + 2 * ports.all().count() + label.name.len() / 8)?;
            let inputs = Vec::from_iter(item.inputs.iter().map(|value| base + value));
            let results = match &item.template.hardware {
                Hardware::Part(part) => self.add(Draft { label, part, inputs, targets: Vec::new() }),
                Hardware::Mem(mem) => self.add_mem(mem, label, inputs)?,
                Hardware::Module(inner) => {
                    let arguments = inputs.iter().zip(&ports.inputs).map(|(&from, &port)| Node::Through(from, port));
                    let inner_base = self.inline(inner, Some(&label), arguments.collect())?;
                    let yielded = inner.yielded.iter().zip(&ports.outputs);
                    yielded.map(|(value, &port)| Node::Through(inner_base + value, port)).collect()
                }
                Hardware::Unit(_) => unreachable!("a module holds no unit"),
            };
            self.nodes[base + item.first_result..].iter_mut().zip(results).for_each(|(node, result)| *node = result);
        }
        Ok(base)
    }

    fn add(&mut self, draft: Draft<'a>) -> Vec<Node> {
        let (part, id) = (draft.part, self.drafts.push(draft));
        (0..).zip(&part.outputs).map(|(port, &wire)| Node::Output(Output(id, port), wire)).collect()
    }

    fn add_mem(&mut self, mem: &'a Mem, label: Label, mut targets: Vec<usize>) -> Read<Vec<Node>> {
        let inputs = targets.split_off(mem.managers);
        if let Some(mut storage) = mem.storage.clone() {
            storage.memory.name =
                if mem.engine.is_some() { format!("{}/storage", label.name) } else { label.name.clone() };
            targets.push(self.nodes.len());
            self.nodes.push(Node::Storage(self.storage.len()));
            self.storage.push(storage);
        }
        self.budget.spend(label.at, mem.subordinates.iter().map(Vec::len).sum())?;
        let memref = |row: &Vec<u32>| Node::Memrefs(row.iter().map(|&target| targets[target as usize]).collect());
        let mut results = Vec::from_iter(mem.subordinates.iter().map(memref));
        if let Some(part) = &mem.engine {
            results.extend(self.add(Draft { label, part, inputs, targets }));
        }
        Ok(results)
    }
}
