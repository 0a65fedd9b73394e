//! A deck as words and numbers, each with its line.

use std::fmt;

/// What is wrong with a deck, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub line: usize,
    pub text: String,
}

impl Remark {
    pub fn new(line: usize, text: impl Into<String>) -> Self {
        Self { line, text: text.into() }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.text)
    }
}

/// The words of one line that are still to be read, in lower case.
pub struct Line {
    pub number: usize,
    words: std::iter::Peekable<std::vec::IntoIter<String>>,
}

/// The lines between `*clover` and `*endclover`, and the number of the latter.
pub fn lines(bytes: &[u8]) -> Result<(Vec<Line>, usize), Remark> {
    let text = decode(bytes).replace("\r\n", "\n").to_lowercase();
    let mut lines = text.split(['\n', '\r']).zip(1..).map(|(text, number)| Line::new(text, number));
    let Some(first) = lines.find_map(|mut line| line.take("*clover").then_some(line)) else {
        return Err(Remark::new(1, "no line starts with *clover, so this is not a deck"));
    };
    let unclosed = Remark::new(first.number, "this *clover has no *endclover");
    let mut body = vec![first];
    for mut line in lines {
        if line.take("*endclover") {
            return Ok((body, line.number));
        }
        body.push(line);
    }
    Err(unclosed)
}

/// Reads UTF-8, or the UTF-16 that Windows tools write behind a byte-order mark.
fn decode(bytes: &[u8]) -> String {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units)
}

/// A finite number, also with Fortran's exponent, as in `1.0d0`.
fn number(word: &str) -> Option<f64> {
    word.replace('d', "e").parse().ok().filter(|value: &f64| value.is_finite())
}

impl Line {
    fn new(text: &str, number: usize) -> Self {
        let text = text.split(['!', ';']).next().unwrap_or_default();
        let is_blank = |letter: char| letter.is_whitespace() || "=,\u{feff}".contains(letter);
        let words: Vec<_> =
            text.split(is_blank).filter(|word| !word.is_empty()).map(Into::into).collect();
        Self { number, words: words.into_iter().peekable() }
    }

    fn take(&mut self, wanted: &str) -> bool {
        self.words.next_if(|word| word == wanted).is_some()
    }

    pub fn remark(&self, text: impl Into<String>) -> Remark {
        Remark::new(self.number, text)
    }

    /// The next key. A number there is refused, since `1,5` would otherwise pass for 1.
    pub fn key(&mut self) -> Result<Option<String>, Remark> {
        match self.words.next() {
            Some(word) if number(&word).is_some() => Err(self.remark(format!(
                "{word} belongs to no key; write numbers with a decimal point and no separators"
            ))),
            word => Ok(word),
        }
    }

    /// Passes over the numbers of an unknown `key`, and gives the warning.
    pub fn skip(&mut self, key: &str) -> Remark {
        while self.words.next_if(|word| number(word).is_some()).is_some() {}
        self.remark(format!("the unknown key {key:?} is ignored"))
    }

    /// The value of `key`, which `parse` accepts if it is `wanted`.
    pub fn value<T>(
        &mut self,
        key: &str,
        wanted: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, Remark> {
        let Some(word) = self.words.next() else {
            return Err(self.remark(format!("{key} has no value; it must be {wanted}")));
        };
        parse(&word).ok_or_else(|| self.remark(format!("{key} is {word:?}, but must be {wanted}")))
    }

    pub fn real(&mut self, key: &str) -> Result<f64, Remark> {
        self.value(key, "a number", number)
    }

    pub fn positive(&mut self, key: &str) -> Result<f64, Remark> {
        self.value(key, "a positive number", |word| number(word).filter(|value| *value > 0.0))
    }

    pub fn at_least(&mut self, key: &str, least: f64) -> Result<f64, Remark> {
        let wanted = format!("a number from {least} up");
        self.value(key, &wanted, |word| number(word).filter(|value| *value >= least))
    }

    pub fn whole(&mut self, key: &str, least: u64) -> Result<u64, Remark> {
        self.value(key, &format!("a whole number from {least} up"), |word| {
            let value = number(word).filter(|value| value.fract() == 0.0 && *value >= least as f64);
            value.map(|value| value as u64)
        })
    }
}
