//! Kernel names as users type them, checked before they enter source code.

use std::fmt;

use super::defines::is_identifier;

const LONGEST_NAME: usize = 4096;

/// A qualified name with optional template arguments, such as `flow::step<float, 2>`. It displays
/// in one spelling, whatever spaces it was typed with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelName {
    /// The part before any `<`, with no leading `::`.
    pub path: String,
    /// The rest, with its angle brackets; empty if there is none.
    pub arguments: String,
}

impl KernelName {
    /// Reads a name.
    ///
    /// # Errors
    /// If `text` is anything more or less than one name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (path, arguments) = text.split_at(text.find('<').unwrap_or(text.len()));
        let path = path.trim();
        let parts: Vec<_> = path.strip_prefix("::").unwrap_or(path).split("::").collect();
        let parts: Vec<_> = parts.into_iter().map(str::trim).collect();
        let is_path = text.len() <= LONGEST_NAME && parts.iter().all(|part| is_identifier(part));
        match respell(arguments.trim_end()).filter(|_| is_path) {
            Some(arguments) => Ok(Self { path: parts.join("::"), arguments }),
            None => Err(format!(
                "{:?} is not a kernel's name, such as `saxpy` or `flow::step<float, 2>`",
                &text[..floor_boundary(text, LONGEST_NAME)]
            )),
        }
    }

    /// The name without its namespaces and arguments.
    pub fn last_word(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
    }
}

impl fmt::Display for KernelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.path, self.arguments)
    }
}

fn floor_boundary(text: &str, limit: usize) -> usize {
    (0..=limit.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// One list of template arguments, with spaces only after commas and between words.
fn respell(arguments: &str) -> Option<String> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut spelled = String::new();
    let mut closers = Vec::new();
    let mut follows_space = false;
    for letter in arguments.chars() {
        if closers.is_empty() && !spelled.is_empty() {
            return None;
        }
        match letter {
            '<' => closers.push('>'),
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '>' | ')' | ']' if closers.pop() == Some(letter) => {}
            ' ' | ',' | ':' | '*' | '&' | '+' | '-' | '.' => {}
            _ if is_word(letter) => {}
            _ => return None,
        }
        let joins_words = follows_space && is_word(letter) && spelled.ends_with(is_word);
        follows_space = letter == ' ';
        if !follows_space {
            if joins_words || spelled.ends_with(',') {
                spelled.push(' ');
            }
            spelled.push(letter);
        }
    }
    // A lone colon beside an angle bracket would be a digraph for a square one.
    (closers.is_empty() && !spelled.replace("::", "").contains(':')).then_some(spelled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        let canonical = "flow::step<unsigned int, Pair<a::B, -2>, (Kind)1>";
        let loose = " :: flow :: step < unsigned  int,Pair<a::B , -2 > ,( Kind ) 1 > ";
        for text in [canonical, loose] {
            let name = KernelName::parse(text).unwrap();
            assert_eq!((name.to_string().as_str(), name.last_word()), (canonical, "step"));
        }
    }

    #[test]
    fn anything_but_one_name_is_refused() {
        let long = "é".repeat(LONGEST_NAME);
        let texts = [
            "",
            "1k",
            "a b",
            "k;",
            "k()",
            "a::",
            "k<",
            "k<1>>",
            "k<1>, j<2>",
            "k<1>::x",
            "k<(>)",
            "k<1\n>",
            "k</*>",
            "k<\"a\">",
            "k<{}>",
            "k<:a:>",
            "k<#>",
            &long,
        ];
        for text in texts {
            assert!(KernelName::parse(text).is_err(), "{text:?}");
        }
    }
}
