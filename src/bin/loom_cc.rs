//! `loom-cc`: clang, with kernels for the fabric. Called as `loom-c++`, it is the same for C++.

mod alias;

fn main() -> std::process::ExitCode {
    let is_cxx = std::env::args_os().next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++"));
    alias::become_loom(if is_cxx { "c++" } else { "cc" })
}
