use serde::{Deserialize, Serialize};

#[derive(
    Clone, Debug, PartialEq, Eq, Deserialize, Serialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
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
    #[strum(default)]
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
}

impl TryFrom<String> for Status {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        text.parse().ok().filter(|_| !text.is_empty()).ok_or("the status is empty")
    }
}

impl From<Status> for String {
    fn from(status: Status) -> Self {
        status.to_string()
    }
}
