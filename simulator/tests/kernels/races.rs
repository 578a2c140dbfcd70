use crate::Found::*;
use crate::*;
use simulator::{AccessKind, Ending, Goal, Level, ThreadId};

#[test]
fn a_race_names_both_accesses_and_the_element() {
    let run = run("__shared__ int m[4][8];\n if (t == 1) m[3][2] = 1;\n if (t == 5) a[0] = m[3][2];", 1, 8);
    let [race] = &run.races[..] else { panic!("{:?}", run.races) };
    assert_eq!((race.array_name.as_str(), race.element.as_str(), race.offset), ("m", "m[3][2]", 104));
    let sides = race.accesses.map(|access| (access.span.line, access.thread.thread[0], access.kind));
    assert_eq!(sides, [(4, 1, AccessKind::Write), (5, 5, AccessKind::Read)]);
}

#[test]
fn barriers_order_a_block_but_not_the_grid() {
    assert_eq!(race("s[t] = t; a[t] = s[t ^ 1];", 1, 4), Certain);
    assert_eq!(race("s[t] = t; sync; a[t] = s[t ^ 1];", 1, 4), Nothing);
    assert_eq!(race("s[t] = t; for (int i = 0; i < n; i++) sync; a[t] = s[t ^ 1];", 1, 4), Certain);
    assert_eq!(race("int g = blockIdx.x * 4 + t; a[g] = 1; sync; b[g] = a[g ^ 4];", 2, 4), Certain);
    assert_eq!(race("s[t] = blockIdx.x;", 2, 4), Nothing);
}

#[test]
fn a_grid_barrier_orders_blocks() {
    let source = |wait| {
        format!(
            "#include <cooperative_groups.h>\n{}",
            kernel(&format!("int g = blockIdx.x * 4 + t; a[g] = g; {wait}; b[g] = a[g ^ 4];"))
        )
    };
    let source = |wait| format!("#undef sync\n{}", source(wait));
    let mut run =
        run_with(&source("cooperative_groups::this_grid().sync()"), &Input::linear(2, 4), &Options::default());
    assert!(run.is_clean());
    assert_eq!(run.array::<i32>("b", 8), [4, 5, 6, 7, 0, 1, 2, 3]);
}

#[test]
fn bytes_are_told_apart() {
    assert_eq!(race("((char *)a)[t] = t;", 1, 8), Nothing);
    assert_eq!(race("if (t) ((char *)a)[3] = 1; else b[0] = a[0];", 1, 2), Certain);
    assert_eq!(race("if (t) a[3] = 1; else *(int4 *)b = *(int4 *)a;", 1, 2), Certain);
}

#[test]
fn writes_of_one_value_are_benign() {
    assert_eq!(race("a[0] = 7;", 2, 64), Nothing);
    assert_eq!(race("a[0] = t == 40 ? 8 : 7;", 2, 64), Certain);
    assert_eq!(race("for (int i = t; i < 2; i++) a[0] = i;", 1, 2), Certain);
}

#[test]
fn atomics_race_only_beyond_their_scope_or_with_plain_accesses() {
    assert_eq!(race("atomicAdd(a, 1);", 2, 4), Nothing);
    assert_eq!(race("atomicAdd_block(a, 1);", 1, 4), Nothing);
    assert_eq!(race("atomicAdd_block(a, 1);", 2, 4), Certain);
    assert_eq!(race("atomicAdd(a, 1); b[t] = *a;", 1, 4), Certain);
}

#[test]
fn levels_filter_pairs() {
    let at = |level, body| race_with(body, 2, 4, Options { level, ..Options::default() });
    assert_eq!([at(Level::Block, "a[t] = blockIdx.x;"), at(Level::Grid, "a[t] = blockIdx.x;")], [Nothing, Certain]);
    assert_eq!([at(Level::Block, "a[blockIdx.x] = t;"), at(Level::Grid, "a[blockIdx.x] = t;")], [Certain, Nothing]);
}

#[test]
fn warp_barriers_match_by_mask_and_not_by_site() {
    assert_eq!(race("s[t] = t; __syncwarp(); a[t] = s[t ^ 16];", 1, 64), Nothing);
    assert_eq!(race("s[t] = t; __syncwarp(); a[t] = s[t ^ 32];", 1, 64), Certain);
    assert_eq!(race("s[t] = t; __syncwarp(t < 16 ? 0xffff : 0xffff0000); a[t] = s[t ^ 16];", 1, 32), Certain);
    assert_eq!(race("if (!t) { s[0] = 1; __syncwarp(); } else { __syncwarp(); a[t] = s[0]; }", 1, 32), Nothing);
    assert_eq!(race("if (!t) { __syncwarp(); s[0] = 1; } else { __syncwarp(); a[t] = s[0]; }", 1, 32), Certain);
    assert_eq!(race("s[t] = t; __shfl_sync(~0u, t, 0); a[t] = s[t ^ 1];", 1, 32), Certain);
}

#[test]
fn in_lock_step_only_one_statements_writes_race() {
    let lock_step = |width, body| race_with(body, 1, 32, Options { warp_sync: Some(width), ..Options::default() });
    assert_eq!(lock_step(32, "s[t] = t; a[t] = s[t ^ 16];"), Nothing);
    assert_eq!(lock_step(16, "s[t] = t; a[t] = s[t ^ 16];"), Certain);
    assert_eq!(lock_step(32, "a[0] = t;"), Certain);
    assert_eq!(lock_step(32, "for (int i = 0; i < 32; i++) if (i == t) a[0] = t;"), Nothing);
}

#[test]
fn a_thread_that_exits_orders_nothing() {
    assert_eq!(race("if (!t) { s[0] = 1; return; } sync; a[t] = s[0];", 1, 4), Doubtful(Doubt::ExitedThread));
    assert_eq!(race("if (!t) s[0] = 1; sync; if (!t) return; sync; a[t] = s[0];", 1, 4), Nothing);
}

#[test]
fn hand_offs_need_a_release_and_an_acquire() {
    let hand_off = |release, acquire| {
        let reader = format!("while (!atomicAdd(b, 0)); {acquire}; a[1] = a[0];");
        race(&format!("if (blockIdx.x) {{ a[0] = 1; {release}; atomicExch(b, 1); }} else {{ {reader} }}"), 2, 1)
    };
    assert_eq!(hand_off("__threadfence()", "__threadfence()"), Nothing);
    assert_eq!(hand_off("__threadfence()", ""), Doubtful(Doubt::MissingAcquire));
    assert_eq!(hand_off("__threadfence_block()", "__threadfence()"), Certain);
    assert_eq!(hand_off("", "__threadfence()"), Certain);
}

#[test]
fn a_volatile_flag_is_never_a_certain_race() {
    let body = "volatile int *f = b; if (t) { a[0] = 1; __threadfence(); *f = 1; } else { while (!*f); __threadfence(); a[1] = a[0]; }";
    assert_eq!(race(body, 1, 2), Doubtful(Doubt::HandOffFlag));
    assert_eq!(race(&body.replace("__threadfence();", ""), 1, 2), Certain);
}

#[test]
fn a_release_carries_what_barriers_ordered_before_it() {
    let body =
        "a[blockIdx.x * 4 + t] = 1; WAIT; if (!t) { __threadfence(); s[0] = atomicAdd(b, 1); __threadfence(); } sync;
        if (s[0] == 2) b[1 + t] = a[t] + a[4 + t] + a[8 + t];";
    assert_eq!(race(&body.replace("WAIT", "sync"), 3, 4), Nothing);
    assert_eq!(race(&body.replace("WAIT", ""), 3, 4), Certain);
}

#[test]
fn a_lock_lets_spinning_threads_through() {
    let mut run = run("while (atomicCAS(b, 0, 1)); __threadfence(); a[0]++; __threadfence(); atomicExch(b, 0);", 3, 40);
    assert!(run.is_clean());
    assert_eq!(run.array::<i32>("a", 1), [120]);
}

#[test]
fn an_asynchronous_copy_is_in_flight_until_waited_for() {
    let races = |tail: &str| {
        let body = kernel(&format!("__pipeline_memcpy_async(&s[t], &a[t], 4); __pipeline_commit(); {tail}"));
        let run = run_with(&format!("#include <cuda_pipeline.h>\n{body}"), &Input::linear(1, 4), &Options::default());
        best(run.races.iter().map(|race| race.doubt))
    };
    assert_eq!(races("__pipeline_wait_prior(0); sync; b[t] = s[t ^ 1];"), Nothing);
    assert_eq!(races("__pipeline_wait_prior(1); sync; b[t] = s[t ^ 1];"), Certain);
    assert_eq!(races("sync; b[t] = s[t ^ 1]; sync; __pipeline_wait_prior(0);"), Certain);
}

#[test]
fn aliased_parameters_share_an_array() {
    let mut input = Input::linear(1, 4);
    input.aliases.insert("b".into(), ("a".into(), 4));
    assert_eq!(run_with(&kernel("a[t] = b[t];"), &input, &Options::default()).races[0].element, "a[1]");
}

#[test]
fn two_threads_of_a_huge_grid_are_enough() {
    let source = kernel("a[(blockIdx.x * 1024ull + t) % (1ull << 40)] = blockIdx.x;");
    let focus: Vec<_> = [0, 1 << 30].map(|x| ThreadId { block: [x, 0, 0], thread: [9, 0, 0] }).into();
    let input = Input::linear(i32::MAX as u32, 1024);
    let options = Options { blocks: Some(focus.iter().map(|id| id.block).collect()), focus, ..Options::default() };
    let [first, second] = run_with(&source, &input, &options).races[0].accesses.map(|access| access.span);
    let run = run_with(&source, &input, &Options { goals: vec![Goal::Race(first, second)], ..options });
    assert_eq!((run.ending, run.statistics.accesses), (Ending::GoalsMet, 2));
}

#[test]
fn accesses_out_of_bounds_are_noted_and_still_race() {
    let run = run("int own[2]; own[t] = 1; s[256 + t / 2] = t;", 1, 3);
    let elements: Vec<_> = run.out_of_bounds.iter().map(|access| access.element.as_str()).collect();
    assert_eq!(elements, ["s[256]", "own[2]"]);
    assert_eq!(run.certain_races().count(), 1);
}
