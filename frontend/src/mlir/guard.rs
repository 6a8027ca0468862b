//! What is refused before MLIR's parser sees it, since that would misread it, overflow its stack or never end.

use std::collections::HashMap;
use std::path::Path;

use loom_model::{Error, Place, stored};

const MAX_BRACKETS: usize = 640;
const MAX_OPERATORS: usize = 512;
const MAX_ALIAS_MEBIBYTES: usize = 64;

/// What an alias stands for, with the aliases in it spelled out.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    bytes: usize,
}

pub(super) fn check(path: &Path, text: &str) -> Result<(), Error> {
    stored::check_mlir_heading(path, text)?;
    let refuse = |offset, cause: String| Err(Error::invalid(cause).at(Place::at_offset(path, text, offset)));
    if let Some(offset) = text.find('\0') {
        return refuse(offset, "the file has a NUL byte".into());
    }
    let (mut open, mut operators, mut tokens) = (Vec::new(), 0, tokens(text).peekable());
    let (mut aliases, mut defining) = (HashMap::<&str, Extent>::new(), None);
    while let Some((offset, token)) = tokens.next() {
        match token {
            "(" | "[" | "{" | "<" => open.push(token),
            ">" => _ = open.pop_if(|it| *it == "<"),
            ")" | "]" | "}" => while open.pop() == Some("<") {},
            "+" | "-" | "*" | "mod" | "floordiv" | "ceildiv" => operators += 1,
            "," | "=" | ":" => operators = 0,
            _ if open.is_empty() && tokens.peek().is_some_and(|it| it.1 == "=") => {
                defining = Some(token).filter(|it| it.starts_with(['#', '!']));
            }
            _ if open.is_empty() && is_an_op(token) => defining = None,
            _ => {}
        }
        let alias = token.starts_with(['#', '!']).then(|| aliases.get(token).copied()).flatten().unwrap_or_default();
        let mut here = Extent { depth: open.len() + alias.depth, bytes: token.len() + alias.bytes };
        if let Some(whole) = defining.map(|name| aliases.entry(name).or_default()) {
            *whole = Extent { depth: whole.depth.max(here.depth), bytes: whole.bytes + here.bytes };
            here.bytes = whole.bytes;
        }
        if here.depth > MAX_BRACKETS {
            return refuse(offset, format!("brackets are nested over {MAX_BRACKETS} deep"));
        } else if operators > MAX_OPERATORS {
            return refuse(offset, format!("an expression has over {MAX_OPERATORS} operators"));
        } else if defining.is_some() && here.bytes > MAX_ALIAS_MEBIBYTES << 20 {
            return refuse(offset, format!("an alias stands for over {MAX_ALIAS_MEBIBYTES} MiB"));
        }
    }
    Ok(())
}

/// Outside all brackets, no attribute or type has such a word.
fn is_an_op(token: &str) -> bool {
    token == "module" || token.trim_start_matches('"').starts_with(char::is_alphabetic) && token.contains('.')
}

/// Each with its offset, and no comments.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while let Some(comment) = rest.strip_prefix("//") {
            rest = comment.trim_start_matches(|it| it != '\n' && it != '\r').trim_start();
        }
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        let length = match rest.as_bytes() {
            [] => return None,
            [b'-', b'>', ..] | [b'<', b'=', ..] => 2,
            [b'"', inside @ ..] => 1 + string_length(inside),
            [first, others @ ..] if is_in_name(first) || b"#!%".contains(first) => {
                1 + others.iter().take_while(|it| is_in_name(it)).count()
            }
            _ => 1,
        };
        let (offset, token) = (text.len() - rest.len(), &rest[..rest.ceil_char_boundary(length)]);
        rest = &rest[token.len()..];
        Some((offset, token))
    })
}

/// With its closing quote. One that is not closed ends with its line.
fn string_length(inside: &[u8]) -> usize {
    let mut length = 0;
    while let Some(&byte) = inside.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if matches!(byte, b'"' | b'\n') {
            break;
        }
    }
    length
}
