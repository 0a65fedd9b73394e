//! Cuts a source into its functions and macros, by their brackets alone.

use std::collections::HashMap;
use std::sync::Arc;

use gpu_source::lex::{Lexer, Token, TokenKind};

/// Words that have brackets after them in a heading, but do not name the function.
const QUALIFIERS: [&str; 5] =
    ["__launch_bounds__", "__attribute__", "noexcept", "decltype", "requires"];

#[derive(Clone)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub file: Option<Arc<str>>,
    pub line: u32,
    /// Whether an `#if` within its function may remove it.
    pub is_conditional: bool,
}

/// The body of a function or a macro.
pub(super) struct Definition<'a> {
    pub kind: Kind,
    pub words: Vec<Word<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Kernel,
    Function,
    Macro,
}

/// By name, with no scope.
pub(super) type Definitions<'a> = HashMap<&'a str, Vec<Definition<'a>>>;

/// The name under which the words outside all functions are listed.
const OUTSIDE: &str = "";

struct Reader<'a> {
    lexer: Lexer<'a>,
    definitions: Definitions<'a>,
    /// How many `#if`s are open.
    conditions: usize,
}

/// None if the braces do not match, as when each branch of an `#if` opens one.
pub(super) fn definitions(text: &str) -> Option<Definitions<'_>> {
    let mut reader = Reader { lexer: Lexer::new(text), definitions: HashMap::new(), conditions: 0 };
    let (mut name, mut kind, mut depth, mut outside) = (None, Kind::Function, 0_usize, Vec::new());
    while let Some(token) = reader.next() {
        match token.text {
            "__global__" => kind = Kind::Kernel,
            "(" => {
                let before = outside.last().map(|word: &Word<'_>| word.text);
                name = before.filter(|it| depth == 0 && !QUALIFIERS.contains(it)).or(name);
                depth += 1;
            }
            ")" => depth = depth.checked_sub(1)?,
            ";" | "{" | "}" if depth == 0 => {
                if let Some(name) = name.take().filter(|_| token.text == "{") {
                    let words = reader.body()?;
                    reader.define(name, kind, words);
                }
                kind = Kind::Function;
            }
            _ => {}
        }
        outside.push(reader.word(&token, false));
    }
    reader.define(OUTSIDE, Kind::Function, outside);
    Some(reader.definitions)
}

impl<'a> Reader<'a> {
    /// The next token that is no directive.
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let token = self.lexer.next()?;
            if token.kind != TokenKind::Directive {
                return Some(token);
            }
            let mut words = token.directive_words();
            match words.next().map(|word| word.text) {
                Some("if" | "ifdef" | "ifndef") => self.conditions += 1,
                Some("endif") => self.conditions = self.conditions.saturating_sub(1),
                Some("define") => {
                    let name = words.next().map_or(OUTSIDE, |word| word.text);
                    let words = words.map(|word| self.word(&word, false)).collect();
                    self.define(name, Kind::Macro, words);
                }
                _ => {}
            }
        }
    }

    /// The words up to the `}` that closes the body which has just opened.
    fn body(&mut self) -> Option<Vec<Word<'a>>> {
        let (conditions, mut depth, mut words) = (self.conditions, 0_usize, Vec::new());
        loop {
            let token = self.next()?;
            match token.text {
                "{" => depth += 1,
                "}" if depth == 0 => return Some(words),
                "}" => depth -= 1,
                "__global__" => return None,
                _ => {}
            }
            words.push(self.word(&token, self.conditions > conditions));
        }
    }

    fn word(&self, token: &Token<'a>, is_conditional: bool) -> Word<'a> {
        Word {
            text: token.text,
            file: self.lexer.file().cloned(),
            line: token.line,
            is_conditional,
        }
    }

    fn define(&mut self, name: &'a str, kind: Kind, words: Vec<Word<'a>>) {
        self.definitions.entry(name).or_default().push(Definition { kind, words });
    }
}
