//! Buffers, and for each element who last wrote it and who has read it since.

use std::cell::{RefCell, RefMut};

use indexmap::IndexMap;
use loom_model::Error;
use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::strand::{Epoch, Strand};
use crate::tiles::ir::{Op, Scalar};
use crate::tiles::values::Pattern;

const MOST_ELEMENTS: i64 = 1 << 26;
/// The event, and the list of readers, that stand for none.
const NONE: u32 = 0;

#[derive(Debug)]
pub(super) struct Buffer {
    pub(super) name: String,
    pub(super) scalar: Scalar,
    len: usize,
    is_initialised: bool,
    /// They are made when they are first needed. What nothing has written reads as zero.
    data: RefCell<Vec<u64>>,
    /// For each element, an event and a list of readers.
    shadow: RefCell<Vec<(u32, u32)>>,
}

/// Accesses, by number.
#[derive(Default)]
pub(super) struct History<'m> {
    events: Vec<(&'m Op, Epoch)>,
    numbers: FxHashMap<(*const Op, Epoch), u32>,
    /// Each is an event, and the rest of its list.
    readers: Vec<(u32, u32)>,
}

/// Each is told once for the lines that it is about.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) races: IndexMap<[u32; 2], Error>,
    pub(super) uninitialised: IndexMap<(u32, String), Error>,
}

impl Buffer {
    pub(super) fn new(op: &Op, name: String, scalar: Scalar, len: i64, is_initialised: bool) -> Result<Self, Error> {
        let fits = len <= MOST_ELEMENTS;
        let buffer = fits.then(|| Self {
            name,
            scalar,
            len: len as usize,
            is_initialised,
            data: RefCell::default(),
            shadow: RefCell::default(),
        });
        buffer
            .ok_or_else(|| op.unsupported(format!("running a program with a buffer of over {MOST_ELEMENTS} elements")))
    }

    pub(super) fn whole(&self) -> Pattern {
        Pattern::dense(&[self.len as i64])
    }

    pub(super) fn data(&self) -> RefMut<'_, Vec<u64>> {
        let mut data = self.data.borrow_mut();
        data.resize(self.len, 0);
        data
    }

    fn holds(&self, pattern: &Pattern) -> bool {
        let (low, high) = pattern.span();
        pattern.len() == 0 || low >= 0 && high < self.len as i64 && pattern.len() <= MOST_ELEMENTS
    }

    /// Nothing, of a pattern that leaves the buffer.
    pub(super) fn read(&self, pattern: &Pattern) -> Vec<u64> {
        let (data, mut elements) = (self.data(), Vec::new());
        self.holds(pattern).then(|| pattern.for_each(&mut |at| elements.push(data[at])));
        elements
    }

    pub(super) fn write(&self, pattern: &Pattern, elements: &[u64]) {
        let (mut data, mut elements) = (self.data(), elements.iter());
        pattern.for_each(&mut |at| data[at] = elements.next().copied().unwrap_or(0));
    }
}

impl<'m> History<'m> {
    fn event(&self, number: u32) -> Option<(&'m Op, Epoch)> {
        Some(self.events[number.checked_sub(1)? as usize])
    }

    fn list(&self, first: u32) -> impl Iterator<Item = (u32, u32)> {
        let cell = |number: u32| Some(self.readers[number.checked_sub(1)? as usize]);
        std::iter::successors(cell(first), move |it| cell(it.1))
    }
}

impl<'m> Machine<'m> {
    /// Notes an access, and any race or read of nothing in it. One outside the buffer is an error.
    pub(super) fn touch(
        &self,
        strand: &Strand,
        op: &'m Op,
        buffer: &Buffer,
        pattern: &Pattern,
        writes: bool,
    ) -> Result<(), Error> {
        if !buffer.holds(pattern) {
            let ((low, high), Buffer { name, len, .. }) = (pattern.span(), buffer);
            return Err(
                op.invalid(format!("`{}` reaches from element {low} to {high} of {name}, which has {len}", op.name))
            );
        }
        self.charge(pattern.len() as u64);
        let (epoch, history) = (self.epoch(strand), &mut *self.history.borrow_mut());
        let event = *history.numbers.entry((op, epoch)).or_insert_with(|| {
            history.events.push((op, epoch));
            history.events.len() as u32
        });
        let (stamp, mut shadow, verb) =
            (strand.stamp.borrow(), buffer.shadow.borrow_mut(), if writes { "writes" } else { "reads" });
        shadow.resize(buffer.len, (NONE, NONE));
        // Neighbours mostly have one history, so the last step is remembered.
        let mut last = None;
        pattern.for_each(&mut |at| {
            let before @ (writer, readers) = shadow[at];
            if let Some((_, after)) = last.filter(|it: &(_, _)| it.0 == before) {
                return shadow[at] = after;
            }
            let is_unordered = |number: u32| history.event(number).filter(|it| !stamp.has_seen(it.1)).map(|it| it.0);
            let reader = history
                .list(if writes { readers } else { NONE })
                .find_map(|it| is_unordered(it.0))
                .map(|it| (it, "reads"));
            let freed = history.event(writer).map(|it| it.0).filter(|it| it.is("memref.dealloc"));
            if let Some(other) = is_unordered(writer).map(|it| (it, "writes")).or(reader) {
                self.race_on(buffer, (op, verb), other);
            } else if let Some(other) = freed {
                let cause = format!("`{}` uses {} after line {} has freed it", op.name, buffer.name, other.line());
                self.race(op, other, cause);
            } else if writer == NONE && !writes && !buffer.is_initialised {
                self.read_of_nothing(op, buffer);
            }
            // A reader that this one comes after needs no place in the list.
            let rest =
                history.list(readers).next().filter(|it| is_unordered(it.0).is_none()).map_or(readers, |it| it.1);
            history.readers.extend((!writes).then_some((event, rest)));
            shadow[at] = if writes { (event, NONE) } else { (writer, history.readers.len() as u32) };
            last = Some((before, shadow[at]));
        });
        Ok(())
    }

    /// Each op comes with what it does to the buffer.
    fn race_on(&self, buffer: &Buffer, (op, verb): (&Op, &str), (other, its_verb): (&Op, &str)) {
        let [verb, its_verb] =
            [(op, verb), (other, its_verb)].map(|it| if it.0.is("memref.dealloc") { "frees" } else { it.1 });
        let other_name = if std::ptr::eq(op, other) {
            "another run of it".into()
        } else {
            format!("`{}` on line {}", other.name, other.line())
        };
        let cause = format!("`{}` {verb} {}, and {other_name} {its_verb} it, in no fixed order", op.name, buffer.name);
        self.race(op, other, cause);
    }

    fn read_of_nothing(&self, op: &Op, buffer: &Buffer) {
        let finding = || {
            op.invalid(format!("this reads {} before anything has written it", buffer.name))
                .help("it reads as zero here, and as anything on hardware")
        };
        self.findings.borrow_mut().uninitialised.entry((op.line(), buffer.name.clone())).or_insert_with(finding);
    }

    pub(super) fn race(&self, op: &Op, other: &Op, cause: String) {
        let lines = [op.line().min(other.line()), op.line().max(other.line())];
        self.findings.borrow_mut().races.entry(lines).or_insert_with(|| op.invalid(format!("race: {cause}")));
    }
}
