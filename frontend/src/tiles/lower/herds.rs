//! Herds and their places: their cores as a design, the windows that they ask for, and the corners that they are given.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use loom_model::problem::TaskId;
use loom_model::tiles::{Actor, ActorId, Design, Herd, Needs, Role, Tile};
use loom_model::{ConstraintSet, Error, Id, Mapping};

use super::cores::BUFFER;
use super::plan::label;
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{HERD, SEGMENT};
use crate::tiles::air::trace::NUMBER;
use crate::tiles::ir::Op;

/// The most cores that herds may have together.
const MOST_CORES: i64 = 1 << 12;

/// The design of the herds in an op, with nothing between them. Herds of one name are the same cores.
pub(crate) fn herds_alone(scope: &mut Op, facts: &Facts) -> Result<Design, Error> {
    label(scope);
    scope.walk_mut(&mut |op| _ = [NUMBER, BUFFER].map(|key| op.take(key)));
    herds(scope, facts)
}

pub(super) fn herds(scope: &Op, facts: &Facts) -> Result<Design, Error> {
    let mut design = Design::default();
    for op in scope.walk().filter(|op| op.is(HERD)) {
        let sizes = facts.herd_sizes(op)?;
        let (name, width, height) = (op.symbol().unwrap_or_default(), sizes[0], sizes.get(1).copied().unwrap_or(1));
        if width.min(height) < 1 || width.saturating_mul(height) > MOST_CORES - design.actors.len() as i64 {
            return Err(
                op.invalid(format!("a herd has at least one core, and all herds together at most {MOST_CORES}"))
            );
        } else if let Some(known) = design.herds.iter().find(|it| it.name == name) {
            if known.size() != (width as u32, height as u32) {
                return Err(
                    op.invalid(format!("herds of one name are the same cores, and another `@{name}` has another size"))
                );
            }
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
        op.children().for_each(|op| visit(op, window, anywhere, clauses));
    }
    let mut clauses = IndexMap::new();
    visit(scope, None, anywhere.map(|[low, high]| [low.0, low.1, high.0, high.1].map(i64::from)), &mut clauses);
    clauses.into_iter().map(|(keys, header)| header + &keys).collect()
}

/// Gives each herd in `scope` the corner that the mapping has for it, and each segment the box around its herds.
pub(crate) fn place_herds(scope: &mut Op, mapping: &Mapping) {
    let (elastic, decisions) = mapping.decisions();
    let herds = mapping.graph.design.iter().flat_map(|design| &design.herds);
    let corner = |core: ActorId| Some(elastic.tile(decisions.solution.placement[TaskId::new(core.index())]?));
    let boxes =
        BTreeMap::from_iter(herds.filter_map(|it| Some((it.name.as_str(), (corner(it.columns[0][0])?, it.size())))));
    scope.walk_mut(&mut |op| {
        let own = Vec::from_iter(op.walk().filter(|it| it.is(HERD)).filter_map(|it| boxes.get(it.symbol()?).copied()));
        let low = own.iter().map(|it| it.0).reduce(|a, b| Tile(a.0.min(b.0), a.1.min(b.1)));
        let Some(Tile(x, y)) = low.filter(|_| op.is(HERD) || op.is(SEGMENT) && op.get("x_loc").is_none()) else {
            return;
        };
        let (right, top) =
            own.iter().fold((0, 0), |(right, top), (at, size)| (right.max(at.0 + size.0), top.max(at.1 + size.1)));
        let keys = [("x_loc", x), ("y_loc", y), ("x_size", right - x), ("y_size", top - y)];
        keys.iter()
            .take(if op.is(HERD) { 2 } else { 4 })
            .for_each(|(key, value)| op.set(key, format_args!("{value} : i64")));
    });
}
