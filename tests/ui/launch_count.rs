fn main() {
    let n: u32 = 8;
    let _ = anygpu::Launch::over(n);
    let _ = anygpu::Launch::over((n, n));
}
