//! Replaces macros as the preprocessor does, with arguments, `#` and `##`.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::lex::{Lexer, Token, TokenKind};

/// How deep macros are followed into each other's arguments. It bounds the recursion.
const MAX_DEPTH: usize = 48;

const REST: &str = "__VA_ARGS__";

/// A token that a macro may have made.
#[derive(Clone, Debug)]
pub(crate) struct Piece<'a> {
    pub kind: TokenKind,
    pub text: Cow<'a, str>,
    /// Where the text spells it, unless `#` or `##` made it.
    pub offset: Option<usize>,
    /// Whether it names a macro within that macro's own expansion, and so stays as it is.
    pub is_spent: bool,
    follows_blank: bool,
}

impl<'a> Piece<'a> {
    pub fn list(tokens: &[Token<'a>]) -> Vec<Self> {
        let piece = |(index, token): (usize, &Token<'a>)| Self {
            kind: token.kind,
            text: token.text.into(),
            offset: Some(token.offset),
            is_spent: false,
            follows_blank: index > 0 && tokens[index - 1].end() != token.offset,
        };
        tokens.iter().enumerate().map(piece).collect()
    }

    /// Whether the text has it right after `previous`, as the second half of `+=` is.
    pub fn touches(&self, previous: &Self) -> bool {
        self.offset.is_some() && self.offset == previous.offset.map(|at| at + previous.text.len())
    }

    /// The pieces as one line of C++.
    pub fn spell(pieces: &[Self]) -> String {
        Self::join(pieces, |previous, piece| !piece.touches(previous))
    }

    fn join(pieces: &[Self], is_apart: impl Fn(&Self, &Self) -> bool) -> String {
        let mut text = String::new();
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 && is_apart(&pieces[index - 1], piece) {
                text.push(' ');
            }
            text += &piece.text;
        }
        text
    }

    /// The one token that `text` is, if it is one.
    fn made(text: String, follows_blank: bool) -> Option<Self> {
        let kind = Lexer::fragment(&text).next().filter(|it| it.text == text)?.kind;
        Some(Self { kind, text: text.into(), offset: None, is_spent: false, follows_blank })
    }
}

/// What follows `#define NAME`.
#[derive(Debug)]
pub(crate) struct Definition<'a> {
    /// `None` if it takes no parentheses.
    parameters: Option<Vec<&'a str>>,
    is_variadic: bool,
    body: Vec<Piece<'a>>,
}

impl<'a> Definition<'a> {
    /// A real macro has far fewer parameters. The limit keeps their look-up short.
    const MAX_PARAMETERS: usize = 256;

    pub fn read(name: &Token<'a>, rest: &[Token<'a>]) -> Option<Self> {
        if rest.first().is_none_or(|open| open.text != "(" || open.offset != name.end()) {
            return Some(Self { parameters: None, is_variadic: false, body: Piece::list(rest) });
        }
        let close = rest.iter().take(2 * Self::MAX_PARAMETERS).position(|it| it.text == ")")?;
        let list = &rest[1..close];
        let name = |piece: &[Token<'a>]| Some(piece.first()?.text);
        let names = list.split(|it| it.text == ",").filter_map(name);
        Some(Self {
            parameters: Some(names.map(|it| if it == "..." { REST } else { it }).collect()),
            is_variadic: list.last().is_some_and(|last| last.text == "..."),
            body: Piece::list(&rest[close + 1..]),
        })
    }

    pub fn takes_arguments(&self) -> bool {
        self.parameters.is_some()
    }

    pub fn len(&self) -> usize {
        self.body.len()
    }

    fn parameter(&self, piece: &Piece<'_>) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|name| *name == piece.text)
    }
}

/// What is still to be read.
enum Step<'a> {
    Piece(Piece<'a>),
    /// The end of the named macro's expansion.
    End(String),
}

/// One expansion. Each method gives `None` if the text is malformed or the budget is spent.
pub(crate) struct Expander<'m, 'a> {
    pub find: &'m dyn Fn(&str) -> Option<&'m Definition<'a>>,
    /// The bytes that may still be copied.
    pub budget: &'m mut usize,
    /// The macros that are being expanded.
    pub active: HashSet<String>,
}

impl<'a> Expander<'_, 'a> {
    pub fn expand(&mut self, input: &[Piece<'a>], depth: usize) -> Option<Vec<Piece<'a>>> {
        (depth < MAX_DEPTH).then_some(())?;
        self.charge(input)?;
        let mut pending: Vec<_> = input.iter().rev().cloned().map(Step::Piece).collect();
        let mut output = Vec::new();
        while let Some(mut piece) = self.take(&mut pending) {
            let definition = (self.find)(&piece.text);
            piece.is_spent |= self.active.contains(&*piece.text);
            let definition = definition.filter(|it| {
                !piece.is_spent && (!it.takes_arguments() || self.take_opening(&mut pending))
            });
            let Some(definition) = definition else {
                output.push(piece);
                continue;
            };
            let arguments = self.arguments(definition, &mut pending)?;
            let mut body = self.substitute(definition, &arguments, depth)?;
            if let Some(first) = body.first_mut() {
                first.follows_blank = piece.follows_blank;
            }
            self.active.insert(piece.text.to_string());
            pending.push(Step::End(piece.text.into_owned()));
            pending.extend(body.into_iter().rev().map(Step::Piece));
        }
        Some(output)
    }

    fn charge(&mut self, pieces: &[Piece<'_>]) -> Option<()> {
        let left = self.budget.checked_sub(pieces.iter().map(|piece| piece.text.len()).sum());
        *self.budget = left.unwrap_or(0);
        left.map(drop)
    }

    fn take(&mut self, pending: &mut Vec<Step<'a>>) -> Option<Piece<'a>> {
        loop {
            match pending.pop()? {
                Step::Piece(piece) => return Some(piece),
                Step::End(name) => self.active.remove(&name),
            };
        }
    }

    /// Takes the next piece if it is a `(`.
    fn take_opening(&mut self, pending: &mut Vec<Step<'a>>) -> bool {
        let Some(next) = self.take(pending) else { return false };
        let is_opening = next.text == "(";
        pending.extend((!is_opening).then_some(Step::Piece(next)));
        is_opening
    }

    /// Takes one argument for each parameter, and the `)` after them.
    fn arguments(
        &mut self,
        definition: &Definition<'a>,
        pending: &mut Vec<Step<'a>>,
    ) -> Option<Vec<Vec<Piece<'a>>>> {
        let Some(parameters) = &definition.parameters else { return Some(Vec::new()) };
        let (mut arguments, mut depth) = (vec![Vec::new()], 0_usize);
        loop {
            let piece = self.take(pending)?;
            let is_in_rest = definition.is_variadic && arguments.len() == parameters.len();
            match &*piece.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !is_in_rest => {
                    arguments.push(Vec::new());
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            arguments.last_mut()?.push(piece);
        }
        if definition.is_variadic && arguments.len() + 1 == parameters.len() {
            arguments.push(Vec::new());
        }
        (arguments.len() == parameters.len().max(1)).then_some(arguments)
    }

    fn substitute(
        &mut self,
        definition: &Definition<'a>,
        arguments: &[Vec<Piece<'a>>],
        depth: usize,
    ) -> Option<Vec<Piece<'a>>> {
        self.charge(&definition.body)?;
        let argument = |piece: &Piece<'_>| Some(&arguments[definition.parameter(piece)?]);
        let mut output: Vec<Piece<'a>> = Vec::new();
        // Whether a `##` came last, and whether it has something on its left.
        let (mut is_pasting, mut has_left) = (false, false);
        let mut body = definition.body.iter().peekable();
        while let Some(piece) = body.next() {
            let mut pieces = match argument(piece) {
                _ if piece.text == "##" => {
                    is_pasting = true;
                    continue;
                }
                _ if piece.text == "#" && definition.takes_arguments() => {
                    vec![stringified(argument(body.next()?)?)?]
                }
                Some(raw) if is_pasting || body.peek().is_some_and(|it| it.text == "##") => {
                    raw.clone()
                }
                Some(raw) => self.expand(raw, depth + 1)?,
                None => vec![piece.clone()],
            };
            self.charge(&pieces)?;
            let is_joined = std::mem::take(&mut is_pasting) && has_left;
            has_left = is_joined || !pieces.is_empty();
            // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma before no arguments.
            let follows_comma = is_joined && output.last().is_some_and(|last| last.text == ",");
            match pieces.first_mut() {
                Some(first) if is_joined && !follows_comma => {
                    let left = output.pop()?;
                    self.charge(std::slice::from_ref(&left))?;
                    *first = Piece::made([&*left.text, &first.text].concat(), left.follows_blank)?;
                }
                Some(first) => first.follows_blank = piece.follows_blank,
                None if follows_comma => drop(output.pop()),
                None => {}
            }
            output.append(&mut pieces);
        }
        Some(output)
    }
}

fn stringified<'a>(pieces: &[Piece<'a>]) -> Option<Piece<'a>> {
    let text = Piece::join(pieces, |_, piece| piece.follows_blank);
    Piece::made(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")), true)
}
