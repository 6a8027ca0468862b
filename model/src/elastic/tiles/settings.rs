//! What decisions mean in a tile array's switchboxes.

use std::collections::{BTreeMap, BTreeSet};

use super::{delivered, task};
use crate::elastic::Subject;
use crate::problem::{NetId, ResourceId};
use crate::tiles::{Bundle, Design, Device, Direction, Flow, IDS, Packets, Piece, Port, Switches, Tile, Turn};
use crate::{Elastic, IdVec, Liveness, Solution};

/// A stream's way through the switchboxes.
#[derive(Clone, Debug, Default)]
pub struct Passage {
    /// Each with the resources that it joins, of those that are any.
    pub turns: Vec<(Turn, [Option<ResourceId>; 2])>,
    /// None if it stays in shared memory.
    pub source: Option<(Tile, Port)>,
    pub sinks: BTreeSet<(Tile, Port)>,
}

impl Elastic<'_> {
    /// Empty unless this is a tile array.
    pub fn passages(&self, solution: &Solution) -> IdVec<NetId, Passage> {
        let Some((device, design)) = self.device_and_design() else { return IdVec::default() };
        design.streams.ids().map(|net| self.passage_of(device, design, net, solution)).collect()
    }

    fn passage_of(&self, device: &Device, design: &Design, id: NetId, solution: &Solution) -> Passage {
        let (problem, stream) = (&self.problem, &design.streams[id]);
        let mut passage = Passage { source: design.fixed_port(&stream.source), ..Passage::default() };
        let inner = |(tile, port), way| Some((tile, device.switch_port(tile, port, way)?));
        // For each junction, the switchbox's port by which the stream came, and over which resource.
        let start = passage.source.and_then(|it| inner(it, Direction::Send)).map(|port| (port, None));
        let mut entries = BTreeMap::from_iter(solution.origin(problem, problem.nets[id].source).map(|it| (it, start)));
        let mut open = Vec::from_iter(entries.keys().copied());
        let turn = |entry: Option<((Tile, Port), _)>, exit: Option<(Tile, Port)>, over| {
            let (((tile, from), way_in), (_, to)) = entry.zip(exit).filter(|(entry, exit)| entry.0.0 == exit.0)?;
            Some((Turn { tile, from, to }, [way_in, over]))
        };
        while let Some(junction) = open.pop() {
            for hop in solution.routes[id].iter().filter(|hop| problem.resources[hop.resource].from == junction) {
                let (entry, over) = (entries[&junction], Some(hop.resource));
                let next = match self.piece(hop.resource) {
                    Some(Piece::Link(tile, port)) => {
                        passage.turns.extend(turn(entry, Some((tile, port)), over));
                        device.across(tile, port).map(|port| (port, over))
                    }
                    Some(Piece::Channel(tile, Direction::Send, number)) => {
                        let channel = *passage.source.insert((tile, Port(Bundle::Dma, number)));
                        inner(channel, Direction::Send).map(|port| (port, over))
                    }
                    Some(Piece::Channel(tile, way, number)) => {
                        passage.sinks.insert((tile, Port(Bundle::Dma, number)));
                        passage.turns.extend(turn(entry, inner((tile, Port(Bundle::Dma, number)), way), over));
                        None
                    }
                    _ => entry,
                };
                let to = problem.resources[hop.resource].to;
                open.extend((!entries.contains_key(&to)).then_some(to));
                entries.entry(to).or_insert(next);
            }
        }
        let done = delivered(device, design, stream);
        for (terminal, sink) in stream.sinks.iter().filter_map(|it| Some((it, design.fixed_port(it)?))) {
            passage.sinks.insert(sink);
            let (exit, ends) = (inner(sink, Direction::Receive), problem.nets[id].sinks.iter());
            let ends = ends.filter(|end| end.task == task(terminal.actor) && !done.contains(terminal));
            let arrivals = ends.filter_map(|&end| *entries.get(&solution.destination(problem, end)?)?);
            let mut turns = Vec::from_iter(arrivals.filter_map(|entry| turn(Some(entry), exit, None)));
            turns.sort_by_key(|(it, _)| !device.can_connect(it.tile, it.from, it.to));
            passage.turns.extend(turns.into_iter().take(1));
        }
        passage
    }

    /// The ids that constraints leave a stream, given the flags that a search has set.
    pub fn ids_for(&self, net: NetId, solution: &Solution) -> Vec<u8> {
        let chosen = self.flags.value(Subject::Id(net), &solution.flags);
        let is_open = |id: u32| chosen.map_or(!self.flags.deny(Subject::Id(net), id, &solution.flags), |it| it == id);
        (0..IDS).filter(|&id| is_open(id.into())).collect()
    }

    /// Every setting of every switchbox, and the flows that they are for.
    pub fn switches(&self, solution: &Solution, packets: &Packets) -> (Switches, Vec<Flow>) {
        let Some((device, design)) = self.device_and_design() else { return Default::default() };
        let (mut routed, mut flows) = (Switches::default(), Vec::new());
        for (net, Passage { turns, source, sinks }) in self.passages(solution).entries() {
            let (id, Some(source)) = (packets.ids.get(&net).copied(), *source) else { continue };
            for (Turn { tile, from, to }, _) in turns.iter().filter(|_| id.is_none()) {
                routed.at(*tile).connections.push((*from, *to));
            }
            let ends = sinks.iter().map(|&sink| (sink, Direction::Receive)).chain([(source, Direction::Send)]);
            for ((tile, port), way) in ends {
                device.mux_connection(tile, port, way).inspect(|&connection| routed.at(tile).mux.push(connection));
            }
            flows.push(Flow { name: design.streams[net].name.clone(), id, source, sinks: sinks.clone() });
        }
        let mut switches = design.present.clone();
        [&routed, &packets.switches].into_iter().for_each(|it| switches.add(it));
        (switches, flows)
    }

    /// None unless it is a tile array.
    pub(in crate::elastic) fn liveness_of_tiles(&self, solution: &Solution, packets: &Packets) -> Option<Liveness> {
        let ((device, design), (switches, flows)) = (self.device_and_design()?, self.switches(solution, packets));
        let is_chosen = design.streams.iter().all(|it| design.fixed_port(&it.source).is_none());
        let pairs = flows.iter().enumerate().flat_map(|(at, a)| flows[at + 1..].iter().map(move |b| (a, b)));
        let merged = pairs.filter(|(a, b)| is_chosen && a.source != b.source).find_map(|(a, b)| {
            let &(tile, Port(_, number)) = a.sinks.intersection(&b.sinks).next()?;
            let (a, b, channel) = (&a.name, &b.name, Piece::Channel(tile, Direction::Receive, number));
            Some(format!(
                "`{a}` and `{b}` come to {channel} from different senders, so it has to tell them apart by id"
            ))
        });
        Some(match switches.trace(device, &flows).liveness() {
            refuted @ Liveness::Refuted(_) => refuted,
            other => merged.map_or(other, Liveness::NotEstablished),
        })
    }
}
