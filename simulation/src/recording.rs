//! The launches of one kernel, kept so that any engine can replay them without the program.
//!
//! A launch is recorded once it has matched native execution. Only the bytes that it reads or writes are kept, so nothing
//! else of the program's memory, such as its environment, reaches a file. What a graph reads and writes does not depend
//! on timing, so those bytes serve every mapping of it.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use loom_model::dataflow::Type;
use serde::{Deserialize, Serialize};

use crate::leeway::Leeway;
use crate::{Engine, Fault, Launch, Memory};

const BLOCK: usize = 1024;
const MOST_MEGABYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    /// Each distinct content of a block of memory.
    contents: Vec<Vec<u8>>,
    launches: Vec<Recorded>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Recorded {
    arguments: Vec<u64>,
    result: u64,
    /// The numbers of the blocks that it touches, in ascending order.
    blocks: Vec<u64>,
    /// The content of each, before and after.
    contents: Vec<[usize; 2]>,
}

#[derive(Default)]
pub(crate) struct Recorder {
    contents: IndexSet<Vec<u8>>,
    launches: Vec<Recorded>,
    /// What the launches take up, besides the contents.
    bytes: usize,
}

/// Notes what passes between an engine and a memory.
struct Tap<'a, M> {
    memory: &'a mut M,
    blocks: BTreeMap<u64, Box<Tapped>>,
}

struct Tapped {
    before: [u8; BLOCK],
    after: [u8; BLOCK],
    is_touched: [bool; BLOCK],
}

/// The blocks of one launch, end to end.
struct Replayed<'a> {
    blocks: &'a [u64],
    bytes: Vec<u8>,
    /// Where a NaN has been stored, or any float unless it `is_exact`. Their bits may differ.
    floats: BTreeMap<usize, Type>,
    is_exact: bool,
}

impl Recorder {
    pub(crate) fn add(
        &mut self,
        engine: &mut Engine,
        arguments: Vec<u64>,
        memory: &mut impl Memory,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Launch, Fault> {
        let mut tap = Tap { memory, blocks: BTreeMap::new() };
        let launch @ Launch { result, .. } = engine.launch(&arguments, &mut tap, should_stop)?;
        let mut intern = |block: &Tapped| [block.before, block.after].map(|it| self.contents.insert_full(it.into()).0);
        let (blocks, contents): (Vec<_>, _) = tap.blocks.iter().map(|(&number, it)| (number, intern(it))).unzip();
        self.bytes += size_of::<Recorded>() + size_of::<u64>() * (arguments.len() + 3 * blocks.len());
        self.launches.push(Recorded { arguments, result, blocks, contents });
        match (self.bytes + BLOCK * self.contents.len()) >> 20 {
            ..MOST_MEGABYTES => Ok(launch),
            _ => Err(Fault::TooMuchToRecord(MOST_MEGABYTES)),
        }
    }

    pub(crate) fn finish(self) -> Recording {
        Recording { contents: self.contents.into_iter().collect(), launches: self.launches }
    }
}

impl<M> Tap<'_, M> {
    fn note(&mut self, address: u64, ty: Type, value: u64, is_store: bool) {
        for (address, &byte) in (address..=u64::MAX).zip(&value.to_le_bytes()[..ty.bytes()]) {
            let blank = || Box::new(Tapped { before: [0; BLOCK], after: [0; BLOCK], is_touched: [false; BLOCK] });
            let (block, at) =
                (self.blocks.entry(address / BLOCK as u64).or_insert_with(blank), address as usize % BLOCK);
            if !std::mem::replace(&mut block.is_touched[at], true) {
                // A byte that is written first starts as something else, so that a store that is left out shows.
                block.before[at] = if is_store { !byte } else { byte };
            }
            block.after[at] = byte;
        }
    }
}

impl<M: Memory> Memory for Tap<'_, M> {
    fn load(&mut self, address: u64, ty: Type) -> Option<u64> {
        // Whole bytes, since another load may want the bits that this one drops.
        for address in (address..=u64::MAX).take(ty.bytes()) {
            let byte = self.memory.load(address, Type::Int(8))?;
            self.note(address, Type::Int(8), byte, false);
        }
        self.memory.load(address, ty)
    }

    fn store(&mut self, address: u64, ty: Type, value: u64) -> Option<()> {
        self.note(address, ty, value, true);
        self.memory.store(address, ty, value)
    }
}

impl Recording {
    pub fn launches(&self) -> usize {
        self.launches.len()
    }

    /// Whether each launch names whole blocks that it has. One that was read from a file may not.
    pub fn is_sound(&self) -> bool {
        let is_sound = |it: &Recorded| {
            it.blocks.len() == it.contents.len() && it.contents.iter().flatten().all(|&it| it < self.contents.len())
        };
        self.contents.iter().all(|block| block.len() == BLOCK) && self.launches.iter().all(is_sound)
    }

    /// Runs each launch, checks its result and its memory, and gives the cycles of all.
    pub fn replay(&self, engine: &mut Engine, should_stop: &dyn Fn() -> bool) -> Result<u64, Fault> {
        let mut cycles = 0;
        for (Recorded { arguments, result, blocks, contents }, number) in self.launches.iter().zip(1..) {
            if arguments.len() != engine.parameters {
                return Err(Fault::Protocol("a recorded launch does not fit the kernel".into()));
            }
            let image = |side: usize| Vec::from_iter(contents.iter().map(|it| &self.contents[it[side]][..])).concat();
            let mut memory =
                Replayed { blocks, bytes: image(0), floats: BTreeMap::new(), is_exact: engine.leeway.is_exact() };
            let launch = engine.launch(arguments, &mut memory, should_stop)?;
            engine.check_result(launch.result, *result)?;
            if let count @ 1.. = memory.differences(&image(1), &engine.leeway) {
                return Err(Fault::Mismatch(format!("{count} bytes of memory differ after launch {number}")));
            }
            cycles += launch.cycles;
        }
        Ok(cycles)
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl Replayed<'_> {
    #[inline]
    fn locate(&self, address: u64, ty: Type) -> Option<std::ops::Range<usize>> {
        let (block, offset) = (address / BLOCK as u64, address as usize % BLOCK);
        let position = self.blocks.binary_search(&block).ok()?;
        let is_whole = offset + ty.bytes() <= BLOCK || self.blocks.get(position + 1) == Some(&(block + 1));
        is_whole.then(|| position * BLOCK + offset..position * BLOCK + offset + ty.bytes())
    }

    fn differences(mut self, expected: &[u8], leeway: &Leeway) -> usize {
        for (range, ty) in self.floats.into_iter().map(|(at, ty)| (at..at + ty.bytes(), ty)) {
            if leeway.excuses(ty, number(&self.bytes[range.clone()]), number(&expected[range.clone()])) {
                self.bytes[range.clone()].copy_from_slice(&expected[range]);
            }
        }
        self.bytes.iter().zip(expected).filter(|(found, expected)| found != expected).count()
    }
}

impl Memory for Replayed<'_> {
    fn load(&mut self, address: u64, ty: Type) -> Option<u64> {
        Some(ty.truncate(number(&self.bytes[self.locate(address, ty)?])))
    }

    fn store(&mut self, address: u64, ty: Type, value: u64) -> Option<()> {
        let range = self.locate(address, ty)?;
        if ty.is_nan(value) || !self.is_exact && ty.is_float() {
            self.floats.insert(range.start, ty);
        }
        self.bytes[range].copy_from_slice(&value.to_le_bytes()[..ty.bytes()]);
        Some(())
    }
}
