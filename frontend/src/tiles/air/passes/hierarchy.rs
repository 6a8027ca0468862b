//! From parallel loops to launches, segments and herds.

use loom_model::{Error, free_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::repair::isolate;
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Access, GET, HERD, LAUNCH, Number, PUT, SEGMENT, Transfer};
use crate::tiles::air::plain::inline;
use crate::tiles::ir::{Builder, Op, Renaming, Value};

const PARALLEL: &str = "scf.parallel";

#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    /// The op that loops become.
    pub(crate) target: &'static str,
    /// How many parallel loops are around those that are meant. None means the innermost.
    pub(crate) depth: Option<usize>,
    /// Whether a loop's first dimension is a herd's y.
    pub(crate) is_transposed: bool,
    /// Whether the body of a launch is put in a segment.
    pub(crate) has_segment: bool,
}

struct Converter<'a> {
    conversion: &'a Conversion,
    facts: Facts,
    symbols: FxHashSet<String>,
    /// The herds that work on one buffer in L1 are the same cores.
    herds: FxHashMap<Value, String>,
    libraries: FxHashMap<String, String>,
    channels: Vec<Op>,
    renaming: Renaming,
}

pub(crate) fn convert(module: &mut Op, conversion: &Conversion) -> Result<(), Error> {
    let symbols = module.walk().filter_map(Op::symbol).map(Into::into).collect();
    let libraries =
        module.body().iter().filter_map(|op| Some((op.symbol()?.into(), op.string("link_with")?.into()))).collect();
    let (facts, (herds, channels, renaming)) = (Facts::of(module), Default::default());
    let mut converter = Converter { conversion, facts, symbols, herds, libraries, channels, renaming };
    converter.visit(module, 0)?;
    module.block_mut().ops.splice(..0, converter.channels);
    module.rename(&converter.renaming);
    isolate(module);
    Ok(())
}

/// Puts each herd that is in no launch into one, and perhaps into a segment.
pub(crate) fn insert_launches(op: &mut Op, has_segment: bool) {
    for inner in op.children_mut() {
        if inner.is(HERD) {
            let (tokens, results) = (inner.dependencies().to_vec(), std::mem::take(&mut inner.results));
            inner.set_dependencies([]);
            let around =
                |name, op: Op| Op { place: op.place.clone(), ..Op::hierarchy(name, Vec::new(), Vec::new(), vec![op]) };
            let body = if has_segment { around(SEGMENT, std::mem::take(inner)) } else { std::mem::take(inner) };
            *inner = Op { results, ..around(LAUNCH, body) };
            inner.set_dependencies(tokens);
        } else if !inner.is_hierarchy() {
            insert_launches(inner, has_segment);
        }
    }
}

impl Converter<'_> {
    fn fresh(&mut self, stem: &str) -> String {
        (0..)
            .map(|number| format!("{stem}_{number}"))
            .find(|name| self.symbols.insert(name.clone()))
            .unwrap_or_default()
    }

    fn visit(&mut self, op: &mut Op, depth: usize) -> Result<(), Error> {
        let Conversion { target, depth: wanted, .. } = *self.conversion;
        let rank = |name: &str| [LAUNCH, SEGMENT, HERD].iter().position(|it| *it == name);
        for block in op.blocks_mut() {
            for mut inner in std::mem::take(&mut block.ops) {
                let is_innermost = || !inner.walk().skip(1).any(|it| it.is(PARALLEL));
                let fits = || inner.walk().filter_map(|it| rank(&it.name)).all(|own| Some(own) > rank(target));
                if inner.is(PARALLEL) && wanted.map_or_else(is_innermost, |it| it == depth) && fits() {
                    self.convert(inner, &mut block.ops)?;
                    continue;
                } else if rank(&inner.name) < rank(target) {
                    let depth = depth + usize::from(inner.is(PARALLEL));
                    self.visit(&mut inner, depth)?;
                }
                block.ops.push(inner);
            }
        }
        Ok(())
    }

    /// Each dimension's first index, step and count.
    fn ranges(&self, op: &Op) -> Result<Vec<[i64; 3]>, Error> {
        let rank = op.arguments().len();
        let range = |at: usize| {
            let [first, end, step] = [(0, "lower bound"), (1, "upper bound"), (2, "step")].map(|(list, noun)| {
                let constant = self.facts.constant(&op.operands[list * rank + at]);
                constant.ok_or_else(|| {
                    op.invalid(format!(
                        "an `{}` has a fixed size, and this loop's {noun} is no constant",
                        self.conversion.target
                    ))
                })
            });
            let (first, end, step) = (first?, end?, step?);
            let is_even = step > 0 && end > first && end.saturating_sub(first) % step == 0;
            let uneven = || op.invalid(format!("steps of {step} do not go evenly from {first} to {end}"));
            is_even.then(|| [first, step, end.saturating_sub(first) / step]).ok_or_else(uneven)
        };
        (0..rank).map(range).collect()
    }

    /// Those that a loop takes from outside.
    fn buffers_in_l1(&self, op: &Op) -> Vec<Value> {
        let taken = op.captures().into_iter().filter(|it| it.memref().is_some_and(|it| it.level == 1));
        taken.filter_map(|it| self.facts.root(&it).cloned()).collect()
    }

    /// That of the first function with one that a loop calls.
    fn library(&self, op: &Op) -> Option<String> {
        op.walk().find_map(|it| self.libraries.get(it.string("callee")?)).cloned()
    }

    fn convert(&mut self, mut op: Op, ops: &mut Vec<Op>) -> Result<(), Error> {
        let (Conversion { target, is_transposed, has_segment, .. }, ranges) = (*self.conversion, self.ranges(&op)?);
        let (counters, outer) =
            (op.arguments().to_vec(), if target == HERD { ranges.len().saturating_sub(2) } else { 0 });
        let (mut body, mut renaming, mut axes) = (Vec::new(), Renaming::default(), Vec::new());
        for (counter, &[first, step, count]) in counters.iter().zip(&ranges).skip(outer) {
            let index = Value::new("index");
            let own = if (first, step) == (0, 1) {
                index.clone()
            } else {
                body.affine(&format!("d0 * {step} + {first}"), vec![index.clone()])
            };
            renaming.insert(counter.clone(), own);
            axes.push((index, count));
        }
        op.rename(&renaming);
        let (buffers, library) = (self.buffers_in_l1(&op), self.library(&op));
        let reduce = op.block_mut().ops.pop().unwrap_or_default();
        body.append(&mut op.block_mut().ops);
        match (&op.results[..], &axes[..]) {
            ([], _) => {}
            ([total], [axis]) if target == HERD && total.memref().is_some() => {
                self.reduce_along(&op, reduce, axis, &mut body)
            }
            _ => {
                return Err(op.unsupported(
                    "a parallel loop that reduces, but for one of a memref along one dimension of a herd",
                ));
            }
        }
        if target == HERD {
            axes.resize_with(2, || (Value::new("index"), 1));
            axes.rotate_left(is_transposed.into());
        } else if has_segment && !body.iter().any(|it| it.walk().any(|it| it.is(SEGMENT))) {
            body = vec![
                Op::hierarchy(SEGMENT, Vec::new(), Vec::new(), body)
                    .with_string("sym_name", &self.fresh("segment"))
                    .placed_as(&op),
            ];
        }
        let (indices, sizes) = axes.into_iter().map(|(index, count)| (index, ops.index(count))).unzip();
        let mut new = Op::hierarchy(target, indices, sizes, body).placed_as(&op);
        if target != LAUNCH {
            let known = buffers.iter().filter(|_| target == HERD).find_map(|it| self.herds.get(it).cloned());
            let name = known.unwrap_or_else(|| self.fresh(target.trim_start_matches("air.")));
            self.herds.extend(buffers.into_iter().map(|buffer| (buffer, name.clone())));
            new = new.with_string("sym_name", &name);
            new = new.with_some(library.filter(|_| target == HERD), |op, it| op.with_string("link_with", &it));
        }
        if outer > 0 {
            let bounds = op.operands.chunks(ranges.len()).flat_map(|list| list[..outer].to_vec());
            let kept = Op::new(PARALLEL, bounds)
                .with_array("operandSegmentSizes", "i32", [outer, outer, outer, 0])
                .placed_as(&op);
            new = kept.around(counters[..outer].into(), vec![new, Op::new("scf.reduce", [])]);
        }
        ops.push(new);
        Ok(())
    }

    /// Each core takes the total so far from the one before, adds its own part, and hands it on. It begins and ends in the loop's `init`.
    fn reduce_along(&mut self, op: &Op, mut reduce: Op, (index, count): &(Value, i64), body: &mut Vec<Op>) {
        let (name, init) = (free_name("partial", "_", |it| self.symbols.insert(it.clone())), op.operands[3].clone());
        let declaration =
            Op::new("air.channel", []).with_string("sym_name", &name).with("size", format_args!("[{count}]"));
        self.channels.push(declaration.with_string("channel_type", "npu_cascade").placed_as(op));
        self.renaming.insert(op.results[0].clone(), init.clone());
        let branch = |at: i64, there: Op, elsewhere: Op, body: &mut Vec<Op>| {
            let edge = body.index(at);
            let is_there =
                body.add(Op::new("arith.cmpi", [index.clone(), edge]).with("predicate", "0 : i64").giving("i1"));
            let arms = [there, elsewhere].map(|it| vec![it.placed_as(op), Op::new("scf.yield", [])]);
            body.push(arms.into_iter().fold(Op::new("scf.if", [is_there]), |op, arm| op.around(Vec::new(), arm)));
        };
        let so_far = body.add(
            Op::new("memref.alloc", [])
                .with_array("operandSegmentSizes", "i32", [0, 0])
                .giving(&init.ty().text)
                .placed_as(op),
        );
        let (channel, whole) = (
            |lane: Value| Some((name.clone(), vec![Number::Given(lane)])),
            |it: &Value| Some(Access::whole(it.clone())),
        );
        let before = channel(body.affine("d0 - 1", vec![index.clone()]));
        let get = Op::new(GET, []).transferring(&Transfer { channel: before, source: None, target: whole(&so_far) });
        branch(0, Op::new("memref.copy", [init.clone(), so_far.clone()]), get, body);
        reduce.rename(&reduce.arguments().iter().cloned().zip([so_far.clone(), reduce.operands[0].clone()]).collect());
        let total = inline(&mut reduce, body).remove(0);
        let put = Op::new(PUT, []).transferring(&Transfer {
            channel: channel(index.clone()),
            source: whole(&total),
            target: None,
        });
        branch(count - 1, Op::new("memref.copy", [total, init]), put, body);
        body.push(Op::new("memref.dealloc", [so_far]));
    }
}
