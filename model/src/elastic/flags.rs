//! The decisions that a problem knows only as flags: rows, inputs, buffers, the homes of arrays and packet ids.

use std::collections::{BTreeMap, BTreeSet};

use super::{Decisions, Elastic, node};
use crate::fabric::{ComponentId, MemoryId};
use crate::problem::{Condition, FlagId, NetId, Rule, TaskId};
use crate::{Id, IdVec};

/// The name of each rule that ties flags to their meaning.
pub(crate) const TIE: &str = "the fabric's limit on rows, inputs and memories";

/// A rule that no clause has asked for.
pub(crate) fn tie(condition: Condition) -> Rule {
    Rule { clause: None, name: TIE.into(), weight: None, condition }
}

/// A decision, whose value is a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Row(TaskId),
    /// By which a net enters the PE of a task that reads it from outside its unit.
    Input(TaskId, NetId),
    /// Has the value [`Subject::ON`], or none.
    Buffer(ComponentId),
    /// The index of the local memory that holds the array with this position among the parameters.
    Home(u32),
    /// That of a stream's packets on a tile array.
    Id(NetId),
}

impl Subject {
    pub(crate) const ON: u32 = 1;
}

/// Each flag says that one decision has one value.
#[derive(Default)]
pub(crate) struct Flags {
    meanings: IdVec<FlagId, (Subject, u32)>,
    ids: BTreeMap<Subject, BTreeMap<u32, FlagId>>,
}

impl Flags {
    /// Notes that a constraint has a say on a decision, even if that has no value to flag.
    pub(crate) fn mention(&mut self, subject: Subject) {
        self.ids.entry(subject).or_default();
    }

    pub(crate) fn declare(&mut self, subject: Subject, value: u32) -> FlagId {
        *self.ids.entry(subject).or_default().entry(value).or_insert_with(|| self.meanings.push((subject, value)))
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject> {
        self.ids.keys().copied()
    }

    pub(super) fn speak_of(&self, subject: Subject) -> bool {
        self.ids.contains_key(&subject)
    }

    pub(super) fn speak_of_inputs(&self) -> bool {
        self.subjects().any(|subject| matches!(subject, Subject::Input(..)))
    }

    pub(crate) fn values(&self, subject: Subject) -> &BTreeMap<u32, FlagId> {
        static NONE: BTreeMap<u32, FlagId> = BTreeMap::new();
        self.ids.get(&subject).unwrap_or(&NONE)
    }

    /// The decision that all these flags are about, if there is one.
    pub(crate) fn common_subject(&self, flags: &[FlagId]) -> Option<Subject> {
        Some(self.meanings[*flags.first()?].0).filter(|&first| flags.iter().all(|&it| self.meanings[it].0 == first))
    }

    /// The value that the flags in `set` give a decision.
    pub(super) fn value(&self, subject: Subject, set: &BTreeSet<FlagId>) -> Option<u32> {
        self.values(subject).iter().find(|(_, flag)| set.contains(flag)).map(|(&value, _)| value)
    }

    /// Whether it has a flag for this value, and that is not in `set`.
    pub(super) fn deny(&self, subject: Subject, value: u32, set: &BTreeSet<FlagId>) -> bool {
        self.values(subject).get(&value).is_some_and(|flag| !set.contains(flag))
    }
}

impl Elastic<'_> {
    /// The flags that are true of the rows, ports, buffers and homes, whatever those of the solution are.
    pub fn flags_of(&self, decisions: &Decisions) -> BTreeSet<FlagId> {
        let inputs = if self.flags.speak_of_inputs() { self.inputs_taken(decisions) } else { BTreeMap::new() };
        let value = |subject| match subject {
            Subject::Row(task) => decisions.contexts[node(task)],
            Subject::Input(task, net) => inputs.get(&(node(task), net)).copied(),
            Subject::Buffer(fifo) => decisions.buffered.contains(&fifo).then_some(Subject::ON),
            Subject::Home(array) => decisions.homes.get(&array).map(|memory| memory.index() as u32),
            Subject::Id(net) => decisions.packets.ids.get(&net).map(|&id| id.into()),
        };
        self.flags.ids.iter().filter_map(|(&subject, flags)| flags.get(&value(subject)?).copied()).collect()
    }

    /// Whether a constraint has a say on a bypassable FIFO, so that balancing has to leave it as it is.
    pub fn is_buffer_fixed(&self, fifo: ComponentId) -> bool {
        self.flags.speak_of(Subject::Buffer(fifo))
    }

    pub(crate) fn flags_in_words(&self, flags: &Flags) -> IdVec<FlagId, (String, String)> {
        let Self { graph, fabric, problem, .. } = self;
        flags.meanings.map(|&(subject, value)| match subject {
            Subject::Row(task) => (format!("`{}`", problem.tasks[task].name), format!("in row {value}")),
            Subject::Input(task, net) => {
                (format!("`{}`", problem.nets[net].name), format!("on input {value} of `{}`", problem.tasks[task].name))
            }
            Subject::Buffer(fifo) => (fabric.components[fifo].name.clone(), "on".into()),
            Subject::Id(net) => (format!("`{}`", problem.nets[net].name), format!("sent with id {value}")),
            Subject::Home(array) => {
                let memory = &fabric.memories[MemoryId::new(value as usize)];
                (format!("`{}`", graph.parameters[array as usize].name), format!("in {}", memory.name))
            }
        })
    }
}
