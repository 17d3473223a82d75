//! SQL as text: its tokens, its statements and the files that it names.

mod files;
mod lexer;
mod statements;

pub use files::with_files;
pub use lexer::{Kind, Token, tokens};
pub use statements::{is_complete, statements};
