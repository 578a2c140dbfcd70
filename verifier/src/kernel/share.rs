//! One proof for the instances of a template whose protocols are equal.
//!
//! A verdict of the prover depends on the protocol alone. So does the replay of a `true` alarm, which hangs on nothing
//! that a protocol leaves out. A `confirmed` one does, so each instance must then be replayed.

use super::{Proofs, protocols};
use crate::replay::retarget;
use crate::workers::{Pulse, catch_panic};
use crate::{KernelReport, Options, Verdict};
use jaminan::{Program, Span};
use rayon::prelude::*;
use std::collections::BTreeMap;

struct Instance {
    /// Among the program's kernels.
    position: usize,
    /// Those of its protocols, which name launch sites and so may differ among equals.
    assumptions: Vec<String>,
}

/// Reports by the kernel's position. Whatever is left out, by a failure too, is still to be checked alone.
pub(crate) fn check_equal_instances(
    program: &Program,
    options: &Options,
    pulse: Pulse,
) -> BTreeMap<usize, KernelReport> {
    let check = |group: Vec<Instance>| {
        pulse();
        catch_panic(|| check_group(program, &group, options, pulse)).unwrap_or_default()
    };
    groups(program, options, pulse).into_par_iter().flat_map(check).collect()
}

/// Each has several instances, in source order.
fn groups(program: &Program, options: &Options, pulse: Pulse) -> Vec<Vec<Instance>> {
    let mut templates: BTreeMap<Span, Vec<usize>> = BTreeMap::new();
    for (position, kernel) in program.kernels.iter().enumerate().filter(|(_, kernel)| kernel.body.is_ok()) {
        templates.entry(kernel.span).or_default().extend(kernel.instance.as_ref().map(|_| position));
    }
    let groups_of = |positions: Vec<usize>| {
        let keyed = positions.into_par_iter().filter_map(|position| {
            pulse();
            catch_panic(|| with_key(program, position, options)).ok()?
        });
        let mut groups: BTreeMap<String, Vec<Instance>> = BTreeMap::new();
        for (key, instance) in keyed.collect::<Vec<_>>() {
            groups.entry(key).or_default().push(instance);
        }
        groups.into_values().filter(|group| group.len() > 1).collect::<Vec<_>>()
    };
    templates.into_par_iter().map(|(_, positions)| positions).filter(|all| all.len() > 1).flat_map(groups_of).collect()
}

/// The key is the text of the protocols, but for the name and the words of the assumptions.
fn with_key(program: &Program, position: usize, options: &Options) -> Option<(String, Instance)> {
    let (mut protocols, mut assumptions) = (protocols(program, &program.kernels[position], options).ok()?, Vec::new());
    for protocol in &mut protocols {
        protocol.name.clear();
        assumptions.extend(protocol.assumptions.iter_mut().map(std::mem::take));
    }
    Some((protocol::write_protocols(&protocols), Instance { position, assumptions }))
}

fn check_group(program: &Program, group: &[Instance], options: &Options, pulse: Pulse) -> Vec<(usize, KernelReport)> {
    let first = &program.kernels[group[0].position];
    let Ok(proofs) = Proofs::new(program, first, options) else { return Vec::new() };
    let model = proofs.report(program, first, options);
    let needs_replay = model.alarms.iter().any(|alarm| alarm.certainty == Verdict::Confirmed);
    // The protocols that were compared are then not the one that was proved.
    let others = if proofs.ignores_sites { &[] } else { &group[1..] };
    let report_of = |instance: &Instance| {
        pulse();
        let kernel = &program.kernels[instance.position];
        let mut report = if needs_replay { proofs.report(program, kernel, options) } else { model.clone() };
        for command in report.alarms.iter_mut().filter(|_| !needs_replay).flat_map(|alarm| &mut alarm.repeat) {
            *command = retarget(command, first, kernel, options);
        }
        let assumptions = reworded(&report.assumptions, &group[0], instance);
        (instance.position, KernelReport { instance: kernel.instance.clone(), assumptions, ..report })
    };
    let mut reports: Vec<_> = others.par_iter().map(report_of).collect();
    reports.push((group[0].position, model));
    reports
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
        let positions = |group: &Vec<Instance>| group.iter().map(|instance| instance.position).collect::<Vec<_>>();
        let mut found: Vec<_> = groups(&program, &Options::default(), &|| ()).iter().map(positions).collect();
        found.sort();
        assert_eq!(found, [[0, 2], [1, 4]]);
    }
}
