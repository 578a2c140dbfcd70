//! What the generic thread knows at one point, and the join of several such states.

use super::Run;
use super::local::Local;
use super::pointer::{ObjectId, Value};
use super::transfer::InFlight;
use crate::{Path, Term};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// The branches taken since the kernel's entry.
    pub path: Path,
    /// Of the current call, then its result. `None` where no path has assigned one.
    pub vars: Vec<Option<Value>>,
    /// An object that is left out is uninitialised.
    pub locals: BTreeMap<ObjectId, Rc<Local>>,
    pub in_flight: Vec<InFlight>,
}

impl State {
    /// Changes every value, but not the path.
    pub fn map_values(&mut self, change: &mut impl FnMut(Term) -> Term) {
        for value in self.vars.iter_mut().flatten() {
            *value = value.map(&mut *change);
        }
        for local in self.locals.values_mut() {
            let changed = local.map(change);
            if changed != **local {
                *local = Rc::new(changed);
            }
        }
    }
}

impl Run<'_> {
    /// The state of a thread that came by one of several paths, which exclude each other.
    pub(super) fn join(&mut self, mut arrivals: Vec<State>) -> Option<State> {
        if arrivals.len() <= 1 {
            return arrivals.pop();
        }
        let paths: Vec<&Path> = arrivals.iter().map(|state| &state.path).collect();
        let path = Path::join(self.terms(), &paths);
        // Each path is told from the later ones only, which drops what the earlier ones have ruled out.
        let choices: Vec<Term> = (0..paths.len() - 1)
            .map(|position| paths[position].beyond(&mut self.protocol.terms, &Path::common(&paths[position..])))
            .collect();
        let mut joined = arrivals.pop()?;
        for (state, chosen) in arrivals.into_iter().zip(choices).rev() {
            self.join_into(&mut joined, chosen, state);
        }
        Some(State { path, ..joined })
    }

    fn join_into(&mut self, joined: &mut State, chosen: Term, state: State) {
        for (otherwise, then) in joined.vars.iter_mut().zip(state.vars) {
            *otherwise = match (then, *otherwise) {
                (Some(then), Some(otherwise)) => Some(self.select_value(chosen, then, otherwise)),
                (then, otherwise) => then.or(otherwise),
            };
        }
        for (id, then) in state.locals {
            let local = match joined.locals.get(&id) {
                Some(otherwise) if then != *otherwise => Rc::new(self.join_locals(chosen, &then, otherwise)),
                _ => then,
            };
            joined.locals.insert(id, local);
        }
        for copy in state.in_flight {
            if !joined.in_flight.contains(&copy) {
                joined.in_flight.push(copy);
            }
        }
    }
}
