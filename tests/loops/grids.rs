//! Grids and the producers over them.

use anygpu::loops::{Colour, Field, Run, RunMut, Side, Window, indices};
use anygpu::prelude::*;
use anygpu::{Grid, Result};

/// Each index of a shape, in the order of its cells.
fn points<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    (0..shape.iter().product()).map(move |number: usize| {
        std::array::from_fn(|axis| {
            number / shape[axis + 1..].iter().product::<usize>() % shape[axis]
        })
    })
}

/// A grid whose cells all differ, and its cells.
fn numbered<const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    shape: [usize; N],
) -> Result<(Grid<i64, N, B>, Vec<i64>)> {
    let cells: Vec<_> =
        (1..).map(|number| number * number % 1009).take(shape.iter().product()).collect();
    Ok((Grid::upload(stream, shape, &cells)?, cells))
}

fn every_cell_once<const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    shape: [usize; N],
) -> Result<()> {
    let mut grid = Grid::<[usize; N], N, B>::zeros(stream, shape)?;
    stream.for_each(
        (&mut grid, indices(shape)),
        kernel!(|(cell, index)| *cell = std::array::from_fn(|axis| cell[axis] + index[axis] + 1)),
    )?;
    assert!(
        stream.download(&grid)?.into_iter().eq(points(shape).map(|index| index.map(|at| at + 1))),
        "{shape:?}"
    );
    Ok(())
}

pub fn parts_of_grids<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    [[1], [1025], [40_001]].into_iter().try_for_each(|shape| every_cell_once(stream, shape))?;
    [[0, 3], [3, 0], [77, 130], [9000, 3], [2, 5000]]
        .into_iter()
        .try_for_each(|shape| every_cell_once(stream, shape))?;
    [[19, 21, 70], [1, 300, 1]].into_iter().try_for_each(|shape| every_cell_once(stream, shape))?;
    every_cell_once(stream, [9, 5, 7, 33])?;

    let mut cells = stream.zeros::<u8>(20)?;
    let mut grid = cells.grid_mut([4, 5])?;
    stream.for_each(grid.view_mut().slice([1..3, 2..5])?, kernel!(|cell| *cell += 1))?;
    stream.for_each(grid.view_mut().face(1, Side::Low)?, kernel!(|cell| *cell += 2))?;
    stream.for_each(grid.view_mut().interior(2), kernel!(|cell| *cell += 100))?;
    let (top, rest) = grid.split_at(0, 1)?;
    stream.for_each(
        (top, rest.view().interior(0).slice([1..2, 0..5])?),
        kernel!(|(top, below)| *top += 10 * below),
    )?;
    assert_eq!(
        stream.download(&cells)?,
        [22, 0, 10, 10, 10, 2, 0, 1, 1, 1, 2, 0, 1, 1, 1, 2, 0, 0, 0, 0]
    );
    Ok(())
}

#[device]
fn laplacian(u: Window<'_, i64, 3, 1>) -> i64 {
    u[[-1, 0, 0]]
        + 2 * u[[1, 0, 0]]
        + 3 * u[[0, -1, 0]]
        + 4 * u[[0, 1, 0]]
        + 5 * u[[0, 0, -1]]
        + 6 * u[[0, 1, 1]]
        - u[[0; 3]]
}

#[device]
fn around(field: Field<'_, i64, 3>, [z, y, x]: [usize; 3]) -> i64 {
    field[[z, y, x]] + field.get_or([z, y.wrapping_sub(1), x + 1], -7) + field.shape()[1] as i64
}

pub fn stencils<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let shape = [21, 9, 70];
    let ((now, cells), mut next) = (numbered(stream, shape)?, stream.zeros::<i64>(21 * 9 * 70)?);
    stream.for_each(
        (next.grid_mut(shape)?.interior(1), now.grid(shape)?.windows::<1>()),
        kernel!(|(next, u)| *next = laplacian(u)),
    )?;
    let is_inside =
        |index: [usize; 3]| (0..3).all(|axis| (1..shape[axis] - 1).contains(&index[axis]));
    let expected = points(shape)
        .map(|at| if is_inside(at) { laplacian(Window::new(&cells, shape, at)) } else { 0 });
    assert!(stream.download(&next)?.into_iter().eq(expected));

    stream.for_each(
        (next.grid_mut(shape)?, indices(shape)),
        kernel!(|(next, at)| *next = around(now, at)),
    )?;
    assert!(
        stream
            .download(&next)?
            .into_iter()
            .eq(points(shape).map(|at| around(Field::new(&cells, shape), at)))
    );
    Ok(())
}

#[device]
fn weighted(mut cell: impl FnMut(isize, isize) -> i64) -> i64 {
    let mut total = 0i64;
    for dy in -2..=2 {
        for dx in -2..=2 {
            total = total.wrapping_mul(3).wrapping_add(cell(dy, dx));
        }
    }
    total
}

pub fn edges<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    for shape in [[6, 7], [1, 2]] {
        let ((grid, cells), mut out) =
            (numbered(stream, shape)?, Grid::<[i64; 3], 2, B>::zeros(stream, shape)?);
        stream.for_each(
            (
                &mut out,
                grid.wrapping_windows::<2>(),
                grid.clamped_windows::<2>(),
                grid.padded_windows::<2>(-5),
            ),
            kernel!(
                |(out, a, b, c)| *out = [a, b, c].map(|window| weighted(|dy, dx| window[[dy, dx]]))
            ),
        )?;
        let [rows, columns] = shape.map(|extent| extent as isize);
        let at = |y: isize, x: isize| cells[(y * columns + x) as usize];
        let expected = points(shape).map(|index| index.map(|at| at as isize)).map(|[y, x]| {
            let is_inside = |y, x| (0..rows).contains(&y) && (0..columns).contains(&x);
            [
                weighted(|dy, dx| at((y + dy).rem_euclid(rows), (x + dx).rem_euclid(columns))),
                weighted(|dy, dx| at((y + dy).clamp(0, rows - 1), (x + dx).clamp(0, columns - 1))),
                weighted(|dy, dx| if is_inside(y + dy, x + dx) { at(y + dy, x + dx) } else { -5 }),
            ]
        });
        assert_eq!(stream.download(&out)?, expected.collect::<Vec<_>>());
    }
    Ok(())
}

pub fn ghosts<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let shape = [7, 6, 9];
    for widths in [[1, 2, 3], [0, 2, 0], [0; 3]] {
        let (mut grid, cells) = numbered(stream, shape)?;
        let (ghosts, inside) = grid.view_mut().split_ghosts(widths)?;
        let extents = inside.shape();
        stream.for_each(
            ghosts,
            kernel!(|(index, ghost)| {
                let source = std::array::from_fn(|axis| {
                    index[axis].rem_euclid(extents[axis] as isize) as usize
                });
                *ghost += 10_000 * inside[source];
            }),
        )?;
        let field = Field::new(&cells, shape);
        let expected = points(shape).map(|at| {
            let source = std::array::from_fn(|axis| {
                (at[axis] + 3 * extents[axis] - widths[axis]) % extents[axis] + widths[axis]
            });
            field[at] + if source == at { 0 } else { 10_000 * field[source] }
        });
        assert_eq!(stream.download(&grid)?, expected.collect::<Vec<_>>());
    }
    Ok(())
}

pub fn colours<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let [rows, columns] = [71, 131];
    let ((mut grid, mut cells), (source, sources)) =
        (numbered(stream, [rows, columns])?, numbered(stream, [rows, columns])?);
    for (colour, parity) in [(Colour::Red, 0), (Colour::Black, 1)] {
        stream.for_each(
            (source.interior(1), grid.colour(colour)),
            kernel!(|(source, (cell, u))| *cell +=
                source + u[[-1, 0]] - u[[1, 0]] + 2 * u[[0, -1]] - u[[0, 1]]),
        )?;
        for [y, x] in points([rows - 2, columns - 2]).filter(|[y, x]| (y + x) % 2 == parity) {
            let at = (y + 1) * columns + x + 1;
            cells[at] += sources[at] + cells[at - columns] - cells[at + columns]
                + 2 * cells[at - 1]
                - cells[at + 1];
        }
        assert!(stream.download(&grid)? == cells);
    }
    let mut line = Grid::<u8, 1, B>::zeros(stream, [6])?;
    stream.for_each(line.view_mut().colour(Colour::Red), kernel!(|(cell, _)| *cell = 1))?;
    assert_eq!(stream.download(&line)?, [0, 0, 1, 0, 1, 0]);
    Ok(())
}

#[device]
fn differences(mut out: RunMut<'_, i64>, line: Run<'_, i64, 2>) {
    for place in out.places() {
        out[place] += line[place + 2] - 3 * line[place - 2];
    }
}

pub fn runs<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let shape = [11, 9, 15];
    let (grid, cells) = numbered(stream, shape)?;
    for (axis, length) in [(0, 3), (1, usize::MAX), (2, 4), (2, 1)] {
        let mut out = Grid::<i64, 3, B>::zeros(stream, [7, 5, 11])?;
        let zipped = (out.view_mut().runs(axis, length)?, grid.windows::<2>().runs(axis, length)?);
        stream.for_each(zipped, kernel!(|(out, line)| differences(out, line)))?;
        let expected = points([7, 5, 11]).map(|index| {
            let window = Window::<i64, 3, 2>::new(&cells, shape, index.map(|at| at + 2));
            let along = |offset| {
                window[std::array::from_fn(|other| if other == axis { offset } else { 0 })]
            };
            along(2) - 3 * along(-2)
        });
        assert_eq!(stream.download(&out)?, expected.collect::<Vec<_>>());
    }
    let mut out = [0];
    differences(RunMut::new(&mut out), Run::new(&[1, 0, 0, 0, 5]));
    assert_eq!(out, [2]);
    Ok(())
}

pub fn rows_and_chunks<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut grid = Grid::upload(stream, [1, 2, 4], &[1, 2, 3, 4, 5, 6, 7, 8])?;
    stream.for_each(
        grid.view_mut().slice([0..1, 0..2, 1..4])?.rows(),
        kernel!(|row| row.reverse()),
    )?;
    stream.for_each(grid.view_mut().chunks::<2>()?, kernel!(|[a, b]| *a *= 10 * *b))?;
    assert_eq!(stream.download(&grid)?, [40, 4, 60, 2, 400, 8, 420, 6]);

    let (mut sums, mut firsts) = (stream.zeros::<i32>(2)?, stream.zeros::<i32>(2)?);
    stream.for_each(
        (&mut sums, &mut firsts, grid.grid([2, 4])?.rows(), grid.grid([8])?.chunks::<4>()?),
        kernel!(|(sum, first, row, chunk)| (*sum, *first) = (row.iter().sum(), chunk[0])),
    )?;
    assert_eq!(
        (stream.download(&sums)?, stream.download(&firsts)?),
        (vec![106, 834], vec![40, 400])
    );
    Ok(())
}

pub fn clones_are_apart<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    for shape in [[3, 5], [0, 2]] {
        let (mut grid, cells) = numbered(stream, shape)?;
        let clone = grid.try_clone(stream)?;
        stream.fill(&mut grid, -1)?;
        assert_eq!((clone.shape(), stream.download(&clone)?), (shape, cells));
    }
    Ok(())
}

#[test]
fn a_clone_that_fails_names_its_caller() -> Result<()> {
    let (device, other) = (crate::rig::cpu()?, anygpu::Host::builder().open(0)?);
    let (grid, _) = numbered(device.stream(), [2, 2])?;
    let result = grid.try_clone(Device::new(other)?.stream());
    crate::rig::assert_error(result, ErrorKind::InvalidArgument, "Grid::try_clone");
    Ok(())
}
