//! Rules to test on.

use loom_model::problem::{Condition, Fact, Rule, Set};
use loom_model::{ClauseId, Id, IdVec, Problem};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::problems;

/// A kind of fact, whether it is asserted, and choices.
type Literal = (usize, bool, [Index; 3], [u8; 2]);

/// A tiny problem with a few rules, each of one fact or of a choice among several.
pub(super) fn tiny() -> impl Strategy<Value = Problem> {
    with_rules(problems::tiny(), 1..=3, 0.0)
}

pub(super) fn tiny_with_wishes() -> impl Strategy<Value = Problem> {
    with_rules(problems::tiny(), 2..=5, 0.9)
}

/// Four tasks along a row of two lanes, of which one is out of order.
pub(super) fn with_a_dead_lane() -> impl Strategy<Value = Problem> {
    (vec((0..4_usize, 0..4_usize), 2..=3), any::<Index>()).prop_map(|(nets, dead)| {
        let mut problem = problems::in_a_row(4, 2, nets.into_iter().map(|(from, to)| (from, [to].into())).collect());
        let dead = Set::from_iter([Id::new(dead.index(problem.resources.len()))]);
        add(&mut problem, Condition::IsNot(Fact::Busy(Set::from_iter([]), dead)), None);
        problem
    })
}

pub(super) fn with_rules(
    problems: impl Strategy<Value = Problem>,
    count: std::ops::RangeInclusive<usize>,
    soft: f64,
) -> impl Strategy<Value = Problem> {
    let literal = || (0..9_usize, any::<bool>(), any::<[Index; 3]>(), any::<[u8; 2]>());
    let shape = prop_oneof![3 => vec(vec(literal(), 1), 1), 1 => vec(vec(literal(), 1..=2), 1..=2)];
    (problems, vec((shape, 0.0..1.0, 1..=4_u32), count)).prop_map(move |(mut problem, rules)| {
        problem.flags.push(("a flag".into(), "set".into()));
        for (shape, chance, weight) in rules {
            let all = |literals: &Vec<Literal>| Condition::all(literals.iter().map(|it| condition(&problem, it)));
            let condition = Condition::any(shape.iter().map(all));
            add(&mut problem, condition, (chance < soft).then_some(weight));
        }
        problem
    })
}

pub(super) fn add(problem: &mut Problem, condition: Condition, weight: Option<u32>) {
    let number = problem.rules.len();
    problem.rules.push(Rule { clause: Some(ClauseId::new(number)), name: format!("rule {number}"), weight, condition });
}

fn condition(problem: &Problem, &(kind, is_asserted, [first, second, third], [mask, other]): &Literal) -> Condition {
    fn one<I: Id, T>(table: &IdVec<I, T>, choice: Index) -> I {
        I::new(choice.index(table.len()))
    }
    fn some<I: Id + Ord, T>(table: &IdVec<I, T>, mask: u8) -> Set<I> {
        table.ids().filter(|id| mask >> (id.index() % 8) & 1 == 1).collect()
    }
    let (task, net) = (one(&problem.tasks, first), one(&problem.nets, first));
    let fact = match kind {
        0 => Fact::On(task, some(&problem.sites, mask)),
        1 => Fact::Together(task, one(&problem.tasks, second)),
        2 if !problem.fusions.is_empty() => Fact::Fused(vec![one(&problem.fusions, first)]),
        3 => Fact::Takes(net, some(&problem.resources, mask), None),
        4 => Fact::Takes(
            net,
            !some(&problem.resources, mask & other),
            Some([third.index(2) as u32].into_iter().collect()),
        ),
        5 => Fact::Flag(Id::new(0)),
        6 => return Condition::IsNot(Fact::Longer(net, second.index(3) as u32)),
        7 => {
            return Condition::IsNot(Fact::Busy(
                [one(&problem.sites, first)].into_iter().collect(),
                Set::from_iter([]),
            ));
        }
        _ => return Condition::IsNot(Fact::Busy(Set::from_iter([]), some(&problem.resources, mask & other))),
    };
    if is_asserted { Condition::Is(fact) } else { Condition::IsNot(fact) }
}
