//! Lists: filtering, ordering and paging.

use std::cmp::Reverse;

use super::filter::{FieldPath, Filter};
use super::json::Json;
use super::render::Form;
use super::rows::Model;
use super::{Answer, Call, LeftOut, View, ok};
use crate::scenario::catalog::Family;
use crate::scenario::format::{Controller, Mode};
use crate::types::{Id, Kind};
use crate::wire::Response;

const PAGE_SIZE: usize = 25;
const MAX_PAGE_SIZE: usize = 200;

/// What the rows lack, and the query's filters: `include` is one, except where Ascender takes it.
fn read_include(controller: &Controller, call: &Call) -> (LeftOut, Vec<(String, String)>) {
    let mut filters = call.query.clone();
    if controller.mode != Mode::Ascender || controller.rows_without_artifacts {
        let artifacts = controller.rows_without_artifacts;
        return (LeftOut { variables: false, artifacts }, filters);
    }
    if matches!(call.path, "jobs" | "unified_jobs") {
        filters.retain(|(key, _)| key != "include");
    }
    let included = call.param("include").unwrap_or_default();
    let lacks = |name| !included.split(',').any(|it| it.trim() == name);
    (LeftOut { variables: lacks("extra_vars"), artifacts: lacks("artifacts") }, filters)
}

/// One page of the model's objects, or of those `among` some ids.
pub fn page(view: View, call: &Call, model: Model, among: Option<Vec<Id>>, hides: bool) -> Answer {
    let controller = &view.world.catalog.controller;
    let (left_out, filters) = read_include(controller, call);
    let filter = Filter::parse(controller.mode, model, &filters)?;
    let mut ids = among.or_else(|| filter.named_ids()).unwrap_or_else(|| view.candidates(model));
    ids.retain(|&id| (!hides || view.is_listed(model, id)) && filter.passes(&view, model, id));
    let order = call.param("order_by").or(call.param("order")).unwrap_or(default_order(model));
    sort(&view, model, &mut ids, order)?;
    // Its query is DISTINCT ON the name, with which PostgreSQL takes no other order.
    let inventory = call.path.strip_prefix("inventories/").and_then(|it| it.strip_suffix("/hosts"));
    let inventory = view.world.catalog.inventory(inventory.and_then(|id| id.parse().ok()));
    if inventory.is_some_and(|it| it.is_smart)
        && call.param("order_by").is_some_and(|it| it != "name")
    {
        return Err(Response::detail(500, "A server error has occurred."));
    }

    let count = match controller.unfiltered_counts && model == Model::Run(None) {
        true => view.candidates(model).into_iter().filter(|id| view.is_listed(model, *id)).count(),
        false => ids.len(),
    };
    let positive = |name| call.param(name).and_then(|text| text.parse().ok()).filter(|n| *n > 0);
    let limit = positive("limit").filter(|_| matches!(model, Model::Event(_)));
    let size = limit.or(positive("page_size")).unwrap_or(PAGE_SIZE).min(MAX_PAGE_SIZE);
    let is_counted = call.param("count_disabled").is_none() && limit.is_none();
    let pages = if is_counted { count.div_ceil(size).max(1) } else { 1 };
    let number = match call.param("page") {
        None => Some(1),
        Some("last") => Some(pages),
        Some(_) => positive("page").filter(|number| *number <= pages),
    };
    let number = number.ok_or_else(|| Response::detail(404, "Invalid page."))?;
    let rows = ids.chunks(size).nth(number - 1).unwrap_or_default();

    let heeds_no_truncate = matches!(model, Model::Event(Kind::Job | Kind::AdHoc));
    let is_uncut = heeds_no_truncate && call.param("no_truncate").is_some();
    let form = if is_uncut { Form::UncutRow } else { Form::Row };
    let view = View { left_out, ..view };
    let body = Json::object(|json| {
        if is_counted {
            json.put("count", count);
            json.put("next", (number < pages).then(|| link(call, number + 1)));
            json.put("previous", (number > 1).then(|| link(call, number - 1)));
        }
        json.objects("results", rows, |json, id| view.write(json, model, *id, form));
    });
    Ok(Response { rows: rows.len(), ..ok(body) })
}

fn default_order(model: Model) -> &'static str {
    match model {
        Model::Event(Kind::AdHoc) | Model::HostSummary | Model::Vote => "-id",
        Model::Named(Family::InstanceGroup | Family::ExecutionEnvironment) => "id",
        Model::Named(_) | Model::Template(Some(Kind::Job)) => "name",
        _ => "id",
    }
}

fn sort(view: &View, model: Model, ids: &mut [Id], order: &str) -> Result<(), Response> {
    ids.sort_unstable();
    // Stable sorts, from the last key to the first, add up to one sort by all of them.
    for key in order.rsplit(',').filter(|key| !key.is_empty() && order != "id") {
        let path = FieldPath::parse(
            view.world.catalog.controller.mode,
            model,
            key.trim_start_matches('-'),
        )?;
        match key.starts_with('-') {
            true => ids.sort_by_cached_key(|id| Reverse(path.values(view, model, *id))),
            false => ids.sort_by_cached_key(|id| path.values(view, model, *id)),
        }
    }
    Ok(())
}

/// The request's own path and query, with its keys sorted and another page.
fn link(call: &Call, page: usize) -> String {
    let mut query: Vec<_> = call.query.iter().filter(|(key, _)| key != "page").cloned().collect();
    query.push(("page".into(), page.to_string()));
    query.sort_by(|a, b| a.0.cmp(&b.0));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
    format!("{}{}/?{query}", call.base, call.path)
}
