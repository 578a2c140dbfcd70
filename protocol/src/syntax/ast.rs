//! Expressions as parsed, before they have types.

use super::SyntaxError;
use jaminan::{Op, Type};

/// Passes over expressions recurse, so their depth is capped as they are built.
const MAX_DEPTH: u32 = 200;

#[derive(Clone, Debug)]
pub struct Expr {
    pub at: usize,
    pub head: Head,
    pub operands: Vec<Expr>,
    depth: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    /// A canonical value.
    Literal(Type, u64),
    /// Such as `d.size[2]`.
    Path(String),
    Call(String),
    Cast(Type),
    /// An arithmetic, bitwise or comparing operator, or `?:`.
    Operator(Op),
    /// `>` or `>=`: the comparison with its operands exchanged.
    Mirrored(Op),
    /// `!`, `&&` or `||`.
    Logical(Op),
}

impl Expr {
    pub fn leaf(at: usize, head: Head) -> Expr {
        Expr { at, head, operands: Vec::new(), depth: 0 }
    }

    pub fn node(at: usize, head: Head, operands: Vec<Expr>) -> Result<Expr, SyntaxError> {
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(SyntaxError::new(at, format!("the expression is nested more than {MAX_DEPTH} deep")));
        }
        Ok(Expr { at, head, operands, depth })
    }

    pub fn number(at: usize, spelling: &str) -> Result<Expr, SyntaxError> {
        let lower = spelling.to_ascii_lowercase();
        let is_float = !lower.starts_with("0x") && lower.contains(['.', 'e']);
        let literal = if is_float { float(&lower) } else { integer(&lower) };
        let (ty, value) =
            literal.ok_or_else(|| SyntaxError::new(at, format!("`{spelling:.40}` is not a number of any type")))?;
        Ok(Expr::leaf(at, Head::Literal(ty, value)))
    }

    pub fn path(at: usize, path: String) -> Expr {
        match path.parse::<bool>() {
            Ok(truth) => Expr::leaf(at, Head::Literal(Type::Bool, truth.into())),
            Err(_) => Expr::leaf(at, Head::Path(path)),
        }
    }

    /// Adds each path that is new to `paths`.
    pub fn collect_paths(&self, paths: &mut Vec<String>) {
        match &self.head {
            Head::Path(path) if !paths.contains(path) => paths.push(path.clone()),
            _ => self.operands.iter().for_each(|operand| operand.collect_paths(paths)),
        }
    }
}

fn float(spelling: &str) -> Option<(Type, u64)> {
    Some(match spelling.strip_suffix('f') {
        Some(digits) => (Type::F32, digits.parse::<f32>().ok()?.to_bits().into()),
        None => (Type::F64, spelling.parse::<f64>().ok()?.to_bits()),
    })
}

/// The literal has the first type that its suffix allows and that holds it, with `long` 64 bits wide.
fn integer(spelling: &str) -> Option<(Type, u64)> {
    let (body, suffix) = spelling.split_at(spelling.trim_end_matches(['u', 'l']).len());
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'x', ..] => (&body[2..], 16),
        [b'0', b'b', ..] => (&body[2..], 2),
        [b'0', _, ..] => (body, 8),
        _ => (body, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let types: &[Type] = match suffix {
        "" if radix == 10 => &[Type::I32, Type::I64, Type::U64],
        "" => &[Type::I32, Type::U32, Type::I64, Type::U64],
        "u" => &[Type::U32, Type::U64],
        "l" | "ll" => &[Type::I64, Type::U64],
        "ul" | "lu" | "ull" | "llu" => &[Type::U64],
        _ => &[],
    };
    types.iter().find(|ty| ty.holds(value.into())).map(|&ty| (ty, value))
}

/// The type that the words of a cast name.
pub fn c_type(at: usize, words: &[&str]) -> Result<Type, SyntaxError> {
    let signed = !words.contains(&"unsigned");
    let size: Vec<&str> =
        words.iter().copied().filter(|word| !matches!(*word, "signed" | "unsigned" | "int")).collect();
    let ty = match (words, &size[..]) {
        (["bool"], _) => Some(Type::Bool),
        (["float"], _) => Some(Type::F32),
        (["double"], _) => Some(Type::F64),
        (["size_t"], _) => Some(Type::U64),
        (_, ["char"]) => Type::integer(1, signed),
        (_, ["short"]) => Type::integer(2, signed),
        (_, []) => Type::integer(4, signed),
        (_, ["long"] | ["long", "long"]) => Type::integer(8, signed),
        _ => None,
    };
    ty.ok_or_else(|| SyntaxError::new(at, format!("`{:.60}` is not a type", words.join(" "))))
}
