//! A sweep plan, read and checked. docs/plans.md is its manual.

mod axes;
mod bases;
mod workloads;
mod written;

use std::path::{Path, PathBuf};

use loom_fabric::cost::Costs;
use loom_mapping::Settings;
use loom_model::toml_source::{self, Source};
use loom_model::{Error, Place, files};
use toml::Spanned;

pub(crate) use self::axes::{Axis, Effect, Value};
pub use self::axes::{Choice, Knob};
pub(crate) use self::bases::Foundation;
pub use self::workloads::{CAPTURE_MANIFEST, Workload};
pub(crate) use self::written::Kind;
use self::written::{Limits, Search, Written};
use crate::metrics::{Figures, Metric};
use crate::work::Faults;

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

impl Plan {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (source, folder) =
            (Source::new(path, &files::read_short_text(path)?), path.parent().unwrap_or(Path::new("")));
        let written: Written = source.parse("plan", VERSION)?;
        let axes = axes::read(&source, &written)?;
        let is_of_systems = written.system.unwrap_or_else(|| bases::speaks_of_systems(written.fabric.as_ref(), &axes));
        let (foundations, mut files) = bases::read(&source, folder, written.fabric.as_ref(), &axes, is_of_systems)?;

        let workloads = workloads::read(&source, folder, written.workloads)?;
        let is_of_tile_arrays = foundations.iter().any(Foundation::is_tile_array);
        axes::check_names(&axes, metrics_for(is_of_tile_arrays))?;
        let size = if is_of_tile_arrays { Metric::Cores } else { Metric::Area };
        let (objectives, limits) = (objectives(&source, written.objectives, size)?, limits(written.limits));
        let named = Vec::from_iter(objectives.iter().chain(limits.keys()).copied());
        let needs_faults = named.contains(&Metric::FaultTolerance);
        let faults = written.faults.or(needs_faults.then(|| Spanned::new(0..0, Default::default())));
        let has_faults_or_edits = faults.is_some() || !written.edits.is_empty();
        let unsupported = |cause: &str| Err(Error::unsupported(cause).at(Place::file(path)));
        if is_of_systems && (has_faults_or_edits || named.contains(&Metric::Energy)) {
            return unsupported("a sweep of systems has no edits, energy or fault tolerance");
        }

        let place = written.search.as_ref().map_or(Place::file(path), |it| source.place(it.span().start));
        let search = written.search.map(Spanned::into_inner).unwrap_or_default();
        let (kind, points) = extent(&search, space(&axes)).map_err(|error| error.at(place))?;
        check_metrics(&named, is_of_tile_arrays).map_err(|error| error.at(Place::file(path)))?;
        let has_other_fabrics = is_of_systems || !foundations.iter().all(Foundation::is_tile_array);
        if is_of_tile_arrays && (has_other_fabrics || has_faults_or_edits || kind == Kind::Guided) {
            return unsupported("a sweep of tile arrays has no other fabrics, and no edits, faults or guided search");
        }
        let costs = written.costs.map(|costs| folder.join(costs));
        files.extend(costs.clone());
        Ok(Self {
            workloads,
            settings: Settings::default()
                .with_strategy(search.strategy.unwrap_or_default())
                .with_effort(search.effort.unwrap_or_default())
                .with_seed(search.seed.unwrap_or_default()),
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
        toml_source::json_schema::<Written>()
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
        let all = metrics_for(self.is_of_tile_arrays).iter().copied();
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

fn metrics_for(is_of_tile_arrays: bool) -> &'static [Metric] {
    match is_of_tile_arrays {
        true => &[Metric::Cores, Metric::Cycles, Metric::Links],
        false => &[Metric::Area, Metric::Cycles, Metric::Time, Metric::Energy, Metric::FaultTolerance],
    }
}

fn check_metrics(named: &[Metric], is_of_tile_arrays: bool) -> Result<(), Error> {
    let Some(metric) = named.iter().find(|it| !metrics_for(is_of_tile_arrays).contains(it)) else { return Ok(()) };
    let help = "tile arrays are measured by cores, links and cycles, and nothing else by the first two";
    Err(Error::invalid(format!("this sweep has no `{metric}`")).help(help))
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
