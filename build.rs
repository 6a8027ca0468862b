//! Lets the binaries find the solver libraries, and gives `loom-cc` its second name.

fn main() {
    let libraries = std::env::var("DEP_LOOM_SOLVERS_LIBRARIES").expect("loom-solvers names its library folder");
    // First on the search path, since LLVM brings in the folder with Debian's older Z3.
    println!("cargo::rustc-link-search=native={libraries}");
    // An installation has its own copy beside the binaries.
    println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/loom:{libraries}");
    // No target of Cargo's can have this name. The link is there already after the first build.
    let scratch = std::env::var_os("OUT_DIR").expect("Cargo sets it");
    std::os::unix::fs::symlink("loom-cc", std::path::Path::new(&scratch).join("../../../loom-c++")).ok();
    println!("cargo::rerun-if-changed=build.rs");
}
