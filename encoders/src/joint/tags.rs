//! The clauses of tags.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::Hop;
use loom_solvers::{Clauses, Lit};

use super::{Joint, group};

impl Joint<'_> {
    pub(super) fn tags_keep_nets_apart(&mut self, model: &mut impl Clauses) {
        self.each_tagged_hop_has_a_tag(model);
        if !self.holds.is_empty() {
            self.tags_last_along_a_stretch(model);
            self.each_tag_has_one_holder(model);
        }
    }

    fn each_tagged_hop_has_a_tag(&mut self, model: &mut impl Clauses) {
        for (&net, uses) in &self.uses {
            for &(resource, used) in uses {
                let Some(count) = self.survey.problem.resources[resource].tags else { continue };
                let has_now = |tag| self.current.routes[net].contains(&Hop { resource, tag: Some(tag) });
                let holds = Vec::from_iter((0..count).map(|tag| model.variable(has_now(tag))));
                model.clause(holds.iter().copied().chain([!used]));
                self.holds.insert((net, resource), holds);
            }
        }
    }

    fn tags_last_along_a_stretch(&self, model: &mut impl Clauses) {
        let mut tags_at = BTreeMap::<_, Vec<Lit>>::new();
        for (&(net, resource), holds) in &self.holds {
            let resource = &self.survey.problem.resources[resource];
            for junction in [resource.from, resource.to] {
                let tags = tags_at.entry((net, junction)).or_default();
                tags.resize_with(tags.len().max(holds.len()), || model.variable(false));
                holds.iter().zip(tags).for_each(|(&holds, &mut tag)| model.clause([!holds, tag]));
            }
        }
        tags_at.values().for_each(|tags| model.at_most(1, tags));
    }

    fn each_tag_has_one_holder(&self, model: &mut impl Clauses) {
        let held_nets = self.current.routes.entries().filter(|(net, _)| !self.uses.contains_key(net));
        let taken: BTreeSet<Hop> = held_nets.flat_map(|(_, route)| route.iter().copied()).collect();
        let claims = self.holds.iter().flat_map(|(&(_, resource), holds)| {
            (0..).zip(holds).map(move |(tag, &lit)| (Hop { resource, tag: Some(tag) }, lit))
        });
        for (hop, holders) in group(claims) {
            model.at_most(u32::from(!taken.contains(&hop)), &holders);
        }
    }
}
