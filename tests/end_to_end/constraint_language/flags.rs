//! Flags say neither more nor less than rows, ports, buffers and homes can be.

use std::collections::{BTreeMap, BTreeSet};

use loom::{Liveness, Mapping};
use loom_model::problem::{FlagId, Problem};
use loom_model::{Elastic, Solution};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{FUSED, SPATIAL, TEMPORAL, constrained, rules_broken};

fn by_site(mapping: &Mapping) -> Vec<Vec<&String>> {
    let mut tenants = BTreeMap::<_, Vec<_>>::new();
    mapping.placement.iter().for_each(|(op, site)| tenants.entry(site).or_default().push(op));
    tenants.into_iter().filter(|(site, _)| site.starts_with("pe") || site.starts_with("ctl")).map(|it| it.1).collect()
}

fn nets_read(mapping: &Mapping, op: &str) -> Vec<String> {
    let node = mapping.graph.nodes.iter().find(|it| it.name == op).unwrap();
    node.operands.iter().filter_map(|it| Some(mapping.graph.net_name(it.port()?))).collect()
}

/// The same placement and routes, with each PE's rows and inputs in another order.
pub(super) fn shuffled(mapping: &Mapping, random: &mut Random) -> Mapping {
    let mut shuffled = mapping.clone();
    for ops in by_site(mapping) {
        let mut order = [0, 1, 2];
        order.shuffle(random);
        let made_inside = |net: &String| ops.len() > 1 && ops.contains(&net);
        let nets = BTreeSet::from_iter(ops.iter().flat_map(|op| nets_read(mapping, op)).filter(|it| !made_inside(it)));
        for &op in &ops {
            match shuffled.contexts.get_mut(op) {
                Some(row) => *row = order[*row as usize],
                None => {
                    let read = nets.iter().cloned().zip(order).filter(|(net, _)| nets_read(mapping, op).contains(net));
                    shuffled.ports.insert(op.clone(), read.collect());
                }
            }
        }
    }
    shuffled
}

/// A few clauses about one crowded PE: hard, soft and forbidden.
fn clauses(mapping: &Mapping, random: &mut Random) -> String {
    let crowded = Vec::from_iter(by_site(mapping).into_iter().filter(|ops| ops.len() > 1));
    let ops = crowded.choose(random).unwrap();
    let clause = |_| {
        let op = ops.choose(random).unwrap();
        let values = Vec::from_iter((0..random.random_range(1..3)).map(|_| random.random_range(0..3)));
        let (kind, keys) = match nets_read(mapping, op).choose(random).filter(|_| mapping.contexts.is_empty()) {
            Some(net) => ("port", format!("op = {op:?}\nnet = {net:?}\ninput = {values:?}")),
            None => ("context", format!("op = {op:?}\nrow = {values:?}")),
        };
        match random.random_range(0..3) {
            0 => format!("[[{kind}]]\n{keys}\n"),
            1 => format!("[[{kind}]]\n{keys}\nweight = 1\n"),
            _ => format!("[[forbid]]\n[[forbid.{kind}]]\n{keys}\n"),
        }
    };
    (0..3).map(clause).collect()
}

fn ties_hold(problem: &Problem, solution: &Solution) -> bool {
    problem.rules.iter().all(|rule| rule.clause.is_some() || problem.holds(&rule.condition, solution))
}

/// Tries each way to set up to three flags, and gives how many the rules allow.
fn allowed_flags_are_legal(mapping: &Mapping, elastic: &Elastic) -> usize {
    let (former, problem) = (mapping.decisions_in(elastic), &elastic.problem);
    let choices = || problem.flags.ids().map(Some).chain([None]);
    let triples = choices().flat_map(|a| choices().flat_map(move |b| choices().map(move |c| [a, b, c])));
    let sets = BTreeSet::from_iter(triples.map(|it| BTreeSet::<FlagId>::from_iter(it.into_iter().flatten())));
    let mut solution = former.solution.clone();
    let is_allowed = |flags: &BTreeSet<FlagId>| {
        solution.flags.clone_from(flags);
        if !problem.rules.iter().all(|rule| rule.weight.is_some() || problem.holds(&rule.condition, &solution)) {
            return false;
        }
        let homes = || former.homes.clone();
        for decisions in
            [elastic.decide(solution.clone(), homes()), elastic.decide_like(solution.clone(), homes(), &former)]
        {
            assert_eq!(elastic.flags_of(&decisions), *flags, "{}", elastic.constraints.text());
            assert_eq!(elastic.violations(&decisions), [], "{}", elastic.constraints.text());
        }
        true
    };
    sets.into_iter().filter(is_allowed).count()
}

#[test]
fn flags_that_obey_the_rules_are_exactly_those_of_legal_decisions() {
    for mapping in [&*TEMPORAL, &*FUSED] {
        let mut allowed = 0;
        for seed in 0..64 {
            let random = &mut Random::seed_from_u64(seed);
            let (elastic, other) = (constrained(mapping, &clauses(mapping, random)), shuffled(mapping, random));
            let decisions = other.decisions_in(&elastic);
            assert!(elastic.violations(&decisions).iter().all(|it| it.rule() == "constraint"), "seed {seed}");
            assert!(ties_hold(&elastic.problem, &decisions.solution), "seed {seed}");
            allowed += allowed_flags_are_legal(&other, &elastic);
        }
        assert!(allowed > 64, "{allowed}");
    }
}

#[test]
fn buffers_and_homes_follow_their_flags() {
    let wishes = format!(
        "array = [{{ name = \"*\", in = \"external\", weight = 1 }}]\nbuffer = [{{ off = {:?}, weight = 1 }}]",
        SPATIAL.buffered[0]
    );
    let elastic = constrained(&SPATIAL, &wishes);
    assert_eq!(allowed_flags_are_legal(&SPATIAL, &elastic), 4);
    assert_eq!(SPATIAL.fabric.components.ids().filter(|&it| elastic.is_buffer_fixed(it)).count(), 1);
    assert!(elastic.narrowed(None).iter().all(|(_, homes)| homes.is_empty()));

    let mut cramped = SPATIAL.clone();
    cramped.fabric.memories.iter_mut().for_each(|it| it.local_bytes = it.local_bytes.and(Some(255)));
    assert_eq!(allowed_flags_are_legal(&cramped, &constrained(&cramped, &wishes)), 2);
}

#[test]
fn arrays_share_a_memory_only_as_far_as_they_fit() {
    let mut mapping = SPATIAL.clone();
    let row = mapping.graph.parameters.iter().find(|it| it.local_bytes.is_some()).unwrap().clone();
    for bytes in [3800, 200, 4000] {
        let name = format!("spare{bytes}");
        mapping.graph.parameters.push(loom_model::dataflow::Parameter {
            banks: None,
            name,
            local_bytes: Some(bytes),
            ..row.clone()
        });
    }
    // Of 256, 3800, 200 and 4000 bytes, in 4096: none, any one, or any two of the first three.
    let elastic = constrained(&mapping, r#"array = [{ name = "*", in = "*" }]"#);
    assert_eq!(allowed_flags_are_legal(&mapping, &elastic), 1 + 4 + 3);
}

#[test]
fn decisions_are_kept_where_nothing_has_changed() {
    for mapping in [&*TEMPORAL, &*SPATIAL] {
        let other = shuffled(mapping, &mut Random::seed_from_u64(1));
        let (elastic, former) = other.decisions();
        let again = elastic.decide_like(former.solution.clone(), former.homes.clone(), &former);
        assert_eq!(Mapping::new(&elastic, &again), Mapping::new(&elastic, &former));
        assert_ne!(Mapping::new(&elastic, &again), *mapping);
    }
}

#[test]
fn ports_reach_the_hardware_and_bad_ones_are_named() {
    let mut mapping = shuffled(&SPATIAL, &mut Random::seed_from_u64(2));
    mapping.buffered =
        mapping.fabric.components.iter().map(|it| it.name.clone()).filter(|it| it.contains(".fifo")).collect();
    assert_eq!((rules_broken(&mapping), mapping.liveness()), (vec![], Liveness::Proved));
    let (elastic, decisions) = mapping.decisions();
    let circuit = elastic.circuit(&decisions).unwrap();
    for (&(node, net), input) in &decisions.ports {
        let mut queues = circuit.actors[node].operands.iter().flatten().map(|&queue| &circuit.queues[queue]);
        let fifo = queues.find(|queue| queue.net == elastic.ports[net]).unwrap().component;
        assert!(mapping.fabric.components[fifo].name.ends_with(&format!(".fifo{input}")));
    }

    let op = mapping.ports.iter().find(|(_, inputs)| inputs.len() == 2).unwrap().0;
    for spoil in [|it: &mut [&mut u32]| *it[0] = 3, |it: &mut [&mut u32]| *it[0] = *it[1]] {
        let mut spoiled = mapping.clone();
        spoil(&mut Vec::from_iter(spoiled.ports[op].values_mut()));
        assert_eq!(BTreeSet::from_iter(rules_broken(&spoiled)), ["bad-port"].into());
    }
}
