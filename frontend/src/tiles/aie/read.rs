//! The flows of each `aie.device`, and the settings that its switchboxes have already.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use loom_model::dataflow::SourceLine;
use loom_model::problem::NetId;
use loom_model::tiles::{
    ARBITERS, Actor, ActorId, Bundle, Design, Direction, IDS, Master, Needs, PacketRule, Port, Role, SELECTS, Stream,
    Switching, Tap, Terminal, Tile,
};
use loom_model::{Error, Place};
use loom_syntax::embedded::ROUTING;
use loom_syntax::{Data, Operation, Value};
use strum::VariantNames;

use crate::tiles::text::scan;

/// One `aie.device`.
pub struct Routing {
    /// Its symbol, if it has one.
    pub name: Option<String>,
    pub device: String,
    pub place: Place,
    /// Flows that leave one port, with one id if they have any, are one stream.
    pub design: Design,
    /// Each end of each flow, where it is written.
    pub(super) ends: Vec<(NetId, Direction, (Tile, Port), Place)>,
    pub(super) cascades: Vec<(Tile, Tile, Place)>,
    /// Each with its value.
    pub(super) tiles: BTreeMap<Tile, (String, Place)>,
    /// The text of each switchbox's region, and with `true` of each multiplexer's.
    pub(super) boxes: BTreeMap<(Tile, bool), (Range<usize>, Place)>,
    /// The text of its own region.
    pub(super) body: Range<usize>,
}

/// The arbiter and the select of each `aie.amsel` of a switchbox, by its value.
type Amsels<'o> = HashMap<&'o str, (u8, u8)>;

struct Reader<'t> {
    path: &'t Path,
    text: &'t str,
    routing: Routing,
    tiles: HashMap<&'t str, Tile>,
    actors: BTreeMap<Tile, ActorId>,
    streams: BTreeMap<((Tile, Port), Option<u8>), NetId>,
}

pub fn read_routings(path: &Path, text: &str) -> Result<Vec<Routing>, Error> {
    let found = scan(path, text, &[ROUTING])?;
    let read = |op: &Operation| {
        let place = Place::at_offset(path, text, op.at);
        let body = op.regions.first().filter(|_| op.name == "aie.device");
        let body =
            body.ok_or_else(|| Error::invalid(format!("`{}` is outside any `aie.device`", op.name)).at(place.clone()))?;
        let (design, ends, cascades, tiles, boxes) = Default::default();
        let (name, device) = (op.string("sym_name").map(Into::into), op.string("device").unwrap_or_default().into());
        let routing = Routing { name, device, place, design, ends, cascades, tiles, boxes, body: body.text.clone() };
        let mut reader =
            Reader { path, text, routing, tiles: HashMap::new(), actors: BTreeMap::new(), streams: BTreeMap::new() };
        let (tiles, others): (Vec<_>, Vec<_>) = body.operations.iter().partition(|op| op.name == "aie.tile");
        tiles.into_iter().chain(others).try_for_each(|op| reader.read(op))?;
        Ok(reader.routing)
    };
    found.iter().map(read).collect()
}

fn inside(op: &Operation) -> impl Iterator<Item = &Operation> {
    op.regions.iter().flat_map(|block| &block.operations)
}

fn keeps_header(op: &Operation) -> bool {
    matches!(op.attribute("keep_pkt_header").map(|it| &it.data), Some(Data::Bool(true) | Data::Unit))
}

impl<'t> Reader<'t> {
    fn place(&self, offset: usize) -> Place {
        Place::at_offset(self.path, self.text, offset)
    }

    fn invalid(&self, offset: usize, cause: String) -> Error {
        Error::invalid(cause).at(self.place(offset))
    }

    fn number<N: TryFrom<i128>>(&self, op: &Operation, key: &str, limit: impl Into<i128>) -> Result<N, Error> {
        let (attribute, limit) = (op.attribute(key), limit.into());
        let number = attribute.and_then(|it| if let Data::Integer(number, _) = it.data { Some(number) } else { None });
        let fault = || {
            self.invalid(
                attribute.map_or(op.at, |it| it.at),
                format!("the `{key}` of `{}` is from 0 to {}", op.name, limit - 1),
            )
        };
        number.filter(|it| (0..limit).contains(it)).and_then(|it| it.try_into().ok()).ok_or_else(fault)
    }

    fn port(&self, op: &Operation, side: &str) -> Result<Port, Error> {
        let name = op.string(&format!("{side}bundle")).unwrap_or_default();
        let unknown = || {
            self.invalid(op.at, format!("there is no bundle `{name}`"))
                .expecting(name, Bundle::VARIANTS.iter().copied())
        };
        Ok(Port(name.parse().map_err(|_| unknown())?, self.number(op, &format!("{side}channel"), u8::MAX)?))
    }

    fn tile(&self, op: &Operation, position: usize) -> Result<Tile, Error> {
        let value =
            op.operands.get(position).ok_or_else(|| self.invalid(op.at, format!("`{}` lacks a tile", op.name)))?;
        let tile = self.tiles.get(value.name.as_str()).copied();
        tile.ok_or_else(|| self.invalid(value.at, format!("{value} is no `aie.tile` of this device")))
    }

    fn read(&mut self, op: &'t Operation) -> Result<(), Error> {
        match op.name.as_str() {
            "aie.tile" => {
                let tile = Tile(self.number(op, "col", i32::MAX)?, self.number(op, "row", i32::MAX)?);
                for Value { name, at, .. } in op.results.iter().filter(|it| !it.name.is_empty()) {
                    if self.tiles.insert(name, tile).is_some() {
                        return Err(self.invalid(*at, format!("%{name} is defined twice")));
                    }
                    let declared = (format!("%{name}"), self.place(op.at));
                    self.routing.tiles.entry(tile).or_insert(declared);
                }
            }
            "aie.flow" => {
                let (source, sink) =
                    ((self.tile(op, 0)?, self.port(op, "source_")?), (self.tile(op, 1)?, self.port(op, "dest_")?));
                self.add_flow(op, None, source, vec![sink]);
            }
            "aie.packet_flow" => {
                let ends = |name: &str| {
                    let named = inside(op).filter(|it| it.name == name);
                    named.map(|it| Ok((self.tile(it, 0)?, self.port(it, "")?))).collect::<Result<Vec<_>, Error>>()
                };
                match (&ends("aie.packet_source")?[..], ends("aie.packet_dest")?) {
                    (&[source], sinks) if !sinks.is_empty() => {
                        self.add_flow(op, Some(self.number(op, "ID", IDS)?), source, sinks)
                    }
                    (&[_], _) => {
                        return Err(self.invalid(op.at, "a packet flow has at least one `aie.packet_dest`".into()));
                    }
                    (sources, _) => {
                        let cause =
                            format!("a packet flow has one `aie.packet_source`, and this has {}", sources.len());
                        return Err(self.invalid(op.at, cause));
                    }
                }
            }
            "aie.cascade_flow" => self.routing.cascades.push((self.tile(op, 0)?, self.tile(op, 1)?, self.place(op.at))),
            "aie.switchbox" | "aie.shim_mux" => self.read_settings(op)?,
            other => return Err(self.invalid(op.at, format!("`{other}` cannot stand directly in an `aie.device`"))),
        }
        Ok(())
    }

    fn terminal(&mut self, op: &Operation, (tile, port): (Tile, Port)) -> Terminal {
        let Routing { design, tiles, .. } = &mut self.routing;
        let actor = *self.actors.entry(tile).or_insert_with(|| {
            let source =
                self.path.file_name().map(|file| SourceLine(file.to_string_lossy().into(), tiles[&tile].1.line));
            let name = format!("tile_{}_{}", tile.0, tile.1);
            design.actors.push(Actor { name, role: Role::Tile(tile), needs: Needs::default(), source })
        });
        Terminal { keeps_header: keeps_header(op), ..Terminal::new(actor, Tap::Port(port)) }
    }

    fn add_flow(
        &mut self,
        op: &Operation,
        id: Option<u8>,
        from @ (_, Port(bundle, number)): (Tile, Port),
        to: Vec<(Tile, Port)>,
    ) {
        let (source, place) = (Terminal { keeps_header: false, ..self.terminal(op, from) }, self.place(op.at));
        let design = &mut self.routing.design;
        let net = *self.streams.entry((from, id)).or_insert_with(|| {
            let suffix = id.map(|id| format!(".id{id}")).unwrap_or_default();
            let name = format!("{}.{bundle}{number}{suffix}", design.actors[source.actor].name);
            let switching = id.map_or(Switching::Circuit, |id| Switching::Packets(Some(id)));
            design.streams.push(Stream { name, switching, source, sinks: Vec::new() })
        });
        self.routing.ends.push((net, Direction::Send, from, place.clone()));
        for end in to {
            let sink = self.terminal(op, end);
            let sinks = &mut self.routing.design.streams[net].sinks;
            sinks.extend((!sinks.contains(&sink)).then_some(sink));
            self.routing.ends.push((net, Direction::Receive, end, place.clone()));
        }
    }

    fn amsel(&self, value: &Value, amsels: &Amsels) -> Result<(u8, u8), Error> {
        let unknown = || self.invalid(value.at, format!("{value} is no `aie.amsel` of this switchbox"));
        amsels.get(value.name.as_str()).copied().ok_or_else(unknown)
    }

    fn master(&self, op: &Operation, amsels: &Amsels) -> Result<Master, Error> {
        let heard = op.operands.iter().map(|it| self.amsel(it, amsels)).collect::<Result<BTreeSet<_>, _>>()?;
        let arbiter = heard.first().map(|it| it.0).filter(|&first| heard.iter().all(|it| it.0 == first));
        let arbiter = arbiter.ok_or_else(|| self.invalid(op.at, "an output belongs to one arbiter".into()))?;
        Ok(Master { arbiter, selects: heard.iter().map(|it| it.1).collect(), keeps_header: keeps_header(op) })
    }

    fn rules(&self, op: &Operation, amsels: &Amsels) -> Result<Vec<PacketRule>, Error> {
        let read = |(rule, value)| {
            let (arbiter, select) = self.amsel(value, amsels)?;
            Ok(PacketRule {
                mask: self.number(rule, "mask", IDS)?,
                value: self.number(rule, "value", IDS)?,
                arbiter,
                select,
            })
        };
        inside(op).flat_map(|rule| rule.operands.iter().map(move |it| (rule, it))).map(read).collect()
    }

    fn read_settings(&mut self, op: &Operation) -> Result<(), Error> {
        let (tile, is_mux) = (self.tile(op, 0)?, op.name == "aie.shim_mux");
        let text = op.regions.first().map_or(op.end..op.end, |block| block.text.clone());
        if self.routing.boxes.insert((tile, is_mux), (text, self.place(op.at))).is_some() {
            return Err(self.invalid(op.at, format!("tile ({tile}) has another `{}`", op.name)));
        }
        let mut amsels = Amsels::new();
        for op in inside(op).filter(|it| it.name == "aie.amsel") {
            let amsel: (u8, u8) = (self.number(op, "arbiterID", ARBITERS)?, self.number(op, "msel", SELECTS)?);
            amsels.extend(op.results.first().map(|result| (result.name.as_str(), amsel)));
        }
        let mut switchbox = self.routing.design.present.0.get(&tile).cloned().unwrap_or_default();
        for op in inside(op).filter(|it| it.name != "aie.amsel") {
            let is_new = match op.name.as_str() {
                "aie.connect" => {
                    let connections = if is_mux { &mut switchbox.mux } else { &mut switchbox.connections };
                    connections.push((self.port(op, "source_")?, self.port(op, "dest_")?));
                    true
                }
                "aie.masterset" => {
                    let master = self.master(op, &amsels)?;
                    switchbox.masters.insert(self.port(op, "")?, master).is_none()
                }
                "aie.packet_rules" => switchbox.rules.insert(self.port(op, "")?, self.rules(op, &amsels)?).is_none(),
                other => return Err(self.invalid(op.at, format!("`{other}` cannot be in a switchbox"))),
            };
            if !is_new {
                return Err(self.invalid(op.at, format!("this port has another `{}`", op.name)));
            }
        }
        *self.routing.design.present.at(tile) = switchbox;
        Ok(())
    }
}
