//! Building a simulator from SystemVerilog and a harness, once.

use std::fs;
use std::path::PathBuf;

use loom_fabric::Tools;
use loom_fabric::rtl::{Files, TOP, write_files};
use loom_model::Error;

const EXECUTABLE: &str = "simulator";
/// Loops stay loops, and the C++ is optimised lightly: a build is then short enough to wait for.
const FLAGS: &str = "--cc --exe --build --prefix Vtop -fno-expand -Wno-fatal -Wno-lint -Wno-style --x-assign fast --unroll-count 2 \
    --unroll-stmts 200 --output-split 60000 --output-split-cfuncs 500 --timescale 1ns/1ps";
const OPTIMISATION: &str = "OPT_FAST=-O1 OPT_SLOW=-O0 OPT_GLOBAL=-O1";

/// Has each part compiled once for all its instances, which halves the C++. For that it has to stay a module, with the
/// library's inside it, and keep inputs of its own.
pub(super) fn sharing_parts(sources: &Files) -> String {
    const INPUTS: &str = "clear settings_* in*_valid in*_tag in*_data out*_ready out*_room port*_ready port*_reply_*";
    let mut text = String::from("`verilator_config\n");
    for (folder, module) in sources.keys().filter_map(|path| path.strip_suffix(".sv")?.split_once('/')) {
        if folder == "library" {
            text += &format!("inline -module \"{module}\"\n");
        } else if module != TOP {
            text += &format!("no_inline -module \"{module}\"\n");
            text.extend(
                INPUTS.split(' ').map(|input| format!("public_flat_rd -module \"{module}\" -var \"{input}\"\n")),
            );
        }
    }
    text
}

/// `on_build` is told if the cache does not have it.
pub(super) fn build(
    mut files: Files,
    harness: &str,
    flags: &str,
    tools: &Tools,
    (on_build, should_stop): (&dyn Fn(), &dyn Fn() -> bool),
) -> Result<PathBuf, Error> {
    let names = Vec::from_iter(files.keys().cloned().chain(["harness.cpp".into()]));
    files.insert("harness.cpp".into(), harness.into());
    files.insert("common.h".into(), include_str!("../../harness/common.h").into());
    let inputs = (tools.verilator().version()?, FLAGS, OPTIMISATION, flags, &files);
    let folder = tools.cached("verilator", &inputs, should_stop, |work, made| {
        on_build();
        write_files(work, &files)?;
        let jobs = rayon::current_num_threads().to_string();
        let own = ["-o", EXECUTABLE, "-MAKEFLAGS", OPTIMISATION, "--build-jobs", &jobs];
        let arguments = [FLAGS, flags]
            .into_iter()
            .flat_map(str::split_whitespace)
            .chain(own)
            .chain(names.iter().map(String::as_str));
        tools.verilator().run(work, &Vec::from_iter(arguments), should_stop)?;
        let kept = fs::copy(work.join("obj_dir").join(EXECUTABLE), made.join(EXECUTABLE));
        kept.map(drop)
            .map_err(|cause| Error::invalid(format!("the simulator cannot be kept in {}: {cause}", made.display())))
    })?;
    Ok(folder.join(EXECUTABLE))
}
