//! A kernel in the simulator, under the contract that its protocol records.

use crate::{Cause, Level, Location, Options};
use jaminan::{Kernel, LaunchBounds, Op, Program};
use protocol::{Kind, Protocol, Role, Term};
use simulator::{Array, Contract, Discoveries, Search, Simulator};
use std::collections::BTreeMap;

const MAX_BLOCK_THREADS: u32 = 1024;

pub(crate) struct Rig<'a> {
    pub(crate) simulator: Simulator<'a>,
    pub(crate) protocol: &'a Protocol,
    pub(crate) options: &'a Options,
    doubts: Vec<Cause>,
}

impl<'a> Rig<'a> {
    pub(crate) fn new(
        program: &'a Program,
        kernel: &'a Kernel,
        protocol: &'a Protocol,
        options: &'a Options,
    ) -> Result<Rig<'a>, jaminan::Gap> {
        Ok(Rig { simulator: Simulator::new(program, kernel)?, protocol, options, doubts: doubts(protocol) })
    }

    /// Reasons why the contract may allow more than the real one. With any, no run confirms anything.
    pub(crate) fn doubts(&self) -> &[Cause] {
        &self.doubts
    }

    pub(crate) fn run_options(&self) -> simulator::Options {
        let level = match self.options.level {
            Level::Block => simulator::Level::Block,
            Level::Grid => simulator::Level::Grid,
            Level::All => simulator::Level::All,
        };
        let pair_split_barriers = self.protocol.has_paired_barriers;
        simulator::Options { level, warp_sync: self.options.warp_sync, pair_split_barriers, ..Default::default() }
    }

    /// The axes that the contract fixes.
    pub(crate) fn shape(&self, dims: [Term; 3]) -> [Option<u32>; 3] {
        dims.map(|dim| self.protocol.terms.number(dim).map(|size| size as u32))
    }

    pub(crate) fn fixed_scalars(&self) -> BTreeMap<String, u64> {
        let terms = &self.protocol.terms;
        let equated = |param: Term| {
            let equations =
                self.protocol.preconditions.iter().filter_map(|&condition| terms.as_op::<2>(condition, Op::Eq));
            equations.filter(|[left, _]| *left == param).map(|[_, right]| right).next()
        };
        let fixed = self.protocol.params.iter().filter_map(|param| {
            match terms.kind(equated(param.value).unwrap_or(param.value)) {
                Kind::Const(value) => Some((param.name.clone(), *value)),
                Kind::Apply(..) | Kind::Op(..) => None,
            }
        });
        fixed.collect()
    }

    /// The array of this name, if there is just one and the host chooses what it holds.
    pub(crate) fn input_array(&self, name: &str) -> Option<Array> {
        let mut named = self.simulator.arrays().filter(|(own, ..)| *own == name).map(|(_, array, _)| array);
        named.next().filter(|array| match array {
            Array::Param(_) => true,
            Array::Global(id) => named.next().is_none() && simulator::is_input(self.simulator.program().global(*id)),
        })
    }

    pub(crate) fn search(&self, search: &Search) -> Discoveries {
        let contract = Contract {
            block: self.shape(self.protocol.launch.block_dim),
            grid: self.shape(self.protocol.launch.grid_dim),
            max_threads_per_block: match self.simulator.kernel().launch_bounds {
                LaunchBounds::AtMost(threads) => threads.min(MAX_BLOCK_THREADS),
                LaunchBounds::Absent | LaunchBounds::Unevaluated => MAX_BLOCK_THREADS,
            },
            fixed: self.fixed_scalars(),
            admit: &|input| self.admit(input),
        };
        self.simulator.search(&contract, search)
    }
}

fn doubts(protocol: &Protocol) -> Vec<Cause> {
    let cause = |span, cause: &str| Cause { location: Location::new(&protocol.files, span), cause: cause.into() };
    let mut doubts: Vec<Cause> = protocol.doubts.iter().map(|doubt| cause(doubt.span, &doubt.cause)).collect();
    // A run would have to invent what the host gets from code that is not modelled.
    let launch = protocol.params.iter().map(|param| param.value).chain(protocol.preconditions.iter().copied());
    for symbol in protocol.terms.symbols_in(launch).into_iter().map(|id| protocol.terms.symbol(id)) {
        match &symbol.role {
            Role::Opaque(what) if symbol.is_from_the_host() => doubts.push(cause(symbol.span, what)),
            _ => {}
        }
    }
    doubts
}
