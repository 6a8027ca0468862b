//! The two sides of the search: the designs that it is given, and what is written from its mappings.

use loom_model::tiles::{Design, Device, Role, Tile, TileKind};
use loom_model::{Error, Mapping, Place};

use super::air::facts::Facts;
use super::air::ops::{HERD, SEGMENT};
use super::air::passes::broadcast;
use super::ir::Op;
use super::lower::{Plan, Style, emit, herds_alone, host, place_herds, prepared, windows};
use super::passes::CHECK_WORK;
use super::{Execution, TileModule, Trial, read_routings, run, with_switches};

/// What one function needs of a tile array.
pub struct Planned {
    pub function: String,
    /// For the places that its segments and herds ask for.
    pub clauses: String,
    pub warnings: Vec<Error>,
    plan: Plan,
}

/// Herds that are placed together, without their streams: those of a segment, or those of a function that are in none.
pub struct HerdGroup {
    pub name: String,
    pub place: Option<Place>,
    pub design: Design,
    /// The corner and the size that a segment asks for.
    pub window: Option<(Tile, Option<(u32, u32)>)>,
    /// Each herd that has a place of its own.
    pub pins: Vec<(String, Tile, Option<Place>)>,
}

impl Planned {
    pub fn design(&self) -> &Design {
        &self.plan.design
    }

    pub fn remarks(&self) -> &[Error] {
        &self.plan.remarks
    }
}

fn corner(op: &Op) -> Option<Tile> {
    let number = |key| Some(op.integer(key)?.try_into().unwrap_or(u32::MAX));
    Some(Tile(number("x_loc")?, number("y_loc")?))
}

/// Visits the segments in an op that have herds, and then the functions that have herds besides.
fn each_group(root: &mut Op, visit: &mut dyn FnMut(&mut Op) -> Result<(), Error>) -> Result<(), Error> {
    fn has_own_herds(op: &Op) -> bool {
        op.children().any(|it| it.is(HERD) || !it.is(SEGMENT) && has_own_herds(it))
    }
    if (root.is(SEGMENT) || root.is("func.func")) && has_own_herds(root) {
        return visit(root);
    }
    root.children_mut().try_for_each(|op| each_group(op, visit))
}

impl TileModule {
    /// The names of the functions that have herds or transfers.
    pub fn functions(&self) -> Vec<String> {
        let entries =
            run::entries(&self.root).into_iter().filter(|it| it.1.walk().any(|op| op.is(HERD) || op.is_transfer()));
        entries.filter_map(|it| it.1.symbol().map(Into::into)).collect()
    }

    /// A run of a function that computes nothing, and gives up if it takes long.
    pub fn rehearse(&self, function: &str) -> Result<Execution, Error> {
        self.interpret(&Trial {
            function: Some(function.into()),
            is_dry: true,
            work: Some(CHECK_WORK),
            ..Trial::default()
        })
    }

    /// Does something with a function and the module that it is in.
    fn with_function<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(&Op, &mut Op) -> Result<(T, Vec<Op>), Error>,
    ) -> Result<T, Error> {
        run::entry(&self.root, Some(name)).map_err(|error| self.in_file(error))?;
        let (mut work, mut result) = (Some(work), None);
        self.each_module(&mut |module| {
            let position = module.body().iter().position(|op| op.is("func.func") && op.symbol() == Some(name));
            let Some((position, work)) = position.and_then(|at| Some((at, work.take()?))) else { return Ok(()) };
            let mut function = module.body()[position].clone();
            let (value, added) = work(module, &mut function)?;
            module.block_mut().ops.splice(position..=position, added.into_iter().chain([function]));
            result = Some(value);
            Ok(())
        })?;
        result.ok_or_else(|| self.in_file(Error::invalid(format!("`{name}` is no `func.func`"))))
    }

    /// Descriptors are counted as on `device`. Herds that ask for no place are kept within `anywhere`, two corners.
    pub fn plan(
        &mut self,
        name: &str,
        device: &Device,
        anywhere: Option<[Tile; 2]>,
        finds_broadcasts: bool,
    ) -> Result<Planned, Error> {
        self.without_affine_ops()?;
        let addressing =
            |role| device.provision(if role == Role::Core { TileKind::Core } else { TileKind::Memory }).addressing;
        self.with_function(name, |module, function| {
            let warnings = broadcast::detect(function, finds_broadcasts);
            let plan = Plan::new(module, &prepared(function), &addressing)?;
            Ok((Planned { function: name.into(), clauses: windows(function, anywhere), warnings, plan }, Vec::new()))
        })
    }

    /// Adds the device of a function that was planned on this module, with the switches of its mapping.
    pub fn add_device(
        &mut self,
        Planned { function, plan, .. }: &Planned,
        mapping: &Mapping,
        style: Style,
    ) -> Result<(), Error> {
        let path = self.path.clone();
        self.with_function(function, |module, function| {
            let ([device, metadata], switches) =
                emit(module, function, plan, mapping, style).map_err(|error| error.at(function.place()))?;
            let text = Op::new("builtin.module", []).around(Vec::new(), vec![device]).to_string();
            let routed = with_switches(&text, &Vec::from_iter(read_routings(&path, &text)?.iter().zip([switches])));
            let mut added = std::mem::take(&mut Self::parse(&path, &routed)?.root.block_mut().ops);
            added.push(Op::new("airrt.module_metadata", []).around(Vec::new(), vec![metadata]));
            Ok(((), added))
        })
    }

    /// A rehearsal of a function's device, with the host's side that `air-to-std` gives it.
    pub fn rehearse_on_device(&self, function: &str) -> Result<Execution, Error> {
        let mut lowered = self.clone();
        lowered.each_module(&mut host::air_to_std)?;
        lowered.rehearse(function)
    }

    /// Has each group of herds mapped, and gives the herds their places. A segment gets the window that comes with the mapping.
    pub fn place_herds<E: From<Error>>(
        &mut self,
        map: &mut dyn FnMut(HerdGroup) -> Result<(Option<Mapping>, [Tile; 2]), E>,
    ) -> Result<(), E> {
        let (facts, mut failure) = (Facts::of(&self.root), None);
        each_group(&mut self.root, &mut |scope| {
            let (design, herds) = (herds_alone(scope, &facts)?, scope.walk().filter(|op| op.is(HERD)));
            let pins = herds.filter_map(|op| Some((op.symbol()?.into(), corner(op)?, op.place()))).collect();
            let size = |key| scope.integer(key)?.try_into().ok();
            let (name, window) = (
                scope.symbol().unwrap_or("segment").into(),
                corner(scope).map(|it| (it, size("x_size").zip(size("y_size")))),
            );
            let group = HerdGroup { name, place: scope.place(), design, window, pins };
            let Some((mapping, [low, high])) =
                failure.is_none().then(|| map(group).map_err(|it| failure = Some(it)).ok()).flatten()
            else {
                return Ok(());
            };
            let keys =
                [("x_loc", low.0), ("y_loc", low.1), ("x_size", high.0 + 1 - low.0), ("y_size", high.1 + 1 - low.1)];
            if scope.is(SEGMENT) {
                keys.into_iter().for_each(|(key, it)| scope.set(key, format_args!("{it} : i64")));
            }
            mapping.inspect(|mapping| place_herds(scope, mapping));
            Ok(())
        })?;
        failure.map_or(Ok(()), Err)
    }
}
