//! Deadlines, backoff and the wait loop. Knows nothing of HTTP, AWX or Ansible; the clock is injected.

mod backoff;
mod clock;
mod deadline;
mod pace;
mod wait;

pub use backoff::Backoff;
pub use clock::{Clock, ManualClock, SystemClock};
pub use deadline::Deadline;
pub use pace::Pace;
pub use wait::{Ended, Watch, pause, wait};
