//! One proof for the instances of a template whose protocols are equal.
//!
//! A verdict of the prover depends on the protocol alone. So does the replay of a `true` alarm, which hangs on nothing
//! that a protocol leaves out. A `confirmed` one does, so each instance must then be replayed.

use super::allowance::Allowance;
use super::experience::Experience;
use super::{Checked, Proofs, protocols, safe_if, work_to_infer};
use crate::replay::retarget;
use crate::workers::{Pulse, catch_panic};
use crate::{Gap, GapKind, KernelReport, Options, Verdict, contract};
use jaminan::{Program, Span};
use protocol::Protocol;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Equal for equal instances.
type Key = [u8; 32];

struct Instance {
    /// Among the program's kernels.
    position: usize,
    /// Those of its protocols, which name launch sites and so may differ among equals.
    assumptions: Vec<String>,
}

/// An instance that has been inferred.
struct Candidate {
    key: Key,
    instance: Instance,
    protocols: Vec<Protocol>,
}

/// The first of some equal instances, which stands for the others.
struct Model {
    instance: Instance,
    report: KernelReport,
    /// Kept only if the others need replays of their own.
    proofs: Option<Proofs>,
    /// The protocols that are compared are then not the one that was proved.
    ignores_sites: bool,
    work: u64,
}

/// Reports by the kernel's position. Whatever is left out, by a failure too, is still to be checked alone.
pub(crate) fn check_equal_instances(
    program: &Program,
    options: &Options,
    pulse: Pulse,
) -> BTreeMap<usize, KernelReport> {
    let templates = templates(program).into_par_iter();
    templates.flat_map(|positions| check_template(program, &positions, options, pulse)).collect()
}

/// Instances tend to be hard alike. They are checked in waves of fixed sizes, so that what the earlier ones cost limits
/// the later ones in the same way on every run.
fn check_template(
    program: &Program,
    positions: &[usize],
    options: &Options,
    pulse: Pulse,
) -> Vec<(usize, KernelReport)> {
    let (mut reports, mut experience, mut waiting) = (Vec::new(), Experience::default(), positions);
    let mut models: BTreeMap<Key, Model> = BTreeMap::new();
    while waiting.first().is_some_and(|&next| !experience.is_spent(Allowance::of(program, &program.kernels[next]))) {
        let size = (positions.len() - waiting.len()).clamp(1, experience.widest_wave());
        let (wave, rest) = waiting.split_at(size.min(waiting.len()));
        let infer = |&position: &usize| {
            pulse();
            catch_panic(|| Candidate::new(program, position, options)).ok()?
        };
        let (mut new, mut equal) = (Vec::<Candidate>::new(), Vec::new());
        for candidate in wave.par_iter().filter_map(infer).collect::<Vec<_>>() {
            if models.contains_key(&candidate.key) || new.iter().any(|other| other.key == candidate.key) {
                experience.work += candidate.protocols.iter().map(work_to_infer).sum::<u64>();
                equal.push((candidate.key, candidate.instance));
            } else {
                new.push(candidate);
            }
        }
        let prove = |candidate: Candidate| {
            pulse();
            Some((candidate.key, catch_panic(|| Model::new(program, candidate, options, &experience)).ok()??))
        };
        for (key, model) in new.into_par_iter().filter_map(prove).collect::<Vec<_>>() {
            experience.work += model.work;
            experience.add(&model.report);
            models.insert(key, model);
        }
        let copy = |(key, instance): &(Key, Instance)| {
            pulse();
            let model = models.get(key).filter(|model| !model.ignores_sites)?;
            Some((instance.position, catch_panic(|| model.report_of(program, instance, options)).ok()?))
        };
        reports.par_extend(equal.par_iter().filter_map(copy));
        waiting = rest;
    }
    reports.extend(models.into_values().map(|model| (model.instance.position, model.report)));
    reports.extend(waiting.iter().map(|&position| unchecked(program, position, options)));
    reports
}

fn unchecked(program: &Program, position: usize, options: &Options) -> (usize, KernelReport) {
    let mut report = KernelReport::of_kernel(program, &program.kernels[position]);
    let cause = "this instance was not checked, since the budget was spent on others of its template";
    let remedy = "check it alone, with --kernel and its full name".to_owned();
    report.gaps.push(Gap { remedy, ..Gap::at(report.location.clone(), GapKind::Limit, cause.to_owned()) });
    report.settle(&options.checks);
    (position, report)
}

/// The positions of the instances of each template that has several.
fn templates(program: &Program) -> Vec<Vec<usize>> {
    let mut templates: BTreeMap<Span, Vec<usize>> = BTreeMap::new();
    for (position, kernel) in program.kernels.iter().enumerate().filter(|(_, kernel)| kernel.body.is_ok()) {
        templates.entry(kernel.span).or_default().extend(kernel.instance.as_ref().map(|_| position));
    }
    templates.into_values().filter(|all| all.len() > 1).collect()
}

impl Candidate {
    /// The key is from the text of the protocols, but for the name and the words of the assumptions, and the contracts.
    fn new(program: &Program, position: usize, options: &Options) -> Option<Candidate> {
        let kernel = &program.kernels[position];
        let mut protocols = protocols(program, kernel, options).ok()?;
        let contracts = contract::of_kernel(program, kernel, options).ok()?;
        let take_words = |protocol: &mut Protocol| {
            let blanks = vec![String::new(); protocol.assumptions.len()];
            (std::mem::take(&mut protocol.name), std::mem::replace(&mut protocol.assumptions, blanks))
        };
        let words: Vec<(String, Vec<String>)> = protocols.iter_mut().map(take_words).collect();
        let key = blake3::hash(format!("{}{contracts:?}", protocol::write_protocols(&protocols)).as_bytes()).into();
        for (protocol, (name, assumptions)) in protocols.iter_mut().zip(words) {
            (protocol.name, protocol.assumptions) = (name, assumptions);
        }
        let assumptions = protocols.iter().flat_map(|protocol| protocol.assumptions.clone()).collect();
        Some(Candidate { key, instance: Instance { position, assumptions }, protocols })
    }
}

impl Model {
    fn new(program: &Program, candidate: Candidate, options: &Options, experience: &Experience) -> Option<Model> {
        let Candidate { instance, protocols, .. } = candidate;
        let kernel = &program.kernels[instance.position];
        let infer_preconditions = options.infer_preconditions && experience.allows_search();
        let options = Options { infer_preconditions, ..options.clone() };
        let options = &options.for_kernel(program, kernel);
        let allowance = Allowance { is_past_proof: experience.undecided > 0, ..Allowance::of(program, kernel) };
        let proofs = Proofs::new(program, kernel, protocols, options, allowance).ok()?;
        let proofs = Proofs { precedents: experience.preconditions.clone(), ..proofs };
        let report = proofs.report(program, kernel, options);
        let needs_replay = report.alarms.iter().any(|alarm| alarm.certainty == Verdict::Confirmed);
        let (work, ignores_sites) = (proofs.launches.iter().map(Checked::work).sum(), proofs.ignores_sites);
        Some(Model { instance, report, proofs: needs_replay.then_some(proofs), ignores_sites, work })
    }

    fn report_of(&self, program: &Program, equal: &Instance, options: &Options) -> KernelReport {
        let [first, kernel] = [&self.instance, equal].map(|instance| &program.kernels[instance.position]);
        let options = &options.for_kernel(program, first);
        let report = match &self.proofs {
            Some(proofs) => {
                let options = Options { infer_preconditions: false, ..Options::clone(options) };
                safe_if::carry_over(&self.report, proofs.report(program, kernel, &options))
            }
            None => {
                let mut report = self.report.clone();
                for command in report.alarms.iter_mut().flat_map(|alarm| &mut alarm.repeat) {
                    *command = retarget(command, first, kernel, options);
                }
                report
            }
        };
        let assumptions = reworded(&report.assumptions, &self.instance, equal);
        KernelReport { instance: kernel.instance.clone(), assumptions, timings: None, ..report }
    }
}

fn reworded(sentences: &[String], from: &Instance, to: &Instance) -> Vec<String> {
    let mut reworded: Vec<String> = Vec::new();
    for sentence in sentences {
        let pairs = from.assumptions.iter().zip(&to.assumptions);
        let counterparts = pairs.filter(|(old, _)| *old == sentence).map(|(_, new)| new);
        for new in counterparts.chain((!from.assumptions.contains(sentence)).then_some(sentence)) {
            reworded.extend((!reworded.contains(new)).then(|| new.clone()));
        }
    }
    reworded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_protocols_are_grouped() {
        let source =
            "template <int Unused, int Step> __global__ void k(int *a) { a[threadIdx.x / Step] = threadIdx.x; }
            void host(int *a) {
                k<1, 1><<<1, 8>>>(a);
                k<1, 2><<<1, 8>>>(a);
                k<2, 1><<<1, 8>>>(a);
                k<3, 1><<<1, 9>>>(a);
                k<2, 2><<<1, 8>>>(a);
            }";
        let mut program = frontend::parse_source("k.cu", source, &Default::default()).unwrap();
        protocol::find_launches(&mut program);
        let key = |position| Candidate::new(&program, position, &Options::default()).unwrap().key;
        let keys: Vec<Key> = (0..5).map(key).collect();
        let firsts: Vec<usize> = keys.iter().filter_map(|key| keys.iter().position(|other| other == key)).collect();
        assert_eq!(firsts, [0, 1, 0, 3, 1]);
    }
}
