//! Calls, which are inlined.

use super::pointer::{Object, Pointer, Value};
use super::state::State;
use super::{Frame, Run};
use crate::{Step, Term};
use jaminan::{Expr, ExprKind, FunctionId, GapKind, HavocCause, Op, Stmt, Type, VarId};
use std::collections::BTreeSet;

/// A call whose arguments have been evaluated.
struct Call {
    args: Vec<Value>,
    types: Vec<Type>,
    result: Option<(VarId, Type)>,
}

impl<'a> Run<'a> {
    pub(super) fn call_stmt(
        &mut self,
        frame: &Frame,
        to: Option<VarId>,
        callee: &Expr,
        args: &[Expr],
        state: State,
        out: &mut Vec<Step>,
    ) -> Option<State> {
        let call = Call {
            args: args.iter().map(|arg| self.eval(frame, &state, arg)).collect(),
            types: args.iter().map(|arg| arg.ty).collect(),
            result: to.map(|var| (var, frame.function.vars[var.index()].ty)),
        };
        let callee = self.pointer(frame, &state, callee);
        let choices = self.callees(callee, &call);
        self.call_one_of(&choices, &call, state, out)
    }

    /// The functions that a pointer may name, each with its condition.
    fn callees(&mut self, callee: Pointer, call: &Call) -> Vec<(Term, FunctionId)> {
        let targets = self.targets(callee);
        let traced = targets.iter().filter_map(|&(chosen, id)| match self.objects.get(id) {
            Object::Function(function) => Some((chosen, *function)),
            _ => None,
        });
        let traced: Vec<(Term, FunctionId)> = traced.collect();
        if traced.len() == targets.len() {
            return traced;
        }
        let (program, on_host) = (self.program, self.host.is_some());
        let fits = |&id: &FunctionId| {
            let function = program.function(id);
            let types = function.params.iter().map(|param| function.vars[param.index()].ty);
            types.eq(call.types.iter().copied()) && call.result.is_none_or(|(_, ty)| function.result == Some(ty))
        };
        let choose = |id| {
            let object = self.objects.function(id);
            let function = self.start_of(object);
            (self.compare_pointers(Op::Eq, callee, function), id)
        };
        functions_with_address_taken(program, on_host).into_iter().filter(fits).map(choose).collect()
    }

    fn call_one_of(
        &mut self,
        choices: &[(Term, FunctionId)],
        call: &Call,
        state: State,
        out: &mut Vec<Step>,
    ) -> Option<State> {
        let Some((&(chosen, function), others)) = choices.split_first() else {
            out.push(self.gap(GapKind::UnknownCallee, "call through a function pointer whose target is not known"));
            return Some(self.skip_call(None, call, state));
        };
        self.branch(chosen, state, out, |run, taken, state, out| {
            if !taken {
                return run.call_one_of(others, call, state, out);
            }
            if run.calls.contains(&function) {
                let name = &run.program.function(function).name;
                out.push(run.gap(GapKind::Recursion, format!("recursive call to `{name}`")));
                return Some(run.skip_call(Some(function), call, state));
            }
            if run.cuts_off(function, &call.args) {
                return Some(run.skip_call(None, call, state));
            }
            let (mut state, result) = run.call(function, &call.args, state, out)?;
            if let Some((var, _)) = call.result {
                state.vars[var.index()] = result;
            }
            Some(state)
        })
    }

    fn skip_call(&mut self, function: Option<FunctionId>, call: &Call, mut state: State) -> State {
        if self.host.is_some() {
            self.skip_host_call(function, &call.args, &mut state);
        }
        if let Some((var, ty)) = call.result {
            let cause = HavocCause::Opaque("the result of a call that is not followed".to_owned());
            state.vars[var.index()] = Some(self.havoc(ty, &cause));
        }
        state
    }

    pub(super) fn call(
        &mut self,
        id: FunctionId,
        args: &[Value],
        mut state: State,
        out: &mut Vec<Step>,
    ) -> Option<(State, Option<Value>)> {
        let function = self.program.function(id);
        let callers_vars = std::mem::replace(&mut state.vars, vec![None; function.vars.len() + 1]);
        for (param, &arg) in function.params.iter().zip(args) {
            state.vars[param.index()] = Some(arg);
        }
        let mut frame = Frame { id, function, labels: Default::default(), end: self.new_label() };
        let span = self.span;
        self.calls.push(id);
        let end = self.block(frame.end, state, out, |run, state, out| run.body(&mut frame, &function.body, state, out));
        self.calls.pop();
        self.span = span;
        let mut state = end?;
        let result = std::mem::replace(&mut state.vars, callers_vars).pop().flatten();
        self.objects.slots_of(id).for_each(|slot| drop(state.locals.remove(&slot)));
        Some((state, result))
    }
}

fn functions_with_address_taken(program: &jaminan::Program, on_host: bool) -> BTreeSet<FunctionId> {
    let functions = program.host.first_function.filter(|_| !on_host).map_or(usize::MAX, FunctionId::index);
    let globals = program.host.first_global.filter(|_| !on_host).map_or(usize::MAX, jaminan::GlobalId::index);
    let mut found = BTreeSet::new();
    let mut note = |expr: &Expr| {
        expr.walk(&mut |inner| {
            if let ExprKind::FunctionAddress(id) = inner.kind {
                found.insert(id);
            }
        })
    };
    for function in program.functions.iter().take(functions) {
        Stmt::walk(&function.body, &mut |stmt| {
            let callee = usize::from(matches!(stmt.kind, jaminan::StmtKind::Call { .. }));
            stmt.operands().into_iter().skip(callee).for_each(&mut note)
        });
    }
    program
        .globals
        .iter()
        .take(globals)
        .flat_map(|global| global.initial.iter().flatten())
        .for_each(|(_, value)| note(value));
    found
}

/// A function, and all that it names, directly or not.
pub(super) fn functions_reached(program: &jaminan::Program, from: FunctionId) -> BTreeSet<FunctionId> {
    let (mut reached, mut waiting) = (BTreeSet::from([from]), vec![from]);
    while let Some(id) = waiting.pop() {
        Stmt::walk(&program.function(id).body, &mut |stmt| {
            for operand in stmt.operands() {
                operand.walk(&mut |expr| match expr.kind {
                    ExprKind::FunctionAddress(named) if reached.insert(named) => waiting.push(named),
                    _ => {}
                });
            }
        });
    }
    reached
}
