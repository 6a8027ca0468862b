//! Input beyond docs/limits.md is refused, within a gigabyte of memory.

use std::fs::File;

use crate::support::Sandbox;

#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, cause: &str) {
    let mut command = sandbox.command("prlimit");
    command.args(["--data=1000000000", env!("CARGO_BIN_EXE_loom")]).env("RAYON_NUM_THREADS", "2");
    let output = command.args(line.split(' ')).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(2 | 5)) && stderr.contains(cause),
        "{line}: {}: {stderr:.400}",
        output.status
    );
}

#[test]
fn files_that_are_too_large_or_have_no_end() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let lines = [
        ("dot", "map @"),
        ("xml", "map @"),
        ("edges", "map @"),
        ("mlir", "map @"),
        ("mlir", "fabric @"),
        ("mlir", "opt @"),
        ("json", "verify @"),
        ("toml", "map g.dot --constraints @"),
        ("toml", "sweep @ -o out"),
        ("yaml", "map g.dot --loop-config @"),
    ];
    for (extension, line) in lines {
        let [large, endless] = ["large", "endless"].map(|stem| format!("{stem}.{extension}"));
        File::create(sandbox.path(&large)).unwrap().set_len(1 << 33).unwrap();
        std::os::unix::fs::symlink("/dev/zero", sandbox.path(&endless)).ok();
        for file in [large, endless] {
            assert_refused(&sandbox, &line.replace('@', &file), " MiB");
        }
    }
}

#[test]
fn deep_nesting() {
    let deep = |before: &str, open: &str| format!("{before}{}", open.repeat(100_000));
    let cases = [
        ("map x.dot", deep("digraph ", "{"), "nested over 64"),
        ("map x.mlir", deep("func.func @f() {", "scf.execute_region {"), "nested over"),
        ("map x.mlir", deep("func.func @f(%a: ", "tuple<"), "nested over"),
        ("opt x.mlir", deep("#a = ", "["), "nested over"),
        ("opt x.mlir", deep("#a = affine_map<(d) -> (", "- "), "over 512 operators"),
        ("compile x.mlir", deep("#a = affine_map<(d) -> (", "d + "), "over 512 operators"),
        ("compile x.mlir", (0..20_000).map(|it| format!("#a{} = [#a{it}]\n", it + 1)).collect(), "nested over 640"),
        (
            "compile x.mlir",
            (0..40).map(|it| format!("!a{} = tuple<!a{it}, !a{it}>\n", it + 1)).collect(),
            "over 64 MiB",
        ),
        ("compile x.mlir", (0..20_000).map(|it| format!("#a-{} = [#a-{it}]\n", it + 1)).collect(), "nested over 640"),
        ("compile x.mlir", deep("#a = affine_map<(d) -> (d ", "-1 "), "over 512 operators"),
        ("compile x.mlir", deep("#a = affine_map<(d) -> (d mod ", "7mod "), "over 512 operators"),
        (
            "opt x.mlir",
            (0..20_000).map(|it| format!("#a{} = \"x.y\" : tensor<1xi8, #a{it}>\n", it + 1)).collect(),
            "nested over 640",
        ),
        ("compile x.mlir", deep("affine.load %m[%0", "-"), "over 512 operators"),
        ("compile x.mlir", deep("affine.load %m[%a#0", "-"), "over 512 operators"),
        ("compile x.mlir", deep("#a = affine_map<(ae) -> (0xe", "+ae"), "over 512 operators"),
        ("opt x.mlir", deep("", r#"\""#), "a string that does not end"),
        ("map g.dot --loop-config x.yaml", deep("loops: ", "["), "over 10000 brackets"),
        ("map g.dot --constraints x.toml", format!("x = [{}]", "{a=1},".repeat(2_500_000)), "over 500000 lines"),
        (
            "map workload.json",
            format!(r#"{{"format": "loom.capture", "version": 1, "x": [{}0]}}"#, "0,".repeat(20_000_000)),
            "kernels",
        ),
        ("interpret x.mlir", deep("func.func @f() {", "%t = air.execute {"), "nested over"),
        ("fabric x.mlir", deep("", "\"a.b\"() ({"), "nested over 64"),
        ("verify x.json", deep(r#"{"format": "loom.mapping", "version": 1, "graph": {"name": "#, "["), "x.json:1"),
        ("map g.dot --constraints x.toml", deep("a = ", "["), "recurs"),
        ("map g.dot --constraints x.toml", deep("[a", ".a") + "]", "recurs"),
    ];
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    for (line, text, cause) in cases {
        sandbox.write(line.rsplit(' ').next().unwrap(), text);
        assert_refused(&sandbox, line, cause);
    }
}

#[test]
fn short_input_that_asks_for_much() {
    let nodes = |count: usize| String::from_iter((0..count).map(|it| format!("n{it} ")));
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    sandbox.write("product.dot", format!("digraph {{ {{{0}}} -> {{{0}}} }}", nodes(50_000)));
    sandbox.write("labels.dot", format!("digraph {{ node [label={}] {} }}", "x".repeat(1 << 20), nodes(50_000)));
    sandbox.write("tokens.dot", ";".repeat(15 << 20));
    sandbox.write("plan.toml", "workloads = ['g.dot']\nfabric = 'mesh'\n[axes]\nwidth = { from = 1, to = 4000000000 }");
    (0..12).for_each(|level| sandbox.write(&level.to_string(), format!("@{} ", level + 1).repeat(500)));
    let cases = [
        ("map product.dot", "over 1000000 edges"),
        ("map labels.dot", "over 64 MiB"),
        ("map tokens.dot", "over 4000000 tokens"),
        ("fabric mesh:60000x60000", "4096"),
        ("fabric grid:128x128,lanes=32", "at most 262144"),
        ("fabric mesh:4x4,cores=100000", "64"),
        ("sweep plan.toml -o out", "10000"),
        ("cc @0", "over 262144 words"),
    ];
    cases.into_iter().for_each(|(line, cause)| assert_refused(&sandbox, line, cause));
}

#[test]
fn a_loop_that_is_too_long_to_unroll() {
    let text = "air.channel @c [2]
        func.func @f(%a: memref<4xi32>) {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %many = arith.constant 1000000000000 : index
          scf.for %i = %zero to %many step %one {
            air.channel.put @c[%i] (%a[] [] []) : (memref<4xi32>)
          }
          return
        }";
    assert_refused(&Sandbox::with("x.mlir", text), "opt x.mlir --air-repair", "unrolls to over");
}

#[test]
fn a_long_chain_of_ops_is_unrolled_on_a_small_stack() {
    let body = "x = x * y ^ 3;\n".repeat(2500);
    let kernel = format!(
        "LOOM_ACCEL() int f(int x, int y, int n) {{ LOOM_UNROLL(2) for (int i = 0; i < n; ++i) {{ {body} }} return x; }}"
    );
    Sandbox::with("k.c", format!("#include <loom/loom.h>\n{kernel}"))
        .tool("prlimit", &["--stack=1048576:", env!("CARGO_BIN_EXE_loom"), "compile", "k.c", "-o", "k.mlir"]);
}
