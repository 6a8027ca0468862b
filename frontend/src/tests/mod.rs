//! Proofs, by Z3, that what the compiler puts in place of some ops equals them.

mod followers;
mod fusions;
mod machine;
mod reductions;
mod rewrites;
mod twin;

use loom_model::dataflow::{Binary, Predicate};
use loom_solvers::smt::ast::{Ast, Bool};
use loom_solvers::{Budget, Outcome, Stop, smt};

pub(crate) use self::rewrites::each_subscript;

pub(crate) const BINARIES: [Binary; 17] = {
    use Binary::*;
    [Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr, SMin, SMax, UMin, UMax]
};

pub(crate) const PREDICATES: [Predicate; 10] = {
    use Predicate::*;
    [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]
};

/// Whether the claim holds whenever the premises do. Z3 has to decide it.
#[track_caller]
pub(crate) fn follows(premises: &[Bool], claim: &Bool) -> bool {
    if claim.simplify().as_bool() == Some(true) {
        return true;
    }
    match smt::solve_small(&[premises, &[claim.not()]].concat(), Budget { work: 100_000, stop: &Stop::default() }) {
        Outcome::Infeasible(()) => true,
        Outcome::Unknown(why) => panic!("{why}: {claim}"),
        _ => false,
    }
}
