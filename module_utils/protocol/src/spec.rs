//! A module's options and results, declared once. Validation, documentation and flags derive from it.
//!
//! Text may use Ansible's markup: `O(option)`, `V(value)`, `RV(key)`, `E(VARIABLE)`, `C(code)`, `M(module)`.

#[derive(Debug)]
pub struct Spec {
    pub name: &'static str,
    pub summary: &'static str,
    /// Paragraphs.
    pub description: &'static [&'static str],
    pub options: &'static [Opt],
    /// Options shared with other modules.
    pub groups: &'static [&'static Group],
    pub rules: &'static [Rule],
    /// What the module does in check mode.
    pub check_mode: &'static str,
    /// A YAML list of tasks.
    pub examples: &'static str,
    pub returns: &'static [&'static [Returned]],
    /// The ways to give options to the command without their flags, each a list of option names. The
    /// first that fits is used. A list option goes last, and takes all arguments that are left.
    pub positional: &'static [&'static [&'static str]],
    /// How the command departs from a plain summary of the result.
    pub drawing: &'static [Drawing],
    /// Whether awx.awx has a `tower_` name for it, which we then answer to as well.
    pub tower_alias: bool,
}

impl Spec {
    pub fn all_options(&self) -> impl Iterator<Item = &'static Opt> {
        self.options.iter().chain(self.groups.iter().flat_map(|group| group.options))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawing {
    /// Progress is what the command is for: it goes to stdout, and on a terminal it is a live tree.
    LiveTree,
    /// It has `--details`, which prints all about each approval.
    ApprovalDetails,
    /// It has `--format`, which can print the run's graph.
    Mermaid,
    /// Its workflows have no template, so they cannot be resumed.
    NoResumeHint,
}

#[derive(Debug)]
pub struct Group {
    pub name: &'static str,
    pub options: &'static [Opt],
}

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    AtMostOne(&'static [&'static str]),
    ExactlyOne(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Str,
    Int,
    Float,
    Bool,
    Path,
    Raw,
    Dict,
    /// A dict whose keys are options themselves.
    Options(&'static [Opt]),
    List(&'static Kind),
    /// An int that names a run. A launch in check mode leaves null, "", "None" or 0 in its place,
    /// so those convert to 0 and count as given: the module decides what they mean.
    RunId,
}

/// A default or a choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Str(&'static str),
    Int(i64),
    Float(f64),
    Bool(bool),
    List(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
pub struct Opt {
    pub name: &'static str,
    pub kind: Kind,
    pub doc: &'static str,
    pub aliases: &'static [&'static str],
    pub required: bool,
    pub default: Option<Literal>,
    /// False for a default that is only documented, because awx.awx has it.
    pub applies_default: bool,
    pub choices: &'static [Literal],
    /// Variables to fall back on; the first that is set and not empty wins.
    pub env: &'static [&'static str],
    pub secret: bool,
    /// A dict that may be large. Among the arguments it is a string of JSON, and never a tree.
    pub is_variables: bool,
    /// Numbers below zero are refused.
    pub not_negative: bool,
    /// A host pattern. A list is joined with commas, and null counts as given and empty, since leaving it out means every host.
    pub is_limit: bool,
    /// The API's lists whose objects it names. The command then takes a link to one. A run's id
    /// without any takes a link to any run.
    pub links: &'static [&'static str],
}

impl Opt {
    pub const fn new(name: &'static str, kind: Kind, doc: &'static str) -> Self {
        Self {
            name,
            kind,
            doc,
            aliases: &[],
            required: false,
            default: None,
            applies_default: true,
            choices: &[],
            env: &[],
            secret: false,
            is_variables: false,
            not_negative: false,
            is_limit: false,
            links: &[],
        }
    }

    /// `own`, and then those of `inherited` that are not named in `except`. It does not compile unless they number `N`.
    pub const fn extend<const N: usize>(
        own: &[Self],
        mut inherited: &[Self],
        except: &[&str],
    ) -> [Self; N] {
        let mut all = [Self::new("", Kind::Str, ""); N];
        let (start, mut free) = all.split_at_mut(own.len());
        start.copy_from_slice(own);
        while let [option, rest @ ..] = inherited {
            if !option.is_among(except) {
                let (slot, after) = free.split_at_mut(1);
                slot.copy_from_slice(&[*option]);
                free = after;
            }
            inherited = rest;
        }
        assert!(free.is_empty());
        all
    }

    const fn is_among(&self, names: &[&str]) -> bool {
        match names {
            [] => false,
            [name, rest @ ..] => {
                name.as_bytes().eq_ignore_ascii_case(self.name.as_bytes()) || self.is_among(rest)
            }
        }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn default(self, value: Literal) -> Self {
        Self { default: Some(value), ..self }
    }

    pub const fn documented_default(self, value: Literal) -> Self {
        Self { applies_default: false, ..self.default(value) }
    }

    pub const fn choices(self, choices: &'static [Literal]) -> Self {
        Self { choices, ..self }
    }

    pub const fn env(self, env: &'static [&'static str]) -> Self {
        Self { env, ..self }
    }

    pub const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    pub const fn links(self, links: &'static [&'static str]) -> Self {
        Self { links, ..self }
    }

    pub const fn not_negative(self) -> Self {
        Self { not_negative: true, ..self }
    }

    pub const fn limit(self) -> Self {
        Self { is_limit: true, ..self }
    }
}

/// A key of a module's result.
#[derive(Clone, Copy, Debug)]
pub struct Returned {
    pub name: &'static str,
    pub kind: Kind,
    /// When it is there, as in "always".
    pub when: &'static str,
    pub doc: &'static str,
    /// The keys of a dict, or of each dict in a list.
    pub contains: &'static [Returned],
}

impl Returned {
    pub const fn new(
        name: &'static str,
        kind: Kind,
        when: &'static str,
        doc: &'static str,
    ) -> Self {
        Self { name, kind, when, doc, contains: &[] }
    }

    pub const fn contains(self, contains: &'static [Returned]) -> Self {
        Self { contains, ..self }
    }
}
