//! The rewrites of gated SSA, run on operands that may be anything. Rules fire on literals, so those are swept.

use loom_model::dataflow::{Binary, Cast, Op, Type};
use loom_solvers::smt::ast::BV;

use super::twin::{Pair, Twin};
use super::{BINARIES, PREDICATES, follows};
use crate::bit_vector;
use crate::structured::{Function, Step};

const I8: Type = Type::Int(8);
const I32: Type = Type::Int(32);
const TYPES: [Type; 4] = [Type::BOOL, I8, I32, Type::I64];

#[test]
fn arithmetic_on_a_literal_keeps_its_value() {
    let mut rewritten = 0;
    for (ty, op, never_wraps) in
        TYPES.iter().flat_map(|&ty| BINARIES.map(|op| [(ty, op, false), (ty, op, true)])).flatten()
    {
        for number in (0..ty.bits()).map(|bit| 1 << bit).chain([0, -1, -2, 3, 6]) {
            let mut twin = Twin::new();
            let operands = [&twin.any(ty), &twin.literal(ty, number)];
            let result = twin.compute(Op::Binary(op, ty), &operands, never_wraps);
            if twin.function.computed(result.made) != Some((Op::Binary(op, ty), &operands.map(|it| it.made))) {
                rewritten += 1;
                assert!(twin.agrees(&result), "{op:?}.{ty} by {number}");
            }
        }
    }
    assert!(rewritten > 0);
}

#[test]
fn casts_keep_their_value() {
    for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
        let mut twin = Twin::new();
        let [flag, other_flag] = [(); 2].map(|()| twin.any(Type::BOOL));
        let mut operands = Vec::from([0, 1, 2, -1, -128, i64::MIN].map(|number| twin.literal(from, number)));
        operands.push(twin.any(from));
        operands.push(twin.compute(Op::Cast(Cast::Bits, Type::BOOL, from), &[&other_flag], false));
        for lanes in [[0, 1], [1, 0], [2, 3], [1, 7], [6, 0]] {
            let merged = twin.merge(&flag, lanes.map(|lane| &operands[lane]));
            operands.extend([twin.merge(&other_flag, [&merged, &operands[1]]), merged]);
        }
        for (operand, cast) in operands.iter().flat_map(|it| [(it, Cast::Bits), (it, Cast::SExt)]) {
            let result = twin.compute(Op::Cast(cast, from, to), &[operand], false);
            assert!(twin.agrees(&result), "{cast:?} from {from} to {to} of {}", operand.asked);
        }
    }
}

/// Extensions of both kinds and of two widths, a value that is none, and literals at the ends of a byte's ranges.
fn widened_operands(twin: &mut Twin) -> Vec<Pair> {
    let mut operands = Vec::from([0, 3, 8, 127, 128, 255, 256, -1, -128, -129].map(|it| twin.literal(I32, it)));
    for (cast, from) in [Cast::Bits, Cast::SExt].into_iter().flat_map(|it| [(it, I8), (it, I8), (it, Type::Int(16))]) {
        let narrow = twin.any(from);
        operands.push(twin.compute(Op::Cast(cast, from, I32), &[&narrow], false));
    }
    operands.push(twin.any(I32));
    operands
}

#[test]
fn what_is_cut_back_to_a_byte_keeps_its_value() {
    let (mut twin, mut narrowed) = (Twin::new(), 0);
    let (operands, flag) = (widened_operands(&mut twin), twin.any(Type::BOOL));
    for (left, right) in operands[10..].iter().flat_map(|left| operands.iter().map(move |right| (left, right))) {
        let mut wide = Vec::from(BINARIES.map(|op| twin.compute(Op::Binary(op, I32), &[left, right], false)));
        wide.push(twin.compute(Op::Select(I32), &[&flag, left, &wide[0]], false));
        wide.push(twin.merge(&flag, [right, &wide[1]]));
        for wide in wide {
            let cut = twin.compute(Op::Cast(Cast::Bits, I32, I8), &[&wide], false);
            narrowed += usize::from(twin.function.inputs(cut.made) != [wide.made]);
            assert!(twin.agrees(&cut), "{}", wide.asked);
        }
    }
    assert!(narrowed > 0);
}

#[test]
fn comparisons_and_choices_of_the_lesser_keep_their_value() {
    let (mut twin, mut extremes) = (Twin::new(), 0);
    let operands = widened_operands(&mut twin);
    for (left, right) in operands[10..].iter().flat_map(|left| operands.iter().map(move |right| (left, right))) {
        for (predicate, sides) in PREDICATES.into_iter().flat_map(|it| [(it, [left, right]), (it, [right, left])]) {
            let test = twin.compute(Op::Compare(predicate, I32), &sides, false);
            let choice = twin.compute(Op::Select(I32), &[&test, left, right], false);
            extremes += usize::from(matches!(twin.function.computed(choice.made), Some((Op::Binary(..), _))));
            assert!(twin.agrees(&test) && twin.agrees(&choice), "{}", choice.asked);
        }
    }
    assert!(extremes > 0);
}

/// Each is an op with its literal, applied to the result of the one before.
const SUBSCRIPTS: [&[(Binary, i64)]; 8] = [
    &[],
    &[(Binary::Add, 5)],
    &[(Binary::Sub, i32::MIN as i64)],
    &[(Binary::Shl, 3)],
    &[(Binary::Shl, 31)],
    &[(Binary::Add, -1), (Binary::Mul, 2)],
    &[(Binary::Mul, 4), (Binary::Sub, 3)],
    &[(Binary::Xor, 1), (Binary::Add, 1)],
];

/// Calls `check` with a subscript of each shape and type.
pub(crate) fn each_subscript(mut check: impl FnMut(Twin, Pair)) {
    let kinds = [(I32, None), (I32, Some(Cast::SExt)), (I32, Some(Cast::Bits)), (Type::I64, None)];
    for (steps, (ty, cast)) in SUBSCRIPTS.into_iter().flat_map(|steps| kinds.map(|kind| (steps, kind))) {
        for never_wraps in [false, true] {
            let mut twin = Twin::new();
            let mut index = twin.any(ty);
            for &(op, number) in steps {
                let number = twin.literal(ty, number);
                index = twin.compute(Op::Binary(op, ty), &[&index, &number], never_wraps);
            }
            if let Some(cast) = cast {
                index = twin.compute(Op::Cast(cast, ty, Type::I64), &[&index], false);
            }
            check(twin, index);
        }
    }
}

#[test]
fn an_address_equals_the_arithmetic_that_it_takes_in() {
    each_subscript(|mut twin, index| {
        let (base, field) = (twin.any(Type::Ptr), twin.literal(I32, -3));
        for stride in [0, 1, 4, 12, 1 << 40] {
            let element = twin.element(&base, &index, stride);
            assert!(twin.agrees(&element), "{} by {stride}", index.asked);
        }
        let before = twin.element(&base, &field, 8);
        let element = twin.element(&before, &index, 16);
        let after = twin.element(&element, &field, 2);
        let twice = twin.element(&before, &field, 1);
        assert!([before, after, twice].iter().all(|address| twin.agrees(address)), "{}", index.asked);
    });
}

#[test]
fn an_arm_runs_on_its_condition_whichever_arm_it_shares() {
    for (first, second) in PREDICATES.into_iter().flat_map(|first| PREDICATES.map(|second| (first, second))) {
        let mut twin = Twin::new();
        let (operands, set) = ([&twin.any(I32), &twin.any(I32)], twin.literal(Type::BOOL, 1));
        let [first, second] = [first, second].map(|it| twin.compute(Op::Compare(it, I32), &operands, false));
        let negated = twin.compute(Op::Binary(Binary::Xor, Type::BOOL), &[&second, &set], false);
        for (condition, taken) in [(&first, true), (&second, true), (&second, false), (&negated, true)] {
            let arm = twin.function.arm(Function::ROOT, condition.made, taken);
            assert!(follows(&[], &twin.runs(arm).iff(condition.asked.eq(u64::from(taken)))), "{}", condition.asked);
        }
    }
}

#[test]
fn a_counter_tests_and_steps_as_its_loop_does() {
    let steps = [(Binary::Add, Some(3)), (Binary::Sub, Some(2)), (Binary::Sub, Some(-128)), (Binary::Add, None)];
    for (predicate, (op, number)) in PREDICATES.into_iter().flat_map(|it| steps.map(|step| (it, step))) {
        for is_swapped in [false, true] {
            let mut twin = Twin::new();
            let [first, limit, any] = [(); 3].map(|()| twin.any(I8).made);
            let function = &mut twin.function;
            let step = number.map_or(any, |number: i64| function.literal(I8, number as u64));
            let of = function.open_loop(Function::ROOT);
            let index = function.carry(of, first);
            let sides = if is_swapped { [limit, index] } else { [index, limit] };
            let condition = function.compute(Op::Compare(predicate, I8), &sides, function.loops[of].header);
            function.set_condition(of, condition);
            let next = function.compute(Op::Binary(op, I8), &[index, step], function.loops[of].body);
            function.set_next(index, next);

            let counter = twin.function.counter(of).unwrap();
            let test = [counter.index, counter.limit].map(|value| twin.meaning(value));
            let step = match counter.step {
                Step::Number(number) => BV::from_i64(number, 8),
                Step::Value(value) => twin.meaning(value),
            };
            let is_same = bit_vector(Op::Compare(counter.predicate, I8), &test).unwrap().eq(twin.meaning(condition))
                & test[0].bvadd(step).eq(twin.meaning(next));
            assert!(counter.initial == first && follows(&[], &is_same), "{predicate:?} {op:?} {number:?}");
        }
    }
}

#[test]
fn wrong_rewrites_are_rejected() {
    let passes_for = |(op, number, never_wraps), (instead, other_number, promised)| {
        let mut twin = Twin::new();
        let [value, number, other_number] = [twin.any(I32), twin.literal(I32, number), twin.literal(I32, other_number)];
        let asked = twin.compute(Op::Binary(op, I32), &[&value, &number], never_wraps).asked;
        let operands = [value.made, other_number.made];
        let made = twin.function.compute_promising(Op::Binary(instead, I32), &operands, Function::ROOT, promised);
        twin.agrees(&Pair { made, asked })
    };
    assert!(passes_for((Binary::UDiv, 4, false), (Binary::LShr, 2, false)));
    assert!(!passes_for((Binary::SDiv, 4, false), (Binary::AShr, 2, false)));
    assert!(!passes_for((Binary::Mul, 4, false), (Binary::Shl, 2, true)));

    // A subscript's addend may move into the offset only under the promise.
    let mut twin = Twin::new();
    let [base, index, one] = [twin.any(Type::Ptr), twin.any(I32), twin.literal(I32, 1)];
    let next = twin.compute(Op::Binary(Binary::Add, I32), &[&index, &one], true);
    let address = twin.element(&base, &next, 4);
    assert!(!follows(&[], &twin.meaning(address.made).eq(&address.asked)));
}
