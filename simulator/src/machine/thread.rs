//! The state of one thread.

use super::clock::Time;
use crate::code::{Pc, Place, Reg, Region};
use crate::value::{Taint, UNINITIALIZED, Value};
use jaminan::{FunctionId, Scope, Slot};
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    /// In these two, `pc` is at the instruction that waits.
    AtBarrier(Scope),
    AtMeeting(u32),
    Exited,
    /// It met a gap or a fault. To never run it again is a schedule like any other.
    Stuck,
}

/// A call, or an iteration of a counted loop, by the address that starts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    pub pc: Pc,
    /// `None` for a call, and for the innermost level, which is the instruction itself.
    pub iteration: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub function: FunctionId,
    /// Where its registers, slots and levels start in the thread's.
    pub registers: usize,
    pub slots: usize,
    pub levels: usize,
    /// The nearest call from the user's code.
    pub place: Place,
    pub return_to: Pc,
    pub result: Option<Reg>,
}

/// The thread took a branch on an invented value, and the paths have not met again.
pub(super) struct Guard {
    pub region: Rc<Region>,
    /// The number of callers of the frame that branched.
    pub depth: usize,
    pub taint: Taint,
}

pub(super) struct Local<'p> {
    pub slot: &'p Slot,
    pub start: usize,
    pub size: usize,
}

/// Bytes with their taints.
#[derive(Clone, Default)]
pub(super) struct Bytes {
    pub data: Vec<u8>,
    pub taints: Vec<Taint>,
}

impl Bytes {
    pub fn resize(&mut self, length: usize) {
        self.data.resize(length, 0);
        self.taints.resize(length, UNINITIALIZED);
    }
}

/// One side of an asynchronous copy.
pub(super) struct Flight {
    pub address: u64,
    pub length: usize,
    pub place: Place,
}

/// A thread's latest use of shared or global memory.
#[derive(Clone, Default)]
pub(super) struct Touch {
    pub at: Option<(Pc, Place)>,
    /// The levels around it. They are only copied when the thread's own are about to change.
    pub levels: Vec<Level>,
    pub levels_are_current: bool,
}

pub(super) struct Thread<'p> {
    pub number: usize,
    /// `threadIdx`, `blockIdx`, `blockDim` and `gridDim`.
    pub builtins: [u32; 12],
    pub focus: bool,
    pub state: State,
    pub pc: Pc,
    pub frame: Frame,
    pub callers: Vec<Frame>,
    /// Empty until the thread first runs.
    pub registers: Vec<Value>,
    pub levels: Vec<Level>,
    pub locals: Vec<Local<'p>>,
    pub stack: Bytes,
    /// What a copy has read and is yet to write, and the taint on its length.
    pub buffer: (Bytes, Taint),
    pub open_flights: Vec<Flight>,
    pub committed_flights: VecDeque<Vec<Flight>>,
    pub guard: Option<Guard>,
    /// On all that it does from here on.
    pub taint: Taint,
    pub time: Time,
    pub touch: Touch,
    /// The address and value of its last atomic or volatile read; to see them again is to spin.
    pub last_poll: (u64, u64),
}

impl<'p> Thread<'p> {
    pub fn new(number: usize, builtins: [[u32; 3]; 4], kernel: FunctionId, entry: Pc) -> Thread<'p> {
        Thread {
            number,
            builtins: std::array::from_fn(|i| builtins[i / 3][i % 3]),
            focus: false,
            state: State::Ready,
            pc: entry,
            frame: Frame { function: kernel, registers: 0, slots: 0, levels: 0, place: 0, return_to: 0, result: None },
            callers: Vec::new(),
            registers: Vec::new(),
            levels: Vec::new(),
            locals: Vec::new(),
            stack: Bytes::default(),
            buffer: Default::default(),
            open_flights: Vec::new(),
            committed_flights: VecDeque::new(),
            guard: None,
            taint: 0,
            time: Time::default(),
            touch: Touch::default(),
            last_poll: (0, 0),
        }
    }

    #[inline]
    pub fn get(&self, register: Reg) -> Value {
        self.registers[self.frame.registers + register as usize]
    }

    #[inline]
    pub fn set(&mut self, register: Reg, value: Value) {
        self.registers[self.frame.registers + register as usize] = value;
    }

    #[inline]
    pub fn control_taint(&self) -> Taint {
        self.taint | self.guard.as_ref().map_or(0, |guard| guard.taint)
    }

    pub fn push_slots(&mut self, slots: impl IntoIterator<Item = &'p Slot>) {
        for slot in slots {
            let (start, size) = (self.stack.data.len(), slot.shape.bytes() as usize);
            self.stack.resize(start + size);
            self.locals.push(Local { slot, start, size });
        }
    }

    #[inline]
    pub fn levels_mut(&mut self) -> &mut Vec<Level> {
        if std::mem::take(&mut self.touch.levels_are_current) {
            self.touch.levels.clone_from(&self.levels);
        }
        &mut self.levels
    }

    /// Positions compare in program order; equal ones are one instance of an instruction.
    pub fn position(&self) -> impl Iterator<Item = Level> + '_ {
        self.levels.iter().copied().chain([Level { pc: self.pc, iteration: None }])
    }

    pub fn is_beside(&self, other: &Thread) -> bool {
        self.pc == other.pc && self.levels == other.levels
    }

    pub fn exit(&mut self) {
        self.levels_mut().clear();
        self.state = State::Exited;
        (self.registers, self.stack) = Default::default();
    }

    pub fn resume(&mut self) {
        self.state = State::Ready;
        self.pc += 1;
    }

    pub fn footprint(&self) -> u64 {
        let bytes = 2 * (self.stack.data.capacity() + self.buffer.0.data.capacity());
        (size_of::<Thread>() + self.registers.capacity() * size_of::<Value>() + bytes) as u64
    }
}
