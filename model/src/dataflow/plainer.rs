//! Ops in terms of plainer ones.
//!
//! Each firing of the old node is matched by one firing at most of each new node, which takes and gives the same
//! tokens outside and leaves one at most on each edge inside. So a graph that completes with one slot on each edge
//! still does. Memory order may rest on a result following its operands, so no rule lets one go earlier.

use super::Operand::{Triggered, Wire};
use super::expand::Fragment;
use super::{Binary, Cast, Immediate, Op, Operand, Port, Predicate, Type, Unary};

/// Adds nodes that do the work of an op on its operands, and gives their ports for its results.
pub(super) type Rule = fn(&mut Fragment, Op, &[Operand]) -> Option<Vec<Port>>;

/// Of two rules for one op, the earlier is the better.
pub(super) const RULES: &[Rule] = &[
    triggers_as_constants,
    repeat_as_gated_invariant,
    gate_as_demux,
    demux_as_gates,
    invariant_as_carry,
    accumulate_as_carry,
    drain_as_mux,
    drain_as_carry,
    stream_as_carry,
    address_as_sum,
    shift_as_product,
    extreme_as_select,
    select_as_mux,
    cast_without_extension,
    sign_extension_as_cast,
];

const fn literal(bits: u64) -> Operand {
    Operand::Immediate(Immediate::Literal(bits))
}

/// A `demux`, as its results for a false and for a true.
fn split(new: &mut Fragment, ty: Type, selector: Operand, value: Operand) -> [Port; 2] {
    let Port(demux, _) = new.add(Op::Demux(ty), &[selector, value]);
    [Port(demux, 0), Port(demux, 1)]
}

/// `first`, as a `carry` needs it: with one token for each run of the loop.
fn once_a_run(new: &Fragment, phase: Operand, first: Operand) -> Option<Operand> {
    match first {
        Operand::Immediate(immediate) => Some(Triggered(new.run_of(phase)?, immediate)),
        _ => Some(first),
    }
}

/// A value that is carried round a loop and changed by `step` on each true. Gives its last.
fn fold(new: &mut Fragment, ty: Type, [phase, first]: [Operand; 2], step: Op, term: Operand) -> Option<Vec<Port>> {
    let first = once_a_run(new, phase, first)?;
    let carried = new.add(Op::Carry(ty), &[phase, first, first]);
    let [last, current] = split(new, ty, phase, Wire(carried));
    let next = new.add(step, &[Wire(current), term]);
    new.set(carried, 2, next);
    Some(vec![last])
}

fn triggers_as_constants(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    operands.iter().find(|operand| matches!(operand, Triggered(..)))?;
    let plain = operands.iter().zip(op.operand_types()).map(|(&operand, ty)| match operand {
        Triggered(port, _) if ty == Type::None => Wire(port),
        Triggered(port, value) => Wire(new.add(Op::Constant(ty), &[Wire(port), Operand::Immediate(value)])),
        _ => operand,
    });
    let plain = plain.collect();
    let Port(copy, _) = new.add_copy(plain);
    Some((0..op.results().len()).map(|result| Port(copy, result as u8)).collect())
}

fn repeat_as_gated_invariant(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Repeat(ty), &[phase, value]) = (op, operands) else { return None };
    let held = if value.port().is_some() { Wire(new.add(Op::Invariant(ty), operands)) } else { value };
    Some(vec![new.add(Op::Gate(ty), &[phase, held])])
}

fn gate_as_demux(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Gate(ty), &[phase, value]) = (op, operands) else { return None };
    Some(vec![split(new, ty, phase, value)[1]])
}

fn demux_as_gates(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Demux(ty), &[selector, value]) = (op, operands) else { return None };
    let opposite = new.add(Op::Binary(Binary::Xor, Type::BOOL), &[selector, literal(1)]);
    Some([Wire(opposite), selector].map(|side| new.add(Op::Gate(ty), &[side, value])).into())
}

fn invariant_as_carry(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Invariant(ty), &[phase, value]) = (op, operands) else { return None };
    let carried = new.add(Op::Carry(ty), &[phase, value, value]);
    let again = new.add(Op::Gate(ty), &[phase, Wire(carried)]);
    new.set(carried, 2, again);
    Some(vec![carried])
}

fn accumulate_as_carry(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Accumulate(op, ty), &[phase, first, term]) = (op, operands) else { return None };
    fold(new, ty, [phase, first], Op::Binary(op, ty), term)
}

/// A `mux` keeps its tokens in order, so that of the false follows those of the trues, with no recurrence.
fn drain_as_mux(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Drain, &[phase, done]) = (op, operands) else { return None };
    let each = new.add(Op::Mux(Type::None), &[phase, literal(0), done]);
    Some(vec![split(new, Type::None, phase, Wire(each))[0]])
}

fn drain_as_carry(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Drain, &[phase, done]) = (op, operands) else { return None };
    fold(new, Type::None, [phase, literal(0)], Op::Sync, done)
}

fn stream_as_carry(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Stream(predicate, ty), &[first, limit, step]) = (op, operands) else { return None };
    // Until the comparison is made, any wire holds the place of the phase.
    let unknown = Wire(operands.iter().find_map(|operand| operand.port())?);
    let carried = new.add(Op::Carry(ty), &[unknown, first, first]);
    let held = limit.port().map(|_| new.add(Op::Invariant(ty), &[unknown, limit]));
    let mut phase = new.add(Op::Compare(predicate, ty), &[Wire(carried), held.map_or(limit, Wire)]);
    let held_step = step.port().map(|_| new.add(Op::Invariant(ty), &[unknown, step]));
    if let Some(step) = held_step {
        phase = after(new, Type::BOOL, Wire(phase), step);
    }
    let [last, index] = split(new, ty, Wire(phase), Wire(carried));
    let step = held_step.map_or(step, |step| Wire(new.add(Op::Gate(ty), &[Wire(phase), Wire(step)])));
    let next = new.add(Op::Binary(Binary::Add, ty), &[Wire(index), step]);
    [Some(carried), held, held_step].into_iter().flatten().for_each(|reader| new.set(reader, 0, phase));
    new.set(carried, 2, next);
    Some(vec![index, phase, last])
}

/// `value`, once `token` has come too.
fn after(new: &mut Fragment, ty: Type, value: Operand, token: Port) -> Port {
    new.add(Op::Gate(ty), &[Triggered(token, Immediate::Literal(1)), value])
}

fn address_as_sum(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Address { index: ty, shift }, &[base, mut index, mut offset]) = (op, operands) else { return None };
    if let (Operand::Immediate(Immediate::Literal(bits)), Operand::Immediate(Immediate::Literal(bytes))) =
        (index, offset)
    {
        (index, offset) = (literal(0), literal(bytes.wrapping_add((ty.signed(bits) as u64) << shift)));
    }
    let mut terms = Vec::new();
    if index != literal(0) {
        if ty.bits() < 64 {
            index = Wire(new.add(Op::Cast(Cast::SExt, ty, Type::I64), &[index]));
        }
        if shift > 0 {
            index = Wire(new.add(Op::Binary(Binary::Shl, Type::I64), &[index, literal(shift.into())]));
        }
        terms.push(index);
    }
    if offset != literal(0) || terms.is_empty() {
        terms.push(offset);
    }
    let sum = terms.into_iter().fold(base, |sum, term| Wire(new.add(Op::Binary(Binary::Add, Type::I64), &[sum, term])));
    Some(vec![sum.port()?])
}

fn shift_as_product(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Binary(Binary::Shl, ty), &[value, Operand::Immediate(Immediate::Literal(shift))]) = (op, operands) else {
        return None;
    };
    (shift < ty.bits().into()).then(|| vec![new.add(Op::Binary(Binary::Mul, ty), &[value, literal(1 << shift)])])
}

fn extreme_as_select(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (predicate, ty, [left, right]) = match (op, operands) {
        (Op::Binary(Binary::SMin, ty), &[a, b]) => (Predicate::Slt, ty, [a, b]),
        (Op::Binary(Binary::SMax, ty), &[a, b]) => (Predicate::Sgt, ty, [a, b]),
        (Op::Binary(Binary::UMin, ty), &[a, b]) => (Predicate::Ult, ty, [a, b]),
        (Op::Binary(Binary::UMax, ty), &[a, b]) => (Predicate::Ugt, ty, [a, b]),
        (Op::Unary(Unary::Abs, ty), &[a]) => {
            (Predicate::Sgt, ty, [a, Wire(new.add(Op::Binary(Binary::Sub, ty), &[literal(0), a]))])
        }
        _ => return None,
    };
    let is_left = new.add(Op::Compare(predicate, ty), &[left, right]);
    Some(vec![new.add(Op::Select(ty), &[Wire(is_left), left, right])])
}

fn select_as_mux(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Select(ty), &[mut selector, if_true, if_false]) = (op, operands) else { return None };
    // A `mux` does not wait for the lane that it leaves, so its selector has to.
    let both = match [if_true, if_false].map(Operand::port) {
        [Some(a), Some(b)] => Some(new.add(Op::Sync, &[Wire(a), Wire(b)])),
        [a, b] => a.or(b),
    };
    if let Some(both) = both {
        selector = Wire(after(new, Type::BOOL, selector, both));
    }
    let mut lane =
        |value: Operand, side: usize| value.port().map_or(value, |_| Wire(split(new, ty, selector, value)[side]));
    let lanes = [selector, lane(if_false, 0), lane(if_true, 1)];
    Some(vec![new.add(Op::Mux(ty), &lanes)])
}

/// The casts whose two types some other op has too.
fn cast_without_extension(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Cast(cast @ (Cast::Bits | Cast::SExt), from, to), &[value]) = (op, operands) else { return None };
    Some(vec![match (from, to) {
        (Type::BOOL, Type::Int(_) | Type::Ptr) => {
            let set = if cast == Cast::SExt { to.truncate(u64::MAX) } else { 1 };
            new.add(Op::Select(to), &[value, literal(set), literal(0)])
        }
        (Type::Int(_) | Type::Ptr, Type::BOOL) => {
            let low_bit = new.add(Op::Binary(Binary::And, from), &[value, literal(1)]);
            new.add(Op::Compare(Predicate::Ne, from), &[Wire(low_bit), literal(0)])
        }
        (Type::I64 | Type::Ptr, Type::I64 | Type::Ptr) => new.add(Op::Binary(Binary::Add, to), &[value, literal(0)]),
        _ => return None,
    }])
}

fn sign_extension_as_cast(new: &mut Fragment, op: Op, operands: &[Operand]) -> Option<Vec<Port>> {
    let (Op::Cast(Cast::SExt, from, to), &[value]) = (op, operands) else { return None };
    let sign = literal(to.truncate(1 << (from.bits() - 1)));
    let wide = new.add(Op::Cast(Cast::Bits, from, to), &[value]);
    let biased = new.add(Op::Binary(Binary::Xor, to), &[Wire(wide), sign]);
    Some(vec![new.add(Op::Binary(Binary::Sub, to), &[Wire(biased), sign])])
}
