//! The ops with bodies: launches, segments and herds, loops, and calls.

use std::rc::Rc;

use loom_model::Error;

use super::frame::{Frame, Outcome, Val};
use super::machine::{Job, Machine};
use super::strand::Wait;
use crate::tiles::air::ops::{HERD, LAUNCH};
use crate::tiles::air::passes::calls::MODEL;
use crate::tiles::ir::Op;
use crate::tiles::values::Known;

const MOST_CALLS: usize = 64;
const MOST_INSTANCES: i64 = 1 << 20;
/// A strand gives way after so many iterations of a loop, which is when a limit can end the run.
const SLICE: usize = 1 << 12;

/// Each point of a box, the last index fastest.
fn points(op: &Op, ranges: &[[i64; 3]]) -> Result<Vec<Vec<i64>>, Error> {
    let mut points = vec![Vec::new()];
    for &[first, end, step] in ranges {
        if step <= 0 || (end.saturating_sub(first) / step).saturating_mul(points.len() as i64) > MOST_INSTANCES {
            return Err(op.unsupported(format!("an `{}` of over {MOST_INSTANCES} instances", op.name)));
        }
        points = points
            .iter()
            .flat_map(|it| (first..end).step_by(step as usize).map(move |at| [&it[..], &[at]].concat()))
            .collect();
    }
    Ok(points)
}

impl<'m> Machine<'m> {
    /// The instances of a launch take the device in turn, and have no order of their own. All others run side by side.
    pub(super) async fn hierarchy(&self, frame: &mut Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let space = op.space().ok_or_else(|| op.invalid(format!("`{}` is malformed", op.name)))?;
        let sizes = Vec::from_iter(frame.integers(op, space.sizes())?.into_iter().map(|size| [0, size, 1]));
        let (mut waiting, given, mut instances) = (points(op, &sizes)?, frame.all(op, space.outside)?, Vec::new());
        waiting.reverse();
        while !waiting.is_empty() {
            let skipped = self.scheduler.borrow_mut().pick(waiting.len());
            let (point, mut child) = (waiting.swap_remove(waiting.len() - 1 - skipped), frame.fork(op));
            if op.is(HERD) {
                child.core =
                    Some(self.cores.borrow_mut().entry((op.symbol().ok_or(op), point.clone())).or_default().clone());
            }
            let arguments = point.into_iter().map(Val::integer).chain(given.iter().cloned()).collect();
            let instance = self.spawn(child, Job::Blocks(op.regions.first().map_or(&[], |it| it), 0, arguments, true));
            if op.is(LAUNCH) && !waiting.is_empty() {
                self.outlast(&frame.strand, op, Wait::Child(Rc::clone(&instance))).await;
                frame.strand.stamp.borrow_mut().time = instance.time();
                self.queues.borrow().forget_order();
            }
            instances.push(instance);
        }
        for instance in instances {
            self.outlast(&frame.strand, op, Wait::Child(Rc::clone(&instance))).await;
            frame.strand.absorb(&instance.stamp.borrow());
        }
        Ok(())
    }

    pub(super) async fn count(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let (bounds, mut carried) = (frame.integers(op, &op.operands[..3])?, frame.all(op, &op.operands[3..])?);
        let step = usize::try_from(bounds[2])
            .ok()
            .filter(|&it| it > 0)
            .ok_or_else(|| op.invalid("the loop's step is not positive"))?;
        frame.strand.loops.update(|it| it + 1);
        for (done, index) in (1..).zip((bounds[0]..bounds[1]).step_by(step)) {
            carried.insert(0, Val::integer(index));
            carried = self.body(frame, op, 0, carried).await?;
            if done % SLICE == 0 || self.is_out_of_work() {
                self.give_way(&frame.strand).await;
            }
        }
        frame.strand.loops.update(|it| it - 1);
        Ok(carried)
    }

    pub(super) async fn repeat(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let mut carried = frame.all(op, &op.operands)?;
        loop {
            carried = self.body(frame, op, 0, carried).await?;
            if matches!(carried.remove(0), Val::Known(Known::Scalar(0))) {
                return Ok(carried);
            }
            carried = self.body(frame, op, 1, carried).await?;
            self.give_way(&frame.strand).await;
        }
    }

    /// Iterations with no AIR in them run one after the other.
    pub(super) async fn parallel(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let rank = op.arguments().len();
        let (bounds, mut totals) =
            (frame.integers(op, &op.operands[..3 * rank])?, frame.all(op, &op.operands[3 * rank..])?);
        let ranges = Vec::from_iter((0..rank).map(|at| [0, 1, 2].map(|list| bounds[list * rank + at])));
        let points = points(op, &ranges)?.into_iter().map(|point| Vec::from_iter(point.into_iter().map(Val::integer)));
        let (mut instances, mut parts) = (Vec::new(), Vec::new());
        for point in points {
            match op.walk().any(Op::takes_tokens) {
                true => instances.push(self.spawn(frame.fork(op), Job::Blocks(&op.regions[0], 0, point, false))),
                false => parts.push(self.body(frame, op, 0, point).await?),
            }
        }
        for instance in instances {
            self.follow(&frame.strand, op, &instance).await;
            parts.extend(instance.results.borrow().clone());
        }
        for (reduce, (at, part)) in
            op.body().last().into_iter().cycle().zip(parts.into_iter().flat_map(|it| it.into_iter().enumerate()))
        {
            totals[at] = self.body(frame, reduce, at, vec![totals[at].clone(), part]).await?.remove(0);
        }
        Ok(totals)
    }

    pub(super) async fn call(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let named = |name| frame.symbols.body().iter().find(|it| it.is("func.func") && it.symbol() == name);
        let callee =
            named(op.string("callee")).map(|it| it.string(MODEL).and_then(|model| named(Some(model))).unwrap_or(it));
        let Some(callee) = callee.filter(|it| it.blocks().next().is_some()) else {
            let name = op.string("callee").unwrap_or_default();
            if !self.trial.is_dry || !op.results.is_empty() {
                return Err(op.unsupported(format!("running `@{name}`, which has no body")));
            }
            // It may only read, so it is taken to write just what is its core's.
            for memref in op.operands.iter().filter(|it| it.memref().is_some_and(|it| it.level == 1)) {
                let (buffer, view) = frame.view(op, Some(memref))?;
                self.touch(&frame.strand, op, &buffer, &view, true)?;
            }
            return Ok(Vec::new());
        };
        if frame.calls == MOST_CALLS {
            return Err(op.unsupported(format!("calls nested over {MOST_CALLS} deep")));
        }
        let (arguments, own) = (frame.all(op, &op.operands)?, std::mem::take(&mut frame.values));
        frame.calls += 1;
        let results = self.body(frame, callee, 0, arguments).await;
        (frame.calls, frame.values) = (frame.calls - 1, own);
        results
    }
}
