//! Forces instances of kernel templates, by appending to the source a variable that takes each one's address.
//!
//! An instance that fails leaves errors in its template, which would spoil the others. So the source is parsed again
//! without it.

mod guess;
mod template;

use crate::clang::{Cursor, Diagnostic};
use crate::options::{self, Guessing, Options};
use crate::survey::{self, Outline};
use crate::{Error, closure, lexer};
use clang_sys::*;
use jaminan::Kernel;
use rustc_hash::FxHashSet;
use std::ops::Range;
use template::Template;

const VARIABLE: &str = "__faial_instance_";

#[derive(Clone, Default, PartialEq)]
pub struct Probes(Vec<Probe>);

#[derive(Clone, PartialEq)]
struct Probe {
    template: Template,
    /// With their angle brackets.
    arguments: String,
    purpose: Purpose,
}

#[derive(Clone, PartialEq)]
enum Purpose {
    /// The user's words.
    Request(String),
    /// The key of a kernel that another file launches.
    Launched(String),
    /// Of the guesses that share a number, the first that compiles is kept.
    Guess { number: usize, fallbacks: Vec<String> },
}

/// What one parse made of the probes.
pub struct Trial<'p, 'u> {
    probes: &'p Probes,
    probed: &'p Outline<'u>,
    /// For each probe, its instance if that compiled.
    instances: Vec<Option<Cursor<'u>>>,
    /// For each probe, the errors that arose in it or on its behalf.
    errors: Vec<Vec<&'p Diagnostic<'u>>>,
}

/// `ns::k<int>` as `ns::k` and `<int>`.
fn split(request: &str) -> (&str, &str) {
    let (name, arguments) = request.trim().split_at(request.trim().find('<').unwrap_or(request.trim().len()));
    (name.trim().trim_start_matches("::"), arguments)
}

fn is_named(template: Cursor, request: &str) -> bool {
    format!("::{}", survey::qualified_name(template)).ends_with(&format!("::{}", split(request).0))
}

fn is_well_formed(request: &str) -> bool {
    let (name, arguments) = split(request);
    name.split("::").all(lexer::is_identifier)
        && arguments.ends_with('>')
        && !arguments.contains(|letter: char| letter.is_control() || ";{}#\\\"".contains(letter))
        && !["//", "/*"].iter().any(|comment| arguments.contains(comment))
}

pub fn validate(requests: &[String]) -> Result<(), Error> {
    match requests.iter().find(|request| !is_well_formed(request)) {
        Some(request) => {
            let option = format!("--instantiate {}", request.escape_debug());
            Err(options::bad(option, "expected a name with template arguments, such as `reduce<float, 256>`"))
        }
        None => Ok(()),
    }
}

impl Probes {
    /// For the instances that the options ask of this file's templates.
    pub fn new(outline: &Outline, options: &Options) -> Probes {
        let requests = options.instantiate.iter().map(|request| (request, Purpose::Request(request.clone())));
        let launched = options.launched.iter().filter(|launched| is_well_formed(&launched.instance));
        let launched = launched.map(|launched| (&launched.instance, Purpose::Launched(launched.key.clone())));
        let (templates, mut probes) = (outline.kernel_templates(), Vec::new());
        for (instance, purpose) in requests.chain(launched) {
            probes.extend(templates.iter().filter(|template| is_named(**template, instance)).map(|&template| Probe {
                template: Template::new(outline, template),
                arguments: split(instance).1.into(),
                purpose: purpose.clone(),
            }));
        }
        Probes(probes)
    }

    /// These, and guesses for the templates that the options leave to guessing. `None` if there is nothing to guess.
    pub fn with_guesses<'u>(&self, outline: &Outline<'u>, open: &[Cursor<'u>], options: &Options) -> Option<Probes> {
        let Guessing { kernels, block_size, except_in } = options.guessing.as_ref()?;
        let is_wanted = |template: &&Cursor| {
            let is_among = |names: &[String]| names.iter().any(|name| is_named(**template, name));
            let is_excepted = template.position().is_some_and(|at| closure::is_among(&at.file.path(), except_in));
            (kernels.is_empty() || is_among(kernels)) && !is_among(&options.instantiate) && !is_excepted
        };
        let mut probes = self.0.clone();
        for &template in open.iter().filter(is_wanted) {
            for mut fallbacks in guess::arguments(outline, template, *block_size) {
                let (arguments, number) = (fallbacks.remove(0), probes.len());
                let purpose = Purpose::Guess { number, fallbacks };
                probes.push(Probe { template: Template::new(outline, template), arguments, purpose });
            }
        }
        (probes.len() > self.0.len()).then_some(Probes(probes))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self, kernel: &Kernel) -> bool {
        self.0.iter().any(|probe| probe.template.name == kernel.name)
    }

    pub fn text(&self) -> String {
        self.lines().collect()
    }

    /// The blank line ends a last line that ends in a backslash.
    fn lines(&self) -> impl Iterator<Item = String> {
        let line = |(number, probe): (usize, &Probe)| {
            format!("\n\n{}", probe.template.address(&format!("{VARIABLE}{number}"), &probe.arguments))
        };
        self.0.iter().enumerate().map(line)
    }

    /// `probed` has the probes' text from `start` on.
    pub fn trial<'p, 'u>(&'p self, probed: &'p Outline<'u>, mut start: u32) -> Trial<'p, 'u> {
        let mut trial = Trial { probes: self, probed, instances: Vec::new(), errors: Vec::new() };
        for (number, line) in self.lines().enumerate() {
            let end = start + line.len() as u32;
            trial.instances.push(compiled_instance(probed, &format!("{VARIABLE}{number}")));
            trial.errors.push(errors_from(probed, start..end));
            start = end;
        }
        trial
    }
}

fn compiled_instance<'u>(probed: &Outline<'u>, variable: &str) -> Option<Cursor<'u>> {
    let variable = probed.items.iter().rfind(|item| item.is_users && item.cursor.name() == variable)?.cursor;
    let names = variable.descendants_that(|inner| inner.kind() == CXCursor_DeclRefExpr);
    let is_kernel = |named: &Cursor| named.is_function() && survey::is_kernel(*named);
    names.into_iter().filter_map(Cursor::referenced).find(is_kernel)?.definition().filter(|body| !body.is_invalid())
}

fn errors_from<'p, 'u>(probed: &'p Outline<'u>, bytes: Range<u32>) -> Vec<&'p Diagnostic<'u>> {
    let is_from = |error: &&Diagnostic<'u>| {
        error.position.iter().chain(&error.notes).any(|at| Some(at.file) == probed.main && bytes.contains(&at.offset))
    };
    probed.errors.iter().filter(is_from).collect()
}

/// Clang reports an instance that fails only to the first function that needs it.
fn calls_failed_instance(kernel: Cursor) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![kernel]);
    while let Some(function) = pending.pop() {
        if function.is_invalid() {
            return true;
        }
        let names = function.descendants_that(|inner| matches!(inner.kind(), CXCursor_DeclRefExpr | CXCursor_CallExpr));
        let callees = names.into_iter().filter_map(Cursor::referenced).filter(|named| named.is_function());
        let callees = callees.map(|callee| callee.definition().unwrap_or(callee));
        pending.extend(callees.filter(|&callee| callee.pattern().is_some() && seen.insert(callee)));
    }
    false
}

impl<'u> Trial<'_, 'u> {
    /// Fails on a request that no template of its name compiles for, with an error of its own.
    pub fn check_requests(&self) -> Result<(), Error> {
        let probes = &self.probes.0;
        for (probe, errors) in std::iter::zip(probes, &self.errors) {
            if let (Purpose::Request(request), Some(error)) = (&probe.purpose, errors.first())
                && !self.is_met(&probe.purpose)
            {
                return Err(Error::Instantiate { instance: request.clone(), cause: error.message.clone() });
            }
        }
        Ok(())
    }

    fn is_met(&self, purpose: &Purpose) -> bool {
        std::iter::zip(&self.probes.0, &self.instances).any(|(probe, made)| probe.purpose == *purpose && made.is_some())
    }

    /// The probes for another parse, unless this one will do.
    pub fn revised(&self) -> Option<Probes> {
        let (mut kept, mut settled) = (Vec::new(), FxHashSet::default());
        let has_errors = self.errors.iter().any(|errors| !errors.is_empty());
        for (at, probe) in self.probes.0.iter().enumerate() {
            let sound = self.instances[at]
                .filter(|&instance| self.errors[at].is_empty() && !(has_errors && calls_failed_instance(instance)));
            let keeps = match &probe.purpose {
                Purpose::Request(_) => self.instances[at].is_some() || self.errors[at].is_empty(),
                Purpose::Launched(key) => sound.is_some_and(|instance| instance.usr() == *key),
                // An explicit specialisation is a kernel of its own, and says nothing of its template.
                Purpose::Guess { number, .. } => {
                    sound.is_some_and(|instance| !self.probed.kernels.contains(&instance)) && settled.insert(*number)
                }
            };
            kept.extend(if keeps { vec![probe.clone()] } else { probe.fallbacks() });
        }
        Some(Probes(kept)).filter(|kept| kept != self.probes)
    }

    /// Whether a kernel is an instance that nobody asked for, of a template that the options both select and instantiate.
    pub fn is_unwanted(&self, kernel: Cursor<'u>, options: &Options) -> bool {
        let is_among = |names: &[String]| names.iter().any(|name| is_named(kernel, name));
        let selected =
            options.guessing.iter().flat_map(|guessing| &guessing.kernels).filter(|name| !name.contains('<'));
        let is_asked_for = self.instances.iter().flatten().any(|instance| instance.canonical() == kernel.canonical());
        is_among(&selected.cloned().collect::<Vec<_>>()) && is_among(&options.instantiate) && !is_asked_for
    }

    pub fn guessed(&self) -> Vec<Cursor<'u>> {
        let all = std::iter::zip(&self.probes.0, &self.instances);
        let guesses = all.filter(|(probe, _)| matches!(probe.purpose, Purpose::Guess { .. }));
        guesses.filter_map(|(_, instance)| Some(instance.as_ref()?.canonical())).collect()
    }
}

impl Probe {
    fn fallbacks(&self) -> Vec<Probe> {
        let Purpose::Guess { number, fallbacks } = &self.purpose else { return Vec::new() };
        let purpose = Purpose::Guess { number: *number, fallbacks: Vec::new() };
        let probe = |arguments: &String| Probe {
            template: self.template.clone(),
            arguments: arguments.clone(),
            purpose: purpose.clone(),
        };
        fallbacks.iter().map(probe).collect()
    }
}
