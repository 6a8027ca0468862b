//! Damaged files give a located error, or a fabric that is sound.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::errors::cases;
use super::{SHARED, SPELLINGS, read, try_read};
use crate::mlir::{Form, print_mlir};

const INTRUDERS: [&str; 12] =
    ["0", "1", "-1", "1025", "4294967295", "99999999999999999999", "\"", "\\", "é", " to ", "[]", "temporal"];

/// Words, and each other character that is not a blank, with the blanks that follow.
fn tokens(text: &str) -> Vec<&str> {
    let is_in_word = |it: char| it.is_alphanumeric() || "_.%@!".contains(it);
    let pairs = text.char_indices().skip(1).zip(text.chars());
    let is_start = |next: char, previous| !(next.is_whitespace() || is_in_word(next) && is_in_word(previous));
    let inner = pairs.filter(|&((_, next), previous)| is_start(next, previous)).map(|((at, _), _)| at);
    let starts = Vec::from_iter([0].into_iter().chain(inner).chain([text.len()]));
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn mutate(tokens: &mut Vec<&str>, random: &mut Random) {
    let [here, there] = [(); 2].map(|()| random.random_range(0..tokens.len()));
    // A token of the same kind keeps the syntax whole, so that the damage reaches the rules behind it.
    let kind = |token: &str| token.chars().next().map(|first| if first.is_ascii_digit() { '0' } else { first });
    let alike = (there..tokens.len()).chain(0..there).find(|&other| kind(tokens[other]) == kind(tokens[here]));
    match random.random_range(0..10) {
        0 => tokens.truncate(here + 1),
        1 => tokens[here] = "",
        2 => tokens[here..].iter_mut().take(there % 12).for_each(|token| *token = ""),
        3 => tokens.swap(here, there),
        4 => tokens[here] = INTRUDERS[there % INTRUDERS.len()],
        5 | 6 => tokens.swap(here, alike.unwrap_or(there)),
        _ => tokens[here] = tokens[alike.unwrap_or(there)],
    }
}

#[test]
fn no_mutation_causes_a_panic() {
    let whole = [SPELLINGS.into(), SHARED.into(), print_mlir(&read(SPELLINGS), Form::Generic)].map(|text| (text, 1000));
    let mut random = Random::seed_from_u64(4);
    for (text, rounds) in whole.into_iter().chain(cases().map(|(_, text)| (text, 60))) {
        let original = tokens(&text);
        for _ in 0..rounds {
            let mut tokens = original.clone();
            (0..random.random_range(1..3)).for_each(|_| mutate(&mut tokens, &mut random));
            match try_read(&tokens.concat()) {
                Ok(fabric) => assert_eq!(read(&print_mlir(&fabric, Form::Custom)), fabric),
                Err(error) => assert!(error.place.is_some_and(|place| place.line > 0 && place.column > 0)),
            }
        }
    }
}
