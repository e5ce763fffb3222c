use crate::module::Module;

pub struct Command {
    pub name: &'static str,
    pub module: Module,
    /// The key of the result that goes to stdout, in place of a summary: text as it is, anything else as JSON.
    pub prints: Option<&'static str>,
    /// That text is already masked and safe to print, and a further mask or escape would break its syntax.
    pub is_verbatim: bool,
}
