//! Twins and lanes: copying what lies between switches onto new ports of those switches.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use loom_model::fabric::{Body, Component, ComponentId, Consumers, Output};
use loom_model::{Error, Id};

use super::netlist::Netlist;

impl Netlist {
    pub(super) fn add_twin(&mut self, component: &str) -> Result<(), Error> {
        let id = self.find(component)?;
        match self.0.body(id) {
            Body::Pe(_) | Body::MemoryEngine(_) => self.copy_around(id),
            _ => Err(Error::invalid("it is not a PE or a memory engine")),
        }
    }

    pub(super) fn add_lane(&mut self, link: &str) -> Result<(), Error> {
        let (component, port) = link.split_once(':').map_or((link, None), |(name, port)| (name, Some(port)));
        let (id, no_link) = (self.find(component)?, || Error::invalid("it is not a link between two switches"));
        let Some(port) = port else { return if self.is_stage(id) { self.copy_around(id) } else { Err(no_link()) } };

        // A bare wire between switches is named after the output that drives it.
        let output: u32 = port.strip_prefix("out").and_then(|number| number.parse().ok()).ok_or_else(no_link)?;
        let to = self.0.consumers()[id].get(output as usize).copied().flatten().ok_or_else(no_link)?;
        if let Some(stage) = [id, to.0].into_iter().find(|&end| self.is_stage(end)) {
            return self.copy_around(stage);
        } else if !self.is_switch(id) || !self.is_switch(to.0) {
            return Err(no_link());
        }
        let driver = self.add_output(Output(id, output));
        self.add_input(to, driver);
        Ok(())
    }

    fn is_switch(&self, id: ComponentId) -> bool {
        matches!(self.0.body(id), Body::Switch(_))
    }

    /// A spatial switch with one port each way only narrows a wire. More ports on it would let no more nets by.
    fn is_stage(&self, id: ComponentId) -> bool {
        let part = self.0.part(id);
        match &part.body {
            Body::Fifo(_) | Body::Boundary(_) => true,
            Body::Switch(switch) => switch.temporal.is_none() && part.inputs.len() == 1 && part.outputs.len() == 1,
            _ => false,
        }
    }

    /// `centre`, and the stages between it and the switches around it.
    fn between_switches(&self, centre: ComponentId, consumers: &Consumers) -> Result<BTreeSet<ComponentId>, Error> {
        let (mut found, mut waiting) = (BTreeSet::from([centre]), vec![centre]);
        while let Some(id) = waiting.pop() {
            let drivers = self.0.components[id].inputs.iter().map(|output| output.0);
            for next in drivers.chain(consumers[id].iter().flatten().map(|input| input.0)) {
                if self.is_stage(next) {
                    waiting.extend(found.insert(next).then_some(next));
                } else if next != centre && !self.is_switch(next) {
                    let name = &self.0.components[next].name;
                    return Err(Error::invalid(format!("it is wired to `{name}` with no switch between them")));
                }
            }
        }
        Ok(found)
    }

    fn copy_around(&mut self, centre: ComponentId) -> Result<(), Error> {
        let consumers = self.0.consumers();
        let originals = self.between_switches(centre, &consumers)?;
        let copies = BTreeMap::from_iter(originals.into_iter().zip((self.0.components.len()..).map(ComponentId::new)));
        for (&original, name) in copies.keys().zip(self.names_of_copies(centre, copies.keys())) {
            let mut copy = Component { name, ..self.0.components[original].clone() };
            for driver in &mut copy.inputs {
                *driver = copies.get(&driver.0).map_or_else(|| self.add_output(*driver), |&it| Output(it, driver.1));
            }
            self.0.components.push(copy);
        }
        for (&original, &copy) in &copies {
            for (port, consumer) in (0..).zip(&consumers[original]) {
                if let Some(input) = consumer.filter(|input| !copies.contains_key(&input.0)) {
                    self.add_input(input, Output(copy, port));
                }
            }
        }
        Ok(())
    }

    /// What is named after the centre, as `pe[1,2].fifo0` is, is named after the centre's copy.
    fn names_of_copies<'a>(&self, centre: ComponentId, all: impl Iterator<Item = &'a ComponentId>) -> Vec<String> {
        let (components, memories) = (&self.0.components, &self.0.memories);
        let taken = components.iter().map(|it| it.name.clone()).chain(memories.iter().map(|it| it.name.clone()));
        let mut taken = HashSet::<String>::from_iter(taken);
        let mut claim = |wanted: Option<String>, original: &str| {
            let mut names = wanted.into_iter().chain(successors(original));
            names.find(|name| taken.insert(name.clone())).expect("there is no end of names")
        };
        let (old, new) = (&components[centre].name, claim(None, &components[centre].name));
        let name = |&id: &ComponentId| match components[id].name.strip_prefix(old.as_str()) {
            Some("") => new.clone(),
            rest => {
                let wanted = rest.filter(|rest| rest.starts_with(['.', '/'])).map(|rest| format!("{new}{rest}"));
                claim(wanted, &components[id].name)
            }
        };
        all.map(name).collect()
    }
}

/// Names for a copy. An index after a tile's coordinates counts on, as in `link[1,2,N,2]`; other names gain `+1`.
fn successors(name: &str) -> impl Iterator<Item = String> {
    let number = |(stem, digits): (&str, &str)| Some((stem.to_owned(), digits.parse::<u32>().ok()?));
    let indexed = name.strip_suffix(']').and_then(|it| it.rsplit_once(',')).filter(|(stem, _)| stem.contains(','));
    let ((stem, last), [before, after]) = match indexed.and_then(number) {
        Some(indexed) => (indexed, [",", "]"]),
        None => (name.rsplit_once('+').and_then(number).unwrap_or((name.into(), 0)), ["+", ""]),
    };
    (u64::from(last) + 1..).map(move |next| format!("{stem}{before}{next}{after}"))
}
