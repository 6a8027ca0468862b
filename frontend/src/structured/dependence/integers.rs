//! A formula over Z3's integers, each value being read as signed. An op that they cannot express gives any value.
//!
//! So does a product of two unknowns, within rules that compare it with other products. The formula then stays linear,
//! which Z3 decides many times faster.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type, Unary};
use loom_solvers::smt::ast::{Bool, Int};

use super::formula::{Formula, Term, is_low_mask};

/// Each product is compared with this many of those before it, at most.
const MAX_COMPARISONS: usize = 8;

/// `result` stands for `factor * other`.
pub(super) struct Product {
    pub(super) factor: Int,
    pub(super) other: Int,
    pub(super) result: Int,
}

pub(super) fn assertions(formula: &Formula) -> Vec<Bool> {
    let (mut terms, mut products, mut assertions) = (Vec::<Int>::new(), Vec::new(), Vec::new());
    for term in &formula.terms {
        let any = || Int::new_const(terms.len() as u32);
        let known = match *term {
            Term::Unknown(..) => None,
            Term::Literal(_, number) => Some(Int::from_i64(number)),
            Term::Apply { op: Op::Binary(Binary::Mul, ty), ref operands, exact }
                if operands.iter().all(|&operand| formula.number(operand).is_none()) =>
            {
                for [factor, other] in [[0, 1], [1, 0]].map(|order| order.map(|it| terms[operands[it]].clone())) {
                    let new = Product { factor, other, result: any() };
                    assertions.extend(new.rules(&products));
                    products.push(new);
                }
                Some(if exact { any() } else { wrapped(any(), ty) })
            }
            Term::Apply { op, ref operands, exact } => {
                let values = Vec::from_iter(operands.iter().map(|&operand| terms[operand].clone()));
                integer(op, &values, operands.last().and_then(|&last| formula.number(last)), exact)
            }
        };
        let value = known.unwrap_or_else(|| {
            let half = power(term.ty().bits() - 1);
            assertions.extend([any().ge(-&half), any().lt(half)]);
            any()
        });
        terms.push(value);
    }
    assertions.extend(formula.facts.iter().map(|&fact| is_set(&terms[fact])));
    assertions
}

impl Product {
    /// Two multiples of one factor are equal, or at least that factor apart. Zero is such a multiple too.
    pub(super) fn rules(&self, earlier: &[Self]) -> Vec<Bool> {
        let Self { factor, other, result } = self;
        let alike = earlier.iter().filter(|it| it.factor.ast_eq(factor)).take(MAX_COMPARISONS);
        let gaps = alike.map(|it| (other - &it.other, result - &it.result)).chain([(other.clone(), result.clone())]);
        let mut rules = Vec::new();
        for (steps, gap) in gaps {
            rules.push((steps.eq(0) | factor.eq(0)).implies(gap.eq(0)));
            for (steps, gap) in [(-&steps, -&gap), (steps, gap)] {
                rules.push((steps.eq(1) | steps.ge(1) & factor.ge(0)).implies(gap.ge(factor)));
                rules.push((steps.eq(1) | steps.ge(1) & factor.le(0)).implies(gap.le(factor)));
            }
        }
        rules
    }
}

/// The op's result. `literal` is the last operand, if that is a literal.
pub(super) fn integer(op: Op, operands: &[Int], literal: Option<i64>, exact: bool) -> Option<Int> {
    let fitted = |number: Int, ty| if exact { number } else { wrapped(number, ty) };
    Some(match (op, operands) {
        (Op::Binary(Binary::Add, ty), [a, b]) => fitted(a + b, ty),
        (Op::Binary(Binary::Sub, ty), [a, b]) => fitted(a - b, ty),
        (Op::Binary(Binary::Mul, ty), [a, b]) => fitted(a * b, ty),
        (Op::Binary(Binary::Shl, ty), [a, _]) => fitted(a * power(shift(literal?, ty)?), ty),
        (Op::Binary(Binary::And, Type::BOOL), [a, b]) => flag(is_set(a) & is_set(b)),
        (Op::Binary(Binary::Or, Type::BOOL), [a, b]) => flag(is_set(a) | is_set(b)),
        (Op::Binary(Binary::Xor, Type::BOOL), [a, b]) => flag(is_set(a).xor(is_set(b))),
        (Op::Binary(Binary::SMin, _), [a, b]) => a.le(b).ite(a, b),
        (Op::Binary(Binary::SMax, _), [a, b]) => a.le(b).ite(b, a),
        (Op::Binary(Binary::UMin, ty), [a, b]) => compare(Predicate::Ule, ty, a, b)?.ite(a, b),
        (Op::Binary(Binary::UMax, ty), [a, b]) => compare(Predicate::Ule, ty, a, b)?.ite(b, a),
        (Op::Binary(op, ty), [a, _]) => by_literal(op, ty, a, literal?)?,
        (Op::Unary(Unary::Abs, ty), [a]) => wrapped(a.lt(0).ite(&-a, a), ty),
        (Op::Compare(predicate, ty), [a, b]) => flag(compare(predicate, ty, a, b)?),
        (Op::Cast(Cast::Bits, from, to), [a]) if from.bits() < to.bits() => unsigned(a, from),
        (Op::Cast(Cast::SExt, from, to), [a]) if from.bits() < to.bits() => a.clone(),
        (Op::Cast(Cast::Bits, _, to), [a]) => fitted(a.clone(), to),
        (Op::Select(_), [condition, if_true, if_false]) => is_set(condition).ite(if_true, if_false),
        (Op::Address { shift, .. }, [base, index, offset]) => {
            wrapped(base + index * power(shift.into()) + offset, Type::Ptr)
        }
        _ => return None,
    })
}

/// The ops that come down to dividing by a positive number. Z3's quotient then rounds down.
fn by_literal(op: Binary, ty: Type, a: &Int, literal: i64) -> Option<Int> {
    let toward_zero = || a.ge(0).ite(&a.div(literal), &-(-a).div(literal));
    Some(match op {
        _ if literal <= 0 => return None,
        Binary::AShr => a.div(power(shift(literal, ty)?)),
        Binary::LShr => unsigned(a, ty).div(power(shift(literal, ty)?)),
        Binary::And if is_low_mask(literal) => a.modulo(power(literal.count_ones())),
        Binary::SDiv => toward_zero(),
        Binary::SRem => a - toward_zero() * literal,
        Binary::UDiv if literal > 1 => unsigned(a, ty).div(literal),
        Binary::URem => unsigned(a, ty).modulo(literal),
        _ => return None,
    })
}

fn compare(predicate: Predicate, ty: Type, a: &Int, b: &Int) -> Option<Bool> {
    Some(match predicate {
        Predicate::Eq => a.eq(b),
        Predicate::Ne => a.ne(b),
        Predicate::Slt => a.lt(b),
        Predicate::Sle => a.le(b),
        Predicate::Sgt => a.gt(b),
        Predicate::Sge => a.ge(b),
        Predicate::Ult => unsigned(a, ty).lt(unsigned(b, ty)),
        Predicate::Ule => unsigned(a, ty).le(unsigned(b, ty)),
        Predicate::Ugt => unsigned(a, ty).gt(unsigned(b, ty)),
        Predicate::Uge => unsigned(a, ty).ge(unsigned(b, ty)),
        _ => return None,
    })
}

fn shift(amount: i64, ty: Type) -> Option<u32> {
    u32::try_from(amount).ok().filter(|&amount| amount < ty.bits())
}

fn power(bits: u32) -> Int {
    Int::from_u128(1 << bits)
}

fn wrapped(number: Int, ty: Type) -> Int {
    (number + power(ty.bits() - 1)).modulo(power(ty.bits())) - power(ty.bits() - 1)
}

fn unsigned(number: &Int, ty: Type) -> Int {
    number.lt(0).ite(&(number + power(ty.bits())), number)
}

fn flag(holds: Bool) -> Int {
    holds.ite(&Int::from_i64(-1), &Int::from_i64(0))
}

fn is_set(flag: &Int) -> Bool {
    flag.ne(0)
}
