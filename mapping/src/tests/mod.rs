//! The search and the verifier, against exhaustive search and against each other.

mod corruption;
mod enumeration;
mod exhaustive;
mod explanations;
mod least_change;
mod planted;
mod problems;
mod rules;
mod stages;

use loom_model::{Problem, Solution};
use proptest::strategy::Strategy as Generator;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};

use crate::search::Solver;
use crate::{Answer, Effort, Repaired, Settings, Strategy};

/// A property test whose cases are the same on every run.
fn for_all<G: Generator>(cases: u32, generator: G, property: impl Fn(G::Value) -> TestCaseResult) {
    let cases = cases * std::env::var("LOOM_PROPERTY_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let config = Config { cases, failure_persistence: None, max_global_rejects: 10_000_000, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    runner.run(&generator, property).unwrap();
}

fn solve(problem: &Problem, strategy: Strategy) -> Answer {
    crate::solve(problem, &quickly(strategy), &|_| {})
}

fn mend(problem: &Problem, former: &Solution, strategy: Strategy) -> Answer<Repaired> {
    let settings = quickly(strategy);
    let solver = Solver::for_short_routes(&settings, &|_| {});
    solver.mend(problem, 0, former, &|_| false).map(|(repaired, _)| repaired)
}

fn quickly(strategy: Strategy) -> Settings {
    Settings { strategy, effort: Effort::Quick, ..Settings::default() }
}
