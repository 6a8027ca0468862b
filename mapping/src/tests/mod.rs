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

use loom_model::Problem;
use proptest::strategy::Strategy as Generator;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};

use crate::{Answer, Effort, Settings, Strategy};

/// A property test whose cases are the same on every run.
fn for_all<G: Generator>(cases: u32, generator: G, property: impl Fn(G::Value) -> TestCaseResult) {
    let config = Config { cases, failure_persistence: None, max_global_rejects: 100_000, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    runner.run(&generator, property).unwrap();
}

fn solve(problem: &Problem, strategy: Strategy) -> Answer {
    crate::solve(problem, &quickly(strategy), &|_| {})
}

fn quickly(strategy: Strategy) -> Settings {
    Settings { strategy, effort: Effort::Quick, ..Settings::default() }
}
