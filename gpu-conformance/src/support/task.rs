//! The smallest executor: one future, polled by hand.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

/// A task that is not woken for this long has been forgotten.
const PATIENCE: Duration = Duration::from_secs(30);

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

pub struct Task<'a, T> {
    future: Pin<Box<dyn Future<Output = T> + Send + 'a>>,
    /// Of the waker of the last poll. Each poll has a new one, as a task that moves would.
    wakes: Receiver<()>,
}

impl<'a, T> Task<'a, T> {
    pub fn new(future: impl Future<Output = T> + Send + 'a) -> Self {
        Self { future: Box::pin(future), wakes: channel().1 }
    }

    /// Polls `future` once, and asserts that it is not ready.
    #[track_caller]
    pub fn pending(future: impl Future<Output = T> + Send + 'a) -> Self {
        let mut task = Self::new(future);
        assert!(task.poll().is_pending(), "the future was ready before its work");
        task
    }

    pub fn poll(&mut self) -> Poll<T> {
        let (bell, wakes) = channel();
        self.wakes = wakes;
        self.future.as_mut().poll(&mut Context::from_waker(&Waker::from(Arc::new(Bell(bell)))))
    }

    pub fn was_woken(&self) -> bool {
        self.wakes.try_recv().is_ok()
    }

    /// Drops the future, and gives what would hear of its waking.
    pub fn cancel(self) -> Receiver<()> {
        self.wakes
    }

    /// Sleeps until the task is woken, and asserts that it is then ready.
    #[track_caller]
    pub fn finish(mut self) -> T {
        self.wakes.recv_timeout(PATIENCE).expect("the task was never woken");
        let Poll::Ready(output) = self.poll() else { panic!("the task was woken too early") };
        output
    }
}

#[track_caller]
pub fn block_on<T>(future: impl Future<Output = T> + Send) -> T {
    let mut task = Task::new(future);
    match task.poll() {
        Poll::Ready(output) => output,
        Poll::Pending => task.finish(),
    }
}
