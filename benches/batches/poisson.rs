//! The solver of `examples/poisson`, beside the faster of the peer's two ways.

use crate::Bench;
use crate::solver::Solver;
use crate::support::{Result, interleave, row, time};

const ITERATIONS: usize = 50;

pub fn run(bench: &Bench) -> Result {
    let stream = &bench.stream;
    for edge_bits in 5..=9 {
        let (edge, cells) = (1usize << edge_bits, 1 << (3 * edge_bits));
        let (mut solver, mut b) = (Solver::new(stream, [edge; 3])?, stream.zeros::<f64>(cells)?);
        let memory = stream.zeros::<f64>(5 * cells)?;
        stream.fill(&mut b, 1.0)?;
        stream.synchronize()?;
        // SAFETY: the memory holds five vectors, and only the peer uses it until the download.
        let peer = |name| unsafe {
            bench.peer(name, [memory.device_ptr().address(), edge_bits, ITERATIONS])
        };
        peer("prepare_solver")?;

        let each =
            |solve: &mut dyn FnMut() -> Result| Ok(time(1, solve, || Ok(()))? / ITERATIONS as f64);
        let mut solve = || {
            solver.solve(stream, &b, 0.0, ITERATIONS)?;
            Ok(stream.synchronize()?)
        };
        let [ours, launched, looped] = interleave(
            if edge > 256 { 3 } else { 15 },
            [
                &mut || each(&mut solve),
                &mut || each(&mut || peer("solve_by_launches")),
                &mut || each(&mut || peer("solve_by_loop")),
            ],
        )?;
        let (way, theirs) = match launched.seconds < looped.seconds {
            true => ("fused kernels", launched),
            false => ("fused kernels in a device loop", looped),
        };
        row(&format!("Poisson at {edge}³, an iteration"), ours, way, theirs);

        let (ours, theirs) =
            (stream.download(&solver.x)?, stream.download(&*memory.slice(..cells)?)?);
        if !ours
            .iter()
            .zip(theirs)
            .all(|(ours, theirs)| (ours - theirs).abs() <= 1e-6 * theirs.abs())
        {
            return Err("the solutions differ".into());
        }
    }
    Ok(())
}
