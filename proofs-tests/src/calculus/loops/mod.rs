//! Loops as CUDA has them, written in the IR: where closed forms and trip counts could go wrong.

mod generate;
mod interpret;

pub use interpret::Trace;

use super::ir::{Builder, assign, at, not};
use super::trace::array_name;
use super::{Inferred, Input, Valuation};
use jaminan::{Expr, Program, StmtKind, Type};
use proptest::prelude::*;
use protocol::Role;
use std::fmt::{self, Debug, Formatter};

/// The scalar parameters, in order.
pub const PARAMS: [&str; 3] = ["n", "m", "u"];

pub struct Loops {
    pub program: Program,
}

/// Values for [`PARAMS`].
#[derive(Clone, Copy, Debug)]
pub struct Arguments(pub [i64; 3]);

pub fn loops() -> impl Strategy<Value = Loops> {
    proptest::collection::vec(any::<u8>(), 120).prop_map(|choices| Loops { program: generate::program(&choices) })
}

pub fn arguments() -> impl Strategy<Value = Arguments> {
    (-3..12i64, -2..5i64, 0..20i64).prop_map(|(n, m, u)| Arguments([n, m, u]))
}

impl Loops {
    /// `for (ty i = start; test; i = next) P[0] = i;`, where `header` makes the three clauses from `i` and `n`.
    pub fn counting(ty: Type, header: impl FnOnce(Expr, Expr) -> [Expr; 3]) -> Loops {
        let mut builder = Builder::default();
        let (address, n) = (builder.param("P", Type::Ptr), builder.param(PARAMS[0], Type::I32));
        let (i, label) = (builder.var("i", ty), builder.label());
        let [start, test, next] = header(i.clone(), n);
        let test = StmtKind::If { condition: not(test), then: vec![at(2, StmtKind::Exit(label))], otherwise: vec![] };
        let store = StmtKind::Store { address, value: i.clone(), volatile: false };
        let repeat = StmtKind::Loop { body: vec![at(2, test), at(3, store), at(2, assign(&i, next))] };
        let body = vec![at(1, assign(&i, start)), at(2, StmtKind::Block { label, body: vec![at(2, repeat)] })];
        Loops { program: builder.finish(body) }
    }
}

impl Arguments {
    pub fn named(self, name: &str) -> Option<i64> {
        PARAMS.iter().position(|&param| param == name).map(|position| self.0[position])
    }

    fn initial(self, array: char, offset: i64) -> u64 {
        Input { n: 0, seed: self.0[2] as u64 }.initial(array, offset) as u64
    }

    /// Knows the launch, and the arrays that are never written.
    pub fn valuation(self, inferred: &Inferred, tid: usize) -> Valuation<'_> {
        let protocol = &inferred.protocol;
        Valuation::new(&protocol.terms, move |symbol, args| match symbol.role {
            Role::Builtin(..) => Some(tid as u64),
            Role::Param => self.named(&symbol.name).map(|value| value as u64),
            Role::Contents(array) => Some(self.initial(array_name(protocol, array), args[0] as i64)),
            Role::Counter | Role::Load(_) | Role::Opaque(_) => None,
        })
    }
}

impl Debug for Loops {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.program)
    }
}
