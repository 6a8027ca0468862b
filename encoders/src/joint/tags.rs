//! The clauses of tags.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::Hop;
use loom_solvers::{Clauses, Lit};

use super::Joint;
use crate::common::{group, implied_by, junction_takes_tag};

impl Joint<'_> {
    pub(super) fn tags_keep_nets_apart(&mut self, model: &mut impl Clauses) {
        self.each_tagged_hop_has_a_tag(model);
        if !self.holds.is_empty() {
            self.tags_last_along_a_stretch(model);
            self.each_tag_has_one_holder(model);
            self.tables_hold_their_rows(model);
        }
    }

    fn each_tagged_hop_has_a_tag(&mut self, model: &mut impl Clauses) {
        let in_use = self.current.routes.iter().flatten().filter_map(|hop| hop.tag);
        self.tags = BTreeSet::from_iter((0..self.region.freedom.tags).chain(in_use)).into_iter().collect();
        for (&net, uses) in &self.uses {
            for &(resource, used) in uses {
                let Some(tags) = self.survey.problem.resources[resource].tags else { continue };
                let values = self.tags.iter().copied().take_while(|&tag| tag < tags.count);
                let has_now = |tag| self.current.routes[net].contains(&Hop { resource, tag: Some(tag) });
                let holds = Vec::from_iter(values.map(|tag| model.variable(has_now(tag))));
                model.clause(holds.iter().copied().chain([!used]));
                self.holds.insert((net, resource), holds);
            }
        }
    }

    fn tags_last_along_a_stretch(&self, model: &mut impl Clauses) {
        let mut tags_at = BTreeMap::<_, Vec<Lit>>::new();
        for (&(net, resource), holds) in &self.holds {
            let resource = &self.survey.problem.resources[resource];
            for junction in
                [resource.from, resource.to].into_iter().filter(|&it| self.survey.problem.junctions[it].keeps_tags)
            {
                junction_takes_tag(model, holds, tags_at.entry((net, junction)).or_default());
            }
        }
        tags_at.values().for_each(|tags| model.at_most(1, tags));
    }

    fn held_hops(&self) -> impl Iterator<Item = Hop> {
        self.current
            .routes
            .entries()
            .filter(|(net, _)| !self.uses.contains_key(net))
            .flat_map(|(_, route)| route.clone())
    }

    fn claims(&self) -> impl Iterator<Item = (Hop, Lit)> {
        self.holds.iter().flat_map(|(&(_, resource), holds)| {
            self.tags.iter().zip(holds).map(move |(&tag, &lit)| (Hop { resource, tag: Some(tag) }, lit))
        })
    }

    fn each_tag_has_one_holder(&self, model: &mut impl Clauses) {
        let is_exclusive =
            |hop: &Hop| self.survey.problem.resources[hop.resource].tags.is_some_and(|it| it.are_exclusive);
        let taken = BTreeSet::from_iter(self.held_hops());
        for (hop, holders) in group(self.claims().filter(|(hop, _)| is_exclusive(hop))) {
            model.at_most(u32::from(!taken.contains(&hop)), &holders);
        }
    }

    /// The rows of held nets are there already, and free nets may share them.
    fn tables_hold_their_rows(&self, model: &mut impl Clauses) {
        let problem = self.survey.problem;
        let row = |hop: Hop| problem.resources[hop.resource].tags?.table.zip(hop.tag);
        let (held, now) = (BTreeSet::from_iter(self.held_hops().filter_map(row)), self.current.routes.iter().flatten());
        let now = BTreeSet::from_iter(now.copied().filter_map(row));
        let claims = self.claims().filter_map(|(hop, lit)| Some((row(hop).filter(|row| !held.contains(row))?, lit)));
        let rows =
            group(claims).into_iter().map(|(row, holders)| (row.0, implied_by(model, now.contains(&row), holders)));
        for (table, rows) in group(rows) {
            let taken = held.range((table, 0)..=(table, u32::MAX)).count() as u32;
            model.at_most(problem.tables[table].rows.saturating_sub(taken), &rows);
        }
    }
}
