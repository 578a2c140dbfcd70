//! Walks over statements that may change them.

use jaminan::{ExprKind, Stmt, StmtKind, VarId};

pub fn each_body(body: &mut Vec<Stmt>, visit: &mut impl FnMut(&mut Vec<Stmt>)) {
    visit(body);
    body.iter_mut().flat_map(bodies).for_each(|inner| each_body(inner, visit));
}

pub fn each_statement(body: &mut Vec<Stmt>, visit: &mut impl FnMut(&mut Stmt)) {
    each_body(body, &mut |body| body.iter_mut().for_each(&mut *visit));
}

/// Visits the operands of a statement that have none of their own.
pub fn each_leaf(statement: &mut Stmt, mut visit: impl FnMut(&mut ExprKind)) {
    let mut pending = statement.operands_mut();
    while let Some(expr) = pending.pop() {
        match &mut expr.kind {
            ExprKind::Offset { base, index, .. } => pending.extend([&mut **base, &mut **index]),
            ExprKind::Op(_, operands) => pending.extend(operands),
            leaf => visit(leaf),
        }
    }
}

pub fn bodies(statement: &mut Stmt) -> Vec<&mut Vec<Stmt>> {
    match &mut statement.kind {
        StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
        StmtKind::Block { body, .. } | StmtKind::Loop { body } => vec![body],
        _ => Vec::new(),
    }
}

pub fn assigned(statement: &mut Stmt) -> Option<&mut VarId> {
    use StmtKind::*;
    match &mut statement.kind {
        Assign { to, .. } | Havoc { to, .. } | Load { to, .. } | Atomic { to, .. } | Exchange { to, .. } => Some(to),
        Call { to, .. } => to.as_mut(),
        Host(stmt) => match &mut **stmt {
            jaminan::HostStmt::Alloc { to, .. } => Some(to),
            jaminan::HostStmt::Launch { .. } | jaminan::HostStmt::Clobber { .. } | jaminan::HostStmt::Unit { .. } => {
                None
            }
        },
        Barrier { tally, .. } => tally.as_mut().map(|(to, _)| to),
        Declare(_)
        | Store { .. }
        | Copy { .. }
        | Aligned { .. }
        | Fill { .. }
        | Fence(_)
        | AsyncCopy { .. }
        | AsyncCommit
        | AsyncWait { .. }
        | WarpBarrier { .. }
        | If { .. }
        | Block { .. }
        | Loop { .. }
        | Exit(_)
        | Return(_)
        | Halt
        | Assume { .. }
        | DroppedAssumption
        | Gap(_) => None,
    }
}
