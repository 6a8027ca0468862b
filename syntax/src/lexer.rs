//! MLIR's tokens. Reading may start at any offset, which aliases and the shapes of memrefs need.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A name after `%`, `^`, `#`, `!` or `@`.
    Prefixed(u8),
    Number,
    String,
    /// `->`, `::`, or any one character that starts no other token, such as a quote that is never closed.
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

/// The first token at or after `offset`.
pub(crate) fn token_at(text: &str, offset: usize) -> Token {
    let rest = skip_blanks(&text[offset..]);
    let run =
        |from: usize, goes_on: fn(u8) -> bool| from + rest.bytes().skip(from).take_while(|&it| goes_on(it)).count();
    let (kind, length) = match *rest.as_bytes() {
        [] => (Kind::End, 0),
        [b'-', b'>', ..] | [b':', b':', ..] => (Kind::Punctuation, 2),
        [b'"', ..] => string_length(rest).map_or((Kind::Punctuation, 1), |length| (Kind::String, length)),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::Word, run(1, is_in_word)),
        [prefix @ (b'%' | b'^'), next, ..] if is_in_value(next) => (Kind::Prefixed(prefix), run(1, is_in_value)),
        [prefix @ (b'#' | b'!'), next, ..] if is_in_value(next) => {
            let length = run(1, is_in_value);
            (Kind::Prefixed(prefix), length - usize::from(rest[length - 1..].starts_with("->")))
        }
        [b'@', next, ..] if is_in_word(next) => (Kind::Prefixed(b'@'), run(1, is_in_word)),
        _ => (Kind::Punctuation, rest.ceil_char_boundary(1)),
    };
    let start = text.len() - rest.len();
    Token { kind, start, end: start + length }
}

/// Each token with its offset. They end at a quote that is never closed, where any parser stops.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = std::iter::successors(Some(token_at(text, 0)), |token| Some(token_at(text, token.end)));
    all.map(|token| (token.start, &text[token.start..token.end])).take_while(|(_, token)| !matches!(*token, "" | "\""))
}

/// Whether a key or a symbol can do without quotes.
pub(crate) fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') && text.bytes().all(is_in_word)
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

fn is_in_value(byte: u8) -> bool {
    is_in_word(byte) || byte == b'-'
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
        let Some(comment) = text.strip_prefix("//") else { return text };
        text = comment.split_once(['\n', '\r']).map_or("", |(_, rest)| rest);
    }
}

fn number_length(text: &str) -> usize {
    let goes_on = |pair: &&[u8]| is_in_word(pair[1]) || matches!(pair, [b'e' | b'E', b'+' | b'-']);
    1 + text.as_bytes().windows(2).take_while(goes_on).count()
}

fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (offset, b'"') => return Some(offset + 1),
            (_, b'\n') => return None,
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

/// The text that a string token stands for, if its escapes are valid and make UTF-8.
pub(crate) fn unescape(quoted: &str) -> Option<String> {
    let mut bytes = quoted[1..quoted.len() - 1].bytes();
    let mut plain = Vec::new();
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            None => byte,
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(same @ (b'"' | b'\\')) => same,
            Some(high) => digit(high)? * 16 + digit(bytes.next()?)?,
        });
    }
    String::from_utf8(plain).ok()
}

/// The string token for `text`, in printable ASCII.
pub fn escape(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted += &format!("\\{byte:02X}"),
        }
    }
    quoted + "\""
}
