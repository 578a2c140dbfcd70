//! Reading and writing arguments. A register holds bits, and each instruction says which type they have.

use super::syntax::Argument;
use super::{Operand, Translated, Translator, binary, convert, not, word};
use jaminan::{Axis, Builtin, Expr, ExprKind, Op, StmtKind, Type, VarId, WARP_SIZE};

/// Special registers that depend on the machine or the moment.
const UNPREDICTABLE: &str = "%warpid %nwarpid %smid %nsmid %gridid %clock %clock_hi %clock64 %globaltimer \
                             %globaltimer_lo %globaltimer_hi %dynamic_smem_size %total_smem_size";

impl Translator<'_> {
    pub(super) fn read(&mut self, argument: &Argument, ty: Type) -> Translated<Expr> {
        Ok(match *argument {
            Argument::Integer(number) if !ty.is_float() => Expr::int(ty, number.into()),
            Argument::Float(written, bits) if ty.is_float() => {
                Expr { ty, kind: ExprKind::Const(ty.of_real(written.real(bits))) }
            }
            _ => as_type(self.value(argument)?, ty),
        })
    }

    /// An argument at the type that it has.
    pub(super) fn value(&mut self, argument: &Argument) -> Translated<Expr> {
        match argument {
            Argument::Operand(index) => match self.operands.get(*index) {
                Some(Operand::Input(value)) => Ok(value.clone()),
                Some(&Operand::Output(var, ty)) => Ok(Expr::var(ty, var)),
                None => Err(format!("PTX that names `%{index}`, which is not an operand")),
            },
            Argument::Name(name) => match self.declared(name) {
                Some((var, ty)) => Ok(Expr::var(ty, var)),
                None if UNPREDICTABLE.split(' ').any(|known| known == name) => Ok(self.unknown(Type::U64, name)),
                None => self.special(name).ok_or_else(|| format!("the name `{name}` in PTX")),
            },
            &Argument::Integer(number) => Ok(Expr::int(Type::I64, number.into())),
            &Argument::Float(ty, bits) => Ok(Expr { ty, kind: ExprKind::Const(bits) }),
            Argument::Not(inner) => Ok(not(self.read(inner, Type::Bool)?)),
            Argument::List(_) | Argument::Address(_) => Err("PTX with a list or an address in a value's place".into()),
        }
    }

    /// A number that is written in the template or passed as a constant.
    pub(super) fn constant(&mut self, argument: &Argument) -> Option<u64> {
        match self.value(argument).ok()?.kind {
            ExprKind::Const(number) => Some(number),
            _ => None,
        }
    }

    /// The pointer that `[a + b]` names now.
    pub(super) fn address(&mut self, argument: &Argument) -> Translated<Expr> {
        let Argument::Address(terms) = argument else { return Err("PTX with a value in an address's place".into()) };
        let base = self.value(&terms[0])?;
        let mut address = match base.ty {
            Type::Ptr => base,
            ty => convert(as_type(base, unsigned(ty)), Type::Ptr),
        };
        for term in &terms[1..] {
            address = offset(address, self.value(term)?);
        }
        Ok(self.keep(address))
    }

    pub(super) fn write(&mut self, argument: &Argument, value: Expr) -> Translated {
        if let Some((to, ty)) = self.target(argument)? {
            self.emit(StmtKind::Assign { to, value: as_type(value, ty) });
        }
        Ok(())
    }

    /// Gives each register of `argument` an unknown value, the result of `name`.
    pub(super) fn forget(&mut self, argument: &Argument, name: &str) -> Translated {
        for member in argument.members() {
            if let Some((to, ty)) = self.target(member)? {
                let value = self.unknown(ty, name);
                self.emit(StmtKind::Assign { to, value });
            }
        }
        Ok(())
    }

    /// `None` for `_`, which discards a result.
    fn target(&self, argument: &Argument) -> Translated<Option<(VarId, Type)>> {
        let register = match argument {
            Argument::Name(name) if name == "_" => return Ok(None),
            Argument::Name(name) => self.declared(name),
            Argument::Operand(index) => match self.operands.get(*index) {
                Some(&Operand::Output(var, ty)) => Some((var, ty)),
                _ => None,
            },
            _ => None,
        };
        register.map(Some).ok_or_else(|| "PTX that writes to neither an output nor a register of its own".into())
    }

    /// Alone in its statement, where it does not count as a mention of every axis of the block.
    pub(super) fn lane(&mut self) -> Expr {
        self.keep(Expr::lane())
    }

    fn special(&mut self, name: &str) -> Option<Expr> {
        let mut shifted = |bits| binary(Op::Shl, word(bits), self.lane());
        Some(match name {
            "WARP_SZ" => word(WARP_SIZE),
            "%lanemask_eq" => shifted(1),
            "%lanemask_ge" => shifted(u32::MAX),
            "%lanemask_gt" => shifted(u32::MAX - 1),
            "%lanemask_lt" => not(shifted(u32::MAX)),
            "%lanemask_le" => not(shifted(u32::MAX - 1)),
            "%laneid" => self.lane(),
            _ => {
                let (register, axis) = name.split_once('.')?;
                let which = ["%tid", "%ctaid", "%ntid", "%nctaid"].iter().position(|&known| known == register)?;
                let axis = Axis::ALL.into_iter().find(|known| known.name() == axis)?;
                Expr { ty: Type::U32, kind: ExprKind::Builtin(Builtin::ALL[which], axis) }
            }
        })
    }

    fn declared(&self, name: &str) -> Option<(VarId, Type)> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name).copied())
    }
}

pub(super) fn offset(base: Expr, bytes: Expr) -> Expr {
    Expr { ty: Type::Ptr, kind: ExprKind::Offset { base: Box::new(base), index: Box::new(bytes), stride: 1 } }
}

fn unsigned(ty: Type) -> Type {
    Type::integer(ty.bytes(), false).unwrap_or(Type::U64)
}

/// The same bits at another type, cut or extended as an integer is.
fn as_type(value: Expr, ty: Type) -> Expr {
    let reinterpret = |value, ty| Expr::op(ty, Op::Reinterpret, vec![value]);
    match value.ty {
        from if from == ty => value,
        from if from.is_float() => as_type(reinterpret(value, unsigned(from)), ty),
        _ if ty.is_float() => reinterpret(convert(value, unsigned(ty)), ty),
        _ => convert(value, ty),
    }
}
