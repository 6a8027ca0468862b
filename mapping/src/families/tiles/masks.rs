//! The fewest ordered masks that sort some ids into their classes.

use std::collections::BTreeMap;

use loom_model::tiles::IDS;

const ALL: u8 = IDS - 1;

/// Ids, as bits.
type Ids = u32;

/// Rules, each a mask, a value and a class, of which the first that matches an id gives its class. They match as few
/// other ids as they can, and none if there is room for a rule each.
pub(super) fn sort<Class: Copy + Ord>(classes: &BTreeMap<u8, Class>, room: usize) -> Option<Vec<(u8, u8, Class)>> {
    if classes.len() <= room {
        return Some(classes.iter().map(|(&id, &class)| (ALL, id, class)).collect());
    }
    let mut members = BTreeMap::<Class, Ids>::new();
    classes.iter().for_each(|(id, &class)| *members.entry(class).or_default() |= 1 << id);
    let pairs =
        (0..IDS).flat_map(|mask| (0..IDS).filter(move |value| value & !mask == 0).map(move |value| (mask, value)));
    let cubes =
        Vec::from_iter(pairs.map(|(mask, value)| (0..IDS).filter(|id| id & mask == value).map(|id| 1 << id).sum()));
    let all = members.values().sum();
    let taken = (1..=room).find_map(|rules| cover(&members, &cubes, all, rules))?;
    Some(taken.into_iter().rev().map(|(ids, class)| tightest(ids, class)).collect())
}

/// What each rule takes of the ids that are left, the last rule first.
fn cover<Class: Copy>(
    members: &BTreeMap<Class, Ids>,
    cubes: &[Ids],
    left: Ids,
    rules: usize,
) -> Option<Vec<(Ids, Class)>> {
    if left == 0 || members.values().filter(|&ids| ids & left != 0).count() > rules {
        return (left == 0).then(Vec::new);
    }
    members.iter().find_map(|(&class, &own)| {
        let mut pure = Vec::from_iter(cubes.iter().map(|cube| cube & left).filter(|&it| it != 0 && it & !own == 0));
        pure.sort_unstable();
        pure.dedup();
        let mut largest = pure.iter().filter(|&&it| !pure.iter().any(|&other| other != it && other & it == it));
        largest.find_map(|&ids| {
            let mut later = cover(members, cubes, left & !ids, rules - 1)?;
            later.push((ids, class));
            Some(later)
        })
    })
}

fn tightest<Class>(ids: Ids, class: Class) -> (u8, u8, Class) {
    let first = ids.trailing_zeros() as u8;
    let mask = (0..IDS).filter(|id| ids >> id & 1 == 1).fold(ALL, |mask, id| mask & !(id ^ first));
    (mask, first & mask, class)
}
