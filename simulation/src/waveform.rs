//! A waveform of the launches, as VCD: for each op and each queue on a route, when it acts and with what value.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use loom_model::IdVec;
use vcd::{IdCode, TimescaleUnit, Value, VarType, Writer};

use crate::Engine;
use crate::network::ActorId;

/// One step of its time is one cycle. Launches follow each other, with a cycle between.
pub struct Waveform {
    /// The changes wait in a temporary file. VCD declares all signals before them, and a repair brings new ones.
    writer: Writer<BufWriter<File>>,
    scopes: Vec<Scope>,
    next_code: IdCode,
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

/// The signals of one engine.
struct Scope {
    kernel: usize,
    name: String,
    actors: Vec<(String, [IdCode; 2])>,
}

/// Hears of each firing: the actor, the cycle, and the first value that it emits.
pub(crate) type Probe<'p> = &'p mut dyn FnMut(ActorId, u64, Option<u64>);

impl Waveform {
    /// A waveform with a scope for each engine, and in it one for each actor.
    pub fn new(engines: &[Engine]) -> io::Result<Self> {
        let mut waveform = Self {
            writer: Writer::new(BufWriter::new(tempfile::tempfile()?)),
            scopes: Vec::new(),
            next_code: IdCode::FIRST,
            signals: Vec::new(),
            origin: 0,
            now: 0,
            high: Default::default(),
            status: Ok(()),
        };
        waveform.signals = engines.iter().enumerate().map(|(kernel, it)| waveform.declare(kernel, it)).collect();
        Ok(waveform)
    }

    /// Writes all that was recorded.
    pub fn finish(mut self, sink: &mut dyn Write) -> io::Result<()> {
        let ended = self.advance(self.now + 2);
        self.status.and(ended)?;
        let mut header = Writer::new(&mut *sink);
        header.timescale(1, TimescaleUnit::NS)?;
        for scope in &self.scopes {
            header.add_module(&scope.name)?;
            for (name, [fires, value]) in &scope.actors {
                header.add_module(name)?;
                header.var_def(VarType::Wire, 1, *fires, "fires", None)?;
                header.var_def(VarType::Wire, 64, *value, "value", None)?;
                header.upscope()?;
            }
            header.upscope()?;
        }
        header.enddefinitions()?;
        header.timestamp(0)?;
        let mut actors = self.scopes.iter().flat_map(|scope| &scope.actors);
        actors.try_for_each(|&(_, [fires, _])| header.change_scalar(fires, Value::V0))?;
        let changes = self.writer.writer();
        changes.rewind()?;
        io::copy(changes.get_mut(), sink).map(drop)
    }

    /// Gives a kernel's new engine a scope of its own, since its ops and queues are elsewhere.
    pub(crate) fn replace(&mut self, kernel: usize, engine: &Engine) {
        self.signals[kernel] = self.declare(kernel, engine);
    }

    fn declare(&mut self, kernel: usize, engine: &Engine) -> IdVec<ActorId, [IdCode; 2]> {
        let mut code = || {
            let following = self.next_code.next();
            std::mem::replace(&mut self.next_code, following)
        };
        let signals = IdVec::from_iter(engine.network.names.iter().map(|_| [code(), code()]));
        let name = match self.scopes.iter().filter(|scope| scope.kernel == kernel).count() {
            0 => identifier(&engine.name),
            repairs => format!("{}_repair_{repairs}", identifier(&engine.name)),
        };
        let actors = engine.network.names.iter().map(|name| identifier(name)).zip(signals.iter().copied()).collect();
        self.scopes.push(Scope { kernel, name, actors });
        signals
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
