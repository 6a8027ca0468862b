//! The clock: in one cycle a token leaves a register, crosses the widest switch, and passes the slowest stage of a unit.

use loom_model::Fabric;
use loom_model::fabric::{Body, Part};

use super::Costs;
use crate::rtl::operator::Operator;
use crate::rtl::plan::Plan;

impl Costs {
    /// In nanoseconds.
    pub fn clock_period(&self, fabric: &Fabric) -> f64 {
        if let Some(system) = &fabric.system {
            return system.modules.iter().map(|module| self.clock_period(module)).fold(0.0, f64::max);
        }
        let slowest = |delay: &dyn Fn(&Part) -> f64| fabric.parts.iter().map(delay).fold(0.0, f64::max);
        self.register.delay.0 + slowest(&|part| self.switch_delay(part)) + slowest(&|part| self.stage_delay(part))
    }

    /// A temporal switch first looks its tag up, and then arbitrates.
    fn switch_delay(&self, part: &Part) -> f64 {
        let Body::Switch(switch) = &part.body else { return 0.0 };
        let inputs = switch.connectivity.iter().flatten().map(Vec::len).max().unwrap_or(part.inputs.len());
        let halvings = |count: usize| f64::from(count.next_power_of_two().ilog2());
        let choosing = switch.temporal.as_ref().map_or(0.0, |it| halvings(it.rows as usize) + halvings(inputs));
        self.crosspoint.delay.0 * (halvings(inputs) + choosing)
    }

    fn stage_delay(&self, part: &Part) -> f64 {
        let Body::Pe(pe) = &part.body else { return 0.0 };
        let plans = Vec::from_iter(pe.units.iter().map(Plan::of_unit));
        let operators = plans.iter().flat_map(|plan| &plan.places).flat_map(|place| &place.operators);
        let delay = |(_, it): &(_, Operator)| {
            self.datapath(&it.function.to_string(), it.bits).0.delay.0 / f64::from(it.latency)
        };
        operators.map(delay).fold(0.0, f64::max)
    }
}
