use crate::{check_needs, check_threads, check_values, gaps, kernel, run};

#[test]
fn register_instructions_are_exact() {
    let cases = [
        ("add.s32 %0, %1, -2;", 3),
        ("mad.lo.s32 %0, %1, %1, 0x10;", 41),
        ("mul.hi.u32 %0, %1, 0x80000000;", 2),
        ("shr.s32 %0, -8, 1;", -4),
        ("bfe.u32 %0, 0xabcd, 4, 8;", 0xbc),
        ("{ .reg .pred p; setp.gt.s32 p, %1, 4; selp.s32 %0, 7, 9, p; }", 7),
        ("{ .reg .pred p; setp.eq.u32 p, %1, 0; mov.u32 %0, 1; @p mov.u32 %0, 2; @!p add.u32 %0, %0, 10; }", 11),
        ("{ .reg .b16 h<2>; mov.b32 {h0, h1}, 0x00020001; mov.b32 %0, {h1, h0}; }", 0x0001_0002),
        ("{ .reg .s64 w; mul.wide.s32 w, %1, -1; shr.u64 w, w, 60; cvt.u32.u64 %0, w; }", 15),
        ("{ .reg .f32 f; cvt.rn.f32.s32 f, %1; mul.f32 f, f, 0f40000000; mov.b32 %0, f; }", 0x4120_0000),
    ]
    .map(|(code, value)| (format!(r#"[] {{ int r; asm("{code}" : "=r"(r) : "r"(5)); return r; }}()"#), value));
    check_values("", &cases.each_ref().map(|(code, value)| (code.as_str(), *value)));
}

#[test]
fn lanes_shuffles_and_votes() {
    let check = |code: &str, value: fn(i64) -> i64| {
        let body = format!(r#"unsigned r = t; asm volatile("{code}" : "+r"(r)); out[t] = r;"#);
        check_threads("", 64, &body, value);
    };
    check("mov.u32 %0, %%laneid;", |t| t % 32);
    check("mov.u32 %0, %%ntid.x;", |_| 64);
    check("mov.u32 %0, %%lanemask_lt;", |t| (1 << (t % 32)) - 1);
    check("shfl.sync.bfly.b32 %0, %0, 3, 31, 0xffffffff;", |t| t ^ 3);
    check("shfl.sync.idx.b32 %0, %0, 2, 0x181f, -1;", |t| t / 8 * 8 + 2);
    check("shfl.sync.down.b32 %0, %0, 4, 31, -1;", |t| if t % 32 < 28 { t + 4 } else { t });
    check("{ .reg .pred p; shfl.sync.up.b32 %0|p, %0, 1, 0, -1; @!p mov.u32 %0, 99; }", |t| {
        if t % 32 == 0 { 99 } else { t - 1 }
    });
    check("{ .reg .pred p; setp.lt.u32 p, %0, 34; vote.sync.ballot.b32 %0, !p, -1; }", |t| t / 32 * 0xffff_fffc);
}

#[test]
fn other_register_instructions_give_unknown_values() {
    let run = run("", 4, r#"int r; asm("prmt.b32 %0, %1, 0, 0;" : "=r"(r) : "r"(t)); out[r & 1] = t;"#);
    assert!(!run.races.is_empty());
    assert_eq!(run.certain_races().count(), 0);
}

#[test]
fn accesses_go_through_32_bit_shared_addresses() {
    let store = r#"__shared__ int s[66]; unsigned at = __cvta_generic_to_shared(s + 2 * t);
                   asm volatile("st.shared.v2.u32 [%0], {%1, 0};" :: "r"(at), "r"(t));"#;
    let load = r#"int r; asm volatile("ld.shared.u32 %0, [%1+-8];" : "=r"(r) : "r"(at + (t ? 0 : 8))); out[t] = r;"#;
    let barrier = r#"asm volatile("bar.sync 0;");"#;
    check_needs("", 32, store, barrier, load);
    check_needs("", 32, store, r#"asm volatile("bar.warp.sync %0;" :: "n"(-1));"#, load);
    check_threads("", 32, &format!("{store} {barrier} {load}"), |t| (t - 1).max(0));
}

#[test]
fn atomics_return_the_old_value() {
    let body = r#"__shared__ int s; if (t == 0) s = 0; __syncthreads(); int old;
                  asm volatile("red.relaxed.cta.add.s32 [%0], 2;" :: "l"(&s)); __syncthreads();
                  asm volatile("atom.cas.b32 %0, [%1], 1, 0;" : "=r"(old) : "l"(&s)); out[t] = old;"#;
    check_threads("", 32, body, |_| 64);
}

#[test]
fn ldmatrix_reads_only_the_rows_of_its_matrices() {
    let races = |row: u32| {
        let body = format!(
            r#"__shared__ int4 s[32]; if (t == 0) s[{row}].w = 1; int a, b;
               asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {{%0, %1}}, [%2];" : "=r"(a), "=r"(b) : "l"(s + t));"#
        );
        run("", 32, &body).races.len()
    };
    assert_eq!([races(15), races(16)], [1, 0]);
}

#[test]
fn cp_async_needs_its_wait() {
    let start = r#"__shared__ double s[32]; unsigned to = __cvta_generic_to_shared(s + t);
                   asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" :: "r"(to), "l"(out + t), "r"(t % 2 * 8));"#;
    check_needs("", 32, start, r#"asm volatile("cp.async.wait_all;");"#, "__syncthreads(); out[64 + t] = s[t ^ 1];");
}

#[test]
fn what_is_not_modelled_is_a_gap() {
    for (code, cause) in [
        ("bar.sync 1, 64;", "a named barrier"),
        ("bar.arrive 0;", "`bar.arrive`"),
        ("again: bra again;", "`again: bra again`"),
        ("mbarrier.init.b64 [%0], 1;", "`mbarrier.init.b64`"),
        ("st.shared::cluster.u32 [%0], 1;", "`st.shared::cluster.u32`"),
        ("st.v2.u32 [%0], 1;", "`st.v2.u32`"),
        ("st.u32 [symbol], 1;", "`symbol`"),
        ("cp.async.bulk.shared.global [%0], [%0], 16;", "`cp.async.bulk.shared.global`"),
        ("fence.proxy.async;", "`fence.proxy.async`"),
        ("mov.u64 %0, 0;", "neither an output"),
        ("add.u32 _,", "`add.u32 _,`"),
    ] {
        let found = gaps(&kernel("", &format!(r#"asm volatile("{code}" :: "l"(out));"#)));
        assert!(found.len() == 1 && found[0].contains(cause), "{code}: {found:?}");
    }
    assert_eq!(gaps(&kernel("", r#"asm volatile("" ::: "memory"); asm("// nothing");"#)), [""; 0]);
    let tied = gaps(&kernel("", r#"asm("add.s32 %0, %0, 1;" : "=r"(t) : "0"(t));"#));
    assert_eq!(tied, ["the constraint `0` of inline assembly"]);
}
