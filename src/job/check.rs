//! Checking a mapping against a constraint set.

use loom_model::problem::Rule;
use loom_model::{ConstraintSet, Elastic, Error, Mapping, Violation};
use serde::Serialize;

use super::Job;
use crate::Silent;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compliance {
    /// The mapping is legal, and meets every clause that has no weight, if there is none.
    pub violations: Vec<Violation>,
    pub unmet: Vec<UnmetWish>,
}

/// A clause with a weight that a mapping does not meet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnmetWish {
    /// Its file and line.
    pub clause: String,
    pub weight: u32,
    /// How things stand instead.
    pub state: String,
}

/// Every rule and clause that a mapping breaks. A clause that names what the mapping's graph or fabric lacks is an error.
pub fn check(mapping: &Mapping, constraints: &ConstraintSet) -> Result<Compliance, Error> {
    if constraints.is_empty() {
        return Ok(Compliance { violations: mapping.violations(), unmet: Vec::new() });
    }
    let job = Job { constraints: constraints.clone(), ..Job::new(mapping.graph.clone(), mapping.fabric.clone()) };
    job.check(mapping)
}

impl Job {
    /// [`check`] against the job's constraints and faults, without the stale ones if it drops those.
    pub fn check(&self, mapping: &Mapping) -> Result<Compliance, Error> {
        let elastic = self.constrain(Elastic::new(&mapping.graph, &mapping.fabric), &Silent)?;
        let (problem, decisions) = (&elastic.problem, mapping.decisions_in(&elastic));
        let mut violations = mapping.violations_in(&elastic);

        let solution = &decisions.solution;
        let entry = |rule: &Rule, state| (rule.name.clone(), rule.weight, state);
        let mut unmet = elastic.constraints.unmet_expansions(&mapping.graph)?;
        unmet.extend(problem.unmet_wishes(solution).map(|it| entry(it, problem.why_not(&it.condition, solution))));
        if violations.iter().all(|violation| matches!(violation, Violation::Constraint { .. })) {
            let slow = loom_mapping::unmet_limits(&elastic, &decisions).into_iter();
            unmet.extend(slow.map(|(rule, state)| entry(&problem.rules[rule], state)));
        }
        let mut wishes = Vec::new();
        for (clause, weight, state) in unmet {
            match weight {
                Some(weight) => wishes.push(UnmetWish { clause, weight, state }),
                None => violations.push(Violation::Constraint { clause, state }),
            }
        }
        Ok(Compliance { violations, unmet: wishes })
    }
}
