//! Walks a text and expands those uses of macros that the caller asks for.
//!
//! It knows only the macros that the text itself settles. All the expansions of one text share a
//! budget, so their work is in proportion to the text.

mod expand;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

pub(crate) use expand::{Definition, Expander, Piece};

use crate::conditions::{Branch, Conditions};
use crate::lex::{Lexer, Token, TokenKind};

/// The bytes that expansion may copy for each byte of text, and besides. A short list of uses of
/// one long macro is common.
const BUDGET_RATIO: usize = 16;
const BUDGET_BASE: usize = 2 << 20;

/// A choice among the definitions that may be in force.
pub(crate) struct Guess<'a> {
    /// Whether it takes the first of them, or the last.
    pub is_earliest: bool,
    /// The macros without arguments that it covers. The others are mostly defaults for options.
    pub plain: HashSet<&'a str>,
}

/// A place in a text, with the macros that are defined there.
pub(crate) struct Walk<'a> {
    pub tokens: Vec<Token<'a>>,
    /// What is taken for a macro whose definition an `#if` may have skipped; otherwise nothing is.
    pub guess: Option<Guess<'a>>,
    /// The index of the `)` of each `(` that has one.
    partners: HashMap<usize, usize>,
    /// The indices of the directives.
    directives: Vec<usize>,
    next: usize,
    conditions: Conditions,
    definitions: HashMap<&'a str, Rc<Definition<'a>>>,
    /// Of the definitions that may be in force, the first.
    earliest: HashMap<&'a str, Rc<Definition<'a>>>,
    budget: usize,
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens: Vec<_> = Lexer::new(text).collect();
        let (mut partners, mut open, mut directives) = (HashMap::new(), Vec::new(), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            match token.text {
                "(" => open.push(index),
                ")" => partners.extend(open.pop().map(|start| (start, index))),
                _ if token.kind == TokenKind::Directive => directives.push(index),
                _ => {}
            }
        }
        Self {
            tokens,
            guess: None,
            partners,
            directives,
            next: 0,
            conditions: Conditions::new(),
            definitions: HashMap::new(),
            earliest: HashMap::new(),
            budget: text.len().saturating_mul(BUDGET_RATIO).saturating_add(BUDGET_BASE),
        }
    }

    /// Takes in `directives` that stand before the text, for the sake of its `#if`s alone.
    pub fn assume(&mut self, directives: &str) {
        Lexer::new(directives).for_each(|directive| self.conditions.apply(&directive, None));
    }

    /// The macros whose bodies satisfy `is_wanted` in some definition, and those that name one.
    pub fn holders(&self, is_wanted: impl Fn(&[Token<'a>]) -> bool) -> HashSet<&'a str> {
        let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut pending = Vec::new();
        for &index in &self.directives {
            let words: Vec<_> = self.tokens[index].directive_words().collect();
            let [Token { text: "define", .. }, name, body @ ..] = &words[..] else { continue };
            body.iter().for_each(|word| users.entry(word.text).or_default().push(name.text));
            pending.extend(is_wanted(body).then_some(name.text));
        }
        let mut holders = HashSet::new();
        while let Some(name) = pending.pop() {
            holders.insert(name);
            pending.extend(users.remove(name).into_iter().flatten());
        }
        holders
    }

    /// Moves to the next token that is not certainly skipped, and gives its index.
    pub fn advance(&mut self) -> Option<usize> {
        loop {
            let index = self.step()?;
            if self.conditions.branch().is_some() {
                return Some(index);
            }
        }
    }

    /// Passes over the tokens before `end`.
    pub fn skip_to(&mut self, end: usize) {
        while self.next < end && self.step().is_some() {}
    }

    fn step(&mut self) -> Option<usize> {
        let token = *self.tokens.get(self.next)?;
        self.next += 1;
        if token.kind == TokenKind::Directive {
            self.conditions.apply(&token, self.tokens.get(self.next));
            if self.conditions.branch().is_some() {
                self.note_definition(&token);
            }
        }
        Some(self.next - 1)
    }

    fn note_definition(&mut self, directive: &Token<'a>) {
        let words: Vec<_> = directive.directive_words().collect();
        let [Token { text: "define", .. }, name, rest @ ..] = &words[..] else { return };
        let definition =
            Definition::read(name, rest).filter(|_| name.kind == TokenKind::Identifier);
        let Some(definition) = definition.map(Rc::new) else {
            return drop(self.definitions.remove(name.text));
        };
        if self.conditions.branch() == Some(Branch::ALWAYS) {
            self.earliest.remove(name.text);
        }
        self.earliest.entry(name.text).or_insert_with(|| Rc::clone(&definition));
        self.definitions.insert(name.text, definition);
    }

    fn definition(&self, name: &str) -> Option<&Definition<'a>> {
        let latest = self.definitions.get(name)?;
        let is_settled = latest.takes_arguments() || self.conditions.replacement(name).is_some();
        let definition = match self.conditions.is_defined(name) {
            Some(is_defined) => (is_defined && is_settled).then_some(latest),
            None => {
                let guess = self.guess.as_ref()?;
                let guessed = if guess.is_earliest { self.earliest.get(name)? } else { latest };
                (guessed.takes_arguments() || guess.plain.contains(name)).then_some(guessed)
            }
        };
        definition.map(|definition| &**definition)
    }

    /// The index after the `)` that closes the token at `index`, if that is a `(`.
    pub fn after_group(&self, index: usize) -> Option<usize> {
        self.partners.get(&index).map(|close| close + 1)
    }

    /// Whether a directive is among these tokens.
    pub fn has_directive(&self, tokens: &Range<usize>) -> bool {
        let first = self.directives.partition_point(|index| *index < tokens.start);
        self.directives.get(first).is_some_and(|index| *index < tokens.end)
    }

    /// The tokens of the use of a macro that starts at `index`, with any arguments.
    pub fn macro_use(&self, index: usize) -> Option<Range<usize>> {
        let definition = self.definition(self.tokens[index].text)?;
        let whole = self.after_group(index + 1).map(|end| index..end);
        let alone = (!definition.takes_arguments()).then_some(index..index + 1);
        whole.filter(|tokens| !self.has_directive(tokens)).or(alone)
    }

    /// The bytes from the first of these tokens to the last.
    pub fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].offset..self.tokens[tokens.end - 1].end()
    }

    /// The end of the directive that holds the byte at `offset`, if one does.
    pub fn end_of_directive(&self, offset: usize) -> Option<usize> {
        let count = self.directives.partition_point(|index| self.tokens[*index].offset <= offset);
        let end = self.tokens[self.directives[count.checked_sub(1)?]].end();
        (offset < end).then_some(end)
    }

    /// What `pieces` become here; `None` if they are malformed or grow too large.
    pub fn expand(&mut self, pieces: &[Piece<'a>]) -> Option<Vec<Piece<'a>>> {
        let mut budget = self.budget;
        let find = |name: &str| self.definition(name);
        let expanded =
            Expander { find: &find, budget: &mut budget, active: HashSet::new() }.expand(pieces, 0);
        self.budget = budget;
        expanded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(definitions: &str, uses: &str) -> Option<String> {
        let text = format!("{definitions}\n{uses}");
        let mut walk = Walk::new(&text);
        let first = walk.tokens.partition_point(|token| token.offset < definitions.len());
        walk.skip_to(first);
        let pieces = walk.expand(&Piece::list(&walk.tokens[first..]))?;
        Some(pieces.iter().map(|piece| &*piece.text).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn macros_expand_as_the_standard_says() {
        let definitions = "#define T float\n#define JOIN(a, b) a##b\n#define NAME(a, b) JOIN(a, b)
            #define QUOTE(a) #a\n#define CALL(f, ...) f(0, ##__VA_ARGS__)\n#define ALIAS NAME
            #define self self + 1\n#define NONE() none\n#if A\n#define DOUBT 1\n#endif";
        let cases = [
            ("JOIN(k_, T) NAME(k_, T) ALIAS(, T) JOIN(a b, )", "k_T k_float float a b"),
            (r#"QUOTE( ld.cg  "\n" )"#, r#""ld.cg \"\\n\"""#),
            ("CALL(f) CALL(g, (1, 2), 3)", "f ( 0 ) g ( 0 , ( 1 , 2 ) , 3 )"),
            ("self NONE NONE() DOUBT", "self + 1 NONE none DOUBT"),
        ];
        for (uses, expected) in cases {
            assert_eq!(expanded(definitions, uses).as_deref(), Some(expected));
        }
        for malformed in ["JOIN(a)", "JOIN(a, b", "JOIN(/, /)"] {
            assert_eq!(expanded(definitions, malformed), None, "{malformed}");
        }
    }

    #[test]
    fn a_macro_that_doubles_itself_runs_out_of_budget() {
        let uses = format!("{}word_of_some_length{}", "TWICE(".repeat(40), ")".repeat(40));
        assert_eq!(expanded("#define TWICE(a) a##a", "TWICE(x)").unwrap(), "xx");
        assert_eq!(expanded("#define TWICE(a) a a", &uses), None);
    }
}
