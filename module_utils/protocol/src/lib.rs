//! Ansible's module protocol: option tables, conversion, masking, results and the panic guard.

mod spec;

pub use spec::{Group, Kind, Literal, Opt, Returned, Rule, Spec};
