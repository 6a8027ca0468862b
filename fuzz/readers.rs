//! Each reader, with what a command goes on to do with what it accepts. The tests give them `fuzz/found` too.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use loom_fabric::mlir::{Form, print_mlir, read_mlir};
use loom_frontend::tiles::read_routings;
use loom_frontend::{BareFormat, read_bare_graph};
use loom_model::{Artifact, ConstraintSet, Elastic};
use loom_syntax::affine::Affine;
use loom_syntax::embedded::{Target, rewrite};

pub(crate) type Reader = fn(&str);

pub(crate) fn named(name: &str) -> Option<Reader> {
    Some(match name {
        "dot" => |text| bare_graph(text, BareFormat::Dot),
        "morpher" => |text| bare_graph(text, BareFormat::Morpher),
        "edges" => |text| bare_graph(text, BareFormat::Edges),
        "fabric" => fabric,
        "tiles" => tiles,
        "kernel" => |text| in_a_file(text, |path| drop(loom_frontend::read_mlir(path, None))),
        "template" => template,
        "constraints" => constraints,
        "plan" => |text| in_a_file(text, |path| drop(loom_dse::Plan::read(path))),
        "mapping" | "certificate" => artifact,
        _ => return None,
    })
}

fn in_a_file(text: &str, read: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    let [path, workload]: [PathBuf; 2] = ["input", "twice.c"].map(|name| folder.path().join(name));
    std::fs::write(&path, text).and_then(|()| std::fs::write(workload, "")).unwrap();
    read(&path);
}

fn bare_graph(text: &str, format: BareFormat) {
    in_a_file(text, |path| drop(read_bare_graph(path, format)));
}

fn fabric(text: &str) {
    let Ok(fabric) = read_mlir("f.mlir".as_ref(), text) else { return };
    for form in [Form::Custom, Form::Generic] {
        assert_eq!(read_mlir("f.mlir".as_ref(), &print_mlir(&fabric, form)).as_ref(), Ok(&fabric));
    }
}

fn tiles(text: &str) {
    for target in [Target::Custom, Target::Generic, Target::Mlir] {
        rewrite(text, target).ok();
    }
    read_routings("t.mlir".as_ref(), text).ok();
    for (start, _) in text.match_indices("affine_").take(4) {
        Affine::parse(text[start..].lines().next().unwrap_or_default()).map(|it| it.apply(&[3, -7, 0])).ok();
    }
}

fn template(text: &str) {
    // With a dot it may name a file.
    if !text.contains('.') {
        loom_fabric::read_whole(text).ok();
    }
}

fn constraints(text: &str) {
    const STORED: [&str; 3] = [
        include_str!("../tests/stored/elastic.json"),
        include_str!("../tests/stored/scheduled.json"),
        include_str!("../tests/stored/tiles.json"),
    ];
    static SUBJECTS: LazyLock<[Artifact; 3]> =
        LazyLock::new(|| STORED.map(|text| Artifact::parse("m.json".as_ref(), text).unwrap()));
    let Ok(set) = ConstraintSet::parse("k.toml".as_ref(), text) else { return };
    for (graph, fabric) in SUBJECTS.iter().map(Artifact::subject) {
        Elastic::new(graph, fabric).constrained(&set, &[]).ok();
    }
}

fn artifact(text: &str) {
    match Artifact::parse("a.json".as_ref(), text) {
        Ok(Artifact::Mapping(mapping)) if mapping.violations().is_empty() => {
            _ = (mapping.identity(), mapping.to_json())
        }
        Ok(Artifact::Certificate(certificate)) => drop(certificate.check()),
        _ => {}
    }
}
