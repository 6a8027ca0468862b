//! Shrinking a set to one that has a property, and would not without any of its items.

/// Drops `items` in runs that halve whenever one cannot go, earlier items first.
///
/// `test` is given what would be left. It says `None` if that lacks the property, and else gives the items of it that are
/// enough. A set that has the property keeps it when items are added.
pub fn shrink<T: Clone + PartialEq>(mut items: Vec<T>, mut test: impl FnMut(&[T]) -> Option<Vec<T>>) -> Vec<T> {
    let (mut needed, mut run) = (0, items.len().div_ceil(2));
    while needed < items.len() {
        run = run.clamp(1, items.len() - needed);
        match test(&[&items[..needed], &items[needed + run..]].concat()) {
            Some(enough) => {
                needed = items[..needed].iter().filter(|item| enough.contains(item)).count();
                (items, run) = (enough, 2 * run);
            }
            None if run == 1 => needed += 1,
            None => run /= 2,
        }
    }
    items
}
