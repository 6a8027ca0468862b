//! Each kind of clause and of selector, met and broken by real mappings.

use loom::{Mapping, Violation};
use loom_model::problem::{Condition, Fact};
use loom_model::{ClauseId, Elastic, Id};

use super::{SPATIAL, TEMPORAL, chain, constrained, example, rules_broken, set};
use crate::built::map;

/// Judges a clause by itself, as a wish, and inside a no-good if it can be there.
#[track_caller]
fn check(mapping: &Mapping, kind: &str, keys: &str, is_met: bool) {
    let broken = |text: &str| {
        let violations = mapping.violations_under(&set(text)).unwrap_or_else(|error| panic!("{error}, in {text}"));
        assert!(violations.iter().all(|it| matches!(it, Violation::Constraint { clause, .. } if clause == "K.toml:1")));
        violations.len()
    };
    assert_eq!(broken(&format!("{kind} = [{{ {keys} }}]")), usize::from(!is_met), "{kind}: {keys}");
    let wishful = constrained(mapping, &format!("{kind} = [{{ {keys}, weight = 3 }}]"));
    let decisions = mapping.decisions_in(&wishful);
    assert_eq!(wishful.violations(&decisions), []);
    assert_eq!(wishful.problem.unmet_wishes(&decisions.solution).count(), usize::from(!is_met), "{kind}: {keys}");
    if kind != "disable" && !keys.contains("max_hops") {
        assert_eq!(broken(&format!("[[forbid]]\n{kind} = [{{ {keys} }}]")), usize::from(is_met), "{kind}: {keys}");
    }
}

/// n0, n1 and n2 on the corners (0, 0), (1, 1) and (2, 1) of a grid.
fn by_hand() -> Mapping {
    let mut mapping = map(&chain(3), "grid:3x3");
    mapping.placement.values_mut().zip(["pe[0,0]", "pe[1,1]", "pe[2,1]"]).for_each(|(site, name)| *site = name.into());
    mapping.routes["n0"] = vec!["link[0,0,E,0]".into(), "link[1,0,N,1]".into()];
    mapping.routes["n1"] = vec!["link[1,1,E,0]".into()];
    mapping
}

#[test]
fn places_routes_and_faults_on_a_grid() {
    let mapping = by_hand();
    for (kind, keys, is_met) in [
        ("place", r#"op = "n0", on = ["pe[0,0]", "pe[1,0]"]"#, true),
        ("place", r#"op = "n1", on = ["pe[0,0]", "pe[1,0]"]"#, false),
        ("place", r#"op = ["n1", "n2"], on = "pe[?,1]""#, true),
        ("place", r#"op = "n*", on = "pe[*", off = "pe[2,1]""#, false),
        ("place", r#"op = { opcode = "add" }, on = { region = [[1, 2], [0, 1]], kind = "spatial" }"#, true),
        ("place", r#"op = { opcode = "Mul" }, off = { region = [[2, 0], [2, 2]] }"#, false),
        ("place", r#"op = { opcode = "mul", name = ["n0", "n1"] }, off = { region = [[1, 0], [2, 2]] }"#, true),
        ("together", r#"op = ["n0", "n1"]"#, false),
        ("apart", r#"op = "*""#, true),
        ("route", r#"net = "n0", use = ["link[0,0,E,?]", ["link[1,0,N,1]", "link[2,2,S,0]"]]"#, true),
        ("route", r#"net = "n0", use = ["link[0,0,E,0]", "link[1,0,N,0]"]"#, false),
        ("route", r#"net = { to = "n1" }, use = "switch[1,0]", avoid = "switch[0,1]""#, true),
        ("route", r#"net = { from = "n?" }, avoid = "link[1,1,*""#, false),
        ("route", r#"net = "n0", only = { region = [[0, 0], [1, 1]] }"#, true),
        ("route", r#"net = "*", only = { region = [[0, 0], [1, 1]] }"#, false),
        ("route", r#"net = "n0", links = ["link[1,0,N,1]", "link[0,0,E,0]"]"#, true),
        ("route", r#"net = "n0", links = "link[0,0,E,0]""#, false),
        ("route", r#"net = "n1", links = ["link[1,1,E,0]", "link[0,0,E,0]"]"#, false),
        ("route", r#"net = "n1", links = []"#, false),
        ("route", r#"net = "*", max_hops = 2"#, true),
        ("route", r#"net = "*", max_hops = 1"#, false),
        ("disable", r#"resource = ["pe[1,0]", "link[0,0,E,1]", "switch[0,1]"]"#, true),
        ("disable", r#"resource = "pe[1,1]""#, false),
        ("disable", r#"resource = "link[1,1,E,0]""#, false),
        ("disable", r#"resource = "switch[1,0]""#, false),
        ("disable", r#"resource = { region = [[0, 2], [2, 2]] }"#, true),
        ("forbid", r#"place = [{ op = "n0", on = "pe[0,0]" }, { op = "n1", on = "pe[0,1]" }]"#, true),
        ("forbid", r#"place = [{ op = "n0", on = "pe[0,0]" }], route = [{ net = "n1", use = "link[1,1,*" }]"#, false),
    ] {
        check(&mapping, kind, keys, is_met);
    }
    let for_another = set("[[place]]\nkernel = \"other\"\nop = \"x\"\non = \"y\"");
    assert_eq!(mapping.violations_under(&for_another), Ok(vec![]));
}

#[test]
fn rows_tags_and_sharing_on_temporal_pes() {
    let mapping = &*TEMPORAL;
    let (op, row) = mapping.contexts.first().unwrap();
    check(mapping, "context", &format!("op = {op:?}, row = {row}"), true);
    check(mapping, "context", &format!("op = {op:?}, row = [{}, 7]", (row + 1) % 3), false);
    check(mapping, "context", r#"op = { opcode = "load" }, row = [0, 1, 2, 3, 4, 5, 6, 7]"#, true);
    check(mapping, "place", r#"op = { array = "a" }, on = { kind = "memory" }"#, true);
    check(mapping, "place", r#"op = { opcode = "fmul", line = "matmul.c:12" }, on = { kind = "temporal" }"#, true);
    check(mapping, "place", r#"op = { loop = 11 }, off = { kind = "host" }"#, true);
    check(mapping, "place", r#"op = { line = 12 }, off = { kind = "pe" }"#, false);

    let ops =
        || mapping.contexts.keys().flat_map(|a| mapping.contexts.keys().map(move |b| (a, b))).filter(|it| it.0 < it.1);
    for are_together in [false, true] {
        let pair = ops().find(|&(a, b)| (mapping.placement[a] == mapping.placement[b]) == are_together).unwrap();
        check(mapping, "together", &format!("op = {:?}", [pair.0, pair.1]), are_together);
        check(mapping, "apart", &format!("op = {:?}", [pair.0, pair.1]), !are_together);
    }
    let nets = || mapping.tags.keys().flat_map(|a| mapping.tags.keys().map(move |b| (a, b))).filter(|it| it.0 < it.1);
    for do_share in [false, true] {
        let shares =
            |&(a, b): &(&String, &String)| mapping.routes[a].iter().any(|link| mapping.routes[b].contains(link));
        let pair = nets().find(|pair| shares(pair) == do_share).unwrap();
        check(mapping, "disjoint", &format!("net = {:?}", [pair.0, pair.1]), !do_share);
    }
    check(mapping, "disjoint", r#"net = "*""#, false);

    let (net, tags) = mapping.tags.first().unwrap();
    let (link, tag) = tags.first().unwrap();
    check(mapping, "tag", &format!("net = {net:?}, link = {link:?}, value = {tag}"), true);
    check(mapping, "tag", &format!("net = {net:?}, value = [{}, 99]", tag + 1), false);
    check(mapping, "route", &format!("net = {net:?}, avoid = {{ kind = \"tagged\" }}"), false);
}

#[test]
fn fusions_ports_buffers_and_arrays_on_spatial_pes() {
    let mapping = &*SPATIAL;
    let fused = &mapping.fused[0];
    check(mapping, "fuse", &format!("op = {fused:?}"), true);
    check(mapping, "fuse", &format!("op = {:?}", fused[0]), false);
    check(mapping, "alone", &format!("op = {:?}", fused[0]), false);
    check(mapping, "alone", r#"op = { opcode = "start" }"#, true);
    check(mapping, "apart", &format!("op = {fused:?}"), false);

    let is_plain = |name: &String| !mapping.fused.iter().flatten().any(|it| it == name);
    let node = mapping.graph.nodes.iter().find(|it| it.op.opcode() == "carry" && is_plain(&it.name)).unwrap();
    let (op, net) = (&node.name, mapping.graph.net_name(node.operands[0].port().unwrap()));
    check(mapping, "port", &format!("op = {op:?}, net = {net:?}, input = 0"), true);
    check(mapping, "port", &format!("op = {op:?}, net = {net:?}, input = [1, 2]"), false);
    check(mapping, "context", &format!("op = {op:?}, row = 0"), false);

    let on = &mapping.buffered;
    check(mapping, "buffer", &format!("on = {on:?}, off = \"*\""), true);
    check(mapping, "buffer", &format!("on = {:?}, off = \"*\"", &on[1..]), false);
    check(mapping, "buffer", r#"on = "*""#, false);
    check(mapping, "disable", &format!("resource = {:?}", on[0]), false);

    let array = mapping.arrays.keys().next().unwrap();
    check(mapping, "array", &format!("name = {array:?}, in = \"scratchpad\""), true);
    check(mapping, "array", r#"name = "*", in = ["external", "scratchpad"]"#, true);
    check(mapping, "array", r#"name = "*", in = "external""#, false);
}

#[test]
fn each_clause_and_each_disabled_name_is_one_rule() {
    let (mapping, text) = (by_hand(), "[[place]]\nop = \"*\"\noff = \"pe[2,2]\"\n\n[[ii]]\nat_most = 2\nweight = 4\n");
    let disabled = ["pe[0,?]".to_string(), "link[1,1,E,0]".into()];
    let elastic = Elastic::new(&mapping.graph, &mapping.fabric).constrained(&set(text), &disabled).unwrap();
    let rules = Vec::from_iter(elastic.problem.rules.iter().map(|it| (it.clause, it.name.as_str(), it.weight)));
    let id = |index| Some(ClauseId::new(index));
    let (first, second) = ((id(0), "K.toml:1", None), (id(1), "K.toml:5", Some(4)));
    assert_eq!(rules, [first, second, (id(2), "disabling pe[0,?]", None), (id(3), "disabling link[1,1,E,0]", None)]);
    let conjuncts = elastic.problem.rules.first().unwrap().condition.conjuncts();
    assert!(conjuncts.len() == 3 && conjuncts.iter().all(|it| matches!(it, Condition::IsNot(Fact::On(..)))));
    assert_eq!((&elastic.ii_limits[0].loops[..], elastic.ii_limits[0].at_most), (&[None][..], 2.0));
    assert_eq!(elastic.resources_named("pe[0,?]").unwrap(), ["pe[0,0]", "pe[0,1]", "pe[0,2]"]);

    let mut stored = Mapping::new(&elastic, &mapping.decisions_in(&elastic));
    assert_eq!(stored.disabled, ["link[1,1,E,0]", "pe[0,0]", "pe[0,1]", "pe[0,2]"]);
    assert_ne!(stored.identity(), mapping.identity());
    stored.disabled.push("pe[9,9]".into());
    assert_eq!(rules_broken(&stored), ["disabled", "disabled", "unknown-name"]);
}

#[test]
fn loops_are_chosen_by_label_or_line_or_heat() {
    let mut mapping = SPATIAL.clone();
    let at = |line| mapping.graph.loops.entries().find(|(_, it)| it.source.as_ref().unwrap().1 == line).unwrap().0;
    let (outer, inner) = (at(13), at(16));
    mapping.graph.loops[outer].label = Some("rows".into());
    let text = r#"ii = [{ at_most = 4.5 }, { at_most = 9, loop = "rows" }, { at_most = 9, loop = [13, 16] }]"#;
    let loops = Vec::from_iter(constrained(&mapping, text).ii_limits.into_iter().map(|it| it.loops));
    assert_eq!(loops, [vec![Some(inner)], vec![Some(outer)], vec![Some(outer), Some(inner)]]);

    let elastic = constrained(&mapping, r#"place = [{ op = { loop = "rows" }, off = "host" }]"#);
    let within = mapping.graph.nodes.iter().filter(|it| [Some(outer), Some(inner)].contains(&it.in_loop));
    assert_eq!(elastic.problem.rules.first().unwrap().condition.conjuncts().len(), within.count());
}

#[test]
fn expansions_are_named_recorded_and_checked() {
    let (graph, fabric) = (example("dot_product"), loom::read_fabric("small").unwrap());
    let (stream, node) = graph.nodes.entries().find(|(_, it)| it.op.opcode() == "stream").unwrap();
    let expanded = Elastic::new(&graph, &fabric).expanded(Some(Id::new(stream.index()))).unwrap();
    assert_eq!(expanded.surplus, [node.name.as_str()]);

    let stand_in = &expanded.nodes.iter().find(|it| graph.nodes.iter().all(|old| old.name != it.name)).unwrap().name;
    let both = set(&format!("expand = [{{ op = {{ opcode = \"stream\" }} }}, {{ op = {stand_in:?} }}]"));
    assert_eq!(both.expansions(&graph).unwrap(), [node.name.clone(), stand_in.clone()]);
    assert_eq!(both.expansions(&expanded).unwrap(), [stand_in.as_str()]);
    assert!(set(r#"expand = [{ op = "steam" }]"#).expansions(&graph).is_err());

    let (plain, spelled_out) = (map(&graph, "small"), map(&expanded, "small"));
    let exported = set(&spelled_out.constraints(loom_model::Keep::All));
    assert_eq!(exported.expansions(&graph).unwrap(), expanded.surplus);
    assert_eq!(spelled_out.violations_under(&exported), Ok(vec![]));
    let one = set(r#"expand = [{ op = { opcode = "stream" } }]"#);
    assert_eq!([plain, spelled_out].map(|it| it.violations_under(&one).unwrap().len()), [1, 0]);
}
