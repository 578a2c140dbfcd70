//! What stands in host code for a construct that cannot be lowered: all that it may change becomes unknown, it may take
//! any of its jumps, and all that it names escapes.

use super::escape::Escape;
use super::{graph, policy};
use crate::clang::{Cursor, Ty};
use crate::lower::builder::{Builder, Place};
use crate::lower::jump::Destination;
use crate::lower::{Lowered, fold};
use clang_sys::*;
use jaminan::{Expr, Gap, GapKind, HostStmt, Span, StmtKind, Type};

/// An object with more scalars than this is forgotten whole.
const MAX_LEAVES: usize = 32;

/// What a piece of code may do, at a glance.
#[derive(Default)]
struct Effects<'u> {
    /// It calls or assigns.
    acts: bool,
    /// Each variable that it names, and whether it does more than read it.
    variables: Vec<(Cursor<'u>, bool)>,
    declared: Vec<Cursor<'u>>,
    jumps: Vec<Destination>,
    returns: bool,
    labels: Vec<String>,
}

impl<'u> Effects<'u> {
    fn of(code: Cursor<'u>) -> Effects<'u> {
        let mut effects = Effects::default();
        if effects.note(code) {
            code.walk(|inner| effects.note(inner));
        }
        effects
    }

    /// Whether to look inside it.
    fn note(&mut self, node: Cursor<'u>) -> bool {
        match node.kind() {
            CXCursor_DeclRefExpr | CXCursor_VariableRef => {
                self.variables.extend(node.referenced().map(|named| (named, true)))
            }
            CXCursor_UnexposedExpr => match node.wrapped() {
                Some(inner)
                    if inner.kind() == CXCursor_DeclRefExpr
                        && inner.ty().scalar().and(node.ty().scalar()).is_some() =>
                {
                    self.variables.extend(inner.referenced().map(|named| (named, false)));
                    return false;
                }
                Some(_) if node.ty().kind() != CXType_Dependent => {}
                _ => self.acts |= !node.children().is_empty(),
            },
            CXCursor_BinaryOperator => self.acts |= node.binary_operator() == CXBinaryOperator_Assign,
            CXCursor_UnaryOperator => self.acts |= node.unary_operator() <= CXUnaryOperator_AddrOf,
            CXCursor_CallExpr | CXCursor_CompoundAssignOperator | CXCursor_AsmStmt | CXCursor_CXXForRangeStmt => {
                self.acts = true
            }
            CXCursor_VarDecl | CXCursor_UnexposedDecl => {
                self.acts |= node.ty().is_reference();
                self.declared.push(node);
            }
            CXCursor_ReturnStmt => self.returns = true,
            CXCursor_BreakStmt => self.jumps.push(Destination::Break),
            CXCursor_ContinueStmt => self.jumps.push(Destination::Continue),
            CXCursor_GotoStmt => self.jumps.extend(node.children().pop().map(|label| Destination::Named(label.name()))),
            CXCursor_IndirectGotoStmt => self.jumps.push(Destination::Named(String::new())),
            CXCursor_LabelStmt => self.labels.push(node.name()),
            _ => {}
        }
        true
    }
}

impl<'u> Builder<'_, 'u> {
    pub fn is_host(&self) -> bool {
        self.unit.host.is_some()
    }

    /// In host code, `unknown` stands in for what `cursor` failed to give.
    pub fn or_unknown<T>(
        &mut self,
        cursor: Cursor<'u>,
        result: Lowered<T>,
        unknown: impl FnOnce(&mut Self, Gap) -> T,
    ) -> Lowered<T> {
        match result {
            Err(gap) if self.is_host() => {
                self.abandon(cursor, &gap);
                Ok(unknown(self, gap))
            }
            result => result,
        }
    }

    pub fn abandon(&mut self, code: Cursor<'u>, gap: &Gap) {
        let effects = Effects::of(code);
        let loss = Gap::new(GapKind::Launch, gap.span, format!("host code that is not modelled: {}", gap.detail));
        self.unit.host().escapes.add_uses(code, &loss);
        for (variable, _) in effects.variables.iter().filter(|(variable, _)| !variable.is_function()) {
            self.unit.host().escapes.add(Escape::Type(variable.ty()), loss.clone());
        }
        self.forget_effects(&effects, gap.span, &gap.detail);
        self.run_orphans_in(code, gap.span);
        if effects.returns {
            self.may_return(gap.span);
        }
        let is_inside =
            |jump: &Destination| matches!(jump, Destination::Named(label) if effects.labels.contains(label));
        for jump in effects.jumps.iter().filter(|jump| !is_inside(jump)) {
            if !self.may_jump(gap.span, jump) && matches!(jump, Destination::Named(_)) {
                self.lose_control(gap);
            }
        }
    }

    /// Forgets what `code` may change, if any part of it has run.
    pub(super) fn forget_changes(&mut self, code: Cursor<'u>, span: Span, cause: &str) {
        self.forget_effects(&Effects::of(code), span, cause);
    }

    fn forget_effects(&mut self, effects: &Effects<'u>, span: Span, cause: &str) {
        if effects.acts {
            let variables = effects.variables.iter().filter(|(variable, _)| !effects.declared.contains(variable));
            self.forget(variables.copied().collect(), span, cause);
        }
    }

    /// Any part of the function may run from here on, and then it returns.
    pub fn lose_control(&mut self, gap: &Gap) {
        let (owner, loss) = (
            self.owner,
            Gap::new(GapKind::Launch, gap.span, format!("host code that is not modelled: {}", gap.detail)),
        );
        self.unit.host().escapes.add_uses(owner, &loss);
        let parameters = owner.arguments();
        parameters
            .iter()
            .for_each(|parameter| self.unit.host().escapes.add(Escape::Type(parameter.ty()), loss.clone()));
        let captures = owner.parent().and_then(|class| self.unit.captures(class));
        let captured = captures.iter().flat_map(|captures| captures.iter()).filter_map(|capture| capture.variable);
        self.forget(captured.chain(parameters).map(|variable| (variable, true)).collect(), gap.span, &gap.detail);
        self.return_unknown(gap.span);
    }

    /// Forgets all memory but local variables, and of those the ones given with `true`, and what any of them points to.
    pub(super) fn forget(&mut self, mut variables: Vec<(Cursor<'u>, bool)>, span: Span, cause: &str) {
        let mut reachable: Vec<Expr> = self.this.iter().map(|(this, _)| this.clone()).collect();
        let (mut changed, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        variables.retain(|&use_| seen.insert(use_));
        for (variable, may_change) in variables {
            let (Some(place), ty) = (self.locals.get(&variable).cloned(), variable.ty().without_reference()) else {
                continue;
            };
            match ty.scalar() {
                Some(scalar) => {
                    reachable.extend((scalar == Type::Ptr && policy::may_write(ty)).then(|| self.load(&place, scalar)));
                    changed.extend((may_change && !ty.is_const()).then_some((place, scalar)));
                }
                None if !ty.is_const() || ty.declaration().is_some_and(graph::is_closure) => {
                    reachable.push(place.address)
                }
                None => {}
            }
        }
        self.clobber(span, reachable, cause);
        for (place, ty) in changed {
            let value = self.havoc(span, ty, cause);
            self.store(&place, value);
        }
    }

    pub fn clobber(&mut self, span: Span, reachable: Vec<Expr>, cause: &str) {
        self.emit_host(span, HostStmt::Clobber { reachable, cause: cause.into() });
    }

    /// Gives a new object contents that are not known.
    pub fn fill_unknown(&mut self, place: &Place, ty: Ty<'u>, what: &str) {
        if policy::is_opaque(ty) && !ty.is_pod() {
            return;
        }
        let shape = self.unit.shape(ty);
        let leaves = shape.leaves("", MAX_LEAVES + 1);
        if leaves.len() > MAX_LEAVES {
            return self.clobber(place.span, vec![place.address.clone()], what);
        }
        for leaf in leaves {
            let value = self.havoc(place.span, leaf.ty, what);
            self.store(&place.displaced(leaf.offset), value);
        }
    }

    pub(super) fn perhaps(&mut self, span: Span, then: Vec<jaminan::Stmt>, otherwise: Vec<jaminan::Stmt>) {
        let condition = self.havoc(span, Type::Bool, "the way taken by host code that is not modelled");
        self.emit(span, StmtKind::If { condition, then, otherwise });
    }

    /// False if no open block ends there.
    pub(super) fn may_jump(&mut self, span: Span, destination: &Destination) -> bool {
        let (then, found) = self.nested(|this| this.exit(span, destination));
        if found {
            self.perhaps(span, then, Vec::new());
        }
        found
    }

    pub(super) fn may_return(&mut self, span: Span) {
        let (then, ()) = self.nested(|this| this.return_unknown(span));
        self.perhaps(span, then, Vec::new());
    }

    fn return_unknown(&mut self, span: Span) {
        let what = format!("the result of `{}`", self.function.name);
        if let Some(address) = self.result_address.clone() {
            self.fill_unknown(&Place::at(address, span), self.owner.ty().result(), &what);
        }
        let value = self.function.result.map(|ty| self.havoc(span, ty, what));
        self.unwind(0);
        self.emit(span, StmtKind::Return(value));
    }

    /// `new` runs a constructor unseen, if any, and its size does not show.
    pub fn host_new(&mut self, expression: Cursor<'u>) -> Expr {
        let gap = self.unknown(expression);
        self.abandon(expression, &gap);
        if expression.operands().iter().any(|placement| placement.ty().is_pointer()) {
            return self.havoc(gap.span, Type::Ptr, "the result of a placement `new`");
        }
        let bytes = self.havoc(gap.span, Type::U64, "the size of what `new` makes");
        fold::convert(self.allocate(gap.span, bytes), Type::Ptr)
    }
}
