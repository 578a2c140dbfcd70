use crate::dsl::*;
use jaminan::{Op, Type};

/// `i < n`, or with the bug `i <= n`.
fn below(i: E, n: E, bug: bool) -> E {
    if bug { i.le(n) } else { i.lt(n) }
}

#[test]
fn global_id() {
    twins(|bug| Pair::of_grid(1).race(|p| (vec![], p.b[0] * (p.block[0] - i64::from(bug)) + p.t[0])));
}

#[test]
fn grid_stride_loop() {
    let [n] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| {
            let step = if bug { p.block[0] } else { p.block[0] * p.grid[0] };
            let i = |k: E| p.global(0).int() + k * step;
            (vec![p.k.eq(0) | (i(int(0)).lt(n) & i(p.k - 1).lt(n)), i(p.k).lt(n)], i(p.k))
        })
    });
}

#[test]
fn row_and_column() {
    for ty in [Type::I32, Type::U32, Type::U64] {
        let [w, h] = params(ty);
        twins(|bug| {
            Pair::of_grid(2).race(|p| {
                let (col, row) = (p.global(0).to(ty), p.global(1).to(ty));
                (vec![below(col, w, bug), row.lt(h)], row * w + col)
            })
        });
    }
}

#[test]
fn stride_that_is_a_sum() {
    let [w, r] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(2)
            .race(|p| (vec![below(p.global(0).int(), w - r * 2, bug)], p.global(1).int() * (w - r * 2) + p.global(0)))
    });
}

#[test]
fn pitched_rows() {
    let [w, pitch] = params(Type::I32);
    twins(|bug| {
        let guards = |p: Thread| vec![p.global(0).int().lt(w), w.le(pitch + i64::from(bug))];
        Pair::of_grid(2).race(|p| (guards(p), p.global(1).int() * pitch + p.global(0)))
    });
}

#[test]
fn tensors() {
    let [w, h, d] = params(Type::I32);
    for four_axes in [false, true] {
        twins(|bug| {
            Pair::of_grid(3).race(|p| {
                let [x, y, z] = [0, 1, 2].map(|axis| p.global(axis).int());
                let batch = if four_axes { p.k } else { int(0) };
                (vec![x.lt(w), below(y, h, bug), z.lt(d)], ((batch * d + z) * h + y) * w + x)
            })
        });
    }
}

#[test]
fn transpose_by_division() {
    let [r, c] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| {
            let i = p.global(0).int();
            (vec![r.gt(0), c.gt(0), below(i, r * c, bug)], i % c * r + i / c)
        })
    });
}

#[test]
fn division_by_a_size_of_unknown_sign() {
    let [c] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| (vec![], p.global(0).int() / c * (c - i64::from(bug)) + p.global(0).int() % c))
    });
}

#[test]
fn permutation_of_four_axes() {
    let [n, c, h, w] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| {
            let i = p.global(0).int();
            let (x, y, channel, batch) = (i % w, i / w % h, i / w / h % c, i / w / h / c);
            let guards = vec![n.gt(0), c.gt(0), h.gt(0), w.gt(0), i.lt(n * c * h * w)];
            (guards, ((batch * h + y) * if bug { h } else { w } + x) * c + channel)
        })
    });
}

#[test]
fn axes_by_division_by_products() {
    let [c, h, w] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| {
            let i = p.global(0).int();
            let (x, y, channel) = (i % w, i / w % h, i / (w * h));
            (vec![h.gt(0), w.gt(0), below(channel, c, bug)], (y * w + x) * c + channel)
        })
    });
}

#[test]
fn reduction_by_halving() {
    let k = shared_counter();
    twins(|bug| {
        let stride = |p: Thread| (p.block[0] / 2) >> k;
        let guards = |p: Thread| vec![stride(p).gt(0), below(p.t[0], stride(p), bug)];
        Pair::of_any_block().meet(|p| (guards(p), p.t[0]), |p| (guards(p), p.t[0] + stride(p)))
    });
}

#[test]
fn reduction_by_remainder() {
    let s = unsigned(1) << shared_counter();
    twins(|bug| {
        let guards = |p: Thread| vec![s.lt(p.block[0]), (p.t[0] % if bug { s } else { s * 2 }).eq(0)];
        Pair::of_any_block().meet(|p| (guards(p), p.t[0]), |p| (guards(p), p.t[0] + s))
    });
}

#[test]
fn blelloch_scan() {
    let (k, [n]) = (shared_counter(), params(Type::I32));
    twins(|bug| {
        let at =
            |p: Thread, part: i64| (vec![p.t[0].int().lt(n >> (k + 1))], (int(1) << k) * (p.t[0].int() * 2 + part) - 1);
        Pair::of_any_block().meet(|p| at(p, 2), |p| at(p, if bug { 0 } else { 1 }))
    });
}

#[test]
fn bitonic_sort() {
    let size = unsigned(2) << shared_counter();
    let j = (size / 2) >> shared_counter();
    twins(|bug| {
        let guards =
            |p: Thread| vec![size.le(p.block[0]), j.gt(0), if bug { j.gt(0) } else { (p.t[0] ^ j).gt(p.t[0]) }];
        Pair::of_any_block().meet(|p| (guards(p), p.t[0]), |p| (guards(p), p.t[0] ^ j))
    });
}

#[test]
fn butterfly() {
    let stride = unsigned(256) >> shared_counter();
    twins(|bug| {
        let at = |p: Thread, offset: E| (vec![stride.gt(0)], p.t[0] * 2 - (p.t[0] & (stride - 1)) + offset);
        Pair::of_block(256, 1).meet(|p| at(p, unsigned(0)), |p| at(p, stride + i64::from(bug)))
    });
}

#[test]
fn odd_even_merge() {
    let ([length], size) = (params(Type::U32), unsigned(2) << shared_counter());
    let stride = (size / 4) >> shared_counter();
    twins(|bug| {
        let at =
            |p: Thread, back: E| (vec![size.le(length), stride.gt(0)], p.t[0] * 2 - (p.t[0] & (stride - 1)) - back);
        Pair::of_block(512, 1).meet(|p| at(p, unsigned(0)), |p| at(p, stride + i64::from(bug)))
    });
}

#[test]
fn mask_from_a_power_of_two() {
    let [n] = params(Type::U32);
    twins(|bug| {
        let guards = |p: Thread| vec![if bug { n.gt(0) } else { (n & (n - 1)).eq(0) }, p.t[0].lt(n)];
        Pair::of_any_block().race(|p| (guards(p), (p.t[0] + 1) & (n - 1)))
    });
}

#[test]
fn lane_and_warp() {
    twins(|bug| Pair::of_any_block().race(|p| (vec![(p.t[0] & if bug { 15 } else { 31 }).eq(0)], p.t[0] >> 5)));
}

#[test]
fn swizzled_tile() {
    twins(|bug| {
        let mix = if bug { Op::Or } else { Op::Xor };
        Pair::of_block(32, 32).race(|p| (vec![], p.t[1] * 32 + p.t[0].op(mix, p.t[1])))
    });
}

#[test]
fn gray_code() {
    twins(|bug| Pair::of_block(256, 1).race(|p| (vec![], p.t[0].op(if bug { Op::Or } else { Op::Xor }, p.t[0] >> 1))));
}

#[test]
fn bit_reversal() {
    twins(|bug| Pair::of_block(256, 1).race(|p| (vec![], p.t[0].unary(Op::ReverseBits) >> (24 + i64::from(bug)))));
}

#[test]
fn shuffled_bit_fields() {
    let data = contents(Type::U32);
    twins(|bug| {
        let column = |t: E| (t & !63) | ((t & 15) << 2) | ((t & 48) >> (4 + i64::from(bug)));
        Pair::of_block(128, 1).race(|p| (vec![], column(p.t[0]).int() + ((data(p.k) >> 10) & 63) * 128))
    });
}

#[test]
fn padding() {
    twins(|bug| Pair::of_any_block().race(|p| (vec![], p.t[0].op(if bug { Op::Sub } else { Op::Add }, p.t[0] >> 5))));
}

#[test]
fn vector_accesses() {
    let [w] = params(Type::I32);
    twins(|bug| {
        let pair = Pair::of_grid(2);
        let [a, b] = pair.threads.map(|p| (p.global(1).int() * w + p.global(0)).to(Type::I64) * 16);
        let guards = pair.threads.map(|p| p.global(0).int().lt(w));
        let field = b + if bug { 16 } else { 12 };
        [pair.facts, guards.to_vec(), vec![a.lt(field + 4), field.lt(a + 16)]].concat()
    });
}

#[test]
fn bounds_of_a_matrix() {
    let [n, m] = params(Type::I32);
    twins(|bug| {
        let pair = Pair::of_grid(2);
        let [col, row] = [0, 1].map(|axis| pair.threads[0].global(axis).int());
        [pair.facts, vec![row.lt(m), below(col, n, bug), (n * m).le(row * n + col)]].concat()
    });
}

#[test]
fn bounds_of_a_flat_thread_id() {
    twins(|bug| {
        let pair = Pair::of_grid(3);
        let p = pair.threads[0];
        let id = (p.t[2] * p.block[1] + p.t[1]) * p.block[0] + p.t[0];
        [pair.facts, vec![id.gt(1023 - i64::from(bug))]].concat()
    });
}

#[test]
fn chunk_for_each_thread() {
    let [n] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| {
            let threads = (p.block[0] * p.grid[0]).int();
            let chunk = (n + threads - 1) / threads;
            let start = p.global(0).int() * chunk;
            (vec![below(start + p.k, (start + chunk).op(Op::Min, n), bug)], start + p.k)
        })
    });
}

#[test]
fn offset_read_from_memory() {
    for ty in [Type::I32, Type::U32] {
        let offsets = contents(ty);
        twins(|bug| {
            let start = |p: Thread| offsets(if bug { p.t[0] } else { p.block[0] }).to(Type::U32);
            Pair::of_any_block().race(|p| (vec![], (start(p) + p.t[0] + p.block[0] * p.k).int()))
        });
    }
}

#[test]
fn witnesses_are_small() {
    let ([n], pair) = (params(Type::I32), Pair::of_grid(1));
    let model = witnessed(pair.race(|p| (vec![p.global(0).int().lt(n), p.t[0].gt(99)], p.global(0) / 2)));
    let mut threads = pair.threads.map(|p| p.global(0).value(&model));
    threads.sort_unstable();
    assert_eq!((threads, n.value(&model), pair.threads[0].grid[0].value(&model)), ([100, 101], 102, 1));
}

#[test]
fn packed_triangle() {
    twins(|bug| {
        Pair::of_grid(2).race(|p| {
            let (col, row) = (p.global(0).int(), p.global(1).int());
            (vec![col.le(row + i64::from(bug))], row * (row + 1) / 2 + col)
        })
    });
}

#[test]
fn digits_that_are_put_together_again() {
    let [w, h, c, total] = params(Type::I32);
    twins(|bug| {
        Pair::of_grid(1).race(|p| {
            let i = p.global(0).int();
            let (x, y, z, batch) = (i % w, i / w % h, i / (w * h) % c, i / (w * h * if bug { h } else { c }));
            (vec![i.lt(total)], batch * (c * w * h) + z * w * h + y * w + x)
        })
    });
}

#[test]
fn stride_that_is_a_product() {
    let [a, b, c, rows] = params(Type::I64);
    twins(|bug| {
        Pair::of_grid(3).race(|p| {
            let [x, y, z] = [p.global(0), p.b[1], p.b[2]].map(|index| index.to(Type::I64));
            let is_flat = p.t[1].eq(0) & p.t[2].eq(0);
            (vec![is_flat, below(x, a * b * c, bug), y.lt(rows)], (z * rows + y) * (a * b * c) + x)
        })
    });
}

#[test]
fn rows_of_1025_stay_apart() {
    twins(|bug| {
        Pair::of_block(128, 1).race(|p| {
            let (row, lane) = (p.t[0] / 32 + p.k.to(Type::U32) * 4, p.t[0] % 32);
            (vec![p.k.lt(32), lane.lt(if bug { 10 } else { 8 })], row * 8 * 1025 + lane * 1025 - lane / 8 * 1025)
        })
    });
}

#[test]
fn a_witness_may_need_the_largest_grid() {
    let ([rows], thread) = (params(Type::I32), Pair::of_grid(2).threads[0]);
    let height = thread.grid[1].int();
    let is_launched = height.eq(rows.gt(65535).select(int(65535), rows));
    let model = witnessed(vec![is_launched, thread.k.gt(0), (thread.b[1].int() + height * thread.k).lt(rows)]);
    assert_eq!((height.value(&model), rows.value(&model)), (65535, 65536));
}

#[test]
fn two_ladders_agree_whether_or_not_they_run_at_once() {
    let [w] = params(Type::I32);
    let query = |step: i64| {
        let guard = |p: Thread| below(p.global(0).int() * step, w, step == 6);
        let conditions = Pair::of_grid(2).race(|p| (vec![guard(p)], p.global(1).int() * w + p.global(0) * step));
        conditions.iter().map(|condition| condition.0).collect()
    };
    let queries: Vec<Vec<_>> = (1..=8).map(query).collect();
    let run = |at_once| {
        with_terms(|terms| solver::with_ladder(None, |it| (it.refutes_each(terms, &queries, at_once), it.work())))
    };
    assert_eq!(run(true).0, [true, true, true, true, true, false, true, false]);
    assert_eq!(run(true), run(false));
}

#[test]
fn rows_of_a_multiple_of_four_stay_aligned() {
    for (ty, by_mask) in [(Type::I32, false), (Type::U32, false), (Type::I32, true)] {
        let [width, depth, row, plane, column] = params(ty);
        twins(|bug| {
            let factor = if bug { 2 } else { 4 };
            let rest = if by_mask { width & int(factor - 1).to(ty) } else { width % factor };
            let offset = (plane * depth + row) * width + column * 4 + width / 2 * row * 2;
            vec![rest.eq(0), width.gt(0), (offset % 4).ne(0)]
        });
    }
}
