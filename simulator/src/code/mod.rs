//! The flat register bytecode that a kernel is compiled to.
//!
//! Code keeps the order of the source and the only backward jumps end loops, so a lower address is earlier in the
//! program. Lock step, barrier matching and the tracking of invented branches all lean on that.

mod compile;
mod effects;
mod flow;
mod layout;

pub(crate) use compile::compile;
pub(crate) use effects::{Effects, Root};
pub(crate) use flow::Region;
pub(crate) use layout::Layout;

use crate::value::{Taint, Value};
use jaminan::{AtomicOp, FunctionId, Gap, Op, Scope, Span, Type};

/// A register of the current frame: the function's variables, then its constants, then temporaries.
pub(crate) type Reg = u32;
/// An index into [`Code::instructions`].
pub(crate) type Pc = u32;
/// An index into [`Code::spans`].
pub(crate) type Place = u32;

/// The place of code in a built-in function: that of the nearest call from the user's code.
pub(crate) const CALLERS_PLACE: Place = Place::MAX;

/// A destination and two operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Regs(pub Reg, pub Reg, pub Reg);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction {
    Move {
        to: Reg,
        from: Reg,
    },
    /// Conversion between integers.
    Wrap {
        to: Reg,
        from: Reg,
        ty: Type,
    },
    ToPointer {
        to: Reg,
        from: Reg,
    },
    AddI32(Regs),
    SubI32(Regs),
    MulI32(Regs),
    AddU32(Regs),
    SubU32(Regs),
    MulU32(Regs),
    Add64(Regs),
    Mul64(Regs),
    AddF32(Regs),
    SubF32(Regs),
    MulF32(Regs),
    And(Regs),
    Or(Regs),
    Xor(Regs),
    AndBool(Regs),
    OrBool(Regs),
    NotBool {
        to: Reg,
        from: Reg,
    },
    Equal(Regs),
    NotEqual(Regs),
    /// For all integers but `u64`: their canonical forms compare as `i64`.
    Less(Regs),
    LessOrEqual(Regs),
    Select {
        regs: Regs,
        condition: Reg,
    },
    Offset {
        regs: Regs,
        stride: Reg,
    },
    /// Any operation that has no instruction of its own.
    Apply {
        regs: Regs,
        third: Reg,
        op: Op,
        result: Type,
        operand: Type,
    },
    /// `which` counts through the axes of each of [`jaminan::Builtin::ALL`].
    Builtin {
        to: Reg,
        which: u8,
    },
    Jump(Pc),
    JumpUnless {
        condition: Reg,
        target: Pc,
    },

    SlotAddress {
        to: Reg,
        slot: u32,
    },
    Havoc {
        to: Reg,
        ty: Type,
        taint: Taint,
    },
    Declare(u32),
    Load {
        to: Reg,
        address: Reg,
        ty: Type,
        volatile: bool,
    },
    Store {
        address: Reg,
        value: Reg,
        ty: Type,
        volatile: bool,
    },
    /// Reads into the thread's buffer. A copy is two instructions so that lanes in lock step all read first.
    ReadBytes {
        address: Reg,
        bytes: Reg,
        asynchronous: bool,
    },
    RepeatByte {
        value: Reg,
        bytes: Reg,
    },
    WriteBytes {
        address: Reg,
        asynchronous: bool,
    },
    /// The registers are the result and the operands.
    Atomic {
        regs: Regs,
        address: Reg,
        op: AtomicOp,
        ty: Type,
        scope: Scope,
    },
    Aligned {
        address: Reg,
        bytes: u32,
    },
    Fence(Scope),
    AsyncCommit,
    AsyncWait(Reg),
    /// `tally` is the result and the condition.
    Barrier {
        scope: Scope,
        tally: Option<(Reg, Reg)>,
    },
    /// An index into [`Code::meetings`].
    Meet(u32),
    /// Only loops that hold a barrier or an exchange count their iterations.
    EnterLoop,
    NextIteration,
    LeaveLoops(u32),
    /// An index into [`Code::calls`].
    Call(u32),
    Return(Option<Reg>),
    Halt,
    Assume(Reg),
    DroppedAssumption,
    /// An index into [`Code::gaps`].
    Gap(u32),
}

/// A warp barrier or an exchange.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Meeting {
    pub mask: Option<Reg>,
    pub trade: Option<Trade>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trade {
    pub to: Reg,
    pub value: Reg,
    pub ty: Type,
    pub kind: TradeKind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TradeKind {
    Shuffle { lane: Reg },
    Ballot,
    Match,
    Reduce(Op),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub to: Option<Reg>,
    pub callee: Reg,
    pub args: Vec<Reg>,
}

#[derive(Debug)]
pub(crate) struct Routine {
    pub entry: Pc,
    pub end: Pc,
    /// A new frame, constants in place.
    pub registers: Vec<Value>,
}

#[derive(Debug)]
pub(crate) struct Code {
    pub kernel: FunctionId,
    pub instructions: Vec<Instruction>,
    /// For each instruction.
    pub places: Vec<Place>,
    pub spans: Vec<Span>,
    /// By function; `None` for those that the kernel cannot reach.
    pub routines: Vec<Option<Routine>>,
    pub calls: Vec<Call>,
    pub meetings: Vec<Meeting>,
    pub gaps: Vec<Gap>,
    /// What instructions do besides setting a register, by address; most are not listed.
    pub effects_at: Vec<(Pc, Effects)>,
    /// Of the whole kernel.
    pub effects: Effects,
    pub layout: Layout,
}

impl Code {
    /// The register that an instruction sets.
    pub fn destination(&self, instruction: Instruction) -> Option<Reg> {
        use Instruction::*;
        match instruction {
            Move { to, .. }
            | Wrap { to, .. }
            | ToPointer { to, .. }
            | NotBool { to, .. }
            | Builtin { to, .. }
            | SlotAddress { to, .. }
            | Havoc { to, .. }
            | Load { to, .. } => Some(to),
            AddI32(regs) | SubI32(regs) | MulI32(regs) | AddU32(regs) | SubU32(regs) | MulU32(regs) => Some(regs.0),
            Add64(regs) | Mul64(regs) | AddF32(regs) | SubF32(regs) | MulF32(regs) => Some(regs.0),
            And(regs) | Or(regs) | Xor(regs) | AndBool(regs) | OrBool(regs) => Some(regs.0),
            Equal(regs) | NotEqual(regs) | Less(regs) | LessOrEqual(regs) => Some(regs.0),
            Select { regs, .. } | Offset { regs, .. } | Apply { regs, .. } | Atomic { regs, .. } => Some(regs.0),
            Barrier { tally, .. } => tally.map(|(to, _)| to),
            Meet(index) => self.meetings[index as usize].trade.map(|trade| trade.to),
            Call(index) => self.calls[index as usize].to,
            Jump(_) | JumpUnless { .. } | EnterLoop | NextIteration | LeaveLoops(_) | Return(_) | Halt => None,
            Declare(_) | Store { .. } | ReadBytes { .. } | RepeatByte { .. } | WriteBytes { .. } => None,
            Aligned { .. } | Fence(_) | AsyncCommit | AsyncWait(_) | Assume(_) | DroppedAssumption | Gap(_) => None,
        }
    }
}
