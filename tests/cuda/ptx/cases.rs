//! Turns `instructions.txt` into a kernel source, and makes its inputs.

use std::fmt::Write;

/// The inputs of one thread: an integer, a float, a double and the two moderate ones, four times.
pub type Inputs = [[u64; 5]; 4];

/// The cases of one kernel. The CPU's compiler takes long over a larger function.
pub const CASES_PER_KERNEL: usize = 40;

/// One piece of PTX.
pub struct Case {
    /// The line of the table that it comes from.
    pub row: &'static str,
    pub ptx: String,
    /// The letter of each operand, with none left that depends on a type.
    pub operands: Vec<char>,
    pub is_approximate: bool,
}

pub fn cases() -> Vec<Case> {
    let rows = include_str!("instructions.txt").lines();
    let mut cases = Vec::new();
    for row in rows.filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let [letters, types, pattern] = row.split(" : ").collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        for ty in types.split(' ') {
            let letters = letters.trim_start_matches('~').chars();
            let operands: Vec<_> = letters.map(|letter| settled(letter, ty)).collect();
            for mut ptx in choices(&pattern.replace(".T", &format!(".{ty}"))) {
                if !ptx.contains('%') {
                    let numbers: Vec<_> = (0..operands.len()).map(|it| format!("%{it}")).collect();
                    ptx += &format!(" {};", numbers.join(", "));
                }
                let is_approximate = row.starts_with('~');
                cases.push(Case { row, ptx, operands: operands.clone(), is_approximate });
            }
        }
    }
    cases
}

fn settled(letter: char, ty: &str) -> char {
    match (letter, ty) {
        ('T', "f32") => 'f',
        ('T', "f64") => 'd',
        ('T', _) if ty.ends_with("64") => 'l',
        ('T', _) if ty.ends_with('2') => 'r',
        ('T', _) => 'h',
        ('W', _) if ty.ends_with("32") => 'l',
        ('W', _) => 'r',
        _ => letter,
    }
}

fn choices(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('(') else { return vec![pattern.to_owned()] };
    let (options, after) = rest.split_once(')').unwrap();
    options.split('|').flat_map(|option| choices(&format!("{before}{option}{after}"))).collect()
}

/// The constraint of an operand, its C++ type, and its column of the inputs.
fn operand(letter: char) -> (char, &'static str, usize) {
    match letter {
        'h' => ('h', "unsigned short", 0),
        'r' => ('r', "unsigned", 0),
        'l' | 'p' => ('l', "Bits", 0),
        'f' => ('f', "float", 1),
        'd' => ('d', "double", 2),
        'g' => ('f', "float", 3),
        'G' => ('d', "double", 4),
        _ => panic!("no operand is `{letter}`"),
    }
}

/// The kernels `cases_0` and so on, each of which runs the case that it is told to.
pub fn source() -> String {
    let mut text = include_str!("harness.h").to_owned();
    for (kernel, cases) in cases().chunks(CASES_PER_KERNEL).enumerate() {
        writeln!(text, "__global__ void cases_{kernel}(PARAMETERS) {{ START; switch (chosen) {{")
            .unwrap();
        for (number, Case { ptx, operands, .. }) in cases.iter().enumerate() {
            let input = |(place, &letter): (usize, &char)| match (operand(letter), letter) {
                (_, 'p') => "\"l\"(own)".to_owned(),
                (_, 'h') if place == 0 => "\"h\"(every)".to_owned(),
                ((constraint, ty, column), _) => {
                    format!("\"{constraint}\"(as<{ty}>(inputs[thread][{place}][{column}]))")
                }
            };
            let inputs = operands[1..].iter().enumerate().map(input).collect::<Vec<_>>().join(", ");
            let (constraint, ty, _) = operand(operands[0]);
            let statement =
                format!("asm volatile({ptx:?} : \"={constraint}\"(d) : {inputs} : \"memory\")");
            writeln!(text, "case {number}: {{ {ty} d; {statement}; result = bits(d); break; }}")
                .unwrap();
        }
        text += "} FINISH; }\n";
    }
    text
}

/// The inputs of the first `threads`. The recorded results depend on them, so they come from
/// SplitMix64 and not from a crate that may change its numbers.
pub fn inputs(threads: usize) -> Vec<Inputs> {
    let mut state = 0_u64;
    let mut next = move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    };
    let mut column = || {
        let moderate = (next() >> 11) as f64 / (1_u64 << 50) as f64 - 4.0;
        let single = u64::from((moderate as f32).to_bits());
        let [integer, float, double] = [(); 3].map(|()| (next(), next()));
        [whole(integer), real(float, 8, 23), real(double, 11, 52), single, moderate.to_bits()]
    };
    (0..threads).map(|_| [(); 4].map(|()| column())).collect()
}

/// Any bits, a count of bits, or a number next to a power of two or to its negation.
fn whole((choice, bits): (u64, u64)) -> u64 {
    let power = 1_u64 << [0, 7, 8, 15, 16, 31, 32, 63][(choice >> 8) as usize % 8];
    match choice % 8 {
        0 | 1 => bits % 70,
        2 => (power + bits % 3).wrapping_sub(1),
        3 => (power + bits % 3).wrapping_sub(1).wrapping_neg(),
        4 => bits >> ((choice >> 8) % 64),
        _ => bits,
    }
}

/// A float of any size, at an end of the range, or in that of integers. Half have few digits, and
/// so make ties.
fn real((choice, bits): (u64, u64), exponent_bits: u32, fraction_bits: u32) -> u64 {
    let (top, other) = ((1_u64 << exponent_bits) - 1, choice >> 32);
    let exponent = match choice % 8 {
        0 => [0, 1, top - 1, top][other as usize % 4],
        1 => other % top,
        2 | 3 => top / 2 - 30 + other % 100,
        _ => top / 2 - 2 + other % 6,
    };
    let zeros =
        [0, fraction_bits, (choice >> 16) as u32 % fraction_bits, 0][(choice >> 8) as usize % 4];
    let fraction = (bits % (1 << fraction_bits)) >> zeros << zeros;
    ((bits >> 63 << exponent_bits) | exponent) << fraction_bits | fraction
}
