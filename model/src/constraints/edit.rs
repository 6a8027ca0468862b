//! Sets made from other sets, by edits that leave the rest of the text as its author wrote it.

use std::collections::BTreeSet;
use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;
use toml_edit::{DocumentMut, Item};

use super::clause::Demand;
use super::{ClauseId, ConstraintSet};
use crate::Error;

impl ConstraintSet {
    /// The set without these clauses. Comments stay, and later clauses move up.
    #[doc(hidden)]
    pub fn without(&self, dropped: &[ClauseId]) -> Self {
        let blanked = self.blanked(dropped, false, None);
        let (mut text, mut is_in_gap) = (String::new(), false);
        for (old, new) in self.text().split_inclusive('\n').zip(blanked.split_inclusive('\n')) {
            // The blank line that set a clause off goes with it.
            is_in_gap = new.trim().is_empty() && (old != new || is_in_gap && (text.is_empty() || ends_blank(&text)));
            if !is_in_gap {
                text.push_str(if old != new && new.trim_start().starts_with('#') { new.trim_start() } else { new });
            }
        }
        self.reread(&text)
    }

    /// The same, with the other clauses where they were, and numbered afresh.
    #[doc(hidden)]
    pub fn ignoring(&self, dropped: &[ClauseId]) -> Self {
        if dropped.is_empty() { self.clone() } else { self.reread(&self.blanked(dropped, false, Some(' '))) }
    }

    /// Just the `disable` clauses, which need no graph.
    pub(crate) fn faults(&self) -> Self {
        let others = self.clauses.ids().filter(|&id| !matches!(self.clauses[id].demand, Demand::Disable(_)));
        self.ignoring(&Vec::from_iter(others))
    }

    /// The clauses that apply to a kernel, where they were, and numbered afresh.
    #[doc(hidden)]
    pub fn for_kernel(&self, kernel: &str) -> Self {
        let others = Vec::from_iter(self.clauses.ids().filter(|&id| !self.clauses[id].applies_to(kernel)));
        // The header also speaks for the clauses that name no kernel.
        let drops_header = self.made_for.as_ref().is_some_and(|header| header.kernel != kernel)
            && self.clauses.iter().all(|clause| clause.kernel.is_some());
        if others.is_empty() && !drops_header {
            self.clone()
        } else {
            self.reread(&self.blanked(&others, drops_header, Some(' ')))
        }
    }

    /// The set as `kernel` sees it in a program that has `kernels`. If the set was made for another of those, the
    /// clauses that name no kernel are that one's alone.
    #[doc(hidden)]
    pub fn in_program(&self, kernel: &str, kernels: &[String]) -> Self {
        if !self.made_for().is_some_and(|owner| owner != kernel && kernels.iter().any(|it| it == owner)) {
            return self.clone();
        }
        let unnamed = Vec::from_iter(self.clauses.ids().filter(|&id| self.clauses[id].kernel.is_none()));
        self.reread(&self.blanked(&unnamed, true, Some(' ')))
    }

    /// The set with more clauses at its end. Earlier ones keep their ids, and their lines too unless they are in an
    /// inline list of a kind that is added to: TOML cannot extend such a list, so it has to be written out.
    #[doc(hidden)]
    pub fn with(&self, clauses: &str) -> Result<Self, Error> {
        let joined = |text: &str| {
            let gap = if text.is_empty() || ends_blank(text) {
                ""
            } else if text.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            Self::parse(&self.source.path, &format!("{text}{gap}{clauses}"))
        };
        joined(self.text()).or_else(|error| joined(&self.written_out().ok_or(error)?))
    }

    /// The text with a header for each clause, if some have none.
    fn written_out(&self) -> Option<String> {
        let mut document = self.text().parse::<DocumentMut>().ok()?;
        let mut is_changed = false;
        for (mut key, item) in document.iter_mut().filter(|(_, item)| item.is_array()) {
            *item = std::mem::take(item).into_array_of_tables().map_or(Item::None, Item::ArrayOfTables);
            key.leaf_decor_mut().clear();
            is_changed = true;
        }
        is_changed.then(|| document.to_string())
    }

    fn reread(&self, text: &str) -> Self {
        Self::parse(&self.source.path, text).expect("no clause depends on another")
    }

    /// The text with nothing but line ends and `filler` left of these clauses, and perhaps of the header.
    fn blanked(&self, dropped: &[ClauseId], drops_header: bool, filler: Option<char>) -> String {
        let offsets = BTreeSet::from_iter(dropped.iter().filter_map(|&id| Some(self.clauses.get(id)?.offset)));
        let (root, text) = (self.source.root().expect("it has been parsed before"), self.text());
        let mut cuts = Vec::new();
        let entries = root.values().filter_map(|value| value.get_ref().as_array()).flat_map(|list| list.iter());
        for entry in entries.filter(|entry| offsets.contains(&entry.span().start)) {
            match text[entry.span()].starts_with('{') {
                true => cuts.extend([entry.span()].into_iter().chain(comma_after(text, entry.span().end))),
                false => self.lines_of(entry, &mut cuts),
            }
        }
        root.get("made_for").filter(|_| drops_header).inspect(|header| self.lines_of(header, &mut cuts));
        let mut is_cut = vec![false; text.len()];
        cuts.into_iter().for_each(|cut| is_cut[cut].fill(true));
        let is_kept = |at: usize, it| !is_cut[at] || it == '\n' || it == '\r';
        text.char_indices().filter_map(|(at, it)| if is_kept(at, it) { Some(it) } else { filler }).collect()
    }

    /// A table's span is its header alone, and each of its keys begins a line.
    fn lines_of(&self, value: &Spanned<DeValue>, cuts: &mut Vec<Range<usize>>) {
        cuts.push(self.source.line_start(value.span().start)..value.span().end);
        match value.get_ref() {
            DeValue::Table(table) => table.values().for_each(|inner| self.lines_of(inner, cuts)),
            DeValue::Array(list) => list.iter().for_each(|inner| self.lines_of(inner, cuts)),
            _ => {}
        }
    }
}

fn ends_blank(text: &str) -> bool {
    text.ends_with("\n\n") || text.ends_with("\n\r\n")
}

/// The comma that follows an entry of an inline list, past any comments.
fn comma_after(text: &str, end: usize) -> Option<Range<usize>> {
    let mut rest = text[end..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    let at = text.len() - rest.len();
    rest.starts_with(',').then_some(at..at + 1)
}
