//! What the host's compiler sees otherwise than the one parse does, which is the device's and defines `__CUDA_ARCH__`.

use super::Outline;
use super::outline::UserFile;
use crate::clang::{Cursor, Extent};
use crate::lexer::Token;
use rustc_hash::{FxHashMap, FxHashSet};

const ARCHITECTURE: &str = "__CUDA_ARCH__";

#[derive(Default)]
pub struct Sides<'u> {
    /// Text that was skipped, and that the host's compiler may not skip.
    pub host_only: Vec<Extent<'u>>,
    /// The conditionals that may go another way on the host, from `#if` to `#endif`.
    conditionals: Vec<Extent<'u>>,
    /// `__CUDA_ARCH__`, and the macros that are defined in those conditionals.
    tested: FxHashSet<&'u str>,
    /// Those of them that have another value on the host, rather than the same or none.
    varying: FxHashSet<&'u str>,
}

/// A conditional whose `#endif` is still to come.
#[derive(Default)]
struct Open<'u> {
    directives: Vec<u32>,
    tests_side: bool,
    defines: Vec<&'u str>,
}

/// Each directive that has a name, from its `#` on.
pub fn directive_lines<'a, 'u>(tokens: &'a [Token<'u>]) -> impl Iterator<Item = &'a [Token<'u>]> {
    let lines = tokens.chunk_by(|_, next| next.in_directive && next.text != "#");
    lines.filter(|line| line.len() > 1 && line[0].text == "#")
}

impl<'u> Sides<'u> {
    pub fn new(outline: &Outline<'u>) -> Sides<'u> {
        let mut sides = Sides::default();
        if !outline.files.iter().flat_map(|user| &user.tokens).any(|token| token.text == ARCHITECTURE) {
            return sides;
        }
        sides.tested.insert(ARCHITECTURE);
        // A file may test a macro that a later one in the list defines.
        let mut known = 0;
        while std::mem::replace(&mut known, sides.tested.len()) < sides.tested.len() {
            (sides.host_only, sides.conditionals) = Default::default();
            outline.files.iter().for_each(|user| sides.scan(user));
        }
        let mut definitions = FxHashMap::<&str, u32>::default();
        for line in outline.files.iter().flat_map(|user| directive_lines(&user.tokens)) {
            line.get(2)
                .filter(|_| line[1].text == "define")
                .into_iter()
                .for_each(|name| *definitions.entry(name.text).or_default() += 1);
        }
        sides.varying = sides.tested.iter().copied().filter(|name| definitions.get(name) != Some(&1)).collect();
        sides
    }

    fn scan(&mut self, user: &UserFile<'u>) {
        let mut open: Vec<Open> = Vec::new();
        for line in directive_lines(&user.tokens) {
            open.extend(matches!(line[1].text, "if" | "ifdef" | "ifndef").then(Open::default));
            let Some(innermost) = open.last_mut() else { continue };
            match line[1].text {
                "if" | "ifdef" | "ifndef" | "elif" | "else" => {
                    innermost.directives.push(line[0].offset);
                    innermost.tests_side |= line[2..].iter().any(|token| self.tested.contains(token.text));
                }
                "define" | "undef" => innermost.defines.extend(line.get(2).map(|name| name.text)),
                "endif" => {
                    let closed = open.pop().unwrap_or_default();
                    open.last_mut().into_iter().for_each(|outer| outer.defines.extend(&closed.defines));
                    if closed.tests_side {
                        self.close(user, closed, line[0].offset);
                    }
                }
                _ => {}
            }
        }
    }

    fn close(&mut self, user: &UserFile<'u>, conditional: Open<'u>, end: u32) {
        let start = conditional.directives[0];
        let own: Vec<Extent> =
            user.skipped.iter().copied().filter(|skipped| conditional.directives.contains(&skipped.start)).collect();
        // One that is inside skipped text is skipped on the host too, unless that text is the host's.
        if !own.is_empty() || !user.is_skipped(start) {
            self.host_only.extend(own);
            self.conditionals.push(Extent { file: user.file, start, end });
            self.tested.extend(conditional.defines);
        }
    }

    pub fn differ(&self) -> bool {
        !self.tested.is_empty()
    }

    /// Whether some text has a conditional that may go another way on the host.
    pub fn branch_in(&self, text: Extent<'u>) -> bool {
        self.conditionals.iter().any(|conditional| text.holds(conditional.file, conditional.start))
    }

    /// Whether it is a macro that has another value on the host.
    pub fn varies(&self, word: &str) -> bool {
        self.varying.contains(word)
    }

    /// Whether an expression comes from such a macro.
    pub fn expression_varies(&self, outline: &Outline<'u>, expression: Cursor<'u>) -> bool {
        let Some(at) = expression.position().filter(|_| self.differ()) else { return false };
        let written = outline.tokens(Extent { file: at.file, start: at.offset, end: at.offset + 1 });
        outline.mentions(&written).into_iter().any(|word| self.varies(word))
    }

    /// Whether the host may have another declaration in its place.
    pub fn declaration_varies(&self, outline: &Outline<'u>, declaration: Cursor<'u>) -> bool {
        let Some(at) = declaration.position().filter(|_| self.differ()) else { return false };
        let name = declaration.name();
        let around = self.conditionals.iter().filter(|conditional| conditional.holds(at.file, at.offset));
        around.into_iter().any(|conditional| {
            let mut others = self.host_only.iter().filter(|other| conditional.holds(other.file, other.start));
            others.any(|&other| outline.tokens(other).iter().any(|token| token.text == name))
        })
    }
}
