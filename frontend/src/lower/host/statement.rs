//! Statements of host code: those that only it has, and what clang dropped around the others.

use super::escape::Escape;
use super::orphan::{self, Orphan};
use crate::clang::Cursor;
use crate::lower::builder::{Builder, Place};
use crate::lower::jump::Destination;
use crate::lower::{Lowered, global};
use clang_sys::*;
use jaminan::{Gap, GapKind, Span, StmtKind, Type};
use rustc_hash::FxHashSet;

const DROPPED: &str = "a value from host code that did not compile";

/// The orphans inside the statement being lowered.
#[derive(Default)]
pub struct Enclosing<'u> {
    /// Those that are in none of its substatements.
    own: Vec<Orphan<'u>>,
    inner: Vec<Orphan<'u>>,
    /// Those of the function's lambdas. The capture may be gone too, so any later statement may change the variable.
    in_lambdas: Vec<Orphan<'u>>,
    start: u32,
    /// A block as it is written, where each orphan has its turn; or else they may run at any point.
    is_sequence: bool,
}

fn range(statement: Cursor) -> std::ops::Range<u32> {
    statement.shown().map_or(0..0, |(start, length)| start.offset..start.offset + length)
}

/// The parts that are lowered as statements. A label is not, nor is the block of a `switch`.
fn substatements(statement: Cursor) -> Vec<Cursor> {
    let is_block = statement.kind() == CXCursor_CompoundStmt;
    let is_label = |part: &Cursor| matches!(part.kind(), CXCursor_LabelStmt | CXCursor_CaseStmt | CXCursor_DefaultStmt);
    let unlabelled =
        |part| std::iter::successors(Some(part), |outer| is_label(outer).then(|| outer.children().pop())?).last();
    let parts = match statement.body() {
        _ if statement.is_expression() => return Vec::new(),
        Some(block) if statement.kind() == CXCursor_SwitchStmt => return substatements(block),
        _ => statement.children().into_iter().filter_map(unlabelled),
    };
    parts.filter(|part| part.is_code() && (is_block || !part.is_expression())).collect()
}

impl<'u> Builder<'_, 'u> {
    /// Fails for a host function that is not followed.
    pub fn begin_host_function(&mut self) -> Lowered<()> {
        let (owner, span) = (self.owner, self.function.span);
        if !self.is_host() {
            return Ok(());
        }
        if !self.unit.host().is_followed(owner) {
            let why = if self.unit.host().depends_on_side(owner) { ", which tests `__CUDA_ARCH__`" } else { "" };
            return Err(Gap::new(GapKind::Launch, span, format!("the function `{}`{why}", owner.name())));
        }
        (self.enclosing.inner, self.enclosing.in_lambdas) = orphan::in_function(self.unit.host(), owner);
        Ok(())
    }

    /// Lowers a statement with `lower`, and around it what clang dropped.
    pub fn among_orphans(&mut self, statement: Cursor<'u>, lower: impl FnOnce(&mut Self)) {
        if [&self.enclosing.own, &self.enclosing.inner, &self.enclosing.in_lambdas].iter().all(|list| list.is_empty()) {
            return lower(self);
        }
        let (text, span) = (range(statement), self.current_span);
        let mut outer = std::mem::take(&mut self.enclosing);
        let is_due = |orphan: &mut Orphan| orphan.offset < text.start;
        let before = if outer.is_sequence { outer.own.extract_if(.., is_due).collect() } else { outer.own.clone() };
        self.run_orphans(&before, span);
        let is_body = outer.start == 0;
        let held =
            outer.inner.iter().filter(|orphan| is_body || (text.start > outer.start && text.contains(&orphan.offset)));
        let entered = self.enter(statement, held.copied().collect());
        let (own, is_sequence) = (entered.own.clone(), entered.is_sequence);
        if !is_sequence {
            self.run_orphans(&own, span);
        }
        let in_scope: FxHashSet<Cursor> = self.locals.keys().copied().collect();
        self.enclosing = Enclosing { in_lambdas: outer.in_lambdas.clone(), ..entered };
        lower(self);
        let rest = std::mem::take(&mut self.enclosing).own;
        if statement.kind() != CXCursor_DeclStmt {
            self.locals.retain(|variable, _| in_scope.contains(variable) || variable.name().is_empty());
        }
        self.run_orphans(&rest, span);
        self.run_lambda_orphans(&outer.in_lambdas, text.end, span);
        if !outer.is_sequence {
            self.run_orphans(&outer.own.clone(), span);
        }
        self.enclosing = outer;
    }

    fn enter(&mut self, statement: Cursor<'u>, held: Vec<Orphan<'u>>) -> Enclosing<'u> {
        let start = range(statement).start;
        let is_block = statement.kind() == CXCursor_CompoundStmt;
        let first = statement.shown().and_then(|(at, _)| self.unit.unit.text(at.file).get(at.offset as usize));
        let ranges: Vec<_> =
            substatements(statement).into_iter().map(range).filter(|child| child.start > start).collect();
        let (inner, own) =
            held.into_iter().partition(|orphan| ranges.iter().any(|child| child.contains(&orphan.offset)));
        Enclosing {
            own,
            inner,
            in_lambdas: Vec::new(),
            start: start.max(1),
            is_sequence: is_block && first == Some(&b'{'),
        }
    }

    fn run_lambda_orphans(&mut self, orphans: &[Orphan<'u>], before: u32, span: Span) {
        let locals: FxHashSet<String> = self.locals.keys().map(|variable| variable.name()).collect();
        let is_due = |orphan: &Orphan| orphan.offset < before && locals.contains(orphan.word);
        self.run_orphans(&orphans.iter().copied().filter(is_due).collect::<Vec<_>>(), span);
    }

    /// For code whose substatements are not lowered.
    pub(super) fn run_orphans_in(&mut self, code: Cursor<'u>, span: Span) {
        if !self.enclosing.inner.is_empty() {
            let (text, mut inside) = (range(code), self.enclosing.inner.clone());
            inside.retain(|orphan| text.contains(&orphan.offset));
            self.run_orphans(&inside, span);
        }
    }

    fn run_orphans(&mut self, orphans: &[Orphan<'u>], span: Span) {
        if orphans.is_empty() {
            return;
        }
        let has = |word: &str| orphans.iter().any(|orphan| orphan.word == word);
        let mut variables: Vec<Cursor> = self.locals.keys().copied().filter(|variable| has(&variable.name())).collect();
        variables.sort_by_key(|variable| variable.position().map(|at| at.offset));
        for variable in &variables {
            self.escape(Escape::Type(variable.ty()), span, "it may be used by host code that did not compile");
        }
        self.forget(variables.into_iter().map(|variable| (variable, true)).collect(), span, DROPPED);
        if has("return") {
            self.may_return(span);
        }
        for (word, destination) in [("break", Destination::Break), ("continue", Destination::Continue)] {
            if has(word) {
                self.may_jump(span, &destination);
            }
        }
        if has("goto") || has("case") {
            let gap = Gap::new(GapKind::Launch, span, "a jump that did not compile");
            let (then, ()) = self.nested(|this| this.lose_control(&gap));
            self.perhaps(span, then, Vec::new());
        }
    }

    /// False if it is lowered as in a kernel.
    pub fn host_statement(&mut self, statement: Cursor<'u>) -> Lowered<bool> {
        match (statement.kind(), &statement.children()[..]) {
            (CXCursor_CXXTryStmt, &[body, ref handlers @ ..]) => self.try_block(body, handlers),
            (CXCursor_CXXForRangeStmt, &[variable, range, body]) if !is_countable(range) => {
                if self.head(statement).is_ok_and(|head| head.filled.len() > 1) {
                    return Ok(false);
                }
                self.scoped(|this| this.opaque_range_loop(variable, range, body))?
            }
            (CXCursor_DeclStmt, declarations) if !self.unit.host().outline.errors.is_empty() => {
                declarations.iter().for_each(|&declaration| self.declare_in_broken_unit(declaration))
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A `throw` halts, so the ways that exceptions take are added here: any part of the body, and then a handler.
    fn try_block(&mut self, body: Cursor<'u>, handlers: &[Cursor<'u>]) {
        let span = self.current_span;
        let (normal, ()) = self.nested(|this| this.substatement(body));
        let mut caught = Vec::new();
        for handler in handlers.iter().rev().filter_map(|handler| handler.body()) {
            let (handled, ()) = self.nested(|this| this.substatement(handler));
            caught = match caught.is_empty() {
                true => handled,
                false => self.nested(|this| this.perhaps(span, handled, caught)).0,
            };
        }
        let (thrown, ()) = self.nested(|this| {
            this.forget_changes(body, span, "a value after an exception");
            this.run_orphans_in(body, span);
            this.statements.extend(caught);
        });
        self.perhaps(span, normal, thrown);
    }

    /// Any number of turns, each with any element.
    fn opaque_range_loop(&mut self, variable: Cursor<'u>, range: Cursor<'u>, body: Cursor<'u>) -> Lowered<()> {
        let (span, what) = (self.span(range), "an element of a container");
        self.evaluate(range);
        self.escape(Escape::Type(range.ty()), span, "it is taken from a container");
        self.repeat(|this| {
            this.may_jump(span, &Destination::Break);
            let ty = variable.ty();
            if ty.is_reference() && !ty.pointee().is_const() {
                this.forget_changes_through(range, span, what);
                let address = this.havoc(span, Type::Ptr, what);
                this.locals.insert(variable, Place::at(address, span));
            } else if ty.without_reference().bytes().is_some() {
                let place = this.storage(variable, ty.without_reference());
                this.begin_lifetime(&place);
                this.fill_unknown(&place, ty.without_reference(), what);
            }
            this.loop_body(body);
            Ok(())
        })
    }

    fn forget_changes_through(&mut self, range: Cursor<'u>, span: Span, cause: &str) {
        let names = range.descendants_that(|inner| inner.kind() == CXCursor_DeclRefExpr).into_iter().chain([range]);
        self.forget(
            names
                .filter_map(Cursor::referenced)
                .map(|named| (named, named.ty().without_reference().is_aggregate()))
                .collect(),
            span,
            cause,
        );
    }

    /// Clang may have dropped the initialiser.
    fn declare_in_broken_unit(&mut self, declaration: Cursor<'u>) {
        self.declare(declaration);
        let is_bare = declaration.kind() == CXCursor_VarDecl && declaration.initializer().is_none();
        let place = self.locals.get(&declaration).filter(|_| is_bare && !global::is_global(declaration)).cloned();
        if let Some(place) = place.filter(|_| orphan::is_initialized(self.unit.host().outline, declaration)) {
            self.fill_unknown(&place, declaration.ty(), DROPPED);
        }
    }

    pub fn host_throw(&mut self, expression: Cursor<'u>) -> Lowered<()> {
        let gap = self.unknown(expression);
        self.unit.host().escapes.add_uses(expression, &gap);
        self.emit(gap.span, StmtKind::Halt);
        Ok(())
    }
}

fn is_countable(range: Cursor) -> bool {
    crate::lower::initializer::backing_array(range).unwrap_or(range).ty().count().is_some()
}
