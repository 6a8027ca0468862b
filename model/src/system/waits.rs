//! Wait cycles among tasks.
//!
//! The stages of a pipeline run at one time, and wait for each other both ways: for data, and for room in a channel. So they
//! stop if the channels form a ring, or if one has to finish before another can start. Each channel has buffers of its own on
//! each link, and requests and replies have theirs, so the network adds no wait.
//!
//! Steps run one after another. That no other launch comes between a pipeline's is a fact about the host's code, which the
//! graph does not hold: the compiler sees to it, and each run checks it.

use std::collections::{BTreeMap, VecDeque};

use super::{KernelId, TaskGraph};

impl TaskGraph {
    /// The pairs of kernels that are in one pipeline, the lesser first.
    pub(crate) fn concurrent(&self) -> Vec<(KernelId, KernelId)> {
        let pairs = |step: Vec<KernelId>| {
            Vec::from_iter(step.iter().enumerate().flat_map(|(at, &a)| step[at + 1..].iter().map(move |&b| (a, b))))
        };
        self.steps().into_iter().flat_map(pairs).collect()
    }

    /// A wait cycle in words, with a kernel of its pipeline. `core_of` names a stage's core, if that is known.
    pub fn wait_cycle<'a>(&self, core_of: impl Fn(KernelId) -> Option<&'a str>) -> Option<(KernelId, String)> {
        let name = |kernel: KernelId| &self.kernels[kernel].name;
        let ring = self.kernels.ids().find_map(|kernel| Some((kernel, self.waits(kernel, kernel, false)?)));
        let blocked = || {
            self.concurrent().into_iter().find_map(|(a, b)| {
                let shared = core_of(a).filter(|&core| Some(core) == core_of(b));
                let held = shared.map(|core| format!("leave {core}")).or_else(|| self.conflict(a, b))?;
                Some((a, format!("{}; `{}` waits for `{}` to {held}", self.waits(a, b, true)?, name(b), name(a))))
            })
        };
        ring.or_else(blocked).map(|(kernel, waits)| (kernel, format!("there is a wait cycle: {waits}")))
    }

    /// What has to be done with memory by one before the other starts.
    fn conflict(&self, a: KernelId, b: KernelId) -> Option<String> {
        let mut pairs = self.kernels[a].uses.iter().flat_map(|a| self.kernels[b].uses.iter().map(move |b| (a, b)));
        let (first, _) = pairs.find(|(a, b)| {
            let may_overlap = a.array == b.array || self.arrays[a.array].untraced || self.arrays[b.array].untraced;
            may_overlap && a.written.max(b.written) > 0
        })?;
        Some(format!("finish with `{}`", self.arrays[first.array].name))
    }

    /// The shortest chain of waits on channels from one kernel to another.
    fn waits(&self, from: KernelId, to: KernelId, for_room_too: bool) -> Option<String> {
        let (mut chains, mut open) = (BTreeMap::new(), VecDeque::from([(from, Vec::new())]));
        while let Some((waiter, chain)) = open.pop_front() {
            for channel in self.channels.iter() {
                let for_data = channel.consumers.iter().map(|it| (it.0, channel.producer.0, "write"));
                let for_room = channel.consumers.iter().map(|it| (channel.producer.0, it.0, "read"));
                let all = for_data.chain(for_room.filter(|_| for_room_too));
                for (_, other, verb) in all.filter(|&(it, ..)| it == waiter) {
                    chains.entry(other).or_insert_with(|| {
                        let [a, b] = [waiter, other].map(|it| &self.kernels[it].name);
                        let longer =
                            [&chain[..], &[format!("`{a}` waits for `{b}` to {verb} `{}`", channel.name)]].concat();
                        open.push_back((other, longer.clone()));
                        longer
                    });
                }
            }
        }
        chains.get(&to).map(|chain| chain.join("; "))
    }
}
