//! Repair, improvement and the narrowing of tags, each by itself.

use std::sync::atomic::Ordering;

use loom_encoders::{Distances, Domains, Survey};
use loom_model::problem::{Hop, SiteId};
use loom_model::{Id, Problem, Solution};
use proptest::prelude::*;

use super::{for_all, problems};
use crate::search::pace::Pace;
use crate::search::stages::Search;
use crate::search::{improve, tags, windows};
use crate::{Answer, Settings, Shortfall};

fn with_search<T>(problem: &Problem, stage: impl FnOnce(&Search) -> T) -> T {
    let (distances, settings) = (Distances::default(), &Settings::default());
    let (survey, pace) = (&Survey::new(problem, Domains::new(problem), &distances), &Pace::idle(problem));
    stage(&Search { survey, pace, slowdown: &|_| 1.0, heeds_rules: true, settings, on_progress: &|_| {} })
}

/// Tasks in index order, and each sink reached along a shortest path whoever else is on it.
fn careless(problem: &Problem, survey: &Survey) -> Solution {
    let mut solution = Solution::empty(problem);
    solution.placement = problem.tasks.ids().map(|task| Some(SiteId::new(task.index()))).collect();
    for (id, net) in problem.nets.entries() {
        for sink in &net.sinks {
            let (mut at, goal) = (Id::new(net.source.task.index()), Id::new(sink.task.index()));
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
            let start = with_search(&problem, |search| careless(&problem, search.survey));
            prop_assume!(!problem.violations(&start).is_empty());
            let repaired = with_search(&problem, |search| windows::repair(search, start));
            prop_assert_eq!(repaired.map(|solution| problem.violations(&solution)), Some(vec![]));
            Ok(())
        });
    }
}

#[test]
fn repair_fits_tags_into_the_rows_of_each_table() {
    for_all(8, problems::dataflow(12), |nets| {
        let problem = problems::with_tables(problems::on_grid(5, 4, Some(16), 12, nets), 2);
        let mut start = with_search(&problem, |search| careless(&problem, search.survey));
        (0..)
            .zip(start.routes.iter_mut())
            .for_each(|(tag, route)| route.iter_mut().for_each(|hop| hop.tag = Some(tag)));
        prop_assume!(problem.violations(&start).iter().any(|violation| violation.rule() == "table-overfull"));
        let repaired = with_search(&problem, |search| windows::repair(search, start));
        prop_assert_eq!(repaired.map(|solution| problem.violations(&solution)), Some(vec![]));
        Ok(())
    });
}

#[test]
fn improvement_finds_the_best_placement_of_a_scattered_chain() {
    let chain = [0, 3, 1, 4, 2];
    let problem = problems::on_grid(4, 2, None, 5, chain.windows(2).map(|pair| (pair[0], [pair[1]].into())).collect());
    let start = with_search(&problem, |search| careless(&problem, search.survey));
    assert_eq!((start.hops(), problem.violations(&start)), (10, vec![]));
    let improved = with_search(&problem, |search| improve::improve(search, start, 4)).unwrap();
    assert_eq!((improved.hops(), problem.violations(&improved)), (4, vec![]));
}

/// Along a row, each net shares a link with the next alone, so two tags are enough.
#[test]
fn tags_are_narrowed_to_the_fewest_bits() {
    let problem = problems::on_grid(8, 4, Some(16), 8, (0..6).map(|source| (source, [source + 2].into())).collect());
    let mut solution = with_search(&problem, |search| careless(&problem, search.survey));
    (0..).zip(solution.routes.iter_mut()).for_each(|(tag, route)| route.iter_mut().for_each(|hop| hop.tag = Some(tag)));
    with_search(&problem, |search| tags::narrow(search, &mut solution));
    assert_eq!(
        (solution.routes.iter().flatten().filter_map(|hop| hop.tag).max(), problem.violations(&solution)),
        (Some(1), vec![])
    );
}

#[test]
fn a_stopped_search_claims_nothing() {
    let problem = problems::on_grid(3, 1, None, 2, vec![(0, [1].into())]);
    let settings = Settings::default();
    settings.stop.interrupted.store(true, Ordering::Relaxed);
    assert!(matches!(crate::solve(&problem, &settings, &|_| {}), Answer::Incomplete { why: Shortfall::Stopped, .. }));
}
