//! Makes inputs: founders, mutants and repairs.

use super::Contract;
use crate::value::pointer;
use crate::{Array, Cell, Exclusion, Fill, Input, Simulator};
use jaminan::{Leaf, Shape, Type};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use rand_distr::{Cauchy, StandardNormal};
use rand_pcg::Pcg64Mcg;
use std::collections::BTreeMap;

/// CUDA's limits.
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// Constants beyond this are masks and hash factors, not sizes.
const MAX_HINT: i64 = 1 << 24;

/// Something that the search may change.
#[derive(Clone, Copy)]
enum Gene<'a> {
    Block(usize),
    Grid(usize),
    Scalar(&'a Leaf<'a>),
}

pub(super) struct Breeder<'a> {
    contract: &'a Contract<'a>,
    genes: Vec<Gene<'a>>,
    pointers: Vec<&'a Leaf<'a>>,
    arrays: Vec<Array>,
    /// The kernel's own integer constants.
    hints: Vec<i64>,
    random: Pcg64Mcg,
}

impl<'a> Breeder<'a> {
    pub fn new(simulator: &'a Simulator<'a>, contract: &'a Contract<'a>, seed: u64) -> Self {
        let free = |fixed: [Option<u32>; 3]| (0..3).filter(move |&axis| fixed[axis].is_none());
        let (pointers, scalars): (Vec<_>, Vec<_>) = simulator.leaves().partition(|leaf| leaf.ty == Type::Ptr);
        let scalars = scalars.into_iter().filter(|leaf| !contract.fixed.contains_key(&leaf.path)).map(Gene::Scalar);
        let genes =
            free(contract.block).map(Gene::Block).chain(free(contract.grid).map(Gene::Grid)).chain(scalars).collect();
        let variables =
            simulator.code.layout.device.iter().filter(|&&id| crate::is_input(simulator.program.global(id)));
        let arrays =
            pointers.iter().map(|leaf| Array::Param(leaf.path.clone())).chain(variables.map(|&id| id.into())).collect();
        let constants = simulator.code.routines.iter().flatten().flat_map(|routine| &routine.registers);
        let mut hints: Vec<i64> = constants
            .map(|value| value.bits as i64)
            .filter(|n| (-MAX_HINT..=MAX_HINT).contains(n))
            .chain([0])
            .collect();
        hints.sort_unstable();
        hints.dedup();
        Breeder { contract, genes, pointers, arrays, hints, random: Pcg64Mcg::seed_from_u64(seed) }
    }

    /// The `index`th member of the first generation. Even ones keep the shape and arguments of `base`.
    pub fn founder(&mut self, index: usize, base: Option<&Input>) -> Input {
        let mut input = Input::new(
            self.contract.grid.map(|fixed| fixed.unwrap_or(1)),
            self.contract.block.map(|fixed| fixed.unwrap_or(1)),
        );
        input.scalars = self.contract.fixed.clone();
        match base.filter(|_| index.is_multiple_of(2)) {
            Some(base) => input = Input { cells: BTreeMap::new(), ..base.clone() },
            None => self.genes.clone().into_iter().for_each(|gene| self.found(gene, index, &mut input)),
        }
        let seed = self.random.random::<u16>().into();
        input.fill = match index {
            0 => Fill::Iota,
            1 => Fill::Random { seed, low: 0, high: 3 },
            2 => Fill::Real { seed, low: -4, high: 4 },
            3 => Fill::Zeros,
            4 => Fill::Constant(1),
            _ => {
                input.fills = self.arrays.clone().into_iter().map(|array| (array, self.any_fill())).collect();
                self.any_fill()
            }
        };
        input
    }

    fn found(&mut self, gene: Gene, index: usize, input: &mut Input) {
        let flat = self.contract.block[1] == Some(1);
        let (width, all) =
            (i64::from(input.block[0]), input.threads_per_block().saturating_mul(input.blocks()).min(1 << 20) as i64);
        let number = match gene {
            Gene::Block(0) if flat => [4, 64, 32, 33, 128, 2, 256, 7, 96, 1024][index % 10],
            Gene::Block(0) => [4, 8, 16, 3, 32][index % 5],
            Gene::Block(_) => [2, 4, 3, 2, 8][index % 5],
            Gene::Grid(_) => [2, 2, 3, 1][index % 4],
            Gene::Scalar(leaf) if leaf.ty == Type::Bool => self.random.random_range(0..2),
            Gene::Scalar(leaf) if leaf.ty.is_float() => [1, 2, 0, -1][index % 4],
            Gene::Scalar(_) => match index {
                0 => all,
                1 => width / 2 + 1,
                2 => width + 1,
                3 => 2,
                _ => self.corner(input),
            },
        };
        self.set(gene, number as f64, input);
    }

    fn corner(&mut self, input: &Input) -> i64 {
        let (width, height) = (i64::from(input.block[0]), i64::from(input.block[1]));
        let sizes =
            [width, width / 2, 2 * width, height, width * i64::from(input.grid[0]), height * i64::from(input.grid[1])];
        let nudge = [0, 0, 0, 1, -1][self.random.random_range(0..5)];
        match self.random.random_range(0..8) {
            0 | 1 => self.random.random_range(-1..5),
            2..=4 => sizes[self.random.random_range(0..sizes.len())].min(MAX_HINT) + nudge,
            5 | 6 => self.hints[self.random.random_range(0..self.hints.len())] + nudge,
            _ => 1 << self.random.random_range(0..11),
        }
    }

    fn any_fill(&mut self) -> Fill {
        let seed = self.random.random::<u16>().into();
        let hint = self.hints[self.random.random_range(0..self.hints.len())];
        match self.random.random_range(0..8) {
            0 => Fill::Constant(self.random.random_range(-1..3)),
            1 => Fill::Constant(hint),
            2 => Fill::Iota,
            3 => Fill::Random { seed, low: 0, high: 1 },
            4 => Fill::Random { seed, low: 0, high: 1 << self.random.random_range(2..9) },
            5 => Fill::Random { seed, low: hint - 1, high: hint + 1 },
            6 => Fill::Real { seed, low: 0, high: 1 },
            _ => Fill::Real { seed, low: -8, high: 8 },
        }
    }

    fn get(gene: Gene, input: &Input) -> f64 {
        match gene {
            Gene::Block(axis) => input.block[axis].into(),
            Gene::Grid(axis) => input.grid[axis].into(),
            Gene::Scalar(leaf) => leaf.ty.real(input.scalars.get(&leaf.path).copied().unwrap_or(0)),
        }
    }

    /// Sets the nearest value that the gene can have.
    fn set(&self, gene: Gene, number: f64, input: &mut Input) {
        match gene {
            Gene::Block(axis) => {
                let others = input.threads_per_block() / u64::from(input.block[axis]);
                let room = (u64::from(self.contract.max_threads_per_block) / others) as u32;
                input.block[axis] = (number as u32).min(room).clamp(1, MAX_BLOCK[axis]);
            }
            Gene::Grid(axis) => input.grid[axis] = (number as u32).clamp(1, MAX_GRID[axis]),
            Gene::Scalar(leaf) => {
                let number = match leaf.shape {
                    Shape::Enum { low, high, .. } => number.round().clamp(*low as f64, *high as f64),
                    _ if leaf.ty.is_float() => number,
                    _ => number.round(),
                };
                input.scalars.insert(leaf.path.clone(), leaf.ty.of_real(number));
            }
        }
    }

    /// Two mutants: the arguments of one take a normal step, and those of the other a Cauchy step.
    pub fn children(&mut self, parent: &Input, cells_read: &BTreeMap<Array, Vec<Cell>>) -> [Input; 2] {
        let cauchy = Cauchy::new(0.0, 1.0).expect("the scale is positive");
        [false, true].map(|long_tailed| {
            let mut child = parent.clone();
            for gene in self.genes.clone() {
                let step: f64 = match gene {
                    Gene::Block(_) | Gene::Grid(_) => self.random.random_range(-1..=1).into(),
                    Gene::Scalar(_) if long_tailed => self.random.sample(cauchy),
                    Gene::Scalar(_) => self.random.sample(StandardNormal),
                };
                let leaps = self.random.random_ratio(1, 8);
                let number = if leaps { self.corner(&child) as f64 } else { Self::get(gene, &child) + step };
                self.set(gene, number, &mut child);
            }
            self.mutate_memory(&mut child, cells_read);
            child
        })
    }

    fn mutate_memory(&mut self, input: &mut Input, cells_read: &BTreeMap<Array, Vec<Cell>>) {
        let Some((array, cells)) = cells_read.iter().choose(&mut self.random) else { return };
        if self.random.random() {
            input.cells.remove(array);
            input.fills.insert(array.clone(), self.any_fill());
            return;
        }
        let [cell, other] = [(); 2].map(|()| cells[self.random.random_range(0..cells.len())]);
        let copies = other.ty == cell.ty && self.random.random();
        let value = if copies { other.value } else { cell.ty.of_real(self.corner(input) as f64) };
        input.cells.entry(array.clone()).or_default().push(Cell { value, ..cell });
    }

    /// Changes one gene. Where a gene's value was one side of a recent comparison, it moves to the other side.
    pub fn repair(&mut self, input: &Input, Exclusion { comparisons, cell, .. }: &Exclusion) -> Input {
        let mut repaired = input.clone();
        let recent = &comparisons[..comparisons.len().min(1 << self.random.random_range(0..5))];
        let sides = || recent.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        if let Some((_, function)) =
            sides().find(|side| pointer::region(side.1) == pointer::FUNCTIONS && side.0 != side.1)
        {
            let unset = self.pointers.iter().filter(|leaf| !input.scalars.contains_key(&leaf.path));
            repaired.scalars.extend(unset.choose(&mut self.random).map(|leaf| (leaf.path.clone(), function)));
            return repaired;
        }
        if let Some((array, cell)) = cell.as_ref().filter(|_| self.random.random_ratio(3, 4))
            && let Some((_, wanted)) = sides().find(|side| side.0 == cell.value)
        {
            self.repair_array(array, Cell { value: cell.ty.wrap(wanted), ..*cell }, &mut repaired);
            return repaired;
        }
        let matches = self.genes.iter().flat_map(|&gene| {
            let ty = if let Gene::Scalar(leaf) = gene { leaf.ty } else { Type::I64 };
            let own = ty.of_real(Self::get(gene, input));
            sides().filter(move |side| side.0 == own).map(move |side| (gene, ty.real(ty.wrap(side.1))))
        });
        match matches.choose(&mut self.random).filter(|_| self.random.random_ratio(3, 4)) {
            Some((gene, number)) => {
                let nudge = [0.0, 0.0, 1.0, -1.0][self.random.random_range(0..4)];
                self.set(gene, number + nudge, &mut repaired);
            }
            None => self.change_anything(&mut repaired),
        }
        repaired
    }

    /// An assumption about one cell usually holds for its neighbours too, in the other threads.
    fn repair_array(&mut self, array: &Array, wanted: Cell, input: &mut Input) {
        let number = wanted.ty.real(wanted.value) as i64;
        let is_position = wanted.offset / wanted.ty.bytes() as i64 == number;
        let fill = match self.random.random_range(0..6) {
            0..3 if is_position => Fill::Iota,
            0 | 3 => Fill::Constant(number),
            1 | 4 => Fill::Random { seed: 0, low: 0, high: number.saturating_sub(1) },
            2 => Fill::Constant(number.saturating_add(1)),
            _ => return input.cells.entry(array.clone()).or_default().push(wanted),
        };
        input.cells.remove(array);
        input.fills.insert(array.clone(), fill);
    }

    fn change_anything(&mut self, input: &mut Input) {
        match self.genes.choose(&mut self.random).copied().filter(|_| self.random.random_ratio(7, 8)) {
            Some(gene) => {
                let number = self.corner(input) as f64;
                self.set(gene, number, input);
            }
            None => {
                if let Some(array) = self.arrays.choose(&mut self.random).cloned() {
                    input.cells.remove(&array);
                    input.fills.insert(array, self.any_fill());
                }
            }
        }
    }
}
