//! `loom-config.yaml`: what is to be made of loops, by their labels.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use loom_dse::{Choice, Knob};
use loom_frontend::{Lowered, SourceLoop, Wish};
use loom_model::stored::check_version;
use loom_model::{Error, Place, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FILE_NAME: &str = "loom-config.yaml";
const VERSION: u32 = 1;

/// Choices for loops. They replace what pragmas suggest, and never what they forbid.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "loom-config.yaml")]
pub struct LoopChoices {
    #[serde(rename = "version", skip_serializing)]
    #[schemars(!skip_serializing, extend("const" = VERSION))]
    _version: Option<u32>,
    /// By a label, a kernel, or both as `kernel.label`.
    loops: BTreeMap<String, Entry>,
    #[serde(skip)]
    path: PathBuf,
    /// Those of a sweep hold even where they do not fit.
    #[serde(skip)]
    pub(super) are_firm: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    parallel: Option<Factor>,
    unroll: Option<Factor>,
    schedule: Option<Schedule>,
    pub(super) banks: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a factor is a positive number, `auto` or `off`")]
enum Factor {
    Number(NonZeroU32),
    Word(Word),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Word {
    Auto,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Schedule {
    Contiguous,
    Interleaved,
}

/// All that is read of a file of another version.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl LoopChoices {
    pub fn read(path: &Path) -> Result<Self, Error> {
        // The parser's time grows with the square of their depth.
        const MAX_BRACKETS: usize = 10_000;
        let text = files::read_short_text(path)?;
        if text.matches(['[', '{']).count() > MAX_BRACKETS {
            return Err(Error::invalid(format!("the file has over {MAX_BRACKETS} brackets")).at(Place::file(path)));
        }
        if let Ok(Versioned { version }) = serde_norway::from_str(&text) {
            check_version("file", version, VERSION).map_err(|it| it.at(Place::file(path)))?;
        }
        let read: Option<Self> = serde_norway::from_str(&text).map_err(|fault| {
            let (line, column) = fault.location().map_or((0, 0), |at| (at.line() as u32, at.column() as u32));
            let (cause, place) = (fault.to_string(), Place { file: path.into(), line, column });
            Error::invalid(cause.split(" at line ").next().unwrap_or_default()).at(place)
        })?;
        Ok(Self { path: path.into(), ..read.unwrap_or_default() })
    }

    /// The `loom-config.yaml` beside the first source, or else the one in the current folder.
    #[doc(hidden)]
    pub fn find(sources: &[PathBuf]) -> Option<PathBuf> {
        sources
            .first()
            .map(|it| it.with_file_name(FILE_NAME))
            .into_iter()
            .chain([FILE_NAME.into()])
            .find(|it| it.is_file())
    }

    pub(crate) fn with(mut self, choices: &[Choice]) -> Self {
        for Choice { knob, target, value } in choices {
            let (entry, value) = (self.loops.entry(target.clone()).or_default(), NonZeroU32::new(*value));
            match knob {
                Knob::Unroll => entry.unroll = value.map(Factor::Number),
                Knob::Parallel => entry.parallel = value.map(Factor::Number),
                Knob::Banks => entry.banks = value,
            }
        }
        Self { are_firm: !choices.is_empty(), ..self }
    }

    /// The narrowest name wins. A kernel's stands for its outermost loops with `parallel`, and its innermost with `unroll`.
    pub(super) fn of(&self, kernel: &str, it: &SourceLoop) -> Entry {
        let roots = [kernel, kernel.rsplit_once('.').map_or(kernel, |it| it.0)];
        let labelled = it
            .pragmas
            .label
            .iter()
            .flat_map(|label| [format!("{}.{label}", roots[0]), format!("{}.{label}", roots[1]), label.clone()]);
        let whole = roots.iter().filter_map(|&root| self.loops.get(root)).map(|&entry| Entry {
            parallel: entry.parallel.filter(|_| it.is_outermost),
            unroll: entry.unroll.filter(|_| it.is_innermost),
            ..entry
        });
        labelled.filter_map(|name| self.loops.get(&name).copied()).chain(whole).fold(Entry::default(), |a, b| Entry {
            parallel: a.parallel.or(b.parallel),
            unroll: a.unroll.or(b.unroll),
            schedule: a.schedule.or(b.schedule),
            banks: a.banks.or(b.banks),
        })
    }

    /// A warning for each name that none of the kernels has.
    pub(crate) fn strays<'a>(&self, kernels: impl Iterator<Item = &'a Lowered>) -> Vec<Error> {
        let mut known = Vec::new();
        for Lowered { graph, loops, .. } in kernels {
            for kernel in [&*graph.name, graph.name.rsplit_once('.').map_or(&*graph.name, |it| it.0)] {
                let labels = loops.iter().filter_map(|it| it.pragmas.label.clone());
                known.extend(labels.flat_map(|label| [format!("{kernel}.{label}"), label]).chain([kernel.into()]));
            }
        }
        let stray = |name: &String| {
            let error = Error::invalid(format!("no kernel or loop label here is `{name}`")).at(Place::file(&self.path));
            error.expecting(name, known.iter().map(String::as_str))
        };
        self.loops.keys().filter(|name| !known.contains(name)).map(stray).collect()
    }
}

impl Entry {
    /// For workers, and for unrolling.
    pub(super) fn wishes(self) -> [Wish; 2] {
        [self.parallel, self.unroll].map(|factor| match factor {
            None => Wish::Unstated,
            Some(Factor::Number(number)) => Wish::Factor(number.get()),
            Some(Factor::Word(Word::Auto)) => Wish::Auto,
            Some(Factor::Word(Word::Off)) => Wish::Forbidden,
        })
    }

    pub(super) fn is_interleaved(self) -> Option<bool> {
        self.schedule.map(|it| it == Schedule::Interleaved)
    }
}
