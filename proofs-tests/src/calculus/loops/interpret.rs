//! Runs one thread of a generated loop.

use super::super::{Action, Event, Instance};
use super::{Arguments, Loops};
use jaminan::{Expr, ExprKind, Label, Op, Stmt, StmtKind, Type};
use std::collections::BTreeMap;

const MAX_ITERATIONS: usize = 20;
const MAX_EVENTS: usize = 160;
/// Stands for the one local array.
const LOCAL: char = 't';

pub struct Trace {
    /// Without their iterations.
    pub events: Vec<Event>,
    /// Otherwise it is cut off: in a long loop, or where it breaks the assumption about integers.
    pub is_complete: bool,
    /// An unsigned value went below zero.
    pub wraps: bool,
}

impl Loops {
    pub fn run(&self, arguments: Arguments, tid: usize) -> Trace {
        let function = &self.program.functions[0];
        let start = |var: &jaminan::Var| match arguments.named(&var.name) {
            Some(number) => Value { array: None, bits: number as u64 },
            None => Value { array: var.name.chars().next(), bits: 0 },
        };
        let (vars, trace) =
            (function.vars.iter().map(start).collect(), Trace { events: vec![], is_complete: true, wraps: false });
        let mut thread = Thread { arguments, tid, vars, memory: BTreeMap::new(), trace };
        let is_complete = !matches!(thread.body(&function.body), Err(Stop::CutOff));
        Trace { is_complete, ..thread.trace }
    }
}

/// A number, or an offset into an array.
#[derive(Clone, Copy)]
struct Value {
    array: Option<char>,
    bits: u64,
}

enum Stop {
    Exit(Label),
    Return,
    CutOff,
}

struct Thread {
    arguments: Arguments,
    tid: usize,
    vars: Vec<Value>,
    memory: BTreeMap<(char, i64), u64>,
    trace: Trace,
}

impl Thread {
    fn body(&mut self, body: &[Stmt]) -> Result<(), Stop> {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Stop> {
        match &stmt.kind {
            StmtKind::Assign { to, value } => self.vars[to.index()] = self.value(value)?,
            StmtKind::Load { to, address, .. } => {
                let (array, offset) = self.address(address)?;
                let bits = self.memory.get(&(array, offset)).copied().unwrap_or(self.arguments.initial(array, offset));
                self.vars[to.index()] = Value { array: None, bits };
                self.record(stmt, Action::Read(array), offset, bits)?;
            }
            StmtKind::Store { address, value, .. } => {
                let ((array, offset), bits) = (self.address(address)?, self.value(value)?.bits);
                self.memory.insert((array, offset), bits);
                self.record(stmt, Action::Write(array), offset, bits)?;
            }
            StmtKind::If { condition, then, otherwise } => {
                let holds = self.value(condition)?.bits != 0;
                self.body(if holds { then } else { otherwise })?;
            }
            StmtKind::Block { label, body } => match self.body(body) {
                Err(Stop::Exit(target)) if target == *label => {}
                end => end?,
            },
            StmtKind::Loop { body } => {
                (0..MAX_ITERATIONS).try_for_each(|_| self.body(body))?;
                return Err(Stop::CutOff);
            }
            StmtKind::Exit(label) => return Err(Stop::Exit(*label)),
            StmtKind::Return(_) => return Err(Stop::Return),
            other => unreachable!("{other:?} is never generated"),
        }
        Ok(())
    }

    fn record(&mut self, stmt: &Stmt, action: Action, offset: i64, value: u64) -> Result<(), Stop> {
        if action.array() != Some(LOCAL) {
            self.trace.events.push(Event { instance: Instance::new(stmt.span.line, &[]), action, offset, value });
        }
        if self.trace.events.len() < MAX_EVENTS { Ok(()) } else { Err(Stop::CutOff) }
    }

    fn address(&mut self, pointer: &Expr) -> Result<(char, i64), Stop> {
        self.value(pointer).map(|Value { array, bits }| (array.expect("an address is a pointer"), bits as i64))
    }

    fn value(&mut self, expr: &Expr) -> Result<Value, Stop> {
        let number = |bits| Value { array: None, bits };
        Ok(match &expr.kind {
            ExprKind::Const(bits) => number(*bits),
            ExprKind::Var(var) => self.vars[var.index()],
            ExprKind::Builtin(..) => number(self.tid as u64),
            ExprKind::SlotAddress(_) => Value { array: Some(LOCAL), bits: 0 },
            ExprKind::Offset { base, index, stride } => {
                let (base, index) = (self.value(base)?, self.value(index)?.bits as i64);
                let offset = index.checked_mul(*stride).and_then(|bytes| bytes.checked_add(base.bits as i64));
                Value { bits: offset.ok_or(Stop::CutOff)? as u64, ..base }
            }
            ExprKind::Op(op, operands) => {
                let values = operands.iter().map(|operand| Ok(self.value(operand)?.bits));
                let values = values.collect::<Result<Vec<u64>, Stop>>()?;
                // Only pointers into one array are compared.
                let from = if operands[0].ty == Type::Ptr { Type::I64 } else { operands[0].ty };
                self.check_range(*op, expr.ty, from, &values)?;
                number(op.apply(expr.ty, from, &values).ok_or(Stop::CutOff)?)
            }
            ExprKind::GlobalAddress(_) | ExprKind::FunctionAddress(_) => unreachable!("{expr:?} is never generated"),
        })
    }

    /// Unsigned sums may go below zero and back. No other arithmetic may leave its type, and no two huge numbers are
    /// ordered.
    fn check_range(&mut self, op: Op, ty: Type, from: Type, values: &[u64]) -> Result<(), Stop> {
        let (a, b) = (from.number(values[0]), from.number(values[values.len() - 1]));
        let exact = match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a.saturating_mul(b),
            Op::Shl => a << b,
            Op::Convert if ty.bits() >= 32 => a,
            Op::Lt | Op::Le if a.min(b) > i32::MAX.into() => return Err(Stop::CutOff),
            _ => return Ok(()),
        };
        let may_wrap = op == Op::Convert || !ty.is_signed() && matches!(op, Op::Add | Op::Sub);
        self.trace.wraps |= may_wrap && !ty.holds(exact);
        if may_wrap || ty.holds(exact) && exact <= i32::MAX.into() { Ok(()) } else { Err(Stop::CutOff) }
    }
}
