//! Each rule has an error that says where it is broken, and how.

use super::{shown, try_read};

/// The title and the text of each case in errors.mlir, with the file's first paragraph ahead of it.
pub(super) fn cases() -> impl Iterator<Item = (&'static str, String)> {
    let (prelude, cases) = include_str!("errors.mlir").split_once("\n\n").unwrap();
    cases.split("\n\n").map(move |case| (case.lines().next().unwrap(), format!("{prelude}\n{case}")))
}

#[test]
fn each_rule_has_a_located_error() {
    let report =
        |(title, text): (&str, String)| format!("{title}\n{}\n", shown(&try_read(&text).expect_err(title), &text));
    insta::assert_snapshot!(String::from_iter(cases().map(report)));
}

#[test]
fn small_files_cannot_stand_for_huge_ones() {
    let lines = |count, line: &dyn Fn(usize) -> String| String::from_iter((1..=count).map(|at| line(at) + "\n"));
    let module = |at: usize, inner: usize, copies| {
        format!("fabric.module @m{at}() {{ {} }}", format!("fabric.instantiate @m{inner}() ").repeat(copies))
    };
    let long_name = format!(
        "fabric.module @e() {{}} fabric.module @m0() {{ fabric.instantiate @e() {{name = \"{}\"}} }}",
        "n".repeat(1 << 16)
    );
    let cases = [
        ("nested over", "module {".repeat(100_000)),
        ("nested over", format!("#a = {}", "[".repeat(100_000))),
        ("nested over", format!("!a = {}", "(".repeat(100_000))),
        ("never closed", format!("#a = {}", "#d.a<".repeat(1000))),
        ("nested over", "#a0 = 1 ".to_owned() + &lines(100, &|at| format!("#a{at} = #a{}", at - 1))),
        ("too much text", "#a0 = 1 ".to_owned() + &lines(30, &|at| format!("#a{at} = [#a{0}, #a{0}]", at - 1))),
        ("too much text", "fabric.demux %a : !fabric.bits<1> -> 4000000000".into()),
        ("levels deep", module(0, 0, 0) + &lines(1000, &|at| module(at, at - 1, 1))),
        ("levels deep", lines(1000, &|at| module(at, at + 1, 1)) + &module(1001, 0, 0)),
        ("components", module(0, 0, 0) + &lines(30, &|at| module(at, at - 1, 2))),
        ("too large", long_name + &lines(15, &|at| module(at, at - 1, 2))),
    ];
    for (cause, text) in cases {
        let error = try_read(&text).unwrap_err();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
}
