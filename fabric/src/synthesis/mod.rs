//! A fabric's RTL through Yosys and OpenSTA. docs/synthesis.md is the manual.
//!
//! Each distinct module is synthesised once, and each distinct part timed once. Both are cached, so that fabrics with
//! parts in common share the work.

mod figures;
mod liberty;
mod timing;
mod units;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use loom_model::files::unwritable;
use loom_model::{Error, Fabric, Identity, Place, files};
use rayon::prelude::*;

pub use self::figures::{Share, Synthesis};
use self::units::{Unit, Units};
use crate::cost::Costs;
use crate::rtl::write_files;
use crate::rtl::{Design, Files, TOP};
use crate::{Tool, Tools};

const LOG: &str = "log";

pub struct Synthesiser<'a> {
    pub tools: &'a Tools,
    /// Is told how many steps are done, of how many.
    pub on_progress: &'a (dyn Fn(usize, usize) + Sync),
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

/// What the tools have made of a design.
struct Outcome<'a> {
    design: &'a Design,
    units: Units,
    /// For each of the design's parts: its unit, and the script that times it.
    parts: Vec<(String, String)>,
    /// The library and ABC's files, which every step reads.
    common: Files,
    /// Those of Yosys and OpenSTA.
    versions: [String; 2],
    /// The folder in the cache of each unit's synthesis, and of each part's timing.
    synthesised: BTreeMap<String, PathBuf>,
    timed: BTreeMap<String, PathBuf>,
}

impl Synthesiser<'_> {
    /// With a folder, leaves there all that it takes to do the same again without Loom.
    pub fn run(&self, fabric: &Fabric, costs: &Costs, folder: Option<&Path>) -> Result<Synthesis, Error> {
        let (versions, liberty) =
            ([self.tools.yosys().version()?, self.tools.sta().version()?], self.tools.read_liberty()?);
        let no_buffer = || {
            Error::invalid("this is no Liberty file with a buffer among its cells").at(Place::file(&self.tools.liberty))
        };
        let driver =
            format!("set_driving_cell {}\nset_load 50\n", liberty::first_buffer(&liberty).ok_or_else(no_buffer)?);
        let common = [
            ("cells.lib", liberty),
            ("abc.constraints", driver),
            ("map.abc", include_str!("../../synthesis/map.abc").into()),
        ];
        let common = Files::from(common.map(|(name, text)| (name.into(), text)));
        let (design, mut units) = (&Design::new(fabric)?, Units::default());
        let parts = Vec::from_iter(design.parts.iter().map(|part| {
            let name = units.add(&part.module, &format!("loom_{}", part.kind));
            let own = Vec::from_iter(units.0[&name].children.keys().chain([&name]).map(String::as_str));
            let script = timing::script(&part.module, &own);
            (name, script)
        }));
        let mut outcome =
            Outcome { design, units, parts, common, versions, synthesised: BTreeMap::new(), timed: BTreeMap::new() };
        self.work(&mut outcome)?;
        let synthesis = outcome.figures(fabric, costs, &self.tools.liberty)?;
        folder.map_or(Ok(()), |folder| outcome.write(folder, &synthesis)).map(|()| synthesis)
    }

    fn work(&self, outcome: &mut Outcome) -> Result<(), Error> {
        let scripts = BTreeMap::from_iter(outcome.parts.iter().cloned());
        let (done, total) = (AtomicUsize::new(0), outcome.units.0.len() + scripts.len());
        let count = |name: &String, folder| {
            (self.on_progress)(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            (name.clone(), folder)
        };
        let basis =
            (Vec::from_iter(outcome.common.values().map(|it| Identity::of_bytes(it.as_bytes()))), &outcome.versions);
        for are_leaves in [true, false] {
            let units = Vec::from_iter(outcome.units.0.values().filter(|unit| unit.children.is_empty() == are_leaves));
            let synthesise = |&unit @ Unit { name, files, .. }: &&Unit| {
                let arguments = ["-s", &format!("scripts/{name}.ys")];
                let made = ["netlists", "stubs"].map(|folder| format!("{folder}/{name}.v"));
                let step = Step {
                    tool: self.tools.yosys(),
                    arguments: &arguments,
                    files,
                    needs: ("stubs", Vec::from_iter(unit.children.keys())),
                    made: &made,
                };
                self.take(outcome, &step, &basis).map(|folder| count(name, folder))
            };
            let made = units.par_iter().with_max_len(1).map(synthesise).collect::<Result<Vec<_>, _>>()?;
            outcome.synthesised.extend(made);
        }
        let time = |(name, script): (&String, &String)| {
            let (path, units) =
                (format!("scripts/{name}.tcl"), outcome.units.0[name].children.keys().chain([name]).collect());
            let (arguments, files) = (["-no_splash", "-exit", &path], Files::from([(path.clone(), script.clone())]));
            let step = Step {
                tool: self.tools.sta(),
                arguments: &arguments,
                files: &files,
                needs: ("netlists", units),
                made: &[],
            };
            self.take(outcome, &step, &(&basis, &outcome.units.0[name].files)).map(|folder| count(name, folder))
        };
        outcome.timed = Vec::from_iter(&scripts).into_par_iter().with_max_len(1).map(time).collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Gives the folder that has the step's log and what it made.
    fn take(&self, outcome: &Outcome, step: &Step, basis: &impl std::fmt::Debug) -> Result<PathBuf, Error> {
        let Step { tool, arguments, files, needs: (kind, needed), made } = step;
        self.tools.cached(tool.key, &(basis, files), self.should_stop, |work, kept| {
            let prepare = || {
                ["netlists", "stubs", "scripts", "library", "parts"]
                    .iter()
                    .try_for_each(|it| fs::create_dir(work.join(it)))?;
                files.iter().chain(&outcome.common).try_for_each(|(name, text)| fs::write(work.join(name), text))?;
                let link = |unit: &&String| {
                    std::os::unix::fs::symlink(
                        outcome.synthesised[*unit].join(kind),
                        work.join(format!("{kind}/{unit}.v")),
                    )
                };
                needed.iter().try_for_each(link)
            };
            prepare().map_err(unwritable(work))?;
            let script = || Place::file(arguments[arguments.len() - 1].as_ref());
            let log = tool.run(work, arguments, self.should_stop).map_err(|error| error.at(script()))?;
            // OpenSTA goes on after an error, and ends well.
            if let Some(line) = log.lines().find(|line| line.starts_with("Error")) {
                return Err(Error::invalid(format!("{} failed: {line}", tool.path.display())).at(script()));
            }
            let keep = |path: &String| {
                fs::copy(work.join(path), kept.join(path.split('/').next().unwrap_or_default())).map(drop)
            };
            made.iter()
                .try_for_each(keep)
                .and_then(|()| fs::write(kept.join(LOG), figures::gist(&log)))
                .map_err(unwritable(kept))
        })
    }
}

/// One run of a tool.
struct Step<'a> {
    tool: Tool<'a>,
    arguments: &'a [&'a str],
    files: &'a Files,
    /// Which of their products it reads, of which units.
    needs: (&'a str, Vec<&'a String>),
    made: &'a [String],
}

impl Outcome<'_> {
    fn write(&self, folder: &Path, synthesis: &Synthesis) -> Result<(), Error> {
        let mut files = self.design.files();
        for (name, unit) in &self.units.0 {
            files.extend(unit.files.clone());
            files.insert(format!("netlists/{name}.v"), files::read_text(&self.synthesised[name].join("netlists"))?);
        }
        files.extend(self.parts.iter().map(|(name, script)| (format!("scripts/{name}.tcl"), script.clone())));
        let names =
            BTreeMap::from_iter(self.design.parts.iter().zip(&self.parts).map(|(part, it)| (&part.module.name, &it.0)));
        let (leaves, parts): (Vec<_>, Vec<_>) = self.units.0.values().partition(|unit| unit.children.is_empty());
        let own = [
            (format!("netlists/{TOP}.sv"), self.design.top.text_as(TOP, &|variant| names[&variant.module].clone())),
            ("units.txt".into(), leaves.iter().chain(&parts).map(|unit| format!("{}\n", unit.name)).collect()),
            ("run.sh".into(), include_str!("../../synthesis/run.sh").into()),
            ("config.mk".into(), include_str!("../../synthesis/config.mk").into()),
            (
                "constraints.sdc".into(),
                include_str!("../../synthesis/constraints.sdc")
                    .replace("@PERIOD@", &format!("{:.1}", synthesis.period + 0.05)),
            ),
            ("synthesis.json".into(), synthesis.to_json()),
        ];
        files.extend(own.into_iter().chain(self.common.clone()));
        write_files(folder, &files)?;
        fs::set_permissions(folder.join("run.sh"), fs::Permissions::from_mode(0o755)).map_err(unwritable(folder))
    }
}
