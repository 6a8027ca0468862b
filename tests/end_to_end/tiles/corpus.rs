//! These run where `LOOM_CORPUS` names the corpus folder.

use std::path::{Path, PathBuf};

use crate::support::{Sandbox, in_project};

fn corpus() -> Option<PathBuf> {
    let folder = std::env::var_os("LOOM_CORPUS").map(|it| PathBuf::from(it).canonicalize().unwrap());
    folder.is_none().then(|| eprintln!("skipped: LOOM_CORPUS is not set"));
    folder
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|it| it == "mlir")).collect()
}

#[test]
fn the_routing_tests_of_mlir_aie_take_no_more_links_than_there() {
    let Some(folder) = corpus().map(|it| it.join("aie-routing")) else { return };
    let (sandbox, sources) = (Sandbox::new(), std::fs::read_to_string(folder.join("SOURCES.md")).unwrap());
    let rows = Vec::from_iter(sources.lines().filter(|it| it.starts_with("| `")));
    assert_eq!(rows.len(), files_in(&folder).len());
    for row in rows {
        let cells = Vec::from_iter(row.split('|').map(|it| it.trim_matches([' ', '`'])));
        let file = folder.join(cells[1].rsplit('/').next().unwrap());
        let ran = sandbox.loom(&["map", file.to_str().unwrap(), "-o", "routed.mlir"]);
        if cells[1].ends_with("source_count.mlir") {
            ran.expect(2, "invalid").saying("aie.packet_source");
            continue;
        }
        let links = ran.expect(0, "ok").report["links"].as_u64().unwrap();
        assert_eq!(sandbox.ok(&["verify", "routed.mlir"]).report["links"], links, "{row}");
        assert!(links <= cells[5].parse().unwrap_or(u64::MAX), "{links} links: {row}");
    }
}

#[test]
fn air_and_layout_files_round_trip_or_are_rejected() {
    let Some(corpus) = corpus() else { return };
    let sandbox = Sandbox::new();
    for path in ["air", "layout"].into_iter().flat_map(|it| files_in(&corpus.join(it))) {
        let (file, name) = (path.to_str().unwrap(), path.file_name().unwrap().to_str().unwrap());
        let text = std::fs::read_to_string(&path).unwrap();
        let flags = if text.contains("split-input-file") { "--split-input-file" } else { "" };
        if name.starts_with("error-") || name.contains("invalid") {
            assert_eq!(sandbox.opt(&[file]).code, 2, "{file}");
            continue;
        }
        let printed = sandbox.transform(file, flags, "once.mlir");
        assert_eq!(sandbox.transform("once.mlir", flags, "twice.mlir"), printed, "{file}");
        sandbox.transform(file, &format!("{flags} --mlir-print-op-generic"), "generic.mlir");
        assert_eq!(sandbox.transform("generic.mlir", flags, "back.mlir"), printed, "{file}");
        for op in ["air.channel.put", "air.herd ", "air.dma_memcpy_nd", "layout.route", "spatial.node @"] {
            let lines = text.lines().map(|it| it.split("//").next().unwrap());
            assert_eq!(lines.map(|it| it.matches(op).count()).sum::<usize>(), printed.matches(op).count(), "{file}");
        }
    }
}

#[test]
fn their_run_lines_run() {
    let Some(corpus) = corpus() else { return };
    let [air, layout] = ["air", "layout"].map(|it| corpus.join(it).display().to_string());
    let (script, tool) = (in_project("scripts/air/run_lines.py"), env!("CARGO_BIN_EXE_loom-opt"));
    Sandbox::new().tool("python3", &[&script, "--tool", tool, "--least", "98", &air, &layout]);
}
