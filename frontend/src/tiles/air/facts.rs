//! Which values are constants, and which buffer each memref is a view of.

use loom_model::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ops::{Access, EXECUTE, Number};
use crate::tiles::ir::{Op, Scalar, Value};
use crate::tiles::values::{Known, Pattern, evaluate};

#[derive(Default)]
pub(crate) struct Facts {
    constants: FxHashMap<Value, i64>,
    /// The result of an allocation, or an argument of a function. A memref that may be one of several has none.
    roots: FxHashMap<Value, Value>,
    /// The memrefs that are always the same part of their roots.
    views: FxHashMap<Value, Pattern>,
    /// The functions that put or get, or call others.
    talkative: FxHashSet<String>,
}

impl Facts {
    pub(crate) fn of(root: &Op) -> Self {
        let mut facts = Self::default();
        facts.learn(root);
        facts
    }

    /// Each memref among these is a buffer of its own.
    pub(crate) fn of_arguments(arguments: &[Value]) -> Self {
        Self::of(&Op::new("func.func", []).around(arguments.into(), Vec::new()))
    }

    /// Takes in an op whose operands it knows of.
    pub(crate) fn learn(&mut self, op: &Op) {
        let arguments = if op.is("func.func") || op.is("aie.runtime_sequence") { op.arguments() } else { &[] };
        if op.is("func.func") && op.walk().any(|op| op.get("chan_name").is_some() || op.is("func.call")) {
            self.talkative.extend(op.symbol().map(Into::into));
        }
        let is_origin =
            matches!(op.name.as_str(), "memref.alloc" | "memref.alloca" | "memref.get_global" | "aie.buffer");
        for value in arguments.iter().chain(op.results.iter().filter(|_| is_origin)) {
            self.roots.extend(value.memref().map(|_| (value.clone(), value.clone())));
            self.views.extend(Pattern::of_buffer(value).map(|view| (value.clone(), view)));
        }
        op.space()
            .into_iter()
            .flat_map(|it| it.bindings())
            .for_each(|(inside, outside)| self.equate(&inside, &outside));
        op.children().for_each(|op| self.learn(op));
        if let Some(last) = op.body().last().filter(|it| op.is(EXECUTE) && it.is_terminator()) {
            op.results.iter().skip(1).zip(&last.operands).for_each(|(result, inner)| self.equate(result, inner));
        }
        let (true, [result]) = (op.is_pure() && !is_origin, &op.results[..]) else { return };
        let source = op.operands.first().filter(|_| result.memref().is_some());
        self.roots.extend(source.and_then(|it| self.root(it)).map(|root| (result.clone(), root.clone())));
        let known = |it: &Value| {
            self.constant(it)
                .map(|it| Known::Scalar(it as u64))
                .or_else(|| Some(Known::View((), self.views.get(it)?.clone())))
        };
        match op.operands.iter().map(known).collect::<Option<Vec<_>>>().and_then(|it| evaluate(op, &it).ok()) {
            Some(Known::View((), pattern)) => _ = self.views.insert(result.clone(), pattern),
            Some(Known::Scalar(bits)) if matches!(result.ty().scalar, Some(Scalar::Int(_))) => {
                self.constants.insert(result.clone(), bits as i64);
            }
            _ => {}
        }
    }

    /// Notes that `new` is `known` by another name.
    pub(crate) fn equate(&mut self, new: &Value, known: &Value) {
        self.constants.extend(self.constant(known).map(|it| (new.clone(), it)));
        self.roots.extend(self.root(known).cloned().map(|it| (new.clone(), it)));
        self.views.extend(self.views.get(known).cloned().map(|it| (new.clone(), it)));
    }

    /// Whether a call may.
    pub(crate) fn uses_channels(&self, call: &Op) -> bool {
        call.string("callee").is_some_and(|callee| self.talkative.contains(callee))
    }

    /// Of an integer.
    pub(crate) fn constant(&self, value: &Value) -> Option<i64> {
        self.constants.get(value).copied()
    }

    pub(crate) fn number(&self, number: &Number) -> Option<i64> {
        match number {
            Number::Fixed(number) => Some(*number),
            Number::Given(value) => self.constant(value),
        }
    }

    pub(crate) fn numbers(&self, numbers: &[Number]) -> Option<Vec<i64>> {
        numbers.iter().map(|it| self.number(it)).collect()
    }

    pub(crate) fn root(&self, memref: &Value) -> Option<&Value> {
        self.roots.get(memref)
    }

    /// The elements of its root that an access walks, if they are always the same.
    pub(crate) fn pattern(&self, Access { memref, lists }: &Access) -> Option<Pattern> {
        let [offsets, sizes, strides] = lists.each_ref().map(|it| self.numbers(it));
        Some(self.views.get(memref)?.part(&offsets?, &sizes?, &strides?))
    }

    pub(crate) fn herd_sizes(&self, herd: &Op) -> Result<Vec<i64>, Error> {
        let sizes = herd.space().and_then(|it| it.sizes().iter().map(|size| self.constant(size)).collect());
        sizes.ok_or_else(|| herd.unsupported("a herd whose size is not a constant"))
    }

    /// The first index, the step and the number of iterations of an `scf.for` or an `affine.for`.
    pub(crate) fn range(&self, op: &Op) -> Option<(i64, i64, i64)> {
        let bound = |key: &str| op.get(key)?.affine().filter(|it| it.results.len() == 1)?.apply(&[]).map(|it| it[0]);
        let operand = |at: usize| self.constant(op.operands.get(at)?);
        let (first, end, step) = match op.name.as_str() {
            "scf.for" => (operand(0)?, operand(1)?, operand(2)?),
            "affine.for" => (bound("lowerBoundMap")?, bound("upperBoundMap")?, op.integer("step")?),
            _ => return None,
        };
        (step > 0).then(|| {
            (first, step, end.saturating_sub(first).max(0).unsigned_abs().div_ceil(step.unsigned_abs()) as i64)
        })
    }
}
