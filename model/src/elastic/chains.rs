//! The wires between the components that decide anything, with the FIFOs and boundaries along them.

use crate::fabric::{
    Body, Boundary, ComponentId, Consumers, Discipline, Fabric, Fifo, Input, Output, QueueSharing, Wire,
};

/// From an output to an input, through stages that have one of each.
#[derive(Clone, Debug)]
pub(crate) struct Chain {
    pub(crate) from: Output,
    pub(crate) stages: Vec<ComponentId>,
    pub(crate) to: Input,
}

/// Each chain that data can take into a switch, a PE, a memory engine or the host.
pub(super) fn chains(fabric: &Fabric, consumers: &Consumers) -> Vec<Chain> {
    let ends = fabric.components.entries().filter(|&(id, _)| !is_stage(fabric, id));
    let inputs = ends.flat_map(|(id, component)| (0..component.inputs.len() as u32).map(move |port| Input(id, port)));
    inputs.filter_map(|input| chain_into(fabric, consumers, input)).collect()
}

fn is_stage(fabric: &Fabric, component: ComponentId) -> bool {
    matches!(fabric.body(component), Body::Fifo(_) | Body::Boundary(_))
}

/// None through a boundary whose tag comes from a wire or goes to one: tags are the mapper's to choose.
fn chain_into(fabric: &Fabric, consumers: &Consumers, to: Input) -> Option<Chain> {
    let (mut from, mut stages) = (fabric.components[to.0].inputs[to.1 as usize], Vec::new());
    while is_stage(fabric, from.0) {
        let &[driver] = &fabric.components[from.0].inputs[..] else { return None };
        if consumers[from.0].iter().skip(1).any(Option::is_some) {
            return None;
        }
        stages.push(from.0);
        from = driver;
    }
    stages.reverse();
    Some(Chain { from, stages, to })
}

impl Chain {
    /// Cuts the chain wherever a net may take a second tag. The boundary there drives the next piece, and is its first
    /// stage too.
    pub(super) fn pieces(self, fabric: &Fabric) -> Vec<Self> {
        let (mut pieces, mut piece) = (Vec::new(), Self { stages: Vec::new(), ..self });
        let mut is_tagged = fabric.part(self.from.0).outputs[self.from.1 as usize].is_tagged();
        for stage in self.stages {
            let sets_tag = matches!(fabric.body(stage), Body::Boundary(Boundary::AddTag | Boundary::Retag { .. }));
            if sets_tag && is_tagged {
                let next = Self { from: Output(stage, 0), stages: Vec::new(), to: self.to };
                pieces.push(Self { to: Input(stage, 0), ..std::mem::replace(&mut piece, next) });
            }
            is_tagged |= sets_tag;
            piece.stages.push(stage);
        }
        pieces.into_iter().chain([piece]).collect()
    }

    /// The types of the ports that it passes.
    fn wires<'a>(&'a self, fabric: &'a Fabric) -> impl Iterator<Item = Wire> + 'a {
        let ends =
            [fabric.part(self.from.0).outputs[self.from.1 as usize], fabric.part(self.to.0).inputs[self.to.1 as usize]];
        let stages = self.stages.iter().filter(|&&stage| stage != self.from.0).map(|&stage| fabric.part(stage));
        ends.into_iter().chain(stages.flat_map(|stage| [stage.inputs[0], stage.outputs[0]]))
    }

    pub(super) fn bits(&self, fabric: &Fabric) -> u32 {
        self.wires(fabric).map(|wire| wire.bits).min().unwrap_or(0)
    }

    /// How many tag values pass it, if any of it is tagged.
    pub(super) fn tags(&self, fabric: &Fabric) -> Option<u32> {
        self.wires(fabric).filter(|wire| wire.is_tagged()).map(|wire| wire.tag_bits).min().map(|bits| 1 << bits)
    }

    /// How many nets it can carry. A spatial switch cannot tell them apart, so it passes one on each port.
    pub(super) fn capacity(&self, fabric: &Fabric) -> u32 {
        let limit = |component| match fabric.body(component) {
            Body::Switch(switch) if switch.temporal.is_none() => Some(1),
            Body::Boundary(Boundary::Retag { entries }) => Some(*entries),
            Body::Boundary(_) => Some(1),
            Body::Fifo(Fifo { slots, discipline: Discipline::Channels { reserved }, .. }) => {
                slots.checked_div(*reserved)
            }
            _ => None,
        };
        let limits = self.stages.iter().chain([&self.from.0, &self.to.0]).filter_map(|&component| limit(component));
        limits.fold(self.tags(fabric).unwrap_or(1), u32::min)
    }

    /// How many nets it can carry with each sure of a slot of its own, if that is a limit.
    pub(super) fn safe_capacity(&self, fabric: &Fabric) -> Option<u32> {
        let is_common = |&stage: &ComponentId| match *fabric.body(stage) {
            Body::Fifo(Fifo { discipline: Discipline::Channels { reserved }, .. }) => reserved == 0,
            Body::Fifo(Fifo { bypassable, .. }) => !bypassable,
            _ => false,
        };
        let Body::Pe(pe) = fabric.body(self.to.0) else { return self.stages.iter().any(is_common).then_some(1) };
        let by_port = pe.temporal.filter(|it| it.operand_sharing == QueueSharing::PerInputPort);
        self.stages.iter().any(is_common).then_some(1).or(by_port.map(|it| it.operand_slots))
    }

    /// The cycles from its start to a token showing at its end, with bypassable FIFOs bypassed.
    pub(super) fn delay(&self, fabric: &Fabric) -> u32 {
        let holds = |&&stage: &&ComponentId| match fabric.body(stage) {
            Body::Fifo(fifo) => !fifo.bypassable,
            body => *body == Body::Boundary(Boundary::DropTag),
        };
        let is_queued = fabric.part(self.to.0).inputs[self.to.1 as usize].is_tagged()
            && matches!(fabric.body(self.to.0), Body::Pe(_) | Body::MemoryEngine(_) | Body::Host);
        self.stages.iter().filter(holds).count() as u32 + u32::from(is_queued)
    }

    /// After its first FIFO or else its first boundary; a bare wire, after a port at one of its ends.
    pub(super) fn name(&self, fabric: &Fabric) -> String {
        let name = |component: ComponentId| &fabric.components[component].name;
        let fifo = self.stages.iter().find(|&&stage| matches!(fabric.body(stage), Body::Fifo(_)));
        match (fifo.or(self.stages.first()), fabric.body(self.to.0)) {
            (Some(&stage), _) => name(stage).clone(),
            (None, Body::Switch(_)) => format!("{}:out{}", name(self.from.0), self.from.1),
            (None, _) => format!("{}:in{}", name(self.to.0), self.to.1),
        }
    }
}
