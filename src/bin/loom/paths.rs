//! Which files a command reads and writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use loom_model::files::{has_extension, is_stream};

use crate::arguments::{Arguments, Command, Fit, Map, Repair, Search, Source};

/// A report is owed even for a command line that does not parse, so long as it replaces nothing but a report.
pub(crate) fn report_path_in_spite_of_errors() -> Option<PathBuf> {
    let words =
        Vec::from_iter(std::env::args_os().map_while(|word| word.into_string().ok().filter(|word| word != "--")));
    let separate = words.windows(2).find(|pair| pair[0] == "--report").map(|pair| pair[1].as_str());
    let path = separate.or_else(|| words.iter().find_map(|word| word.strip_prefix("--report=")))?;
    let path = Path::new(path);
    let is_report = || {
        let content: serde_json::Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        content.get("outcome").and(content.get("versions")).map(drop)
    };
    (!path.exists() || path.is_file() && is_report().is_some()).then(|| path.into())
}

/// What a command leaves beside its output, or in its place.
#[derive(Clone, Copy)]
pub(crate) enum Neighbour {
    Incomplete,
    Partial,
    WaysOut,
    IncompleteFabric,
    Mappings,
}

impl Neighbour {
    /// A device or a pipe has none.
    pub(crate) fn of(self, output: &Path) -> Option<PathBuf> {
        let extension = match self {
            Self::Incomplete => "incomplete.json",
            Self::Partial => "partial.json",
            Self::WaysOut => "ways-out",
            Self::IncompleteFabric => "incomplete.mlir",
            Self::Mappings => "mappings",
        };
        (!is_stream(output)).then(|| output.with_extension(extension))
    }
}

/// Where the mapping of a tile program's part goes, counting from 1.
pub(crate) fn numbered(output: &Path, part: usize) -> PathBuf {
    match part == 1 || is_stream(output) {
        true => output.into(),
        false => output.with_extension(format!("{part}.json")),
    }
}

pub(crate) fn is_json(path: &Path) -> bool {
    has_extension(path, "json")
}

pub(crate) fn is_mlir(path: &Path) -> bool {
    has_extension(path, "mlir")
}

impl Command {
    /// The package that a search begins from, if its output is to be one too.
    pub(crate) fn package(&self) -> Option<&Path> {
        let (input, output) = match self {
            Self::Map(map) | Self::Replay { map, .. } => (map.inputs.first()?, map.output.as_ref()?),
            Self::Repair(repair) => (&repair.mapping, repair.output.as_ref()?),
            _ => return None,
        };
        let is_for_a_file = is_json(output) || is_stream(output) && !output.is_dir();
        (loom::system::is_package(input) && !is_for_a_file).then_some(input)
    }

    fn source(&self) -> Option<&Source> {
        match self {
            Self::Run(run) => Some(&run.source),
            Self::Compile(compile) => Some(&compile.source),
            Self::Map(map) | Self::Replay { map, .. } => Some(&map.source),
            Self::Repair(repair) => Some(&repair.source),
            Self::Fit(fit) => Some(&fit.source),
            _ => None,
        }
    }

    fn search(&self) -> Option<&Search> {
        match self {
            Self::Run(run) => Some(&run.search),
            Self::Map(map) | Self::Replay { map, .. } => Some(&map.search),
            Self::Repair(repair) => Some(&repair.search),
            _ => None,
        }
    }
}

impl Arguments {
    /// The files that the command reads.
    pub(crate) fn inputs(&self) -> Vec<&Path> {
        let (files, fabric) = match &self.command {
            Command::Run(it) => {
                (it.sources.iter().chain(&it.mappings).chain(&it.local_config).collect(), it.search.fabric.as_ref())
            }
            Command::Compile(compile) => (compile.sources.iter().collect(), compile.fabric.as_ref()),
            Command::Map(map) => (map.inputs.iter().chain(&map.from).collect(), map.search.fabric.as_ref()),
            Command::Replay { set, map } => {
                ([set].into_iter().chain(&map.inputs).chain(&map.from).collect(), map.search.fabric.as_ref())
            }
            Command::Repair(it) => ([&it.mapping].into_iter().chain(&it.inputs).collect(), it.search.fabric.as_ref()),
            Command::Constraints(it) => (vec![&it.mapping], None),
            Command::Interpret(it) => ([&it.file].into_iter().chain(&it.data).collect(), None),
            Command::Verify { file, constraints } => ([file].into_iter().chain(constraints).collect(), None),
            Command::Fabric(it) => (vec![], Some(&it.fabric)),
            Command::Rtl(it) => (vec![], Some(&it.fabric)),
            Command::Synth(it) => {
                (it.liberty.iter().chain(&it.costs).chain(&it.local_config).collect(), Some(&it.fabric))
            }
            Command::Image(it) => (vec![&it.file], it.decode.as_ref()),
            Command::View(it) => (it.before.iter().collect(), Some(&it.file)),
            Command::Diff { a, b } => {
                return [a, b].map(Path::new).into_iter().filter(|it| it.extension().is_some()).collect();
            }
            Command::Fit(it) => (it.inputs.iter().chain(&it.constraints).chain(&it.costs).collect(), Some(&it.fabric)),
            Command::Sweep(it) => ([&it.plan].into_iter().chain(&it.local_config).collect(), None),
            Command::SystemRun(it) => (it.local_config.iter().collect(), None),
            Command::Capture(it) => return vec![it.program[0].as_ref()],
            Command::Doctor | Command::Generate { .. } | Command::Work(_) => (vec![], None),
        };
        let fabric = fabric.map(Path::new).filter(|path| path.extension().is_some());
        files
            .into_iter()
            .chain(self.command.search().and_then(|it| it.constraints.as_ref()))
            .chain(self.command.source().and_then(|it| it.loop_config.as_ref()))
            .map(PathBuf::as_path)
            .chain(fabric)
            .collect()
    }

    /// How many parts a program has is not known yet. These are the ones that might be where the certificate or the report is.
    fn later_parts(&self, output: &Path) -> BTreeSet<PathBuf> {
        let may_have_parts = !is_mlir(output) && self.inputs().into_iter().any(is_mlir);
        let others = self.certificate().into_iter().chain(&self.report);
        let parts = others.filter_map(|path| Path::new(path.file_stem()?).extension()?.to_str()?.parse().ok());
        parts.filter(|&part| part > 1 && may_have_parts).map(|part| numbered(output, part)).collect()
    }

    /// The files that the command may write, but for a search's certificate and the report.
    pub(crate) fn outputs(&self) -> Vec<Option<PathBuf>> {
        match &self.command {
            Command::Run(run) => vec![run.trace.clone(), run.learned.clone()],
            Command::Compile(compile) => vec![compile.output.clone()],
            Command::Map(Map { output, .. })
            | Command::Replay { map: Map { output, .. }, .. }
            | Command::Repair(Repair { output, .. }) => {
                let beside = |neighbour: Neighbour| output.as_ref().and_then(|output| neighbour.of(output));
                let own = [output.clone(), beside(Neighbour::Incomplete), beside(Neighbour::Partial)];
                own.into_iter().chain(output.iter().flat_map(|it| self.later_parts(it)).map(Some)).collect()
            }
            Command::Constraints(it) => vec![it.output.clone()],
            Command::Interpret(it) => vec![it.output.clone()],
            Command::Fabric(it) => vec![it.output.clone()],
            Command::Image(it) => vec![it.output.clone()],
            Command::View(it) => vec![it.output.clone()],
            Command::Fit(Fit { output, certificate, .. }) => {
                let beside = |neighbour: Neighbour| output.as_ref().and_then(|output| neighbour.of(output));
                vec![output.clone(), beside(Neighbour::IncompleteFabric), certificate.clone()]
            }
            Command::Verify { .. }
            | Command::Diff { .. }
            | Command::Doctor
            | Command::Generate { .. }
            | Command::Capture(_)
            | Command::SystemRun(_)
            | Command::Rtl(_)
            | Command::Synth(_)
            | Command::Sweep(_)
            | Command::Work(_) => {
                vec![]
            }
        }
    }

    pub(crate) fn certificate(&self) -> Option<&PathBuf> {
        self.command.search()?.certificate.as_ref()
    }

    /// The packages and captures that the command reads, and the folder that it fills.
    pub(crate) fn folders(&self) -> Vec<&Path> {
        let own = match &self.command {
            Command::Rtl(it) => Some(&it.output),
            Command::Synth(it) => it.output.as_ref(),
            Command::Sweep(it) => it.output.as_ref(),
            Command::Capture(it) => Some(&it.output),
            Command::SystemRun(it) => Some(&it.package),
            _ => None,
        };
        self.inputs().into_iter().chain(own.map(PathBuf::as_path)).filter(|it| it.is_dir()).collect()
    }
}
