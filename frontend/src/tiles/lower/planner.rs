//! Making a plan from the trace of a function's transfers: each lane becomes a stream, and each end of it a descriptor.

use indexmap::{IndexMap, IndexSet};
use loom_model::tiles::{Actor, ActorId, Addressing, Direction, Needs, Role, Stream, Switching, Tap, Terminal, Tile};
use loom_model::{Error, free_name};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chains::Descriptor;
use super::cores::{BUFFER, Program};
use super::herds::herds;
use super::plan::{Plan, Unit};
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Channel, HERD};
use crate::tiles::air::trace::{Core, End, Lane, NUMBER, trace};
use crate::tiles::air::verify::{PACKETS, channel_type};
use crate::tiles::ir::{Op, Value};

struct Planner<'a, 'f> {
    module: &'a Op,
    function: &'f Op,
    plan: Plan,
    cores: FxHashMap<(String, [i64; 2]), ActorId>,
    /// For each buffer in L2, its actor and its place among that one's.
    buffers: FxHashMap<&'f Value, (ActorId, usize)>,
    allocations: IndexMap<&'f Value, &'f Op>,
    names: FxHashSet<String>,
}

impl Plan {
    /// `function` has been [`prepared`](super::prepared). Descriptors are counted as `addressing` has them for each role.
    pub(crate) fn new(
        module: &Op,
        function: &Op,
        addressing: &dyn Fn(Role) -> Option<Addressing>,
    ) -> Result<Self, Error> {
        check_levels(function, false)?;
        let (design, mut ends) = (herds(function, &Facts::of(function))?, trace(module, function)?);
        let is_local = |op: &&Op| {
            op.transfer().is_some_and(|it| {
                it.source.zip(it.target).is_some_and(|(from, to)| from.level() == to.level() && to.level() != 2)
            })
        };
        let locals = FxHashSet::from_iter(function.walk().filter(is_local).map(std::ptr::from_ref));
        ends.retain(|end| !locals.contains(&std::ptr::from_ref(end.op)));
        let members = design.herds.iter().flat_map(|herd| {
            herd.members(Tile(0, 0)).map(|(core, Tile(x, y))| ((herd.name.clone(), [x.into(), y.into()]), core))
        });
        let (cores, names) = (members.collect(), design.actors.iter().map(|it| it.name.clone()).collect());
        let units = design.actors.map(|_| Unit::default());
        let plan = Self {
            design,
            units,
            tables: IndexMap::new(),
            arguments: function.arguments().into(),
            remarks: Vec::new(),
        };
        let allocations = function.walk().filter(|op| op.is("memref.alloc")).map(|op| (&op.results[0], op)).collect();
        let mut planner = Planner { module, function, plan, cores, buffers: FxHashMap::default(), allocations, names };
        let mut lanes = IndexMap::<&Lane, Vec<&End>>::new();
        ends.iter().for_each(|end| lanes.entry(&end.lane).or_default().push(end));
        planner.add_buffers(&lanes)?;
        let hosts = lanes.iter().map(|(lane, ends)| planner.add_stream(lane, ends)).collect::<Result<Vec<_>, _>>()?;
        let streams = Vec::from_iter(ends.iter().map(|end| lanes.get_index_of(&end.lane).unwrap_or(0)));
        planner.add_programs(&ends, &streams)?;
        ends.iter()
            .zip(streams)
            .enumerate()
            .try_for_each(|(turn, (end, stream))| planner.add_transfer(turn, end, stream, hosts[stream]))?;
        planner.plan.count_needs(addressing);
        Ok(planner.plan)
    }
}

/// Only a core computes on L1, and nothing does on L2.
fn check_levels(op: &Op, is_in_herd: bool) -> Result<(), Error> {
    let is_housekeeping = op.is_pure() || op.is(HERD) || op.name.starts_with("scf.") || op.is("memref.dealloc");
    let is_wrong =
        |level: u8| if op.is_transfer() { level == 1 && !is_in_herd } else { level == 2 || (level == 1) != is_in_herd };
    match op
        .operands
        .iter()
        .filter_map(|it| Some(it.memref()?.level))
        .find(|&level| !is_housekeeping && is_wrong(level))
    {
        Some(level) => {
            let error = op.unsupported(format!(
                "`{}` on L{level} {} a herd",
                op.name,
                if is_in_herd { "in" } else { "outside" }
            ));
            Err(if op.name.ends_with(".copy") { error.help("`air-copy-to-dma` makes it a transfer") } else { error })
        }
        None => op.children().try_for_each(|inner| check_levels(inner, is_in_herd || op.is(HERD))),
    }
}

/// A DMA stays within its buffer, and moves whole words.
fn check_part(End { op, part, .. }: &End, element_bytes: i64) -> Result<(), Error> {
    let Some((buffer, pattern)) = part else { return Ok(()) };
    let ((low, high), size) = (pattern.span(), buffer.elements().unwrap_or(0));
    if low < 0 || high >= size {
        Err(op.invalid(format!("`{}` reaches element {high} of a buffer that has {size}", op.name)))
    } else if !pattern.is_in_words(element_bytes) {
        Err(op.unsupported("a transfer that is not in whole words of 4 bytes"))
    } else {
        Ok(())
    }
}

impl<'f> Planner<'_, 'f> {
    fn fresh(&mut self, wanted: &str) -> String {
        free_name(wanted, "_", |it| self.names.insert(it.clone()))
    }

    fn add_actor(&mut self, wanted: &str, role: Role, op: &Op) -> ActorId {
        let name = self.fresh(wanted);
        self.plan.units.push(Unit::default());
        self.plan.design.actors.push(Actor { name, role, needs: Needs::default(), source: op.source() })
    }

    fn core(&self, core: Option<Core>) -> Option<ActorId> {
        core.and_then(|(herd, place)| self.cores.get(&(herd.into(), place)).copied())
    }

    /// The buffers that one end of a stream touches have to be in one memory tile, so they are one actor.
    fn add_buffers(&mut self, lanes: &IndexMap<&Lane, Vec<&End<'f>>>) -> Result<(), Error> {
        let allocations = self.allocations.clone();
        let (mut groups, mut used) = (UnionFind::new(allocations.len()), IndexSet::new());
        for (ends, direction) in lanes.values().flat_map(|ends| Direction::BOTH.map(|it| (ends, it))) {
            let own = ends.iter().filter(|it| it.level == 2 && it.direction == direction).map(|end| {
                let known = end.part.as_ref().and_then(|it| allocations.get_index_of(it.0));
                known.ok_or_else(|| {
                    end.op.unsupported("a transfer in L2 whose buffer or pattern depends on data or on arguments")
                })
            });
            let own = own.collect::<Result<IndexSet<_>, _>>()?;
            own.iter().for_each(|&other| _ = groups.union(own[0], other));
            used.extend(own);
        }
        used.sort_unstable();
        let mut actors = FxHashMap::default();
        for (buffer, op, group) in
            used.into_iter().filter_map(|at| allocations.get_index(at).map(|it| (*it.0, *it.1, groups.find(at))))
        {
            let number = actors.len();
            let actor =
                *actors.entry(group).or_insert_with(|| self.add_actor(&format!("buffers{number}"), Role::Buffers, op));
            self.buffers.insert(buffer, (actor, self.plan.units[actor].buffers.len()));
            self.plan.units[actor].buffers.push(op.clone());
        }
        Ok(())
    }

    /// Gives the actors of its ends at the host.
    fn add_stream(&mut self, lane: &Lane, ends: &[&End<'f>]) -> Result<[Option<ActorId>; 2], Error> {
        let (op, mut switching) = (ends[0].op, Switching::Either);
        let name = match lane {
            Lane::Channel(name, lane) => Channel::named(self.module, name).name_of(name, lane),
            Lane::Copy(number, core) => {
                let copy = format!("copy{}", op.integer("id").unwrap_or(*number));
                core.map_or(copy.clone(), |(herd, [x, y])| format!("{herd}.{copy}[{x},{y}]"))
            }
        };
        let (name, mut hosts) = (self.fresh(&name), [None; 2]);
        let mut terminals = [IndexMap::new(), IndexMap::new()];
        for end in ends {
            let actor = match (end.level, &end.part) {
                (1, _) => self.core(end.core),
                (2, Some((buffer, _))) => Some(self.buffers[buffer].0),
                _ => Some(
                    *hosts[end.direction as usize]
                        .get_or_insert_with(|| self.add_actor(&format!("{name}.host"), Role::Host, end.op)),
                ),
            };
            let copy = Channel::default().lane(&end.indices, end.direction);
            terminals[end.direction as usize].extend(actor.map(|actor| (actor, copy)));
        }
        let [sources, sinks] = terminals;
        if let Lane::Channel(channel, lane) = lane {
            let copies = Channel::named(self.module, channel).copies(lane);
            if sources.is_empty() || sinks.is_empty() {
                return Err(
                    op.invalid(format!("nothing {} @{name}", if sinks.is_empty() { "gets from" } else { "puts into" }))
                );
            } else if sources.len() > 1
                || sinks.len() != copies.len()
                || IndexSet::<_>::from_iter(sinks.values()).len() != sinks.len()
            {
                return Err(
                    op.unsupported(format!("@{name}, a lane of which has several senders or receivers, or none"))
                );
            }
            switching = self.switching(channel, lane)?;
        }
        let terminal = |actor: &ActorId| Terminal::new(*actor, Tap::Channel);
        let source =
            sources.keys().next().map(terminal).ok_or_else(|| op.invalid(format!("nothing sends `{name}`")))?;
        self.plan.design.streams.push(Stream { name, switching, source, sinks: sinks.keys().map(terminal).collect() });
        Ok(hosts)
    }

    /// That of the next stream of a channel, by the channel's type.
    fn switching(&mut self, channel: &str, lane: &[i64]) -> Result<Switching, Error> {
        let Some(declared) = Channel::declaration(self.module, channel) else { return Ok(Switching::Either) };
        match channel_type(declared) {
            PACKETS => {
                let earlier =
                    self.plan.design.streams.iter().filter(|it| it.name.split('[').next() == Some(channel)).count();
                return Ok(Switching::Packets(
                    declared.integers("packet_ids").and_then(|ids| Some(*ids.get(earlier)? as u8)),
                ));
            }
            "npu_cascade" if lane.is_empty() => {
                self.plan.remarks.push(declared.invalid("this cascade goes as streams, through the DMAs"));
            }
            kind @ ("npu_mmio" | "gpu_symmetric_heap") => {
                return Err(declared.unsupported(format!("a channel of the type \"{kind}\"")));
            }
            _ => {}
        }
        Ok(Switching::Either)
    }

    fn add_programs(&mut self, ends: &[End], streams: &[usize]) -> Result<(), Error> {
        let mut of_ops = FxHashMap::default();
        for (end, &stream) in ends.iter().zip(streams).filter(|it| it.0.level == 1) {
            if of_ops.insert((end.core, end.op.integer(NUMBER)), stream).is_some_and(|other| other != stream) {
                return Err(end.op.unsupported("a transfer of a core whose lane changes as the program runs"));
            }
        }
        for herd in &self.plan.design.herds {
            for (actor, Tile(x, y)) in herd.members(Tile(0, 0)) {
                let place = [x.into(), y.into()];
                let stream_of = |number| of_ops.get(&(Some((herd.name.as_str(), place)), Some(number))).copied();
                self.plan.units[actor].program =
                    Some((herd.name.clone(), Program::new(self.function, &herd.name, place, &stream_of)?));
            }
        }
        Ok(())
    }

    /// The number of the handshake that a core has for this end of a stream, and that of its buffer.
    fn handshake(&self, core: ActorId, end: &End<'f>, stream: usize) -> Option<(usize, usize)> {
        let (_, program) = self.plan.units[core].program.as_ref()?;
        let wanted = (stream, end.direction, self.allocations.get(end.part.as_ref()?.0)?.integer(BUFFER));
        let mut handshakes = program.handshakes.iter();
        let number = handshakes
            .position(|it| (it.stream, it.direction, program.buffers[it.buffer].integer(BUFFER)) == wanted)?;
        Some((number, program.handshakes[number].buffer))
    }

    fn add_transfer(
        &mut self,
        turn: usize,
        end: &End<'f>,
        stream: usize,
        hosts: [Option<ActorId>; 2],
    ) -> Result<(), Error> {
        let End { op, direction, .. } = *end;
        let element_bytes = end.part.as_ref().and_then(|it| it.0.memref()?.scalar()).map_or(4, |it| it.bytes());
        check_part(end, element_bytes)?;
        let (actor, buffer, locks) = match (end.level, hosts[direction as usize]) {
            (3, Some(host)) => {
                let table = self.plan.tables.entry(op.integer(NUMBER).unwrap_or(0)).or_default();
                table.insert(end.indices.clone(), stream);
                let arguments = self.function.arguments();
                (host, end.part.as_ref().and_then(|it| arguments.iter().position(|argument| argument == it.0)), None)
            }
            (2, _) if let Some(&(actor, at)) = end.part.as_ref().map(|it| &self.buffers[it.0]) => {
                (actor, Some(at), None)
            }
            _ => {
                let actor = self.core(end.core).ok_or_else(|| op.unsupported("a transfer in L1 outside a herd"))?;
                let (handshake, buffer) = self.handshake(actor, end, stream).ok_or_else(|| {
                    op.unsupported("a transfer in L1 whose buffer or pattern depends on data or on arguments")
                })?;
                (actor, Some(buffer), Some((handshake, 1)))
            }
        };
        let (unit, pattern) = (&mut self.plan.units[actor], end.part.as_ref().map(|it| it.1.clone()));
        unit.is_partial |= buffer.is_none();
        unit.transfers.extend(buffer.map(|buffer| Descriptor {
            turn,
            stream,
            direction,
            buffer,
            element_bytes,
            pattern,
            acquires: locks,
            releases: locks,
        }));
        Ok(())
    }
}
