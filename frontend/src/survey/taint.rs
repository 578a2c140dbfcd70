//! The names whose declarations an error has spoilt. Clang drops a statement that uses one with no further word, so
//! whatever mentions one cannot be trusted.

use super::outline::{Damage, Item, Outline};
use crate::clang::{Cursor, Diagnostic, Extent};
use crate::lexer::{self, Token, TokenKind};
use clang_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Taint<'u> {
    pub damage: Damage<'u>,
    /// The system's headers come first, and do not see what the user declares.
    pub is_users: bool,
}

#[derive(Default)]
pub struct Taints<'u> {
    /// With `##` for any device declaration, since a macro that pastes could spell its name.
    pub names: FxHashMap<String, Taint<'u>>,
    /// What spoils every kernel: a fatal error, a lost directive, or a broken operator, which is used with no mention of a name.
    pub everything: Option<Damage<'u>>,
}

/// The extents of the function bodies in a declaration.
pub fn bodies(declaration: Cursor) -> Vec<Extent> {
    let mut bodies = Vec::new();
    declaration.walk(|inner| {
        bodies.extend((inner.kind() == CXCursor_CompoundStmt).then(|| inner.extent()).flatten());
        inner.is_declaration()
    });
    bodies
}

pub fn is_outside(error: &Diagnostic, extents: &[Extent]) -> bool {
    error.position.is_some_and(|at| !extents.iter().any(|extent| extent.holds(at.file, at.offset)))
}

/// The text between the declarations on either side of an error that is in none.
pub fn stretch_around<'u>(outline: &Outline<'u>, error: &Diagnostic<'u>) -> Option<Extent<'u>> {
    let at = error.position?;
    let mut stretch = Extent { file: at.file, start: 0, end: u32::MAX };
    for Item { extent, .. } in outline.items.iter().filter(|item| item.extent.file == at.file) {
        match (extent.end <= at.offset, at.offset < extent.start) {
            (true, _) => stretch.start = stretch.start.max(extent.end),
            (_, true) => stretch.end = stretch.end.min(extent.start),
            _ => return None,
        }
    }
    Some(stretch)
}

/// Clang goes on without a directive that it cannot read, so any macro may be wrong. Beside a missing header, that is
/// the header's doing, and the assumption about it applies.
fn loses_directive<'u>(outline: &Outline<'u>, error: &Diagnostic<'u>) -> bool {
    let Some(at) = error.position.filter(|_| outline.missing_headers.is_empty()) else { return false };
    let Some(user) = outline.files.iter().find(|user| user.file == at.file) else { return false };
    let before = &user.tokens[..user.tokens.partition_point(|token| token.offset <= at.offset)];
    let on_directives = before.windows(2).rev().take_while(|pair| pair[1].in_directive);
    let mut names = on_directives.filter(|pair| pair[0].text == "#").map(|pair| pair[1].text);
    let is_on_its_line = |last: &Token| {
        outline.unit.text(at.file).get(last.offset as usize..at.offset as usize).is_some_and(|it| !it.contains(&b'\n'))
    };
    before.last().is_some_and(is_on_its_line) && names.next().is_some_and(|name| !matches!(name, "error" | "pragma"))
}

impl<'u> Taints<'u> {
    pub fn new(outline: &Outline<'u>) -> Taints<'u> {
        let mut taints = Taints {
            everything: outline.errors.iter().find(|it| it.fatal || loses_directive(outline, it)).map(Damage::from),
            ..Taints::default()
        };
        if outline.errors.is_empty() {
            return taints;
        }
        for item in &outline.items {
            let errors: Vec<&Diagnostic> = outline.errors_in(item.extent).collect();
            let bodies = if errors.is_empty() { Vec::new() } else { bodies(item.cursor) };
            let error = errors
                .iter()
                .copied()
                .find(|error| is_outside(error, &bodies))
                .or_else(|| outline.error_cutting_short(item));
            if error.is_some() || item.cursor.is_invalid() {
                taints.spoil_item(outline, item, error.or(errors.first().copied()));
            }
        }
        let mut declared = None;
        for error in &outline.errors {
            if let Some(stretch) = stretch_around(outline, error) {
                let declared = declared.get_or_insert_with(|| overloadable_names(outline));
                taints.spoil_stretch(outline, stretch, declared, error);
            }
        }
        taints
    }

    fn spoil_item(&mut self, outline: &Outline<'u>, item: &Item<'u>, error: Option<&Diagnostic<'u>>) {
        let name = outline.written_name(item);
        let damage = match error {
            Some(error) => {
                Damage { position: error.position, message: format!("`{name}` did not compile: {}", error.message) }
            }
            None => Damage { position: item.cursor.position(), message: format!("`{name}` did not compile") },
        };
        let mut names: Vec<String> =
            item.cursor.children_of_kind(CXCursor_EnumConstantDecl).into_iter().map(Cursor::name).collect();
        if is_for_device(&outline.mentions(&outline.tokens(item.extent))) {
            if name.starts_with("operator") && !lexer::is_identifier(&name) {
                self.everything.get_or_insert(damage.clone());
            }
            names.push("##".into());
        }
        self.spoil(names.into_iter().chain([name]), damage, item.is_users);
    }

    /// A declaration may be lost here. Its uses are errors too, unless they now find another of the same name.
    fn spoil_stretch(
        &mut self,
        outline: &Outline<'u>,
        stretch: Extent<'u>,
        declared: &FxHashSet<String>,
        error: &Diagnostic<'u>,
    ) {
        let user = outline.files.iter().find(|user| user.file == stretch.file);
        let mut tokens = outline.tokens(stretch);
        tokens.retain(|token| !token.in_directive && !user.is_some_and(|user| user.is_skipped(token.offset)));
        // What is inside braces is used there, not declared.
        let mut depth = 0;
        tokens.retain(|token| {
            depth = (depth + i32::from(token.text == "{") - i32::from(token.text == "}")).max(0);
            depth == 0 && token.kind == TokenKind::Identifier
        });
        let words = outline.mentions(&tokens);
        if words.contains("operator") && is_for_device(&words) {
            self.everything.get_or_insert(error.into());
        }
        let names = words.into_iter().filter(|word| declared.contains(*word)).map(String::from);
        self.spoil(names, error.into(), user.is_some());
    }

    fn spoil(&mut self, names: impl Iterator<Item = String>, damage: Damage<'u>, is_users: bool) {
        for name in names {
            self.names.entry(name).or_insert_with(|| Taint { damage: damage.clone(), is_users });
        }
    }
}

fn is_for_device(words: &FxHashSet<&str>) -> bool {
    ["device", "constant", "constexpr"].iter().any(|word| words.contains(word))
}

/// Names that several declarations may share: by overloading or specialisation, or in different namespaces.
fn overloadable_names(outline: &Outline) -> FxHashSet<String> {
    let is_type = |cursor: &Cursor| {
        matches!(cursor.kind(), CXCursor_StructDecl..=CXCursor_EnumDecl | CXCursor_TypedefDecl | CXCursor_TypeAliasDecl)
    };
    outline.items.iter().map(|item| item.cursor).filter(|cursor| !is_type(cursor)).map(Cursor::name).collect()
}
