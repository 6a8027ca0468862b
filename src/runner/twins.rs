//! The RTL that each launch is run on again: one simulator for each fabric of the run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use loom_fabric::rtl::Design;
use loom_model::fabric::Opcode;
use loom_model::{Error, Mapping, Place, files};
use loom_simulation::{Engine, Rtl, Stalls};
use tempfile::TempDir;

use super::RunOptions;
use crate::{Observer, Options, Progress};

pub(crate) struct Twins<'a> {
    options: &'a Options,
    how: &'a RunOptions,
    observer: &'a dyn Observer,
    /// Each with its black boxes.
    fabrics: Vec<(Rtl, BTreeSet<String>)>,
    /// Where the simulator writes its waveform.
    scratch: Option<TempDir>,
}

impl<'a> Twins<'a> {
    pub(crate) fn new(options: &'a Options, how: &'a RunOptions, observer: &'a dyn Observer) -> Self {
        Self { options, how, observer, fabrics: Vec::new(), scratch: None }
    }

    /// Gives an engine its twin. Gives the black boxes that the mapping uses.
    pub(crate) fn attach(&mut self, engine: &mut Engine, mapping: &Mapping) -> Result<Vec<String>, Error> {
        let identity = mapping.fabric.identity();
        let known = self.fabrics.iter().position(|(rtl, _)| rtl.layout().identity == identity);
        let number = known.map_or_else(|| self.start(mapping), Ok)?;
        let (rtl, black_boxes) = &self.fabrics[number];
        engine.repeat_on(rtl, mapping, Stalls { percent: self.how.stalls.into(), seed: self.options.search.seed })?;
        let is_used = |name: &&String| {
            name.parse::<Opcode>().is_ok_and(|it| mapping.graph.nodes.iter().any(|node| it.stands_for(node.op)))
        };
        Ok(black_boxes.iter().filter(is_used).cloned().collect())
    }

    fn start(&mut self, mapping: &Mapping) -> Result<usize, Error> {
        if let Some(path) = &self.how.trace {
            let refuse = |cause: String| Error::invalid(cause).at(Place::file(path));
            if self.scratch.is_some() {
                return Err(refuse("a waveform of the RTL is of one fabric, and the mappings are on several".into()));
            }
            self.scratch =
                Some(tempfile::tempdir().map_err(|cause| refuse(format!("it has nowhere to be drafted: {cause}")))?);
        }
        let on_build = || {
            let cause = format!("building {} with Verilator, which is done once for each fabric", mapping.fabric.name);
            self.observer.remark(&Error::invalid(cause));
            self.observer.progress(Progress::new("verilate", 0, 1));
        };
        let (design, stop) = (Design::new(&mapping.fabric)?, &self.options.search.stop);
        let rtl = Rtl::start(&design, &self.how.tools, self.draft().as_deref(), &on_build, &|| stop.is_due())?;
        self.fabrics.push((rtl, design.black_boxes));
        Ok(self.fabrics.len() - 1)
    }

    fn draft(&self) -> Option<PathBuf> {
        self.scratch.as_ref().map(|folder| folder.path().join("rtl.vcd"))
    }

    /// With no kernel on the fabric, there is none.
    pub(super) fn save_waveform(&self, path: &Path) -> Result<(), Error> {
        let Some(draft) = self.draft() else { return Ok(()) };
        self.fabrics.iter().for_each(|(rtl, _)| rtl.finish());
        files::stream_atomically(path, |file| std::io::copy(&mut std::fs::File::open(draft)?, file)).map(drop)
    }
}
