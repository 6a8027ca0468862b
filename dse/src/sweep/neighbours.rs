//! Which earlier points' mappings a point starts from. The plan fixes them, and no order of finishing does.

use std::collections::HashSet;

use super::point::Point;
use super::space::{Ranks, is_below};
use crate::work::Start;

/// The earlier points that have a bearing on one.
pub(super) struct Neighbourhood<'a> {
    point: &'a Point,
    earlier: &'a [Point],
    /// Those that are below it or in line with it, the greatest first.
    related: Vec<usize>,
}

fn is_in_line(a: &Ranks, b: &Ranks) -> bool {
    a.iter().zip(b).filter(|(a, b)| a != b).nth(1).is_none()
}

impl<'a> Neighbourhood<'a> {
    pub(super) fn new(point: &'a Point, earlier: &'a [Point]) -> Self {
        let is_related =
            |&it: &usize| is_below(&earlier[it].ranks, &point.ranks) || is_in_line(&earlier[it].ranks, &point.ranks);
        let mut related = Vec::from_iter((0..earlier.len()).filter(is_related));
        related.sort_by_cached_key(|&it| std::cmp::Reverse(earlier[it].ranks.iter().sum::<usize>()));
        Self { point, earlier, related }
    }

    /// Of the points that have a mapping of the same graph: those that differ on one axis, and the greatest of those
    /// below; or else the nearest. Each distinct mapping comes once, with its point, and the fewest cycles come first.
    pub(super) fn starts(&self, kernel: usize) -> Vec<(usize, Start)> {
        let (here, ranks) = (&self.point.ranks, |number: usize| &self.earlier[number].ranks);
        let is_usable = |number: &usize| {
            let slot = &self.earlier[*number].slots[kernel];
            slot.graph == self.point.slots[kernel].graph && slot.mapped().is_some()
        };
        let mut chosen = Vec::new();
        for number in self.related.iter().copied().filter(is_usable) {
            let covers = |&other: &usize| is_below(ranks(number), ranks(other)) && is_below(ranks(other), here);
            if is_in_line(ranks(number), here) || !chosen.iter().any(covers) {
                chosen.push(number);
            }
        }
        if chosen.is_empty() {
            let distance = |&number: &usize| ranks(number).iter().zip(here).map(|(a, b)| a.abs_diff(*b)).sum::<usize>();
            chosen.extend((0..self.earlier.len()).filter(is_usable).min_by_key(distance));
        }
        let mut starts =
            Vec::from_iter(chosen.into_iter().filter_map(|number| Some((number, self.start(number, kernel)?))));
        starts.sort_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles));
        let mut seen = HashSet::new();
        starts.retain(|(_, start)| start.foreign.is_some() || seen.insert(start.mapping));
        starts
    }

    fn start(&self, number: usize, kernel: usize) -> Option<Start> {
        let Point { design, slots, .. } = &self.earlier[number];
        let (mapped, foreign) =
            (slots[kernel].mapped()?, (!design.shares_names_with(&self.point.design)).then(|| design.clone()));
        Some(Start { mapping: mapped.mapping, cycles: mapped.cycles, bound: slots[kernel].bound?, foreign })
    }
}
