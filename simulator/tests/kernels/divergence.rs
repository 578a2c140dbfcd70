use crate::*;
use simulator::DivergenceKind::{self, *};
use simulator::Ending;

fn diverges(body: &str) -> Option<DivergenceKind> {
    let source = format!("__device__ void wait() {{ sync; }} {}", kernel(body));
    let run = run_with(&source, &Input::linear(1, 32), &Options::default());
    assert!(matches!(run.ending, Ending::Finished | Ending::Deadlock));
    run.certain_divergences().next().map(|divergence| divergence.kind)
}

#[test]
fn instances_differ_by_site_call_and_iteration() {
    assert_eq!(diverges("if (t < 5) sync; else sync;"), Some(OtherBarrier));
    assert_eq!(diverges("if (t < 5) wait(); else wait();"), Some(OtherBarrier));
    assert_eq!(diverges("for (int i = 0; i < 2; i++) if (i == t % 2) sync;"), Some(OtherBarrier));
    assert_eq!(
        diverges("for (int i = 0; i < 3; i++) { for (int j = 0; j < t; j++) a[t]++; if (i != 1) wait(); }"),
        None
    );
}

#[test]
fn skipping_counts_only_with_an_access_after_the_join() {
    assert_eq!(diverges("if (t < 5) sync; a[t] = 1;"), Some(Skipped));
    assert_eq!(diverges("if (t < 5) wait(); a[t] = 1;"), Some(Skipped));
    assert_eq!(diverges("for (int i = 0; i < t; i++) sync; a[t] = 1;"), Some(Skipped));
    assert_eq!(diverges("for (int i = 0; i < 2; i++) { a[t] = 1; if (t < 5 && !i) sync; }"), Some(Skipped));
    assert_eq!(diverges("a[t] = 1; if (t < 5) sync;"), None);
    assert_eq!(diverges("if (t < 5) sync; else a[t] = 1;"), None);
    assert_eq!(diverges("if (t < 5) { a[t] = 1; return; } sync; a[t] = 2;"), None);
    assert_eq!(diverges("for (int i = 0; i < t; i++) { sync; a[t] = 1; }"), None);
    assert_eq!(diverges("for (int i = 0; i < 2; i++) if (t < 5) sync; else { a[t] = 1; return; }"), None);
}

#[test]
fn a_mask_must_not_name_a_lane_that_stays_away() {
    assert_eq!(diverges("if (t < 5) __syncwarp(); sync;"), Some(Deadlock));
    assert_eq!(diverges("if (t < 5) __syncwarp(); a[t] = 1;"), Some(Skipped));
    assert_eq!(diverges("if (t < 5) __syncwarp(31); sync;"), None);
    assert_eq!(diverges("if (t >= 5) return; __syncwarp(); a[t] = 1;"), None);
}
