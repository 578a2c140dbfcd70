//! The state of one function being lowered, and the primitives that emit its statements.

use super::jump::Target;
use super::printed::Heads;
use super::{Lowered, Lowerer, fold, is_builtin};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::*;
use rustc_hash::FxHashMap;

/// How deep statements and expressions may nest, so that no pass overflows its stack.
const MAX_DEPTH: u32 = 600;

/// An object in memory, as the source names it.
#[derive(Clone, Debug)]
pub struct Place {
    pub address: Expr,
    pub span: Span,
    pub volatile: bool,
    pub bits: Option<BitField>,
}

/// Bits of the unsigned integer at a place's address.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    pub container: Type,
    pub shift: u32,
    pub width: u32,
}

/// An object whose destructor has yet to run.
#[derive(Clone)]
pub struct Cleanup<'u> {
    pub place: Place,
    pub ty: Ty<'u>,
}

pub struct Builder<'l, 'u> {
    pub unit: &'l mut Lowerer<'u>,
    /// The function, or the variable whose initialiser is being lowered.
    pub owner: Cursor<'u>,
    pub function: Function,
    /// The innermost block so far.
    pub statements: Vec<Stmt>,
    /// Variables, parameters and bindings; a reference is the place that it is bound to.
    pub locals: FxHashMap<Cursor<'u>, Place>,
    /// Parameters that point to the function's own copy of an aggregate.
    pub own_copies: Vec<VarId>,
    /// `this`, and the class that it points to.
    pub this: Option<(Expr, Ty<'u>)>,
    /// Where an aggregate result goes.
    pub result_address: Option<Expr>,
    pub cleanups: Vec<Cleanup<'u>>,
    pub targets: Vec<Target>,
    pub heads: Option<Heads<'u>>,
    /// Of the statement being lowered: for code that clang wrote, which has no place of its own.
    pub current_span: Span,
    pub enclosing: super::host::Enclosing<'u>,
    labels: u32,
    depth: u32,
}

impl Place {
    pub fn at(address: Expr, span: Span) -> Place {
        Place { address, span, volatile: false, bits: None }
    }

    pub fn displaced(&self, bytes: u64) -> Place {
        Place { address: fold::displace(self.address.clone(), bytes as i64), ..self.clone() }
    }
}

impl<'l, 'u> Builder<'l, 'u> {
    pub fn new(unit: &'l mut Lowerer<'u>, owner: Cursor<'u>) -> Self {
        let span = unit.span(owner).unwrap_or_default();
        let function = Function {
            name: owner.name(),
            span,
            builtin: is_builtin(owner),
            params: Vec::new(),
            result: None,
            vars: Vec::new(),
            slots: Vec::new(),
            body: Vec::new(),
        };
        Builder {
            unit,
            owner,
            function,
            statements: Vec::new(),
            locals: FxHashMap::default(),
            own_copies: Vec::new(),
            this: None,
            result_address: None,
            cleanups: Vec::new(),
            targets: Vec::new(),
            heads: None,
            current_span: span,
            enclosing: Default::default(),
            labels: 0,
            depth: 0,
        }
    }

    pub fn span(&mut self, cursor: Cursor<'u>) -> Span {
        self.unit.span(cursor).unwrap_or(self.current_span)
    }

    pub fn emit(&mut self, span: Span, kind: StmtKind) {
        match kind {
            StmtKind::Gap(gap) if self.is_host() => self.clobber(span, Vec::new(), &gap.detail),
            kind => self.statements.push(Stmt { span, kind }),
        }
    }

    /// Collects what `lower` emits.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outer = std::mem::take(&mut self.statements);
        let result = lower(self);
        (std::mem::replace(&mut self.statements, outer), result)
    }

    /// Runs one level of a recursion over the tree.
    pub fn deeper<T>(&mut self, cursor: Cursor<'u>, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth == MAX_DEPTH {
            return Err(Gap::new(
                GapKind::TooLarge,
                self.span(cursor),
                format!("code nested over {MAX_DEPTH} levels deep"),
            ));
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    pub fn unsupported(&mut self, cursor: Cursor<'u>, what: impl Into<String>) -> Gap {
        Gap::new(GapKind::Unsupported, self.span(cursor), what)
    }

    /// The gap for a node of a kind or shape that nothing here knows.
    pub fn unknown(&mut self, cursor: Cursor<'u>) -> Gap {
        let what = match cursor.kind() {
            CXCursor_CXXNewExpr => "`new`".into(),
            CXCursor_CXXDeleteExpr => "`delete`".into(),
            CXCursor_CXXThrowExpr | CXCursor_CXXTryStmt => "an exception".into(),
            CXCursor_IndirectGotoStmt => "a computed `goto`".into(),
            _ => format!("a construct that is not modelled (clang's {})", cursor.kind_name()),
        };
        self.unsupported(cursor, what)
    }

    /// Emits the gap that stands for `cursor`, and forgets the scalar locals that it may assign.
    pub fn give_up(&mut self, cursor: Cursor<'u>, gap: Gap) {
        if self.is_host() {
            return self.abandon(cursor, &gap);
        }
        let span = gap.span;
        self.emit(span, StmtKind::Gap(gap));
        let mut named = Vec::new();
        cursor.walk(|inner| {
            named.extend((inner.kind() == CXCursor_DeclRefExpr).then(|| inner.referenced()).flatten());
            let only_reads = inner.kind() == CXCursor_UnexposedExpr
                && inner.wrapped().is_some_and(|operand| operand.kind() == CXCursor_DeclRefExpr);
            !only_reads
        });
        for variable in named.into_iter().filter(|variable| !variable.ty().is_const()) {
            let place =
                self.locals.get(&variable).filter(|place| matches!(place.address.kind, ExprKind::SlotAddress(_)));
            if let (Some(place), Some(ty)) = (place.cloned(), variable.ty().without_reference().scalar()) {
                let value = self.havoc(span, ty, "a value from code that is not modelled");
                self.store(&place, value);
            }
        }
    }

    pub fn scalar_type(&mut self, cursor: Cursor<'u>, ty: Ty<'u>) -> Lowered<Type> {
        ty.scalar().ok_or_else(|| self.unsupported(cursor, format!("a value of type `{}`", ty.name())))
    }

    pub fn bytes(&mut self, cursor: Cursor<'u>, ty: Ty<'u>) -> Lowered<u64> {
        ty.bytes().ok_or_else(|| self.unsupported(cursor, format!("type `{}`, whose size is not known", ty.name())))
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn var(&mut self, name: String, ty: Type) -> VarId {
        self.function.vars.push(Var { name, ty });
        VarId(self.function.vars.len() as u32 - 1)
    }

    pub fn temporary(&mut self, ty: Type) -> VarId {
        self.var(String::new(), ty)
    }

    /// Emits a statement that assigns a new temporary.
    pub fn define(&mut self, span: Span, ty: Type, statement: impl FnOnce(VarId) -> StmtKind) -> Expr {
        let to = self.temporary(ty);
        self.emit(span, statement(to));
        Expr::var(ty, to)
    }

    /// An expression for the same value that is cheap to repeat.
    pub fn pinned(&mut self, span: Span, value: Expr) -> Expr {
        match fold::split(&value).0.kind {
            ExprKind::Op(..) | ExprKind::Offset { .. } => {
                self.define(span, value.ty, |to| StmtKind::Assign { to, value })
            }
            _ => value,
        }
    }

    pub fn havoc(&mut self, span: Span, ty: Type, what: impl Into<String>) -> Expr {
        self.define(span, ty, |to| StmtKind::Havoc { to, cause: HavocCause::Opaque(what.into()) })
    }

    pub fn slot(&mut self, name: String, span: Span, ty: Ty<'u>) -> Place {
        let shape = self.unit.shape(ty);
        self.function.slots.push(Slot { name, span, shape });
        let slot = SlotId(self.function.slots.len() as u32 - 1);
        Place::at(Expr { ty: Type::Ptr, kind: ExprKind::SlotAddress(slot) }, span)
    }

    /// Starts the lifetime of a place that `slot` made.
    pub fn begin_lifetime(&mut self, place: &Place) {
        if let ExprKind::SlotAddress(slot) = place.address.kind {
            self.emit(place.span, StmtKind::Declare(slot));
        }
    }

    pub fn load(&mut self, place: &Place, ty: Type) -> Expr {
        let (address, volatile) = (place.address.clone(), place.volatile);
        let container = place.bits.map_or(ty, |bits| bits.container);
        let loaded = self.define(place.span, container, |to| StmtKind::Load { to, address, volatile });
        place.bits.map_or(loaded.clone(), |bits| bits.extract(loaded, ty))
    }

    /// Returns the value that the place holds afterwards.
    pub fn store(&mut self, place: &Place, value: Expr) -> Expr {
        let (address, volatile) = (place.address.clone(), place.volatile);
        let Some(bits) = place.bits else {
            self.emit(place.span, StmtKind::Store { address, value: value.clone(), volatile });
            return value;
        };
        let old = self.load(&Place { bits: None, ..place.clone() }, bits.container);
        let (ty, new) = (value.ty, bits.insert(old, value));
        self.emit(place.span, StmtKind::Store { address, value: new.clone(), volatile });
        bits.extract(new, ty)
    }

    /// Whether running these changes only temporaries, cannot fail, and reads only the function's own memory.
    pub fn is_harmless(&self, statements: &[Stmt]) -> bool {
        statements.iter().all(|statement| match &statement.kind {
            StmtKind::Load { address, .. } => match fold::split(address) {
                (Expr { kind: ExprKind::SlotAddress(slot), .. }, at) => {
                    (0..self.function.slots[slot.index()].shape.bytes() as i64).contains(&at)
                }
                (Expr { kind: ExprKind::Var(var), .. }, _) => self.own_copies.contains(var),
                _ => false,
            },
            StmtKind::Assign { value, .. } => !fold::may_trap(value),
            _ => false,
        })
    }
}

impl BitField {
    fn extract(self, container: Expr, ty: Type) -> Expr {
        let amount = |bits: u32| Expr::int(Type::U32, bits.into());
        let value = if ty.is_signed() {
            let top = fold::binary(Op::Shl, fold::convert(container, Type::U64), amount(64 - self.shift - self.width));
            fold::binary(Op::Shr, fold::convert(top, Type::I64), amount(64 - self.width))
        } else {
            let low = fold::binary(Op::Shr, container, amount(self.shift));
            fold::binary(Op::And, low, Expr::int(self.container, (1 << self.width) - 1))
        };
        fold::convert(value, ty)
    }

    fn insert(self, container: Expr, value: Expr) -> Expr {
        let ones = (1i128 << self.width) - 1;
        let kept = fold::binary(Op::And, container, Expr::int(self.container, !(ones << self.shift)));
        let low = fold::binary(Op::And, fold::convert(value, self.container), Expr::int(self.container, ones));
        fold::binary(Op::Or, kept, fold::binary(Op::Shl, low, Expr::int(Type::U32, self.shift.into())))
    }
}
