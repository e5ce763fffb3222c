use std::sync::Arc;

use bide_controller::config_file::Search;
use bide_plan::Plan;
use bide_polling::Clock;
use bide_protocol::Secrets;
use bide_transport::{Fault, Network, TlsSettings};

use super::dispatcher::Sink;

/// Makes the network for these TLS settings.
type Connect<'a> = &'a dyn Fn(&TlsSettings) -> Result<Arc<dyn Network>, Fault>;

/// All that a task takes from outside, so that a test can replace it.
pub struct Environment<'a> {
    pub clock: &'a dyn Clock,
    pub connect: Connect<'a>,
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// Where config files are looked for.
    pub config_search: &'a Search,
    pub secrets: &'a Secrets,
    pub sinks: &'a [Box<dyn Sink>],
    pub terminal: Option<&'a dyn Terminal>,
}

/// A person who can be asked.
pub trait Terminal {
    /// Prints a line.
    fn say(&self, text: &str);

    /// Prints a plan that is masked already.
    fn show(&self, plan: &Plan);

    /// Prints `prompt`, and reads a line. None at the end of the input, or once `clock` is interrupted.
    fn ask(&self, prompt: &str, is_secret: bool, clock: &dyn Clock) -> Option<String>;
}
