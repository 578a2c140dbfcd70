//! What to check, and under which contract.

use crate::{Check, Contract, Level};
use protocol::{Alias, Condition, Invariant, Size, TrustedModel};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    pub frontend: frontend::Options,
    /// Other ways in which the files are compiled. `check` gives a kernel its worst verdict in any.
    pub other_builds: Vec<frontend::Options>,
    /// No axis is zero.
    pub block_dim: Option<[u32; 3]>,
    pub grid_dim: Option<[u32; 3]>,
    /// A shape that is left open is symbolic on every axis, not only on those that the kernel mentions.
    pub all_dims: bool,
    /// Settings such as `n=5`; see [`Condition::parse_setting`].
    pub params: Vec<Condition>,
    pub sizes: Vec<Size>,
    /// An array whose size is not known keeps bounds from a proof.
    pub require_sizes: bool,
    /// Of dynamic shared memory.
    pub shared_bytes: Option<u64>,
    pub assumptions: Vec<Condition>,
    pub aliases: Vec<Alias>,
    pub invariants: Vec<Invariant>,
    pub models: Vec<TrustedModel>,
    /// For single kernels. The options above win over them, and they over the comments in the source.
    pub contracts: Vec<Contract>,
    /// Plain or qualified names, or instances. With none, every kernel is checked.
    pub kernels: Vec<String>,
    /// Headers that are inputs of their own. Their templates are left out unless the file instantiates or launches them.
    pub checked_apart: Vec<PathBuf>,
    pub level: Level,
    /// The size of the warps, if they run in lock step.
    pub warp_sync: Option<u32>,
    /// Barriers that whole warps reach in different arms of a branch pair by count.
    pub accept_split_barriers: bool,
    pub checks: Vec<Check>,
    /// Run the alarms in the simulator. Without that, none is `confirmed`.
    pub replay: bool,
    /// Look for a precondition under which each alarm is excluded, and for what is needed of arrays of unknown size.
    pub infer_preconditions: bool,
    /// Look for edits after which each alarm is gone.
    pub propose_fixes: bool,
    /// Report where the time went.
    pub timings: bool,
    /// Give each file its excerpts, and each replayed alarm its footprint.
    pub illustrate: bool,
    /// How many files or kernels are checked at a time.
    pub jobs: usize,
    /// For each kernel.
    pub timeout: Duration,
    /// For each worker process.
    pub memory_megabytes: u64,
    pub chosen: Chosen,
}

/// Options that the caller chose on purpose, so that a comment in the source does not change them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Chosen {
    pub level: bool,
    pub checks: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            frontend: frontend::Options::default(),
            other_builds: Vec::new(),
            block_dim: None,
            grid_dim: None,
            all_dims: false,
            params: Vec::new(),
            sizes: Vec::new(),
            require_sizes: false,
            shared_bytes: None,
            assumptions: Vec::new(),
            aliases: Vec::new(),
            invariants: Vec::new(),
            models: Vec::new(),
            contracts: Vec::new(),
            kernels: Vec::new(),
            checked_apart: Vec::new(),
            level: Level::All,
            warp_sync: None,
            accept_split_barriers: false,
            checks: Check::DEFAULT.into(),
            replay: true,
            infer_preconditions: true,
            propose_fixes: true,
            timings: false,
            illustrate: false,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            timeout: Duration::from_secs(30),
            memory_megabytes: 4096,
            chosen: Chosen::default(),
        }
    }
}

impl Options {
    /// The settings, then the assumptions.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.params.iter().chain(&self.assumptions)
    }

    /// The invariants, each said of every struct of its type among a kernel's parameters, with its position.
    pub(crate) fn invariants_of(&self, kernel: &jaminan::Kernel) -> Vec<(usize, Condition)> {
        let mut conditions = Vec::new();
        for (position, invariant) in self.invariants.iter().enumerate() {
            let records = kernel.scope.records.iter().filter(|(_, type_name)| *type_name == invariant.type_name);
            conditions.extend(records.filter_map(|(path, _)| Some((position, invariant.condition.within(path).ok()?))));
        }
        conditions
    }

    /// A sentence for each shape that no GPU would launch.
    pub fn shape_warnings(&self) -> Vec<String> {
        let beyond = |dims: &[u32; 3], limits: [u32; 3]| dims.iter().zip(limits).any(|(&size, limit)| size > limit);
        let threads = |dims: &[u32; 3]| dims.iter().map(|&size| u128::from(size)).product::<u128>();
        let block = self.block_dim.filter(|dims| beyond(dims, [1024, 1024, 64]) || threads(dims) > 1024);
        let grid = self.grid_dim.filter(|dims| beyond(dims, [i32::MAX as u32, 65535, 65535]));
        [("blockDim", block, "1024 threads, 64 along z"), ("gridDim", grid, "2^31 - 1 along x, 65535 along y and z")]
            .into_iter()
            .filter_map(|(name, dims, limit)| {
                let [x, y, z] = dims?;
                Some(format!("{name} = ({x}, {y}, {z}) is beyond CUDA's limits ({limit}); it is analysed as given"))
            })
            .collect()
    }
}

/// Reads `256`, `16,16`, `[16, 16]` or `(16,16,1)`. Omitted axes are 1.
pub fn parse_dims(text: &str) -> Result<[u32; 3], String> {
    let text = text.trim();
    let inside = |open: char, close: char| text.strip_prefix(open)?.strip_suffix(close);
    let sizes: Vec<&str> = inside('[', ']').or(inside('(', ')')).unwrap_or(text).split(',').map(str::trim).collect();
    if sizes.len() > 3 {
        return Err("a shape has at most three axes".into());
    }
    let mut dims = [1; 3];
    for (dim, size) in dims.iter_mut().zip(sizes) {
        *dim = size.parse().map_err(|_| "expected one to three whole numbers below 2^32, such as 256 or 16,16")?;
    }
    if dims.contains(&0) { Err("no axis may be 0".into()) } else { Ok(dims) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_read_in_each_spelling() {
        for text in ["16,8", "[16, 8]", " (16,8,1) "] {
            assert_eq!(parse_dims(text), Ok([16, 8, 1]));
        }
        for text in ["", "0", "4,0", "-1", "1,2,3,4", "[4", "4294967296", "16x16"] {
            assert!(parse_dims(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_shapes_beyond_the_limits_warn() {
        let warnings = |block, grid| {
            Options { block_dim: Some(block), grid_dim: Some(grid), ..Options::default() }.shape_warnings().len()
        };
        assert_eq!(warnings([32, 32, 1], [1 << 30, 65535, 1]), 0);
        assert_eq!(warnings([33, 32, 1], [1, 1, 1]), 1);
        assert_eq!(warnings([1, 1, 65], [1, 65536, 1]), 2);
    }
}
