//! The functions of `faial/intrinsics.h`, each of which is one node of the IR.

use super::builder::{Builder, Place};
use super::call::Call;
use super::{Lowered, fold};
use crate::clang::Cursor;
use clang_sys::*;
use jaminan::{AssumeKind, AtomicOp, ExchangeKind, Expr, Gap, GapKind, HavocCause, MathFn, Op, Scope, StmtKind, Type};
use rustc_hash::FxHashSet;

/// In the order of `enum __faial_op`.
const ATOMIC_OPS: [AtomicOp; 10] = [
    AtomicOp::Apply(Op::Add),
    AtomicOp::Apply(Op::Sub),
    AtomicOp::Apply(Op::Min),
    AtomicOp::Apply(Op::Max),
    AtomicOp::Apply(Op::And),
    AtomicOp::Apply(Op::Or),
    AtomicOp::Apply(Op::Xor),
    AtomicOp::Exchange,
    AtomicOp::Increment,
    AtomicOp::Decrement,
];

fn chosen<T: Copy>(choices: &[T], constant: &Expr) -> Option<T> {
    choices.get(usize::try_from(fold::constant(constant)?).ok()?).copied()
}

fn scope(constant: &Expr) -> Option<Scope> {
    chosen(&[Scope::Block, Scope::Grid], constant)
}

fn pure_operation(name: &str) -> Option<Op> {
    Some(match name {
        "minimum" => Op::Min,
        "maximum" => Op::Max,
        "mul_high" => Op::MulHigh,
        "popcount" => Op::Popcount,
        "leading_zeros" => Op::LeadingZeros,
        "trailing_zeros" => Op::TrailingZeros,
        "reverse_bits" => Op::ReverseBits,
        "reinterpret" => Op::Reinterpret,
        _ => return None,
    })
}

/// An intrinsic with no result.
fn action(name: &str, args: &[Expr]) -> Option<StmtKind> {
    Some(match (name, args.to_vec().as_slice()) {
        ("barrier", [covers]) => StmtKind::Barrier { scope: scope(covers)?, tally: None },
        ("warp_barrier", [mask]) => StmtKind::WarpBarrier { mask: mask.clone() },
        ("fence", [covers]) => StmtKind::Fence(scope(covers)?),
        ("copy", [to, from, bytes]) => StmtKind::Copy { to: to.clone(), from: from.clone(), bytes: bytes.clone() },
        ("fill", [to, value, bytes]) => StmtKind::Fill { to: to.clone(), value: value.clone(), bytes: bytes.clone() },
        ("async_copy", [to, from, bytes]) => {
            StmtKind::AsyncCopy { to: to.clone(), from: from.clone(), bytes: bytes.clone() }
        }
        ("aligned", [address, bytes]) => {
            StmtKind::Aligned { address: address.clone(), bytes: fold::constant(bytes)?.try_into().ok()? }
        }
        ("async_commit", []) => StmtKind::AsyncCommit,
        ("async_wait", [pending]) => StmtKind::AsyncWait { pending: pending.clone() },
        ("halt", []) => StmtKind::Halt,
        _ => return None,
    })
}

/// An intrinsic that assigns its result to `to`.
fn query(name: &str, to: jaminan::VarId, args: &[Expr]) -> Option<StmtKind> {
    let exchange = |kind, mask: Option<&Expr>, value: &Expr| StmtKind::Exchange {
        to,
        kind,
        mask: mask.cloned(),
        value: value.clone(),
    };
    let atomic = |op, covers, address: &Expr, operands: &[Expr]| {
        Some(StmtKind::Atomic { to, op, address: address.clone(), operands: operands.to_vec(), scope: scope(covers)? })
    };
    Some(match (name, args) {
        ("barrier_count", [condition]) => {
            StmtKind::Barrier { scope: Scope::Block, tally: Some((to, condition.clone())) }
        }
        ("shuffle", [mask, value, lane]) => exchange(ExchangeKind::Shuffle { lane: lane.clone() }, Some(mask), value),
        ("shuffle_active", [value, lane]) => exchange(ExchangeKind::Shuffle { lane: lane.clone() }, None, value),
        ("ballot", [mask, value]) => exchange(ExchangeKind::Ballot, Some(mask), value),
        ("ballot_active", [value]) => exchange(ExchangeKind::Ballot, None, value),
        ("match", [mask, value]) => exchange(ExchangeKind::Match, Some(mask), value),
        ("reduce", [op, mask, value]) => match chosen(&ATOMIC_OPS, op)? {
            AtomicOp::Apply(op) => exchange(ExchangeKind::Reduce(op), Some(mask), value),
            _ => return None,
        },
        ("atomic", [op, covers, address, operands @ ..]) => {
            atomic(chosen(&ATOMIC_OPS, op)?, covers, address, operands)?
        }
        ("atomic_cas", [covers, address, operands @ ..]) => {
            atomic(AtomicOp::CompareExchange, covers, address, operands)?
        }
        ("atomic_load", [covers, address]) => atomic(AtomicOp::Load, covers, address, &[])?,
        _ => return None,
    })
}

impl<'u> Builder<'_, 'u> {
    /// `name` is what follows `__faial_`.
    pub fn intrinsic(
        &mut self,
        name: &str,
        call: &Call<'u>,
        function: Cursor<'u>,
        into: Option<&Place>,
    ) -> Lowered<Option<Expr>> {
        let (at, span) = (call.expression, self.span(call.expression));
        match (name, &call.arguments[..]) {
            ("requires", &[condition]) => return self.assume(at, condition, AssumeKind::Precondition).map(|()| None),
            ("assert", &[condition]) => return self.assume(at, condition, AssumeKind::Assertion).map(|()| None),
            ("inexpressible", []) => {
                return self.unknown_result(at, into, HavocCause::Opaque("an annotation's value".into()));
            }
            ("havoc", &[what]) => {
                let what = self.text(what)?;
                return self.unknown_result(at, into, HavocCause::Opaque(what));
            }
            ("gap", &[what]) => return Err(Gap::new(GapKind::Unsupported, span, self.text(what)?)),
            ("math", &[name, ref operands @ ..]) => {
                let function = MathFn::named(&self.text(name)?).ok_or_else(|| self.unknown(at))?;
                return self.math(at, function, operands).map(Some);
            }
            _ => {}
        }
        let args = self.arguments(Some(function), function.ty(), &call.arguments)?;
        let (kind, result) = match (at.ty().scalar(), pure_operation(name)) {
            (Some(ty), Some(op)) if args.len() == op.arity() && args[0].ty.bytes() == ty.bytes() => {
                return Ok(Some(fold::op(ty, op, args)));
            }
            (Some(ty), _) => {
                let to = self.temporary(ty);
                (query(name, to, &args), Some(Expr::var(ty, to)))
            }
            (None, _) => (action(name, &args), None),
        };
        let kind = kind.ok_or_else(|| self.unsupported(at, format!("`{}` with these arguments", function.name())))?;
        self.emit(span, kind);
        Ok(result)
    }

    pub fn math(&mut self, call: Cursor<'u>, function: MathFn, operands: &[Cursor<'u>]) -> Lowered<Expr> {
        let ty = call.ty().scalar().filter(|ty| ty.is_float() && operands.len() == function.arity());
        let ty = ty.ok_or_else(|| self.unknown(call))?;
        let operands = operands.iter().map(|&operand| self.value_as(operand, ty)).collect::<Lowered<_>>()?;
        Ok(fold::op(ty, Op::Math(function), operands))
    }

    pub fn assume(&mut self, call: Cursor<'u>, condition: Cursor<'u>, kind: AssumeKind) -> Lowered<()> {
        let span = self.span(call);
        if is_inexpressible(condition, &mut FxHashSet::default()) {
            self.emit(span, StmtKind::DroppedAssumption);
            return Ok(());
        }
        let condition = self.value_as(condition, Type::Bool)?;
        if fold::constant(&condition) != Some(1) {
            self.emit(span, StmtKind::Assume { condition, kind });
        }
        Ok(())
    }

    fn text(&mut self, literal: Cursor<'u>) -> Lowered<String> {
        Ok(String::from_utf8_lossy(&self.string_bytes(literal.unwrapped())?).into())
    }
}

fn is_inexpressible<'u>(code: Cursor<'u>, seen: &mut FxHashSet<Cursor<'u>>) -> bool {
    let names = code.descendants_that(|inner| inner.kind() == CXCursor_DeclRefExpr);
    names.into_iter().filter_map(Cursor::referenced).filter(|named| named.is_function()).any(|callee| {
        callee.name() == "__faial_inexpressible"
            || callee
                .definition()
                .is_some_and(|definition| seen.insert(definition) && is_inexpressible(definition, seen))
    })
}
