// The warning stays one, so only `main` fails.
#![deny(warnings)]
#![forbid(deprecated)]

anygpu::kernels!(mod warned, source = "__global__ void k(int* x) { *x = __ballot_sync(~0u, *x); }");
anygpu::kernels!(mod told, as_cuda = false, source = "__global__ void k(int* x) { *x = __ballot_sync(~0u, *x); }");

fn main() {
    let unused = ();
}
