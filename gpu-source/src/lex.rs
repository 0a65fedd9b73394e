//! Splits C++ into tokens, without running the preprocessor.
//!
//! Any text can be lexed, in one pass: what is malformed is left for the compiler to report.

use std::fmt::Write;
use std::sync::Arc;

/// What a text is called until a `#line` directive names it.
pub(crate) const UNNAMED: &str = "<source>";

/// The C++ standard's limit on the delimiter of a raw string.
const MAX_RAW_DELIMITER: usize = 16;

/// The class of a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Identifier,
    /// A number, with its separators and suffix.
    Number,
    /// A string or a character, with its prefix and quotes.
    Literal,
    /// An operator, a bracket or a stray character.
    Punctuation,
    /// A whole preprocessor line, from its `#` up to the newline that ends it.
    Directive,
}

/// One token. Comments and white space make none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// Its class.
    pub kind: TokenKind,
    /// Its spelling.
    pub text: &'a str,
    /// The byte offset of its start.
    pub offset: usize,
    /// The line where it starts, as `#line` directives have it.
    pub line: u32,
}

impl<'a> Token<'a> {
    /// The byte offset just after it.
    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    /// The tokens of a directive after its `#`; none for any other token.
    pub fn directive_words(&self) -> impl Iterator<Item = Token<'a>> + use<'a> {
        let words = if self.kind == TokenKind::Directive { &self.text[1..] } else { "" };
        let start = self.offset + 1;
        let lexer = Lexer { line: self.line, ..Lexer::fragment(words) };
        lexer.map(move |word| Token { offset: start + word.offset, ..word })
    }

    /// The header that it names, if it is an `#include` with no macro in it.
    pub(crate) fn included_header(&self) -> Option<HeaderName<'a>> {
        let mut words = self.directive_words();
        words.next().filter(|word| word.text == "include")?;
        let rest = &self.text[words.next()?.offset - self.offset..];
        let is_quoted = rest.starts_with('"');
        let (name, _) =
            rest.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
        Some(HeaderName { name, is_quoted })
    }
}

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeaderName<'a> {
    pub name: &'a str,
    /// Whether it stands in quotes, and so is first looked for beside the including file.
    pub is_quoted: bool,
}

/// An iterator over the tokens of a text, which follows its `#line` directives.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    text: &'a str,
    position: usize,
    at_line_start: bool,
    file: Option<Arc<str>>,
    line: u32,
    /// The offset up to which newlines have been added to `line`.
    counted: usize,
    unclosed: Option<u32>,
}

impl<'a> Lexer<'a> {
    /// Starts at the first line of `text`.
    pub fn new(text: &'a str) -> Self {
        let position = text.len() - text.trim_start_matches('\u{feff}').len();
        Self {
            text,
            position,
            at_line_start: true,
            file: None,
            line: 1,
            counted: 0,
            unclosed: None,
        }
    }

    /// Lexes a part of one logical line, where `#` starts no directive.
    pub(crate) fn fragment(text: &'a str) -> Self {
        Self { at_line_start: false, ..Self::new(text) }
    }

    /// The file that the latest `#line` directive named.
    pub fn file(&self) -> Option<&Arc<str>> {
        self.file.as_ref()
    }

    /// Moves on to the next line that starts with `#`, which is much quicker than lexing. The text
    /// must have no comments, as after the preprocessor.
    pub fn skip_to_directive(&mut self) {
        let found = self.text[self.position..].find("\n#");
        self.position = found.map_or(self.text.len(), |at| self.position + at);
    }

    /// The line of a comment or a raw string that has run on to the end of the text.
    pub(crate) fn unclosed(&self) -> Option<u32> {
        self.unclosed
    }

    /// The line at `position`.
    fn current_line(&self) -> u32 {
        self.line.saturating_add(count_lines(&self.text[self.counted..self.position]))
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Steps over a backslash that joins two lines.
    fn skip_continuation(&mut self) -> bool {
        let length = match self.rest() {
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            _ => 0,
        };
        self.position += length;
        length > 0
    }

    /// Moves past the next `end`, or to the end of the text.
    fn skip_through(&mut self, end: &str) {
        let found = self.text[self.position..].find(end);
        if found.is_none() {
            self.unclosed = Some(self.current_line());
        }
        self.position = found.map_or(self.text.len(), |at| self.position + at + end.len());
    }

    /// Steps over white space and comments, up to a token or the end of the logical line.
    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c', ..] => self.position += 1,
                [b'/', b'*', ..] => {
                    self.position += 2;
                    self.skip_through("*/");
                }
                [b'/', b'/', ..] => {
                    while !self.at_line_end() {
                        if !self.skip_continuation() {
                            self.position += 1;
                        }
                    }
                }
                _ if self.skip_continuation() => {}
                _ => return,
            }
        }
    }

    fn at_line_end(&self) -> bool {
        matches!(self.rest(), [] | [b'\n', ..])
    }

    /// Steps over one token other than a directive.
    fn skip_token(&mut self) -> TokenKind {
        match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.skip_number(),
            [quote @ (b'"' | b'\''), ..] => self.skip_quoted(*quote),
            [first, ..] if is_word_byte(*first) => self.skip_word(),
            rest => {
                self.position += punctuation_length(rest);
                TokenKind::Punctuation
            }
        }
    }

    fn skip_number(&mut self) -> TokenKind {
        loop {
            self.position += match self.rest() {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
                [b'\'', next, ..] if next.is_ascii_alphanumeric() => 1,
                [byte, ..] if is_word_byte(*byte) || *byte == b'.' => 1,
                _ => return TokenKind::Number,
            };
        }
    }

    /// Steps over an identifier, and over the literal that it is the prefix of, if any.
    fn skip_word(&mut self) -> TokenKind {
        let start = self.position;
        self.position += self.rest().iter().take_while(|byte| is_word_byte(**byte)).count();
        match (&self.text[start..self.position], self.rest().first()) {
            ("R" | "LR" | "uR" | "UR" | "u8R", Some(b'"')) => self.skip_raw_string(),
            ("L" | "u" | "U" | "u8", Some(quote @ (b'"' | b'\''))) => self.skip_quoted(*quote),
            _ => TokenKind::Identifier,
        }
    }

    /// An unclosed literal ends with its line, as the apostrophe in `#error don't` must.
    fn skip_quoted(&mut self, quote: u8) -> TokenKind {
        self.position += 1;
        while !self.at_line_end() {
            if self.skip_continuation() {
                continue;
            }
            let byte = self.rest()[0];
            self.position += 1;
            if byte == quote {
                break;
            }
            if byte == b'\\' && !self.at_line_end() {
                self.position += 1;
            }
        }
        TokenKind::Literal
    }

    fn skip_raw_string(&mut self) -> TokenKind {
        let mut opening = self.rest().iter().take(MAX_RAW_DELIMITER + 2);
        let Some(length) = opening.position(|byte| *byte == b'(') else {
            return self.skip_quoted(b'"');
        };
        let end = format!("){}\"", &self.text[self.position + 1..self.position + length]);
        self.position += length + 1;
        self.skip_through(&end);
        TokenKind::Literal
    }

    fn skip_directive(&mut self) -> TokenKind {
        while !self.at_line_end() {
            self.skip_token();
            self.skip_blanks();
        }
        TokenKind::Directive
    }

    /// Obeys `#line 7 "file"` and its short form `# 7 "file"`.
    fn follow_line_directive(&mut self, directive: &Token<'a>) {
        let mut words = directive.directive_words().map(|word| word.text).peekable();
        words.next_if_eq(&"line");
        let Some(line) = words.next().and_then(|number| number.parse::<u32>().ok()) else {
            return;
        };
        // The number is that of the line after the directive's own newline.
        self.line = line;
        self.counted = self.text.len().min(self.position + 1);
        if let Some(name) = words.next().and_then(unquote) {
            self.file = Some(name.into());
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        while *self.rest().first()? == b'\n' {
            self.position += 1;
            self.at_line_start = true;
            self.skip_blanks();
        }
        let offset = self.position;
        self.line = self.current_line();
        self.counted = offset;

        let is_directive = self.at_line_start && self.rest()[0] == b'#';
        self.at_line_start = false;
        let kind = if is_directive { self.skip_directive() } else { self.skip_token() };
        let token =
            Token { kind, text: &self.text[offset..self.position], offset, line: self.line };
        if is_directive {
            self.follow_line_directive(&token);
        }
        Some(token)
    }
}

/// Only some operators matter as a whole. `>>` is not one, because it may close two templates.
fn punctuation_length(rest: &[u8]) -> usize {
    match rest {
        [b'.', b'.', b'.', ..] => 3,
        [b'-', b'>', ..] | [b'<' | b'>' | b'=' | b'!', b'=', ..] => 2,
        [first @ (b':' | b'<' | b'&' | b'|' | b'#'), second, ..] if first == second => 2,
        _ => 1,
    }
}

/// Every byte of a character beyond ASCII counts, so a token never ends inside one.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The number of newlines in `text`.
pub(crate) fn count_lines(text: &str) -> u32 {
    u32::try_from(text.bytes().filter(|byte| *byte == b'\n').count()).unwrap_or(u32::MAX)
}

/// The value of an integer literal.
pub(crate) fn integer_value(literal: &str) -> Option<u64> {
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']).replace('\'', "");
    let (radix, prefix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', _, ..] => (8, 1),
        _ => (10, 0),
    };
    u64::from_str_radix(&digits[prefix..], radix).ok()
}

/// The directive, with its newline, that makes the next line be `line` of `file`.
pub fn line_directive(file: &str, line: u32) -> String {
    // C++ allows neither line 0 nor one beyond an `int`.
    let line = line.clamp(1, i32::MAX.unsigned_abs());
    let mut directive = format!("#line {line} \"");
    for character in file.chars() {
        match character {
            '\\' | '"' => directive.extend(['\\', character]),
            _ if character.is_ascii_control() => {
                write!(directive, "\\{:03o}", u32::from(character)).expect("a string grows");
            }
            _ => directive.push(character),
        }
    }
    directive + "\"\n"
}

/// Undoes the quoting of [`line_directive`].
fn unquote(literal: &str) -> Option<String> {
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?;
    let mut name = String::new();
    while let Some((plain, escaped)) = rest.split_once('\\') {
        name.push_str(plain);
        let octal = escaped.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let character = octal.map(char::from).or(escaped.chars().next())?;
        name.push(character);
        rest = &escaped[if octal.is_some() { 3 } else { character.len_utf8() }..];
    }
    Some(name + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spellings(text: &str) -> Vec<&str> {
        Lexer::new(text).map(|token| token.text).collect()
    }

    #[test]
    fn comments_make_no_tokens() {
        assert_eq!(spellings("a /* b \n */ c // d \\\r\n e\n f /*/ g"), ["a", "c", "f"]);
    }

    #[test]
    fn a_literal_is_one_token() {
        let literals =
            [r#""a\"// b""#, r"'\''", "1'000'000", "1.5e-3f", "R\"x(a)\"\n)x\"", "u8\"é\\é\""];
        assert_eq!(spellings(&literals.join(" ")), literals);
    }

    #[test]
    fn a_directive_spans_its_continuations_and_comments() {
        let directive = "# define A \\\n 1 /* \n */ don't";
        assert_eq!(spellings(&format!("\u{feff}{directive}\na # b")), [directive, "a", "#", "b"]);
    }

    #[test]
    fn line_directives_set_the_file_and_line() {
        let name = "odd \"name\"\\\n1é.cu";
        let text = format!("a\n{}\nb /*\n*/ c", line_directive(name, 40));
        let mut lexer = Lexer::new(&text);
        let lines: Vec<u32> = lexer.by_ref().map(|token| token.line).collect();
        assert_eq!(lines, [1, 2, 41, 42]);
        assert_eq!(lexer.file().map(|file| &**file), Some(name));
    }

    #[test]
    fn integers_are_read_in_every_base() {
        let values = ["0", "1'024u", "0x1F", "010", "0b11", "1.0"].map(integer_value);
        assert_eq!(values, [Some(0), Some(1024), Some(31), Some(8), Some(3), None]);
    }
}
