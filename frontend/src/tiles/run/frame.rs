//! Values, and the frame in which a strand has them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use loom_model::Error;
use rustc_hash::FxHashMap;

use super::device::{Lock, Station};
use super::memory::Buffer;
use super::strand::{Stamp, Strand};
use crate::tiles::air::ops::{Access, Number};
use crate::tiles::ir::{Op, Value};
use crate::tiles::values::{Known, Pattern};

pub(super) type View = (Rc<Buffer>, Pattern);
pub(super) type Outcome<'m> = Result<Vec<Val<'m>>, Error>;

#[derive(Clone)]
pub(super) enum Val<'m> {
    Known(Known<Rc<Buffer>>),
    Token(Rc<Strand<'m>>),
    /// A result of an `air.execute`.
    Promised(Rc<Strand<'m>>, usize),
    Tile([i64; 2]),
    Lock(Rc<Lock<'m>>),
}

/// What one strand works with.
pub(super) struct Frame<'m> {
    pub(super) strand: Rc<Strand<'m>>,
    pub(super) values: FxHashMap<&'m Value, Val<'m>>,
    /// The op whose symbols it sees.
    pub(super) symbols: &'m Op,
    /// The strands that its scope has to wait for at its end.
    pub(super) children: Rc<RefCell<Vec<Rc<Strand<'m>>>>>,
    pub(super) core: Option<Rc<Cell<u64>>>,
    pub(super) station: Station,
    pub(super) calls: usize,
}

impl Val<'_> {
    pub(super) fn integer(value: i64) -> Self {
        Self::Known(Known::Scalar(value as u64))
    }
}

impl<'m> Frame<'m> {
    pub(super) fn root(symbols: &'m Op, op: &'m Op) -> Self {
        let (values, children, core, station, calls) = Default::default();
        Self { strand: Strand::new(op, Stamp::default()), values, symbols, children, core, station, calls }
    }

    /// For a new strand, which comes after all that this one has done, and has the values that `op` uses.
    pub(super) fn fork(&self, op: &'m Op) -> Self {
        let inner = op.walk().take(if op.is_hierarchy() { 1 } else { usize::MAX });
        let values =
            inner.flat_map(|op| &op.operands).filter_map(|it| Some((it, self.values.get(it)?.clone()))).collect();
        let (strand, children, core) =
            (Strand::new(op, self.strand.publish()), Rc::clone(&self.children), self.core.clone());
        Self { strand, values, children, core, ..*self }
    }

    pub(super) fn value(&self, op: &Op, value: &Value) -> Result<&Val<'m>, Error> {
        self.values.get(value).ok_or_else(|| op.invalid(format!("`{}` uses a value before it is defined", op.name)))
    }

    pub(super) fn all(&self, op: &Op, values: &[Value]) -> Outcome<'m> {
        values.iter().map(|it| self.value(op, it).cloned()).collect()
    }

    pub(super) fn known(&self, op: &Op, value: &Value) -> Result<&Known<Rc<Buffer>>, Error> {
        let Val::Known(known) = self.value(op, value)? else {
            return Err(op.invalid(format!("`{}` takes numbers and memrefs", op.name)));
        };
        Ok(known)
    }

    pub(super) fn integers(&self, op: &Op, values: &[Value]) -> Result<Vec<i64>, Error> {
        let integer =
            |it| self.known(op, it)?.integer().ok_or_else(|| op.invalid(format!("`{}` takes a number here", op.name)));
        values.iter().map(integer).collect()
    }

    pub(super) fn view(&self, op: &Op, value: Option<&Value>) -> Result<View, Error> {
        match value.map(|it| self.known(op, it)).transpose()? {
            Some(Known::View(buffer, view)) => Ok((Rc::clone(buffer), view.clone())),
            _ => Err(op.invalid(format!("`{}` takes a memref here", op.name))),
        }
    }

    pub(super) fn numbers(&self, op: &Op, numbers: &[Number]) -> Result<Vec<i64>, Error> {
        let known = |it: &Number| match it {
            Number::Fixed(number) => Ok(*number),
            Number::Given(value) => Ok(self.integers(op, std::slice::from_ref(value))?[0]),
        };
        numbers.iter().map(known).collect()
    }

    pub(super) fn part(&self, op: &Op, Access { memref, lists }: &Access) -> Result<View, Error> {
        let ((buffer, view), [offsets, sizes, strides]) =
            (self.view(op, Some(memref))?, lists.each_ref().map(|it| self.numbers(op, it)));
        Ok((buffer, view.part(&offsets?, &sizes?, &strides?)))
    }

    pub(super) fn bind(&mut self, names: &'m [Value], values: Vec<Val<'m>>) {
        self.values.extend(names.iter().zip(values));
    }

    /// A core does one thing at a time.
    pub(super) fn compute(&self, cycles: u64) {
        let start = self.core.as_ref().map_or(0, |it| it.get()).max(self.strand.time());
        self.strand.stamp.borrow_mut().time = start + cycles;
        self.core.iter().for_each(|it| it.set(start + cycles));
    }
}
