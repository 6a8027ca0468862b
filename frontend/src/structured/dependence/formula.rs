//! Formulas over the integer ops of graphs, which each solver reads in its own way.

use indexmap::IndexSet;
use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};
use loom_solvers::smt::ast::{BV, Bool};

use crate::bit_vector;

/// A position in [`Formula::terms`]. A term comes after its operands.
pub(super) type TermId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// Any value of the type. The number tells unknowns apart.
    Unknown(Type, usize),
    /// Read as signed.
    Literal(Type, i64),
    /// An `exact` op may be worked out without wrapping: it does not wrap, or only its low bits matter, or none do.
    Apply { op: Op, operands: Vec<TermId>, exact: bool },
}

/// It holds if some values of its unknowns make all its facts true.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Formula {
    pub(super) terms: Vec<Term>,
    pub(super) facts: Vec<TermId>,
}

/// A formula in the making, in which equal terms are one.
#[derive(Default)]
pub(super) struct Builder {
    terms: IndexSet<Term>,
    facts: IndexSet<TermId>,
    /// Exact terms that are known not to wrap.
    small: Vec<TermId>,
}

impl Term {
    pub(super) fn ty(&self) -> Type {
        match *self {
            Self::Unknown(ty, _) | Self::Literal(ty, _) => ty,
            Self::Apply { op, .. } => op.results()[0].0,
        }
    }
}

impl Builder {
    pub(super) fn unknown(&mut self, ty: Type) -> TermId {
        self.terms.insert_full(Term::Unknown(ty, self.terms.len())).0
    }

    pub(super) fn literal(&mut self, ty: Type, number: i64) -> TermId {
        self.terms.insert_full(Term::Literal(ty, ty.signed(number as u64))).0
    }

    pub(super) fn apply(&mut self, op: Op, operands: &[TermId], exact: bool) -> TermId {
        let is = |term: TermId, wanted| matches!(self.terms[term], Term::Literal(_, number) if number == wanted);
        match (op, operands) {
            (Op::Binary(Binary::Add | Binary::Sub, _), &[a, b]) if is(b, 0) => a,
            (Op::Binary(Binary::Add, _), &[a, b]) if is(a, 0) => b,
            (Op::Binary(Binary::Mul, _), &[a, b]) if is(b, 1) => a,
            (Op::Binary(Binary::Mul, _), &[a, b]) if is(a, 1) => b,
            (Op::Cast(_, from, to), &[a]) if from == to && (exact || matches!(self.terms[a], Term::Unknown(..))) => a,
            (Op::Cast(Cast::SExt, _, to), &[a]) if let Term::Literal(_, number) = self.terms[a] => {
                self.literal(to, number)
            }
            (_, &[a, b]) if let Some(small) = self.as_small(op, a, b) => small,
            _ => self.terms.insert_full(Term::Apply { op, operands: operands.into(), exact }).0,
        }
    }

    /// A sum or a product whose size is required to be small. The same op, where it may wrap, is then this term too.
    pub(super) fn small(&mut self, op: Binary, a: TermId, b: TermId, most: i64) -> TermId {
        let term = self.exactly(op, a, b);
        self.require_between(term, 0, most);
        self.small.push(term);
        term
    }

    fn as_small(&self, op: Op, a: TermId, b: TermId) -> Option<TermId> {
        let is_it = |&term: &TermId| match &self.terms[term] {
            Term::Apply { op: other @ Op::Binary(Binary::Add | Binary::Mul, _), operands, .. } => {
                *other == op && (*operands == [a, b] || *operands == [b, a])
            }
            _ => false,
        };
        self.small.iter().copied().find(is_it)
    }

    /// Arithmetic at 64 bits that need not wrap.
    pub(super) fn exactly(&mut self, op: Binary, a: TermId, b: TermId) -> TermId {
        self.apply(Op::Binary(op, Type::I64), &[a, b], true)
    }

    pub(super) fn sum(&mut self, terms: Vec<TermId>) -> TermId {
        let zero = self.literal(Type::I64, 0);
        terms.into_iter().fold(zero, |sum, term| self.exactly(Binary::Add, sum, term))
    }

    pub(super) fn widened(&mut self, term: TermId, signed: bool) -> TermId {
        match self.ty(term) {
            ty if ty.bits() == 64 => term,
            ty => self.apply(Op::Cast(if signed { Cast::SExt } else { Cast::Bits }, ty, Type::I64), &[term], false),
        }
    }

    pub(super) fn term(&self, term: TermId) -> &Term {
        &self.terms[term]
    }

    pub(super) fn ty(&self, term: TermId) -> Type {
        self.terms[term].ty()
    }

    pub(super) fn require(&mut self, a: TermId, predicate: Predicate, b: TermId) {
        let fact = self.apply(Op::Compare(predicate, self.ty(a)), &[a, b], false);
        self.facts.insert(fact);
    }

    /// The bounds are signed, and included.
    pub(super) fn require_between(&mut self, term: TermId, least: i64, most: i64) {
        let [least, most] = [least, most].map(|bound| self.literal(self.ty(term), bound));
        self.require(term, Predicate::Sge, least);
        self.require(term, Predicate::Sle, most);
    }

    pub(super) fn finish(self) -> Formula {
        Formula { terms: self.terms.into_iter().collect(), facts: self.facts.into_iter().collect() }
    }
}

impl Formula {
    pub(super) fn number(&self, term: TermId) -> Option<i64> {
        if let Term::Literal(_, number) = self.terms[term] { Some(number) } else { None }
    }

    /// Whether it works on bits in a way that integers cannot follow, and has no product or quotient of unknowns.
    pub(super) fn needs_bits(&self) -> bool {
        use Binary::{AShr, And, LShr, Mul, Or, SDiv, SRem, Shl, UDiv, URem, Xor};
        let ops = self.terms.iter().filter_map(|term| match *term {
            Term::Apply { op: Op::Binary(op, ty), ref operands, .. } if ty != Type::BOOL => {
                Some((op, self.number(operands[1]).or(self.number(operands[0]).filter(|_| op == Mul))))
            }
            _ => None,
        });
        let is_on_bits = |(op, literal): (_, Option<i64>)| match op {
            And => !literal.is_some_and(is_low_mask),
            Shl | LShr | AShr => literal.is_none(),
            _ => matches!(op, Or | Xor),
        };
        ops.clone().any(is_on_bits) && !ops.clone().any(|it| matches!(it, (Mul | SDiv | UDiv | SRem | URem, None)))
    }

    pub(super) fn on_bit_vectors(&self) -> Vec<Bool> {
        let mut terms = Vec::<BV>::new();
        for term in &self.terms {
            let known = match *term {
                Term::Unknown(..) => None,
                Term::Literal(ty, number) => Some(BV::from_i64(number, ty.bits())),
                Term::Apply { op, ref operands, .. } => {
                    bit_vector(op, &Vec::from_iter(operands.iter().map(|&operand| terms[operand].clone())))
                }
            };
            terms.push(known.unwrap_or_else(|| BV::new_const(terms.len() as u32, term.ty().bits())));
        }
        self.facts.iter().map(|&fact| terms[fact].eq(1)).collect()
    }
}

/// Whether the number is some ones at the low end, and zeros above.
pub(super) fn is_low_mask(number: i64) -> bool {
    number >= 0 && (number as u64 + 1).is_power_of_two()
}
