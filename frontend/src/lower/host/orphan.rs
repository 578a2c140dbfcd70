//! Orphans: words of host code that left no node, since clang dropped what they are part of or never parsed it.

use super::escape::Escape;
use super::{HostState, graph, launch};
use crate::clang::{Cursor, Extent};
use crate::lexer::{self, Token, TokenKind};
use crate::lower::Lowerer;
use crate::survey::{self, Outline};
use crate::text::Text;
use clang_sys::*;
use jaminan::{Gap, GapKind, Kernel};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

const JUMPS: [(CXCursorKind, &str); 5] = [
    (CXCursor_ReturnStmt, "return"),
    (CXCursor_BreakStmt, "break"),
    (CXCursor_ContinueStmt, "continue"),
    (CXCursor_GotoStmt, "goto"),
    (CXCursor_CaseStmt, "case"),
];

/// Words that name nothing, and so are in no node.
const KEYWORDS: &str = "alignas alignof asm auto bool catch char class const const_cast constexpr decltype default delete do \
    double dynamic_cast else enum extern false float for if inline int long mutable namespace new noexcept nullptr operator \
    register reinterpret_cast short signed sizeof static static_assert static_cast struct switch template this throw true try \
    typedef typename union unsigned using void volatile while _Pragma __attribute__ __restrict__ __restrict";

#[derive(Clone, Copy)]
pub struct Orphan<'u> {
    pub word: &'u str,
    /// Of the word, or of the macro that holds it.
    pub offset: u32,
    /// The macro may paste it to other words.
    is_pasted: bool,
}

/// The names that a declaration's nodes have, by where they are written.
#[derive(Default)]
struct Nodes {
    names: FxHashSet<(u32, String)>,
    /// Variables that did not compile: a use of one is dropped with no error.
    invalid: FxHashSet<String>,
}

/// Many instances and lambdas share one text.
#[derive(Default)]
pub struct Memo<'u> {
    nodes: FxHashMap<Cursor<'u>, Nodes>,
    orphans: FxHashMap<(Cursor<'u>, u32, u32), Vec<Orphan<'u>>>,
}

impl Nodes {
    fn of(declaration: Cursor) -> Nodes {
        let mut nodes = Nodes::default();
        // `INSTANTIATE(name);` with no such macro looks like a variable.
        if !(declaration.kind() == CXCursor_VarDecl && declaration.is_invalid()) {
            nodes.note(declaration);
        }
        declaration.walk(|inner| {
            nodes.note(inner);
            true
        });
        nodes
    }

    fn note(&mut self, node: Cursor) {
        let name = match (node.kind(), JUMPS.iter().find(|(kind, _)| *kind == node.kind())) {
            (_, Some((_, keyword))) => keyword.to_string(),
            (CXCursor_Constructor | CXCursor_Destructor, _) => {
                // The class's name is written with no template arguments, and may follow a `~`.
                let (class, skipped) = (node.parent().unwrap_or(node), u32::from(node.kind() == CXCursor_Destructor));
                return self.names.extend(node.position().map(|at| (at.offset + skipped, class.name())));
            }
            (CXCursor_TypeRef, _) => node.referenced().unwrap_or(node).name(),
            (CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_LabelStmt, _) => node.name(),
            _ if node.is_code() => return,
            _ => node.name(),
        };
        if node.is_declaration() && (node.is_invalid() || node.ty().kind() == CXType_Dependent) {
            self.invalid.insert(name.clone());
        }
        self.names.extend(node.position().map(|at| (at.offset, name)));
    }
}

/// Where the use of the macro that starts `tokens` ends, as a count of tokens.
fn use_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let close = tokens.iter().skip(1).position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth <= 0
    });
    close.filter(|_| tokens[1].text == "(").map_or(1, |close| close + 2)
}

impl<'u> HostState<'u> {
    /// A macro may drop or quote its arguments. So they have orphans only where something is wrong with its use, and
    /// then all the words of its definition are orphans too.
    fn orphans(&self, text: Extent<'u>, nodes: &Nodes) -> Vec<Orphan<'u>> {
        let outline = self.outline;
        let Some(user) = outline.files.iter().find(|user| user.file == text.file) else { return Vec::new() };
        let is_host_only = |offset| self.sides.host_only.iter().any(|range| range.holds(text.file, offset));
        let mut tokens = outline.tokens(text);
        tokens.retain(|token| !token.in_directive && (!user.is_skipped(token.offset) || is_host_only(token.offset)));
        let (mut orphans, mut next) = (Vec::new(), 0);
        while let Some(&Token { kind, text: word, offset, .. }) = tokens.get(next) {
            next += 1;
            if kind != TokenKind::Identifier || nodes.names.contains(&(offset, word.into())) {
                continue;
            }
            if outline.macro_definitions(word).is_empty() {
                orphans.push(Orphan { word, offset, is_pasted: false });
                continue;
            }
            let whole = &tokens[next - 1..][..use_length(&tokens[next - 1..])];
            let end = whole.last().map_or(offset, |last| last.offset) + 1;
            let is_spoilt = |word: &&str| {
                let may_keep_arguments = whole.len() > 1 && self.sides.varies(word);
                nodes.invalid.contains(*word)
                    || may_keep_arguments
                    || (*word != "##" && self.inspector.taints.names.contains_key(*word))
            };
            let words = outline.mentions(whole);
            let has_error = outline.errors_in(Extent { file: text.file, start: offset, end }).next().is_some();
            if !has_error && !words.iter().any(is_spoilt) && !is_host_only(offset) && !nodes.names.is_empty() {
                next += whole.len() - 1;
            } else if !outline.macro_definitions(word).iter().all(|definition| definition.is_in_system_header()) {
                let inside = outline.mentions(&whole[..1]);
                let is_pasted = inside.contains("##");
                let found = if is_pasted { words } else { inside }.into_iter().filter(|word| *word != "case");
                orphans.extend(found.map(|word| Orphan { word, offset, is_pasted }));
            }
        }
        orphans.retain(|orphan| !KEYWORDS.split_whitespace().any(|keyword| keyword == orphan.word));
        orphans
    }

    /// The words of the macros that the text defines, and of the headers beside its file that it includes.
    fn in_directives(&self, text: Extent<'u>) -> Vec<(String, u32)> {
        let (tokens, mut found) = (self.outline.tokens(text), Vec::new());
        for line in survey::directive_lines(&tokens) {
            let header = match line {
                [_, keyword, name] if keyword.text == "include" => {
                    name.text.strip_prefix('"').map(|it| it.trim_end_matches('"'))
                }
                _ => None,
            };
            let header = header.and_then(|name| Text::read(&Path::new(&text.file.path()).with_file_name(name)).ok());
            let body = match &header {
                Some(header) => lexer::tokens(&header.bytes),
                None => line.iter().skip(3).copied().filter(|_| line[1].text == "define").collect(),
            };
            let words = body.into_iter().filter(|token| self.graph.names.contains(token.text));
            found.extend(words.map(|token| (token.text.to_owned(), line[0].offset)));
        }
        found
    }

    fn remembered_orphans(&mut self, written: Cursor<'u>, text: Extent<'u>) -> Vec<Orphan<'u>> {
        let key = (written, text.start, text.end);
        if !self.memo.orphans.contains_key(&key) {
            self.memo.nodes.entry(written).or_insert_with(|| Nodes::of(written));
            let orphans = self.orphans(text, &self.memo.nodes[&written]);
            self.memo.orphans.insert(key, orphans);
        }
        self.memo.orphans[&key].clone()
    }

    fn has_orphans(&self) -> bool {
        !self.outline.errors.is_empty() || !self.sides.host_only.is_empty()
    }
}

/// Those in a function's own statements, and those in its lambdas that are no jumps. An instance has its template's.
pub fn in_function<'u>(host: &mut HostState<'u>, function: Cursor<'u>) -> (Vec<Orphan<'u>>, Vec<Orphan<'u>>) {
    let written = function.pattern().and_then(Cursor::definition).filter(|pattern| pattern.body().is_some());
    let body = written.unwrap_or(function).body().filter(|_| host.has_orphans() && !function.is_in_system_header());
    let Some((body, (start, length))) = body.and_then(|body| Some((body, body.shown()?))) else {
        return Default::default();
    };
    // A lambda inside a template is an instance with no template to ask.
    let outermost = function.ancestors().filter(|scope| scope.is_function()).last();
    let outer = outermost.map(|outer| outer.pattern().and_then(Cursor::definition).unwrap_or(outer));
    let text = Extent { file: start.file, start: start.offset, end: start.offset + length };
    let mut orphans = host.remembered_orphans(outer.or(written).unwrap_or(function), text);
    if orphans.is_empty() {
        return Default::default();
    }
    let lambdas = body.descendants_that(|inner| inner.kind() == CXCursor_LambdaExpr);
    let mut in_lambdas = Vec::new();
    for (inner, length) in lambdas.into_iter().filter_map(|lambda| lambda.body()?.shown()) {
        in_lambdas.extend(
            orphans.extract_if(.., |orphan| (inner.offset + 1..inner.offset + length).contains(&orphan.offset)),
        );
    }
    in_lambdas.retain(|orphan| JUMPS.iter().all(|(_, keyword)| *keyword != orphan.word));
    (orphans, in_lambdas)
}

/// Whether a variable's text has an initialiser, or it did not compile.
pub fn is_initialized<'u>(outline: &Outline<'u>, variable: Cursor<'u>) -> bool {
    let after = variable
        .extent()
        .map(|text| outline.tokens(Extent { start: text.end, end: text.end.saturating_add(64), ..text }));
    variable.is_invalid()
        || !after.is_some_and(|after| after.first().is_some_and(|next| matches!(next.text, ";" | ",")))
}

impl<'u> Lowerer<'u> {
    /// Lets escape each kernel, and each function that leads to one, whose name is an orphan anywhere; and what is
    /// mentioned by a template with an instance that failed.
    pub(super) fn find_unseen_names(&mut self, kernels: &[Kernel], end: u32) {
        let host = self.host();
        host.graph.names.extend(kernels.iter().map(|kernel| kernel.name.clone()));
        let (outline, mut found) = (host.outline, Vec::new());
        let mut variables = Vec::new();
        let is_of_interest = |text: Extent<'u>| {
            let words = outline.mentions(&outline.tokens(text));
            words.contains("##") || words.iter().any(|word| host.graph.names.contains(*word))
        };
        let items = outline.items.iter().filter(|item| item.is_users && host.has_orphans());
        let launches_nothing =
            |function: Cursor<'u>, text| graph::is_for_device(function) && !launch::is_in(&outline.tokens(text));
        for item in items.filter(|item| !launches_nothing(item.cursor, item.extent)) {
            if is_of_interest(item.extent) {
                let mut orphans = host.orphans(item.extent, &Nodes::of(item.cursor));
                for member in item.cursor.children().into_iter().filter(|_| item.cursor.is_class()) {
                    let text =
                        member.extent().filter(|&text| member.body().is_some() && launches_nothing(member, text));
                    orphans.retain(|orphan| !text.is_some_and(|text| text.holds(item.extent.file, orphan.offset)));
                }
                let is_orphan = |inner: Cursor| {
                    matches!(inner.kind(), CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_FieldDecl)
                        && inner.ty().without_reference().is_record()
                        && orphans.iter().any(|orphan| orphan.word == inner.name())
                };
                variables.extend(item.cursor.descendants_that(is_orphan));
                found.push((item.extent.file, orphans));
            }
        }
        let mut stretches: Vec<Extent> =
            outline.errors.iter().filter_map(|error| survey::stretch_around(outline, error)).collect();
        stretches.dedup();
        for text in stretches.into_iter().chain(host.sides.host_only.clone()) {
            found.push((text.file, host.orphans(text, &Nodes::default())));
        }
        for (file, orphans) in found {
            for orphan in orphans.into_iter().filter(|orphan| Some(file) != outline.main || orphan.offset < end) {
                self.lose_orphan(file, orphan, kernels);
            }
        }
        for text in self.host().sides.host_only.clone() {
            for (word, offset) in self.host().in_directives(text) {
                self.lose_orphan(text.file, Orphan { word: &word, offset, is_pasted: false }, kernels);
            }
        }
        for variable in variables {
            let cause = format!("a use of `{}` did not compile", variable.name());
            let gap = Gap::new(GapKind::Launch, self.span(variable).unwrap_or_default(), cause);
            self.host().escapes.add(Escape::Type(variable.ty()), gap);
        }
        self.find_unseen_instances();
    }

    fn lose_orphan(
        &mut self,
        file: crate::clang::File<'u>,
        Orphan { word, offset, is_pasted }: Orphan,
        kernels: &[Kernel],
    ) {
        let could_be = |name: &&String| *name == word || (is_pasted && word.len() > 2 && name.contains(word));
        let names: Vec<String> = self.host().graph.names.iter().filter(could_be).cloned().collect();
        let Some(position) = self.unit.position(file, offset).filter(|_| !names.is_empty()) else { return };
        let span = self.span_at(position, word.len() as u32);
        if kernels.iter().any(|kernel| kernel.span == span) {
            return;
        }
        let host = self.host();
        let is_host_only = host.sides.host_only.iter().any(|range| range.holds(file, offset));
        let why = if is_host_only { "is left out where `__CUDA_ARCH__` is defined" } else { "did not compile" };
        for name in names {
            let gap = Gap::new(GapKind::Launch, span, format!("this use of `{name}` {why}"));
            host.escapes.add(Escape::Name(name), gap);
        }
    }

    fn find_unseen_instances(&mut self) {
        let (outline, templates) = (self.host().outline, self.host().graph.templates.clone());
        for template in templates {
            let span = self.span(template).unwrap_or_default();
            let host = self.host();
            let Some(text) = graph::text_of(template).filter(|_| host.graph.names.contains(&template.name())) else {
                continue;
            };
            if template.name().starts_with("__faial_binding") {
                let words = outline.mentions(&outline.tokens(text));
                let bound: Vec<Cursor> = host.graph.leading().filter(|bound| words.contains(&*bound.name())).collect();
                let gap = Gap::new(GapKind::Launch, span, "it is exported");
                bound.into_iter().for_each(|bound| host.escapes.add(Escape::Export(bound), gap.clone()));
            } else if let Some(error) = outline.errors_in(text).find(|error| error.in_instance) {
                let cause = format!("an instance of `{}` did not compile: {}", template.name(), error.message);
                host.escapes.add(Escape::Template(template), Gap::new(GapKind::Launch, span, cause));
            }
        }
    }
}
