//! The CSV tables.

use serde::Serialize;

use super::{Figure, Results, Row};
use crate::metrics::{Basis, Metric};

const FIRST: &str = "point";
/// These follow the axes, the outcome and the metrics.
const OF_POINTS: [&str; 7] =
    ["cycles_bound", "clock_mhz", "pareto", "could_reach_front", "hardware", "limit", "reason"];
const SYNTHESISED: [&str; 3] = ["synthesised_area", "synthesised_clock_mhz", "synthesised_power"];
const OF_KERNELS: [&str; 12] = [
    "outcome",
    "cycles",
    "cycles_basis",
    "cycles_bound",
    "ii",
    "ii_bound",
    "links",
    "limit",
    "explanation",
    "origin",
    "from",
    "reason",
];

/// Whether a table has a column of this name, besides the axes.
pub(crate) fn is_column(name: &str, metrics: &[Metric]) -> bool {
    let is_metric = metrics.iter().any(|it| it.to_string() == name.strip_suffix("_basis").unwrap_or(name));
    is_metric || name == FIRST || OF_POINTS.contains(&name) || SYNTHESISED.contains(&name) || OF_KERNELS.contains(&name)
}

/// A spreadsheet would take what begins so for a formula.
fn text(words: &str) -> String {
    let is_risky = words.trim_start().starts_with(['=', '+', '-', '@']) || words.starts_with(['\t', '\r']);
    format!("{}{}", if is_risky { "'" } else { "" }, words.replace(['\n', '\r'], " "))
}

/// Whole numbers have no decimal point.
fn cell(value: &impl Serialize) -> String {
    match serde_json::to_value(value).unwrap_or_default() {
        serde_json::Value::Null => String::new(),
        serde_json::Value::String(words) => text(&words),
        other => other.as_f64().map_or_else(|| other.to_string(), |number| number.to_string()),
    }
}

/// A bound is left to a column of its own, so that nobody plots it as a result.
fn cells(figure: Option<&Figure>) -> [String; 2] {
    let figure = figure.filter(|it| it.basis != Basis::Bounded);
    [cell(&figure.map(|it| it.value)), cell(&figure.map(|it| it.basis))]
}

impl Results {
    pub(super) fn table<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> String {
        let others = self.metrics.iter().map(|it| it.name).filter(|metric| !self.objectives.contains(metric));
        let metrics = Vec::from_iter(self.objectives.iter().copied().chain(others));
        let of_metrics = metrics.iter().map(Metric::to_string).chain(metrics.iter().map(|it| format!("{it}_basis")));
        let headings = ["outcome".into()].into_iter().chain(of_metrics).chain(OF_POINTS.map(String::from));
        let promoted = if self.points.iter().any(|row| row.synthesised.is_some()) { SYNTHESISED.len() } else { 0 };
        self.csv(headings.chain(SYNTHESISED[..promoted].iter().map(|&it| it.into())), rows, |row| {
            let (values, bases): (Vec<_>, Vec<_>) = metrics.iter().map(|it| cells(row.figures.get(it)).into()).unzip();
            let numbers =
                [cell(&row.cycles_bound), cell(&row.clock_mhz), cell(&row.pareto), cell(&row.could_reach_front)];
            let words = [&row.hardware, &row.limit, &row.reason].map(cell);
            let synthesised = row.synthesised.as_ref().map(|it| [it.area, it.clock_mhz, it.power].map(|it| cell(&it)));
            [
                vec![cell(&row.outcome)],
                values,
                bases,
                numbers.into(),
                words.into(),
                synthesised.unwrap_or_default()[..promoted].into(),
            ]
            .concat()
        })
    }

    pub(super) fn kernel_table(&self, kernel: usize) -> String {
        self.csv(OF_KERNELS.map(String::from).into_iter(), self.points.iter(), |row| {
            let (it, [cycles, basis]) = (&row.kernels[kernel], cells(row.kernels[kernel].cycles.as_ref()));
            let figures = [cell(&it.outcome), cycles, basis, cell(&it.cycles_bound), cell(&it.ii), cell(&it.ii_bound)];
            let rest = [
                cell(&it.links),
                cell(&it.limit),
                cell(&it.explanation),
                cell(&it.origin),
                cell(&it.from),
                cell(&it.reason),
            ];
            [figures, rest].concat()
        })
    }

    /// Each row begins with its point and its axes.
    fn csv<'a>(
        &self,
        headings: impl Iterator<Item = String>,
        rows: impl Iterator<Item = &'a Row>,
        rest: impl Fn(&Row) -> Vec<String>,
    ) -> String {
        let headings = [FIRST.into()].into_iter().chain(self.axes.iter().map(|axis| text(&axis.name))).chain(headings);
        let record = |row: &Row| [vec![cell(&row.point)], row.axes.iter().map(cell).collect(), rest(row)].concat();
        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in [Vec::from_iter(headings)].into_iter().chain(rows.map(record)) {
            writer.write_record(record).expect("each row has every column");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("memory takes any write")).into()
    }
}
