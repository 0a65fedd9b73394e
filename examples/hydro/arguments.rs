//! The command line, and the deck that it names.

use std::fs::File;
use std::io::Read;

use crate::Failure;

pub const USAGE: &str = "usage: hydro [DECK] [--output NAME | --no-output]

Runs DECK, or else the built-in bubbles.in, and writes NAME.png and NAME.vtk. NAME is `hydro`
unless it is given.";

/// A file that is longer than this is not a deck.
const MOST_BYTES: u64 = 16 << 20;

pub struct Arguments {
    deck: Option<String>,
    /// The output files' path, less its ending.
    pub output: Option<String>,
    pub help: bool,
}

impl Arguments {
    pub fn from_env() -> Result<Self, Failure> {
        let words: Result<Vec<_>, _> =
            std::env::args_os().skip(1).map(|word| word.into_string()).collect();
        let mut words = words.map_err(|word| format!("{word:?} is not UTF-8"))?.into_iter();
        let mut arguments = Self { deck: None, output: Some("hydro".into()), help: false };
        while let Some(word) = words.next() {
            match word.as_str() {
                "--help" | "-h" => arguments.help = true,
                "--no-output" => arguments.output = None,
                "--output" => arguments.output = Some(words.next().ok_or("--output needs a name")?),
                _ if arguments.deck.is_none() && !word.starts_with('-') => {
                    arguments.deck = Some(word)
                }
                _ => return Err(format!("unexpected argument {word:?}\n{USAGE}").into()),
            }
        }
        Ok(arguments)
    }

    pub fn deck_name(&self) -> &str {
        self.deck.as_deref().unwrap_or("bubbles.in")
    }

    pub fn read_deck(&self) -> Result<Vec<u8>, Failure> {
        let Some(path) = &self.deck else { return Ok(include_bytes!("bubbles.in").to_vec()) };
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes)) {
            Ok(read) if (read as u64) < MOST_BYTES => Ok(bytes),
            Ok(_) => Err(format!("{path} is too long to be a deck").into()),
            Err(error) => Err(format!("cannot read {path}: {error}").into()),
        }
    }
}
