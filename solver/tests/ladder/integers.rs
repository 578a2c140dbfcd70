use crate::dsl::*;
use jaminan::{Op, Type};
use solver::{Answer, GaveUp, always_overflows, with_ladder};
use std::time::Instant;

fn thread_id() -> E {
    Pair::of_block(1024, 1).threads[0].t[0]
}

#[test]
fn unsigned_values_wrap_below_zero() {
    let (t, [w]) = (thread_id(), params(Type::U32));
    refuted(vec![(t - 1).lt(w), t.eq(0)]);
    assert_eq!(t.value(&witnessed(vec![(t - 1).to(Type::I64).gt(5000)])), 0);
    assert_eq!(t.value(&witnessed(vec![(t - 1).int().lt(0)])), 0);
    assert_eq!(t.value(&witnessed(vec![((t - 1) % 1000).eq(295), t.lt(5)])), 0);
}

#[test]
fn indices_that_may_wrap_are_compared_as_ideal_values() {
    let [n] = params(Type::I32);
    twins(|bug| Pair::of_grid(1).race(|p| (vec![], if bug { p.t[0] } else { p.global(0) } + n)));
}

#[test]
fn what_thread_ids_alone_overflow_wraps() {
    for ty in [Type::U32, Type::I32] {
        twins(|bug| Pair::of_block(if bug { 512 } else { 256 }, 1).race(|p| (vec![], (p.t[0].to(ty) << 24) >> 24)));
        twins(|bug| Pair::of_block(if bug { 512 } else { 256 }, 1).race(|p| (vec![], (p.t[0].to(ty) << 24) / 256)));
    }
    let t = thread_id();
    assert_eq!(t.value(&witnessed(vec![(unsigned(1) << (t & 31)).int().lt(0)])), 31);
}

#[test]
fn the_upper_half_of_a_product_wraps_in_a_sum() {
    let [a, b] = params(Type::I32);
    witnessed(vec![a.eq(-1), b.eq(5), (a.to(Type::U32).op(Op::MulHigh, a) + b).eq(3)]);
}

#[test]
fn narrowing_wraps() {
    twins(|bug| Pair::of_block(if bug { 257 } else { 256 }, 1).race(|p| (vec![], p.t[0].to(Type::I8))));
    let (t, [n]) = (thread_id(), params(Type::I32));
    witnessed(vec![((t.to(Type::U64) << 32) + 1).to(Type::U32).eq(1), t.gt(0)]);
    witnessed(vec![((n << 8) >> 8).lt(0), n.gt(0)]);
}

#[test]
fn a_mask_that_is_shifted_left_runs_out() {
    let k = shared_counter();
    assert_eq!(k.value(&witnessed(vec![(unsigned(1) << k).eq(0)])), 32);
}

#[test]
fn data_spans_its_type() {
    let (x, [n]) = (contents(Type::U32)(int(0)), params(Type::U32));
    witnessed(vec![x.int().lt(0)]);
    witnessed(vec![(x + 1).eq(0)]);
    witnessed(vec![(x << 16).eq(0), x.ne(0)]);
    witnessed(vec![n.eq(0xffff_ffff)]);
    witnessed(vec![contents(Type::I32)(int(0)).lt(0)]);
}

#[test]
fn a_parameter_that_is_a_mask_may_have_every_bit() {
    let (t, [x, y]) = (thread_id(), params(Type::U32));
    for all_ones in [x ^ y, x | y, x & y, x.op(Op::Min, y), t.eq(0).select(x, y)] {
        witnessed(vec![all_ones.eq(0xffff_ffff)]);
    }
    witnessed(vec![x.unary(Op::Not).eq(0)]);
    witnessed(vec![(x ^ y).int().lt(0)]);
    witnessed(vec![t.eq(0), (t - 1).eq(x)]);
    refuted(vec![(x & t).eq(0xffff_ffff)]);
}

#[test]
fn division_rounds_towards_zero() {
    let [a, d] = params(Type::I32);
    witnessed(vec![(a % 4).eq(-3), (a / 4).eq(-1)]);
    refuted(vec![(a % 4).gt(0), a.lt(0)]);
    witnessed(vec![d.lt(-1), (a / d).eq(-2), (a % d).eq(1)]);
}

#[test]
fn a_division_that_is_not_evaluated_excludes_nothing() {
    let [a, d] = params(Type::I32);
    witnessed(vec![d.ne(0).select(a % d, int(7)).eq(7), d.eq(0), a.eq(3)]);
}

#[test]
fn bits_of_a_mask() {
    let t = thread_id();
    let named = |mask: i64| ((unsigned(mask) >> (t & 31)) & 1).eq(1);
    twins(|bug| vec![named(if bug { 0x1ffff } else { 0xffff }), (t % 32).gt(15)]);
    twins(|bug| vec![t.unary(Op::Popcount).gt(10 - i64::from(bug))]);
    twins(|bug| vec![t.unary(Op::LeadingZeros).lt(22 + i64::from(bug))]);
    twins(|bug| vec![t.unary(Op::TrailingZeros).eq(10 - i64::from(bug))]);
    twins(|bug| vec![(t & t.unary(Op::Neg)).eq(if bug { 8 } else { 6 })]);
}

#[test]
fn floats_are_unknown_functions() {
    let ([x], [i, j], data) = (params(Type::F32), params(Type::I32), contents(Type::F32));
    twins(|bug| vec![i.eq(j + i64::from(bug)), (data(i) * x).lt(x), (data(j) * x).lt(x).unary(Op::Not)]);
    witnessed(vec![x.ne(data(i)), x.int().eq(5)]);
}

#[test]
fn a_hash_of_equal_data_is_equal() {
    let ([i, j], data) = (params(Type::I32), contents(Type::U32));
    let hash = |at: E| (0..500).fold(data(at), |hash, _| (hash ^ (hash >> 15)) * 0x85eb_ca6b);
    twins(|bug| vec![i.eq(3), j.eq(3 + i64::from(bug)), data(i).lt(2), data(j).lt(2), (data(i) ^ data(j)).ne(0)]);
    assert!(!matches!(decide(&[(hash(i) % 16).eq(hash(j) % 16), i.ne(j)]), Answer::Unsat));
}

#[test]
fn certain_overflows_are_found() {
    let (t, overflows) = (thread_id().int(), |e: E| with_terms(|terms| always_overflows(terms, e.0)));
    assert!(overflows(((t + 70_000) * 70_000).lt(t)));
    assert!(!overflows(((t + 7) * 70_000).lt(t)));
    assert!(!overflows((t + 70_000).to(Type::U32) - 1));
}

#[test]
fn a_deadline_in_the_past_gives_up() {
    let [a, b] = params(Type::I32);
    let condition = (a * b).eq(91).0;
    let answer = with_terms(|terms| with_ladder(Some(Instant::now()), |ladder| ladder.decide(terms, &[condition])));
    assert!(matches!(answer, Answer::Unknown(GaveUp::Clock)));
}

#[test]
fn the_printed_query_is_linear_and_names_its_symbols() {
    let thread = Pair::of_grid(1).threads[0];
    let beyond = [
        thread.t[0].lt(thread.block[0]),
        thread.b[0].lt(thread.grid[0]),
        (thread.grid[0] * thread.block[0]).le(thread.global(0)),
    ];
    let query = beyond.map(|condition| condition.0);
    let text = with_terms(|terms| with_ladder(None, |ladder| ladder.smt(terms, &query)));
    assert!(text.contains("(declare-fun |BlockDim.X#") && text.ends_with("(check-sat)\n"), "{text}");
    let solver = z3::Solver::new();
    solver.from_string(text);
    assert_eq!(solver.check(), z3::SatResult::Unsat);
}
