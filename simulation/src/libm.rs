//! The C library's functions. They are not correctly rounded, so results match the native program's only if the very same
//! ones are called. Each is looked up in the shared library: Rust links some of its own, such as `cbrtf`, under those names.

use std::sync::LazyLock;

use libloading::Library;
use loom_model::dataflow::{Type, Unary};
use strum::VariantArray;

type Functions = (extern "C" fn(f32) -> f32, extern "C" fn(f64) -> f64);

#[allow(unsafe_code)]
fn look_up(op: Unary) -> Option<Functions> {
    // SAFETY: Loom is linked with this library, so nothing is initialised, and it is never unloaded.
    static LIBM: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new("libm.so.6") }.ok());
    let (library, name) = (LIBM.as_ref()?, <&str>::from(op));
    // SAFETY: C gives these types to each function that is called.
    unsafe { Some((*library.get(format!("{name}f")).ok()?, *library.get(name).ok()?)) }
}

pub(crate) fn call(op: Unary, ty: Type, a: u64) -> u64 {
    static ALL: LazyLock<Vec<Option<Functions>>> =
        LazyLock::new(|| Unary::VARIANTS.iter().copied().map(look_up).collect());
    let (single, double) = ALL[op as usize].expect("the op is a function of the C library");
    if ty == Type::F32 {
        single(f32::from_bits(a as u32)).to_bits().into()
    } else {
        double(f64::from_bits(a)).to_bits()
    }
}
