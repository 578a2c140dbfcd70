//! The intactness rule under mutation: break any one identifier, and each kernel is either refused or unchanged.

use crate::lower;
use jaminan::Program;

const DECLARATIONS: &str = "
typedef float real; using index_t = unsigned short;
enum Mode { FIRST = sizeof(real), SECOND };
constexpr index_t WIDTH = SECOND * 2;
struct Base { real scale; };
struct Tile : Base { real cells[WIDTH]; __device__ real &at(index_t i) { return cells[i]; } };
template <class T> struct Traits { static const int step = 1; };
template <> struct Traits<real> { static const int step = 2; };
__device__ void store(real *to, long value) { to[0] = value; }
__device__ void store(real *to, real value) { to[1] = value; }
template <class T> __device__ void clear(T *to) { to[2] = 0; }
template <> __device__ void clear<real>(real *to) { to[3] = 0; }
namespace inner { __device__ index_t lane() { return 1; } }
using inner::lane;
__device__ Base operator+(Base left, Base right) { return left; }
";

const KERNELS: &str = "
#define STORE(value) store(out, value)
__global__ void overload(float *out) { STORE(1.0f); }
__global__ void special(float *out) { clear(out); out[Traits<float>::step] = 1; }
__global__ void layout(Tile *tile) { tile[1].at(lane()) = 1; }
__global__ void constants(int *out) { out[WIDTH] = SECOND; }
__global__ void sum(Tile *tiles) { tiles[0].scale = (tiles[1] + tiles[2]).scale; }
";

/// The kernel's code with its callees', free of the numbering of functions.
fn code(program: &Program, name: &str) -> Option<String> {
    let kernel = program.kernels.iter().find(|kernel| kernel.name == name).expect("no kernel is lost in silence");
    let (mut pending, mut code) = (vec![*kernel.body.as_ref().ok()?], String::new());
    while let Some(function) = pending.pop() {
        jaminan::Stmt::walk(&program.function(function).body, &mut |statement| {
            code += &format!("{:?}", std::mem::discriminant(&statement.kind));
            statement.operands().into_iter().for_each(|operand| {
                operand.walk(&mut |inner| match &inner.kind {
                    jaminan::ExprKind::FunctionAddress(callee) => pending.push(*callee),
                    jaminan::ExprKind::Const(value) => code += &format!("{}:{value} ", inner.ty),
                    jaminan::ExprKind::Offset { stride, .. } => code += &format!("*{stride} "),
                    _ => code += &format!("{} ", inner.ty),
                })
            });
        });
    }
    Some(code)
}

#[test]
fn no_mutant_changes_a_kernel_that_counts_as_intact() {
    let original = lower(&format!("{DECLARATIONS}{KERNELS}"));
    let (mut refused, mut kept) = (0, 0);
    let used = ["real", "index_t", "Base", "SECOND", "WIDTH", "inner", "long", "void", "sizeof", "struct", "const"];
    for (at, word) in used.into_iter().flat_map(|word| DECLARATIONS.match_indices(word)) {
        let (before, after) = (&DECLARATIONS[..at], &DECLARATIONS[at + word.len()..]);
        let mutant = lower(&format!("{before}unknown_name{after}{KERNELS}"));
        for kernel in &original.kernels {
            let expected = code(&original, &kernel.name).expect("the original is intact");
            match code(&mutant, &kernel.name) {
                None => refused += 1,
                Some(found) => {
                    assert_eq!(found, expected, "`{}` changed with `{word}` broken before: {after:.60}", kernel.name);
                    kept += 1;
                }
            }
        }
    }
    assert!(refused > 40 && kept > 40, "{refused} refused and {kept} kept");
}
