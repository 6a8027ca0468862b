//! What is refused before MLIR's parser sees it, since that would misread it, overflow its stack or never end.

use std::collections::HashMap;
use std::path::Path;

use loom_model::{Error, Place, stored};
use loom_syntax::tokens;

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
            "<" if text[offset..].starts_with("<=") => {}
            "(" | "[" | "{" | "<" => open.push(token),
            ">" => _ = open.pop_if(|it| *it == "<"),
            ")" | "]" | "}" => while open.pop() == Some("<") {},
            "," | "=" | ":" => operators = 0,
            _ if open.is_empty() && tokens.peek().is_some_and(|it| it.1 == "=") => {
                defining = Some(token).filter(|it| it.starts_with(['#', '!']));
            }
            _ if open.is_empty() && is_an_op(token, tokens.peek().map(|it| it.1)) => defining = None,
            _ => {}
        }
        operators += operators_in(token);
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

/// A number, or a name that is one, takes in what follows it with no space. For MLIR it ends with its digits.
fn operators_in(token: &str) -> usize {
    const WORDS: [&str; 3] = ["mod", "floordiv", "ceildiv"];
    let bare = token.strip_prefix(['%', '#', '!', '^', '-']).unwrap_or(token);
    match bare.starts_with(|it: char| it.is_ascii_digit()) {
        true => token.matches(['+', '-']).count() + WORDS.map(|it| token.matches(it).count()).iter().sum::<usize>(),
        false => usize::from(matches!(token, "+" | "-" | "*") || WORDS.contains(&token)),
    }
}

/// Outside all brackets, no attribute or type has such a word.
fn is_an_op(token: &str, next: Option<&str>) -> bool {
    let is_generic = token.starts_with('"') && next == Some("(");
    is_generic || token == "module" || token.starts_with(char::is_alphabetic) && token.contains('.')
}
