//! `air-repair`: mends what the verifier offers to.

use loom_model::Error;
use rustc_hash::FxHashMap;

use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::Number;
use crate::tiles::air::plain::{Specialiser, check_unrolled};
use crate::tiles::ir::{Op, Renaming, Value, remove_unused};

pub(crate) fn repair(module: &mut Op) -> Result<(), Error> {
    let facts = Facts::of(module);
    let mut renaming = Renaming::default();
    module.try_rewrite::<Error>(&mut |op, ops| {
        let counter = op.arguments().first().cloned().map(Number::Given).filter(|_| op.is("scf.for"));
        let indices = op.walk().filter_map(|it| it.transfer()?.channel).flat_map(|it| it.1);
        if !Vec::from_iter(indices).iter().any(|it| Some(it) == counter.as_ref()) {
            ops.push(op);
            return Ok(());
        }
        let (first, step, count) = facts
            .range(&op)
            .ok_or_else(|| op.unsupported("a loop over a channel's lanes whose bounds are not constants"))?;
        check_unrolled(&op, op.walk().count().saturating_mul(count as usize))?;
        let mut carried = op.operands[3..].to_vec();
        for iteration in 0..count {
            let mut specialiser = Specialiser::new(Facts::default(), &|_| false);
            specialiser.constant(&op.arguments()[0], first + iteration * step, ops);
            specialiser.renaming.extend(op.arguments()[1..].iter().cloned().zip(carried));
            specialiser.copy(op.body(), ops)?;
            carried = ops.pop().map(|it| it.operands).unwrap_or_default();
        }
        renaming.extend(op.results.into_iter().zip(carried));
        Ok(())
    })?;
    module.rename(&renaming);
    isolate(module);
    Ok(())
}

/// Gives each launch, segment and herd a copy of each constant that it takes from outside, and an argument for anything else.
pub(crate) fn isolate(module: &mut Op) {
    let constants = module.walk().filter(|op| op.is("arith.constant")).map(|op| (op.results[0].clone(), op.clone()));
    let (mut constants, mut sunk) = (FxHashMap::<Value, Op>::from_iter(constants), Vec::new());
    module.rewrite(&mut |mut op, ops| {
        let (mut renaming, mut head, mut passed) = (Renaming::default(), Vec::new(), Vec::new());
        for value in op.is_hierarchy().then(|| op.captures()).into_iter().flatten() {
            match constants.get(&value).map(|constant| constant.copied(&mut renaming)) {
                Some(copy) => {
                    constants.insert(copy.results[0].clone(), copy.clone());
                    head.push(copy);
                    sunk.push(value);
                }
                None => passed.push((value.twin(), value)),
            }
        }
        renaming.extend(passed.iter().map(|(inside, outside)| (outside.clone(), inside.clone())));
        if !renaming.is_empty() {
            let (inside, outside): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
            op.block_mut().ops.iter_mut().for_each(|inner| inner.rename(&renaming));
            op.block_mut().ops.splice(..0, head);
            op.block_mut().arguments.extend(inside);
            op.operands.extend(outside);
        }
        ops.push(op);
    });
    remove_unused(module, &|op| op.results.first().is_some_and(|it| sunk.contains(it)));
}
