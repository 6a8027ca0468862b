//! The clauses of tags.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{Fact, Hop, NetId, ResourceId};
use loom_solvers::{Assignment, Clauses, Lit};

use super::{Leak, Relaxed};
use crate::common::{group, implied_by, junction_takes_tag};

/// Tags below this have variables, and so does any that is in use or in a rule. The rest are a leak.
pub(super) const TAGS: u32 = 16;

impl Relaxed<'_> {
    pub(super) fn tags_keep_nets_apart(&mut self, model: &mut impl Clauses) {
        let (problem, mut claims) = (self.problem, Vec::new());
        let values = if self.scope.tagged.is_empty() { BTreeSet::new() } else { self.tag_values() };
        for net in problem.nets.ids() {
            let (keep, route) = (self.keep[net], &self.former.solution.routes[net]);
            let old = Vec::from_iter(route.iter().copied().filter(|hop| hop.tag.is_some()));
            self.same[net] = match self.former.tree(net) {
                Some(tree) if tree.has_sound_tags && old.is_empty() => keep,
                Some(tree) if tree.has_sound_tags => model.variable(true),
                _ => self.never,
            };
            let same = self.same[net];
            if same != keep {
                model.clause([!same, keep]);
            }
            if self.scope.tagged.contains(&net) {
                self.net_has_tags(model, net, &values, &mut claims);
                old.iter().for_each(|&hop| model.clause([!same, self.holder(net, hop)]));
            } else if same != keep {
                let is_sealed = model.variable(true);
                model.clause([!is_sealed, !keep, same]);
                self.seals.push((is_sealed, Leak::Untagged(net)));
                claims.extend(old.into_iter().filter(|_| same != self.never).map(|hop| (hop, same)));
            }
        }
        let is_exclusive = |hop: &Hop| problem.resources[hop.resource].tags.is_some_and(|tags| tags.are_exclusive);
        group(claims.iter().copied().filter(|(hop, _)| is_exclusive(hop))).values().for_each(|it| model.at_most(1, it));
        self.tables_hold_their_rows(model, &claims);
    }

    fn tag_values(&self) -> BTreeSet<u32> {
        let facts = self.problem.rules.iter().flat_map(|rule| rule.condition.facts());
        let named =
            facts.flat_map(|(fact, _)| if let Fact::Takes(_, _, Some(tags)) = fact { tags.listed() } else { &[] });
        let in_use = self.former.solution.routes.iter().flatten().filter_map(|hop| hop.tag);
        (0..TAGS).chain(in_use).chain(named.copied()).collect()
    }

    fn holder(&self, net: NetId, hop: Hop) -> Lit {
        let mut holds = self.holds.get(&(net, hop.resource)).into_iter().flatten();
        holds.find(|&&(tag, _)| Some(tag) == hop.tag).map_or(self.never, |&(_, holds)| holds)
    }

    fn net_has_tags(
        &mut self,
        model: &mut impl Clauses,
        net: NetId,
        values: &BTreeSet<u32>,
        claims: &mut Vec<(Hop, Lit)>,
    ) {
        let (problem, old) = (self.problem, &self.former.solution.routes[net]);
        let (mut tags_at, beyond) = (BTreeMap::<_, Vec<Lit>>::new(), model.variable(false));
        self.seals.push((!beyond, Leak::Untagged(net)));
        for (&id, &uses) in &self.uses[net] {
            let resource = &problem.resources[id];
            let Some(tags) = resource.tags else { continue };
            let hops = values.range(..tags.count).map(|&tag| Hop { resource: id, tag: Some(tag) });
            let holds = Vec::from_iter(hops.clone().map(|hop| model.variable(old.contains(&hop))));
            let has_more = holds.len() < tags.count as usize;
            model.clause(holds.iter().copied().chain([!uses]).chain(has_more.then_some(beyond)));
            for end in [resource.from, resource.to].into_iter().filter(|&end| problem.junctions[end].keeps_tags) {
                junction_takes_tag(model, &holds, tags_at.entry(end).or_default());
            }
            if !problem.junctions[resource.from].keeps_tags && !problem.junctions[resource.to].keeps_tags {
                model.at_most(1, &holds);
            }
            claims.extend(hops.zip(holds.iter().copied()));
            self.holds.insert((net, id), values.iter().copied().zip(holds).collect());
        }
        tags_at.values().for_each(|tags| model.at_most(1, tags));
    }

    fn tables_hold_their_rows(&self, model: &mut impl Clauses, claims: &[(Hop, Lit)]) {
        let row = |hop: Hop| self.problem.resources[hop.resource].tags?.table.zip(hop.tag);
        let holders = group(claims.iter().filter_map(|&(hop, lit)| Some((row(hop)?, lit))));
        let rows = holders.into_iter().map(|((table, _), holders)| (table, implied_by(model, false, holders)));
        group(rows).into_iter().for_each(|(table, rows)| model.at_most(self.problem.tables[table].rows, &rows));
    }

    /// The literals by which a net is known to have each tag on a resource.
    pub(super) fn tags_on(&self, net: NetId, resource: ResourceId) -> Vec<(u32, Lit)> {
        if let Some(holds) = self.holds.get(&(net, resource)) {
            return holds.clone();
        }
        let old = self.former.solution.routes[net].iter().filter(|hop| hop.resource == resource);
        old.filter_map(|hop| Some((hop.tag?, self.same[net]))).collect()
    }

    pub(super) fn decode_tag(&self, net: NetId, hop: Hop, assignment: &Assignment) -> Option<u32> {
        self.problem.resources[hop.resource].tags?;
        self.tags_on(net, hop.resource).into_iter().find(|&(_, holds)| assignment[holds]).map(|(tag, _)| tag)
    }
}
