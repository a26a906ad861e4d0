//! A loop for updates whose addresses come from memory.

/// The loads in flight. More hide more latency, and take more registers.
const BATCH: usize = 8;

/// Calls `update(index, read(item))` for each item, reading a batch before any of its updates.
///
/// A load that follows a store to a computed address may have to wait for that address. Reading
/// ahead lets the loads of a batch overlap.
#[inline(always)]
pub fn read_ahead<T, R>(items: &[T], read: impl Fn(&T) -> R, mut update: impl FnMut(usize, R)) {
    let (batches, rest) = items.as_chunks::<BATCH>();
    for (index, batch) in batches.iter().enumerate() {
        let [a, b, c, d, e, f, g, h] = batch;
        let values = [read(a), read(b), read(c), read(d), read(e), read(f), read(g), read(h)];
        for (offset, value) in values.into_iter().enumerate() {
            update(index * BATCH + offset, value);
        }
    }
    for (offset, item) in rest.iter().enumerate() {
        update(batches.len() * BATCH + offset, read(item));
    }
}
