//! Instructions that touch only registers. The common forms are exact; the others give unknown results.

use super::syntax::{Argument, Instruction, scalar_type};
use super::{Translated, Translator, binary, convert, not, select, word};
use jaminan::{Expr, MathFn, Op, Type};

/// Opcodes that write their first argument, and have no other effect on the IR's state.
const REGISTER_ONLY: &str = "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt cvta div \
    dp2a dp4a ex2 fma fns isspacep lg2 lop3 mad mad24 madc max min mma mov movmatrix mul mul24 neg not or popc prmt rcp \
    rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub subc szext tanh testp xor vabsdiff vabsdiff2 vabsdiff4 \
    vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4";

impl Translator<'_> {
    pub(super) fn compute(&mut self, instruction: &Instruction) -> Translated {
        if !REGISTER_ONLY.split(' ').any(|known| known == instruction.opcode) {
            return Err(instruction.unmodelled());
        }
        let target = instruction.argument(0)?;
        if let Some(whole) = packed_type(instruction) {
            return self.repack(target, instruction.argument(1)?, whole);
        }
        match self.exact(instruction)? {
            Some(value) if !matches!(target, Argument::List(_)) => self.write(target, value),
            _ => self.forget(target, &instruction.opcode),
        }
    }

    fn exact(&mut self, instruction: &Instruction) -> Translated<Option<Expr>> {
        let Some((suffix, modifiers)) = instruction.modifiers.split_last() else { return Ok(None) };
        let Some(ty) = scalar_type(suffix) else { return Ok(None) };
        let modifiers: Vec<&str> = modifiers.iter().map(String::as_str).filter(|&modifier| modifier != "rn").collect();
        let wide = Type::integer(ty.bytes() * 2, ty.is_signed()).unwrap_or(ty);
        let mut at = |index, ty| self.read(instruction.argument(index)?, ty);
        let opcode = instruction.opcode.as_str();
        if let Some(op) = operation(opcode, &modifiers, ty).filter(|op| op.arity() + 1 == instruction.arguments.len()) {
            let operands = (1..=op.arity()).map(|index| at(index, ty)).collect::<Translated<_>>()?;
            return Ok(Some(Expr::op(ty, op, operands)));
        }
        Ok(Some(match (opcode, &modifiers[..]) {
            ("mov", [])
            | ("cvta", ["to", "global" | "shared" | "shared::cta"] | ["global" | "shared" | "shared::cta"]) => {
                at(1, ty)?
            }
            ("shl", []) => binary(Op::Shl, at(1, ty)?, at(2, Type::U32)?),
            ("shr", []) => binary(Op::Shr, at(1, ty)?, at(2, Type::U32)?),
            ("selp", []) => select(at(3, Type::Bool)?, at(1, ty)?, at(2, ty)?),
            ("mad", ["lo"]) => binary(Op::Add, binary(Op::Mul, at(1, ty)?, at(2, ty)?), at(3, ty)?),
            ("mul" | "mad", ["wide"]) => {
                let product = binary(Op::Mul, convert(at(1, ty)?, wide), convert(at(2, ty)?, wide));
                if opcode == "mul" { product } else { binary(Op::Add, product, at(3, wide)?) }
            }
            ("bfe", []) if !ty.is_signed() => {
                let [start, length] = [at(2, Type::U32)?, at(3, Type::U32)?].map(|n| binary(Op::And, n, word(0xff)));
                binary(Op::And, binary(Op::Shr, at(1, ty)?, start), not(binary(Op::Shl, Expr::int(ty, -1), length)))
            }
            ("setp", [relation]) => return Ok(compare(relation, at(1, ty)?, at(2, ty)?)),
            ("cvt", [to]) => match scalar_type(to) {
                Some(to) if ty.is_integer() || (to.is_float() && to != ty) => convert(at(1, ty)?, to),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    /// `mov.b64 {low, high}, whole` and its inverse.
    fn repack(&mut self, target: &Argument, source: &Argument, whole: Type) -> Translated {
        let count = target.members().len().max(source.members().len());
        let part = Type::integer(whole.bytes() / count as u64, false).ok_or("PTX that packs parts of no known size")?;
        let shift = |index: usize| word(index as u32 * part.bits());
        if let Argument::List(members) = source {
            let mut packed = Expr::int(whole, 0);
            for (index, member) in members.iter().enumerate() {
                let widened = convert(self.read(member, part)?, whole);
                packed = binary(Op::Or, packed, binary(Op::Shl, widened, shift(index)));
            }
            return self.write(target, packed);
        }
        let packed = self.read(source, whole)?;
        let packed = self.keep(packed);
        for (index, member) in target.members().iter().enumerate() {
            let bits = binary(Op::And, binary(Op::Shr, packed.clone(), shift(index)), Expr::int(whole, part.range().1));
            self.write(member, convert(bits, part))?;
        }
        Ok(())
    }
}

/// The type of the whole, if this is a `mov` to or from a list.
fn packed_type(instruction: &Instruction) -> Option<Type> {
    let packs = instruction.arguments.iter().any(|argument| matches!(argument, Argument::List(_)));
    match &instruction.modifiers[..] {
        [suffix] if packs && instruction.opcode == "mov" => scalar_type(suffix).filter(|ty| ty.is_integer()),
        _ => None,
    }
}

/// The IR's operation, for an instruction whose operands and result all have type `ty`.
fn operation(opcode: &str, modifiers: &[&str], ty: Type) -> Option<Op> {
    Some(match (opcode, modifiers, ty.is_float()) {
        ("add", [], _) => Op::Add,
        ("sub", [], _) => Op::Sub,
        ("mul", [], true) | ("mul", ["lo"], false) => Op::Mul,
        ("mul", ["hi"], false) => Op::MulHigh,
        ("div", [], _) => Op::Div,
        ("rem", [], false) => Op::Rem,
        ("neg", [], _) => Op::Neg,
        ("min", [], _) => Op::Min,
        ("max", [], _) => Op::Max,
        ("and", [], false) => Op::And,
        ("or", [], false) => Op::Or,
        ("xor", [], false) => Op::Xor,
        ("not", [], false) => Op::Not,
        ("popc", [], false) => Op::Popcount,
        ("clz", [], false) => Op::LeadingZeros,
        ("brev", [], false) => Op::ReverseBits,
        ("fma", [], true) => Op::Math(MathFn::Fma),
        _ => return None,
    })
}

fn compare(relation: &str, left: Expr, right: Expr) -> Option<Expr> {
    Some(match relation {
        "eq" => binary(Op::Eq, left, right),
        // On floats, PTX's `ne` is false for NaN and `neu` is C's.
        "ne" if !left.ty.is_float() => binary(Op::Ne, left, right),
        "neu" => binary(Op::Ne, left, right),
        "lt" | "lo" => binary(Op::Lt, left, right),
        "le" | "ls" => binary(Op::Le, left, right),
        "gt" | "hi" => binary(Op::Lt, right, left),
        "ge" | "hs" => binary(Op::Le, right, left),
        _ => return None,
    })
}
