//! Names a function to another process: by its offset in a copy of this executable, and by its Rust path in a
//! separately built worker, where an offset would mean nothing.

use std::{any::type_name, marker::PhantomData, mem};

use serde::{Deserialize, Serialize};

use super::{entry, named, program};
use crate::error::Result;

/// A `fn(A) -> R` that can be sent to a worker.
#[derive(Serialize, Deserialize)]
pub(crate) struct Address<A, R> {
    /// From [`anchor`].
    offset: isize,
    name: Option<named::Name>,
    #[serde(skip)]
    signature: PhantomData<fn(A) -> R>,
}

impl<A, R> Address<A, R> {
    pub fn of<F: Fn(A) -> R + Copy + Send + Sync>(_function: F) -> Address<A, R> {
        const {
            assert!(
                size_of::<F>() == 0,
                "a function that runs on executors cannot capture variables or be a function pointer. Pass its state \
                 as a context, to the method's `_with` form: df.map_batches_with(schema, &state, |state, batch| ...)"
            );
        }
        let (path, address) = <(F, PhantomData<fn(A) -> R>) as named::Listed>::row();
        let name = named::register::<(F, PhantomData<fn(A) -> R>)>(path);
        Address { offset: address.wrapping_sub(anchor()) as isize, name, signature: PhantomData }
    }

    pub fn is_in_executable(&self) -> bool {
        program::is_in_executable(anchor()) && program::is_in_executable(self.in_same_build())
    }

    fn in_same_build(&self) -> usize {
        anchor().wrapping_add_signed(self.offset)
    }

    /// # Safety
    /// `self` must have been made by [`Address::of`] with these `A` and `R`: in this process, or in this
    /// worker's driver, which found it [in the executable](Self::is_in_executable).
    pub unsafe fn resolve(&self) -> Result<fn(A) -> R> {
        let address = if entry::is_built_separately() {
            named::find(self.name.as_ref())?
        } else {
            self.in_same_build()
        };
        let address: *const () = std::ptr::with_exposed_provenance(address);
        // SAFETY: an executable is loaded whole, so in a copy of the driver's the offset leads to `call`. In
        // another build the address is that of the one `call` whose name, which includes `A` and `R`, matches.
        Ok(unsafe { mem::transmute::<*const (), fn(A) -> R>(address) })
    }
}

impl<A, R> Clone for Address<A, R> {
    fn clone(&self) -> Self {
        Address { name: self.name.clone(), ..*self }
    }
}

impl<F: Fn(A) -> R + Copy, A, R> named::Listed for (F, PhantomData<fn(A) -> R>) {
    #[inline(never)]
    fn row() -> (&'static str, usize) {
        (type_name::<(F, A, R)>(), call::<F, A, R> as fn(A) -> R as usize)
    }
}

#[inline(never)]
fn call<F: Fn(A) -> R + Copy, A, R>(argument: A) -> R {
    // SAFETY: `Address::of` was given an `F` and checked that it has no size. It is `Copy`, so this is one
    // more copy of that value.
    let function: F = unsafe { mem::zeroed() };
    function(argument)
}

/// A static has exactly one address, where a function may have several.
fn anchor() -> usize {
    (&raw const entry::ENTRY).addr()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent<A, R>(address: Address<A, R>) -> fn(A) -> R {
        assert!(address.is_in_executable());
        let received: Address<A, R> = rmp_serde::from_slice(&rmp_serde::to_vec(&address).unwrap()).unwrap();
        // SAFETY: this process made it, with these types.
        unsafe { received.resolve() }.unwrap()
    }

    #[test]
    fn each_function_is_called_by_its_own_offset() {
        assert_eq!(sent(Address::of(|text: String| text + "!"))("a".to_owned()), "a!");
        assert_eq!(sent(Address::of(|text: String| text + "?"))("a".to_owned()), "a?");
        assert_eq!(sent(Address::of(i64::abs))(-3), 3);
    }

    #[test]
    fn the_heap_and_null_are_not_in_the_executable() {
        let heap = Box::new(0_u8);
        assert!(!program::is_in_executable((&raw const *heap).addr()) && !program::is_in_executable(0));
    }
}
