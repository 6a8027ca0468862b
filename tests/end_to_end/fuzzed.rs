//! The fuzzer's seeds, and the inputs on which it once made a reader panic, hang or run out of memory.

#[path = "../../fuzz/readers.rs"]
mod readers;

use std::fs;

use crate::support::in_project;

#[test]
fn no_reader_fails_on_them() {
    for folder in fs::read_dir(in_project("fuzz/found")).unwrap().map(Result::unwrap) {
        let read = readers::named(folder.file_name().to_str().unwrap()).unwrap();
        for path in fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path()) {
            let text = fs::read_to_string(&path).unwrap();
            assert!(std::panic::catch_unwind(|| read(&text)).is_ok(), "{}", path.display());
        }
    }
}
