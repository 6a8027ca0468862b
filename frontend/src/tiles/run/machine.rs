//! Stepping through ops: control, tokens, the hierarchy, and single loads and stores.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;

use loom_model::Error;
use rustc_hash::FxHashMap;

use super::Trial;
use super::channels::Queues;
use super::device::{Device, HostTransfer, Lock, Station};
use super::memory::{Buffer, Findings, History};
use super::strand::{Scheduler, Stamp, Strand, Wait};
use crate::tiles::air::ops::{EXECUTE, HERD, LAUNCH};
use crate::tiles::air::passes::calls::MODEL;
use crate::tiles::ir::{Block, Op, Value};
use crate::tiles::values::{Known, Pattern, evaluate};

const MOST_CALLS: usize = 64;
const MOST_INSTANCES: i64 = 1 << 20;
/// A strand gives way after so many iterations of a loop, which is when a limit can end the run.
const SLICE: usize = 1 << 12;

pub(super) type View = (Rc<Buffer>, Pattern);
pub(super) type Outcome<'m> = Result<Vec<Val<'m>>, Error>;

#[derive(Clone)]
pub(super) enum Val<'m> {
    Known(Known<Rc<Buffer>>),
    Token(Rc<Strand<'m>>),
    /// A result of an `air.execute`.
    Promised(Rc<Strand<'m>>, usize),
    Tile([i64; 2]),
    Lock(Rc<Lock<'m>>),
}

/// A herd's name, or else the herd itself; and a place in it.
type CoreName<'m> = (Result<&'m str, *const Op>, Vec<i64>);

pub(super) struct Machine<'m> {
    pub(super) trial: &'m Trial,
    pub(super) scheduler: RefCell<Scheduler<'m>>,
    pub(super) history: RefCell<History<'m>>,
    pub(super) findings: RefCell<Findings>,
    pub(super) queues: RefCell<Queues<'m>>,
    pub(super) device: RefCell<Device<'m>>,
    /// When each core of each herd is next free.
    cores: RefCell<FxHashMap<CoreName<'m>, Rc<Cell<u64>>>>,
    work: Cell<u64>,
}

/// What one strand works with.
pub(super) struct Frame<'m> {
    pub(super) strand: Rc<Strand<'m>>,
    pub(super) values: FxHashMap<&'m Value, Val<'m>>,
    /// The op whose symbols it sees.
    pub(super) symbols: &'m Op,
    /// The strands that its scope has to wait for at its end.
    pub(super) children: Rc<RefCell<Vec<Rc<Strand<'m>>>>>,
    pub(super) core: Option<Rc<Cell<u64>>>,
    pub(super) station: Station,
    calls: usize,
}

pub(super) enum Job<'m> {
    Function(&'m Op, Vec<Val<'m>>),
    /// An asynchronous op.
    Op(&'m Op),
    /// Its waiting alone.
    Wait(&'m Op),
    /// From one block of a region on, and whether that is a scope.
    Blocks(&'m [Block], usize, Vec<Val<'m>>, bool),
    Host(HostTransfer<'m>),
    /// From one object FIFO to another.
    Link(&'m Op),
}

impl Val<'_> {
    pub(super) fn integer(value: i64) -> Self {
        Self::Known(Known::Scalar(value as u64))
    }
}

impl<'m> Frame<'m> {
    pub(super) fn root(symbols: &'m Op, op: &'m Op) -> Self {
        let (values, children, core, station, calls) = Default::default();
        Self { strand: Strand::new(op, Stamp::default()), values, symbols, children, core, station, calls }
    }

    /// For a new strand, which comes after all that this one has done, and has the values that `op` uses.
    pub(super) fn fork(&self, op: &'m Op) -> Self {
        let inner = op.walk().take(if op.is_hierarchy() { 1 } else { usize::MAX });
        let values =
            inner.flat_map(|op| &op.operands).filter_map(|it| Some((it, self.values.get(it)?.clone()))).collect();
        let (strand, children, core) =
            (Strand::new(op, self.strand.publish()), Rc::clone(&self.children), self.core.clone());
        Self { strand, values, children, core, ..*self }
    }

    pub(super) fn value(&self, op: &Op, value: &Value) -> Result<&Val<'m>, Error> {
        self.values.get(value).ok_or_else(|| op.invalid(format!("`{}` uses a value before it is defined", op.name)))
    }

    pub(super) fn all(&self, op: &Op, values: &[Value]) -> Outcome<'m> {
        values.iter().map(|it| self.value(op, it).cloned()).collect()
    }

    pub(super) fn known(&self, op: &Op, value: &Value) -> Result<&Known<Rc<Buffer>>, Error> {
        let Val::Known(known) = self.value(op, value)? else {
            return Err(op.invalid(format!("`{}` takes numbers and memrefs", op.name)));
        };
        Ok(known)
    }

    pub(super) fn integers(&self, op: &Op, values: &[Value]) -> Result<Vec<i64>, Error> {
        let integer =
            |it| self.known(op, it)?.integer().ok_or_else(|| op.invalid(format!("`{}` takes a number here", op.name)));
        values.iter().map(integer).collect()
    }

    pub(super) fn view(&self, op: &Op, value: Option<&Value>) -> Result<View, Error> {
        match value.map(|it| self.known(op, it)).transpose()? {
            Some(Known::View(buffer, view)) => Ok((Rc::clone(buffer), view.clone())),
            _ => Err(op.invalid(format!("`{}` takes a memref here", op.name))),
        }
    }

    pub(super) fn bind(&mut self, names: &'m [Value], values: Vec<Val<'m>>) {
        self.values.extend(names.iter().zip(values));
    }

    /// A core does one thing at a time.
    pub(super) fn compute(&self, cycles: u64) {
        let start = self.core.as_ref().map_or(0, |it| it.get()).max(self.strand.time());
        self.strand.stamp.borrow_mut().time = start + cycles;
        self.core.iter().for_each(|it| it.set(start + cycles));
    }
}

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
    pub(super) fn new(trial: &'m Trial) -> Self {
        let (history, findings, queues, device, cores, work) = Default::default();
        Self { trial, scheduler: Scheduler::new(trial.shuffle).into(), history, findings, queues, device, cores, work }
    }

    pub(super) fn charge(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    pub(super) fn is_spent(&self) -> bool {
        self.trial.work.is_some_and(|limit| self.work.get() > limit) || self.trial.stop.is_due()
    }

    /// Starts a strand that the frame's scope waits for.
    pub(super) fn start(&self, frame: &Frame<'m>, child: Frame<'m>, job: Job<'m>) -> Rc<Strand<'m>> {
        let strand = self.spawn(child, job);
        frame.children.borrow_mut().push(Rc::clone(&strand));
        strand
    }

    pub(super) async fn work(&self, mut frame: Frame<'m>, job: Job<'m>) -> Outcome<'m> {
        let (frame, is_scope) = (&mut frame, !matches!(job, Job::Blocks(.., false)));
        frame.children = if is_scope { Rc::default() } else { Rc::clone(&frame.children) };
        let results = match job {
            Job::Function(function, arguments) => {
                frame.symbols.is("aie.device").then(|| self.load(frame, frame.symbols)).transpose()?;
                self.blocks(frame, &function.regions[0], 0, arguments).await?
            }
            Job::Op(op) => self.perform(frame, op).await?,
            Job::Wait(op) => self.wait(frame, op).await.map(|()| Vec::new())?,
            Job::Blocks(blocks, first, arguments, _) => self.blocks(frame, blocks, first, arguments).await?,
            Job::Host(transfer) => self.transfer_for_host(frame, transfer).await.map(|()| Vec::new())?,
            Job::Link(op) => self.forward(frame, op).await?,
        };
        while let Some(child) = is_scope.then(|| frame.children.borrow_mut().pop()).flatten() {
            self.outlast(&frame.strand, frame.strand.op, Wait::Child(Rc::clone(&child))).await;
            frame.strand.absorb(&child.stamp.borrow());
        }
        Ok(results)
    }

    /// Gives what the last block yields.
    fn blocks<'a>(
        &'a self,
        frame: &'a mut Frame<'m>,
        blocks: &'m [Block],
        mut next: usize,
        mut arguments: Vec<Val<'m>>,
    ) -> Pin<Box<dyn Future<Output = Outcome<'m>> + 'a>> {
        Box::pin(async move {
            'blocks: while let Some(block) = blocks.get(next) {
                frame.bind(&block.arguments, std::mem::take(&mut arguments));
                for op in &block.ops {
                    self.charge(1);
                    if op.token().is_none()
                        && op.operands.iter().any(|it| matches!(frame.values.get(it), Some(Val::Promised(..))))
                    {
                        self.redeem(frame, op, &op.operands).await;
                    }
                    if op.is_pure() || op.is("memref.alloc") || op.is("memref.alloca") {
                        self.define(frame, op)?;
                    } else if op.is_terminator() {
                        return frame.all(op, &op.operands);
                    } else if !op.successors.is_empty() {
                        (next, arguments) = self.branch(frame, op, blocks)?;
                        self.give_way(&frame.strand).await;
                        continue 'blocks;
                    } else if op.is("memref.load") || op.is("memref.store") {
                        self.access(frame, op)?;
                    } else {
                        let results = Box::pin(self.step(frame, op)).await?;
                        frame.bind(&op.results, results);
                    }
                }
                break;
            }
            Ok(Vec::new())
        })
    }

    async fn body(&self, frame: &mut Frame<'m>, op: &'m Op, region: usize, arguments: Vec<Val<'m>>) -> Outcome<'m> {
        self.blocks(frame, op.regions.get(region).map_or(&[], |it| it), 0, arguments).await
    }

    /// Waits for those of the values that are promised.
    pub(super) async fn redeem(&self, frame: &mut Frame<'m>, op: &'m Op, values: impl IntoIterator<Item = &'m Value>) {
        for value in values {
            if let Some(Val::Promised(source, at)) = frame.values.get(value).cloned() {
                self.follow(&frame.strand, op, &source).await;
                frame.values.extend(source.results.borrow().iter().filter_map(|it| Some((value, it.get(at)?.clone()))));
            }
        }
    }

    fn define(&self, frame: &mut Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let [result] = &op.results[..] else { return Err(op.unsupported(format!("the op `{}`", op.name))) };
        let value = if op.is_pure() {
            frame.compute(
                result.ty().scalar.is_some_and(|_| result.ty().text != "index" && !op.operands.is_empty()).into(),
            );
            evaluate(op, &op.operands.iter().map(|it| frame.known(op, it).cloned()).collect::<Result<Vec<_>, _>>()?)?
        } else {
            self.allocate(op, result, &frame.integers(op, &op.operands)?)?
        };
        frame.values.insert(result, Val::Known(value));
        Ok(())
    }

    pub(super) fn allocate(&self, op: &Op, result: &Value, sizes: &[i64]) -> Result<Known<Rc<Buffer>>, Error> {
        let (memref, mut sizes) = (result.memref().filter(|it| !it.has_layout), sizes.iter().copied());
        let extents = memref
            .and_then(|it| it.shape.as_ref()?.iter().map(|it| it.or_else(|| sizes.next())).collect::<Option<Vec<_>>>());
        let typed = memref.and_then(|it| it.scalar()).zip(extents);
        let (scalar, extents) =
            typed.ok_or_else(|| op.unsupported(format!("a buffer of the type `{}`", result.ty().text)))?;
        let (view, name) = (Pattern::dense(&extents), format!("the buffer of line {}", op.line()));
        Ok(Known::View(Buffer::new(op, name, scalar, view.len(), false)?.into(), view))
    }

    fn access(&self, frame: &mut Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let at = usize::from(op.is("memref.store"));
        let ((buffer, view), indices) =
            (frame.view(op, op.operands.get(at))?, frame.integers(op, &op.operands[at + 1..])?);
        if indices.iter().zip(&view.dimensions).any(|(index, it)| !(0..it.0).contains(index)) {
            return Err(op.invalid(format!("`{}` has the indices {indices:?}, which are outside its memref", op.name)));
        }
        let element = Pattern { offset: view.address(&indices), dimensions: Vec::new() };
        self.touch(&frame.strand, op, &buffer, &element, at == 1)?;
        let cell = &mut buffer.data()[element.offset as usize];
        match at {
            1 => *cell = frame.integers(op, &op.operands[..1])?[0] as u64,
            _ => frame.bind(&op.results, vec![Val::Known(Known::Scalar(*cell))]),
        }
        Ok(())
    }

    /// The next block, and its arguments.
    fn branch(&self, frame: &mut Frame<'m>, op: &'m Op, blocks: &'m [Block]) -> Result<(usize, Vec<Val<'m>>), Error> {
        match (op.name.as_str(), &op.successors[..]) {
            ("cf.br" | "aie.next_bd", &[next]) => Ok((next, frame.all(op, &op.operands)?)),
            ("cf.cond_br", &[then, otherwise]) => {
                let (given, others) = op.operands[1..].split_at(blocks[then].arguments.len());
                let (next, given) =
                    if frame.integers(op, &op.operands[..1])?[0] != 0 { (then, given) } else { (otherwise, others) };
                Ok((next, frame.all(op, given)?))
            }
            ("aie.dma_start", &[chain, next]) => {
                self.start_channel(frame, op, blocks, chain).map(|()| (next, Vec::new()))
            }
            _ => Err(op.unsupported(format!("the op `{}`", op.name))),
        }
    }

    async fn step(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        match op.name.as_str() {
            _ if op.token().is_some() => self.issue(frame, op),
            "airrt.wait_all" if !op.results.is_empty() => {
                Ok(vec![Val::Token(self.spawn(frame.fork(op), Job::Wait(op)))])
            }
            "airrt.wait_all" => self.wait(frame, op).await.map(|()| Vec::new()),
            _ if op.takes_tokens() => self.perform(frame, op).await,
            "scf.for" => self.count(frame, op).await,
            "scf.if" => self.body(frame, op, usize::from(frame.integers(op, &op.operands)?[0] == 0), Vec::new()).await,
            "scf.execute_region" | "memref.alloca_scope" => self.body(frame, op, 0, Vec::new()).await,
            "scf.while" => self.repeat(frame, op).await,
            "scf.parallel" => self.parallel(frame, op).await,
            "func.call" => self.call(frame, op).await,
            "linalg.generic" => self.generic(frame, op).await.map(|()| Vec::new()),
            "memref.dealloc" => {
                let (buffer, _) = frame.view(op, op.operands.first())?;
                self.touch(&frame.strand, op, &buffer, &buffer.whole(), true).map(|()| Vec::new())
            }
            "memref.copy" => {
                let [from, to] = [0, 1].map(|at| frame.view(op, op.operands.get(at)));
                self.copy(frame, op, from?, to?).map(|count| frame.compute(count)).map(|()| Vec::new())
            }
            _ => self.step_on_device(frame, op).await,
        }
    }

    /// An execute that only allocates, or works numbers out, does so at once. Its token is given when its turn has come.
    fn issue(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let is_instant = |it: &Op| {
            let is_ready = it.operands.iter().all(|it| !matches!(frame.values.get(it), Some(Val::Promised(..))));
            is_ready && (it.is_pure() || it.is("memref.alloc") || it.is_terminator())
        };
        if op.is(EXECUTE) && op.body().iter().all(is_instant) {
            let (last, ops) = (op.body().last().filter(|it| it.is_terminator()), op.body().iter());
            ops.filter(|it| !it.is_terminator()).try_for_each(|it| self.define(frame, it))?;
            let results = last.map_or(Ok(Vec::new()), |it| frame.all(it, &it.operands))?;
            return Ok([vec![Val::Token(self.start(frame, frame.fork(op), Job::Wait(op)))], results].concat());
        }
        let strand = self.start(frame, frame.fork(op), Job::Op(op));
        let promised = (1..op.results.len()).map(|at| Val::Promised(Rc::clone(&strand), at - 1));
        Ok([Val::Token(Rc::clone(&strand))].into_iter().chain(promised).collect())
    }

    async fn wait(&self, frame: &mut Frame<'m>, op: &'m Op) -> Result<(), Error> {
        for token in frame.all(op, if op.takes_tokens() { op.dependencies() } else { &op.operands })? {
            if let Val::Token(other) = token {
                self.follow(&frame.strand, op, &other).await;
            }
        }
        self.redeem(frame, op, &op.operands).await;
        Ok(())
    }

    async fn perform(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        self.wait(frame, op).await?;
        if op.is(EXECUTE) {
            return self.body(frame, op, 0, Vec::new()).await;
        } else if let Some(transfer) = op.transfer() {
            self.transfer(frame, op, &transfer).await?;
        } else if op.is_hierarchy() {
            self.hierarchy(frame, op).await?;
        }
        Ok(Vec::new())
    }

    /// The instances of a launch take the device in turn, and have no order of their own. All others run side by side.
    async fn hierarchy(&self, frame: &mut Frame<'m>, op: &'m Op) -> Result<(), Error> {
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

    async fn count(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let (bounds, mut carried) = (frame.integers(op, &op.operands[..3])?, frame.all(op, &op.operands[3..])?);
        let step = usize::try_from(bounds[2])
            .ok()
            .filter(|&it| it > 0)
            .ok_or_else(|| op.invalid("the loop's step is not positive"))?;
        frame.strand.loops.update(|it| it + 1);
        for (done, index) in (1..).zip((bounds[0]..bounds[1]).step_by(step)) {
            carried.insert(0, Val::integer(index));
            carried = self.body(frame, op, 0, carried).await?;
            if done % SLICE == 0 || self.trial.work.is_some_and(|limit| self.work.get() > limit) {
                self.give_way(&frame.strand).await;
            }
        }
        frame.strand.loops.update(|it| it - 1);
        Ok(carried)
    }

    async fn repeat(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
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
    async fn parallel(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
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

    async fn call(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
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
