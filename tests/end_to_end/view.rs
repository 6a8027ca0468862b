//! The pages of `loom view`, driven in headless Chromium by view_driver.js.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Sandbox, in_project};

const DRIVER: &str = include_str!("view_driver.js");
const DIAMOND: &str = "digraph { a -> b; a -> c; b -> d; c -> d }";
const LOOK: &[&str] = &["look"];

/// What the page of `input` shows after each step.
fn drive(sandbox: &Sandbox, input: &str, fragment: &str, steps: &[&[&str]]) -> Vec<Value> {
    sandbox.ok(&["view", input, "-o", "page.html"]);
    drive_page(sandbox, fragment, steps)
}

/// The same, for the page that is in page.html.
pub(crate) fn drive_page(sandbox: &Sandbox, fragment: &str, steps: &[&[&str]]) -> Vec<Value> {
    crate::browser::drive(sandbox, "page.html", DRIVER, fragment, steps)
}

fn look(sandbox: &Sandbox, input: &str, fragment: &str) -> Value {
    drive(sandbox, input, fragment, &[LOOK]).remove(0)
}

/// The mapping of an example, which is in m.json, and the report on it.
pub(crate) fn map_example(example: &str, fabric: &str) -> (Sandbox, Value, Value) {
    let (sandbox, source) = (Sandbox::new(), in_project(&format!("examples/{example}.c")));
    let report = sandbox.ok(&["map", &source, "--fabric", fabric, "--effort", "quick", "-o", "m.json"]).report;
    let mapping = sandbox.json("m.json");
    (sandbox, mapping, report)
}

pub(crate) fn map_diamond(fabric: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with("g.dot", DIAMOND);
    sandbox.ok(&["map", "g.dot", "--fabric", fabric, "--effort", "quick", "-o", "m.json"]);
    let mapping = sandbox.json("m.json");
    (sandbox, mapping)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(crate) fn set(list: &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(text).collect()
}

#[track_caller]
pub(crate) fn assert_says(shown: &Value, words: &str) {
    assert!(text(shown).contains(words), "`{words}` is not in {shown}");
}

#[test]
fn hovering_marks_exactly_the_links_and_ops_of_a_net() {
    let (sandbox, mapping) = map_diamond("grid:3x3");
    let link = text(&mapping["routes"]["a"][0]);
    let steps: [&[&str]; 8] = [
        &["hover", "#graph .base", "data-op", "a"],
        &["hover", "#fabric .marks", "data-link", link],
        &["hover", "#fabric .base", "data-tenant", "a"],
        &["leave"],
        &["hover", "#graph .base", "data-net", "b"],
        &["click"],
        &["leave"],
        &["key", "#graph", "Escape"],
    ];
    let nets = [Some("a"), Some("a"), Some("a"), None, Some("b"), Some("b"), Some("b"), None];
    let seen = drive(&sandbox, "m.json", "", &steps);
    for (seen, net) in seen.iter().zip(nets) {
        let ops = net.map_or(&[][..], |net| if net == "a" { &["a", "b", "c"] } else { &["b", "d"] });
        assert_eq!(seen["markedOps"], json!(ops));
        assert_eq!(set(&seen["markedNets"]), BTreeSet::from_iter(net));
        assert_eq!(set(&seen["markedLinks"]), net.map(|net| set(&mapping["routes"][net])).unwrap_or_default());
        let pes = set(&seen["markedBlocks"]).into_iter().filter(|block| block.starts_with("pe["));
        assert_eq!(BTreeSet::from_iter(pes), ops.iter().map(|&op| text(&mapping["placement"][op])).collect());
    }
    assert_says(&seen[1]["details"], "1 of 1");
}

#[test]
fn tags_and_contexts_are_shown() {
    let (sandbox, mapping, _) = map_example("dot_product", "mesh:2x2,temporal=100");
    let (net, tags) = mapping["tags"].as_object().unwrap().iter().next().unwrap();
    let seen = look(&sandbox, "m.json", &format!("#net={net}"));
    let tags = tags.as_object().unwrap();
    assert_eq!(seen["tags"], Value::from_iter(tags.iter().map(|(link, tag)| (link, tag.to_string()))));
    tags.iter().for_each(|(link, tag)| assert_says(&seen["details"], &format!("{link} tag {tag}")));
    let contexts = mapping["contexts"].as_object().unwrap();
    assert!(!contexts.is_empty());
    contexts.iter().for_each(|(op, row)| assert_eq!(seen["tenants"][op], format!("{row} {op}")));
}

#[test]
fn a_schedule_names_its_bound_and_is_no_estimate() {
    for (fabric, limit) in [("hycube:4x4", "ops"), ("torus:4x4", "routing")] {
        let (sandbox, ..) = map_example("spmv", fabric);
        let seen = drive(&sandbox, "m.json", "", &[&["push", "#loops button"]]).remove(0);
        assert_says(&seen["loops"], &format!("spmv.c:10{limit}"));
        assert_says(&seen["details"], "Bound set by");
        assert!(!text(&seen["loops"]).contains("est.") && !text(&seen["details"]).contains("Estimated"));
    }
}

#[test]
fn the_critical_cycle_is_marked_in_both_panes() {
    let (sandbox, mapping, report) = map_example("linked_list", "small");
    let hottest = &report["loops"][0];
    let (critical, first) = (set(&hottest["critical"]), text(&hottest["critical"][0]));
    assert!(critical.len() > 1, "following a list is a recurrence");
    let seen = drive(&sandbox, "m.json", "", &[&["push", "#loops button"], &["search", first]]);
    assert_eq!(set(&seen[0]["markedOps"]), critical);
    for op in &critical {
        let site = text(&mapping["placement"][op]).split(':').next().unwrap();
        assert!(set(&seen[0]["markedBlocks"]).contains(site), "{site}");
    }
    let nets = set(&seen[0]["markedNets"]);
    assert!(!nets.is_empty() && nets.iter().all(|net| critical.contains(net.split('.').next().unwrap())));
    assert!(set(&seen[0]["markedLinks"]).is_subset(&nets.iter().flat_map(|&it| set(&mapping["routes"][it])).collect()));
    assert_says(&seen[0]["details"], text(&hottest["explanation"]));
    assert_says(&seen[0]["header"], &format!("Estimated II\n{}", report["ii"].as_f64().unwrap()));
    assert_says(&seen[1]["details"], text(&mapping["placement"][first]));
    assert_says(&seen[1]["details"], "linked_list.c:");
}

#[test]
fn each_pane_pans_and_zooms_by_itself() {
    let (sandbox, _) = map_diamond("grid:3x3");
    for (pane, other) in [("#graph", "#fabric"), ("#fabric", "#graph")] {
        let fit = format!("{pane} [data-key=f]");
        let steps: [&[&str]; 6] = [
            LOOK,
            &["drag", pane],
            &["key", pane, "ArrowLeft"],
            &["wheel", pane],
            &["key", pane, "-"],
            &["push", &fit],
        ];
        let seen = drive(&sandbox, "m.json", "", &steps);
        let view = |step: usize| serde_json::from_value::<[f64; 3]>(seen[step]["views"][pane].clone()).unwrap();
        let shift = |step: usize| [0, 1].map(|axis| (view(step)[axis] - view(step - 1)[axis]).round());
        assert_eq!((shift(1), view(1)[2]), ([60.0, 40.0], view(0)[2]));
        assert!(shift(2)[0] > 0.0 && view(3)[2] > view(2)[2] && view(4)[2] < view(3)[2]);
        assert_eq!(view(5), view(0));
        assert!(seen.iter().all(|it| it["views"][other] == seen[0]["views"][other]));
    }
}

#[test]
fn hostile_names_stay_text() {
    const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!--<script>\u{2028}\"'&amp;{{script}}\\";
    let (sandbox, _, _) = map_example("vecadd", "mesh:3x3");
    let escaped = json!(HOSTILE).to_string();
    let rename =
        |text: String, old: &str| text.replace(&format!("\"{old}"), &format!("{}{old}", &escaped[..escaped.len() - 1]));
    let renamed = ["vecadd", "load_a", "mesh:3x3", "link[", "mem["].into_iter().fold(sandbox.read("m.json"), rename);
    let file = "<img src=x onerror=alert(1)>\"'.json";
    sandbox.write(file, renamed);
    let op = format!("{HOSTILE}load_a");
    let seen = drive(&sandbox, file, "", &[&["push", "#loops button"], &["search", &op], &["search", "<img"]]);
    assert_eq!(seen[0]["title"], format!("{HOSTILE}vecadd on {HOSTILE}mesh:3x3"));
    assert!(set(&seen[1]["markedOps"]).contains(op.as_str()));
    ["load_a", "vecadd.c", "mem["].iter().for_each(|it| assert_says(&seen[1]["details"], &format!("{HOSTILE}{it}")));
    // The page has two scripts, and the driver adds two.
    assert!(seen.iter().all(|it| it["scripts"] == 4 && !set(&it["elements"]).contains("img")));
    let page = sandbox.read("page.html");
    assert!(!page.contains("<img") && !page.contains("<!--") && !page.contains("unsafe-"));
    assert!(page.contains("default-src 'none'"));
}

#[test]
fn an_illegal_mapping_is_drawn_with_its_violations() {
    let (sandbox, mut mapping) = map_diamond("grid:3x3");
    mapping["placement"].as_object_mut().unwrap().remove("d");
    mapping["placement"]["c"] = json!("nowhere");
    mapping["routes"]["b"] = json!(["link[0,0,E,0]", "link[1,0,W,0]", "link[0,0,E,0]", "no such link"]);
    mapping["routes"]["a"] = json!(["link[0,0,E,0]"]);
    mapping["tags"] = json!({"a": {"link[0,0,E,0]": u32::MAX}});
    mapping["fused"] = json!([["a", "b"], []]);
    sandbox.write("m.json", mapping.to_string());
    let seen = look(&sandbox, "m.json", "#net=b");
    let violations = &sandbox.loom(&["verify", "m.json"]).expect(1, "failed").report["violations"];
    violations.as_array().unwrap().iter().for_each(|it| assert_says(&seen["notes"], text(&it["message"])));
    assert_eq!((&seen["unplaced"], &seen["tenants"]), (&json!(["c", "d"]), &json!({"a": "a", "b": "b"})));
    assert_eq!(seen["markedLinks"], json!(["link[0,0,E,0]", "link[1,0,W,0]"]));
    assert!(text(&seen["header"]).contains("illegal") && !text(&seen["header"]).contains("II"));
}

#[test]
fn a_certificate_is_drawn_with_its_reason() {
    let sandbox = Sandbox::with("g.dot", DIAMOND);
    sandbox.loom(&["map", "g.dot", "--fabric", "grid:3x1", "--certificate", "c.json"]).expect(3, "infeasible");
    let (mut certificate, seen) = (sandbox.json("c.json"), look(&sandbox, "c.json", "#note=0"));
    assert_says(&seen["notes"], "room for 3");
    assert_eq!(seen["markedOps"], json!(["a", "b", "c", "d"]));
    certificate["refutation"] = json!({"kind": "cut", "junctions": [1000]});
    sandbox.write("c.json", certificate.to_string());
    assert_says(&look(&sandbox, "c.json", "")["notes"], "proves nothing");
}

#[test]
fn fabrics_of_each_shape_give_each_card_a_place_of_its_own() {
    let (sandbox, mut mapping) = map_diamond("grid:3x3");
    for component in mapping["fabric"]["components"].as_array_mut().unwrap().iter_mut().step_by(3) {
        component.as_object_mut().unwrap().remove("at");
    }
    sandbox.write("some_positions.json", mapping.to_string());
    let [stock, shared] = ["stock", "shared"].map(|name| in_project(&format!("examples/fabrics/{name}.mlir")));
    let meshes = ["torus", "diagonal", "one_hop"].map(|topology| format!("mesh:4x4,topology={topology}"));
    for input in meshes.iter().chain([&stock, &shared]).map(String::as_str).chain(["some_positions.json"]) {
        let counts = &sandbox.ok(&["fabric", input, "-o", "f.mlir"]).report["components"];
        let sites = ["spatial_pes", "temporal_pes", "memory_engines"].map(|kind| counts[kind].as_u64().unwrap_or(0));
        let seen = look(&sandbox, input, "");
        let cards = seen["cards"].as_array().unwrap();
        let places = BTreeSet::from_iter(cards.iter().map(|card| (text(&card[1]), text(&card[2]))));
        assert!(places.len() == cards.len() && cards.len() as u64 >= sites.iter().sum(), "{input}");
        if input == stock {
            assert_eq!(look(&sandbox, input, "")["cards"], seen["cards"], "the layout from topology is repeatable");
        }
    }
}

#[test]
fn a_32x32_mesh_loads_and_its_resources_are_found() {
    let link = "link[30,17,N,3]";
    let seen = drive(&Sandbox::new(), "mesh:32x32", "", &[LOOK, &["search", link]]);
    assert!(seen[0]["blockPaths"].as_u64().unwrap() > 0);
    assert_eq!(seen[1]["markedLinks"], json!([link]));
    assert_says(&seen[1]["details"], "tagged link");
    let cards = seen[1]["cards"].as_array().unwrap();
    assert!(cards.iter().any(|card| card[0] == "pe[30,17]") && cards.len() < 32 * 32, "only those in view are drawn");
}

#[test]
fn a_page_replaces_no_input_and_bad_input_leaves_no_page() {
    let (sandbox, _) = map_diamond("grid:2x2");
    sandbox.loom(&["view", "m.json", "-o", "m.json"]).expect(2, "invalid").saying("overwrite");
    sandbox.write("cut.json", &sandbox.read("m.json")[..100]);
    for input in ["cut.json", "missing.mlir", "g.dot", "mesh:0x0"] {
        sandbox.loom(&["view", input, "-o", "page.html"]).expect(2, "invalid");
    }
    assert!(!sandbox.path("page.html").exists());
}
