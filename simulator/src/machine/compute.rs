//! The inner loop: instructions that touch nothing but registers.

use crate::code::{Instruction, Pc, Regs};
use crate::value::{OVERFLOW, UNDEFINED, Value, pointer};
use jaminan::{Op, Type};

/// The operands of the latest comparisons.
#[derive(Default)]
pub(super) struct Comparisons {
    ring: [(u64, u64); 16],
    count: usize,
}

impl Comparisons {
    #[inline]
    fn note(&mut self, a: u64, b: u64) {
        self.ring[self.count % self.ring.len()] = (a, b);
        self.count += 1;
    }

    pub fn newest_first(&self) -> Vec<(u64, u64)> {
        (0..self.count).rev().take(self.ring.len()).map(|index| self.ring[index % self.ring.len()]).collect()
    }
}

pub(super) struct Core<'a> {
    pub registers: &'a mut [Value],
    pub builtins: &'a [u32; 12],
    pub comparisons: &'a mut Comparisons,
}

impl Core<'_> {
    /// Runs until the fuel is spent, `code` ends, or an instruction needs more than registers, as does a branch on an
    /// invented value. Returns the next address.
    #[inline]
    pub fn run(&mut self, code: &[Instruction], mut pc: Pc, fuel: &mut u64) -> Pc {
        use Instruction::*;
        let mut left = *fuel;
        while let Some(instruction) = code.get(pc as usize).filter(|_| left > 0) {
            let mut next = pc + 1;
            match *instruction {
                Move { to, from } => self.binary(Regs(to, from, from), |a, _| a),
                Wrap { to, from, ty } => self.binary(Regs(to, from, from), |a, _| ty.wrap(a)),
                ToPointer { to, from } => self.binary(Regs(to, from, from), |a, _| pointer::from_integer(a)),
                NotBool { to, from } => self.binary(Regs(to, from, from), |a, _| a ^ 1),
                AddI32(regs) => self.signed(regs, i32::overflowing_add),
                SubI32(regs) => self.signed(regs, i32::overflowing_sub),
                MulI32(regs) => self.signed(regs, i32::overflowing_mul),
                AddU32(regs) => self.binary(regs, |a, b| (a as u32).wrapping_add(b as u32).into()),
                SubU32(regs) => self.binary(regs, |a, b| (a as u32).wrapping_sub(b as u32).into()),
                MulU32(regs) => self.binary(regs, |a, b| (a as u32).wrapping_mul(b as u32).into()),
                Add64(regs) => self.binary(regs, u64::wrapping_add),
                Mul64(regs) => self.binary(regs, u64::wrapping_mul),
                AddF32(regs) => self.float(regs, |a, b| a + b),
                SubF32(regs) => self.float(regs, |a, b| a - b),
                MulF32(regs) => self.float(regs, |a, b| a * b),
                And(regs) => self.binary(regs, |a, b| a & b),
                Or(regs) => self.binary(regs, |a, b| a | b),
                Xor(regs) => self.binary(regs, |a, b| a ^ b),
                AndBool(regs) => self.logical(regs, 0),
                OrBool(regs) => self.logical(regs, 1),
                Equal(regs) => self.compare(regs, |a, b| a == b),
                NotEqual(regs) => self.compare(regs, |a, b| a != b),
                Less(regs) => self.compare(regs, |a, b| a < b),
                LessOrEqual(regs) => self.compare(regs, |a, b| a <= b),
                Select { regs: Regs(to, a, b), condition } => {
                    let condition = self.get(condition);
                    let chosen = self.get(if condition.bits != 0 { a } else { b });
                    self.registers[to as usize] = Value { taint: chosen.taint | condition.taint, ..chosen };
                }
                Offset { regs, stride } => self.offset(regs, self.get(stride).bits),
                Apply { regs, third, op, result, operand } => self.apply(regs, third, op, result, operand),
                Builtin { to, which } => {
                    self.registers[to as usize] = Value::exact(self.builtins[which as usize].into())
                }
                Jump(target) => next = target,
                JumpUnless { condition, target } => match self.get(condition) {
                    Value { taint: 1.., .. } => break,
                    Value { bits: 0, .. } => next = target,
                    _ => {}
                },
                _ => break,
            }
            (pc, left) = (next, left - 1);
        }
        *fuel = left;
        pc
    }

    #[inline(always)]
    fn get(&self, register: u32) -> Value {
        self.registers[register as usize]
    }

    #[inline(always)]
    fn binary(&mut self, Regs(to, a, b): Regs, op: impl Fn(u64, u64) -> u64) {
        let (a, b) = (self.get(a), self.get(b));
        self.registers[to as usize] = Value { bits: op(a.bits, b.bits), taint: a.taint | b.taint };
    }

    #[inline(always)]
    fn signed(&mut self, Regs(to, a, b): Regs, op: impl Fn(i32, i32) -> (i32, bool)) {
        let (a, b) = (self.get(a), self.get(b));
        let (number, overflowed) = op(a.bits as i32, b.bits as i32);
        let taint = a.taint | b.taint | if overflowed { OVERFLOW } else { 0 };
        self.registers[to as usize] = Value { bits: number as u64, taint };
    }

    #[inline(always)]
    fn float(&mut self, regs: Regs, op: impl Fn(f32, f32) -> f32) {
        self.binary(regs, |a, b| op(f32::from_bits(a as u32), f32::from_bits(b as u32)).to_bits().into());
    }

    /// One exact operand that is `decisive` makes the result exact.
    #[inline(always)]
    fn logical(&mut self, Regs(to, a, b): Regs, decisive: u64) {
        let (a, b) = (self.get(a), self.get(b));
        let decided = (a.bits == decisive && a.taint == 0) || (b.bits == decisive && b.taint == 0);
        let bits = if a.bits == decisive { decisive } else { b.bits };
        self.registers[to as usize] = Value { bits, taint: if decided { 0 } else { a.taint | b.taint } };
    }

    #[inline(always)]
    fn compare(&mut self, regs: Regs, op: impl Fn(i64, i64) -> bool) {
        self.comparisons.note(self.get(regs.1).bits, self.get(regs.2).bits);
        self.binary(regs, |a, b| op(a as i64, b as i64).into());
    }

    #[inline(always)]
    fn offset(&mut self, Regs(to, base, index): Regs, stride: u64) {
        let (base, index) = (self.get(base), self.get(index));
        let (bytes, wrapped) = (index.bits as i64).overflowing_mul(stride as i64);
        let bits = base.bits.wrapping_add_signed(bytes);
        let astray = wrapped || pointer::region(bits) != pointer::region(base.bits);
        self.registers[to as usize] =
            Value { bits, taint: base.taint | index.taint | if astray { OVERFLOW } else { 0 } };
    }

    #[inline(never)]
    fn apply(&mut self, Regs(to, a, b): Regs, c: u32, op: Op, result: Type, operand: Type) {
        let [a, b, c] = [a, b, c].map(|register| self.get(register));
        if matches!(op, Op::Eq | Op::Ne | Op::Lt | Op::Le) {
            self.comparisons.note(a.bits, b.bits);
        }
        let taint = a.taint | b.taint | c.taint;
        self.registers[to as usize] = match op.apply(result, operand, &[a.bits, b.bits, c.bits]) {
            Some(bits) => Value { bits, taint },
            None => Value { bits: 0, taint: taint | UNDEFINED },
        };
    }
}
