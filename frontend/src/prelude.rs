//! What is declared before a file's first line, and how little of it a file seems to need.
//!
//! The full prelude takes several times as long to parse as a small kernel does. A wrong guess costs only a second parse.

use crate::headers::EPILOGUE;
use crate::sketch::Includes;
use std::collections::BTreeSet;

/// Headers of the full prelude that read none of the system's, each with pieces of the names that call for it.
pub const PARTS: [(&str, &[&str]); 3] = [
    ("faial/rounding.h", &["__sin", "__cos", "__pow", "_rn(", "_rz("]),
    ("faial/textures.h", &["texture<", "texture <", "cudaTexture"]),
    ("math_constants.h", &["CUDART_"]),
];

/// Pieces of the macros that nvcc defines unasked and the light prelude does not. An `#if` takes them for 0, with no error.
const MACROS: [&str; 8] = ["T_MAX", "G_MAX", "R_MAX", "T_MIN", "CHAR_BIT", "__WORDSIZE", "__GLIBC", "__CUDA_RUNTIME"];

/// Pieces of the errors that `vector_math.h` may mend.
const VECTOR_ERRORS: &str = "float2 float3 float4 int2 int3 int4 overloaded 'clamp' 'lerp' 'dot' 'cross' 'length' \
    'normalize' 'reflect' 'min' 'max' 'fminf' 'fmaxf' 'floorf' 'fabs'";

pub fn may_want_vector_math(error: &str) -> bool {
    VECTOR_ERRORS.split(' ').any(|piece| error.contains(piece))
}

#[derive(Clone, Default, PartialEq)]
pub struct Prelude {
    /// All that CUDA code may use with no include, at the price of the C library's headers.
    pub full: bool,
    /// Of [`PARTS`], for the light one.
    pub parts: BTreeSet<&'static str>,
    /// The arithmetic on vectors of the CUDA samples. nvcc has none, so it could win over a file's own templates.
    pub vector_math: bool,
    /// Names that the file defines in its own way. A macro renames them for as long as the prelude lasts.
    pub withdrawn: Vec<String>,
}

/// What the texts of a file and its own headers suggest.
#[derive(Clone, Default)]
pub struct Hints {
    pub parts: BTreeSet<&'static str>,
    includes_own_header: bool,
    includes_library: bool,
    tests_macro: bool,
}

impl Prelude {
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let renames = self.withdrawn.iter().map(|name| format!("-D{name}=__faial_withdrawn_{name}"));
        let levels =
            [self.full.then_some("-D__FAIAL_FULL_PRELUDE"), self.vector_math.then_some("-D__FAIAL_VECTOR_MATH")];
        renames.chain(levels.into_iter().flatten().map(String::from))
    }

    /// Its path and text.
    pub fn epilogue(&self) -> (String, Vec<u8>) {
        let parts = self.parts.iter().map(|header| format!("#include <{header}>\n"));
        let text: String = parts.chain(self.withdrawn.iter().map(|name| format!("#undef {name}\n"))).collect();
        (EPILOGUE.into(), text.into())
    }
}

impl Hints {
    pub fn add(&mut self, text: &[u8], includes: &Includes) {
        for (name, is_quoted) in &includes.names {
            let is_own = *is_quoted && !crate::headers::has(name);
            self.includes_own_header |= is_own;
            self.includes_library |= !is_own && name != "cuda.h";
        }
        let text = String::from_utf8_lossy(text);
        let mut directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
        self.tests_macro |= directives.any(|line| MACROS.iter().any(|piece| line.contains(piece)));
        let mentioned = PARTS.iter().filter(|(_, pieces)| pieces.iter().any(|piece| text.contains(piece)));
        self.parts.extend(mentioned.map(|(header, _)| header));
    }

    /// A file that is part of a project nearly always needs it.
    pub fn call_for_full(&self) -> bool {
        self.tests_macro || (self.includes_own_header && self.includes_library)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hints(texts: &[&str]) -> Hints {
        let mut hints = Hints::default();
        texts.iter().for_each(|text| hints.add(text.as_bytes(), &crate::sketch::includes(text.as_bytes())));
        hints
    }

    #[test]
    fn a_kernel_with_a_header_of_constants_is_no_project() {
        let main = "#include <cuda.h>\n#include \"common.h\"\n";
        let small = hints(&[main, "texture<float, 2> image;"]);
        assert_eq!((small.call_for_full(), small.parts), (false, ["faial/textures.h"].into()));
        assert!(hints(&[main, "#include <vector>\n"]).call_for_full());
    }
}
