//! Object FIFOs. Each has a queue for each of its consumers.

use std::rc::Rc;

use loom_model::Error;

use super::channels::Queue;
use super::device::tile;
use super::frame::{Frame, Outcome, Val, View};
use super::machine::Machine;
use crate::tiles::ir::{Attribute, Op, Value};
use crate::tiles::values::Known;

impl<'m> Machine<'m> {
    /// An object FIFO's producer, and then its consumers.
    pub(super) fn tiles_of(&self, frame: &Frame<'m>, fifo: &'m Op) -> Result<Vec<[i64; 2]>, Error> {
        let frame = self.on_device(frame, fifo);
        (0..fifo.operands.len().max(2)).map(|at| tile(&frame, fifo, at)).collect()
    }

    pub(super) fn queue_of(&self, fifo: &Op, [column, row]: [i64; 2]) -> Rc<Queue<'m>> {
        self.queues.borrow_mut().named(format!("@{} at tile ({column},{row})", fifo.symbol().unwrap_or_default()), None)
    }

    pub(super) async fn fill(&self, frame: &Frame<'m>, op: &'m Op, fifo: &'m Op, part: &View) -> Result<(), Error> {
        let queues = Vec::from_iter(self.tiles_of(frame, fifo)?[1..].iter().map(|&tile| self.queue_of(fifo, tile)));
        self.put(frame, op, &queues, part, fifo.integer("depth").unwrap_or(1).max(1) as usize).await
    }

    fn element_of(&self, fifo: &Op) -> Result<View, Error> {
        let text = fifo.get("type").map_or("", Attribute::text).trim_start_matches("!aie.objectfifo<");
        match self.allocate(fifo, &Value::new(text.strip_suffix('>').unwrap_or(text)), &[])? {
            Known::View(buffer, view) => Ok((buffer, view)),
            Known::Scalar(_) => unreachable!("an allocation gives a view"),
        }
    }

    pub(super) async fn use_fifo(&self, frame: &Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let (fifo, is_consumer) = (self.symbol(op, op.string("fifo"))?, op.string("port") == Some("Consume"));
        let key = (op.string("fifo").unwrap_or_default(), frame.station.tile);
        let held = self.device.borrow_mut().held.entry(key).or_default().pop_front();
        match (op.is("aie.objectfifo.acquire"), held) {
            _ if op.integer("size") != Some(1) => Err(op.unsupported("holding several elements of an object FIFO")),
            (true, held) => {
                let element = held.clone().map_or_else(|| self.element_of(fifo), Ok)?;
                if is_consumer && held.is_none() {
                    self.get(frame, op, &self.queue_of(fifo, key.1), &element).await?;
                }
                self.device.borrow_mut().held.entry(key).or_default().push_back(element.clone());
                Ok(vec![Val::Known(Known::View(element.0, element.1))])
            }
            (false, Some(element)) if !is_consumer => self.fill(frame, op, fifo, &element).await.map(|()| Vec::new()),
            (false, held) => held.map(|_| Vec::new()).ok_or_else(|| op.invalid("the core holds no element to release")),
        }
    }

    pub(super) async fn forward(&self, frame: &Frame<'m>, link: &'m Op) -> Outcome<'m> {
        let only =
            |key| link.get(key).and_then(Attribute::items).filter(|it| it.len() == 1).and_then(|it| it[0].string());
        let (from, to) =
            only("from").zip(only("to")).ok_or_else(|| link.unsupported("a link that joins or splits object FIFOs"))?;
        let (from, to) = (self.symbol(link, Some(from))?, self.symbol(link, Some(to))?);
        let queue = self.queue_of(from, self.tiles_of(frame, to)?[0]);
        loop {
            let element = self.element_of(from)?;
            self.get(frame, link, &queue, &element).await?;
            self.fill(frame, link, to, &element).await?;
        }
    }
}
