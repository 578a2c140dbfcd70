//! What is declared before a file's first line, and how little of it a file seems to need.
//!
//! The full prelude takes several times as long to parse as a small kernel does. A wrong guess costs only a second parse.

use crate::headers::EPILOGUE;
use crate::sketch::Includes;
use std::collections::BTreeSet;

/// Headers of the full prelude that read none of the system's, each with pieces of the names that call for it.
pub const PARTS: [(&str, &[&str]); 5] = [
    ("faial/rounding.h", &["__sin", "__cos", "__pow", "_rn(", "_rz("]),
    ("faial/textures.h", &["texture<", "texture <", "cudaTexture"]),
    ("faial/vector_math.h", &["float2", "float3", "float4"]),
    ("math.h", &["atan", "acos", "asin", "tanf", "fmod", "frexp", "ldexp"]),
    ("math_constants.h", &["CUDART_"]),
];

#[derive(Clone, Default)]
pub struct Prelude {
    /// All that CUDA code may use with no include, at the price of the C library's headers.
    pub full: bool,
    /// Of [`PARTS`], for the light one.
    pub parts: BTreeSet<&'static str>,
    /// Names that the file defines in its own way. A macro renames them for as long as the prelude lasts.
    pub withdrawn: Vec<String>,
}

/// What the texts of a file and its own headers suggest.
#[derive(Clone, Default)]
pub struct Hints {
    pub parts: BTreeSet<&'static str>,
    includes_own_header: bool,
    includes_library: bool,
}

impl Prelude {
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let renames = self.withdrawn.iter().map(|name| format!("-D{name}=__faial_withdrawn_{name}"));
        renames.chain(self.full.then(|| "-D__FAIAL_FULL_PRELUDE".into()))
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
        let mentioned = PARTS.iter().filter(|(_, pieces)| pieces.iter().any(|piece| text.contains(piece)));
        self.parts.extend(mentioned.map(|(header, _)| header));
    }

    /// A file that is part of a project nearly always needs the full prelude.
    pub fn suggests_project(&self) -> bool {
        self.includes_own_header && self.includes_library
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
        assert_eq!((small.suggests_project(), small.parts), (false, ["faial/textures.h"].into()));
        assert!(hints(&[main, "#include <vector>\n"]).suggests_project());
    }
}
