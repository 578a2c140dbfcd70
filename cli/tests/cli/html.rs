//! The HTML page, as bytes. `python/tests/test_html.py` opens it in a browser.

use crate::sandbox::{RACY, SAFE, Sandbox};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

/// The items of the page's chunks of one class.
fn items(page: &str, class: &str) -> Vec<Value> {
    let opening = format!("class=\"{class}\">");
    let chunks = page.split(&opening).skip(1).map(|rest| BASE64_STANDARD.decode(rest.split('<').next().unwrap()));
    chunks
        .flat_map(|gzip| serde_json::from_reader::<_, Vec<Value>>(GzDecoder::new(&gzip.unwrap()[..])).unwrap())
        .collect()
}

#[test]
fn the_same_input_gives_the_same_bytes_and_the_usual_status() {
    let sandbox = Sandbox::with(&[("racy.cu", RACY), ("safe.cu", SAFE)]);
    let first = sandbox.run("check . --format html --jobs 1");
    assert_eq!(first.status, 1, "{}", first.stderr);
    assert!(first.stderr.starts_with("2 kernels in 2 files: 1 proved"), "{}", first.stderr);
    for again in ["--jobs 1", "--jobs 2 --no-cache"] {
        assert!(sandbox.run(&format!("check . --format html {again}")) == first, "{again}");
    }
}

#[test]
fn a_cached_report_with_no_illustrations_is_not_used_for_a_page() {
    let sandbox = Sandbox::with(&[("racy.cu", RACY)]);
    assert!(sandbox.check("racy.cu -b 2").files[0].excerpts.is_empty());
    let details = items(&sandbox.run("check racy.cu -b 2 --format html").stdout, "details");
    assert_eq!(details[0]["alarms"][0]["snippets"][0]["path"], "racy.cu");
}

#[test]
fn times_are_there_only_on_request() {
    let sandbox = Sandbox::with(&[("safe.cu", SAFE)]);
    let seconds = |flag| {
        items(&sandbox.run(&format!("check safe.cu --format html {flag}")).stdout, "rows")[1]["seconds"].as_f64()
    };
    assert!(seconds("").is_none() && seconds("--timings").is_some());
}

#[test]
fn a_mark_covers_its_access_whatever_the_encoding() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("k.cu", b"__global__ void k(int *a) {\r\t/* \xe9\xe8 */ a[0] = threadIdx.x;\r}\r");
    let details = items(&sandbox.run("check k.cu -b 2 --format html").stdout, "details");
    let parts = json!([["    /* ?? */ ", []], ["a[0]", [0, 1]], [" = threadIdx.x;", []]]);
    assert_eq!(
        details[0]["alarms"][0]["snippets"][0]["lines"][1],
        json!({"number": 2, "parts": parts, "sides": [0, 1]})
    );
}

#[test]
fn simulate_draws_its_alarms_too() {
    let page = Sandbox::with(&[("racy.cu", RACY)]).run("simulate racy.cu -b 4 --format html").stdout;
    assert_eq!(items(&page, "details")[0]["alarms"][0]["picture"]["columns"].as_array().map(Vec::len), Some(4));
}
