//! Names that have to differ.

/// The first that `is_free` takes of `wanted`, and then `wanted` with the separator and 2, 3 and so on.
pub fn free_name(wanted: &str, separator: &str, is_free: impl FnMut(&String) -> bool) -> String {
    let numbered = (2..).map(|count| format!("{wanted}{separator}{count}"));
    [wanted.into()].into_iter().chain(numbered).find(is_free).expect("there is no end of names")
}
