//! Statements, apart from loops and jumps.

use super::builder::Builder;
use super::jump::Destination;
use super::{Lowered, fold};
use crate::clang::Cursor;
use clang_sys::*;
use jaminan::{Expr, StmtKind, Type};

impl<'u> Builder<'_, 'u> {
    /// A statement that cannot be lowered becomes a gap in its place.
    pub fn statement(&mut self, statement: Cursor<'u>) {
        let span = self.span(statement);
        let outer = std::mem::replace(&mut self.current_span, span);
        self.among_orphans(statement, |this| {
            if let Err(gap) = this.deeper(statement, |this| this.try_statement(statement)) {
                this.give_up(statement, gap);
            }
        });
        self.current_span = outer;
    }

    /// A statement that is a scope of its own, such as the body of a loop.
    pub fn substatement(&mut self, statement: Cursor<'u>) {
        self.scoped(|this| this.statement(statement));
    }

    fn try_statement(&mut self, statement: Cursor<'u>) -> Lowered<()> {
        if self.is_host() && self.host_statement(statement)? {
            return Ok(());
        }
        match statement.kind() {
            _ if statement.is_expression() => return self.scoped(|this| this.discard(statement)),
            CXCursor_NullStmt => {}
            CXCursor_CompoundStmt => self.scoped(|this| this.sequence(&statement.children())),
            CXCursor_DeclStmt => statement.children().into_iter().for_each(|declaration| self.declare(declaration)),
            CXCursor_IfStmt => self.scoped(|this| this.if_statement(statement))?,
            CXCursor_SwitchStmt => self.scoped(|this| this.switch_statement(statement))?,
            CXCursor_ForStmt => self.scoped(|this| this.for_loop(statement))?,
            CXCursor_CXXForRangeStmt => self.scoped(|this| this.range_loop(statement))?,
            CXCursor_WhileStmt => self.while_loop(statement)?,
            CXCursor_DoStmt => self.do_loop(statement)?,
            CXCursor_BreakStmt => self.jump(statement, &Destination::Break)?,
            CXCursor_ContinueStmt => self.jump(statement, &Destination::Continue)?,
            CXCursor_GotoStmt => {
                let label = statement.children().pop().ok_or_else(|| self.unknown(statement))?;
                self.jump(statement, &Destination::Named(label.name()))?
            }
            CXCursor_ReturnStmt => self.return_statement(statement),
            CXCursor_AsmStmt => self.scoped(|this| this.assembly(statement))?,
            // A pragma or attribute; or a label that no jump can use, which those jumps report.
            CXCursor_UnexposedStmt | CXCursor_LabelStmt => match statement.children()[..] {
                [inner] if inner.is_code() => self.statement(inner),
                _ => return Err(self.unknown(statement)),
            },
            _ => return Err(self.unknown(statement)),
        }
        Ok(())
    }

    /// The children are `[initialiser] [variable] condition then [otherwise]`.
    fn if_statement(&mut self, statement: Cursor<'u>) -> Lowered<()> {
        let children = statement.children();
        let is_bool = |child: &Cursor| child.is_expression() && child.ty().kind() == CXType_Bool;
        let has_initializer = match &children[..] {
            [first, ..] if first.kind() == CXCursor_VarDecl => false,
            [first, second, _] if is_bool(first) && is_bool(second) => self.head(statement)?.filled.len() > 1,
            [first, rest @ ..] => !is_bool(first) || rest.len() > 2,
            [] => false,
        };
        let (initializer, rest) = children.split_at(has_initializer.into());
        initializer.iter().for_each(|&initializer| self.statement(initializer));
        let [condition, arms @ ..] = self.condition_variable(rest) else { return Err(self.unknown(statement)) };
        let (span, condition) = (self.span(*condition), self.condition(*condition)?);
        let arm = |this: &mut Self, at: usize| arms.get(at).into_iter().for_each(|&arm| this.substatement(arm));
        match fold::constant(&condition) {
            Some(holds) => arm(self, usize::from(holds == 0)),
            None => {
                let [then, otherwise] = [0, 1].map(|at| self.nested(|this| arm(this, at)).0);
                self.emit(span, StmtKind::If { condition, then, otherwise });
            }
        }
        Ok(())
    }

    /// Declares the variable of `if (T x = …)` if `children` starts with one, and returns the rest.
    pub fn condition_variable<'c>(&mut self, children: &'c [Cursor<'u>]) -> &'c [Cursor<'u>] {
        match children {
            [variable, rest @ ..] if variable.is_declaration() => {
                self.declare(*variable);
                rest
            }
            _ => children,
        }
    }

    pub fn condition(&mut self, condition: Cursor<'u>) -> Lowered<Expr> {
        self.scoped(|this| this.value_as(condition, Type::Bool))
    }
}
