use crate::{check_needs, check_threads};

const GROUPS: &str = "#include <cooperative_groups/scan.h>\nnamespace cg = cooperative_groups;";
const TILE: &str = "auto tile = cg::tiled_partition<8>(cg::this_thread_block());";

#[test]
fn shuffles_read_the_lanes_that_ptx_gives() {
    let check = |call: &str, source: fn(i64) -> i64| check_threads("", 64, &format!("out[t] = {call};"), source);
    check("__shfl_sync(~0u, t, 35)", |t| t / 32 * 32 + 3);
    check("__shfl_sync(~0u, t, -1, 8)", |t| t / 8 * 8 + 7);
    check("__shfl_up_sync(~0u, t, 3, 16)", |t| if t % 16 >= 3 { t - 3 } else { t });
    check("__shfl_down_sync(~0u, (float)t, 5)", |t| if t % 32 < 27 { t + 5 } else { t });
    check("__shfl_xor_sync(~0u, t, 17)", |t| t ^ 17);
    check("__shfl_xor_sync(~0u, t, 8, 8)", |t| t & !8);
    check("__shfl_xor(t, 1)", |t| t ^ 1);
    check_threads("#include <cuda_fp16.h>", 32, "out[t] = __shfl_xor_sync(~0u, half2(0, t), 1).y;", |t| t ^ 1);
}

#[test]
fn votes_and_reductions() {
    let check = |call: &str, value: fn(i64) -> i64| check_threads("", 64, &format!("out[t] = {call};"), value);
    check("__ballot_sync(~0u, t % 32 < 3)", |_| 7);
    check("__any_sync(~0u, t == 40) * 2 + __all_sync(~0u, t != 40)", |t| 1 + t / 32);
    check("__match_any_sync(~0u, t / 4)", |t| 15 << (t % 32 / 4 * 4));
    check("__reduce_max_sync(~0u, t)", |t| t | 31);
    check("__syncthreads_count(t < 5) + __syncthreads_or(t == 9) * 10 + __syncthreads_and(t) * 100", |_| 15);
}

#[test]
fn tiles_are_segments_of_a_warp() {
    let check =
        |call: &str, value: fn(i64) -> i64| check_threads(GROUPS, 64, &format!("{TILE} out[t] = {call};"), value);
    check("tile.thread_rank() + 100 * tile.meta_group_rank() + 1000 * tile.meta_group_size()", |t| {
        8000 + t / 8 * 100 + t % 8
    });
    check("tile.shfl(make_int2(0, t), 2).y", |t| t / 8 * 8 + 2);
    check("tile.ballot(t % 8 == 1)", |_| 2);
    check("cg::reduce(tile, t, cg::plus<int>())", |t| t / 8 * 64 + 28);
    check("cg::reduce(tile, t, [](int a, int b) { return max(a, b); })", |t| t | 7);
    check("cg::exclusive_scan(tile, 2)", |t| t % 8 * 2);
    check("cg::this_grid().thread_rank()", |t| t);
}

#[test]
fn a_groups_barrier_covers_only_that_group() {
    let fill = format!("{TILE} __shared__ int s[64]; s[t] = t;");
    check_needs(GROUPS, 64, &fill, "tile.sync();", "out[t] = s[t ^ 7];");
    check_needs(GROUPS, 64, &fill, "cg::thread_group any = tile; any.sync();", "out[t] = s[t ^ 7];");
    check_needs(
        GROUPS,
        64,
        &format!("{fill} tile.sync();"),
        "cg::sync(cg::this_thread_block());",
        "out[t] = s[t ^ 8];",
    );
}
