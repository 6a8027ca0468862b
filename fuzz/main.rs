//! Feeds the reader that `LOOM_FUZZ` names. `fuzz/run` runs each in turn.

#![no_main]

mod readers;
mod words;

use std::sync::LazyLock;

static READER: LazyLock<readers::Reader> = LazyLock::new(|| {
    readers::named(&std::env::var("LOOM_FUZZ").unwrap_or_default()).expect("LOOM_FUZZ names a reader")
});

libfuzzer_sys::fuzz_target!(|text: &str| READER(text));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    match words::mutated(&data[..size], seed).filter(|it| it.len() <= most) {
        Some(text) => {
            data[..text.len()].copy_from_slice(&text);
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
});
