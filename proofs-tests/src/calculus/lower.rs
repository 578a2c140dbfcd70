//! From the calculus to the IR.

use super::ir::{self, Builder, assign, at, binary, int};
use super::syntax::{self, ARRAYS, Kernel, Kind, Test};
use jaminan::{AssumeKind, Expr, HavocCause, Label, Op, Program, Scope, Stmt, StmtKind, Type};

/// What the value of a `var` is called.
pub(super) const VAR: &str = "a `var`";

impl Kernel {
    pub fn lower(&self) -> Program {
        let mut builder = Builder::default();
        let arrays = ARRAYS.map(|name| (name, builder.param(&name.to_string(), Type::Ptr)));
        let n = builder.param("n", Type::I32);
        let (low, high) = (int(*self.sizes.start()), int(*self.sizes.end()));
        let contract = match low == high {
            true => binary(Op::Eq, n.clone(), low),
            false => binary(Op::And, binary(Op::Le, low, n.clone()), binary(Op::Le, n.clone(), high)),
        };
        let mut lowering = Lowering { builder, arrays, n, bound: Vec::new(), loops: Vec::new() };
        let mut body = vec![at(0, StmtKind::Assume { condition: contract, kind: AssumeKind::Precondition })];
        body.extend(lowering.body(&self.body));
        lowering.builder.finish(body)
    }
}

struct Lowering {
    builder: Builder,
    arrays: [(char, Expr); ARRAYS.len()],
    n: Expr,
    bound: Vec<Expr>,
    /// Where `break` and `continue` go.
    loops: Vec<[Label; 2]>,
}

impl Lowering {
    fn body(&mut self, body: &[syntax::Stmt]) -> Vec<Stmt> {
        body.iter().flat_map(|stmt| self.stmt(stmt)).collect()
    }

    fn under(&mut self, var: Expr, body: &[syntax::Stmt]) -> Vec<Stmt> {
        self.bound.push(var);
        let body = self.body(body);
        self.bound.pop();
        body
    }

    fn stmt(&mut self, stmt: &syntax::Stmt) -> Vec<Stmt> {
        let here = |kind| vec![at(stmt.site, kind)];
        match &stmt.kind {
            Kind::Let { array, index, body } => {
                let (var, address) = (self.builder.var("x", Type::I32), self.address(*array, index));
                [here(StmtKind::Load { to: ir::id(&var), address, volatile: false }), self.under(var, body)].concat()
            }
            Kind::Var { body } => {
                let (var, cause) = (self.builder.var("x", Type::I32), HavocCause::Opaque(VAR.to_owned()));
                [here(StmtKind::Havoc { to: ir::id(&var), cause }), self.under(var, body)].concat()
            }
            Kind::Store { array, index, value } => {
                here(StmtKind::Store { address: self.address(*array, index), value: self.expr(value), volatile: false })
            }
            Kind::If { test, then, otherwise } => {
                let condition = match test {
                    Test::Less(a, b) => binary(Op::Lt, self.expr(a), self.expr(b)),
                    Test::Equal(a, b) => binary(Op::Eq, self.expr(a), self.expr(b)),
                };
                here(StmtKind::If { condition, then: self.body(then), otherwise: self.body(otherwise) })
            }
            Kind::For { from, to, body } => {
                let (var, labels) = (self.builder.var("i", Type::I32), [self.builder.label(), self.builder.label()]);
                let (start, condition) = (assign(&var, self.expr(from)), binary(Op::Lt, var.clone(), self.expr(to)));
                let test = StmtKind::If { condition, then: Vec::new(), otherwise: here(StmtKind::Exit(labels[0])) };
                let step = assign(&var, binary(Op::Add, var.clone(), int(1)));
                self.loops.push(labels);
                let inside = StmtKind::Block { label: labels[1], body: self.under(var, body) };
                self.loops.pop();
                let repeat = StmtKind::Loop { body: [test, inside, step].map(here).concat() };
                [start, StmtKind::Block { label: labels[0], body: here(repeat) }].map(here).concat()
            }
            Kind::Sync => here(StmtKind::Barrier { scope: Scope::Block, tally: None }),
            Kind::Break => here(StmtKind::Exit(self.loops[self.loops.len() - 1][0])),
            Kind::Continue => here(StmtKind::Exit(self.loops[self.loops.len() - 1][1])),
            Kind::Return => here(StmtKind::Return(None)),
        }
    }

    fn address(&self, array: char, index: &syntax::Expr) -> Expr {
        let (_, base) = self.arrays.iter().find(|(name, _)| *name == array).expect("the array is one of `ARRAYS`");
        ir::element(base, self.expr(index))
    }

    fn expr(&self, expr: &syntax::Expr) -> Expr {
        use syntax::Expr::*;
        match expr {
            Number(number) => int(*number),
            Tid => ir::convert(Type::I32, ir::thread_idx()),
            N => self.n.clone(),
            Bound(index) => self.bound[self.bound.len() - 1 - index].clone(),
            Add(a, b) => binary(Op::Add, self.expr(a), self.expr(b)),
            Sub(a, b) => binary(Op::Sub, self.expr(a), self.expr(b)),
            Mul(a, factor) => binary(Op::Mul, self.expr(a), int(*factor)),
            Rem(a, modulus) => binary(Op::Rem, self.expr(a), int(*modulus)),
        }
    }
}
