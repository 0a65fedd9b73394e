//! Makes Rust identifiers out of C++ ones, which may be keywords or clash.

use std::collections::HashSet;

use proc_macro2::{Ident, Span};

/// Keywords that have no raw form.
const NEVER_NAMES: [&str; 5] = ["_", "self", "Self", "super", "crate"];

/// The names that are taken in one Rust scope.
#[derive(Clone, Default)]
pub(super) struct Namespace(HashSet<String>);

impl Namespace {
    pub fn with(taken: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(taken.into_iter().map(Into::into).collect())
    }

    /// Takes `wanted`, or failing that the same with underscores after it.
    pub fn claim(&mut self, wanted: &str) -> Ident {
        let mut name = identifier(wanted, Span::call_site()).to_string().replace("r#", "");
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        identifier(&name, Span::call_site())
    }
}

/// The identifier nearest to `name`.
pub(super) fn identifier(name: &str, span: Span) -> Ident {
    let is_valid = |name: &str| syn::parse_str::<Ident>(&format!("r#{name}")).is_ok();
    if NEVER_NAMES.contains(&name) {
        Ident::new(&format!("{name}_"), span)
    } else if name != "gen" && name.is_ascii() && syn::parse_str::<Ident>(name).is_ok() {
        Ident::new(name, span)
    } else if name.chars().all(|it| it.is_alphanumeric() || it == '_') && is_valid(name) {
        Ident::new_raw(name, span)
    } else {
        let plain = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        Ident::new(&format!("_{plain}"), span)
    }
}

/// `blockSize` as `block_size`. A parameter named `N` would be read as a constant of that name.
pub(super) fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut follows_lowercase = false;
    for character in name.chars() {
        if character.is_uppercase() && follows_lowercase {
            snake.push('_');
        }
        follows_lowercase = character.is_lowercase() || character.is_numeric();
        snake.extend(character.to_lowercase());
    }
    snake
}

/// The last part of `a::b::c`.
pub(super) fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cpp_name_becomes_a_distinct_identifier() {
        let mut names = Namespace::with(["module"]);
        let wanted = ["move", "move", "gen", "self", "self_", "module", "a$b", "_", "a→b"];
        let expected =
            ["r#move", "move_", "r#gen", "self_", "self__", "module_", "_a_b", "__", "_a_b_"];
        assert_eq!(wanted.map(|name| names.claim(name).to_string()), expected);
    }

    #[test]
    fn parameters_are_in_snake_case() {
        assert_eq!(
            ["N", "blockSize", "d_A", "TILE_X"].map(snake_case),
            ["n", "block_size", "d_a", "tile_x"]
        );
    }
}
