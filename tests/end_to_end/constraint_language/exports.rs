//! Sets that are made from mappings.

use std::time::{Duration, Instant};

use loom::{Artifact, Mapping};
use loom_model::dataflow::{Node, Op};
use loom_model::problem::SiteId;
use loom_model::{Elastic, Id, Keep, Solution};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::flags::shuffled;
use super::{FUSED, SPATIAL, TEMPORAL, chain, constrained, in_a_row, set};
use crate::built::map;

/// Each mapping that differs from this one in one decision, legal or not.
fn neighbours(mapping: &Mapping) -> Vec<(String, Mapping)> {
    let mut all = Vec::new();
    let mut add = |what: String, edit: &dyn Fn(&mut Mapping)| {
        let mut edited = mapping.clone();
        edit(&mut edited);
        all.push((what, edited));
    };
    for (op, site) in &mapping.placement {
        let other = mapping.placement.values().find(|&it| it != site).unwrap();
        add(format!("site of {op}"), &|it| it.placement[op] = other.clone());
    }
    (0..mapping.fused.len()).for_each(|at| add(format!("fusion {at}"), &|it| _ = it.fused.remove(at)));
    mapping.contexts.keys().for_each(|op| add(format!("row of {op}"), &|it| it.contexts[op] ^= 1));
    for site in mapping.ports.keys().map(|op| &mapping.placement[op]) {
        add(format!("ports of {site}"), &|it| it.ports.retain(|op, _| mapping.placement[op] != *site));
    }
    for (net, links) in &mapping.routes {
        let other = mapping.routes.values().flatten().find(|it| !links.contains(it)).unwrap();
        add(format!("longer {net}"), &|it| it.routes[net].push(other.clone()));
        links.first().inspect(|_| add(format!("shorter {net}"), &|it| _ = it.routes[net].pop()));
    }
    for (net, link) in mapping.tags.iter().flat_map(|(net, tags)| tags.keys().map(move |link| (net, link))) {
        add(format!("tag of {net} on {link}"), &|it| it.tags[net][link] ^= 1);
    }
    (0..mapping.buffered.len()).for_each(|at| add(format!("buffer {at}"), &|it| _ = it.buffered.remove(at)));
    let mut fifos = mapping.fabric.components.iter().map(|it| &it.name).filter(|it| it.contains(".fifo"));
    let idle = fifos.find(|it| !mapping.buffered.contains(it));
    idle.inspect(|&fifo| add("another buffer".into(), &|it| it.buffered.push(fifo.clone())));
    mapping.arrays.keys().for_each(|array| add(format!("home of {array}"), &|it| _ = it.arrays.shift_remove(array)));
    all
}

#[test]
fn a_complete_set_admits_its_mapping_and_no_other() {
    for original in [&*TEMPORAL, &*FUSED, &*SPATIAL] {
        let other = shuffled(original, &mut Random::seed_from_u64(3));
        let (elastic, decisions) = other.decisions();
        let mut mapping = Mapping::new(&elastic, &decisions);
        let is_idle = |name: &&String| name.starts_with("ctl") && !mapping.placement.values().any(|it| it == *name);
        mapping.disabled = elastic.problem.sites.iter().map(|it| &it.name).filter(is_idle).take(1).cloned().collect();
        assert_eq!(Artifact::parse("m.json".as_ref(), &mapping.to_json()), Ok(Artifact::Mapping(mapping.clone())));

        let text = mapping.constraints(Keep::All);
        assert_eq!(mapping.violations_under(&set(&text)), Ok(vec![]));
        let elastic = constrained(&mapping, &text);
        assert_eq!(set(&text).stale(&elastic), Default::default());
        for (what, edited) in neighbours(&mapping) {
            let solution = edited.decisions_in(&elastic).solution;
            let mut clauses = elastic.problem.rules.iter().filter(|rule| rule.clause.is_some());
            assert!(clauses.any(|rule| !elastic.problem.holds(&rule.condition, &solution)), "{what}");
        }

        // The solution alone gives the same bytes, in whatever order a search lists it.
        let mut solution = mapping.decisions_in(&elastic).solution;
        assert_eq!(elastic.problem.violations(&solution), []);
        solution.cover.reverse();
        solution.routes.iter_mut().for_each(|route| route.reverse());
        assert_eq!(Mapping::new(&elastic, &elastic.decide(solution, Default::default())).to_json(), mapping.to_json());

        assert_eq!(original.violations_under(&set(&mapping.constraints(Keep::Placement))), Ok(vec![]));
    }
}

#[test]
fn an_export_reads_well_and_quotes_any_name() {
    let mut graph = chain(3);
    graph.nodes.iter_mut().zip(["n*", "a \"b\"\n\u{7f}"]).for_each(|(node, name)| node.name = name.into());
    let mapping = map(&graph, "grid:3x1,lanes=1");
    assert_eq!(mapping.violations_under(&set(&mapping.constraints(Keep::All))), Ok(vec![]));
    insta::assert_snapshot!(in_a_row(3).constraints(Keep::All));
}

#[test]
fn a_stale_set_says_what_differs_and_which_clauses_are_void() {
    let exported = set(&in_a_row(4).constraints(Keep::All));
    let mut graph = chain(3);
    graph.nodes.iter_mut().next().unwrap().label = Some("SUB".into());
    graph.nodes.push(Node::new("extra", Op::Opaque, vec![]));
    let stale = exported.stale(&Elastic::new(&graph, &loom::read_fabric("grid:2x2,lanes=1").unwrap()));
    let clauses = stale.clauses.iter().map(|(id, error)| format!("{}: {error}", exported.summary(*id)));
    insta::assert_snapshot!(Vec::from_iter(stale.differences.iter().cloned().chain(clauses)).join("\n"));
}

#[test]
fn large_sets_are_lowered_quickly_or_refused() {
    let (graph, fabric) = (chain(1000), loom::read_fabric("mesh:32x32,temporal=50").unwrap());
    let elastic = Elastic::new(&graph, &fabric);
    let sites: &[SiteId] = elastic.problem.sites_of(Id::new(0));
    let placement = (0..1000).map(|at| Some(sites[at])).collect();
    let decisions = elastic.decide(Solution { placement, ..Solution::empty(&elastic.problem) }, Default::default());
    let text = Mapping::new(&elastic, &decisions).constraints(Keep::All);
    let start = Instant::now();
    let complete = set(&text);
    let parsed = start.elapsed();
    elastic.constrained(&complete, &[]).unwrap();
    println!("{} clauses: parsed in {parsed:?}, lowered in {:?}", complete.len(), start.elapsed() - parsed);
    assert!(start.elapsed() < Duration::from_secs(5));

    for text in [r#"apart = [{ op = "*" }]"#, r#"disjoint = [{ net = "*" }]"#, r#"context = [{ op = "*", row = 0 }]"#] {
        let error = Elastic::new(&graph, &fabric).constrained(&set(text), &[]).err().unwrap();
        assert!(error.cause.contains("more than 250000 terms"), "{error}");
    }
    let grid = loom::read_fabric("grid:32x32").unwrap();
    let both = set("apart = [{ op = \"*\" }]\ndisjoint = [{ net = \"*\" }]");
    assert!(Elastic::new(&graph, &grid).constrained(&both, &[]).is_ok());
}
