//! What AIR is lowered to: an `aie.device` with its cores, locks, descriptors and flows.
//!
//! A stream holds no data, so a descriptor ends when its receivers have taken all that it sends. A receiving descriptor takes the
//! packets of its own id.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use loom_model::Error;
use loom_model::tiles::Direction;
use rustc_hash::FxHashMap;

use super::channels::Queue;
use super::frame::{Frame, Outcome, Val, View};
use super::machine::{Job, Machine};
use super::strand::{Signal, Stamp, Strand, Wait};
use crate::tiles::ir::{Block, Op, Value};
use crate::tiles::lower::runtime::ARGUMENT;
use crate::tiles::values::Pattern;

/// Where on the device a strand is: its tile, its DMA channel, and the id of its next descriptor's packets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Station {
    pub(super) tile: [i64; 2],
    pub(super) channel: Option<(Direction, i64)>,
    pub(super) id: Option<i64>,
}

pub(super) struct Lock<'m> {
    op: &'m Op,
    /// A binary lock is held between its acquiring and its release.
    is_held: Option<Cell<bool>>,
    value: Cell<i64>,
    stamp: RefCell<Stamp>,
    released: Signal,
}

#[derive(Default)]
pub(super) struct Device<'m> {
    /// Those of the function.
    pub(super) arguments: Vec<Val<'m>>,
    pub(super) op: Option<&'m Op>,
    pub(super) values: FxHashMap<&'m Value, Val<'m>>,
    flows: FxHashMap<Station, Vec<Station>>,
    /// The last transfer that the host has given each channel, or each id of one that receives.
    pub(super) last: FxHashMap<Result<Station, &'m str>, Rc<Strand<'m>>>,
    pub(super) unawaited: FxHashMap<&'m str, VecDeque<Rc<Strand<'m>>>>,
    /// The elements of object FIFOs that cores hold.
    pub(super) held: FxHashMap<(&'m str, [i64; 2]), VecDeque<View>>,
}

pub(super) fn tile(frame: &Frame, op: &Op, position: usize) -> Result<[i64; 2], Error> {
    match op.operands.get(position).map(|it| frame.value(op, it)).transpose()? {
        Some(Val::Tile(tile)) => Ok(*tile),
        _ => Err(op.invalid(format!("`{}` takes a tile", op.name))),
    }
}

pub(super) fn channel(op: &Op) -> Option<(Direction, i64)> {
    op.string("direction")?.parse().ok().zip(op.integer("channel"))
}

impl<'m> Machine<'m> {
    pub(super) fn symbol(&self, op: &Op, name: Option<&str>) -> Result<&'m Op, Error> {
        let found = self
            .device
            .borrow()
            .op
            .and_then(|device| device.body().iter().find(|it| name.is_some() && it.symbol() == name));
        found.ok_or_else(|| {
            op.invalid(format!("no device that is loaded has `@{}`", name.unwrap_or_default()))
                .help("`air-to-aie` makes one")
        })
    }

    /// A frame that sees the device's values.
    pub(super) fn on_device(&self, frame: &Frame<'m>, op: &'m Op) -> Frame<'m> {
        let (device, mut child) = (self.device.borrow(), frame.fork(op));
        child
            .values
            .extend(op.walk().flat_map(|it| &it.operands).filter_map(|it| Some((it, device.values.get(it)?.clone()))));
        child.symbols = device.op.unwrap_or(frame.symbols);
        child
    }

    /// Sets the device up, and starts its cores and its DMAs. It is loaded once.
    pub(super) fn load(&self, frame: &mut Frame<'m>, device: &'m Op) -> Result<(), Error> {
        if self.device.borrow_mut().op.replace(device).is_some() {
            return Ok(());
        }
        for op in device.body() {
            let number = |key| op.integer(key).unwrap_or(0);
            let value = match op.name.as_str() {
                "aie.tile" => Val::Tile([number("col"), number("row")]),
                "aie.buffer" if !op.results.is_empty() => Val::Known(self.allocate(op, &op.results[0], &[])?),
                "aie.external_buffer" => {
                    let argument =
                        op.integer(ARGUMENT).and_then(|at| self.device.borrow().arguments.get(at as usize).cloned());
                    argument.ok_or_else(|| op.unsupported("an external buffer that is no argument of the function"))?
                }
                "aie.lock" => {
                    let is_held = (device.string("device") == Some("xcvc1902")).then(Cell::default);
                    let (stamp, released) = Default::default();
                    Val::Lock(Lock { op, is_held, value: number("init").into(), stamp, released }.into())
                }
                _ => continue,
            };
            frame.bind(&op.results, vec![value.clone()]);
            self.device.borrow_mut().values.extend(op.results.iter().zip([value]));
        }
        device.body().iter().try_for_each(|op| self.set_going(frame, op))
    }

    fn set_going(&self, frame: &Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let end = |op: &Op, position, side: &str, direction, id| {
            let number =
                op.integer(&format!("{side}channel")).filter(|_| op.string(&format!("{side}bundle")) == Some("DMA"));
            Ok::<_, Error>(Station { tile: tile(frame, op, position)?, channel: number.map(|it| (direction, it)), id })
        };
        let connect = |from, to| self.device.borrow_mut().flows.entry(from).or_default().push(to);
        match op.name.as_str() {
            "aie.flow" => {
                connect(end(op, 0, "source_", Direction::Send, None)?, end(op, 1, "dest_", Direction::Receive, None)?)
            }
            "aie.packet_flow" => {
                let ends = |name| op.body().iter().filter(move |it| it.is(name));
                for (from, to) in
                    ends("aie.packet_source").flat_map(|from| ends("aie.packet_dest").map(move |to| (from, to)))
                {
                    connect(
                        end(from, 0, "", Direction::Send, op.integer("ID"))?,
                        end(to, 0, "", Direction::Receive, op.integer("ID"))?,
                    );
                }
            }
            "aie.core" | "aie.mem" | "aie.memtile_dma" | "aie.shim_dma" => {
                let mut child = self.on_device(frame, op);
                (child.station.tile, child.core) = (tile(frame, op, 0)?, op.is("aie.core").then(Rc::default));
                let job = Job::Blocks(op.regions.first().map_or(&[], |it| it), 0, Vec::new(), true);
                // A shim's own program stands for the host's transfers, so the function waits for it.
                _ = if op.is("aie.shim_dma") { self.start(frame, child, job) } else { self.spawn(child, job) };
            }
            "aie.objectfifo.link" => _ = self.spawn(self.on_device(frame, op), Job::Link(op)),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn start_channel(
        &self,
        frame: &Frame<'m>,
        op: &'m Op,
        blocks: &'m [Block],
        first: usize,
    ) -> Result<(), Error> {
        let mut child = frame.fork(frame.strand.op);
        child.station.channel = Some(channel(op).ok_or_else(|| op.invalid("a DMA's direction is `MM2S` or `S2MM`"))?);
        self.start(frame, child, Job::Blocks(blocks, first, Vec::new(), false));
        Ok(())
    }

    fn queue_at(&self, Station { tile: [column, row], channel, id }: Station) -> Rc<Queue<'m>> {
        let (number, id) = (channel.map_or(0, |it| it.1), id.map(|id| format!(", id {id}")).unwrap_or_default());
        self.queues.borrow_mut().named(format!("s2mm[{column},{row},{number}]{id}"), None)
    }

    pub(super) async fn stream(
        &self,
        frame: &Frame<'m>,
        op: &'m Op,
        station: Station,
        part: &View,
    ) -> Result<(), Error> {
        if part.1.len() == 0 {
            return Ok(());
        } else if station.channel.is_some_and(|it| it.0 == Direction::Receive) {
            return self.get(frame, op, &self.queue_at(station), part).await;
        }
        let sinks = self
            .device
            .borrow()
            .flows
            .get(&station)
            .cloned()
            .ok_or_else(|| op.invalid("no flow takes what this sends"))?;
        self.put(frame, op, &Vec::from_iter(sinks.into_iter().map(|it| self.queue_at(it))), part, 0).await
    }

    pub(super) async fn step_on_device(&self, frame: &mut Frame<'m>, op: &'m Op) -> Outcome<'m> {
        match op.name.as_str() {
            "aie.end" => {}
            "airrt.segment_load" => {
                let is_meant = |it: &&Op| it.is("aie.device") && it.symbol() == op.string("name");
                frame.symbols.body().iter().find(is_meant).map(|device| self.load(frame, device)).transpose()?;
            }
            "airrt.herd_load" => self.load_herd(frame, op)?,
            "aiex.npu.rtp_write" => self.write_parameter(frame, op, self.symbol(op, op.string("buffer"))?, 0)?,
            "aie.use_lock" | "aiex.set_lock" => self.use_lock(frame, op).await?,
            "aie.dma_bd_packet" => frame.station.id = op.integer("packet_id"),
            "aie.dma_bd" => {
                let ((buffer, view), listed) =
                    (frame.view(op, op.operands.first())?, op.integers("dimensions").unwrap_or_default());
                let mut dimensions = Vec::from_iter(listed.as_chunks().0.iter().map(|&[size, stride]| (size, stride)));
                dimensions.extend(dimensions.is_empty().then(|| (op.integer("len").unwrap_or(view.len()), 1)));
                let pattern =
                    Pattern { offset: view.offset.wrapping_add(op.integer("offset").unwrap_or(0)), dimensions };
                self.stream(frame, op, frame.station, &(buffer, pattern)).await?;
                frame.station.id = None;
            }
            "airrt.dma_memcpy_nd" | "aiex.npu.dma_memcpy_nd" => return self.issue_for_host(frame, op),
            "aiex.npu.dma_wait" => self.await_for_host(frame, op).await?,
            "aie.objectfifo.acquire" | "aie.objectfifo.release" => return self.use_fifo(frame, op).await,
            "aie.objectfifo.subview.access" => return frame.all(op, &op.operands),
            name => return Err(op.unsupported(format!("running the op `{name}`"))),
        }
        Ok(vec![Val::integer(0); op.results.len()])
    }

    async fn use_lock(&self, frame: &Frame<'m>, op: &'m Op) -> Result<(), Error> {
        let Some(Val::Lock(lock)) = frame.all(op, &op.operands)?.pop() else {
            return Err(op.invalid(format!("`{}` takes a lock", op.name)));
        };
        let (count, action) = (op.integer("value").unwrap_or(1), op.string("action"));
        if action.is_none_or(|it| it == "Release") {
            self.release(frame, &lock, count);
            return Ok(());
        }
        let is_free =
            || lock.is_held.as_ref().map_or(lock.value.get() >= count, |held| !held.get() && lock.value.get() == count);
        self.until(&frame.strand, (op, Wait::Lock(lock.op)), &lock.released, is_free).await;
        lock.is_held.as_ref().map_or_else(|| lock.value.update(|it| it - count), |held| held.set(true));
        frame.strand.absorb(&lock.stamp.borrow());
        Ok(())
    }

    pub(super) fn release(&self, frame: &Frame<'m>, lock: &Lock, count: i64) {
        match &lock.is_held {
            Some(held) => {
                held.set(false);
                lock.value.set(count);
            }
            None => lock.value.update(|it| it.saturating_add(count)),
        }
        lock.stamp.borrow_mut().join(&frame.strand.publish());
        self.notify(&lock.released);
    }
}
