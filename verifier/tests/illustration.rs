//! The excerpts and footprints that let a report be shown with no sources.

use verifier::{Alarm, Code, FileReport, Footprint, Options, Stance, Verdict};

fn options(block: u32) -> Options {
    let (block_dim, grid_dim) = (Some([block, 1, 1]), Some([1; 3]));
    Options { block_dim, grid_dim, illustrate: true, jobs: 1, ..Options::default() }
}

/// `body` is on line 2. In it, `t` is the thread's index.
fn check(body: &str, options: &Options) -> FileReport {
    let source =
        format!("__global__ void k(int *a, const int *in) {{ __shared__ int s[64]; int t = threadIdx.x;\n{body}\n}}");
    verifier::check_source("k.cu", &source, options).unwrap().files.remove(0)
}

fn alarm(body: &str, block: u32, code: Code) -> Alarm {
    let alarms = check(body, &options(block)).kernels.remove(0).alarms;
    alarms.into_iter().find(|alarm| alarm.code == code).expect("an alarm")
}

/// Each as `thread:element`, with `=` after a write.
fn touches(footprint: &Footprint) -> String {
    let all = footprint.threads.iter().flat_map(|thread| thread.touches.iter().map(move |touch| (thread, touch)));
    let texts = all.map(|(thread, touch)| {
        let name = &footprint.elements[touch.element].name;
        format!("{}:{name}{}", thread.thread_idx[0], if touch.writes { "=" } else { "" })
    });
    texts.collect::<Vec<_>>().join(" ")
}

fn witnessed(alarm: &Alarm) -> Vec<&String> {
    let elements = &alarm.footprint.as_ref().expect("a footprint").elements;
    elements.iter().filter(|element| element.witnessed).map(|element| &element.name).collect()
}

fn stances(alarm: Alarm) -> Vec<Stance> {
    alarm.footprint.expect("a footprint").threads.iter().filter_map(|thread| thread.stance).collect()
}

#[test]
fn a_race_shows_what_each_neighbour_touches_at_its_places_alone() {
    let alarm = alarm("s[t] = t; a[t] = s[(t + 1) % 3]; __syncthreads(); s[t + 8] = 0;", 3, Code::Race);
    assert_eq!(touches(alarm.footprint.as_ref().unwrap()), "0:s[0]= 0:s[1] 1:s[1]= 1:s[2] 2:s[0] 2:s[2]=");
    assert_eq!(witnessed(&alarm), Vec::from_iter(&alarm.witness.element));
}

#[test]
fn a_vector_covers_each_element_that_a_scalar_touches() {
    let alarm = alarm("if (t == 0) *(int2 *)a = make_int2(1, 2); else s[0] = a[1];", 2, Code::Race);
    assert_eq!(touches(&alarm.footprint.unwrap()), "0:a[0]= 0:a[1]= 1:a[1]");
}

#[test]
fn a_confirmed_alarm_is_drawn_from_the_input_that_confirmed_it() {
    let alarm = alarm("a[in[t]] = t;", 2, Code::Race);
    assert_eq!(alarm.certainty, Verdict::Confirmed);
    let element = alarm.witness.element.unwrap();
    assert_eq!(touches(&alarm.footprint.unwrap()), format!("0:{element}= 1:{element}="));
}

#[test]
fn an_access_out_of_bounds_shows_both_ends_of_its_array() {
    for (body, name, last) in [("s[t + 63] = t;", "s", 63), ("int own[4] = {}; a[t] = own[t + 3];", "own", 3)] {
        let elements = alarm(body, 2, Code::OutOfBounds).footprint.unwrap().elements;
        let seen: Vec<_> = elements.into_iter().map(|element| (element.name, element.outside)).collect();
        assert_eq!(seen, [0, last, last + 1].map(|index| (format!("{name}[{index}]"), index > last)));
    }
}

#[test]
fn a_divergence_shows_who_waits_and_who_goes_on() {
    use Stance::*;
    let skipping = alarm("if (t < 2) __syncthreads(); a[t] = t;", 4, Code::BarrierDivergence);
    assert_eq!(stances(skipping), [Waits, Waits, Exited, Exited]);
    let crossed = "if (t == 0) __syncwarp(3); else __syncthreads(); a[t] = t;";
    assert_eq!(stances(alarm(crossed, 2, Code::WarpDivergence)), [Waits, WaitsElsewhere]);
}

#[test]
fn a_footprint_is_small_however_much_is_touched() {
    let alarm = alarm("for (int i = 0; i < 100; i++) a[i] = t;", 256, Code::Race);
    assert_eq!(witnessed(&alarm).len(), 1);
    let Footprint { threads, elements } = alarm.footprint.unwrap();
    assert!(threads.len() <= 32 && threads.len() * elements.len() <= 320, "{} by {}", threads.len(), elements.len());
    assert!(threads.iter().all(|thread| thread.touches.len() == elements.len()));
}

#[test]
fn an_alarm_that_is_not_replayed_has_no_footprint() {
    let alarm = alarm("a[(int)clock()] = t;", 2, Code::Race);
    assert_eq!((alarm.certainty, alarm.footprint), (Verdict::Potential, None));
}

#[test]
fn illustrations_come_only_on_request_and_change_nothing_else() {
    let body = "s[t] = t; a[in[t]] = s[t + 1];";
    let plain = check(body, &Options { illustrate: false, ..options(64) });
    let json = serde_json::to_string(&plain).unwrap();
    assert!(!json.contains("excerpts") && !json.contains("footprint"), "{json}");
    let mut illustrated = check(body, &options(64));
    assert!(!std::mem::take(&mut illustrated.excerpts).is_empty());
    illustrated.kernels[0].alarms.iter_mut().for_each(|alarm| assert!(alarm.footprint.take().is_some()));
    assert_eq!(illustrated, plain);
}

#[test]
fn excerpts_hold_the_lines_round_a_place_and_the_part_of_a_long_line_that_has_it() {
    let (blank, long) = ("\r\n".repeat(9), format!("/* {} */", "é".repeat(400)));
    let report = check(&format!("{blank}{long} a[0] = t; {long}{blank}"), &options(2));
    let lines = &report.excerpts["k.cu"];
    assert_eq!(lines.iter().map(|line| line.line).collect::<Vec<_>>(), Vec::from_iter(8..=14));
    let (line, place) = (&lines[3], &report.kernels[0].alarms[0].locations[0]);
    assert!(line.text.len() <= 300 && line.cut[1] > 0, "{line:?}");
    assert!(line.text[(place.column - 1 - line.cut[0]) as usize..].starts_with("a[0] = t;"), "{line:?}");
}
