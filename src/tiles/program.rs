//! A file for a tile array: its parts, and the file again with their mappings in it.

use std::path::{Path, PathBuf};

use loom_frontend::tiles::{Dialect, Execution, Routing, Style, TileModule, Trial};
use loom_frontend::tiles::{dialect_of, read_routings, with_layout, with_switches};
use loom_model::files::{self, has_extension};
use loom_model::free_name;

use super::part::{Part, device_of};
use super::{air, layouts};
use crate::{Error, Fabric, Failure, Liveness, Mapping, Observer, Place};

/// The device of an AIR program that is given none.
const DEFAULT_DEVICE: &str = "npu2";

pub struct Program {
    path: PathBuf,
    text: String,
    pub(super) body: Body,
}

pub(super) enum Body {
    Routings(Vec<Routing>),
    Spatial(TileModule),
    Air(TileModule),
}

/// One error, at the first of these and with the rest listed.
pub(super) fn all_of(faults: Vec<Error>) -> Result<(), Error> {
    let mut faults = faults.into_iter();
    let Some(first) = faults.next() else { return Ok(()) };
    let rest = String::from_iter(faults.map(|it| format!("\n  {}", Failure::from(it))));
    Err(first.reworded(|cause| format!("{cause}{rest}")))
}

pub(super) fn checked(path: &Path, text: &str) -> Result<TileModule, Error> {
    let module = TileModule::parse(path, text)?;
    all_of(module.faults(true)).map(|()| module)
}

/// Runs a function of an MLIR file, which may be AIR at any stage of its lowering.
pub fn interpret(path: &Path, trial: &Trial) -> Result<Execution, Error> {
    checked(path, &files::read_text(path)?)?.interpret(trial)
}

impl Program {
    /// None unless the files are one of MLIR, with ops of these dialects.
    pub fn read(paths: &[PathBuf]) -> Result<Option<Self>, Error> {
        match paths {
            [path] if has_extension(path, "mlir") => Self::parse(path, files::read_text(path)?),
            _ => Ok(None),
        }
    }

    pub(super) fn parse(path: &Path, text: String) -> Result<Option<Self>, Error> {
        let body = match dialect_of(path, &text)? {
            None => return Ok(None),
            Some(Dialect::Aie) => Body::Routings(read_routings(path, &text)?),
            Some(Dialect::Spatial) => Body::Spatial(checked(path, &text)?),
            Some(Dialect::Air) => Body::Air(checked(path, &text)?),
            Some(Dialect::Runtime) => {
                let error = Error::invalid("this is the host's side of a program, and has nothing to map");
                return Err(error.at(Place::file(path)));
            }
        };
        Ok(Some(Self { path: path.into(), text, body }))
    }

    /// Whether it is a layout whose nodes and queues stand for some other graph.
    pub fn is_layout_alone(&self) -> bool {
        matches!(&self.body, Body::Spatial(it) if it.layout().is_some_and(|it| it.is_of_another_graph))
    }

    fn names(&self) -> Vec<String> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut taken = std::collections::HashSet::new();
        let mut free = |name: &String| free_name(name, ".", |it| taken.insert(it.clone()));
        match &self.body {
            Body::Routings(all) => all.iter().map(|it| free(it.name.as_ref().unwrap_or(&stem))).collect(),
            Body::Spatial(_) => vec![stem],
            Body::Air(module) => module.functions(),
        }
    }

    /// All of them, or the one that is `wanted`, on `fabric` or else on the device that the file names. With `as_wishes`, its
    /// layout may be broken.
    pub fn parts(
        &mut self,
        wanted: Option<&str>,
        fabric: Option<&Fabric>,
        as_wishes: bool,
        observer: &dyn Observer,
    ) -> Result<Vec<Part>, Error> {
        let (names, file) = (self.names(), Place::file(&self.path));
        let chosen = names.iter().enumerate().filter(|(_, name)| wanted.is_none_or(|it| it == *name));
        let parts = chosen.map(|(number, name)| self.part(number, name, fabric, as_wishes, observer));
        match (parts.collect::<Result<Vec<_>, _>>().map_err(|error| error.at(file.clone()))?, wanted) {
            (parts, _) if !parts.is_empty() => Ok(parts),
            (_, None) => Err(Error::invalid("no function has a herd or a transfer").at(file)),
            (_, Some(wanted)) => Err(Error::invalid(format!("there is no function or device `{wanted}`"))
                .at(file)
                .expecting(wanted, names.iter().map(String::as_str))),
        }
    }

    /// The same, where only one will do.
    pub fn only_part(
        &mut self,
        wanted: Option<&str>,
        fabric: Option<&Fabric>,
        as_wishes: bool,
        observer: &dyn Observer,
    ) -> Result<Part, Error> {
        let names = self.names();
        if wanted.is_none() && names.len() > 1 {
            let error = Error::invalid("the file has several parts to map").at(Place::file(&self.path));
            return Err(error.help(format!("choose with --kernel: {}", names.join(", "))));
        }
        Ok(self.parts(wanted, fabric, as_wishes, observer)?.swap_remove(0))
    }

    fn part(
        &mut self,
        number: usize,
        name: &str,
        fabric: Option<&Fabric>,
        as_wishes: bool,
        observer: &dyn Observer,
    ) -> Result<Part, Error> {
        let or_named = |name: &str| fabric.cloned().map_or_else(|| loom_fabric::elaborate(name), Ok);
        let (design, fabric, clauses) = match &mut self.body {
            Body::Routings(all) => {
                let routing = &all[number];
                let fabric = or_named(&routing.device).map_err(|error| error.at(routing.place.clone()))?;
                routing.check_names(device_of(&fabric)?, &fabric.name)?;
                routing.check_claims(device_of(&fabric)?)?;
                if self.text.lines().any(|line| line.trim_start().starts_with("aie.objectfifo ")) {
                    let cause = "object FIFOs are not lowered, so only the flows that are written out are routed";
                    observer.warning(&Error::unsupported(cause).at(routing.place.clone()));
                }
                (routing.design.clone(), fabric, String::new())
            }
            Body::Spatial(module) => {
                let Some(layout) = module.layout() else {
                    return Part::new(module.design()?.into_graph(name.into())?, or_named(DEFAULT_DEVICE)?);
                };
                if layout.is_of_another_graph {
                    let error = Error::invalid("this is the layout of another graph").at(layout.place);
                    return Err(error.help("give that too: `loom replay LAYOUT INPUT`"));
                }
                let fabric = layouts::platform(&layout, fabric)?;
                let clauses = layout.clauses(Some(device_of(&fabric)?), as_wishes)?;
                (module.design()?, fabric, clauses)
            }
            Body::Air(module) => return air::part(module, name, or_named(DEFAULT_DEVICE)?, None, true, observer),
        };
        Ok(Part { clauses, number, ..Part::new(design.into_graph(name.into())?, fabric)? })
    }

    /// The file with these mappings in it: as switchboxes, as a layout, or as the devices that `air-to-aie` writes.
    pub fn with_mappings(&self, mapped: &[(&Part, &Mapping)]) -> Result<String, Failure> {
        Ok(match &self.body {
            Body::Routings(all) => {
                let switches = mapped.iter().map(|(part, mapping)| {
                    let (elastic, decisions) = mapping.decisions();
                    (&all[part.number], elastic.switches(&decisions.solution, &decisions.packets).0)
                });
                with_switches(&self.text, &Vec::from_iter(switches))
            }
            Body::Spatial(_) => with_layout(&self.path, &self.text, mapped[0].1)?,
            Body::Air(module) => {
                let mut module = module.clone();
                for (part, mapping) in mapped {
                    air::lower(&mut module, part, mapping, Style::default())?;
                }
                module.print(false, false)?
            }
        })
    }

    /// Checks that a mapping of AIR can be lowered, and does not deadlock then. Gives the cycles that it is estimated to take.
    pub fn rehearse(&self, part: &Part, mapping: &Mapping) -> Result<Option<u64>, Failure> {
        match &self.body {
            Body::Air(module) => air::lower(&mut module.clone(), part, mapping, Style::default()),
            _ => Ok(None),
        }
    }

    /// Traces every flow through the switchboxes that the file has. Gives the links in use, and any doubt about progress.
    pub fn verify_routes(&self) -> Result<(usize, Liveness), Failure> {
        let Body::Routings(all) = &self.body else {
            let error = Error::invalid("only `aie` files have switchboxes to check").at(Place::file(&self.path));
            return Err(error.help("`loom map` checks a program, and its layout").into());
        };
        let (mut links, mut progress) = (0, Liveness::Proved);
        for routing @ Routing { design, place, .. } in all {
            let fabric = loom_fabric::elaborate(&routing.device).map_err(|error| error.at(place.clone()))?;
            let device = device_of(&fabric)?;
            routing.check_names(device, &fabric.name)?;
            let flows = Vec::from_iter(design.streams.iter().filter_map(|stream| design.flow(stream)));
            let (faults, traces) = (design.present.faults(device), design.present.trace(device, &flows));
            let violations = Vec::from_iter(faults.into_iter().map(|it| it.1).chain(traces.violations()));
            if !violations.is_empty() {
                return Err(Failure::illegal(place.clone(), &violations));
            }
            links += design.present.links();
            progress = if progress == Liveness::Proved { traces.liveness() } else { progress };
        }
        Ok((links, progress))
    }
}
