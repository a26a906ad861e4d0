//! Bindings of `motifier-trees`.

use motifier_trees::{
    self as trees, Arrays, Criterion, Ensemble, Input, Pruning, Rotation, Settings,
};
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::run::{run, run_bounded};
use crate::table::Encoded;
use crate::training::TrainingSet;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Forest>()?;
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(relieff, module)?)
}

/// A `motifier.models.trees.settings.Settings`.
#[derive(FromPyObject)]
struct PySettings {
    criterion: String,
    nominal_splits: String,
    draws_fallbacks: bool,
    max_depth: Option<usize>,
    min_samples_leaf: f64,
    min_gain: f64,
    max_features: Option<usize>,
    pruning: String,
    pruning_confidence: f64,
    pruning_deviate: f64,
    validation_fraction: f64,
}

impl PySettings {
    fn parse(&self) -> PyResult<Settings> {
        let unknown = |name: &str| Err(PyValueError::new_err(format!("unknown setting {name:?}")));
        let criterion = match self.criterion.as_str() {
            "gain" => Criterion::Gain,
            "gain-ratio" => Criterion::GainRatio,
            "gini" => Criterion::Gini,
            other => return unknown(other),
        };
        let (confidence, z) = (self.pruning_confidence, self.pruning_deviate);
        let pruning = match self.pruning.as_str() {
            "none" => Pruning::None,
            "error-bound" => Pruning::ErrorBound { confidence, z },
            "held-out" => Pruning::HeldOut { share: self.validation_fraction },
            other => return unknown(other),
        };
        Ok(Settings {
            criterion,
            multiway: self.nominal_splits == "multiway",
            draws_fallbacks: self.draws_fallbacks,
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            min_leaf: self.min_samples_leaf,
            min_gain: self.min_gain,
            max_features: self.max_features.unwrap_or(usize::MAX),
            pruning,
        })
    }
}

/// Returns the arrays of the trees, those of the rotation if there is one, and the columns' gains.
#[pyfunction]
#[pyo3(signature = (training, settings, seed, trees=None, groups=None))]
fn fit<'py>(
    py: Python<'py>,
    training: TrainingSet<'py>,
    settings: PySettings,
    seed: u64,
    trees: Option<usize>,
    groups: Option<(usize, f64)>,
) -> PyResult<(Fields<'py>, Option<Fields<'py>>, Vector<'py, f64>)> {
    let (examples, settings) = (training.for_trees()?, settings.parse()?);
    let ensemble = match (trees, groups) {
        (None, _) => Ensemble::Single,
        (Some(trees), None) => Ensemble::Bagged { trees },
        (Some(trees), Some((group_size, sample_share))) => {
            Ensemble::Rotated { trees, group_size, sample_share }
        }
    };
    let fitted = run(py, |job| trees::fit(examples, &settings, ensemble, seed, job))?;
    let rotation = fitted.rotation.map(|rotation| rotation_fields(py, rotation)).transpose()?;
    Ok((tree_fields(py, fitted.arrays)?, rotation, fitted.gains.into_pyarray(py)))
}

#[pyfunction]
fn relieff<'py>(
    py: Python<'py>,
    training: TrainingSet<'py>,
    neighbours: usize,
) -> PyResult<Vector<'py, f64>> {
    let examples = training.for_trees()?;
    Ok(run(py, |job| trees::relieff(examples, neighbours, job))?.into_pyarray(py))
}

type Fields<'py> = Bound<'py, PyDict>;

/// Converts between [`Arrays`] and a dict of arrays with the same names.
macro_rules! tree_arrays {
    ($($name:ident),+) => {
        fn tree_fields(py: Python<'_>, arrays: Arrays) -> PyResult<Fields<'_>> {
            let fields = PyDict::new(py);
            $(fields.set_item(stringify!($name), arrays.$name.into_pyarray(py))?;)+
            Ok(fields)
        }

        fn read_trees(saved: &Fields) -> PyResult<Arrays> {
            Ok(Arrays { $($name: field(saved, stringify!($name))?),+ })
        }
    };
}

tree_arrays!(
    branches,
    sizes,
    features,
    thresholds,
    fallbacks,
    route_categories,
    route_branches,
    leaf_classes,
    leaf_weights
);

fn rotation_fields(py: Python<'_>, rotation: Rotation) -> PyResult<Fields<'_>> {
    let Rotation { inputs, group_size, terms, loadings } = rotation;
    let shape = [terms.len() / group_size, group_size];
    let categories = inputs.iter().map(|input| input.category.map_or(-1, i64::from));
    let fields = PyDict::new(py);
    fields.set_item("columns", PyArray1::from_iter(py, inputs.iter().map(|i| i.column)))?;
    fields.set_item("categories", PyArray1::from_iter(py, categories))?;
    fields.set_item("centres", PyArray1::from_iter(py, inputs.iter().map(|i| i.centre)))?;
    fields.set_item("scales", PyArray1::from_iter(py, inputs.iter().map(|i| i.scale)))?;
    fields.set_item("terms", terms.into_pyarray(py).reshape(shape)?)?;
    fields.set_item("loadings", loadings.into_pyarray(py).reshape(shape)?)?;
    Ok(fields)
}

fn read_rotation(saved: &Fields) -> PyResult<Rotation> {
    let columns = field(saved, "columns")?.into_iter().zip(field::<i64>(saved, "categories")?);
    let scaling = field(saved, "centres")?.into_iter().zip(field(saved, "scales")?);
    let input = |((column, category), (centre, scale))| Input {
        column,
        category: u32::try_from(category).ok(),
        centre,
        scale,
    };
    Ok(Rotation {
        inputs: columns.zip(scaling).map(input).collect(),
        terms: field(saved, "terms")?,
        loadings: field(saved, "loadings")?,
        group_size: array::<u32>(saved, "terms")?.as_array().shape().last().copied().unwrap_or(0),
    })
}

fn array<'py, T: Element>(saved: &Fields<'py>, name: &str) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
    let array = saved.get_item(name)?.and_then(|array| array.extract().ok());
    array.ok_or_else(|| PyValueError::new_err(format!("the model's {name} are damaged")))
}

fn field<T: Element + Copy>(saved: &Fields, name: &str) -> PyResult<Vec<T>> {
    Ok(array(saved, name)?.as_slice()?.to_vec())
}

/// Trees that are ready to predict.
#[pyclass(frozen, module = "motifier._core.trees")]
struct Forest(trees::Forest);

#[pymethods]
impl Forest {
    #[new]
    fn new(
        py: Python<'_>,
        trees: &Fields,
        rotation: Option<&Fields>,
        columns: usize,
        classes: usize,
        doubt: f64,
    ) -> PyResult<Self> {
        let (arrays, rotation) = (read_trees(trees)?, rotation.map(read_rotation).transpose()?);
        run(py, |_| trees::Forest::new(&arrays, rotation, columns, classes, doubt)).map(Self)
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        table: Encoded<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let table = table.view()?;
        let result = PyArray2::zeros(py, [table.rows(), self.0.classes()], false);
        let mut cells = result.readwrite();
        let out = cells.as_slice_mut()?;
        run_bounded(py, self.0.steps(&table), |job| self.0.probabilities(&table, out, job))?;
        Ok(result)
    }

    fn best<'py>(
        &self,
        py: Python<'py>,
        table: Encoded<'py>,
    ) -> PyResult<(Vector<'py, u32>, Vector<'py, f64>)> {
        let table = table.view()?;
        let calls = run_bounded(py, self.0.steps(&table), |job| self.0.best(&table, job))?;
        let (classes, probabilities): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
        Ok((classes.into_pyarray(py), probabilities.into_pyarray(py)))
    }

    fn trace<'py>(
        &self,
        py: Python<'py>,
        row: Encoded<'py>,
        class: u32,
    ) -> PyResult<(Vector<'py, usize>, Vector<'py, f64>)> {
        let row = row.view()?;
        let turns = run(py, |job| self.0.trace(&row, class, job))?;
        let nodes = PyArray1::from_iter(py, turns.iter().map(|turn| turn.node));
        Ok((nodes, PyArray1::from_iter(py, turns.iter().map(|turn| turn.change))))
    }
}
