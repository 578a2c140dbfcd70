use crate::{check_needs, check_threads};

const CUB: &str = "#include <cub/cub.cuh>";

fn collective(ty: &str) -> String {
    format!("using C = cub::{ty}; __shared__ C::TempStorage temp;")
}

#[test]
fn block_reductions_reach_the_first_thread() {
    for (threads, algorithm) in [(96, "WARP_REDUCTIONS"), (70, "WARP_REDUCTIONS"), (96, "RAKING"), (32, "RAKING")] {
        let declare = collective(&format!("BlockReduce<int, {threads}, cub::BLOCK_REDUCE_{algorithm}>"));
        let body = format!(
            "{declare} int sum = C(temp).Sum(t); __syncthreads(); int top = C(temp).Reduce(t, cub::Max(), 20);
             out[t] = t == 0 ? sum * 100 + top : 0;"
        );
        let sum = i64::from(threads * (threads - 1) / 2);
        check_threads(CUB, threads, &body, |t| if t == 0 { sum * 100 + 19 } else { 0 });
    }
}

#[test]
fn block_scans() {
    for (threads, algorithm) in [(96, "RAKING"), (70, "RAKING"), (32, "RAKING"), (96, "WARP_SCANS")] {
        let declare = collective(&format!("BlockScan<int, {threads}, cub::BLOCK_SCAN_{algorithm}>"));
        let check =
            |code: &str, value: &dyn Fn(i64) -> i64| check_threads(CUB, threads, &format!("{declare} {code}"), value);
        check("int r, all; C(temp).InclusiveSum(t, r, all); out[t] = r - all;", &|t| {
            -(t + 1..threads.into()).sum::<i64>()
        });
        check("int v[2] = {1, 2}; C(temp).ExclusiveSum(v, v); out[t] = v[1];", &|t| 3 * t + 1);
        check("auto seed = [](int) { return 7; }; int r; C(temp).ExclusiveSum(1, r, seed); out[t] = r;", &|t| t + 7);
    }
}

#[test]
fn warp_collectives() {
    let scan = collective("WarpScan<int, 16>") + "int r; C(temp).ExclusiveSum(3, r); out[t] = r;";
    check_threads(CUB, 32, &scan, |t| t % 16 * 3);
    let reduce = collective("WarpReduce<float>") + "float r = C(temp).Sum(t); out[t] = t == 0 ? r : 496;";
    check_threads(CUB, 32, &reduce, |_| 496);
}

#[test]
fn loads_and_stores_keep_the_blocked_order() {
    for algorithm in ["DIRECT", "TRANSPOSE", "WARP_TRANSPOSE"] {
        let body = format!(
            "__shared__ int data[128]; int v[2] = {{2 * t, 2 * t + 1}};
             cub::BlockStore<int, 64, 2, cub::BLOCK_STORE_{algorithm}>().Store(data, v); __syncthreads();
             cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_{algorithm}>().Load(data, v, 101, -1);
             out[t] = v[1] * 1000 + data[t];"
        );
        check_threads(CUB, 64, &body, |t| if t < 50 { (2 * t + 1) * 1000 + t } else { t - 1000 });
    }
}

#[test]
fn a_guarded_store_shares_its_count_with_the_whole_block() {
    let setup = collective("BlockStore<int, 64, 2, cub::BLOCK_STORE_WARP_TRANSPOSE>")
        + "__shared__ int data[256]; int v[2] = {t, t}; C(temp).Store(data, v, 100); __syncwarp();";
    check_needs(CUB, 64, &setup, "__syncthreads();", "C(temp).Store(data + 128, v, 99);");
}

#[test]
fn sorting_carries_values_with_their_keys() {
    let body = collective("BlockRadixSort<float, 32, 1, int>")
        + "float key[1] = {t * 5 % 32 - 16.0f}; int value[1] = {t * 5 % 32}; C(temp).Sort(key, value); out[t] = key[0] + value[0];";
    check_threads(CUB, 32, &body, |t| 2 * t - 16);
}

#[test]
fn collectives_that_share_a_union_need_a_barrier() {
    let load = ("BlockLoad<int, 64, 1, cub::BLOCK_LOAD_TRANSPOSE>", "Load((int *)out, v)");
    let sort = ("BlockRadixSort<int, 64, 1>", "Sort(v)");
    let scan = ("BlockScan<int, 64>", "InclusiveSum(v, v)");
    let reduce = ("BlockReduce<int, 64, cub::BLOCK_REDUCE_RAKING>", "Sum(v)");
    for (first, second) in [(load, sort), (load, scan), (load, reduce), (sort, sort), (sort, scan), (scan, reduce)] {
        let before = format!(
            "using A = cub::{}; using B = cub::{}; __shared__ union {{ A::TempStorage a; B::TempStorage b; }} temp;
             int v[1] = {{t}}; A(temp.a).{};",
            first.0, second.0, first.1
        );
        check_needs(CUB, 64, &before, "__syncthreads();", &format!("B(temp.b).{};", second.1));
    }
}

#[test]
fn reusing_the_storage_needs_a_barrier() {
    let reuse = |ty: &str, call: &str| {
        let before = format!("{} int v[2] = {{t, t}}; {call}", collective(ty));
        check_needs(CUB, 64, &before, "__syncthreads();", call);
    };
    reuse("BlockReduce<int, 64>", "v[0] += C(temp).Sum(v) + 1;");
    reuse("BlockScan<int, 64, cub::BLOCK_SCAN_WARP_SCANS>", "C(temp).InclusiveSum(v, v);");
    reuse("BlockExchange<int, 64, 2>", "C(temp).StripedToBlocked(v);");
}
