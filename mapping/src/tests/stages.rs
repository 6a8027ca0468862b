//! Repair and shortening, each by itself.

use std::sync::atomic::Ordering;

use loom_encoders::Survey;
use loom_model::problem::{Hop, SiteId};
use loom_model::{Id, Problem, Solution};
use proptest::prelude::*;

use super::{for_all, problems};
use crate::search::Search;
use crate::{Answer, Settings, Shortfall, repair, shorten};

/// Tasks in index order, and each sink reached along a shortest path whoever else is on it.
fn careless(problem: &Problem, survey: &Survey) -> Solution {
    let mut solution = Solution::empty(problem);
    solution.placement = problem.tasks.ids().map(|task| Some(SiteId::new(task.index()))).collect();
    for (id, net) in problem.nets.entries() {
        for sink in &net.sinks {
            let (mut at, goal) = (Id::new(net.source.index()), Id::new(sink.index()));
            while at != goal {
                let next = survey.leaving[at].iter().min_by_key(|&&it| survey.distance(problem.resources[it].to, goal));
                let hop = Hop { resource: *next.unwrap(), tag: problem.resources[*next.unwrap()].tags.map(|_| 0) };
                if !solution.routes[id].contains(&hop) {
                    solution.routes[id].push(hop);
                }
                at = problem.resources[hop.resource].to;
            }
        }
    }
    solution
}

#[test]
fn repair_mends_overloads_and_tag_clashes() {
    for (capacity, tags) in [(1, None), (2, Some(2))] {
        for_all(12, problems::dataflow(16), |nets| {
            let problem = problems::on_grid(6, capacity, tags, 16, nets);
            let survey = Survey::new(&problem);
            let start = careless(&problem, &survey);
            prop_assume!(!problem.violations(&start).is_empty());
            let repaired = repair::repair(
                &Search { survey: &survey, settings: &Settings::default(), on_progress: &|_| {} },
                start,
            );
            prop_assert_eq!(repaired.map(|solution| problem.violations(&solution)), Some(vec![]));
            Ok(())
        });
    }
}

#[test]
fn shortening_finds_the_best_placement_of_a_scattered_chain() {
    let chain = [0, 3, 1, 4, 2];
    let problem = problems::on_grid(4, 2, None, 5, chain.windows(2).map(|pair| (pair[0], [pair[1]].into())).collect());
    let survey = Survey::new(&problem);
    let start = careless(&problem, &survey);
    assert_eq!((start.hops(), problem.violations(&start)), (10, vec![]));
    let shortened =
        shorten::shorten(&Search { survey: &survey, settings: &Settings::default(), on_progress: &|_| {} }, start, 4)
            .unwrap();
    assert_eq!((shortened.hops(), problem.violations(&shortened)), (4, vec![]));
}

#[test]
fn a_stopped_search_claims_nothing() {
    let problem = problems::on_grid(3, 1, None, 2, vec![(0, [1].into())]);
    let settings = Settings::default();
    settings.stop.interrupted.store(true, Ordering::Relaxed);
    assert!(matches!(crate::solve(&problem, &settings, &|_| {}), Answer::Incomplete { why: Shortfall::Stopped, .. }));
}
