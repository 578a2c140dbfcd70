//! Why kernels have no verdict. Causes that share a remedy stand together, and a cause is given once.

use super::Page;
use crate::terminal::{DOUBTFUL, escape};
use std::collections::{BTreeMap, BTreeSet};
use verifier::{GapKind, Location, Report};

const LISTED: usize = 6;

/// For each place, the kernels that reach it.
type Places<'a> = BTreeMap<&'a Location, BTreeSet<&'a str>>;

impl Page {
    pub(super) fn gaps(&mut self, report: &Report) {
        let mut groups: BTreeMap<(GapKind, &str), BTreeMap<&str, Places>> = BTreeMap::new();
        for kernel in report.kernels() {
            for gap in &kernel.gaps {
                let places = groups.entry((gap.kind, &gap.remedy)).or_default().entry(&gap.cause).or_default();
                places.entry(&gap.location).or_default().insert(kernel.title());
            }
        }
        for ((_, remedy), causes) in groups {
            for (cause, places) in causes {
                self.line(&format!("{} {}", self.palette.paint(DOUBTFUL, "unknown:"), escape(cause)));
                let places = places.into_iter().map(|(place, kernels)| {
                    format!("{place}, in {}", shortened(kernels.into_iter().map(String::from).collect()).join(", "))
                });
                self.facts("at", shortened(places.collect()));
            }
            self.facts("help", [remedy.to_owned()]);
            self.line("");
        }
    }
}

fn shortened(mut items: Vec<String>) -> Vec<String> {
    if items.len() > LISTED + 1 {
        let hidden = items.split_off(LISTED).len();
        items.push(format!("and {hidden} more"));
    }
    items
}
