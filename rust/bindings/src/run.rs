//! Runs a computation on a private thread pool while the calling thread watches for Ctrl-C.
//!
//! The thread count and the progress display are those of `motifier.base.runtime`.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use motifier_runtime::{Error, Job, Result};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How often a running job is checked for Ctrl-C and progress. Each check takes the GIL.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Up to this many steps, waking a pool costs more than its threads could save.
const TINY_STEPS: usize = 1 << 19;
/// This many steps end well within the second that Ctrl-C may take.
const BRIEF_STEPS: usize = 1 << 25;

/// Runs `work` without the GIL. Any rayon call inside it uses the private pool.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Job) -> Result<T> + Send) -> PyResult<T> {
    let pool = pool(py, thread_count(py)?)?;
    let job = &Job::default();
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            // The watcher may have left already, and then nobody wants the result.
            scope.spawn(move |_| drop(sender.send(work(job))));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return result.map_err(to_python),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| poll(py, job)).inspect_err(|_| job.cancel())?;
                    }
                    // The worker panicked, and the scope passes that on as it ends.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(to_python(Error::Interrupted));
                    }
                }
            }
        })
    })
}

/// Like [`run`], but on the calling thread if `work`, of at most `steps` steps, is quicker there.
///
/// Outside a pool `work` must not call on rayon, whose global pool deadlocks in a forked child.
pub fn run_bounded<T: Send>(
    py: Python<'_>,
    steps: usize,
    work: impl FnOnce(&Job) -> Result<T> + Send,
) -> PyResult<T> {
    if steps <= TINY_STEPS || (steps <= BRIEF_STEPS && thread_count(py)? == 1) {
        return py.detach(|| work(&Job::default())).map_err(to_python);
    }
    run(py, work)
}

/// Runs brief `work` on the pool, while this thread keeps the GIL and does its `own`.
pub fn beside<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send,
    own: impl FnOnce() -> PyResult<()>,
) -> PyResult<Result<T>> {
    let (sender, receiver) = mpsc::channel();
    pool(py, thread_count(py)?)?.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        let own = own();
        // If the worker panicked, the scope passes that on as it ends.
        let result = py.detach(move || receiver.recv()).unwrap_or(Err(Error::Interrupted));
        own.map(|()| result)
    })
}

/// The Python exception for an error of the core.
pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

fn thread_count(py: Python<'_>) -> PyResult<usize> {
    static THREAD_COUNT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    THREAD_COUNT.import(py, "motifier.base.runtime", "thread_count")?.call0()?.extract()
}

fn poll(py: Python<'_>, job: &Job) -> PyResult<()> {
    py.check_signals()?;
    if let Some(progress) = job.progress() {
        let arguments = (progress.stage, progress.done, progress.total);
        py.import("motifier.base.runtime")?.call_method1("report", arguments)?;
    }
    Ok(())
}

/// This process's pool of `threads` workers.
///
/// A forked child inherits pools without their threads, so pools are keyed by process and never
/// dropped. The lock is only taken under the GIL, so `os.fork` cannot find it held.
fn pool(_gil: Python<'_>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    type Key = (u32, usize);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

    let key = (std::process::id(), threads);
    let mut pools = POOLS.lock().expect("no holder of this lock panics");
    if let Some((_, pool)) = pools.iter().find(|(known, _)| *known == key) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| PyOSError::new_err(format!("cannot start {threads} threads: {error}")))?;
    let pool = Arc::new(pool);
    pools.push((key, pool.clone()));
    Ok(pool)
}
