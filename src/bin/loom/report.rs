//! The JSON report: a command's outcome and figures, and what is needed to reproduce them.

use std::path::Path;
use std::thread::JoinHandle;
use std::time::Instant;

use loom::{Error, Identity, Outcome};
use loom_model::files;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::arguments::Arguments;

type Versions = Vec<(&'static str, Option<String>)>;

pub(crate) struct Report {
    figures: Map<String, Value>,
    config: Value,
    inputs: Vec<Value>,
    started: Instant,
    /// Asking the tools takes a while, so it goes on beside the command.
    versions: Option<JoinHandle<Versions>>,
}

impl Report {
    pub(crate) fn new() -> Self {
        Self { figures: Map::new(), config: Value::Null, inputs: Vec::new(), started: Instant::now(), versions: None }
    }

    pub(crate) fn set(&mut self, key: &str, value: impl Serialize) {
        self.figures.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
    }

    /// Each field of a struct, under its own name.
    pub(crate) fn set_each(&mut self, fields: impl Serialize) {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.figures.extend(fields);
        }
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.figures.contains_key(key)
    }

    pub(crate) fn number(&self, key: &str) -> Option<f64> {
        self.figures.get(key)?.as_f64()
    }

    /// Since the command began.
    pub(crate) fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// Comes before the command, which may replace one of its inputs.
    pub(crate) fn record_arguments(&mut self, arguments: &Arguments) {
        self.versions = Some(std::thread::spawn(loom::versions));
        self.config = serde_json::to_value(&arguments.command).unwrap_or_default();
        // Given mappings bring their own fabrics.
        let given = [&self.config["mappings"][0], &self.config["mapping"], &self.config["from"]];
        let fabric = given.iter().all(|it| it.is_null()).then_some("default");
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        for (key, default) in [("fabric", json!(fabric)), ("threads", json!(threads))] {
            if let Some(unset @ Value::Null) = self.config.get_mut(key) {
                *unset = default;
            }
        }
        arguments.inputs().into_iter().for_each(|path| self.record_input(path));
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.versions.is_some()
    }

    pub(crate) fn record_input(&mut self, path: &Path) {
        // A pipe can be read only once, and that read is the command's.
        let content = path.is_file().then(|| files::read_bytes(path).ok()).flatten();
        self.inputs.push(json!({"path": path.to_string_lossy(), "hash": content.map(|it| Identity::of_bytes(&it))}));
    }

    pub(crate) fn write(self, path: &Path, outcome: Outcome, message: &str) -> Result<(), Error> {
        let mut report = Map::from_iter([("outcome".into(), json!(outcome)), ("message".into(), json!(message))]);
        report.extend(self.figures);
        report.insert("seconds".into(), json!(self.started.elapsed().as_secs_f64()));
        let versions = self.versions.and_then(|asking| asking.join().ok()).unwrap_or_else(loom::versions);
        report.insert("versions".into(), Value::from_iter(versions));
        report.insert("config".into(), self.config);
        report.insert("inputs".into(), self.inputs.into());
        files::write_atomically(path, &format!("{:#}\n", Value::Object(report)))
    }
}
