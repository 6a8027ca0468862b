//! The rules of each array, and the least II by exhaustive search.

use std::collections::BTreeSet;

use loom::{Intervals, Job, Mapped, Mapping, Settings, Silent, Strategy};
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use super::{Edge, Random, graph, map, random_edges, rules_broken};

/// A tile and a cycle.
type Seat = ((i32, i32), i32);

/// The rules of `torus`, for those nodes that have seats. It shares nothing with Loom.
fn is_legal_on_torus(size: (i32, i32), ii: i32, seats: &[Seat], edges: &[Edge]) -> bool {
    let busy = BTreeSet::from_iter(seats.iter().map(|&(tile, cycle)| (tile, cycle.rem_euclid(ii))));
    let apart = |a: i32, b: i32, side: i32| (a - b).abs().min(side - (a - b).abs());
    let holds = |&(from, to, distance): &Edge| {
        let Some((&(here, fired), &(there, read))) = seats.get(from).zip(seats.get(to)) else { return true };
        let delay = read + distance as i32 * ii - fired;
        let hops = apart(here.0, there.0, size.0) + apart(here.1, there.1, size.1);
        let is_idle = |wait: i32| !busy.contains(&(here, (fired + wait).rem_euclid(ii)));
        (1..=ii).contains(&delay) && (hops == 0 || hops == 1 && (1..delay).all(is_idle))
    };
    busy.len() == seats.len() && edges.iter().all(holds)
}

/// Calls `visit` with each schedule whose first node fires in cycle 0, until that says to stop. Each later node reads an
/// earlier one, which confines its cycle.
fn any_schedule(
    size: (i32, i32),
    ii: i32,
    seats: &mut Vec<Seat>,
    nodes: usize,
    edges: &[Edge],
    visit: &mut dyn FnMut(&[Seat]) -> bool,
) -> bool {
    if seats.len() == nodes {
        return visit(seats);
    }
    let cycles = seats.len().checked_sub(1).map_or(0..=0, |at| seats[edges[at].0].1 + 1..=seats[edges[at].0].1 + ii);
    cycles.flat_map(|cycle| (0..size.0 * size.1).map(move |at| ((at % size.0, at / size.0), cycle))).any(|seat| {
        seats.push(seat);
        let is_found = is_legal_on_torus(size, ii, seats, edges) && any_schedule(size, ii, seats, nodes, edges, visit);
        seats.pop();
        is_found
    })
}

fn seats(mapping: &Mapping) -> Vec<Seat> {
    let seat = |(node, site): (&String, &String)| {
        let (x, y) = site.trim_start_matches("pe[").trim_end_matches(']').split_once(',').unwrap();
        ((x.parse().unwrap(), y.parse().unwrap()), mapping.schedule[node])
    };
    mapping.placement.iter().map(seat).collect()
}

#[test]
fn the_ii_on_a_torus_is_that_of_exhaustive_search_and_its_bound_is_sound() {
    let (mut mapped, mut refuted) = (0, 0);
    for seed in 0..120 {
        let random = &mut Random::seed_from_u64(seed);
        let (size, nodes) = ([(1, 1), (2, 1), (2, 2), (4, 1), (3, 2)][seed as usize % 5], random.random_range(2..=6));
        let edges = &random_edges(nodes, random);
        let least = (1..=5).find(|&ii| any_schedule(size, ii, &mut Vec::new(), nodes, edges, &mut |_| true));
        for strategy in [Strategy::Auto, Strategy::Exact] {
            match map(&graph(nodes, edges), &format!("torus:{}x{},contexts=5", size.0, size.1), strategy) {
                Mapped::Verified(mapping) => {
                    let Intervals { ii, ii_bound, .. } = Intervals::of(&mapping);
                    assert!(is_legal_on_torus(size, ii as i32, &seats(&mapping), edges), "seed {seed}");
                    assert!(Some(ii as i32) == least && ii_bound <= ii, "seed {seed}: {ii} against {least:?}");
                    mapped += 1;
                }
                Mapped::Infeasible { certificate, .. } => {
                    assert!(least.is_none() && certificate.check().is_ok(), "seed {seed}");
                    refuted += 1;
                }
                Mapped::Incomplete { .. } => assert_eq!(least, None, "seed {seed}"),
            }
        }
    }
    assert!(mapped > 100 && refuted > 40, "{mapped} are mapped, and {refuted} refuted");
}

#[test]
fn the_verifier_and_the_playback_judge_an_edited_torus_as_its_rules_do() {
    let mut verdicts = [0, 0];
    for seed in 0..40 {
        let random = &mut Random::seed_from_u64(seed);
        let edges = &random_edges(7, random);
        let Mapped::Verified(mut mapping) = map(&graph(7, edges), "torus:3x4,contexts=8", Strategy::Heuristic) else {
            continue;
        };
        for _ in 0..60 {
            let (mut edited, node) = (mapping.clone(), random.random_range(0..7));
            match random.random_range(0..5) {
                0 => edited.ii = Some(random.random_range(1..=8)),
                1 | 2 => edited.schedule[node] += random.random_range(-3..=3),
                _ => {
                    edited.placement[node] = format!("pe[{},{}]", random.random_range(0..3), random.random_range(0..4))
                }
            }
            let is_legal = is_legal_on_torus((3, 4), edited.ii.unwrap() as i32, &seats(&edited), edges);
            let (broken, (elastic, decisions)) = (rules_broken(&edited), edited.decisions());
            assert_eq!(broken.is_empty(), is_legal, "seed {seed}: {broken:?}");
            if !broken.contains(&"slot-taken") {
                assert_eq!(
                    elastic.problem.play_back(&decisions.solution).is_empty(),
                    is_legal,
                    "seed {seed}: {broken:?}"
                );
            }
            verdicts[usize::from(is_legal)] += 1;
            mapping = if is_legal { edited.clone() } else { mapping };
        }
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

#[test]
fn a_repair_on_a_torus_is_called_minimal_only_if_no_schedule_moves_fewer_ops() {
    let mut proved = 0;
    for seed in 0..40 {
        let random = &mut Random::seed_from_u64(seed);
        let edges = &random_edges(5, random);
        let Mapped::Verified(old) = map(&graph(5, edges), "torus:4x1,contexts=5", Strategy::Auto) else { continue };
        let (mut job, dead) = (Job::revising(&old, None, None), random.random_range(0..5));
        job.disable(&old.placement[dead]).unwrap();
        let repair = job.repair(&old, &Settings::default(), &Silent).unwrap();
        let Mapped::Verified(new) = &repair.mapped else { continue };
        let (was, mut least) = (seats(&old), usize::MAX);
        let moved = |now: &[Seat]| now.iter().zip(&was).filter(|(a, b)| a.0 != b.0).count();
        for ii in 1..=new.ii.unwrap() as i32 {
            any_schedule((4, 1), ii, &mut Vec::new(), 5, edges, &mut |now| {
                least = if now.iter().all(|it| it.0 != was[dead].0) { least.min(moved(now)) } else { least };
                false
            });
        }
        assert_eq!(moved(&seats(new)), repair.changes.moved.len());
        assert!(!repair.is_minimal || moved(&seats(new)) == least, "seed {seed}");
        proved += usize::from(repair.is_minimal);
    }
    assert!(proved >= 10, "{proved} are proved minimal");
}

/// A load, and an op that reads it, with these hops between them.
fn on_hycube(consumer: (&str, i32), ii: u32, hops: &[(&str, &[u32])]) -> Mapping {
    let mut pair = graph(2, &[(0, 1, 0)]);
    pair.nodes.iter_mut().take(1).for_each(|node| node.label = Some("LOADB".into()));
    let Mapped::Verified(mut mapping) = map(&pair, "hycube:6x2", Strategy::Heuristic) else { panic!("it fits") };
    (mapping.placement[0], mapping.placement[1]) = ("pe[0,0]".into(), consumer.0.into());
    (mapping.ii, mapping.schedule[0], mapping.schedule[1]) = (Some(ii), 0, consumer.1);
    mapping.routes[0] = hops.iter().map(|(link, _)| link.to_string()).collect();
    mapping.ages[0] = hops.iter().map(|(link, ages)| (link.to_string(), ages.to_vec())).collect();
    mapping
}

#[test]
fn each_rule_of_hycube_is_enforced() {
    const LINK: &str = "link[0,0,E,0]";
    const REGISTER: &str = "link[0,0,E,0]:reg";
    const PORT: &str = "link[0,0,E,0]:port";
    let rules = |consumer, ii, hops: &[(&str, &[u32])]| rules_broken(&on_hycube(consumer, ii, hops));
    let none = [""; 0];
    assert_eq!(rules(("pe[1,0]", 2), 1, &[(LINK, &[2]), (PORT, &[2])]), none);
    assert_eq!(rules(("pe[1,0]", 1), 1, &[(LINK, &[1]), (PORT, &[1])]), ["mistimed", "detached", "detached"]);
    assert_eq!(rules(("pe[1,0]", 4), 2, &[(LINK, &[2]), (REGISTER, &[2, 3]), (PORT, &[4])]), none);
    assert_eq!(rules(("pe[1,0]", 4), 1, &[(LINK, &[2]), (REGISTER, &[2, 3]), (PORT, &[4])]), ["collision"]);
    assert_eq!(rules(("pe[1,0]", 2), 2, &[(LINK, &[2]), (REGISTER, &[2]), (PORT, &[2])]), ["dead-end"]);
    assert_eq!(rules(("pe[0,0]", 2), 4, &[]), ["mistimed"]);
    assert_eq!(rules(("pe[0,0]", 3), 4, &[("result[0,0]", &[2])]), none);
    assert_eq!(rules(("pe[0,0]", 3), 3, &[("result[0,0]", &[2])]), ["slot-taken"]);
    assert_eq!(rules(("pe[1,0]", 2), 0, &[]), ["bad-interval"]);
    for (links, broken) in [(4, &none[..]), (5, &["too-far"])] {
        let names = Vec::from_iter((0..links).flat_map(|x| ["", ":port"].map(|end| format!("link[{x},0,E,0]{end}"))));
        let hops = Vec::from_iter(names.iter().map(|name| (name.as_str(), &[2][..])));
        assert_eq!(rules_broken(&on_hycube((&format!("pe[{links},0]"), 2), 1, &hops)), broken);
    }
    let mut elsewhere = on_hycube(("pe[1,0]", 2), 1, &[]);
    elsewhere.placement[0] = "pe[2,0]".into();
    assert_eq!(rules_broken(&elsewhere)[0], "wrong-site");
}

/// The slots are all as they were, so only the iteration is wrong.
#[test]
fn the_playback_sees_a_value_of_the_wrong_iteration() {
    let mapping = on_hycube(("pe[1,0]", 2), 3, &[("link[0,0,E,0]", &[2]), ("link[0,0,E,0]:port", &[2])]);
    let (elastic, mut decisions) = mapping.decisions();
    decisions.solution.timetable.iter_mut().flat_map(|it| it.cycles.iter_mut()).skip(1).for_each(|it| *it = Some(5));
    assert_eq!(
        Vec::from_iter(elastic.problem.play_back(&decisions.solution).iter().map(ToString::to_string)),
        ["when the schedule is played back, `1` receives `0` at distance -1 in place of `0` at distance 0"]
    );
}

#[test]
fn the_verifier_accepts_nothing_on_hycube_that_the_playback_does_not() {
    let mut wrong = 0;
    for seed in 0..30 {
        let random = &mut Random::seed_from_u64(seed);
        let graph = graph(12, &random_edges(12, random));
        let Mapped::Verified(mapping) = map(&graph, "hycube:3x3,hops=2", Strategy::Auto) else { panic!("seed {seed}") };
        for _ in 0..40 {
            let mut edited = mapping.clone();
            match random.random_range(0..3) {
                0 => edited.ii = Some(random.random_range(1..8)),
                1 => edited.schedule[random.random_range(0..12)] += random.random_range(-4..=4),
                _ => *edited.ages.values_mut().flat_map(|it| it.values_mut()).flatten().choose(random).unwrap() += 1,
            }
            let (elastic, decisions) = edited.decisions();
            if !elastic.problem.play_back(&decisions.solution).is_empty() {
                assert_ne!(elastic.problem.violations(&decisions.solution), [], "seed {seed}");
                wrong += 1;
            }
        }
    }
    assert!(wrong > 600, "{wrong}");
}
