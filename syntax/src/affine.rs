//! Affine maps and sets, as MLIR prints them.

use crate::Error;
use crate::parser::{Parsed, Parser};

/// A map's results, or the left sides of a set's constraints.
#[derive(Clone, Debug)]
pub struct Affine {
    /// The dimensions, and then the symbols.
    pub variables: usize,
    pub results: Vec<Expression>,
    /// For each constraint, whether it says `== 0` and not `>= 0`.
    equalities: Vec<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expression {
    Constant(i64),
    Variable(usize),
    Binary(Operator, Box<[Self; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Multiply,
    Modulo,
    Floor,
    Ceiling,
}

impl Affine {
    /// Reads `affine_map<..>` or `affine_set<..>`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let parser = &mut Parser::new(text, &[], &[]);
        let is_set = parser.advance() == "affine_set";
        parser.expect("<")?;
        let mut names = parser.list(["(", ")"], |it| Ok(it.advance()))?;
        if parser.peek() == "[" {
            names.extend(parser.list(["[", "]"], |it| Ok(it.advance()))?);
        }
        parser.expect(if is_set { ":" } else { "->" })?;
        let mut equalities = Vec::new();
        let results = parser.list(["(", ")"], |parser| {
            let result = sum(parser, &names)?;
            if is_set {
                equalities.push(parser.advance() == "=");
                parser.expect("=").and_then(|()| parser.expect("0"))?;
            }
            Ok(result)
        })?;
        Ok(Self { variables: names.len(), results, equalities })
    }

    /// None if it divides by zero, or has too few values.
    pub fn apply(&self, values: &[i64]) -> Option<Vec<i64>> {
        self.results.iter().map(|result| result.value(values)).collect()
    }

    pub fn contains(&self, values: &[i64]) -> Option<bool> {
        let holds = |(side, &is_equality): (i64, &bool)| side == 0 || side > 0 && !is_equality;
        Some(self.apply(values)?.into_iter().zip(&self.equalities).all(holds))
    }
}

impl Expression {
    fn value(&self, values: &[i64]) -> Option<i64> {
        match self {
            Self::Constant(constant) => Some(*constant),
            Self::Variable(at) => values.get(*at).copied(),
            Self::Binary(operator, sides) => {
                let (a, b) = (sides[0].value(values)?, sides[1].value(values)?);
                match operator {
                    Operator::Add => Some(a.wrapping_add(b)),
                    Operator::Multiply => Some(a.wrapping_mul(b)),
                    Operator::Modulo => a.checked_rem_euclid(b),
                    Operator::Floor => a.checked_div_euclid(b),
                    Operator::Ceiling => a.wrapping_neg().checked_div_euclid(b).map(i64::wrapping_neg),
                }
            }
        }
    }

    /// How much it grows when the variables grow by `steps`, if that is the same everywhere. Some variables are `known`.
    pub fn slope(&self, steps: &[i64], known: &[Option<i64>]) -> Option<i64> {
        match self {
            Self::Constant(_) => Some(0),
            Self::Variable(at) => steps.get(*at).copied(),
            Self::Binary(operator, sides) => {
                match (operator, sides[0].slope(steps, known)?, sides[1].slope(steps, known)?) {
                    (_, 0, 0) => Some(0),
                    (Operator::Add, a, b) => a.checked_add(b),
                    (Operator::Multiply, a, 0) => a.checked_mul(sides[1].constant(known)?),
                    (Operator::Multiply, 0, b) => b.checked_mul(sides[0].constant(known)?),
                    _ => None,
                }
            }
        }
    }

    fn constant(&self, known: &[Option<i64>]) -> Option<i64> {
        if let Self::Variable(at) = self { *known.get(*at)? } else { self.value(&[]) }
    }
}

fn binary(operator: Operator, a: Expression, b: Expression) -> Expression {
    Expression::Binary(operator, [a, b].into())
}

fn negated(expression: Expression) -> Expression {
    binary(Operator::Multiply, expression, Expression::Constant(-1))
}

fn sum(parser: &mut Parser, names: &[&str]) -> Parsed<Expression> {
    let mut terms = vec![product(parser, names)?];
    while let sign @ ("+" | "-") = parser.peek() {
        parser.advance();
        terms.push(product(parser, names).map(|term| if sign == "-" { negated(term) } else { term })?);
    }
    Ok(balanced(terms))
}

/// A long sum stays shallow.
fn balanced(mut terms: Vec<Expression>) -> Expression {
    match terms.len() {
        1 => terms.remove(0),
        count => {
            let later = terms.split_off(count / 2);
            binary(Operator::Add, balanced(terms), balanced(later))
        }
    }
}

fn product(parser: &mut Parser, names: &[&str]) -> Parsed<Expression> {
    let first = factor(parser, names)?;
    times(parser, names, first)
}

fn times(parser: &mut Parser, names: &[&str], left: Expression) -> Parsed<Expression> {
    let operator = match parser.peek() {
        "*" => Operator::Multiply,
        "mod" => Operator::Modulo,
        "floordiv" => Operator::Floor,
        "ceildiv" => Operator::Ceiling,
        _ => return Ok(left),
    };
    parser.advance();
    let right = factor(parser, names)?;
    parser.nested(|parser| times(parser, names, binary(operator, left, right)))
}

fn factor(parser: &mut Parser, names: &[&str]) -> Parsed<Expression> {
    let missing = parser.expected("an affine expression");
    parser.nested(|parser| match parser.advance() {
        "-" => factor(parser, names).map(negated),
        "(" => sum(parser, names).and_then(|inner| parser.expect(")").map(|()| inner)),
        token => {
            let variable = names.iter().position(|name| *name == token).map(Expression::Variable);
            variable.or(token.parse().ok().map(Expression::Constant)).ok_or(missing)
        }
    })
}
