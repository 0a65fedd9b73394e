//! Splits preprocessed C++ into tokens, each with the file and line that the user wrote it on.

/// A word, a number, a literal or one character of punctuation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    /// The file's name as its line marker spells it.
    pub(super) file: &'a str,
    pub(super) line: u32,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The tokens of the files that `wanted` accepts, leaving out system headers.
pub(super) fn tokens(source: &str, wanted: impl Fn(&str) -> bool) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let (mut file, mut line, mut skipping) = ("", 1, false);
    // Whether each open include is a system header. Their macros, expanded elsewhere, do not count.
    let mut includes = Vec::new();
    let mut at = 0;
    while at < source.len() {
        let end = source[at..].find('\n').map_or(source.len(), |length| at + length);
        if let Some((number, name, flags)) = line_marker(&source[at..end]) {
            if flags.contains('1') {
                includes.push(flags.contains('3'));
            } else if flags.contains('2') {
                includes.pop();
            }
            (file, line) = (name, number);
            skipping = includes.contains(&true) || !wanted(file);
            at = end + 1;
            continue;
        }
        if skipping || source[at..end].trim_start().starts_with('#') {
            at = end;
        }
        while at < source.len() && source.as_bytes()[at] != b'\n' {
            let text = &source[at..at + token_length(&source[at..])];
            if !text.trim_start().is_empty() {
                found.push(Token { text, start: at, file, line });
                line = line.wrapping_add(text.matches('\n').count() as u32);
            }
            at += text.len();
        }
        line = line.wrapping_add(1);
        at += 1;
    }
    found
}

/// Reads `# 12 "file" 1 3`.
fn line_marker(line: &str) -> Option<(u32, &str, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (file, flags) = rest.rsplit_once('"')?;
    Some((number.parse().ok()?, file, flags))
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    if matches!(bytes[0], b'"' | b'\'') {
        return quoted_length(bytes);
    }
    let is_number = bytes[0].is_ascii_digit();
    let in_word = |byte: &&u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'$' | 0x80..)
            || (is_number && matches!(byte, b'\'' | b'.'))
    };
    let length = bytes.iter().take_while(in_word).count().max(1);
    let is_raw = matches!(&text[..length], "R" | "LR" | "uR" | "UR" | "u8R");
    let raw = text[length..].strip_prefix('"').filter(|_| is_raw).and_then(|body| {
        let closing = format!("){}\"", body.split_once('(')?.0);
        Some(1 + body.find(&closing)? + closing.len())
    });
    length + raw.unwrap_or(0)
}

fn quoted_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[0] {
            return at + 1;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}
