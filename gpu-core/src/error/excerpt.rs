//! A line of source, shown as rustc shows one.

use std::fmt;

/// A longer line is cut.
const MOST_LETTERS: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    file: String,
    line: u32,
    code: String,
}

impl Excerpt {
    /// None if the line is blank.
    pub fn new(file: &str, line: u32, text: &str) -> Option<Self> {
        // A terminal would obey control characters.
        let mut letters = text.trim().chars().map(|it| if it.is_control() { ' ' } else { it });
        let mut code: String = letters.by_ref().take(MOST_LETTERS).collect();
        if letters.next().is_some() {
            code += "...";
        }
        (!code.is_empty()).then(|| Self { file: file.to_owned(), line, code })
    }
}

/// Starts with a line break.
impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, code } = self;
        let (gutter, marks) =
            (" ".repeat(line.to_string().len()), "^".repeat(code.chars().count()));
        write!(f, "\n  {gutter}--> {file}:{line}")?;
        write!(f, "\n  {gutter} |\n  {line} | {code}\n  {gutter} | {marks}")
    }
}
