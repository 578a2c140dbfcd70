//! What every format says of an alarm or a kernel.

use crate::text::count;
use std::collections::BTreeSet;
use verifier::{Action, Alarm, Check, Code, Fix, FixKind, KernelReport, Level, Location, Thread, Verdict, Witness};

/// A long way to a launch brings a hundred, which would bury the kernel's own arguments.
const MAX_HOST_VALUES: usize = 6;

pub fn title(alarm: &Alarm) -> String {
    let defect = match (alarm.code, alarm.witness.element.as_ref().or(alarm.array.as_ref())) {
        (Code::Race, Some(element)) if alarm.level == Level::Grid => format!("data race between blocks on `{element}`"),
        (Code::Race, Some(element)) => format!("data race on `{element}`"),
        (Code::Race, None) => "data race".into(),
        (Code::MissingAcquire, element) => {
            format!("hand-off of `{}` with no acquire", element.map_or("memory", String::as_str))
        }
        (Code::OutOfBounds, element) => {
            format!("out-of-bounds access to `{}`", element.map_or("memory", String::as_str))
        }
        (Code::Misaligned, element) => format!("misaligned access to `{}`", element.map_or("memory", String::as_str)),
        (Code::IndexOverflow, _) => "overflow of a 32-bit index".into(),
        (Code::LaunchLimit, _) => "launch beyond CUDA's limits".into(),
        (Code::RedundantBarrier, _) => "redundant barrier".into(),
        (Code::BarrierDivergence, _) => "barrier divergence".into(),
        (Code::SplitBarrier, _) => "barrier split between warps".into(),
        (Code::WarpDivergence, _) => "warp divergence".into(),
    };
    format!("{} {defect}", alarm.certainty)
}

/// Leaves out the last axes where the launch has only one thread or block on them.
pub fn coordinates(index: [u32; 3], dims: [u32; 3]) -> String {
    match (index, dims) {
        ([x, 0, 0], [_, 1, 1]) => x.to_string(),
        ([x, y, 0], [_, _, 1]) => format!("({x}, {y})"),
        ([x, y, z], _) => format!("({x}, {y}, {z})"),
    }
}

pub fn thread_name(witness: &Witness, block: [u32; 3], thread: [u32; 3]) -> String {
    let mut name = format!("thread {}", coordinates(thread, witness.block_dim));
    if witness.grid_dim != [1; 3] {
        name += &format!(" of block {}", coordinates(block, witness.grid_dim));
    }
    name
}

/// One for each thread of the witness, or else one for its launch.
pub fn deeds(alarm: &Alarm) -> Vec<String> {
    let mut deeds: Vec<String> = alarm.witness.threads.iter().map(|thread| deed(&alarm.witness, thread)).collect();
    deeds.extend(deeds.is_empty().then(|| "this launch fails".to_owned()));
    deeds
}

pub fn deed(witness: &Witness, thread: &Thread) -> String {
    let mut deed = thread_name(witness, thread.block_idx, thread.thread_idx);
    let element = witness.element.as_deref().unwrap_or("this");
    deed += &match (thread.action, &thread.value) {
        (Action::Reads, _) => format!(" reads {element}"),
        (Action::Writes, Some(value)) => format!(" writes {value} to {element}"),
        (Action::Writes, None) => format!(" writes {element}"),
        (Action::ReadsAtomically, _) => format!(" reads {element} atomically"),
        (Action::UpdatesAtomically, _) => format!(" updates {element} atomically"),
        (Action::Accesses, _) => format!(" moves a vector at {element}"),
        (Action::WaitsAt, _) => " waits here".into(),
        (Action::GoesOnTo, _) => " goes on without it".into(),
    };
    for iteration in &thread.iterations {
        deed += &format!(", in iteration {} of the loop on line {}", iteration.number, iteration.line);
    }
    deed
}

pub fn launch(witness: &Witness) -> String {
    let shape = |name: &str, [x, y, z]: [u32; 3]| format!("{name} = ({x}, {y}, {z})");
    let on_the_host = witness.params.iter().filter(|param| param.is_on_the_host()).count();
    let rest = (on_the_host > MAX_HOST_VALUES).then(|| format!("and {on_the_host} values on the host (in the JSON)"));
    let shown = witness.params.iter().filter(|param| rest.is_none() || !param.is_on_the_host());
    let mut parts = vec![shape("blockDim", witness.block_dim), shape("gridDim", witness.grid_dim)];
    parts.extend(shown.map(|param| format!("{} = {}", param.name, param.value)));
    parts.extend(rest);
    parts.join(", ")
}

pub fn certainty(alarm: &Alarm) -> String {
    let meaning = match alarm.certainty {
        Verdict::True if alarm.code == Code::RedundantBarrier => return "the kernel is proved without it".into(),
        Verdict::True if alarm.replayed => "it happens whatever memory holds, and was replayed on the CPU",
        Verdict::True => "it happens whatever memory holds",
        Verdict::Confirmed => "it happens for some contents of memory, and was replayed on the CPU",
        Verdict::Potential | Verdict::Unknown | Verdict::Proved => "it could be neither excluded nor reproduced",
    };
    format!("{meaning} ({})", alarm.approximation)
}

/// What it does and achieves, then its caveats.
pub fn fix(fix: &Fix) -> impl Iterator<Item = String> {
    let outcome = if fix.proves_kernel {
        "the kernel is then proved"
    } else {
        "this alarm is then gone, but the kernel is not yet proved"
    };
    let applies = if fix.kind == FixKind::Barrier && fix.unchecked.is_empty() { " (--fix applies it)" } else { "" };
    let caveat = |name| format!("`{name}` may call the same function, and could not be checked");
    [format!("{}; {outcome}{applies}", fix.summary)].into_iter().chain(fix.unchecked.iter().map(caveat))
}

/// How many arrays the check of bounds covers, and which it leaves out, if it leaves out any.
pub fn unsized_arrays(kernel: &KernelReport) -> Option<[String; 2]> {
    let (sized, open) = (kernel.sized_arrays.len(), kernel.unsized_arrays.len());
    let &verdict = kernel.verdicts.get(&Check::Bounds).filter(|_| open > 0)?;
    let describe = |name: &String| match kernel.needs.get(name) {
        Some(count) if count == "1" => format!("{name}: 1 element"),
        Some(count) => format!("{name}: {count} elements"),
        None => name.clone(),
    };
    let done = if verdict == Verdict::Proved { "proved" } else { "checked" };
    let names: Vec<String> = kernel.unsized_arrays.iter().map(describe).collect();
    let arrays = count(sized + open, "array");
    Some([format!("{done} for {sized} of {arrays}; the others have no known size"), names.join("; ")])
}

/// What a potential alarm hangs on, with the like reads of one line said once.
pub fn doubts(alarm: &Alarm) -> Vec<String> {
    let mut said = BTreeSet::new();
    let all = alarm.hangs_on.iter().map(|doubt| format!("{} ({})", doubt.cause, line_of(&doubt.location)));
    all.filter(|doubt| said.insert(doubt.clone())).collect()
}

pub fn line_of(location: &Location) -> String {
    if location.line == 0 { location.path.clone() } else { format!("{}:{}", location.path, location.line) }
}

pub fn guess_remedy(kernel: &KernelReport) -> String {
    let title = kernel.title();
    format!(
        "no input instantiates the template, so its arguments are guesses; name real ones, as in --instantiate '{title}'"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use verifier::ParamValue;

    fn launch_with(host_values: usize) -> String {
        let names = (0..host_values).map(|primes| format!("rows on the host{}", "'".repeat(primes)));
        let params = names.chain(["n".to_owned()]).map(|name| ParamValue { name, value: "2".into() }).collect();
        launch(&Witness { block_dim: [8, 1, 1], grid_dim: [1; 3], params, ..Witness::default() })
    }

    #[test]
    fn reads_of_one_array_on_one_line_are_one_doubt() {
        let at = |(line, column)| Location { path: "k.cu".into(), line, column, length: 1 };
        let mut alarm = Alarm::new(Code::Race, Verdict::Potential, Vec::new(), Witness::default());
        let read = |place| verifier::Cause { location: at(place), cause: "a read".into() };
        alarm.hangs_on = [(3, 1), (3, 9), (4, 1)].map(read).into();
        assert_eq!(doubts(&alarm), ["a read (k.cu:3)", "a read (k.cu:4)"]);
    }

    #[test]
    fn many_values_of_the_host_are_only_counted() {
        let shape = "blockDim = (8, 1, 1), gridDim = (1, 1, 1)";
        assert_eq!(launch_with(2), format!("{shape}, rows on the host = 2, rows on the host' = 2, n = 2"));
        assert_eq!(launch_with(7), format!("{shape}, n = 2, and 7 values on the host (in the JSON)"));
    }
}
