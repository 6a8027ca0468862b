//! The one thing that Loom reads from a Liberty file itself.

/// The first cell with one input, and one output that repeats it. ABC buffers a module's inputs only if told what drives them.
pub(super) fn first_buffer(liberty: &str) -> Option<String> {
    let words = liberty.split(|c: char| c.is_whitespace() || "(){}:;\"".contains(c)).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words);
    let is_buffer = |cell: &&[&str]| {
        let after = |key: &str| Vec::from_iter(cell.windows(2).filter(|pair| pair[0] == key).map(|pair| pair[1]));
        let (pins, functions) = (after("pin"), after("function"));
        let is_name = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        matches!((&pins[..], &functions[..]), ([_, _], [input]) if pins.contains(input))
            && is_name(cell[0])
            && !after("dont_use").contains(&"true")
    };
    words.split(|&word| word == "cell").skip(1).find(is_buffer).map(|cell| cell[0].into())
}
