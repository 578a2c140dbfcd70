//! Where the files that wait are analysed.

mod dask;
mod local;

pub use dask::serve_task;

use crate::bundle::Bundle;
use crate::plan::Plan;
use crate::{Record, Scan};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use verifier::{Error, FileReport, Pool};

pub enum Engine {
    /// Worker processes on this machine.
    Local,
    /// The cluster whose scheduler has this address.
    Dask(String),
}

/// Gives the next bundle, with a number to know its report by.
type Supply<'a> = &'a mut dyn FnMut() -> Result<Option<(u64, Bundle)>, Error>;
type Sink<'a> = &'a mut dyn FnMut(u64, FileReport) -> Result<(), Error>;

impl Engine {
    pub(crate) fn run(
        &self,
        plan: Plan,
        scan: &Scan,
        scratch: &Path,
        save: &mut dyn FnMut(Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if plan.waiting == 0 {
            return Ok(());
        }
        let pool = Pool { patience: scan.file_timeout, ..Pool::new(&scan.options, verifier::Isolation::Workers) };
        let (mut files, save, under_way) = ((0..).zip(plan.files()), RefCell::new(save), RefCell::new(BTreeMap::new()));
        let supply: Supply = &mut || {
            for (number, file) in files.by_ref() {
                let (record, layout) = file?;
                match layout.pack() {
                    Ok(bundle) => {
                        under_way.borrow_mut().insert(number, record);
                        return Ok(Some((number, bundle)));
                    }
                    Err(cause) => save.borrow_mut()(record.with_error(cause))?,
                }
            }
            Ok(None)
        };
        let sink: Sink = &mut |number, report| {
            let Some(record) = under_way.borrow_mut().remove(&number) else { return Ok(()) };
            save.borrow_mut()(Record { file: FileReport { path: record.file.path, ..report }, ..record })
        };
        match self {
            Engine::Local => local::run(pool, scratch, supply, sink),
            Engine::Dask(address) => dask::run(address, pool, supply, sink),
        }
    }
}
