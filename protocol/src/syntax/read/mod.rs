//! From text to protocols that keep every invariant which inference does.

mod scope;
mod steps;

use super::ast::Expr;
use super::lexer::Lexer;
use super::outline::{Item, ItemKind, Outline, Place};
use super::typing::Typing;
use super::{FORMAT, SyntaxError, grammar};
use crate::{Array, ArrayId, Contents, Doubt, Launch, Param, Protocol, Role, Step, Term, Terms};
use jaminan::{Axis, Builtin, ContentRule, FileId, Label, Span, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use scope::Scope;

/// Reads the text of the file `path`, which is where a step with no span of its own is reported.
pub fn read_protocols(path: &str, text: &str) -> Result<Vec<Protocol>, SyntaxError> {
    let words: Vec<_> = Lexer::new(text).take(2).flatten().map(|(_, token, _)| token.spelling()).collect();
    match words[..] {
        _ if words.join(" ") == FORMAT => {}
        ["format", other] => {
            return Err(SyntaxError::new(0, format!("this is `format {other:.20}`, but only `{FORMAT}` can be read")));
        }
        _ => return Err(SyntaxError::new(0, format!("a file of protocols starts with `{FORMAT}`"))),
    }
    let outlines = grammar::DocumentParser::new().parse(Lexer::new(text)).map_err(SyntaxError::of_parser)?;
    let line_starts = super::line_starts(text);
    outlines.into_iter().map(|outline| Reader::new(path, &line_starts).protocol(outline)).collect()
}

#[derive(Default)]
struct Reader<'a> {
    path: &'a str,
    line_starts: &'a [usize],
    /// Those that the text declares. The text's own file comes after them.
    files: Vec<String>,
    cites_itself: bool,
    terms: Terms,
    scope: Scope,
    arrays: Vec<Array>,
    array_ids: FxHashMap<String, ArrayId>,
    params: Vec<Param>,
    preconditions: Vec<Term>,
    contents: Vec<Contents>,
    assumptions: Vec<String>,
    doubts: Vec<Doubt>,
    /// Of the enclosing loops and blocks, outermost first.
    counters: Vec<Term>,
    blocks: Vec<(String, Label)>,
    label_count: u32,
    spent_counters: FxHashSet<Term>,
    /// The counters inside each term, by its index.
    counters_inside: Vec<Vec<Term>>,
}

impl<'a> Reader<'a> {
    fn new(path: &'a str, line_starts: &'a [usize]) -> Reader<'a> {
        Reader { path, line_starts, ..Reader::default() }
    }

    fn protocol(mut self, outline: Outline) -> Result<Protocol, SyntaxError> {
        let files = outline.items.iter().filter_map(|item| match &item.kind {
            ItemKind::File(path) => Some(path.clone()),
            _ => None,
        });
        self.files = files.collect();
        let span = self.span(outline.place)?;
        let mut body = Vec::new();
        for item in outline.items {
            body.extend(self.top_level_item(item)?);
        }
        let mut axes = |builtin| Axis::ALL.map(|axis| self.scope.launch_value(&mut self.terms, builtin, axis));
        let launch = Launch {
            thread_idx: axes(Builtin::ThreadIdx),
            block_idx: axes(Builtin::BlockIdx),
            block_dim: axes(Builtin::BlockDim),
            grid_dim: axes(Builtin::GridDim),
        };
        self.files.extend(self.cites_itself.then(|| self.path.to_owned()));
        let Reader { files, terms, arrays, params, preconditions, contents, assumptions, doubts, .. } = self;
        let name = outline.name;
        Ok(Protocol {
            name,
            span,
            files,
            terms,
            arrays,
            launch,
            params,
            preconditions,
            contents,
            assumptions,
            doubts,
            has_paired_barriers: false,
            body,
        })
    }

    fn top_level_item(&mut self, Item { kind, place }: Item) -> Result<Option<Step>, SyntaxError> {
        let here = |message: String| SyntaxError::new(place.start, message);
        match kind {
            ItemKind::File(_) => {}
            ItemKind::Note(sentence) => self.assumptions.push(sentence),
            ItemKind::Doubt(cause) => {
                let span = self.span(place)?;
                self.doubts.push(Doubt { span, cause });
            }
            ItemKind::Array(id, array) => {
                if self.array_ids.insert(id.clone(), ArrayId(self.arrays.len() as u32)).is_some() {
                    return Err(here(format!("the array `{id}` is declared twice")));
                }
                self.arrays.push(array);
            }
            ItemKind::ArrayExtent(name, low, high) => {
                let array = self.array_id(&name).map_err(here)?;
                let extent = [self.term_of(Type::I64, &low)?, self.term_of(Type::I64, &high)?];
                self.arrays[array.index()].extent = Some(extent);
            }
            ItemKind::Sorted(name) => {
                let arrays = vec![self.array_id(&name).map_err(here)?];
                self.contents.push(Contents { arrays, rule: ContentRule::Sorted });
            }
            ItemKind::Launch(name, value) => {
                let value = self.term_of(Type::U32, &value)?;
                self.scope.fix_launch(&self.terms, &name, value).map_err(here)?;
            }
            ItemKind::OpenLaunch(name, range) => self.scope.open_launch(&mut self.terms, &name, range).map_err(here)?,
            ItemKind::FixedParam(id, name, value) => {
                let value = self.term(&value)?;
                self.params.push(Param { name: name.unwrap_or_else(|| id.clone()), value });
                self.scope.define(id, value).map_err(here)?;
            }
            ItemKind::Param(declaration) if declaration.source.is_none() => {
                let id = self.declare(declaration, Role::Param, place)?;
                self.params.push(Param { name: self.terms.symbol(id).name.clone(), value: self.terms.apply(id, &[]) });
            }
            ItemKind::Param(_) => return Err(here("a value with another source is declared with `var`".into())),
            ItemKind::Require(condition) => {
                let condition = self.term_of(Type::Bool, &condition)?;
                self.preconditions.push(condition);
            }
            kind => return self.item(Item { kind, place }),
        }
        Ok(None)
    }

    fn span(&mut self, Place { start, end, span }: Place) -> Result<Span, SyntaxError> {
        if let Some(span) = span {
            let declared = (span.file.0 as usize) < self.files.len();
            let undeclared =
                || SyntaxError::new(end, format!("this span is in file {}, which no `file` names", span.file.0));
            return declared.then_some(span).ok_or_else(undeclared);
        }
        self.cites_itself = true;
        let (line, column) = super::line_and_column(self.line_starts, start);
        let [file, line, column, length] = [self.files.len(), line, column, end - start].map(|number| number as u32);
        Ok(Span { file: FileId(file), line, column, length })
    }

    /// A term that may mention any counter.
    fn open_term(&mut self, expr: &Expr) -> Result<Term, SyntaxError> {
        let resolve = &mut |terms: &mut Terms, name: &str, args: &[Term]| self.scope.resolve(terms, name, args);
        Typing { terms: &mut self.terms, resolve, promotes: false }.term(expr)
    }

    /// A term that mentions only the counters of enclosing loops.
    fn term(&mut self, expr: &Expr) -> Result<Term, SyntaxError> {
        let term = self.open_term(expr)?;
        self.note_counters(term);
        match self.counters_inside[term.index()].iter().find(|counter| !self.counters.contains(counter)) {
            None => Ok(term),
            Some(&counter) => {
                let name = self.terms.display(counter);
                Err(SyntaxError::new(expr.at, format!("the counter `{name}` is used outside its loop")))
            }
        }
    }

    fn term_of(&mut self, ty: Type, expr: &Expr) -> Result<Term, SyntaxError> {
        let term = self.term(expr)?;
        Ok(self.terms.convert(ty, term))
    }

    fn is_counter(&self, term: Term) -> bool {
        self.terms.head(term).is_some_and(|id| self.terms.symbol(id).role == Role::Counter)
    }

    /// Extends `counters_inside` as far as `newest`.
    fn note_counters(&mut self, newest: Term) {
        for term in (self.counters_inside.len()..=newest.index()).map(Term::from_index) {
            let inherited =
                self.terms.kind(term).operands().iter().flat_map(|part| &self.counters_inside[part.index()]);
            let mut inside: Vec<Term> = inherited.copied().chain(self.is_counter(term).then_some(term)).collect();
            inside.sort_unstable();
            inside.dedup();
            self.counters_inside.push(inside);
        }
    }
}
