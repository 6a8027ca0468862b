//! Spreading a pairing from the vertices that it has to their neighbours.
//!
//! Each paired neighbour of a free old vertex votes for the free vertices that its own image is joined to in the same
//! way. The vertex whose favourite has the most votes is paired first, and then the one that has waited longest. In an
//! array, that order closes each square before it has to guess at a direction.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::pairing::Pairing;
use super::structure::{Relation, Structures, Vertex};

/// Looking two steps ahead is left out among more candidates than this, and through vertices with more neighbours.
const MOST_TO_LOOK_THROUGH: usize = 32;

/// What two vertices need in order to be paired, beside a vote.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    SameClass,
    SameFamily,
    /// The same family, and the votes of more than half the neighbours of each.
    MostNeighbours,
}

struct Frontier {
    /// The votes here are an upper bound, which is checked when a vertex's turn comes.
    queue: BinaryHeap<(usize, Reverse<usize>, usize)>,
    /// For each old vertex: how many paired neighbours it has, and when it got its first.
    reached: Vec<(usize, usize)>,
    clock: usize,
}

impl Frontier {
    fn reach_around(&mut self, vertex: &Vertex, pairing: &Pairing) {
        for &(_, neighbour) in vertex.neighbours.iter().filter(|it| pairing.image(it.1).is_none()) {
            self.clock += 1;
            let (voters, since) = &mut self.reached[neighbour];
            (*voters, *since) = (*voters + 1, self.clock.min(*since));
            self.queue.push((*voters, Reverse(*since), neighbour));
        }
    }
}

impl Structures {
    pub(super) fn grow(&self, pairing: &mut Pairing, demand: Demand) {
        let reached = vec![(0, usize::MAX); self.old.len()];
        let mut frontier = Frontier { queue: BinaryHeap::new(), reached, clock: 0 };
        pairing.pairs().for_each(|(old, _)| frontier.reach_around(&self.old[old], pairing));
        while let Some((bound, since, old)) = frontier.queue.pop() {
            match pairing.image(old).is_none().then(|| self.favourites(pairing, old, demand)).flatten() {
                Some((votes, _)) if votes < bound => frontier.queue.push((votes, since, old)),
                Some((_, favourites)) => {
                    pairing.join(old, self.break_tie(pairing, old, &favourites));
                    frontier.reach_around(&self.old[old], pairing);
                }
                None => {}
            }
        }
    }

    /// The most votes that a free new vertex has, and of those that have as many, the ones most like `old`. They are in
    /// the order of the voters' neighbours.
    fn favourites(&self, pairing: &Pairing, old: usize, demand: Demand) -> Option<(usize, Vec<usize>)> {
        let vertex = &self.old[old];
        let is_eligible = |new: usize| match demand {
            Demand::SameClass => self.new[new].class == vertex.class,
            Demand::SameFamily | Demand::MostNeighbours => self.new[new].family == vertex.family,
        };
        let mut votes = Vec::new();
        for &(Relation { is_driver, label }, neighbour) in &vertex.neighbours {
            let Some(voter) = pairing.image(neighbour) else { continue };
            for &(relation, new) in &self.new[voter].neighbours {
                let is_joined_alike = relation == Relation { is_driver: !is_driver, label };
                if is_joined_alike && pairing.origin(new).is_none() && is_eligible(new) {
                    votes.push((new, votes.len()));
                }
            }
        }
        votes.sort_unstable();
        let is_enough = |votes: &&[(usize, usize)]| {
            let neighbours = vertex.neighbours.len().max(self.new[votes[0].0].neighbours.len());
            !matches!(demand, Demand::MostNeighbours) || 2 * votes.len() > neighbours
        };
        let rank = |votes: &[(usize, usize)]| ((votes.len(), self.likeness(old, votes[0].0)), votes[0].1, votes[0].0);
        let mut ranked = Vec::from_iter(votes.chunk_by(|a, b| a.0 == b.0).filter(is_enough).map(rank));
        let best = ranked.iter().map(|it| it.0).max()?;
        ranked.retain(|it| it.0 == best);
        ranked.sort_unstable();
        Some((best.0, ranked.into_iter().map(|it| it.2).collect()))
    }

    /// Prefers the candidate that leads on to the same paired vertices as `old` does, and then the one with its hint.
    fn break_tie(&self, pairing: &Pairing, old: usize, candidates: &[usize]) -> usize {
        let looks_ahead = (2..=MOST_TO_LOOK_THROUGH).contains(&candidates.len());
        let wanted = looks_ahead.then(|| ahead(&self.old, old, |it| pairing.image(it)));
        let flaws = |&new: &usize| {
            let found = || ahead(&self.new, new, |it| pairing.origin(it).and(Some(it)));
            let strays = wanted.as_ref().map(|wanted| wanted.symmetric_difference(&found()).count());
            (strays, self.new[new].hint != self.old[old].hint)
        };
        candidates.iter().copied().min_by_key(flaws).expect("there is a favourite")
    }
}

/// The paired vertices that are one free vertex away from `start`, as `paired` calls them.
fn ahead(vertices: &[Vertex], start: usize, paired: impl Fn(usize) -> Option<usize>) -> BTreeSet<usize> {
    let around = |vertex: usize| vertices[vertex].neighbours.iter().map(|it| it.1);
    let is_passable = |&it: &usize| paired(it).is_none() && vertices[it].neighbours.len() <= MOST_TO_LOOK_THROUGH;
    around(start).filter(is_passable).flat_map(around).filter_map(&paired).collect()
}
