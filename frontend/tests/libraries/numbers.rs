use crate::check_values;

#[test]
fn integer_intrinsics() {
    check_values::<f64>(
        "",
        &[
            ("__mul24(-3, 0x7f000005)", -15.0),
            ("__mul24(0x800000, 1)", -8388608.0),
            ("__umul24(0x1000002, 3)", 6.0),
            ("__umulhi(0x80000000u, 6)", 3.0),
            ("__mulhi(-1, 1)", -1.0),
            ("__popc(-1) + __popcll(7)", 35.0),
            ("__clz(0) + __clzll(1)", 95.0),
            ("__ffs(0) * 100 + __ffs(8)", 4.0),
            ("__brev(1)", 2147483648.0),
            ("min(-1, 2u)", 2.0),
            ("max(1, 2.5f) + abs(-3)", 5.5),
            ("__sad(-2, 3, 1) + __hadd(-3, 0)", 4.0),
            ("__byte_perm(0x33221100, 0x77665544, 0x0174)", 0x0011_7744.into()),
            ("__funnelshift_l(0x80000000, 1, 33)", 3.0),
            ("__funnelshift_rc(1, 9, 40)", 9.0),
        ],
    );
}

#[test]
fn simd_intrinsics() {
    check_values::<u32>(
        "",
        &[
            ("__vadd4(0x01ff0203, 0x01010101)", 0x0200_0304),
            ("__vsub4(0x00000005, 0x01000002)", 0xff00_0003),
            ("__vsubss4(0x807f0005, 0x01ff0006)", 0x807f_00ff),
            ("__vaddus2(0xfff00001, 0x01000002)", 0xffff_0003),
            ("__vcmpne4(0x01020304, 0x01000300)", 0x00ff_00ff),
            ("__vsetlts4(0xff000100, 0)", 0x0100_0000),
            ("__vabsdiffu4(0x0a000000, 0x03000005)", 0x0700_0005),
            ("__vmaxs2(0xffff0001, 0x00020000)", 0x0002_0001),
            ("__vsadu4(0x0a000000, 0x03000005)", 12),
            ("__dp4a(0x01ff0203, 0x04050607, 100)", 132),
            ("__dp4a(0x000000ffu, 0x00000002u, 0u)", 510),
        ],
    );
}

#[test]
fn math_in_both_namespaces() {
    check_values(
        "#include <cmath>\n#include <algorithm>\n#include <iostream>\n#include <cstdlib>",
        &[
            ("sqrtf(9) + std::sqrt(16.0f) + sqrt(25)", 12.0),
            ("std::pow(2.0f, 3) + std::abs(-1.5f) + std::abs(-2)", 11.5),
            ("std::min(3, 4) + std::max(1.0, 2.0)", 5.0),
            ("std::numeric_limits<float>::infinity()", f64::INFINITY),
            ("fminf(NAN, 2) + isnan(NAN) + std::isinf(-INFINITY) + isfinite(1.0)", 5.0),
            ("__saturatef(7) + __saturatef(NAN) + rsqrtf(4)", 1.5),
            ("__float2int_rn(2.5f) * 100 + __float2int_ru(2.1f) * 10 + __float2int_rd(-0.5f)", 229.0),
            ("__float_as_uint(1.0f)", 0x3f80_0000.into()),
            ("ldexpf(3, -1) + ilogbf(10) + lroundf(2.5f)", 7.5),
            ("[] { int power; return frexpf(24, &power) + power; }()", 5.75),
            ("__hiloint2double(__double2hiint(-0.1), __double2loint(-0.1))", -0.1),
        ],
    );
}

#[test]
fn half_rounds_to_nearest_even() {
    let bits = [
        ("1.0f", 0x3c00),
        ("-2.0f", 0xc000),
        ("-0.0f", 0x8000),
        ("2049.0f", 0x6800),
        ("2051.0f", 0x6802),
        ("65519.0f", 0x7bff),
        ("65520.0f", 0x7c00),
        ("-INFINITY", 0xfc00),
        ("NAN", 0x7fff),
        ("0x1p-24f", 1),
        ("0x1p-25f", 0),
        ("0x1.8p-24f", 2),
        ("0x1.ffep-15f", 0x0400),
    ]
    .map(|(value, bits)| (format!("__half_as_ushort(__float2half({value}))"), bits));
    check_values::<u32>("#include <cuda_fp16.h>", &bits.each_ref().map(|(code, bits)| (code.as_str(), *bits)));
}

#[test]
fn every_narrow_float_survives_a_round_trip() {
    let lost = |convert: &str| {
        format!("[] {{ int lost = 0; for (int b = 0; b < 65536; b++) {{ {convert} }} return lost; }}()")
    };
    let half = lost("float f = __ushort_as_half(b); lost += !isnan(f) && __half_as_ushort(f) != b;");
    let bfloat = lost(
        "float f = __ushort_as_bfloat16(b);
         lost += !isnan(f) && (__bfloat16_as_ushort(f) != b || __float_as_uint(f) != (unsigned)b << 16);",
    );
    check_values("#include <cuda_bf16.h>", &[(&half, 0), (&bfloat, 0)]);
}

#[test]
fn narrow_arithmetic() {
    check_values(
        "#include <cuda_fp8.h>",
        &[
            ("__float2half_rz(1e9f)", 65504.0),
            ("__float2half_ru(2049.0f)", 2050.0),
            ("__float2half_rd(-2049.0f)", -2050.0),
            ("half(2048) + half(1)", 2048.0),
            ("__hfma(half(2), half(3), -half(1))", 5.0),
            ("half(1) < half(2)", 1.0),
            ("__high2float(__hadd2(make_half2(1, 2), __floats2half2_rn(3, 4)))", 6.0),
            ("__half22float2(half2(1, 2) * half2(3, 4)).x", 3.0),
            ("__hgt2_mask(half2(1, 5), half2(3, 4))", 0xffff_0000_u32.into()),
            ("__float2bfloat16(257.0f)", 256.0),
            ("__bfloat162float(nv_bfloat16(3) * nv_bfloat16(0.5))", 1.5),
            ("float(__nv_fp8_e4m3(1000.0f))", 448.0),
            ("float(__nv_fp8_e4m3(0x1p-9f))", 0.001953125),
            ("float(__nv_fp8_e5m2(-9.0f))", -8.0),
            ("__nv_cvt_float_to_fp8(1000, __NV_NOSAT, __NV_E4M3)", 127.0),
        ],
    );
}

#[test]
fn vector_math_needs_no_include() {
    check_values(
        "",
        &[
            ("dot(make_float3(1, 2, 3) * 2, make_float3(1))", 12.0),
            ("cross(make_float3(1, 0, 0), make_float3(0, 1, 0)).z", 1.0),
            ("length(make_float2(3, 4))", 5.0),
            ("clamp(7, 0, 5) + clamp(0.5f, 0.0f, 1.0f) + lerp(0, 8, 0.25f)", 7.5),
            ("alignof(float4) + sizeof(float3) + alignof(uchar4) + alignof(double2)", 48.0),
        ],
    );
}

#[test]
fn a_files_own_definitions_win() {
    check_values(
        "__device__ int min(int, int) { return 41; }
         __device__ float dot(float3, float3) { return 42; }
         template <class T> __device__ T clamp(T, T, T) { return 43; }
         __device__ double atomicAdd(double *, double) { return 44; }",
        &[
            ("min(1, 2)", 41),
            ("dot(float3(), float3())", 42),
            ("clamp(1.0f, 2.0f, 3.0f)", 43),
            ("atomicAdd(out, 1.0)", 44),
            ("length(make_float2(3, 4))", 5),
        ],
    );
}

#[test]
fn pytorch_scalars() {
    check_values(
        "#include <torch/extension.h>",
        &[
            ("at::Half(2048) + 1", 2048.0),
            ("at::Half(2048) + 1.0f", 2049.0),
            ("at::BFloat16(3) * at::BFloat16(2)", 6.0),
            ("static_cast<__half>(at::Half(1.5f))", 1.5),
            ("std::numeric_limits<at::Half>::lowest()", -65504.0),
            ("sizeof(at::acc_type<at::Half, true>) + sizeof(at::acc_type<int, true>)", 12.0),
        ],
    );
}

#[test]
fn glm_is_column_major() {
    check_values(
        "#include <glm/glm.hpp>",
        &[
            ("(glm::mat2(1, 2, 3, 4) * glm::vec2(1, 0)).y", 2),
            ("(glm::mat2(1, 2, 3, 4) * glm::inverse(glm::mat2(1, 2, 3, 4)))[1][1]", 1),
            ("glm::transpose(glm::outerProduct(glm::vec3(1, 2, 3), glm::vec2(4, 5)))[2][0]", 12),
            ("glm::rotate(glm::quat(0, 0, 0, 1), glm::vec3(2, 0, 0)).x", -2),
            ("glm::quat_cast(glm::mat3_cast(glm::quat(0, 0, 1, 0))).y", 1),
        ],
    );
}
