//! Making, copying and removing ops.

use std::convert::Infallible;
use std::fmt::Display;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Attribute, Block, Op, Value};

/// From the values of an original to those of its copy.
pub(crate) type Renaming = FxHashMap<Value, Value>;

impl Op {
    pub(crate) fn new(name: &str, operands: impl IntoIterator<Item = Value>) -> Self {
        Self { name: name.into(), operands: operands.into_iter().collect(), ..Self::default() }
    }

    /// Adds a result.
    pub(crate) fn giving(mut self, ty: &str) -> Self {
        self.results.push(Value::new(ty));
        self
    }

    /// `attribute` is in MLIR's syntax.
    pub(crate) fn with(mut self, key: &str, attribute: impl Display) -> Self {
        self.set(key, attribute);
        self
    }

    pub(crate) fn with_string(self, key: &str, text: &str) -> Self {
        self.with(key, loom_syntax::escape(text))
    }

    pub(crate) fn with_symbol(self, key: &str, name: &str) -> Self {
        self.with(key, format_args!("@{}", loom_syntax::escape(name)))
    }

    pub(crate) fn with_i32(self, key: &str, number: impl Display) -> Self {
        self.with(key, format_args!("{number} : i32"))
    }

    pub(crate) fn with_array(self, key: &str, element: &str, items: impl IntoIterator<Item = impl Display>) -> Self {
        let items = Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ");
        self.with(key, format_args!("array<{element}{}{items}>", if items.is_empty() { "" } else { ": " }))
    }

    /// Applies `with` if there is a value.
    pub(crate) fn with_some<T>(self, value: Option<T>, with: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => with(self, value),
            None => self,
        }
    }

    /// Adds a region.
    pub(crate) fn around(mut self, arguments: Vec<Value>, ops: Vec<Self>) -> Self {
        self.regions.push(vec![Block { arguments, ops }]);
        self
    }

    pub(crate) fn placed_as(self, other: &Self) -> Self {
        Self { place: other.place.clone(), ..self }
    }

    pub(crate) fn set(&mut self, key: &str, attribute: impl Display) {
        self.take(key);
        self.attributes.push((key.into(), Attribute::new(attribute.to_string())));
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<Attribute> {
        Some(self.attributes.remove(self.attributes.iter().position(|it| it.0 == key)?).1)
    }

    /// Visits itself and all the ops in it, each before those inside it.
    pub(crate) fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.children_mut().for_each(|op| op.walk_mut(visit));
    }

    /// Puts whatever `rewrite` makes of each op inside it in that op's place, from the inside out.
    pub(crate) fn rewrite(&mut self, rewrite: &mut impl FnMut(Self, &mut Vec<Self>)) {
        let Ok(()) = self.try_rewrite::<Infallible>(&mut |op, ops| {
            rewrite(op, ops);
            Ok(())
        });
    }

    /// The same, up to the first error, which leaves the tree in pieces.
    pub(crate) fn try_rewrite<E>(
        &mut self,
        rewrite: &mut impl FnMut(Self, &mut Vec<Self>) -> Result<(), E>,
    ) -> Result<(), E> {
        for block in self.blocks_mut() {
            for mut op in std::mem::take(&mut block.ops) {
                op.try_rewrite(rewrite)?;
                rewrite(op, &mut block.ops)?;
            }
        }
        Ok(())
    }

    /// A copy that defines values of its own, which are added to `renaming`.
    pub(crate) fn copied(&self, renaming: &mut Renaming) -> Self {
        let mut copy = self.clone();
        copy.walk_mut(&mut |op| {
            let arguments = op.regions.iter_mut().flatten().flat_map(|block| &mut block.arguments);
            for value in op.results.iter_mut().chain(arguments) {
                let twin = value.twin();
                renaming.insert(std::mem::replace(value, twin.clone()), twin);
            }
        });
        copy.rename(renaming);
        copy
    }

    /// Replaces the uses of values, however deep.
    pub(crate) fn rename(&mut self, renaming: &Renaming) {
        self.walk_mut(&mut |op| op.operands.iter_mut().for_each(|it| *it = renaming.get(it).unwrap_or(it).clone()));
    }

    /// The values from outside that its regions use, each once.
    pub(crate) fn captures(&self) -> IndexSet<Value> {
        let inside = || self.walk().skip(1);
        let arguments = self.walk().flat_map(Self::blocks).flat_map(|block| &block.arguments);
        let own = FxHashSet::from_iter(inside().flat_map(|op| &op.results).chain(arguments));
        inside().flat_map(|op| &op.operands).filter(|it| !own.contains(it)).cloned().collect()
    }

    pub(crate) fn uses(&self, value: &Value) -> bool {
        self.walk().any(|op| op.operands.contains(value))
    }

    /// Whether it only computes a number or a view.
    pub(crate) fn is_pure(&self) -> bool {
        const OF_MEMREFS: [&str; 9] = [
            "subview",
            "cast",
            "reinterpret_cast",
            "transpose",
            "expand_shape",
            "collapse_shape",
            "assume_alignment",
            "dim",
            "get_global",
        ];
        match self.name.split_once('.') {
            Some(("arith" | "math" | "index" | "ub", _) | ("affine", "apply" | "min" | "max")) => true,
            Some(("memref", name)) => OF_MEMREFS.contains(&name),
            _ => false,
        }
    }

    /// Whether it ends its block, and hands values to the op around it.
    pub(crate) fn is_terminator(&self) -> bool {
        [".yield", ".return", "_terminator", ".reduce", ".condition", ".in_parallel"]
            .iter()
            .any(|it| self.name.ends_with(it))
    }
}

/// Adding ops at the end of a block.
pub(crate) trait Builder {
    /// Gives the op's first result.
    fn add(&mut self, op: Op) -> Value;

    fn constant(&mut self, value: i64, ty: &str) -> Value {
        self.add(Op::new("arith.constant", []).with("value", format_args!("{value} : {ty}")).giving(ty))
    }

    fn index(&mut self, value: i64) -> Value {
        self.constant(value, "index")
    }

    /// `expression` is of `d0`, `d1` and so on.
    fn affine(&mut self, expression: &str, values: Vec<Value>) -> Value {
        let names = Vec::from_iter((0..values.len()).map(|at| format!("d{at}"))).join(", ");
        let map = format!("affine_map<({names}) -> ({expression})>");
        self.add(Op::new("affine.apply", values).with("map", map).giving("index"))
    }
}

impl Builder for Vec<Op> {
    fn add(&mut self, op: Op) -> Value {
        let result = op.results[0].clone();
        self.push(op);
        result
    }
}

/// Removes the ops inside `root` that `is_idle` takes and whose results nothing uses, until there are none.
pub(crate) fn remove_unused(root: &mut Op, is_idle: &impl Fn(&Op) -> bool) {
    fn sweep(op: &mut Op, used: &mut FxHashSet<Value>, is_idle: &impl Fn(&Op) -> bool) {
        for block in op.regions.iter_mut().rev().flat_map(|blocks| blocks.iter_mut().rev()) {
            for mut op in std::mem::take(&mut block.ops).into_iter().rev() {
                sweep(&mut op, used, is_idle);
                if !is_idle(&op) || op.results.iter().any(|it| used.contains(it)) {
                    used.extend(op.operands.iter().cloned());
                    block.ops.push(op);
                }
            }
            block.ops.reverse();
        }
    }
    // An op that goes may have kept others that it used inside its regions.
    let mut before = usize::MAX;
    while root.walk().count() < std::mem::replace(&mut before, root.walk().count()) {
        sweep(root, &mut FxHashSet::default(), is_idle);
    }
}
