//! `air-copy-to-dma`: a copy between two levels of memory becomes a transfer, which takes in the views of its operands.

use rustc_hash::FxHashMap;

use crate::tiles::air::ops::{Access, COPY, Number, Transfer, numbers};
use crate::tiles::ir::{Builder, Op, Value, remove_unused};

pub(crate) fn copy_to_dma(module: &mut Op) {
    let views = module.walk().filter(|op| op.is("memref.subview") || op.is("memref.reinterpret_cast"));
    let (views, mut absorbed) = (FxHashMap::from_iter(views.map(|op| (op.results[0].clone(), op.clone()))), Vec::new());
    module.rewrite(&mut |op, ops| {
        let pair =
            <&[Value; 2]>::try_from(&op.operands[..]).ok().filter(|_| op.is("memref.copy") || op.is("linalg.copy"));
        let memrefs = pair.and_then(|[from, to]| from.memref().zip(to.memref()));
        if memrefs.is_none_or(|(from, to)| from.level == to.level || from.element != to.element) {
            ops.push(op);
            return;
        }
        let [source, target] = [0, 1].map(|at| {
            let memref = &op.operands[at];
            let through =
                views.get(memref).and_then(|view| access_of(view, ops)).inspect(|_| absorbed.push(memref.clone()));
            Some(through.unwrap_or_else(|| Access::whole(memref.clone())))
        });
        ops.push(Op::new(COPY, []).transferring(&Transfer { channel: None, source, target }).placed_as(&op));
    });
    remove_unused(module, &|op| op.results.first().is_some_and(|it| absorbed.contains(it)));
    let mut id = module.walk().filter_map(|op| op.integer("id")).max().unwrap_or(0);
    module.walk_mut(&mut |op| {
        if op.is(COPY) && op.get("id").is_none() {
            id += 1;
            op.set("id", format_args!("{id} : i32"));
        }
    });
}

/// The same elements, as a part of what the view is of.
fn access_of(view: &Op, ops: &mut Vec<Op>) -> Option<Access> {
    let (memref, operands) = (view.operands[0].clone(), &mut view.operands[1..].iter());
    let [offsets, sizes, steps] =
        ["static_offsets", "static_sizes", "static_strides"].map(|key| numbers(view, key, operands));
    let (offsets, mut sizes, mut steps) = (offsets?, sizes?, steps?);
    let is_unit = |step: &Number| *step == Number::Fixed(1);
    let (own, offset) = match view.is("memref.subview") {
        true => (memref.memref()?.strides.clone()?, None),
        false => (
            vec![1; steps.len()],
            offsets.first().filter(|_| memref.memref().is_some_and(|it| !it.has_layout)).cloned().map(Some)?,
        ),
    };
    if offset.is_none() && steps.iter().all(is_unit) {
        return Some(Access { memref, lists: [offsets, sizes, own.into_iter().map(Number::Fixed).collect()] });
    }
    let offset = offset.unwrap_or_else(|| {
        let terms = Vec::from_iter(own.iter().enumerate().map(|(at, stride)| format!("d{at} * {stride}")));
        let given = offsets.iter().map(|it| it.value(ops)).collect();
        Number::Given(ops.affine(&terms.join(" + "), given))
    });
    for (step, stride) in steps.iter_mut().zip(own).filter(|it| it.1 != 1) {
        *step = match step.clone() {
            Number::Fixed(step) => Number::Fixed(step.wrapping_mul(stride)),
            Number::Given(step) => Number::Given(ops.affine(&format!("d0 * {stride}"), vec![step])),
        };
    }
    // An offset counts in its dimension's strides, so one in elements needs a dimension whose stride is 1.
    if !steps.last().is_some_and(is_unit) {
        [&mut sizes, &mut steps].into_iter().for_each(|list| list.push(Number::Fixed(1)));
    }
    Some(Access { memref, lists: [[vec![Number::Fixed(0); sizes.len() - 1], vec![offset]].concat(), sizes, steps] })
}
