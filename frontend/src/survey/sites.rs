//! The places that launch a kernel, or may: wherever its name is used, or stands in code that clang did not take in.

use super::is_kernel;
use super::outline::{Item, Outline};
use super::taint::{self, Taints};
use crate::clang::{Cursor, Extent, Position};
use crate::lexer::TokenKind;
use crate::lower::Lowerer;
use clang_sys::*;
use jaminan::Span;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Sites<'u> {
    /// A kernel or instance, and the expression that names it; none where only `--instantiate` does.
    uses: Vec<(Cursor<'u>, Option<Cursor<'u>>)>,
    /// By a kernel's plain name, the tokens that may launch any kernel so called.
    suspects: FxHashMap<String, Vec<(Position<'u>, u32)>>,
}

impl<'u> Sites<'u> {
    pub fn new(outline: &Outline<'u>, taints: &Taints, instantiated: &[Cursor<'u>], end: u32) -> Sites<'u> {
        let names: FxHashSet<String> = outline.kernels.iter().map(|kernel| kernel.name()).collect();
        let users = outline.items.iter().filter(|item| item.is_users).map(|item| item.cursor);
        let mut uses = Vec::new();
        for code in users.chain(instantiated.iter().copied().filter(|function| !function.is_in_system_header())) {
            for name in code.descendants_that(|inner| inner.kind() == CXCursor_DeclRefExpr) {
                let is_named = |named: &Cursor| {
                    named.kind() == CXCursor_FunctionDecl && names.contains(&named.name()) && is_kernel(*named)
                };
                if let Some(kernel) = name.referenced().filter(is_named) {
                    let is_appended =
                        name.position().is_some_and(|at| Some(at.file) == outline.main && at.offset >= end);
                    uses.push((kernel.canonical(), (!is_appended).then_some(name)));
                }
            }
        }
        let mut sites = Sites { uses, suspects: FxHashMap::default() };
        for stretch in unseen_code(outline, taints) {
            sites.suspect(outline, stretch, &names, end);
        }
        sites
    }

    fn suspect(&mut self, outline: &Outline<'u>, stretch: Extent<'u>, names: &FxHashSet<String>, end: u32) {
        let tokens = outline.tokens(stretch);
        let words = outline.mentions(&tokens);
        if !words.contains("##") && !names.iter().any(|name| words.contains(&**name)) {
            return;
        }
        let is_declared_at =
            |at: Position| outline.items.iter().any(|item| item.is_users && item.cursor.position() == Some(at));
        for token in tokens.into_iter().filter(|token| token.kind == TokenKind::Identifier && !token.in_directive) {
            let words = outline.mentions(&[token]);
            let could_be_pasted =
                |name: &str| words.contains("##") && words.iter().any(|word| word.len() > 2 && name.contains(word));
            for name in names.iter().filter(|name| words.contains(name.as_str()) || could_be_pasted(name)) {
                let position = outline.unit.position(stretch.file, token.offset);
                let position =
                    position.filter(|&at| !is_declared_at(at) && (Some(at.file) != outline.main || at.offset < end));
                self.suspects.entry(name.clone()).or_default().extend(position.map(|at| (at, token.text.len() as u32)));
            }
        }
    }

    /// The kernels and instances that are named, in source order.
    pub fn named(&self) -> impl Iterator<Item = Cursor<'u>> {
        self.uses.iter().map(|(kernel, _)| *kernel)
    }

    pub fn of(&self, kernel: Cursor<'u>, lowerer: &mut Lowerer<'u>) -> Vec<Span> {
        let uses = self.uses.iter().filter(|(named, _)| *named == kernel.canonical());
        let mut spans: Vec<Span> = uses.filter_map(|(_, name)| lowerer.span((*name)?)).collect();
        let suspects = self.suspects.get(&kernel.name()).into_iter().flatten();
        spans.extend(suspects.map(|&(position, length)| lowerer.span_at(position, length)));
        spans.sort();
        spans.dedup_by_key(|span| (span.file, span.line, span.column));
        spans
    }
}

/// Where a launch may have left no node: in or around errors, in what uses a broken declaration, and in what is
/// compiled only for the host.
fn unseen_code<'u>(outline: &Outline<'u>, taints: &Taints) -> Vec<Extent<'u>> {
    let mut stretches: Vec<Extent> =
        outline.errors.iter().filter_map(|error| taint::stretch_around(outline, error)).collect();
    stretches.dedup();
    let is_spoilt = |item: &&Item<'u>| {
        let mentions_taint =
            || outline.mentions(&outline.tokens(item.extent)).iter().any(|word| taints.names.contains_key(*word));
        outline.errors_in(item.extent).next().is_some() || (!taints.names.is_empty() && mentions_taint())
    };
    stretches.extend(outline.items.iter().filter(|item| item.is_users).filter(is_spoilt).map(|item| item.extent));
    stretches.extend(super::Sides::new(outline).host_only);
    stretches
}
