//! The names of ops, loops and arrays: what they are, and that edits elsewhere leave them alone.

use std::collections::{BTreeMap, BTreeSet};

use loom::{Dataflow, print_dataflow};
use loom_frontend::Lowered;
use loom_model::dataflow::{Node, Op};

use crate::compiler::{graph_of, kernels, read};
use crate::support::{Sandbox, programs_in};

fn kernel(body: &str) -> Dataflow {
    let signature = "int k(const int *a, const int *b, int *restrict out, int n, int *restrict other, int m)";
    graph_of("k.c", &format!("LOOM_ACCEL() {signature} {{\n{body}\n}}"))
}

fn names(graph: &Dataflow) -> String {
    Vec::from_iter(graph.nodes.iter().map(|node| node.name.as_str())).join(" ")
}

fn labels(graph: &Dataflow) -> Vec<&str> {
    graph.loops.iter().map(|it| it.label.as_deref().unwrap_or("-")).collect()
}

#[test]
fn ops_are_named_after_arrays_variables_and_what_they_read() {
    let cases = [
        "int total = 0; for (int i = 0; i < n; ++i) total += a[i] * b[i]; return total;",
        "for (int i = 1; i < n; ++i) out[i] += a[i - 1] ^ a[i + 1]; return 0;",
        "int x = 0, x1 = 1; while (x < n) { int sum = x + x1; x = x1; x1 = 3 * sum; } return x;",
        "for (int i = 0; i < n; ++i) out[i] = a[i]; for (int i = 0; i < n; ++i) other[i] = a[i]; return 0;",
        "copy: for (int i = 0; i < n; ++i) out[i] = a[i]; for (int j = 0; j < n; ++j) other[j] = a[j]; return 0;",
        "for (int i = 0; i < n; ++i) if (a[i] > m) ++out[b[i]]; return 0;",
        "for (long i = 0; i + 2 < n; ++i) *out += a[i]; return 0;",
        "int table[8] = {0}; table[m] = 1; return table[n];",
    ];
    insta::assert_snapshot!(cases.map(|body| format!("{body}\n  {}\n", names(&kernel(body)))).concat());
}

#[test]
fn unrelated_edits_rename_nothing() {
    // Each has a `@` where an edit may go.
    let bodies = [
        "@ int total = 0; rows: for (int i = 0; i < n; ++i) { total += a[i] * b[i]; } @ return total;",
        "@ for (int j = 1; j < n; ++j) { @ out[j] = a[j - 1] * 3 + a[j] * 5 + a[j + 1]; @ } @ return 0;",
        "@ for (int r = 0; r < n; ++r) { int sum = 0; @
             for (int c = 0; c < n; ++c) sum += a[r * n + c] * b[c];
             out[r] = sum; @ } @ return 0;",
        "@ int x = *a, y = *b; while (y) { int rest = x % y; @ x = y; y = rest; } @ return x;",
        "@ for (int j = 0; j < n; ++j) { if (a[j] > 0) ++out[b[j]]; @ } @ return 0;",
    ];
    let edits = [
        "/* A comment\n\n */",
        "other[m] = other[m + 1] * m;",
        "for (int i = 0; i < m; ++i) other[i] += i * m;",
        "{ int sum = m, add = 1; while (sum < 99) sum += add *= 2; *other = sum; }",
    ];
    // A name has to stay with its op, which is told by what it reads.
    let meanings = |graph: &Dataflow| {
        let reads = |node: &Node| Vec::from_iter(node.operands.iter().map(|it| Some(graph.net_name(it.port()?))));
        let ops = graph.nodes.iter().filter(|node| !matches!(node.op, Op::Finish(_)));
        BTreeMap::from_iter(ops.map(|node| (node.name.clone(), (node.op, reads(node)))))
    };
    for body in bodies {
        let pieces = Vec::from_iter(body.split('@'));
        let before = meanings(&kernel(&pieces.concat()));
        // Each edit is tried in two places, and each place with some edit.
        for (at, edit) in edits.iter().enumerate().flat_map(|(at, edit)| [(at, edit), (at + 1, edit)]) {
            let (head, tail) = pieces.split_at(1 + at % (pieces.len() - 1));
            let edited = format!("{}\n{edit}\n{}", head.concat(), tail.concat());
            let after = meanings(&kernel(&edited));
            for (name, meaning) in &before {
                assert_eq!(after.get(name), Some(meaning), "{name} is not among {:?}:\n{edited}", after.keys());
            }
        }
    }
}

#[test]
fn the_op_in_the_deepest_loop_keeps_the_plain_name() {
    for (before, outer) in [("s = a[0] + 3;", ""), ("s = a[m];", ""), ("", "s ^= a[i];"), ("s = *a;", "s ^= a[i];")] {
        let inner = "for (int j = 0; j < m; ++j) s += a[j] * b[j];";
        let graph = kernel(&format!("int s = 0; {before} for (int i = 0; i < n; ++i) {{ {outer} {inner} }} return s;"));
        let load = graph.nodes.iter().find(|node| node.name == "load_a").unwrap();
        assert!(load.in_loop.is_some_and(|id| graph.loops[id].parent.is_some()), "{}", names(&graph));
    }
}

#[test]
fn names_are_short_plain_and_distinct() {
    let long = "very_long_".repeat(9);
    let odd = kernel(&format!(
        "int {long}1 = n * m, {long}2 = n * *a, größe = n / m, $ = m / n, 漢 = n / *b, a_2 = n % m;
         {long}: for (int {long}3 = 0; {long}3 < n; ++{long}3) out[{long}3] = {long}3 * {long}1;
         return {long}1 ^ {long}2 ^ größe ^ $ ^ 漢 ^ a_2 ^ a[m] % 3 ^ a[m] % 5;"
    ));
    let programs = programs_in("tests/programs").into_iter().filter(|it| it.ends_with("control.c"));
    for graph in programs.flat_map(kernels).map(|it| it.graph).chain([odd]) {
        let names = BTreeSet::from_iter(graph.nodes.iter().map(|node| node.name.as_str()));
        let is_plain =
            |name: &&str| name.len() <= 52 && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        assert!(names.len() == graph.nodes.len() && names.iter().all(is_plain), "{names:?}");
    }
}

#[test]
fn a_loop_has_the_label_of_its_own_statement() {
    let text = "#include <loom/loom.h>
        static void fill(int *a, int n) { inlined: for (int i = 0; i < n; ++i) a[i] = i; }
        LOOM_ACCEL() void k(int *a, int rows, int n) {
          rows: for (int i = 0; i < rows; ++i) {
            for (int j = 0; j < n; ++j) a[j] += i;
            columns:
            for (int j = a[0]; j < n; ++j) { if (a[j] == 3) continue; a[j] *= i; }
          }
          if (n == 5) goto done;
          first: second: while (a[n]) { if (--n == 7) continue; a[n] = 0; }
          done: a[0] = 1;
          for (int i = 0; i < n; ++i) a[i] ^= 3;
          bottom: do a[n] = 2; while (a[++n]);
          ever: for (;;) if (a[++n] == 9) break;
          counted: LOOM_TRIPCOUNT(5) LOOM_UNROLL(2) for (int i = 0; i < n; ++i) a[i] -= 4;
          LOOM_TRIPCOUNT(6) inner: for (int i = 0; i < n; ++i) a[i] -= 5;
          fill(a, n);
        }";
    for file in ["k.c", "k.cpp"] {
        let Lowered { graph, structured, .. } = kernels(Sandbox::with(file, text).path(file)).remove(0);
        let expected = ["rows", "-", "columns", "second", "-", "bottom", "ever", "counted", "inner", "inlined"];
        assert_eq!(labels(&graph), expected, "{file}");
        assert_eq!(Vec::from_iter(graph.loops.iter().filter_map(|it| it.trips)), [5, 6], "{file}");
        assert_eq!(read(&structured).unwrap().identity(), graph.identity());

        let printed = print_dataflow(&graph);
        assert_eq!(read(&printed).unwrap(), graph);
        let error = read(&printed.replace("loop_labels = [\"rows\", ", "loop_labels = [")).unwrap_err();
        assert!(error.cause.contains("a list of 10 strings"), "{error}");
    }
}

#[test]
fn arrays_have_their_names_from_the_source() {
    let text = "#include <loom/loom.h>
        static int seen[4];
        static int pick(int n) { int a[4]; for (int i = 0; i < 4; ++i) a[i] = i * n; return a[n]; }
        LOOM_ACCEL() int first(int n) { return pick(n); }
        LOOM_ACCEL() int second(int *a, int n) {
          static int calls;
          const int primes[] = {2, 3, 5, 7};
          int add = n + 1, add1[8];
          for (int i = 0; i < 8; ++i) add1[i] = a[i];
          return add1[add] + pick(n) + primes[n] + seen[n]++ + calls++;
        }";
    for file in ["k.c", "k.cpp"] {
        let graph = kernels(Sandbox::with(file, text).path(file)).remove(1).graph;
        let names = Vec::from_iter(graph.parameters.iter().map(|it| it.name.as_str()));
        assert_eq!(names, ["a", "n", "primes_initial", "primes", "add1", "a_2", "seen", "calls"], "{file}");
    }
}
