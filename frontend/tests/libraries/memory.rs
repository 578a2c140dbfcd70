use crate::{check_needs, check_threads, check_values, run};

#[test]
fn atomics_compute_and_do_not_race() {
    let body =
        "__shared__ int sum, top; __shared__ unsigned wrapped; if (t == 0) sum = top = wrapped = 0; __syncthreads();
                atomicAdd_block(&sum, 2); atomicMax(&top, t); atomicInc(&wrapped, 9); __syncthreads();
                out[t] = sum * 1000 + top * 10 + wrapped;";
    check_threads("", 32, body, |_| 64312);
    assert!(run("#include <cuda_fp16.h>", 32, "atomicAdd((half2 *)out, half2(1, 2));").is_clean());
    assert!(!run("#include <cuda_fp16.h>", 32, "atomicAdd((half *)out, half(1)); out[0] = t;").races.is_empty());
}

#[test]
fn a_release_is_read_by_an_acquire() {
    let hand_off = |store: &str, load: &str| {
        let body = format!(
            "__shared__ int flag, data; if (t == 0) flag = 0; __syncthreads();
             cuda::atomic_ref<int, cuda::thread_scope_block> ready(flag);
             if (t == 0) {{ data = 1; ready.store(1, cuda::memory_order_{store}); }}
             else {{ while (!ready.load(cuda::memory_order_{load})) {{}} out[t] = data; }}"
        );
        run("#include <cuda/atomic>", 2, &body).races.len()
    };
    assert_eq!([hand_off("release", "acquire"), hand_off("relaxed", "relaxed")], [0, 1]);
}

#[test]
fn byte_ranges_and_cache_hints() {
    check_values(
        "#include <string.h>",
        &[
            ("[] { int x; memset(&x, 1, 4); return x; }()", 0x0101_0101),
            ("[] { float f = 2; int x; memcpy(&x, &f, 4); return x; }()", 0x4000_0000),
            ("(__stcs(out + 9, 5), __ldg(out + 9))", 5),
        ],
    );
}

#[test]
fn a_copy_is_in_flight_until_it_is_waited_for() {
    let read = "__syncthreads(); out[64 + t] = s[t ^ 1];";
    let start = "__shared__ double s[32]; __pipeline_memcpy_async(s + t, out + t, 8); __pipeline_commit();";
    check_needs("#include <cuda_pipeline.h>", 32, start, "__pipeline_wait_prior(0);", read);
    let start = "__shared__ double s[32]; auto pipe = cuda::make_pipeline(); pipe.producer_acquire();
                 cuda::memcpy_async(s + t, out + t, 8, pipe); pipe.producer_commit();";
    check_needs("#include <cuda/pipeline>", 32, start, "pipe.consumer_wait();", read);
}

#[test]
fn a_surface_is_written_at_its_coordinates() {
    let races =
        |place: &str| run("surface<void, 3> image;", 4, &format!("surf3Dwrite(t, image, {place});")).races.len();
    assert_eq!(["4 * t, 0, 0", "0, t, 0", "0, 0, t", "0, t / 2, 0"].map(races), [0, 0, 0, 1]);
}

#[test]
fn a_texture_fetch_is_an_unknown_value() {
    let body = "out[tex2D(image, t, 0).x > 2] = t;";
    let run = run("texture<uchar4, 2, cudaReadModeNormalizedFloat> image;", 4, body);
    assert!(!run.races.is_empty());
    assert_eq!(run.certain_races().count(), 0);
}

#[test]
fn a_generator_is_for_one_thread() {
    let races = |index: &str| run("", 4, &format!("curand_uniform((curandState *)out + {index});")).races.len();
    assert_eq!(races("t"), 0);
    assert_ne!(races("t / 2"), 0);
}

#[test]
fn a_warp_stores_every_element_of_its_accumulator_once() {
    let preamble = "#include <mma.h>\nusing namespace nvcuda::wmma;";
    for shape in ["16, 16", "32, 8", "8, 32"] {
        let stride = shape.split(", ").last().unwrap();
        let store = format!(
            "__shared__ float s[256]; fragment<accumulator, {shape}, 16, float> c; fill_fragment(c, 1);
             store_matrix_sync(s, c, {stride}, mem_row_major);"
        );
        let sum = "float sum = 0; for (int i = 0; i < 256; i++) sum += s[i]; out[t] = sum;";
        check_threads(preamble, 32, &format!("{store} __syncwarp(); {sum}"), |_| 256);
    }
    let load = "fragment<matrix_a, 16, 16, 16, half, row_major> a; load_matrix_sync(a, s, 16);";
    check_needs(preamble, 32, "__shared__ half s[256]; s[t * 8] = t;", "__syncwarp();", load);
}

#[test]
fn an_accessor_indexes_by_its_strides() {
    let body =
        "at::PackedTensorAccessor32<double, 2, at::RestrictPtrTraits> a{out, {2, 4}, {1, 2}}; a[t / 4][t % 4] = t;";
    check_threads("#include <ATen/ATen.h>", 8, body, |place| place % 2 * 4 + place / 2);
}

#[test]
fn an_assertion_may_be_in_a_constant_expression() {
    let preamble = "#include <cassert>\nconstexpr int half_of(int n) { assert(n % 2 == 0); return n / 2; }";
    check_values(preamble, &[("sizeof(char[half_of(8)])", 4)]);
}

#[test]
fn alignas_may_follow_a_memory_space() {
    let body = "__shared__ alignas(16) char a[3]; __shared__ alignas(double) char b[3];
                out[t] = __alignof__(a) * 10 + __alignof__(b);";
    check_threads("", 1, body, |_| 168);
}
