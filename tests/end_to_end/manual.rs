//! The manual's worked examples. Each `console` block is run, and has to print what it shows. Each line of an
//! `sh tested` block has to succeed. `sh thorough` and `sh slurm` are the same, for runs with their variables set.
//!
//! With `LOOM_UPDATE_MANUAL=1`, the pages are rewritten with what it prints instead.

use std::fs;
use std::path::Path;

use crate::support::{Sandbox, in_project, is_thorough};

/// What it prints, and whether it succeeds.
fn run(sandbox: &Sandbox, line: &str) -> (String, bool) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_loom")).parent().unwrap().display().to_string();
    let mut shell = sandbox.command("bash");
    shell.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    let output = shell.arg("-c").arg(format!("exec 2>&1; {line}")).output().unwrap();
    (
        format!(
            "$ {line}
{}",
            String::from_utf8(output.stdout).unwrap()
        ),
        output.status.success(),
    )
}

fn transcript(sandbox: &Sandbox, block: &str) -> String {
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(|line| run(sandbox, line).0).collect()
}

fn check(page: &str) {
    let (path, sandbox) = (in_project(&format!("docs/{page}")), Sandbox::new());
    for folder in ["examples", "scripts"] {
        std::os::unix::fs::symlink(in_project(folder), sandbox.path(folder)).unwrap();
    }
    let is_run = |kind: &str| match kind {
        "sh thorough" => is_thorough(),
        "sh slurm" => std::env::var_os("LOOM_TEST_SLURM").is_some(),
        _ => kind == "sh tested",
    };
    let written = fs::read_to_string(&path).unwrap();
    let pieces = written.split("```").map(|piece| match piece.split_once('\n') {
        Some(("console", block)) => format!("console\n{}", transcript(&sandbox, block)),
        Some((kind, block)) if is_run(kind) => {
            block.lines().map(|line| run(&sandbox, line)).for_each(|(printed, is_ok)| assert!(is_ok, "{printed}"));
            piece.into()
        }
        Some((language, content)) => {
            language.split_once(" file=").inspect(|(_, name)| sandbox.write(name, content));
            piece.into()
        }
        None => piece.into(),
    });
    let fresh = Vec::from_iter(pieces).join("```");
    if std::env::var_os("LOOM_UPDATE_MANUAL").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    assert!(written.contains("\n$ loom") || written.contains("```sh tested") || written.contains("```sh thorough"));
    written.lines().zip(fresh.lines()).for_each(|(shown, printed)| assert_eq!(shown, printed, "in {page}"));
    assert_eq!(written, fresh);
}

macro_rules! pages {
    ($($name:ident: $page:literal,)*) => {
        $(
            #[test]
            fn $name() {
                check($page);
            }
        )*

        #[test]
        fn no_page_with_an_example_is_left_out() {
            for entry in fs::read_dir(in_project("docs")).unwrap().map(Result::unwrap) {
                let text = fs::read_to_string(entry.path()).unwrap_or_default();
                let has_example = text.contains("```console") || text.contains("```sh tested");
                assert_eq!(has_example, [$($page),*].iter().any(|page| entry.file_name() == *page), "{entry:?}");
            }
        }
    };
}

pages! {
    readme: "../README.md",
    air: "air.md",
    deadlocks: "deadlocks.md",
    diff: "diff.md",
    drivers: "drivers.md",
    explanations: "explanations.md",
    fit: "fit.md",
    packages: "packages.md",
    pragmas: "pragmas.md",
    repair: "repair.md",
    replay: "replay.md",
    rtl: "rtl.md",
    scheduled_arrays: "scheduled-arrays.md",
    sweeps: "sweeps.md",
    synthesis: "synthesis.md",
    systems: "systems.md",
    tile_arrays: "tile-arrays.md",
    tutorial: "tutorial.md",
    view: "view.md",
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let docs = Path::new(&in_project("docs")).to_owned();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    let link = regex_lite::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let pages = fs::read_dir(&docs).unwrap().map(|it| it.unwrap().path()).chain([docs.with_file_name("README.md")]);
    for page in pages.filter(|it| it.is_file()) {
        let prose = String::from_iter(fs::read_to_string(&page).unwrap().split("```").step_by(2));
        for found in link.captures_iter(&prose) {
            let target = if found[1].is_empty() { page.clone() } else { page.parent().unwrap().join(&found[1]) };
            let text = fs::read_to_string(&target).unwrap_or_default();
            let mut headings = text.lines().filter(|it| it.starts_with('#')).map(anchor);
            let has_heading = found.get(2).is_none_or(|wanted| headings.any(|it| it == wanted.as_str()));
            assert!(target.exists() && has_heading, "{}: {}", page.display(), &found[0]);
        }
    }
}
