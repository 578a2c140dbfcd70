//! `faial-rs doctor`: tries out each thing that the machine must provide.

use crate::status::Status;
use crate::terminal::{self, BAD, GOOD, Palette};
use clap::ColorChoice;
use verifier::{Error, Options, Verdict};

/// Proved only if the C and C++ libraries' headers are found, and clang's own.
const PROBE: &str = "#include <cmath>\n#include <cstddef>\n#include <type_traits>
__global__ void probe(std::remove_const<const std::ptrdiff_t>::type *out) { out[threadIdx.x] = threadIdx.x; }";

pub fn run() -> Result<Status, Error> {
    let libclang = verifier::libclang().map(|library| format!("{} ({})", library.version, library.path.display()));
    let mut findings =
        vec![("Z3", Ok(verifier::z3_version())), ("libclang", libclang.map_err(|error| error.to_string()))];
    if findings.iter().all(|(_, finding)| finding.is_ok()) {
        findings.push(("headers", headers()));
    }
    let palette = Palette::new(ColorChoice::Auto, &std::io::stdout());
    for (subject, finding) in &findings {
        let (mark, detail) = match finding {
            Ok(detail) => (palette.paint(GOOD, "✓"), detail),
            Err(problem) => (palette.paint(BAD, "✗"), problem),
        };
        terminal::print(&format!("{mark} {subject:9} {}\n", terminal::escape(detail)))?;
    }
    Ok(if findings.iter().all(|(_, finding)| finding.is_ok()) { Status::Success } else { Status::Error })
}

fn headers() -> Result<String, String> {
    let options = Options { jobs: 1, ..Options::default() };
    let report = verifier::check_source("probe.cu", PROBE, &options).map_err(|error| error.to_string())?;
    if report.kernels().any(|kernel| kernel.verdict() == Verdict::Proved) {
        return Ok("a kernel that uses the C++ library is proved; no CUDA toolkit is needed".into());
    }
    let gap = report.kernels().flat_map(|kernel| &kernel.gaps).map(|gap| &gap.cause).next();
    let cause = report.files[0].error.as_ref().or(gap).map_or("no proof", String::as_str);
    Err(format!("a kernel that uses the C++ library fails ({cause}); run `sudo apt install g++ libclang-19-dev`"))
}
