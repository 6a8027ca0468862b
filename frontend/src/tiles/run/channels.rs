//! Copies, and the queues that channels and streams are. A queue carries elements in order, however they were put and are got.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use loom_model::Error;
use loom_model::tiles::Direction;

use super::frame::{Frame, View};
use super::machine::Machine;
use super::strand::{Epoch, Signal, Stamp, Wait};
use crate::tiles::air::ops::{Channel, Transfer};
use crate::tiles::ir::{Op, Scalar};

/// The model of a transfer: so many cycles, and then one for each word.
const SETUP_CYCLES: u64 = 32;
const WORD_BYTES: u64 = 4;

/// What one put has left.
struct Chunk<'m> {
    op: &'m Op,
    elements: Rc<[u64]>,
    taken: usize,
    scalar: Scalar,
    stamp: Stamp,
}

#[derive(Default)]
pub(super) struct Queue<'m> {
    name: Rc<str>,
    channel: Option<&'m str>,
    chunks: RefCell<VecDeque<Chunk<'m>>>,
    /// For each of the last chunks that were taken, of the get that finished it.
    freed: RefCell<VecDeque<Stamp>>,
    changed: Signal,
    /// The last put, and the last get.
    last: [Cell<Option<(&'m Op, Epoch)>>; 2],
}

#[derive(Default)]
pub(super) struct Queues<'m>(IndexMap<String, Rc<Queue<'m>>>);

impl<'m> Queues<'m> {
    pub(super) fn named(&mut self, name: String, channel: Option<&'m str>) -> Rc<Queue<'m>> {
        self.0
            .entry(name)
            .or_insert_with_key(|name| Queue { name: name.as_str().into(), channel, ..Queue::default() }.into())
            .clone()
    }

    /// Between the instances of a launch, which only happen to follow each other.
    pub(super) fn forget_order(&self) {
        for queue in self.0.values() {
            queue.freed.take();
            queue.last.iter().for_each(|it| it.set(None));
        }
    }
}

fn cycles((buffer, pattern): &View) -> u64 {
    SETUP_CYCLES + pattern.len().saturating_mul(buffer.scalar.bytes()).unsigned_abs().div_ceil(WORD_BYTES)
}

impl<'m> Machine<'m> {
    /// Gives how many elements that is.
    pub(super) fn copy(&self, frame: &Frame<'m>, op: &'m Op, from: View, to: View) -> Result<u64, Error> {
        let (given, wanted) = (from.1.len(), to.1.len());
        if given != wanted || from.0.scalar != to.0.scalar {
            return Err(op.invalid(format!(
                "the two sides of `{}` differ: it reads {given} elements, and writes {wanted}, or another type",
                op.name
            )));
        }
        self.touch(&frame.strand, op, &from.0, &from.1, false)?;
        self.touch(&frame.strand, op, &to.0, &to.1, true)?;
        to.0.write(&to.1, &from.0.read(&from.1));
        Ok(given as u64)
    }

    pub(super) async fn transfer(&self, frame: &Frame<'m>, op: &'m Op, transfer: &Transfer) -> Result<(), Error> {
        self.give_way(&frame.strand).await;
        let sides = transfer
            .sides()
            .map(|(way, access)| Ok((way, frame.part(op, access)?)))
            .collect::<Result<Vec<_>, Error>>()?;
        let (Some((_, indices)), Some(name)) = (&transfer.channel, op.string("chan_name")) else {
            frame.strand.spend(cycles(&sides[0].1));
            return self.copy(frame, op, sides[0].1.clone(), sides[1].1.clone()).map(drop);
        };
        let (channel, indices, (direction, part)) =
            (Channel::named(frame.symbols, name), frame.numbers(op, indices)?, &sides[0]);
        let lane =
            channel.lane(&indices, *direction).ok_or_else(|| op.invalid(format!("@{name} has no lane {indices:?}")))?;
        let lanes = if *direction == Direction::Send { channel.copies(&lane) } else { vec![lane] };
        let queues = Vec::from_iter(
            lanes
                .iter()
                .map(|it| self.queues.borrow_mut().named(format!("@{}", channel.name_of(name, it)), Some(name))),
        );
        let previous = queues[0].last[*direction as usize].replace(Some((op, self.epoch(&frame.strand))));
        if let Some((other, _)) = previous.filter(|it| !frame.strand.stamp.borrow().has_seen(it.1)) {
            self.race(
                op,
                other,
                format!(
                    "this `{}` and that on line {} use {} in no fixed order",
                    op.name,
                    other.line(),
                    queues[0].name
                ),
            );
        }
        match direction {
            Direction::Send => self.put(frame, op, &queues, part, channel.depth as usize).await,
            Direction::Receive => self.get(frame, op, &queues[0], part).await,
        }
    }

    /// It ends when each queue has taken the data in, which it does if it holds fewer than `depth` puts. With a depth of 0 it
    /// ends when the data has been got.
    pub(super) async fn put(
        &self,
        frame: &Frame<'m>,
        op: &'m Op,
        queues: &[Rc<Queue<'m>>],
        part: &View,
        depth: usize,
    ) -> Result<(), Error> {
        self.room_in(frame, op, queues, depth.max(1)).await;
        self.touch(&frame.strand, op, &part.0, &part.1, false)?;
        frame.strand.spend(cycles(part));
        let (elements, stamp): (Rc<[u64]>, _) = (part.0.read(&part.1).into(), frame.strand.publish());
        for queue in queues.iter().filter(|_| !elements.is_empty()) {
            let chunk =
                Chunk { op, elements: Rc::clone(&elements), taken: 0, scalar: part.0.scalar, stamp: stamp.clone() };
            queue.chunks.borrow_mut().push_back(chunk);
            self.notify(&queue.changed);
        }
        if depth == 0 {
            self.room_in(frame, op, queues, 1).await;
        }
        Ok(())
    }

    async fn room_in(&self, frame: &Frame<'m>, op: &'m Op, queues: &[Rc<Queue<'m>>], depth: usize) {
        for queue in queues {
            let why = (op, Wait::Queue(Rc::clone(&queue.name), queue.channel, Direction::Send));
            self.until(&frame.strand, why, &queue.changed, || queue.chunks.borrow().len() < depth).await;
            // Only the get that made this room is sure to have happened.
            let (freed, held) = (&mut queue.freed.borrow_mut(), queue.chunks.borrow().len());
            while freed.len() + held >= depth {
                freed.pop_front().inspect(|stamp| frame.strand.absorb(stamp));
            }
        }
    }

    pub(super) async fn get(
        &self,
        frame: &Frame<'m>,
        op: &'m Op,
        queue: &Queue<'m>,
        part @ (buffer, pattern): &View,
    ) -> Result<(), Error> {
        let (mut elements, wanted) = (Vec::new(), pattern.len() as usize);
        frame.strand.spend(cycles(part));
        while elements.len() < wanted {
            let why = (op, Wait::Queue(Rc::clone(&queue.name), queue.channel, Direction::Receive));
            self.until(&frame.strand, why, &queue.changed, || !queue.chunks.borrow().is_empty()).await;
            let chunks = &mut queue.chunks.borrow_mut();
            let chunk = &mut chunks[0];
            if chunk.scalar != buffer.scalar {
                return Err(
                    op.invalid(format!("this gets another type of element than line {} has put", chunk.op.line()))
                );
            }
            let count = (wanted - elements.len()).min(chunk.elements.len() - chunk.taken);
            elements.extend(&chunk.elements[chunk.taken..][..count]);
            chunk.taken += count;
            frame.strand.absorb(&chunk.stamp);
            if chunks.pop_front_if(|it| it.taken == it.elements.len()).is_some() {
                queue.freed.borrow_mut().push_back(frame.strand.publish());
                self.notify(&queue.changed);
            }
        }
        self.touch(&frame.strand, op, buffer, pattern, true).map(|()| buffer.write(pattern, &elements))
    }

    pub(super) fn leftovers(&self) -> Vec<Error> {
        let leftover = |queue: &Rc<Queue>| {
            let chunks = queue.chunks.borrow();
            let count: usize = chunks.iter().map(|it| it.elements.len() - it.taken).sum();
            Some(
                chunks
                    .front()
                    .filter(|_| queue.channel.is_some())?
                    .op
                    .invalid(format!("{count} elements are left in {}, which nothing gets", queue.name)),
            )
        };
        self.queues.borrow().0.values().filter_map(leftover).collect()
    }
}
