//! `scan merge` and `scan diff`.

use crate::corpus;
use crate::sandbox::{RACY, SAFE, Sandbox};

#[test]
fn shards_merge_into_a_plain_scan() {
    let sandbox = corpus(9);
    sandbox.write("list", "src\nmissing\n");
    sandbox.scan("list -o plain");
    for number in 1..=3 {
        sandbox.scan(&format!("list -o part{number} --shard {number}/3"));
    }
    let files = |folder: &str| sandbox.records(folder).iter().filter(|record| record.digest.is_some()).count();
    let shares = ["part1", "part2", "part3"].map(files);
    assert!(shares.iter().sum::<usize>() == 10 && !shares.contains(&10), "{shares:?}");
    sandbox.scan("merge part3 part1 part2 -o merged");
    assert_eq!(sandbox.records("merged"), sandbox.records("plain"));
    assert!(sandbox.read("merged/report.html").contains("<title>Scan in merged"));
    assert_eq!(sandbox.scan("diff plain merged").stderr, "no verdict moved\n");
}

#[test]
fn shards_that_make_no_whole_are_refused() {
    let sandbox = corpus(2);
    for arguments in ["one --shard 1/2", "third --shard 2/3", "other --shard 2/2 --level block", "two --shard 2/2"] {
        sandbox.scan(&format!("src -o {arguments}"));
    }
    let unfinished = sandbox.read("two/scan.json").replace("\"corpus\"", "\"corpus\": null, \"was\"");
    sandbox.write("two/scan.json", unfinished);
    sandbox.write("src/new.cu", SAFE);
    sandbox.scan("src -o later --shard 2/2");
    for (shards, cause) in [
        ("one", "shard 2/2 is missing"),
        ("one one", "a second time"),
        ("one two", "two is not finished"),
        ("one third", "third is shard 2/3"),
        ("one other", "other was scanned with other options"),
        ("one later", "later saw other files"),
        ("one src", "src holds no scan"),
    ] {
        sandbox.run(&format!("scan merge {shards} -o merged")).assert_refused(cause);
    }
    assert!(!sandbox.path("merged").exists());
}

#[test]
fn a_diff_lists_the_verdicts_that_moved_and_not_the_lines() {
    let mended = format!("\n\n{SAFE}{}", RACY.replace(" / 2", ""));
    let old = [("old/a.cu", &*format!("{SAFE}{RACY}")), ("old/b.cu", SAFE), ("old/c.cu", RACY)];
    let sandbox = Sandbox::with(&[&old[..], &[("new/a.cu", &mended), ("new/b.cu", "\0"), ("new/d.cu", RACY)]].concat());
    sandbox.scan("old -o before");
    sandbox.scan("new -o after");
    let run = sandbox.run("scan diff before after");
    let expected = "new:a.cu: pairs: race true → proved
new:b.cu: analysed → error
new:b.cu: fill: proved → error
new:c.cu: pairs: true → absent
new:d.cu: pairs: absent → true
";
    assert_eq!((run.status, &*run.stdout), (1, expected));
    let json = sandbox.run("scan diff before after/results.jsonl --format json").stdout;
    let first: serde_json::Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    assert_eq!((&first["kernel"], &first["after"]["verdicts"]["race"]), (&"pairs".into(), &"proved".into()));
}
