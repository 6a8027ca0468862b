//! The text of a set: its errors, its edits, its encodings and its schema.

use std::path::Path;

use loom_model::{ClauseId, ConstraintSet, Elastic, Error, Id};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{chain, example, set};
use crate::support::{Sandbox, in_project};

const VARIED: &str = r#"version = 1
alone = [
  { op = "n0" }, # the first
  { op = "n1", kernel = "other" }
]

# Keep it near the edge.
[[place]]
op.name = "n1" # why not
op.opcode = "add"
on = [
  "pe[0,0]",
  { region = [[0, 0], [1, 1]] },
]

[[forbid]]
kernel = "other"
[[forbid.place]]
op = "n0"
on = "pe[0,0]"

[[route]]
net = "n0"
max_hops = 3

[[forbid.route]]
net = "n0"
[forbid.route.use]
kind = "untagged"
"#;

fn summaries(set: &ConstraintSet) -> Vec<String> {
    (0..set.len()).map(|at| set.summary(ClauseId::new(at))).collect()
}

fn lines(set: &ConstraintSet) -> Vec<u32> {
    (0..set.len()).map(|at| set.place(ClauseId::new(at)).line).collect()
}

#[test]
fn bad_sets_are_refused_with_place_and_cause() {
    let (graph, fabric) = (example("dot_product"), loom::read_fabric("small").unwrap());
    let refusal = |text: &str| {
        let attempt = || {
            let set = ConstraintSet::parse(Path::new("K.toml"), text)?;
            set.check_kernels(&["dot_product"])?;
            Elastic::new(&graph, &fabric).constrained(&set, &[]).map(drop)
        };
        let error: Error = attempt().expect_err(text);
        format!("{text}\n  {error}\n{}\n", error.help.as_ref().map(|it| format!("  help: {it}\n")).unwrap_or_default())
    };
    insta::assert_snapshot!(String::from_iter(
        [
            "[[place]\n",
            "version = 2\nnovelty = 1",
            "[[plase]]",
            "[place]\nop = \"*\"",
            "place = [3]",
            "[[place]]\non = \"*\"",
            "[[place]]\nop = \"*\"",
            "[[place]]\nop = \"*\"\nof = \"*\"",
            "[[place]]\nop = \"*\"\non = \"*\"\nwieght = 1",
            "[[place]]\nop = \"*\"\non = \"*\"\nweight = 0",
            "[[place]]\nop = \"*\"\non = \"*\"\nweight = -1",
            "[[place]]\nop = \"*\"\non = [\"pe[0,0]\", \"pe[0,44]\"]",
            "[[place]]\nop = \"*\"\non = \"somewhere\"",
            "[[place]]\nop = \"*\"\non = []",
            "[[place]]\nop = \"*\"\non = { kind = \"temporl\" }",
            "[[place]]\nop = \"*\"\non = { region = [0, 0, 1, 1] }",
            "[[place]]\nop = \"*\"\non = { region = [[7, 7], [9, 9]] }",
            "[[alone]]\nop = 6",
            "[[alone]]\nop = 2020-01-01",
            "[[alone]]\nop = \"z*z\"\nkernel = \"dot_produce\"",
            "[[alone]]\nop = {}",
            "[[alone]]\nop = { opcod = \"mul\" }",
            "[[alone]]\nop = { opcode = \"mull\" }",
            "[[alone]]\nop = { opcode = \"mul\", array = \"a\" }",
            "[[alone]]\nop = { line = \"dot_product.c:99\" }",
            "[[alone]]\nop = { line = -4 }",
            "[[route]]\nnet = \"*\"\nuse = []",
            "[[context]]\nop = \"*\"\nrow = \"first\"",
            "[[port]]\nop = { opcode = \"start\" }\nnet = \"*\"\ninput = 0",
            "[[buffer]]\non = \"pe[0,0].fifo7\"",
            "[[array]]\nname = \"a\"\nin = \"external\"",
            "[[disable]]\nresource = \"swich[0,0]\"",
            "[[ii]]\nat_most = nan",
            "[[ii]]\nat_most = 2\nloop = \"outer\"",
            "[[forbid]]",
            "[forbid.place]",
            "[[forbid]]\n[[forbid.disable]]\nresource = \"*\"",
            "[[forbid]]\nroute = [{ net = \"*\", max_hops = 1 }]",
            "[[forbid]]\nalone = [{ op = \"*\", weight = 1 }]",
            "[made_for]\nkernal = \"x\"",
        ]
        .map(refusal)
    ));
}

#[test]
fn clauses_are_dropped_and_added_without_harm_to_the_rest() {
    for text in [VARIED.to_string(), VARIED.replace('\n', "\r\n")] {
        let varied = set(&text);
        assert_eq!(lines(&varied), [3, 4, 8, 16, 22]);
        for subset in 0..1 << varied.len() {
            let dropped = Vec::from_iter((0..varied.len()).filter(|at| subset >> at & 1 == 1).map(ClauseId::new));
            let rest = varied.without(&dropped);
            let kept = summaries(&varied).into_iter().enumerate().filter(|(at, _)| subset >> at & 1 == 0);
            assert_eq!(summaries(&rest), Vec::from_iter(kept.map(|it| it.1)));
            assert_eq!(rest.text().matches('#').count(), 3);
        }
        assert_eq!(lines(&varied.for_kernel("chain")), [3, 8, 22]);
        assert_eq!(lines(&varied.with("[[place]]\nop = \"n2\"\noff = \"*\"").unwrap()), [3, 4, 8, 16, 22, 31]);
        let longer = summaries(&varied.with("[[alone]]\nop = \"n2\"").unwrap());
        assert_eq!(longer, [summaries(&varied), vec!["alone op = \"n2\"".into()]].concat());
    }
    let rest = set(VARIED).without(&[1, 2, 3].map(ClauseId::new));
    insta::assert_snapshot!(format!("{}\n\n{}", summaries(&set(VARIED)).join("\n"), rest.text()));

    let headed = set("[made_for]\nkernel = \"a\"\n[[alone]]\nkernel = \"a\"\nop = \"x\"\n[made_for.ops]\nx = \"0\"\n");
    assert_eq!((headed.for_kernel("a"), headed.for_kernel("b").text().trim()), (headed.clone(), ""));
}

#[test]
fn a_set_reads_the_same_from_any_encoding_and_from_json() {
    let utf16 = Vec::from_iter("\u{feff}".encode_utf16().chain(VARIED.encode_utf16()).flat_map(u16::to_le_bytes));
    for bytes in [format!("\u{feff}{VARIED}").into_bytes(), utf16] {
        assert_eq!(ConstraintSet::read(&Sandbox::with("K.toml", bytes).path("K.toml")), Ok(set(VARIED)));
    }
    let json = serde_json::to_value(set(VARIED)).unwrap();
    assert_eq!(json, serde_json::json!({ "file": "K.toml", "text": VARIED }));
    assert_eq!(serde_json::from_value::<ConstraintSet>(json).unwrap(), set(VARIED));
}

#[test]
fn no_slip_of_the_hand_causes_a_panic() {
    let (graph, fabric) = (chain(3), loom::read_fabric("grid:2x2").unwrap());
    let random = &mut Random::seed_from_u64(0);
    for _ in 0..4000 {
        let mut text = Vec::from_iter(VARIED.chars());
        for _ in 0..random.random_range(1..3) {
            let at = random.random_range(0..text.len() - 8);
            let new = ["", "", "é", "*", "[", "]", "\n", "#", ".", "\"", "0"][random.random_range(0..11)];
            text.splice(at..at + random.random_range(0..8), new.chars());
        }
        if let Ok(set) = ConstraintSet::parse(Path::new("K.toml"), &String::from_iter(text)) {
            assert!(set.without(&Vec::from_iter((0..set.len()).map(ClauseId::new))).is_empty());
            let elastic = Elastic::new(&graph, &fabric);
            let is_fresh = set.stale(&elastic).clauses.is_empty();
            assert_eq!(elastic.constrained(&set.for_kernel("chain"), &[]).is_ok(), is_fresh);
        }
    }
}

#[test]
fn the_examples_in_the_reference_parse() {
    let page = std::fs::read_to_string(in_project("docs/constraints.md")).unwrap();
    let examples = Vec::from_iter(page.split("```toml\n").skip(1).map(|it| set(it.split("```").next().unwrap())));
    assert!(examples.len() >= 3);
}
