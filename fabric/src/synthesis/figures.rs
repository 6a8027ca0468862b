//! From the tools' logs to a fabric's figures.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use loom_model::{Error, Fabric, Identity, Place, files};
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::units::Unit;
use super::{LOG, Outcome, timing};
use crate::cost::{Costs, Stuff};
use crate::rtl::operator::Function;
use crate::rtl::{Origin, library};

/// The period that parts are analysed at, in nanoseconds.
const NOMINAL_PERIOD: f64 = 1000.0;
/// What begins the lines of a log that are read.
const GIST: [&str; 5] = ["Chip area for", "Number of cells", "ABC: WireLoad", "path ", "Total "];

/// Areas are in square millimetres, taking the library's as square micrometres, and powers in milliwatts at `period`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Synthesis {
    pub fabric: String,
    pub identity: Identity,
    pub liberty: String,
    pub yosys: String,
    pub opensta: String,
    /// That of the cells, with no wires and no black boxes.
    pub area: f64,
    /// In nanoseconds.
    pub period: f64,
    pub clock_mhz: f64,
    pub power: f64,
    /// The components that the longest path passes.
    pub critical_path: Vec<String>,
    /// Whether some ring of wires has no register, and had to be cut.
    pub has_rings: bool,
    pub kinds: BTreeMap<String, Share>,
    /// What has a model and no logic, and so counts for nothing above.
    pub black_boxes: Vec<String>,
    /// What the cost table gives: for the same logic, for the black boxes, and for the period.
    pub estimated_area: f64,
    pub estimated_black_box_area: f64,
    pub estimated_period: f64,
    parts: Vec<PartFigures>,
    operators: Vec<OperatorFigures>,
}

/// All the components of one kind.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Share {
    pub count: u64,
    pub cells: u64,
    pub area: f64,
    pub power: f64,
}

/// One instance, in square micrometres, beside what the cost table takes it to be made of.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct PartFigures {
    module: String,
    count: u64,
    area: f64,
    operator_area: f64,
    quantities: BTreeMap<Stuff, f64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct OperatorFigures {
    function: String,
    bits: u32,
    latency: u32,
    area: f64,
    /// That of its slowest stage, by ABC.
    delay: f64,
}

impl Synthesis {
    #[doc(hidden)]
    pub const FORMAT: &str = "loom.synthesis";

    pub fn to_json(&self) -> String {
        let json = loom_model::stored::Headed::new(Self::FORMAT, self);
        serde_json::to_string_pretty(&json).expect("a value is valid JSON") + "\n"
    }
}

pub(super) fn gist(log: &str) -> String {
    log.lines()
        .map(str::trim)
        .filter(|line| GIST.iter().any(|it| line.starts_with(it)))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// The numbers on the last line that has these words, after them.
fn numbers_after(log: &str, words: &str) -> Vec<f64> {
    let rest = log.lines().rev().find_map(|line| line.split_once(words)).map_or("", |(_, rest)| rest);
    rest.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

fn number_after(log: &str, words: &str) -> f64 {
    numbers_after(log, words).first().copied().unwrap_or(0.0)
}

fn operator(unit: &Unit, log: &str) -> Option<OperatorFigures> {
    let function = Function::VARIANTS.iter().find(|it| unit.variant.module == format!("loom_{it}"))?;
    let bits =
        unit.parameter("WIDTH").or_else(|| Some(1 + unit.parameter("EXPONENT")? + unit.parameter("FRACTION")?))?;
    let (area, delay) = (number_after(log, "Chip area for"), number_after(log, "Delay =") / 1000.0);
    let is_logic = !library::BLACK_BOXES.contains(&&unit.variant.module[..]) && *function != Function::Pass;
    is_logic.then_some(OperatorFigures {
        function: function.to_string(),
        bits,
        latency: unit.parameter("LATENCY")?,
        area,
        delay,
    })
}

/// By the name of the unit or part.
type Logs = BTreeMap<String, String>;

fn read_logs(folders: &BTreeMap<String, PathBuf>) -> Result<Logs, Error> {
    folders.iter().map(|(name, folder)| Ok((name.clone(), files::read_text(&folder.join(LOG))?))).collect()
}

impl Outcome<'_> {
    fn check_areas(&self, logs: &Logs) -> Result<(), Error> {
        // Only a module of wires and of other modules has no area of its own.
        let lacks_area = |unit: &&Unit| {
            let (log, children) = (&logs[&unit.name], unit.children.values().sum::<u64>() as f64);
            numbers_after(log, "Number of cells:")
                .first()
                .is_none_or(|&cells| cells > children && number_after(log, "Chip area for") == 0.0)
        };
        if let Some(unit) = self.units.0.values().find(lacks_area) {
            return Err(Error::invalid(format!("Yosys gave no area for {}", unit.name)));
        }
        Ok(())
    }

    fn longest_path(&self, timings: &Logs) -> timing::Longest {
        let paths = Vec::from_iter(self.parts.iter().map(|(name, _)| timing::read_paths(&timings[name])));
        let modules =
            self.design.parts.iter().zip(&paths).map(|(part, paths)| (&part.module.name[..], (&part.module, paths)));
        timing::longest(&self.design.top, &HashMap::from_iter(modules))
    }

    pub(super) fn figures(&self, fabric: &Fabric, costs: &Costs, liberty: &Path) -> Result<Synthesis, Error> {
        let (logs, timings) = (read_logs(&self.synthesised)?, read_logs(&self.timed)?);
        self.check_areas(&logs).map_err(|error| error.at(Place::file(liberty)))?;
        let longest = self.longest_path(&timings);
        let operators = BTreeMap::from_iter(
            self.units.0.iter().filter_map(|(name, unit)| Some((name, operator(unit, &logs[name])?))),
        );

        let (mut kinds, mut parts) = (BTreeMap::<String, Share>::new(), Vec::new());
        for (part, (name, _)) in self.design.parts.iter().zip(&self.parts) {
            let children = || self.units.0[name].children.iter().map(|(child, &count)| (child, count as f64));
            let sum = |words: &str| {
                children()
                    .chain([(name, 1.0)])
                    .map(|(unit, count)| count * number_after(&logs[unit], words))
                    .sum::<f64>()
            };
            let (area, cells) =
                (sum("Chip area for"), sum("Number of cells:") - children().map(|it| it.1).sum::<f64>());
            let power = match numbers_after(&timings[name], "Total ")[..] {
                [internal, switching, leakage, ..] => {
                    1e3 * (leakage + (internal + switching) * NOMINAL_PERIOD / longest.nanoseconds)
                }
                _ => return Err(Error::invalid(format!("OpenSTA gave no power for {name}"))),
            };
            let count = self.design.top.instances().filter(|it| it.of.module == part.module.name).count() as u64;
            let share = kinds.entry(part.kind.to_string()).or_default();
            (share.count, share.cells) = (share.count + count, share.cells + count * cells as u64);
            (share.area, share.power) = (share.area + count as f64 * area / 1e6, share.power + count as f64 * power);
            let operator_area = children().filter_map(|(child, count)| Some(count * operators.get(child)?.area)).sum();
            let bill = match part.origin {
                Origin::Part(id) => costs.bill_in(fabric, id),
                Origin::Memory(id) => costs.memory_bill(fabric, id),
                Origin::Port => costs.port_bill(),
            };
            parts.push((
                bill,
                PartFigures { module: name.clone(), count, area, operator_area, quantities: bill.quantities() },
            ));
        }
        let estimated_black_box_area =
            parts.iter().map(|(bill, it)| it.count as f64 * bill.black_boxes / 1e6).sum::<f64>();
        let rams = self.design.layout.windows.iter().map(|window| format!("the storage of {}", window.memory));
        let instances = Vec::from_iter(self.design.top.instances());
        Ok(Synthesis {
            fabric: fabric.name.clone(),
            identity: self.design.layout.identity,
            liberty: liberty.file_name().unwrap_or_default().to_string_lossy().into(),
            yosys: self.versions[0].clone(),
            opensta: self.versions[1].clone(),
            area: kinds.values().map(|it| it.area).sum(),
            period: longest.nanoseconds,
            clock_mhz: 1e3 / longest.nanoseconds,
            power: kinds.values().map(|it| it.power).sum(),
            critical_path: longest.instances.iter().map(|&it| self.design.name_of(&instances[it].name)).collect(),
            has_rings: longest.has_rings,
            kinds,
            black_boxes: self.design.black_boxes.iter().cloned().chain(rams).collect(),
            estimated_area: costs.area(fabric) - estimated_black_box_area,
            estimated_black_box_area,
            estimated_period: costs.clock_period(fabric),
            parts: parts.into_iter().map(|it| it.1).collect(),
            operators: operators.into_values().collect(),
        })
    }
}
