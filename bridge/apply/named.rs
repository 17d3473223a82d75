//! Finds a function in a separately built worker. The two builds must have the same sources, and the function a
//! path that belongs to it alone.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The hash that `build.rs` takes of the program's sources, if it was told where they are.
const SOURCES: Option<&str> = option_env!("SPARKBRIDGE_SOURCES_HASH");

const HOW_TO_BUILD: &str =
    "build the driver and the worker from the same files, with SPARKBRIDGE_SOURCES set to their directory";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Name {
    sources: String,
    path: String,
}

pub(super) trait Listed {
    /// The function's path and address.
    fn row() -> (&'static str, usize);
}

/// Lists the function in this executable's table. That happens when a call of this is compiled, so a worker has
/// the table without running `main`.
pub(super) fn register<T: Listed>(path: &str) -> Option<Name> {
    if const { SOURCES.is_some() } {
        table::add::<T>();
    }
    SOURCES.map(|sources| Name { sources: sources.to_owned(), path: path.to_owned() })
}

pub(super) fn find(name: Option<&Name>) -> Result<usize> {
    choose(name, SOURCES, table::rows())
        .map_err(|reason| Error::Function(format!("the separately built worker cannot run it: {reason}")))
}

fn choose(
    name: Option<&Name>,
    own_sources: Option<&str>,
    rows: impl Iterator<Item = (&'static str, usize)>,
) -> Result<usize, String> {
    let path = match (name, own_sources) {
        (None, _) => return Err(format!("the driver does not record its sources; {HOW_TO_BUILD}")),
        (_, None) => return Err(format!("it does not record its sources; {HOW_TO_BUILD}")),
        (Some(name), Some(own)) if name.sources != own => {
            return Err(format!("its sources differ from the driver's; {HOW_TO_BUILD}"));
        }
        (Some(name), _) => &name.path,
    };
    // All closures in a function have one path, and which of them a build keeps is up to its optimiser.
    if let Some(owner) = users_closure(path) {
        return Err(format!("a closure (in {owner}) has no name to match by; pass a named `fn`"));
    }
    let mut found = rows.filter(|(listed, _)| listed == path).map(|(_, address)| address);
    match found.next() {
        Some(first) if found.all(|other| other == first) => Ok(first),
        Some(_) => Err(format!("it has several functions called {path}")),
        None => Err(format!("it has no {path}; build it with the driver's compiler version and features")),
    }
}

/// The function around the first closure in a type's name that is not one of this crate's wrappers.
fn users_closure(name: &str) -> Option<String> {
    let name = name.replace("->", "");
    let owners = name.match_indices("::{{closure}}").map(|(end, _)| {
        let mut depth = 0;
        let start = name[..end].rfind(|next| {
            depth += i32::from(next == '>') - i32::from(next == '<');
            depth < 0 || (depth == 0 && " ,([&".contains(next))
        });
        &name[start.map_or(0, |start| start + 1)..end]
    });
    let is_ours = |owner: &str| {
        owner.trim_start_matches('<').starts_with("sparkbridge::")
            || (owner.starts_with('<') && owner.contains(" as sparkbridge::"))
    };
    owners.into_iter().find(|owner| !is_ours(owner)).map(str::to_owned)
}

/// A linker section, since Rust has no static per instance of a generic function.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod table {
    use super::Listed;

    type Row = fn() -> (&'static str, usize);

    pub fn add<T: Listed>() {
        // SAFETY: this emits no instruction, only a pointer in another section.
        unsafe {
            std::arch::asm!(
                ".pushsection sparkbridge_functions, \"awR\"",
                ".balign 8",
                ".quad {row}",
                ".popsection",
                row = sym <T as Listed>::row,
                options(nomem, nostack, preserves_flags),
            );
        }
    }

    pub fn rows() -> impl Iterator<Item = (&'static str, usize)> {
        unsafe extern "C" {
            static __start_sparkbridge_functions: [usize; 0];
            static __stop_sparkbridge_functions: [usize; 0];
        }
        // The linker defines the two symbols only if the section exists.
        add::<()>();
        let start = (&raw const __start_sparkbridge_functions).expose_provenance();
        let stop = (&raw const __stop_sparkbridge_functions).expose_provenance();
        // SAFETY: the section holds nothing but the pointers that `add` put there.
        let read = |address| unsafe { std::ptr::with_exposed_provenance::<Row>(address).read_volatile() };
        (start..stop).step_by(size_of::<Row>()).map(move |address| read(address)())
    }

    impl Listed for () {
        fn row() -> (&'static str, usize) {
            ("", 0)
        }
    }
}

/// Such a build can be the driver of a separately built worker, but not the worker.
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod table {
    pub fn add<T>() {}

    pub fn rows() -> impl Iterator<Item = (&'static str, usize)> {
        std::iter::empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose_among(path: &str, sources: &str) -> Result<usize, String> {
        let rows =
            [("app::a", 1), ("app::a", 1), ("app::b", 2), ("app::b", 3), ("app::main::{{closure}}", 4)];
        choose(Some(&Name { sources: sources.into(), path: path.into() }), Some("same"), rows.into_iter())
    }

    #[test]
    fn only_a_unique_named_function_of_the_same_sources_is_found() {
        assert_eq!(choose_among("app::a", "same"), Ok(1));
        for (path, sources, reason) in [
            ("app::a", "other", "sources differ"),
            ("app::b", "same", "several"),
            ("app::c", "same", "has no app::c"),
            ("app::main::{{closure}}", "same", "closure (in app::main)"),
        ] {
            assert!(choose_among(path, sources).unwrap_err().contains(reason), "{path}");
        }
    }

    #[test]
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    fn the_linker_lists_what_was_added() {
        struct Added;
        impl Listed for Added {
            fn row() -> (&'static str, usize) {
                ("added", 7)
            }
        }
        assert!(table::rows().any(|row| row == ("added", 7)));
        table::add::<Added>();
    }

    #[test]
    fn closures_are_found_inside_wrappers() {
        let wrapped =
            |inner| format!("(sparkbridge::a::<impl X>::b<fn() -> u8, {inner}>::{{{{closure}}}}, u8)");
        assert_eq!(users_closure(&wrapped("app::f<u8>")), None);
        assert_eq!(users_closure(&wrapped("<F as sparkbridge::T<u8>>::f::{{closure}}")), None);
        assert_eq!(users_closure(&wrapped("app::f<u8, u8>::{{closure}}")).unwrap(), "app::f<u8, u8>");
        assert_eq!(
            users_closure(&wrapped("<app::é as x::T>::f::{{closure}}")).unwrap(),
            "<app::é as x::T>::f"
        );
    }
}
