//! Tile arrays: the routing tests of mlir-aie beside its own figures, and the AIR examples.

use std::fs;
use std::path::Path;

use crate::loom;

const PROGRAMS: [(&str, &str); 9] = [
    ("copy", "npu1_1col"),
    ("rows", "npu1_1col"),
    ("product", "npu1_1col"),
    ("axpy", "npu1_1col"),
    ("convolution", "npu1"),
    ("gemm_4x4", "npu1"),
    ("gemm_8x8", "xcvc1902"),
    ("gemm_8x8", "xcve2802"),
    ("gemm_512", "npu1"),
];

pub(crate) fn print(corpus: Option<&Path>, scratch: &Path) {
    corpus.inspect(|corpus| print_routings(&corpus.join("aie-routing"), scratch));
    println!(
        "\n| Program | Device | Outcome | Links | Shared channels | Map (s) | Interpret (s) |\n|---|---|---|---|---|---|---|"
    );
    for (name, device) in PROGRAMS {
        let file = format!("examples/air/{name}.mlir");
        let (report, seconds, _) = loom(&["map", &file, "--fabric", device], scratch);
        let shared = report["shared_channels"].as_object().map_or(0, serde_json::Map::len);
        let (outcome, links, run) = (&report["outcome"], &report["links"], loom(&["interpret", &file], scratch).1);
        println!("| {name} | {device} | {outcome} | {links} | {shared} | {seconds:.2} | {run:.2} |");
    }
}

fn print_routings(folder: &Path, scratch: &Path) {
    println!("\n| File | Outcome | Links | mlir-aie's | Progress | Seconds |\n|---|---|---|---|---|---|");
    let sources = fs::read_to_string(folder.join("SOURCES.md")).expect("the corpus lists its files");
    for row in sources.lines().filter(|it| it.starts_with("| `")) {
        let cells = Vec::from_iter(row.split('|').map(|it| it.trim_matches([' ', '`'])));
        let name = cells[1].rsplit('/').next().unwrap_or_default();
        let (report, seconds, _) = loom(&["map", &folder.join(name).to_string_lossy()], scratch);
        let [outcome, links, progress] = ["outcome", "links", "progress"].map(|key| &report[key]);
        println!("| {name} | {outcome} | {links} | {} | {progress} | {seconds:.2} |", cells[5]);
    }
}
