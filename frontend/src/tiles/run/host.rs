//! The host's side of a device: its transfers, and the parameters that it hands to herds.

use std::collections::VecDeque;
use std::rc::Rc;

use loom_model::Error;
use loom_model::tiles::Direction;

use super::device::{Station, channel, tile};
use super::frame::{Frame, Outcome, Val, View};
use super::machine::{Job, Machine};
use super::strand::Strand;
use crate::tiles::ir::Op;
use crate::tiles::lower::runtime::{ARGUMENT, HERD_NAME, HostCopy, packet_id};
use crate::tiles::values::Known;

pub(super) struct HostTransfer<'m> {
    op: &'m Op,
    /// Its `aie.shim_dma_allocation` or its `aie.objectfifo`.
    target: &'m Op,
    part: View,
    after: Option<Rc<Strand<'m>>>,
}

impl<'m> Machine<'m> {
    pub(super) fn write_parameter(
        &self,
        frame: &Frame<'m>,
        op: &'m Op,
        buffer: &'m Op,
        position: usize,
    ) -> Result<(), Error> {
        let value = frame
            .integers(op, &op.operands)?
            .get(position)
            .copied()
            .ok_or_else(|| op.invalid("a parameter of the herd is missing"))?;
        let target = buffer.results.first().and_then(|it| self.device.borrow().values.get(it).cloned());
        let Some(Val::Known(Known::View(buffer, view))) = target else {
            return Err(op.invalid("a parameter goes into an `aie.buffer`"));
        };
        self.touch(&frame.strand, op, &buffer, &view, true).map(|()| buffer.write(&view, &[value as u64]))
    }

    /// Hands the herd's cores their parameters, and lets them begin.
    pub(super) fn load_herd(&self, frame: &Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let device = self.device.borrow().op.map_or(&[][..], Op::body);
        let own = || device.iter().filter(|it| !op.operands.is_empty() && it.string(HERD_NAME) == op.string("name"));
        own().try_for_each(|it| {
            it.integer(ARGUMENT).map_or(Ok(()), |at| self.write_parameter(frame, op, it, at as usize))
        })?;
        for value in own().flat_map(|it| &it.results) {
            if let Some(Val::Lock(lock)) = self.device.borrow().values.get(value) {
                self.release(frame, lock, 1);
            }
        }
        Ok(())
    }

    fn station_of(&self, frame: &Frame<'m>, allocation: &'m Op) -> Result<Station, Error> {
        Ok(Station {
            tile: tile(&self.on_device(frame, allocation), allocation, 0)?,
            channel: channel(allocation),
            id: packet_id(allocation),
        })
    }

    pub(super) fn issue_for_host(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        let copy = HostCopy::of(op)?;
        let Some(symbol) = HostCopy::symbol(op, &frame.integers(op, &copy.place)?)? else {
            return Ok(vec![Val::Token(self.spawn(frame.fork(op), Job::Blocks(&[], 0, Vec::new(), true)))]);
        };
        let (target, (buffer, pattern)) = (self.symbol(op, Some(symbol))?, frame.part(op, &copy.access)?);
        let station = target.is("aie.shim_dma_allocation").then(|| self.station_of(frame, target)).transpose()?;
        let line = station
            .map(
                |it| if it.channel.is_some_and(|it| it.0 == Direction::Send) { Station { id: None, ..it } } else { it },
            )
            .ok_or(symbol);
        let after = self.device.borrow().last.get(&line).cloned();
        let transfer = HostTransfer { op, target, part: (buffer, HostCopy::walk(pattern)), after };
        let (strand, device) = (self.start(frame, frame.fork(op), Job::Host(transfer)), &mut self.device.borrow_mut());
        device.last.insert(line, Rc::clone(&strand));
        device.unawaited.entry(symbol).or_default().extend(op.get("issue_token").map(|_| Rc::clone(&strand)));
        Ok(vec![Val::Token(strand)])
    }

    /// Waits for the oldest transfer on a symbol that nothing has waited for.
    pub(super) async fn await_for_host(&self, frame: &Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let symbol = op.string("symbol").unwrap_or_default();
        let oldest = self.device.borrow_mut().unawaited.get_mut(symbol).and_then(VecDeque::pop_front);
        let oldest = oldest.ok_or_else(|| op.invalid("no transfer is under way that this could wait for"))?;
        self.follow(&frame.strand, op, &oldest).await;
        Ok(())
    }

    pub(super) async fn transfer_for_host(
        &self,
        frame: &Frame<'m>,
        HostTransfer { op, target, part, after }: HostTransfer<'m>,
    ) -> Result<(), Error> {
        if let Some(earlier) = after {
            self.follow(&frame.strand, op, &earlier).await;
        }
        if !target.is("aie.objectfifo") {
            return self.stream(frame, op, self.station_of(frame, target)?, &part).await;
        }
        let tiles = self.tiles_of(frame, target)?;
        match tiles[1..].iter().find(|tile| tile[1] == 0) {
            Some(&shim) => self.get(frame, op, &self.queue_of(target, shim), &part).await,
            None => self.fill(frame, op, target, &part).await,
        }
    }
}
