//! The options that every command which reads kernels shares, in our spelling and in those of Faial and GPUVerify.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;
use verifier::{Alias, Invariant, TrustedModel};
use verifier::{Check, Chosen, Condition, FrontendOptions, Level, Options, Size, SyntaxError, parse_dims};

#[derive(Clone, Default, clap::Args)]
pub struct Analysis {
    #[command(flatten, next_help_heading = "Launch and parameters")]
    contract: Contract,
    #[command(flatten, next_help_heading = "What to check")]
    selection: Selection,
    #[command(flatten, next_help_heading = "Compilation")]
    compilation: Compilation,
    #[command(flatten, next_help_heading = "Resources")]
    resources: Resources,
    /// Follows from the format.
    #[arg(skip)]
    pub illustrate: bool,
}

#[derive(Clone, Default, clap::Args)]
struct Contract {
    /// Threads in a block, such as 256 or 16,16 [default: any, on the axes that a kernel mentions]
    #[arg(short, long, alias = "blockDim", value_name = "X,Y,Z", value_parser = parse_dims)]
    block_dim: Option<[u32; 3]>,
    /// Blocks in the grid [default: any, on the axes that a kernel mentions]
    #[arg(short, long, alias = "gridDim", value_name = "X,Y,Z", value_parser = parse_dims)]
    grid_dim: Option<[u32; 3]>,
    /// Leave a shape that is not given open on all three axes
    #[arg(long)]
    all_dims: bool,
    /// Fix a parameter, such as n=1024 or d.cols=8
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = Condition::parse_setting)]
    param: Vec<Condition>,
    /// State a precondition in C, such as 'n % blockDim.x == 0', 'distinct(index)', 'sorted(starts)' or 'range(index, 0, n)'
    #[arg(long, value_name = "CONDITION", value_parser = condition, allow_hyphen_values = true)]
    assume: Vec<Condition>,
    /// Two pointer parameters that are equal, as in a call in place: x=dst
    #[arg(long, value_name = "NAME=NAME", value_parser = Alias::parse)]
    alias: Vec<Alias>,
    /// What holds of every parameter of a type, such as 'Matrix: stride >= cols'
    #[arg(long, value_name = "TYPE: CONDITION", value_parser = Invariant::parse)]
    invariant: Vec<Invariant>,
    /// Trust an expression to stand for a function, such as 'fastdiv(n, v) = n / v.z'
    #[arg(long, value_name = "CALL = VALUE", value_parser = TrustedModel::parse)]
    model: Vec<TrustedModel>,
    /// Bytes of dynamic shared memory
    #[arg(long, value_name = "N")]
    shared_bytes: Option<u64>,
    /// The elements behind a pointer, such as 'a=rows*cols'
    #[arg(long, value_name = "NAME=COUNT", value_parser = Size::parse)]
    size: Vec<Size>,
    /// Give no proof of bounds while the size of any array is not known
    #[arg(long)]
    require_sizes: bool,
    /// Take warps of this size to run in lock step, as before Volta
    #[arg(long, value_name = "SIZE", value_parser = warp_size)]
    warp_sync: Option<u32>,
    /// Pair by count the barriers that whole warps reach in different arms of a branch
    #[arg(long)]
    accept_split_barriers: bool,
}

#[derive(Clone, Default, clap::Args)]
struct Selection {
    /// Only this kernel, by plain or qualified name
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Instantiate a kernel template, such as 'reduce<float, 256>'
    #[arg(long, value_name = "INSTANCE")]
    instantiate: Vec<String>,
    /// Any of race, divergence, bounds, redundant-barrier, overflow and launch [default: the first three]
    #[arg(long, value_name = "CHECK,...", value_delimiter = ',', value_parser = check)]
    #[arg(default_value_if("only_divergence", "true", "divergence"))]
    checks: Vec<Check>,
    /// Races inside a block, between blocks, or both [default: all]
    #[arg(long, value_parser = one_of(&[Level::Block, Level::Grid, Level::All]), group = "levels")]
    #[arg(default_value_ifs([("only_intra_group", "true", "block"), ("grid_level", "true", "grid"), ("all_levels", "true", "all")]))]
    level: Option<Level>,
    /// Do not look for preconditions under which the alarms are excluded
    #[arg(long)]
    no_safe_if: bool,
    /// Do not look for edits that mend the alarms
    #[arg(long)]
    no_fixes: bool,
    #[arg(long, hide = true, group = "levels")]
    only_intra_group: bool,
    #[arg(long, hide = true, group = "levels")]
    grid_level: bool,
    #[arg(long, hide = true, group = "levels")]
    all_levels: bool,
    #[arg(long, hide = true, conflicts_with = "checks")]
    only_divergence: bool,
}

#[derive(Clone, Default, clap::Args)]
pub struct Compilation {
    /// Define a macro
    #[arg(short = 'D', long = "macro", value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for headers in this folder
    #[arg(short = 'I', long = "include-dir", value_name = "FOLDER")]
    pub include_dirs: Vec<PathBuf>,
    /// Read this file before the source; also spelt -include
    #[arg(long = "include", value_name = "FILE")]
    pub includes: Vec<PathBuf>,
    /// The C++ standard [default: c++17]
    #[arg(long)]
    pub std: Option<String>,
    /// An architecture, which sets __CUDA_ARCH__; repeats [default: the build's, or sm_80]
    #[arg(long, value_delimiter = ',')]
    pub arch: Vec<String>,
}

#[derive(Clone, Default, clap::Args)]
pub struct Resources {
    /// Files or kernels to check at a time [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time for each kernel [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The memory for each file [default: 4096]
    #[arg(long, value_name = "MEGABYTES")]
    memory_limit: Option<NonZeroU64>,
    /// Report where the time went
    #[arg(long)]
    timings: bool,
}

impl Analysis {
    pub fn of(compilation: Compilation, resources: Resources) -> Analysis {
        Analysis { compilation, resources, ..Analysis::default() }
    }

    /// These options, then what the `configured` ones and the file's `builds` add to them.
    pub fn over(&self, configured: &Configured, builds: &[Compilation]) -> Options {
        let (Analysis { contract, selection, compilation, resources, illustrate }, base) =
            (self.clone(), configured.options.clone());
        let (compilation, plain) = (compilation.over(&configured.compilation), [Compilation::default()]);
        let mut frontends = Vec::new();
        for build in if builds.is_empty() { &plain } else { builds } {
            for frontend in compilation.clone().over(build).frontends(&selection.instantiate) {
                frontends.extend((!frontends.contains(&frontend)).then_some(frontend));
            }
        }
        let wanted = if selection.checks.is_empty() { &base.checks } else { &selection.checks };
        Options {
            frontend: frontends.remove(0),
            other_builds: frontends,
            block_dim: contract.block_dim,
            grid_dim: contract.grid_dim,
            all_dims: contract.all_dims,
            params: contract.param,
            sizes: contract.size,
            require_sizes: contract.require_sizes || base.require_sizes,
            shared_bytes: contract.shared_bytes,
            assumptions: contract.assume,
            aliases: contract.alias,
            invariants: [contract.invariant, base.invariants].concat(),
            models: [contract.model, base.models].concat(),
            contracts: base.contracts,
            kernels: selection.kernel,
            checked_apart: Vec::new(),
            level: selection.level.unwrap_or(base.level),
            warp_sync: contract.warp_sync.or(base.warp_sync),
            accept_split_barriers: contract.accept_split_barriers || base.accept_split_barriers,
            checks: Check::ALL.into_iter().filter(|check| wanted.contains(check)).collect(),
            replay: true,
            infer_preconditions: !selection.no_safe_if,
            propose_fixes: !selection.no_fixes,
            timings: resources.timings,
            illustrate,
            jobs: resources.jobs.map_or(base.jobs, |jobs| jobs.get().min(4 * base.jobs)),
            timeout: resources.timeout.unwrap_or(base.timeout),
            memory_megabytes: resources.memory_limit.map_or(base.memory_megabytes, NonZeroU64::get),
            chosen: Chosen {
                level: selection.level.is_some() || base.chosen.level,
                checks: !selection.checks.is_empty() || base.chosen.checks,
            },
        }
    }

    /// The options alone. Warns of shapes that no GPU would launch.
    pub fn options(&self) -> Options {
        let options = self.over(&Configured::default(), &[]);
        options.shape_warnings().iter().for_each(|warning| crate::terminal::warning(warning));
        options
    }
}

/// What a configuration says in place of options.
#[derive(Default)]
pub struct Configured {
    pub compilation: Compilation,
    pub options: Options,
}

impl Compilation {
    /// The last definition of a macro counts, and the first folder that has a header.
    fn over(self, base: &Compilation) -> Compilation {
        let base = base.clone();
        Compilation {
            defines: [base.defines, self.defines].concat(),
            include_dirs: [self.include_dirs, base.include_dirs].concat(),
            includes: [base.includes, self.includes].concat(),
            std: self.std.or(base.std),
            arch: if self.arch.is_empty() { base.arch } else { self.arch },
        }
    }

    /// One for each architecture, and at least one.
    fn frontends(self, instances: &[String]) -> Vec<FrontendOptions> {
        let Compilation { defines, include_dirs, includes, std, arch } = self;
        let instantiate = instances.into();
        let common =
            FrontendOptions { defines, include_dirs, includes, std, instantiate, ..FrontendOptions::default() };
        if arch.is_empty() {
            return vec![common];
        }
        arch.into_iter().map(|arch| FrontendOptions { arch: Some(arch), ..common.clone() }).collect()
    }
}

/// nvcc spells some long options with one dash.
pub fn with_nvcc_spellings(args: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut in_options = true;
    args.map(move |arg| {
        in_options &= arg != "--";
        match arg.to_str().filter(|_| in_options) {
            Some(text) if matches!(text.split('=').next(), Some("-include" | "-std" | "-arch")) => {
                format!("-{text}").into()
            }
            _ => arg,
        }
    })
}

/// A parser for values of the library, by the names that reports give them.
pub fn one_of<T: ToString + Copy + Send + Sync>(values: &'static [T]) -> impl TypedValueParser<Value = T> {
    let names = values.iter().map(|value| &*value.to_string().leak());
    PossibleValuesParser::new(names)
        .try_map(|name| values.iter().copied().find(|value| value.to_string() == name).ok_or("no such value"))
}

fn condition(text: &str) -> Result<Condition, String> {
    Condition::parse(text).map_err(|error: SyntaxError| format!("at column {}: {error}", error.line_and_column(text).1))
}

fn check(name: &str) -> Result<Check, String> {
    let known = Check::ALL.into_iter().find(|check| check.to_string() == name.trim());
    known.ok_or_else(|| format!("the checks are {}", Check::ALL.map(|check| check.to_string()).join(", ")))
}

pub fn warp_size(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|&size: &u32| size.is_power_of_two() && size <= 1024)
        .ok_or("expected a power of two, such as 32")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.001 to 1000000")
}
