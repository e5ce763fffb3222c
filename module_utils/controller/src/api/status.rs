use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Status {
    New,
    Pending,
    Waiting,
    Running,
    Successful,
    Failed,
    Error,
    Canceled,
    /// A status that a later controller may add. It means "wait".
    Other(String),
}

impl Status {
    pub const FINAL: [Self; 4] = [Self::Successful, Self::Failed, Self::Error, Self::Canceled];

    /// The wait rule: a run is over when its status says so, and by no other sign.
    pub fn is_final(&self) -> bool {
        Self::FINAL.contains(self)
    }

    /// Whether the run is over, and did not succeed.
    pub fn is_unsuccessful(&self) -> bool {
        self.is_final() && *self != Self::Successful
    }

    pub fn is_queued(&self) -> bool {
        matches!(self, Self::New | Self::Pending | Self::Waiting)
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::New => "new",
            Self::Pending => "pending",
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Successful => "successful",
            Self::Failed => "failed",
            Self::Error => "error",
            Self::Canceled => "canceled",
            Self::Other(text) => text,
        }
    }
}

impl TryFrom<String> for Status {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err("the status is empty");
        }
        let mut known =
            [Self::New, Self::Pending, Self::Waiting, Self::Running].into_iter().chain(Self::FINAL);
        Ok(known.find(|status| status.as_str() == text).unwrap_or(Self::Other(text)))
    }
}

impl From<Status> for String {
    fn from(status: Status) -> Self {
        status.as_str().to_owned()
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
