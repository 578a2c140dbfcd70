use super::{read_protocols, write_protocols};
use crate::{Evaluator, Model, Protocol, Step, Term};
use jaminan::{Op, Span, Type};
use proptest::prelude::*;

/// Every form, as the writer spells it.
const EVERYTHING: &str = r#"format 1

protocol "mix<float, 4>" @3:17+3 {
  file "mix.cu";
  file "a \"b\".cuh";
  note "pointers do not alias";
  doubt "a dropped assumption" @1/2:3+4;
  array in: global f32[];
  array tile: shared i32[4][8];
  array tile_1 as "tile": shared struct(24) {0 p: ptr, 8 mode: enum i32(-1, 2), 12 "a b": u8[3]};
  array v_1 as "?": global u8[] untraced;
  launch blockDim.x = 64;
  launch gridDim.x in 1..=2147483647;
  param n: i32 in 0..=99;
  param d.size[2] = 5u;
  var k: i32 counter @5:3+3;
  var a: f32 contents in @6:9+5;
  var b: i32 load tile by block @7:9+5;
  var min_1 as "min": bool opaque "a vote" uses threadIdx.x, a @8:1+2;
  require n % 32 == 0;

  block b0 {
    loop k while k <= n last n ends true where n >= 1 @5:3+3 {
      if n == k {
        exit b0;
      }
      rd in[k] @6:9+5;
      rd tile bytes(8, 4) = b(k, 8l) volatile async @7:9+5;
      let t1 = threadIdx.x + blockIdx.x * 64;
      wr in[t1] = a(i64(t1 - 1)) @9:1+1;
      sync @10:1+1;
    }
  }
  assume min_1 || n > 2 @8:1+2;
  if min_1 {
    wr tile_1 atomic block @11:1+1;
    halt;
  } else {
    wr tile bytes(0, 8) = {0: n, 4: 1.5f} @12:1+1;
    syncwarp 0xffff @13:1+1;
    exchange u32(n) @14:1+1;
    sync grid @15:1+1;
    gap "unknown-callee" "call to `f`" @16:1+1;
  }
}
"#;

fn read(body: &str) -> Result<Protocol, String> {
    let text = format!("format 1\nprotocol k {{ array a: shared i32[8][8]; param n: i32;\n{body} }}");
    let located = |error: super::SyntaxError| format!("{}: {error}", error.line_and_column(&text).0);
    read_protocols("k.map", &text).map(|mut protocols| protocols.remove(0)).map_err(located)
}

#[test]
fn every_form_reads_back_as_written() {
    assert_eq!(write_protocols(&read_protocols("mix.map", EVERYTHING).unwrap()), EVERYTHING);
}

#[test]
fn details_default_to_the_place_in_the_file() {
    let protocol = read("launch blockDim.x = 8;\n  wr a[1][threadIdx.x];").unwrap();
    let [Step::Access(access)] = &protocol.body[..] else { panic!("{:?}", protocol.body) };
    assert_eq!(protocol.files, ["k.map"]);
    assert_eq!(access.span, Span { line: 4, column: 3, length: 20, ..Span::default() });
    assert_eq!(protocol.terms.display(access.offset), "threadIdx.x * 4 + 32");
    assert_eq!(protocol.terms.range(protocol.launch.thread_idx[0]).high, 7);
}

#[test]
fn every_line_ending_ends_a_comment_and_a_line() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = ["\u{feff}format 1", "// comment", " protocol k { }"].join(ending);
        let span = read_protocols("k.map", &text).unwrap()[0].span;
        assert_eq!((span.line, span.column), (3, 2));
    }
}

#[test]
fn a_var_in_a_loop_is_new_in_each_iteration() {
    let text = write_protocols(&[read("for i in 2..n { var x: i32; wr a[0][0] = x; } for i in 0..1 { }").unwrap()]);
    assert!(text.contains("loop i while i <= t1 last t1 ends true") && text.contains(" = x(i) @"), "{text}");
}

#[test]
fn text_grows_with_the_graph_and_not_the_tree() {
    let lets: String = (1..60).map(|level| format!("let x{level} = x{0} / (x{0} ^ n);", level - 1)).collect();
    let text = write_protocols(&[read(&format!("let x0 = n + 1; {lets} assume x59 > 0;")).unwrap()]);
    assert!(text.len() < 4000 && text.matches("let ").count() == 59, "{text}");
}

#[test]
fn a_bad_protocol_is_an_error_with_a_line() {
    let deep = "if true {".repeat(5000);
    let errors = [
        ("wr b[0];", "`b` is not a declared array"),
        ("wr a[0][0][0];", "one index too many"),
        ("wr a[0][0] = 1l;", "the values stored must cover the access exactly"),
        ("rd a[0][0] = n;", "a read can bind only"),
        ("rd a[m];", "`m` is not known"),
        ("sync sync sync", "unexpected `sync`"),
        ("block b { } exit b;", "no enclosing block is called `b`"),
        ("var k: i32 counter; rd a[k];", "the counter `k` is used outside its loop"),
        ("loop n while true last 0 ends true { }", "`n` must be a counter of no other loop"),
        ("var f: i32; assume f(1) == f(1, 2);", "`f` takes arguments of the same number and types"),
        ("var f: i32 contents a; assume f;", "`f` takes one argument"),
        ("assume n(1);", "`n` takes no arguments"),
        ("var n: i32;", "`n` is declared twice"),
        ("var x: u8 in 0..=256;", "0..=256 is not a range of u8"),
        ("var x: int;", "`int` is not a type"),
        ("launch blockDim.x = 0;", "`blockDim.x` cannot be 0"),
        ("rd a[threadIdx.x]; launch blockDim.x = 2;", "`blockDim.x` is declared twice, or after"),
        ("if n { require n; }", "this belongs at the top level"),
        ("sync @1:1;", "this span is in file 0, which no `file` names"),
        ("gap \"odd\" \"\";", "bad kind of gap"),
        ("note \"open", "this string does not end"),
        (&deep, "braces are nested more than 2000 deep"),
    ];
    for (body, expected) in errors {
        let message = read(body).map(|_| ()).unwrap_err();
        assert!(message.starts_with(&format!("3: {expected}")), "{message}");
    }
    assert!(read_protocols("k.map", "format 2").unwrap_err().message.starts_with("this is `format 2`"));
    assert!(read_protocols("k.map", "").unwrap_err().message.ends_with("starts with `format 1`"));
}

const TYPES: [Type; 9] = {
    use Type::*;
    [Bool, I8, U16, I32, U32, I64, U64, F32, F64]
};

/// Applies the operation that `choice` picks to earlier terms, converted to a type that it takes.
fn grow(protocol: &mut Protocol, made: &[Term], (choice, ty, picks, bits): (usize, usize, [usize; 3], i64)) -> Term {
    use Op::*;
    let (terms, ty) = (&mut protocol.terms, TYPES[ty]);
    let [a, b, c] = picks.map(|pick| terms.convert(ty, made[pick % made.len()]));
    let ops: &[Op] = match ty {
        Type::Bool => &[And, Or, Xor, Not, Eq, Select],
        Type::F32 | Type::F64 => &[Add, Sub, Mul, Div, Neg, Min, Lt, Le, Ne, Select],
        _ => &[Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Not, Neg, Max, Eq, Lt, Le, MulHigh, Popcount, Select],
    };
    let constant = terms.constant(
        ty,
        ty.wrap(if ty.is_float() && choice % 2 == 0 { ty.of_real(bits as f64 / 8.0) } else { bits as u64 }),
    );
    let (a, b) = [(a, b), (a, constant), (constant, b)][choice / 100];
    match ops[choice % ops.len()] {
        Select => {
            let test = terms.convert(Type::Bool, c);
            terms.select(test, a, b)
        }
        op @ (Shl | Shr) => {
            let amount = terms.convert(Type::U32, b);
            terms.binary(op, a, amount)
        }
        op @ (Eq | Ne | Lt | Le) => terms.compare(op, a, b),
        op => terms.op(ty, op, &[a, b][..op.arity()]),
    }
}

/// The type and value of the only step's only value, with the parameters set to `inputs`.
fn stored(protocol: &Protocol, inputs: [i32; 2]) -> (Type, Option<u64>) {
    let [Step::Access(access)] = &protocol.body[..] else { panic!("{:?}", protocol.body) };
    let symbols = protocol.params.iter().filter_map(|param| protocol.terms.head(param.value));
    let values = symbols.zip(inputs).map(|(id, input)| ((id, vec![]), input as u64)).collect();
    let (model, value) = (Model { values, ..Model::default() }, access.parts[0].value);
    (protocol.terms.ty(value), Evaluator::new(&protocol.terms, &model).value(value))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_term_keeps_its_type_and_value(
        recipe in prop::collection::vec(
            (0..300usize, 0..TYPES.len(), any::<[usize; 3]>(), prop_oneof![-9..9i64, Just(i64::MIN), Just(1 << 31)]),
            1..8,
        ),
        inputs in [-9..9, -300..300],
    ) {
        let mut protocol = read("param m: i32; wr a[0][0] = 0 atomic grid;").unwrap();
        let mut made: Vec<Term> = protocol.params.iter().map(|param| param.value).collect();
        for step in recipe {
            made.push(grow(&mut protocol, &made, step));
        }
        if let Step::Access(access) = &mut protocol.body[0] {
            access.parts[0].value = made[made.len() - 1];
        }
        let text = write_protocols(std::slice::from_ref(&protocol));
        let (before, after) = (stored(&protocol, inputs), stored(&read_protocols("k.map", &text).unwrap()[0], inputs));
        prop_assert_eq!(before.0, after.0, "{}", text);
        // Sums are reordered, so one may overflow where the other does not.
        if let (Some(before), Some(after)) = (before.1, after.1) {
            prop_assert_eq!(before, after, "{}", text);
        }
    }

    #[test]
    fn a_damaged_file_never_panics(cut in 0..EVERYTHING.len(), length in 0..12usize, from in 0..EVERYTHING.len() - 12) {
        let text = format!("{}{}{}", &EVERYTHING[..cut], &EVERYTHING[from..from + length], &EVERYTHING[(cut + 3).min(EVERYTHING.len())..]);
        match read_protocols("mix.map", &text) {
            Ok(protocols) => prop_assert!(read_protocols("again.map", &write_protocols(&protocols)).is_ok(), "{}", text),
            Err(error) => prop_assert!(error.offset <= text.len()),
        }
    }
}
