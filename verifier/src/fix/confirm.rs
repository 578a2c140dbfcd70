//! Parses the edited source, checks it, and gives each kernel the fix that this bears out.

use super::change::Changes;
use super::patch::{digest, hunks};
use super::reach::{Reach, device_functions};
use super::sources::Sources;
use crate::file::Subject;
use crate::unit::Contents;
use crate::workers::catch_panic;
use crate::{Alarm, Check, Edit, FileEdits, Fix, FixKind, GapKind, KernelReport, Location, Options, Verdict, kernel};
use frontend::places::{self, Source};
use jaminan::{Kernel, Program, Span, Stmt, StmtKind};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};

/// Loads the unit again, with these texts in place of the files.
pub(crate) type Reload<'a> = &'a dyn Fn(Vec<(String, Vec<u8>)>) -> Option<crate::unit::Unit>;

struct EditedFile<'a> {
    before: &'a Source,
    after: Source,
    edits: Vec<Edit>,
}

/// By path.
struct Edited<'a>(BTreeMap<&'a str, EditedFile<'a>>);

/// A place in the text as it was. Lengths are left out, since an edit may change them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    Untouched(String, u32, u32),
    Offset(String, usize),
}

pub(super) fn attach(
    subject: Subject,
    sources: &Sources,
    reach: &Reach,
    changes: &Changes,
    reload: Reload,
    reports: &mut [KernelReport],
) -> Option<()> {
    let edited = Edited::new(sources, changes).filter(|edited| !edited.0.is_empty())?;
    (subject.pulse)();
    let unit = reload(edited.0.iter().map(|(path, file)| (path.to_string(), file.after.text().to_vec())).collect())?;
    let Contents::Program(mut program) = unit.contents else { return None };
    let titles = |kernels: &[Kernel]| kernels.iter().map(|kernel| kernel.title().to_owned()).collect::<Vec<_>>();
    if titles(&program.kernels) != titles(&subject.program.kernels)
        || titles(&unit.unselected) != titles(subject.unselected)
    {
        return None;
    }
    let changed: BTreeSet<Span> = changes.functions().collect();
    let touched = |kernel: &Kernel| &reach.spans_of(kernel) & &changed;
    let only_moves_barriers = |function: Span| changes.within(&[function].into()).kind() == FixKind::Barrier;
    let mut harmful: BTreeSet<Span> = changed
        .iter()
        .copied()
        .filter(|&function| {
            only_moves_barriers(function) && !edited.keeps_structure(subject.program, &program, function)
        })
        .collect();

    for (before, after) in subject.unselected.iter().zip(&unit.unselected) {
        let functions = touched(before);
        if !functions.is_empty() && !edited.spares(subject, &program, after) {
            harmful.extend(functions);
        }
    }
    let affected: Vec<(usize, BTreeSet<Span>)> = subject
        .program
        .kernels
        .iter()
        .map(touched)
        .enumerate()
        .filter(|(_, functions)| !functions.is_empty())
        .collect();
    program.kernels = affected.iter().map(|(position, _)| program.kernels[*position].clone()).collect();
    let checks = Check::ALL.into_iter().filter(|check| match check {
        Check::Race | Check::Divergence => true,
        Check::RedundantBarrier => false,
        _ => subject.options.checks.contains(check),
    });
    // Alarms are compared by their places, which only the replay of a divergence may move.
    let was_moved = |alarm: &Alarm| (alarm.check, alarm.certainty) == (Check::Divergence, Verdict::Confirmed);
    let replay = affected.iter().any(|(position, _)| reports[*position].alarms.iter().any(was_moved));
    let options = Options { checks: checks.collect(), replay, infer_preconditions: false, ..unit.options };
    let afters = crate::file::check_program(&program, &options, subject.pulse);
    for ((position, functions), after) in affected.iter().zip(&afters) {
        if after.as_ref().is_none_or(|after| !edited.is_no_worse(&reports[*position], after)) {
            harmful.extend(functions);
        }
    }
    for ((position, functions), after) in
        affected.iter().zip(&afters).filter(|((_, functions), _)| functions.is_disjoint(&harmful))
    {
        let (report, Some(after)) = (&mut reports[*position], after) else { continue };
        let fix = describe(subject, sources, reach, &changes.within(functions), after.verdict() == Verdict::Proved)?;
        let mut mended = report.alarms.iter_mut().filter(|alarm| edited.is_gone(alarm, after)).peekable();
        if mended.peek().is_some() {
            mended.for_each(|alarm| alarm.fix = Some(fix.clone()));
            report.fix = Some(fix);
        }
    }
    Some(())
}

fn describe(subject: Subject, sources: &Sources, reach: &Reach, changes: &Changes, proves_kernel: bool) -> Option<Fix> {
    let file = |(path, file): (&str, EditedFile)| FileEdits {
        path: path.into(),
        digest: digest(file.before.text()),
        diff: String::from_utf8_lossy(&hunks(file.before.text(), file.after.text(), 2)).into(),
        edits: file.edits,
    };
    let is_at_risk = |kernel: &&Kernel| {
        kernel.body.is_err()
            && changes
                .functions()
                .any(|function| function != kernel.span && reach.seems_to_reach(sources, kernel, function))
    };
    let unchecked: BTreeSet<String> =
        subject.all_kernels().map(|(kernel, _)| kernel).filter(is_at_risk).map(|kernel| kernel.name.clone()).collect();
    Some(Fix {
        summary: changes.summary(),
        kind: changes.kind(),
        proves_kernel,
        unchecked: unchecked.into_iter().collect(),
        files: Edited::new(sources, changes)?.0.into_iter().map(file).collect(),
    })
}

impl<'a> Edited<'a> {
    fn new(sources: &'a Sources, changes: &Changes) -> Option<Edited<'a>> {
        let file = |(id, edits): (jaminan::FileId, Vec<Edit>)| {
            let before = sources.get(id)?;
            let after = Source::new(places::apply(before.text(), &edits)?);
            Some((sources.paths[id.0 as usize].as_str(), EditedFile { before, after, edits }))
        };
        changes.edits(sources).into_iter().map(file).collect::<Option<_>>().map(Edited)
    }

    fn before(&self, Location { path, line, column, .. }: &Location) -> Spot {
        match self.0.get(path.as_str()).and_then(|file| file.before.offset(*line, *column)) {
            Some(offset) => Spot::Offset(path.clone(), offset),
            None => Spot::Untouched(path.clone(), *line, *column),
        }
    }

    /// For a location in the edited text. The error is for new text, and says where that went.
    fn after(&self, Location { path, line, column, .. }: &Location) -> Result<Spot, Spot> {
        let spot = |offset| Spot::Offset(path.clone(), offset);
        match self.0.get(path.as_str()).and_then(|file| Some((file, file.after.offset(*line, *column)?))) {
            Some((file, offset)) => places::original_offset(&file.edits, offset).map(spot).map_err(spot),
            None => Ok(Spot::Untouched(path.clone(), *line, *column)),
        }
    }

    fn is_same(&self, before: &Alarm, after: &Alarm) -> bool {
        let moved = after.locations.iter().map(|location| self.after(location).unwrap_or_else(|spot| spot));
        before.check == after.check
            && moved.collect::<BTreeSet<_>>() == before.locations.iter().map(|location| self.before(location)).collect()
    }

    fn is_no_worse(&self, before: &KernelReport, after: &KernelReport) -> bool {
        let was_proved = |check| before.verdicts.get(check).is_none_or(|&verdict| verdict == Verdict::Proved);
        let is_known = |alarm: &Alarm| before.alarms.iter().any(|known| self.is_same(known, alarm));
        let is_new = |location: &Location| self.after(location).is_err();
        after.approximation.is_some()
            && after.alarms.iter().all(is_known)
            && !after.gaps.iter().any(|gap| is_new(&gap.location))
            && after.verdicts.iter().all(|(check, &verdict)| verdict == Verdict::Proved || !was_proved(check))
    }

    /// It is not just unreported: its question was asked, and answered.
    fn is_gone(&self, alarm: &Alarm, after: &KernelReport) -> bool {
        let is_at_alarm = |location| {
            self.after(location).is_ok_and(|spot| alarm.locations.iter().any(|own| self.before(own) == spot))
        };
        let mut gaps = after.gaps.iter().filter(|gap| gap.checks.contains(&alarm.check));
        after.verdicts.contains_key(&alarm.check)
            && !after.alarms.iter().any(|other| self.is_same(alarm, other))
            && !gaps.any(|gap| {
                use GapKind::{DivergentBarrier, Limit, MissingHeader, ParseError, TooLarge};
                matches!(gap.kind, Limit | TooLarge | DivergentBarrier | ParseError | MissingHeader)
                    || is_at_alarm(&gap.location)
            })
    }

    /// Whether a kernel that was not asked about still compiles, and diverges at no new barrier.
    fn spares(&self, subject: Subject, program: &Program, kernel: &Kernel) -> bool {
        (subject.pulse)();
        let options =
            Options { checks: vec![Check::Divergence], infer_preconditions: false, ..subject.options_for(false) };
        let Ok(Ok(reports)) = catch_panic(|| kernel::check_kernel(program, kernel, &options)) else { return false };
        let is_spared = |report: &KernelReport| {
            let alarmed = report.alarms.iter().flat_map(|alarm| &alarm.locations);
            alarmed.chain(report.gaps.iter().map(|gap| &gap.location)).all(|location| self.after(location).is_ok())
        };
        kernel.body.is_ok() && reports.iter().all(is_spared)
    }

    /// Whether the function's statements, barriers apart, nest as they did. Braces around a macro could change that.
    fn keeps_structure(&self, before: &Program, after: &Program, function: Span) -> bool {
        let wanted = self.before(&Location::new(&before.files, function));
        let outline = |program: &Program, spot: &dyn Fn(&Location) -> Option<Spot>| {
            let spot = |span| spot(&Location::new(&program.files, span));
            let mut outline = Vec::new();
            for (_, instance) in
                device_functions(program).filter(|(_, other)| spot(other.span).as_ref() == Some(&wanted))
            {
                nesting(&instance.body, &|span| spot(span).is_some(), &mut outline);
            }
            outline
        };
        outline(before, &|location| Some(self.before(location)))
            == outline(after, &|location| self.after(location).ok())
    }
}

/// The kinds of the statements, with `None` at the end of each list.
fn nesting(list: &[Stmt], is_old: &dyn Fn(Span) -> bool, outline: &mut Vec<Option<Discriminant<StmtKind>>>) {
    for stmt in list.iter().filter(|stmt| is_old(stmt.span) && !matches!(stmt.kind, StmtKind::Barrier { .. })) {
        outline.push(Some(discriminant(&stmt.kind)));
        match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| nesting(arm, is_old, outline))
            }
            StmtKind::Block { body, .. } | StmtKind::Loop { body } => nesting(body, is_old, outline),
            _ => {}
        }
    }
    outline.push(None);
}
