//! A program as a system sees it: kernels, the arrays that they use, and the channels between them.
//!
//! Its tasks are the host's own code, each part of each kernel, and each array, in that order. Each task sends one net of
//! packets: the host's launches, a part's requests and its end, an array's replies. Each channel is a net too.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use petgraph::unionfind::UnionFind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataflow::{Node, NodeId, Op, Operand, Port};
use crate::problem::TaskId;
use crate::{Dataflow, Error, Id, IdVec};

crate::ids! {
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub KernelId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub ArrayId;
    pub ChannelId;
}

const MAX_TASKS: usize = 4096;
/// Keeps every sum of cycles or bytes far inside 64 bits.
const MAX_ESTIMATE: u64 = 1 << 44;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskGraph {
    /// By their launch numbers.
    pub kernels: IdVec<KernelId, Kernel>,
    pub arrays: IdVec<ArrayId, Array>,
    pub channels: IdVec<ChannelId, Channel>,
}

/// All its figures are estimates, and are of one part in one launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub name: String,
    /// How many tasks share the iterations of its outermost loop.
    pub parts: u32,
    pub launches: u64,
    /// By the name of each module on which it has a mapping.
    pub variants: BTreeMap<String, Variant>,
    /// Whether some other module has neither a mapping nor a proof that there is none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undecided: bool,
    pub uses: Vec<Use>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub cycles: u64,
    pub image_bytes: u64,
}

/// The bytes that a kernel moves to and from a memory through one parameter, or else through all other pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Use {
    pub parameter: Option<u32>,
    pub array: ArrayId,
    pub read: u64,
    pub written: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Array {
    pub name: String,
    /// One whose size is not known is in main memory.
    pub bytes: Option<u64>,
    /// Whether it stands for pointers that could not be traced, and so may overlap any other.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untraced: bool,
}

/// An array that one kernel writes in order, and others read as it comes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Channel {
    pub name: String,
    pub producer: Tap,
    pub consumers: Vec<Tap>,
    /// In one launch, by estimate.
    pub bytes: u64,
}

/// A kernel, and its parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Tap(pub KernelId, pub u32);

/// What a task is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Host,
    Part(KernelId),
    Array(ArrayId),
}

impl Channel {
    pub fn taps(&self) -> impl Iterator<Item = Tap> {
        [self.producer].into_iter().chain(self.consumers.iter().copied())
    }
}

impl TaskGraph {
    pub const NAME: &str = "system";

    pub fn host() -> TaskId {
        TaskId::new(0)
    }

    pub fn duties(&self) -> IdVec<TaskId, Duty> {
        let parts = self.kernels.entries().flat_map(|(id, it)| (0..it.parts).map(move |_| Duty::Part(id)));
        [Duty::Host].into_iter().chain(parts).chain(self.arrays.ids().map(Duty::Array)).collect()
    }

    fn tasks_before(&self, kernels: usize) -> usize {
        1 + self.kernels.iter().take(kernels).map(|it| it.parts as usize).sum::<usize>()
    }

    pub fn parts_of(&self, kernel: KernelId) -> impl Iterator<Item = TaskId> + Clone + use<> {
        let start = self.tasks_before(kernel.index());
        Range { start, end: start + self.kernels[kernel].parts as usize }.map(TaskId::new)
    }

    /// The one task of a kernel that has a channel.
    pub fn stage(&self, kernel: KernelId) -> TaskId {
        TaskId::new(self.tasks_before(kernel.index()))
    }

    pub fn task_of(&self, array: ArrayId) -> TaskId {
        TaskId::new(self.tasks_before(self.kernels.len()) + array.index())
    }

    /// The kernels that run at one time: each pipeline, and each other kernel by itself.
    pub fn steps(&self) -> Vec<Vec<KernelId>> {
        let (mut joined, mut steps) = (UnionFind::new(self.kernels.len()), indexmap::IndexMap::<_, Vec<_>>::new());
        for channel in self.channels.iter() {
            channel.consumers.iter().for_each(|it| _ = joined.union(channel.producer.0.index(), it.0.index()));
        }
        self.kernels.ids().for_each(|kernel| steps.entry(joined.find(kernel.index())).or_default().push(kernel));
        steps.into_values().collect()
    }

    /// Whether the packets from one task to another have more in them than requests and signals.
    pub fn moves_data(&self, from: TaskId, to: TaskId) -> bool {
        let (duties, uses) = (self.duties(), |kernel: KernelId, array| {
            self.kernels[kernel].uses.iter().filter(move |it| it.array == array)
        });
        match (duties[from], duties[to]) {
            (Duty::Part(kernel), Duty::Array(array)) => uses(kernel, array).any(|it| it.written > 0),
            (Duty::Array(array), Duty::Part(kernel)) => uses(kernel, array).any(|it| it.read > 0),
            _ => false,
        }
    }

    fn produced_by(&self, kernel: KernelId) -> impl Iterator<Item = ChannelId> {
        self.channels.ids().filter(move |&it| self.channels[it].producer.0 == kernel)
    }

    pub(crate) fn port_of(&self, channel: ChannelId) -> Port {
        let kernel = self.channels[channel].producer.0;
        let earlier = self.produced_by(kernel).take_while(|&it| it != channel).count();
        Port(NodeId::new(self.stage(kernel).index()), 1 + earlier as u8)
    }

    /// None for a net of packets, which goes by the name of its task.
    pub(crate) fn channel_name(&self, port: Port) -> Option<String> {
        let channel = self.channels.ids().find(|&it| port.1 > 0 && self.port_of(it) == port)?;
        Some(format!("channel.{}", self.channels[channel].name))
    }

    /// The graph that carries the tasks, or the first rule that they break.
    pub fn into_graph(self, name: String) -> Result<Dataflow, Error> {
        self.check().map_err(Error::invalid)?;
        let mut nodes = IdVec::<NodeId, Node>::default();
        let mut add = |name: String, label: &str| {
            nodes.push(Node { label: Some(label.into()), ..Node::new(name, Op::Opaque, Vec::new()) });
        };
        add("host.main".into(), "host");
        for Kernel { name, parts, .. } in self.kernels.iter() {
            (0..*parts)
                .for_each(|part| add(if *parts > 1 { format!("{name}[{part}]") } else { name.clone() }, "kernel"));
        }
        self.arrays.iter().for_each(|array| add(format!("array.{}", array.name), "array"));

        let (node, mut peers) = (|task: TaskId| NodeId::new(task.index()), BTreeSet::new());
        peers.extend((1..nodes.len()).map(|task| (Self::host(), TaskId::new(task))));
        for (id, kernel) in self.kernels.entries() {
            let arrays = Vec::from_iter(kernel.uses.iter().map(|it| self.task_of(it.array)));
            peers.extend(self.parts_of(id).flat_map(|part| arrays.iter().map(move |&array| (part, array))));
        }
        for (from, to) in peers.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
            nodes[node(to)].operands.push(Operand::Wire(Port(node(from), 0)));
        }
        for (id, channel) in self.channels.entries() {
            for consumer in &channel.consumers {
                nodes[node(self.stage(consumer.0))].operands.push(Operand::Wire(self.port_of(id)));
            }
        }
        let (channels, mut names) =
            (self.channels.ids().filter_map(|it| self.channel_name(self.port_of(it))), HashSet::new());
        let twin = nodes.iter().map(|it| it.name.clone()).chain(channels).find(|name| !names.insert(name.clone()));
        match twin {
            Some(twin) => Err(Error::invalid(format!("two tasks or channels are called `{twin}`"))),
            None => Ok(Dataflow { name, nodes, tasks: Some(self.into()), ..Dataflow::default() }),
        }
    }

    /// An estimate as a figure that the graph can hold.
    pub fn figure(estimate: f64) -> u64 {
        (estimate.ceil() as u64).min(MAX_ESTIMATE)
    }

    fn check(&self) -> Result<(), String> {
        if self.tasks_before(self.kernels.len()) + self.arrays.len() > MAX_TASKS {
            return Err(format!("a program has at most {MAX_TASKS} tasks"));
        }
        for (id, Kernel { name, parts, launches, variants, uses, .. }) in self.kernels.entries() {
            let of_variants = variants.values().flat_map(|it| [it.cycles, it.image_bytes]);
            let mut figures = uses.iter().flat_map(|it| [it.read, it.written]).chain(of_variants).chain([*launches]);
            if *parts == 0 || uses.len() > MAX_TASKS || uses.iter().any(|it| self.arrays.get(it.array).is_none()) {
                return Err(format!("`{name}` has no parts, or uses an array that does not exist"));
            } else if figures.any(|figure| figure > MAX_ESTIMATE) {
                return Err(format!("`{name}` has an estimate above {MAX_ESTIMATE}"));
            } else if self.produced_by(id).count() >= u8::MAX.into() {
                return Err(format!("`{name}` writes more than {} channels", u8::MAX - 1));
            }
        }
        let is_whole = |Tap(kernel, _)| self.kernels.get(kernel).is_some_and(|it| it.parts == 1);
        let is_broken = |it: &&Channel| it.consumers.is_empty() || it.bytes > MAX_ESTIMATE || !it.taps().all(is_whole);
        self.channels.iter().find(is_broken).map_or(Ok(()), |Channel { name, .. }| {
            Err(format!("the channel `{name}` needs a consumer, ends that are kernels of one part, and a lesser size"))
        })
    }
}
