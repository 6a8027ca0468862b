//! A layout as a constraint set.

use indexmap::{IndexMap, IndexSet};
use loom_model::tiles::{Device, Piece};
use loom_model::{ConstraintSet, Error, Place};
use rustc_hash::FxHashMap;
use toml::{Table, Value as Toml};

use super::resources::{self, Demand};
use super::verify::strings;
use super::{OTHER_CLAUSES, OWN_DEVICE, filling, is_queue, vertices};
use crate::tiles::ir::{Attribute, Datum, Op};

/// A device of an AIE layout whose queues are in the host's memory.
const OUTSIDE: &str = "global_memory";

/// The `layout` ops of a file.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The name of its first platform.
    pub platform: String,
    pub place: Place,
    /// Whether the file's nodes and queues only stand for the ops and nets of some other graph.
    pub is_of_another_graph: bool,
    entries: Vec<Entry>,
    /// Each with its line.
    others: Vec<(u32, Table)>,
}

/// A `place`, or a `route`.
#[derive(Clone, Debug)]
struct Entry {
    place: Place,
    device: String,
    is_route: bool,
    /// An op, or a net.
    subject: String,
    resources: Vec<String>,
}

/// None if the file has no platform.
pub(crate) fn layout(root: &Op) -> Option<Layout> {
    let (platform, vertices) = (root.walk().find(|op| op.is("layout.platform"))?, vertices(root));
    let names = FxHashMap::from_iter(vertices.iter().map(|(op, name)| (&op.results[0], name.as_str())));
    let (mut entries, mut others) = (Vec::new(), Vec::new());
    let is_of_another_graph = platform.get("loom.graph").is_some();
    for scope in root.walk().filter(|op| op.is("layout.platform") || op.is("layout.device")) {
        let device = scope.string("name").filter(|_| scope.is("layout.device")).unwrap_or("aie");
        others.extend(scope.get(OTHER_CLAUSES).and_then(|it| Some((scope.line(), toml(it)?.as_table()?.clone()))));
        for op in scope.body() {
            let name = |at: usize| op.operands.get(at).and_then(|it| names.get(it).copied()).unwrap_or_default();
            let (key, subject) = match op.name.as_str() {
                "layout.place" => ("slot", name(0).into()),
                "layout.route" if is_queue(&op.operands[0]) => ("wires", name(0).into()),
                "layout.route" if !is_of_another_graph => ("wires", filling(name(0), name(1))),
                _ => continue,
            };
            let resources = op.get(key).and_then(strings).into_iter().flatten().flat_map(resources::split);
            let (device, resources) = (device.into(), resources.map(Into::into).collect());
            entries.push(Entry { place: op.place()?, device, is_route: key == "wires", subject, resources });
        }
    }
    Some(Layout {
        platform: platform.string("name")?.into(),
        place: platform.place()?,
        is_of_another_graph,
        entries,
        others,
    })
}

fn toml(attribute: &Attribute) -> Option<Toml> {
    Some(match attribute.datum() {
        Datum::Integer(number) => (*number).into(),
        Datum::Float(number) => (*number).into(),
        Datum::String(text) => text.as_str().into(),
        Datum::List(items) => Toml::Array(items.iter().map(toml).collect::<Option<_>>()?),
        Datum::Dictionary(entries) => {
            Toml::Table(entries.iter().map(|(key, it)| Some((key.clone(), toml(it)?))).collect::<Option<_>>()?)
        }
        Datum::Affine(_) | Datum::Other => return None,
    })
}

impl Entry {
    fn demands(&self, device: Option<&Device>) -> Result<Vec<Demand>, Error> {
        if ![OWN_DEVICE, OUTSIDE, "aie"].contains(&self.device.as_str()) {
            let error =
                Error::unsupported(format!("the device \"{}\" of a layout", self.device)).at(self.place.clone());
            return Err(error.help(format!("Loom maps on \"aie\", \"{OUTSIDE}\" and \"{OWN_DEVICE}\"")));
        }
        let demand = |resource: &String| match device.filter(|_| resource.contains('/')) {
            None if self.is_route => Ok(Demand::Way(resource.clone())),
            None => Ok(Demand::Site(resource.clone())),
            Some(device) => resources::read(resource, device, self.is_route).ok_or_else(|| {
                let noun = if self.is_route { "wire" } else { "slot" };
                Error::invalid(format!("\"{resource}\" is no {noun} of a tile array")).at(self.place.clone())
            }),
        };
        let outside = (self.device == OUTSIDE && !self.is_route).then(|| Ok(Demand::Site("shim[*]".into())));
        self.resources.iter().map(demand).chain(outside).collect()
    }
}

impl Layout {
    /// Its clauses, each of which says which line it comes from. With `as_wishes` they may be broken, and those that Loom wrote are
    /// left out: a repair keeps to them as to a mapping.
    pub fn clauses(&self, device: Option<&Device>, as_wishes: bool) -> Result<String, Error> {
        let (mut clauses, mut exact) =
            (IndexMap::<(&str, String), u32>::new(), IndexMap::<&str, (u32, IndexSet<String>)>::new());
        for entry @ Entry { place, subject, .. } in
            self.entries.iter().filter(|it| !as_wishes || it.device != OWN_DEVICE)
        {
            let (is_own, quoted) = (entry.device == OWN_DEVICE, |text: &str| Toml::from(text).to_string());
            let (name, weight) =
                (quoted(subject), if as_wishes && entry.device != OUTSIDE { "weight = 2\n" } else { "" });
            let mut links = (is_own && entry.is_route)
                .then(|| &mut exact.entry(subject).or_insert((place.line, IndexSet::new())).1);
            for demand in entry.demands(device)? {
                let demand = match (demand, is_own) {
                    (Demand::Piece(piece), true) => Demand::Way(piece.to_string()),
                    (other, _) => other,
                };
                let clause = match (demand, &mut links) {
                    (Demand::Way(way), Some(links)) => {
                        links.insert(way);
                        continue;
                    }
                    (Demand::Nothing, _) => continue,
                    (Demand::Site(site), _) => ("place", format!("op = {name}\non = {}\n{weight}", quoted(&site))),
                    (Demand::Affinity(site), _) => {
                        ("place", format!("op = {name}\non = {}\nweight = 1\n", quoted(&site)))
                    }
                    (Demand::Way(way), _) => ("route", format!("net = {name}\nuse = {}\n{weight}", quoted(&way))),
                    (Demand::Piece(piece), _) => ("route", format!("net = {name}\n{}{weight}", taking(piece, device))),
                };
                clauses.entry(clause).or_insert(place.line);
            }
        }
        for (net, (line, links)) in exact {
            clauses.insert(
                ("route", format!("net = {}\nlinks = {}\n", Toml::from(net), Toml::from(Vec::from_iter(links)))),
                line,
            );
        }
        let mut head = Table::new();
        for (line, (kind, value)) in
            self.others.iter().filter(|_| !as_wishes).flat_map(|(line, table)| table.iter().map(move |it| (*line, it)))
        {
            match value.as_array() {
                Some(entries) => clauses
                    .extend(entries.iter().filter_map(Toml::as_table).map(|it| ((kind.as_str(), inline(it)), line))),
                None => _ = head.insert(kind.clone(), value.clone()),
            }
        }
        let written = clauses.into_iter().map(|((kind, keys), line)| {
            format!("\n{}{keys}", ConstraintSet::header_from(kind, &Place { line, ..self.place.clone() }))
        });
        Ok([head.to_string()].into_iter().chain(written).collect())
    }
}

fn inline(table: &Table) -> String {
    table.iter().map(|(key, value)| format!("{} = {value}\n", Toml::from(key.as_str()))).collect()
}

/// A net takes at most one of a tile's channels. Saying so lets the router see which.
fn taking(piece: Piece, device: Option<&Device>) -> String {
    let avoided = match (piece, device) {
        (Piece::Channel(tile, way, own), Some(device)) => {
            let others = (0..device.provision(device.kind(tile)).channels).filter(|&number| number != own);
            format!(
                "avoid = {}\n",
                Toml::from(Vec::from_iter(others.map(|number| Piece::Channel(tile, way, number).to_string())))
            )
        }
        _ => String::new(),
    };
    format!("use = \"{piece}\"\n{avoided}")
}
