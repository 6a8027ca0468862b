//! The descriptors of a DMA channel, from the transfers that it makes.
//!
//! A memory tile has no core, so its buffers are kept in order by locks alone. The transfers of a buffer fall into *phases*, of
//! writes or of reads, in which no stream overwrites another's. Each stream has a lock for the buffer. The first stream of a phase
//! takes one from its lock for each stream of the phase before, and passes the word on to the next, in a descriptor of no length.
//! So the streams of a phase run side by side, and none can run a phase ahead.

use indexmap::{IndexMap, IndexSet};
use loom_model::tiles::{Addressing, Direction};

use crate::tiles::values::Pattern;

/// One of an actor's locks, and a value.
pub(super) type LockUse = (usize, i64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Descriptor {
    /// Its transfer's place among all of the function's. It is 0 in a chain.
    pub(super) turn: usize,
    pub(super) stream: usize,
    pub(super) direction: Direction,
    /// Among its actor's.
    pub(super) buffer: usize,
    pub(super) element_bytes: i64,
    /// None if it has no length.
    pub(super) pattern: Option<Pattern>,
    pub(super) acquires: Option<LockUse>,
    pub(super) releases: Option<LockUse>,
}

pub(super) struct Chain {
    pub(super) descriptors: Vec<Descriptor>,
    /// The one that the last leads back to, if any.
    pub(super) cycle: Option<usize>,
}

/// Whether it reads or writes, and the transfers of each stream in it.
type Phase = (Direction, IndexMap<usize, Vec<usize>>);

/// Those of each buffer.
fn phases(transfers: &[Descriptor]) -> IndexMap<usize, Vec<Phase>> {
    let mut buffers = IndexMap::<usize, Vec<Phase>>::new();
    // For each buffer and element, the phase and the stream that wrote it last.
    let mut writers = IndexMap::<usize, Vec<Option<(usize, usize)>>>::new();
    for (at, transfer) in transfers.iter().enumerate() {
        let phases = buffers.entry(transfer.buffer).or_default();
        let (written, mut is_new) =
            (writers.entry(transfer.buffer).or_default(), phases.last().is_none_or(|it| it.0 != transfer.direction));
        if let Some(pattern) = transfer.pattern.as_ref().filter(|_| transfer.direction == Direction::Receive) {
            written.resize(written.len().max(pattern.span().1 as usize + 1), None);
            let is_rivals = |(phase, stream)| phase == phases.len() && stream != transfer.stream;
            pattern.for_each(&mut |element| is_new |= written[element].is_some_and(is_rivals));
            pattern.for_each(&mut |element| {
                written[element] = Some((phases.len() + usize::from(is_new), transfer.stream))
            });
        }
        phases.extend(is_new.then(|| (transfer.direction, IndexMap::new())));
        phases.last_mut().expect("the first transfer opens one").1.entry(transfer.stream).or_default().push(at);
    }
    buffers
}

/// Gives the transfers of a memory tile's buffers their locks. Returns those, with what each lock holds at first.
pub(super) fn in_phases(transfers: Vec<Descriptor>) -> (Vec<Descriptor>, Vec<i64>) {
    let buffers = phases(&transfers);
    let (mut locks, mut initial) = (IndexSet::new(), Vec::new());
    let mut woven = Vec::from_iter(transfers.into_iter().map(|it| vec![it]));
    for (buffer, phases) in buffers.into_iter().filter(|(_, phases)| phases.len() > 1) {
        let mut lock = |phase: usize, member: usize| {
            Some(locks.insert_full((buffer, phases[phase].0, *phases[phase].1.get_index(member)?.0)).0)
        };
        let (count, is_round) = (phases.len(), phases[0].0 != phases[phases.len() - 1].0);
        for (phase, (_, streams)) in phases.iter().enumerate() {
            let before = (phase > 0 || is_round).then(|| phases[(phase + count - 1) % count].1.len() as i64);
            let next = (phase + 1 < count || is_round).then(|| lock((phase + 1) % count, 0)).flatten();
            initial.extend(lock(0, 0).zip(before).filter(|_| phase == 0));
            for (member, transfers) in streams.values().enumerate() {
                let acquires = lock(phase, member).zip(if member == 0 { before } else { Some(1) });
                woven[transfers[transfers.len() - 1]][0].releases = next.map(|lock| (lock, 1));
                let first = &mut woven[transfers[0]];
                match lock(phase, member + 1) {
                    Some(peer) => first.insert(
                        0,
                        Descriptor { pattern: None, acquires, releases: Some((peer, 1)), ..first[0].clone() },
                    ),
                    None => first[0].acquires = acquires,
                }
            }
        }
    }
    let initial = (0..locks.len()).map(|lock| initial.iter().find(|it| it.0 == lock).map_or(0, |it| it.1));
    (woven.concat(), initial.collect())
}

impl Chain {
    /// The shortest that makes these transfers in order, if that has no more than `most` descriptors.
    pub(super) fn new<'d>(
        transfers: impl Iterator<Item = &'d Descriptor>,
        addressing: Option<Addressing>,
        most: usize,
        may_cycle: bool,
    ) -> Option<Self> {
        let (transfers, mut descriptors) = (Vec::from_iter(transfers), Vec::new());
        let are_one = |a: &&Descriptor, b: &&Descriptor| {
            (a.stream, a.buffer) == (b.stream, b.buffer)
                && a.releases.or(b.acquires).is_none()
                && a.pattern.is_some()
                && b.pattern.is_some()
        };
        for run in transfers.chunk_by(are_one) {
            let Descriptor { element_bytes, acquires, .. } = *run[0];
            let folded = Pattern::folded(
                run.iter().filter_map(|it| Some(it.pattern.as_ref()?.simplified())).collect(),
                addressing,
                element_bytes,
            );
            let pieces =
                folded.iter().map(|it| it.descriptors(addressing, element_bytes)).collect::<Option<Vec<_>>>()?.concat();
            let pieces = if pieces.is_empty() { vec![None] } else { pieces.into_iter().map(Some).collect() };
            let (last, releases) = (pieces.len() - 1, run[run.len() - 1].releases);
            descriptors.extend(pieces.into_iter().enumerate().map(|(at, pattern)| Descriptor {
                turn: 0,
                pattern,
                acquires: acquires.filter(|_| at == 0),
                releases: releases.filter(|_| at == last),
                ..run[0].clone()
            }));
        }
        // A cycle that waits for no lock would go on sending when the program is over.
        let all = &descriptors;
        let repeats = |start: usize, length: usize| {
            let is_held_back =
                all[start..length].iter().any(|it| it.acquires.is_some() || it.direction == Direction::Receive);
            is_held_back && all[length..].iter().eq(all[start..].iter().take(all.len() - length))
        };
        let mut shapes = (1..=most.min(all.len())).flat_map(|length| (0..length).map(move |start| (start, length)));
        let cycle =
            shapes.find(|&(start, length)| may_cycle && (length < all.len() || start == 0) && repeats(start, length));
        descriptors.truncate(cycle.map_or(usize::MAX, |it| it.1));
        (descriptors.len() <= most).then_some(Self { descriptors, cycle: cycle.map(|it| it.0) })
    }
}
