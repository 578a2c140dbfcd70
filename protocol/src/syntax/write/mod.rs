//! From protocols to text that reads back as the same. A subterm that is shared, or deep, is written once, as a `let`.

mod declarations;
mod names;

use super::FORMAT;
use super::infix::Infix;
use super::outline::{SCOPES, word_for};
use crate::{Access, Claim, ClaimKind, Kind, Loop, Part, Protocol, Step, Sync, SyncKind, Term};
use jaminan::{Op, Scope, Shape, Span, Type};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_TERM_DEPTH: u32 = 10;
const MAX_INDENT: usize = 32;

pub fn write_protocols(protocols: &[Protocol]) -> String {
    protocols.iter().fold(format!("{FORMAT}\n"), |text, protocol| text + "\n" + &Writer::new(protocol).finish())
}

struct Writer<'a> {
    protocol: &'a Protocol,
    names: Names,
    /// The terms that get a `let`.
    shared: FxHashSet<Term>,
    abbreviations: FxHashMap<Term, String>,
    /// The terms whose `let`s have all been written.
    prepared: FxHashSet<Term>,
    text: String,
    indent: usize,
}

/// How an access names its bytes.
enum Extent {
    Whole,
    Number(i128),
    Index(Term),
    Bytes,
}

impl<'a> Writer<'a> {
    fn new(protocol: &'a Protocol) -> Writer<'a> {
        let mut roots = declarations::terms(protocol);
        Step::walk(&protocol.body, &mut |step| roots.extend(terms_of(protocol, step)));
        let (names, shared) = (Names::new(protocol, &roots), shared_terms(protocol, &roots));
        let (abbreviations, prepared, text) = Default::default();
        Writer { protocol, names, shared, abbreviations, prepared, text, indent: 0 }
    }

    fn finish(mut self) -> String {
        let protocol = self.protocol;
        self.line(format!("protocol {}{} {{", quote(&protocol.name), at(protocol.span)));
        self.indent += 1;
        self.declarations();
        self.text.push('\n');
        protocol.body.iter().for_each(|step| self.step(step));
        self.text + "}\n"
    }

    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.indent.min(MAX_INDENT)));
    }

    fn with_infix(&self, write: impl FnOnce(&Infix) -> String) -> String {
        let (symbol_name, abbreviation) =
            (&|id| self.names.symbols[&id].clone(), &|term| self.abbreviations.get(&term).cloned());
        write(&Infix { terms: &self.protocol.terms, symbol_name, abbreviation, exact: true })
    }

    /// The text of a term, after writing the `let`s that it needs.
    fn term(&mut self, term: Term) -> String {
        let (mut waiting, mut missing) = (vec![term], Vec::new());
        while let Some(part) = waiting.pop() {
            if self.prepared.insert(part) {
                waiting.extend(self.protocol.terms.kind(part).operands());
                missing.extend(self.shared.get(&part).copied());
            }
        }
        missing.sort_unstable();
        for part in missing {
            let (name, value) = (self.names.temporary(), self.with_infix(|infix| infix.definition(part)));
            self.line(format!("let {name} = {value};"));
            self.abbreviations.insert(part, name);
        }
        self.with_infix(|infix| infix.text(term))
    }

    /// For a place that converts to the term's type by itself.
    fn number_or_term(&mut self, term: Term) -> String {
        match self.protocol.terms.number(term) {
            Some(number) if Type::I32.holds(number) => number.to_string(),
            _ => self.term(term),
        }
    }

    fn step(&mut self, step: &Step) {
        let line = match step {
            Step::Access(access) => self.access(access),
            Step::Sync(Sync { kind, span }) => match *kind {
                SyncKind::Barrier(Scope::Block) => format!("sync{};", at(*span)),
                SyncKind::Barrier(scope) => format!("sync {}{};", word_for(scope, &SCOPES), at(*span)),
                SyncKind::WarpBarrier { mask } => format!("syncwarp {}{};", self.mask(mask), at(*span)),
                SyncKind::Exchange { mask } => format!("exchange {}{};", self.mask(mask), at(*span)),
            },
            Step::Assume { condition, span } => format!("assume {}{};", self.term(*condition), at(*span)),
            Step::Claim(claim) => self.claim(claim),
            Step::Gap(gap) => format!("gap {} {}{};", serde_json::json!(gap.kind), quote(&gap.detail), at(gap.span)),
            Step::If { condition, then, otherwise } => {
                let head = format!("if {}", self.term(*condition));
                self.open(head, then);
                if !otherwise.is_empty() {
                    self.open("} else".into(), otherwise);
                }
                "}".into()
            }
            Step::Block { label, body } => {
                self.open(format!("block b{}", label.0), body);
                "}".into()
            }
            Step::Loop(Loop { counter, reached, last, ends, definition, body, span }) => {
                let [counter, reached, last, ends] = [counter, reached, last, ends].map(|&term| self.term(term));
                let known = if *definition == Term::TRUE {
                    String::new()
                } else {
                    format!(" where {}", self.term(*definition))
                };
                self.open(format!("loop {counter} while {reached} last {last} ends {ends}{known}{}", at(*span)), body);
                "}".into()
            }
            Step::Exit(label) => format!("exit b{};", label.0),
            Step::Halt => "halt;".into(),
        };
        self.line(line);
    }

    fn open(&mut self, head: String, body: &[Step]) {
        self.line(head + " {");
        self.indent += 1;
        body.iter().for_each(|step| self.step(step));
        self.indent -= 1;
    }

    fn mask(&mut self, mask: Term) -> String {
        self.protocol.terms.number(mask).map_or_else(|| self.term(mask), |lanes| format!("{lanes:#x}"))
    }

    fn claim(&mut self, Claim { kind, subject, shape, value, holds, span }: &Claim) -> String {
        let kind = match kind {
            ClaimKind::LocalRead => "rd".into(),
            ClaimKind::LocalWrite => "wr".into(),
            ClaimKind::Aligned(bytes) => format!("% {bytes}"),
            ClaimKind::Wrapped => "*".into(),
            ClaimKind::AtMost(limit) => format!("<= {limit}"),
        };
        let (value, holds, shape) = (self.number_or_term(*value), self.term(*holds), declarations::shape(shape));
        format!("claim {kind} {}: {shape} = {value} where {holds}{};", quote(subject), at(*span))
    }

    fn access(&mut self, access: &Access) -> String {
        let extent = match extent(self.protocol, access) {
            Extent::Whole => String::new(),
            Extent::Number(index) => format!("[{index}]"),
            Extent::Index(index) => format!("[{}]", self.term(index)),
            Extent::Bytes => {
                format!(" bytes({}, {})", self.number_or_term(access.offset), self.number_or_term(access.bytes))
            }
        };
        let parts = match access.parts[..] {
            [] => String::new(),
            [Part { at: 0, value }] => format!(" = {}", self.term(value)),
            _ => {
                let parts = access.parts.iter().map(|part| format!("{}: {}", part.at, self.term(part.value)));
                format!(" = {{{}}}", parts.collect::<Vec<_>>().join(", "))
            }
        };
        let verb = if access.kind.writes() { "wr" } else { "rd" };
        let atomic = access.kind.atomic_scope().map(|scope| format!(" atomic {}", word_for(scope, &SCOPES)));
        let manner = atomic.unwrap_or_default()
            + if access.volatile { " volatile" } else { "" }
            + if access.asynchronous { " async" } else { "" };
        format!("{verb} {}{extent}{parts}{manner}{};", self.names.arrays[access.array.index()], at(access.span))
    }
}

/// By index, where reading that back gives the same offset.
fn extent(protocol: &Protocol, access: &Access) -> Extent {
    let (terms, shape) = (&protocol.terms, &*protocol.array(access.array).shape);
    let size = terms.number(access.bytes).filter(|&size| size > 0);
    let is_sized = |shape: &Shape| size == Some(shape.bytes().into());
    match (shape, terms.number(access.offset), size) {
        (Shape::Array { element, .. }, offset, Some(size)) if is_sized(element) => {
            let scaled = terms.as_op(access.offset, Op::Mul).filter(|&[_, factor]| terms.number(factor) == Some(size));
            match (offset, if size == 1 { Some(access.offset) } else { scaled.map(|[index, _]| index) }) {
                (Some(offset), _) if offset % size == 0 => Extent::Number(offset / size),
                (None, Some(index)) => Extent::Index(terms.as_op(index, Op::Convert).map_or(index, |[narrow]| narrow)),
                _ => Extent::Bytes,
            }
        }
        (_, Some(0), _) if is_sized(shape) => Extent::Whole,
        _ => Extent::Bytes,
    }
}

/// The terms on a step's own line.
fn terms_of(protocol: &Protocol, step: &Step) -> Vec<Term> {
    match step {
        Step::Access(access) => {
            let place = match extent(protocol, access) {
                Extent::Whole | Extent::Number(_) => vec![],
                Extent::Index(index) => vec![index],
                Extent::Bytes => vec![access.offset, access.bytes],
            };
            place.into_iter().chain(access.parts.iter().map(|part| part.value)).collect()
        }
        Step::Claim(claim) => vec![claim.value, claim.holds],
        Step::Sync(sync) => Vec::from_iter(sync.kind.mask()),
        Step::Assume { condition, .. } | Step::If { condition, .. } => vec![*condition],
        Step::Loop(Loop { counter, reached, last, ends, definition, .. }) => {
            vec![*counter, *reached, *last, *ends, *definition]
        }
        Step::Gap(_) | Step::Block { .. } | Step::Exit(_) | Step::Halt => vec![],
    }
}

fn shared_terms(protocol: &Protocol, roots: &[Term]) -> FxHashSet<Term> {
    let terms = &protocol.terms;
    let all = terms.subterms(roots.iter().copied());
    let mut uses = vec![0u32; terms.count()];
    for term in roots.iter().chain(all.iter().flat_map(|&term| terms.kind(term).operands())) {
        uses[term.index()] += 1;
    }
    let (mut depths, mut shared) = (vec![0u32; terms.count()], FxHashSet::default());
    for term in all {
        let depth = terms.kind(term).operands().iter().map(|part| depths[part.index()] + 1).max().unwrap_or(0);
        let is_short = depth == 0 || (depth == 1 && matches!(terms.kind(term), Kind::Op(Op::Convert | Op::Not, _)));
        if depth > MAX_TERM_DEPTH || (uses[term.index()] > 1 && !is_short) {
            shared.insert(term);
        } else {
            depths[term.index()] = depth;
        }
    }
    shared
}

fn quote(text: &str) -> String {
    serde_json::json!(text).to_string()
}

fn at(Span { file, line, column, length }: Span) -> String {
    let file = if file.0 == 0 { String::new() } else { format!("{}/", file.0) };
    format!(" @{file}{line}:{column}+{length}")
}
