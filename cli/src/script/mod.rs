//! SQL as text: its tokens, its statements and the files that it names.

#[cfg(test)]
mod damaged_scripts;
mod files;
mod lexer;
mod statements;

pub use files::with_files;
pub use lexer::{Kind, Token, code, is_word, tokens};
pub use statements::{is_complete, statements};
