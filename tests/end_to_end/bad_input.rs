//! What Loom says of bad input, and that it leaves earlier outputs alone.

use crate::support::{Sandbox, in_project};

/// The exit code and message of `loom map`, which must not touch its output.
fn refusal(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.write("out.json", "earlier");
    let ran = sandbox.loom(&[&["map", "-o", "out.json"], arguments].concat());
    assert_eq!(sandbox.read("out.json"), "earlier");
    format!("$ {}\n{}exit {}, {}\n\n", arguments.join(" "), ran.stderr, ran.code, ran.report["outcome"])
}

#[test]
fn bad_files_are_refused_with_place_and_cause() {
    let graph = |body: &str| {
        format!("\"dataflow.graph\"() ({{\n  %s = \"dataflow.start\"() : () -> none\n{body}\n}}) : () -> ()")
    };
    let files: Vec<(&str, Vec<u8>)> = vec![
        ("syntax.c", "int f(void) {\n  return missing;\n}\nint g = ;".into()),
        ("header.c", "#include \"absent.h\"".into()),
        ("plain.c", "int main(void) { return 0; }".into()),
        ("two.c", "#include <loom/loom.h>\nLOOM_ACCEL() void a(void) {}\nLOOM_ACCEL(\"c\") void b(void) {}".into()),
        ("broken.ll", "define i32 @f() {\n  ret i64 0\n}".into()),
        ("empty.dot", "".into()),
        ("no_nodes.dot", "digraph {}".into()),
        ("truncated.dot", "digraph {\n  a -> b [label=".into()),
        ("string.dot", "digraph {\n  \"a -> b\n}".into()),
        ("undirected.dot", "graph { a -- b }".into()),
        ("deep.dot", format!("digraph {}", "{".repeat(300)).into()),
        ("latin1.dot", b"digraph {\n  gr\xf6\xdfe\n}".into()),
        ("truncated.xml", "<DFG>\n<Node idx=\"1\"><OP>ADD</OP></Node>\n".into()),
        ("dangling.xml", "<DFG>\n<Node idx=\"1\"><Output idx=\"2\"/></Node></DFG>".into()),
        ("short.edges", "0 1 0 1\n1 2 0".into()),
        ("word.edges", "0 1 far 1".into()),
        ("truncated.json", "{\n  \"format\": \"loom.mapping\",\n  \"vers".into()),
        ("newer.json", r#"{"format": "loom.mapping", "version": 2}"#.into()),
        ("other.json", "[1, 2]".into()),
        ("repeated.json", r#"{"format": "loom.mapping", "version": 1, "placement": {"a": "x", "a": "y"}}"#.into()),
        ("slip.json", r#"{"format": "loom.mapping", "version": 1, "bufferd": []}"#.into()),
        ("truncated.mlir", "func.func @f(%a: i32) {\n  %b = arith.addi %a,".into()),
        ("unknown_op.mlir", graph("  \"dataflow.fadd.i32\"() : () -> ()").into()),
        ("operands.mlir", graph("  \"dataflow.finish.i32\"(%s, %s) : (none, none) -> ()").into()),
        ("cycle.mlir", graph("  %t = \"dataflow.sync\"(%s, %t) : (none, none) -> none\n  \"dataflow.finish.none\"(%t, %t) : (none, none) -> ()").into()),
        ("tensor.mlir", "func.func @f(%a: tensor<4xi32>) {\n  return\n}".into()),
        ("notes.txt", "".into()),
    ];
    let sandbox = Sandbox::new();
    let refusals = files.iter().map(|(name, content)| {
        sandbox.write(name, content);
        refusal(&sandbox, &[name])
    });
    insta::assert_snapshot!(String::from_iter(refusals) + &refusal(&sandbox, &["absent.c"]));
}

#[test]
fn bad_options_are_refused_with_the_choices() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let fabrics = [
        "mesh:4x4,lane=2",
        "grid:4x4,colour=2",
        "mesh:4x4,lanes=0",
        "grid:4x4,lanes=1,lanes=2",
        "mesh:4x4,topology=tours",
        "mesh:4x4,lanes=2,tagged_lanes=3",
        "grid:4",
        "grid:999x999",
        "defualt",
        "hycube:4x4,hops=0",
    ];
    let options =
        fabrics.map(|fabric| ["--fabric", fabric]).into_iter().chain([["--effort", "some"], ["--threads", "0"]]);
    insta::assert_snapshot!(String::from_iter(options.map(|[flag, value]| refusal(&sandbox, &["g.dot", flag, value]))));
}

#[test]
fn an_output_never_replaces_an_input() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    sandbox.loom(&["map", "g.dot", "-o", "./g.dot"]).expect(2, "invalid").saying("would overwrite");
    sandbox
        .loom(&["map", "g.dot", "-o", "m.json", "--certificate", "m.json"])
        .expect(2, "invalid")
        .saying("would overwrite");
    sandbox.loom(&["map", "g.dot", "-o", "absent/m.json"]).expect(2, "invalid").saying("its folder does not exist");
    sandbox.write("c.yaml", "");
    sandbox
        .loom(&["map", "g.dot", "--loop-config", "c.yaml", "-o", "c.yaml"])
        .expect(2, "invalid")
        .saying("would overwrite");
    assert_eq!(sandbox.read("g.dot"), "digraph { a -> b }");

    sandbox.ok(&["map", "g.dot", "-o", "m.json"]);
    let clashes: [&[&str]; 3] = [
        &["verify", "--report", "m.json"],
        &["verify", "m.json", "--report", "./m.json"],
        &["map", "g.dot", "-o", "n.json", "--report", "n.incomplete.json"],
    ];
    for arguments in clashes {
        let output = sandbox.command(env!("CARGO_BIN_EXE_loom")).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments:?}");
    }
    sandbox.ok(&["verify", "m.json"]);
}

/// Each number of a stored mapping is made huge in turn.
#[test]
fn a_damaged_graph_or_fabric_is_refused_without_a_panic() {
    let options = loom::Options::default();
    let graph = loom::read_graph(&[in_project("examples/dot_product.c").into()], &options, &loom::Silent).unwrap();
    let fabric = loom::read_fabric("mesh:2x1,control_pes=1,memory_ports=2,specials=0").unwrap();
    let text = loom::map(&graph, &fabric, &options.search, &loom::Silent).mapping(&graph, &fabric).unwrap().to_json();
    let mut refused = 0;
    // The units' many widths are all alike, so a sample of those will do.
    let in_units = |at: usize| text[text[..at].rfind('\n').unwrap()..].split('\n').nth(1).unwrap().contains("units");
    for (at, digit) in text.match_indices(|c: char| c.is_ascii_digit()).filter(|&(at, _)| at % 23 == 0 || !in_units(at))
    {
        for replacement in ["0", "7", "200", "4294967295"].into_iter().filter(|&it| it != digit) {
            match loom::Artifact::parse("m.json".as_ref(), &format!("{}{replacement}{}", &text[..at], &text[at + 1..]))
            {
                Ok(loom::Artifact::Mapping(it)) if it.violations().is_empty() => {
                    assert!(loom::Intervals::of(&it).ii >= 1.0 && loom_simulation::Engine::cgra(&it).is_ok())
                }
                _ => refused += 1,
            }
        }
    }
    assert!(refused > 500);
}

#[test]
fn pragmas_check_their_arguments() {
    let cases = [
        ("c", "LOOM_PARALLEL(0)", "positive degree"),
        ("c", "LOOM_PARALLEL(2, diagonal)", "diagonal"),
        ("c", "LOOM_UNROLL(-1)", "positive factor"),
        ("c", "LOOM_TRIPCOUNT_RANGE(9, 3)", "exceeds the greatest"),
        ("c", "LOOM_TRIPCOUNT(n)", "constant"),
        ("cpp", "LOOM_TRIPCOUNT(max = 3, min = 9);", "exceeds the greatest"),
    ];
    for (extension, pragma, cause) in cases {
        let name = format!("p.{extension}");
        let sandbox = Sandbox::with(
            &name,
            format!("#include <loom/loom.h>\nLOOM_ACCEL() void f(int n) {{\n{pragma} while (n--) {{}} }}"),
        );
        sandbox.loom(&["compile", &name]).expect(2, "invalid").saying(&format!("{name}:3:")).saying(cause);
    }
}
