//! A checker for LRAT proofs whose steps all follow by unit propagation.

use std::collections::{HashMap, HashSet};

use super::Flaw;

/// Checks that `steps` derive the empty clause from `formula`, whose clauses are numbered from 1.
pub(super) fn check(formula: &[Vec<i32>], steps: &[(u64, Vec<i32>, Vec<u64>)]) -> Result<(), Flaw> {
    let mut known: HashMap<u64, &[i32]> = (1..).zip(formula.iter().map(Vec::as_slice)).collect();
    for (number, clause, hints) in steps {
        if clause.iter().any(|&literal| literal == 0 || literal == i32::MIN) || !follows(clause, hints, &known) {
            return Err(Flaw::BadStep(*number));
        }
        if clause.is_empty() {
            return Ok(());
        }
        known.insert(*number, clause);
    }
    Err(Flaw::Unfinished)
}

/// With `clause` false, each hint must force one literal until one of them is false as well.
fn follows(clause: &[i32], hints: &[u64], known: &HashMap<u64, &[i32]>) -> bool {
    let mut false_literals: HashSet<i32> = clause.iter().copied().collect();
    for hint in hints {
        let Some(hint) = known.get(hint) else { return false };
        let mut open = hint.iter().filter(|literal| !false_literals.contains(literal));
        let Some(&forced) = open.next() else { return true };
        if open.any(|&literal| literal != forced) {
            return false;
        }
        false_literals.insert(-forced);
    }
    false
}
