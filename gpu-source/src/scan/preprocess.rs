//! Turns a text into the words that the parser reads: no directives, no text that is certainly
//! skipped, plain macros expanded, and brackets paired.

use std::collections::HashSet;
use std::sync::Arc;

use super::Location;
use super::words::Word;
use crate::conditions::{Branch, Conditions};
use crate::lex::{Lexer, Token, TokenKind, UNNAMED};

const GLOBAL: &str = "__global__";

/// How deep macros are followed through each other.
const MAX_EXPANSION_DEPTH: usize = 16;

/// Bytes of macro text that may be expanded for each byte of source, which keeps a scan linear.
const EXPANSION_RATIO: usize = 8;

/// A source, ready to parse.
pub(super) struct Preprocessed<'a> {
    pub words: Vec<Word<'a>>,
    pub conditions: Conditions,
    /// Each file name, with the offset from which it holds.
    files: Vec<(usize, Arc<str>)>,
}

impl<'a> Preprocessed<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut reader = Reader {
            text,
            words: Vec::new(),
            conditions: Conditions::new(),
            open: Vec::new(),
            braces: 0,
            nesting_at_if: Vec::new(),
            kernel_markers: HashSet::from([GLOBAL]),
            expanding: Vec::new(),
            expansion_budget: text.len().saturating_mul(EXPANSION_RATIO),
        };
        let mut files = vec![(0, Arc::from(UNNAMED))];
        let mut lexer = Lexer::new(text);
        while let Some(token) = lexer.next() {
            if token.kind == TokenKind::Directive {
                reader.directive(&token, lexer.clone().next().as_ref());
                files.extend(lexer.file().map(|file| (token.offset, Arc::clone(file))));
            } else if let Some(branch) = reader.conditions.branch() {
                reader.expand(Word::new(token, branch));
            }
        }
        Self { words: reader.words, conditions: reader.conditions, files }
    }

    pub fn locate(&self, word: &Word<'_>) -> Location {
        let index = self.files.partition_point(|(start, _)| *start <= word.offset) - 1;
        Location { file: Arc::clone(&self.files[index].1), line: word.line }
    }
}

struct Reader<'a> {
    text: &'a str,
    words: Vec<Word<'a>>,
    conditions: Conditions,
    /// The index of each bracket that is not yet closed.
    open: Vec<usize>,
    /// How many of those are braces.
    braces: usize,
    /// For each open `#if`, the number of open brackets and of open braces before it.
    nesting_at_if: Vec<(usize, usize)>,
    /// `__global__`, and the macros that hold it in any branch.
    kernel_markers: HashSet<&'a str>,
    /// The macros being expanded, which do not expand within themselves.
    expanding: Vec<&'a str>,
    expansion_budget: usize,
}

impl<'a> Reader<'a> {
    fn directive(&mut self, directive: &Token<'a>, next: Option<&Token<'a>>) {
        let branch_before = self.conditions.branch();
        self.conditions.apply(directive, next);
        match directive.directive_words().next().map(|word| word.text) {
            Some("if" | "ifdef" | "ifndef") => {
                self.nesting_at_if.push((self.open.len(), self.braces));
            }
            Some("else" | "elif" | "elifdef" | "elifndef") => {
                if let Some(branch) = self.conditions.branch() {
                    self.restore_nesting(directive, branch_before.unwrap_or(branch));
                }
            }
            Some("endif") => drop(self.nesting_at_if.pop()),
            Some("define") if branch_before.is_some() => self.note_kernel_marker(directive),
            _ => {}
        }
    }

    fn note_kernel_marker(&mut self, definition: &Token<'a>) {
        let words: Vec<&str> = definition.directive_words().map(|word| word.text).collect();
        let [_, name, body @ ..] = &words[..] else { return };
        let holds_marker = body.iter().any(|word| self.kernel_markers.contains(word));
        if holds_marker && !body.windows(3).any(starts_instance) {
            self.kernel_markers.insert(name);
        }
    }

    /// Branches often each open or close the same bracket. The next one must start as the first
    /// did, so brackets are made up to undo what the last one left.
    fn restore_nesting(&mut self, directive: &Token<'a>, branch: Branch) {
        let Some(&(brackets, braces)) = self.nesting_at_if.last() else { return };
        let made_up = |text| {
            let token = Token { kind: TokenKind::Punctuation, text, ..*directive };
            Word { is_written: false, ..Word::new(token, branch) }
        };
        while self.open.len() > brackets {
            let opening = self.words[self.open[self.open.len() - 1]].text;
            self.push(made_up(closing(opening)));
        }
        while self.braces < braces && self.expansion_budget > 0 {
            self.expansion_budget -= 1;
            self.push(made_up("{"));
        }
    }

    /// Adds a word, or what it expands to. Only macros that read as types or specifiers expand, so
    /// an extent that is a macro never passes for a literal.
    fn expand(&mut self, mut word: Word<'a>) {
        word.is_macro = word.is_name() && self.conditions.may_be_macro(word.text);
        word.marks_kernel =
            word.text == GLOBAL || (word.is_macro && self.kernel_markers.contains(word.text));
        let Some(body) = self.replacement(&word) else { return self.push(word) };
        self.expanding.push(word.text);
        for token in Lexer::fragment(body) {
            self.expand(Word { kind: token.kind, text: token.text, is_written: false, ..word });
        }
        self.expanding.pop();
    }

    fn replacement(&mut self, word: &Word<'a>) -> Option<&'a str> {
        let may_expand = word.is_macro
            && self.expanding.len() < MAX_EXPANSION_DEPTH
            && !self.expanding.contains(&word.text);
        let body = &self.text[self.conditions.replacement(word.text).filter(|_| may_expand)?];
        self.expansion_budget = self.expansion_budget.checked_sub(body.len())?;
        let first = Lexer::fragment(body).next();
        let is_specifier = |first: Token<'_>| {
            first.kind == TokenKind::Identifier || matches!(first.text, "::" | "[" | "}")
        };
        first.is_none_or(is_specifier).then_some(body)
    }

    fn push(&mut self, word: Word<'a>) {
        let index = self.words.len();
        self.words.push(word);
        match word.text {
            "(" | "[" => self.open.push(index),
            "{" => {
                self.open.push(index);
                self.braces += 1;
            }
            // A brace also ends whatever was left open inside it, which confines a typing mistake.
            "}" if self.braces > 0 => {
                while !self.close(index) {
                    self.open.pop();
                }
                self.braces -= 1;
            }
            ")" | "]" => drop(self.close(index)),
            _ => {}
        }
    }

    /// Pairs the word at `index` with the innermost open bracket, if it is the one to close it.
    fn close(&mut self, index: usize) -> bool {
        let text = self.words[index].text;
        let Some(start) = self.open.pop_if(|start| closing(self.words[*start].text) == text) else {
            return false;
        };
        self.words[start].width = index + 1 - start;
        true
    }
}

/// Whether three words start an instantiation or a specialisation, which makes no new kernel.
fn starts_instance(words: &[&str]) -> bool {
    matches!(words, ["template", next, last] if *next != "<" || *last == ">")
}

fn closing(opening: &str) -> &'static str {
    match opening {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}
