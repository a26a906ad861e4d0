//! The Python extension module: it converts arguments, releases the GIL and maps errors.

use pyo3::prelude::*;

mod arrays;
mod bayes;
mod cba;
mod counts;
mod members;
mod motifs;
mod patterns;
mod reads;
mod records;
mod run;
mod table;
mod training;
mod traits;
mod trees;

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    add_submodule(core, "bayes", bayes::register)?;
    add_submodule(core, "cba", cba::register)?;
    add_submodule(core, "members", members::register)?;
    add_submodule(core, "motifs", motifs::register)?;
    add_submodule(core, "patterns", patterns::register)?;
    add_submodule(core, "reads", reads::register)?;
    add_submodule(core, "records", records::register)?;
    add_submodule(core, "table", table::register)?;
    add_submodule(core, "traits", traits::register)?;
    add_submodule(core, "trees", trees::register)
}

/// Adds `motifier._core.<name>`, and lists it in `sys.modules` so that `import` finds it.
fn add_submodule(
    core: &Bound<'_, PyModule>,
    name: &str,
    register: fn(&Bound<'_, PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let path = format!("motifier._core.{name}");
    let module = PyModule::new(core.py(), &path)?;
    register(&module)?;
    core.py().import("sys")?.getattr("modules")?.set_item(path, &module)?;
    core.add(name, module)
}
