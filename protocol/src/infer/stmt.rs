//! Statements. Each takes the thread's state, appends its steps, and gives the state after it, if a thread goes on.

use super::pointer::{Value, bits_type};
use super::state::State;
use super::{Frame, Run};
use crate::{AccessKind, ClaimKind, Doubt, Path, Role, Step, Term, Variation};
use jaminan::{AssumeKind, AtomicOp, GapKind, HavocCause, Label, Op, Stmt, StmtKind, Type, VarId};
use std::rc::Rc;

/// How many threads had left by some point, to tell later whether more have.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Departures {
    pub leaving: usize,
    pub halts: usize,
}

impl<'a> Run<'a> {
    pub(super) fn body(
        &mut self,
        frame: &mut Frame<'a>,
        body: &'a [Stmt],
        state: State,
        out: &mut Vec<Step>,
    ) -> Option<State> {
        body.iter().try_fold(state, |state, stmt| self.stmt(frame, stmt, state, out))
    }

    fn stmt(&mut self, frame: &mut Frame<'a>, stmt: &'a Stmt, mut state: State, out: &mut Vec<Step>) -> Option<State> {
        if !frame.function.builtin {
            self.span = stmt.span;
        }
        self.statements += 1;
        if self.effort() >= 100 {
            out.push(self.too_large());
            return self.halt(out);
        }
        match &stmt.kind {
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.scalar(frame, &state, condition);
                return self.branch(condition, state, out, |run, taken, state, out| {
                    run.body(frame, if taken { then } else { otherwise }, state, out)
                });
            }
            StmtKind::Block { label, body } => {
                let own = self.new_label();
                frame.labels.insert(*label, own);
                return self.block(own, state, out, |run, state, out| run.body(frame, body, state, out));
            }
            StmtKind::Loop { body } => self.repeat(frame, body, state, out),
            StmtKind::Exit(label) => self.leave(frame.labels[label], state, out),
            StmtKind::Return(value) => {
                let result = value.as_ref().map(|value| self.eval(frame, &state, value));
                // The locals die here, and need not be joined with those of other returns.
                state.vars.fill(None);
                state.vars[frame.function.vars.len()] = result;
                self.leave(frame.end, state, out);
            }
            StmtKind::Halt => return self.halt(out),
            StmtKind::Call { to, callee, args } => return self.call_stmt(frame, *to, callee, args, state, out),
            StmtKind::Assume { condition, .. } if self.host.is_some() => {
                let condition = self.scalar(frame, &state, condition);
                return self.branch(
                    condition,
                    state,
                    out,
                    |run, holds, state, out| if holds { Some(state) } else { run.halt(out) },
                );
            }
            _ if self.host.is_some() => {
                self.host_stmt(frame, stmt, &mut state);
                return Some(state);
            }
            _ => {
                self.simple_stmt(frame, stmt, &mut state, out);
                return Some(state);
            }
        }
        None
    }

    /// A statement after which the thread always goes on.
    pub(super) fn simple_stmt(&mut self, frame: &Frame, stmt: &Stmt, state: &mut State, out: &mut Vec<Step>) {
        let type_of = |var: &VarId| frame.function.vars[var.index()].ty;
        match &stmt.kind {
            StmtKind::Assign { to, value } => state.vars[to.index()] = Some(self.eval(frame, state, value)),
            StmtKind::Havoc { to, cause } => state.vars[to.index()] = Some(self.havoc(type_of(to), cause)),
            StmtKind::Declare(slot) => drop(state.locals.insert(self.slot_object(frame, *slot), Rc::default())),
            StmtKind::Load { to, address, volatile } => {
                let address = self.pointer(frame, state, address);
                self.claim_scalar(ClaimKind::LocalRead, address, type_of(to), out);
                state.vars[to.index()] = Some(self.load(address, type_of(to), *volatile, state, out));
            }
            StmtKind::Store { address, value: stored, volatile } => {
                let (address, value) = (self.pointer(frame, state, address), self.eval(frame, state, stored));
                self.claim_scalar(ClaimKind::LocalWrite, address, stored.ty, out);
                self.store(address, stored.ty, value, *volatile, state, out);
            }
            StmtKind::Atomic { to, op, address, operands, scope } => {
                let address = self.pointer(frame, state, address);
                self.claim_scalar(ClaimKind::LocalWrite, address, type_of(to), out);
                let operands: Vec<Term> = operands.iter().map(|operand| self.scalar(frame, state, operand)).collect();
                let amount = operands.first().copied().filter(|_| *op == AtomicOp::Apply(Op::Add));
                let kind = if *op == AtomicOp::Load {
                    AccessKind::AtomicRead(*scope)
                } else {
                    AccessKind::AtomicUpdate(*scope)
                };
                state.vars[to.index()] = Some(self.atomic(address, type_of(to), kind, amount, state, out));
            }
            StmtKind::Copy { to, from, bytes } | StmtKind::AsyncCopy { to, from, bytes } => {
                let (to, from) = (self.pointer(frame, state, to), self.pointer(frame, state, from));
                let bytes = self.scalar(frame, state, bytes);
                self.claim_inside(ClaimKind::LocalRead, from, bytes, out);
                self.claim_inside(ClaimKind::LocalWrite, to, bytes, out);
                let first = out.len();
                self.copy(to, from, bytes, state, out);
                if matches!(stmt.kind, StmtKind::AsyncCopy { .. }) {
                    self.set_in_flight(&mut out[first..], state);
                }
            }
            StmtKind::Fill { to, value, bytes } => {
                let to = self.pointer(frame, state, to);
                let (value, bytes) = (self.scalar(frame, state, value), self.scalar(frame, state, bytes));
                self.claim_inside(ClaimKind::LocalWrite, to, bytes, out);
                self.fill(to, value, bytes, state, out);
            }
            StmtKind::Aligned { address, bytes } => {
                let address = self.pointer(frame, state, address);
                self.claim_aligned(address, *bytes, out);
            }
            StmtKind::AsyncCommit => state.commit_copies(),
            StmtKind::AsyncWait { pending } => {
                let pending = self.scalar(frame, state, pending);
                state.await_copies(self.protocol.terms.range(pending).high);
            }
            // A fence alone orders nothing, and what hangs on a flag that was read is inexact already.
            StmtKind::Fence(_) => {}
            StmtKind::Barrier { .. } | StmtKind::WarpBarrier { .. } | StmtKind::Exchange { .. } => {
                self.synchronize(frame, &stmt.kind, state, out)
            }
            StmtKind::Assume { condition, kind } => {
                let condition = self.scalar(frame, state, condition);
                self.assume(condition, *kind, &state.path, out);
            }
            StmtKind::DroppedAssumption => {
                let doubt = Doubt { span: self.span, cause: "an assumption that cannot be expressed".to_owned() };
                if !self.protocol.doubts.contains(&doubt) {
                    self.protocol.assumptions.push(format!("the assumption at {} is left out", self.place()));
                    self.protocol.doubts.push(doubt);
                }
            }
            StmtKind::Host(_) => out.push(self.gap(GapKind::Unsupported, "host code in a kernel")),
            StmtKind::Gap(gap) => out.push(self.gap(gap.kind, &gap.detail)),
            StmtKind::If { .. }
            | StmtKind::Block { .. }
            | StmtKind::Loop { .. }
            | StmtKind::Exit(_)
            | StmtKind::Return(_)
            | StmtKind::Halt
            | StmtKind::Call { .. } => unreachable!("control flow is handled by the caller"),
        }
    }

    pub(super) fn havoc(&mut self, ty: Type, cause: &HavocCause) -> Value {
        match cause {
            HavocCause::Uninitialized => self.uninitialized(ty),
            HavocCause::Undefined(name) => {
                self.note_assumption(format!("`{name}`, which has no body, touches no memory and waits at no barrier"));
                self.havoc(ty, &HavocCause::Opaque(format!("the result of `{name}`")))
            }
            HavocCause::Opaque(cause) => {
                let bits = self.arbitrary(bits_type(ty), cause);
                self.value_of(ty, bits)
            }
        }
    }

    fn place(&self) -> String {
        let file = self.protocol.files.get(self.span.file.0 as usize).map_or("", String::as_str);
        format!("{file}:{}", self.span.line)
    }

    fn assume(&mut self, condition: Term, kind: AssumeKind, path: &Path, out: &mut Vec<Step>) {
        let terms = &self.protocol.terms;
        let holds_before_launch = terms.symbols_in([condition]).into_iter().map(|id| terms.symbol(id)).all(|symbol| {
            let uniform = symbol.variation == Variation::Uniform;
            match kind {
                AssumeKind::Assertion => symbol.role.is_exact() && uniform,
                AssumeKind::Precondition => symbol.role.is_exact() || uniform && !matches!(symbol.role, Role::Load(_)),
            }
        });
        // A kernel that always traps is no contradiction in the contract.
        let always_traps = kind == AssumeKind::Assertion && condition == Term::FALSE;
        if holds_before_launch && !always_traps && path.conditions().is_empty() && self.counters.is_empty() {
            self.require(condition, format!("the precondition at {}", self.place()));
        } else if condition != Term::TRUE {
            out.push(Step::Assume { condition, span: self.span });
        }
    }

    pub(super) fn departures(&self) -> Departures {
        Departures { leaving: self.leaving.len(), halts: self.halts }
    }

    fn halt(&mut self, out: &mut Vec<Step>) -> Option<State> {
        self.halts += 1;
        out.push(Step::Halt);
        None
    }

    pub(super) fn leave(&mut self, label: Label, state: State, out: &mut Vec<Step>) {
        self.leaving.push((label, state));
        out.push(Step::Exit(label));
    }

    /// Runs `arm` for each way that the condition can go.
    pub(super) fn branch(
        &mut self,
        condition: Term,
        state: State,
        out: &mut Vec<Step>,
        mut arm: impl FnMut(&mut Self, bool, State, &mut Vec<Step>) -> Option<State>,
    ) -> Option<State> {
        let complement = self.terms().not(condition);
        let (taken, skipped) = match [condition, complement].map(|holds| state.path.and(self.terms(), holds)) {
            [Some(taken), Some(skipped)] => (taken, skipped),
            [taken, _] => return arm(self, taken.is_some(), state, out),
        };
        let (before, path) = (self.departures(), state.path.clone());
        let (mut then, mut otherwise) = (Vec::new(), Vec::new());
        let first = arm(self, true, State { path: taken, ..state.clone() }, &mut then);
        let second = arm(self, false, State { path: skipped, ..state }, &mut otherwise);
        if !then.is_empty() {
            out.push(Step::If { condition, then, otherwise });
        } else if !otherwise.is_empty() {
            out.push(Step::If { condition: complement, then: otherwise, otherwise: then });
        }
        self.rejoin(first.into_iter().chain(second).collect(), before, path)
    }

    pub(super) fn block(
        &mut self,
        label: Label,
        state: State,
        out: &mut Vec<Step>,
        inside: impl FnOnce(&mut Self, State, &mut Vec<Step>) -> Option<State>,
    ) -> Option<State> {
        let (before, path) = (self.departures(), state.path.clone());
        let mut body = Vec::new();
        let end = inside(self, state, &mut body);
        let exits = self.leaving.extract_if(before.leaving.., |(target, _)| *target == label);
        let mut arrivals: Vec<State> = exits.map(|(_, state)| state).collect();
        if arrivals.len() == drop_final_exits(&mut body, label) {
            out.append(&mut body);
        } else if has_effect(&body) || self.departures() != before {
            out.push(Step::Block { label, body });
        }
        arrivals.extend(end);
        self.rejoin(arrivals, before, path)
    }

    /// Where no thread has left since `before`, all of those on `path` are here again.
    fn rejoin(&mut self, arrivals: Vec<State>, before: Departures, path: Path) -> Option<State> {
        let joined = self.join(arrivals)?;
        Some(if self.departures() == before { State { path, ..joined } } else { joined })
    }
}

/// Removes the exits to `label` that the end of its block follows anyway, and counts them.
fn drop_final_exits(body: &mut Vec<Step>, label: Label) -> usize {
    let mut dropped = 0;
    if matches!(body.last(), Some(Step::Exit(target)) if *target == label) {
        body.pop();
        dropped += 1;
    }
    if let Some(Step::If { then, otherwise, .. }) = body.last_mut() {
        dropped += drop_final_exits(then, label) + drop_final_exits(otherwise, label);
        if then.is_empty() && otherwise.is_empty() {
            body.pop();
        }
    }
    dropped
}

/// Whether the steps do more than find their way.
fn has_effect(body: &[Step]) -> bool {
    body.iter().any(|step| match step {
        Step::Access(_) | Step::Sync(_) | Step::Assume { .. } | Step::Gap(_) | Step::Claim(_) | Step::Halt => true,
        Step::If { then, otherwise, .. } => has_effect(then) || has_effect(otherwise),
        Step::Block { body, .. } => has_effect(body),
        Step::Loop(repeated) => {
            (repeated.ends, repeated.definition) != (Term::TRUE, Term::TRUE) || has_effect(&repeated.body)
        }
        Step::Exit(_) => false,
    })
}
