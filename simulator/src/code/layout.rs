//! What a kernel can reach, and the addresses that its variables get.

use crate::value::pointer;
use jaminan::{Expr, ExprKind, FunctionId, GlobalId, Op, Program, Space, Stmt, Type};
use rustc_hash::FxHashSet;

/// The variables that the kernel can reach, in the order of their regions.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub shared: Vec<GlobalId>,
    pub device: Vec<GlobalId>,
    /// By global; null for one that is not laid out.
    pub addresses: Vec<u64>,
}

/// The functions and variables that the kernel names, directly or not.
pub(super) fn reachable(program: &Program, kernel: FunctionId) -> (Vec<FunctionId>, Vec<GlobalId>) {
    let (mut functions, mut globals) = (Vec::new(), Vec::new());
    let entry = ExprKind::FunctionAddress(kernel);
    let mut seen = FxHashSet::from_iter([entry.clone()]);
    let mut pending = std::collections::VecDeque::from([entry]);
    while let Some(address) = pending.pop_front() {
        let mut note = |expr: &Expr| {
            let is_address = matches!(expr.kind, ExprKind::FunctionAddress(_) | ExprKind::GlobalAddress(_));
            if is_address && seen.insert(expr.kind.clone()) {
                pending.push_back(expr.kind.clone());
            }
        };
        if let ExprKind::FunctionAddress(id) = address {
            functions.push(id);
            let body = &program.function(id).body;
            Stmt::walk(body, &mut |stmt| stmt.operands().into_iter().for_each(|expr| expr.walk(&mut note)));
        } else if let ExprKind::GlobalAddress(id) = address {
            globals.push(id);
            program.global(id).initial.iter().flatten().for_each(|(_, expr)| expr.walk(&mut note));
        }
    }
    (functions, globals)
}

impl Layout {
    pub(super) fn new(program: &Program, globals: &[GlobalId]) -> Layout {
        let mut layout = Layout { addresses: vec![0; program.globals.len()], ..Layout::default() };
        let mut dynamic = None;
        for &id in globals {
            let global = program.global(id);
            let (list, regions) = match global.space {
                Space::Shared => (&mut layout.shared, pointer::SHARED..pointer::LOCAL),
                Space::Global | Space::Constant => (&mut layout.device, pointer::DEVICE..pointer::END),
            };
            let mut place = || {
                let region = regions.clone().nth(list.len());
                list.extend(region.map(|_| id));
                region.map_or(0, pointer::start)
            };
            layout.addresses[id.index()] = if global.dynamic { *dynamic.get_or_insert_with(place) } else { place() };
        }
        layout
    }

    /// The value of an expression that is made of constants and addresses.
    pub fn constant(&self, expr: &Expr) -> Option<u64> {
        match &expr.kind {
            ExprKind::Const(value) => Some(*value),
            ExprKind::GlobalAddress(id) => Some(self.addresses[id.index()]),
            ExprKind::FunctionAddress(id) => Some(pointer::start(pointer::FUNCTIONS) + u64::from(id.0)),
            ExprKind::Offset { base, index, stride } => {
                let bytes =
                    (self.constant(index)? as i64).checked_mul(*stride).filter(|&n| i32::try_from(n).is_ok())?;
                Some(self.constant(base)?.wrapping_add_signed(bytes))
            }
            ExprKind::Op(op @ (Op::Convert | Op::Reinterpret | Op::Neg), operands) if expr.ty != Type::Ptr => {
                op.apply(expr.ty, operands[0].ty, &[self.constant(&operands[0])?])
            }
            ExprKind::Var(_) | ExprKind::Builtin(..) | ExprKind::SlotAddress(_) | ExprKind::Op(..) => None,
        }
    }
}
