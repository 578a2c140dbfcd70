//! Bundles in worker processes of this machine.

use super::{Sink, Supply};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use verifier::{Error, Pool};

/// If a bundle cannot be had or written, those under way are still finished.
pub(super) fn run(pool: Pool, scratch: &Path, supply: Supply, sink: Sink) -> Result<(), Error> {
    let (copies, mut failure) = (RefCell::new(BTreeMap::new()), None);
    let mut next = || {
        let Some((number, bundle)) = supply()? else { return Ok(None) };
        let (copy, placed) = bundle.unpack(number, scratch)?;
        copies.borrow_mut().insert(number, copy);
        Ok(Some(placed))
    };
    let files = std::iter::from_fn(|| next().map_err(|error: Error| failure = Some(error)).ok().flatten()).fuse();
    verifier::check_each(pool, files, &mut |number, report| {
        let copy = copies.borrow_mut().remove(&number);
        copy.map_or(Ok(()), |copy| sink(number, copy.close(report)))
    })?;
    failure.map_or(Ok(()), Err)
}
