//! The program's memory as it was before the native kernel ran, for the simulated kernel to work on.
//!
//! Pages are fetched on demand, with the native kernel's stores undone. Afterwards every page that either kernel
//! touched must be equal in both, so a store that the simulation leaves out is found as surely as a wrong one.

use std::collections::BTreeMap;

use loom_model::dataflow::Type;

use super::channel::{Channel, PAGE_BYTES};
use crate::leeway::Leeway;
use crate::{Fault, Memory};

const PAGE: u64 = PAGE_BYTES as u64;

pub(super) struct Shadow<'a, 'c> {
    pub(super) channel: &'a mut Channel<'c>,
    pages: BTreeMap<u64, Box<Page>>,
    /// Where the simulation has stored a NaN, or any float unless it `is_exact`. Their bits may differ.
    floats: BTreeMap<u64, Type>,
    pub(super) is_exact: bool,
}

struct Page {
    simulated: [u8; PAGE_BYTES],
    marks: [Mark; PAGE_BYTES],
    /// As the native kernel left it, once that has been fetched.
    native: Option<[u8; PAGE_BYTES]>,
    /// `simulated` and `marks` as they were before the simulation first stored here.
    at_launch: Option<Box<([u8; PAGE_BYTES], [Mark; PAGE_BYTES])>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Untouched,
    Undone,
    Stored,
}

impl<'a, 'c> Shadow<'a, 'c> {
    pub(super) fn new(channel: &'a mut Channel<'c>) -> Self {
        Self { channel, pages: BTreeMap::new(), floats: BTreeMap::new(), is_exact: true }
    }

    /// Notes what a native store overwrote. The first such note of a byte has its value at the launch.
    pub(super) fn undo(&mut self, address: u64, old: &[u8]) {
        for (address, &byte) in (address..=u64::MAX).zip(old) {
            let (page, offset) = (blank_page(&mut self.pages, address), (address % PAGE) as usize);
            if page.marks[offset] == Mark::Untouched {
                (page.simulated[offset], page.marks[offset]) = (byte, Mark::Undone);
            }
        }
    }

    /// Takes back all that the simulation has stored, so that the launch can be tried again.
    pub(super) fn rewind(&mut self) {
        self.floats.clear();
        for page in self.pages.values_mut() {
            if let Some(at_launch) = page.at_launch.take() {
                (page.simulated, page.marks) = *at_launch;
            }
        }
    }

    /// Rewinds, and takes what the simulation left as what another has to leave, in place of the native kernel's.
    pub(super) fn expect_again(&mut self) {
        self.pages.values_mut().for_each(|page| page.native = page.native.map(|_| page.simulated));
        let floats = std::mem::take(&mut self.floats);
        self.rewind();
        self.floats = floats;
    }

    pub(super) fn compare(&mut self, leeway: &Leeway) -> Result<(), Fault> {
        for start in Vec::from_iter(self.pages.keys().copied()) {
            self.page(start).ok_or_else(|| Fault::Protocol("a page that it wrote cannot be read".into()))?;
        }
        let differing = self.pages.iter().filter(|(_, page)| page.native.as_ref() != Some(&page.simulated));
        let addresses = differing.flat_map(|(&start, _)| start..=start + (PAGE - 1));
        let mut wrong = addresses.filter(|&address| {
            self.read(address, 1).is_some_and(|(simulated, native)| simulated != native)
                && !self.is_excused(address, leeway)
        });
        let Some(first) = wrong.next() else { return Ok(()) };
        let (count, (simulated, native)) = (1 + wrong.count(), self.read(first, 1).unwrap_or_default());
        Err(Fault::Mismatch(format!(
            "{count} bytes of memory differ; the first, at {first:#x}, is {simulated:#04x} and should be {native:#04x}"
        )))
    }

    /// Sends the program what the simulation stored.
    pub(super) fn write_back(self) -> Result<(), Fault> {
        for (&start, page) in &self.pages {
            let mut offset = 0;
            for run in page.marks.chunk_by(|a, b| a == b) {
                if run[0] == Mark::Stored {
                    self.channel.write(start + offset as u64, &page.simulated[offset..][..run.len()])?;
                }
                offset += run.len();
            }
        }
        Ok(())
    }

    fn is_excused(&self, address: u64, leeway: &Leeway) -> bool {
        self.floats.range(address.saturating_sub(7)..=address).any(|(&start, &ty)| {
            let both = self.read(start, ty.bytes());
            address - start < ty.bytes() as u64
                && both.is_some_and(|(simulated, native)| leeway.excuses(ty, simulated, native))
        })
    }

    /// A number in pages that have been fetched: as simulated, and as native.
    fn read(&self, address: u64, size: usize) -> Option<(u64, u64)> {
        (0..size as u64).rev().try_fold((0, 0), |(simulated, native), byte| {
            let (page, offset) =
                (self.pages.get(&((address + byte) / PAGE * PAGE))?, ((address + byte) % PAGE) as usize);
            Some((
                simulated << 8 | u64::from(page.simulated[offset]),
                native << 8 | u64::from(page.native.as_ref()?[offset]),
            ))
        })
    }

    /// The page of `address`, unless the program cannot read it.
    fn page(&mut self, address: u64) -> Option<&mut Page> {
        let page = blank_page(&mut self.pages, address);
        if page.native.is_none() {
            let mut native = [0; PAGE_BYTES];
            self.channel.fetch(address / PAGE * PAGE, &mut native).ok().filter(|&is_readable| is_readable)?;
            for ((simulated, &mark), &byte) in page.simulated.iter_mut().zip(&page.marks).zip(&native) {
                *simulated = if mark == Mark::Undone { *simulated } else { byte };
            }
            page.native = Some(native);
        }
        Some(page)
    }

    /// Visits the one or two parts of an access that lie in different pages.
    fn each_part(
        &mut self,
        mut address: u64,
        mut bytes: &mut [u8],
        visit: impl Fn(&mut Page, usize, &mut [u8]),
    ) -> Option<()> {
        while !bytes.is_empty() {
            let offset = (address % PAGE) as usize;
            let (part, rest) = bytes.split_at_mut(bytes.len().min(PAGE_BYTES - offset));
            visit(self.page(address)?, offset, part);
            (address, bytes) = (address.wrapping_add(part.len() as u64), rest);
        }
        Some(())
    }
}

fn blank_page(pages: &mut BTreeMap<u64, Box<Page>>, address: u64) -> &mut Page {
    let blank = || {
        Box::new(Page {
            simulated: [0; PAGE_BYTES],
            marks: [Mark::Untouched; PAGE_BYTES],
            native: None,
            at_launch: None,
        })
    };
    pages.entry(address / PAGE * PAGE).or_insert_with(blank)
}

impl Memory for Shadow<'_, '_> {
    fn load(&mut self, address: u64, ty: Type) -> Option<u64> {
        if let Some(word) = self.page(address)?.simulated[(address % PAGE) as usize..].first_chunk() {
            return Some(ty.truncate(u64::from_le_bytes(*word)));
        }
        let mut bytes = [0; 8];
        self.each_part(address, &mut bytes[..ty.bytes()], |page, offset, part| {
            part.copy_from_slice(&page.simulated[offset..][..part.len()]);
        })?;
        Some(ty.truncate(u64::from_le_bytes(bytes)))
    }

    fn store(&mut self, address: u64, ty: Type, value: u64) -> Option<()> {
        if ty.is_nan(value) || !self.is_exact && ty.is_float() {
            self.floats.insert(address, ty);
        }
        self.each_part(address, &mut value.to_le_bytes()[..ty.bytes()], |page, offset, part| {
            page.at_launch.get_or_insert_with(|| Box::new((page.simulated, page.marks)));
            page.simulated[offset..][..part.len()].copy_from_slice(part);
            page.marks[offset..][..part.len()].fill(Mark::Stored);
        })
    }
}
