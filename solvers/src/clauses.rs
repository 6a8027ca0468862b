//! Boolean models, whichever solver takes them.

use std::ops::{Index, Not};

/// A Boolean variable or its negation, numbered as in DIMACS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(pub(crate) i32);

impl Lit {
    /// The position of its variable, from 0.
    pub(crate) fn variable(self) -> usize {
        self.0.unsigned_abs() as usize - 1
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(-self.0)
    }
}

/// A value for each variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment(pub(crate) Vec<bool>);

impl Index<Lit> for Assignment {
    type Output = bool;

    fn index(&self, lit: Lit) -> &bool {
        if self.0[lit.variable()] == (lit.0 > 0) { &true } else { &false }
    }
}

/// A model under construction.
pub trait Clauses {
    /// A new variable. The solver tries `hint` as its value first.
    fn variable(&mut self, hint: bool) -> Lit;

    /// At least one of `lits` holds.
    fn clause(&mut self, lits: impl IntoIterator<Item = Lit>);

    /// At most `bound` of `lits` hold.
    fn at_most(&mut self, bound: u32, lits: &[Lit]);
}
