//! The scope being scanned, and the type names declared so far.

use std::collections::HashMap;

use super::Type;
use crate::conditions::Branch;

/// How deep scopes are followed.
const MAX_SCOPES: usize = 32;

/// The longest qualified name of a scope. With [`MAX_SCOPES`] it bounds the cost of a look-up.
const MAX_SCOPE_BYTES: usize = 512;

/// How many `using namespace` directives are followed at a time.
const MAX_IMPORTS: usize = 16;

/// What a type name stands for.
#[derive(Clone, Debug)]
pub(super) enum Meaning {
    /// A struct or an enum with this qualified name.
    Declared(String),
    /// Another type, within the branch where it was said.
    Alias(Type, Branch),
}

#[derive(Debug)]
struct Scope {
    /// What qualifies a name in it: `a::b::`, or nothing at file scope.
    prefix: String,
    /// How many imports were in force when it was entered.
    imports: usize,
}

#[derive(Debug, Default)]
pub(super) struct Names {
    scopes: Vec<Scope>,
    /// The prefixes that `using namespace` has opened.
    imports: Vec<String>,
    types: HashMap<String, Meaning>,
}

impl Names {
    /// Enters the scope `name`, or one that adds nothing to names if that is empty. It refuses one
    /// that is too deep to follow.
    #[must_use]
    pub fn enter(&mut self, name: &str) -> bool {
        let prefix = if name.is_empty() { self.qualify("") } else { self.qualify(name) + "::" };
        let fits = self.scopes.len() < MAX_SCOPES && prefix.len() <= MAX_SCOPE_BYTES;
        if fits {
            self.scopes.push(Scope { prefix, imports: self.imports.len() });
        }
        fits
    }

    pub fn leave(&mut self) {
        if let Some(scope) = self.scopes.pop() {
            self.imports.truncate(scope.imports);
        }
    }

    /// The qualified name of something that is declared here as `name`.
    pub fn qualify(&self, name: &str) -> String {
        match (name.strip_prefix("::"), self.scopes.last()) {
            (Some(absolute), _) => absolute.to_owned(),
            (None, Some(scope)) => format!("{}{name}", scope.prefix),
            (None, None) => name.to_owned(),
        }
    }

    /// Follows `using namespace name`, which may name one inside this scope or at file scope.
    pub fn import(&mut self, name: &str) {
        for prefix in [self.qualify(name) + "::", format!("{}::", name.trim_start_matches("::"))] {
            let fits = self.imports.len() < MAX_IMPORTS && prefix.len() <= MAX_SCOPE_BYTES;
            if fits && !self.imports.contains(&prefix) {
                self.imports.push(prefix);
            }
        }
    }

    pub fn declare(&mut self, name: &str, meaning: Meaning) {
        self.types.insert(self.qualify(name), meaning);
    }

    /// What `name` means here, the innermost scope first.
    pub fn look_up(&self, name: &str) -> Option<&Meaning> {
        if let Some(absolute) = name.strip_prefix("::") {
            return self.types.get(absolute);
        }
        // `namespace a::b` is one scope, yet names of `a` are seen from it.
        let innermost = self.scopes.last().map_or("", |scope| &scope.prefix);
        let enclosing = innermost.rmatch_indices("::").map(|(end, _)| &innermost[..end + 2]);
        let mut prefixes = enclosing.chain([""]).chain(self.imports.iter().map(String::as_str));
        prefixes.find_map(|prefix| self.types.get(&format!("{prefix}{name}")))
    }
}
