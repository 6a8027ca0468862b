//! Pipelines of passes on any MLIR. Those that place and route ask a [`Job`].

use std::path::Path;

use loom_frontend::tiles::{AIR_PASSES, HerdGroup, Style, TileModule, dialect_of};
use loom_frontend::{PassOptions, name_and_options};
use loom_model::tiles::{Herd, Tile};

use super::air;
use super::part::{device_named, device_of};
use super::program::{Body, Program, all_of};
use crate::{ConstraintSet, Error, Fabric, Failure, Job, Mapping, Observer, Settings};

/// The device of a pass that names none, as in mlir-air.
const DEFAULT_DEVICE: &str = "xcvc1902";
const ROUTER: &str = "aie-create-pathfinder-flows";

#[derive(Clone, Copy, Debug, Default)]
pub struct Printing {
    pub is_generic: bool,
    pub is_located: bool,
}

/// The own name and the options of a step that is one of [`AIR_PASSES`].
fn own_pass(step: &str) -> Option<Result<(&'static str, PassOptions<'_>), Error>> {
    let (name, options) = name_and_options(step);
    let pass = AIR_PASSES.iter().find(|pass| pass.names.contains(&name))?;
    Some(PassOptions::new(name, options, pass.options).map(|options| (pass.names[0], options)))
}

/// Each step is a pass with its options in braces, or a pipeline of MLIR's.
pub fn run_passes(
    path: &Path,
    text: &str,
    steps: &[String],
    Printing { is_generic, is_located }: Printing,
    observer: &dyn Observer,
) -> Result<String, Failure> {
    let own = steps.iter().map(|step| own_pass(step).transpose()).collect::<Result<Vec<_>, _>>()?;
    let has = |wanted: &str| own.iter().flatten().any(|it| it.0 == wanted);
    if own.iter().all(Option::is_none) && dialect_of(path, text)?.is_none() {
        return Ok(loom_frontend::run_passes(path, text, steps, is_generic, is_located)?);
    } else if let [Some((ROUTER, options))] = &own[..] {
        // The text is kept, so ops that Loom does not know may be in it.
        return route(path, text.into(), options, observer);
    }
    let mut module = TileModule::parse(path, text)?;
    all_of(module.faults(!has("air-repair")))?;
    let mut window = None;
    for (at, (step, pass)) in steps.iter().zip(&own).enumerate() {
        let mut later = own[at + 1..].iter().flatten();
        match pass {
            None => module.run_stock(step)?,
            // Then one search decides the places with all the rest.
            Some(("air-place-herds", options)) if later.any(|it| it.0 == "air-to-aie") => window = Some(options),
            Some(("air-place-herds", options)) => place_herds(path, &mut module, options, observer)?,
            Some(("air-to-aie", options)) => to_aie(path, &mut module, options, window.take(), observer)?,
            Some((ROUTER, options)) => {
                module = TileModule::parse(path, &route(path, module.print(false, false)?, options, observer)?)?;
            }
            Some((name, options)) => {
                let [warnings, remarks] = module.run_pass(name, options, &device_named)?;
                warnings.iter().for_each(|it| observer.warning(it));
                remarks.iter().for_each(|it| observer.remark(it));
            }
        }
    }
    Ok(module.print(is_generic, is_located)?)
}

fn mapped(job: &Job, observer: &dyn Observer) -> Result<Mapping, Failure> {
    let mapped = job.map(&Settings::default(), observer)?;
    mapped.mapping(&job.graph, &job.fabric).cloned()
}

fn route(path: &Path, text: String, options: &PassOptions, observer: &dyn Observer) -> Result<String, Failure> {
    for key in ["route-circuit", "route-packet"] {
        if options.list(key).is_some() && !options.flag(key)? {
            return Err(Error::unsupported(format!("`{key}=false`: circuits and packets are routed together")).into());
        }
    }
    let program = Program::parse(path, text.clone())?.filter(|it| matches!(it.body, Body::Routings(_)));
    let Some(mut program) = program else { return Ok(text) };
    let parts = program.parts(None, None, false, observer)?;
    let mappings = parts.iter().map(|part| mapped(&part.job(path)?, observer)).collect::<Result<Vec<_>, _>>()?;
    program.with_mappings(&Vec::from_iter(parts.iter().zip(&mappings)))
}

/// The corners that the options of `air-place-herds` give, on a device.
fn window(options: &PassOptions, fabric: &Fabric) -> Result<[Tile; 2], Error> {
    let device = device_of(fabric)?;
    let number = |key| options.number::<u16>(key).map(|it| it.map(u32::from));
    let anchor = match options.list("anchor-point").map(|it| it.join(",")) {
        None => Tile(0, device.first_core_row()),
        Some(text) => {
            let numbers = text.split(',').map(|it| it.trim_matches(['[', ']', '(', ')']).parse::<u16>());
            match Vec::from_iter(numbers)[..] {
                [Ok(column), Ok(row)] => Tile(column.into(), row.into()),
                _ => return Err(options.refuse("anchor-point", "a column and a row, such as 0,2", &text)),
            }
        }
    };
    let low = Tile(number("col-anchor")?.unwrap_or(anchor.0), number("row-anchor")?.unwrap_or(anchor.1));
    let last = |start: u32, key, all: u32| match number(key)? {
        Some(0) => Err(options.refuse(key, "at least 1", "0")),
        count => Ok(count.map_or(all, |count| start + count).max(start + 1) - 1),
    };
    Ok([low, Tile(last(low.0, "num-cols", device.columns)?, last(low.1, "num-rows", device.rows())?)])
}

fn to_aie(
    path: &Path,
    module: &mut TileModule,
    options: &PassOptions,
    placing: Option<&PassOptions>,
    observer: &dyn Observer,
) -> Result<(), Failure> {
    let named = options.text("device")?.or(placing.map(|it| it.text("device")).transpose()?.flatten());
    let fabric = loom_fabric::elaborate(named.unwrap_or(DEFAULT_DEVICE))?;
    let device = device_of(&fabric)?;
    let anywhere = match (placing, options.number::<u32>("col-offset")?, options.number::<u32>("row-offset")?) {
        (Some(placing), ..) => Some(window(placing, &fabric)?),
        (None, None, None) => None,
        (None, column, row) => {
            let low = Tile(column.unwrap_or(0), row.unwrap_or(0));
            Some([low, Tile(low.0.max(device.columns - 1), low.1.max(device.rows() - 1))])
        }
    };
    let style = Style {
        uses_object_fifos: options.flag("use-objectfifo")?,
        programs_shims: options.flag("generate-shim-dma")?,
    };
    for name in module.functions() {
        let part = air::part(module, &name, fabric.clone(), anywhere, false, observer)?;
        // A pass sees fragments, whose other halves may be elsewhere.
        part.deadlock.iter().for_each(|it| observer.warning(it));
        let mapping = mapped(&part.job(path)?, observer)?;
        air::lower(module, &part, &mapping, style)?;
    }
    Ok(())
}

/// With no device named, the array is just large enough for the window.
fn place_herds(
    path: &Path,
    module: &mut TileModule,
    options: &PassOptions,
    observer: &dyn Observer,
) -> Result<(), Failure> {
    let named = options.text("device")?.map(loom_fabric::elaborate).transpose()?;
    let [low, high] = window(options, &named.clone().map_or_else(|| loom_fabric::elaborate(DEFAULT_DEVICE), Ok)?)?;
    module.place_herds(&mut |HerdGroup { name, place, design, window, pins }| {
        let [low, high] = match window {
            None => [low, high],
            Some((corner, size)) => {
                let (width, height) = size.unwrap_or((high.0 + 1 - low.0, high.1 + 1 - low.1));
                let last = |start: u32, count: u32| start.saturating_add(count.max(1) - 1);
                [corner, Tile(last(corner.0, width), last(corner.1, height))]
            }
        };
        let array = format!("aie:{}x{},memory_rows=0", high.0.saturating_add(1), high.1.max(1));
        let fabric = named.clone().map_or_else(|| loom_fabric::elaborate(&array), Ok)?;
        let (mut clauses, mut taken) = (within("*", low, high), Vec::new());
        for (herd, corner, place) in pins {
            let tiles = design.herds.iter().filter(|it| it.name == herd).flat_map(|it| tiles_of(it, corner));
            let tiles = Vec::from_iter(tiles);
            let is_inside = |it: &Tile| (low.0..=high.0).contains(&it.0) && (low.1..=high.1).contains(&it.1);
            let fault = match () {
                () if taken.iter().any(|(other, _)| *other == herd) => continue,
                () if !tiles.iter().all(is_inside) => format!("it is not within ({low}) to ({high})"),
                () if taken.iter().any(|(_, it)| tiles.contains(it)) => "an earlier herd is pinned there".into(),
                () => {
                    clauses += &within(&format!("{herd}[0,0]"), corner, corner);
                    taken.extend(tiles.into_iter().map(|tile| (herd.clone(), tile)));
                    continue;
                }
            };
            observer
                .warning(&Error::invalid(format!("the place ({corner}) of `{herd}` is ignored: {fault}")).at(place));
        }
        let constraints = ConstraintSet::parse(path, &clauses)?;
        let job = Job { constraints, ..Job::new(design.into_graph(name)?, fabric) };
        let mapping = mapped(&job, observer).map_err(|failure| Failure { place, ..failure })?;
        Ok((Some(mapping), [low, high]))
    })
}

fn tiles_of(herd: &Herd, corner: Tile) -> impl Iterator<Item = Tile> {
    herd.members(Tile(corner.0.min(u16::MAX.into()), corner.1.min(u16::MAX.into()))).map(|it| it.1)
}

fn within(ops: &str, Tile(x, y): Tile, Tile(right, top): Tile) -> String {
    format!("[[place]]\nop = {}\non = {{ region = [[{x}, {y}], [{right}, {top}]] }}\n", serde_json::Value::from(ops))
}
