//! A waveform of the launches, as VCD: for each op and each queue on a route, when it acts and with what value.

use std::io::{self, Write};

use loom_model::IdVec;
use vcd::{IdCode, TimescaleUnit, Value, Writer};

use crate::Engine;
use crate::network::ActorId;

/// One step of its time is one cycle. Launches follow each other, with a cycle between.
pub struct Waveform<'a> {
    writer: Writer<&'a mut dyn Write>,
    /// For each kernel's actors: the signal that says it acts, and its value's.
    signals: Vec<IdVec<ActorId, [IdCode; 2]>>,
    /// When the current launch began.
    origin: u64,
    now: u64,
    /// The signals that were high in the cycle before `now`, and those that are high in it.
    high: [Vec<IdCode>; 2],
    /// The first error, after which nothing is written.
    status: io::Result<()>,
}

/// Hears of each firing: the actor, the cycle, and the first value that it emits.
pub(crate) type Probe<'p> = &'p mut dyn FnMut(ActorId, u64, Option<u64>);

impl<'a> Waveform<'a> {
    /// Writes the header: a scope for each engine, and in it one for each actor.
    pub fn new(sink: &'a mut dyn Write, engines: &[Engine]) -> io::Result<Self> {
        let (mut writer, mut signals) = (Writer::new(sink), Vec::new());
        writer.timescale(1, TimescaleUnit::NS)?;
        for engine in engines {
            writer.add_module(&identifier(&engine.name))?;
            let declare = |name: &String| {
                writer.add_module(&identifier(name))?;
                let pair = [writer.add_wire(1, "fires")?, writer.add_wire(64, "value")?];
                writer.upscope().map(|()| pair)
            };
            signals.push(engine.network.names.iter().map(declare).collect::<io::Result<IdVec<_, _>>>()?);
            writer.upscope()?;
        }
        writer.enddefinitions()?;
        writer.timestamp(0)?;
        signals.iter().flat_map(|all| all.iter()).try_for_each(|&[fires, _]| writer.change_scalar(fires, Value::V0))?;
        Ok(Self { writer, signals, origin: 0, now: 0, high: Default::default(), status: Ok(()) })
    }

    /// Says whether everything was written.
    pub fn finish(mut self) -> io::Result<()> {
        let ended = self.advance(self.now + 2);
        self.status.and(ended)
    }

    pub(crate) fn begin_launch(&mut self) {
        self.origin = self.now + 2;
    }

    pub(crate) fn record(&mut self, kernel: usize, actor: ActorId, cycle: u64, value: Option<u64>) {
        if self.status.is_ok() {
            self.status = self.change(self.signals[kernel][actor], self.origin + cycle, value);
        }
    }

    fn change(&mut self, [fires, emitted]: [IdCode; 2], time: u64, value: Option<u64>) -> io::Result<()> {
        self.advance(time)?;
        self.high[1].push(fires);
        match self.high[0].iter().position(|&signal| signal == fires) {
            Some(position) => _ = self.high[0].swap_remove(position),
            None => self.writer.change_scalar(fires, Value::V1)?,
        }
        let Some(value) = value else { return Ok(()) };
        self.writer
            .change_vector(emitted, (0..=value.max(1).ilog2()).rev().map(|bit| Value::from(value >> bit & 1 == 1)))
    }

    /// Ends each cycle up to `time` by lowering the signals that were not raised again in it.
    fn advance(&mut self, time: u64) -> io::Result<()> {
        while self.now < time {
            self.high[0].drain(..).try_for_each(|signal| self.writer.change_scalar(signal, Value::V0))?;
            self.high.swap(0, 1);
            self.now = if self.high[0].is_empty() { time } else { self.now + 1 };
            self.writer.timestamp(self.now)?;
        }
        Ok(())
    }
}

/// VCD has no quoting, so a user's name keeps only what is safe in one.
fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(Vec::from_iter(words).join("_")).filter(|name| !name.is_empty()).unwrap_or_else(|| "_".into())
}
