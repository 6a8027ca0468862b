//! Tile arrays: routing, layouts, AIR programs and their passes.

mod air;
mod corpus;
mod layouts;
mod passes;
mod routing;

use serde_json::Value;

use crate::support::{Ran, Sandbox, in_project};

fn program(name: &str) -> String {
    in_project(&format!("examples/{name}.mlir"))
}

impl Sandbox {
    /// `loom-opt`, which writes no report.
    fn opt(&self, arguments: &[&str]) -> Ran {
        let output = self.command(env!("CARGO_BIN_EXE_loom-opt")).args(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Ran { code: output.status.code().unwrap(), stdout, stderr, report: Value::Null }
    }

    /// Writes `output`, and gives its text.
    fn transform(&self, input: &str, passes: &str, output: &str) -> String {
        let ran = self.opt(&Vec::from_iter([input, "-o", output].into_iter().chain(passes.split_whitespace())));
        assert_eq!(ran.code, 0, "{passes} on {input}: {}", ran.stderr);
        self.read(output)
    }

    /// The arguments as a run leaves them.
    fn interpreted(&self, file: &str, flags: &[&str]) -> Vec<Vec<f64>> {
        self.ok(&[&["interpret", file, "-o", "out.json"], flags].concat());
        serde_json::from_value(self.json("out.json")["arguments"].take()).unwrap()
    }
}
