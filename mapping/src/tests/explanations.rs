//! Each explanation, solved again by exhaustive search and by a second SAT solver.

use std::cell::Cell;

use loom_model::problem::{Condition, Fact, Set, TaskId};
use loom_model::{Formula, Id, Problem};
use loom_solvers::{Outcome, second_opinion};
use proptest::prelude::*;

use super::enumeration::is_solvable;
use super::{for_all, problems, rules, solve};
use crate::{Answer, Cause, Conflict, Explainer, Settings, Strategy};

fn conflicts(problem: &Problem, groups: &[Vec<TaskId>]) -> Option<Vec<Conflict>> {
    let Answer::Infeasible { refutation, .. } = solve(problem, Strategy::Auto) else { return None };
    Some(Explainer::new(&Settings::default()).conflicts(problem, groups, Explainer::core(problem, &refutation)))
}

#[test]
fn causes_are_impossible_together_and_possible_without_any_one() {
    let (several, of_rules) = (Cell::new(0), Cell::new(0));
    for_all(300, prop_oneof![problems::tiny(), rules::tiny()], |problem| {
        let groups = Vec::from_iter(problem.tasks.ids().map(|task| vec![task]));
        let conflicts = conflicts(&problem, &groups).ok_or(TestCaseError::reject(""))?;
        for conflict @ Conflict { causes, part, proof, is_minimal, .. } in &conflicts {
            let alone = problem.keeping(part);
            prop_assert!(*is_minimal && !is_solvable(&alone));
            prop_assert!(proof.as_ref().is_some_and(|(proof, _)| proof.check(&alone.reduced().problem).is_ok()));
            let clauses = Formula::of(&alone).unwrap().clauses;
            prop_assert_eq!(
                second_opinion::solve(&clauses, Settings::default().budget(100_000)),
                Outcome::Infeasible(())
            );
            for left_out in 0..causes.len() {
                let others = [&causes[..left_out], &causes[left_out + 1..]].concat();
                prop_assert!(is_solvable(&problem.keeping(&conflict.part_of(&problem, &others))), "{causes:?}");
            }
            of_rules.set(of_rules.get() + u32::from(causes.iter().any(|cause| matches!(cause, Cause::Rule(_)))));
        }
        several.set(several.get() + u32::from(conflicts.len() > 1));
        Ok(())
    });
    assert!(
        several.get() >= 10 && of_rules.get() >= 30,
        "{several:?} have several conflicts, {of_rules:?} are of rules"
    );
}

#[test]
fn independent_causes_are_all_listed() {
    let fan_in = (1..=5).map(|source| (source, [0].into()));
    let mut problem = problems::on_grid(4, 1, None, 10, fan_in.chain([(8, [9].into())]).collect());
    let on = |task, site| Condition::Is(Fact::On(TaskId::new(task), Set::from_iter([Id::new(site)])));
    let near = Condition::IsNot(Fact::Longer(Id::new(5), 2));
    for condition in [on(6, 5), on(8, 0), on(7, 5), on(1, 12), on(9, 3), near] {
        rules::add(&mut problem, condition, None);
    }
    let found = conflicts(&problem, &[problem.tasks.ids().collect()]).unwrap();
    let mut causes = Vec::from_iter(found.into_iter().map(|conflict| conflict.causes));
    causes.sort();
    let of_rules = |rules: &[usize]| Vec::from_iter(rules.iter().map(|&rule| Cause::Rule(Id::new(rule))));
    let producers = (0..5).map(|net| Cause::Connection(Id::new(net), Id::new(0))).collect();
    assert_eq!(causes, [producers, of_rules(&[0, 2]), of_rules(&[1, 4, 5])]);
}
