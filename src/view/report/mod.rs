//! report.html, the page of a sweep's results.

use loom_dse::Results;

use super::html::{Parts, SUPPORT};

const REPORT: Parts = Parts {
    markup: include_str!("report.html"),
    styles: &[include_str!("report.css")],
    modules: &[
        SUPPORT,
        include_str!("words.js"),
        include_str!("scales.js"),
        include_str!("plot.js"),
        include_str!("table.js"),
        include_str!("point.js"),
        include_str!("failures.js"),
        include_str!("report.js"),
    ],
};

pub(crate) fn of_sweep(results: &Results) -> String {
    REPORT.around(results)
}
