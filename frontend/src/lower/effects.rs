//! Decides when clang may fold a call, such as one to a `constexpr` function, in place of lowering it.

use super::{Lowerer, global};
use crate::clang::Cursor;
use clang_sys::*;

impl<'u> Lowerer<'u> {
    /// Whether clang's folding of an expression, which ignores side effects, can have missed none.
    pub fn is_effect_free(&mut self, expression: Cursor<'u>) -> bool {
        self.reaches_no_memory(expression, false)
    }

    /// Inside a function that is handed no memory, its own variables may change freely.
    fn reaches_no_memory(&mut self, code: Cursor<'u>, owns_locals: bool) -> bool {
        let mut nodes = code.descendants_that(Cursor::is_code);
        nodes.push(code);
        nodes.into_iter().all(|node| match (node.kind(), node.referenced()) {
            (CXCursor_AsmStmt | CXCursor_CXXNewExpr | CXCursor_CXXDeleteExpr, _) => false,
            (CXCursor_CXXThisExpr, _) | (CXCursor_MemberRefExpr, _) if !owns_locals && node.operands().is_empty() => {
                false
            }
            (CXCursor_CallExpr | CXCursor_DeclRefExpr, Some(callee)) if callee.is_function() => {
                self.is_self_contained(callee)
            }
            (CXCursor_CallExpr, _) => false,
            (CXCursor_DeclRefExpr, Some(named))
                if matches!(named.kind(), CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_UnexposedDecl) =>
            {
                let is_constant = named.ty().is_const() && node.evaluate().is_some();
                is_constant || (owns_locals && !global::is_global(named))
            }
            _ => !(node.is_explicit_cast() && node.ty().is_pointer()),
        })
    }

    fn is_self_contained(&mut self, function: Cursor<'u>) -> bool {
        let Some(definition) = function.definition() else {
            return function.name().starts_with("__builtin_") && !function.ty().result().is_void();
        };
        if let Some(&known) = self.effect_free.get(&definition) {
            return known;
        }
        // A recursive call adds no effect to those of the body. The assumption is dropped if the body refutes it.
        let outer = self.effect_free.clone();
        self.effect_free.insert(definition, true);
        let contained = self.reaches_no_memory(definition, true);
        if !contained {
            self.effect_free = outer;
            self.effect_free.insert(definition, false);
        }
        contained
    }
}
