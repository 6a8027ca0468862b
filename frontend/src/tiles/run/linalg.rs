//! `linalg.generic`, which every named op has become. Its body runs on a whole row of a parallel dimension at a time, which
//! leaves each element's steps in their order.

use std::rc::Rc;

use loom_model::Error;
use loom_syntax::affine::Expression;
use rustc_hash::FxHashMap;

use super::frame::{Frame, View};
use super::machine::Machine;
use crate::tiles::ir::{Op, Value};
use crate::tiles::values::{Arithmetic, Known, Pattern, evaluate};

/// Registers are rows, by number.
enum Step {
    Load(usize, usize),
    Index(usize, usize),
    Apply(usize, Arithmetic, [usize; 3]),
    Store(usize, usize),
}

impl<'m> Machine<'m> {
    pub(super) async fn generic(&self, frame: &mut Frame<'m>, op: &'m Op) -> Result<(), Error> {
        self.redeem(frame, op, op.body().iter().flat_map(|it| &it.operands)).await;
        self.give_way(&frame.strand).await;
        let odd = || op.unsupported("a linalg op that is not on memrefs, or whose maps are not linear");
        let (sizes, walks) = walks(frame, op)?.ok_or_else(odd)?;
        let yielded = op.body().last().map_or(&[][..], |it| &it.operands);
        let inputs = op.operands.len() - yielded.len();
        self.touch_operands(frame, op, &walks, inputs)?;
        let points = Pattern::dense(&sizes).len();
        frame.compute(points as u64);
        if self.trial.is_dry || points == 0 {
            return Ok(());
        }

        let is_aliased = |(out, walk): &View| walks.iter().flatten().any(|it| Rc::ptr_eq(&it.0, out) && it.1 != *walk);
        let is_apart =
            |at: usize| walks[inputs..].iter().flatten().all(|it| it.1.dimensions[at].1 != 0 && !is_aliased(it));
        let kinds = op.get("iterator_types").and_then(|it| it.items()).unwrap_or_default();
        let across = (0..sizes.len())
            .rfind(|&at| kinds.get(at).is_some_and(|it| it.text().contains("parallel")) && is_apart(at));
        let (steps, mut rows) = compile(frame, op, &walks, across.map_or(1, |at| sizes[at] as usize))?;
        let mut point = vec![0; sizes.len()];
        for done in 0_u64.. {
            steps
                .iter()
                .try_for_each(|step| run(step, &mut rows, &walks, &point, across))
                .ok_or_else(|| op.invalid("the op divides by zero"))?;
            let Some(at) = (0..sizes.len()).rfind(|&at| Some(at) != across && point[at] + 1 < sizes[at]) else { break };
            point[at] += 1;
            point[at + 1..].fill(0);
            if done % (1 << 16) == 1 << 15 && self.is_spent() {
                self.give_way(&frame.strand).await;
            }
        }
        Ok(())
    }

    /// Notes all that the op reads, and then all that it writes, which is what follows its `inputs`.
    fn touch_operands(
        &self,
        frame: &Frame<'m>,
        op: &'m Op,
        walks: &[Option<View>],
        inputs: usize,
    ) -> Result<(), Error> {
        let is_read = |at: usize| op.body().iter().any(|it| it.operands.contains(&op.arguments()[at]));
        let reads = (0..walks.len()).filter(|&at| is_read(at)).map(|at| (at, false));
        for (at, writes) in reads.chain((inputs..walks.len()).map(|at| (at, true))) {
            let Some((buffer, walk)) = &walks[at] else { continue };
            let dimensions = walk.dimensions.iter().copied().filter(|it| it.1 != 0 || it.0 == 0).collect();
            self.touch(&frame.strand, op, buffer, &Pattern { offset: walk.offset, dimensions }.simplified(), writes)?;
        }
        Ok(())
    }
}

/// The size of each loop, and for each memref the walk that the loops make through it.
#[expect(clippy::type_complexity)]
fn walks(frame: &Frame, op: &Op) -> Result<Option<(Vec<i64>, Vec<Option<View>>)>, Error> {
    let views = op
        .operands
        .iter()
        .map(|it| it.memref().map(|_| frame.view(op, Some(it))).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    let planned = || {
        let maps = op.get("indexing_maps")?.items()?.iter().map(|it| it.affine()).collect::<Option<Vec<_>>>()?;
        let (rank, indexed) = (maps.first().filter(|_| op.results.is_empty())?.variables, || maps.iter().zip(&views));
        let extents =
            || indexed().filter_map(|(map, view)| Some(map.results.iter().zip(&view.as_ref()?.1.dimensions))).flatten();
        let sizes = (0..rank)
            .map(|at| extents().find(|it| *it.0 == Expression::Variable(at)).map(|it| it.1.0))
            .collect::<Option<Vec<_>>>()?;
        let walk = |map: &loom_syntax::affine::Affine, (buffer, view): &View| {
            let stride = |at: usize| {
                let steps = Vec::from_iter((0..rank).map(|other| i64::from(other == at)));
                let slopes = map.results.iter().map(|it| it.slope(&steps, &[])).collect::<Option<Vec<_>>>()?;
                Some((sizes[at], view.address(&slopes).wrapping_sub(view.offset)))
            };
            let (offset, dimensions) =
                (view.address(&map.apply(&vec![0; rank])?), (0..rank).map(stride).collect::<Option<_>>()?);
            Some((Rc::clone(buffer), Pattern { offset, dimensions }))
        };
        let walks = indexed()
            .map(|(map, view)| view.as_ref().map_or(Some(None), |view| walk(map, view).map(Some)))
            .collect::<Option<_>>()?;
        Some((sizes, walks))
    };
    Ok(planned())
}

/// The steps of the body, and the rows with the constants in them.
fn compile(frame: &Frame, op: &Op, walks: &[Option<View>], width: usize) -> Result<(Vec<Step>, Vec<Vec<u64>>), Error> {
    let (mut steps, mut rows, mut numbers) = (Vec::new(), Vec::new(), FxHashMap::<&Value, usize>::default());
    let scalar = |value: &Value| Ok::<_, Error>(frame.integers(op, std::slice::from_ref(value))?[0] as u64);
    let mut add = |constant: u64| {
        rows.push(vec![constant; width]);
        rows.len() - 1
    };
    for (at, argument) in op.arguments().iter().enumerate().filter(|it| op.uses(it.1)) {
        let row = add(if walks[at].is_some() { 0 } else { scalar(&op.operands[at])? });
        steps.extend(walks[at].as_ref().map(|_| Step::Load(row, at)));
        numbers.insert(argument, row);
    }
    for inner in op.body() {
        let operands =
            inner.operands.iter().map(|it| numbers.get(it).copied().map_or_else(|| scalar(it).map(&mut add), Ok));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let constant = inner.is("arith.constant").then(|| evaluate::<()>(inner, &[])).transpose()?;
        let row = add(constant.as_ref().and_then(Known::integer).unwrap_or(0) as u64);
        match (inner.name.as_str(), Arithmetic::of(inner)) {
            ("arith.constant", _) => {}
            ("linalg.yield", _) => {
                steps.extend(operands.iter().zip(walks.len() - operands.len()..).map(|(&row, at)| Step::Store(row, at)))
            }
            ("linalg.index", _) => steps.push(Step::Index(row, inner.integer("dim").unwrap_or(0) as usize)),
            (_, Some(arithmetic)) => {
                steps.push(Step::Apply(row, arithmetic, [0, 1, 2].map(|at| operands[at.min(operands.len() - 1)])))
            }
            (name, None) => return Err(inner.unsupported(format!("the op `{name}` in a linalg op"))),
        }
        numbers.extend(inner.results.first().map(|result| (result, row)));
    }
    Ok((steps, rows))
}

/// None if it divides by zero.
fn run(step: &Step, rows: &mut [Vec<u64>], walks: &[Option<View>], point: &[i64], across: Option<usize>) -> Option<()> {
    match *step {
        Step::Load(row, operand) | Step::Store(row, operand) => {
            let (buffer, walk) = walks[operand].as_ref()?;
            let (data, start, stride) =
                (&mut buffer.data()[..], walk.address(point), across.map_or(0, |at| walk.dimensions[at].1));
            let cells = (0..).map(|lane| (start + lane * stride) as usize).zip(&mut rows[row]);
            match step {
                Step::Load(..) => cells.for_each(|(at, cell)| *cell = data[at]),
                _ => cells.for_each(|(at, cell)| data[at] = *cell),
            }
        }
        Step::Index(row, at) => (0..)
            .zip(&mut rows[row])
            .for_each(|(lane, cell)| *cell = if Some(at) == across { lane } else { point[at] as u64 }),
        Step::Apply(row, arithmetic, operands) => {
            let (earlier, later) = rows.split_at_mut(row);
            let [a, b, c] = operands.map(|it| &earlier[it]);
            for (cell, ((&a, &b), &c)) in later[0].iter_mut().zip(a.iter().zip(b).zip(c)) {
                *cell = arithmetic.apply([a, b, c])?;
            }
        }
    }
    Some(())
}
