//! Errors that wait for the compiler.
//!
//! Each is a call of a function with the `error` attribute. So it costs nothing in a dead branch, an
//! unused template or a function that no kernel calls.

use std::fmt::Write;
use std::sync::Arc;

use crate::lex::UNNAMED;

/// How the name of each such function starts, and so what the compiler's error holds.
pub const REFUSAL: &str = "anygpu_refused_ptx_";

/// The most characters of a file's name, and of a reason, that a message quotes.
const MAX_QUOTED: usize = 300;

#[derive(Default)]
pub(super) struct Refusals {
    /// The file and line of the statement at hand.
    pub place: (Option<Arc<str>>, u32),
    /// The functions so far, on one line.
    pub declarations: String,
    count: usize,
}

impl Refusals {
    /// A statement that fails to compile, for `reason`.
    pub fn call(&mut self, reason: &str) -> String {
        let (file, line) = (self.place.0.as_deref().unwrap_or(UNNAMED), self.place.1);
        let name = format!("{REFUSAL}{}", self.count);
        self.count += 1;
        let message = format!("{}:{line}: {}", quoted(file), quoted(reason));
        write!(
            self.declarations,
            "__device__ __attribute__((__error__(\"{message}\"))) void {name}(); "
        )
        .expect("a string grows");
        format!("{name}();")
    }
}

/// As much of `text` as is harmless within a string literal.
fn quoted(text: &str) -> String {
    let is_harmless = |letter: char| !letter.is_control() && !"\"\\?".contains(letter);
    text.chars().take(MAX_QUOTED).map(|it| if is_harmless(it) { it } else { ' ' }).collect()
}
