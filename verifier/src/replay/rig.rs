//! A kernel in the simulator, under the contract that its protocol records.

use crate::{Cause, Level, Location, Options};
use jaminan::{Axis, Builtin, GapKind, Kernel, LaunchBounds, Op, Program};
use protocol::{Evaluator, Kind, Model, Protocol, Role, Step, Term};
use simulator::{Array, Contract, Discoveries, Exclusion, Input, Search, Simulator};
use std::collections::BTreeMap;

const MAX_BLOCK_THREADS: u32 = 1024;

pub(crate) struct Rig<'a> {
    pub(crate) simulator: Simulator<'a>,
    pub(crate) protocol: &'a Protocol,
    pub(crate) options: &'a Options,
    /// Each precondition over the launch and scalars alone, and whether it differs between threads. The others come from
    /// the kernel's own text, so the simulator checks them as it runs.
    preconditions: Vec<(Term, bool)>,
    doubts: Vec<Cause>,
}

impl<'a> Rig<'a> {
    pub(crate) fn new(
        program: &'a Program,
        kernel: &'a Kernel,
        protocol: &'a Protocol,
        options: &'a Options,
    ) -> Result<Rig<'a>, jaminan::Gap> {
        let terms = &protocol.terms;
        let preconditions = protocol.preconditions.iter().filter_map(|&condition| {
            let roles: Vec<&Role> =
                terms.symbols_in([condition]).into_iter().map(|id| &terms.symbol(id).role).collect();
            let varies =
                roles.iter().any(|role| matches!(role, Role::Builtin(Builtin::ThreadIdx | Builtin::BlockIdx, _)));
            roles.iter().all(|role| matches!(role, Role::Builtin(..) | Role::Param)).then_some((condition, varies))
        });
        let preconditions = preconditions.collect();
        Ok(Rig {
            simulator: Simulator::new(program, kernel)?,
            protocol,
            options,
            preconditions,
            doubts: doubts(kernel, protocol, options),
        })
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
        simulator::Options { level, warp_sync: self.options.warp_sync, ..Default::default() }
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
            judge: &|input| self.judge(input),
        };
        self.simulator.search(&contract, search)
    }

    /// Whether the contract allows the shape and the scalars.
    pub(crate) fn judge(&self, input: &Input) -> Result<(), Exclusion> {
        let (terms, launch) = (&self.protocol.terms, self.protocol.launch);
        let mut model = Model::default();
        let set = |model: &mut Model, term: Term, value: u64| {
            model.values.extend(terms.head(term).map(|id| ((id, Vec::new()), value)))
        };
        let set_axes = |model: &mut Model, axes: [Term; 3], values: [u32; 3]| {
            Axis::ALL.into_iter().for_each(|axis| set(model, axes[axis as usize], values[axis as usize].into()));
        };
        set_axes(&mut model, launch.block_dim, input.block);
        set_axes(&mut model, launch.grid_dim, input.grid);
        for param in &self.protocol.params {
            set(&mut model, param.value, input.scalars.get(&param.name).copied().unwrap_or(0));
        }
        for (passed, &(condition, varies)) in self.preconditions.iter().enumerate() {
            let blocks = if varies {
                simulator::sample_blocks(input).unwrap_or_else(|| input.all_blocks().collect())
            } else {
                vec![[0; 3]]
            };
            for block in blocks {
                set_axes(&mut model, launch.block_idx, block);
                for thread in input.all_threads().take(if varies { MAX_BLOCK_THREADS as usize } else { 1 }) {
                    set_axes(&mut model, launch.thread_idx, thread);
                    let mut evaluator = Evaluator::new(terms, &model);
                    if !evaluator.holds(condition) {
                        let comparisons = self.comparisons(condition, &mut evaluator);
                        return Err(Exclusion { span: self.protocol.span, passed: passed as u64, comparisons });
                    }
                }
            }
        }
        Ok(())
    }

    fn comparisons(&self, condition: Term, evaluator: &mut Evaluator) -> Vec<(u64, u64)> {
        let terms = &self.protocol.terms;
        let compared = terms.subterms([condition]).into_iter().filter_map(|term| match terms.kind(term) {
            Kind::Op(Op::Eq | Op::Ne | Op::Lt | Op::Le, sides) => {
                Some((evaluator.value(sides[0])?, evaluator.value(sides[1])?))
            }
            _ => None,
        });
        compared.collect()
    }
}

fn doubts(kernel: &Kernel, protocol: &Protocol, options: &Options) -> Vec<Cause> {
    let cause = |span, cause: &str| Cause { location: Location::new(&protocol.files, span), cause: cause.into() };
    let mut doubts: Vec<Cause> = protocol.doubts.iter().map(|doubt| cause(doubt.span, &doubt.cause)).collect();
    doubts.extend(kernel.guessed.then(|| cause(kernel.span, "guessed template arguments")));
    let shape_is_open = options.block_dim.is_none() || options.grid_dim.is_none();
    let mut lost_launch = kernel.launch_sites.first().copied().filter(|_| shape_is_open);
    Step::walk(&protocol.body, &mut |step| match step {
        Step::Gap(gap) if gap.kind == GapKind::Launch => lost_launch = Some(gap.span),
        _ => {}
    });
    doubts.extend(lost_launch.map(|site| cause(site, "a launch whose shape is not known")));
    doubts
}
