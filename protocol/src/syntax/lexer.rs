//! Tokens. A generated lexer would compile its regular expressions in every process.

use super::SyntaxError;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    Number(&'a str),
    /// With its quotes and escapes, as in JSON.
    Text(&'a str),
    /// A part of the name of one of C's types.
    TypeWord(&'a str),
    /// A keyword or punctuation.
    Fixed(&'a str),
}

pub const TYPE_WORDS: [&str; 10] =
    ["bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "size_t"];
/// None is reserved: the grammar takes each as a name, too.
const KEYWORDS: &str = "format protocol file note doubt array untraced param launch require let var in by uses as \
    opaque load contents counter builtin rd wr bytes atomic volatile sync syncwarp exchange assume where gap if \
    else block exit halt loop while last ends for struct enum extent claim sorted async";
/// Passes over steps and shapes recurse.
const MAX_BRACES: usize = 2000;
const PAIRS: [&str; 9] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", ".."];

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    open_braces: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, at: text.len() - text.trim_start_matches('\u{feff}').len(), open_braces: 0 }
    }

    fn skip_blanks_and_comments(&mut self) {
        let mut rest = self.text[self.at..].trim_start();
        while rest.starts_with("//") {
            rest = rest.split_once(['\n', '\r']).map_or("", |(_, next)| next).trim_start();
        }
        self.at = self.text.len() - rest.len();
    }

    fn word(word: &'a str) -> Token<'a> {
        match word {
            _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => Token::Fixed(word),
            _ if TYPE_WORDS.contains(&word) => Token::TypeWord(word),
            _ => Token::Name(word),
        }
    }

    fn token(&self, rest: &'a str, first: char) -> Result<Token<'a>, SyntaxError> {
        let is_digit = |c: char| c.is_ascii_digit();
        Ok(match first {
            _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(is_digit) => Token::Number(number(rest)),
            _ if is_word_part(first) => Self::word(&rest[..rest.find(|c| !is_word_part(c)).unwrap_or(rest.len())]),
            '"' => Token::Text(string(rest).ok_or_else(|| SyntaxError::new(self.at, "this string does not end"))?),
            '{' if self.open_braces == MAX_BRACES => {
                return Err(SyntaxError::new(self.at, format!("braces are nested more than {MAX_BRACES} deep")));
            }
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => Token::Fixed(&rest[..2]),
            _ if first.is_ascii_punctuation() => Token::Fixed(&rest[..1]),
            _ => return Err(SyntaxError::new(self.at, format!("unexpected character {first:?}"))),
        })
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Result<(usize, Token<'a>, usize), SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_blanks_and_comments();
        let (start, rest) = (self.at, &self.text[self.at..]);
        let token = self.token(rest, rest.chars().next()?);
        self.at += token.as_ref().map_or(rest.len(), |token| token.spelling().len());
        match token {
            Ok(Token::Fixed("{")) => self.open_braces += 1,
            Ok(Token::Fixed("}")) => self.open_braces = self.open_braces.saturating_sub(1),
            _ => {}
        }
        Some(token.map(|token| (start, token, self.at)))
    }
}

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// C's preprocessing number, but for `..`, which makes a range.
fn number(text: &str) -> &str {
    let bytes = text.as_bytes();
    let hex = text.starts_with("0x") || text.starts_with("0X");
    let continues = |at: usize| match bytes[at] {
        b'.' => bytes.get(at + 1) != Some(&b'.'),
        b'+' | b'-' => !hex && matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric(),
    };
    &text[..(1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())]
}

fn string(text: &str) -> Option<&str> {
    let mut escaped = false;
    let (end, _) = text.char_indices().skip(1).take_while(|&(_, c)| c != '\n').find(|&(_, c)| {
        let closes = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })?;
    Some(&text[..=end])
}

impl<'a> Token<'a> {
    pub fn spelling(self) -> &'a str {
        let (Token::Name(text) | Token::Number(text) | Token::Text(text) | Token::TypeWord(text) | Token::Fixed(text)) =
            self;
        text
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{:.40}`", self.spelling())
    }
}
