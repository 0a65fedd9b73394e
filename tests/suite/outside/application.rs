//! Runs the library on whichever back end this crate's features give it.

fn main() -> anygpu::Result<()> {
    let device = anygpu::open()?;
    println!("{} {:?}", device.info().backend, library::stretch(&device, &[1.0, 2.0])?);
    Ok(())
}
