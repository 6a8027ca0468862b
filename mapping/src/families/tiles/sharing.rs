//! Which streams may share links and DMA channels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::NetId;
use loom_model::tiles::{ActorId, Design, Direction, IDS, Piece, Role, Switching, Tap, Tile, TileKind};
use loom_model::{Elastic, Problem, Solution};

/// What a merger costs for each column and each row that a group then spans, and for each further herd or buffer that it joins.
/// Streams come up the columns from the shims, so those of one column are nearest.
const COLUMN: u32 = 8;
const ROW: u32 = 1;
const STRANGER: u32 = 64;

/// The streams that may go as packets, in groups that each may share.
#[derive(Clone)]
pub(super) struct Sharing<'a> {
    pub(super) design: &'a Design,
    groups: Vec<Group>,
}

#[derive(Clone)]
struct Group {
    nets: Vec<NetId>,
    /// Where its streams start, and where they end.
    spans: [Span; 2],
}

/// For the whole array, or a herd, or a lone actor: the corners of a box around some of its tiles.
type Span = BTreeMap<Frame, [Tile; 2]>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Frame {
    Host,
    Array,
    Herd(usize),
    Actor(ActorId),
}

fn joined(a: &Span, b: &Span) -> Span {
    let mut span = a.clone();
    for (&frame, &[low, high]) in b {
        let own = span.entry(frame).or_insert([low, high]);
        *own = [Tile(own[0].0.min(low.0), own[0].1.min(low.1)), Tile(own[1].0.max(high.0), own[1].1.max(high.1))];
    }
    span
}

impl Group {
    fn with(&self, other: &Self) -> Self {
        Self {
            nets: [&self.nets[..], &other.nets].concat(),
            spans: [0, 1].map(|at| joined(&self.spans[at], &other.spans[at])),
        }
    }

    fn cost(&self) -> u32 {
        let size = |[low, high]: &[Tile; 2]| STRANGER + COLUMN * (high.0 - low.0) + ROW * (high.1 - low.1);
        self.spans.iter().flat_map(Span::values).map(size).sum::<u32>() + self.nets.len() as u32
    }

    fn is_at_the_host(&self, direction: Direction) -> bool {
        self.spans[direction as usize].contains_key(&Frame::Host)
    }
}

impl<'a> Sharing<'a> {
    /// Flows that leave one port share, and no others.
    fn least(design: &'a Design) -> Self {
        let herds = design.herds.iter().enumerate();
        let members =
            herds.flat_map(|(at, herd)| herd.members(Tile(0, 0)).map(move |it| (it.0, (Frame::Herd(at), it.1))));
        let members = BTreeMap::from_iter(members);
        let span = |actor: ActorId| {
            let (frame, tile) = match design.actors[actor].role {
                Role::Tile(tile) => (Frame::Array, tile),
                Role::Host => (Frame::Host, Tile(0, 0)),
                _ => members.get(&actor).copied().unwrap_or((Frame::Actor(actor), Tile(0, 0))),
            };
            Span::from([(frame, [tile; 2])])
        };
        let groups =
            design.streams.entries().filter(|(_, it)| it.switching != Switching::Circuit).map(|(net, stream)| {
                let sinks = stream.sinks.iter().fold(Span::new(), |all, sink| joined(&all, &span(sink.actor)));
                Group { nets: vec![net], spans: [span(stream.source.actor), sinks] }
            });
        let mut sharing = Self { design, groups: groups.collect() };
        sharing.merge_by(|net| design.fixed_port(&design.streams[net].source));
        sharing
    }

    /// Streams share as they do in a solution.
    pub(super) fn in_solution(elastic: &'a Elastic, solution: &Solution) -> Self {
        let mut sharing = Self::least(design_of(elastic));
        sharing.merge_by(|net| solution.routes[net].iter().filter_map(|hop| elastic.piece(hop.resource)));
        if solution.placement.contains(&None) {
            sharing.fit_channels(elastic);
        }
        sharing
    }

    /// From the least sharing that the DMA channels allow, to the most.
    pub(super) fn ladder(elastic: &'a Elastic) -> impl Iterator<Item = Self> {
        let mut least = Self::least(design_of(elastic));
        least.fit_channels(elastic);
        std::iter::successors(Some(least), |before| {
            let (mut next, design) = (before.clone(), before.design);
            next.merge_by(|net| design.streams[net].sinks.iter().filter_map(|sink| design.fixed_port(sink)));
            if next.groups.len() == before.groups.len() {
                next.merge_down_to(before.groups.len() * 2 / 3, |_| true);
            }
            (next.groups.len() < before.groups.len()).then_some(next)
        })
    }

    /// Ids tell the streams of a group apart, so there are few enough, and one id has one meaning.
    fn may_merge(&self, a: &Group, b: &Group) -> bool {
        let streams = &self.design.streams;
        let clash = |&a: &NetId, &b: &NetId| {
            matches!(streams[a].switching, Switching::Packets(Some(_)))
                && streams[a].switching == streams[b].switching
                && streams[a].sinks != streams[b].sinks
        };
        a.nets.len() + b.nets.len() <= IDS.into() && !a.nets.iter().any(|a| b.nets.iter().any(|b| clash(a, b)))
    }

    fn merge(&mut self, first: usize, second: usize) {
        let second = self.groups.remove(second);
        self.groups[first] = self.groups[first].with(&second);
    }

    /// Merges the groups whose streams have a key in common.
    fn merge_by<Keys: IntoIterator<Item: Ord>>(&mut self, keys_of: impl Fn(NetId) -> Keys) {
        let mut keys = Vec::from_iter(
            self.groups.iter().map(|it| BTreeSet::from_iter(it.nets.iter().flat_map(|&it| keys_of(it)))),
        );
        for second in (0..keys.len()).rev() {
            let is_kin = |&at: &usize| {
                !keys[at].is_disjoint(&keys[second]) && self.may_merge(&self.groups[at], &self.groups[second])
            };
            if let Some(first) = (0..second).rfind(is_kin) {
                let gone = keys.remove(second);
                keys[first].extend(gone);
                self.merge(first, second);
            }
        }
    }

    /// Merges the nearest two of the groups that are meant, until there are no more than `most`.
    fn merge_down_to(&mut self, most: usize, is_meant: impl Fn(&Group) -> bool) {
        loop {
            let meant = Vec::from_iter((0..self.groups.len()).filter(|&at| is_meant(&self.groups[at])));
            let pairs = meant.iter().flat_map(|&a| meant.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
            let priced =
                pairs.filter(|_| meant.len() > most).map(|(a, b)| (self.groups[a].with(&self.groups[b]).cost(), a, b));
            let mut priced = Vec::from_iter(priced);
            priced.sort_unstable();
            // Pairs that cost the same and have no group in common are merged in one round.
            let (mut taken, mut chosen) = (BTreeSet::new(), Vec::<(u32, usize, usize)>::new());
            for (cost, a, b) in priced {
                let is_wanted = chosen.len() + most < meant.len() && chosen.first().is_none_or(|it| it.0 == cost);
                if is_wanted
                    && !taken.contains(&a)
                    && !taken.contains(&b)
                    && self.may_merge(&self.groups[a], &self.groups[b])
                {
                    taken.extend([a, b]);
                    chosen.push((cost, a, b));
                }
            }
            if chosen.is_empty() {
                return;
            }
            chosen.sort_by_key(|&(.., second)| Reverse(second));
            chosen.into_iter().for_each(|(_, first, second)| self.merge(first, second));
        }
    }

    /// Until no actor, and not the shims together, have more groups than channels.
    fn fit_channels(&mut self, elastic: &Elastic) {
        let (design, Some(device)) = (self.design, &elastic.fabric.device) else { return };
        let mut nets_at = BTreeMap::<_, BTreeSet<NetId>>::new();
        for (net, stream) in design.streams.entries() {
            for (terminal, direction) in stream.terminals().filter(|it| it.0.tap == Tap::Channel) {
                nets_at.entry((terminal.actor, direction)).or_default().insert(net);
            }
        }
        for ((actor, _), nets) in nets_at {
            let kind = if design.actors[actor].role == Role::Core { TileKind::Core } else { TileKind::Memory };
            let circuits = nets.iter().filter(|&&net| design.streams[net].switching == Switching::Circuit).count();
            let room = usize::from(device.provision(kind).channels).saturating_sub(circuits);
            self.merge_down_to(room, |group| group.nets.iter().any(|net| nets.contains(net)));
        }
        let tight = elastic.problem.tightened();
        for direction in Direction::BOTH {
            let is_of_shim =
                |&it: &_| matches!(elastic.piece(it), Some(Piece::Channel(Tile(_, 0), way, _)) if way == direction);
            let room = tight.resources.ids().filter(is_of_shim).filter(|&it| tight.resources[it].capacity > 0).count();
            self.merge_down_to(room, |group| group.is_at_the_host(direction));
        }
    }

    /// The problem in which each group is a convoy.
    pub(super) fn with_convoys(&self, whole: &Problem) -> Problem {
        let mut problem = whole.clone();
        for Group { nets, .. } in &self.groups {
            let convoy = nets.iter().copied().min().filter(|_| nets.len() > 1);
            nets.iter().for_each(|&net| problem.nets[net].convoy = convoy);
        }
        problem
    }

    /// The streams of each group.
    pub(super) fn groups(&self) -> impl Iterator<Item = &[NetId]> {
        self.groups.iter().map(|group| &group.nets[..])
    }
}

fn design_of<'a>(elastic: &Elastic<'a>) -> &'a Design {
    elastic.graph.design.as_deref().expect("only a design is mapped on a tile array")
}
