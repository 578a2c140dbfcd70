//! The launches and options that a batch of kernels is checked under.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;
use verifier::{Check, Condition, Level, Size};

/// The most launches that a contract allows, so that all can be run.
const MAX_LAUNCHES: usize = 40;
const MAX_BLOCKS: u32 = 4;
const TIMEOUT: Duration = Duration::from_secs(3);

/// The pointer parameters, of which kernels write all but the last.
pub(super) const POINTERS: [&str; 4] = ["out", "aux", "res", "in"];

/// Where the ranges of a contract are stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stated {
    Options,
    Requires,
    /// By the tests before a launch in host code, whose allocations give the sizes too.
    Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Launch {
    pub block: [u32; 3],
    pub grid: [u32; 3],
    pub n: u32,
    pub m: u32,
}

/// The values of one axis or parameter.
#[derive(Clone, Debug)]
struct Values {
    range: RangeInclusive<u32>,
    step: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Contract {
    block: [Values; 2],
    grid: [Values; 2],
    n: Values,
    m: Values,
    /// The verifier is not told the largest grid, so the launches are only some of those that it allows.
    pub open_grid: bool,
    stated: Stated,
    /// Kernels may use CUDA's libraries, which take long to parse.
    pub has_libraries: bool,
    pub level: Level,
    pub warp_sync: Option<u32>,
}

impl Values {
    fn of(range: RangeInclusive<u32>) -> Values {
        Values { range, step: 1 }
    }

    fn among(random: &mut Pcg64, ranges: &[RangeInclusive<u32>]) -> Values {
        Values::of(ranges.choose(random).expect("a range").clone())
    }

    fn all(&self) -> impl Iterator<Item = u32> {
        self.range.clone().step_by(self.step as usize)
    }

    fn max(&self) -> u32 {
        *self.range.end()
    }

    fn only(&self) -> Option<u32> {
        Some(self.max()).filter(|max| max == self.range.start())
    }

    fn condition(&self, name: &str) -> String {
        let multiple = if self.step > 1 { format!(" && {name} % {} == 0", self.step) } else { String::new() };
        format!("{name} >= {} && {name} <= {}{multiple}", self.range.start(), self.max())
    }
}

fn fixed_shape([x, y]: &[Values; 2]) -> Option<[u32; 3]> {
    Some([x.only()?, y.only()?, 1])
}

fn shapes([x, y]: &[Values; 2]) -> Vec<[u32; 3]> {
    x.all().flat_map(|x| y.all().map(move |y| [x, y, 1])).collect()
}

impl Contract {
    pub fn new(seed: u64) -> Contract {
        let mut random = Pcg64::seed_from_u64(!seed);
        loop {
            let contract = Contract::draw(&mut random);
            // A whole warp costs as much as several small blocks.
            if contract.launches().len() * (contract.capacity() as usize).div_ceil(16) <= MAX_LAUNCHES {
                return contract;
            }
        }
    }

    /// With no libraries and no launch site.
    pub fn plain(self) -> Contract {
        let stated = if self.stated == Stated::Site { Stated::Options } else { self.stated };
        Contract { stated, has_libraries: false, ..self }
    }

    fn draw(random: &mut Pcg64) -> Contract {
        let one = || Values::of(1..=1);
        let block = match random.random_range(0..20) {
            0..8 => [Values::among(random, &[2..=2, 3..=3, 4..=4, 5..=5, 7..=7, 8..=8, 8..=8]), one()],
            8..12 => [Values::among(random, &[1..=4, 2..=5, 6..=8, 1..=8]), one()],
            12..15 => {
                [Values::among(random, &[2..=2, 4..=4, 3..=3, 2..=3]), Values::among(random, &[2..=2, 3..=3, 1..=2])]
            }
            _ => [Values { step: 32, ..Values::among(random, &[32..=32, 64..=64, 64..=64, 32..=64]) }, one()],
        };
        let grid = match random.random_range(0..8) {
            0 => [Values::among(random, &[2..=2, 1..=2]), Values::among(random, &[2..=2, 1..=2])],
            _ => [Values::among(random, &[1..=1, 1..=1, 2..=2, 2..=2, 3..=3, 1..=3]), one()],
        };
        let lock_step = if block[0].step == 32 { 32 } else { 4 };
        Contract {
            open_grid: grid[0].only().is_none() && grid[1].max() == 1 && random.random_bool(0.5),
            block,
            grid,
            n: Values::among(random, &[0..=4, 0..=4, 0..=4, 0..=2, 3..=4, 0..=0, 3..=3, 4..=4]),
            m: Values::among(random, &[1..=4, 1..=4, 1..=2, 3..=4, 1..=1, 2..=2, 4..=4]),
            stated: *[Stated::Requires, Stated::Site].get(random.random_range(0..4)).unwrap_or(&Stated::Options),
            has_libraries: random.random_bool(0.1),
            level: *[Level::Block, Level::Grid].get(random.random_range(0..12)).unwrap_or(&Level::All),
            warp_sync: random.random_bool(0.15).then_some(lock_step),
        }
    }

    /// From the smallest to the largest.
    pub fn launches(&self) -> Vec<Launch> {
        let mut launches = Vec::new();
        for block in shapes(&self.block) {
            for grid in shapes(&self.grid) {
                launches.extend(self.n.all().flat_map(|n| self.m.all().map(move |m| Launch { block, grid, n, m })));
            }
        }
        launches
    }

    /// A power of two that no block exceeds.
    fn capacity(&self) -> u32 {
        (self.block[0].max() * self.block[1].max()).next_power_of_two().max(8)
    }

    /// The words of each shared array, and of each block's slice of `out`.
    pub fn size(&self) -> u32 {
        5 * self.capacity() + 16
    }

    /// The words behind each pointer parameter.
    pub fn words(&self) -> u32 {
        self.size() * MAX_BLOCKS
    }

    pub fn shared_bytes(&self) -> u64 {
        u64::from(self.size() + 4) * 4
    }

    pub fn macros(&self) -> [(&'static str, u32); 3] {
        let warp = self.warp_sync.unwrap_or(self.capacity().min(32));
        [("CAP", self.capacity()), ("SIZE", self.size()), ("WARP", warp)]
    }

    /// What the rules may ask about the launch.
    pub fn tags(&self) -> Vec<&'static str> {
        let mut tags = vec![
            if self.block[1].max() == 1 { "flat" } else { "plane" },
            if self.grid[1].max() == 1 { "row" } else { "sheet" },
        ];
        tags.extend((self.block[0].step == 32).then_some("wide"));
        tags.extend((self.grid[0].max() > 1).then_some("blocks"));
        tags.extend(self.warp_sync.map(|_| "lockstep"));
        tags.extend(self.has_libraries.then_some("libraries"));
        tags
    }

    /// Each open shape names both its axes, so it is the same for kernels that mention only one.
    fn ranges(&self) -> Vec<String> {
        let mut ranges = Vec::new();
        if fixed_shape(&self.block).is_none() {
            ranges.extend([self.block[0].condition("blockDim.x"), self.block[1].condition("blockDim.y")]);
        }
        if fixed_shape(&self.grid).is_none() {
            let x = if self.open_grid { "gridDim.x >= 1".into() } else { self.grid[0].condition("gridDim.x") };
            ranges.extend([x, self.grid[1].condition("gridDim.y")]);
        }
        let open = self.parameters().into_iter().filter(|(_, values)| values.only().is_none());
        ranges.extend(open.map(|(name, values)| values.condition(name)));
        ranges
    }

    fn parameters(&self) -> [(&'static str, &Values); 2] {
        [("n", &self.n), ("m", &self.m)]
    }

    fn settings(&self) -> Vec<String> {
        self.parameters().iter().filter_map(|(name, values)| Some(format!("{name}={}", values.only()?))).collect()
    }

    /// What the options say; with a site, that is only how to check.
    fn given(&self) -> Given {
        if self.stated == Stated::Site {
            return Given::default();
        }
        Given {
            shapes: [&self.block, &self.grid].map(fixed_shape),
            settings: self.settings(),
            assumptions: if self.stated == Stated::Options { self.ranges() } else { Vec::new() },
            sizes: POINTERS.map(|name| format!("{name}={}", self.words())).into(),
            shared_bytes: Some(self.shared_bytes()),
        }
    }

    /// The line that each kernel starts with.
    pub fn requires(&self) -> String {
        let ranges = if self.stated == Stated::Requires { self.ranges() } else { Vec::new() };
        ranges.iter().map(|range| format!("__requires({range}); ")).collect()
    }

    /// The host function that launches the kernel, if that is how the contract is stated.
    pub fn site(&self, kernel: &str) -> Option<String> {
        let axes = [("bx", &self.block[0]), ("by", &self.block[1]), ("gx", &self.grid[0]), ("gy", &self.grid[1])];
        let range = |(name, values): (&str, &Values)| match name {
            "gx" if self.open_grid => "gx >= 1".to_owned(),
            _ => values.condition(name),
        };
        let ranges: Vec<String> = axes.into_iter().chain(self.parameters()).map(range).collect();
        let allocations = POINTERS.map(|name| format!("cudaMalloc(&{name}, {} * sizeof *{name});", self.words()));
        let (ranges, allocations, bytes) = (ranges.join(" && "), allocations.join(" "), self.shared_bytes());
        (self.stated == Stated::Site).then(|| {
            format!(
                "void launch_{kernel}(int bx, int by, int gx, int gy, int n, unsigned m) {{\n  \
                 if (!({ranges})) return;\n  unsigned *out, *aux, *res; int *in;\n  {allocations}\n  \
                 {kernel}<<<dim3(gx, gy), dim3(bx, by), {bytes}>>>(out, aux, res, in, n, m);\n}}\n"
            )
        })
    }

    /// Preconditions and fixes are left out, since they are proved by the same check as any kernel.
    pub fn options(&self) -> verifier::Options {
        let Given { shapes: [block_dim, grid_dim], settings, assumptions, sizes, shared_bytes } = self.given();
        verifier::Options {
            block_dim,
            grid_dim,
            params: parsed(&settings, Condition::parse_setting),
            assumptions: parsed(&assumptions, Condition::parse),
            sizes: parsed(&sizes, Size::parse),
            shared_bytes,
            level: self.level,
            warp_sync: self.warp_sync,
            checks: vec![Check::Race, Check::Divergence, Check::Bounds],
            infer_preconditions: false,
            propose_fixes: false,
            jobs: 1,
            timeout: TIMEOUT,
            ..verifier::Options::default()
        }
    }
}

#[derive(Default)]
struct Given {
    /// Of the block and the grid.
    shapes: [Option<[u32; 3]>; 2],
    settings: Vec<String>,
    assumptions: Vec<String>,
    sizes: Vec<String>,
    shared_bytes: Option<u64>,
}

fn parsed<T>(texts: &[String], parse: fn(&str) -> Result<T, verifier::SyntaxError>) -> Vec<T> {
    texts.iter().map(|text| parse(text).expect("a contract is well formed")).collect()
}

/// As options of `faial-rs check`.
impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let given = self.given();
        write!(f, "--level {}", self.level)?;
        for (option, shape) in std::iter::zip(["block-dim", "grid-dim"], given.shapes) {
            shape.map_or(Ok(()), |[x, y, _]| write!(f, " --{option} {x},{y}"))?;
        }
        given.settings.iter().try_for_each(|setting| write!(f, " -p {setting}"))?;
        given.assumptions.iter().try_for_each(|assumption| write!(f, " --assume '{assumption}'"))?;
        given.sizes.iter().try_for_each(|size| write!(f, " --size {size}"))?;
        given.shared_bytes.map_or(Ok(()), |bytes| write!(f, " --shared-bytes {bytes}"))?;
        self.warp_sync.map_or(Ok(()), |size| write!(f, " --warp-sync {size}"))
    }
}
