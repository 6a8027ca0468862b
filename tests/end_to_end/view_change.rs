//! The pages of `loom view --before`, and hardware that is out of order.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::view::{assert_says, drive_page, map_diamond, map_example, set};

const TURN: &[&str] = &["key", "#fabric", "b"];

/// A mapping of a bare graph on a grid, with these decisions. They need not be legal.
fn decide(sandbox: &Sandbox, file: &str, (graph, fabric): (&str, &str), decisions: Value) {
    sandbox.write("g.dot", graph);
    sandbox.ok(&["map", "g.dot", "--fabric", fabric, "--effort", "quick", "-o", file]);
    let mut mapping = sandbox.json(file);
    decisions.as_object().unwrap().iter().for_each(|(key, value)| mapping[key] = value.clone());
    sandbox.write(file, mapping.to_string());
}

fn drive_change(sandbox: &Sandbox, fragment: &str, steps: &[&[&str]]) -> Vec<Value> {
    sandbox.ok(&["view", "after.json", "--before", "before.json", "-o", "page.html"]);
    drive_page(sandbox, fragment, steps)
}

#[test]
fn each_side_marks_what_differs_and_ghosts_the_other() {
    let (sandbox, subject) = (Sandbox::new(), ("digraph { a -> b }", "grid:2x2"));
    let (east, north) = ("link[0,0,E,0]", "link[0,0,N,1]");
    let decisions = |site, link| json!({"placement": {"a": "pe[0,0]", "b": site}, "routes": {"a": [link]}});
    decide(&sandbox, "before.json", subject, decisions("pe[1,0]", east));
    decide(&sandbox, "after.json", subject, decisions("pe[0,1]", north));
    let steps: [&[&str]; 7] = [
        &["hover", "#fabric .base", "data-ghost", "b"],
        &["push", "#changes [data-focus='edit 1']"],
        &["drag", "#fabric"],
        TURN,
        &["push", "#changes [data-focus='edit 0']"],
        &["push", "#sides [value=after]"],
        &["key", "#graph", "Escape"],
    ];
    let seen = drive_change(&sandbox, "", &steps);
    for (seen, side) in seen.iter().zip(["After", "After", "After", "Before", "Before", "After", "After"]) {
        assert_eq!((&seen["side"], &seen["ghosts"]), (&json!(side), &json!(["b"])));
        assert_eq!((&seen["editedOps"], &seen["editedNets"]), (&json!(["b"]), &json!(["a"])));
        assert_says(&seen["changes"], "1 op movedbpe[1,0] → pe[0,1]1 net rerouted");
    }
    let ghosts = Vec::from_iter(seen.iter().map(|it| it["markedGhosts"].clone()));
    assert_eq!(json!(ghosts), json!([["pe[1,0]"], [east], [east], [north], ["pe[0,1]"], ["pe[1,0]"], []]));
    assert_eq!((&seen[1]["markedLinks"], &seen[3]["markedLinks"]), (&json!([north]), &json!([east])));
    assert_eq!((&seen[3]["views"], &seen[3]["cards"]), (&seen[2]["views"], &seen[2]["cards"]), "nothing jumps");
    assert_eq!(seen[3]["fragment"], "#side=before&edit=1");
    assert_eq!(drive_change(&sandbox, "#side=before&edit=1", &[&["look"]])[0]["markedLinks"], json!([east]));
}

#[test]
fn graphs_and_fabrics_may_differ_and_their_names_stay_text() {
    const ODD: &str = "</script><img src=x>";
    let sandbox = Sandbox::new();
    let old = json!({
        "placement": {"a": "pe[1,0]", "b": "pe[2,0]", ODD: "pe[2,1]"},
        "routes": {"a": ["link[1,0,E,0]"], ODD: ["link[2,1,S,0]"]},
    });
    decide(&sandbox, "before.json", (&format!("digraph {{ a -> b; \"{ODD}\" -> b }}"), "grid:3x2"), old);
    let new =
        json!({"placement": {"a": "pe[0,0]", "b": "pe[1,0]"}, "routes": {"a": ["link[0,0,E,0]"]}, "disabled": [ODD]});
    decide(&sandbox, "after.json", ("digraph { a -> b }", "grid:2x2"), new);
    let seen = drive_change(&sandbox, "#edit=0", &[&["look"], TURN]);
    assert_eq!((&seen[0]["ghosts"], &seen[0]["markedGhosts"]), (&json!([ODD]), &json!(["pe[1,1]"])));
    assert_eq!((&seen[1]["ghosts"], &seen[1]["markedOps"]), (&json!([]), &json!([ODD])));
    assert_says(&seen[0]["changes"], &format!("1 op removed{ODD}pe[2,1]16 components removed"));
    assert_says(&seen[0]["notes"], &format!("{ODD} is not in the fabric"));
    assert!(seen.iter().all(|it| it["scripts"] == 4 && !set(&it["elements"]).contains("img")));
}

#[test]
fn sites_links_and_components_are_drawn_out_of_order() {
    let (sandbox, mut mapping, _) = map_example("vecadd", "small");
    let disabled = ["pe[3,3]", "link[1,1,N,0]", "switch[2,2]", "pe[0,0]:reg1", "mem[0,1,0]:store0", "pe[1,0].fifo2"];
    mapping["disabled"] = json!(disabled);
    sandbox.write("m.json", mapping.to_string());
    sandbox.ok(&["view", "m.json", "-o", "page.html"]);
    let seen = drive_page(&sandbox, "", &[&["key", "#fabric", "a"], &["search", "mem[0,1,0]"]]);
    let drawn = ["pe[3,3]", "link[1,1,N,0]", "switch[2,2]", "pe[0,0]", "mem[0,1,0]", "switch[1,0] → pe[1,0]"];
    assert_eq!(set(&seen[0]["outages"]), BTreeSet::from(drawn));
    disabled.iter().for_each(|name| assert_says(&seen[0]["notes"], name));
    assert_says(&seen[1]["details"], "Out of order\nmem[0,1,0]:store0");
}

#[test]
fn a_change_is_between_two_mappings_and_replaces_neither() {
    let (sandbox, _) = map_diamond("grid:2x2");
    sandbox.write("old.json", sandbox.read("m.json"));
    sandbox
        .loom(&["view", "m.json", "--before", "old.json", "-o", "old.json"])
        .expect(2, "invalid")
        .saying("overwrite");
    sandbox.loom(&["map", "g.dot", "--fabric", "grid:3x1", "--certificate", "c.json"]).expect(3, "infeasible");
    sandbox.loom(&["view", "m.json", "--before", "c.json"]).expect(2, "invalid").saying("two mappings");
    sandbox.loom(&["view", "small", "--before", "m.json"]).expect(2, "invalid");
}
