//! A unit at a glance: its top-level declarations, macros, errors, and the tokens of the user's files.

use super::is_kernel;
use crate::clang::{Cursor, Diagnostic, Extent, File, Inclusion, Position, Unit};
use crate::lexer::{self, Token, TokenKind};
use crate::lower::Lowerer;
use clang_sys::*;
use jaminan::{Builtin, Gap, GapKind, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;

/// How many tokens after a declaration are searched for its end.
const MAX_TAIL: usize = 64;
/// From the errors for the nesting of brackets, and of templates.
const CLANGS_LIMITS: [&str; 2] = ["nesting level exceeded maximum", "instantiation exceeded maximum depth"];

/// A declaration in a namespace.
pub struct Item<'u> {
    pub cursor: Cursor<'u>,
    pub extent: Extent<'u>,
    pub is_users: bool,
}

pub struct UserFile<'u> {
    pub file: File<'u>,
    pub tokens: Vec<Token<'u>>,
    pub skipped: Vec<Extent<'u>>,
}

/// Why some code is not as it was written.
#[derive(Clone, Debug)]
pub struct Damage<'u> {
    pub position: Option<Position<'u>>,
    pub message: String,
}

pub struct Outline<'u> {
    pub unit: &'u Unit,
    pub main: Option<File<'u>>,
    /// The user's; and if there are errors, the system's too.
    pub items: Vec<Item<'u>>,
    /// The definitions of kernels and of their templates.
    pub kernels: Vec<Cursor<'u>>,
    pub files: Vec<UserFile<'u>>,
    /// All but the headers that are missing between declarations.
    pub errors: Vec<Diagnostic<'u>>,
    pub missing_headers: Vec<String>,
    pub inclusions: Vec<Inclusion<'u>>,
    macro_cursors: Vec<Cursor<'u>>,
    macros: OnceCell<FxHashMap<String, Vec<Cursor<'u>>>>,
}

fn missing_header(error: &Diagnostic) -> Option<String> {
    let (name, _) = error.message.strip_prefix('\'')?.split_once("' file not found")?;
    // With a remedy after it, clang has found the file by other means.
    error.message.ends_with("not found").then(|| name.into())
}

/// nvcc allows a local `__device__ __shared__`. Clang complains, drops the first word, and so means the same.
fn is_redundant_qualifier(error: &Diagnostic, files: &[UserFile]) -> bool {
    let Some(at) = error.position.filter(|_| error.message.ends_with("not allowed on non-static local variables"))
    else {
        return false;
    };
    let mut pairs = files.iter().filter(|user| user.file == at.file).flat_map(|user| user.tokens.windows(2));
    pairs.any(|pair| {
        let words = [pair[0].text, pair[1].text];
        pair.iter().any(|token| token.offset == at.offset)
            && words.contains(&"__device__")
            && words.contains(&"__shared__")
    })
}

/// Clang is stricter than nvcc on what is constant, and keeps such a variable as an ordinary one. Any use that needs a
/// constant is an error of its own.
fn is_local_constant(error: &Diagnostic, items: &[Item]) -> bool {
    let is_about_one = error.message.starts_with("constexpr variable '")
        && error.message.ends_with("must be initialized by a constant expression");
    let Some(at) = error.position.filter(|_| is_about_one) else { return false };
    let is_it = |inner: Cursor| inner.kind() == CXCursor_VarDecl && inner.position() == Some(at);
    let around = items.iter().filter(|item| item.extent.holds(at.file, at.offset));
    let mut variables = around.flat_map(|item| item.cursor.descendants_that(is_it));
    variables.any(|variable| !variable.has_static_storage() && !variable.is_invalid())
}

impl<'u> Outline<'u> {
    pub fn new(unit: &'u Unit, main: &str) -> Outline<'u> {
        let (inclusions, mut seen) = (unit.inclusions(), FxHashSet::default());
        let (missing, mut errors): (Vec<_>, Vec<_>) =
            unit.errors().into_iter().partition(|error| error.message.contains("' file not found"));
        let files: Vec<UserFile> = (inclusions.iter().map(|inclusion| inclusion.file))
            .filter(|&file| seen.insert(file) && !unit.is_system(file))
            .map(|file| UserFile { file, tokens: lexer::tokens(unit.text(file)), skipped: unit.skipped(file) })
            .collect();
        errors.retain(|error| !is_redundant_qualifier(error, &files));
        let (mut items, mut macro_cursors) = (Vec::new(), Vec::new());
        unit.root().walk(|cursor| {
            macro_cursors.extend((cursor.kind() == CXCursor_MacroDefinition).then_some(cursor));
            let is_scope = matches!(cursor.kind(), CXCursor_Namespace | CXCursor_LinkageSpec);
            if cursor.is_declaration() && !is_scope {
                let is_users = !cursor.is_in_system_header();
                let extent = (is_users || !errors.is_empty()).then(|| cursor.extent()).flatten();
                items.extend(extent.map(|extent| Item { cursor, extent, is_users }));
            }
            is_scope
        });
        errors.retain(|error| !is_local_constant(error, &items));
        let mut missing_headers: Vec<String> = Vec::new();
        for (name, error) in missing.into_iter().filter_map(|error| Some((missing_header(&error)?, error))) {
            missing_headers.extend((!missing_headers.contains(&name)).then_some(name));
            // Inside a declaration, it is a part of that declaration that is missing.
            let is_inside =
                error.position.is_some_and(|at| items.iter().any(|item| item.extent.holds(at.file, at.offset)));
            errors.extend(is_inside.then_some(error));
        }
        let is_function = |cursor: &Cursor| matches!(cursor.kind(), CXCursor_FunctionDecl | CXCursor_FunctionTemplate);
        let kernels = (items.iter().filter(|item| item.is_users).map(|item| item.cursor))
            .filter(|cursor| is_function(cursor) && is_kernel(*cursor) && cursor.body().is_some())
            .collect();
        let main = files.iter().map(|user| user.file).find(|file| file.path().ends_with(main));
        Outline {
            unit,
            main,
            items,
            kernels,
            files,
            errors,
            missing_headers,
            inclusions,
            macro_cursors,
            macros: OnceCell::new(),
        }
    }

    pub fn kernel_templates(&self) -> Vec<Cursor<'u>> {
        self.kernels.iter().copied().filter(|kernel| kernel.kind() == CXCursor_FunctionTemplate).collect()
    }

    /// Names that the user declares with an error at the name itself, and that the system declares too. Those that
    /// have a meaning to the frontend are left out: a file cannot replace them.
    pub fn clashes(&self) -> Vec<String> {
        let is_wrong = |item: &&Item<'u>| {
            item.is_users && self.errors.iter().any(|error| error.position == item.cursor.position())
        };
        let mut names: Vec<String> = self.items.iter().filter(is_wrong).map(|item| self.written_name(item)).collect();
        names.sort();
        names.dedup();
        names.retain(|name| {
            let is_reserved = name.starts_with("__") || Builtin::ALL.iter().any(|builtin| builtin.name() == name);
            lexer::is_identifier(name)
                && !is_reserved
                && self.items.iter().any(|item| !item.is_users && item.cursor.name() == *name)
        });
        names
    }

    /// Clang takes away the name of a class or enumeration that is defined twice.
    pub fn written_name(&self, item: &Item<'u>) -> String {
        let at = item.cursor.position().filter(|_| item.cursor.is_class() || item.cursor.kind() == CXCursor_EnumDecl);
        let token = at.and_then(|at| self.tokens(Extent { file: at.file, start: at.offset, end: at.offset + 1 }).pop());
        match token.filter(|token| item.is_users && !["struct", "class", "union", "enum"].contains(&token.text)) {
            Some(token) if !lexer::is_identifier(&item.cursor.name()) => token.text.into(),
            _ => item.cursor.name(),
        }
    }

    /// Whether there are errors, and words that are keywords or headers only from C++20 on.
    pub fn looks_newer(&self) -> bool {
        let mut tokens = self.files.iter().flat_map(|user| &user.tokens);
        !self.errors.is_empty()
            && tokens.any(|token| matches!(token.text, "concept" | "concepts" | "requires" | "consteval"))
    }

    pub fn command_line_error(&self) -> Option<&str> {
        self.errors.iter().find(|error| error.position.is_none() && !error.fatal).map(|error| &*error.message)
    }

    pub fn tokens(&self, extent: Extent<'u>) -> Vec<Token<'u>> {
        if let Some(UserFile { tokens, .. }) = self.files.iter().find(|user| user.file == extent.file) {
            let [start, end] =
                [extent.start, extent.end].map(|offset| tokens.partition_point(|token| token.offset < offset));
            return tokens[start..end].to_vec();
        }
        let text = self.unit.text(extent.file);
        let text = text.get(extent.start as usize..text.len().min(extent.end as usize)).unwrap_or_default();
        lexer::tokens(text).into_iter().map(|token| Token { offset: token.offset + extent.start, ..token }).collect()
    }

    /// Every definition that a macro has had.
    pub fn macro_definitions(&self, name: &str) -> &[Cursor<'u>] {
        let macros = self.macros.get_or_init(|| {
            let mut macros = FxHashMap::<String, Vec<Cursor>>::default();
            self.macro_cursors
                .iter()
                .for_each(|&definition| macros.entry(definition.name()).or_default().push(definition));
            macros
        });
        macros.get(name).map_or(&[], Vec::as_slice)
    }

    /// The identifiers among `tokens`, and in the macros that they may expand; with `##` if one of the user's pastes.
    pub fn mentions(&self, tokens: &[Token<'u>]) -> FxHashSet<&'u str> {
        let (mut words, mut pending) = (FxHashSet::default(), tokens.to_vec());
        while let Some(token) = pending.pop() {
            if token.kind != TokenKind::Identifier || !words.insert(token.text) {
                continue;
            }
            for definition in self.macro_definitions(token.text) {
                let body = definition.extent().map(|extent| self.tokens(extent)).unwrap_or_default();
                if !definition.is_in_system_header()
                    && body.windows(2).any(|pair| pair[0].text == "#" && pair[1].text == "#")
                {
                    words.insert("##");
                }
                pending.extend(body);
            }
        }
        words
    }

    /// An extent, and the user's files that are included from inside it.
    pub fn with_included(&self, extent: Extent<'u>) -> Vec<Extent<'u>> {
        let is_inside =
            |inclusion: &&Inclusion<'u>| inclusion.through.iter().any(|at| extent.holds(at.file, at.offset));
        let is_users = self.files.iter().any(|user| user.file == extent.file);
        let included = self.inclusions.iter().take_while(|_| is_users).filter(is_inside);
        included.map(|inclusion| Extent { file: inclusion.file, start: 0, end: u32::MAX }).chain([extent]).collect()
    }

    pub fn errors_in(&self, extent: Extent<'u>) -> impl Iterator<Item = &Diagnostic<'u>> {
        let extents = self.with_included(extent);
        self.errors.iter().filter(move |error| {
            error.position.is_some_and(|at| extents.iter().any(|extent| extent.holds(at.file, at.offset)))
        })
    }

    /// An error after an extent which shows that it ends in the wrong place. With a brace left open, clang ends it at the
    /// last thing that it understood; with one too many, the nearest function before is the likeliest to have it.
    pub fn error_in_braces(&self, extent: Extent<'u>) -> Option<&Diagnostic<'u>> {
        let is_left_open = |error: &Diagnostic<'u>| {
            error.message == "expected '}'" && error.notes.iter().any(|at| extent.holds(at.file, at.offset))
        };
        let is_closed_early = |error: &Diagnostic<'u>| {
            let Some(at) = error.position.filter(|_| error.message.starts_with("extraneous closing brace")) else {
                return false;
            };
            let is_before = |item: &&Item<'u>| item.extent.file == at.file && item.extent.end <= at.offset;
            self.items
                .iter()
                .filter(is_before)
                .rfind(|item| item.cursor.body().is_some())
                .is_some_and(|item| extent.holds(item.extent.file, item.extent.end - 1))
        };
        self.errors.iter().find(|error| is_left_open(error) || is_closed_early(error))
    }

    /// An error after a declaration and before its `;`. Clang ends the declaration where it stopped understanding.
    pub fn error_cutting_short(&self, item: &Item<'u>) -> Option<&Diagnostic<'u>> {
        let user = self.files.iter().find(|user| user.file == item.extent.file)?;
        let after = &user.tokens[user.tokens.partition_point(|token| token.offset < item.extent.end)..];
        // What a macro declares, or a function with a body, may have no `;` at all.
        let same_line = |token: &&Token| {
            !self.unit.text(user.file)[item.extent.end as usize..token.offset as usize].contains(&b'\n')
        };
        let last = after.iter().take_while(|token| token.text != ";").take(MAX_TAIL).take_while(same_line).last()?;
        let rest = Extent { start: item.extent.end, end: last.offset + 1, ..item.extent };
        self.errors_in(rest).next().filter(|_| item.cursor.body().is_none())
    }

    /// The gap of a damaged kernel, placed at the error unless that is outside the user's files.
    pub fn gap(&self, lowerer: &mut Lowerer<'u>, damage: &Damage<'u>, kernel: Span) -> Gap {
        let position = damage.position.filter(|at| !self.unit.is_system(at.file));
        let span = position.map_or(kernel, |at| {
            let first = self.tokens(Extent { file: at.file, start: at.offset, end: at.offset + 1 }).pop();
            lowerer.span_at(at, first.map_or(0, |token| token.text.len() as u32))
        });
        let kind = match &damage.message {
            message if CLANGS_LIMITS.iter().any(|limit| message.contains(limit)) => GapKind::TooLarge,
            _ if self.missing_headers.is_empty() => GapKind::ParseError,
            _ => GapKind::MissingHeader,
        };
        Gap::new(kind, span, damage.message.clone())
    }
}

impl<'u> From<&Diagnostic<'u>> for Damage<'u> {
    fn from(error: &Diagnostic<'u>) -> Damage<'u> {
        Damage { position: error.position, message: error.message.clone() }
    }
}

impl UserFile<'_> {
    pub fn is_skipped(&self, offset: u32) -> bool {
        self.skipped.iter().any(|range| range.holds(self.file, offset))
    }
}
