//! The elements that a transfer walks, and how to say that in a DMA's descriptors.

use loom_model::tiles::Addressing;

use crate::tiles::ir::Value;

const WORD_BYTES: i64 = 4;
/// The most descriptors that one pattern is split into.
const MOST_PIECES: usize = 1 << 16;

/// In elements.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    pub(crate) offset: i64,
    /// Each with its size and its stride, the outermost first.
    pub(crate) dimensions: Vec<(i64, i64)>,
}

impl Pattern {
    /// All of a buffer, row by row.
    pub(crate) fn dense(sizes: &[i64]) -> Self {
        let strides =
            (1..=sizes.len()).map(|after| sizes[after..].iter().fold(1_i64, |all, &it| all.saturating_mul(it)));
        Self { offset: 0, dimensions: sizes.iter().copied().zip(strides).collect() }
    }

    /// All of a memref that has no layout, if its extents are known.
    pub(crate) fn of_buffer(buffer: &Value) -> Option<Self> {
        Some(Self::dense(&buffer.memref().filter(|it| !it.has_layout)?.extents()?))
    }

    /// All of a memref from its own first element, if its extents and strides are known.
    pub(crate) fn of_view(view: &Value) -> Option<Self> {
        let memref = view.memref()?;
        Some(Self { offset: 0, dimensions: memref.extents()?.into_iter().zip(memref.strides.clone()?).collect() })
    }

    /// The part of this view that a transfer names. Lists that are too short lack their first offsets and their last stride.
    pub(crate) fn part(&self, offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Self {
        let sizes = if sizes.is_empty() { Vec::from_iter(self.dimensions.iter().map(|it| it.0)) } else { sizes.into() };
        let strides = match strides.len() {
            0 if sizes.len() == self.dimensions.len() => self.dimensions.iter().map(|it| it.1).collect(),
            0 => Self::dense(&sizes).dimensions.iter().map(|it| it.1).collect(),
            _ => Vec::from_iter(strides.iter().copied().chain([1]).take(sizes.len())),
        };
        let moved = offsets.iter().rev().zip(strides.iter().rev()).map(|(offset, stride)| offset.wrapping_mul(*stride));
        Self {
            offset: moved.fold(self.offset, i64::wrapping_add),
            dimensions: sizes.into_iter().zip(strides).collect(),
        }
    }

    pub(crate) fn len(&self) -> i64 {
        self.dimensions.iter().fold(1, |all, it| all.saturating_mul(it.0.max(0)))
    }

    pub(crate) fn address(&self, indices: &[i64]) -> i64 {
        indices
            .iter()
            .zip(&self.dimensions)
            .fold(self.offset, |at, (index, it)| at.wrapping_add(index.wrapping_mul(it.1)))
    }

    /// Its lowest and its highest address.
    pub(crate) fn span(&self) -> (i64, i64) {
        let reaches = self.dimensions.iter().map(|it| it.0.saturating_sub(1).saturating_mul(it.1));
        reaches.fold((self.offset, self.offset), |(low, high), it| {
            (low.saturating_add(it.min(0)), high.saturating_add(it.max(0)))
        })
    }

    /// Visits each address in order. They are within some buffer.
    pub(crate) fn for_each(&self, visit: &mut impl FnMut(usize)) {
        fn walk(start: i64, dimensions: &[(i64, i64)], visit: &mut impl FnMut(usize)) {
            match *dimensions {
                [] => visit(start as usize),
                [(size, stride)] => (0..size).for_each(|at| visit((start + at * stride) as usize)),
                [(size, stride), ref inner @ ..] => (0..size).for_each(|at| walk(start + at * stride, inner, visit)),
            }
        }
        walk(self.offset, if self.len() == 0 { &[(0, 0)] } else { &self.dimensions }, visit);
    }

    /// The same walk in the fewest dimensions, and at least one.
    pub(crate) fn simplified(&self) -> Self {
        let mut dimensions = Vec::<(i64, i64)>::new();
        for &(size, stride) in self.dimensions.iter().filter(|it| it.0 != 1) {
            match dimensions.last_mut() {
                Some(outer) if outer.1 == size.saturating_mul(stride) => {
                    *outer = (outer.0.saturating_mul(size), stride)
                }
                _ => dimensions.push((size, stride)),
            }
        }
        Self { offset: self.offset, dimensions: if dimensions.is_empty() { vec![(1, 1)] } else { dimensions } }
    }

    /// Whether it moves whole words, from their starts, as every DMA has to.
    pub(crate) fn is_in_words(&self, element_bytes: i64) -> bool {
        let (simple, is_whole) = (self.simplified(), |count: i64| count.wrapping_mul(element_bytes) % WORD_BYTES == 0);
        let Some((&(size, stride), outer)) = simple.dimensions.split_last() else { return true };
        is_whole(1) || stride == 1 && is_whole(size) && is_whole(self.offset) && outer.iter().all(|it| is_whole(it.1))
    }

    /// The same walk as one descriptor can say it, if any can. A repeat comes first of as many dimensions as there can be.
    fn as_descriptor(&self, addressing: Option<Addressing>, element_bytes: i64) -> Option<Self> {
        let Self { offset, mut dimensions } = self.simplified();
        let Some(limits) = addressing.filter(|_| !matches!(dimensions[..], [(_, 1)])) else {
            return Some(Self { offset, dimensions });
        };
        let (words, widest) =
            (|count: i64| count.saturating_mul(element_bytes) / WORD_BYTES, (1 << limits.wrap_bits) - 1);
        let may_repeat =
            |it: &(i64, i64)| it.0 <= limits.repeats && (0..=1 << limits.stride_bits).contains(&words(it.1));
        let mut repeat =
            dimensions.first().filter(|it| it.1 == 0 && may_repeat(it)).is_some().then(|| dimensions.remove(0));
        while let Some(at) =
            dimensions.iter().position(|&(size, stride)| (if stride == 1 { words(size) } else { size }) > widest)
        {
            let (size, stride) = dimensions[at];
            let inner =
                (2..=widest).rev().find(|&it| size % it == 0 && it.saturating_mul(element_bytes) % WORD_BYTES == 0)?;
            dimensions.splice(at..=at, [(size / inner, stride.checked_mul(inner)?), (inner, stride)]);
        }
        if dimensions.len() > limits.dimensions && repeat.is_none() && may_repeat(&dimensions[0]) {
            repeat = Some(dimensions.remove(0));
        }
        let steps = dimensions.iter().all(|it| it.1 > 0 && words(it.1) <= 1 << limits.stride_bits);
        let unused = limits.dimensions.checked_sub(dimensions.len()).filter(|_| steps)?;
        let head =
            repeat.into_iter().flat_map(|repeat| [repeat].into_iter().chain(std::iter::repeat_n((1, 0), unused)));
        Some(Self { offset, dimensions: head.chain(dimensions).collect() })
    }

    /// The descriptors that walk it, one after the other. None if they are too many.
    pub(crate) fn descriptors(&self, addressing: Option<Addressing>, element_bytes: i64) -> Option<Vec<Self>> {
        if let Some(one) = self.as_descriptor(addressing, element_bytes) {
            return Some(vec![one]);
        }
        let Self { offset, dimensions } = self.simplified();
        let ((size, stride), mut all) = (dimensions[0], Vec::new());
        let piece = |first: i64, count: i64| Self {
            offset: offset + first * stride,
            dimensions: [&[(count, stride)], &dimensions[1..]].concat(),
        };
        let most = addressing.map_or(1, |it| it.repeats);
        let count = if piece(0, most.min(size)).as_descriptor(addressing, element_bytes).is_some() { most } else { 1 };
        for first in (0..size).step_by(count as usize) {
            all.extend(piece(first, count.min(size - first)).descriptors(addressing, element_bytes)?);
            (all.len() <= MOST_PIECES).then_some(())?;
        }
        Some(all)
    }

    /// The same walks, with each run of like ones at even steps as one, wherever a descriptor can say that.
    pub(crate) fn folded(mut all: Vec<Self>, addressing: Option<Addressing>, element_bytes: i64) -> Vec<Self> {
        loop {
            let (before, mut rest, mut folded) = (all.len(), &all[..], Vec::new());
            while let Some(first) = rest.first() {
                let step = rest.get(1).map_or(0, |second| second.offset - first.offset);
                let follows = |&(at, it): &(i64, &Self)| {
                    it.dimensions == first.dimensions && it.offset == first.offset + at * step
                };
                let run = (0..).zip(rest).take_while(follows).count() as i64;
                let joined = |count: i64| Self {
                    offset: first.offset,
                    dimensions: [&[(count, step)], &first.dimensions[..]].concat(),
                };
                let counts = [run, run.min(addressing.map_or(1, |it| it.repeats))];
                let count = counts
                    .into_iter()
                    .find(|&it| joined(it).as_descriptor(addressing, element_bytes).is_some())
                    .unwrap_or(1);
                folded.push(joined(count).simplified());
                rest = &rest[count as usize..];
            }
            all = folded;
            if all.len() == before {
                return all;
            }
        }
    }
}
