//! Damages a text token by token, as a seed decides.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// What parsers tend to forget.
const ODDITIES: &str = "0 -1 1 64 65 2147483647 2147483648 4294967295 4294967296 9223372036854775808 \
    18446744073709551615 340282366920938463463374607431768211456 0x 1e999 ( ) [ ] { } < > \" ' \\ % @ ! - * / , ; : . = \
    << é 💥 \u{202e}";

pub struct Mangler(Pcg64);

/// Words, numbers and single other characters, each with the white space after it.
pub fn tokens(text: &str) -> Vec<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let joins = |(before, letter): (char, char)| letter.is_whitespace() || (is_in_word(before) && is_in_word(letter));
    let pairs = text.chars().zip(text.char_indices().skip(1));
    let starts = pairs.filter(|&(before, (_, letter))| !joins((before, letter))).map(|(_, (at, _))| at);
    let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect()
}

impl Mangler {
    pub fn new(seed: u64) -> Mangler {
        Mangler(Pcg64::seed_from_u64(seed))
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        choices.choose(&mut self.0).unwrap()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.random_range(..end)
    }

    /// Half of the changes put a token in place of one of its own kind, so that many results get past the parser.
    pub fn mangle(&mut self, text: &str) -> String {
        let (own, oddities) = (tokens(text), Vec::from_iter(ODDITIES.split(' ')));
        let kind = |token: &str| token.chars().next().map(|first| (first.is_alphabetic(), first.is_numeric()));
        let mut tokens: Vec<String> = own.iter().map(|&token| token.into()).collect();
        for _ in 0..*self.pick(&[1, 1, 2, 4]) {
            let (at, other) = (self.below(tokens.len()), self.below(tokens.len()));
            let space = tokens[at][tokens[at].trim_end().len()..].to_owned();
            match self.below(12) {
                0 => tokens.truncate(at + 1),
                1 => tokens[at] = space,
                2 => tokens.swap(at, other),
                3 => tokens[at] = tokens[at].repeat(*self.pick(&[2, 3, 300])),
                4 => tokens.insert(at, (*self.pick(&own)).into()),
                5 => tokens[at] = format!("{}{space}", self.pick(&oddities)),
                _ => {
                    let like = own.iter().chain(&oddities).filter(|token| kind(token) == kind(&tokens[at]));
                    let like: Vec<&str> = like.map(|token| token.trim_end()).chain([""]).collect();
                    tokens[at] = format!("{}{space}", self.pick(&like));
                }
            }
        }
        tokens.concat()
    }
}
