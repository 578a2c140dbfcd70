//! Damaged input of every kind gives a verdict or an error, and never a panic, a crash or a hang.
//!
//! `FUZZ_SEEDS=0..100` runs more than the first seed.

mod mangle;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use mangle::{Mangler, tokens};
use sandbox::{RACY, ROTATE, SAFE, Sandbox, repository};
use verifier::{Alias, Condition, Invariant, Report, Size, TrustedModel, Verdict};

const SIGNS_OF_A_FAULT: [&str; 5] = ["panicked", "internal error", "crashed", "was stopped", "garbled"];

const CONTRACTS: [&str; 9] = [
    "assume n % 32 == 0 && (m.cols << 2) >= blockDim.x * 4u || !(n < -1 ? 0x10 : ~n)",
    "assume distinct(index) && range(index, 0, n) && sorted(index)",
    "size out = (n + 31) / 32 * m.cols",
    "alias out = index",
    "param n = 1024",
    "block-dim [16, 16]",
    "shared-bytes 4096",
    "instance k<float, 4>",
    "ignore[race, bounds] any winner will do",
];

const ASSEMBLY: [&str; 9] = [
    "mad.lo.s32 %0, %2, %2, 0x10; bfe.u32 %0, %0, 4, 8; shr.s32 %0, -8, 1;",
    "{ .reg .pred p; setp.eq.u32 p, %2, 0; @p mov.u32 %0, 2; @!p selp.s32 %0, 7, 9, p; }",
    "{ .reg .b16 h<2>; mov.b32 {h0, h1}, 0x00020001; mov.b32 %0, {h1, h0}; }",
    "{ .reg .f32 f; cvt.rn.f32.s32 f, %2; mul.f32 f, f, 0f40000000; mov.b32 %0, f; }",
    "{ .reg .pred p; shfl.sync.up.b32 %0|p, %0, 1, 0, -1; vote.sync.ballot.b32 %0, !p, -1; }",
    "ld.global.v2.u32 {%0, _}, [%1+-8]; st.volatile.global.u32 [%1 + 4], %%laneid;",
    "atom.relaxed.gpu.global.cas.b32 %0, [%1], 0, %2; fence.acq_rel.gpu; bar.sync 0, 64;",
    "cp.async.ca.shared.global [%2], [%1], 16, 4; cp.async.commit_group; cp.async.wait_group 0;",
    "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%2]; bar.warp.sync -1;",
];

fn each_seed(test: impl Fn(&mut Mangler)) {
    let range = std::env::var("FUZZ_SEEDS").unwrap_or("0..1".into());
    let (first, end) = range.split_once("..").expect("FUZZ_SEEDS is a range, such as 0..100");
    (first.parse().unwrap()..end.parse().unwrap()).for_each(|seed| test(&mut Mangler::new(seed)));
}

fn has_fault(text: &str) -> bool {
    SIGNS_OF_A_FAULT.iter().any(|sign| text.contains(sign))
}

/// Checks each text as a file of its own.
fn check_all(extension: &str, texts: &[String]) -> Report {
    let (sandbox, name) = (Sandbox::with(&[("sound.cu", SAFE)]), |number| format!("{number}.{extension}"));
    texts.iter().enumerate().for_each(|(number, text)| sandbox.write(&name(number), text));
    let names = Vec::from_iter((0..texts.len()).map(name)).join(" ");
    let run = sandbox.run(&format!("check {names} sound.cu --no-cache --format json"));
    let mut report = run.report();
    report.files.pop();
    for (file, text) in report.files.iter().zip(texts) {
        assert!(!has_fault(&format!("{file:?}")), "{file:?}\nfor\n{text}");
    }
    report
}

/// The path and the text of each of the project's own kernels.
fn cases() -> Vec<(String, String)> {
    let paths = verifier::inputs::expand(&[repository().join("datasets/cases")]);
    paths.iter().map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn kernels() {
    let cases = cases();
    each_seed(|mangler| {
        let mutant = |_| {
            let code = mangler.pick(&cases).1.lines().filter(|line| !line.starts_with("//"));
            mangler.mangle(&Vec::from_iter(code).join("\n"))
        };
        check_all("cu", &Vec::from_iter((0..40).map(mutant)));
    });
}

/// The text up to the kernel's brace, and the rest without comments and directives, where a stray token does no harm.
fn split_at_body(text: &str) -> (&str, String) {
    let kernel = text.find("__global__").unwrap();
    let (head, body) = text.split_at(kernel + text[kernel..].find('{').unwrap() + 1);
    let code = body.lines().filter(|line| !line.contains(['#', '"'])).filter_map(|line| line.split("//").next());
    (head, Vec::from_iter(code).join("\n"))
}

#[test]
fn a_kernel_that_does_not_parse_is_never_proved() {
    let cases = cases();
    let is_plain = |text: &&String| text.matches("__global__").count() == 1 && !text.contains("<<<");
    let sources: Vec<&String> = cases.iter().map(|(_, text)| text).filter(is_plain).collect();
    each_seed(|mangler| {
        let broken = |_| {
            let (head, code) = split_at_body(sources[mangler.below(sources.len())]);
            let body = tokens(&code[..code.rfind('}').unwrap()]);
            let (before, after) = body.split_at(mangler.below(body.len()));
            match *mangler.pick(&[
                "",
                " undeclared_name undeclared_too ",
                " ) ",
                " ] ",
                " { ",
                " } stray ",
                " ( ",
                " @ ",
            ]) {
                "" => format!("{head}{}", before.concat()),
                stray => format!("{head}{}{stray}{}}}", before.concat(), after.concat()),
            }
        };
        let texts = Vec::from_iter((0..30).map(broken));
        for (file, text) in check_all("cu", &texts).files.iter().zip(&texts) {
            let mut verdicts = file.kernels.iter().flat_map(|kernel| kernel.verdicts.values());
            assert!(verdicts.all(|&verdict| verdict == Verdict::Unknown), "{file:?}\nfor\n{text}");
        }
    });
}

#[test]
fn protocols() {
    let cases = cases();
    each_seed(|mangler| {
        let show = |_| Sandbox::with(&[]).run(&format!("show '{}' --stage protocol", mangler.pick(&cases).0)).stdout;
        let sound: Vec<String> = (0..6).map(show).filter(|text| !text.is_empty()).collect();
        let texts = Vec::from_iter(sound.iter().cycle().take(300).map(|text| mangler.mangle(text)));
        assert!(check_all("map", &texts).kernels().count() > 0, "no mutant got past the parser");
    });
}

#[test]
fn assumptions() {
    let others = ["Matrix: stride >= cols && cols > 0", "fastdiv(n, v) = n / v.z"];
    let sound: Vec<&str> = CONTRACTS.iter().filter_map(|line| Some(line.split_once(' ')?.1)).chain(others).collect();
    each_seed(|mangler| {
        for text in sound.iter().cycle().take(3000).map(|text| mangler.mangle(text)) {
            drop((Size::parse(&text), Alias::parse(&text), Invariant::parse(&text), TrustedModel::parse(&text)));
            drop(Condition::parse_setting(&text));
            if let Ok(condition) = Condition::parse(&text) {
                assert!(Condition::parse(&condition.to_string()).is_ok(), "`{text}` does not read back");
            }
        }
    });
}

#[test]
fn comments() {
    let kernel = "template <class T, int N> __global__ void k(T *out, int *index, int n, Matrix m) {
        if (threadIdx.x < n) out[index[threadIdx.x] * m.cols + N] = n; }";
    each_seed(|mangler| {
        let commented = |number: usize| {
            let flags = "--blockDim=[16, 8] -g 4 -DN_MAX=1 --only-intra-group";
            let (flags, contract) = match number % 4 {
                0 => (mangler.mangle(flags), String::new()),
                _ => (String::new(), format!("// faial: {}", mangler.mangle(CONTRACTS[number % CONTRACTS.len()]))),
            };
            format!("//{flags}\nstruct Matrix {{ int cols; }};\n{contract}\n{kernel}")
        };
        check_all("cu", &Vec::from_iter((0..24).map(commented)));
    });
}

#[test]
fn assembly() {
    each_seed(|mangler| {
        let mut kernel = |number: usize| {
            let code = mangler.mangle(ASSEMBLY[number % ASSEMBLY.len()]).replace(['"', '\\'], "");
            let statement = format!(r#"asm volatile("{code}" : "+r"(r) : "l"(a + threadIdx.x), "r"(n) : "memory");"#);
            format!("__global__ void k{number}(int *a, int n) {{ int r = 0; {statement} a[threadIdx.x] = r; }}\n")
        };
        let report = check_all("cu", &[(0..100).map(&mut kernel).collect()]);
        assert_eq!(report.kernels().count(), 100);
    });
}

#[test]
fn stored_files() {
    let config = "version = 1\nexclude = [\"old/\"]\narch = [\"sm_80\"]\ntimeout = 30\n[[kernel]]\nname = \"rotate\"\n\
                  block-dim = [16, 1]\nassume = [\"blockDim.x > 1\"]\nsizes = { out = \"16\" }\n";
    let database =
        r#"[{"directory": ".", "file": "k.cu", "command": "nvcc -DA=1 -I. -arch=sm_80 -std=c++17 -c k.cu"}]"#;
    let manifest = "# version 1\nname\tsource\tfiles\targs\nours\t.\t*.cu\t-D 'A=1 + 2' --checks race\n";
    let files = [("faial.toml", config), ("commands.json", database), ("list.tsv", manifest)];
    let sandbox = Sandbox::with(&[&files[..], &[("k.cu", &format!("{RACY}{ROTATE}"))]].concat());
    assert_eq!(sandbox.run("check --update-baseline").status, 0);
    assert_eq!(sandbox.run("scan list.tsv -o out").status, 0);
    each_seed(|mangler| {
        for (name, command) in [
            ("faial-baseline.json", "check"),
            ("faial.toml", "check"),
            ("commands.json", "check --compile-commands commands.json"),
            ("list.tsv", "scan list.tsv -o other --shard 1/1000000"),
            ("out/results.jsonl", "scan report out"),
            ("out/scan.json", "scan diff out out"),
        ] {
            let sound = sandbox.read(name);
            // A changed path might be a URL, or a folder outside the sandbox.
            let leads_out = |text: &str| text.contains("..") || text.contains("\"/") || text.contains("\t/");
            let is_harmless = |text: &String| !leads_out(text) && (name != "list.tsv" || !text.contains(':'));
            for text in (0..8).map(|_| mangler.mangle(&sound)).filter(is_harmless) {
                sandbox.write(name, &text);
                let run = sandbox.run(command);
                assert!(run.status <= 3 && !has_fault(&run.stderr), "{run:?}\nfor {name}\n{text}");
            }
            sandbox.write(name, sound);
        }
    });
}
