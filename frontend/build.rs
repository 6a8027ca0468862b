//! Lets the unit tests find the solver libraries.

fn main() {
    let libraries = std::env::var("DEP_LOOM_SOLVERS_LIBRARIES").expect("loom-solvers names its library folder");
    // First on the search path, since LLVM brings in the folder with Debian's older Z3.
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
    println!("cargo::rerun-if-changed=build.rs");
}
