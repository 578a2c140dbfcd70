//! `__launch_bounds__`, whose argument libclang shows only as text.

use super::Outline;
use crate::clang::{Constant, Cursor};
use crate::lexer::{self, Token, TokenKind};
use clang_sys::*;
use jaminan::LaunchBounds;

/// How many macros may be expanded for one bound.
const MAX_EXPANSIONS: u32 = 64;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["<", ">"], &["+", "-"], &["*", "/"]];

/// `function` is `written`, or an instance of it.
pub fn launch_bounds<'u>(outline: &Outline<'u>, written: Cursor<'u>, function: Cursor<'u>) -> LaunchBounds {
    let attributes =
        [written, written.canonical()].map(|declaration| declaration.children_of_kind(CXCursor_UnexposedAttr));
    let texts = attributes.into_iter().flatten().filter_map(Cursor::extent).map(|extent| outline.tokens(extent));
    let Some(source) = texts.into_iter().find(|tokens| outline.mentions(tokens).contains("launch_bounds")) else {
        return LaunchBounds::Absent;
    };
    // Printing expands macros, but leaves out the attributes of templates.
    let head = function.printed_head();
    let printed = lexer::tokens(head.as_bytes());
    let scope = Scope { outline, written, function };
    let threads = [printed, source].into_iter().find_map(|tokens| {
        let name = tokens.iter().position(|token| matches!(token.text, "launch_bounds" | "__launch_bounds__"))?;
        let argument = scope.expand(lexer::split_group(&tokens[name + 1..], ",").first()?)?;
        u32::try_from(scope.evaluate(&argument, 0)?).ok().filter(|&threads| threads > 0)
    });
    threads.map_or(LaunchBounds::Unevaluated, LaunchBounds::AtMost)
}

struct Scope<'o, 'u> {
    outline: &'o Outline<'u>,
    written: Cursor<'u>,
    function: Cursor<'u>,
}

impl<'u> Scope<'_, 'u> {
    /// Expands the macros that have no parameters, and whose names never meant anything else.
    fn expand<'t>(&self, tokens: &[Token<'t>]) -> Option<Vec<Token<'t>>>
    where
        'u: 't,
    {
        let mut tokens = tokens.to_vec();
        for _ in 0..MAX_EXPANSIONS {
            let Some(at) = tokens.iter().position(|token| !self.outline.macro_definitions(token.text).is_empty())
            else {
                return Some(tokens);
            };
            let &[definition] = self.outline.macro_definitions(tokens[at].text) else { return None };
            let is_plain = !definition.is_function_like_macro() && self.declarations(tokens[at].text).is_empty();
            let extent = definition.extent().filter(|_| is_plain)?;
            tokens.splice(at..=at, self.outline.tokens(extent).into_iter().skip(1));
        }
        None
    }

    fn evaluate(&self, tokens: &[Token], level: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand(tokens) };
        let mut depth = 0;
        let last = tokens.iter().rposition(|token| {
            depth += i32::from(token.text == ")") - i32::from(token.text == "(");
            depth == 0 && operators.contains(&token.text)
        });
        let Some(at) = last else { return self.evaluate(tokens, level + 1) };
        let (left, right) = (&tokens[..at], self.evaluate(&tokens[at + 1..], level + 1)?);
        match (tokens[at].text, left.split_last()) {
            ("<", Some((last, left))) if last.text == "<" => {
                self.evaluate(left, level)?.checked_shl(right.try_into().ok()?)
            }
            (">", Some((last, left))) if last.text == ">" => {
                self.evaluate(left, level)?.checked_shr(right.try_into().ok()?)
            }
            ("+", _) => self.evaluate(left, level)?.checked_add(right),
            ("-", _) => self.evaluate(left, level)?.checked_sub(right),
            ("*", _) => self.evaluate(left, level)?.checked_mul(right),
            ("/", _) => self.evaluate(left, level)?.checked_div(right),
            _ => None,
        }
    }

    fn operand(&self, tokens: &[Token]) -> Option<i64> {
        match tokens {
            [open, inner @ .., close] if open.text == "(" && close.text == ")" => self.evaluate(inner, 0),
            [number] if number.kind == TokenKind::Number => match number.text.trim_end_matches(['u', 'U', 'l', 'L']) {
                digits if digits.starts_with('0') => i64::from_str_radix(digits.strip_prefix("0x")?, 16).ok(),
                digits => digits.parse().ok(),
            },
            [name] => self.constant(name.text),
            _ => None,
        }
    }

    /// In namespaces, enumerations and the template's head.
    fn declarations(&self, name: &str) -> Vec<Cursor<'u>> {
        let items = || self.outline.items.iter().map(|item| item.cursor);
        let inner =
            items().filter(|item| item.kind() == CXCursor_EnumDecl).chain([self.written]).flat_map(Cursor::children);
        items().chain(inner).filter(|it| it.is_declaration() && it.name() == name).collect()
    }

    /// A parameter of the template, or the only constant of that name.
    fn constant(&self, name: &str) -> Option<i64> {
        let is_parameter = |child: &Cursor| {
            matches!(child.kind(), CXCursor_TemplateTypeParameter..=CXCursor_TemplateTemplateParameter)
        };
        if let Some(at) =
            self.written.children().into_iter().filter(is_parameter).position(|parameter| parameter.name() == name)
        {
            return self.function.template_value(at as u32);
        }
        match self.declarations(name)[..] {
            [only] if only.kind() == CXCursor_VarDecl => match only.evaluate()? {
                Constant::Integer(value) => value.try_into().ok(),
                Constant::Real(_) => None,
            },
            _ => None,
        }
    }
}
