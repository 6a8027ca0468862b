//! A fabric in the middle of an edit: one component at a time can be changed, and switches gain ports.

use std::collections::HashMap;

use loom_model::fabric::{Body, ComponentId, Grant, Input, Output, Part, Switch};
use loom_model::{Error, Fabric, IdVec, nearest};

/// Its parts may be repeated, unused or out of order until [`Netlist::tidy`].
pub(super) struct Netlist(pub(super) Fabric);

impl Netlist {
    pub(super) fn find(&self, name: &str) -> Result<ComponentId, Error> {
        let found = self.0.components.entries().find(|(_, component)| component.name == name);
        found.map(|(id, _)| id).ok_or_else(|| {
            let error = Error::invalid(format!("the fabric has no component `{name}`"));
            error.expecting(name, nearest(name, self.0.components.iter().map(|it| it.name.as_str())))
        })
    }

    /// The component's part, which no other shares from now on.
    pub(super) fn own_part(&mut self, component: ComponentId) -> &mut Part {
        let part = self.0.parts.push(self.0.part(component).clone());
        self.0.components[component].part = part;
        &mut self.0.parts[part]
    }

    /// Gives a switch another output, which the same inputs can drive as `like`.
    pub(super) fn add_output(&mut self, Output(switch, like): Output) -> Output {
        let Part { outputs, body, .. } = self.own_part(switch);
        outputs.push(outputs[like as usize]);
        if let Body::Switch(Switch { connectivity: Some(rows), .. }) = body {
            rows.push(rows[like as usize].clone());
        }
        Output(switch, outputs.len() as u32 - 1)
    }

    /// Gives a switch another input, which can drive the same outputs as `like`, and is granted next after it.
    pub(super) fn add_input(&mut self, Input(switch, like): Input, driver: Output) {
        self.0.components[switch].inputs.push(driver);
        let Part { inputs, body: Body::Switch(Switch { connectivity, temporal }), .. } = self.own_part(switch) else {
            unreachable!("only switches gain ports")
        };
        let new = inputs.len() as u32;
        inputs.push(inputs[like as usize]);
        connectivity.iter_mut().flatten().filter(|row| row.contains(&like)).for_each(|row| row.push(new));
        if let Some(routing) = temporal {
            let in_turn = || Grant::RoundRobin { order: (0..new).collect(), first: 0 };
            let (Grant::FixedPriority { order } | Grant::RoundRobin { order, .. }) =
                routing.grant.get_or_insert_with(in_turn);
            order.insert(order.iter().take_while(|&&input| input != like).count() + 1, new);
        }
    }

    /// Makes the parts distinct and in the order of their first use, and checks the whole.
    pub(super) fn tidy(&mut self) -> Result<(), Error> {
        let (mut parts, mut known, mut renumbered) = (IdVec::default(), HashMap::new(), self.0.parts.filled(None));
        for component in self.0.components.iter_mut() {
            let part = &self.0.parts[component.part];
            let intern = || *known.entry(part).or_insert_with(|| parts.push(part.clone()));
            component.part = *renumbered[component.part].get_or_insert_with(intern);
        }
        self.0.parts = parts;
        self.0.check(|_| None)
    }
}
