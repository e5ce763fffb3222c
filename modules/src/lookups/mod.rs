//! The lookups that need the controller. Each is declared and run as a module, and gives its list under `results`.

mod controller_api;

use crate::module::Module;

pub static ALL: &[&Module] = &[&controller_api::MODULE];
