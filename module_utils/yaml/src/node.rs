//! From the parser's events to a tree of bounded size, in which aliases share their anchor's node.

use std::collections::HashMap;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput, Tag};

use crate::scalar::{Scalar, Type};
use crate::size::{MAX_DEPTH, MAX_REPEATED_BYTES, MAX_VALUES};
use crate::slips::{slip_in_plain_text, syntax_error};
use crate::{Error, Problem};

/// What a node counts beside its text, so that empty ones count too.
const NODE_BYTES: usize = 16;

pub struct Node {
    pub content: Content,
    pub line: usize,
    /// With every alias expanded.
    bytes: usize,
    /// The levels of lists and mappings in it.
    levels: usize,
}

pub enum Content {
    Scalar(Scalar),
    List(Vec<Rc<Node>>),
    /// Keys and values alternate.
    Mapping(Vec<Rc<Node>>),
}

impl Node {
    pub fn error(&self, problem: Problem) -> Error {
        Error { line: self.line, problem }
    }
}

/// None if the text holds no data.
pub fn parse(text: &str) -> Result<Option<Rc<Node>>, Error> {
    if text.starts_with("$ANSIBLE_VAULT;") {
        return Err(Error { line: 1, problem: Problem::Vault });
    }
    let is_control = |c: char| c < ' ' && !matches!(c, '\t' | '\n' | '\r');
    if let Some(index) = text.lines().position(|line| line.contains(is_control)) {
        return Err(Error { line: index + 1, problem: Problem::ControlCharacter });
    }
    let options = granit_parser::options! {
        emit_comments: false,
        block_scalar_eof_without_line_feed: true,
    };
    let events = Parser::new_from_str_with_options(text, options);
    let mut reader =
        Reader { text, events, anchors: HashMap::new(), repeated_bytes: 0, half_values: 0 };
    let mut root = None;
    while let Some((event, line)) = reader.next_event()? {
        if !event.is_node() {
            continue;
        }
        let node = reader.node(event, line, 0)?;
        if matches!(&node.content, Content::Scalar(it) if it.text.contains(":\u{a0}")) {
            return Err(Error { line, problem: Problem::NoBreakSpace });
        }
        let is_empty = matches!(&node.content, Content::Scalar(scalar) if scalar.is_null());
        if !is_empty && root.replace(node).is_some() {
            return Err(Error { line, problem: Problem::SecondDocument });
        }
    }
    Ok(root)
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Rc<Node>>,
    repeated_bytes: usize,
    /// A list's item counts as two, and a mapping's key and value as one each.
    half_values: usize,
}

impl<'a> Reader<'a> {
    fn next_event(&mut self) -> Result<Option<(Event<'a>, usize)>, Error> {
        let next = self.events.next().transpose().map_err(|error| {
            let problem = match error.kind() {
                ErrorKind::UnknownAnchor => Problem::UnknownAlias,
                ErrorKind::RecursionLimitExceeded => Problem::TooDeep,
                _ => return syntax_error(self.text, error.marker().line()),
            };
            Error { line: error.marker().line(), problem }
        })?;
        if let Some((Event::Scalar { value, style, .. }, span)) = &next
            && style.is_plain()
            && let Some(problem) = slip_in_plain_text(value, span.end.line() > span.start.line())
        {
            return Err(Error { line: span.start.line(), problem });
        }
        Ok(next.map(|(event, span)| (event, span.tag_start().unwrap_or(span.start).line())))
    }

    /// The node that `event` starts, inside `depth` lists and mappings.
    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Rc<Node>, Error> {
        let error = |problem| Error { line, problem };
        if let Some(id) = event.alias_id() {
            return self.alias(id, depth).map_err(error);
        }
        let tag = event.tag().map(tag_name);
        let content = match (&event, tag.as_deref()) {
            (_, Some("!vault" | "!vault-encrypted")) => return Err(error(Problem::Vault)),
            (Event::Scalar { value, style, .. }, tag) => {
                let kind = scalar_type(tag, style).ok_or(error(Problem::UnknownTag))?;
                Content::Scalar(Scalar { text: value.to_string(), kind })
            }
            (Event::SequenceStart { .. }, None | Some("!" | "!unsafe" | "!!seq")) => {
                Content::List(self.collection(&event, line, depth)?)
            }
            (Event::MappingStart { .. }, None | Some("!" | "!unsafe" | "!!map")) => {
                Content::Mapping(self.collection(&event, line, depth)?)
            }
            (_, Some(_)) => return Err(error(Problem::UnknownTag)),
            (_, None) => return Err(error(Problem::Syntax)),
        };
        let (bytes, levels) = match &content {
            Content::Scalar(scalar) => (scalar.text.len(), 0),
            Content::List(children) | Content::Mapping(children) => (
                children.iter().map(|child| child.bytes).sum(),
                children.iter().map(|child| child.levels).max().unwrap_or(0) + 1,
            ),
        };
        let node = Rc::new(Node { content, line, bytes: bytes + NODE_BYTES, levels });
        self.anchors.extend(event.anchor_id().map(|id| (id, node.clone())));
        Ok(node)
    }

    fn collection(
        &mut self,
        start: &Event<'a>,
        line: usize,
        depth: usize,
    ) -> Result<Vec<Rc<Node>>, Error> {
        if depth >= MAX_DEPTH {
            return Err(Error { line, problem: Problem::TooDeep });
        }
        let is_mapping = matches!(start, Event::MappingStart { .. });
        let mut children = Vec::new();
        while let Some((event, line)) = self.next_event()?.filter(|(event, _)| event.is_node()) {
            self.half_values += if is_mapping { 1 } else { 2 };
            if self.half_values > 2 * MAX_VALUES {
                return Err(Error { line, problem: Problem::TooManyValues });
            }
            children.push(self.node(event, line, depth + 1)?);
        }
        Ok(children)
    }

    fn alias(&mut self, id: usize, depth: usize) -> Result<Rc<Node>, Problem> {
        // An alias inside its own anchor is not here yet.
        let node = self.anchors.get(&id).ok_or(Problem::UnknownAlias)?;
        self.repeated_bytes += node.bytes;
        if self.repeated_bytes > MAX_REPEATED_BYTES {
            Err(Problem::TooManyRepeats)
        } else if depth + node.levels > MAX_DEPTH {
            Err(Problem::TooDeep)
        } else {
            Ok(node.clone())
        }
    }
}

/// The short form, whichever was written.
fn tag_name(tag: &Tag) -> String {
    match tag.suffix_in_namespace("tag:yaml.org,2002:") {
        Some(suffix) => format!("!!{suffix}"),
        None => format!("{}{}", tag.handle(), tag.suffix()),
    }
}

fn scalar_type(tag: Option<&str>, style: &ScalarStyle) -> Option<Type> {
    Some(match tag {
        None | Some("!unsafe") if !style.is_plain() => Type::Text,
        None | Some("!unsafe" | "!") => Type::Implicit,
        Some("!!str") => Type::Text,
        Some("!!null") => Type::Null,
        Some("!!bool") => Type::Bool,
        Some("!!int") => Type::Integer,
        Some("!!float") => Type::Float,
        Some(_) => return None,
    })
}
