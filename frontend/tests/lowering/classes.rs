//! What lowered C++ computes.

use crate::computes;

const NOISY: &str =
    "struct N { int id; D N(int id = 9) : id(id) { put(id); } D N(const N &other) : id(other.id + 100) { put(id); }
                     D ~N() { put(-id); } D explicit operator bool() const { return id < 3; } };";

#[test]
fn references_alias_and_values_copy() {
    computes(
        "struct P { int x, y; }; D void change(P p, P &q, const int &r) { p.x = 7; q.y = 8; put(r); }
         D int &pick(int *a, int i = 1) { return a[i]; } D P swapped(P p) { return {p.y, p.x}; } struct R { int &to; };",
        "P p = {1, 2}; change(p, p, p.y); put(p.x); change(p, p, p.y + 1); p.y = 2; change(p, p, (int)p.y);
         p.y = 2; change(p, p, one ? p.y : 0); p.y = 2; change(p, p, one ? p.y : p.x);
         int a[2] = {3, 4}; pick(a) = 5; put(a[1]); int &r = pick(a, 0); r++; put(a[0]);
         p = swapped(p); put(p.x); P q = one ? p : P{0, 0}; q.x++; put(p.x);
         const long &wide = a[0]; a[0] = 0; put(wide); R held{a[0]}; held.to = 6; put(a[0]); int &&fresh = one + 1; put(++fresh);",
        &[8, 1, 9, 2, 2, 8, 5, 4, 8, 8, 4, 6, 3],
    );
}

#[test]
fn destructors_run_on_every_way_out() {
    computes(
        &format!("{NOISY} D int early(int one) {{ N a(1); {{ N b(2); if (one) return b.id; }} return 0; }}"),
        "put(early(one));
         for (int i = 3; i < 5; i++) { N n(i); if (i == 3) continue; break; }
         { N kept(5); { N left(6); goto out; } out: put(0); }
         for (int i = 2; N n = i; i++) put(0);",
        &[1, 2, -2, -1, 2, 3, -3, 4, -4, 5, 6, -6, 0, -5, 2, 0, -2, 3, -3],
    );
}

#[test]
fn temporaries_die_with_their_expression_or_reference() {
    computes(
        &format!("{NOISY} D N make(int id) {{ return N(id); }} D int take(N n) {{ return n.id; }}"),
        "put(make(1).id + 10); N(2); { const N &kept = make(3); put(take(kept)); } { N n = make(4); put(0); } if (N(5)) put(0);",
        &[1, 11, -1, 2, -2, 3, 103, 103, -103, -3, 4, 0, -4, 5, -5],
    );
}

#[test]
fn members_and_bases_are_built_and_destroyed_in_order() {
    computes(
        &format!(
            "{NOISY} struct Holder : N {{ N first{{2}}, many[2]; int sum = id + first.id; D Holder() : N(1) {{ put(sum); }} D ~Holder() {{ put(0); }} }};
             struct Plain {{ N only; int k = 4; }};
             template <class T> struct Guard {{ T value = 6; D Guard() {{ put(value); }} D ~Guard() {{ put(-value); }} }};
             template <class T> struct Idle {{ T unset; D Idle() {{}} }}; struct Outer {{ Guard<int> guard; Idle<int> idle; }};"
        ),
        "{ Holder h; } { Plain p; put(p.k); } { Outer o; } { Plain p = {7}; put(p.k); } { N two[2] = {N(8)}; }",
        &[1, 2, 9, 9, 3, 0, -9, -9, -2, -1, 9, 4, -9, 6, -6, 7, 4, -7, 8, 9, -9, -8],
    );
}

#[test]
fn inheritance_adjusts_pointers() {
    computes(
        "struct A { int a = 1; D int get() const { return a; } }; struct B { long b = 2; D long get() const { return b; } }; struct Empty {};
         struct C : Empty, A, B { int c; D C(int c) : c(c) {} D C() : C(3) {} D int sum() { return a + b + c + B::get(); } };
         template <class Self> struct Mixin { D int twice() { return 2 * static_cast<Self *>(this)->v; } };
         struct Mixed : Mixin<Mixed> { int v; };
         template <class T> struct Box { T item; D Box(T item) : item(item) {} };
         template <class T> struct Labelled : Box<T> { int label; D Labelled(T t) : Box<T>(t), label(5) {} D T get() { return this->item; } };",
        "C c; put(c.sum()); B *b = &c; b->b = 4; put(c.b); put(static_cast<C *>(b)->c); A &a = c; put(a.get()); B sliced = c; put(sliced.b);
         C *none = 0; b = none; put(b == 0); Mixed m; m.v = 3; put(m.twice()); Labelled<int> l(6); put(l.get() + l.label);",
        &[8, 4, 3, 1, 4, 1, 6, 11],
    );
}

#[test]
fn operators_and_conversions() {
    computes(
        "struct V { int e[2]; D int &operator[](int i) { return e[i]; } D V &operator+=(const V &o) { e[0] += o.e[0]; return *this; }
           D operator int() const { return e[0] * 10; } D V operator-() const { return {-e[0], -e[1]}; } D V *operator->() { return this; }
           D V operator++(int) { V old = *this; e[0]++; return old; } static D int zero() { return 0; } static constexpr int size = 2;
           template <int I> D int at() { return e[I]; } D int last() { return at<1>(); } };
         D V operator*(int k, V v) { return {k * v.e[0], k * v.e[1]}; }
         struct Loud { int v; D Loud &operator=(const Loud &o) { put(77); v = o.v; return *this; } }; struct Wrap { Loud loud; int rest[2]; };",
        "V v = {1, 2}; v[0] = 3; v += v; put(v); put((-v)[1]); put((2 * v)->e[1]); put(v++); put(v + 1); put(v.zero() + v.size); put(v.last());
         Wrap a = {{1}, {2, 3}}, b; b = a; put(b.rest[1]);",
        &[60, -2, 4, 60, 71, 2, 2, 77, 3],
    );
}

#[test]
fn lambdas_capture_by_copy_and_reference() {
    computes(
        "template <class F> D int call(F f) { return f(1); }
         struct S { int v; D int m() { auto by_pointer = [this] { return ++v; }; auto by_copy = [*this] { return v; }; return by_pointer() + by_copy(); } };
         template <class... T> D int all(T... t) { return [=] { return (t * ... * 1) + (t + ...); }(); }
         D int first(int a[]) { return [=] { return a[0]; }(); }",
        "int x = one, y = 10; auto copy = [=](int z) { return x + y + z; }; auto ref = [&](int z) { return x += z; };
         ref(2); put(copy(0)); put(call(ref)); put(x); auto counter = [n = y + 1, &r = y]() mutable { r++; return ++n; };
         counter(); put(counter()); put(y); put([&, x](auto k) { return [&] { return k + x + y; }(); }(1));
         constexpr int c = 3; put([] { return c; }()); S s{1}; put(s.m()); put(all(2 * one, 3)); int a[1] = {8}; put([=] { return a[0]; }()); put(first(a));",
        &[11, 4, 4, 13, 12, 17, 3, 3, 11, 8, 8],
    );
}

#[test]
fn templates_and_constant_expressions() {
    computes(
        "template <int N> D int sum() { if constexpr (N == 0) return 0; else return N + sum<N - 1>(); }
         constexpr int log2i(int n) { return n < 2 ? 0 : 1 + log2i(n / 2); }
         template <class T> constexpr D int loud(T) { put(50); return 1; }
         template <class T, int N> struct Row { T cells[N]; static constexpr int size = N; using type = T; };
         template <int (*F)(int)> D int through(int x) { return F(x); } D int negate(int x) { return -x; }
         template <class T> D T zero(T value = T()) { return value; } template <bool B> constexpr int flag = B ? 4 : 5;",
        "put(sum<3>()); put(log2i(64)); put(loud(0)); put(Row<int, 3>::size); put(Row<int, 3>::type()); put(through<negate>(one));
         put(zero<int>()); put(zero<int *>() == 0); put(flag<true>);",
        &[6, 6, 50, 1, 3, 0, -1, 0, 1, 4],
    );
}

#[test]
fn range_for_and_structured_bindings() {
    computes(
        "struct P { int x; float y; }; D P make() { return {5, 6}; }",
        "int a[3] = {1, 2, 3}; for (int &e : a) e *= 2; for (long e : a) { if (e == 4) continue; put(e); }
         auto [x, y] = make(); put(x + y); P all[1] = {{7, 8}}; for (auto &[u, v] : all) u++; put(all[0].x);
         auto [p, q, r] = a; q = 0; put(a[1] + r); put([x = x] { return x; }());",
        &[2, 6, 11, 8, 10, 5],
    );
}

#[test]
fn half_floats_in_braced_lists() {
    computes(
        "#include <cuda_fp16.h>",
        "half h[3] = {0, half(2.0f), 0.0f}; for (half e : h) put(float(e));",
        &[0, 2, 0],
    );
}

#[test]
fn the_standard_library() {
    computes(
        "#include <algorithm>\n#include <array>\n#include <initializer_list>\n#include <limits>\n#include <type_traits>\n#include <utility>
         template <class T> D int forwarded(T &&t) { return std::forward<T>(t); }
         template <int... I> D int total(std::integer_sequence<int, I...>) { return (I + ...); }",
        "int x = one; put(forwarded(std::move(x))); put(std::max(one, 2)); put(std::numeric_limits<short>::max());
         for (int e : {4, 5}) put(e); std::pair<int, int> p(6, one); auto [a, b] = p; put(a + b);
         std::array<int, 2> two = {8, 9}; put(two[one]); put(std::is_same<int, int>::value); put(std::integral_constant<int, 3>{});
         put(total(std::make_integer_sequence<int, 4>())); put(std::min({3, one, 2}));",
        &[1, 2, 32767, 4, 5, 7, 9, 1, 3, 6, 1],
    );
}

#[test]
fn a_range_for_calls_begin_and_end() {
    computes(
        "#include <array>
         struct View { int *first; int count; D int *begin() const { return first; } D int *end() const { return first + count; } };
         template <class T> struct Step { T at; D T operator*() const { return at; } D Step &operator++() { at += 2; return *this; }
                                          D bool operator!=(Step other) const { return at < other.at; } };
         template <class T> struct Steps { T from, to; D Step<T> begin() { return {from}; } D Step<T> end() { return {to}; } };",
        "std::array<int, 3> a = {1, 2, 3}; for (int &x : a) x *= 2;
         for (int x : View{&a[0], one + 1}) put(x);
         for (int x : Steps<int>{one, 9}) { if (x == 3) continue; if (x == 7) break; put(x); }",
        &[2, 4, 1, 5],
    );
}

#[test]
fn the_standard_array_works_in_device_code() {
    computes(
        "#include <array>",
        "auto a = std::array{one, 5}; put(a.at(one)); auto &[x, y] = a; x = 7; put(a[0] + y);",
        &[5, 12],
    );
}

#[test]
fn placement_new_constructs_in_place() {
    computes(
        "#include <new>
         struct P { int x; D P(int x) : x(x + 1) {} };",
        "int room[2] = {}; P *p = new (&room[one]) P(4); put(room[1]); put((int *)p - room);",
        &[5, 1],
    );
}

#[test]
fn a_generic_lambda_captures_a_pack() {
    computes(
        "template <class... A> D int weigh(A... a) { return [&](auto... w) { return ((a * w) + ...); }(10, 1); }",
        "put(weigh(one, 2));",
        &[12],
    );
}

#[test]
fn a_constant_that_only_nvcc_folds_is_a_variable() {
    computes(
        "struct S { static constexpr int K = 3; }; D int twice(const S &s) { constexpr int k = 2 * s.K; return k; }",
        "put(twice(S{}));",
        &[6],
    );
}

#[test]
fn a_braced_list_makes_pairs_of_halves() {
    computes(
        "#include <cuda_fp16.h>",
        "half2 pairs[3] = {{0.0f, 0.0f}, {2.0f, __int2half_rn(one)}}; for (half2 p : pairs) put((float)p.x * 10 + (float)p.y);",
        &[0, 21, 0],
    );
}

#[test]
fn references_reach_their_objects_by_every_way() {
    computes(
        "struct R { int &to; int n; }; struct W { int *p; D operator int &() const { return *p; } };",
        "int a = 1, b = 5; auto [to, n] = R{a, 2}; to += n; put(a);
         W w{&a}; static_cast<int &>(w) = 7; put(a); (int &)w += 1; put(static_cast<int>(w));
         int *p = &a; const int *const &same = p, *copy = p; p = &b; put(*same); put(*copy);",
        &[3, 7, 8, 5, 8],
    );
}

#[test]
fn an_overloaded_assignment_evaluates_its_right_side_first() {
    computes(
        "struct V { int x; D void operator=(int v) { x = v; } }; D void operator+=(V &v, int by) { v.x += by; }
         D int pop(int &i) { return --i + 10; }",
        "V v[3] = {}; int i = 2; v[i] = pop(i); v[i] += pop(i); put(v[0].x); put(v[1].x); put(v[2].x);",
        &[10, 11, 0],
    );
}

#[test]
fn only_a_part_of_a_temporary_keeps_it_alive() {
    let lock = "struct S { int v; }; struct L { S *s, own; D S *operator->() { return s; } D ~L() { put(9); } };";
    computes(
        lock,
        "S s{1}; { int &r = L{&s}->v; put(r); } { const int &r = L{&s, {2}}.own.v; put(r); }",
        &[9, 1, 2, 9],
    );
    let held =
        crate::lower("struct G { __device__ ~G(); }; struct H { const G &g; }; __global__ void k() { H h{G()}; }");
    assert!(crate::gaps(&held).iter().any(|gap| gap.detail.contains("keeps alive")), "{held}");
}
