//! Splits C++ text into tokens, for what libclang's cursors do not show.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Number,
    /// A string or character literal, with its quotes.
    Quoted,
    /// One byte of anything else.
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: TokenKind,
    /// Empty where it is not UTF-8.
    pub text: &'t str,
    pub offset: u32,
    /// On a line of the preprocessor.
    pub in_directive: bool,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub fn is_identifier(text: &str) -> bool {
    text.bytes().all(in_word) && text.bytes().next().is_some_and(|first| !first.is_ascii_digit())
}

pub fn tokens(text: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    let (mut line_start, mut in_directive) = (true, false);
    while at < text.len() {
        let rest = &text[at..];
        let (kind, length) = next(rest);
        if rest[0] == b'\n' {
            (line_start, in_directive) = (true, false);
        }
        if let Some(kind) = kind {
            in_directive |= line_start && rest[0] == b'#';
            line_start = false;
            let text = std::str::from_utf8(&rest[..length]).unwrap_or_default();
            tokens.push(Token { kind, text, offset: at as u32, in_directive });
        }
        at += length;
    }
    tokens
}

/// The kind and length of what `text` starts with; white space and comments have no kind.
fn next(text: &[u8]) -> (Option<TokenKind>, usize) {
    let run = |accepts: fn(u8) -> bool| text.iter().take_while(|&&byte| accepts(byte)).count();
    match text {
        [b'\\', b'\n', ..] => (None, 2),
        [b'\\', b'\r', b'\n', ..] => (None, 3),
        [b'/', b'/', ..] => (None, run(|byte| byte != b'\n')),
        [b'/', b'*', ..] => (None, through(text, 2, b"*/")),
        [b'R', b'"', rest @ ..] => {
            let delimiter = rest.split(|&byte| byte == b'(').next().unwrap_or_default();
            (Some(TokenKind::Quoted), through(text, 2, &[b")", delimiter, b"\""].concat()))
        }
        [b'"' | b'\'', ..] => (Some(TokenKind::Quoted), quoted_length(text)),
        [b'0'..=b'9', ..] => (Some(TokenKind::Number), run(|byte| in_word(byte) || matches!(byte, b'.' | b'\''))),
        [first, ..] if in_word(*first) => (Some(TokenKind::Identifier), run(in_word)),
        [first, ..] if first.is_ascii_whitespace() => (None, 1),
        _ => (Some(TokenKind::Punctuation), 1),
    }
}

fn through(text: &[u8], from: usize, end: &[u8]) -> usize {
    text[from..].windows(end.len()).position(|window| window == end).map_or(text.len(), |at| from + at + end.len())
}

/// A literal that is not closed ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != b'\n' {
        if text[at] == text[0] {
            return at + 1;
        }
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

/// Splits the bracketed group that `tokens` starts with at each `separator` outside inner brackets.
pub fn split_group<'a, 't>(tokens: &'a [Token<'t>], separator: &str) -> Vec<&'a [Token<'t>]> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 || (depth == 1 && token.text == separator) {
            parts.extend(tokens.get(start..at));
            start = at + 1;
        }
        if depth <= 0 {
            break;
        }
    }
    parts
}

/// The bytes of a narrow string literal as clang prints it, which is with simple and octal escapes.
pub fn unquote(literal: &str) -> Option<Vec<u8>> {
    let mut rest = literal.trim_start_matches("u8").strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'\\' => match rest.next()? {
                first @ b'0'..=b'3' => {
                    u8::from_str_radix(std::str::from_utf8(&[first, rest.next()?, rest.next()?]).ok()?, 8).ok()?
                }
                plain @ (b'\\' | b'"' | b'\'') => plain,
                letter => 7 + b"abtnvfr".iter().position(|&known| known == letter)? as u8,
            },
            _ => byte,
        });
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_literals_and_directives_hide_their_words() {
        let text = b"a /* b */ \"c\\\"\" // d\n #define e \\\n f\nR\"x(g)\")x\" 1'0 h";
        let words: Vec<&str> = (tokens(text).iter())
            .filter(|token| token.kind == TokenKind::Identifier && !token.in_directive)
            .map(|token| token.text)
            .collect();
        assert_eq!(words, ["a", "h"]);
    }

    #[test]
    fn groups_split_outside_inner_brackets() {
        let tokens = tokens(b"(; f({a;}); ) b;");
        assert_eq!(split_group(&tokens, ";").iter().map(|part| part.len()).collect::<Vec<_>>(), [0, 7, 0]);
    }

    #[test]
    fn escapes_are_decoded() {
        assert_eq!(unquote(r#""a\000\n\"\377""#), Some(b"a\0\n\"\xff".to_vec()));
        assert_eq!(unquote(r#"L"a""#), None);
    }
}
