//! What a function needs of a tile array, as a design, and all that its device is then written from.

use indexmap::{IndexMap, IndexSet};
use loom_model::tiles::{
    Actor, ActorId, Addressing, Design, Direction, Herd, Needs, Role, Stream, Switching, Tap, Terminal, Tile,
};
use loom_model::{ConstraintSet, Error, IdVec, free_name};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chains::{Chain, Descriptor, in_phases};
use super::cores::{BUFFER, Program};
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Channel, HERD, SEGMENT};
use crate::tiles::air::plain::{drop_tokens, make_sequential};
use crate::tiles::air::trace::{Core, End, Lane, NUMBER, number_transfers, trace};
use crate::tiles::air::verify::{PACKETS, channel_type};
use crate::tiles::ir::{Op, Value};

/// The most cores that herds may have together, and the most descriptors that are counted for one stream.
const MOST_CORES: i64 = 1 << 12;
const MOST_DESCRIPTORS: usize = 256;

pub(crate) struct Plan {
    pub(crate) design: Design,
    pub(super) units: IdVec<ActorId, Unit>,
    /// For each of the host's transfers, by its number: the stream for each core or lane.
    pub(super) tables: IndexMap<i64, IndexMap<Vec<i64>, usize>>,
    /// The types of the function's arguments.
    pub(super) arguments: Vec<Value>,
    pub(crate) remarks: Vec<Error>,
}

/// What goes with an actor.
#[derive(Default)]
pub(super) struct Unit {
    /// With its herd's name.
    pub(super) program: Option<(String, Program)>,
    /// A memory tile's allocations.
    pub(super) buffers: Vec<Op>,
    pub(super) initial_locks: Vec<i64>,
    /// In order. A core's have the number of a handshake for their locks, and the host's an argument for their buffer.
    pub(super) transfers: Vec<Descriptor>,
    /// The host has transfers besides, whose buffer or pattern only it knows.
    pub(super) is_partial: bool,
}

/// Gives each herd of a function a name, and each transfer and allocation a number.
fn label(function: &mut Op) {
    let (mut names, mut buffers) =
        (FxHashSet::from_iter(function.walk().filter_map(Op::symbol).map(String::from)), 0..);
    number_transfers(function);
    function.walk_mut(&mut |op| {
        if op.is(HERD) && op.symbol().is_none() {
            *op = std::mem::take(op).with_string("sym_name", &free_name("herd", "_", |it| names.insert(it.clone())));
        } else if op.is("memref.alloc") {
            buffers.next().inspect(|number| op.set(BUFFER, number));
        }
    });
}

/// Labels the function, which has no affine ops, and gives it as a plain program.
pub(crate) fn prepared(function: &mut Op) -> Op {
    label(function);
    let mut plain = function.clone();
    drop_tokens(&mut plain, true);
    make_sequential(&mut plain);
    plain
}

/// The design of the herds in an op, with nothing between them. Herds of one name are the same cores.
pub(crate) fn herds_alone(scope: &mut Op, facts: &Facts) -> Result<Design, Error> {
    label(scope);
    scope.walk_mut(&mut |op| _ = [NUMBER, BUFFER].map(|key| op.take(key)));
    herds(scope, facts)
}

fn herds(scope: &Op, facts: &Facts) -> Result<Design, Error> {
    let mut design = Design::default();
    for op in scope.walk().filter(|op| op.is(HERD)) {
        let sizes =
            op.space().and_then(|it| it.sizes().iter().map(|size| facts.constant(size)).collect::<Option<Vec<_>>>());
        let sizes = sizes.ok_or_else(|| op.unsupported("a herd whose size is not a constant"))?;
        let (name, width, height) = (op.symbol().unwrap_or_default(), sizes[0], sizes.get(1).copied().unwrap_or(1));
        if width.min(height) < 1 || width.saturating_mul(height) > MOST_CORES - design.actors.len() as i64 {
            return Err(
                op.invalid(format!("a herd has at least one core, and all herds together at most {MOST_CORES}"))
            );
        } else if let Some(known) = design.herds.iter().find(|it| it.name == name) {
            let agree = known.size() == (width as u32, height as u32);
            agree.then_some(()).ok_or_else(|| {
                op.invalid(format!("herds of one name are the same cores, and another `@{name}` has another size"))
            })?;
            continue;
        }
        let mut core = |x, y| {
            design.actors.push(Actor {
                name: format!("{name}[{x},{y}]"),
                role: Role::Core,
                needs: Needs::default(),
                source: op.source(),
            })
        };
        let columns = (0..width).map(|x| (0..height).map(|y| core(x, y)).collect()).collect();
        design.herds.push(Herd { name: name.into(), columns });
    }
    Ok(design)
}

/// Clauses for the places that segments and herds ask for. Any other herd is kept within `anywhere`, two corners.
pub(crate) fn windows(scope: &Op, anywhere: Option<[Tile; 2]>) -> String {
    fn visit<'o>(
        op: &'o Op,
        mut window: Option<(&'o Op, [i64; 4])>,
        anywhere: Option<[i64; 4]>,
        clauses: &mut IndexMap<String, String>,
    ) {
        let corner = op.integer("x_loc").zip(op.integer("y_loc"));
        if let Some((x, y)) = corner.filter(|_| op.is(SEGMENT)) {
            let last = |start: i64, key| op.integer(key).map_or(u16::MAX.into(), |size| start.saturating_add(size) - 1);
            window = Some((op, [x, y, last(x, "x_size"), last(y, "y_size")]));
        }
        if let Some(name) = op.symbol().filter(|_| op.is(HERD)) {
            let region = |[x, y, right, top]: [i64; 4]| format!("{{ region = [[{x}, {y}], [{right}, {top}]] }}");
            let (origin, ops, sites) = match (corner, window.or(anywhere.map(|it| (op, it)))) {
                (Some((x, y)), _) => (op, format!("{name}[0,0]"), region([x, y, x, y])),
                (None, Some((origin, corners))) => (origin, format!("{name}[*]"), region(corners)),
                (None, None) => return,
            };
            let header =
                origin.place().map_or("[[place]]\n".into(), |place| ConstraintSet::header_from("place", &place));
            clauses.entry(format!("op = {}\non = {sites}\n\n", toml::Value::from(ops))).or_insert(header);
        }
        op.blocks().flat_map(|block| &block.ops).for_each(|op| visit(op, window, anywhere, clauses));
    }
    let mut clauses = IndexMap::new();
    visit(scope, None, anywhere.map(|[low, high]| [low.0, low.1, high.0, high.1].map(i64::from)), &mut clauses);
    clauses.into_iter().map(|(keys, header)| header + &keys).collect()
}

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
    /// `function` has been [`prepared`]. Descriptors are counted as `addressing` has them for each role.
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
        planner.count_needs(addressing);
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
        None => op
            .blocks()
            .flat_map(|block| &block.ops)
            .try_for_each(|inner| check_levels(inner, is_in_herd || op.is(HERD))),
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
            let (declared, copies) =
                (Channel::declaration(self.module, channel), Channel::named(self.module, channel).copies(lane));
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
            match declared.map(|it| (it, channel_type(it))) {
                Some((declared, PACKETS)) => {
                    let earlier =
                        self.plan.design.streams.iter().filter(|it| it.name.split('[').next() == Some(channel)).count();
                    switching = Switching::Packets(
                        declared.integers("packet_ids").and_then(|ids| Some(*ids.get(earlier)? as u8)),
                    );
                }
                Some((declared, "npu_cascade")) if lane.is_empty() => {
                    self.plan.remarks.push(declared.invalid("this cascade goes as streams, through the DMAs"))
                }
                Some((declared, kind @ ("npu_mmio" | "gpu_symmetric_heap"))) => {
                    return Err(declared.unsupported(format!("a channel of the type \"{kind}\"")));
                }
                _ => {}
            }
        }
        let terminal = |actor: &ActorId| Terminal::new(*actor, Tap::Channel);
        let source =
            sources.keys().next().map(terminal).ok_or_else(|| op.invalid(format!("nothing sends `{name}`")))?;
        self.plan.design.streams.push(Stream { name, switching, source, sinks: sinks.keys().map(terminal).collect() });
        Ok(hosts)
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

    fn add_transfer(
        &mut self,
        turn: usize,
        end: &End<'f>,
        stream: usize,
        hosts: [Option<ActorId>; 2],
    ) -> Result<(), Error> {
        let End { op, direction, .. } = *end;
        let element_bytes = end.part.as_ref().and_then(|it| it.0.memref()?.scalar()).map_or(4, |it| it.bytes());
        if let Some((buffer, pattern)) = &end.part {
            let size = buffer.memref().and_then(|it| it.extents()).map_or(0, |it| it.iter().product());
            if pattern.span().0 < 0 || pattern.span().1 >= size {
                return Err(op.invalid(format!(
                    "`{}` reaches element {} of a buffer that has {size}",
                    op.name,
                    pattern.span().1
                )));
            } else if !pattern.is_in_words(element_bytes) {
                return Err(op.unsupported("a transfer that is not in whole words of 4 bytes"));
            }
        }
        let (actor, buffer, locks) = match (end.level, hosts[direction as usize]) {
            (3, Some(host)) => {
                self.plan
                    .tables
                    .entry(op.integer(NUMBER).unwrap_or(0))
                    .or_default()
                    .insert(end.indices.clone(), stream);
                (
                    host,
                    end.part
                        .as_ref()
                        .and_then(|it| self.function.arguments().iter().position(|argument| argument == it.0)),
                    None,
                )
            }
            (2, _) if let Some(&(actor, at)) = end.part.as_ref().map(|it| &self.buffers[it.0]) => {
                (actor, Some(at), None)
            }
            _ => {
                let actor = self.core(end.core).ok_or_else(|| op.unsupported("a transfer in L1 outside a herd"))?;
                let allocation = end.part.as_ref().and_then(|it| self.allocations.get(it.0));
                let handshake =
                    self.plan.units[actor].program.as_ref().zip(allocation).and_then(|((_, program), allocation)| {
                        let is_it = |at: usize| program.buffers[at].integer(BUFFER) == allocation.integer(BUFFER);
                        program
                            .handshakes
                            .iter()
                            .enumerate()
                            .find(|(_, it)| (it.stream, it.direction) == (stream, direction) && is_it(it.buffer))
                    });
                let (number, handshake) = handshake.ok_or_else(|| {
                    op.unsupported("a transfer in L1 whose buffer or pattern depends on data or on arguments")
                })?;
                (actor, Some(handshake.buffer), Some((number, 1)))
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

    fn count_needs(&mut self, addressing: &dyn Fn(Role) -> Option<Addressing>) {
        let Plan { design, units, .. } = &mut self.plan;
        for (actor, unit) in design.actors.iter_mut().zip(units.iter_mut()) {
            if actor.role == Role::Buffers {
                (unit.transfers, unit.initial_locks) = in_phases(std::mem::take(&mut unit.transfers));
            }
            let program = unit.program.as_ref().map(|it| &it.1);
            let buffers = unit.buffers.iter().chain(program.into_iter().flat_map(|it| &it.buffers));
            let (handshakes, parameters) =
                program.map_or((0, 0), |it| (it.handshakes.len() as u32, it.parameters.len() as u32));
            let bytes = buffers
                .filter_map(|it| it.results[0].memref()?.bytes())
                .map(|it| it.unsigned_abs().next_multiple_of(4));
            let others = unit.initial_locks.len() as u32 + parameters.min(1);
            let bytes = bytes.fold(8 * u64::from(parameters), u64::saturating_add);
            actor.needs = Needs {
                bytes,
                binary_locks: handshakes + others,
                counting_locks: 2 * handshakes + others,
                descriptors: 0,
            };
        }
        for (number, stream) in design.streams.iter_mut().enumerate() {
            let ends = [(&mut stream.source, Direction::Send)]
                .into_iter()
                .chain(stream.sinks.iter_mut().map(|it| (it, Direction::Receive)));
            for (terminal, direction) in ends {
                let (role, transfers) = (design.actors[terminal.actor].role, units[terminal.actor].transfers.iter());
                let own = transfers.filter(|it| (it.stream, it.direction) == (number, direction));
                let chain = || {
                    Chain::new(own, addressing(role), MOST_DESCRIPTORS, true)
                        .map_or(MOST_DESCRIPTORS, |it| it.descriptors.len())
                };
                // The host uses a shim's descriptors again and again.
                terminal.needs.descriptors = if role == Role::Host { 1 } else { chain() as u32 };
            }
        }
    }
}
