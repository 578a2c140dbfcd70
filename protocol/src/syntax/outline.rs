//! Protocols as parsed, before names and types are resolved; and the words that the reader and the writer share.

use super::SyntaxError;
use super::ast::Expr;
use super::typing::type_named;
use crate::{Array, ClaimKind, Interval, Role, Symbol, Variation};
use jaminan::{Axis, Builtin, GapKind, Scope, Shape, Space, Span, Type};
use serde::Deserialize;
use serde::de::value::{Error as DeserializeError, StrDeserializer};
use std::str::FromStr;

pub const SPACES: [(&str, Space); 3] =
    [("global", Space::Global), ("shared", Space::Shared), ("constant", Space::Constant)];
pub const SCOPES: [(&str, Scope); 2] = [("block", Scope::Block), ("grid", Scope::Grid)];
pub const VARIATIONS: [(&str, Variation); 3] =
    [("launch", Variation::Uniform), ("block", Variation::ByBlock), ("thread", Variation::ByThread)];

const MAX_DIMENSIONS: usize = 32;

pub struct Outline {
    pub name: String,
    pub place: Place,
    pub items: Vec<Item>,
}

/// Where something stands in the text, and where it says that it comes from.
#[derive(Clone, Copy)]
pub struct Place {
    pub start: usize,
    pub end: usize,
    pub span: Option<Span>,
}

pub struct Item {
    pub kind: ItemKind,
    pub place: Place,
}

pub enum ItemKind {
    File(String),
    Note(String),
    Doubt(String),
    Array(String, Array),
    Sorted(String),
    ArrayExtent(String, Expr, Expr),
    Claim { kind: ClaimKind, subject: String, shape: Shape, value: Expr, holds: Expr },
    Launch(String, Expr),
    OpenLaunch(String, (i128, i128)),
    FixedParam(String, Option<String>, Expr),
    Param(Declaration),
    Var(Declaration),
    Let(String, Expr),
    Require(Expr),
    Access(Touch),
    Barrier(Scope),
    WarpBarrier(Expr),
    Exchange(Expr),
    Assume(Expr),
    Gap(GapKind, String),
    If(Expr, Vec<Item>, Vec<Item>),
    Compound(Compound, Vec<Item>),
    Exit(String),
    Halt,
}

pub enum Compound {
    Block(String),
    Loop { counter: String, reached: Expr, last: Expr, ends: Expr, definition: Option<Expr> },
    For { name: String, from: Expr, to: Expr },
}

pub struct Declaration {
    /// Unique in the text.
    pub id: String,
    /// The name in the source, if it is another.
    pub name: Option<String>,
    pub ty: Type,
    pub source: Option<Source>,
    pub range: Option<(i128, i128)>,
    pub variation: Option<Variation>,
    pub uses: Vec<String>,
}

/// A [`Role`], with names for what it refers to.
pub enum Source {
    Opaque(String),
    Load(String),
    Contents(String),
    Builtin(String),
    Counter,
    Param,
}

pub struct Touch {
    pub writes: bool,
    pub array: String,
    pub extent: Extent,
    pub parts: Vec<(u64, Expr)>,
    pub atomic: Option<Scope>,
    pub volatile: bool,
    pub asynchronous: bool,
}

pub enum Extent {
    Element(Vec<Expr>),
    /// The offset and the length.
    Bytes(Expr, Expr),
}

/// The symbol that a declaration with no details stands for.
pub fn plain_symbol(name: &str, ty: Type, role: Role) -> Symbol {
    let variation = match role {
        Role::Opaque(_) | Role::Load(_) | Role::Builtin(Builtin::ThreadIdx, _) => Variation::ByThread,
        Role::Builtin(Builtin::BlockIdx, _) => Variation::ByBlock,
        Role::Builtin(..) | Role::Param | Role::Counter | Role::Contents(_) => Variation::Uniform,
    };
    let range = if role == Role::Counter { Symbol::counter(name).range } else { Interval::of(ty) };
    Symbol { variation, range, ..Symbol::new(name, ty, role) }
}

pub fn launch_symbol(builtin: Builtin, axis: Axis, low: i128, high: i128) -> Symbol {
    plain_symbol(&builtin.path(axis), Type::U32, Role::Builtin(builtin, axis)).within(low, high)
}

/// The dimensions, then the indices.
pub fn launch_variables() -> impl Iterator<Item = (Builtin, Axis)> {
    let builtins = [Builtin::BlockDim, Builtin::GridDim, Builtin::ThreadIdx, Builtin::BlockIdx];
    builtins.into_iter().flat_map(|builtin| Axis::ALL.map(|axis| (builtin, axis)))
}

pub fn launch_variable(name: &str) -> Option<(Builtin, Axis)> {
    launch_variables().find(|&(builtin, axis)| name.split_once('.') == Some((builtin.name(), axis.name())))
}

/// The dimension that an index stays below.
pub fn dimension_of(builtin: Builtin) -> Option<Builtin> {
    match builtin {
        Builtin::ThreadIdx => Some(Builtin::BlockDim),
        Builtin::BlockIdx => Some(Builtin::GridDim),
        Builtin::BlockDim | Builtin::GridDim => None,
    }
}

pub fn one_of<T: Copy>(at: usize, word: &str, table: &[(&str, T)]) -> Result<T, SyntaxError> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1).ok_or_else(|| {
        let words: Vec<&str> = table.iter().map(|entry| entry.0).collect();
        SyntaxError::new(at, format!("unexpected `{word:.40}`; expected `{}`", words.join("` or `")))
    })
}

pub fn word_for<T: PartialEq>(value: T, table: &[(&'static str, T)]) -> &'static str {
    table.iter().find(|entry| entry.1 == value).map_or("?", |entry| entry.0)
}

pub fn whole<T: FromStr>(at: usize, digits: &str) -> Result<T, SyntaxError> {
    digits.parse().map_err(|_| SyntaxError::new(at, format!("`{digits:.40}` is not a decimal number that fits here")))
}

pub fn unquote(at: usize, text: &str) -> Result<String, SyntaxError> {
    serde_json::from_str(text).map_err(|_| SyntaxError::new(at, "a string must be escaped as in JSON"))
}

pub fn gap_kind(at: usize, name: &str) -> Result<GapKind, SyntaxError> {
    GapKind::deserialize(StrDeserializer::<DeserializeError>::new(name))
        .map_err(|cause| SyntaxError::new(at, format!("bad kind of gap: {cause}")))
}

pub fn scalar(at: usize, name: &str) -> Result<Type, SyntaxError> {
    let expected = "bool, i8 to i64, u8 to u64, f32 or f64";
    type_named(name).ok_or_else(|| SyntaxError::new(at, format!("`{name:.40}` is not a type; expected {expected}")))
}

pub fn scalar_shape(at: usize, name: &str) -> Result<Shape, SyntaxError> {
    if name == "ptr" { Ok(Shape::Pointer(Shape::Scalar(Type::U8).into())) } else { scalar(at, name).map(Shape::Scalar) }
}

pub fn array_shape(at: usize, element: Shape, counts: &[Option<u64>]) -> Result<Shape, SyntaxError> {
    if counts.len() > MAX_DIMENSIONS {
        return Err(SyntaxError::new(at, format!("an array has at most {MAX_DIMENSIONS} dimensions")));
    }
    Ok(counts.iter().rev().fold(element, |element, &count| Shape::Array { element: element.into(), count }))
}

pub fn array(at: usize, name: String, space: &str, shape: Shape, untraced: bool) -> Result<Array, SyntaxError> {
    Ok(Array { name, space: one_of(at, space, &SPACES)?, shape: shape.into(), untraced, extent: None })
}
