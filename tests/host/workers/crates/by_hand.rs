// The package interface with no dependencies, so that it compiles in a moment. It exports the identity function
// for `id long`, under the name that `name` returns.

use std::{
    ffi::{CString, c_char, c_void},
    ptr,
};

#[repr(C)]
struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const u8,
    flags: i64,
    child_count: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Option<extern "C" fn(&mut Schema)>,
    private_data: *mut c_void,
}

#[repr(C)]
struct Pointers<const N: usize>([*mut c_void; N]);

#[repr(C)]
struct Interface(
    u32,
    extern "C" fn(&mut Schema) -> *const c_char,
    extern "C" fn(*const c_void, Pointers<3>) -> Pointers<3>,
    extern "C" fn(Pointers<2>),
);

#[unsafe(no_mangle)]
static SPARKBRIDGE_PACKAGE: Interface = Interface(VERSION, describe, start, forget);

fn structure(name: String, metadata: *const u8, children: Vec<*mut Schema>) -> Schema {
    Schema {
        format: c"+s".as_ptr(),
        name: CString::new(name).unwrap().into_raw(),
        metadata,
        flags: 0,
        child_count: children.len() as i64,
        children: children.leak().as_mut_ptr(),
        dictionary: ptr::null_mut(),
        release: Some(release),
        private_data: ptr::null_mut(),
    }
}

extern "C" fn release(schema: &mut Schema) {
    schema.release = None;
}

extern "C" fn describe(schema: &mut Schema) -> *const c_char {
    let metadata = b"\x02\0\0\0\x04\0\0\0kind\x03\0\0\0map\x03\0\0\0ddl\x07\0\0\0id long";
    let function = Box::new(structure(name(), metadata.as_ptr(), Vec::new()));
    *schema = structure(String::new(), ptr::null(), vec![Box::into_raw(function)]);
    ptr::null()
}

extern "C" fn start(_call: *const c_void, input: Pointers<3>) -> Pointers<3> {
    input
}

extern "C" fn forget(_prefix: Pointers<2>) {}
