//! Local declarations.

use super::builder::{Builder, Place};
use super::call::Call;
use super::place::{is_glvalue, is_part_of_temporary};
use super::range::elements_of;
use super::{Lowered, global};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::{Stmt, StmtKind};

impl<'u> Builder<'_, 'u> {
    pub fn declare(&mut self, declaration: Cursor<'u>) {
        if let Err(gap) = self.try_declare(declaration) {
            self.give_up(declaration, gap);
        }
    }

    /// Declares the variables of a list that jumps may pass, so that every path gives them a value.
    pub fn declare_early(&mut self, statements: &[Cursor<'u>]) {
        let lists = statements.iter().filter(|statement| statement.kind() == CXCursor_DeclStmt);
        for variable in lists.flat_map(|list| list.children_of_kind(CXCursor_VarDecl)) {
            if variable.initializer().is_none() && !global::is_global(variable) {
                let place = self.storage(variable, variable.ty());
                self.begin_lifetime(&place);
            }
        }
    }

    fn try_declare(&mut self, declaration: Cursor<'u>) -> Lowered<()> {
        match declaration.kind() {
            // Lowered where it is used: device code allows it only a constant initialiser.
            CXCursor_VarDecl if global::is_global(declaration) => Ok(()),
            CXCursor_VarDecl => self.variable(declaration),
            CXCursor_UnexposedDecl if declaration.has_child(CXCursor_UnexposedDecl) => self.bindings(declaration),
            // These declare no object. That of an anonymous union has no cursor, and is made where it is used.
            CXCursor_StructDecl..=CXCursor_EnumDecl
            | CXCursor_FunctionDecl
            | CXCursor_TypedefDecl
            | CXCursor_TypeAliasDecl
            | CXCursor_NamespaceAlias
            | CXCursor_UsingDirective
            | CXCursor_UsingDeclaration
            | CXCursor_StaticAssert => Ok(()),
            _ => Err(self.unknown(declaration)),
        }
    }

    /// The slot of a variable, made on first demand.
    pub fn storage(&mut self, variable: Cursor<'u>, ty: Ty<'u>) -> Place {
        if !self.locals.contains_key(&variable) {
            let span = self.span(variable);
            let place = self.slot(variable.name(), span, ty);
            self.locals.insert(variable, place);
        }
        self.locals[&variable].clone()
    }

    fn variable(&mut self, variable: Cursor<'u>) -> Lowered<()> {
        let (ty, initializer) = (variable.ty(), variable.initializer());
        if let Some(initializer) = initializer.filter(|&initializer| ty.is_reference() && binds_directly(initializer)) {
            return self.bind(variable, initializer);
        }
        // A reference that is bound to a temporary keeps it alive, so it is just a variable.
        let ty = ty.without_reference();
        self.bytes(variable, ty)?;
        let place = self.storage(variable, ty);
        let (body, result) = self.nested(|this| match initializer {
            None => Ok(()),
            Some(initializer) if is_default_initialization(variable, initializer) => {
                this.scoped(|this| this.construct(&place, initializer, false))
            }
            Some(initializer) => this.scoped(|this| this.initialize(&place, ty, initializer)),
        });
        if ty.scalar().is_none() || initializer.is_none() || result.is_err() || reads(&body, &place) {
            self.begin_lifetime(&place);
        }
        self.statements.extend(body);
        self.destroy_later(place, ty);
        result
    }

    fn bind(&mut self, reference: Cursor<'u>, initializer: Cursor<'u>) -> Lowered<()> {
        let scope = self.cleanups.len();
        let place = self.referent(initializer, reference.ty().pointee());
        // Binding to a member of a temporary keeps the whole temporary alive.
        if !is_part_of_temporary(initializer) {
            self.end_scope(scope);
        }
        let place = place?;
        let address = self.pinned(place.span, place.address.clone());
        self.locals.insert(reference, Place { address, ..place });
        Ok(())
    }

    /// `auto [a, b] = whole`: the names stand for the elements or fields of a hidden variable, by position.
    fn bindings(&mut self, hidden: Cursor<'u>) -> Lowered<()> {
        let (names, ty) = (hidden.children_of_kind(CXCursor_UnexposedDecl), hidden.ty().without_reference());
        let (fields, array) = (ty.fields(), elements_of(ty));
        let by_position = match array {
            Some(array) => array.count() == Some(names.len() as u64),
            None => fields.len() == names.len() && !self.unit.is_tuple_like(ty),
        };
        if !by_position {
            return Err(self.unsupported(hidden, format!("a structured binding of `{}`", ty.name())));
        }
        self.variable(hidden)?;
        let whole = self.locals[&hidden].clone();
        for (at, name) in names.into_iter().enumerate() {
            let place = match array {
                Some(array) => whole.displaced(at as u64 * self.bytes(hidden, array.element())?),
                None => self.named_field(hidden, &whole, ty, fields[at])?,
            };
            self.locals.insert(name, place);
        }
        Ok(())
    }
}

/// Whether a reference's initialiser names an object. Its outer wrappers read nothing, even those that look so.
fn binds_directly(initializer: Cursor) -> bool {
    let only = (initializer.kind() == CXCursor_InitListExpr).then(|| initializer.last_operand()).flatten();
    match initializer.wrapped().or(only) {
        Some(inner) if inner.ty().same(initializer.ty()) => binds_directly(inner),
        _ => is_glvalue(initializer),
    }
}

/// Tells `T x;` from `T x{};` and `T x = T();`, which zero the object first.
fn is_default_initialization(variable: Cursor, initializer: Cursor) -> bool {
    initializer.kind() == CXCursor_CallExpr
        && Call::of(initializer).is_none()
        && initializer.arguments().is_empty()
        && initializer.is_at(variable)
        && !variable.printed().ends_with('}')
}

fn reads(body: &[Stmt], place: &Place) -> bool {
    let mut found = false;
    Stmt::walk(body, &mut |statement| {
        found |= matches!(&statement.kind, StmtKind::Load { address, .. } if *address == place.address);
    });
    found
}
