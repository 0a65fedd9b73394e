//! Translates inline PTX to C++, for the targets that cannot assemble it.
//!
//! It works before the preprocessor, takes time in proportion to the text, and moves no line. A
//! statement that it cannot translate becomes a call that is an error only if it is compiled.
//!
//! | Step | Modules |
//! |---|---|
//! | Find each `asm`, and read its C++ | this one, `statement` |
//! | Read its PTX | `program`, `instruction`, `registers`, `types` |
//! | Write each instruction, as calls into `include/ptx/` | `arithmetic`, `convert`, `memory`, `video`, `warp` |

mod arithmetic;
mod convert;
mod instruction;
mod memory;
mod program;
mod refusals;
mod registers;
mod statement;
#[cfg(test)]
mod tests;
mod types;
mod video;
mod warp;

use std::borrow::Cow;
use std::ops::Range;

use program::Translator;
pub use refusals::REFUSAL;
use statement::{Statement, extent, is_keyword, opening};

use crate::edit::Edits;
use crate::lex::{Lexer, Token, TokenKind};
use crate::scan::macros::{Piece, Walk};

/// The macro of each target that needs the translation, and that of the other.
const TARGETS: [(&str, &str); 2] = [("ANYGPU_HIP", "ANYGPU_HOST"), ("ANYGPU_HOST", "ANYGPU_HIP")];

/// The most directives within one statement that are followed.
const MAX_DIRECTIVES: usize = 8;

/// `text` with C++ in the place of its inline PTX, if `prelude` is AMD's or the CPU's.
pub fn translate<'a>(text: &'a str, prelude: &str) -> Cow<'a, str> {
    let is_defined = |name: &str| prelude.contains(&format!("#define {name} 1\n"));
    if !text.contains("asm") || !is_defined("ANYGPU_LANGUAGE") {
        return text.into();
    }
    let Some((target, other)) = TARGETS.into_iter().find(|(target, _)| is_defined(target)) else {
        return text.into();
    };
    // PTX that is only for NVIDIA must not bring in the headers, which take time to compile.
    let mut walk = Walk::new(text);
    walk.assume(&format!(
        "#define {target} 1\n#undef {other}\n#undef ANYGPU_CUDA\n#undef __CUDACC_RTC__\n"
    ));
    let (translator, edits) = Default::default();
    let mut finder = Finder { text, walk, translator, edits };
    finder.run();
    match finder.translator.declarations() {
        Some(declarations) => (declarations + &finder.edits.apply(text)).into(),
        None => text.into(),
    }
}

struct Finder<'a> {
    text: &'a str,
    walk: Walk<'a>,
    translator: Translator,
    edits: Edits,
}

impl<'a> Finder<'a> {
    fn run(&mut self) {
        // These macros put a statement together, so it can be read only where they are used.
        let builders = self.walk.holders(|body| {
            let pieces = Piece::list(body);
            statements(&pieces).any(|range| Statement::read(&pieces[range]).is_none())
        });
        let mut lexer = Lexer::new(self.text);
        while let Some(index) = self.walk.advance() {
            let token = self.walk.tokens[index];
            if token.kind == TokenKind::Directive {
                self.definition(&token, &mut lexer);
            } else if is_keyword(token.text) || builders.contains(token.text) {
                self.locate(&token, &mut lexer);
                let end = self.statement(index).or_else(|| self.macro_use(index));
                self.walk.skip_to(end.unwrap_or(index));
            }
        }
    }

    /// Moves `lexer`, which knows the files, up to `token`.
    fn locate(&mut self, token: &Token<'_>, lexer: &mut Lexer<'_>) {
        lexer.find(|it| it.offset == token.offset);
        self.translator.refusals.place = (lexer.file().cloned(), token.line);
    }

    /// Translates the whole statements in a `#define`.
    fn definition(&mut self, directive: &Token<'a>, lexer: &mut Lexer<'_>) {
        let words: Vec<_> = directive.directive_words().collect();
        let [Token { text: "define", .. }, _, body @ ..] = &words[..] else { return };
        self.locate(directive, lexer);
        let pieces = Piece::list(body);
        for range in statements(&pieces) {
            self.translator.refusals.place.1 = body[range.start].line;
            let bytes = body[range.start].offset..body[range.end - 1].end();
            if let Some(code) = self.translator.statement(&pieces[range]) {
                self.replace(bytes, code, "\\\n");
            }
        }
    }

    /// Translates the statement that starts at `index`, and gives the index after it.
    fn statement(&mut self, index: usize) -> Option<usize> {
        let words = self.walk.tokens[index..].iter().map(|token| token.text);
        let tokens = index..self.walk.after_group(index + opening(words)?)?;
        if self.walk.has_directive(&tokens) {
            self.branching_statement(&tokens);
        } else if let Some(code) = self.translation(&Piece::list(&self.walk.tokens[tokens.clone()]))
        {
            self.replace(self.walk.bytes(&tokens), code, "\n");
        }
        Some(tokens.end)
    }

    /// The C++ for one statement, whose macros are expanded only if it cannot be read otherwise.
    fn translation(&mut self, pieces: &[Piece<'a>]) -> Option<String> {
        match Statement::read(pieces) {
            Some(_) => self.translator.statement(pieces),
            None => self.expansion(pieces),
        }
    }

    fn macro_use(&mut self, index: usize) -> Option<usize> {
        let tokens = self.walk.macro_use(index)?;
        if let Some(code) = self.expansion(&Piece::list(&self.walk.tokens[tokens.clone()])) {
            self.replace(self.walk.bytes(&tokens), code, "\n");
        }
        Some(tokens.end)
    }

    /// What `pieces` expand to, with its statements translated; `None` if it has no PTX.
    fn expansion(&mut self, pieces: &[Piece<'a>]) -> Option<String> {
        let pieces = self.walk.expand(pieces)?;
        // The compiler would expand such a name once more, and `#` could start a directive.
        let is_unsafe = |piece: &Piece<'_>| piece.is_spent || piece.text.starts_with('#');
        (!pieces.iter().any(is_unsafe)).then_some(())?;
        let (mut code, mut copied) = (String::new(), 0);
        for range in statements(&pieces) {
            if let Some(translated) = self.translator.statement(&pieces[range.clone()]) {
                code += &format!("{} {translated} ", Piece::spell(&pieces[copied..range.start]));
                copied = range.end;
            }
        }
        (copied > 0).then(|| format!(" {code}{} ", Piece::spell(&pieces[copied..])))
    }

    /// Translates a statement with one `#if` inside it. The directives stay where they are, and
    /// each branch gets the whole statement as that branch has it.
    fn branching_statement(&mut self, tokens: &Range<usize>) -> Option<()> {
        let tokens = self.walk.tokens[tokens.clone()].to_vec();
        let is_directive = |token: &Token<'_>| token.kind == TokenKind::Directive;
        let names = tokens.iter().filter_map(|token| Some(token.directive_words().next()?.text));
        let names: Vec<_> = names.take(MAX_DIRECTIVES).collect();
        let ["if" | "ifdef" | "ifndef", others @ .., "endif"] = &names[..] else { return None };
        let parts: Vec<_> = tokens.split(is_directive).collect();
        let [head, branches @ .., tail] = &parts[..] else { return None };
        let is_one_group = others.iter().all(|name| name.starts_with("el"));
        (is_one_group && parts.len() == names.len() + 1).then_some(())?;

        let is_exhaustive = others.contains(&"else") && branches.iter().all(|it| !it.is_empty());
        let mut has_ptx = false;
        let mut variant = |branch: &[Token<'a>]| {
            let pieces = Piece::list(&[head, branch, tail].concat());
            let code = self.translation(&pieces);
            has_ptx |= code.is_some();
            code.unwrap_or_else(|| Piece::spell(&pieces))
        };
        let mut codes = vec![(*head, "do {".to_owned())];
        for branch in branches.iter().filter(|branch| !branch.is_empty()) {
            codes.push((branch, format!("{}; break;", variant(branch))));
        }
        let otherwise = if is_exhaustive { String::new() } else { variant(&[]) };
        codes.push((tail, format!("{otherwise}; }} while (0)")));
        (has_ptx && codes.iter().all(|(_, code)| is_one_line(code))).then_some(())?;
        for (part, code) in codes {
            self.replace(part.first()?.offset..part.last()?.end(), code, "\n");
        }
        Some(())
    }

    /// Puts `code` in the place of `bytes`, with as many lines as they had.
    fn replace(&mut self, bytes: Range<usize>, code: String, line_end: &str) {
        // A stray `#` after it would come to start a line, and so a directive.
        let next = Lexer::fragment(&self.text[bytes.end..]).next();
        if is_one_line(&code) && next.is_none_or(|next| !matches!(next.text, "#" | "##")) {
            let lines = self.text[bytes.clone()].matches('\n').count();
            self.edits.replace(bytes, code + &line_end.repeat(lines));
        }
    }
}

/// Whether `code` ends on the line where it starts, and leaves no literal open there.
fn is_one_line(code: &str) -> bool {
    let last = Lexer::fragment(&format!("{code} ;")).last().map(|token| token.kind);
    !code.contains('\n') && last == Some(TokenKind::Punctuation)
}

/// Each `asm` among `pieces`, with its qualifiers and parentheses if it has them.
fn statements<'p>(pieces: &'p [Piece<'_>]) -> impl Iterator<Item = Range<usize>> + 'p {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next + pieces[next..].iter().position(|piece| is_keyword(&piece.text))?;
        next = start + extent(&pieces[start..]);
        Some(start..next)
    })
}
