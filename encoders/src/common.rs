//! What several encodings are made of.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::Problem;
use loom_model::problem::{Fact, NetId};
use loom_solvers::{Clauses, Lit};

pub(crate) fn group<Key: Ord, Item>(pairs: impl IntoIterator<Item = (Key, Item)>) -> BTreeMap<Key, Vec<Item>> {
    let mut groups = BTreeMap::<Key, Vec<Item>>::new();
    pairs.into_iter().for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups
}

/// A literal for each place that these uses of one resource may take.
pub(crate) fn places(
    model: &mut impl Clauses,
    problem: &Problem,
    uses: impl IntoIterator<Item = (NetId, Lit)>,
) -> Vec<Lit> {
    let parties = group(uses.into_iter().map(|(net, uses)| (problem.party(net), uses)));
    let place = |uses: Vec<Lit>| match uses[..] {
        [only] => only,
        _ => implied_by(model, false, uses),
    };
    parties.into_values().map(place).collect()
}

/// A new literal, which holds if any of `causes` does.
pub(crate) fn implied_by(model: &mut impl Clauses, hint: bool, causes: Vec<Lit>) -> Lit {
    let effect = model.variable(hint);
    causes.into_iter().for_each(|cause| model.clause([!cause, effect]));
    effect
}

/// Gives a junction that keeps tags each tag that a resource at it `holds`. Both lists are by value.
pub(crate) fn junction_takes_tag(model: &mut impl Clauses, holds: &[Lit], at_junction: &mut Vec<Lit>) {
    at_junction.resize_with(at_junction.len().max(holds.len()), || model.variable(false));
    holds.iter().zip(at_junction).for_each(|(&holds, &mut tag)| model.clause([!holds, tag]));
}

/// The nets that some rule wants on a resource.
pub(crate) fn steered_nets(problem: &Problem) -> BTreeSet<NetId> {
    let facts = problem.rules.iter().flat_map(|rule| rule.condition.facts());
    facts.filter_map(|fact| if let (Fact::Takes(net, ..), true) = fact { Some(*net) } else { None }).collect()
}
