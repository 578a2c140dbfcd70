//! What lowered C computes.

use crate::computes;

#[test]
fn arithmetic_follows_the_usual_conversions() {
    computes(
        "",
        "unsigned char c = 250; c += 10 * one; put(c);
         short s = -one; put((unsigned short)s); put(s >> 1); put(-one < 1u); put(-7 * one / 2); put(-7 * one % 2);
         int i = 7; i *= 0.5 * one; put(i); i <<= 2L * one; put(i);
         long l = one; l <<= 40; put(l >> 38); bool b = 256 * one; put(b); b ^= one; put(b);
         signed char m = 127; m++; put(m); float f = one; f++; put(f * 2.5f); put(~one); put(!one); put('a' + one);",
        &[4, 65535, -1, 0, -3, -1, 3, 12, 4, 1, 0, -128, 5, -2, 0, 98],
    );
}

#[test]
fn operands_keep_their_values_across_later_effects() {
    computes(
        "D int bump(int &x) { return ++x; }",
        "int i = one; int j = i++; put(j); put(i); j = i = 5; put(j); put((i++, i)); put(i-- - 1);
         int a[3] = {}; i = 0; a[i++] += 7; put(a[0]); put(i); i += bump(i); put(i); (i = 3) += 2; put(i); ++++i; put(i);
         int x = one, y = 2; { int t = x; x = y; y = t; } put(x); put(y);
         switch (x) { case 2: x = 3; case 1: put(x); }",
        &[1, 2, 5, 6, 5, 7, 1, 4, 5, 7, 2, 1, 3],
    );
}

#[test]
fn short_circuits_skip_their_operands() {
    computes(
        "D int say(int x) { put(x); return x; }",
        "put(say(0) && say(1)); put(say(2) || say(3)); put(one ? say(4) : say(5)); one - 1 ? put(6) : put(7);
         int zero = one - 1; put(zero && 1 / zero); int *p = 0; put(p && *p); put(zero ?: 8); put(say(9) ?: 10);
         int a = 1, b = 2; (one ? b : a) = 11; put(b);",
        &[0, 0, 2, 1, 4, 4, 7, 0, 0, 8, 9, 9, 11],
    );
}

#[test]
fn loops_with_parts_left_out() {
    computes(
        "#define EACH(i) for (; i < 2;)",
        "int i = 0; EACH(i) put(i++);
         for (;; put(20)) if (++i > 3) break;
         for (i = 5;;) { put(i); break; }
         for (int j = 0; j < 4; j++) { if (j % 2) continue; put(j); }
         i = 0; do { if (++i == 1) continue; put(i); } while (i < 2);
         do { if (one) break; put(-1); } while (0);
         while (int left = i--) put(left);
         for (i = 1; int left = i; i--) put(30 + left);
         _Pragma(\"unroll\") for (int j = 0; j < 1; j++) put(40);",
        &[0, 1, 20, 5, 0, 2, 2, 2, 1, 31, 40],
    );
}

#[test]
fn if_with_initialisers() {
    computes(
        "",
        "bool a, b = false;
         if (a = one; !a) put(1);
         if (one == 0) a = false; else b = true; put(b);
         if (int x = one + 1; x > 1) put(x); else put(-1);
         if (int x = one - 1) put(-2); else put(x);
         if (put(5); one) put(6);
         if (one) ; else put(7);",
        &[1, 2, 0, 5, 6],
    );
}

#[test]
fn switch_falls_through() {
    computes(
        "enum class E : char { A, B };",
        "for (int i = 0; i < 7; i++) switch (i) {
           int late;
           case 0: put(10); [[fallthrough]];
           case 1: late = 11; put(late); break;
           default: put(12);
           case 3 ... 4: { put(13); continue; }
           case 5: switch (one) { case 1: put(14); break; } put(15);
         }
         switch (E(one)) case E::B: put(16);",
        &[10, 11, 11, 12, 13, 13, 13, 14, 15, 12, 13, 16],
    );
}

#[test]
fn goto_leaves_loops_and_skips_statements() {
    computes(
        "",
        "for (int i = 0; i < 3; i++) { for (int j = 0; j < 3; j++) { if (j == 1) goto next; if (i == 2) goto done; put(i); } next:; }
         put(-1); done: put(7); if (one) goto second; first: put(-2); second: put(8);",
        &[0, 1, 7, 8],
    );
}

#[test]
fn pointers_and_arrays() {
    computes(
        "D int second(int a[], int m[][3]) { auto b = a; b++; int **c = &a; a += 2; return *b + m[1][2] + **c + (a - b) + (m + 1)[0][0]; }",
        "int m[2][3] = {{1, 2, 3}, {4, 5, 6}}; int *p = &m[1][1]; put(p[-one]); put(*(p - 2u * one)); put(one[p]); put(*(one + p));
         put(p - &m[0][0]); put(p > m[0]); put(second(m[0], m)); put(sizeof m[0]);
         put(*(int *)((char *)p + 4)); put(*(int *)((unsigned long)p - 4)); int (*row)[3] = m; row++; put((*row)[2]);
         float f = 1; put((int &)f >> 23); put((int)f); put(*(short *)p); put([=]() -> int { return __builtin_bit_cast(int, f); }() >> 23);",
        &[4, 3, 6, 6, 4, 1, 16, 12, 6, 4, 6, 127, 1, 5, 127],
    );
}

#[test]
fn braced_lists() {
    computes(
        "struct P { int x, y; }; struct Q { P p[2]; char s[3]; float f; }; union U { char c; int i; };",
        "Q q = {1, 2, 3, 4, \"a\", 5}; put(q.p[1].x); put(q.s[0]); put(q.s[1]); put(q.f);
         Q r = {{{one}}}; put(r.p[0].x); put(r.p[1].y); int m[2][2] = {1, 2, 3}; put(m[1][0]); put(m[1][1]);
         P p = {.y = 6}; put(p.x); put(p.y); int a[4] = {1, [2] = 7, 8}; put(a[1] + a[3]);
         U u = {.i = 258}; put(u.c); put(((P){9, 10}).y); P both[] = {p, {11}}; put(both[0].y + both[1].x);
         put(int{}); put(int()); put(P().y); put(\"xy\"[one]); put(({ int t = one; t + 1; }));",
        &[3, 97, 0, 5, 1, 0, 3, 0, 0, 6, 8, 2, 10, 17, 0, 0, 0, 121, 2],
    );
}

#[test]
fn bit_fields_unions_and_anonymous_members() {
    computes(
        "struct B { unsigned a : 3; int b : 4; char c; unsigned : 0; bool d : 1; };
         struct A { int x; union { int i; struct { short low, high; }; }; };",
        "B b = {1, 2, 3, true}; put(b.a = 9 * one); b.b = -3; b.a += 2; b.b--; put(b.a); put(b.b); put(b.c); put(b.d);
         const unsigned &copy = b.a; b.a = 0; put(copy);
         A a; a.x = 1; a.i = 0x20003; put(a.low); put(a.high); put(__builtin_offsetof(A, high));
         union { int whole; char part; }; whole = 0x105; put(part);",
        &[1, 3, -4, 3, 1, 3, 3, 2, 6, 5],
    );
}

#[test]
fn static_storage() {
    computes(
        "__constant__ int table[2][2] = {{1, 2}, {3}}; __device__ int counter = 5; __device__ int *where = &counter;
         enum { LOW = -1, HIGH = 7 }; const int N = HIGH + 1; struct P { int x, y; }; constexpr P origin = {8, 9};
         D int next() { static int calls; return ++calls; }
         D int twice(int x) { return 2 * x; } __device__ int (*const functions[])(int) = {0, twice};
         D int apply(int f(int), int x) { return f(x) + (*f)(x); }",
        "put(table[one][0]); put(table[one][one]); put(++*where); put(LOW); put(N); put(origin.y); next(); put(next());
         put(functions[one](4)); put(apply(twice, one)); const int &bound = N; put(bound);
         __shared__ int s[2]; s[one] = 3; put(s[1]); static const int local[] = {4, 5}; put(local[one]);",
        &[3, 0, 6, -1, 8, 9, 2, 8, 4, 8, 3, 5],
    );
}

#[test]
fn compiler_builtins() {
    computes(
        "",
        "put(__builtin_clz(one)); put(__builtin_ctzll(8ull * one)); put(__builtin_popcount(7 * one)); put(__builtin_expect(one, 0));
         int a[2] = {1, 2}, b[2]; __builtin_memcpy(b, a, 8); put(b[1]); __builtin_memset(b, 1, 4); put(b[0]);
         put(__builtin_sqrtf(16 * one)); put(__builtin_inff() > one); put(__builtin_isnan(__builtin_nanf(\"\") + one));
         uint3 t = threadIdx; const dim3 &d = blockDim; put(t.x + d.y); printf(\"%d\", a[0]++); put(a[0]);",
        &[31, 3, 3, 1, 2, 0x01010101, 4, 1, 1, 1, 2],
    );
}
