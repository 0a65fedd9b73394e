//! Reads `intrinsics.txt`, and writes its rows as kernels.

use super::values::Kind;

/// The most arguments that a row has, and their names.
pub const ARGUMENTS: [&str; 4] = ["a", "b", "c", "d"];

/// One call of an intrinsic.
#[derive(Clone, Debug)]
pub struct Row {
    pub section: &'static str,
    pub result: Kind,
    pub arguments: Vec<Kind>,
    pub expression: String,
    pub allowed: Allowed,
}

/// How far from NVIDIA's a result may be, in units in the last place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    pub on_cpu: f64,
    pub on_gpu: f64,
    /// Whether results below 1 are measured in the units of 1.
    pub is_absolute: bool,
}

impl std::fmt::Display for Row {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kinds = Vec::from_iter(self.arguments.iter().map(|kind| kind.name.as_str()));
        write!(formatter, "{} of ({})", self.expression, kinds.join(", "))
    }
}

/// Names that vary together, and each choice of their values.
type Variable = (Vec<&'static str>, Vec<&'static str>);

pub fn rows() -> Vec<Row> {
    let (mut section, mut variables, mut rows) = ("", Vec::new(), Vec::new());
    let lines = include_str!("intrinsics.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            section = name.trim_end_matches(']');
        } else if section.is_empty() {
            let (names, choices) = line.split_once(" = ").unwrap();
            variables.push((names.split(' ').collect(), choices.split(' ').collect()));
        } else {
            let mut lines = expand(line, &variables);
            lines.dedup();
            rows.extend(lines.iter().map(|line| parse(section, line)));
        }
    }
    rows
}

fn expand(line: &str, variables: &[Variable]) -> Vec<String> {
    let used = variables.iter().find(|(names, _)| names.iter().any(|name| line.contains(name)));
    let lines: Vec<String> = if let Some((names, choices)) = used {
        let choose = |choice: &&str| {
            let values = names.iter().zip(choice.split(':'));
            values.fold(line.to_owned(), |line, (name, value)| line.replace(name, value))
        };
        choices.iter().map(choose).collect()
    } else if let Some((start, rest)) = line.split_once('{') {
        let (choices, end) = rest.split_once('}').unwrap();
        choices.split(',').map(|choice| format!("{start}{choice}{end}")).collect()
    } else {
        return vec![line.to_owned()];
    };
    lines.iter().flat_map(|line| expand(line, variables)).collect()
}

fn parse(section: &'static str, line: &str) -> Row {
    let columns = Vec::from_iter(line.split('|').map(str::trim));
    let allowed = columns.get(3).map(|text| {
        let words = Vec::from_iter(text.split(' '));
        let units = words[1].parse().unwrap();
        let on_gpu = if words[0] == "all" { units } else { 0.0 };
        Allowed { on_cpu: units, on_gpu, is_absolute: text.ends_with("of 1") }
    });
    Row {
        section,
        result: Kind::named(columns[0]),
        arguments: columns[1].split_whitespace().map(Kind::named).collect(),
        expression: columns[2].to_owned(),
        allowed: allowed.unwrap_or_default(),
    }
}

const PREAMBLE: &str = include_str!("rows.h");

/// A block that computes `row` from the words at `in` into the one at `out`.
fn block(row: &Row) -> String {
    let mut text = format!("{{ auto RESULT = ({}*)out; ", row.result.cpp);
    for (index, (name, kind)) in ARGUMENTS.iter().zip(&row.arguments).enumerate() {
        text += &format!("[[maybe_unused]] auto {name} = *({}*)(in + {index}); ", kind.cpp);
    }
    let expression = row.expression.replace("ADDRESS_OF_A", "(const decltype(a)*)in");
    text + &format!("keep(RESULT, {expression}); }}")
}

/// A kernel's parameters, and the lines that find its thread's words.
fn heading(name: &str) -> String {
    format!(
        "extern \"C\" __global__ void {name}(int row, const ull_t* inputs, ull_t* outputs) {{\n\
         const ull_t* in = inputs + {} * gpu::index();\null_t* out = outputs + gpu::index();\n",
        ARGUMENTS.len()
    )
}

/// The kernel `evaluate`, which computes whichever of `rows` it is told to.
pub fn one_kernel(rows: &[Row]) -> String {
    let case = |(index, row)| format!("case {index}: {} break;\n", block(row));
    let cases: String = rows.iter().enumerate().map(case).collect();
    format!("{PREAMBLE}{}switch (row) {{\n{cases}}}\n}}\n", heading("evaluate"))
}

/// A kernel for each of `rows`, from `row_0` on.
pub fn many_kernels(rows: &[Row]) -> String {
    let kernel = |(index, row)| format!("{}{}\n}}\n", heading(&format!("row_{index}")), block(row));
    PREAMBLE.to_owned() + &rows.iter().enumerate().map(kernel).collect::<String>()
}
