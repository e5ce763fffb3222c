//! The REST API, and what its handlers share.

mod actions;
mod assignments;
mod body;
mod bulk;
mod dispatch;
mod fields;
mod filter;
mod grants;
mod json;
mod launch;
mod list;
mod locate;
mod render;
mod routes;
mod rows;
mod schema;
mod stdout;
mod workflow_nodes;
mod workflows;

use serde_json::Value;

use crate::model::World;
use crate::scenario::catalog::User;
use crate::wire::{Request, Response};
pub use dispatch::{authenticate, is_socket_path, respond};

/// Both sides are answers; the `Err` side lets a handler refuse with `?`.
type Answer = Result<Response, Response>;

/// One authenticated request.
struct Call<'a> {
    request: &'a Request,
    user: &'a User,
    can_write: bool,
    /// What links to API objects start with.
    base: &'a str,
    /// The path below the base, without the slashes around it.
    path: &'a str,
    query: Vec<(String, String)>,
}

/// What a caller sees of the world.
#[derive(Clone, Copy)]
struct View<'a> {
    world: &'a World,
    user: &'a User,
    can_write: bool,
    base: &'a str,
    left_out: LeftOut,
}

/// The large fields that the rows of runs lack.
#[derive(Clone, Copy, Default)]
struct LeftOut {
    variables: bool,
    artifacts: bool,
}

impl<'a> Call<'a> {
    fn view<'b>(&'b self, world: &'b World) -> View<'b> {
        let Self { user, can_write, base, .. } = *self;
        View { world, user, can_write, base, left_out: LeftOut::default() }
    }

    fn param(&self, name: &str) -> Option<&str> {
        self.query.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

fn ok(body: impl ToString) -> Response {
    Response::of_json(200, body)
}

fn bad_request(body: Value) -> Response {
    Response::of_json(400, body)
}

fn no_such_page() -> Response {
    Response::html(404, "Not Found")
}

fn forbidden() -> Response {
    Response::detail(403, "You do not have permission to perform this action.")
}

fn not_allowed(request: &Request) -> Response {
    Response::detail(405, &format!("Method \"{}\" not allowed.", request.method))
}
