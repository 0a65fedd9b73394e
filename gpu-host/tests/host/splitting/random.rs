//! Makes random kernels with barriers and shuffles in loops, in branches and in called functions.
//!
//! No kernel has a race while its threads agree on the way to each barrier. Some do not agree, and
//! those must be left on fibers, where their result is at least always the same.

use fastrand::Rng;

/// What the kernels call. `out` and `seed` are their parameters.
pub const HELPERS: &str = r#"
struct Pair { unsigned low, high; };
__device__ unsigned rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ void bump(unsigned& value, unsigned by) { value = value * 3 + by; }
__device__ unsigned rotate(unsigned* cells, unsigned value, unsigned by) {
    cells[rank()] = value;
    __syncthreads();
    const unsigned taken = cells[(rank() + by % 64) % threads()];
    __syncthreads();
    return taken;
}
template <class T> __device__ T warp_sum(T value) {
    for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    return value;
}
"#;

struct Variable {
    /// An expression that can be read, and assigned to if `is_mutable`.
    text: String,
    is_shared: bool,
    is_mutable: bool,
}

struct Maker {
    random: Rng,
    variables: Vec<Variable>,
    names: usize,
    loops: usize,
    /// Whether it may wait, and know its block.
    has_blocks: bool,
    /// Whether some threads may be absent from the current statement.
    is_divergent: bool,
}

pub fn kernel(seed: u64) -> String {
    let has_blocks = !seed.is_multiple_of(4);
    let variable =
        |text: &str, is_shared| Variable { text: text.to_owned(), is_shared, is_mutable: false };
    let mut variables = vec![
        variable("unsigned(seed)", true),
        variable("blockIdx.y", true),
        variable("unsigned(x)", false),
        variable("threadIdx.y", false),
    ];
    let mut start = "";
    if has_blocks {
        variables.extend([variable("blockIdx.x", true), variable("threadIdx.x", false)]);
        start = "__shared__ unsigned tile[1024]; tile[rank()] = x; __syncthreads();";
    }
    let random = Rng::with_seed(seed);
    let mut maker =
        Maker { random, variables, names: 0, loops: 0, has_blocks, is_divergent: false };
    format!(
        "__global__ void random_{seed}(unsigned* out, size_t seed) {{
int x = blockIdx.x * blockDim.x + threadIdx.x;
const int own = ((blockIdx.y * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * gridDim.x * blockDim.x + x;
{start}\n{}}}\n",
        maker.block(3, 7)
    )
}

impl Maker {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<String> {
        let fitting = Vec::from_iter(self.variables.iter().filter(|it| fits(it)));
        self.random.choice(fitting).map(|variable| variable.text.clone())
    }

    /// With `is_shared`, all of a block's threads get the same value.
    fn value(&mut self, is_shared: bool) -> String {
        let [a, b] = [(); 2].map(|()| self.pick(|it| it.is_shared || !is_shared).unwrap());
        let number = self.random.u32(1..9);
        match self.random.u32(..5) {
            0 => a,
            1 => format!("({a} + {number})"),
            2 => format!("({a} * {number} + {b})"),
            3 => format!("({a} >> 1 ^ {b})"),
            _ => format!("({a} < {b} ? {a} : {number})"),
        }
    }

    fn condition(&mut self, is_shared: bool) -> String {
        let (value, number) = (self.value(is_shared), self.random.u32(1..40));
        match self.random.u32(..4) {
            0 => format!("{value} % 3 == 1"),
            1 => format!("{value} < {number}"),
            2 => format!("{value} > {number} && {} != 7", self.value(is_shared)),
            _ => format!("{value} >> 2 != {}", number % 4),
        }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, text: String, is_shared: bool, is_mutable: bool) {
        self.variables.push(Variable { text, is_shared, is_mutable });
    }

    fn block(&mut self, depth: u32, most: u32) -> String {
        let known = self.variables.len();
        let mut text = String::new();
        for _ in 0..self.random.u32(most / 2..=most) {
            text += &(self.statement(depth) + "\n");
        }
        for variable in self.variables.split_off(known) {
            text += &format!("out[own] = out[own] * 31 + {};\n", variable.text);
        }
        text
    }

    fn nested(&mut self, depth: u32, is_shared: bool) -> String {
        let outer = self.is_divergent;
        self.is_divergent |= !is_shared;
        let block = self.block(depth - 1, 3);
        self.is_divergent = outer;
        format!("{{\n{block}}}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let is_shared = self.chance(60);
        let may_wait = self.has_blocks && (!self.is_divergent || self.chance(4));
        match self.random.u32(..100) {
            0..18 => self.declaration(),
            18..32 => self.assignment(),
            32..54 if may_wait => self.exchange(),
            54..58 if may_wait => self.guarded_shuffles(),
            54..68 if depth > 0 => {
                let (condition, then) = (self.condition(is_shared), self.nested(depth, is_shared));
                match self.chance(40) {
                    true => {
                        format!("if ({condition}) {then} else {}", self.nested(depth, is_shared))
                    }
                    false => format!("if ({condition}) {then}"),
                }
            }
            68..82 if depth > 0 => self.repetition(depth, is_shared),
            82..88 if self.loops > 0 => {
                let is_shared = self.is_divergent || self.chance(90);
                let jump = if self.chance(50) { "break" } else { "continue" };
                format!("if ({}) {jump};", self.condition(is_shared))
            }
            88..92 if depth == 3 || self.chance(30) => {
                format!("if ({0} && {0}) return;", self.condition(is_shared && depth < 3))
            }
            _ => format!("out[own] = out[own] * 7 + {};", self.value(false)),
        }
    }

    fn declaration(&mut self) -> String {
        let (name, is_shared) = (self.name(), self.chance(40));
        let (value, other) = (self.value(is_shared), self.value(false));
        let target = self.pick(|it| it.is_mutable && !it.is_shared);
        let (text, read, is_shared, is_mutable) = match (self.random.u32(..9), target) {
            (0, _) => (format!("const auto {name} = {value};"), name, is_shared, false),
            (1, _) => (format!("auto {name} = out[own] + {value};"), name, false, true),
            (2, _) => (format!("Pair {name} = {{{value}, {other}}};"), name + ".high", false, true),
            (3, _) => {
                (format!("unsigned {name}[2] = {{{value}, {other}}};"), name + "[1]", false, true)
            }
            (4, Some(to)) => {
                (format!("unsigned* {name} = &{to};"), format!("(*{name})"), false, true)
            }
            (5, _) => {
                let text = format!("unsigned {name}_first = {other}, {name} = {name}_first + 1;");
                (text, name, false, true)
            }
            _ => (format!("unsigned {name} = {value};"), name, is_shared, self.chance(60)),
        };
        self.declare(read, is_shared, is_mutable);
        text
    }

    fn assignment(&mut self) -> String {
        // Now and then a variable that steers barriers stops being the same in all threads.
        let is_shared = !self.is_divergent && self.chance(30);
        let may_spoil = self.chance(5);
        let target = self.pick(|it| it.is_mutable && (it.is_shared == is_shared || may_spoil));
        let (Some(target), value) = (target, self.value(is_shared)) else {
            return self.declaration();
        };
        match self.random.u32(..if is_shared { 3 } else { 7 }) {
            0 => format!("{target} = {value};"),
            1 => format!("{target} += {value};"),
            2 => format!("++{target};"),
            3 => format!("bump({target}, {value});"),
            4 => format!("({value} & 1 ? {target} : out[own]) ^= 5;"),
            5 => format!(
                "switch ({value} % 3) {{ case 0: ({target})++; break; default: {target} *= 3; }}"
            ),
            _ if self.chance(20) => format!("seed += {value};"),
            _ => format!("{target} >>= 1;"),
        }
    }

    /// Only some threads take part, and a barrier may keep the others from the next shuffle.
    fn guarded_shuffles(&mut self) -> String {
        let (condition, value) = (self.condition(false), self.value(false));
        let condition = if self.chance(50) { "rank() < 32".to_owned() } else { condition };
        let rest = self.random.choice(["", "else out[own] += 3;", "else out[own] = warp_sum(7u);"]);
        let barrier = if self.chance(85) { "__syncthreads();" } else { "" };
        let sum = format!("const unsigned sum = warp_sum(unsigned({value})); out[own] += sum;");
        format!("if ({condition}) {{ {sum} }} {} {barrier}", rest.unwrap())
    }

    fn exchange(&mut self) -> String {
        let (name, value, by) = (self.name(), self.value(false), self.value(false));
        let (lane, kind) = (self.random.u32(..40), self.random.u32(..11));
        let by_few = self.random.u32(2..5);
        let put = format!("tile[rank()] = {value}; __syncthreads();");
        let text = match kind {
            0 => format!("{put} unsigned {name} = tile[{lane} % blockDim.x]; __syncthreads();"),
            1 | 2 => format!("{put} unsigned {name} = tile[{by} % threads()]; __syncthreads();"),
            3 => format!("unsigned {name} = rotate(tile, {value}, {by}) + 1;"),
            4 => format!("unsigned {name} = {value}; {name} = warp_sum({name});"),
            5 => format!("unsigned {name} = __shfl_sync(0xffffffff, {value}, {by}, 16);"),
            6 => {
                let vote = self.random.choice(["ballot", "any", "all"]).unwrap();
                format!("unsigned {name} = __{vote}_sync(~0u, {value} % {by_few} < 2) % 251;")
            }
            7 => {
                let rule = self.random.choice(["add", "min", "max", "and", "or", "xor"]).unwrap();
                let sign = self.random.choice(["int", "unsigned"]).unwrap();
                format!("unsigned {name} = __reduce_{rule}_sync(~0u, {sign}({value} - 9));")
            }
            8 => format!(
                "__syncthreads(); tile[rank()] = {value}; __syncwarp(); \
                 unsigned {name} = tile[rank() & ~3u]; __syncthreads();"
            ),
            _ => {
                let mode = self.random.choice(["up", "down", "xor"]).unwrap();
                format!("unsigned {name} = 1 + gpu::shfl_{mode}({value}, {lane});")
            }
        };
        self.declare(name, kind == 0, kind != 0);
        text
    }

    fn repetition(&mut self, depth: u32, is_shared: bool) -> String {
        let (name, rounds) = (self.name(), format!("{} % 4", self.value(is_shared)));
        self.declare(name.clone(), is_shared, false);
        self.loops += 1;
        let body = self.nested(depth, is_shared);
        self.loops -= 1;
        self.variables.pop();
        match self.random.u32(..4) {
            0 => {
                format!("unsigned {name} = {rounds}; while ({name} > 0) {{ {name} -= 1; {body} }}")
            }
            1 => {
                format!("unsigned {name} = 0; do {{ {name}++; {body} }} while ({name} < {rounds});")
            }
            _ => format!("for (unsigned {name} = 0; {name} < {rounds}; ++{name}) {body}"),
        }
    }
}
