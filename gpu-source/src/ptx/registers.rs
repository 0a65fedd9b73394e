//! The registers of one statement, and the operands that name them.
//!
//! Each register is a 64-bit variable. An instruction reads as many of its low bits as its type
//! has, so a write may leave anything above those.

use std::collections::HashMap;

use super::statement::Operand;
use super::types::{Class, PREDICATE, Type, U64};
use crate::lex::integer_value;

/// The special registers that are a function of `include/ptx/threads.h`.
const SPECIAL: &str = "tid.x tid.y tid.z ntid.x ntid.y ntid.z ctaid.x ctaid.y ctaid.z nctaid.x \
    nctaid.y nctaid.z laneid warpid clock clock64 globaltimer lanemask_eq lanemask_lt lanemask_le \
    lanemask_gt lanemask_ge";

const VARIABLE: &str = "unsigned long long anygpu_r";

/// The variable that holds the carry flag.
pub(super) const CARRY: &str = "anygpu_carry";

#[derive(Clone, Copy)]
struct Register {
    number: usize,
    bits: u32,
}

/// What a statement does with the carry flag.
#[derive(Default)]
pub(super) struct Carry {
    pub is_set: bool,
    /// Whether it may read what an earlier statement has left.
    pub is_inherited: bool,
}

pub(super) struct Registers<'s> {
    operands: &'s [Operand],
    /// What each name means, with the innermost last. `t<4>` is kept as `t<`, with its count.
    declared: HashMap<String, Vec<(Register, u64)>>,
    /// The names that each open brace has declared.
    scopes: Vec<Vec<String>>,
    /// The variable of each declared register that is used, by its declaration and its index there.
    variables: HashMap<(usize, u64), usize>,
    declarations: usize,
    pub carry: Carry,
    /// The first thing that takes a warp to have 32 lanes.
    pub needs_32_lanes: Option<String>,
    /// The operand that could not be translated, in words.
    pub complaint: Option<String>,
}

impl<'s> Registers<'s> {
    pub fn new(operands: &'s [Operand]) -> Result<Self, String> {
        let is_known =
            |operand: &&Operand| operand.letter().is_some_and(|it| "chrlfdni".contains(it));
        if let Some(Operand { constraint, .. }) = operands.iter().find(|it| !is_known(it)) {
            return Err(format!("PTX's constraint `{constraint}` works only on NVIDIA's GPUs"));
        }
        let (declared, scopes, variables, carry) = Default::default();
        Ok(Self {
            operands,
            declared,
            scopes,
            variables,
            declarations: 0,
            carry,
            needs_32_lanes: None,
            complaint: None,
        })
    }

    /// `body`, after the code that reads the inputs and before that which writes the outputs.
    pub fn around(&self, body: &str) -> String {
        let count = self.operands.len() + self.variables.len();
        let mut before: String =
            (0..count).map(|number| format!("[[maybe_unused]] {VARIABLE}{number} = 0; ")).collect();
        let mut after = String::new();
        for (number, operand) in self.operands.iter().enumerate() {
            let mut value = operand.expression.clone();
            if operand.is_output {
                before += &format!("auto& anygpu_place{number} = {value}; ");
                after += &format!("::anygpu_ptx::write_(anygpu_place{number}, anygpu_r{number}); ");
                value = format!("(anygpu_place{number})");
            }
            if !operand.is_output || operand.constraint.contains('+') {
                before += &format!("anygpu_r{number} = ::anygpu_ptx::bits_({value}); ");
            }
        }
        if self.carry.is_set || self.carry.is_inherited {
            let flag = if self.carry.is_inherited { "anygpu_kept_carry()" } else { "0" };
            before += &format!("unsigned {CARRY} = {flag}; ");
        }
        if self.carry.is_set {
            after += &format!("ANYGPU_KEEP_CARRY({CARRY}); ");
        }
        [before, body.to_owned(), after].concat()
    }

    pub fn enter(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn leave(&mut self) {
        for name in self.scopes.pop().into_iter().flatten() {
            self.declared.entry(name).or_default().pop();
        }
    }

    /// Takes in `.reg .b32 a, t<4>`.
    pub fn declare(&mut self, line: &[&str]) -> Option<()> {
        let start = line.iter().position(|word| !word.starts_with('.'))?;
        let ty = Type::named(line[..start].concat().strip_prefix(".reg.")?)?;
        for declared in line[start..].split(|word| *word == ",") {
            let (name, count) = match declared {
                [name] => (plain(name).to_owned(), 1),
                [name, "<", count, ">"] => (format!("{}<", plain(name)), count.parse().ok()?),
                _ => return None,
            };
            let register = Register { number: self.declarations, bits: ty.bits };
            self.declarations += 1;
            if let Some(scope) = self.scopes.last_mut() {
                scope.push(name.clone());
            }
            self.declared.entry(name).or_default().push((register, count));
        }
        Some(())
    }

    fn find(&mut self, word: &str) -> Option<Register> {
        if let Some(number) = word.strip_prefix('%').and_then(|it| it.parse::<usize>().ok()) {
            let is_wide = self.operands.get(number)?.letter() == Some('l');
            return Some(Register { number, bits: if is_wide { 64 } else { 32 } });
        }
        let name = plain(word);
        let (stem, index) =
            name.split_at(name.trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let innermost = |name: &str, index: u64| {
            let (register, count) = self.declared.get(name)?.last()?;
            (index < *count).then_some((*register, index))
        };
        let numbered = index.parse().ok().and_then(|index| innermost(&format!("{stem}<"), index));
        let candidates = innermost(name, 0).into_iter().chain(numbered);
        let (register, index) = candidates.max_by_key(|(register, _)| register.number)?;
        let next = self.operands.len() + self.variables.len();
        let number = *self.variables.entry((register.number, index)).or_insert(next);
        Some(Register { number, ..register })
    }

    fn complain<T>(&mut self, about: &str, operand: &[&str]) -> Option<T> {
        let spelled: String = operand.concat().replace("%%", "%").chars().take(40).collect();
        self.complaint = Some(format!("{about} `{spelled}`"));
        None
    }

    /// The variable of a register that is written.
    pub fn place(&mut self, operand: &[&str]) -> Option<String> {
        let register = if let [word] = operand { self.find(word) } else { None };
        match register {
            Some(Register { number, .. }) => Some(format!("anygpu_r{number}")),
            None => self.complain("the operand", operand),
        }
    }

    /// The statement that puts the C++ `value` in a register, or nowhere for `_`.
    pub fn assign(&mut self, operand: &[&str], value: &str) -> Option<String> {
        match operand {
            ["_"] => Some(format!("(void)({value}); ")),
            _ => Some(format!("{} = $bits_({value}); ", self.place(operand)?)),
        }
    }

    /// The bits of an operand that an instruction reads as `ty`.
    pub fn bits(&mut self, operand: &[&str], ty: Type) -> Option<String> {
        if let Some(bits) = literal(operand, ty) {
            return Some(format!("{bits}ull"));
        }
        let special = match operand {
            ["WARP_SZ"] => Some("warp_size"),
            [word] if word.starts_with('%') && self.find(word).is_none() => {
                SPECIAL.split(' ').find(|name| *name == &plain(word)[1..])
            }
            _ => None,
        };
        let Some(name) = special else { return self.place(operand) };
        if name.starts_with("lanemask") {
            self.needs_32_lanes.get_or_insert_with(|| format!("%{name}"));
        }
        Some(format!("${}_()", name.replace('.', "_")))
    }

    /// The value of an operand.
    pub fn value(&mut self, operand: &[&str], ty: Type) -> Option<String> {
        match operand {
            ["!", rest @ ..] if ty == PREDICATE && rest.len() == 1 => {
                Some(format!("!{}", self.value(rest, ty)?))
            }
            _ => Some(ty.value_of(&self.bits(operand, ty)?)),
        }
    }

    /// The value of `p` or `!p`.
    pub fn test(&mut self, operand: &[&str]) -> Option<String> {
        self.value(operand, PREDICATE)
    }

    pub fn is_predicate(&mut self, operand: &[&str]) -> bool {
        let register = operand.last().and_then(|word| self.find(word));
        register.is_some_and(|register| register.bits == PREDICATE.bits)
    }

    /// The generic address for `[register + offset]`.
    pub fn address(&mut self, operand: &[&str], is_shared: bool) -> Option<String> {
        let (base, offset) = match operand {
            ["[", base, "]"] => (base, &["0"][..]),
            ["[", base, "+", offset @ .., "]"] => (base, offset),
            _ => return self.complain("the address", operand),
        };
        if !self.find(base).is_some_and(|register| is_shared || register.bits == 64) {
            return self.complain("an address that is not in a 64-bit register,", operand);
        }
        let sum = format!("{} + {}", self.place(&[base])?, self.bits(offset, U64)?);
        Some(if is_shared { format!("$from_window_({sum})") } else { sum })
    }
}

/// A name as PTX has it: the C++ may double its `%`.
fn plain(word: &str) -> &str {
    if word.starts_with("%%") { &word[1..] } else { word }
}

/// The bits of a number that is read as `ty`.
fn literal(operand: &[&str], ty: Type) -> Option<u64> {
    let (is_negative, word) = match operand {
        ["-", word] => (true, *word),
        [word] if word.starts_with(|first: char| first.is_ascii_digit()) => (false, *word),
        _ => return None,
    };
    let hexadecimal = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let real = match word.split_at_checked(2) {
        Some(("0f" | "0F", digits)) if ty.bits == 32 && !is_negative => return hexadecimal(digits),
        Some(("0d" | "0D", digits)) if ty.bits == 64 && !is_negative => return hexadecimal(digits),
        Some(("0d" | "0D", digits)) => f64::from_bits(hexadecimal(digits)?),
        _ if ty.class == Class::Float => word.parse().ok().filter(|_| word.contains('.'))?,
        _ if ty.class == Class::Narrow => return None,
        _ => return integer_value(word).map(|it| if is_negative { it.wrapping_neg() } else { it }),
    };
    let real = if is_negative { -real } else { real };
    let bits = if ty.bits == 32 { u64::from((real as f32).to_bits()) } else { real.to_bits() };
    (ty.class == Class::Float).then_some(bits)
}
