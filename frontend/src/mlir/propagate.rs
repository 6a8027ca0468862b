//! `--propagate-annotation`: one walk that hands an attribute on along uses, or back to definitions.

use std::collections::HashMap;

use melior::Context;
use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute};
use melior::ir::block::BlockArgument;
use melior::ir::operation::{OperationLike, OperationMutLike, OperationResult};
use melior::ir::{Attribute, BlockLike, Identifier, Module, OperationRef, RegionLike, Value};

use super::inspect::{self, Inspect};

/// The ops that keep an entry for each operand and each result.
const LISTING: [&str; 4] = ["scf.for", "affine.for", "func.call", "secret.generic"];

/// Where on an op an annotation is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Plain,
    /// Of a function; or else an operand.
    Argument(usize),
    Result(usize),
}

struct Propagation<'m, 'n> {
    name: &'n str,
    /// What is to be written, by each op's key.
    given: HashMap<usize, HashMap<Slot, Attribute<'m>>>,
}

pub(super) fn propagate<'m>(context: &'m Context, module: &mut Module<'m>, name: &str, is_reversed: bool) {
    let mut propagation = Propagation { name, given: HashMap::new() };
    let ops = if name.is_empty() { Vec::new() } else { inspect::descendants(module.body()) };
    match is_reversed {
        false => ops.iter().for_each(|&op| propagation.forward(op)),
        true => ops.iter().rev().for_each(|&op| propagation.reverse(op)),
    }
    for (op, mut same) in ops.into_iter().zip(inspect::descendants_mut(module.body())) {
        propagation.edits(context, op).into_iter().for_each(|(name, it)| same.set_attribute(name, it));
    }
}

fn key(op: OperationRef) -> usize {
    op.to_raw().ptr as usize
}

fn is_function(op: OperationRef) -> bool {
    op.has_attribute("function_type")
}

/// The attributes that list the op's arguments and its results.
fn lists(op: OperationRef) -> Option<[&'static str; 2]> {
    if is_function(op) {
        return Some(["arg_attrs", "res_attrs"]);
    }
    LISTING.contains(&&*op.op_name()).then_some(["__argattrs", "__resattrs"])
}

/// How long those lists are. A function's body has to be searched for that.
fn lengths(op: OperationRef) -> [usize; 2] {
    if !is_function(op) {
        return [op.operand_count(), op.result_count()];
    }
    let exits = op.regions().flat_map(inspect::blocks).filter_map(|it| inspect::operations(it).last());
    let results = exits.filter(|it| it.successor_count() == 0).map(|it| it.operand_count()).max();
    [op.blocks().first().map_or(0, BlockLike::argument_count), results.unwrap_or(0)]
}

/// The annotations of this name on an op, its arguments and its results.
pub(super) fn annotations<'m>(op: OperationRef<'m, '_>, name: &str) -> Vec<Attribute<'m>> {
    let entries = lists(op).into_iter().flatten().flat_map(|list| op.list(list));
    let listed = entries.filter_map(|entry| DictionaryAttribute::try_from(entry).ok()?.element_by_name(name));
    op.attribute(name).into_iter().chain(listed).collect()
}

/// The op that a terminator leaves. A branch leaves none, and of an unknown dialect only names tell.
fn left_by<'m: 'b, 'b>(op: OperationRef<'m, 'b>) -> Option<OperationRef<'m, 'b>> {
    let parent = op.parent_operation().filter(|it| !it.op_name().ends_with(".module"))?;
    let is_known = op.type_id().is_some() && parent.type_id().is_some();
    let is_named_so = ["yield", "return", "terminator"].iter().any(|it| op.op_name().ends_with(it));
    let is_last = op.next_in_block().is_none() && op.result_count() == 0 && op.successor_count() == 0;
    (is_last && (is_known || is_named_so)).then_some(parent)
}

/// The op and the slot that hold the annotation of a block's argument.
fn home<'m: 'b, 'b>(argument: &'b BlockArgument<'m, 'b>) -> Option<(OperationRef<'m, 'b>, Slot)> {
    let (block, number) = (argument.owner(), argument.argument_number());
    let op =
        block.parent_operation().filter(|_| block.parent_region().and_then(|it| it.first_block()) == Some(block))?;
    if op.is("affine.for") {
        // Arguments with one initial value share the entry of its first use.
        let first_initial = op.operand_count() - op.result_count();
        let initial = op.operand(first_initial + number.checked_sub(1)?).ok()?;
        return Some((op, Slot::Argument(op.operands().position(|it| it == initial)?)));
    }
    (is_function(op) || op.is("secret.generic")).then_some((op, Slot::Argument(number)))
}

impl<'m, 'n> Propagation<'m, 'n> {
    fn forward(&mut self, op: OperationRef<'m, '_>) {
        if self.at(op, Slot::Plain).is_some() {
            return;
        }
        if let Some(parent) = left_by(op) {
            for (number, operand) in op.operands().enumerate() {
                self.of(operand).into_iter().for_each(|it| self.give(parent, result_slot(parent, number), it));
            }
        } else if op.result_count() > 0 {
            let read = |operand| match OperationResult::try_from(operand) {
                Ok(result) => self.at(result.owner(), Slot::Plain),
                Err(_) => self.of(operand),
            };
            op.operands().find_map(read).into_iter().for_each(|it| self.give(op, Slot::Plain, it));
        }
    }

    fn reverse(&mut self, op: OperationRef<'m, '_>) {
        for (number, operand) in op.operands().enumerate() {
            let (holder, slot) = left_by(op).map_or((op, Slot::Argument(number)), |it| (it, result_slot(it, number)));
            let Some(annotation) = self.at(op, Slot::Plain).or_else(|| self.at(holder, slot)) else { continue };
            if self.of(operand).is_some() {
                continue;
            } else if let Ok(result) = OperationResult::try_from(operand) {
                self.give(result.owner(), result_slot(result.owner(), result.result_number()), annotation);
            } else if let Some((owner, slot)) = BlockArgument::try_from(operand).ok().as_ref().and_then(home) {
                self.give(owner, slot, annotation);
            }
        }
    }

    /// The annotation of a value.
    fn of(&self, value: Value<'m, '_>) -> Option<Attribute<'m>> {
        let Ok(result) = OperationResult::try_from(value) else {
            return home(&BlockArgument::try_from(value).ok()?).and_then(|(op, slot)| self.at(op, slot));
        };
        let (op, number) = (result.owner(), result.result_number());
        self.at(op, Slot::Result(number)).or_else(|| {
            let plain = self.at(op, Slot::Plain)?;
            let each = ArrayAttribute::try_from(plain).ok().filter(|it| it.len() > 1 && it.len() == op.result_count());
            each.map_or(Some(plain), |it| it.element(number).ok())
        })
    }

    fn at(&self, op: OperationRef<'m, '_>, slot: Slot) -> Option<Attribute<'m>> {
        let entry = |side: usize, number: usize| {
            let list = ArrayAttribute::try_from(op.attribute(lists(op)?[side]).ok()?).ok()?;
            DictionaryAttribute::try_from(list.element(number).ok()?).ok()?.element_by_name(self.name)
        };
        self.given.get(&key(op)).and_then(|it| it.get(&slot).copied()).or_else(|| match slot {
            Slot::Plain => op.attribute(self.name).ok(),
            Slot::Argument(number) => entry(0, number),
            Slot::Result(number) => entry(1, number),
        })
    }

    fn give(&mut self, op: OperationRef, slot: Slot, annotation: Attribute<'m>) {
        self.given.entry(key(op)).or_default().insert(slot, annotation);
    }

    /// The attributes to set on the op.
    fn edits(&self, context: &'m Context, op: OperationRef<'m, '_>) -> Vec<(&'n str, Attribute<'m>)> {
        let Some(given) = self.given.get(&key(op)) else { return Vec::new() };
        let name = Identifier::new(context, self.name);
        let mut edits = Vec::from_iter(given.get(&Slot::Plain).map(|&it| (self.name, it)));
        let slots: [fn(usize) -> Slot; 2] = [Slot::Argument, Slot::Result];
        for ((list, count), slot) in lists(op).into_iter().flatten().zip(lengths(op)).zip(slots) {
            let old = op.list(list);
            let entry = |number: usize| -> Attribute<'m> {
                let old = old.get(number).and_then(|&it| DictionaryAttribute::try_from(it).ok());
                let old = old.into_iter().flat_map(|it| (0..it.len()).filter_map(move |at| it.element(at).ok()));
                let new = given.get(&slot(number)).map(|&it| (name, it));
                let entries = Vec::from_iter(old.filter(|it| new.is_none() || it.0 != name).chain(new));
                DictionaryAttribute::new(context, &entries).into()
            };
            if (0..count).any(|number| given.contains_key(&slot(number))) {
                edits.push((list, ArrayAttribute::new(context, &Vec::from_iter((0..count).map(entry))).into()));
            }
        }
        edits
    }
}

fn result_slot(op: OperationRef, number: usize) -> Slot {
    if lists(op).is_some() { Slot::Result(number) } else { Slot::Plain }
}
