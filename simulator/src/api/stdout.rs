//! A run's output, in the formats of `stdout/`.

use serde_json::json;

use super::{Answer, Call, no_such_page, ok};
use crate::model::run::Run;
use crate::text::without_colour;
use crate::time::Time;
use crate::wire::Response;

const MAX_DISPLAYED: usize = 1 << 20;

pub fn respond(call: &Call, run: &Run, now: Time) -> Answer {
    let wants_json = call.request.header("accept").is_some_and(|accept| accept.contains("json"));
    let format = call.param("format").unwrap_or(if wants_json { "json" } else { "api" });
    let notice = size_notice(run, now).filter(|_| !format.ends_with("_download"));
    let is_too_large = notice.is_some();
    let output = notice.unwrap_or_else(|| run.stdout(now));
    let text = |body| Response::typed(200, "text/plain; charset=utf-8", body);
    let download = |body| {
        let file = format!("attachment; filename=\"{}_{}.txt\"", run.kind.names().run_type, run.id);
        text(body).with("Content-Disposition", &file)
    };
    Ok(match format {
        "txt" => text(without_colour(&output)),
        "ansi" => text(output),
        "txt_download" => download(without_colour(&output)),
        "ansi_download" => download(output),
        "json" if is_too_large => {
            ok(json!({"range": {"start": 0, "end": 1, "absolute_end": 1}, "content": output}))
        }
        "json" => ok(lines(call, &output)),
        "api" | "html" => {
            let escaped = without_colour(&output).replace('&', "&amp;").replace('<', "&lt;");
            Response::typed(
                200,
                "text/html; charset=utf-8",
                format!("<!DOCTYPE html>\n<pre>{escaped}</pre>\n"),
            )
        }
        _ => return Err(no_such_page()),
    })
}

/// What stands in for output that is too large to display.
pub fn size_notice(run: &Run, now: Time) -> Option<String> {
    let size: usize = run.saved_events(now).map(|event| event.stdout.len()).sum();
    (size > MAX_DISPLAYED).then(|| {
        format!(
            "Standard Output too large to display ({size} bytes), only download supported for sizes \
             over {MAX_DISPLAYED} bytes."
        )
    })
}

/// The lines from `start_line`, which counts from the end if negative, up to `end_line`.
fn lines(call: &Call, output: &str) -> serde_json::Value {
    let number = |name| call.param(name).and_then(|text| text.parse::<i64>().ok());
    let total = output.split_inclusive('\n').count() as i64;
    let start = number("start_line").unwrap_or(0);
    let (start, end) = match start < 0 {
        true => ((total + start).max(0), total),
        false => (start, number("end_line").unwrap_or(total).clamp(0, total)),
    };
    let content: String =
        output.split_inclusive('\n').take(end as usize).skip(start as usize).collect();
    json!({"range": {"start": start, "end": end, "absolute_end": total}, "content": content})
}
