//! The same device with object FIFOs in the place of locks, descriptors and flows. They say less, so fewer programs can have them:
//! each transfer is of a whole buffer, and a buffer in L2 passes one stream on as another.

use loom_model::Error;
use loom_model::tiles::{ActorId, Direction, Role};

use super::chains::Descriptor;
use super::cores::{Signal, handshake_of};
use super::device::{Emitter, Style};
use crate::tiles::ir::{Builder, Op, Renaming, Value};

fn refuse(what: &str) -> Error {
    Error::unsupported(format!("`use-objectfifo` for {what}"))
        .help("without that option, locks and descriptors are written out")
}

impl Emitter<'_> {
    pub(super) fn with_object_fifos(&mut self, style: Style) -> Result<(), Error> {
        let plan = self.plan;
        let types = (0..self.ways.len()).map(|stream| self.add_fifo(stream)).collect::<Result<Vec<_>, _>>()?;
        for (actor, unit) in plan.units.entries() {
            let streams = |way| {
                indexmap::IndexSet::<_>::from_iter(
                    unit.transfers.iter().filter(|it| it.direction == way).map(|it| it.stream),
                )
            };
            let [sent, received] = Direction::BOTH
                .map(|way| Vec::from_iter(streams(way).into_iter().map(|it| format!("@{}", self.ways[it].symbol))));
            match (plan.design.actors[actor].role, &received[..], &sent[..]) {
                (Role::Core, ..) => self.add_core_with_fifos(actor, &types)?,
                (Role::Buffers, [from], [to]) => {
                    let lists = [("from", from.as_str()), ("to", to), ("joins", ""), ("splits", "")];
                    self.ops.push(lists.into_iter().fold(Op::new("aie.objectfifo.link", []), |op, (key, it)| {
                        op.with(key, format_args!("[{it}]"))
                    }));
                }
                (Role::Buffers, ..) => return Err(refuse("buffers in L2 that join or split streams")),
                (_, [fifo], _) | (_, _, [fifo]) if style.programs_shims => {
                    let arguments = indexmap::IndexSet::<_>::from_iter(unit.transfers.iter().map(|it| it.buffer));
                    let buffers = Vec::from_iter(arguments.into_iter().map(|at| self.add_external_buffer(at)));
                    let operands = [self.tiles[&self.places[actor]].clone()].into_iter().chain(buffers);
                    self.ops.push(Op::new("aie.objectfifo.register_external_buffers", operands).with("fifo", fifo));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the type of its elements.
    fn add_fifo(&mut self, number: usize) -> Result<String, Error> {
        let (plan, way) = (self.plan, &self.ways[number]);
        let stream = plan
            .design
            .streams
            .get(loom_model::Id::new(number))
            .filter(|_| way.id.is_none())
            .ok_or_else(|| refuse("streams that share a channel or a link"))?;
        let mut buffers = Vec::<(ActorId, &Value)>::new();
        for (actor, unit) in stream.terminals().map(|it| (it.0.actor, &plan.units[it.0.actor])) {
            let allocations = unit.allocations();
            for Descriptor { buffer, pattern, .. } in
                unit.transfers.iter().filter(|it| it.stream == number && !allocations.is_empty())
            {
                let buffer = &allocations[*buffer].results[0];
                let whole = [(buffer.elements().unwrap_or(0), 1)];
                if pattern.as_ref().is_some_and(|it| it.offset != 0 || it.simplified().dimensions != whole) {
                    return Err(refuse("a transfer of a part of a buffer"));
                }
                buffers.extend((!buffers.contains(&(actor, buffer))).then_some((actor, buffer)));
            }
        }
        let (_, element) = *buffers
            .iter()
            .min_by_key(|it| it.1.memref().map(|it| it.level))
            .ok_or_else(|| refuse("a stream from the host to the host"))?;
        if buffers.iter().any(|it| it.1.memref().map(|it| it.extents()) != element.memref().map(|it| it.extents())) {
            return Err(refuse("a stream between buffers of different shapes"));
        }
        let depth = buffers.iter().map(|own| buffers.iter().filter(|it| it.0 == own.0).count()).max().unwrap_or(1);
        let tiles = stream.terminals().map(|it| self.tiles[&self.places[it.0.actor]].clone());
        let fifo = Op::new("aie.objectfifo", tiles).with_string("sym_name", &way.symbol).with_i32("depth", depth);
        self.ops.push(fifo.with("type", format_args!("!aie.objectfifo<{}>", element.ty().text)));
        Ok(element.ty().text.clone())
    }

    fn add_core_with_fifos(&mut self, actor: ActorId, types: &[String]) -> Result<(), Error> {
        let (tile, Some(entry @ (_, program))) = (self.places[actor], &self.plan.units[actor].program) else {
            return Ok(());
        };
        if program.handshakes.iter().any(|it| !it.is_eager) {
            return Err(refuse("a buffer in L1 that is both got and put, or is used before its get or after its put"));
        }
        let (mut core, mut renaming) = (program.core.clone(), Renaming::default());
        for (_, buffer) in
            program.buffers.iter().enumerate().filter(|(at, _)| program.handshakes.iter().all(|it| it.buffer != *at))
        {
            renaming.insert(buffer.results[0].clone(), self.add_buffer(tile, buffer));
        }
        core.try_rewrite::<Error>(&mut |op, ops| {
            let Some(handshake) = handshake_of(&op).map(|at| &program.handshakes[at]) else {
                ops.push(op);
                return Ok(());
            };
            let (is_release, ty) = (op.string("signal") == Some(&Signal::Go.to_string()), &types[handshake.stream]);
            let step = Op::new(if is_release { "aie.objectfifo.release" } else { "aie.objectfifo.acquire" }, [])
                .placed_as(&op);
            let step = step.with_symbol("fifo", &self.ways[handshake.stream].symbol).with_i32("size", 1);
            let step =
                step.with_string("port", if handshake.direction == Direction::Send { "Produce" } else { "Consume" });
            if is_release {
                ops.push(step);
                return Ok(());
            }
            let elements = ops.add(step.giving(&format!("!aie.objectfifosubview<{ty}>")));
            let element = ops.add(Op::new("aie.objectfifo.subview.access", [elements]).with_i32("index", 0).giving(ty));
            Ok(_ = renaming.insert(program.buffers[handshake.buffer].results[0].clone(), element))
        })?;
        core.rename(&renaming);
        self.add_core(tile, entry, core);
        Ok(())
    }
}
