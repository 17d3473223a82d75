//! `execve` for the shim's `ProcessImage`. `build.rs` compiles this file alone, as a library for a stock JVM.

#![no_std]

use core::ffi::{c_char, c_int, c_void};

const F_SETFD: c_int = 2;
const FD_CLOEXEC: c_int = 1;
/// Far more than a JVM that has just started has open.
const DESCRIPTORS: c_int = 1 << 15;

unsafe extern "C" {
    fn execve(path: *const c_char, arguments: *const *const c_char, environment: *const *const c_char) -> c_int;
    fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn abort() -> !;
}

/// # Safety
/// The three addresses must be of what `execve` takes.
#[unsafe(export_name = "Java_org_apache_spark_deploy_sparkbridge_ProcessImage_00024_replace")]
pub unsafe extern "system" fn replace(_: *mut c_void, _: *mut c_void, path: i64, arguments: i64, environment: i64) -> c_int {
    // SAFETY: the caller vouches for the addresses, and `fcntl` fails harmlessly on a closed descriptor.
    unsafe {
        // Java leaves its files and sockets open across `execve`.
        for descriptor in 3..DESCRIPTORS {
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        }
        execve(path as _, arguments as _, environment as _);
        *__errno_location()
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `abort` has no preconditions.
    unsafe { abort() }
}
