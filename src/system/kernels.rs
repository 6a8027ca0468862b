//! Making a kernel ready for a system: how many cores share it, and its mapping on each module.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use loom_fabric::rtl::{Design, Image};
use loom_frontend::{Lowered, Wish};
use loom_model::dataflow::{Binary, Type};
use loom_model::system::System;
use loom_model::{Elastic, Error, Fabric, Identity, Mapping};

use crate::{Failure, Observer, Outcome};

/// Maps a kernel on a module.
type Mapper<'a> = &'a mut dyn FnMut(&Lowered, &Fabric) -> Result<Mapping, Failure>;
type Configured = (Mapping, Image);

/// What has been found for the kernels of one program, by their graphs and their modules' names.
#[derive(Default)]
pub(crate) struct Memo(Mutex<HashMap<(Identity, String), Result<Configured, Failure>>>);

pub(crate) struct Spread {
    /// Before it was shared.
    pub(super) whole: Lowered,
    /// As each part runs it.
    pub(crate) lowered: Lowered,
    pub(crate) parts: u32,
    pub(crate) join: Option<(Binary, Type)>,
    /// One for each module that it fits.
    pub(crate) mappings: Vec<Configured>,
    /// Whether it is not known if it fits some other.
    pub(crate) undecided: bool,
}

pub(crate) struct Spreader<'a> {
    system: &'a System,
    /// The kernels that are not shared, since they may be stages of a pipeline.
    stages: BTreeSet<String>,
    designs: HashMap<&'a str, Design>,
    memo: &'a Memo,
    observer: &'a dyn Observer,
    pub(crate) spreads: Vec<Spread>,
}

impl<'a> Spreader<'a> {
    pub(super) fn new(
        system: &'a System,
        stages: BTreeSet<String>,
        memo: &'a Memo,
        observer: &'a dyn Observer,
    ) -> Self {
        Self { system, stages, designs: HashMap::new(), memo, observer, spreads: Vec::new() }
    }

    /// Gives its first mapping, or why it has none.
    pub(crate) fn spread(&mut self, kernel: &Lowered, map: Mapper) -> Result<Mapping, Failure> {
        let mut cores = if self.stages.contains(&kernel.graph.name) { 1 } else { self.system.cores().count() as u32 };
        let spread = loop {
            let (lowered, parts, join) = self.shared(kernel, cores);
            let (mut mappings, mut failures) = (Vec::new(), Vec::new());
            for module in self.system.modules.iter() {
                match self.configured(&lowered, module, map) {
                    Ok(configured) => mappings.push(configured),
                    Err(failure) if matches!(failure.outcome, Outcome::Failed | Outcome::Invalid) => {
                        return Err(failure);
                    }
                    Err(failure) => failures.push(failure),
                }
            }
            let fits = |module: &Fabric| mappings.iter().any(|it| it.0.fabric.name == module.name);
            let able = self.system.cores().filter(|(_, module, _)| fits(module)).count() as u32;
            failures.sort_by_key(|failure| failure.outcome == Outcome::Infeasible);
            match failures.into_iter().next() {
                _ if able < parts && parts > 1 => cores = able.max(1),
                Some(failure) if able == 0 => return Err(failure),
                first => {
                    break Spread {
                        whole: kernel.clone(),
                        lowered,
                        parts,
                        join,
                        mappings,
                        undecided: first.is_some_and(|it| it.outcome != Outcome::Infeasible),
                    };
                }
            }
        };
        let first = spread.mappings[0].0.clone();
        self.spreads.push(spread);
        Ok(first)
    }

    /// Among the count of cores, up to `most`, that is quickest by estimate: a power of two, or all.
    fn shared(&self, kernel: &Lowered, most: u32) -> (Lowered, u32, Option<(Binary, Type)>) {
        let (whole, _) = kernel.shared_among(1).expect("one core can run any kernel");
        let cycles = loom_dse::least_cycles(&Elastic::new(&whole.graph, self.system.first_core()));
        let time = |parts: u32| f64::from(parts * self.system.host().launch_cycles) + cycles / f64::from(parts);
        let mut counts = Vec::from_iter((1..=most).filter(|&it| it.is_power_of_two() || it == most));
        counts.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
        let mut obstacle = None;
        for parts in counts.into_iter().take_while(|&parts| parts > 1) {
            match kernel.shared_among(parts) {
                Ok((lowered, join)) => return (lowered, parts, join),
                Err(why) => obstacle = Some(why),
            }
        }
        let asked = kernel
            .loops
            .iter()
            .find(|it| it.is_outermost && matches!(it.pragmas.parallel, Wish::Auto | Wish::Factor(2..)));
        if let Some((it, why)) = asked.zip(obstacle) {
            self.observer.remark(
                &Error::invalid(format!("`{}` stays on one core: {why}", kernel.graph.name)).at(it.place.clone()),
            );
        }
        (whole, 1, None)
    }

    fn configured(&mut self, lowered: &Lowered, module: &'a Fabric, map: Mapper) -> Result<Configured, Failure> {
        let (key, memo) =
            ((lowered.graph.identity(), module.name.clone()), || self.memo.0.lock().expect("no holder panics"));
        if let Some(known) = memo().get(&key) {
            return known.clone();
        }
        let configured = map(lowered, module).and_then(|mapping| {
            if !self.designs.contains_key(&*module.name) {
                self.designs.insert(&module.name, Design::new(module)?);
            }
            let image = Image::encode(&mapping, &self.designs[&*module.name].layout)?;
            Ok((mapping, image))
        });
        memo().entry(key).or_insert(configured).clone()
    }
}
