//! Naming nodes from the source, so that an edit elsewhere renames none. docs/dataflow.md gives the rules.
//!
//! A name is an opcode and a word or two for what the node is about. Nodes that would share a name gain each further word
//! that tells some of them apart, and only then numbers. One that is in a deeper loop than all the others gains nothing.

mod words;

use std::collections::{BTreeMap, HashMap, HashSet};

use loom_model::dataflow::NodeId;
use loom_model::{Dataflow, IdVec};

use self::words::Words;

const MAX_WORD: usize = 20;
/// Before any number.
const MAX_NAME: usize = 48;

/// Gives a word for a node, if it has one of that kind.
type Qualifier = fn(&Words, NodeId) -> Option<String>;

/// What tells like nodes apart, beginning with what an edit is least likely to change.
const QUALIFIERS: [Qualifier; 11] = [
    |words, node| words.enclosing_loop(node, 0),
    |words, node| words.enclosing_loop(node, 1),
    |words, node| words.enclosing_loop(node, 2),
    |words, node| words.loop_product(node),
    |words, node| words.subscript(node),
    |words, node| words.offset(node),
    |words, node| words.operand(node, 0),
    |words, node| words.operand(node, 1),
    |words, node| words.reader_opcode(node),
    |words, node| words.destination(node),
    |words, node| words.operand(node, 2),
];

/// A distinct name for each node. `variables` are the source's names for those nodes that have one.
pub(super) fn names(graph: &Dataflow, variables: IdVec<NodeId, Option<String>>) -> IdVec<NodeId, String> {
    let words = Words::new(graph, variables);
    let mut spelled: IdVec<NodeId, Vec<String>> = graph.nodes.ids().map(|node| words.subject(node)).collect();
    let spell = |spelled: &IdVec<NodeId, Vec<String>>, node| spelling(graph.nodes[node].op.opcode(), &spelled[node]);

    let mut ties = groups(graph.nodes.ids(), |node| spell(&spelled, node));
    let keepers = HashSet::<NodeId>::from_iter(ties.iter().filter_map(|tie| deepest(&words, tie)));
    for qualifier in QUALIFIERS {
        ties.retain(|tie| tie.len() > 1);
        for tie in std::mem::take(&mut ties) {
            let word =
                |node| qualifier(&words, node).filter(|word| !keepers.contains(&node) && !spelled[node].contains(word));
            let found = BTreeMap::from_iter(tie.iter().map(|&node| (node, word(node))));
            let parts = groups(tie, |node| &found[&node]);
            if parts.len() > 1 {
                found.into_iter().for_each(|(node, word)| spelled[node].extend(word));
            }
            ties.extend(parts);
        }
    }
    numbered(graph.nodes.ids().map(|node| spell(&spelled, node)).collect(), &keepers)
}

/// The one that is in more loops than any other.
fn deepest(words: &Words, nodes: &[NodeId]) -> Option<NodeId> {
    match groups(nodes.iter().copied(), |node| words.loops_around(node).count()).pop()?[..] {
        [node] if nodes.len() > 1 => Some(node),
        _ => None,
    }
}

fn groups<K: Ord>(nodes: impl IntoIterator<Item = NodeId>, key: impl Fn(NodeId) -> K) -> Vec<Vec<NodeId>> {
    let mut groups = BTreeMap::<K, Vec<NodeId>>::new();
    nodes.into_iter().for_each(|node| groups.entry(key(node)).or_default().push(node));
    groups.into_values().collect()
}

/// Only letters, digits and single underscores are kept.
fn spelling(opcode: &str, words: &[String]) -> String {
    let short = words.iter().map(|word| &word[..word.floor_char_boundary(MAX_WORD)]);
    let pieces = short.flat_map(|word| word.split(|it: char| !it.is_ascii_alphanumeric())).filter(|it| !it.is_empty());
    let name = Vec::from_iter([opcode].into_iter().chain(pieces)).join("_");
    name[..name.len().min(MAX_NAME)].trim_end_matches('_').into()
}

/// A name goes to its keeper, or else to the first that wants it. The others are numbered from 2.
fn numbered(wanted: IdVec<NodeId, String>, keepers: &HashSet<NodeId>) -> IdVec<NodeId, String> {
    let mut taken = HashSet::<String>::from_iter(wanted.iter().cloned());
    let mut counts = HashMap::<_, u32>::from_iter(keepers.iter().map(|&node| (&wanted[node], 1)));
    let number = |(node, name): (NodeId, &String)| {
        if keepers.contains(&node) {
            return name.clone();
        }
        let count = counts.entry(&wanted[node]).or_default();
        loop {
            *count += 1;
            let candidate = if *count == 1 { name.clone() } else { format!("{name}_{count}") };
            if *count == 1 || taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    };
    wanted.entries().map(number).collect()
}
