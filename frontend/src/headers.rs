//! The built-in CUDA headers, served to libclang from a folder that exists only in memory.

/// What is under it is not on disk.
pub const IN_MEMORY: &str = "/faial-rs/";

const ROOT: &str = "/faial-rs/include";

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// Follows the prelude, and is written for each parse.
pub const EPILOGUE: &str = "/faial-rs/include/faial/epilogue.h";

/// The stand-ins for clang's own headers and the C library's come last, so they are found only where those are not installed.
pub fn flags() -> [String; 8] {
    [
        "-isystem",
        ROOT,
        "-idirafter",
        &format!("{ROOT}/resource"),
        "-include",
        &format!("{ROOT}/faial/prelude.h"),
        "-include",
        EPILOGUE,
    ]
    .map(String::from)
}

pub fn files<'t>() -> impl Iterator<Item = (String, &'t [u8])> {
    FILES.iter().map(|(name, text)| (format!("{ROOT}/{name}"), *text))
}

/// Whether `#include <name>` finds a built-in header.
pub fn has(name: &str) -> bool {
    names().any(|known| known == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

pub fn is_builtin(path: &str) -> bool {
    path.starts_with(ROOT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::clang::{self, Unit};
    use crate::prelude::{FUNCTIONS, PARTS, Prelude, VECTOR_TYPES};

    fn errors(source: &str, full: bool, flags: &[&str]) -> Vec<String> {
        clang::attach().unwrap();
        let mut line = Options::default().command_line().unwrap();
        line.extend(flags.iter().map(|flag| flag.to_string()));
        let prelude = Prelude { full, vector_math: full.then(|| VECTOR_TYPES.into()), ..Prelude::default() };
        line.extend(prelude.flags());
        let (path, text) = prelude.epilogue();
        let files: Vec<_> = files().chain([(path, &text[..]), ("test.cu".into(), source.as_bytes())]).collect();
        Unit::parse("test.cu", &line, &files).unwrap().errors().into_iter().map(|error| error.message).collect()
    }

    fn public() -> impl Iterator<Item = &'static (&'static str, &'static [u8])> {
        FILES.iter().filter(|(name, _)| !name.starts_with("faial/") && !name.starts_with("resource/"))
    }

    #[test]
    fn each_header_parses_alone() {
        let mut seen = std::collections::HashSet::new();
        for (name, _) in public().filter(|(_, text)| seen.insert(text)) {
            assert_eq!(errors(&format!("#include <{name}>"), false, &[]), [""; 0], "{name}");
        }
    }

    #[test]
    fn each_part_of_the_full_prelude_parses_with_the_sparse_one() {
        for header in PARTS.map(|part| part.0).into_iter().chain(FUNCTIONS.map(|part| part.0)) {
            let flags = ["-nostdinc", "-D__FAIAL_SPARSE_PRELUDE"];
            assert_eq!(errors(&format!("#include <{header}>"), false, &flags), [""; 0], "{header}");
        }
    }

    /// A missing function costs a second parse, but a missing macro could pass for undefined.
    #[test]
    fn each_macro_that_the_sparse_prelude_lacks_calls_for_its_header() {
        for (header, stems) in FUNCTIONS {
            let text = String::from_utf8_lossy(FILES.iter().find(|file| file.0 == header).unwrap().1);
            for name in text.lines().filter_map(|line| line.strip_prefix("#define ")) {
                assert!(stems.split_whitespace().chain(["__FAIAL"]).any(|stem| name.starts_with(stem)), "{name}");
            }
        }
    }

    #[test]
    fn all_headers_parse_together_and_with_the_standard_library() {
        let standard =
            "algorithm complex cstdio cstdlib cstring iostream random stdlib.h string.h unordered_map".split(' ');
        let source: String =
            public().map(|file| file.0).chain(standard).map(|name| format!("#include <{name}>\n")).collect();
        for (full, flags) in [(false, &[][..]), (true, &[]), (true, &["-std=c++20", "-DN=1", "-DT=2"])] {
            assert_eq!(errors(&source, full, flags), [""; 0], "{flags:?}");
        }
        assert_eq!(errors("", true, &["-std=c++11"]), [""; 0]);
    }

    #[test]
    fn cuda_and_c_headers_need_none_of_the_hosts() {
        let stand_ins = names().filter_map(|name| name.strip_prefix("resource/"));
        let cuda = "cuda.h cuda_fp16.h cooperative_groups/reduce.h mma.h cublas_v2.h cub/cub.cuh cuda/atomic math.h";
        let source: String = stand_ins.chain(cuda.split(' ')).map(|name| format!("#include <{name}>\n")).collect();
        for full in [false, true] {
            assert_eq!(errors(&source, full, &["-nostdinc"]), [""; 0]);
        }
    }

    #[test]
    fn the_stand_ins_replace_clangs_own_headers() {
        let source = "#include <cfloat>\n#include <iostream>\nstatic_assert(INT_MAX < FLT_MAX, \"\");";
        assert_eq!(errors(source, true, &["-nobuiltininc"]), [""; 0]);
    }
}
