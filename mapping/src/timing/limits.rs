//! Limits on intervals, which constraint sets give, held against the model's estimates.

use loom_model::problem::RuleId;
use loom_model::timing::{hundredths, loops};
use loom_model::{Decisions, Elastic};

use super::{Flow, bare_estimate};

/// The rules whose limits legal decisions exceed, soft ones too, each with how things stand in words.
pub fn unmet_limits(elastic: &Elastic, decisions: &Decisions) -> Vec<(RuleId, String)> {
    if elastic.ii_limits.is_empty() {
        return Vec::new();
    }
    let flow = if elastic.graph.is_bare() { None } else { Flow::new(elastic, decisions) };
    let estimate = |it| flow.as_ref().map_or_else(|| bare_estimate(elastic, decisions, it), |flow| flow.estimate(it));
    let loops = loops(elastic.graph);
    let unmet = elastic.ii_limits.iter().filter_map(|limit| {
        let mut estimates = loops.iter().filter(|it| limit.loops.contains(&it.id)).map(estimate);
        let slow = estimates.find(|it| hundredths(it.ii) > limit.at_most)?;
        Some((
            limit.rule,
            format!("the estimated II is {}, set by {}", hundredths(slow.ii), slow.explain(elastic.graph)),
        ))
    });
    unmet.collect()
}
