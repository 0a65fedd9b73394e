//! Reading and scanning kernel source.

mod hostile;
mod includes;
mod kernels;
mod prune;
mod types;

use gpu_source::scan::Kernel;

/// A kernel as one line of C++, with its aliases replaced, or why it has no signature.
fn signature(kernel: &Kernel) -> String {
    let parameters = match &kernel.parameters {
        Ok(parameters) => parameters,
        Err(why) => return format!("{}: {why}", kernel.name),
    };
    let spelled = parameters.iter().map(|parameter| match &parameter.name {
        Some(name) => format!("{} {name}", parameter.ty),
        None => parameter.ty.to_string(),
    });
    format!("{}({})", kernel.name, spelled.collect::<Vec<_>>().join(", "))
}

fn signatures(text: &str) -> Vec<String> {
    gpu_source::scan(text).kernels.iter().map(signature).collect()
}
