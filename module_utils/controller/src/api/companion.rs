//! How a companion workflow is recognized. It holds the remaining nodes of a run that is resumed.
//!
//! Its description says what it is for. A run copies that description, and each node's row repeats it.

use std::fmt;

use super::endpoint::Endpoint;

const OPENING: &str = "Made by bide.awx to resume runs of workflow job template ";
const RESUMES: &str = " Resumes workflow job ";
const NESTED_IN: &str = " Nested in workflow job template ";
const LAST_NODE: &str = " Holds nodes up to ";
const MAX_NAME: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Companion {
    /// The workflow template that it stands for.
    pub original: u64,
    /// The run whose remaining nodes it holds.
    pub resumes: Option<u64>,
    /// The outermost companion, whose run will start this one.
    pub nested_in: Option<u64>,
    /// The newest node that was made for the run. Ids only grow, so no older node is part of a later resume.
    pub last_node: Option<u64>,
}

impl Companion {
    /// Starts the identifier of each node without a template, which stands for carried or skipped nodes.
    pub const PLACEHOLDER: &str = "bide-carried-over";

    /// The only first node of a companion that is being written. Having no template it counts as failed, and the
    /// controller skips all that follows its success.
    pub const GUARD: &str = "bide-carried-over-guard";

    /// The companions of `original`, and any that was last written to resume the run `old`. Oldest first.
    pub fn of(original: Option<u64>, old: Option<u64>) -> Endpoint {
        let parts = [(OPENING, original), (RESUMES, old)].into_iter();
        let parts = parts.filter_map(|(words, id)| Some(format!("{}{}.", words.trim_start(), id?)));
        parts
            .fold(Self::list(), |list, part| list.with("or__description__contains", part))
            .with("order_by", "id")
    }

    /// The companion with this id, and those that its runs start.
    pub fn with_nested(id: u64) -> Endpoint {
        let nested = format!("{}{id}.", NESTED_IN.trim_start());
        Self::list()
            .with("or__id", id)
            .with("or__description__contains", nested)
            .with("order_by", "id")
    }

    /// The list of all companions, and of any workflow whose description only starts like theirs.
    pub fn list() -> Endpoint {
        Endpoint::new("workflow_job_templates").with("description__startswith", OPENING.trim_end())
    }

    /// The runs of companions of `original` that were launched to resume the run `old`, newest first.
    pub fn runs(original: u64, old: u64) -> Endpoint {
        let purpose = Self { resumes: Some(old), ..Self::idle(original) };
        let newer = Endpoint::new("workflow_jobs").with("id__gt", old);
        newer.with("description__startswith", purpose).with("order_by", "-id")
    }

    /// One that holds nothing.
    pub fn idle(original: u64) -> Self {
        Self { original, resumes: None, nested_in: None, last_node: None }
    }

    pub fn from_description(description: &str) -> Option<Self> {
        let id = |text: &str| text.split_once('.')?.0.parse().ok();
        let id_after = |words| id(description.split_once(words)?.1);
        Some(Self {
            original: id(description.strip_prefix(OPENING)?)?,
            resumes: id_after(RESUMES),
            nested_in: id_after(NESTED_IN),
            last_node: id_after(LAST_NODE),
        })
    }

    /// The names to try in turn, since one may be taken, or have a character that the controller refuses. `number`
    /// counts from 1: a workflow that is nested twice in one run can need a second companion.
    pub fn names(original: &str, id: u64, number: usize) -> Vec<String> {
        let number = if number == 1 { String::new() } else { format!(" {number}") };
        let suffix = format!(" - resumed {id}{number}");
        let plain = |c: char| if c.is_alphanumeric() || " _.@-".contains(c) { c } else { '_' };
        let plain: String = original.chars().map(plain).take(MAX_NAME - suffix.len()).collect();
        let mut names = vec![
            format!("{original} (resumed{number})"),
            format!("{original}{suffix}"),
            plain + &suffix,
        ];
        names.dedup();
        names
    }

    /// The name of the original, if `name` is that of a companion.
    pub fn original_name(name: &str) -> Option<&str> {
        let (original, numbers) = match name.strip_suffix(')') {
            Some(start) => start.rsplit_once(" (resumed")?,
            None => name.rsplit_once(" - resumed").filter(|(_, numbers)| !numbers.is_empty())?,
        };
        let mut numbers = numbers.split(' ');
        (numbers.next() == Some("") && numbers.all(|it| it.parse::<u64>().is_ok()))
            .then_some(original)
    }
}

/// Its description.
impl fmt::Display for Companion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{OPENING}{}. Do not edit or launch it.", self.original)?;
        self.resumes.into_iter().try_for_each(|id| write!(f, "{RESUMES}{id}."))?;
        self.nested_in.into_iter().try_for_each(|id| write!(f, "{NESTED_IN}{id}."))?;
        self.last_node.into_iter().try_for_each(|id| write!(f, "{LAST_NODE}{id}."))
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_description_reads_back_and_no_other_text_does() {
        let full =
            Companion { original: 5, resumes: Some(12), nested_in: Some(9), last_node: Some(12) };
        for companion in [Companion::idle(5), full, Companion { resumes: None, ..full }] {
            assert_eq!(Companion::from_description(&companion.to_string()), Some(companion));
        }
        for other in ["", "Resumes workflow job 12.", &format!("A copy of: {full}")] {
            assert_eq!(Companion::from_description(other), None);
        }
    }

    #[test]
    fn a_name_leads_back_to_the_original() {
        for number in [1, 2, 10] {
            let names = Companion::names("A (b)", 7, number);
            let originals =
                Vec::from_iter(names.iter().filter_map(|it| Companion::original_name(it)));
            assert_eq!(originals, ["A (b)", "A (b)", "A _b_"]);
        }
        assert_eq!(Companion::original_name("Release (resumed by hand)"), None);
    }
}
