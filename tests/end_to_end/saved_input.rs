//! Files as editors save them give the result of clean ones.

use crate::support::{Sandbox, in_project};

const FOLDER: &str = "my größe";

fn savings(text: &str, comment: Option<&str>) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let commented = comment.map_or(text.into(), |sign| text.replace('\n', &format!(" {sign} größe\n")));
    vec![windows.into(), utf16, commented.replace("\n  ", "\n\t").trim_end().into()]
}

#[test]
fn each_format_gives_the_same_bytes() {
    let sandbox = Sandbox::with_samples();
    sandbox.tool("cp", &[&in_project("examples/tiles/flows.mlir"), &in_project("examples/air/axpy.mlir"), "."]);
    sandbox.write("g.dot", "digraph {\n  größe [opcode=load]\n  größe -> b -> 数\n}\n");
    sandbox.write(
        "g.xml",
        "<DFG>\n  <Node idx=\"1\"><OP>LOAD</OP>\n<Output idx=\"2\"/></Node>\n<Node idx=\"2\"/>\n</DFG>\n",
    );
    sandbox.write("g.edges", "0 1 0 1\n  1 2 0 1\n");
    std::fs::create_dir(sandbox.path(FOLDER)).unwrap();
    let cases = [
        ("g.dot", Some("//"), "map @ --fabric hycube:2x2"),
        ("g.xml", None, "map @ --fabric hycube:2x2"),
        ("g.edges", Some("#"), "map @ --fabric grid:2x2"),
        ("graph.mlir", Some("//"), "map @ --fabric fabric.mlir"),
        ("fabric.mlir", Some("//"), "map graph.mlir --fabric @"),
        ("constraints.toml", Some("#"), "replay @ graph.mlir --fabric fabric.mlir"),
        ("layout.mlir", Some("//"), "replay @ graph.mlir --fabric fabric.mlir"),
        ("elastic.json", None, "repair @"),
        ("image.json", None, "image @ --decode fabric.mlir"),
        ("flows.mlir", Some("//"), "map @"),
        ("axpy.mlir", Some("//"), "map @"),
    ];
    for (file, comment, line) in cases {
        let result = |path: &str| {
            let words = line.split(' ').map(|word| if word == "@" { path } else { word });
            sandbox.ok(&Vec::from_iter(words.chain(["-o", "out.json"])));
            sandbox.read("out.json")
        };
        let (clean, path) = (result(file), format!("{FOLDER}/{file}"));
        for (number, bytes) in savings(&sandbox.read(file), comment).into_iter().enumerate() {
            sandbox.write(&path, bytes);
            assert!(result(&path) == clean, "{file}, saving {number}");
        }
    }
}

#[test]
fn the_case_of_a_bare_graphs_opcodes_makes_no_difference() {
    let decisions = |load: &str, add: &str, selected: &str| {
        let body = format!("node [opcode={load}] a b c d e; node [opcode={add}] {{ a b c }} -> f");
        let sandbox = Sandbox::with("g.dot", format!("digraph {{ {body} }}"));
        sandbox.write("k.toml", format!("[[place]]\nop = {{ opcode = '{selected}' }}\non = 'pe[1,1]'\n"));
        sandbox.ok(&["map", "g.dot", "--fabric", "hycube:3x3", "--constraints", "k.toml", "-o", "m.json"]);
        ["placement", "schedule", "routes"].map(|key| sandbox.json("m.json")[key].clone())
    };
    let clean = decisions("load", "add", "add");
    assert_eq!(decisions("LOAD", "ADD", "add"), clean);
    assert_eq!(decisions("Load", "add", "ADD"), clean);
}
