//! Making a kernel ready for a system: how many cores share it, and its mapping on each module.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use loom_fabric::rtl::{Design, Image};
use loom_frontend::{Lowered, Wish};
use loom_model::dataflow::{Binary, Type};
use loom_model::system::System;
use loom_model::{Elastic, Error, Fabric, Identity, Mapping};

use crate::{Failure, Observer, Outcome};

/// Estimates are rough, so another count of parts has to take less than this share of the time.
const CLEAR_GAIN: f64 = 0.95;

/// Maps a kernel on a module.
type Mapper<'a> = &'a mut dyn FnMut(&Lowered, &Fabric) -> Result<Mapping, Failure>;

/// A kernel on one module.
#[derive(Clone)]
pub(crate) struct Configured {
    pub(super) mapping: Mapping,
    pub(super) image: Image,
    /// Those of one launch, by estimate.
    pub(super) cycles: f64,
}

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
    /// The module of each core that works.
    cores: Vec<&'a Fabric>,
    /// The counts of parts that are settled already: by an earlier mapping, or as a kernel may be a stage of a pipeline.
    settled: BTreeMap<String, u32>,
    pub(super) most_parts: u32,
    designs: HashMap<&'a str, Design>,
    memo: &'a Memo,
    observer: &'a dyn Observer,
    pub(super) spreads: Vec<Spread>,
}

impl Spread {
    pub(super) fn unmapped(kernel: &Lowered) -> Self {
        let (whole, lowered) = (kernel.clone(), kernel.clone());
        Self { whole, lowered, parts: 1, join: None, mappings: Vec::new(), undecided: false }
    }
}

impl<'a> Spreader<'a> {
    pub(super) fn new(
        system: &'a System,
        cores: Vec<&'a Fabric>,
        settled: BTreeMap<String, u32>,
        memo: &'a Memo,
        observer: &'a dyn Observer,
    ) -> Self {
        Self {
            system,
            cores,
            settled,
            most_parts: u32::MAX,
            designs: HashMap::new(),
            memo,
            observer,
            spreads: Vec::new(),
        }
    }

    /// Gives its first mapping, or why it has none.
    pub(crate) fn spread(&mut self, kernel: &Lowered, map: Mapper) -> Result<Mapping, Failure> {
        let settled = self.settled.get(&kernel.graph.name).map(|&parts| parts.min(self.most_parts));
        let mut counts = settled.map_or_else(|| self.likely_counts(kernel), |parts| vec![parts]);
        loop {
            let mut spread = self.shared(kernel, &counts);
            let failure = self.configure(&mut spread, map)?;
            let stays = settled.is_some() && !spread.mappings.is_empty();
            match (self.fewer_parts(&spread).filter(|_| !stays), spread.mappings.first()) {
                (Some(parts), _) => counts = (1..=parts).rev().collect(),
                (None, None) => return Err(failure.expect("a system has a module")),
                (None, Some(first)) => {
                    let first = first.mapping.clone();
                    self.spreads.push(spread);
                    return Ok(first);
                }
            }
        }
    }

    fn launch_cycles(&self, parts: u32) -> f64 {
        f64::from(parts) * f64::from(self.system.host().launch_cycles)
    }

    /// The powers of two and the count of cores, the quickest first if all cores were like the first.
    fn likely_counts(&self, kernel: &Lowered) -> Vec<u32> {
        let (whole, most) = (self.shared(kernel, &[]).lowered, self.most_parts.min(self.cores.len() as u32));
        let cycles = loom_dse::least_cycles(&Elastic::new(&whole.graph, self.system.first_core()));
        let time = |parts: u32| self.launch_cycles(parts) + cycles / f64::from(parts);
        let mut counts = Vec::from_iter((1..=most).filter(|&it| it.is_power_of_two() || it == most));
        counts.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
        counts
    }

    /// A lesser count that is clearly quicker, now that it is known how fast each core runs a part, if at all.
    fn fewer_parts(&self, &Spread { parts, ref mappings, .. }: &Spread) -> Option<u32> {
        if parts == 1 {
            return None;
        }
        // When each core would end its first part, its second, and so on.
        let of_cores =
            self.cores.iter().filter_map(|module| mappings.iter().find(|it| it.mapping.fabric.name == module.name));
        let mut ends = Vec::from_iter(of_cores.flat_map(|it| (1..=parts).map(move |turn| f64::from(turn) * it.cycles)));
        if ends.is_empty() {
            return Some(1);
        }
        ends.sort_by(f64::total_cmp);
        let time =
            |count: u32| self.launch_cycles(count) + ends[count as usize - 1] * f64::from(parts) / f64::from(count);
        (1..parts).min_by(|&a, &b| time(a).total_cmp(&time(b))).filter(|&best| time(best) < CLEAR_GAIN * time(parts))
    }

    /// With the first of these counts that it can take.
    fn shared(&self, kernel: &Lowered, counts: &[u32]) -> Spread {
        let mut obstacle = None;
        for &parts in counts.iter().take_while(|&&parts| parts > 1) {
            match kernel.shared_among(parts) {
                Ok((lowered, join)) => return Spread { lowered, parts, join, ..Spread::unmapped(kernel) },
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
        let (lowered, _) = kernel.shared_among(1).expect("one core can run any kernel");
        Spread { lowered, ..Spread::unmapped(kernel) }
    }

    /// Maps it on each module. Gives why some module has no mapping: one that is undecided, if any is.
    fn configure(&mut self, spread: &mut Spread, map: Mapper) -> Result<Option<Failure>, Failure> {
        let mut failures = Vec::new();
        for module in self.system.modules.iter() {
            match self.configured(&spread.lowered, module, map) {
                Ok(configured) => spread.mappings.push(configured),
                Err(failure) if matches!(failure.outcome, Outcome::Failed | Outcome::Invalid) => return Err(failure),
                Err(failure) => failures.push(failure),
            }
        }
        spread.undecided = failures.iter().any(|it| it.outcome != Outcome::Infeasible);
        Ok(failures.into_iter().min_by_key(|it| it.outcome == Outcome::Infeasible))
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
            let (elastic, decisions) = mapping.decisions();
            let cycles = loom_dse::estimated_cycles(&elastic, &decisions);
            Ok(Configured { mapping, image, cycles })
        });
        memo().entry(key).or_insert(configured).clone()
    }
}
