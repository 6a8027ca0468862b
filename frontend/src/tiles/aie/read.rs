//! The flows of each `aie.device`, and the settings that its switchboxes have already.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use loom_model::dataflow::SourceLine;
use loom_model::problem::NetId;
use loom_model::tiles::{
    ARBITERS, Actor, ActorId, Bundle, Design, Device, Direction, IDS, Master, Needs, PacketRule, Port, Role, SELECTS,
    Stream, Switching, Tap, Terminal, Tile,
};
use loom_model::{Error, IdVec, Place};
use loom_syntax::embedded::{ROUTING, scan};
use loom_syntax::{Data, Operation, Value};
use strum::VariantNames;

use crate::mlir::tree::syntax_error;

/// One `aie.device`.
pub struct Routing {
    /// Its symbol, if it has one.
    pub name: Option<String>,
    pub device: String,
    pub place: Place,
    /// Flows that leave one port, with one id if they have any, are one stream.
    pub design: Design,
    /// Each end of each flow, where it is written.
    ends: Vec<(NetId, Direction, (Tile, Port), Place)>,
    cascades: Vec<(Tile, Tile, Place)>,
    /// Each with its value.
    pub(super) tiles: BTreeMap<Tile, (String, Place)>,
    /// The text of each switchbox's region, and with `true` of each multiplexer's.
    pub(super) boxes: BTreeMap<(Tile, bool), (Range<usize>, Place)>,
    /// The text of its own region.
    pub(super) body: Range<usize>,
}

struct Reader<'t> {
    path: &'t Path,
    text: &'t str,
    routing: Routing,
    tiles: HashMap<&'t str, Tile>,
    actors: BTreeMap<Tile, ActorId>,
    streams: BTreeMap<((Tile, Port), Option<u8>), NetId>,
}

pub fn read_routings(path: &Path, text: &str) -> Result<Vec<Routing>, Error> {
    let found = scan(text, &[ROUTING]).map_err(|error| syntax_error(path, text, error))?;
    let read = |op: &Operation| {
        let place = Place::at_offset(path, text, op.at);
        let body = op.regions.first().filter(|_| op.name == "aie.device");
        let body =
            body.ok_or_else(|| Error::invalid(format!("`{}` is outside any `aie.device`", op.name)).at(place.clone()))?;
        let (design, ends, cascades, tiles, boxes) = Default::default();
        let (name, device) = (string(op, "sym_name").map(Into::into), string(op, "device").unwrap_or_default().into());
        let routing = Routing { name, device, place, design, ends, cascades, tiles, boxes, body: body.text.clone() };
        let mut reader =
            Reader { path, text, routing, tiles: HashMap::new(), actors: BTreeMap::new(), streams: BTreeMap::new() };
        let (tiles, others): (Vec<_>, Vec<_>) = body.operations.iter().partition(|op| op.name == "aie.tile");
        tiles.into_iter().chain(others).try_for_each(|op| reader.read(op))?;
        Ok(reader.routing)
    };
    found.iter().map(read).collect()
}

fn string<'o>(op: &'o Operation, key: &str) -> Option<&'o str> {
    if let Data::String(text) = &op.attribute(key)?.data { Some(text) } else { None }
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
        let name = string(op, &format!("{side}bundle")).unwrap_or_default();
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

    fn read_settings(&mut self, op: &Operation) -> Result<(), Error> {
        let (tile, is_mux) = (self.tile(op, 0)?, op.name == "aie.shim_mux");
        let text = op.regions.first().map_or(op.end..op.end, |block| block.text.clone());
        if self.routing.boxes.insert((tile, is_mux), (text, self.place(op.at))).is_some() {
            return Err(self.invalid(op.at, format!("tile ({tile}) has another `{}`", op.name)));
        }
        let mut amsels = HashMap::new();
        for op in inside(op).filter(|it| it.name == "aie.amsel") {
            let amsel: (u8, u8) = (self.number(op, "arbiterID", ARBITERS)?, self.number(op, "msel", SELECTS)?);
            amsels.extend(op.results.first().map(|result| (&result.name, amsel)));
        }
        let amsel = |it: &Value| {
            amsels
                .get(&it.name)
                .copied()
                .ok_or_else(|| self.invalid(it.at, format!("{it} is no `aie.amsel` of this switchbox")))
        };
        let mut switchbox = self.routing.design.present.0.get(&tile).cloned().unwrap_or_default();
        for op in inside(op).filter(|it| it.name != "aie.amsel") {
            let is_new = match op.name.as_str() {
                "aie.connect" => {
                    let connections = if is_mux { &mut switchbox.mux } else { &mut switchbox.connections };
                    connections.push((self.port(op, "source_")?, self.port(op, "dest_")?));
                    true
                }
                "aie.masterset" => {
                    let heard = op.operands.iter().map(amsel).collect::<Result<BTreeSet<_>, _>>()?;
                    let arbiter = heard.first().map(|it| it.0).filter(|&first| heard.iter().all(|it| it.0 == first));
                    let arbiter =
                        arbiter.ok_or_else(|| self.invalid(op.at, "an output belongs to one arbiter".into()))?;
                    let master = Master {
                        arbiter,
                        selects: heard.iter().map(|it| it.1).collect(),
                        keeps_header: keeps_header(op),
                    };
                    switchbox.masters.insert(self.port(op, "")?, master).is_none()
                }
                "aie.packet_rules" => {
                    let rules = inside(op).flat_map(|rule| rule.operands.iter().map(move |it| (rule, it))).map(
                        |(rule, value)| {
                            let (arbiter, select) = amsel(value)?;
                            Ok(PacketRule {
                                mask: self.number(rule, "mask", IDS)?,
                                value: self.number(rule, "value", IDS)?,
                                arbiter,
                                select,
                            })
                        },
                    );
                    switchbox.rules.insert(self.port(op, "")?, rules.collect::<Result<_, Error>>()?).is_none()
                }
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

impl Routing {
    /// Refuses tiles, ports and cascades that the device does not have.
    pub fn check_names(&self, device: &Device, name: &str) -> Result<(), Error> {
        let refuse = |cause: String, place: &Place| Err(Error::invalid(cause).at(place.clone()));
        if let Some((tile, (_, place))) = self.tiles.iter().find(|(tile, _)| !device.has(**tile)) {
            return refuse(
                format!("{name} has {} columns and {} rows, and so no tile ({tile})", device.columns, device.rows()),
                place,
            );
        }
        if let Some((_, way, (tile, port), place)) =
            self.ends.iter().find(|(_, way, end, _)| device.switch_port(end.0, end.1, *way).is_none())
        {
            let verb = if *way == Direction::Send { "start" } else { "end" };
            return refuse(
                format!("no flow can {verb} at {port} of tile ({tile}), a {} tile of {name}", device.kind(*tile)),
                place,
            );
        }
        let stray = self.cascades.iter().find(|(from, to, _)| !device.can_cascade(*from, *to));
        stray.map_or(Ok(()), |(from, to, place)| {
            refuse(format!("no cascade leads from tile ({from}) to tile ({to})"), place)
        })
    }

    /// Refuses settings that no switchbox can have, and flows that claim one port against each other or against those.
    pub fn check_claims(&self, device: &Device) -> Result<(), Error> {
        let Design { streams, present, .. } = &self.design;
        if let Some((tile, violation)) = present.faults(device).first() {
            let place = [false, true].into_iter().find_map(|is_mux| self.boxes.get(&(*tile, is_mux)));
            return Err(Error::invalid(violation.to_string()).at(place.map(|it| it.1.clone())));
        }
        let flows = Vec::from_iter(streams.iter().filter_map(|stream| self.design.flow(stream)));
        let (reached, mut claims) = (IdVec::<NetId, _>::from(present.trace(device, &flows).reached), BTreeMap::new());
        for &(net, way, end @ (tile, port), ref place) in &self.ends {
            let Some(inner) = device.switch_port(tile, port, way) else { continue };
            let (first, its_port, line) = *claims.entry((tile, way, inner)).or_insert((net, port, place.line));
            let is_circuit = |net: NetId| streams[net].switching == Switching::Circuit;
            let is_driven = present.0.get(&tile).filter(|_| way == Direction::Receive && !reached[net].contains(&end));
            let is_driven = is_driven.is_some_and(|it| {
                it.ports(way).contains(&inner) && (is_circuit(net) || !it.masters.contains_key(&inner))
            });
            let cause = if its_port != port || first != net && (is_circuit(net) || is_circuit(first)) {
                format!("the flow on line {line} has {inner} of tile ({tile}) too, and only packets share a port")
            } else if is_driven {
                format!(
                    "a connection in the file drives {inner} of tile ({tile}) already, and not from this flow's source"
                )
            } else {
                continue;
            };
            return Err(Error::invalid(cause).at(place.clone()));
        }
        Ok(())
    }
}
