//! What a file's tokens tell with no parse. Conditions are not evaluated, so each list may hold too much.

use crate::lexer::{self, Token, TokenKind};
use std::collections::BTreeSet;

/// A `// faial: …` comment.
#[derive(Debug, PartialEq, Eq)]
pub struct Directive {
    pub line: u32,
    /// After the colon.
    pub text: String,
    /// No code stands before it on its line.
    pub is_alone: bool,
}

#[derive(Debug, Default)]
pub struct Names {
    pub words: BTreeSet<String>,
    /// Kernels with a body.
    pub defined: BTreeSet<String>,
    /// Kernels with none.
    pub declared: BTreeSet<String>,
    /// What stands before a `<<<`.
    pub launched: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Includes {
    /// Each with whether it is in quotes.
    pub names: Vec<(String, bool)>,
    /// Those that `__has_include` tests, and the strings in macros, which `#include MACRO` may name.
    pub possible: Vec<(String, bool)>,
    /// An `#include` or a `__has_include` names a macro.
    pub is_computed: bool,
}

pub fn directives(text: &[u8]) -> Vec<Directive> {
    if !text.windows(6).any(|word| word == b"faial:") {
        return Vec::new();
    }
    let (tokens, mut start, mut found) = (lexer::tokens(text), 0, Vec::new());
    for (number, line) in (1..).zip(text.split(|&byte| byte == b'\n')) {
        let before_end = &tokens[..tokens.partition_point(|token| (token.offset as usize) < start + line.len())];
        let code = before_end.last().map_or(0, |last| (last.offset as usize + last.text.len()).saturating_sub(start));
        let rest = String::from_utf8_lossy(line.get(code..).unwrap_or_default());
        let comment = rest.trim_start_matches('\u{feff}').trim().strip_prefix("//");
        let text = comment.and_then(|comment| comment.trim_start_matches('/').trim().strip_prefix("faial:"));
        found.extend(text.map(|text| Directive { line: number, text: text.trim().into(), is_alone: code == 0 }));
        start += line.len() + 1;
    }
    found
}

pub fn includes(text: &[u8]) -> Includes {
    let (tokens, mut found) = (lexer::tokens(text), Includes::default());
    let name = |operand: &Token| {
        let operand = &text[operand.offset as usize..];
        let name =
            operand[1..].split(|byte| b"\">\n".contains(byte)).next().filter(|_| b"\"<".contains(&operand[0]))?;
        Some((String::from_utf8(name.into()).ok()?, operand[0] == b'"'))
    };
    for three in tokens.windows(3).filter(|three| three[2].in_directive) {
        match (three[0].text, three[1].text) {
            ("#", "include" | "include_next") => match name(&three[2]) {
                Some(name) => found.names.push(name),
                None => found.is_computed = true,
            },
            ("__has_include", "(") if name(&three[2]).is_none() => found.is_computed = true,
            ("__has_include" | "define", _) => found.possible.extend(name(&three[2])),
            _ => {}
        }
    }
    found
}

pub fn names(text: &[u8]) -> Names {
    let (tokens, mut names) = (lexer::tokens(text), Names::default());
    for (at, token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::Identifier && !names.words.contains(token.text) {
            names.words.insert(token.text.into());
        }
        if token.text == "__global__" {
            let length = tokens[at..].iter().position(|token| matches!(token.text, "{" | ";")).unwrap_or(0);
            let kernels = if tokens[at + length].text == "{" { &mut names.defined } else { &mut names.declared };
            kernels.extend(last_name(&tokens[at..at + length]));
        } else if text[token.offset as usize..].starts_with(b"<<<") {
            names.launched.extend(last_name(&tokens[..at]));
        }
    }
    names
}

/// The word before the parameters and template arguments that `tokens` ends with.
fn last_name(tokens: &[Token]) -> Option<String> {
    let mut depth = 0;
    let name = tokens.iter().rev().take_while(|token| token.text != ";").find(|token| {
        depth += i32::from(matches!(token.text, ")" | ">")) - i32::from(matches!(token.text, "(" | "<"));
        depth == 0 && token.kind == TokenKind::Identifier
    });
    name.map(|name| name.text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_is_a_comment_and_not_a_string() {
        let found = directives(b"  // faial: one\r\nputs(\"// faial: no\"); //faial:two\n// see faial: no");
        let found: Vec<_> = found.iter().map(|it| (it.line, it.text.as_str(), it.is_alone)).collect();
        assert_eq!(found, [(1, "one", true), (2, "two", false)]);
    }

    #[test]
    fn kernels_are_told_from_their_declarations_and_launches() {
        let found =
            names(b"__global__ void __launch_bounds__(4) a(int (*p)[2]) {} __global__ void b(); c<d<e>><<<1, 1>>>();");
        assert_eq!([found.defined, found.declared, found.launched], ["a", "b", "c"].map(|name| [name.into()].into()));
    }
}
