//! Terms written with Rust's operators, and two threads that evaluate one access.

use jaminan::{Axis, Builtin, Op, Type};
use protocol::{Evaluator, Model, Role, Side, Symbol, Term, Terms};
use solver::{Answer, with_ladder};
use std::cell::RefCell;

thread_local! {
    static TERMS: RefCell<Terms> = RefCell::default();
}

#[derive(Clone, Copy)]
pub struct E(pub Term);

pub fn with_terms<T>(work: impl FnOnce(&mut Terms) -> T) -> T {
    TERMS.with_borrow_mut(work)
}

pub trait Operand {
    fn of_type(self, ty: Type) -> Term;
}

impl Operand for E {
    fn of_type(self, ty: Type) -> Term {
        self.to(ty).0
    }
}

impl Operand for i64 {
    fn of_type(self, ty: Type) -> Term {
        with_terms(|terms| terms.int(ty, self.into()))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Operand> std::ops::$name<T> for E {
            type Output = E;

            fn $method(self, other: T) -> E {
                self.op(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem, Shl shl Shl, Shr shr Shr);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl E {
    /// The right operand is converted to the type of the left one.
    pub fn op(self, op: Op, other: impl Operand) -> E {
        let ty = with_terms(|terms| terms.ty(self.0));
        let other = other.of_type(if matches!(op, Op::Shl | Op::Shr) { Type::U32 } else { ty });
        let ty = if matches!(op, Op::Eq | Op::Ne | Op::Lt | Op::Le) { Type::Bool } else { ty };
        E(with_terms(|terms| terms.op(ty, op, &[self.0, other])))
    }

    pub fn unary(self, op: Op) -> E {
        E(with_terms(|terms| terms.op(terms.ty(self.0), op, &[self.0])))
    }

    pub fn to(self, ty: Type) -> E {
        E(with_terms(|terms| terms.convert(ty, self.0)))
    }

    pub fn int(self) -> E {
        self.to(Type::I32)
    }

    pub fn lt(self, other: impl Operand) -> E {
        self.op(Op::Lt, other)
    }

    pub fn le(self, other: impl Operand) -> E {
        self.op(Op::Le, other)
    }

    pub fn gt(self, other: impl Operand) -> E {
        self.le(other).unary(Op::Not)
    }

    pub fn eq(self, other: impl Operand) -> E {
        self.op(Op::Eq, other)
    }

    pub fn ne(self, other: impl Operand) -> E {
        self.op(Op::Ne, other)
    }

    pub fn select(self, then: E, otherwise: E) -> E {
        E(with_terms(|terms| terms.select(self.0, then.0, otherwise.0)))
    }

    pub fn value(self, model: &Model) -> i128 {
        with_terms(|terms| Evaluator::new(terms, model).number(self.0)).expect("the model gives the term a value")
    }
}

pub fn int(number: i64) -> E {
    E(number.of_type(Type::I32))
}

pub fn unsigned(number: i64) -> E {
    E(number.of_type(Type::U32))
}

pub fn variable(symbol: Symbol) -> E {
    E(with_terms(|terms| terms.variable(symbol)))
}

pub fn params<const N: usize>(ty: Type) -> [E; N] {
    [(); N].map(|()| variable(Symbol::new("n", ty, Role::Param)))
}

pub fn shared_counter() -> E {
    variable(Symbol::counter("k"))
}

/// An array that the kernel only reads.
pub fn contents(ty: Type) -> impl Fn(E) -> E {
    let id = with_terms(|terms| terms.declare(Symbol::new("data", ty, Role::Opaque("data".into()))));
    move |index| E(with_terms(|terms| terms.apply(id, &[index.0])))
}

fn builtin(builtin: Builtin, axis: Axis, side: Option<Side>, low: i128, high: i128) -> E {
    variable(Symbol {
        side,
        ..Symbol::new(format!("{builtin:?}.{axis:?}"), Type::U32, Role::Builtin(builtin, axis)).within(low, high)
    })
}

#[derive(Clone, Copy)]
pub struct Thread {
    pub t: [E; 3],
    pub b: [E; 3],
    pub block: [E; 3],
    pub grid: [E; 3],
    /// A loop counter of its own.
    pub k: E,
}

impl Thread {
    pub fn global(&self, axis: usize) -> E {
        self.b[axis] * self.block[axis] + self.t[axis]
    }
}

pub struct Pair {
    pub threads: [Thread; 2],
    /// That the launch is legal and the threads differ.
    pub facts: Vec<E>,
}

const AXES: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

impl Pair {
    /// Any launch with this many axes.
    pub fn of_grid(axes: usize) -> Pair {
        let most = |limits: [i128; 3]| std::array::from_fn(|axis| (1, if axis < axes { limits[axis] } else { 1 }));
        Pair::new(most([1024, 1024, 64]), most([i32::MAX.into(), 65535, 65535]))
    }

    pub fn of_any_block() -> Pair {
        Pair::new([(1, 1024), (1, 1), (1, 1)], [(1, 1); 3])
    }

    pub fn of_block(x: i128, y: i128) -> Pair {
        Pair::new([(x, x), (y, y), (1, 1)], [(1, 1); 3])
    }

    fn new(block: [(i128, i128); 3], grid: [(i128, i128); 3]) -> Pair {
        let make = |kind, side, ranges: [(i128, i128); 3]| -> [E; 3] {
            std::array::from_fn(|axis| match ranges[axis] {
                (low, high) if low == high => unsigned(low as i64),
                (low, high) => builtin(kind, AXES[axis], side, low, high),
            })
        };
        let (dims, blocks) = (make(Builtin::BlockDim, None, block), make(Builtin::GridDim, None, grid));
        let threads = Side::BOTH.map(|side| Thread {
            t: make(Builtin::ThreadIdx, Some(side), block.map(|(_, most)| (0, most - 1))),
            b: make(Builtin::BlockIdx, Some(side), grid.map(|(_, most)| (0, most - 1))),
            block: dims,
            grid: blocks,
            k: variable(Symbol { side: Some(side), ..Symbol::counter("k") }),
        });
        let mut facts = vec![(dims[0] * dims[1] * dims[2]).le(1024)];
        for thread in threads {
            facts.extend((0..3).flat_map(|axis| [thread.t[axis].lt(dims[axis]), thread.b[axis].lt(blocks[axis])]));
        }
        let [p, q] = threads;
        facts.extend((0..3).map(|axis| p.t[axis].ne(q.t[axis]) | p.b[axis].ne(q.b[axis])).reduce(|a, b| a | b));
        Pair { threads, facts }
    }

    /// Can the first thread's access meet the second's? Each gives its guards and the index of a 4-byte element.
    pub fn meet(&self, first: impl Fn(Thread) -> (Vec<E>, E), second: impl Fn(Thread) -> (Vec<E>, E)) -> Vec<E> {
        let ((guards_a, a), (guards_b, b)) = (first(self.threads[0]), second(self.threads[1]));
        let (a, b) = (a.to(Type::I64) * 4, b.to(Type::I64) * 4);
        [self.facts.clone(), guards_a, guards_b, vec![a.lt(b + 4), b.lt(a + 4)]].concat()
    }

    pub fn race(&self, access: impl Fn(Thread) -> (Vec<E>, E)) -> Vec<E> {
        self.meet(&access, &access)
    }
}

pub fn decide(conditions: &[E]) -> Answer {
    let conditions: Vec<Term> = conditions.iter().map(|condition| condition.0).collect();
    with_terms(|terms| with_ladder(None, |ladder| ladder.decide(terms, &conditions)))
}

#[track_caller]
pub fn refuted(conditions: Vec<E>) {
    let answer = decide(&conditions);
    assert!(matches!(answer, Answer::Unsat), "{answer:?}");
    let conditions: Vec<Term> = conditions.iter().map(|condition| condition.0).collect();
    assert!(with_terms(|terms| with_ladder(None, |ladder| ladder.refutes(terms, &conditions))));
}

#[track_caller]
pub fn witnessed(conditions: Vec<E>) -> Model {
    match decide(&conditions) {
        Answer::Sat(model) => {
            assert!(conditions.iter().all(|condition| condition.value(&model) == 1));
            model
        }
        answer => panic!("no witness: {answer:?}"),
    }
}

/// The query is refuted without its bug, and has a witness with it.
#[track_caller]
pub fn twins(query: impl Fn(bool) -> Vec<E>) {
    refuted(query(false));
    witnessed(query(true));
}
