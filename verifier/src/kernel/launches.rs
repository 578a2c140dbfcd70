//! The contracts that a kernel is checked under: one for each different launch site, as far as the options leave it open.

use super::ContractError;
use crate::{Check, Level, Location, Options};
use jaminan::{Argument, Gap, HostValue, Kernel, LaunchTarget, Program, Site, SiteLaunch, Type};
use protocol::{Alias, Contract, Doubt, Protocol, Step};

/// The protocols of a kernel, one for each of its launches. Those from sites may turn out impossible.
pub(crate) fn protocols(program: &Program, kernel: &Kernel, options: &Options) -> Result<Vec<Protocol>, ContractError> {
    let (options, target) = (&options.for_kernel(program, kernel), target(program, kernel));
    let sites = target.map_or(Vec::new(), |target| sites(program, kernel, target, options));
    let lost = target.map_or(&[][..], |target| &target.lost);
    // Inside a block, the grid's other axes change nothing.
    let spans_grid = |check: &Check| match check {
        Check::Race => options.level != Level::Block,
        Check::Bounds | Check::Overflow => true,
        Check::Divergence | Check::RedundantBarrier | Check::Launch => false,
    };
    let stays_in_block = !options.checks.iter().any(spans_grid);
    let is_settled = options.block_dim.is_some() && (options.grid_dim.is_some() || stays_in_block);
    let mut protocols = Vec::new();
    if sites.is_empty() || !lost.is_empty() {
        let mut protocol = without_site(program, kernel, options, if is_settled { &[] } else { lost })?;
        // The options stand in for a lost launch's shape, but not for its template arguments.
        if let Some(gap) = lost.first().filter(|_| is_settled && kernel.instance.is_some()) {
            let Location { path, line, .. } = Location::new(&program.files, gap.span);
            let sentence = format!("the use at {path}:{line}, which was not followed, needs no further instance");
            protocol.assumptions.push(sentence);
        }
        protocols.push(protocol);
    }
    for site in sites {
        protocols.push(infer(program, kernel, options, Some(site))?);
    }
    Ok(protocols)
}

pub(super) fn target<'a>(program: &'a Program, kernel: &Kernel) -> Option<&'a LaunchTarget> {
    program.host.targets.iter().find(|target| kernel.body.as_ref() == Ok(&target.function))
}

/// For any launch that the options allow.
pub(crate) fn without_site(
    program: &Program,
    kernel: &Kernel,
    options: &Options,
    lost: &[Gap],
) -> Result<Protocol, ContractError> {
    let mut protocol = infer(program, kernel, &options.for_kernel(program, kernel), None)?;
    for gap in lost {
        protocol.body.insert(0, Step::Gap(gap.clone()));
        protocol.doubts.push(Doubt { span: gap.span, cause: gap.detail.clone() });
    }
    Ok(protocol)
}

pub(super) fn contract(kernel: &Kernel, options: &Options, site: Option<Site>) -> Contract {
    let invariants = options.invariants_of(kernel).into_iter().map(|(_, condition)| condition);
    Contract {
        block_dim: options.block_dim,
        grid_dim: options.grid_dim,
        all_axes: options.all_dims,
        assumptions: options.conditions().cloned().chain(invariants).collect(),
        site,
        sizes: options.sizes.clone(),
        shared_bytes: options.shared_bytes,
        claims_overflow: options.checks.contains(&Check::Overflow),
        claims_bounds: options.checks.contains(&Check::Bounds),
    }
}

fn infer(program: &Program, kernel: &Kernel, options: &Options, site: Option<Site>) -> Result<Protocol, ContractError> {
    let site = with_aliases(site, program, kernel, options);
    let mut protocol = protocol::infer(program, kernel, &contract(kernel, options, site))?;
    let missing = program.missing_headers.iter().map(|name| format!("the missing header {name} changes no kernel"));
    protocol.assumptions.extend(missing);
    if kernel.guessed {
        protocol.doubts.push(Doubt { span: kernel.span, cause: "guessed template arguments".to_owned() });
    }
    Ok(protocol)
}

/// Makes the pointers equal that the user says are, in a site that is made for that if there is none.
fn with_aliases(mut site: Option<Site>, program: &Program, kernel: &Kernel, options: &Options) -> Option<Site> {
    let leaves = kernel.params.iter().flat_map(|param| param.shape.leaves(&param.name, protocol::MAX_PARAM_LEAVES));
    let leaves: Vec<_> = leaves.take_while(|_| !options.aliases.is_empty()).collect();
    let position = |path: &String| leaves.iter().position(|leaf| leaf.path == *path && leaf.ty == Type::Ptr);
    for (a, b) in options.aliases.iter().filter_map(|Alias([a, b])| Some((position(a)?, position(b)?))) {
        let Location { path, line, column, .. } = Location::new(&program.files, kernel.span);
        let open = Site { key: String::new(), path, line, column, launch: SiteLaunch::default() };
        let launch = &mut site.get_or_insert(open).launch;
        launch.args.resize(leaves.len(), Argument::Open);
        launch.equate(a, b);
    }
    site
}

fn sites(program: &Program, kernel: &Kernel, target: &LaunchTarget, options: &Options) -> Vec<Site> {
    let mut sites: Vec<Site> = Vec::new();
    for site in program.sites.iter().filter(|site| site.key == target.key) {
        let site = yield_to_options(site.clone(), kernel, options);
        if sites.iter().all(|other| other.launch != site.launch) {
            sites.push(site);
        }
    }
    sites
}

/// Who gives a whole shape describes a launch of their own, of which the site can only say which pointers alias.
/// Who gives half of one takes the rest from the site, and chooses freely what that does not determine.
fn yield_to_options(mut site: Site, kernel: &Kernel, options: &Options) -> Site {
    let launch = &mut site.launch;
    match (options.block_dim, options.grid_dim) {
        (None, None) => {}
        (Some(_), Some(_)) => launch.keep_only_aliases(),
        (Some(_), None) => launch.block_dim = Default::default(),
        (None, Some(_)) => launch.grid_dim = Default::default(),
    }
    let mut is_changed = options.block_dim.or(options.grid_dim).is_some();
    if is_changed {
        launch.free_unknowns();
    }
    let leaves = kernel.params.iter().flat_map(|param| param.shape.leaves(&param.name, protocol::MAX_PARAM_LEAVES));
    for (arg, leaf) in launch.args.iter_mut().zip(leaves) {
        let is_set = options.conditions().any(|condition| condition.fixed_name() == Some(&leaf.path));
        // Setting a variable that the site passes on keeps its relations to the rest.
        if is_set && !matches!(*arg, Argument::Scalar(id) if matches!(launch.values[id], HostValue::Free { .. })) {
            (*arg, is_changed) = (Argument::Open, true);
        }
    }
    // The site's sizes are for its own launch.
    if !options.checks.contains(&Check::Bounds) {
        launch.forget_bounds();
    } else if is_changed {
        launch.forget_extents();
        launch.shared_bytes = None;
    }
    launch.prune();
    site
}
