//! From source text to a program: the parses that it takes, and the choice between them.

use crate::clang::{self, Unit};
use crate::instantiate::{self, Probes, Trial};
use crate::lower::Lowerer;
use crate::prelude::{self, Hints, Prelude};
use crate::repository::{self, Repository};
use crate::survey::{self, Outline};
use crate::{Error, Options, closure, headers, sketch};
use jaminan::{GapKind, Kernel, Program};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

/// libclang's printer and evaluator recurse on the caller's stack, as the lowering does.
const STACK_BYTES: usize = 64 << 20;

/// How often a file is parsed again for headers that were found, or for probes that were revised.
const MAX_ROUNDS: usize = 4;
/// How often its errors may change how it is read.
const MAX_AMENDMENTS: usize = 3;

struct Source<'a> {
    name: &'a str,
    text: &'a [u8],
    command_line: Vec<String>,
    options: &'a Options,
    repository: Option<RefCell<Repository<'a>>>,
    hints: Hints,
    /// By any of the parses.
    read: RefCell<BTreeSet<String>>,
}

/// How the source is read.
#[derive(Clone, PartialEq)]
struct Setup {
    prelude: Prelude,
    flags: &'static [&'static str],
}

struct Attempt {
    program: Program,
    setup: Setup,
    probes: Probes,
    /// Its own probes, and guesses for the templates that they leave with no instance.
    guesses: Option<Probes>,
    errors: usize,
    /// Names whose declarations in the file clash with the prelude's.
    clashes: Vec<String>,
    /// The errors suggest C++20.
    looks_newer: bool,
    may_want_vector_math: bool,
}

/// `on_disk` says that `name` is a real file, around which headers may be looked for.
pub fn translate(name: &str, text: &[u8], on_disk: bool, options: &Options) -> Result<Program, Error> {
    with_source(name, text, on_disk, options, |source| {
        let program = source.chosen_attempt()?.program;
        Ok(Program { read: source.read.take().into_iter().collect(), ..program })
    })
}

/// Shows `look` the parse that [`translate`] takes its program from.
pub fn inspect<T: Send>(
    name: &str,
    text: &[u8],
    on_disk: bool,
    options: &Options,
    look: impl for<'u> FnOnce(&'u Outline<'u>) -> T + Send,
) -> Result<T, Error> {
    with_source(name, text, on_disk, options, |source| {
        let Attempt { setup, probes, .. } = source.chosen_attempt()?;
        let unit = source.parse(&[source.text, probes.text().as_bytes()].concat(), &setup)?;
        Ok(look(&Outline::new(&unit, name)))
    })
}

fn with_source<T: Send>(
    name: &str,
    text: &[u8],
    on_disk: bool,
    options: &Options,
    work: impl FnOnce(&Source) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let text = options.edited.iter().find(|(path, _)| path == name).map_or(text, |(_, edited)| edited);
    if text.contains(&0) {
        return Err(Error::Binary { path: name.into() });
    }
    instantiate::validate(&options.instantiate)?;
    let command_line = options.command_line()?;
    let repository = on_disk.then(|| Repository::around(Path::new(name), options)).flatten().map(RefCell::new);
    let mut hints = repository.as_ref().map(|it| it.borrow().hints.clone()).unwrap_or_default();
    if repository.is_none() {
        hints.add(text, &sketch::includes(text));
    }
    let words = [&options.defines, &options.instantiate]
        .into_iter()
        .flatten()
        .chain(options.launched.iter().map(|it| &it.instance));
    words.for_each(|text| hints.add(text.as_bytes(), &Default::default()));
    let source = Source { name, text, command_line, options, repository, hints, read: RefCell::default() };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || work(&source));
        let thread = thread.map_err(|cause| Error::Failed { path: name.into(), cause: cause.to_string() })?;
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
    fn chosen_attempt(&self) -> Result<Attempt, Error> {
        clang::attach()?;
        let best = self.best_attempt()?;
        Ok(self.with_guesses(&best).unwrap_or(best))
    }

    /// The light prelude parses much faster, and the full one declares more.
    fn best_attempt(&self) -> Result<Attempt, Error> {
        let full = self.hints.call_for_full();
        let first = self.attempt(full, &[]);
        match first {
            Ok(first) if first.errors == 0 || (full && first.broken() == 0) => Ok(first),
            Ok(first) => {
                let other = self.attempt(!full, first.setup.flags);
                Ok(first.or_better(other))
            }
            Err(error @ Error::Instantiate { .. }) => self.attempt(!full, &[]).map_err(|_| error),
            Err(error) => Err(error),
        }
    }

    /// Only an instance shows what a template needs declared, so the full prelude comes first. No guess may cost
    /// another kernel its code.
    fn with_guesses(&self, plain: &Attempt) -> Option<Attempt> {
        let guesses = plain.guesses.as_ref()?;
        let full = (!plain.setup.prelude.full && plain.errors == 0).then(|| {
            let prelude = Prelude { full: true, ..plain.setup.prelude.clone() };
            self.probed(&Setup { prelude, ..plain.setup }, guesses.clone())
        });
        let full = full.and_then(Result::ok).filter(|attempt| attempt.errors == 0);
        let mut attempt = full.or_else(|| self.probed(&plain.setup, guesses.clone()).ok())?;
        attempt.program.kernels.iter_mut().filter(|kernel| guesses.names(kernel)).for_each(note_failed_guesses);
        let is_real = |kernel: &&Kernel| kernel.body.is_ok() && !kernel.guessed;
        let real = |attempt: &Attempt| attempt.program.kernels.iter().filter(is_real).count();
        (real(&attempt) >= real(plain)).then_some(attempt)
    }

    /// Each parse may suggest a change, and a change may clash with the file in its turn.
    fn attempt(&self, full: bool, flags: &'static [&'static str]) -> Result<Attempt, Error> {
        let mut best = self.attempt_with(&Setup { prelude: self.hints.prelude(full), flags })?;
        let mut next = self.amended(&best);
        for _ in 0..MAX_AMENDMENTS {
            let Some(setup) = next else { break };
            let other = self.attempt_with(&setup);
            next = other.as_ref().ok().and_then(|other| self.amended(other));
            best = best.or_better(other);
        }
        Ok(best)
    }

    /// `None` if its errors suggest nothing new.
    fn amended(&self, attempt: &Attempt) -> Option<Setup> {
        let (mut setup, is_broken) = (attempt.setup.clone(), attempt.broken() > 0);
        if self.options.std.is_none() && attempt.looks_newer && is_broken {
            setup.flags = &["-std=c++20"];
        }
        if attempt.may_want_vector_math && is_broken {
            setup.prelude.vector_math = Some(self.hints.vector_math(setup.prelude.vector_math.is_some()));
        }
        let clashes = attempt.clashes.iter().filter(|name| !attempt.setup.prelude.withdrawn.contains(name));
        setup.prelude.withdrawn.extend(clashes.cloned());
        (setup != attempt.setup).then_some(setup)
    }

    fn attempt_with(&self, setup: &Setup) -> Result<Attempt, Error> {
        let mut rounds = 0..MAX_ROUNDS;
        loop {
            let unit = self.parse(self.text, setup)?;
            let outline = Outline::new(&unit, self.name);
            if let Some(error) = outline.command_line_error() {
                return Err(Error::BadOption { option: self.options.defines.join(" "), cause: error.into() });
            }
            let repository = self.repository.as_ref().filter(|_| rounds.next().is_some());
            if repository.is_some_and(|repository| repository.borrow_mut().add(&outline.missing_headers)) {
                continue;
            }
            if let Some(prelude) = self.completed(&setup.prelude, &outline) {
                return self.attempt_with(&Setup { prelude, ..*setup });
            }
            let probes = Probes::new(&outline, self.options);
            return match probes.is_empty() {
                true => Ok(self.lower(&outline, setup, &probes, None)),
                false => self.probed(setup, probes),
            };
        }
    }

    /// `None` if it lacks nothing that the files call for, those too that no scan of the text had found.
    fn completed(&self, prelude: &Prelude, outline: &Outline) -> Option<Prelude> {
        let mut hints = Hints::default();
        let files = outline.files.iter().filter(|user| !prelude.full && !headers::is_builtin(&user.file.path()));
        for text in files.map(|user| outline.unit.text(user.file)) {
            hints.add(text, &sketch::includes(text));
        }
        Some(hints.complete(prelude, &self.hints)).filter(|completed| completed != prelude)
    }

    fn probed(&self, setup: &Setup, mut probes: Probes) -> Result<Attempt, Error> {
        let mut rounds = 0..MAX_ROUNDS;
        loop {
            let unit = self.parse(&[self.text, probes.text().as_bytes()].concat(), setup)?;
            let outline = Outline::new(&unit, self.name);
            let trial = probes.trial(&outline, self.text.len() as u32);
            trial.check_requests()?;
            match rounds.next().and_then(|_| trial.revised()) {
                Some(revised) => probes = revised,
                None => return Ok(self.lower(&outline, setup, &probes, Some(&trial))),
            }
        }
    }

    fn lower<'u>(
        &self,
        outline: &'u Outline<'u>,
        setup: &Setup,
        probes: &Probes,
        trial: Option<&Trial<'_, 'u>>,
    ) -> Attempt {
        // What follows in the main file is not the user's.
        let end = if probes.is_empty() { u32::MAX } else { self.text.len() as u32 };
        let mut lowerer = Lowerer::new(outline.unit, self.name);
        let guessed = trial.map_or(Vec::new(), Trial::guessed);
        let mut found = survey::kernels(outline, &mut lowerer);
        found.retain(|(_, source)| {
            !trial.zip(*source).is_some_and(|(trial, source)| trial.is_unwanted(source, self.options))
        });
        let (mut kernels, sources): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let mut open = Vec::new();
        for (kernel, source) in std::iter::zip(&mut kernels, &sources) {
            kernel.guessed = source.is_some_and(|source| guessed.contains(&source.canonical()));
            open.extend(source.filter(|_| kernel.is_bare_template()));
        }
        lowerer.lower_host(outline, &kernels, &sources, end);
        let mut program = Program { kernels, missing_headers: outline.missing_headers.clone(), ..lowerer.finish() };
        program.unbuilt = survey::unbuilt(outline);
        let read = outline.inclusions.iter().map(|inclusion| inclusion.file.path());
        self.read.borrow_mut().extend(read.filter(|path| !path.starts_with(headers::IN_MEMORY)));
        self.note_found_headers(outline, &mut program);
        Attempt {
            program,
            setup: setup.clone(),
            probes: probes.clone(),
            guesses: probes.with_guesses(outline, &open, self.options),
            errors: outline.errors.len(),
            clashes: outline.clashes(),
            looks_newer: outline.looks_newer(),
            may_want_vector_math: outline.errors.iter().any(|error| prelude::may_want_vector_math(&error.message)),
        }
    }

    fn note_found_headers(&self, outline: &Outline, program: &mut Program) {
        let Some(repository) = &self.repository else { return };
        program.found_folders = repository.borrow().folders_of(outline.files.iter().map(|user| user.file.path()));
        let is_found = !program.found_folders.is_empty();
        let headers = program.files.iter_mut().skip(1).chain(program.unbuilt.iter_mut().map(|(path, _)| path));
        for path in headers.filter(|path| *path != self.name && !headers::is_builtin(path)) {
            // Inputs in different folders must agree on the name of a header that they share.
            let is_roundabout = path.starts_with("./") || path.contains("/./") || path.contains("../");
            let plain = is_roundabout.then(|| closure::absolute(Path::new(path))).flatten();
            if is_found || plain.is_some() {
                *path = repository::shown(plain.as_deref().unwrap_or(Path::new(path)));
            }
        }
    }

    fn parse(&self, text: &[u8], Setup { prelude, flags }: &Setup) -> Result<Unit, Error> {
        // The driver would take a name that starts with a dash for an option.
        let name = if self.name.starts_with(['-', '@']) { format!("./{}", self.name) } else { self.name.into() };
        let (mut command_line, mut written) = (self.command_line.clone(), vec![prelude.epilogue()]);
        command_line.extend(prelude.flags().chain(flags.iter().map(|&flag| flag.into())));
        if let Some(repository) = self.repository.as_ref().map(RefCell::borrow) {
            if let Some(path) = &repository.endless {
                return Err(Error::Endless { path: self.name.into(), included: repository::shown(path) });
            }
            command_line.extend(repository.flags());
            written.extend(repository.files());
        }
        let written = written.iter().map(|(path, text)| (path.clone(), &text[..]));
        let edited = self.options.edited.iter().filter(|(path, _)| path != self.name);
        let written = written.chain(edited.map(|(path, text)| (path.clone(), &text[..])));
        let files: Vec<_> = headers::files().chain(written).chain([(name.clone(), text)]).collect();
        Unit::parse(&name, &command_line, &files).map_err(|code| {
            self.failed(if code == clang_sys::CXError_Crashed { "it crashed".into() } else { format!("error {code}") })
        })
    }

    fn failed(&self, cause: String) -> Error {
        Error::Failed { path: self.name.into(), cause }
    }
}

fn note_failed_guesses(kernel: &mut Kernel) {
    if let (true, Err(gap)) = (kernel.is_bare_template(), &mut kernel.body) {
        gap.detail += ", and compiles for none of the arguments that were guessed";
    }
}
