//! Gathered reductions, against the steps that an iteration was asked to take.

use loom_model::dataflow::{Binary, Op, Predicate, Type};

use super::BINARIES;
use super::twin::{Pair, Twin};
use crate::structured::{Def, Function};

const I4: Type = Type::Int(4);

/// Proves one iteration of a loop whose total goes through `steps`, and says whether one op then makes the next total.
fn is_gathered(steps: impl Fn(&mut Twin, &Pair) -> Pair) -> bool {
    let mut twin = Twin::new();
    let [zero, one, limit] = [twin.literal(I4, 0), twin.literal(I4, 1), twin.any(I4)].map(|it| it.made);
    let of = twin.function.open_loop(Function::ROOT);
    let [index, total] = [(); 2].map(|()| twin.function.carry(of, zero));
    let function = &mut twin.function;
    let condition = function.compute(Op::Compare(Predicate::Ne, I4), &[index, limit], function.loops[of].header);
    function.set_condition(of, condition);
    let step = function.compute(Op::Binary(Binary::Add, I4), &[index, one], function.loops[of].body);
    function.set_next(index, step);

    twin.region = twin.function.loops[of].body;
    twin.promises.push(twin.runs(twin.region));
    let before = Pair { made: total, asked: twin.meaning(total) };
    let after = steps(&mut twin, &before);
    twin.function.set_next(total, after.made);
    twin.function.gather_reductions();
    let Def::Carried { next, .. } = twin.function.values[total].def else { panic!("the total is still carried") };
    assert!(twin.agrees(&Pair { made: next, asked: after.asked.clone() }), "{}", after.asked);
    next != after.made
}

fn fold(twin: &mut Twin, op: Binary, total: &Pair, is_swapped: bool) -> Pair {
    let term = twin.any(I4);
    twin.compute(Op::Binary(op, I4), &if is_swapped { [&term, total] } else { [total, &term] }, false)
}

#[test]
fn two_steps_are_gathered_only_if_they_associate() {
    let pairs = BINARIES.into_iter().flat_map(|first| BINARIES.map(|second| (first, second)));
    let cases = pairs.flat_map(|ops| [(ops, false), (ops, true)]);
    let gathered = cases.filter(|&((first, second), is_swapped)| {
        is_gathered(|twin, total| {
            let partial = fold(twin, first, total, false);
            fold(twin, second, &partial, is_swapped)
        })
    });
    // Nine ops with themselves, both ways round; and a sum with a difference, or two differences, in four ways.
    assert_eq!(gathered.count(), 9 * 2 + 4);
}

#[test]
fn a_step_under_a_condition_folds_in_the_identity_otherwise() {
    let gathered = BINARIES.into_iter().filter(|&op| {
        is_gathered(|twin, total| {
            let flags = [(); 2].map(|()| twin.any(Type::BOOL));
            let first = fold(twin, op, total, false);
            let chosen = twin.compute(Op::Select(I4), &[&flags[0], total, &first], false);
            let second = fold(twin, op, &chosen, false);
            twin.merge(&flags[1], [&chosen, &second])
        })
    });
    assert_eq!(gathered.count(), 10);
}

#[test]
fn a_total_that_is_tested_or_replaced_stays_as_it_is() {
    for is_tested in [false, true] {
        assert!(!is_gathered(|twin, total| {
            let (sum, other) = (fold(twin, Binary::Add, total, false), twin.any(I4));
            let flag =
                twin.compute(Op::Compare(Predicate::Eq, I4), &[if is_tested { total } else { &other }, &other], false);
            twin.merge(&flag, [if is_tested { total } else { &other }, &sum])
        }));
    }
}
