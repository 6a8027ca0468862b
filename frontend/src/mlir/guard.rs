//! What is refused before MLIR's parser sees it, since that would misread it, or overflow its stack.

use std::path::Path;

use loom_model::{Error, Place, stored};

const MAX_BRACKETS: usize = 640;
/// MLIR descends once for each of an affine expression's leading signs.
const MAX_SIGNS: usize = 64;

pub(super) fn check(path: &Path, text: &str) -> Result<(), Error> {
    stored::check_mlir_heading(path, text)?;
    let refuse = |offset, cause: String| Err(Error::invalid(cause).at(Place::at_offset(path, text, offset)));
    if let Some(offset) = text.find('\0') {
        return refuse(offset, "the file has a NUL byte".into());
    }
    let (mut open, mut signs, mut bytes) = (Vec::new(), 0, text.bytes().enumerate().peekable());
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'/' if bytes.next_if(|it| it.1 == b'/').is_some() => _ = bytes.find(|it| matches!(it.1, b'\n' | b'\r')),
            b'"' => skip_string(&mut bytes),
            b'-' if bytes.next_if(|it| it.1 == b'>').is_some() => {}
            b'-' => signs += 1,
            // As in `d0 <= 4`, which opens nothing.
            b'<' | b'>' if bytes.next_if(|it| it.1 == b'=').is_some() && open.last() != Some(&b'<') => {}
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b'>' => _ = open.pop_if(|it| *it == b'<'),
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            _ if byte.is_ascii_whitespace() => {}
            _ => signs = 0,
        }
        if open.len() > MAX_BRACKETS {
            return refuse(offset, format!("brackets are nested over {MAX_BRACKETS} deep"));
        } else if signs > MAX_SIGNS {
            return refuse(offset, format!("a number has over {MAX_SIGNS} signs"));
        }
    }
    Ok(())
}

fn skip_string(bytes: &mut impl Iterator<Item = (usize, u8)>) {
    while bytes.find(|it| matches!(it.1, b'"' | b'\\' | b'\n')).is_some_and(|it| it.1 == b'\\') {
        bytes.next();
    }
}
