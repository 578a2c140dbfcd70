//! The math library's primitives. The built-in headers write the rest of CUDA's functions over these.

use crate::Type;

macro_rules! math_functions {
    ($($variant:ident $name:literal ($($operand:ident),+) => $body:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum MathFn { $($variant),+ }

        impl MathFn {
            pub const ALL: &[MathFn] = &[$(MathFn::$variant),+];

            /// The name in C, for `double`.
            pub fn name(self) -> &'static str {
                match self { $(MathFn::$variant => $name),+ }
            }

            pub fn arity(self) -> usize {
                match self { $(MathFn::$variant => [$(stringify!($operand)),+].len()),+ }
            }

            fn on_reals(self, [x, y, z]: [f64; 3]) -> f64 {
                match self {
                    $(MathFn::$variant => {
                        let ($($operand,)+ ..) = (x, y, z);
                        $body
                    })+
                }
            }
        }
    };
}

math_functions! {
    Abs "fabs" (x) => x.abs();
    Floor "floor" (x) => x.floor();
    Ceil "ceil" (x) => x.ceil();
    Trunc "trunc" (x) => x.trunc();
    Round "round" (x) => x.round();
    Rint "rint" (x) => x.round_ties_even();
    Sqrt "sqrt" (x) => x.sqrt();
    Cbrt "cbrt" (x) => libm::cbrt(x);
    Exp "exp" (x) => libm::exp(x);
    Exp2 "exp2" (x) => libm::exp2(x);
    Expm1 "expm1" (x) => libm::expm1(x);
    Log "log" (x) => libm::log(x);
    Log2 "log2" (x) => libm::log2(x);
    Log10 "log10" (x) => libm::log10(x);
    Log1p "log1p" (x) => libm::log1p(x);
    Sin "sin" (x) => libm::sin(x);
    Cos "cos" (x) => libm::cos(x);
    Tan "tan" (x) => libm::tan(x);
    Asin "asin" (x) => libm::asin(x);
    Acos "acos" (x) => libm::acos(x);
    Atan "atan" (x) => libm::atan(x);
    Sinh "sinh" (x) => libm::sinh(x);
    Cosh "cosh" (x) => libm::cosh(x);
    Tanh "tanh" (x) => libm::tanh(x);
    Asinh "asinh" (x) => libm::asinh(x);
    Acosh "acosh" (x) => libm::acosh(x);
    Atanh "atanh" (x) => libm::atanh(x);
    Erf "erf" (x) => libm::erf(x);
    Erfc "erfc" (x) => libm::erfc(x);
    Gamma "tgamma" (x) => libm::tgamma(x);
    LogGamma "lgamma" (x) => libm::lgamma(x);
    Pow "pow" (x, y) => libm::pow(x, y);
    Atan2 "atan2" (x, y) => libm::atan2(x, y);
    Hypot "hypot" (x, y) => libm::hypot(x, y);
    Fmod "fmod" (x, y) => x % y;
    Remainder "remainder" (x, y) => libm::remainder(x, y);
    CopySign "copysign" (x, y) => x.copysign(y);
    Fma "fma" (x, y, z) => x.mul_add(y, z);
}

impl MathFn {
    pub fn named(name: &str) -> Option<MathFn> {
        MathFn::ALL.iter().copied().find(|function| function.name() == name)
    }

    pub(crate) fn apply(self, ty: Type, operands: &[u64]) -> u64 {
        let [x, y, z] = std::array::from_fn(|i| operands.get(i).map_or(0.0, |&value| ty.real(value)));
        if self == MathFn::Fma && ty == Type::F32 {
            // Rounding twice would differ from the fused result.
            return (x as f32).mul_add(y as f32, z as f32).to_bits().into();
        }
        ty.of_real(self.on_reals([x, y, z]))
    }
}
