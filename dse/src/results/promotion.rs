//! Promoting the points of the front to synthesis. Their figures stand beside the estimates, which alone decide the front.

use loom_fabric::Tools;
use loom_fabric::synthesis::{Synthesis, Synthesiser};
use loom_mapping::Progress;
use schemars::JsonSchema;
use serde::Serialize;

use super::Row;
use crate::Halt;
use crate::sweep::Cascade;

/// Without black boxes, as `loom synth` gives them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Synthesised {
    pub(super) area: f64,
    pub(super) clock_mhz: f64,
    pub(super) power: f64,
    #[serde(skip)]
    pub(super) report: String,
}

impl Cascade<'_> {
    pub(super) fn synthesise(&self, row: &Row, tools: &Tools) -> Result<Synthesised, Halt> {
        let (fabric, plan) = (self.settled[row.settled].design.build(&self.dispatcher.folder.cache)?, self.sweep.plan);
        let report = self.sweep.tools.on_progress;
        let on_progress = &|done, total| report(Progress::new("synthesise", done as _, total as _));
        match (Synthesiser { tools, on_progress, should_stop: &|| plan.settings.stop.is_due() }).run(
            &fabric,
            &plan.costs,
            None,
        ) {
            Ok(ref all @ Synthesis { area, clock_mhz, power, .. }) => {
                let [area, clock_mhz, power] = [area, clock_mhz, power].map(|it| (it * 1e3).round() / 1e3);
                Ok(Synthesised { area, clock_mhz, power, report: all.to_json() })
            }
            Err(_) if plan.settings.stop.is_due() => Err(Halt::Stopped),
            Err(error) => Err(error.into()),
        }
    }
}
