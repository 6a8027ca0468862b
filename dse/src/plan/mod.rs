//! A sweep plan, read and checked. docs/plans.md is its manual.

mod axes;
mod bases;
mod written;

use std::path::{Path, PathBuf};

use loom_fabric::cost::Costs;
use loom_mapping::Settings;
use loom_model::toml_source::{Source, schema_text};
use loom_model::{Error, Place, files};
use schemars::generate::SchemaSettings;
use toml::Spanned;

pub(crate) use self::axes::{Axis, Effect, Value};
pub use self::axes::{Choice, Knob};
pub(crate) use self::bases::Foundation;
pub(crate) use self::written::Kind;
use self::written::{Entry, Limits, Search, Table, Written};
use crate::metrics::{Figures, Metric};
use crate::work::Faults;

/// The file that stands for a folder which `loom capture` has written.
pub const CAPTURE_MANIFEST: &str = "workload.json";
const OF_TILE_ARRAYS: [Metric; 3] = [Metric::Cores, Metric::Cycles, Metric::Links];
const VERSION: u32 = 1;
/// Each point is compared with all earlier ones, and is a row of one page.
const MOST_POINTS: usize = 50_000;
const MOST_TRIALS: u32 = 1000;

#[derive(Debug)]
pub struct Plan {
    pub workloads: Vec<Workload>,
    pub settings: Settings,
    /// The files that it names, other than the workloads'.
    pub files: Vec<PathBuf>,
    pub(crate) path: PathBuf,
    /// One for each value of the axis `fabric`, or else one.
    pub(crate) foundations: Vec<Foundation>,
    /// Whether each point is a whole system, on which each program counts as one kernel.
    pub(crate) is_of_systems: bool,
    pub(crate) is_of_tile_arrays: bool,
    pub(crate) axes: Vec<Axis>,
    pub(crate) objectives: Vec<Metric>,
    pub(crate) limits: Figures,
    pub(crate) kind: Kind,
    /// How many points are taken.
    pub(crate) points: usize,
    pub(crate) prunes: bool,
    /// None if fault tolerance is not measured.
    pub(crate) faults: Option<Faults>,
    pub(crate) costs: Costs,
}

/// A program or a graph. Its paths lead from the current folder.
#[derive(Clone, Debug)]
pub struct Workload {
    pub files: Vec<PathBuf>,
    pub kernel: Option<String>,
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
    pub arguments: Vec<String>,
    /// Where the program runs.
    pub folder: PathBuf,
    pub place: Place,
    pub(crate) reads: Vec<PathBuf>,
    pub(crate) name: Option<String>,
    pub(crate) weight: f64,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (source, folder) = (Source::new(path, &files::read_text(path)?), path.parent().unwrap_or(Path::new("")));
        let written: Written = source.parse("plan", VERSION)?;
        let axes = axes::read(&source, &written)?;
        let is_of_systems = written.system.unwrap_or_else(|| bases::speaks_of_systems(written.fabric.as_ref(), &axes));
        let (foundations, mut files) = bases::read(&source, folder, written.fabric.as_ref(), &axes, is_of_systems)?;

        let (list, entries) = (written.workloads.span().start, written.workloads.into_inner());
        if entries.is_empty() {
            return Err(source.error(list, "the plan has no workload"));
        }
        let workloads = entries.into_iter().map(|entry| workload(&source, folder, entry)).collect::<Result<_, _>>()?;
        let is_of_tile_arrays = foundations.iter().any(Foundation::is_tile_array);
        let size = if is_of_tile_arrays { Metric::Cores } else { Metric::Area };
        let (objectives, limits) = (objectives(&source, written.objectives, size)?, limits(written.limits));
        let needs_faults = objectives.iter().chain(limits.keys()).any(|&it| it == Metric::FaultTolerance);
        let faults = written.faults.or(needs_faults.then(|| Spanned::new(0..0, Default::default())));
        let needs_energy = objectives.iter().chain(limits.keys()).any(|&it| it == Metric::Energy);
        if is_of_systems && (needs_energy || faults.is_some() || !written.edits.is_empty()) {
            return Err(
                Error::unsupported("a sweep of systems has no edits, energy or fault tolerance").at(Place::file(path))
            );
        }

        let place = written.search.as_ref().map_or(Place::file(path), |it| source.place(it.span().start));
        let search = written.search.map(Spanned::into_inner).unwrap_or_default();
        let (kind, points) = extent(&search, space(&axes)).map_err(|error| error.at(place))?;
        let is_foreign =
            |metric: &Metric| *metric != Metric::Cycles && OF_TILE_ARRAYS.contains(metric) != is_of_tile_arrays;
        if let Some(metric) = objectives.iter().chain(limits.keys()).find(|it| is_foreign(it)) {
            let error = Error::invalid(format!("this sweep has no `{metric}`")).at(Place::file(path));
            return Err(
                error.help("tile arrays are measured by cores, links and cycles, and nothing else by the first two")
            );
        } else if is_of_tile_arrays
            && (kind == Kind::Guided
                || is_of_systems
                || faults.is_some()
                || !written.edits.is_empty()
                || !foundations.iter().all(Foundation::is_tile_array))
        {
            let cause = "a sweep of tile arrays has no other fabrics, and no edits, faults or guided search";
            return Err(Error::unsupported(cause).at(Place::file(path)));
        }
        let costs = written.costs.map(|costs| folder.join(costs));
        files.extend(costs.clone());
        Ok(Self {
            workloads,
            settings: Settings {
                strategy: search.strategy.unwrap_or_default(),
                effort: search.effort.unwrap_or_default(),
                seed: search.seed.unwrap_or_default(),
                ..Settings::default()
            },
            files,
            path: path.into(),
            foundations,
            is_of_systems,
            is_of_tile_arrays,
            axes,
            objectives,
            limits,
            kind,
            points,
            prunes: search.prune.unwrap_or(true),
            faults: faults.map(|it| self::faults(&source, it)).transpose()?,
            costs: costs.map_or_else(|| Ok(Costs::built_in().clone()), |path| Costs::read(&path))?,
        })
    }

    /// The content of docs/schemas/plan.schema.json.
    pub fn json_schema() -> String {
        schema_text(SchemaSettings::draft07().into_generator().into_root_schema_for::<Written>().into())
    }

    /// The plan's own file, and each that it names.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let of_workloads = self.workloads.iter().flat_map(|it| it.files.iter().chain(&it.reads));
        of_workloads.chain(&self.files).chain([&self.path])
    }

    /// How many points its axes span.
    pub(crate) fn space(&self) -> f64 {
        space(&self.axes)
    }

    pub(crate) fn metrics(&self) -> Vec<Metric> {
        if self.is_of_tile_arrays {
            return OF_TILE_ARRAYS.into();
        }
        let all = <Metric as strum::VariantArray>::VARIANTS.iter().copied();
        let all = all.filter(|metric| !matches!(metric, Metric::Cores | Metric::Links));
        let all = all.filter(|&metric| metric != Metric::Energy || !self.is_of_systems);
        all.filter(|&metric| metric != Metric::FaultTolerance || self.faults.is_some()).collect()
    }

    /// Whether each workload is compiled, mapped and timed anew on each point.
    pub(crate) fn takes_programs_whole(&self) -> bool {
        self.is_of_systems || self.is_of_tile_arrays
    }

    /// The first limit that the figures miss, in words.
    pub(crate) fn missed_limit(&self, figures: &Figures) -> Option<String> {
        self.limits.iter().find_map(|(metric, &limit)| {
            let value = figures.get(metric).filter(|&&value| metric.prefers(limit, value))?;
            Some(format!("{metric} of {value} misses the limit of {limit}"))
        })
    }
}

fn space(axes: &[Axis]) -> f64 {
    axes.iter().map(|axis| axis.values.len() as f64).product()
}

fn extent(search: &Search, space: f64) -> Result<(Kind, usize), Error> {
    match (search.kind, search.points.map(|it| it as usize)) {
        (Some(Kind::Grid), Some(_)) => Err(Error::invalid("a grid takes every point, and so no `points`")),
        (None | Some(Kind::Grid), None) if space <= MOST_POINTS as f64 => Ok((Kind::Grid, space as usize)),
        (None | Some(Kind::Grid), None) => {
            let error = Error::invalid(format!("the grid has {space} points, and a sweep takes at most {MOST_POINTS}"));
            Err(error.help("under [search], set `kind = \"guided\"` or `\"sample\"`, and `points`"))
        }
        (kind, Some(points @ 1..=MOST_POINTS)) => Ok((kind.unwrap_or(Kind::Sample), points.min(space as usize))),
        _ => Err(Error::invalid(format!("this search needs `points`, from 1 to {MOST_POINTS}"))),
    }
}

fn objectives(source: &Source, written: Option<Spanned<Vec<Metric>>>, size: Metric) -> Result<Vec<Metric>, Error> {
    let Some(written) = written else { return Ok(vec![size, Metric::Cycles]) };
    let (offset, objectives) = (written.span().start, written.into_inner());
    match objectives.iter().enumerate().find(|&(at, it)| objectives[..at].contains(it)) {
        _ if objectives.is_empty() => Err(source.error(offset, "the plan has no objective")),
        Some((_, twice)) => Err(source.error(offset, format!("`{twice}` is listed twice"))),
        None => Ok(objectives),
    }
}

fn limits(Limits { area, cycles, time, energy, fault_tolerance }: Limits) -> Figures {
    let most = [(Metric::Area, area), (Metric::Cycles, cycles), (Metric::Time, time), (Metric::Energy, energy)];
    let most = most.into_iter().filter_map(|(metric, limit)| Some((metric, limit?.0)));
    most.chain(fault_tolerance.map(|least| (Metric::FaultTolerance, least.0))).collect()
}

fn faults(source: &Source, written: Spanned<written::Faults>) -> Result<Faults, Error> {
    let (trials, rate) = (written.get_ref().trials.unwrap_or(8), written.get_ref().rate.map_or(0.05, |it| it.0));
    let fault = || source.error(written.span().start, format!("`trials` is from 1 to {MOST_TRIALS}"));
    (1..=MOST_TRIALS).contains(&trials).then_some(Faults { trials, rate }).ok_or_else(fault)
}

fn workload(source: &Source, folder: &Path, entry: Spanned<Entry>) -> Result<Workload, Error> {
    let place = source.place(entry.span().start);
    let table = match entry.into_inner() {
        Entry::File(file) => Table { file: Some(file), ..Table::default() },
        Entry::Table(table) => *table,
    };
    let within = |paths: Vec<PathBuf>| Vec::from_iter(paths.into_iter().map(|path| folder.join(path)));
    let (files, reads) = (within(table.file.into_iter().chain(table.files).collect()), within(table.reads));
    let files = Vec::from_iter(files.into_iter().map(|it| if it.is_dir() { it.join(CAPTURE_MANIFEST) } else { it }));
    let (weight, refuse) = (table.weight.unwrap_or(1.0), |cause: &str| Err(Error::invalid(cause).at(place.clone())));
    if files.is_empty() {
        return refuse("the workload needs a `file` or `files`");
    } else if !(weight > 0.0 && weight <= 1e15) {
        return refuse("a weight is above 0, and at most 1e15");
    } else if table.name.as_ref().is_some_and(String::is_empty) {
        return refuse("the name is empty");
    } else if let Some(missing) = files.iter().chain(&reads).find(|path| !path.is_file()) {
        let error = Error::invalid(format!("there is no file {}", missing.display())).at(place);
        return Err(error.help("paths are relative to the plan"));
    }
    Ok(Workload {
        files,
        kernel: table.kernel,
        include_dirs: within(table.include_dirs),
        defines: table.defines,
        libraries: table.libraries,
        arguments: table.args,
        folder: folder.join("."),
        place,
        reads,
        name: table.name,
        weight,
    })
}
