//! Values that are not the host's. Where a declaration is broken, clang makes a type `int` and a constant some other
//! number; and what tests `__CUDA_ARCH__` has the device's value.

use super::HostState;
use crate::clang::Cursor;
use crate::lower::builder::Builder;
use crate::lower::{Lowered, global};
use clang_sys::*;

fn is_reference_to_type(node: Cursor) -> bool {
    matches!(node.kind(), CXCursor_TypeRef | CXCursor_TemplateRef)
}

impl<'u> HostState<'u> {
    fn is_doubtful(&mut self, declaration: Cursor<'u>) -> bool {
        if let Some(known) = self.doubts.insert(declaration, false) {
            self.doubts.insert(declaration, known);
            return known;
        }
        let is_doubtful = match declaration.kind() {
            // Its address is as good as any, and a call that is not folded is judged statement by statement.
            _ if declaration.ty().without_reference().is_pointer() => false,
            _ if self.sides.declaration_varies(self.outline, declaration) => true,
            CXCursor_VarDecl | CXCursor_FieldDecl
                if declaration.extent().is_some_and(|it| self.sides.branch_in(it)) =>
            {
                true
            }
            CXCursor_VarDecl if global::is_global(declaration) => {
                self.inspector.damage(declaration).is_some()
                    || (declaration.ty().is_const() && self.names_doubt(declaration))
            }
            CXCursor_VarDecl if declaration.ty().is_const() && declaration.evaluate().is_some() => {
                self.names_doubt(declaration)
            }
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_FieldDecl => self.has_doubtful_type(declaration),
            CXCursor_EnumConstantDecl => {
                self.names_doubt(declaration) || declaration.parent().is_some_and(|parent| self.is_doubtful(parent))
            }
            CXCursor_NonTypeTemplateParameter | CXCursor_TemplateTypeParameter => false,
            _ if declaration.is_in_system_header() => false,
            _ if declaration.is_function() => {
                self.inspector.damage(declaration).is_some()
                    || self.depends_on_side(declaration)
                    || self.names_doubt(declaration)
            }
            _ => self.inspector.damage(declaration).is_some(),
        };
        self.doubts.insert(declaration, is_doubtful);
        is_doubtful
    }

    fn has_doubtful_type(&mut self, node: Cursor<'u>) -> bool {
        let types = node.children().into_iter().filter(|&child| is_reference_to_type(child));
        types.filter_map(Cursor::referenced).any(|named| self.is_doubtful(named))
    }

    fn names_doubt(&mut self, code: Cursor<'u>) -> bool {
        code.descendants_that(|_| true).into_iter().any(|node| match node.kind() {
            _ if node.is_expression() && self.sides.expression_varies(self.outline, node) => true,
            CXCursor_TypeRef | CXCursor_TemplateRef | CXCursor_DeclRefExpr => {
                node.referenced().is_some_and(|named| self.is_doubtful(named.definition().unwrap_or(named)))
            }
            _ => false,
        })
    }

    fn has_doubts(&self) -> bool {
        !self.outline.errors.is_empty() || self.sides.differ()
    }
}

impl<'u> Builder<'_, 'u> {
    /// Refuses an expression of host code whose value comes from a broken declaration.
    pub fn trust(&mut self, expression: Cursor<'u>) -> Lowered<()> {
        let Some(host) = self.unit.host.as_mut().filter(|host| host.has_doubts()) else { return Ok(()) };
        let is_doubtful = match expression.kind() {
            _ if expression.ty().is_pointer() => false,
            _ if host.sides.expression_varies(host.outline, expression) => true,
            CXCursor_DeclRefExpr | CXCursor_MemberRefExpr => {
                expression.referenced().is_some_and(|named| host.is_doubtful(named))
            }
            CXCursor_UnaryExpr => host.names_doubt(expression),
            _ => expression.is_explicit_cast() && host.has_doubtful_type(expression),
        };
        if is_doubtful {
            Err(self.unsupported(expression, "a value whose declaration did not compile, or differs on the host"))
        } else {
            Ok(())
        }
    }

    pub fn may_fold(&mut self, call: Cursor<'u>) -> bool {
        self.unit.host.as_mut().is_none_or(|host| !host.has_doubts() || !host.names_doubt(call))
    }
}
