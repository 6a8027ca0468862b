//! Double buffering. One pass labels the loops and the buffers, and the other gives each of those buffers a twin.

use loom_model::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependency::{Orderer, tokens};
use crate::tiles::air::effects::{Effect, touches};
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Access, EXECUTE, HERD, WAIT};
use crate::tiles::air::plain::{drop_tokens, inline};
use crate::tiles::air::tokens::join;
use crate::tiles::ir::{Builder, Op, Renaming, TOKEN, Value};

const UNROLL: &str = "unroll";
const DOUBLED: &str = "hoist_alloc";

/// The op, or the ops that it executes.
fn unwrapped(op: &Op) -> &[Op] {
    if op.is(EXECUTE) { op.body() } else { std::slice::from_ref(op) }
}

fn allocations(ops: &[Op]) -> impl Iterator<Item = &Op> {
    ops.iter().flat_map(unwrapped).filter(|op| op.is("memref.alloc") && op.operands.is_empty())
}

fn is_housekeeping(op: &Op) -> bool {
    op.is("memref.alloc") || op.is("memref.dealloc")
}

struct Labeller<'m> {
    facts: Facts,
    omitted: Option<u8>,
    chosen: FxHashSet<*const Op>,
    remarks: &'m mut Vec<Error>,
}

/// Labels each innermost loop that has buffers to double, and says why not wherever one that transfers has none.
pub(crate) fn label(module: &mut Op, omitted: Option<u8>, remarks: &mut Vec<Error>) {
    let mut labeller = Labeller { facts: Facts::of(module), omitted, chosen: FxHashSet::default(), remarks };
    labeller.visit(module, None);
    module.walk_mut(&mut |op| match (labeller.chosen.contains(&std::ptr::from_ref(op)), op.is("scf.for")) {
        (true, true) => op.set(UNROLL, "2 : i32"),
        (true, false) => op.set(DOUBLED, "true"),
        (false, _) => {}
    });
}

impl Labeller<'_> {
    /// Says whether a loop in the op has buffers of its own, doubled or not, which rules out the loops around it.
    fn visit(&mut self, op: &Op, herd: Option<&Op>) -> bool {
        let (herd, mut has_any) = (if op.is(HERD) { Some(op) } else { herd }, false);
        for ops in op.blocks().map(|block| &block.ops) {
            for inner in ops {
                has_any |= self.visit(inner, herd) || inner.is("scf.for") && self.consider(inner, ops, herd);
            }
        }
        has_any && !op.is(HERD)
    }

    fn consider(&mut self, repeated: &Op, around: &[Op], herd: Option<&Op>) -> bool {
        let is_meant =
            |op: &&Op| op.results[0].memref().is_some_and(|it| it.level < 3 && Some(it.level) != self.omitted);
        let users = |ops: &[Op], buffer: &Value| {
            let real =
                ops.iter().flat_map(unwrapped).filter(|op| !is_housekeeping(op) && touches(op, buffer, &self.facts));
            Vec::from_iter(real.cloned())
        };
        let (mut doubled, mut refusals) = (Vec::new(), Vec::new());
        for (allocation, is_inside) in
            allocations(repeated.body()).map(|it| (it, true)).chain(allocations(around).map(|it| (it, false)))
        {
            let (buffer, line) = (&allocation.results[0], allocation.line());
            let inside = users(repeated.body(), buffer);
            let is_moved = inside.iter().any(|op| op.walk().any(Op::is_transfer));
            let cause = match inside.first() {
                _ if !is_meant(&allocation) || !is_inside && !is_moved => continue,
                _ if !is_inside && users(around, buffer).len() > 1 => "it is used outside the loop too",
                _ if !is_inside && self.has_view(around, buffer) => "a view of it is made outside the loop",
                Some(first) if !self.may_begin_with(first, buffer, is_inside) => {
                    "an iteration may read what the one before left in it"
                }
                _ => {
                    doubled.push(std::ptr::from_ref(allocation));
                    continue;
                }
            };
            refusals.push((
                is_inside,
                repeated.invalid(format!("the buffer of line {line} is not doubled in this loop: {cause}")),
            ));
        }
        let shared = herd
            .and_then(Op::space)
            .map_or(&[][..], |space| space.inside)
            .iter()
            .filter(|it| it.memref().is_some_and(|it| it.level == 1));
        let is_shared = shared
            .filter_map(|it| self.facts.root(it))
            .any(|root| repeated.walk().any(|op| op.is("func.call") && touches(op, root, &self.facts)));
        let (has_own, is_unsafe) =
            (allocations(repeated.body()).any(|it| is_meant(&it)), refusals.iter().any(|it| it.0));
        self.remarks.extend(refusals.into_iter().map(|it| it.1));
        if is_shared && !doubled.is_empty() {
            self.remarks.push(
                repeated.invalid("no buffer is doubled in this loop: a call in it works on L1 that the herd shares"),
            );
        } else if !doubled.is_empty() && !is_unsafe {
            self.chosen.extend(doubled.into_iter().chain([std::ptr::from_ref(repeated)]));
            return true;
        }
        has_own
    }

    fn has_view(&self, ops: &[Op], buffer: &Value) -> bool {
        let views = ops.iter().flat_map(unwrapped).filter(|op| !is_housekeeping(op)).flat_map(|op| &op.results);
        views.into_iter().any(|it| self.facts.root(it) == Some(buffer))
    }

    /// A buffer from outside the loop has to be overwritten whole. A new one only has to be filled before a call sees it.
    fn may_begin_with(&self, first: &Op, buffer: &Value, is_new: bool) -> bool {
        let written = first
            .transfer()
            .and_then(|it| self.facts.pattern(&it.target.filter(|it| self.facts.root(&it.memref) == Some(buffer))?));
        let filled = first
            .operands
            .last()
            .filter(|_| first.is("linalg.fill"))
            .and_then(|it| self.facts.pattern(&Access::whole(it.clone())));
        let whole = buffer.elements().map(|count| (0, count - 1));
        is_new && !first.is("func.call")
            || written.or(filled).is_some_and(|it| Some(it.span()) == whole && it.len() == it.span().1 + 1)
    }
}

/// Unrolls each labelled loop twice, with a buffer for each half, and lets an op wait only for what it conflicts with.
pub(crate) fn transform(module: &mut Op, remarks: &mut Vec<Error>) {
    let (mut facts, mut renaming) = (Facts::of(module), Renaming::default());
    let flagged = module.walk().filter(|op| op.is("memref.alloc") && op.get(DOUBLED).is_some());
    let flagged = FxHashMap::from_iter(flagged.map(|op| (op.results[0].clone(), op.clone())));
    module.rewrite(&mut |mut op, ops| {
        if !op.is("scf.for") || op.integer(UNROLL).is_none() {
            ops.push(op);
        } else if let Some(range) = facts.range(&op) {
            op.rename(&renaming);
            doubled(op, range, &flagged, &mut facts, &mut renaming, ops);
        } else {
            remarks.push(op.invalid("no buffer is doubled in this loop: its bounds are not constants"));
            ops.push(op);
        }
    });
    module.rename(&renaming);
    module.walk_mut(&mut |op| _ = op.take(DOUBLED));
}

fn doubled(
    mut op: Op,
    range: (i64, i64, i64),
    flagged: &FxHashMap<Value, Op>,
    facts: &mut Facts,
    renaming: &mut Renaming,
    ops: &mut Vec<Op>,
) {
    let entry = op.tokens_taken();
    let exits = Vec::from_iter(op.results.iter().filter(|it| it.is_token()).cloned());
    drop_tokens(&mut op, false);
    op.take(UNROLL);
    let is_flagged = |value: &Value| facts.root(value).is_some_and(|root| flagged.contains_key(root));
    let hoisted = Vec::from_iter(
        op.block_mut()
            .ops
            .extract_if(.., |it| is_housekeeping(it) && it.results.iter().chain(&it.operands).any(is_flagged)),
    );
    let mut new = Vec::from_iter(hoisted.into_iter().filter(|it| it.is("memref.alloc")));
    let (mut owned, mut twins) = (Vec::from_iter(new.iter().map(|it| it.results[0].clone())), Renaming::default());
    for buffer in op.captures().into_iter().filter(is_flagged) {
        let allocation =
            facts.root(&buffer).map(|root| &flagged[root]).filter(|it| it.results[0].ty().text == buffer.ty().text);
        let is_the_loops = owned.contains(&buffer) || ops.iter().any(|it| it.results.contains(&buffer));
        twins.extend(
            allocation.filter(|_| is_the_loops).map(|it| (buffer, new.add(it.copied(&mut Renaming::default())))),
        );
        owned.extend(new.last().map(|it| it.results[0].clone()).filter(|it| !owned.contains(it)));
    }

    unroll_twice(op, range, twins, renaming, &mut new);
    new.extend(owned.into_iter().map(|buffer| Op::new("memref.dealloc", [buffer])));

    new.iter().for_each(|op| facts.learn(op));
    let mut pending = vec![(Effect::ANY, join(entry, TOKEN, ops))];
    Orderer { facts, overlaps_iterations: true }.order(&mut new, &mut pending);
    ops.extend(new);
    match exits.is_empty() {
        true => ops.push(Op::new(WAIT, tokens(&pending))),
        false => renaming.extend(exits.into_iter().zip(std::iter::repeat(join(tokens(&pending), TOKEN, ops)))),
    }
}

/// The second half of the body works on the `twins`. An odd iteration follows the loop.
fn unroll_twice(
    mut op: Op,
    (first, step, count): (i64, i64, i64),
    twins: Renaming,
    renaming: &mut Renaming,
    new: &mut Vec<Op>,
) {
    // One more iteration of the body, with what it yields.
    let original = op.clone();
    let again = |mut names: Renaming, index: Value, carried: Vec<Value>, ops: &mut Vec<Op>| {
        let mut copy = original.copied(&mut Renaming::default());
        names.extend(copy.arguments().iter().cloned().zip([index].into_iter().chain(carried)));
        copy.rename(&names);
        inline(&mut copy, ops)
    };
    let (index, body) = (op.arguments()[0].clone(), &mut op.block_mut().ops);
    let halfway = body.pop().map(|it| it.operands).unwrap_or_default();
    let offset = body.constant(step, &index.ty().text);
    let next = body.add(Op::new("arith.addi", [index.clone(), offset]).giving(&index.ty().text));
    let yielded = again(twins, next, halfway, body);
    body.push(Op::new("scf.yield", yielded));
    let [end, stride] = [first + count / 2 * 2 * step, 2 * step].map(|it| new.constant(it, &index.ty().text));
    (op.operands[1], op.operands[2]) = (end.clone(), stride);
    let results = op.results.clone();
    if count % 2 == 1 {
        op.results = results.iter().map(Value::twin).collect();
        let carried = op.results.clone();
        new.push(op);
        renaming.extend(results.into_iter().zip(again(Renaming::default(), end, carried, new)));
    } else {
        new.push(op);
    }
}
