//! What to check, and under which contract.

use crate::{Check, Level};
use protocol::Condition;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// No axis is zero.
    pub block_dim: Option<[u32; 3]>,
    pub grid_dim: Option<[u32; 3]>,
    /// A shape that is left open is symbolic on every axis, not only on those that the kernel mentions.
    pub all_dims: bool,
    /// Settings such as `n=5`; see [`Condition::parse_setting`].
    pub params: Vec<Condition>,
    pub assumptions: Vec<Condition>,
    /// Plain or qualified names, or instances. With none, every kernel is checked.
    pub kernels: Vec<String>,
    pub level: Level,
    /// The size of the warps, if they run in lock step.
    pub warp_sync: Option<u32>,
    pub checks: Vec<Check>,
    /// How many files or kernels are checked at a time.
    pub jobs: usize,
    /// For each kernel.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            block_dim: None,
            grid_dim: None,
            all_dims: false,
            params: Vec::new(),
            assumptions: Vec::new(),
            kernels: Vec::new(),
            level: Level::All,
            warp_sync: None,
            checks: Check::ALL.into(),
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            timeout: Duration::from_secs(60),
        }
    }
}

impl Options {
    /// The settings, then the assumptions.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.params.iter().chain(&self.assumptions)
    }
}
