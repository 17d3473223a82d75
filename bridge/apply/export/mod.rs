//! Libraries of functions: what a package's author writes, and the C interface that a worker loads it through.

mod functions;
pub(super) mod interface;
mod serve;
#[cfg(all(test, feature = "host"))]
mod tests;

pub use functions::{Export, OutputSchema};
#[doc(hidden)]
pub use {interface::Interface as __Interface, serve::Exports as __Exports};

/// Makes a crate into a package, from a list of [`Export`]s. Use it once in the crate.
///
/// ```standalone_crate
/// use sparkbridge::Export;
///
/// sparkbridge::export! {
///     Export::udf("twice", |value: i64| value * 2),
///     Export::dapply("first_batch", "id long", |partition| Ok(partition.take(1))),
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! export {
    ($($export:expr),* $(,)?) => {
        const _: () = {
            struct SparkbridgeExports;

            impl $crate::__Exports for SparkbridgeExports {
                fn exports() -> ::std::vec::Vec<$crate::Export> {
                    ::std::vec![$($export),*]
                }
            }

            #[unsafe(no_mangle)]
            static SPARKBRIDGE_PACKAGE: $crate::__Interface = $crate::__Interface::of::<SparkbridgeExports>();
        };
    };
}
