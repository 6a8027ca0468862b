//! What the host's side has to know of a device: the attributes of a function's herds and transfers, and `airrt`'s metadata.

use indexmap::IndexMap;
use loom_model::tiles::{ActorId, Role, Tile};
use loom_syntax::escape;

use super::cores::BUFFER;
use super::device::{Emitter, Style};
use super::runtime::{DEVICE, METADATA, PARAMETERS, TABLE};
use crate::tiles::air::ops::{Channel, HERD};
use crate::tiles::air::passes::broadcast;
use crate::tiles::air::trace::NUMBER;
use crate::tiles::ir::Op;

impl Emitter<'_> {
    /// Gives the `airrt.segment_metadata`.
    pub(super) fn annotate(&self, module: &Op, function: &mut Op, name: &str, style: Style) -> Op {
        let mut herds = IndexMap::<String, Op>::new();
        function.walk_mut(&mut |op| {
            op.take(BUFFER);
            if let Some(herd) = op.symbol().filter(|_| op.is(HERD)).map(String::from) {
                let parameters = self.parameters_of(&herd);
                if !parameters.is_empty() {
                    *op = std::mem::take(op).with_array(PARAMETERS, "i32", parameters);
                }
                herds.entry(herd).or_insert_with(|| self.herd_metadata(op));
            }
            if let Some(number) = op.take(NUMBER).and_then(|it| it.integer())
                && op.transfer().is_some_and(|it| it.sides().any(|it| it.1.level() == 3))
            {
                self.name_streams(module, op, number, style);
            }
        });
        function.set(DEVICE, format_args!("@{}", escape(name)));
        Op::new("airrt.segment_metadata", [])
            .with_string("sym_name", name)
            .around(Vec::new(), herds.into_values().collect())
    }

    /// Tells one of the host's transfers its stream, or that of each core or lane.
    fn name_streams(&self, module: &Op, op: &mut Op, number: i64, style: Style) {
        let is_the_shims = style.programs_shims && !style.uses_object_fifos;
        let table = Vec::from_iter(self.plan.tables.get(&number).into_iter().flatten().filter(|_| !is_the_shims));
        let channel = op.string("chan_name").map(|name| Channel::named(module, name));
        let entries = table.iter().map(|&(indices, &stream)| {
            let weights = channel.as_ref().map_or(vec![1], |it| it.weights(indices.len()));
            let (x, y) = (
                indices.first().unwrap_or(&0),
                indices.iter().skip(1).zip(weights).map(|(at, weight)| at * weight).sum::<i64>(),
            );
            format!("{{base = @{}, x = {x} : i64, y = {y} : i64}}", self.ways[stream].symbol)
        });
        match table[..] {
            [(_, &only)] if op.get(broadcast::PATTERN).is_none() => {
                op.set(METADATA, format_args!("@{}", self.ways[only].symbol))
            }
            _ => op.set(TABLE, format_args!("[{}]", Vec::from_iter(entries).join(", "))),
        }
    }

    /// With the shims' channels that serve the herd's cores.
    fn herd_metadata(&self, op: &Op) -> Op {
        let (design, name) = (&self.plan.design, op.symbol().unwrap_or_default());
        let herd = design.herds.iter().find(|it| it.name == name);
        let is_own = |actor: ActorId| herd.is_some_and(|it| it.columns.iter().any(|cores| cores.contains(&actor)));
        let served = design.streams.iter().enumerate().filter(|(_, it)| it.terminals().any(|end| is_own(end.0.actor)));
        let ends = served.flat_map(|(at, stream)| stream.terminals().map(move |(end, way)| (at, end.actor, way)));
        let of_host = ends.filter(|it| design.actors[it.1].role == Role::Host);
        let allocations = of_host.filter_map(|(stream, actor, direction)| {
            let (tile @ Tile(column, row), base) = (self.places[actor], &self.ways[stream].symbol);
            let channel = self.channel_at(stream, tile, direction)?;
            Some(format!(
                "{{base = @{base}, channel = {channel} : i64, col = {column} : i64, id = {stream} : i64, \
                 location = 0 : i64, row = {row} : i64}}"
            ))
        });
        let (width, height) = herd.map_or((0, 0), |it| it.size());
        let numbers = [
            ("loc_x", op.integer("x_loc")),
            ("loc_y", op.integer("y_loc")),
            ("size_x", Some(width.into())),
            ("size_y", Some(height.into())),
        ];
        let metadata = Op::new("airrt.herd_metadata", [])
            .with("dma_allocations", format_args!("[{}]", Vec::from_iter(allocations).join(", ")));
        numbers.into_iter().fold(metadata.with_string("sym_name", name), |op, (key, it)| {
            op.with(key, format_args!("{} : i64", it.unwrap_or(0)))
        })
    }
}
