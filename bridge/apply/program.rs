//! The running executable and the libraries that a copy of it needs.

use std::{
    ffi::c_void,
    mem::MaybeUninit,
    path::PathBuf,
    process::{self, Command, Stdio},
    ptr,
};

use super::entry::WORKER_VARIABLE;
use crate::error::{IoContext, Result};

/// Executors are taken to have what the driver's distribution installed here.
const SYSTEM_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

/// A path to the running executable. On Linux it stays right when the file is rebuilt or deleted.
pub(crate) fn executable() -> Result<PathBuf> {
    if cfg!(target_os = "linux") {
        return Ok(format!("/proc/{}/exe", process::id()).into());
    }
    std::env::current_exe().doing(|| "find this program's executable".to_owned())
}

/// The name and path of each library that the executable links to, the system's aside.
pub(crate) fn shared_libraries() -> Result<Vec<(String, PathBuf)>> {
    // The loader lists them and exits. If it runs the program instead, that is a worker with no input.
    let mut program = Command::new(executable()?);
    program.env("LD_TRACE_LOADED_OBJECTS", "1").env(WORKER_VARIABLE, "1").stdin(Stdio::null());
    let listing = program.output().doing(|| "list this program's shared libraries".to_owned())?.stdout;
    let library = |line: &str| {
        let (name, rest) = line.trim().split_once(" => ")?;
        // An older glibc lists the kernel's own library in this form too, with no path.
        let path = PathBuf::from(rest.rsplit_once(" (0x").filter(|(path, _)| !path.is_empty())?.0);
        (!SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))).then(|| (name.to_owned(), path))
    };
    Ok(String::from_utf8_lossy(&listing).lines().filter_map(library).collect())
}

pub(super) fn is_in_executable(address: usize) -> bool {
    object_base(address).is_some_and(|base| Some(base) == object_base(executable_address()))
}

fn object_base(address: usize) -> Option<*mut c_void> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` only compares the address, and fills `info` when it returns non-zero.
    unsafe {
        (libc::dladdr(ptr::without_provenance(address), info.as_mut_ptr()) != 0)
            .then(|| info.assume_init().dli_fbase)
    }
}

#[cfg(target_os = "linux")]
fn executable_address() -> usize {
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_ENTRY) as usize }
}

#[cfg(target_os = "macos")]
fn executable_address() -> usize {
    unsafe extern "C" {
        safe fn _dyld_get_image_header(index: u32) -> *const c_void;
    }
    _dyld_get_image_header(0).addr()
}
