//! A one-to-one relation between some of the old things and some of the new.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Things are known by their indices.
#[derive(Clone)]
pub(super) struct Pairing {
    forward: Vec<Option<usize>>,
    backward: Vec<Option<usize>>,
}

impl Pairing {
    pub(super) fn empty(old: usize, new: usize) -> Self {
        Self { forward: vec![None; old], backward: vec![None; new] }
    }

    pub(super) fn identity(count: usize) -> Self {
        let all = Vec::from_iter((0..count).map(Some));
        Self { forward: all.clone(), backward: all }
    }

    pub(super) fn image(&self, old: usize) -> Option<usize> {
        self.forward[old]
    }

    pub(super) fn origin(&self, new: usize) -> Option<usize> {
        self.backward[new]
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.forward.iter().enumerate().filter_map(|(old, &new)| Some((old, new?)))
    }

    /// The old things that have no counterpart.
    pub(super) fn removed(&self) -> impl Iterator<Item = usize> {
        (0..self.forward.len()).filter(|&old| self.forward[old].is_none())
    }

    /// The new things that have no counterpart.
    pub(super) fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.backward.len()).filter(|&new| self.backward[new].is_none())
    }

    /// Pairs the two if both are free, and tells whether it did.
    pub(super) fn join(&mut self, old: usize, new: usize) -> bool {
        let are_free = self.forward[old].is_none() && self.backward[new].is_none();
        if are_free {
            (self.forward[old], self.backward[new]) = (Some(new), Some(old));
        }
        are_free
    }

    /// Pairs the free things that have equal keys, in the order given.
    pub(super) fn join_equal<Key: Eq + Hash>(
        &mut self,
        old: impl IntoIterator<Item = (usize, Key)>,
        new: impl IntoIterator<Item = (usize, Key)>,
    ) {
        let mut waiting = HashMap::<Key, VecDeque<usize>>::new();
        for (new, key) in new.into_iter().filter(|&(new, _)| self.backward[new].is_none()) {
            waiting.entry(key).or_default().push_back(new);
        }
        for (old, key) in old {
            if self.forward[old].is_none()
                && let Some(new) = waiting.get_mut(&key).and_then(VecDeque::pop_front)
            {
                self.join(old, new);
            }
        }
    }
}

/// Stands for a value in tests of equality. No result depends on the order of digests.
pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
