//! Ansible's module protocol: option tables, conversion, masking, results and the panic guard.
//!
//! A module reads its arguments with [`read_args`], checks them with [`Spec::parse`], does its work
//! under [`guard`] and ends with [`render_result`].

mod args;
mod ci_commands;
mod convert;
mod field;
mod message;
mod output;
mod params;
mod parse;
mod python;
mod secrets;
mod spec;
mod text;

pub use args::{MAX_ARGS_BYTES, MAX_NESTING, read_args};
pub use ci_commands::escape_ci_commands;
pub use convert::{dict, is_boolean};
pub use field::{OptionType, RunId, Seconds};
pub use message::{Argument, Message};
pub use output::{guard, render_result};
pub use params::{Invalid, Params, Source};
pub use python::{to_text, type_name, unescape};
pub use secrets::{MASK, Secrets};
pub use spec::{Drawing, Group, Kind, Literal, Opt, Returned, Rule, Spec};
pub use text::{closest, escape_unprintable, printable, strip_escapes};
