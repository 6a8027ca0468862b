//! What the proofs of independence take ops and addresses to be, against the bit-vectors.

use loom_model::dataflow::{Cast, Op, Type, Unary};
use loom_solvers::smt::ast::{Ast, BV, Bool, Int};

use super::integers::{Product, integer};
use super::sample::evaluate;
use crate::bit_vector;
use crate::structured::linear::Footprint;
use crate::tests::{BINARIES, PREDICATES, each_subscript, follows};

#[test]
fn integers_and_samples_agree_with_bit_vectors() {
    for ty in [Type::BOOL, Type::Int(8), Type::I64] {
        let casts =
            [Type::BOOL, Type::Int(32), Type::I64].map(|to| [Cast::Bits, Cast::SExt].map(|it| Op::Cast(it, ty, to)));
        let others = [Op::Unary(Unary::Abs, ty), Op::Select(ty), Op::Address { index: ty, shift: 3 }];
        let ops = [
            &BINARIES.map(|it| Op::Binary(it, ty))[..],
            &PREDICATES.map(|it| Op::Compare(it, ty)),
            &casts.concat(),
            &others,
        ];
        let least = -1_i64 << (ty.bits() - 1);
        let numbers = [0, 1, 3, 7, -1, -7, least, !least];
        for (op, (a, b)) in
            ops.concat().into_iter().flat_map(|op| numbers.map(|a| numbers.map(|b| (op, (a, b)))).concat())
        {
            let types = op.operand_types();
            let operands = Vec::from_iter([a, b, 5].into_iter().zip(&types).map(|(it, ty)| ty.signed(it as u64)));
            if op.opcode().ends_with("div") | op.opcode().ends_with("rem") && operands[1] == 0 {
                continue;
            }
            let bits = Vec::from_iter(operands.iter().zip(&types).map(|(&it, ty)| BV::from_i64(it, ty.bits())));
            let result = op.results()[0].0;
            let expected = result.signed(bit_vector(op, &bits).unwrap().simplify().as_u64().unwrap());
            let sampled = evaluate(op, [0, 1, 2].map(|position| operands.get(position).copied().unwrap_or(0)));
            assert_eq!(result.signed(sampled as u64), expected, "{op} of {operands:?}");
            let integers = Vec::from_iter(operands.iter().map(|&it| Int::from_i64(it)));
            if let Some(found) = integer(op, &integers, operands.last().copied(), false) {
                assert_eq!(found.simplify().as_i64(), Some(expected), "{op} of {operands:?}");
            }
        }
    }
}

#[test]
fn the_rules_for_products_are_true_of_products() {
    let factor = Int::new_const("factor");
    let [first, second] = ["first", "second"].map(Int::new_const).map(|other| Product {
        result: &factor * &other,
        factor: factor.clone(),
        other,
    });
    let rules = second.rules(&[first]);
    assert!(rules.len() > 5 && follows(&[], &Bool::and(&rules)));
}

#[test]
fn a_footprint_adds_up_to_its_address() {
    each_subscript(|mut twin, index| {
        let base = twin.any(Type::Ptr);
        let address = twin.element(&base, &index, 4);
        let footprint = Footprint::of(&twin.function, address.made, 4);
        let constant = BV::from_i64(Footprint::default().gap_to(&footprint) as i64, 64);
        let sum = footprint.terms.iter().fold(constant, |sum, (term, &factor)| {
            let widen = Op::Cast(if term.signed { Cast::SExt } else { Cast::Bits }, Type::I64, Type::I64);
            sum.bvadd(bit_vector(widen, &[twin.meaning(term.value)]).unwrap().bvmul(BV::from_i64(factor as i64, 64)))
        });
        assert!(follows(&twin.promises, &sum.eq(&address.asked)), "{}", index.asked);
    });
}
