//! Decides what a kernel's name can mean in a source, so that a wrong one costs no compile.

use gpu_source::lex::{Lexer, TokenKind};
use gpu_source::scan::Kernel;
use gpu_source::unit::KernelName;

use super::Program;
use super::program::invalid;
use crate::backend::{Outcome, Status};

/// The one kernel of a unit.
#[derive(Clone)]
pub(super) struct Wanted<'a> {
    pub name: KernelName,
    /// `None` if only the compiler can tell whether it is there.
    pub scanned: Option<&'a Kernel>,
}

impl Program {
    /// Finds out what a name that a user gave can mean, without compiling.
    pub(super) fn resolve(&self, text: &str) -> Outcome<Wanted<'_>> {
        let mut name = KernelName::parse(text).map_err(invalid)?;
        let kernels = &self.scan().kernels;
        let Some(kernel) = kernels.iter().find(|kernel| kernel.name == name.path) else {
            if self.may_hide(&name) {
                return Ok(Wanted { name, scanned: None });
            }
            return Err(self.unknown_kernel(text));
        };
        if kernel.is_overloaded && name.arguments.is_empty() {
            let place = &kernel.location;
            return Err(invalid(format!("{place}: several kernels have the name `{text}`")));
        }
        match (kernel.template.is_empty(), name.arguments.is_empty()) {
            (false, true) if kernel.template.iter().all(|it| it.default.is_some()) => {
                name.arguments = "<>".to_owned();
            }
            (false, true) => {
                return Err(invalid(format!(
                    "kernel `{text}` is a template, and needs `<arguments>`"
                )));
            }
            (true, false) if !kernel.is_overloaded && !kernel.is_conditional => {
                return Err(invalid(format!("kernel `{}` is not a template", name.path)));
            }
            _ => {}
        }
        Ok(Wanted { name, scanned: Some(kernel) })
    }

    /// Whether a macro or a form that the scan does not follow might declare a kernel of this name.
    fn may_hide(&self, name: &KernelName) -> bool {
        let texts = [self.source.text(), &self.defines];
        let words = || texts.into_iter().flat_map(all_words);
        let markers = words().filter(|word| *word == "__global__").count();
        let is_in_macro = texts
            .into_iter()
            .flat_map(Lexer::new)
            .any(|token| token.directive_words().any(|word| word.text == "__global__"));
        (is_in_macro || markers > self.scan().parameter_lists.len())
            && words().any(|word| word == name.last_word() || word == "##")
    }

    pub(super) fn unknown_kernel(&self, name: &str) -> Status {
        let others = self.scan().kernels.iter().filter(|kernel| kernel.name != name);
        let names: Vec<_> = others
            .map(|it| format!("`{}{}`", it.name, if it.template.is_empty() { "" } else { "<..>" }))
            .collect();
        let known = match names.is_empty() {
            true => String::new(),
            false => format!("; there are {}", names.join(", ")),
        };
        invalid(format!("{} has no kernel `{name}`{known}", self.source.name()))
    }
}

/// The tokens of a text, with those inside its directives.
fn all_words(text: &str) -> impl Iterator<Item = &str> {
    Lexer::new(text).flat_map(|token| {
        let plain = (token.kind != TokenKind::Directive).then_some(token);
        plain.into_iter().chain(token.directive_words()).map(|word| word.text)
    })
}

/// Whether any of `words` is a token of `text`.
pub(super) fn has_word(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word)) && all_words(text).any(|it| words.contains(&it))
}
