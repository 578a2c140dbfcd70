//! Questions about control flow inside one routine.

use super::{Code, Effects, Instruction, Pc, Reg};
use rustc_hash::FxHashSet;

/// The code whose running hangs on one branch.
#[derive(Debug)]
pub(crate) struct Region {
    /// Where all paths have met again; the routine's end if they only do in the caller.
    pub join: Pc,
    pub assigned: Vec<Reg>,
    pub effects: Effects,
}

impl Code {
    pub fn region(&self, branch: Pc, routine_end: Pc) -> Region {
        let (mut start, mut join) = (branch, branch + 1);
        let mut pc = start;
        while pc < join {
            let target = match self.instructions[pc as usize] {
                Instruction::Jump(target) | Instruction::JumpUnless { target, .. } => target,
                Instruction::Return(_) | Instruction::Halt => routine_end,
                _ => pc,
            };
            join = join.max(target);
            (start, pc) = if target < start { (target, target) } else { (start, pc + 1) };
        }
        let code = &self.instructions[start as usize..join as usize];
        let mut assigned: Vec<Reg> = code.iter().filter_map(|&instruction| self.destination(instruction)).collect();
        assigned.sort_unstable();
        assigned.dedup();
        let mut effects = Effects::default();
        self.effects_at.iter().filter(|(at, _)| (start..join).contains(at)).for_each(|(_, one)| effects.add(one));
        Region { join, assigned, effects }
    }

    /// The instructions that can run from `from` on, taking no backward jump to an address below `floor`.
    pub fn reachable(&self, from: Pc, floor: Pc) -> FxHashSet<Pc> {
        let mut seen = FxHashSet::default();
        let mut pending = vec![from];
        while let Some(pc) = pending.pop() {
            if pc < floor || !seen.insert(pc) {
                continue;
            }
            match self.instructions[pc as usize] {
                Instruction::Jump(target) => pending.push(target),
                Instruction::JumpUnless { target, .. } => pending.extend([target, pc + 1]),
                Instruction::Return(_) | Instruction::Halt => {}
                _ => pending.push(pc + 1),
            }
        }
        seen
    }

    pub fn may_assume_from(&self, from: Pc) -> bool {
        let reachable = self.reachable(from, 0);
        self.effects_at.iter().any(|(pc, effects)| effects.has(Effects::ASSUME) && reachable.contains(pc))
    }

    /// For each address, how many instructions lanes in lock step can run one lane at a time without seeing each other
    /// or parting.
    pub fn strides(&self) -> Vec<u32> {
        use Instruction::*;
        let mut starts = vec![false; self.instructions.len() + 1];
        for (pc, instruction) in self.instructions.iter().enumerate() {
            match *instruction {
                Jump(target) | JumpUnless { target, .. } => (starts[target as usize], starts[pc + 1]) = (true, true),
                Call(_) | Return(_) | Halt => starts[pc + 1] = true,
                Load { .. } | Store { .. } | ReadBytes { .. } | WriteBytes { .. } | Atomic { .. } => starts[pc] = true,
                _ => {}
            }
        }
        let mut strides = vec![1; self.instructions.len()];
        for pc in (1..strides.len()).rev().filter(|&pc| !starts[pc]) {
            strides[pc - 1] = strides[pc] + 1;
        }
        strides
    }
}
