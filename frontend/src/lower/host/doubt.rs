//! Values that clang has made up: where a declaration is broken, a type becomes `int` and a constant some other number.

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
            CXCursor_VarDecl if global::is_global(declaration) => self.inspector.damage(declaration).is_some(),
            CXCursor_VarDecl if declaration.ty().is_const() && declaration.evaluate().is_some() => {
                self.names_doubt(declaration)
            }
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_FieldDecl => self.has_doubtful_type(declaration),
            CXCursor_EnumConstantDecl => declaration.parent().is_some_and(|parent| self.is_doubtful(parent)),
            CXCursor_NonTypeTemplateParameter | CXCursor_TemplateTypeParameter => false,
            _ => !declaration.is_in_system_header() && self.inspector.damage(declaration).is_some(),
        };
        self.doubts.insert(declaration, is_doubtful);
        is_doubtful
    }

    fn has_doubtful_type(&mut self, node: Cursor<'u>) -> bool {
        let types = node.children().into_iter().filter(|&child| is_reference_to_type(child));
        types.filter_map(Cursor::referenced).any(|named| self.is_doubtful(named))
    }

    fn names_doubt(&mut self, code: Cursor<'u>) -> bool {
        let names = code.descendants_that(|inner| is_reference_to_type(inner) || inner.kind() == CXCursor_DeclRefExpr);
        names
            .into_iter()
            .filter_map(Cursor::referenced)
            .any(|named| self.is_doubtful(named.definition().unwrap_or(named)))
    }

    /// Whether clang's folding of a call may differ from what the host computes.
    fn may_misfold(&mut self, call: Cursor<'u>) -> bool {
        let callee = call.referenced().and_then(Cursor::definition);
        callee.is_some_and(|callee| self.depends_on_side(callee))
            || (!self.outline.errors.is_empty() && self.names_doubt(call))
    }
}

impl<'u> Builder<'_, 'u> {
    /// Refuses an expression of host code whose value comes from a broken declaration.
    pub fn trust(&mut self, expression: Cursor<'u>) -> Lowered<()> {
        let Some(host) = self.unit.host.as_mut().filter(|host| !host.outline.errors.is_empty()) else { return Ok(()) };
        let is_doubtful = match expression.kind() {
            _ if expression.ty().is_pointer() => false,
            CXCursor_DeclRefExpr | CXCursor_MemberRefExpr => {
                expression.referenced().is_some_and(|named| host.is_doubtful(named))
            }
            CXCursor_UnaryExpr => host.names_doubt(expression),
            _ => expression.is_explicit_cast() && host.has_doubtful_type(expression),
        };
        if is_doubtful {
            Err(self.unsupported(expression, "a value whose declaration did not compile"))
        } else {
            Ok(())
        }
    }

    pub fn may_fold(&mut self, call: Cursor<'u>) -> bool {
        self.unit.host.as_mut().is_none_or(|host| !host.may_misfold(call))
    }
}
