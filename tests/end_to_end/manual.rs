//! The manual's worked examples. Each `console` block is run, and has to print what it shows.
//!
//! With `LOOM_UPDATE_MANUAL=1`, the pages are rewritten with what it prints instead.

use std::fs;
use std::path::Path;

use crate::support::{Sandbox, in_project};

fn transcript(sandbox: &Sandbox, block: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_loom")).parent().unwrap().display().to_string();
    let run = |line: &str| {
        let mut shell = sandbox.command("bash");
        shell.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
        let output = shell.arg("-c").arg(format!("exec 2>&1; {line}")).output().unwrap();
        format!("$ {line}\n{}", String::from_utf8(output.stdout).unwrap())
    };
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(run).collect()
}

fn check(page: &str) {
    let (path, sandbox) = (in_project(&format!("docs/{page}")), Sandbox::new());
    std::os::unix::fs::symlink(in_project("examples"), sandbox.path("examples")).unwrap();
    let written = fs::read_to_string(&path).unwrap();
    let pieces = written.split("```").map(|piece| match piece.split_once('\n') {
        Some(("console", block)) => format!("console\n{}", transcript(&sandbox, block)),
        Some((language, content)) => {
            language.split_once(" file=").inspect(|(_, name)| sandbox.write(name, content));
            piece.into()
        }
        None => piece.into(),
    });
    let run = Vec::from_iter(pieces).join("```");
    if std::env::var_os("LOOM_UPDATE_MANUAL").is_some() {
        return fs::write(path, run).unwrap();
    }
    assert!(written.contains("\n$ loom"));
    written.lines().zip(run.lines()).for_each(|(shown, printed)| assert_eq!(shown, printed, "in {page}"));
    assert_eq!(written, run);
}

#[test]
fn repair_is_as_shown() {
    check("repair.md");
}

#[test]
fn replay_is_as_shown() {
    check("replay.md");
}

#[test]
fn explanations_are_as_shown() {
    check("explanations.md");
}

#[test]
fn scheduled_arrays_are_as_shown() {
    check("scheduled-arrays.md");
}

#[test]
fn sweeps_are_as_shown() {
    check("sweeps.md");
}

#[test]
fn fitting_is_as_shown() {
    check("fit.md");
}

#[test]
fn pragmas_are_as_shown() {
    check("pragmas.md");
}

#[test]
fn drivers_are_as_shown() {
    check("drivers.md");
}

#[test]
fn systems_are_as_shown() {
    check("systems.md");
}

#[test]
fn packages_are_as_shown() {
    check("packages.md");
}

#[test]
fn tile_arrays_are_as_shown() {
    check("tile-arrays.md");
}

#[test]
fn air_is_as_shown() {
    check("air.md");
}

#[test]
fn the_tutorial_is_as_shown() {
    check("tutorial.md");
}
