//! Barriers, fences, exchanges in a warp, and the end of a thread.

use super::syntax::Instruction;
use super::{Translated, Translator, binary, convert, not, select, word};
use jaminan::{AssumeKind, ExchangeKind, Expr, Op, Scope, StmtKind, Type};

pub(super) fn scope_named(modifier: &str) -> Option<Scope> {
    match modifier {
        "cta" => Some(Scope::Block),
        "gl" | "gpu" | "sys" => Some(Scope::Grid),
        _ => None,
    }
}

impl Translator<'_> {
    /// Barrier 0 with no count of threads is `__syncthreads`. Any other is for a part of the block.
    pub(super) fn barrier(&mut self, instruction: &Instruction) -> Translated {
        instruction.only(|modifier| ["sync", "aligned", "cta", "warp"].contains(&modifier))?;
        let kind = match &instruction.arguments[..] {
            [mask] if instruction.has("warp") => StmtKind::WarpBarrier { mask: self.read(mask, Type::U32)? },
            [number] if self.constant(number) == Some(0) => StmtKind::Barrier { scope: Scope::Block, tally: None },
            _ => return Err("a named barrier in PTX".into()),
        };
        self.emit(kind);
        Ok(())
    }

    pub(super) fn fence(&mut self, instruction: &Instruction) -> Translated {
        instruction.only(|modifier| ["sc", "acq_rel"].contains(&modifier) || scope_named(modifier).is_some())?;
        let scope = instruction.modifiers.iter().find_map(|modifier| scope_named(modifier));
        self.emit(StmtKind::Fence(scope.ok_or_else(|| instruction.unmodelled())?));
        Ok(())
    }

    /// `shfl.sync.mode.b32 result|in_range, value, operand, bounds, mask`.
    pub(super) fn shuffle(&mut self, instruction: &Instruction) -> Translated {
        let mask = self.member_mask(instruction, 4)?;
        let mut at = |index| self.read(instruction.argument(index)?, Type::U32);
        let (value, operand, bounds) = (at(1)?, at(2)?, at(3)?);
        let own = self.lane();
        let lane = || own.clone();
        let five_bits = |bits| binary(Op::And, bits, word(31));
        let operand = five_bits(operand);
        let segment = five_bits(binary(Op::Shr, bounds.clone(), word(8)));
        let in_segment = |place| {
            let start = binary(Op::And, lane(), segment.clone());
            binary(Op::Or, start, binary(Op::And, place, not(segment.clone())))
        };
        let limit = in_segment(five_bits(bounds));
        let below_limit = |source: Expr| (binary(Op::Le, source.clone(), limit.clone()), source);
        let (in_range, source) = if instruction.has("up") {
            (binary(Op::Le, binary(Op::Add, limit, operand.clone()), lane()), binary(Op::Sub, lane(), operand))
        } else if instruction.has("down") {
            below_limit(binary(Op::Add, lane(), operand))
        } else if instruction.has("bfly") {
            below_limit(binary(Op::Xor, lane(), operand))
        } else if instruction.has("idx") {
            below_limit(in_segment(operand))
        } else {
            return Err(instruction.unmodelled());
        };
        let in_range = self.keep(in_range);
        let kind = ExchangeKind::Shuffle { lane: select(in_range.clone(), source, lane()) };
        let result = self.define(Type::U32, |to| StmtKind::Exchange { to, kind, mask, value });
        let mut results = instruction.argument(0)?.members().iter().zip([result, in_range]);
        results.try_for_each(|(target, value)| self.write(target, value))
    }

    /// `vote.sync.mode result, predicate, mask`, and `activemask result`.
    pub(super) fn vote(&mut self, instruction: &Instruction) -> Translated {
        instruction.only(|modifier| ["sync", "all", "any", "ballot", "pred", "b32"].contains(&modifier))?;
        let mask = self.member_mask(instruction, 2)?;
        let vote = match instruction.opcode.as_str() {
            "vote" => self.read(instruction.argument(1)?, Type::Bool)?,
            _ => Expr::int(Type::Bool, 1),
        };
        let value = if instruction.has("all") { not(vote) } else { vote };
        let ballot = self.define(Type::U32, |to| StmtKind::Exchange { to, kind: ExchangeKind::Ballot, mask, value });
        let result = match (instruction.has("all"), instruction.has("any")) {
            (true, _) => binary(Op::Eq, ballot, word(0)),
            (_, true) => convert(ballot, Type::Bool),
            _ => ballot,
        };
        self.write(instruction.argument(0)?, result)
    }

    fn member_mask(&mut self, instruction: &Instruction, index: usize) -> Translated<Option<Expr>> {
        instruction.has("sync").then(|| self.read(instruction.argument(index)?, Type::U32)).transpose()
    }

    pub(super) fn stop(&mut self, instruction: &Instruction) -> Translated {
        self.emit(match instruction.opcode.as_str() {
            "trap" => StmtKind::Assume { condition: Expr::int(Type::Bool, 0), kind: AssumeKind::Assertion },
            _ => StmtKind::Halt,
        });
        Ok(())
    }
}
