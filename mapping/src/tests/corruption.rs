//! Each way of spoiling a legal solution is reported under its own rule.

use loom_model::problem::{Fusion, Hop, JunctionId, NetId, ResourceId, SiteId, Table, TaskId};
use loom_model::{Id, Problem, Solution};
use proptest::prelude::*;
use proptest::sample::Index;

use super::{for_all, problems, solve};
use crate::{Answer, Strategy};

const TAGS: u32 = 3;

/// A legal solution, and a source of choices.
struct Victim {
    problem: Problem,
    solution: Solution,
    choice: Index,
}

impl Victim {
    fn pick<T: Clone>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items = Vec::from_iter(items);
        (!items.is_empty()).then(|| self.choice.get(&items).clone())
    }

    fn task(&self) -> TaskId {
        self.pick(self.problem.tasks.ids()).unwrap()
    }

    fn hops(&self) -> impl Iterator<Item = (NetId, usize, Hop)> {
        self.solution
            .routes
            .entries()
            .flat_map(|(net, route)| route.iter().enumerate().map(move |(at, &hop)| (net, at, hop)))
    }

    fn visits(&self, net: NetId, junction: JunctionId) -> bool {
        let resources = self.solution.routes[net].iter().map(|hop| &self.problem.resources[hop.resource]);
        resources.flat_map(|resource| [resource.from, resource.to]).any(|end| end == junction)
    }

    /// Adds a hop whose two ends the net does, or does not, already visit.
    fn add_hop(&mut self, visited: [bool; 2]) -> Option<()> {
        let (net, _, hop) = self.pick(self.hops())?;
        let fits = |&id: &ResourceId| {
            [self.problem.resources[id].from, self.problem.resources[id].to].map(|end| self.visits(net, end)) == visited
        };
        let resource = self.pick(self.problem.resources.ids().filter(fits))?;
        self.solution.routes[net].push(Hop { resource, ..hop });
        Some(())
    }

    fn set_tag(&mut self, (net, at, _): (NetId, usize, Hop), tag: Option<u32>) -> Option<()> {
        self.solution.routes[net][at].tag = tag;
        Some(())
    }

    fn put(&mut self, task: TaskId, site: Option<SiteId>) -> Option<()> {
        self.solution.placement[task] = site;
        Some(())
    }
}

/// Gives `None` if the solution offers no place for it.
type Corruption = fn(&mut Victim) -> Option<()>;

const CORRUPTIONS: [(&str, Corruption); 17] = [
    ("unplaced", |victim| victim.put(victim.task(), None)),
    ("wrong-site", |victim| victim.put(victim.task(), victim.problem.sites.ids().last())),
    ("site-overfull", |victim| {
        let other = TaskId::new((victim.task().index() + 1) % victim.problem.tasks.len());
        victim.put(victim.task(), victim.solution.placement[other])
    }),
    ("sink-unreached", |victim| {
        let (net, at, _) = victim.pick(victim.hops())?;
        victim.solution.routes[net].remove(at);
        Some(())
    }),
    ("detached", |victim| victim.add_hop([false, false])),
    ("dead-end", |victim| victim.add_hop([true, false])),
    ("reconverges", |victim| victim.add_hop([true, true])),
    ("resource-overfull", |victim| {
        let (_, _, hop) = victim.pick(victim.hops())?;
        victim
            .solution
            .routes
            .iter_mut()
            .filter(|route| !route.contains(&hop))
            .take(2)
            .for_each(|route| route.push(hop));
        Some(())
    }),
    ("bad-tag", |victim| victim.set_tag(victim.pick(victim.hops())?, None)),
    ("bad-tag", |victim| victim.set_tag(victim.pick(victim.hops())?, Some(TAGS))),
    ("tag-clash", |victim| {
        let rival =
            |mine: (NetId, usize, Hop)| victim.hops().find(|it| it.0 != mine.0 && it.2.resource == mine.2.resource);
        let (mine, theirs) = victim.pick(victim.hops().filter_map(|mine| Some((mine, rival(mine)?))))?;
        victim.set_tag(mine, theirs.2.tag)
    }),
    ("tag-changes", |victim| {
        let hop = victim.pick(victim.hops().filter(|&(net, ..)| victim.solution.routes[net].len() > 1))?;
        victim.set_tag(hop, hop.2.tag.map(|tag| (tag + 1) % TAGS))
    }),
    ("cannot-fork", |victim| {
        let from = |hop: Hop| victim.problem.resources[hop.resource].from;
        let branches = |it: &(NetId, usize, Hop)| {
            victim.hops().any(|(net, at, hop)| net == it.0 && at != it.1 && from(hop) == from(it.2))
        };
        let junction = from(victim.pick(victim.hops().filter(branches))?.2);
        victim.problem.junctions[junction].forks = false;
        Some(())
    }),
    ("too-narrow", |victim| {
        let (_, _, hop) = victim.pick(victim.hops())?;
        victim.problem.resources[hop.resource].bits -= 1;
        Some(())
    }),
    ("table-overfull", |victim| {
        victim.pick(victim.hops().filter(|(.., hop)| hop.tag == Some(1)))?;
        let table = victim.problem.tables.push(Table { name: "table".into(), rows: 1 });
        victim.problem.resources.iter_mut().flat_map(|it| &mut it.tags).for_each(|tags| tags.table = Some(table));
        Some(())
    }),
    ("bad-fusion", |victim| {
        let fusion = Fusion { tasks: vec![TaskId::new(0), TaskId::new(1)], kind: Id::new(0), inside: Vec::new() };
        victim.solution.cover.push(victim.problem.fusions.push(fusion));
        Some(())
    }),
    ("unit-clash", |victim| {
        let site = victim.solution.placement[TaskId::new(0)]?;
        victim.problem.rivals.insert((site, Id::new(0), Id::new(1)));
        victim.put(TaskId::new(1), Some(site))
    }),
];

#[test]
fn the_verifier_names_each_kind_of_corruption() {
    for (rule, corrupt) in CORRUPTIONS {
        for_all(40, (problems::dataflow(11), any::<Index>()), |(nets, choice)| {
            let problem = problems::on_grid(4, 2, Some(TAGS), 11, nets);
            let Answer::Solved(solution) = solve(&problem, Strategy::Heuristic) else {
                return Err(TestCaseError::reject(""));
            };
            let mut victim = Victim { problem, solution, choice };
            prop_assume!(corrupt(&mut victim).is_some());
            let violations = victim.problem.violations(&victim.solution);
            prop_assert!(
                violations.iter().any(|violation| violation.rule() == rule),
                "{rule} is not in {violations:?}"
            );
            Ok(())
        });
    }
}
