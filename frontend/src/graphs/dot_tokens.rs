//! The tokens of DOT.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// An unquoted name, number or keyword.
    Word(String),
    /// A quoted or HTML string, without its delimiters.
    Text(String),
    /// `->`, `--`, or one character of punctuation.
    Symbol(&'static str),
    End,
}

const MAX_TOKENS: usize = 4_000_000;
const SYMBOLS: [&str; 11] = ["->", "--", "{", "}", "[", "]", "=", ";", ",", ":", "+"];

/// The tokens with their offsets, the last being [`Token::End`]; or an offset and what is wrong there.
pub(super) fn tokens(text: &str) -> Result<Vec<(usize, Token)>, (usize, String)> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start();
        let offset = text.len() - rest.len();
        let unclosed = |what: &str| (offset, format!("this {what} is never closed"));
        let (token, length) = if rest.is_empty() {
            tokens.push((offset, Token::End));
            return Ok(tokens);
        } else if rest.starts_with('#') || rest.starts_with("//") {
            (None, rest.find('\n').unwrap_or(rest.len()))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (None, comment.find("*/").ok_or_else(|| unclosed("comment"))? + 4)
        } else if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
            (Some(Token::Symbol(symbol)), symbol.len())
        } else if rest.starts_with('"') {
            let (content, length) = quoted(rest).ok_or_else(|| unclosed("string"))?;
            (Some(Token::Text(content)), length)
        } else if rest.starts_with('<') {
            let length = html_length(rest).ok_or_else(|| unclosed("HTML string"))?;
            (Some(Token::Text(rest[1..length - 1].into())), length)
        } else {
            let sign = usize::from(rest.starts_with('-'));
            let is_word =
                |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.') || !c.is_ascii() && !c.is_whitespace();
            match rest[sign..].find(|c| !is_word(c)).unwrap_or(rest.len() - sign) {
                0 => return Err((offset, format!("`{}` cannot stand outside quotes", rest[..1].escape_debug()))),
                length => (Some(Token::Word(rest[..sign + length].into())), sign + length),
            }
        };
        tokens.extend(token.map(|token| (offset, token)));
        if tokens.len() > MAX_TOKENS {
            return Err((offset, format!("the file has over {MAX_TOKENS} tokens")));
        }
        rest = &rest[length..];
    }
}

/// Only a quote or a line break is escaped; any other backslash stays.
fn quoted(text: &str) -> Option<(String, usize)> {
    let (mut content, mut characters) = (String::new(), text.char_indices().skip(1));
    loop {
        match characters.next()? {
            (offset, '"') => return Some((content, offset + 1)),
            (_, '\\') => match characters.next()?.1 {
                '"' => content.push('"'),
                '\n' => {}
                other => content.extend(['\\', other]),
            },
            (_, other) => content.push(other),
        }
    }
}

fn html_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |byte| {
        depth += i64::from(byte == b'<') - i64::from(byte == b'>');
        depth == 0
    };
    Some(text.bytes().position(closes)? + 1)
}
