//! Makes the shared libraries under `.deps/` visible to whatever links this crate.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=ORTOOLS_PREFIX");
    let folder = |variable| PathBuf::from(env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")));
    let libraries = folder("ORTOOLS_PREFIX").join("lib");
    // Cargo puts search paths under OUT_DIR on the library path of the tests that it runs.
    let out = folder("OUT_DIR");
    for name in ["libhighs.so.1", "libz3.so.5.5"] {
        link(&libraries.join(name), &out.join(name));
    }
    println!("cargo::rustc-link-search=native={}", libraries.display());
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::metadata=libraries={}", libraries.display());
}

fn link(library: &Path, link: &Path) {
    assert!(library.exists(), "{} is missing: run scripts/setup", library.display());
    fs::remove_file(link).ok();
    symlink(library, link).expect("OUT_DIR is writable");
}
