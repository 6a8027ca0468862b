//! The RTL engine: a fabric's SystemVerilog under Verilator, which is reached through its own ports alone.

mod external;
mod harness;
#[cfg(test)]
mod tests;
mod verilator;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use loom_fabric::Tools;
use loom_fabric::rtl::{Command, Design, Image, Layout};
use loom_model::dataflow::Type;
use loom_model::{Error, Mapping};

use self::external::External;
pub use self::external::Stalls;
use self::harness::{Answer, Harness, Request};
use crate::{Fault, Launch, Memory};

/// The bit of the register `status` that says that a launch has finished.
const DONE: u32 = 2;

/// One running fabric, which the kernels that are mapped on it take turns on.
#[derive(Clone)]
pub struct Rtl {
    layout: Arc<Layout>,
    board: Arc<Mutex<Board>>,
}

struct Board {
    harness: Harness,
    loaded: Option<Arc<Image>>,
}

/// A kernel on the RTL.
pub(crate) struct Twin {
    rtl: Rtl,
    image: Arc<Image>,
    external: External,
    pub(crate) stalls: Stalls,
}

/// A byte of a kernel's own array: its address on the fabric, and in the program.
type LocalByte = (u32, u64);

fn words(bytes: &[LocalByte]) -> impl Iterator<Item = &[LocalByte]> {
    bytes.chunk_by(|a, b| a.0 / 4 == b.0 / 4)
}

fn unmapped(address: u64) -> Fault {
    Fault::BadAddress { actor: "a local array".into(), address }
}

fn while_idle(requests: &[Request]) -> Result<Vec<Answer>, Fault> {
    if requests.is_empty() { Ok(Vec::new()) } else { Err(Fault::Rtl("it accesses memory between launches".into())) }
}

impl Rtl {
    /// Builds the simulator, unless the cache has it, and starts it. `on_build` is told if it has to be built.
    pub fn start(
        design: &Design,
        tools: &Tools,
        waveform: Option<&Path>,
        on_build: &dyn Fn(),
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Self, Error> {
        let (Layout { memory_ports, id_bits, address_bits, .. }, mut sources) = (&design.layout, design.sources());
        let ports = memory_ports.len();
        let flags = format!(
            "--top-module loom_bench -GADDRESS_BITS={address_bits} -GPORTS={} -GID_BITS={id_bits} \
             -CFLAGS -DMEMORY_PORTS={ports} -CFLAGS -DID_BITS={id_bits} {}",
            ports.max(1),
            waveform.map_or("", |_| "--trace --trace-depth 2 --trace-max-width 8192"),
        );
        sources.insert("bench.vlt".into(), verilator::sharing_parts(&sources));
        sources.insert("loom_bench.sv".into(), include_str!("../../harness/loom_bench.sv").into());
        let harness = include_str!("../../harness/fabric.cpp");
        let executable = verilator::build(sources, harness, &flags, tools, (on_build, should_stop))?;
        let unstarted = |cause| Error::invalid(format!("{} cannot be started: {cause}", executable.display()));
        let board = Board { harness: Harness::start(&executable, waveform).map_err(unstarted)?, loaded: None };
        Ok(Self { layout: design.layout.clone().into(), board: Mutex::new(board).into() })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Ends the simulation. Its waveform is then whole.
    pub fn finish(&self) {
        self.board().harness.finish();
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn twin(&self, mapping: &Mapping, stalls: Stalls) -> Result<Twin, Error> {
        let (image, (elastic, decisions)) = (Image::encode(mapping, &self.layout)?.into(), mapping.decisions());
        let memories = elastic.configuration(&decisions).map_err(Error::invalid)?.seats.map(|seat| seat.memory);
        Ok(Twin {
            rtl: self.clone(),
            image,
            external: External::new(&mapping.graph, &mapping.fabric, &memories, stalls),
            stalls,
        })
    }
}

impl Board {
    fn write(&mut self, words: impl IntoIterator<Item = (u32, u32)>) -> Result<(), Fault> {
        words.into_iter().try_for_each(|(address, word)| match self.harness.write(address, word, &mut while_idle)? {
            true => Ok(()),
            false => Err(Fault::Rtl(format!("it refused a write to address {address:#x}"))),
        })
    }

    fn read_pair(&mut self, address: u32) -> Result<u64, Fault> {
        Ok(u64::from(self.harness.read(address, &mut while_idle)?)
            | u64::from(self.harness.read(address + 4, &mut while_idle)?) << 32)
    }

    fn copy_in(&mut self, bytes: &[LocalByte], memory: &mut impl Memory) -> Result<(), Fault> {
        for word in words(bytes) {
            let byte = |&(at, address): &LocalByte| {
                Ok((memory.load(address, Type::Int(8)).ok_or_else(|| unmapped(address))? as u32) << (8 * (at % 4)))
            };
            self.write([(word[0].0 & !3, word.iter().map(byte).sum::<Result<_, Fault>>()?)])?;
        }
        Ok(())
    }

    fn copy_out(&mut self, bytes: &[LocalByte], memory: &mut impl Memory) -> Result<(), Fault> {
        for word in words(bytes) {
            let read = self.harness.read(word[0].0 & !3, &mut while_idle)?;
            for &(at, address) in word {
                let byte = u64::from(read >> (8 * (at % 4)) & 0xff);
                memory.store(address, Type::Int(8), byte).ok_or_else(|| unmapped(address))?;
            }
        }
        Ok(())
    }

    /// The hardware itself refuses the image of another fabric, by its key.
    fn load(&mut self, image: &Arc<Image>, Layout { registers, .. }: &Layout) -> Result<(), Fault> {
        if self.loaded.take().is_none_or(|loaded| !Arc::ptr_eq(&loaded, image)) {
            self.write([
                (registers.command, Command::Wipe as u32),
                (registers.key, image.key[0]),
                (registers.key + 4, image.key[1]),
            ])?;
            self.write(image.words.iter().copied())?;
        }
        self.loaded = Some(image.clone());
        Ok(())
    }
}

impl Twin {
    /// Runs a launch that the CGRA engine took `expected` cycles for. Also gives the time that Verilator's model took.
    pub(crate) fn launch(
        &mut self,
        arguments: &[u64],
        memory: &mut impl Memory,
        expected: u64,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<(Launch, Duration), Fault> {
        let (registers, Self { rtl, image, external, stalls }) = (self.rtl.layout.registers, self);
        let mut board = rtl.board();
        board.load(image, &rtl.layout)?;
        board.write(image.argument_words(arguments))?;

        // The kernel's own arrays are copied in and out, so that they too can be compared.
        let bytes = image
            .arrays
            .iter()
            .flat_map(|it| (0..it.bytes).map(|at| (it.address + at, arguments[it.parameter as usize] + u64::from(at))));
        let bytes = Vec::from_iter(bytes);
        board.copy_in(&bytes, memory)?;

        external.reset();
        let mut serve = |requests: &[Request]| {
            if should_stop() { Err(Fault::Stopped) } else { external.serve(requests, arguments, memory) }
        };
        let limit = stalls.patience().saturating_mul(expected + 16);
        board.harness.write(registers.command, Command::Start as u32, &mut serve)?;
        let time = board.harness.run(limit, &mut serve)?;
        if board.harness.read(registers.status, &mut serve)? & DONE == 0 {
            return Err(Fault::Rtl(format!(
                "it has not finished after {limit} cycles, and the CGRA engine took {expected}"
            )));
        }
        board.copy_out(&bytes, memory)?;
        let (result, cycles) = (board.read_pair(registers.result)?, board.read_pair(registers.cycles)?);
        Ok((Launch { result, cycles, firings: 0 }, time))
    }
}
