//! One input, parsed, with the kernels that the options select.

use crate::join::{Imports, Links};
use crate::names::Names;
use crate::{Error, FileTimings, Options, comment, contract, inputs, models, timed};
use frontend::{Guessing, closure};
use jaminan::{Gap, GapKind, Kernel, LaunchTarget, Program};
use protocol::Protocol;
use std::path::{Path, PathBuf};

pub(crate) struct Unit {
    pub(crate) contents: Contents,
    /// The program's other kernels, which an edit of a function that they call must not break.
    pub(crate) unselected: Vec<Kernel>,
    /// The caller's, and what the file's own comment adds.
    pub(crate) options: Options,
    /// Assumptions that every kernel of the file shares.
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) names: Names,
    pub(crate) links: Links,
    pub(crate) timings: FileTimings,
}

pub(crate) enum Contents {
    Program(Box<Program>),
    Protocols(Vec<Protocol>),
}

impl Unit {
    pub(crate) fn of_file(path: &Path, options: &Options, imports: &Imports) -> Result<Unit, Error> {
        Unit::new(path, &options.frontend.text_of(path)?, options, imports, |options| frontend::parse(path, options))
    }

    pub(crate) fn of_source(name: &str, text: &str, options: &Options) -> Result<Unit, Error> {
        let parse = |options: &frontend::Options| frontend::parse_source(name, text, options);
        Unit::new(Path::new(name), text.as_bytes(), options, &Imports::default(), parse)
    }

    fn new(
        path: &Path,
        bytes: &[u8],
        given: &Options,
        imports: &Imports,
        parse_cuda: impl Fn(&frontend::Options) -> Result<Program, frontend::Error>,
    ) -> Result<Unit, Error> {
        let (name, mut options, mut names) = (path.to_string_lossy(), given.clone(), Names::default());
        let mut notes = comment::apply(bytes, &mut options).map_err(|cause| Error::File(format!("{name}:{cause}")))?;
        let (mut links, mut unselected, mut warnings) = (Links::default(), Vec::new(), Vec::new());
        let mut timings = FileTimings::default();
        let contents = if inputs::has_extension(path, "map") {
            let mut protocols = read_protocols(&name, bytes)?;
            protocols.retain(|protocol| names.admit_protocol(protocol, &options));
            for protocol in &mut protocols {
                narrow(protocol, &options).map_err(|cause| Error::File(format!("{name}: {cause}")))?;
            }
            Contents::Protocols(protocols)
        } else {
            let block_size = options.block_dim.map(|dims| dims.into_iter().fold(1, u32::saturating_mul));
            let (kernels, except_in) = (options.kernels.clone(), options.checked_apart.clone());
            options.frontend.guessing = Some(Guessing { kernels, block_size, except_in });
            options.frontend.launched.extend_from_slice(&imports.instances);
            let parsed = timed(&mut timings.parse, || parse_with_instances(&mut options, parse_cuda));
            let mut program = parsed.map_err(|error| match error {
                // A bad option ends the whole run, which one file's comment must not.
                Error::Usage(cause) if !has_bad_option(&given.frontend) => {
                    Error::File(format!("{name}, whose first lines define macros: {cause}"))
                }
                other => other,
            })?;
            warnings = contract::strays(&program, bytes);
            for model in &options.models {
                if models::apply(&mut program, model).map_err(|cause| Error::File(format!("{name}: {cause}")))? {
                    names.note_function(&model.function);
                    notes.push(format!("the model `{model}` is trusted"));
                }
            }
            timed(&mut timings.launches, || protocol::find_launches(&mut program));
            imports.add_to(&mut program);
            links = Links::of(&program);
            let mut is_left = left_to_headers(&program, &options.checked_apart).into_iter();
            let is_unselected =
                |kernel: &mut Kernel| is_left.next() == Some(true) || !names.admit_kernel(kernel, &options);
            unselected.extend(program.kernels.extract_if(.., is_unselected));
            Contents::Program(Box::new(program))
        };
        Ok(Unit { contents, unselected, options, notes, warnings, names, links, timings })
    }
}

fn has_bad_option(options: &frontend::Options) -> bool {
    matches!(frontend::parse_source("empty.cu", "", options), Err(frontend::Error::BadOption { .. }))
}

/// For each kernel, whether it is a template in one of the `headers` that the program has no code for, and does not launch.
fn left_to_headers(program: &Program, headers: &[PathBuf]) -> Vec<bool> {
    let is_apart: Vec<bool> = program.files.iter().map(|path| closure::is_among(path, headers)).collect();
    let is_open = |gap: &Gap| gap.kind == GapKind::Uninstantiated;
    let is_unused = |kernel: &Kernel| is_apart[kernel.span.file.0 as usize] && kernel.body.as_ref().is_err_and(is_open);
    let mut is_left: Vec<bool> = program.kernels.iter().map(is_unused).collect();
    let is_launched =
        |target: &&LaunchTarget| !target.lost.is_empty() || program.sites.iter().any(|it| it.key == target.key);
    program.host.targets.iter().filter(is_launched).filter_map(|it| it.kernel).for_each(|at| is_left[at] = false);
    is_left
}

/// Which contracts apply, and so which instances they ask for, is known only after a parse.
fn parse_with_instances(
    options: &mut Options,
    parse: impl Fn(&frontend::Options) -> Result<Program, frontend::Error>,
) -> Result<Program, Error> {
    let (program, given) = (parse(&options.frontend)?, options.frontend.instantiate.len());
    let instances = contract::validate(&program, options).map_err(Error::File)?;
    contract::extend_with_new(&mut options.frontend.instantiate, &instances);
    if options.frontend.instantiate.len() == given {
        return Ok(program);
    }
    let program = parse(&options.frontend)?;
    contract::validate(&program, options).map_err(Error::File)?;
    Ok(program)
}

fn read_protocols(name: &str, bytes: &[u8]) -> Result<Vec<Protocol>, Error> {
    let text = String::from_utf8_lossy(bytes);
    protocol::read_protocols(name, &text).map_err(|error| {
        let (line, column) = error.line_and_column(&text);
        Error::File(format!("{name}:{line}:{column}: {error}"))
    })
}

/// A protocol has its own contract, to which the options can only add.
fn narrow(protocol: &mut Protocol, options: &Options) -> Result<(), String> {
    let has_contents = options.conditions().any(|condition| !condition.contents().is_empty());
    let lists = [options.sizes.len(), options.aliases.len(), options.invariants.len(), options.models.len()];
    if has_contents || options.shared_bytes.is_some() || lists != [0; 4] {
        return Err("a protocol takes no sizes, aliases, invariants, models or conditions on contents from options; \
                    give them to `faial-rs show`"
            .into());
    }
    let shapes = contract::shape_conditions(options.block_dim, options.grid_dim);
    let named = protocol.named_values();
    let mut lookup = |wanted: &str| named.get(wanted).copied();
    for condition in shapes.chain(options.conditions().cloned()) {
        if condition.names().iter().all(|name| lookup(name).is_some()) {
            let term = condition.to_term(&mut protocol.terms, &mut lookup);
            let refusal = |cause| format!("cannot assume `{condition}` of `{}`: {cause}", protocol.name);
            protocol.preconditions.push(term.map_err(refusal)?);
            protocol.assumptions.push(condition.to_string());
        }
    }
    Ok(())
}
