//! `break`, `continue`, `goto` and `switch`, as exits from blocks.
//!
//! A label ends a block that starts where the label's own statement list does. So a jump is expressible if it goes
//! forwards, and into no statement that it is not already in.

use super::builder::Builder;
use super::{Lowered, fold};
use crate::clang::Cursor;
use clang_sys::*;
use jaminan::{Expr, Label, Op, Span, Stmt, StmtKind};

#[derive(Clone, PartialEq)]
pub enum Destination {
    Break,
    Continue,
    Named(String),
    /// By its position among the labels of its `switch`.
    Case(usize),
}

/// A block that is open.
pub struct Target {
    destination: Destination,
    label: Label,
    /// How many of the pending cleanups are still pending at the destination.
    cleanups: usize,
    used: bool,
}

fn is_case(statement: Cursor) -> bool {
    matches!(statement.kind(), CXCursor_CaseStmt | CXCursor_DefaultStmt)
}

/// The statements of a list, with each label before its statement rather than around it.
fn flatten<'u>(statements: &[Cursor<'u>]) -> Vec<Cursor<'u>> {
    let labelled = |outer: &Cursor<'u>| is_label(*outer).then(|| outer.children().pop()).flatten();
    statements.iter().flat_map(|&statement| std::iter::successors(Some(statement), labelled)).collect()
}

fn is_label(statement: Cursor) -> bool {
    is_case(statement) || statement.kind() == CXCursor_LabelStmt
}

impl<'u> Builder<'_, 'u> {
    /// Lowers code that jumps to `destination` may leave.
    pub fn block<T>(&mut self, destination: Destination, lower: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.statements.len();
        self.open(destination);
        let result = lower(self);
        self.close(start);
        result
    }

    fn open(&mut self, destination: Destination) {
        let label = self.label();
        self.targets.push(Target { destination, label, cleanups: self.cleanups.len(), used: false });
    }

    /// Ends the innermost block, which holds the statements from `start` on.
    fn close(&mut self, start: usize) {
        if let Some(Target { label, used: true, .. }) = self.targets.pop() {
            let body = self.statements.split_off(start);
            self.emit(self.current_span, StmtKind::Block { label, body });
        }
    }

    /// False if no open block ends there.
    pub fn exit(&mut self, span: Span, destination: &Destination) -> bool {
        let Some(target) = self.targets.iter_mut().rfind(|target| target.destination == *destination) else {
            return false;
        };
        target.used = true;
        let (label, cleanups) = (target.label, target.cleanups);
        self.unwind(cleanups);
        self.emit(span, StmtKind::Exit(label));
        true
    }

    pub fn jump(&mut self, statement: Cursor<'u>, destination: &Destination) -> Lowered<()> {
        match self.exit(self.current_span, destination) {
            true => Ok(()),
            false => Err(self.unsupported(statement, "a `goto` that goes backwards or into a statement")),
        }
    }

    pub fn sequence(&mut self, statements: &[Cursor<'u>]) {
        self.labelled_sequence(&flatten(statements), |_| {});
    }

    /// `enter` runs first, with a block open for each label.
    fn labelled_sequence(&mut self, statements: &[Cursor<'u>], enter: impl FnOnce(&mut Self)) {
        let labels: Vec<Cursor> = statements.iter().copied().filter(|&statement| is_label(statement)).collect();
        if !labels.is_empty() {
            self.declare_early(statements);
        }
        let (start, outer) = (self.statements.len(), self.targets.len());
        for (at, label) in labels.iter().enumerate().rev() {
            self.open(if is_case(*label) { Destination::Case(at) } else { Destination::Named(label.name()) });
        }
        enter(self);
        for &statement in statements {
            // No jump may pass an object's construction, so what is alive here is alive at the labels ahead.
            let alive = self.cleanups.len();
            self.targets[outer..].iter_mut().for_each(|target| target.cleanups = alive);
            if is_label(statement) { self.close(start) } else { self.statement(statement) }
        }
    }

    /// The children are `[variable] value body`.
    pub fn switch_statement(&mut self, statement: Cursor<'u>) -> Lowered<()> {
        if self.head(statement)?.filled.len() > 1 {
            return Err(self.unsupported(statement, "a `switch` with an initialiser"));
        }
        let children = statement.children();
        let &[value, body] = self.condition_variable(&children) else { return Err(self.unknown(statement)) };
        let statements = flatten(&if body.kind() == CXCursor_CompoundStmt { body.children() } else { vec![body] });
        if let Some(nested) = nested_case(&statements) {
            return Err(self.unsupported(nested, "a `case` inside another statement"));
        }
        let span = self.span(value);
        let value = self.scoped(|this| this.value(value))?;
        let value = self.pinned(span, fold::promoted(value));
        let (mut tests, mut default) = (Vec::new(), Destination::Break);
        for (at, &label) in statements.iter().filter(|&&statement| is_label(statement)).enumerate() {
            match label.kind() {
                CXCursor_CaseStmt => {
                    tests.push((self.span(label), self.matches(&value, label)?, Destination::Case(at)))
                }
                CXCursor_DefaultStmt => default = Destination::Case(at),
                _ => {}
            }
        }
        self.block(Destination::Break, |this| {
            this.labelled_sequence(&statements, |this| {
                for (span, condition, destination) in tests {
                    let (then, _): (Vec<Stmt>, _) = this.nested(|this| this.exit(span, &destination));
                    this.emit(span, StmtKind::If { condition, then, otherwise: Vec::new() });
                }
                this.exit(span, &default);
            });
        });
        Ok(())
    }

    /// The children of a case are `low [high] statement`.
    fn matches(&mut self, value: &Expr, case: Cursor<'u>) -> Lowered<Expr> {
        let mut bound = |bound: Cursor<'u>| match bound.evaluate() {
            Some(constant) => Ok(fold::literal(value.ty, constant)),
            None => Err(self.unknown(case)),
        };
        match case.children()[..] {
            [only, _] => Ok(fold::compare(Op::Eq, value.clone(), bound(only)?)),
            [low, high, _] => {
                let above = fold::compare(Op::Le, bound(low)?, value.clone());
                Ok(fold::binary(Op::And, above, fold::compare(Op::Le, value.clone(), bound(high)?)))
            }
            _ => Err(self.unknown(case)),
        }
    }
}

/// A case of this `switch` that is not directly in its list of statements, as in Duff's device.
fn nested_case<'u>(statements: &[Cursor<'u>]) -> Option<Cursor<'u>> {
    let mut found = None;
    let may_hold_one = |outer: Cursor| !outer.is_expression() && outer.kind() != CXCursor_SwitchStmt;
    for statement in statements.iter().filter(|&&statement| !is_label(statement) && may_hold_one(statement)) {
        statement.walk(|inner| {
            found = found.or(is_case(inner).then_some(inner));
            may_hold_one(inner)
        });
    }
    found
}
