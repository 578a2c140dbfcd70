//! Inline PTX to IR statements. A template is translated whole or not at all: one instruction, modifier or operand that
//! is not known here makes the statement a gap.

mod arithmetic;
mod memory;
mod registers;
mod sync;
mod syntax;

use jaminan::{Expr, HavocCause, Op, Span, Stmt, StmtKind, Type, VarId};
use std::collections::HashMap;
use syntax::{Instruction, Item};

/// What `%0`, `%1` and so on stand for.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A variable that the template may read and write.
    Output(VarId, Type),
    /// A value that the template's writes to outputs do not change.
    Input(Expr),
}

/// Why a template is not modelled, as a noun phrase: "the PTX instruction `bra`".
type Unmodelled = String;
type Translated<T = ()> = Result<T, Unmodelled>;

/// The statements of one `asm`, all placed at `span`. `fresh` makes a variable of the enclosing function.
pub fn translate(
    template: &str,
    operands: &[Operand],
    span: Span,
    fresh: &mut dyn FnMut(Type) -> VarId,
) -> Translated<Vec<Stmt>> {
    let mut translator = Translator { operands, span, fresh, scopes: vec![HashMap::new()], body: Vec::new() };
    for item in syntax::parse(template)? {
        translator.item(item)?;
    }
    Ok(translator.body)
}

struct Translator<'a> {
    operands: &'a [Operand],
    span: Span,
    fresh: &'a mut dyn FnMut(Type) -> VarId,
    /// The registers that the template declares, innermost braces last.
    scopes: Vec<HashMap<String, (VarId, Type)>>,
    body: Vec<Stmt>,
}

impl Translator<'_> {
    fn item(&mut self, item: Item) -> Translated {
        match item {
            Item::Open => self.scopes.push(HashMap::new()),
            Item::Close => drop(self.scopes.pop()),
            Item::Register { name, ty } => {
                let to = (self.fresh)(ty);
                self.emit(StmtKind::Havoc { to, cause: HavocCause::Uninitialized });
                self.scopes.last_mut().ok_or("PTX that closes a brace of another statement")?.insert(name, (to, ty));
            }
            Item::Instruction(None, instruction) => self.instruction(&instruction)?,
            Item::Instruction(Some(guard), instruction) => {
                let condition = self.read(&guard, Type::Bool)?;
                self.when(condition, |this| this.instruction(&instruction))?;
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Translated {
        match instruction.opcode.as_str() {
            "ld" | "ldu" => self.load(instruction),
            "st" => self.store(instruction),
            "atom" | "red" => self.atomic(instruction),
            "ldmatrix" | "stmatrix" => self.matrix_rows(instruction),
            "cp" => self.async_copy(instruction),
            "bar" | "barrier" => self.barrier(instruction),
            "membar" | "fence" => self.fence(instruction),
            "shfl" => self.shuffle(instruction),
            "vote" | "activemask" => self.vote(instruction),
            "trap" | "exit" => self.stop(instruction),
            // Hints, and the order between kernels.
            "prefetch" | "prefetchu" | "nanosleep" | "pmevent" | "griddepcontrol" => Ok(()),
            _ => self.compute(instruction),
        }
    }

    fn emit(&mut self, kind: StmtKind) {
        self.body.push(Stmt { span: self.span, kind });
    }

    /// Puts what `emit` produces under a condition.
    fn when(&mut self, condition: Expr, emit: impl FnOnce(&mut Self) -> Translated) -> Translated {
        let start = self.body.len();
        emit(self)?;
        let then = self.body.split_off(start);
        self.emit(StmtKind::If { condition, then, otherwise: Vec::new() });
        Ok(())
    }

    /// Emits a statement that assigns a new variable, and gives that variable.
    fn define(&mut self, ty: Type, statement: impl FnOnce(VarId) -> StmtKind) -> Expr {
        let to = (self.fresh)(ty);
        self.emit(statement(to));
        Expr::var(ty, to)
    }

    /// The value as it is now, whatever is assigned later.
    fn keep(&mut self, value: Expr) -> Expr {
        self.define(value.ty, |to| StmtKind::Assign { to, value })
    }

    fn unknown(&mut self, ty: Type, name: &str) -> Expr {
        let cause = HavocCause::Opaque(format!("the result of `{name}` in PTX"));
        self.define(ty, |to| StmtKind::Havoc { to, cause })
    }
}

fn binary(op: Op, left: Expr, right: Expr) -> Expr {
    let ty = if matches!(op, Op::Eq | Op::Ne | Op::Lt | Op::Le) { Type::Bool } else { left.ty };
    Expr::op(ty, op, vec![left, right])
}

fn not(value: Expr) -> Expr {
    Expr::op(value.ty, Op::Not, vec![value])
}

fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::op(then.ty, Op::Select, vec![condition, then, otherwise])
}

fn convert(value: Expr, ty: Type) -> Expr {
    if value.ty == ty { value } else { Expr::op(ty, Op::Convert, vec![value]) }
}

fn word(number: u32) -> Expr {
    Expr::int(Type::U32, number.into())
}
