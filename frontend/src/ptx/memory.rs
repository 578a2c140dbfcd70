//! Instructions that access memory.

use super::registers::offset;
use super::sync::scope_named;
use super::syntax::{Argument, Instruction, scalar_type, storage_type};
use super::{Translated, Translator, binary, convert, select, word};
use jaminan::{AtomicOp, Expr, Op, Scope, StmtKind, Type};

/// The modifiers of `ld`, `st`, `atom` and `red` that decide which bytes are touched and in what order.
struct Access {
    ty: Type,
    /// For a relaxed or stronger access.
    strong: Option<Scope>,
    acquires: bool,
    releases: bool,
    volatile: bool,
}

impl Access {
    fn of(instruction: &Instruction) -> Translated<Access> {
        instruction.only(|modifier| {
            is_placement(modifier)
                || ["v2", "v4", "v8", "noftz", "weak", "volatile"].contains(&modifier)
                || ["relaxed", "acquire", "release", "acq_rel"].contains(&modifier)
                || scope_named(modifier).is_some()
                || storage_type(modifier).is_some()
                || atomic_op(modifier).is_some()
        })?;
        let modifiers = || instruction.modifiers.iter().map(String::as_str);
        Ok(Access {
            ty: modifiers().find_map(storage_type).ok_or_else(|| instruction.unmodelled())?,
            strong: modifiers().find_map(scope_named),
            acquires: instruction.has("acquire") || instruction.has("acq_rel"),
            releases: instruction.has("release") || instruction.has("acq_rel"),
            volatile: instruction.has("volatile"),
        })
    }

    fn scope(&self) -> Scope {
        self.strong.unwrap_or(Scope::Grid)
    }

    fn element(&self, base: &Expr, index: usize) -> Expr {
        offset(base.clone(), word(index as u32 * self.ty.bytes() as u32))
    }
}

impl Translator<'_> {
    pub(super) fn load(&mut self, instruction: &Instruction) -> Translated {
        let access = Access::of(instruction)?;
        let base = self.address(instruction.argument(1)?)?;
        self.require_alignment(&base, access.ty.bytes() * elements(instruction, 0)?.len() as u64, access.ty);
        for (index, target) in elements(instruction, 0)?.iter().enumerate() {
            let address = access.element(&base, index);
            let value = match access.strong {
                Some(_) => self.ordered(&access, AtomicOp::Load, address, Vec::new()),
                None => self.define(access.ty, |to| StmtKind::Load { to, address, volatile: access.volatile }),
            };
            self.write(target, value)?;
        }
        Ok(())
    }

    pub(super) fn store(&mut self, instruction: &Instruction) -> Translated {
        let access = Access::of(instruction)?;
        let base = self.address(instruction.argument(0)?)?;
        self.require_alignment(&base, access.ty.bytes() * elements(instruction, 1)?.len() as u64, access.ty);
        for (index, source) in elements(instruction, 1)?.iter().enumerate() {
            let (address, value) = (access.element(&base, index), self.read(source, access.ty)?);
            match access.strong {
                Some(_) => drop(self.ordered(&access, AtomicOp::Exchange, address, vec![value])),
                None => self.emit(StmtKind::Store { address, value, volatile: access.volatile }),
            }
        }
        Ok(())
    }

    /// `atom`, and `red`, which lacks its first argument.
    pub(super) fn atomic(&mut self, instruction: &Instruction) -> Translated {
        let access = Access::of(instruction)?;
        let op =
            instruction.modifiers.iter().find_map(|name| atomic_op(name)).ok_or_else(|| instruction.unmodelled())?;
        let computable = instruction.modifiers.iter().any(|name| scalar_type(name).is_some());
        let first = usize::from(instruction.opcode == "atom");
        let base = self.address(instruction.argument(first)?)?;
        let mut results = Vec::new();
        for (index, source) in elements(instruction, first + 1)?.iter().enumerate() {
            let mut operands = vec![self.read(source, access.ty)?];
            if op == AtomicOp::CompareExchange {
                operands.push(self.read(instruction.argument(first + 2)?, access.ty)?);
            }
            let (op, operands) = match computable {
                true => (op, operands),
                false => (AtomicOp::Exchange, vec![self.unknown(access.ty, &instruction.opcode)]),
            };
            results.push(self.ordered(&access, op, access.element(&base, index), operands));
        }
        if first == 1 {
            for (target, old) in elements(instruction, 0)?.iter().zip(results) {
                self.write(target, old)?;
            }
        }
        Ok(())
    }

    /// For an access to several elements, as wide as those whose alignment is checked in C++.
    fn require_alignment(&mut self, address: &Expr, bytes: u64, element: Type) {
        if bytes > element.bytes().max(4) {
            self.emit(StmtKind::Aligned { address: address.clone(), bytes });
        }
    }

    fn ordered(&mut self, access: &Access, op: AtomicOp, address: Expr, operands: Vec<Expr>) -> Expr {
        let scope = access.scope();
        if access.releases {
            self.emit(StmtKind::Fence(scope));
        }
        let old = self.define(access.ty, |to| StmtKind::Atomic { to, op, address, operands, scope });
        if access.acquires {
            self.emit(StmtKind::Fence(scope));
        }
        old
    }

    /// `ldmatrix` and `stmatrix`. Eight lanes for each matrix name a row of 16 bytes, and count as accessing it.
    pub(super) fn matrix_rows(&mut self, instruction: &Instruction) -> Translated {
        let known = ["sync", "aligned", "m8n8", "x1", "x2", "x4", "trans", "b16"];
        instruction.only(|modifier| known.contains(&modifier) || is_placement(modifier))?;
        let loads = instruction.opcode == "ldmatrix";
        let registers = instruction.argument(usize::from(!loads))?;
        let row = self.address(instruction.argument(usize::from(loads))?)?;
        let lane = self.lane();
        self.when(binary(Op::Lt, lane, word(8 * registers.members().len() as u32)), |this| {
            for address in [row.clone(), offset(row, word(8))] {
                if loads {
                    this.define(Type::U64, |to| StmtKind::Load { to, address, volatile: false });
                } else {
                    let value = this.unknown(Type::U64, &instruction.opcode);
                    this.emit(StmtKind::Store { address, value, volatile: false });
                }
            }
            Ok(())
        })?;
        if loads { self.forget(registers, &instruction.opcode) } else { Ok(()) }
    }

    pub(super) fn async_copy(&mut self, instruction: &Instruction) -> Translated {
        match instruction.modifiers.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["async", "commit_group"] => self.emit(StmtKind::AsyncCommit),
            ["async", "wait_group"] => {
                let pending = self.read(instruction.argument(0)?, Type::U32)?;
                self.emit(StmtKind::AsyncWait { pending });
            }
            ["async", "wait_all"] => {
                self.emit(StmtKind::AsyncCommit);
                self.emit(StmtKind::AsyncWait { pending: word(0) });
            }
            ["async", ref rest @ ..] if rest.iter().all(|modifier| is_placement(modifier)) => {
                return self.start_copy(instruction);
            }
            _ => return Err(instruction.unmodelled()),
        }
        Ok(())
    }

    /// A fourth argument gives the bytes to copy, or is a predicate to copy none; the others are set to zero.
    fn start_copy(&mut self, instruction: &Instruction) -> Translated {
        let to = self.address(instruction.argument(0)?)?;
        let from = self.address(instruction.argument(1)?)?;
        let size = self.read(instruction.argument(2)?, Type::U64)?;
        let alignment = self.constant(instruction.argument(2)?).unwrap_or(0);
        self.require_alignment(&to, alignment, Type::U8);
        if instruction.arguments.len() <= 3 + usize::from(instruction.has("L2::cache_hint")) {
            self.require_alignment(&from, alignment, Type::U8);
            self.emit(StmtKind::AsyncCopy { to, from, bytes: size });
            return Ok(());
        }
        let zero = Expr::int(Type::U64, 0);
        let copied = match self.value(instruction.argument(3)?)? {
            skip if skip.ty == Type::Bool => select(skip, zero.clone(), size.clone()),
            count => convert(count, Type::U64),
        };
        self.when(binary(Op::Lt, zero, copied.clone()), |this| {
            this.require_alignment(&from, alignment, Type::U8);
            this.emit(StmtKind::AsyncCopy { to: to.clone(), from, bytes: copied.clone() });
            Ok(())
        })?;
        self.when(binary(Op::Lt, copied.clone(), size.clone()), |this| {
            let (to, bytes) = (offset(to, copied.clone()), binary(Op::Sub, size, copied));
            this.emit(StmtKind::Fill { to: to.clone(), value: Expr::int(Type::U8, 0), bytes: bytes.clone() });
            // The zeros are in flight too.
            this.emit(StmtKind::AsyncCopy { to: to.clone(), from: to, bytes });
            Ok(())
        })
    }
}

/// The registers of an argument, which must be as many as the instruction's vector has elements.
fn elements(instruction: &Instruction, index: usize) -> Translated<&[Argument]> {
    let length = instruction.modifiers.iter().find_map(|name| name.strip_prefix('v')?.parse().ok()).unwrap_or(1);
    let members = instruction.argument(index)?.members();
    if members.len() == length { Ok(members) } else { Err(instruction.unmodelled()) }
}

/// Address spaces that a pointer already tells apart, and cache hints.
fn is_placement(modifier: &str) -> bool {
    ["global", "shared", "shared::cta", "local", "const"].contains(&modifier)
        || ["nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"].contains(&modifier)
        || modifier.starts_with("L1::")
        || modifier.starts_with("L2::")
}

fn atomic_op(modifier: &str) -> Option<AtomicOp> {
    Some(match modifier {
        "add" => AtomicOp::Apply(Op::Add),
        "min" => AtomicOp::Apply(Op::Min),
        "max" => AtomicOp::Apply(Op::Max),
        "and" => AtomicOp::Apply(Op::And),
        "or" => AtomicOp::Apply(Op::Or),
        "xor" => AtomicOp::Apply(Op::Xor),
        "inc" => AtomicOp::Increment,
        "dec" => AtomicOp::Decrement,
        "exch" => AtomicOp::Exchange,
        "cas" => AtomicOp::CompareExchange,
        _ => return None,
    })
}
