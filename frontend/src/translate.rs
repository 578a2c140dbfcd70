//! From source text to a program: the parses that it takes, and the choice between them.

use crate::clang::{self, Unit};
use crate::headers::Prelude;
use crate::instantiate::{self, Probes};
use crate::lower::Lowerer;
use crate::survey::{self, Outline};
use crate::{Error, Options, headers, lexer};
use jaminan::{GapKind, Program};

/// libclang's printer and evaluator recurse on the caller's stack, as the lowering does.
const STACK_BYTES: usize = 64 << 20;

struct Source<'a> {
    name: &'a str,
    text: &'a [u8],
    command_line: Vec<String>,
    options: &'a Options,
}

struct Attempt {
    program: Program,
    errors: usize,
    /// Names whose declarations in the file clash with the prelude's.
    clashes: Vec<String>,
    /// The errors suggest C++20.
    looks_newer: bool,
}

pub fn translate(name: &str, text: &[u8], options: &Options) -> Result<Program, Error> {
    if text.contains(&0) {
        return Err(Error::Binary { path: name.into() });
    }
    instantiate::validate(&options.instantiate)?;
    let source = Source { name, text, command_line: options.command_line()?, options };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || source.best_attempt());
        let thread = thread.map_err(|cause| source.failed(cause.to_string()))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Attempt {
    fn broken(&self) -> usize {
        let gaps = self.program.kernels.iter().filter_map(|kernel| kernel.body.as_ref().err());
        gaps.filter(|gap| gap.kind != GapKind::Uninstantiated).count()
    }

    fn or_better(self, other: Result<Attempt, Error>) -> Attempt {
        other.ok().filter(|other| other.merit() > self.merit()).unwrap_or(self)
    }

    /// The greater, the better.
    fn merit(&self) -> (usize, isize, isize) {
        let intact = self.program.kernels.iter().filter(|kernel| kernel.body.is_ok()).count();
        (intact, -(self.broken() as isize), -(self.errors as isize))
    }
}

impl Source<'_> {
    /// The light prelude parses much faster, and the full one declares more. A file that is part of a project nearly
    /// always needs the full one, so it starts there.
    fn best_attempt(&self) -> Result<Program, Error> {
        clang::attach()?;
        let full = self.includes_own_header();
        let first = self.attempt(full);
        let best = match first {
            Ok(first) if first.errors == 0 || (full && first.broken() == 0) => first,
            Ok(first) => first.or_better(self.attempt(!full)),
            Err(error @ Error::Instantiate { .. }) => self.attempt(!full).map_err(|_| error)?,
            Err(error) => return Err(error),
        };
        Ok(best.program)
    }

    fn includes_own_header(&self) -> bool {
        lexer::tokens(self.text).windows(2).any(|pair| {
            let quoted = pair[1].text.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
            pair[0].in_directive && pair[0].text == "include" && quoted.is_some_and(|name| !headers::has(name))
        })
    }

    fn attempt(&self, full: bool) -> Result<Attempt, Error> {
        let first = self.attempt_with(&Prelude { full, withdrawn: Vec::new() }, &[])?;
        let newer = self.options.std.is_none() && first.looks_newer && first.broken() > 0;
        if first.clashes.is_empty() && !newer {
            return Ok(first);
        }
        let flags: &[&str] = if newer { &["-std=c++20"] } else { &[] };
        let second = self.attempt_with(&Prelude { full, withdrawn: first.clashes.clone() }, flags);
        Ok(first.or_better(second))
    }

    fn attempt_with(&self, prelude: &Prelude, flags: &[&str]) -> Result<Attempt, Error> {
        let unit = self.parse(self.text, prelude, flags)?;
        let outline = Outline::new(&unit, self.name);
        if let Some(error) = outline.command_line_error() {
            return Err(Error::BadOption { option: self.options.defines.join(" "), cause: error.into() });
        }
        let probes = Probes::new(&outline, &self.options.instantiate);
        if probes.is_empty() {
            return Ok(self.lower(&outline, u32::MAX));
        }
        let probed = self.parse(&[self.text, probes.text().as_bytes()].concat(), prelude, flags)?;
        let probed = Outline::new(&probed, self.name);
        probes.check(&outline, &probed)?;
        Ok(self.lower(&probed, self.text.len() as u32))
    }

    /// What follows `end` in the main file is not the user's.
    fn lower<'u>(&self, outline: &'u Outline<'u>, end: u32) -> Attempt {
        let mut lowerer = Lowerer::new(outline.unit, self.name);
        let (kernels, sources): (Vec<_>, Vec<_>) = survey::kernels(outline, &mut lowerer).into_iter().unzip();
        lowerer.lower_host(outline, &kernels, &sources, end);
        let program = Program { kernels, missing_headers: outline.missing_headers.clone(), ..lowerer.finish() };
        Attempt {
            program,
            errors: outline.errors.len(),
            clashes: outline.clashes(),
            looks_newer: outline.looks_newer(),
        }
    }

    fn parse(&self, text: &[u8], prelude: &Prelude, flags: &[&str]) -> Result<Unit, Error> {
        // The driver would take a name that starts with a dash for an option.
        let name = if self.name.starts_with(['-', '@']) { format!("./{}", self.name) } else { self.name.into() };
        let epilogue = prelude.epilogue();
        let files: Vec<_> =
            headers::files().chain([(epilogue.0, epilogue.1.as_bytes()), (name.clone(), text)]).collect();
        let mut command_line = self.command_line.clone();
        command_line.extend(prelude.flags().chain(flags.iter().map(|&flag| flag.into())));
        Unit::parse(&name, &command_line, &files).map_err(|code| {
            self.failed(if code == clang_sys::CXError_Crashed { "it crashed".into() } else { format!("error {code}") })
        })
    }

    fn failed(&self, cause: String) -> Error {
        Error::Failed { path: self.name.into(), cause }
    }
}
