//! The intactness rule: a kernel is as it was written if no declaration that it depends on is invalid, holds an error,
//! or mentions a tainted name.

use super::outline::{Damage, Outline};
use super::taint::{self, Taints};
use crate::clang::{Cursor, Ty};
use crate::lexer::Token;
use clang_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

struct Finding<'u> {
    damage: Option<Damage<'u>>,
    needs: Vec<Cursor<'u>>,
}

pub struct Inspector<'o, 'u> {
    outline: &'o Outline<'u>,
    pub taints: Taints<'u>,
    findings: FxHashMap<Cursor<'u>, Finding<'u>>,
}

/// The declaration that is judged on behalf of `named`; `None` for a local, which its function stands for.
fn member(named: Cursor) -> Option<Cursor> {
    let is_local =
        || named.parent().is_some_and(|scope| scope.is_function() || scope.kind() == CXCursor_FunctionTemplate);
    match named.kind() {
        CXCursor_FieldDecl | CXCursor_EnumConstantDecl => member(named.parent()?),
        CXCursor_VarDecl if is_local() => None,
        _ if named.is_function() || named.is_class() || named.is_variable() => {
            Some(named.definition().unwrap_or(named))
        }
        CXCursor_EnumDecl | CXCursor_TypedefDecl | CXCursor_TypeAliasDecl | CXCursor_TypeAliasTemplateDecl => {
            Some(named.definition().unwrap_or(named))
        }
        _ => None,
    }
}

fn class_behind(ty: Ty) -> Option<Cursor> {
    let ty = ty.without_reference().innermost_element();
    if ty.is_pointer() { class_behind(ty.pointee()) } else { ty.declaration() }
}

impl<'o, 'u> Inspector<'o, 'u> {
    pub fn new(outline: &'o Outline<'u>) -> Self {
        Inspector { outline, taints: Taints::new(outline), findings: FxHashMap::default() }
    }

    /// The nearest cause that makes a kernel not intact.
    pub fn damage(&mut self, kernel: Cursor<'u>) -> Option<Damage<'u>> {
        if self.outline.errors.is_empty() {
            return None;
        }
        let (mut seen, mut pending) = (FxHashSet::from_iter([kernel]), VecDeque::from([kernel]));
        while let Some(declaration) = pending.pop_front() {
            if !self.findings.contains_key(&declaration) {
                let finding = self.inspect(declaration);
                self.findings.insert(declaration, finding);
            }
            let Finding { damage, needs } = &self.findings[&declaration];
            if damage.is_some() {
                return damage.clone();
            }
            pending.extend(needs.iter().filter(|&&needed| seen.insert(needed)));
        }
        self.taints.everything.clone()
    }

    fn inspect(&self, declaration: Cursor<'u>) -> Finding<'u> {
        let mut invalid = declaration.is_invalid().then_some(declaration);
        let mut needs: Vec<Cursor> = Vec::new();
        let is_class = declaration.is_class();
        declaration.walk(|inner| {
            if is_class && (inner.is_function() || inner.kind() == CXCursor_FunctionTemplate) {
                // Constructors and destructors run with no reference to them.
                let runs_unseen = inner.kind() == CXCursor_Destructor || inner.is_default_constructor();
                needs.extend((runs_unseen && inner.has_child(CXCursor_CUDADeviceAttr)).then_some(inner));
                invalid = invalid.or(inner.is_invalid().then_some(inner));
                return false;
            }
            if inner.is_declaration() {
                invalid = invalid.or(inner.is_invalid().then_some(inner));
                needs.extend(class_behind(inner.ty()));
            } else if inner.is_expression() || matches!(inner.kind(), CXCursor_TypeRef..=CXCursor_MemberRef) {
                needs.extend(inner.referenced());
            }
            true
        });
        if is_class {
            needs.extend(declaration.pattern());
            needs.extend(declaration.ty().fields().into_iter().filter_map(|field| class_behind(field.ty())));
        }
        // A member may lean on the rest of its class, and a variable on its type.
        needs.extend(declaration.parent().filter(|scope| scope.is_class()));
        needs.extend(declaration.is_variable().then(|| class_behind(declaration.ty())).flatten());
        let damage = self.damage_in_text(declaration).or_else(|| {
            invalid.map(|invalid| Damage {
                position: invalid.position(),
                message: format!("`{}` did not compile", invalid.name()),
            })
        });
        let mut seen = FxHashSet::default();
        Finding { damage, needs: needs.into_iter().filter(|&named| seen.insert(named)).filter_map(member).collect() }
    }

    /// The bodies of a class's methods are judged apart, if they are called.
    fn damage_in_text(&self, declaration: Cursor<'u>) -> Option<Damage<'u>> {
        // An instance that failed has no body, and its errors are in its template's.
        let failed = declaration.is_function() && declaration.body().is_none();
        let template = declaration.pattern().filter(|_| failed || declaration.is_class());
        let written = template.map_or(declaration, |template| template.definition().unwrap_or(template));
        let extent = written.extent()?;
        let left_out = if written.is_class() { taint::bodies(written) } else { Vec::new() };
        let inside = self.outline.errors_in(extent).find(|error| taint::is_outside(error, &left_out));
        if let Some(error) = inside.or_else(|| self.outline.error_in_braces(extent)) {
            return Some(error.into());
        }
        if self.taints.names.is_empty() {
            return None;
        }
        let mut tokens = Vec::new();
        for part in self.outline.with_included(extent) {
            let is_kept = |token: &Token| !left_out.iter().any(|body| body.holds(part.file, token.offset));
            tokens.extend(self.outline.tokens(part).into_iter().filter(is_kept));
        }
        let is_users = !written.is_in_system_header();
        let taints =
            self.outline.mentions(&tokens).into_iter().filter_map(|word| Some((word, self.taints.names.get(word)?)));
        taints
            .filter(|(_, taint)| is_users || !taint.is_users)
            .max_by_key(|(word, _)| *word)
            .map(|(_, taint)| taint.damage.clone())
    }
}
