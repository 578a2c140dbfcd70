//! Expressions and statements.

use crate::{FunctionId, Gap, GlobalId, HostStmt, Label, Op, SlotId, Span, Type, VarId};

/// Threads in a warp.
pub const WARP_SIZE: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// A canonical value (see [`Type`]).
    Const(u64),
    Var(VarId),
    /// Of type `u32`.
    Builtin(Builtin, Axis),
    SlotAddress(SlotId),
    GlobalAddress(GlobalId),
    FunctionAddress(FunctionId),
    /// `base + index * stride` bytes. The index keeps its own integer type; a field is a constant index with stride 1.
    Offset {
        base: Box<Expr>,
        index: Box<Expr>,
        stride: i64,
    },
    Op(Op, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Builtin {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// The threads that an atomic, fence or barrier covers. System scope counts as `Grid`: one launch is checked at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Block,
    Grid,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    /// For an access, the expression that names the memory: `tile[y][x]`.
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Assign {
        to: VarId,
        value: Expr,
    },
    /// Assigns a value that the model does not know. No defect that hangs on it is certain.
    Havoc {
        to: VarId,
        cause: HavocCause,
    },
    /// The slot's lifetime starts again: its contents are uninitialised.
    Declare(SlotId),

    /// Reads a value of the variable's type.
    Load {
        to: VarId,
        address: Expr,
        volatile: bool,
    },
    Store {
        address: Expr,
        value: Expr,
        volatile: bool,
    },
    /// Reads all the bytes, then writes them. `bytes` is a `u64`.
    Copy {
        to: Expr,
        from: Expr,
        bytes: Expr,
    },
    /// The next copy moves a vector, whose address must be a multiple of `bytes`. It has no effect.
    Aligned {
        address: Expr,
        bytes: u64,
    },
    /// `value` is a `u8` and `bytes` a `u64`.
    Fill {
        to: Expr,
        value: Expr,
        bytes: Expr,
    },
    /// Relaxed; stronger orders are written with fences. `to` gets the old value, and its type is that of the access.
    Atomic {
        to: VarId,
        op: AtomicOp,
        address: Expr,
        operands: Vec<Expr>,
        scope: Scope,
    },
    Fence(Scope),
    /// A `Copy` that is in flight until an `AsyncWait` of the same thread covers it.
    AsyncCopy {
        to: Expr,
        from: Expr,
        bytes: Expr,
    },
    /// Closes a group of the thread's asynchronous copies.
    AsyncCommit,
    /// Waits until at most `pending` closed groups, the newest, are in flight.
    AsyncWait {
        pending: Expr,
    },

    /// Waits for the threads of the scope, and orders their memory. With a tally, its variable (an `i32`) gets the
    /// number of threads that arrived with a true condition.
    Barrier {
        scope: Scope,
        tally: Option<(VarId, Expr)>,
    },
    /// Waits for the lanes in `mask` (a `u32`), and orders their memory.
    WarpBarrier {
        mask: Expr,
    },
    /// Waits for the lanes in `mask`, and trades values with them. It orders no memory. With no mask, as before Volta,
    /// the lanes that happen to be there take part.
    Exchange {
        to: VarId,
        kind: ExchangeKind,
        mask: Option<Expr>,
        value: Expr,
    },

    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// What `Exit` leaves. `break`, `continue`, `switch` and a forward `goto` are all written with blocks.
    Block {
        label: Label,
        body: Vec<Stmt>,
    },
    /// Repeats until an `Exit` or `Return` leaves it.
    Loop {
        body: Vec<Stmt>,
    },
    /// Goes on after an enclosing block.
    Exit(Label),
    /// The callee is a `FunctionAddress`, or any pointer for an indirect call.
    Call {
        to: Option<VarId>,
        callee: Expr,
        args: Vec<Expr>,
    },
    Return(Option<Expr>),
    /// Ends the thread, from any depth of calls.
    Halt,

    /// Inputs for which the condition fails are outside the contract. A trap is an assertion of `false`.
    Assume {
        condition: Expr,
        kind: AssumeKind,
    },
    /// An assumption that cannot be expressed, and is left out: no defect is certain then.
    DroppedAssumption,
    /// Unknown behaviour. Variables that it would assign get a `Havoc` after it.
    Gap(Gap),
    /// Only in host functions.
    Host(Box<HostStmt>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HavocCause {
    Uninitialized,
    /// What it stands for, as a noun phrase: "a texture fetch", "the result of `clock`".
    Opaque(String),
    /// The result of the function so named, which has no body and is taken to have no effect.
    Undefined(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AssumeKind {
    /// `__requires`: holds in every thread, before the kernel starts.
    Precondition,
    /// `assert`, `__assume` and their kin.
    Assertion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// No operand, and no write.
    Load,
    Exchange,
    /// The operands are the expected value and the new one.
    CompareExchange,
    /// Stores `op(old, operand)`: one of `Add`, `Sub`, `Min`, `Max`, `And`, `Or` and `Xor`.
    Apply(Op),
    /// Stores `old >= operand ? 0 : old + 1`.
    Increment,
    /// Stores `old == 0 || old > operand ? operand : old - 1`.
    Decrement,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExchangeKind {
    /// The value in the lane given (a `u32` below 32); undefined if that lane takes no part.
    Shuffle { lane: Expr },
    /// The `u32` mask of the lanes whose value, a `bool`, is true.
    Ballot,
    /// The `u32` mask of the lanes whose value equals the caller's.
    Match,
    /// All the lanes' values, folded from the lowest lane with one of the operations of [`AtomicOp::Apply`].
    Reduce(Op),
}

impl Expr {
    /// An integer or `bool` constant, wrapped to its type.
    pub fn int(ty: Type, number: i128) -> Expr {
        Expr { ty, kind: ExprKind::Const(ty.wrap(number as u64)) }
    }

    pub fn var(ty: Type, var: VarId) -> Expr {
        Expr { ty, kind: ExprKind::Var(var) }
    }

    pub fn op(ty: Type, op: Op, operands: Vec<Expr>) -> Expr {
        Expr { ty, kind: ExprKind::Op(op, operands) }
    }

    /// The thread's place in its warp, a `u32`. Threads are dealt into warps by their linear index in the block.
    pub fn lane() -> Expr {
        let builtin = |which, axis| Expr { ty: Type::U32, kind: ExprKind::Builtin(which, axis) };
        let binary = |op, left, right| Expr::op(Type::U32, op, vec![left, right]);
        let rank = [Axis::Y, Axis::X].into_iter().fold(builtin(Builtin::ThreadIdx, Axis::Z), |outer, axis| {
            binary(Op::Add, builtin(Builtin::ThreadIdx, axis), binary(Op::Mul, builtin(Builtin::BlockDim, axis), outer))
        });
        binary(Op::Rem, rank, Expr::int(Type::U32, WARP_SIZE.into()))
    }

    /// Calls `visit` on this expression and on everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Offset { base, index, .. } => [base, index].into_iter().for_each(|inner| inner.walk(visit)),
            ExprKind::Op(_, operands) => operands.iter().for_each(|inner| inner.walk(visit)),
            ExprKind::Const(_)
            | ExprKind::Var(_)
            | ExprKind::Builtin(..)
            | ExprKind::SlotAddress(_)
            | ExprKind::GlobalAddress(_)
            | ExprKind::FunctionAddress(_) => {}
        }
    }
}

/// One list for shared and for mutable references.
macro_rules! operands {
    ($kind:expr, $iter:ident, $of_host:ident) => {{
        use StmtKind::*;
        match $kind {
            Assign { value: only, .. }
            | Load { address: only, .. }
            | Aligned { address: only, .. }
            | AsyncWait { pending: only }
            | WarpBarrier { mask: only }
            | If { condition: only, .. }
            | Assume { condition: only, .. } => vec![only],
            Store { address, value, .. } => vec![address, value],
            Copy { to, from, bytes } | AsyncCopy { to, from, bytes } | Fill { to, value: from, bytes } => {
                vec![to, from, bytes]
            }
            Atomic { address: first, operands: rest, .. } | Call { callee: first, args: rest, .. } => {
                std::iter::once(first).chain(rest).collect()
            }
            Barrier { tally, .. } => tally.$iter().map(|(_, condition)| condition).collect(),
            Exchange { kind: ExchangeKind::Shuffle { lane }, mask, value, .. } => {
                mask.$iter().chain([value, lane]).collect()
            }
            Exchange { mask, value, .. } => mask.$iter().chain([value]).collect(),
            Host(stmt) => stmt.$of_host(),
            Return(value) => value.$iter().collect(),
            Havoc { .. }
            | Declare(_)
            | Fence(_)
            | AsyncCommit
            | Block { .. }
            | Loop { .. }
            | Exit(_)
            | Halt
            | DroppedAssumption
            | Gap(_) => Vec::new(),
        }
    }};
}

impl Stmt {
    /// Calls `visit` on each statement of `body`, nested ones included, in source order.
    pub fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
        for stmt in body {
            visit(stmt);
            match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    Stmt::walk(then, visit);
                    Stmt::walk(otherwise, visit);
                }
                StmtKind::Block { body, .. } | StmtKind::Loop { body } => Stmt::walk(body, visit),
                _ => {}
            }
        }
    }

    /// The expressions of this statement itself, not those of nested statements.
    pub fn operands(&self) -> Vec<&Expr> {
        operands!(&self.kind, iter, operands)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        operands!(&mut self.kind, iter_mut, operands_mut)
    }
}

impl Builtin {
    pub const ALL: [Builtin; 4] = [Builtin::ThreadIdx, Builtin::BlockIdx, Builtin::BlockDim, Builtin::GridDim];

    /// The name in CUDA.
    pub fn name(self) -> &'static str {
        ["threadIdx", "blockIdx", "blockDim", "gridDim"][self as usize]
    }

    /// Such as `blockDim.x`.
    pub fn path(self, axis: Axis) -> String {
        format!("{}.{}", self.name(), axis.name())
    }
}

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}
