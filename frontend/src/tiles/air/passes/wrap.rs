//! `air-specialize-channel-wrap-and-stride`: a loop around one put or get becomes one more dimension of it.

use rustc_hash::FxHashMap;

use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Access, EXECUTE, Number, PUT, Transfer, WAIT};
use crate::tiles::air::plain::drop_tokens;
use crate::tiles::ir::{Builder, Op, Renaming, Value, remove_unused};
use crate::tiles::values::Pattern;

/// What the richest descriptors have.
const DIMENSIONS: usize = 4;
const REPEATS: i64 = 64;

/// With `in_segments`, the host's loops stay.
pub(crate) fn specialise(module: &mut Op, in_segments: bool) {
    let (mut facts, mut renaming) = (Facts::of(module), Renaming::default());
    let mut fold_in = |root: &mut Op| {
        root.rewrite(&mut |mut op, ops| {
            // Its inner loops may have been folded.
            op.rename(&renaming);
            match folded(&op, &facts) {
                Some(new) => {
                    let token = new.last().and_then(Op::token);
                    renaming.extend(op.results.iter().cloned().zip(token.into_iter().cycle().cloned()));
                    new.iter().for_each(|op| facts.learn(op));
                    ops.extend(new);
                }
                None => ops.push(op),
            }
        });
    };
    match in_segments {
        true => module.walk_mut(&mut |op| _ = op.is("air.segment").then(|| fold_in(op))),
        false => fold_in(module),
    }
    module.rename(&renaming);
    remove_unused(module, &|op| op.is_pure() && op.place.is_none());
}

/// How much each value grows from one iteration to the next, if that is always the same.
fn slopes(body: &[Op], index: &Value, step: i64, facts: &Facts) -> FxHashMap<Value, Option<i64>> {
    let mut slopes = FxHashMap::from_iter([(index.clone(), Some(step))]);
    for op in body.iter().filter(|op| op.is_pure()) {
        let steps = op.operands.iter().map(|it| slopes.get(it).copied().unwrap_or(Some(0))).collect::<Option<Vec<_>>>();
        let known = Vec::from_iter(op.operands.iter().map(|it| facts.constant(it)));
        let slope = steps.and_then(|steps| match (op.name.as_str(), &steps[..]) {
            _ if steps.iter().all(|&it| it == 0) => Some(0),
            ("arith.addi", &[a, b]) => a.checked_add(b),
            ("arith.subi", &[a, b]) => a.checked_sub(b),
            ("arith.muli", &[a, 0]) => a.checked_mul(known[1]?),
            ("arith.muli", &[0, b]) => b.checked_mul(known[0]?),
            ("arith.index_cast", &[a]) => Some(a),
            ("affine.apply", _) => op.get("map")?.affine()?.results.first()?.slope(&steps, &known),
            _ => None,
        });
        slopes.extend(op.results.iter().map(|it| (it.clone(), slope)));
    }
    slopes
}

/// The ops that take a loop's place, of which the transfer is the last.
fn folded(original: &Op, facts: &Facts) -> Option<Vec<Op>> {
    let (first, step, count) =
        facts.range(original).filter(|it| it.2 > 0 && original.results.iter().all(Value::is_token))?;
    let is_idle = |op: &Op| op.is_pure() || op.is_terminator() || op.is(WAIT) || op.is(EXECUTE);
    let mut busy = original.walk().skip(1).filter(|op| !is_idle(op));
    let is_async = busy.next().filter(|it| it.get("chan_name").is_some() && busy.next().is_none())?.token().is_some();
    let mut op = original.clone();
    drop_tokens(&mut op, false);
    let (index, mut body) = (op.arguments()[0].clone(), std::mem::take(&mut op.block_mut().ops));
    let slopes = slopes(&body, &index, step, facts);
    let slope = |number: &Number| {
        if let Number::Given(value) = number { slopes.get(value).copied().unwrap_or(Some(0)) } else { Some(0) }
    };
    let moved = body.extract_if(.., |it| it.is_transfer()).next()?;
    let mut transfer = moved.transfer()?;
    let Transfer { channel, source, target } = &mut transfer;
    let Access { memref, lists: [offsets, sizes, strides] } = source.as_mut().or(target.as_mut())?;
    let steady = channel.iter().flat_map(|it| it.1.clone()).chain([Number::Given(memref.clone())]);
    steady.map(|it| slope(&it)).all(|it| it == Some(0)).then_some(())?;

    let view = Pattern::of_view(memref).or((!strides.is_empty() && !sizes.is_empty()).then(Pattern::default))?;
    let inner = view.part(&[], &facts.numbers(sizes)?, &facts.numbers(strides)?);
    let weighted = Vec::from_iter(
        offsets.iter().rev().zip(inner.dimensions.iter().rev()).map(|(offset, it)| (offset.clone(), it.1)),
    );
    let stride = weighted
        .iter()
        .try_fold(0_i64, |sum, (offset, weight)| sum.checked_add(slope(offset)?.checked_mul(*weight)?))?;
    let Pattern { mut dimensions, .. } =
        Pattern { offset: 0, dimensions: [vec![(count, stride)], inner.dimensions].concat() }.simplified();
    let may_repeat = moved.is(PUT) && dimensions[0].0 <= REPEATS;
    let is_walkable = dimensions.iter().enumerate().all(|(at, it)| it.1 > 0 || it.1 == 0 && at == 0 && may_repeat);
    dimensions.extend(dimensions.last().filter(|it| it.1 != 1).map(|_| (1, 1)));
    (is_walkable && dimensions.len() <= DIMENSIONS).then_some(())?;

    // The first iteration's start goes with the last dimension, whose stride is 1.
    let mut ops = Vec::new();
    let start = ops.constant(first, &index.ty().text);
    ops.extend(body.into_iter().filter(Op::is_pure).map(|op| Op { place: None, ..op }));
    let offset = weighted_sum(weighted, facts, &mut ops)?;
    *offsets = [vec![Number::Fixed(0); dimensions.len() - 1], vec![Number::Given(offset)]].concat();
    (*sizes, *strides) =
        dimensions.into_iter().map(|(size, stride)| (Number::Fixed(size), Number::Fixed(stride))).unzip();
    let mut moved = moved.transferring(&transfer);
    moved.set_dependencies(original.tokens_taken());
    (is_async || !original.results.is_empty()).then(|| moved.make_async());
    ops.push(moved);
    let renaming = Renaming::from_iter([(index, start)]);
    ops.iter_mut().for_each(|op| op.rename(&renaming));
    Some(ops)
}

/// Adds the op that works it out. None if a constant term overflows.
fn weighted_sum(weighted: Vec<(Number, i64)>, facts: &Facts, ops: &mut Vec<Op>) -> Option<Value> {
    let (mut terms, mut given) = (vec!["0".to_owned()], Vec::new());
    for (offset, weight) in weighted {
        match (facts.number(&offset), offset) {
            (None, Number::Given(value)) => {
                terms.push(format!("d{} * {weight}", given.len()));
                given.push(value);
            }
            (known, _) => terms.push(known?.checked_mul(weight)?.to_string()),
        }
    }
    Some(ops.affine(&terms.join(" + "), given))
}
