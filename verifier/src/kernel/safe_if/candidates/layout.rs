//! What the layout of an array asks for: that each axis of an offset fits inside one step of the next.

use super::Source;
use super::axes::{Axes, Axis};
use super::ceiling::{Ceilings, unknown_part};
use crate::kernel::safe_if::clause::Tier;
use jaminan::{Op, Space};
use protocol::phases::{Event, What};
use protocol::poly::Poly;
use protocol::{ArrayId, Claim, ClaimKind, Substitution, Term};
use std::collections::{BTreeMap, BTreeSet};

/// How many of an array's writes are compared, and how many of the distances between them count.
const MAX_WRITES: usize = 128;
const MAX_STEPS: usize = 3;
/// How many choices in an offset are taken both ways.
const MAX_CHOICES: usize = 2;

/// What the writes to one array add to their offsets.
#[derive(Default)]
struct Constants {
    /// By stride and the variable part of its digit.
    of_digits: BTreeMap<(Poly, Poly), BTreeSet<i128>>,
    bases: BTreeSet<Poly>,
}

/// One access, and what holds there.
struct Site<'a> {
    ceilings: Ceilings,
    constants: &'a Constants,
    tier: Tier,
}

impl Site<'_> {
    /// The least distances between what the array's writes add to a digit.
    fn steps(&self, stride: Poly, digit: &Poly) -> Vec<i128> {
        let constants = self.constants.of_digits.get(&(stride, digit.without_constant())).into_iter().flatten();
        let steps: BTreeSet<i128> = constants.clone().zip(constants.skip(1)).map(|(a, b)| b - a).collect();
        steps.into_iter().take(MAX_STEPS).collect()
    }
}

impl Source<'_> {
    /// That different threads get different cells.
    ///
    /// Reads of shared memory have no say. They are meant to meet other threads' writes, and a clause that parted them
    /// would hide a missing barrier.
    pub(super) fn keep_apart(&mut self, events: &[&Event]) {
        let mut cases = Vec::new();
        for (event, access) in events.iter().filter_map(|&event| Some((event, event.access()?))) {
            if access.kind.writes() || self.protocol.array(access.array).space != Space::Shared {
                cases.extend(self.cases(event, access.offset).into_iter().map(|case| (access, case)));
            }
        }
        let mut constants: BTreeMap<ArrayId, Constants> = BTreeMap::new();
        let all: Vec<Axes> = cases.iter().map(|(_, (offset, _))| Axes::of(&mut self.algebra, *offset)).collect();
        for ((access, (_, ceilings)), axes) in cases.into_iter().zip(&all) {
            let constants = constants.entry(access.array).or_insert_with(|| self.constants(access.array));
            let tier = if access.kind.writes() { Tier::Layout } else { Tier::Variant };
            let mut site = Site { ceilings, constants, tier };
            let width = self.algebra.poly(access.bytes);
            let unrolled = axes.clone().with_unrolled(&mut self.algebra, &site.constants.bases);
            self.nest(&mut site, unrolled, &width);
            self.keep_from_wrapping(&mut site, axes);
            for distance in all.iter().map(|other| &other.base - &axes.base).filter(|distance| distance.sign() > 0) {
                let whole = axes.digits().fold(Poly::default(), |sum, (stride, digit)| &sum + &(&stride * digit));
                for (inner, tier) in [(&axes.unit, Tier::Habit), (&whole, Tier::Variant)] {
                    let slacks = self.slacks(&mut site.ceilings, inner, &width, &distance);
                    self.require(&slacks, tier);
                }
            }
            // A halo or a sentinel in a fixed cell is meant to lie past the threads' own cells.
            for fixed in all.iter().filter(|other| other.strided.is_empty() && other.base == axes.base) {
                if access.kind.writes() && axes.unit.as_number().is_none() && fixed.unit.as_number().is_some() {
                    let slacks = self.slacks(&mut site.ceilings, &axes.unit, &width, &fixed.unit);
                    self.require(&slacks, Tier::Habit);
                }
            }
        }
    }

    /// The last digit of a flat index, as in `i / width % height` with no `i / width / height`, must not wrap.
    fn keep_from_wrapping(&mut self, site: &mut Site, axes: &Axes) {
        let atoms: BTreeSet<Term> = axes.digits().flat_map(|(_, digit)| digit.atoms()).collect();
        let parts = self.algebra.terms.subterms(atoms.iter().copied());
        for atom in atoms {
            let Some([flat, size]) = self.algebra.terms.as_op(atom, Op::Rem) else { continue };
            let is_carried = parts.iter().any(|&part| self.algebra.terms.as_op(part, Op::Div) == Some([flat, size]));
            if !is_carried && self.algebra.division(flat).is_some() {
                let (flat, size) = (self.algebra.poly(flat), self.algebra.poly(size));
                let slacks = self.slacks(&mut site.ceilings, &flat, &1.into(), &size);
                self.require(&slacks, site.tier.max(Tier::Habit));
            }
        }
    }

    /// That the event stays inside its array, or its local variable.
    pub(super) fn keep_inside(&mut self, event: &Event) {
        let (start, width, extent) = match &event.what {
            What::Access(access) => (access.offset, self.algebra.poly(access.bytes), self.extent(access.array)),
            What::Claim(claim) if matches!(claim.kind, ClaimKind::LocalRead | ClaimKind::LocalWrite) => {
                let step = self.algebra.poly(claim.value).content();
                (claim.value, step.into(), Some(i128::from(claim.shape.bytes()).into()))
            }
            What::Claim(Claim { kind: ClaimKind::Aligned(bytes), value, .. }) => {
                return self.keep_aligned(*value, *bytes);
            }
            What::Claim(_) | What::Sync(_) | What::Gap(_) => return,
        };
        let Some(extent) = extent else { return };
        for (start, ceilings) in self.cases(event, start) {
            self.keep_below(ceilings, start, &width, &extent);
        }
    }

    fn keep_below(&mut self, mut ceilings: Ceilings, start: Term, width: &Poly, extent: &Poly) {
        let offset = self.algebra.poly(start);
        let slacks: Vec<Poly> =
            ceilings.of(&mut self.algebra, &offset).iter().map(|most| &(extent - most) - width).collect();
        // For a tile, a limit on each axis says more to a reader than one on their sum.
        let is_tile =
            extent.as_number().is_some() && slacks.first().is_none_or(|slack| slack.without_constant().size() > 1);
        if is_tile {
            let unit = Axes::of(&mut self.algebra, start).unit;
            self.nest_constants(&mut ceilings, &unit, &[extent.constant()], Tier::Layout);
        }
        self.require(&slacks, if is_tile { Tier::Habit } else { Tier::Layout });
        let floors: Vec<Poly> = ceilings.of(&mut self.algebra, &-&offset).iter().map(|most| -most).collect();
        self.require(&floors, Tier::Layout);
    }

    /// That each stride and base of a vector's offset is a multiple of its alignment.
    fn keep_aligned(&mut self, offset: Term, bytes: u64) {
        let bytes = Poly::from(i128::from(bytes));
        for (monomial, coefficient) in self.algebra.poly(offset).parts() {
            let step = (&bytes + &Poly::of(monomial.clone(), coefficient)).content();
            for &factor in monomial {
                self.offer_multiple(&factor.into(), &(bytes.constant() / step).into());
            }
        }
    }

    /// The end of the array, in bytes.
    pub(super) fn extent(&mut self, array: ArrayId) -> Option<Poly> {
        let array = self.protocol.array(array);
        let declared = Some(i128::from(array.shape.bytes())).filter(|&bytes| bytes > 0).map(Poly::from);
        array.extent.map(|[_, end]| self.algebra.poly(end)).or(declared)
    }

    /// The offset for each outcome of the choices in it, with what holds then.
    fn cases(&mut self, event: &Event, offset: Term) -> Vec<(Term, Ceilings)> {
        let mut cases = vec![(offset, event.guard.conditions().to_vec())];
        for _ in 0..MAX_CHOICES {
            for (offset, guard) in std::mem::take(&mut cases) {
                let atoms = self.algebra.poly(offset);
                let terms = &mut self.algebra.terms;
                let Some([test, _, _]) = atoms.atoms().find_map(|atom| terms.as_op(atom, Op::Select)) else {
                    cases.push((offset, guard));
                    continue;
                };
                for (outcome, known) in [(Term::TRUE, test), (Term::FALSE, terms.not(test))] {
                    let mut chosen = Substitution::new([(test, outcome)]);
                    let guard = guard.iter().map(|&condition| chosen.apply(terms, condition)).chain([known]).collect();
                    cases.push((chosen.apply(terms, offset), guard));
                }
            }
        }
        cases.retain(|(_, guard)| !guard.contains(&Term::FALSE));
        let launch = self.protocol.launch;
        cases.into_iter().map(|(offset, guard)| (offset, Ceilings::new(&mut self.algebra, launch, &guard))).collect()
    }

    fn constants(&mut self, array: ArrayId) -> Constants {
        let writes = self.flow.accesses().filter(|(_, access)| access.array == array && access.kind.writes());
        let offsets: BTreeSet<Term> = writes.map(|(_, access)| access.offset).collect();
        let mut constants = Constants::default();
        for &offset in offsets.iter().take(MAX_WRITES) {
            let axes = Axes::of(&mut self.algebra, offset);
            constants.bases.insert(axes.base.clone());
            for (stride, digit) in axes.digits() {
                constants.of_digits.entry((stride, digit.without_constant())).or_default().insert(digit.constant());
            }
        }
        constants
    }

    fn nest(&mut self, site: &mut Site, mut axes: Axes, width: &Poly) {
        for (stride, digit) in axes.digits() {
            let steps = site.steps(stride, digit);
            self.nest_constants(&mut site.ceilings, digit, &steps, site.tier);
        }
        let is_ordered = axes.sort(&mut self.algebra);
        let chain = self.chain(site, &axes, width);
        if is_ordered {
            chain.iter().for_each(|slacks| self.require(slacks, site.tier));
        } else {
            axes.strided.reverse();
            let reversed = self.chain(site, &axes, width);
            let is_either = axes.strided.len() == 2 && self.require_either([&chain, &reversed], site.tier);
            chain.iter().for_each(|slacks| self.require(slacks, if is_either { Tier::Variant } else { site.tier }));
            reversed.iter().for_each(|slacks| self.require(slacks, Tier::Exact));
        }
        for &source in axes.strided.iter().flat_map(|axis| &axis.sources) {
            let inner = Axes::of(&mut self.algebra, source);
            if inner.strided.iter().any(|axis| axis.sources != [source]) {
                self.nest(site, inner, &1.into());
            }
        }
    }

    /// For each strided axis, the ways to say that those before it fit inside its step.
    fn chain(&mut self, site: &mut Site, axes: &Axes, width: &Poly) -> Vec<Vec<Poly>> {
        let (mut inner, mut previous, mut chain) = (axes.unit.clone(), None::<(Poly, Poly)>, Vec::new());
        for Axis { stride, digit, .. } in &axes.strided {
            // Two writes to the rows `2 * y` and `2 * y + 1` are one row apart.
            let (own, nearest) = (self.step_of(digit), site.steps(stride.clone(), digit).first().copied());
            let step = stride * &nearest.filter(|&step| step < own.content()).map_or(own, Poly::from);
            let mut slacks = self.slacks(&mut site.ceilings, &inner, width, &step);
            if let Some((whole, width)) = &previous {
                let short = self.slacks(&mut site.ceilings, whole, width, &step);
                let is_shorter = short.first().is_some_and(|a| slacks.first().is_none_or(|b| a.size() < b.size()));
                slacks = if is_shorter { [short, slacks] } else { [slacks, short] }.concat();
            }
            chain.push(slacks);
            inner = &inner + &(digit * stride);
            previous = Some((digit * stride, step));
        }
        chain
    }

    /// Two axes may nest in either order, as those of a matrix that may be transposed.
    fn require_either(&mut self, orders: [&[Vec<Poly>]; 2], tier: Tier) -> bool {
        let mut texts = [Vec::new(), Vec::new()];
        for (order, texts) in orders.into_iter().zip(&mut texts) {
            for slacks in order {
                match self.open(slacks).as_deref() {
                    Some([slack, ..]) => texts.push(self.algebra.inequality_text(slack)),
                    Some([]) | None => return false,
                }
            }
        }
        let [first, second] = texts.map(|texts| texts.join(" && "));
        self.offer(format!("(({first}) || ({second}))"), tier);
        true
    }

    /// The axes inside one digit: `16 * y + x` asks for `x < 16`. Each of the `steps` is a further stride.
    fn nest_constants(&mut self, ceilings: &mut Ceilings, digit: &Poly, steps: &[i128], tier: Tier) {
        let mut groups: BTreeMap<i128, Poly> = BTreeMap::new();
        for (monomial, coefficient) in unknown_part(&mut self.algebra, digit).parts() {
            if monomial.iter().all(|&atom| self.algebra.is_dimension(atom) || !self.algebra.is_uniform(atom)) {
                let group = groups.entry(coefficient.abs()).or_default();
                *group = &*group + &Poly::of(monomial.clone(), coefficient.abs());
            }
        }
        for (&scale, group) in &groups {
            let next = groups.range(scale + 1..).next();
            let is_nearer = |step: &&i128| **step > scale && next.is_none_or(|(next, _)| *step <= next);
            let mut limits: Vec<Poly> = steps.iter().filter(is_nearer).map(|&step| step.into()).collect();
            limits.extend(next.map(|(_, next)| self.step_of(next)));
            let own = self.step_of(group);
            for limit in limits {
                let slacks = self.slacks(ceilings, group, &own, &limit);
                self.require(&slacks, tier);
            }
        }
    }

    /// The constant and the dimensions that divide every change of the digit.
    fn step_of(&self, digit: &Poly) -> Poly {
        let variable = digit.without_constant();
        let dimensions = variable.common_factors().into_iter().filter(|&atom| self.algebra.is_dimension(atom));
        Poly::of(dimensions.collect(), variable.content())
    }

    /// What is left of `room` by all the cells of `width` that start at `inner`, for each bound of that.
    fn slacks(&mut self, ceilings: &mut Ceilings, inner: &Poly, width: &Poly, room: &Poly) -> Vec<Poly> {
        // A loop from `first` to `last` needs the room between them.
        let start = ceilings.of(&mut self.algebra, &-inner).into_iter().next().unwrap_or_default().without_constant();
        let room = &(room - width) - &start;
        ceilings.of(&mut self.algebra, inner).iter().map(|most| &room - most).collect()
    }
}
