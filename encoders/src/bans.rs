//! The rules that are simple enough for annealing, routing and tagging to heed as they go.

use loom_model::problem::{Condition, Fact, NetId, ResourceId, Set, TaskId};
use loom_model::{IdVec, Problem};

pub struct Bans<'a> {
    /// For each net, resources that it may not take: at all, or with these tags.
    denied: IdVec<NetId, Vec<Denial<'a>>>,
    pub most_hops: IdVec<NetId, Option<u32>>,
    /// Tasks that have to share a PE.
    pub together: Vec<(TaskId, TaskId)>,
}

type Denial<'a> = (&'a Set<ResourceId>, Option<&'a Set<u32>>);

impl<'a> Bans<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (denied, most_hops) = (problem.nets.filled(Vec::new()), problem.nets.filled(None));
        let mut bans = Self { denied, most_hops, together: Vec::new() };
        for must in problem.musts() {
            match *must {
                Condition::IsNot(Fact::Takes(net, ref resources, ref tags)) => {
                    bans.denied[net].push((resources, tags.as_ref()));
                }
                Condition::IsNot(Fact::Longer(net, hops)) => {
                    bans.most_hops[net] = Some(bans.most_hops[net].map_or(hops, |known: u32| known.min(hops)));
                }
                Condition::Is(Fact::Together(a, b)) => bans.together.push((a, b)),
                _ => {}
            }
        }
        bans
    }

    /// Whether anything here is about the net.
    #[inline]
    pub fn restrict(&self, net: NetId) -> bool {
        !self.denied[net].is_empty() || self.most_hops[net].is_some()
    }

    #[inline]
    pub fn bar(&self, net: NetId, resource: ResourceId) -> bool {
        self.denied[net].iter().any(|(resources, tags)| tags.is_none() && resources.contains(resource))
    }

    pub fn bar_tag(&self, net: NetId, resource: ResourceId, tag: u32) -> bool {
        let bars = |(resources, tags): &Denial| resources.contains(resource) && tags.is_some_and(|it| it.contains(tag));
        self.denied[net].iter().any(bars)
    }

    /// The tags that the net's bans tell apart from the rest.
    pub fn tags_named(&self, net: NetId) -> impl Iterator<Item = u32> {
        self.denied[net].iter().filter_map(|(_, tags)| *tags).flat_map(|tags| tags.listed().iter().copied())
    }
}
