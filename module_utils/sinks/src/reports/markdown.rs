//! Outside text in Markdown. It goes in code: anywhere else GitHub makes links, mentions, emoji and
//! formulas even of text that is escaped.

/// In characters.
const MAX_SPAN: usize = 2000;
/// GitHub's parser miscounts a code span's delimiter of over 80 backticks, and a fence of over 255.
const MAX_BACKTICKS: usize = 32;

/// A code span of `line`, which has no line break.
pub fn code(line: &str) -> String {
    let (mut text, longest) = limit_backticks(line);
    if let Some((end, _)) = text.char_indices().nth(MAX_SPAN) {
        text.replace_range(end.., "...");
    }
    let ticks = "`".repeat(longest + 1);
    let needs_padding = text.is_empty() || text.starts_with('`') || text.ends_with('`');
    let pad = if needs_padding { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A fenced code block. It must start a line, outside any list.
pub fn block(language: &str, lines: &str) -> String {
    let (text, longest) = limit_backticks(lines.trim_end());
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n")
}

/// `words` are our own. Without an address they stand alone.
pub fn link(words: &str, url: &str) -> String {
    let encode = |c: char| match c {
        ' ' | '(' | ')' | '<' | '>' | '\\' | '`' | '"' => format!("%{:02X}", u32::from(c)),
        c => c.to_string(),
    };
    match url.chars().map(encode).collect::<String>() {
        url if url.is_empty() => words.to_owned(),
        url => format!("[{words}]({url})"),
    }
}

/// A state such as "not reached". A controller can send any text as a status.
pub fn words(state: &str) -> String {
    let is_plain = state.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ');
    if is_plain { state.to_owned() } else { code(state) }
}

/// Also gives the length of the longest run that is left.
fn limit_backticks(text: &str) -> (String, usize) {
    let (mut text, mut run, mut longest) = (text.to_owned(), 0, 0);
    text.retain(|c| {
        run = if c == '`' { run + 1 } else { 0 };
        longest = longest.max(run);
        run <= MAX_BACKTICKS
    });
    (text, longest.min(MAX_BACKTICKS))
}
