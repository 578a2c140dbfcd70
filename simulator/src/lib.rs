//! Runs the kernel IR on the CPU and watches for defects.
//!
//! A finding with no [`Doubt`] happened in a schedule that a GPU may choose, on an input that the kernel's assumptions
//! allow, and hangs on no invented value. A run that finds nothing proves nothing.
//!
//! A race is two accesses by different threads to one byte, at least one a write, neither of which happens before the
//! other. Each word remembers a few accesses for each source place, so a race whose only partner was forgotten can be
//! missed; threads named in [`Options::focus`] are never forgotten.
//!
//! ```no_run
//! # fn demo(program: &jaminan::Program) -> Result<(), jaminan::Gap> {
//! use simulator::{Input, Options, Simulator};
//!
//! let simulator = Simulator::new(program, &program.kernels[0])?;
//! let input = Input::linear(1, 4).scalar("n", 4).array("in", &[1.0f32, 2.0, 3.0, 4.0]);
//! let mut run = simulator.run(&input, &Options::default());
//! assert!(run.is_clean());
//! assert_eq!(run.array::<f32>("out", 4), [2.0, 4.0, 6.0, 8.0]);
//! # Ok(()) }
//! ```

mod code;
mod input;
mod machine;
mod memory;
mod names;
mod outcome;
mod search;
mod trace;
mod value;

pub use input::{Array, Cell, Fill, Goal, Input, Level, Options, Scalar, ThreadId};
pub use memory::is_input;
pub use outcome::*;
pub use search::{Contract, Defect, Discoveries, Example, Search, Shrunk, sample_blocks};
pub use trace::{Stance, Trace, TracedArray, Use, Watch};

use jaminan::{Gap, Kernel, Leaf, Program, Slot};

/// The most scalars and pointers that one by-value parameter is searched for.
const MAX_LEAVES: usize = 4096;

/// A kernel, compiled once for any number of runs.
pub struct Simulator<'p> {
    program: &'p Program,
    kernel: &'p Kernel,
    code: code::Code,
    /// For each parameter, its scalars and pointers.
    leaves: Vec<Vec<Leaf<'p>>>,
    /// Each thread's own copy of each aggregate parameter.
    copies: Vec<Slot>,
}

impl<'p> Simulator<'p> {
    /// Fails for a kernel that has no code.
    pub fn new(program: &'p Program, kernel: &'p Kernel) -> Result<Self, Gap> {
        let code = code::compile(program, kernel.body.clone()?);
        let leaves = kernel.params.iter().map(|param| param.shape.leaves(&param.name, MAX_LEAVES)).collect();
        let aggregates = kernel.params.iter().filter(|param| param.shape.scalar().is_none());
        let copies = aggregates
            .map(|param| Slot { name: param.name.clone(), span: kernel.span, shape: param.shape.clone() })
            .collect();
        Ok(Simulator { program, kernel, code, leaves, copies })
    }

    pub fn run(&self, input: &Input, options: &Options) -> Run {
        machine::run(self, input, options, None).0
    }

    pub fn trace(&self, input: &Input, options: &Options, watch: &Watch) -> (Run, Trace) {
        machine::run(self, input, options, Some(watch))
    }

    pub fn program(&self) -> &'p Program {
        self.program
    }

    pub fn kernel(&self) -> &'p Kernel {
        self.kernel
    }

    /// The scalars and pointers that a launch passes, those inside structs too.
    pub fn leaves(&self) -> impl Iterator<Item = &Leaf<'p>> {
        self.leaves.iter().flatten()
    }

    /// Whether the kernel can reach an assumption.
    fn may_assume(&self) -> bool {
        self.code.effects.has(code::Effects::ASSUME)
    }
}
