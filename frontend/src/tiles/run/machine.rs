//! Stepping through ops: blocks and branches, tokens, and single loads and stores.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;

use loom_model::Error;
use rustc_hash::FxHashMap;

use super::Trial;
use super::channels::Queues;
use super::device::Device;
use super::frame::{Frame, Outcome, Val};
use super::host::HostTransfer;
use super::memory::{Buffer, Findings, History};
use super::strand::{Scheduler, Strand, Wait};
use crate::tiles::air::ops::EXECUTE;
use crate::tiles::ir::{Block, Op, Value};
use crate::tiles::values::{Known, Pattern, evaluate};

/// A herd's name, or else the herd itself; and a place in it.
pub(super) type CoreName<'m> = (Result<&'m str, *const Op>, Vec<i64>);

pub(super) struct Machine<'m> {
    pub(super) trial: &'m Trial,
    pub(super) scheduler: RefCell<Scheduler<'m>>,
    pub(super) history: RefCell<History<'m>>,
    pub(super) findings: RefCell<Findings>,
    pub(super) queues: RefCell<Queues<'m>>,
    pub(super) device: RefCell<Device<'m>>,
    /// When each core of each herd is next free.
    pub(super) cores: RefCell<FxHashMap<CoreName<'m>, Rc<Cell<u64>>>>,
    work: Cell<u64>,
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

impl<'m> Machine<'m> {
    pub(super) fn new(trial: &'m Trial) -> Self {
        let (history, findings, queues, device, cores, work) = Default::default();
        Self { trial, scheduler: Scheduler::new(trial.shuffle).into(), history, findings, queues, device, cores, work }
    }

    pub(super) fn charge(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    pub(super) fn is_out_of_work(&self) -> bool {
        self.trial.work.is_some_and(|limit| self.work.get() > limit)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.is_out_of_work() || self.trial.stop.is_due()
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

    pub(super) async fn body(
        &self,
        frame: &mut Frame<'m>,
        op: &'m Op,
        region: usize,
        arguments: Vec<Val<'m>>,
    ) -> Outcome<'m> {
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
}
