//! AIR as a plain sequential program: the same ops in the order of the text, with no tokens.

use loom_model::Error;

use super::facts::Facts;
use super::ops::{EXECUTE, HERD, WAIT};
use crate::tiles::ir::{Builder, Op, Renaming, Scalar, Value};

/// The most ops that unrolling makes.
const MOST_OPS: usize = 2_000_000;

/// Refuses to unroll to so many ops.
pub(crate) fn check_unrolled(op: &Op, count: usize) -> Result<(), Error> {
    if count > MOST_OPS {
        Err(op.unsupported(format!("a program that unrolls to over {MOST_OPS} ops")))
    } else {
        Ok(())
    }
}

/// Takes the tokens out of all that is in `root`. Unless it is `deep`, the bodies of launches, segments and herds keep theirs.
pub(crate) fn drop_tokens(root: &mut Op, deep: bool) {
    let mut renaming = Renaming::default();
    without_tokens(root, deep, &mut renaming);
    root.rename(&renaming);
}

fn without_tokens(op: &mut Op, deep: bool, renaming: &mut Renaming) {
    if op.is_hierarchy() && !deep {
        op.set_dependencies([]);
        return op.results.clear();
    }
    if op.can_carry() {
        op.count_carried(-(op.operands.iter().filter(|it| it.is_token()).count() as i64));
    }
    if op.is("scf.reduce") {
        let mut is_kept = op.operands.iter().map(|it| !it.is_token());
        op.regions.retain(|_| is_kept.next() == Some(true));
    }
    [&mut op.operands, &mut op.results].into_iter().for_each(|values| values.retain(|it| !it.is_token()));
    for block in op.blocks_mut() {
        block.arguments.retain(|it| !it.is_token());
        for mut inner in std::mem::take(&mut block.ops).into_iter().filter(|it| !it.is(WAIT)) {
            without_tokens(&mut inner, deep, renaming);
            if inner.is(EXECUTE) {
                let results = std::mem::take(&mut inner.results);
                let yielded =
                    inline(&mut inner, &mut block.ops).into_iter().map(|it| renaming.get(&it).cloned().unwrap_or(it));
                let yielded = Vec::from_iter(yielded);
                renaming.extend(results.into_iter().zip(yielded));
            } else {
                block.ops.push(inner);
            }
        }
    }
}

/// Moves the ops of its first block to the end of `ops`, and gives what they yield.
pub(crate) fn inline(op: &mut Op, ops: &mut Vec<Op>) -> Vec<Value> {
    let mut body = std::mem::take(&mut op.block_mut().ops);
    let yielded = body.pop_if(|it| it.is_terminator()).map(|it| it.operands).unwrap_or_default();
    ops.extend(body);
    yielded
}

/// Turns launches, segments and parallel loops, which have no tokens, into `scf.for`s.
pub(crate) fn make_sequential(root: &mut Op) {
    root.rewrite(&mut |mut op, ops| {
        if let Some(space) = op.space().filter(|_| !op.is(HERD)) {
            let (loops, renaming) = (
                Vec::from_iter(space.indices.iter().cloned().zip(space.sizes().iter().cloned())),
                space.bindings().collect(),
            );
            op.rename(&renaming);
            let (zero, one, body) = (ops.index(0), ops.index(1), std::mem::take(&mut op.block_mut().ops));
            let nest =
                |body, (index, size)| vec![Op::counting([zero.clone(), size, one.clone()], index, body).placed_as(&op)];
            ops.extend(loops.into_iter().rev().fold(body, nest));
        } else if op.is("scf.parallel") {
            ops.push(nest_of_parallel(op));
        } else {
            ops.push(op);
        }
    });
}

fn nest_of_parallel(mut op: Op) -> Op {
    let (indices, mut body) = (op.arguments().to_vec(), std::mem::take(&mut op.block_mut().ops));
    let (rank, reduce) = (indices.len(), body.pop().unwrap_or_default());
    let fresh = || Vec::from_iter(op.results.iter().map(Value::twin));
    let (mut carried, mut yielded) = (fresh(), Vec::new());
    for ((region, own), total) in reduce.regions.into_iter().zip(reduce.operands).zip(&carried) {
        let mut combiner = Op { regions: vec![region], ..Op::default() };
        combiner.rename(&combiner.arguments().iter().cloned().zip([total.clone(), own]).collect());
        yielded.extend(inline(&mut combiner, &mut body));
    }
    for (at, index) in indices.into_iter().enumerate().rev() {
        let (given, results) =
            if at == 0 { (op.operands[3 * rank..].to_vec(), op.results.clone()) } else { (fresh(), fresh()) };
        let bounds = [0, 1, 2].map(|list| op.operands[list * rank + at].clone());
        body.push(Op::new("scf.yield", std::mem::replace(&mut yielded, results.clone())));
        let arguments = [vec![index], std::mem::replace(&mut carried, given.clone())].concat();
        body = vec![
            Op { results, ..Op::new("scf.for", bounds.into_iter().chain(given)) }
                .around(arguments, body)
                .placed_as(&op),
        ];
    }
    body.remove(0)
}

/// Copies ops with their integer constants folded, the branches that those decide taken, and some loops unrolled.
pub(crate) struct Specialiser<'a> {
    pub(crate) renaming: Renaming,
    pub(crate) facts: Facts,
    unrolls: &'a dyn Fn(&Op) -> bool,
    made: usize,
}

impl<'a> Specialiser<'a> {
    /// `facts` know of the values that the ops take from outside.
    pub(crate) fn new(facts: Facts, unrolls: &'a dyn Fn(&Op) -> bool) -> Self {
        Self { renaming: Renaming::default(), facts, unrolls, made: 0 }
    }

    pub(crate) fn constant(&mut self, original: &Value, value: i64, ops: &mut Vec<Op>) {
        let constant = ops.constant(value, &original.ty().text);
        ops.last().inspect(|op| self.facts.learn(op));
        self.renaming.insert(original.clone(), constant);
    }

    fn renamed(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|it| self.renaming.get(it).unwrap_or(it).clone()).collect()
    }

    /// Gives what they yield, and leaves their terminator out.
    fn splice(&mut self, originals: &[Op], ops: &mut Vec<Op>) -> Result<Vec<Value>, Error> {
        let last = originals.last().filter(|it| it.is_terminator());
        self.copy(&originals[..originals.len() - usize::from(last.is_some())], ops)?;
        Ok(last.map(|it| self.renamed(&it.operands)).unwrap_or_default())
    }

    pub(crate) fn copy(&mut self, originals: &[Op], ops: &mut Vec<Op>) -> Result<(), Error> {
        originals.iter().try_for_each(|op| self.copy_one(op, ops))
    }

    fn copy_one(&mut self, op: &Op, ops: &mut Vec<Op>) -> Result<(), Error> {
        self.made += 1;
        check_unrolled(op, self.made)?;
        let (name, attributes, successors, place) =
            (op.name.clone(), op.attributes.clone(), op.successors.clone(), op.place.clone());
        let (operands, results) = (self.renamed(&op.operands), op.results.iter().map(Value::twin).collect());
        let mut copy = Op { name, operands, results, attributes, regions: Vec::new(), successors, place };
        let condition = copy.operands.first().filter(|_| op.is("scf.if")).and_then(|it| self.facts.constant(it));
        let results = if let Some(condition) = condition {
            self.splice(op.regions[usize::from(condition == 0)].first().map_or(&[], |block| &block.ops), ops)?
        } else if let Some((first, step, count)) =
            self.facts.range(&copy).filter(|it| op.is("scf.for") && (it.2 <= 1 || (self.unrolls)(op)))
        {
            (0..count).try_fold(copy.operands[3..].to_vec(), |carried, iteration| {
                self.constant(&op.arguments()[0], first + iteration * step, ops);
                self.renaming.extend(op.arguments()[1..].iter().cloned().zip(carried));
                self.splice(op.body(), ops)
            })?
        } else {
            copy.regions = op.regions.clone();
            for block in copy.blocks_mut() {
                block
                    .arguments
                    .iter_mut()
                    .for_each(|it| _ = self.renaming.insert(std::mem::replace(it, it.twin()), it.clone()));
            }
            let bodies = Vec::from_iter(copy.blocks_mut().map(|block| std::mem::take(&mut block.ops)));
            self.facts.learn(&copy);
            copy.blocks_mut().zip(bodies).try_for_each(|(block, body)| self.copy(&body, &mut block.ops))?;
            let is_number = |it: &&Value| op.is_pure() && matches!(it.ty().scalar, Some(Scalar::Int(2..)));
            match copy.results.first().filter(is_number).and_then(|it| self.facts.constant(it)) {
                Some(value) => {
                    self.constant(&op.results[0], value, ops);
                    return Ok(());
                }
                None => ops.push(copy),
            }
            ops.last().map(|it| it.results.clone()).unwrap_or_default()
        };
        self.renaming.extend(op.results.iter().cloned().zip(results));
        Ok(())
    }
}
