//! Sums of products with their common factors taken out, as in `(z * ny + y) * nx` for `z * ny * nx + y * nx`.
//!
//! Z3 is told only how products with a factor in common compare, and that says most of a sum in this form.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};

use super::formula::{Builder, Term, TermId};

/// Beyond this, a product is left whole.
const MAX_FACTORS: usize = 4;

/// The factors of a product.
type Monomial = Vec<TermId>;

impl Builder {
    /// Requires that the sum of `terms`, which have 64 bits and do not wrap, equals its factored form.
    pub(super) fn relate_to_factored(&mut self, terms: &[TermId]) {
        let products = Vec::from_iter(terms.iter().map(|&it| (it, self.factors(it))).filter(|(_, it)| it.len() > 1));
        if products.len() > 1 {
            let plain = self.sum(products.iter().map(|&(term, _)| term).collect());
            let factored = self.factored(products.into_iter().map(|(_, factors)| factors).collect());
            self.require(plain, Predicate::Eq, factored);
        }
    }

    fn factors(&mut self, term: TermId) -> Monomial {
        let (mut factors, mut open) = (Vec::new(), vec![term]);
        while let Some(term) = open.pop() {
            match self.term(term) {
                Term::Apply { op: Op::Cast(Cast::SExt, ..), operands, .. } => open.extend(operands),
                Term::Apply { op: Op::Binary(Binary::Mul, _), operands, exact: true }
                    if factors.len() + open.len() + 2 <= MAX_FACTORS =>
                {
                    open.extend(operands);
                }
                _ => factors.push(self.widened(term, true)),
            }
        }
        factors
    }

    fn factored(&mut self, mut rest: Vec<Monomial>) -> TermId {
        let mut parts = Vec::new();
        let uses = |all: &[Monomial], factor: &TermId| all.iter().filter(|it| it.contains(factor)).count();
        while let Some(&common) = rest.iter().flatten().max_by_key(|&factor| uses(&rest, factor)) {
            let mut with = Vec::from_iter(rest.extract_if(.., |it| it.contains(&common)));
            for monomial in &mut with {
                monomial.remove(monomial.iter().take_while(|&&factor| factor != common).count());
            }
            let others = self.factored(with);
            parts.push(self.exactly(Binary::Mul, others, common));
        }
        parts.push(self.literal(Type::I64, rest.len() as i64));
        self.sum(parts)
    }
}
