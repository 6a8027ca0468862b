//! Values that are worked out from a loop's counter, against what they would be after any number of iterations.

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type};
use loom_solvers::smt::ast::{BV, Bool};

use super::twin::{Pair, Twin};
use super::{PREDICATES, follows};
use crate::bit_vector;
use crate::structured::{Counter, Function, LoopId, Step, ValueId};

/// Narrow, so that a few iterations reach the ends of its range.
const I5: Type = Type::Int(5);

#[derive(Clone, Copy, Debug)]
struct Progression {
    ty: Type,
    /// `None` for any.
    first: Option<i64>,
    step: i64,
    never_wraps: bool,
}

/// Carries the progression round the loop. Gives that value, with what it is after `trips` iterations.
fn carry(twin: &mut Twin, of: LoopId, progression: Progression, trips: &BV) -> Pair {
    let Progression { ty, first, step, never_wraps } = progression;
    let first = if let Some(number) = first { twin.literal(ty, number) } else { twin.any(ty) };
    let wide =
        first.asked.sign_ext(64 - ty.bits()).bvadd(trips.zero_ext(64 - trips.get_size()).bvmul(BV::from_i64(step, 64)));
    let asked = wide.extract(ty.bits() - 1, 0);
    twin.promises.extend(never_wraps.then(|| asked.sign_ext(64 - ty.bits()).eq(&wide)));
    Pair { made: twin.function.carry(of, first.made), asked }
}

fn advance(
    function: &mut Function,
    of: LoopId,
    value: ValueId,
    Progression { ty, step, never_wraps, .. }: Progression,
) {
    let (body, step) =
        (function.loops[of].body, function.literal(if ty == Type::Ptr { Type::I64 } else { ty }, step as u64));
    let next = match ty {
        Type::Ptr => function.element(value, step, 1, body),
        _ => function.compute_promising(Op::Binary(Binary::Add, ty), &[value, step], body, never_wraps),
    };
    function.set_next(value, next);
}

/// Proves what the body reads for the counter and the follower, and gives how many of the two are no longer carried.
/// The loop tests the counter, or the result of `tested` on it.
fn replaced(counter: Progression, tested: Option<Op>, follower: Progression) -> usize {
    let (mut twin, trips) = (Twin::new(), BV::new_const("trips", 6));
    let of = twin.function.open_loop(Function::ROOT);
    let carried = [counter, follower].map(|progression| carry(&mut twin, of, progression, &trips));
    let (header, two) = (twin.function.loops[of].header, twin.literal(counter.ty, 2));
    let index = tested.map_or(carried[0].clone(), |op| {
        twin.compute_in(header, op, &[&carried[0], &two][..op.operand_types().len()], counter.never_wraps)
    });
    let ty = twin.function.values[index.made].ty;
    let limit = twin.any(ty).made;
    let function = &mut twin.function;
    let condition = function.compute(Op::Compare(Predicate::Ne, ty), &[index.made, limit], header);
    function.set_condition(of, condition);
    advance(function, of, carried[0].made, counter);
    advance(function, of, carried[1].made, follower);
    let reader = function.compute(Op::Sync, &[carried[0].made, carried[1].made], function.loops[of].body);

    function.derive_from_counters();
    let Some(Counter { initial, step: Step::Number(step), .. }) = function.counter(of) else { return 0 };
    let what = format!("{counter:?}, {tested:?}, {follower:?}");
    if let Some(op @ Op::Binary(..)) = tested
        && counter.never_wraps
    {
        // The test was made, without overflow, before the first iteration too.
        let first = twin.function.inputs(carried[0].made)[0];
        twin.compute(op, &[&Pair { made: first, asked: twin.meaning(first) }, &two], true);
    }
    let moved = trips.zero_ext(58).bvmul(BV::from_i64(step, 64)).extract(ty.bits() - 1, 0);
    assert!(follows(&twin.promises, &twin.meaning(initial).bvadd(moved).eq(&index.asked)), "{what}");

    twin.assumed.push(index);
    // A counter that came round to where it was would never stop.
    twin.promises.extend((counter.ty == I5).then(|| trips.bvult(32 >> counter.step.trailing_zeros())));
    let read = twin.function.inputs(reader).into_iter().zip(carried).filter(|(read, old)| *read != old.made);
    read.map(|(made, old)| assert!(twin.agrees(&Pair { made, asked: old.asked }), "{what}")).count()
}

fn progressions(types: &[Type], steps: &[i64]) -> Vec<Progression> {
    let kinds = [(None, false), (None, true), (Some(0), true), (Some(-3), false), (Some(-3), true)];
    let shapes = types.iter().flat_map(|&ty| steps.iter().map(move |&step| (ty, step)));
    let all =
        shapes.flat_map(|(ty, step)| kinds.map(|(first, never_wraps)| Progression { ty, first, step, never_wraps }));
    all.filter(|it| it.ty != Type::Ptr || (it.first, it.never_wraps) == (None, false)).collect()
}

#[test]
fn a_follower_equals_what_was_carried() {
    let mut count = 0;
    for counter in progressions(&[I5, Type::Ptr], &[1, -1, 2, -3]) {
        for follower in progressions(&[I5, Type::Int(7), Type::Ptr], &[1, -6]) {
            count += replaced(counter, None, follower);
        }
    }
    assert!(count > 0);
}

#[test]
fn a_loop_may_count_on_what_it_tests() {
    let follower = Progression { ty: Type::Ptr, first: None, step: 4, never_wraps: false };
    for tested in [Op::Binary(Binary::Add, I5), Op::Binary(Binary::Sub, I5), Op::Cast(Cast::SExt, I5, Type::Int(7))] {
        let counters = progressions(&[I5], &[1, -1, 4]).into_iter();
        assert_eq!(counters.map(|counter| replaced(counter, Some(tested), follower)).max(), Some(2));
    }
}

#[test]
fn a_widened_counter_equals_the_narrow_one_in_any_loop_that_ends() {
    const NARROW: Type = Type::Int(3);
    let mut widened = 0;
    for (cast, predicate) in PREDICATES.into_iter().flat_map(|it| [(Cast::Bits, it), (Cast::SExt, it)]) {
        for (first, step) in [1, -1, 2, 3, -4].into_iter().flat_map(|step| [(None, step), (Some(0), step)]) {
            let (mut twin, counter) = (Twin::new(), Progression { ty: NARROW, first, step, never_wraps: false });
            let of = twin.function.open_loop(Function::ROOT);
            let narrow = carry(&mut twin, of, counter, &BV::from_u64(0, 6));
            let (header, limit) = (twin.function.loops[of].header, twin.any(I5));
            let side = twin.compute_in(header, Op::Cast(cast, NARROW, I5), &[&narrow], false);
            let test = twin.compute_in(header, Op::Compare(predicate, I5), &[&side, &limit], false);
            twin.function.set_condition(of, test.made);
            advance(&mut twin.function, of, narrow.made, counter);
            twin.function.widen_counters();
            let Some(Counter { initial, step: Step::Number(wide_step), .. }) = twin.function.counter(of) else {
                continue;
            };

            // A loop that has not ended after eight iterations never does.
            let after = |trips| narrow.asked.bvadd(BV::from_i64(trips * step, 3));
            let indices = (0..=8).map(|trips| bit_vector(Op::Cast(cast, NARROW, I5), &[after(trips)]).unwrap());
            let (mut runs, mut agrees) = (Bool::from_bool(true), Bool::from_bool(true));
            for (trips, index) in (0..).zip(indices) {
                agrees &= runs.implies(twin.meaning(initial).bvadd(BV::from_i64(trips * wide_step, 5)).eq(&index));
                runs &= bit_vector(Op::Compare(predicate, I5), &[index, limit.asked.clone()]).unwrap().eq(1);
            }
            assert!(follows(&[!runs], &agrees), "{cast:?} {predicate:?} {counter:?}");
            widened += 1;
        }
    }
    assert!(widened > 0);
}
