//! Turns the CUDA that no macro can into C++, and refuses what the CPU cannot run.
//!
//! It works on preprocessed text, so it sees through macros and ignores dead branches. No edit
//! adds or removes a line.

use std::ops::Range;
use std::sync::Arc;

use gpu_source::edit::Edits;
use gpu_source::lex::{Lexer, Token, TokenKind};

use super::choices::wrap_indexed_choices;
use super::prelude;

/// Preprocessed source that a C++ compiler takes.
#[derive(Debug)]
pub(super) struct Rewritten {
    pub(super) text: String,
    /// Whether the user's code has these keywords.
    pub(super) has_volatile: bool,
    pub(super) has_shared: bool,
}

/// Gives a diagnostic, in the compiler's form, for the first construct that cannot run.
/// If `is_strict`, unused bytes follow each shared variable, so that an overrun lands in no other.
pub(super) fn rewrite(source: &str, is_strict: bool) -> Result<Rewritten, String> {
    let (tokens, files) = users_tokens(source, |_| ());
    let mut editor =
        Editor { source, tokens: &tokens, edits: Edits::default(), references: Vec::new() };
    let (mut volatiles, mut shareds, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "__shared__" => {
                shareds.push(at);
                editor.shared(at, is_strict);
            }
            "__global__" => {
                editor.replace(at, "");
                kernels.push(at..editor.body(at));
            }
            "__launch_bounds__" => editor.launch_bounds(at),
            "__noinline__" if editor.text(at.wrapping_sub(1)) != "(" => editor.replace(at, ""),
            "asm" | "__asm" | "__asm__" if !editor.is_empty_assembly(at) => {
                return Err(refusal(&files[at], token, "inline PTX or other assembly (`asm`)"));
            }
            "<<" if source[token.offset..].starts_with("<<<")
                && editor.text(at.wrapping_sub(1)) != "operator" =>
            {
                return Err(refusal(&files[at], token, "a launch from device code (`<<<...>>>`)"));
            }
            // The common prelude stores through volatile pointers, but never waits on one.
            "volatile" if !prelude::is_common(&files[at]) => {
                volatiles.extend((!editor.text(at.wrapping_sub(1)).contains("asm")).then_some(at));
            }
            _ => {}
        }
    }
    if is_strict {
        wrap_indexed_choices(&tokens, &mut editor.edits);
    }
    editor.lockstep(&kernels, &volatiles, &shareds);
    let (has_volatile, has_shared) = (!volatiles.is_empty(), !shareds.is_empty());
    Ok(Rewritten { text: editor.finish(), has_volatile, has_shared })
}

/// The tokens outside system headers and the CPU's own prelude, and the file of each. The text of
/// the system headers goes to `note_system_text`.
pub(super) fn users_tokens(
    source: &str,
    mut note_system_text: impl FnMut(&str),
) -> (Vec<Token<'_>>, Vec<Arc<str>>) {
    let (mut tokens, mut files) = (Vec::new(), Vec::new());
    // Whether each open include is a system header. Their macros, expanded elsewhere, do not count.
    let mut includes = Vec::new();
    let mut lexer = Lexer::new(source);
    while let Some(token) = lexer.next() {
        let file = lexer.file().cloned().unwrap_or_default();
        if token.kind != TokenKind::Directive {
            tokens.push(token);
            files.push(file);
            continue;
        }
        // A line marker is `# 12 "file" 1 3`: 1 enters a file, 2 leaves one, and 3 says "system".
        let words: Vec<_> = token.directive_words().collect();
        if let [number, _, flags @ ..] = &words[..]
            && number.kind == TokenKind::Number
        {
            match flags.first().map(|flag| flag.text) {
                Some("1") => includes.push(flags.iter().any(|flag| flag.text == "3")),
                Some("2") => drop(includes.pop()),
                _ => {}
            }
        }
        if includes.contains(&true) {
            note_system_text(source[token.end()..].split("\n#").next().unwrap_or_default());
        }
        if includes.contains(&true) || prelude::owns(&file) {
            lexer.skip_to_directive();
        }
    }
    (tokens, files)
}

fn refusal(file: &str, token: &Token<'_>, what: &str) -> String {
    format!(
        "{file}:{}: error: {what} cannot run on the CPU; give it an alternative under \
         `#ifdef ANYGPU_HOST`",
        token.line
    )
}

struct Editor<'a> {
    source: &'a str,
    tokens: &'a [Token<'a>],
    edits: Edits,
    /// The names of the dynamic shared arrays.
    references: Vec<&'a str>,
}

impl<'a> Editor<'a> {
    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn replace(&mut self, at: usize, text: &str) {
        if let Some(token) = self.tokens.get(at) {
            self.edits.replace(token.offset..token.end(), text);
        }
    }

    /// The token that closes the bracket at `open`, or `open` itself if that is not a bracket.
    fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        for at in open..self.tokens.len() {
            match self.text(at) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return at;
            }
        }
        self.tokens.len()
    }

    /// The token that opens the body of the function being declared at `from`, or ends its prototype.
    fn body(&self, from: usize) -> usize {
        let mut at = from;
        while !matches!(self.text(at), "{" | ";" | "") {
            at = self.closing(at) + 1;
        }
        at
    }

    /// Puts each kernel in lockstep that can reach both a `volatile` and a `__shared__`. `heads` go
    /// from each `__global__` to its body. No kernel calls another, so it reaches its own body and
    /// whatever is outside all kernels. Parameters do not count: they point to global memory.
    fn lockstep(&mut self, heads: &[Range<usize>], volatiles: &[usize], shareds: &[usize]) {
        let ends: Vec<_> = heads.iter().map(|head| self.closing(head.end)).collect();
        let is_outside = |at: &usize| {
            !heads.iter().zip(&ends).any(|(head, &end)| (head.start..end).contains(at))
        };
        let keywords = [volatiles, shareds].map(|places| (places, places.iter().any(is_outside)));
        for (head, &end) in heads.iter().zip(&ends) {
            let reaches_both = keywords.iter().all(|&(places, is_common)| {
                is_common || places.iter().any(|at| (head.end..end).contains(at))
            });
            if reaches_both && self.text(head.end) == "{" {
                let top = self.tokens[head.end].end();
                self.edits.insert(top, " ::anygpu_host::begin_lockstep();");
            }
        }
    }

    /// A worker runs one block at a time, so shared memory is thread-local memory. An `extern`
    /// array becomes a reference to the worker's dynamic shared memory.
    fn shared(&mut self, keyword: usize, gap: bool) {
        self.replace(keyword, "thread_local");
        let ends_statement = |at: &usize| matches!(self.text(*at), ";" | "{" | "}");
        let start = (0..keyword).rfind(ends_statement).map_or(0, |at| at + 1);
        let mut end = keyword;
        while !matches!(self.text(end), ";" | "") {
            end = self.closing(end) + 1;
        }
        let Some(linkage) = (start..end.min(keyword + 4)).find(|&at| self.text(at) == "extern")
        else {
            if gap {
                self.replace(
                    end,
                    &format!("; [[gnu::used]] thread_local char anygpu_gap_{end}[256];"),
                );
            }
            return;
        };
        self.replace(linkage, "");
        for name in keyword..end {
            if (self.text(name + 1), self.text(name + 2)) != ("[", "]") {
                continue;
            }
            self.replace(name, &format!("(&{})", self.text(name)));
            self.references.push(self.text(name));
            let mut after = name;
            while after < end && self.text(after) != "," {
                after = self.closing(after) + 1;
            }
            let initialiser = format!(" = ::anygpu_host::DynamicShared{{}}{}", self.text(after));
            self.replace(after, &initialiser);
        }
    }

    /// Moves the bound into the body, as the size of a variable that the file's reader finds.
    fn launch_bounds(&mut self, keyword: usize) {
        let close = self.closing(keyword + 1);
        let Some(arguments) = self.tokens.get(keyword + 1..=close) else { return };
        let mut bound = String::new();
        for (index, token) in arguments.iter().enumerate() {
            if index != 0 && arguments[index - 1].end() != token.offset {
                bound.push(' ');
            }
            bound.push_str(token.text);
        }
        (keyword..=close).for_each(|at| self.replace(at, ""));
        let body = self.body(close + 1);
        if self.text(body) == "{" {
            let marker = format!(
                "{{ [[gnu::used]] thread_local char \
                 anygpu_launch_bound[::anygpu_host::launch_bound{bound}]; \
                 anygpu_launch_bound[0] = 1;"
            );
            self.replace(body, &marker);
        }
    }

    /// Only an empty statement, which is a barrier to the compiler, means the same everywhere.
    fn is_empty_assembly(&self, keyword: usize) -> bool {
        let open = (keyword..keyword + 4).find(|&at| self.text(at) == "(").unwrap_or(keyword);
        self.text(open + 1) == "\"\"" && !self.text(open + 2).starts_with('"')
    }

    fn finish(self) -> String {
        let mut text = self.edits.apply(self.source);
        if !self.references.is_empty() {
            // Nothing else in the file tells these from static shared variables.
            let names = self.references.join(" ");
            text +=
                &format!("extern \"C\" [[gnu::used]] const char anygpu_references[] = {names:?};");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_and_system_headers_are_left_alone() {
        let source = "# 1 \"/usr/include/a.h\" 1 3\nint f() asm(\"g\"); volatile int x;\n\
                      # 2 \"k.cu\" 2\nauto a = \"asm __shared__\"; auto b = R\"x(\")\nasm)x\";\n\
                      char c = '\"'; int n = 1'000; asm volatile(\"\" ::: \"memory\");\n";
        let rewritten = rewrite(source, false).unwrap();
        assert_eq!(rewritten.text, source);
        assert!(!rewritten.has_volatile && !rewritten.has_shared);
    }

    #[test]
    fn only_kernels_that_can_reach_volatile_shared_memory_are_in_lockstep() {
        let in_lockstep = |source: &str| {
            let text = rewrite(source, false).unwrap().text;
            text.lines().map(|line| line.contains("begin_lockstep")).collect::<Vec<_>>()
        };
        let kernels = "__global__ void own() {__shared__ volatile int tile; }
            __global__ void polls(volatile int* flag) { __shared__ int tile; }
            __global__ void unshared(int* flag) { *(volatile int*)flag = 1; }";
        assert_eq!(in_lockstep(kernels), [true, false, false]);
        let helper = format!("{kernels} namespace gpu {{ void add(volatile int*); }}");
        assert_eq!(in_lockstep(&helper), [true, true, false]);
        assert_eq!(in_lockstep(&format!("{kernels} __shared__ int all;")), [true, false, true]);
    }

    #[test]
    fn a_refusal_names_the_users_line() {
        let refusal = rewrite("# 7 \"k.cu\"\n\nasm(\"\" \"exit;\");", false).unwrap_err();
        assert!(refusal.starts_with("k.cu:8: error: inline PTX"), "{refusal}");
    }

    #[test]
    fn the_last_line_number_does_not_overflow() {
        let source = "# 4294967295 \"k.cu\"\nauto text = R\"(\n)\";\n";
        assert_eq!(rewrite(source, false).unwrap().text, source);
    }

    #[test]
    fn unfinished_constructs_are_left_to_the_compiler() {
        let whole = "namespace gpu { } __global__ void __launch_bounds__ ( 8 ) k ( ) { extern __shared__ \
                     int a [ ] [ 2 ] , b [ ] ; \"\\é\" }";
        for (end, _) in whole.char_indices() {
            assert_eq!(rewrite(&whole[..end], true).unwrap().text.matches('\n').count(), 0);
        }
    }
}
