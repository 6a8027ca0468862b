//! Serving a launch on the cores of a system. The program sees one launch, however many parts it has.
//!
//! Each launch runs on the DFG engine, with its parts last to first; then on the CGRA engine, first to last; then on the RTL,
//! if there is one; and then each part alone, from a recording. So parts that depended on their order would be found out.

use std::collections::BTreeMap;

use loom_model::Dataflow;
use loom_model::dataflow::{Binary, Op, Type};

use super::channel::Channel;
use super::launch::begin_launch;
use super::shadow::Shadow;
use super::{Ending, Process, Stage};
use crate::leeway::Leeway;
use crate::recording::Recorder;
use crate::{Engine, Fault, Launch, Memory, Recording, arithmetic};

/// The bytes of a line of a core's cache.
const WORD: u64 = 4;

/// The cores of one kernel.
pub struct Crew {
    /// One for each module that a part is on.
    pub mapped: Vec<(Dataflow, Engine)>,
    /// With several, each gets its number as a further argument.
    pub parts: Vec<Part>,
    /// What joins their results, if they differ.
    pub join: Option<(Binary, Type)>,
}

pub struct Part {
    /// Its place in [`Crew::mapped`].
    pub mapped: usize,
    /// The same graph, whose loads take as long as those that go to its memories.
    pub dfg: Engine,
    pub cache_bytes: u32,
}

/// What one part did in one launch.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub cycles: u64,
    pub firings: u64,
    pub dfg_cycles: u64,
    /// The bytes that were read and written through each parameter, and through other pointers.
    pub moved: BTreeMap<Option<u32>, [u64; 2]>,
    /// The bytes that its core's cache had to fetch, for each byte that was read.
    pub missed: f64,
}

/// Hears of each launch that has passed every check: its kernel's number, and the work of each part.
pub type Listener<'l> = &'l mut dyn FnMut(usize, Vec<Work>) -> Result<(), Fault>;

/// Counts the loads that miss a direct-mapped cache of words, which is empty at each launch and is written through.
struct Cached<'a, M> {
    memory: &'a mut M,
    /// The number of the word in each line, plus 1.
    lines: Vec<u64>,
    read: u64,
    missed: u64,
}

impl Process {
    /// Runs launch number k on `crews[k]`, until the program ends or a launch fails. It gives no usage.
    pub fn serve_cores(self, crews: &mut [Crew], listener: Listener, should_stop: &dyn Fn() -> bool) -> Ending {
        self.serve_each(should_stop, &mut |channel, is_over, during| serve(channel, crews, listener, is_over, during))
    }
}

fn serve(
    channel: &mut Channel,
    crews: &mut [Crew],
    listener: Listener,
    is_over: &dyn Fn() -> bool,
    during: &mut Option<(usize, Stage)>,
) -> Result<(), Fault> {
    let parameters =
        |kernel: usize| crews.get(kernel).map(|it| it.mapped[0].1.parameters - usize::from(it.parts.len() > 1));
    let (kernel, mut shadow, native, arguments) = begin_launch(channel, &parameters, during)?;
    let (result, work) = crews[kernel].launch(&arguments, native, &mut shadow, is_over)?;
    listener(kernel, work)?;
    shadow.write_back()?;
    channel.finish_launch(result).inspect(|()| *during = None)
}

impl Crew {
    fn launch(
        &mut self,
        arguments: &[u64],
        native: u64,
        shadow: &mut Shadow,
        is_over: &dyn Fn() -> bool,
    ) -> Result<(u64, Vec<Work>), Fault> {
        let (count, ty) = (self.parts.len() as u64, self.mapped[0].1.result);
        let arguments = Vec::from_iter((0..count).map(|part| [arguments, &[part][..usize::from(count > 1)]].concat()));
        shadow.is_exact = self.parts.iter().all(|part| part.dfg.leeway.is_exact());

        let (mut leeway, mut recorded) = (Leeway::default(), Vec::new());
        for (part, arguments) in self.parts.iter_mut().zip(&arguments).rev() {
            let mut recorder = Recorder::default();
            let launch = recorder.add(&mut part.dfg, arguments.clone(), shadow, is_over)?;
            leeway.widen(&part.dfg.leeway);
            recorded.insert(0, (launch, recorder.finish()));
        }
        let result = self.joined(recorded.iter().map(|it| it.0.result));
        leeway.check_result(ty, result, native).and_then(|()| shadow.compare(&leeway))?;

        shadow.expect_again();
        let mut mapped = Vec::new();
        for (part, arguments) in self.parts.iter().zip(&arguments) {
            mapped.push(work(&mut self.mapped[part.mapped], part.cache_bytes, arguments, shadow, is_over)?);
        }
        agree(
            "the CGRA engine and the DFG engine",
            shadow,
            ty,
            [self.joined(mapped.iter().map(|it| it.0.result)), result],
        )?;
        self.repeat_on_rtl(&arguments, &Vec::from_iter(mapped.iter().map(|it| it.0)), shadow, is_over)?;

        for (part, ((first, recording), (launch, work))) in self.parts.iter_mut().zip(recorded.iter().zip(&mut mapped))
        {
            replay_alone(recording, &mut part.dfg, "DFG", first.cycles, is_over)?;
            replay_alone(recording, &mut self.mapped[part.mapped].1, "CGRA", launch.cycles, is_over)?;
            work.dfg_cycles = first.cycles;
        }
        Ok((result, mapped.into_iter().map(|it| it.1).collect()))
    }

    fn joined(&self, results: impl Iterator<Item = u64>) -> u64 {
        results.reduce(|a, b| self.join.and_then(|(op, ty)| arithmetic::binary(op, ty, a, b)).unwrap_or(a)).unwrap_or(0)
    }

    fn repeat_on_rtl(
        &mut self,
        arguments: &[Vec<u64>],
        first: &[Launch],
        shadow: &mut Shadow,
        is_over: &dyn Fn() -> bool,
    ) -> Result<(), Fault> {
        if self.mapped.iter().any(|it| it.1.twin.is_none()) {
            return Ok(());
        }
        shadow.expect_again();
        let mut results = Vec::new();
        for ((part, arguments), first) in self.parts.iter().zip(arguments).zip(first) {
            let twin = self.mapped[part.mapped].1.twin.as_mut().expect("each has one");
            let (Launch { result, cycles, .. }, _) = twin.launch(arguments, shadow, first.cycles, is_over)?;
            if cycles != first.cycles {
                return Err(Fault::Rtl(format!("it took {cycles} cycles, and the CGRA engine {}", first.cycles)));
            }
            results.push(result);
        }
        let both = [self.joined(results.into_iter()), self.joined(first.iter().map(|it| it.result))];
        agree("the RTL and the CGRA engine", shadow, self.mapped[0].1.result, both)
    }
}

/// A part has to do by itself what it did among the others, in as many cycles.
fn replay_alone(
    recording: &Recording,
    engine: &mut Engine,
    name: &str,
    cycles: u64,
    is_over: &dyn Fn() -> bool,
) -> Result<(), Fault> {
    let unlike = |what| Fault::Disagreement(format!("the {name} engine and its replay alone differ: {what}"));
    match recording.replay(engine, is_over) {
        Ok(alone) if alone == cycles => Ok(()),
        Ok(alone) => Err(unlike(format!("{cycles} cycles against {alone}"))),
        Err(Fault::Mismatch(what)) => Err(unlike(what)),
        Err(fault) => Err(fault),
    }
}

fn agree(who: &str, shadow: &mut Shadow, ty: Type, [one, other]: [u64; 2]) -> Result<(), Fault> {
    let unlike = |what| Fault::Disagreement(format!("{who} differ: {what}"));
    match shadow.compare(&Leeway::default()) {
        Err(Fault::Mismatch(what)) => Err(unlike(what)),
        Ok(()) if !Leeway::are_same(ty, one, other) => {
            Err(unlike(format!("they returned {ty} {one:#x} and {other:#x}")))
        }
        compared => compared,
    }
}

fn work(
    (graph, engine): &mut (Dataflow, Engine),
    cache_bytes: u32,
    arguments: &[u64],
    memory: &mut impl Memory,
    is_over: &dyn Fn() -> bool,
) -> Result<(Launch, Work), Fault> {
    let (before, lines) = (engine.activity(), vec![0; cache_bytes as usize / WORD as usize]);
    let mut cached = Cached { memory, lines, read: 0, missed: 0 };
    let launch = engine.launch(arguments, &mut cached, is_over)?;
    let missed = cached.missed as f64 / cached.read.max(1) as f64;
    let mut work = Work { cycles: launch.cycles, firings: launch.firings, missed, ..Work::default() };
    for (node, (before, after)) in graph.nodes.iter().zip(before.into_iter().zip(engine.activity())) {
        if let Op::Load(ty) | Op::Store(ty) = node.op {
            work.moved.entry(node.array).or_default()[usize::from(node.op == Op::Store(ty))] +=
                (after - before) * ty.bytes() as u64;
        }
    }
    Ok((launch, work))
}

impl<M> Cached<'_, M> {
    /// Says whether the word was there already.
    fn fill(&mut self, address: u64) -> bool {
        let (word, count) = (address / WORD, self.lines.len() as u64);
        word.checked_rem(count)
            .is_some_and(|line| std::mem::replace(&mut self.lines[line as usize], word + 1) == word + 1)
    }
}

impl<M: Memory> Memory for Cached<'_, M> {
    fn load(&mut self, address: u64, ty: Type) -> Option<u64> {
        self.read += ty.bytes() as u64;
        self.missed += if self.fill(address) { 0 } else { WORD.max(ty.bytes() as u64) };
        self.memory.load(address, ty)
    }

    fn store(&mut self, address: u64, ty: Type, value: u64) -> Option<()> {
        self.fill(address);
        self.memory.store(address, ty, value)
    }
}
