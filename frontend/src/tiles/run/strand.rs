//! Strands, what they know of each other's progress, and the loop that polls them.
//!
//! What has happened before what is kept in vector clocks. A strand that touches memory counts on a *chain*. It takes over one
//! whose strands have all ended before it, so a clock is about as long as the program is parallel.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use loom_model::Error;
use loom_model::tiles::Direction;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::frame::{Frame, Val};
use super::machine::{Job, Machine};
use crate::tiles::ir::Op;

/// The most strands that are under way at once.
const MOST_STRANDS: usize = 1 << 21;

/// What one strand hands to another that waits for it.
#[derive(Clone, Debug, Default)]
pub(super) struct Stamp {
    clock: Vec<u32>,
    pub(super) time: u64,
}

/// A point on a chain.
pub(super) type Epoch = (usize, u32);

pub(super) struct Strand<'m> {
    pub(super) op: &'m Op,
    slot: Cell<usize>,
    pub(super) stamp: RefCell<Stamp>,
    chain: Cell<Option<usize>>,
    /// None until it has ended.
    pub(super) results: RefCell<Option<Vec<Val<'m>>>>,
    ended: Signal,
    /// The op that it is held up at, and by what.
    pub(super) waits: RefCell<Option<(&'m Op, Wait<'m>)>>,
    /// How many loops it is in.
    pub(super) loops: Cell<usize>,
}

#[derive(Clone)]
pub(super) enum Wait<'m> {
    /// For a token, or a value.
    Strand(Rc<Strand<'m>>),
    /// At its own end, for one that it has started.
    Child(Rc<Strand<'m>>),
    /// For room in a queue, or for data: its name, and its channel's.
    Queue(Rc<str>, Option<&'m str>, Direction),
    Lock(&'m Op),
}

/// The strands to poll again when something changes.
#[derive(Default)]
pub(super) struct Signal(RefCell<Vec<usize>>);

#[derive(Default)]
pub(super) struct Scheduler<'m> {
    /// Those that have not ended.
    pub(super) strands: Vec<Option<Rc<Strand<'m>>>>,
    vacant: Vec<usize>,
    unstarted: Vec<(Frame<'m>, Job<'m>)>,
    /// The earliest first, or else in a random order; then the first to be ready.
    ready: BinaryHeap<Reverse<(u64, u64, usize)>>,
    tickets: u64,
    random: Option<Xoshiro256PlusPlus>,
    /// How far each chain has counted, and whether a strand is on it.
    chains: Vec<(u32, bool)>,
}

impl Stamp {
    pub(super) fn join(&mut self, other: &Self) {
        self.clock.resize(self.clock.len().max(other.clock.len()), 0);
        self.clock.iter_mut().zip(&other.clock).for_each(|(own, &other)| *own = other.max(*own));
        self.time = self.time.max(other.time);
    }

    pub(super) fn has_seen(&self, (chain, count): Epoch) -> bool {
        self.clock.get(chain).is_some_and(|&seen| seen >= count)
    }
}

impl<'m> Strand<'m> {
    pub(super) fn new(op: &'m Op, stamp: Stamp) -> Rc<Self> {
        let (slot, chain, results, ended, waits, loops) = Default::default();
        Rc::new(Self { op, slot, stamp: stamp.into(), chain, results, ended, waits, loops })
    }

    pub(super) fn has_ended(&self) -> bool {
        self.results.borrow().is_some()
    }

    pub(super) fn time(&self) -> u64 {
        self.stamp.borrow().time
    }

    pub(super) fn spend(&self, cycles: u64) {
        let mut stamp = self.stamp.borrow_mut();
        stamp.time = stamp.time.saturating_add(cycles);
    }

    pub(super) fn absorb(&self, stamp: &Stamp) {
        self.stamp.borrow_mut().join(stamp);
    }

    /// All that it has done so far. What it does from here on is not in that.
    pub(super) fn publish(&self) -> Stamp {
        let published = self.stamp.borrow().clone();
        self.chain.get().inspect(|&chain| self.stamp.borrow_mut().clock[chain] += 1);
        published
    }
}

impl Scheduler<'_> {
    pub(super) fn new(shuffle: Option<u64>) -> Self {
        Self { random: shuffle.map(Xoshiro256PlusPlus::seed_from_u64), ..Self::default() }
    }

    fn wake(&mut self, slot: usize) {
        let time = self.strands[slot].as_ref().map_or(0, |strand| strand.time());
        self.tickets += 1;
        self.ready.push(Reverse((self.random.as_mut().map_or(time, |random| random.random()), self.tickets, slot)));
    }

    /// One of these, at random if the schedule is shuffled.
    pub(super) fn pick(&mut self, count: usize) -> usize {
        self.random.as_mut().map_or(0, |random| random.random_range(0..count))
    }
}

impl<'m> Machine<'m> {
    pub(super) fn spawn(&self, frame: Frame<'m>, job: Job<'m>) -> Rc<Strand<'m>> {
        let (scheduler, strand) = (&mut *self.scheduler.borrow_mut(), Rc::clone(&frame.strand));
        self.charge(1 + strand.stamp.borrow().clock.len() as u64 / 8);
        strand.slot.set(scheduler.vacant.pop().unwrap_or(scheduler.strands.len()));
        scheduler.strands.resize(scheduler.strands.len().max(strand.slot.get() + 1), None);
        scheduler.strands[strand.slot.get()] = Some(Rc::clone(&strand));
        scheduler.wake(strand.slot.get());
        scheduler.unstarted.push((frame, job));
        strand
    }

    /// Where the strand is on its chain.
    pub(super) fn epoch(&self, strand: &Strand) -> Epoch {
        let stamp = &mut *strand.stamp.borrow_mut();
        let chain = strand.chain.get().unwrap_or_else(|| {
            let chains = &mut self.scheduler.borrow_mut().chains;
            let passed =
                chains.iter().enumerate().position(|(at, &(count, is_taken))| !is_taken && stamp.has_seen((at, count)));
            let chain = passed.unwrap_or(chains.len());
            chains.resize(chains.len().max(chain + 1), (0, false));
            stamp.clock.resize(stamp.clock.len().max(chain + 1), 0);
            (chains[chain].1, stamp.clock[chain]) = (true, chains[chain].0 + 1);
            chain
        });
        strand.chain.set(Some(chain));
        (chain, stamp.clock[chain])
    }

    pub(super) fn notify(&self, signal: &Signal) {
        signal.0.take().into_iter().for_each(|slot| self.scheduler.borrow_mut().wake(slot));
    }

    pub(super) async fn until(
        &self,
        strand: &Strand<'m>,
        why: (&'m Op, Wait<'m>),
        signal: &Signal,
        is_ready: impl Fn() -> bool,
    ) {
        strand.waits.replace(Some(why));
        poll_fn(|_| {
            if is_ready() {
                return Poll::Ready(());
            }
            signal.0.borrow_mut().push(strand.slot.get());
            Poll::Pending
        })
        .await;
        strand.waits.take();
    }

    /// Waits for another strand to end. What it has done is not taken in.
    pub(super) async fn outlast(&self, strand: &Strand<'m>, op: &'m Op, wait: Wait<'m>) {
        if let Wait::Strand(other) | Wait::Child(other) = wait.clone() {
            self.until(strand, (op, wait), &other.ended, || other.has_ended()).await;
        }
    }

    pub(super) async fn follow(&self, strand: &Strand<'m>, op: &'m Op, other: &Rc<Strand<'m>>) {
        self.outlast(strand, op, Wait::Strand(Rc::clone(other))).await;
        strand.absorb(&other.stamp.borrow());
    }

    /// Lets others run first, if their turn is sooner.
    pub(super) async fn give_way(&self, strand: &Strand<'m>) {
        let mut has_waited = false;
        self.scheduler.borrow_mut().wake(strand.slot.get());
        poll_fn(|_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    /// Until `main` ends or nothing can go on. Says whether it was cut short instead.
    pub(super) fn run_until(&self, main: &Strand<'m>) -> Result<bool, Error> {
        type Task<'a, 'm> = Pin<Box<dyn Future<Output = Result<Vec<Val<'m>>, Error>> + 'a>>;
        let mut tasks = Vec::<Option<Task>>::new();
        while !main.has_ended() {
            for (frame, job) in std::mem::take(&mut self.scheduler.borrow_mut().unstarted) {
                let slot = frame.strand.slot.get();
                if slot >= MOST_STRANDS {
                    return Err(frame.strand.op.unsupported(format!("over {MOST_STRANDS} ops under way at once")));
                }
                tasks.resize_with(tasks.len().max(slot + 1), || None);
                tasks[slot] = Some(Box::pin(self.work(frame, job)));
            }
            let next = self.scheduler.borrow_mut().ready.pop();
            let Some(Reverse((.., slot))) = next.filter(|_| !self.is_spent()) else { return Ok(self.is_spent()) };
            let polled = tasks[slot].as_mut().map(|task| task.as_mut().poll(&mut Context::from_waker(Waker::noop())));
            if let Some(Poll::Ready(results)) = polled {
                tasks[slot] = None;
                self.end(slot, results?);
            }
        }
        Ok(false)
    }

    fn end(&self, slot: usize, results: Vec<Val<'m>>) {
        let Some(strand) = self.scheduler.borrow_mut().strands[slot].take() else { return };
        strand.results.replace(Some(results));
        self.notify(&strand.ended);
        let scheduler = &mut self.scheduler.borrow_mut();
        strand.chain.get().inspect(|&chain| scheduler.chains[chain] = (strand.stamp.borrow().clock[chain], false));
        scheduler.vacant.push(slot);
    }

    /// Strands that wait for each other hold each other, in cycles and in chains too long to drop by recursion.
    pub(super) fn dismantle(&self) {
        self.scheduler.borrow().strands.iter().flatten().for_each(|strand| _ = strand.waits.take());
    }
}
