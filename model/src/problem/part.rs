//! Parts of a problem: some of its demands, with all of its hardware. What a part cannot meet, the whole cannot.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Fact, Junction, Kind, NetId, Problem, RuleId, Site, SiteId, TaskId};
use crate::Id;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// Those that need a seat.
    pub tasks: BTreeSet<TaskId>,
    /// Each is a net and a task that it has to reach. It counts only if both its ends are among the tasks.
    pub connections: BTreeSet<(NetId, TaskId)>,
    /// Those of clauses. The others always hold.
    pub rules: BTreeSet<RuleId>,
}

impl Part {
    pub fn common_with(&self, other: &Self) -> Self {
        let (tasks, rules) = (&self.tasks & &other.tasks, &self.rules & &other.rules);
        Self { tasks, connections: &self.connections & &other.connections, rules }
    }
}

impl Problem {
    /// All that the problem demands.
    pub fn demands(&self) -> Part {
        let connections = self.nets.entries().flat_map(|(id, net)| net.sinks.iter().map(move |sink| (id, sink.task)));
        let binding = self.rules.entries().filter(|(_, rule)| rule.clause.is_some() && rule.weight.is_none());
        Part {
            tasks: self.tasks.ids().collect(),
            connections: connections.collect(),
            rules: binding.map(|(id, _)| id).collect(),
        }
    }

    /// The problem with no other demands, and the same ids. Each other task is parked on a site of its own.
    ///
    /// Any solution of this problem gives one of that, by parking those tasks and pruning the routes. So a rule no longer
    /// asks for anything that parking or pruning could undo.
    pub fn keeping(&self, part: &Part) -> Self {
        let (mut kept, has) = (self.clone(), |task: &TaskId| part.tasks.contains(task));
        let nowhere = kept.junctions.push(Junction { name: "nowhere".into(), keeps_tags: false, forks: true });
        for task in self.tasks.ids().filter(|task| !has(task)) {
            let (id, name, ends) = (SiteId::new(kept.sites.len()), "nowhere".into(), vec![nowhere]);
            kept.sites.push(Site { name, inputs: ends.clone(), outputs: ends, capacity: 1, issuer: id, pe: id });
            kept.tasks[task].kind = kept.kinds.push(Kind { name: String::new(), sites: vec![id] });
        }
        for (id, net) in self.nets.ids().zip(kept.nets.iter_mut()) {
            let source = net.source.task;
            net.sinks.retain(|sink| has(&source) && has(&sink.task) && part.connections.contains(&(id, sink.task)));
        }
        if let Some(clocking) = &mut kept.clocking {
            for _ in self.sites.len()..kept.sites.len() {
                clocking.first.push(Vec::new());
                clocking.latencies.push(1);
            }
            for (reads, net) in clocking.reads.iter_mut().zip(kept.nets.iter()) {
                reads.retain(|read| net.sinks.iter().any(|sink| sink.task == read.task));
            }
            clocking.orders.retain(|order| has(&order.earlier) && has(&order.later));
        }
        for id in self.fusions.ids() {
            kept.fusions[id].tasks.retain(has);
            if kept.fusions[id].tasks.is_empty() {
                kept.void(id);
            }
        }
        let weakened = |fact: &Fact, is_asserted: bool| {
            let is_whole = match fact {
                Fact::On(task, _) | Fact::At(task, _) => has(task),
                Fact::Together(a, b) => has(a) && has(b),
                Fact::Fused(fusions) => !is_asserted || fusions.iter().all(|&it| !kept.fusions[it].tasks.is_empty()),
                Fact::Takes(net, ..) => !is_asserted || kept.nets[*net].sinks == self.nets[*net].sinks,
                Fact::Flag(_) | Fact::Longer(..) | Fact::Busy(..) | Fact::Slower(_) => true,
            };
            fact.unless_dropped(is_whole, is_asserted)
        };
        let rules = self.rules.entries().map(|(id, rule)| match rule.clause.is_none() || part.rules.contains(&id) {
            true => rule.substituted(&weakened),
            false => super::Rule { condition: Condition::TRUE, name: rule.name.clone(), ..*rule },
        });
        Self { rules: rules.collect(), ..kept }
    }
}
