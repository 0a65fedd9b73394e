//! Reads the PTX of one statement, and puts the C++ of its instructions together.

use super::instruction::Instruction;
use super::refusals::Refusals;
use super::registers::Registers;
use super::statement::Statement;
use crate::lex::line_directive;
use crate::scan::macros::Piece;

/// The instructions whose names have no dot. No other target's assembly has dots in its names.
const UNDOTTED: [&str; 6] = ["trap", "exit", "brkpt", "ret", "bra", "pmevent"];

/// The most bytes of an instruction's name that a message quotes.
const MAX_NAME: usize = 80;

/// What the statements of one source share.
#[derive(Default)]
pub(super) struct Translator {
    pub refusals: Refusals,
    has_translated: bool,
    /// Whether some statement reads the carry flag that another has left.
    passes_carry: bool,
}

impl Translator {
    /// What the translations need before them; `None` if there are none.
    pub fn declarations(&self) -> Option<String> {
        let keep = if self.passes_carry { "anygpu_kept_carry() = " } else { "(void)" };
        self.has_translated.then(|| {
            let start = line_directive("<anygpu/ptx>", 1);
            format!("{start}#define ANYGPU_KEEP_CARRY {keep}\n{}\n", self.refusals.declarations)
        })
    }

    /// One C++ statement, less its `;`, for that in `pieces`; `None` if that holds no PTX.
    ///
    /// It has no comma outside parentheses, since it may be an argument of a macro.
    pub fn statement(&mut self, pieces: &[Piece<'_>]) -> Option<String> {
        let statement = Statement::read(pieces)?;
        let words = words(&statement.text);
        is_ptx(&statement, &words).then_some(())?;
        self.has_translated = true;
        let code = self.program(&statement, &words).unwrap_or_else(|why| self.refusals.call(&why));
        Some(format!("do {{ {code} }} while (0)"))
    }

    fn program(&mut self, statement: &Statement, mut words: &[&str]) -> Result<String, String> {
        let mut registers = Registers::new(&statement.operands)?;
        let mut body = String::new();
        if words.is_empty() {
            body += "asm volatile(\"\" ::: \"memory\"); ";
        }
        while let [first, rest @ ..] = words {
            match *first {
                "{" => registers.enter(),
                "}" => registers.leave(),
                ";" => {}
                _ => {
                    let length = words.iter().position(|word| *word == ";").unwrap_or(words.len());
                    let (line, rest) = words.split_at(length);
                    body += &translate_line(line, &mut registers)?;
                    words = rest;
                    continue;
                }
            }
            words = rest;
        }
        if let Some(name) = registers.needs_32_lanes.take() {
            let refusal = self
                .refusals
                .call(&format!("the PTX `{name}` needs warps of 32 lanes; compile with `as_cuda`"));
            body = format!("if (!::anygpu_ptx::has_32_lanes_) {refusal} {body}");
        }
        self.passes_carry |= registers.carry.is_inherited;
        Ok(registers.around(&body))
    }
}

/// The C++ for one declaration or instruction, or why there is none.
fn translate_line(line: &[&str], registers: &mut Registers<'_>) -> Result<String, String> {
    let guard = match line {
        ["@", "!", _, _, ..] => 3,
        ["@", _, _, ..] => 2,
        _ => 0,
    };
    let (name, operands) = (line[guard], &line[guard + 1..]);
    let code = if name == ".pragma" {
        Some(String::new())
    } else if name.starts_with(".reg") {
        registers.declare(line).map(|()| String::new())
    } else if guard == 0 {
        Instruction::translate(name, operands, registers)
    } else {
        // What may not run leaves the flag as it was.
        let was_set = registers.carry.is_set;
        let code = Instruction::translate(name, operands, registers);
        registers.carry.is_inherited |= registers.carry.is_set && !was_set;
        code.and_then(|code| {
            Some(format!("if ({}) {{ {code} }}", registers.test(&line[1..guard])?))
        })
    };
    code.map(|code| code.replace('$', "::anygpu_ptx::") + " ").ok_or_else(|| {
        let name = &name[..name.len().min(MAX_NAME)];
        let detail = registers.complaint.take().map(|it| format!(" with {it}")).unwrap_or_default();
        format!(
            "the PTX instruction `{name}`{detail} runs only on NVIDIA's GPUs; give it an \
             alternative under `#ifndef ANYGPU_CUDA`"
        )
    })
}

fn is_ptx(statement: &Statement, words: &[&str]) -> bool {
    match words.first() {
        // An empty statement means the same everywhere, but for NVIDIA's names of registers.
        None => {
            let is_nvidias = |constraint: &str| constraint.contains(['f', 'd', 'l', 'h']);
            statement.text.trim_start().starts_with('/')
                || statement.operands.iter().any(|operand| is_nvidias(&operand.constraint))
        }
        Some(&("{" | "}" | "@" | ".pragma")) => true,
        Some(first) if first.starts_with(".reg") => true,
        Some(first) => {
            let is_dotted = first.find('.').is_some_and(|dot| dot > 0);
            (is_dotted || UNDOTTED.contains(first)) && words.contains(&";")
        }
    }
}

/// The tokens of PTX. A name keeps its dots and double colons, and is all ASCII.
fn words(text: &str) -> Vec<&str> {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte);
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => through("\n"),
            [b'/', b'*', ..] => through("*/"),
            bytes => {
                let mut length = 0;
                loop {
                    length += match bytes[length..] {
                        [byte, ..] if is_in_name(byte) => 1,
                        [b':', b':', ..] if length > 0 => 2,
                        _ => break,
                    };
                }
                words.push(&rest[..length.max(first.len_utf8())]);
                length.max(first.len_utf8())
            }
        };
        rest = rest[length..].trim_start();
    }
    words
}
