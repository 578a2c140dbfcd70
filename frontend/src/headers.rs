//! The built-in CUDA headers, served to libclang from a folder that exists only in memory.

const ROOT: &str = "/faial-rs/include";

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// Makes the prelude declare all that CUDA code may use with no include, at the price of the C library's headers.
pub const FULL_PRELUDE: &str = "-D__FAIAL_FULL_PRELUDE";

/// The stand-ins for clang's own headers come last, so they are found only where those are not installed.
pub fn flags() -> [String; 6] {
    ["-isystem", ROOT, "-idirafter", &format!("{ROOT}/resource"), "-include", &format!("{ROOT}/faial/prelude.h")]
        .map(String::from)
}

pub fn files<'t>() -> impl Iterator<Item = (String, &'t [u8])> {
    FILES.iter().map(|(name, text)| (format!("{ROOT}/{name}"), *text))
}

/// Whether `#include <name>` finds a built-in header.
pub fn has(name: &str) -> bool {
    FILES.iter().any(|(known, _)| *known == name)
}

pub fn is_builtin(path: &str) -> bool {
    path.starts_with(ROOT)
}
