//! Threads: a pool for each job, cancellation, and a pipeline that keeps input order.
//!
//! Every job has a pool of its own, because rayon's global pool hangs in a process that has forked.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use crate::{Error, Result};

/// How many finished batches for each thread may wait for a slow one before it. This bounds the memory.
const BACKLOG_PER_THREAD: usize = 4;

#[derive(Default)]
struct Control {
    cancelled: AtomicBool,
    progress: AtomicU64,
}

thread_local!(static CONTROL: OnceCell<Arc<Control>> = const { OnceCell::new() });

/// Work that runs in the background, so that its caller is free to notice Ctrl-C. Dropping it cancels it.
pub struct Job<T> {
    control: Arc<Control>,
    outcome: mpsc::Receiver<std::thread::Result<Result<T>>>,
}

impl<T: Send + 'static> Job<T> {
    /// Parallel iterators inside `work` use the job's `threads`.
    pub fn spawn(threads: usize, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Self> {
        let control = Arc::new(Control::default());
        let shared = control.clone();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .start_handler(move |_| CONTROL.with(|control| _ = control.set(shared.clone())))
            .build()
            .map_err(std::io::Error::other)?;
        let (sender, outcome) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| pool.install(work)))))?;
        Ok(Self { control, outcome })
    }

    /// The result, unless the job is still running after `timeout`.
    pub fn wait(&mut self, timeout: Duration) -> Option<Result<T>> {
        Some(self.outcome.recv_timeout(timeout).ok()?.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// The sum of what the job has passed to [`advance`].
    pub fn progress(&self) -> u64 {
        self.control.progress.load(Relaxed)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.control.cancelled.store(true, Relaxed);
    }
}

/// Fails once the calling thread's job has been cancelled. Long loops call it now and then.
pub fn checkpoint() -> Result<()> {
    let cancelled = CONTROL.with(|control| control.get().is_some_and(|job| job.cancelled.load(Relaxed)));
    if cancelled { Err(Error::Interrupted) } else { Ok(()) }
}

/// Counts finished items towards the progress of the calling thread's job.
pub fn advance(items: usize) {
    CONTROL.with(|control| control.get().map(|job| job.progress.fetch_add(items as u64, Relaxed)));
}

/// Reads batches, works on them with every thread of the job, and writes the results in input order.
///
/// `read` fills a batch and returns false at the end. `worker` makes each thread's work function, which
/// owns that thread's scratch memory. Threads take turns at reading and writing, so none sits idle, and
/// only a few results per thread can wait for their turn, so memory does not grow with the input.
pub fn in_order<Batch: Default, Done: Default + Send, Work: FnMut(&mut Batch, &mut Done) -> Result<()>>(
    read: impl FnMut(&mut Batch) -> Result<bool> + Send,
    worker: impl Fn() -> Work + Sync,
    write: impl FnMut(&mut Done) -> Result<()> + Send,
) -> Result<()> {
    let input = Mutex::new((read, 0));
    let write = Mutex::new(write);
    let queue = Queue::<Done>::default();
    let backlog = BACKLOG_PER_THREAD * rayon::current_num_threads();
    let run = || -> Result<()> {
        let mut batch = Batch::default();
        let mut work = worker();
        while let Some(mut done) = queue.spare(backlog) {
            checkpoint()?;
            let number = {
                let (read, count) = &mut *lock(&input);
                if lock(&queue.state).closed || !read(&mut batch).inspect_err(|_| queue.close())? {
                    break;
                }
                std::mem::replace(count, *count + 1)
            };
            work(&mut batch, &mut done)?;
            queue.deliver(number, done, |done| lock(&write)(done))?;
        }
        Ok(())
    };
    rayon::broadcast(|_| {
        let _release_the_others = CloseOnDrop(&queue);
        run()
    })
    .into_iter()
    .collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // A thread that panicked has closed the queue, and its panic reaches the caller anyway.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Queue<Done> {
    state: Mutex<QueueState<Done>>,
    changed: Condvar,
}

#[derive(Default)]
struct QueueState<Done> {
    waiting: BTreeMap<u64, Done>,
    spares: Vec<Done>,
    written: u64,
    closed: bool,
}

impl<Done: Default> Queue<Done> {
    fn spare(&self, backlog: usize) -> Option<Done> {
        let full = |state: &mut QueueState<Done>| !state.closed && state.waiting.len() >= backlog;
        let mut state = self.changed.wait_while(lock(&self.state), full).ok()?;
        (!state.closed).then(|| state.spares.pop().unwrap_or_default())
    }

    fn deliver(&self, number: u64, done: Done, write: impl Fn(&mut Done) -> Result<()>) -> Result<()> {
        let mut state = lock(&self.state);
        state.waiting.insert(number, done);
        loop {
            let turn = state.written;
            let Some(mut done) = state.waiting.remove(&turn) else { return Ok(()) };
            drop(state);
            write(&mut done)?;
            state = lock(&self.state);
            state.written += 1;
            state.spares.push(done);
            self.changed.notify_all();
        }
    }

    fn close(&self) {
        lock(&self.state).closed = true;
        self.changed.notify_all();
    }
}

struct CloseOnDrop<'a, Done: Default>(&'a Queue<Done>);

impl<Done: Default> Drop for CloseOnDrop<'_, Done> {
    fn drop(&mut self) {
        self.0.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn squares(count: u64, failing: u64) -> Result<Vec<u64>> {
        let work = move || {
            let mut numbers = 0..count;
            let mut written = Vec::new();
            let square = |number: &mut u64, done: &mut u64| {
                std::thread::sleep(Duration::from_micros(*number % 7 * 50));
                *done = *number * *number;
                if *number == failing { Err(Error::Usage("planted".into())) } else { Ok(()) }
            };
            let write = |done: &mut u64| {
                written.push(*done);
                Ok(())
            };
            in_order(|number| Ok(numbers.next().map(|next| *number = next).is_some()), || square, write)?;
            Ok(written)
        };
        Job::spawn(4, work)?.wait(Duration::from_secs(60)).expect("the pipeline hangs")
    }

    #[test]
    fn results_keep_input_order() {
        assert_eq!(squares(300, u64::MAX).unwrap(), (0..300).map(|n| n * n).collect::<Vec<_>>());
    }

    #[test]
    fn one_failure_stops_an_endless_input() {
        assert_eq!(squares(u64::MAX, 40).unwrap_err().to_string(), "planted");
    }
}
