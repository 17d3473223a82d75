//! Rust's operators on columns.

use std::ops;

use super::{Column, IntoValue, lit};

macro_rules! binary {
    ($($trait:ident::$method:ident => $name:literal $(, also for $($number:ty),*)?;)*) => {$(
        impl<T: IntoValue> ops::$trait<T> for Column {
            type Output = Column;

            fn $method(self, other: T) -> Column {
                self.method($name, [other.into_value()])
            }
        }

        impl<T: IntoValue> ops::$trait<T> for &Column {
            type Output = Column;

            fn $method(self, other: T) -> Column {
                self.method($name, [other.into_value()])
            }
        }

        $($(impl ops::$trait<Column> for $number {
            type Output = Column;

            fn $method(self, other: Column) -> Column {
                lit(self).method($name, [other])
            }
        })*)?
    )*};
}

binary! {
    Add::add => "plus", also for i32, f64;
    Sub::sub => "minus", also for i32, f64;
    Mul::mul => "multiply", also for i32, f64;
    Div::div => "divide", also for i32, f64;
    Rem::rem => "mod", also for i32, f64;
    BitAnd::bitand => "and";
    BitOr::bitor => "or";
}

impl ops::Neg for Column {
    type Output = Column;

    fn neg(self) -> Column {
        self.method("unary_$minus", [])
    }
}

impl ops::Not for Column {
    type Output = Column;

    fn not(self) -> Column {
        self.method("unary_$bang", [])
    }
}
