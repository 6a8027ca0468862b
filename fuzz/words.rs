//! Changes of whole words and lines. Changes of bytes seldom get past a parser, to the checks behind it.

use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

const NUMBERS: &str =
    "0 1 2 3 7 31 32 63 64 65 255 256 1024 65535 1000000 2147483647 4294967295 9223372036854775807 -1";

/// None where libFuzzer is to make the change.
pub(crate) fn mutated(text: &[u8], seed: u32) -> Option<Vec<u8>> {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed.into());
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut words = Vec::from_iter(text.chunk_by(|a, b| is_in_word(a) && is_in_word(b)));
    let mut lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
    let any = |words: &[&[u8]], begins: fn(&u8) -> bool, random: &mut Xoshiro256PlusPlus| {
        (0..words.len()).filter(|&at| begins(&words[at][0])).choose(random)
    };
    match random.random_range(0..8) {
        0..3 => {
            let at = any(&words, u8::is_ascii_digit, random)?;
            words[at] = NUMBERS.split(' ').choose(random)?.as_bytes();
        }
        3 => {
            let [at, from] = [(); 2].map(|()| any(&words, u8::is_ascii_alphabetic, random));
            words[at?] = words[from?];
        }
        4 => {
            let (at, line) = ((0..lines.len()).choose(random)?, *lines.choose(random)?);
            if random.random() {
                _ = lines.remove(at)
            } else {
                lines.insert(at, line)
            }
            return Some(lines.concat());
        }
        _ => return None,
    }
    Some(words.concat())
}
