//! Memory for decoded arrays. Large results come from huge pages: faulting in 4 KiB pages takes
//! longer than decoding into them.

use std::{
    collections::VecDeque,
    ptr::NonNull,
    slice,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use arrow::{
    buffer::{Buffer, ScalarBuffer},
    datatypes::ArrowNativeType,
};
use memmap2::{MmapMut, MmapRaw};

use crate::error::{IoContext, Result};

const SLAB_BYTES: usize = 2 << 20;
/// Small results use the ordinary allocator, so that keeping one does not keep a slab.
const BYTES_BEFORE_SLABS: usize = 4 << 20;
const ALIGNMENT: usize = 64;
/// The kernel zeroes each new page, which is an eighth of a fast query's time. So, as allocators do,
/// freed slabs are kept for a while.
const MAX_SPARE_SLABS: usize = 256;
const SPARE_LIFE: Duration = Duration::from_secs(5);

struct Spares {
    /// Each with the time it was freed, oldest first.
    slabs: VecDeque<(Instant, MmapRaw)>,
    watched: bool,
}

fn spares() -> MutexGuard<'static, Spares> {
    static SPARES: Mutex<Spares> = Mutex::new(Spares { slabs: VecDeque::new(), watched: false });
    SPARES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unmap_spares_as_they_age() {
    loop {
        thread::sleep(SPARE_LIFE / 5);
        let mut spares = spares();
        let expired = spares.slabs.partition_point(|(freed, _)| freed.elapsed() > SPARE_LIFE);
        spares.slabs.drain(..expired);
        if spares.slabs.is_empty() {
            spares.watched = false;
            return;
        }
    }
}

/// A mapping that holds one huge page. It is reused or unmapped when its last buffer goes.
struct Slab(Option<MmapRaw>);

impl Slab {
    fn new() -> Result<Slab> {
        if let Some((_, mapping)) = spares().slabs.pop_back() {
            return Ok(Slab(Some(mapping)));
        }
        // The extra slab's worth is never touched. It makes room to start on a huge page's boundary.
        let mapping =
            MmapMut::map_anon(2 * SLAB_BYTES).doing(|| "allocate memory for a result".to_owned())?;
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        Ok(Slab(Some(mapping.into())))
    }

    fn start(&self) -> *mut u8 {
        let mapping = self.0.as_ref().map_or(std::ptr::null_mut(), MmapRaw::as_mut_ptr);
        mapping.map_addr(|address| address.next_multiple_of(SLAB_BYTES))
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        let mut spares = spares();
        spares.watched = spares.watched || thread::Builder::new().spawn(unmap_spares_as_they_age).is_ok();
        if spares.watched && spares.slabs.len() < MAX_SPARE_SLABS {
            spares.slabs.extend(self.0.take().map(|mapping| (Instant::now(), mapping)));
        }
    }
}

#[derive(Default)]
pub(super) struct Arena(Mutex<State>);

#[derive(Default)]
struct State {
    total: usize,
    /// The slab being handed out, and how much of it is taken.
    current: Option<(Arc<Slab>, usize)>,
}

impl Arena {
    /// A buffer of `length` values. `fill` gets stale contents and must write all that will be read.
    pub fn buffer<T: ArrowNativeType>(
        &self,
        length: usize,
        fill: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<ScalarBuffer<T>> {
        let bytes = length * size_of::<T>();
        let Some((slab, offset)) = self.reserve(bytes)? else {
            let mut values = vec![T::default(); length];
            fill(&mut values)?;
            return Ok(values.into());
        };
        // SAFETY: `reserve` hands out each aligned range of a slab once, so nothing else refers to this one
        // until it is frozen below. Mapped memory is initialised, any bits are a valid `T`, and the
        // buffer keeps the slab mapped.
        let buffer = unsafe {
            let start = NonNull::new_unchecked(slab.start().add(offset));
            fill(slice::from_raw_parts_mut(start.as_ptr().cast(), length))?;
            Buffer::from_custom_allocation(start, bytes, slab)
        };
        Ok(buffer.into())
    }

    fn reserve(&self, bytes: usize) -> Result<Option<(Arc<Slab>, usize)>> {
        let bytes = bytes.next_multiple_of(ALIGNMENT);
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        state.total += bytes;
        // Larger buffers would leave much of a slab unused.
        if state.total < BYTES_BEFORE_SLABS || bytes > SLAB_BYTES / 4 {
            return Ok(None);
        }
        let (slab, offset) = match state.current.take() {
            Some((slab, taken)) if taken + bytes <= SLAB_BYTES => (slab, taken),
            _ => (Arc::new(Slab::new()?), 0),
        };
        state.current = Some((slab.clone(), offset + bytes));
        Ok(Some((slab, offset)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_are_aligned_and_disjoint_and_outlive_the_arena() {
        let arena = Arena::default();
        let mut random = fastrand::Rng::with_seed(1);
        let fill = |value| {
            arena.buffer::<i128>(random.usize(0..40_000), |values| {
                values.fill(value);
                Ok(())
            })
        };
        let buffers: Vec<_> = (0..60).map(fill).collect::<Result<_>>().unwrap();
        drop(arena);
        for (expected, buffer) in (0..).zip(buffers) {
            assert!(buffer.as_ptr().is_aligned() && buffer.iter().all(|value| *value == expected));
        }
    }
}
