//! Strategies for kernels of the calculus.

use super::THREADS;
use super::syntax::Expr::{Bound, N, Number, Tid};
use super::syntax::{ARRAYS, Expr, Kernel, Kind, Stmt, Test};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

/// What a family of kernels is made of. The numbers are weights.
#[derive(Clone, Copy)]
struct Mix {
    arrays: &'static [char],
    /// Loads whose value is used.
    lets: u32,
    vars: u32,
    syncs: u32,
    exits: u32,
}

/// The paper's calculus, and no more.
pub fn core_kernels() -> impl Strategy<Value = Kernel> {
    kernels(Mix { arrays: &ARRAYS, lets: 5, vars: 2, syncs: 0, exits: 0 })
}

/// With barriers and early exits as well.
pub fn synchronized_kernels() -> impl Strategy<Value = Kernel> {
    kernels(Mix { arrays: &ARRAYS[1..], lets: 6, vars: 1, syncs: 5, exits: 2 })
}

/// With barriers and early exits, and no use for what they read.
pub fn exact_kernels() -> impl Strategy<Value = Kernel> {
    kernels(Mix { arrays: &ARRAYS[..1], lets: 0, vars: 0, syncs: 8, exits: 2 })
}

fn kernels(mix: Mix) -> impl Strategy<Value = Kernel> {
    let sizes = select(vec![0..=3, 0..=1, 1..=3, 0..=0, 1..=1, 3..=3]);
    (vec(statements(mix, 3), 1..=4), sizes).prop_map(|(body, sizes)| Kernel::new(body, sizes))
}

fn statements(mix: Mix, depth: u32) -> BoxedStrategy<Stmt> {
    let (arrays, tests) = (|| select(mix.arrays), || tests(mix));
    // Two threads never store one number, so a mistake about benign writes cannot hide among the rest.
    let values = if mix.lets == 0 { Just(Tid).boxed() } else { prop_oneof![Just(Tid), expressions()].boxed() };
    let store = (arrays(), indices(), values).prop_map(|(array, index, value)| Kind::Store { array, index, value });
    let read = (arrays(), indices()).prop_map(|(array, index)| Kind::Let { array, index, body: Vec::new() });
    let exit = (tests(), select(vec![Kind::Break, Kind::Continue, Kind::Return])).prop_map(|(test, exit)| Kind::If {
        test,
        then: vec![exit.into()],
        otherwise: Vec::new(),
    });
    let mut kinds =
        vec![(7, store.boxed()), (3, read.boxed()), (mix.syncs, Just(Kind::Sync).boxed()), (mix.exits, exit.boxed())];
    if depth > 0 {
        let inner = statements(mix, depth - 1);
        let (body, rare) = (|| vec(inner.clone(), 1..=depth.clamp(2, 3) as usize), vec(inner.clone(), 0..=1));
        let branch = (tests(), body(), rare).prop_map(|(test, then, otherwise)| Kind::If { test, then, otherwise });
        let from = prop_oneof![4 => Just(Number(0)), 1 => operands(mix)];
        let repeat = (from, operands(mix), body()).prop_map(|(from, to, body)| Kind::For { from, to, body });
        let load = (arrays(), indices(), body()).prop_map(|(array, index, body)| Kind::Let { array, index, body });
        let var = body().prop_map(|body| Kind::Var { body });
        kinds.extend([(4, branch.boxed()), (6, repeat.boxed()), (mix.lets, load.boxed()), (mix.vars, var.boxed())]);
    }
    kinds.retain(|&(weight, _)| weight > 0);
    Union::new_weighted(kinds).prop_map(Stmt::from).boxed()
}

fn variables() -> impl Strategy<Value = Expr> {
    prop_oneof![Just(Bound(0)), (0..3usize).prop_map(Bound)]
}

fn expressions() -> impl Strategy<Value = Expr> {
    let leaves = prop_oneof![2 => (0..4i64).prop_map(Number), 2 => Just(Tid), 1 => Just(N), 3 => variables()];
    leaves.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            (inner.clone(), inner.clone()).prop_map(|(a, b)| a + b),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| a - b),
            (inner.clone(), 2..4i64).prop_map(|(a, factor)| a * factor),
            (inner, 2..4i64).prop_map(|(a, modulus)| a % modulus),
        ]
    })
}

/// Mostly ones in which threads differ, so that a race takes two statements or two iterations.
fn indices() -> impl Strategy<Value = Expr> {
    prop_oneof![
        4 => Just(Tid),
        2 => Just(Tid + Number(1)),
        3 => variables().prop_map(|variable| Tid + variable),
        1 => variables().prop_map(|variable| Tid + variable * THREADS as i64),
        2 => expressions(),
    ]
}

/// Of tests and bounds: mostly uniform where barriers may hang on them.
fn operands(mix: Mix) -> impl Strategy<Value = Expr> {
    prop_oneof![
        4 => Just(N),
        4 => (0..4i64).prop_map(Number),
        1 + mix.lets / 2 => variables(),
        if mix.syncs > 0 { 1 } else { 4 } => expressions(),
    ]
}

fn tests(mix: Mix) -> impl Strategy<Value = Test> {
    let subject = || prop_oneof![4 => variables(), 1 => variables().prop_map(|x| x % 2), 2 => Just(N), 1 => Just(Tid)];
    prop_oneof![
        (subject(), operands(mix)).prop_map(|(a, b)| Test::Less(a, b)),
        (subject(), operands(mix)).prop_map(|(a, b)| Test::Equal(a, b)),
    ]
}
