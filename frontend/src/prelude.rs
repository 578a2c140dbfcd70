//! What is declared before a file's first line, and how little of it a file seems to need.
//!
//! The full prelude takes several times as long to parse as a small kernel does. A wrong guess costs only a second parse.

use crate::headers::EPILOGUE;
use crate::lexer::{self, TokenKind};
use crate::sketch::Includes;
use std::collections::BTreeSet;

/// What the sparse prelude leaves out of the light one: headers, each with the beginnings of the names that it declares.
pub const FUNCTIONS: [(&str, &str); 7] = [
    ("faial/atomics.h", "atomic"),
    ("faial/integers.h", "min max umin umax llm ullm abs labs llabs __mul __umul __popc __clz __ffs __brev"),
    ("faial/make_vectors.h", "make_"),
    (
        "faial/math.h",
        "INFINITY NAN HUGE_VAL M_PI fabs floor ceil trunc round rint sqrt exp log sin cos tanh pow rsqrt fmin fma \
         __expf __logf __fdividef __saturatef saturate __float_as __int_as __uint_as __double_as __longlong_as",
    ),
    ("faial/memory.h", "NULL __ld __st memcpy memset __cvta malloc free printf"),
    ("faial/warp.h", "__shfl __ballot __any __all __uni __activemask __match __reduce"),
    (
        "math.h",
        "std M_ MAXFLOAT HUGE_VALL FP_ float_t double_t cbrt rcbrt expm1 exp10 log10 log1p logb tan asin acos atan sinh \
         cosh sinpi cospi sincos erf tgamma lgamma hypot rhypot fmod remainder copysign nearbyint norm3d norm4d normcdf \
         rnorm fdi cyl_ nextafter lrint llrint lround llround isnan isinf isfinite isnormal __isnan __isinf signbit \
         fpclassify nan ldexp scalbn ilogb frexp modf",
    ),
];

/// Pieces of the macros for the limits of integers. An `#if` takes a missing one for 0, with no error.
const LIMITS: &[&str] = &["T_MAX", "G_MAX", "R_MAX", "T_MIN", "CHAR_BIT"];

/// Small headers of the full prelude, each with pieces of the names that call for it.
pub const PARTS: [(&str, &[&str]); 7] = [
    ("faial/random.h", &["curandState"]),
    ("limits.h", LIMITS),
    ("stdint.h", LIMITS),
    ("faial/rounding.h", &["__sin", "__cos", "__pow", "_rn(", "_rz("]),
    ("faial/textures.h", &["texture<", "texture <", "cudaTexture"]),
    ("faial/texture_layers.h", &["DLod", "DGrad", "DLayered", "texCubemap", "tex2Dgather"]),
    ("math_constants.h", &["CUDART_"]),
];

/// Pieces of the other macros that nvcc defines unasked and the light prelude does not.
const MACROS: &str =
    "__WORDSIZE __GLIBC __CUDA_RUNTIME EOF BUFSIZ RAND_MAX EXIT_ CLOCKS_PER PATH_MAX BYTE_ORDER _POSIX_";

/// The types that `vector_math.h` has arithmetic for.
pub const VECTOR_TYPES: [&str; 9] = ["float2", "float3", "float4", "int2", "int3", "int4", "uint2", "uint3", "uint4"];

/// Pieces of the errors that `vector_math.h` may mend.
const VECTOR_ERRORS: &str = "float2 float3 float4 int2 int3 int4 dim3 overloaded 'clamp' 'lerp' 'dot' 'cross' 'length' \
    'normalize' 'reflect' 'min' 'max' 'fminf' 'fmaxf' 'floorf' 'fabs'";

pub fn may_want_vector_math(error: &str) -> bool {
    VECTOR_ERRORS.split(' ').any(|piece| error.contains(piece))
}

#[derive(Clone, Default, PartialEq)]
pub struct Prelude {
    /// All that CUDA code may use with no include, at the price of the C library's headers.
    pub full: bool,
    /// Has none of [`FUNCTIONS`] but those among `parts`.
    pub sparse: bool,
    /// Of [`PARTS`] and [`FUNCTIONS`].
    pub parts: BTreeSet<&'static str>,
    /// The CUDA samples' arithmetic, on these vectors. nvcc has none, so it could win over a file's own templates.
    pub vector_math: Option<BTreeSet<&'static str>>,
    /// Names that the file defines in its own way. A macro renames them for as long as the prelude lasts.
    pub withdrawn: Vec<String>,
}

/// What the texts of a file and its own headers suggest.
#[derive(Clone, Default)]
pub struct Hints {
    parts: BTreeSet<&'static str>,
    vector_types: BTreeSet<&'static str>,
    includes_own_header: bool,
    includes_library: bool,
    tests_macro: bool,
    /// With `##`, a file can use a name that it does not spell.
    pastes: bool,
}

impl Prelude {
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let renames = self.withdrawn.iter().map(|name| format!("-D{name}=__faial_withdrawn_{name}"));
        let levels = [
            self.full.then_some("-D__FAIAL_FULL_PRELUDE"),
            (self.sparse && !self.full).then_some("-D__FAIAL_SPARSE_PRELUDE"),
            self.vector_math.as_ref().map(|_| "-D__FAIAL_VECTOR_MATH"),
        ];
        let vectors = self.vector_math.iter().flatten().map(|name| format!("-D__FAIAL_MATH_ON_{name}"));
        renames.chain(vectors).chain(levels.into_iter().flatten().map(String::from))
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
        self.includes_library |= includes.is_computed;
        for (name, is_quoted) in &includes.names {
            let is_own = *is_quoted && !crate::headers::has(name);
            self.includes_own_header |= is_own;
            self.includes_library |= !is_own && name != "cuda.h";
        }
        if !self.includes_library {
            self.add_functions(text);
        }
        let text = String::from_utf8_lossy(text);
        self.pastes |= text.contains("##");
        let mut directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
        self.tests_macro |= directives.any(|line| MACROS.split(' ').any(|piece| line.contains(piece)));
        let mentioned = PARTS.iter().filter(|(_, pieces)| pieces.iter().any(|piece| text.contains(piece)));
        self.parts.extend(mentioned.map(|(header, _)| header));
        self.vector_types.extend(VECTOR_TYPES.into_iter().filter(|name| text.contains(name)));
    }

    /// The vectors to try arithmetic on: those that are mentioned, unless that was `tried` or a library may use others.
    pub fn vector_math(&self, tried: bool) -> BTreeSet<&'static str> {
        if tried || self.includes_library { VECTOR_TYPES.into() } else { self.vector_types.clone() }
    }

    fn add_functions(&mut self, text: &[u8]) {
        let names = lexer::tokens(text).into_iter().filter(|token| token.kind == TokenKind::Identifier);
        let names: BTreeSet<&str> = names.map(|token| token.text).collect();
        let begins_a_name = |stem: &str| names.range(stem..).next().is_some_and(|name| name.starts_with(stem));
        let mentioned = FUNCTIONS.iter().filter(|(_, stems)| stems.split_whitespace().any(begins_a_name));
        self.parts.extend(mentioned.map(|(header, _)| header));
    }

    /// Our other headers, and the system's, count on all of the light prelude.
    pub fn prelude(&self, full: bool) -> Prelude {
        Prelude {
            full,
            sparse: !self.includes_library && !self.pastes,
            parts: self.parts.clone(),
            ..Prelude::default()
        }
    }

    /// The prelude, with all that these hints would have added to it.
    pub fn complete(&self, prelude: &Prelude, expected: &Hints) -> Prelude {
        let wanted = self.prelude(prelude.full || self.tests_macro && !expected.tests_macro);
        let sparse = prelude.sparse && wanted.sparse;
        let is_needed = |part: &&str| sparse || FUNCTIONS.iter().all(|(header, _)| header != part);
        let parts = prelude.parts.iter().copied().chain(wanted.parts.into_iter().filter(is_needed)).collect();
        Prelude { full: wanted.full, sparse, parts, ..prelude.clone() }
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
    fn only_the_functions_that_code_names_are_declared() {
        let prelude = hints(&["// atomicAdd\n#define ROOT(x) sqrtf(x)\nint vmax = INT_MAX;"]).prelude(false);
        assert_eq!((prelude.sparse, prelude.parts), (true, ["faial/math.h", "limits.h", "stdint.h"].into()));
        assert!(!hints(&["#include <vector>\n"]).prelude(false).sparse);
    }

    #[test]
    fn a_kernel_with_a_header_of_constants_is_no_project() {
        let main = "#include <cuda.h>\n#include \"common.h\"\n";
        let small = hints(&[main, "texture<float, 2> image;"]);
        assert_eq!((small.call_for_full(), small.parts), (false, ["faial/textures.h"].into()));
        assert!(hints(&[main, "#include <vector>\n"]).call_for_full());
    }
}
