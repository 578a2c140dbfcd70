//! Turns the scalar slots whose address goes nowhere into variables, and removes the temporaries that this leaves.

use super::rewrite::{assigned, bodies, each_body, each_leaf, each_statement};
use jaminan::*;

pub fn promote(function: &mut Function) {
    slots_to_vars(function);
    forward_copies(function);
    let mut uses = vec![0; function.vars.len()];
    Stmt::walk(&function.body, &mut |statement| reads(statement, |var| uses[var.index()] += 1));
    name_results(&mut function.body, &function.vars, &uses);
    drop_unused_vars(function);
}

fn slots_to_vars(function: &mut Function) {
    let mut types: Vec<Option<Type>> = function.slots.iter().map(|slot| slot.shape.scalar()).collect();
    Stmt::walk(&function.body, &mut |statement| {
        let direct = direct_access(statement, &function.vars).filter(|(slot, ty)| types[slot.index()] == Some(*ty));
        for operand in statement.operands().into_iter().skip(direct.is_some().into()) {
            operand.walk(&mut |inner| {
                if let ExprKind::SlotAddress(slot) = inner.kind {
                    types[slot.index()] = None;
                }
            });
        }
    });
    // A parameter's slot, which the function starts by filling, becomes the parameter itself.
    let mut vars: Vec<Option<VarId>> = vec![None; types.len()];
    function.body.retain(|statement| match (&statement.kind, direct_access(statement, &function.vars)) {
        (StmtKind::Store { value: Expr { kind: ExprKind::Var(var), .. }, .. }, Some((slot, _)))
            if types[slot.index()].is_some()
                && function.params.contains(var)
                && function.slots[slot.index()].span == statement.span
                && function.slots[slot.index()].name == function.vars[var.index()].name
                && !vars.contains(&Some(*var)) =>
        {
            vars[slot.index()] = Some(*var);
            false
        }
        _ => true,
    });
    let mut kept = Vec::new();
    for (at, slot) in std::mem::take(&mut function.slots).into_iter().enumerate() {
        kept.push(SlotId(function.slots.len() as u32));
        match types[at] {
            None => function.slots.push(slot),
            Some(_) if vars[at].is_some() => {}
            Some(ty) => {
                vars[at] = Some(VarId(function.vars.len() as u32));
                function.vars.push(Var { name: slot.name, ty });
            }
        }
    }
    each_statement(&mut function.body, &mut |statement| {
        let promoted = |address: &Expr| match address.kind {
            ExprKind::SlotAddress(slot) => vars[slot.index()],
            _ => None,
        };
        match &mut statement.kind {
            StmtKind::Declare(slot) => match vars[slot.index()] {
                Some(to) => statement.kind = StmtKind::Havoc { to, cause: HavocCause::Uninitialized },
                None => *slot = kept[slot.index()],
            },
            StmtKind::Load { to, address, .. } => {
                if let Some(var) = promoted(address) {
                    statement.kind = StmtKind::Assign { to: *to, value: Expr::var(function.vars[var.index()].ty, var) };
                }
            }
            StmtKind::Store { address, value, .. } => {
                if let Some(to) = promoted(address) {
                    statement.kind = StmtKind::Assign { to, value: value.clone() };
                }
            }
            _ => {}
        }
        each_leaf(statement, |leaf| {
            if let ExprKind::SlotAddress(slot) = leaf {
                *slot = kept[slot.index()];
            }
        });
    });
}

/// The slot that a statement loads or stores at its very address, and the type of the value.
fn direct_access(statement: &Stmt, vars: &[Var]) -> Option<(SlotId, Type)> {
    let (address, ty) = match &statement.kind {
        StmtKind::Load { to, address, .. } => (address, vars[to.index()].ty),
        StmtKind::Store { address, value, .. } => (address, value.ty),
        _ => return None,
    };
    match address.kind {
        ExprKind::SlotAddress(slot) => Some((slot, ty)),
        _ => None,
    }
}

/// Where each variable is assigned and last needed, counting statements in source order.
struct Timeline {
    now: usize,
    assignments: Vec<Vec<usize>>,
    last_use: Vec<usize>,
    /// For each open loop, its start and the variables from before it that it reads, and so needs until it ends.
    loops: Vec<(usize, Vec<VarId>)>,
    copies: Vec<(VarId, VarId)>,
}

impl Timeline {
    fn visit(&mut self, body: &mut [Stmt]) {
        for statement in body {
            self.now += 1;
            reads(statement, |var| {
                self.last_use[var.index()] = self.now;
                let born = self.assignments[var.index()].first().copied().unwrap_or(0);
                self.loops.iter_mut().find(|(start, _)| *start > born).into_iter().for_each(|(_, vars)| vars.push(var));
            });
            assigned(statement).into_iter().for_each(|to| self.assignments[to.index()].push(self.now));
            match &mut statement.kind {
                StmtKind::Assign { to, value: Expr { kind: ExprKind::Var(from), .. } } => {
                    self.copies.push((*to, *from))
                }
                StmtKind::Loop { body } => {
                    self.loops.push((self.now, Vec::new()));
                    self.visit(body);
                    let (_, needed) = self.loops.pop().unwrap_or_default();
                    needed.into_iter().for_each(|var| self.last_use[var.index()] = self.now + 1);
                }
                _ => bodies(statement).into_iter().for_each(|body| self.visit(body)),
            }
        }
    }
}

/// Replaces a temporary copy of a named variable by the variable, if that stays as it is while the copy is needed.
fn forward_copies(function: &mut Function) {
    let count = function.vars.len();
    let mut timeline = Timeline {
        now: 0,
        assignments: vec![Vec::new(); count],
        last_use: vec![0; count],
        loops: Vec::new(),
        copies: Vec::new(),
    };
    timeline.visit(&mut function.body);
    let mut original: Vec<Option<VarId>> = vec![None; count];
    let is_temporary = |var: VarId| function.vars[var.index()].name.is_empty() && !function.params.contains(&var);
    for &(copy, from) in timeline.copies.iter().filter(|&&(copy, from)| is_temporary(copy) && !is_temporary(from)) {
        let [born] = timeline.assignments[copy.index()][..] else { continue };
        let changes = &timeline.assignments[from.index()];
        let next_change = changes.get(changes.partition_point(|&at| at < born));
        if next_change.is_none_or(|&at| at >= timeline.last_use[copy.index()]) {
            original[copy.index()] = Some(from);
        }
    }
    each_body(&mut function.body, &mut |body| {
        body.retain(
            |statement| !matches!(statement.kind, StmtKind::Assign { to, .. } if original[to.index()].is_some()),
        );
    });
    each_statement(&mut function.body, &mut |statement| {
        each_leaf(statement, |leaf| {
            if let ExprKind::Var(var) = leaf {
                *var = original[var.index()].unwrap_or(*var);
            }
        });
    });
}

/// Makes `t = load p; x = t` into `x = load p`.
fn name_results(body: &mut Vec<Stmt>, vars: &[Var], uses: &[u32]) {
    each_body(body, &mut |body| {
        body.dedup_by(|next, first| match (&next.kind, assigned(first)) {
            (StmtKind::Assign { to, value: Expr { kind: ExprKind::Var(from), .. } }, Some(result))
                if result == from && uses[from.index()] == 1 && vars[from.index()].name.is_empty() =>
            {
                *result = *to;
                true
            }
            _ => false,
        });
    });
}

fn drop_unused_vars(function: &mut Function) {
    let old = std::mem::take(&mut function.vars);
    let mut numbers: Vec<Option<VarId>> = vec![None; old.len()];
    let mut renumber = |var: &mut VarId| {
        *var = *numbers[var.index()].get_or_insert_with(|| {
            function.vars.push(old[var.index()].clone());
            VarId(function.vars.len() as u32 - 1)
        });
    };
    function.params.iter_mut().for_each(&mut renumber);
    each_statement(&mut function.body, &mut |statement| {
        assigned(statement).into_iter().for_each(&mut renumber);
        each_leaf(statement, |leaf| {
            if let ExprKind::Var(var) = leaf {
                renumber(var);
            }
        });
    });
}

fn reads(statement: &Stmt, mut visit: impl FnMut(VarId)) {
    for operand in statement.operands() {
        operand.walk(&mut |inner| {
            if let ExprKind::Var(var) = inner.kind {
                visit(var);
            }
        });
    }
}
