//! Host code: its entries, what is lost, and what stands for the parts that are not followed.

use super::{gaps, lower};
use jaminan::{HostStmt, Program, Stmt, StmtKind};

const KERNEL: &str = "__global__ void k(int *v, int n) { v[threadIdx.x] = n; }\n";

fn host(code: &str) -> Program {
    let program = lower(&format!("{KERNEL}{code}"));
    assert_eq!(gaps(&program), [], "{program}");
    program
}

/// The entries' names, with `?` after those that have unseen callers.
fn entries(program: &Program) -> Vec<String> {
    let mark = |unseen| if unseen { "?" } else { "" };
    let entries = program.host.entries.iter();
    entries
        .map(|entry| format!("{}{}", program.function(entry.function).name, mark(entry.has_unseen_callers)))
        .collect()
}

#[track_caller]
fn check(code: &str, expected_entries: &[&str], is_lost: bool) {
    let program = host(code);
    assert_eq!(entries(&program), expected_entries, "{program}");
    assert_eq!(!program.host.targets[0].lost.is_empty(), is_lost, "{program}");
}

/// What `run` does, in a word a statement: its host statements, jumps, and the variables that it forgets.
#[track_caller]
fn does(code: &str, expected: &str) {
    let program = host(code);
    let function = program.functions.iter().find(|function| function.name == "run").unwrap();
    let mut words = Vec::new();
    Stmt::walk(&function.body, &mut |statement| match &statement.kind {
        StmtKind::Host(own) => words.push(match &**own {
            HostStmt::Launch { .. } => "launch".into(),
            HostStmt::Alloc { .. } => "alloc".into(),
            HostStmt::Clobber { reachable, .. } => format!("clobber{}", reachable.len()),
            HostStmt::Unit { .. } => "unit".into(),
        }),
        StmtKind::Havoc { to, .. } => {
            words.extend(Some(function.vars[to.index()].name.clone()).filter(|name| !name.is_empty()))
        }
        StmtKind::Halt => words.push("halt".into()),
        StmtKind::Return(_) => words.push("return".into()),
        StmtKind::Exit(_) => words.push("exit".into()),
        StmtKind::Assume { .. } => words.push("assume".into()),
        _ => {}
    });
    words.dedup();
    assert_eq!(words.join(" "), expected, "{program}");
}

#[test]
fn a_file_with_no_launch_has_targets_and_no_host_code() {
    let program = host("int main() { return 0; }");
    assert_eq!((program.functions.len(), program.host.entries.len()), (1, 0));
    assert_eq!(program.host.targets[0].kernel, Some(0));
}

#[test]
fn entries_are_the_functions_that_nothing_calls() {
    let inner = "void inner(int *v) { k<<<1, 2>>>(v, 3); } void other() {}";
    check(&format!("{inner} void outer() {{ inner(0); other(); }}"), &["outer"], false);
    check("void again(int n) { k<<<1, n>>>(0, n); if (n) again(n - 1); }", &["again"], false);
    check("struct S { void go() { k<<<1, 2>>>(0, 3); } }; void run(S s) { s.go(); }", &["run"], false);
    check("template <int N> void go() { k<<<1, N>>>(0, 3); } template void go<4>();", &["go"], false);
    check("void run() { [&](auto n) { k<<<1, n>>>(0, 3); }(4); }", &["run"], false);
}

#[test]
fn a_function_offered_to_other_units_is_an_entry_though_it_is_called() {
    let code = "extern \"C\" void go(int n) { k<<<1, n>>>(0, 3); }";
    check(&format!("{code} void run() {{ go(1); }}"), &["go", "run"], false);
    check(&format!("{code} int main() {{ go(1); }}"), &["main"], false);
    check("void go(int n) { k<<<1, n>>>(0, 3); } void run() { go(1); } auto *table = go;", &["run", "go"], false);
}

#[test]
fn a_function_handed_to_unknown_code_has_unseen_callers() {
    let go = "void go(int n) { k<<<1, n>>>(0, 3); }";
    check(&format!("{go} void spawn(void (*)(int)); void run() {{ go(1); spawn(go); }}"), &["run", "go?"], false);
    check(&format!("{go} void time(void (*f)(int)) {{ for (;;) f(1); }} void run() {{ time(go); }}"), &["run"], false);
    let lambda = "template <class F> void spawn(F); void run() { auto f = [](int n) { k<<<1, n>>>(0, 3); }; f(1);";
    check(&format!("{lambda} }}"), &["run"], false);
    check(&format!("{lambda} spawn(f); }}"), &["run", "operator()?"], false);
    let base = "struct B { virtual void go(int); }; struct D : B { void go(int n) { k<<<1, n>>>(0, 3); } };";
    check(&format!("{base} void run(B *b) {{ D().go(1); b->go(2); }}"), &["go?", "run"], false);
}

#[test]
fn a_kernel_is_lost_where_its_address_goes_out_of_sight() {
    let run = |body: &str| {
        format!("typedef void (*K)(int *, int); void keep(K); void raw(void *); K saved; void run() {{ {body} }}")
    };
    for kept in [
        "K f = k; f<<<1, 2>>>(0, 3);",
        "cudaFuncSetCacheConfig(k, cudaFuncCachePreferL1); k<<<1, 2>>>(0, 3);",
        "void *args[2]; cudaLaunchKernel((void *)k, 1, 2, args);",
        "cudaLaunchConfig_t config = {}; cudaLaunchKernelEx(&config, k, nullptr, 3);",
    ] {
        check(&run(kept), &["run"], false);
    }
    for lost in
        ["keep(k);", "K f = k; keep(f);", "saved = k;", "void *p = (void *)k; raw(p);", "K all[] = {k}; raw(all);"]
    {
        check(&run(lost), &["run"], true);
    }
    let ask = "bool ask(const void *f) { cudaFuncAttributes a; cudaFuncGetAttributes(&a, f);";
    let caller = "return a.numRegs; } void run() { ask((const void *)k); }";
    check(&format!("{ask} {caller}"), &["run"], false);
    check(&format!("const void *last; {ask} last = f; {caller}"), &["run"], true);
    check(&format!("void raw(const void *); {ask} raw(f); {caller}"), &["run"], true);
    check("auto *table = k;", &[], true);
    check("auto get() { return k; }", &["get"], true);
}

#[test]
fn a_launch_is_lost_only_if_it_has_vanished() {
    check("void run(int n) { missing(n); k<<<1, n>>>(0, n); }", &["run"], false);
    check("void run(int n) { stream_t s; k<<<1, n>>>(0, missing); }", &[], true);
    check("#define GO k<<<1, 2>>>(0, missing)\nvoid run() { GO; }", &[], true);
    check("#ifndef __CUDA_ARCH__\nvoid run() { k<<<1, 2>>>(0, 3); }\n#endif", &[], true);
    check("#if 0\nvoid run() { k<<<1, 2>>>(0, 3); }\n#endif", &[], false);
    check("template <class T> struct S { __device__ void f(T t) { t.k(); } }; void run() { missing(); }", &[], false);
    let template = "template <class T> void go(T x) { k<<<1, 2>>>(0, x + 1); } struct S {};";
    check(&format!("{template} template void go(int);"), &["go"], false);
    check(&format!("{template} template void go(int); template void go(S);"), &["go"], true);
    check(&format!("{template} void run() {{ go(1); go(missing); }}"), &["run", "go?"], true);
}

#[test]
fn a_call_that_has_vanished_is_an_unseen_caller() {
    check("void go(int n) { k<<<1, n>>>(0, 3); } void run() { go(1); go(missing); }", &["run", "go?"], false);
}

#[test]
fn a_jump_backwards_loses_the_launches_of_its_function() {
    check("void run(int n) { top: k<<<1, n>>>(0, 3); if (--n) goto top; }", &["run"], true);
}

#[test]
fn a_kernel_that_is_only_declared_has_the_key_of_its_definition() {
    let declared = lower("__global__ void k(int *, int); void run() { k<<<1, 2>>>(0, 3); }");
    let (here, there) = (&declared.host.targets[0], &host("").host.targets[0]);
    assert_eq!((here.kernel, &here.key, here.named_at.len()), (None, &there.key, 1));
}

#[test]
fn host_code_leaves_the_kernels_as_they_are() {
    let device = "__host__ __device__ int half(int n) { return n / 2; } __global__ void h(int *v) { v[half(*v)] = 1; }";
    let (alone, launched) = (lower(device), lower(&format!("{device} void run(int n) {{ h<<<1, half(n)>>>(0); }}")));
    assert_eq!(format!("{:?}", alone.functions), format!("{:?}", &launched.functions[..alone.functions.len()]));
}

#[test]
fn a_call_that_is_not_followed_changes_what_it_is_handed() {
    let run = |body: &str| {
        let declarations = "int size(const int *); void set(int &); void fill(int *); [[noreturn]] void die();";
        format!("#include <stdio.h>\n{declarations} void run(int *v, int n) {{ {body} k<<<1, n>>>(v, n); }}")
    };
    does(&run("size(&n); printf(\"%d\", n);"), "launch");
    does(&run("set(n);"), "clobber0 n launch");
    does(&run("scanf(\"%d\", &n);"), "n launch");
    does(&run("fill(v);"), "clobber1 launch");
    does(&run("if (n > 4) die(); assert(n);"), "clobber0 halt assume launch");
    does(&run("v = (int *)malloc(n); cudaFree(v);"), "alloc launch");
}

#[test]
fn what_clang_dropped_changes_the_variables_that_it_mentions() {
    let run = |body: &str| format!("void run(int n, int m, const int c) {{ {body} k<<<m, n>>>(0, c); }}");
    does(&run("n = missing + c;"), "clobber0 n launch");
    does(&run("for (;;) { for (int x : missing) return; }"), "clobber0 return launch");
    check(&run("switch (n) { case MISSING: k<<<1, 1>>>(0, 0); break; case 2: break; }"), &["run"], true);
    does(&format!("typedef missing_t big_t; {}", run("big_t b = 1; m = b;")), "m launch");
}

#[test]
fn an_exception_may_cut_a_try_block_short() {
    does("void run(int n) { try { n = 1; throw 2; } catch (...) {} k<<<1, n>>>(0, 0); }", "halt clobber0 n launch");
}

#[test]
fn a_value_that_differs_on_the_device_is_unknown() {
    let choice = |device: &str, host: &str| format!("#ifdef __CUDA_ARCH__\n{device}\n#else\n{host}\n#endif\n");
    let run = "void run() { int n = N; k<<<1, n>>>(0, 0); }";
    does(&format!("#define N 32\n{run}"), "launch");
    does(&format!("{}{run}", choice("#define N 32", "#define N 64")), "n launch");
    does(&format!("{}{run}", choice("const int N = 32;", "const int N = 64;")), "n launch");
    does(&format!("const int A = 32, B = 64;\n{}{run}", choice("#define N A", "#define N B")), "n launch");
    let function = format!("constexpr int size() {{\n{}}}\n#define N size()\n", choice("return 32;", "return 64;"));
    does(&format!("{function}{run}"), "clobber0 n launch");
}

#[test]
fn a_generic_lambda_is_lost_with_its_unseen_instances() {
    let run = |body: &str| {
        format!(
            "template <class F> void spawn(F); void run() {{ auto f = [](auto n) {{ k<<<1, n>>>(0, 3); }}; {body} }}"
        )
    };
    check(&run("f(1);"), &["run"], false);
    let skip = "template <class F> void skip(F) { for (int i = 0; i < 9; i++) {} }";
    check(&(skip.to_owned() + &run("f(1); skip(f);")), &["run", "operator()?"], false);
    check(&run("spawn(f);"), &[], true);
    check(&run("f(1); spawn(f);"), &["run", "operator()?"], true);
    check(&run("f(1); f(Missing<2>());"), &["run", "operator()?"], true);
}

#[test]
fn a_use_of_a_class_that_did_not_compile_may_run_its_members() {
    let is_lost = |code: &str| {
        let template = "template <class T> struct Op { void operator()(int n) { k<<<1, n>>>(0, 3); } };";
        !host(&format!("{template}\n{code}")).host.targets[0].lost.is_empty()
    };
    assert!(!is_lost("template struct Op<int>; void run() { missing(); }"));
    let members = "template <class T> C<T>::C() { k<<<1, 2>>>(0, 3); } template <class T> C<T>::~C() {}";
    assert!(!is_lost(&format!("template <class T> struct C {{ C(); ~C(); }}; {members} void run() {{ missing(); }}")));
    for lost in [
        "template struct Op<Missing::half>;",
        "REGISTER(Name(1), Op<float>);",
        "void run(Context c) { Op<float>()(c.size()); }",
        "void run() { dispatch<Op<int>>(1); }",
        "template <class T> void go(T) { k<<<1, 2>>>(0, 3); }\nINSTANTIATE(go);",
    ] {
        assert!(is_lost(lost), "{lost}");
    }
    let functor = "struct F { void operator()(int n) { k<<<1, n>>>(0, 3); } }; void run() { F()(1); }";
    check(functor, &["run"], false);
    check(&format!("{functor} void other(Config c) {{ F f; f(c.threads); }}"), &["run", "operator()?"], false);
}

#[test]
fn a_constructor_that_only_a_library_calls_is_an_entry() {
    let class = "template <class T> struct L { L(T n) { k<<<1, n>>>(0, 3); } };";
    check(&format!("#include <memory>\n{class} void run() {{ std::make_unique<L<int>>(64); }}"), &["L"], false);
}

#[test]
fn what_a_macro_launches_only_on_the_host_is_lost() {
    let choice = |host: &str| format!("#ifdef __CUDA_ARCH__\n#define GO(x)\n#else\n#define GO(x) {host}\n#endif\n");
    let run = |argument: &str| format!("void run() {{ k<<<1, 2>>>(0, 3); GO({argument}); }}");
    check(&(choice("x") + &run("puts(\"\")")), &["run"], false);
    check(&(choice("k<<<1, x>>>(0, 3)") + &run("64")), &["run"], true);
    check(&(choice("x") + &run("cudaLaunchKernel((void *)k, 1, 64, 0)")), &["run"], true);
}
