//! From the IR to bytecode.

use super::effects::Summaries;
use super::layout::reachable;
use super::{CALLERS_PLACE, Call, Code, Effects, Instruction, Layout, Meeting, Pc, Place, Reg, Regs, Routine};
use super::{Trade, TradeKind};
use crate::value::{OPAQUE, UNINITIALIZED, Value};
use jaminan::{ExchangeKind, Expr, ExprKind, Function, FunctionId, Gap, GapKind, HavocCause, Label, Op};
use jaminan::{Program, Span, Stmt, StmtKind, Type, VarId};
use rustc_hash::FxHashMap;

pub(crate) fn compile(program: &Program, kernel: FunctionId) -> Code {
    let (functions, globals) = reachable(program, kernel);
    let summaries = Summaries::new(program, &functions);
    let mut code = Code {
        kernel,
        instructions: Vec::new(),
        places: Vec::new(),
        spans: vec![program.function(kernel).span],
        routines: program.functions.iter().map(|_| None).collect(),
        calls: Vec::new(),
        meetings: Vec::new(),
        gaps: Vec::new(),
        effects_at: Vec::new(),
        effects: summaries.of_function(kernel).clone(),
        layout: Layout::new(program, &globals),
    };
    let mut places = FxHashMap::default();
    for id in functions {
        let compiler = Compiler {
            program,
            summaries: &summaries,
            code: &mut code,
            places: &mut places,
            id,
            function: program.function(id),
            constants: FxHashMap::default(),
            registers: Vec::new(),
            temporaries: Vec::new(),
            temporaries_used: 0,
            place: CALLERS_PLACE,
            blocks: Vec::new(),
            counted_loops: 0,
        };
        code.routines[id.index()] = Some(compiler.routine());
    }
    code
}

struct OpenBlock {
    label: Label,
    counted_loops: u32,
    exits: Vec<Pc>,
}

struct Compiler<'a> {
    program: &'a Program,
    summaries: &'a Summaries,
    code: &'a mut Code,
    places: &'a mut FxHashMap<Span, Place>,
    id: FunctionId,
    function: &'a Function,
    constants: FxHashMap<u64, Reg>,
    registers: Vec<Value>,
    /// Every statement reuses these.
    temporaries: Vec<Reg>,
    temporaries_used: usize,
    place: Place,
    blocks: Vec<OpenBlock>,
    counted_loops: u32,
}

impl Compiler<'_> {
    fn routine(mut self) -> Routine {
        let entry = self.here();
        self.registers = vec![Value { bits: 0, taint: UNINITIALIZED }; self.function.vars.len()];
        self.body(&self.function.body);
        self.emit(Instruction::Return(None));
        Routine { entry, end: self.here(), registers: self.registers }
    }

    fn here(&self) -> Pc {
        self.code.instructions.len() as Pc
    }

    fn emit(&mut self, instruction: Instruction) -> Pc {
        self.code.instructions.push(instruction);
        self.code.places.push(self.place);
        self.here() - 1
    }

    fn land_here(&mut self, jump: Pc) {
        let here = self.here();
        if let Instruction::Jump(target) | Instruction::JumpUnless { target, .. } =
            &mut self.code.instructions[jump as usize]
        {
            *target = here;
        }
    }

    fn body(&mut self, body: &[Stmt]) {
        for stmt in body {
            self.temporaries_used = 0;
            if !self.function.builtin {
                self.place =
                    *self.places.entry(stmt.span).or_insert_with(|| index_of_new(&mut self.code.spans, stmt.span));
            }
            if let Some(last) = self.statement(stmt) {
                let pc = self.emit(last);
                let effects = self.summaries.of_statement(self.program, self.id, stmt);
                if effects != Effects::default() {
                    self.code.effects_at.push((pc, effects));
                }
            }
        }
    }

    /// Emits all of a statement but the instruction that has its effects, which it returns.
    fn statement(&mut self, stmt: &Stmt) -> Option<Instruction> {
        let type_of = |var: &VarId| self.function.vars[var.index()].ty;
        Some(match &stmt.kind {
            StmtKind::Assign { to, value } => self.instruction(to.0, value),
            StmtKind::Havoc { to, cause } => {
                let taint = if *cause == HavocCause::Uninitialized { UNINITIALIZED } else { OPAQUE };
                Instruction::Havoc { to: to.0, ty: type_of(to), taint }
            }
            StmtKind::Declare(slot) => Instruction::Declare(slot.0),
            StmtKind::Load { to, address, volatile } => {
                Instruction::Load { to: to.0, ty: type_of(to), address: self.operand(address), volatile: *volatile }
            }
            StmtKind::Store { address, value, volatile } => {
                let (ty, volatile) = (value.ty, *volatile);
                Instruction::Store { address: self.operand(address), value: self.operand(value), ty, volatile }
            }
            StmtKind::Copy { to, from, bytes } | StmtKind::AsyncCopy { to, from, bytes } => {
                let asynchronous = matches!(stmt.kind, StmtKind::AsyncCopy { .. });
                let [to, address, bytes] = [to, from, bytes].map(|expr| self.operand(expr));
                self.emit(Instruction::ReadBytes { address, bytes, asynchronous });
                Instruction::WriteBytes { address: to, asynchronous }
            }
            StmtKind::Fill { to, value, bytes } => {
                let [address, value, bytes] = [to, value, bytes].map(|expr| self.operand(expr));
                self.emit(Instruction::RepeatByte { value, bytes });
                Instruction::WriteBytes { address, asynchronous: false }
            }
            StmtKind::Atomic { to, op, address, operands, scope } => {
                let ty = type_of(to);
                let [first, second, _] = self.operands(operands);
                let regs = Regs(to.0, first, second);
                Instruction::Atomic { regs, address: self.operand(address), op: *op, ty, scope: *scope }
            }
            StmtKind::Aligned { address, bytes } => {
                Instruction::Aligned { address: self.operand(address), bytes: *bytes as u32 }
            }
            StmtKind::Fence(scope) => Instruction::Fence(*scope),
            StmtKind::AsyncCommit => Instruction::AsyncCommit,
            StmtKind::AsyncWait { pending } => Instruction::AsyncWait(self.operand(pending)),
            StmtKind::Barrier { scope, tally } => {
                let tally = tally.as_ref().map(|(to, condition)| (to.0, self.operand(condition)));
                Instruction::Barrier { scope: *scope, tally }
            }
            StmtKind::WarpBarrier { mask } => self.meeting(Some(mask), None),
            StmtKind::Exchange { to, kind, mask, value } => {
                let kind = match kind {
                    ExchangeKind::Shuffle { lane } => TradeKind::Shuffle { lane: self.operand(lane) },
                    ExchangeKind::Ballot => TradeKind::Ballot,
                    ExchangeKind::Match => TradeKind::Match,
                    ExchangeKind::Reduce(op) => TradeKind::Reduce(*op),
                };
                let trade = Trade { to: to.0, ty: value.ty, value: self.operand(value), kind };
                self.meeting(mask.as_ref(), Some(trade))
            }
            StmtKind::If { condition, then, otherwise } => return self.branch(condition, then, otherwise),
            StmtKind::Block { label, body } => return self.block(*label, body),
            StmtKind::Loop { body } => self.repeat(body),
            StmtKind::Exit(label) => self.exit(*label, stmt.span),
            StmtKind::Call { to, callee, args } => {
                let args = args.iter().map(|arg| self.operand(arg)).collect();
                let call = Call { to: to.map(|to| to.0), callee: self.operand(callee), args };
                Instruction::Call(index_of_new(&mut self.code.calls, call))
            }
            StmtKind::Return(value) => Instruction::Return(value.as_ref().map(|value| self.operand(value))),
            StmtKind::Halt => Instruction::Halt,
            StmtKind::Assume { condition, .. } => Instruction::Assume(self.operand(condition)),
            StmtKind::DroppedAssumption => Instruction::DroppedAssumption,
            StmtKind::Host(_) => {
                let gap = Gap::new(GapKind::Unsupported, stmt.span, "host code in a kernel");
                Instruction::Gap(index_of_new(&mut self.code.gaps, gap))
            }
            StmtKind::Gap(gap) => Instruction::Gap(index_of_new(&mut self.code.gaps, gap.clone())),
        })
    }

    fn meeting(&mut self, mask: Option<&Expr>, trade: Option<Trade>) -> Instruction {
        let mask = mask.map(|mask| self.operand(mask));
        Instruction::Meet(index_of_new(&mut self.code.meetings, Meeting { mask, trade }))
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Option<Instruction> {
        let condition = self.operand(condition);
        let mut jump = self.emit(Instruction::JumpUnless { condition, target: 0 });
        self.body(then);
        if !otherwise.is_empty() {
            let over = self.emit(Instruction::Jump(0));
            self.land_here(std::mem::replace(&mut jump, over));
            self.body(otherwise);
        }
        self.land_here(jump);
        None
    }

    fn block(&mut self, label: Label, body: &[Stmt]) -> Option<Instruction> {
        self.blocks.push(OpenBlock { label, counted_loops: self.counted_loops, exits: Vec::new() });
        self.body(body);
        self.blocks.pop()?.exits.into_iter().for_each(|exit| self.land_here(exit));
        None
    }

    fn repeat(&mut self, body: &[Stmt]) -> Instruction {
        let counted = self.code.effects.has(Effects::SYNC)
            && self.summaries.of_body(self.program, self.id, body).has(Effects::SYNC);
        if counted {
            self.emit(Instruction::EnterLoop);
            self.counted_loops += 1;
        }
        let head = self.here();
        self.body(body);
        if counted {
            self.emit(Instruction::NextIteration);
            self.counted_loops -= 1;
        }
        Instruction::Jump(head)
    }

    fn exit(&mut self, label: Label, span: Span) -> Instruction {
        let Some(depth) = self.blocks.iter().rposition(|block| block.label == label) else {
            let gap = Gap::new(GapKind::Unsupported, span, "a jump into a block");
            return Instruction::Gap(index_of_new(&mut self.code.gaps, gap));
        };
        let left = self.counted_loops - self.blocks[depth].counted_loops;
        if left > 0 {
            self.emit(Instruction::LeaveLoops(left));
        }
        let jump = self.here();
        self.blocks[depth].exits.push(jump);
        Instruction::Jump(0)
    }

    fn constant(&mut self, bits: u64) -> Reg {
        *self.constants.entry(bits).or_insert_with(|| index_of_new(&mut self.registers, Value::exact(bits)))
    }

    /// A register that holds the expression's value until the statement ends.
    fn operand(&mut self, expr: &Expr) -> Reg {
        if let ExprKind::Var(var) = expr.kind {
            return var.0;
        }
        if let Some(bits) = self.code.layout.constant(expr) {
            return self.constant(bits);
        }
        if self.temporaries_used == self.temporaries.len() {
            self.temporaries.push(index_of_new(&mut self.registers, Value::default()));
        }
        let to = self.temporaries[self.temporaries_used];
        self.temporaries_used += 1;
        match self.instruction(to, expr) {
            Instruction::Move { from, .. } => from,
            instruction => {
                self.emit(instruction);
                to
            }
        }
    }

    /// Missing operands are 0.
    fn operands(&mut self, operands: &[Expr]) -> [Reg; 3] {
        std::array::from_fn(|i| match operands.get(i) {
            Some(operand) => self.operand(operand),
            None => self.constant(0),
        })
    }

    /// Emits the operands of an expression, and returns the instruction that finishes it.
    fn instruction(&mut self, to: Reg, expr: &Expr) -> Instruction {
        match &expr.kind {
            ExprKind::Var(_) | ExprKind::Const(_) | ExprKind::GlobalAddress(_) | ExprKind::FunctionAddress(_) => {
                Instruction::Move { to, from: self.operand(expr) }
            }
            ExprKind::Builtin(builtin, axis) => Instruction::Builtin { to, which: *builtin as u8 * 3 + *axis as u8 },
            ExprKind::SlotAddress(slot) => Instruction::SlotAddress { to, slot: slot.0 },
            ExprKind::Offset { base, index, stride } => {
                let regs = Regs(to, self.operand(base), self.operand(index));
                Instruction::Offset { regs, stride: self.constant(*stride as u64) }
            }
            ExprKind::Op(op, operands) => operation(*op, expr.ty, operands[0].ty, to, self.operands(operands)),
        }
    }
}

fn operation(op: Op, result: Type, operand: Type, to: Reg, [from, second, third]: [Reg; 3]) -> Instruction {
    use Type::*;
    let regs = Regs(to, from, second);
    let integral = !operand.is_float();
    let (low, high) = operand.range();
    match (op, operand) {
        (Op::Add, I32) => Instruction::AddI32(regs),
        (Op::Sub, I32) => Instruction::SubI32(regs),
        (Op::Mul, I32) => Instruction::MulI32(regs),
        (Op::Add, U32) => Instruction::AddU32(regs),
        (Op::Sub, U32) => Instruction::SubU32(regs),
        (Op::Mul, U32) => Instruction::MulU32(regs),
        (Op::Add, I64 | U64) => Instruction::Add64(regs),
        (Op::Mul, I64 | U64) => Instruction::Mul64(regs),
        (Op::Add, F32) => Instruction::AddF32(regs),
        (Op::Sub, F32) => Instruction::SubF32(regs),
        (Op::Mul, F32) => Instruction::MulF32(regs),
        (Op::And, Bool) => Instruction::AndBool(regs),
        (Op::Or, Bool) => Instruction::OrBool(regs),
        (Op::Not, Bool) => Instruction::NotBool { to, from },
        (Op::And, _) if integral => Instruction::And(regs),
        (Op::Or, _) if integral => Instruction::Or(regs),
        (Op::Xor, _) if integral => Instruction::Xor(regs),
        (Op::Eq, _) if integral => Instruction::Equal(regs),
        (Op::Ne, _) if integral => Instruction::NotEqual(regs),
        (Op::Lt, _) if integral && I64.holds(high) => Instruction::Less(regs),
        (Op::Le, _) if integral && I64.holds(high) => Instruction::LessOrEqual(regs),
        (Op::Select, _) => Instruction::Select { regs: Regs(to, second, third), condition: from },
        (Op::Convert | Op::Reinterpret, _) if integral && result == Ptr => Instruction::ToPointer { to, from },
        (Op::Convert, _) if integral && result.is_integer() => {
            let same_bits = result.bytes() == 8 || (result.holds(low) && result.holds(high));
            if same_bits { Instruction::Move { to, from } } else { Instruction::Wrap { to, from, ty: result } }
        }
        _ => Instruction::Apply { regs, third, op, result, operand },
    }
}

fn index_of_new<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}
