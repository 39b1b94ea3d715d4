//! JSON that is too large for a tree, which can take fifty times the memory of its text. A value
//! is only a place in the text, and what lies inside it is scanned again when someone asks.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::errors::ParseErrorKind as Mistake;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::json::{self, is_key};
use super::line_at;
use crate::limits::JSON_NESTING;

/// One value of a text that is known to be valid.
#[derive(Clone)]
pub(crate) struct Node<'a> {
    start: usize,
    source: &'a str,
    /// A list or an object is represented by its opening bracket.
    token: Token<'a>,
    /// How many elements or fields it has.
    pub length: usize,
}

/// Those of an object's fields that were asked for. Of several spellings of one, the last counts.
pub(crate) struct Object<'a> {
    names: &'static [&'static str],
    fields: Vec<(&'static str, Node<'a>)>,
    /// How many of all its fields are not blank.
    pub filled: usize,
    /// Where the last of all its fields ends.
    pub end: Option<usize>,
}

impl<'a> Object<'a> {
    /// Accepts and refuses the same texts as [`json::parse_object`], in the same words.
    pub fn parse(text: &'a str, names: &'static [&'static str]) -> Result<Self, String> {
        let mut object = Self::empty(names);
        let root = Walk::new(text, 0).whole(&mut |key, value| object.add(key, value));
        match root.map_err(|(mistake, at)| json::explain(text, &mistake, line_at(text, at)))? {
            None => Err(json::EMPTY.to_owned()),
            Some(root) if root.is_object() => Ok(object),
            Some(other) => Err(json::not_an_object(other.kind())),
        }
    }

    pub fn field(&self, name: &str) -> Option<&Node<'a>> {
        debug_assert!(self.names.contains(&name), "`{name}` was not asked for");
        self.fields.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    fn empty(names: &'static [&'static str]) -> Self {
        Self { names, fields: Vec::new(), filled: 0, end: None }
    }

    fn add(&mut self, key: &str, value: Node<'a>) {
        self.filled += usize::from(!value.is_blank());
        self.end = Some(value.range().end);
        let names = || self.names.iter().copied();
        let usual = names().find(|name| *name == key);
        if let Some(name) = usual.or_else(|| names().find(|name| is_key(key, name))) {
            self.fields.retain(|(earlier, _)| *earlier != name);
            self.fields.push((name, value));
        }
    }
}

impl<'a> Node<'a> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.source.len()
    }

    /// A string's text, or any other value as it stands in the source.
    pub fn as_written(&self) -> &str {
        match &self.token {
            Token::String(text) => text,
            _ => self.source,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.token, Token::OpenBrace)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.token, Token::OpenBracket)
    }

    pub fn is_false(&self) -> bool {
        matches!(self.token, Token::Boolean(false))
    }

    pub fn is_blank(&self) -> bool {
        match &self.token {
            Token::Null => true,
            Token::String(text) => text.trim().is_empty(),
            _ => self.is_object() && self.length == 0,
        }
    }

    pub fn object(&self, names: &'static [&'static str]) -> Option<Object<'a>> {
        self.is_object().then(|| {
            let mut object = Object::empty(names);
            self.for_each(|key, value| object.add(key, value));
            object
        })
    }

    /// Visits an object's fields or, with empty keys, a list's elements.
    pub fn for_each(&self, mut visit: impl FnMut(&str, Self)) {
        let walked = Walk::new(self.source, self.start).whole(&mut visit);
        debug_assert!(walked.is_ok(), "the whole text was checked");
    }

    fn kind(&self) -> &'static str {
        match self.token {
            Token::String(_) => "a string",
            Token::Number(_) => "a number",
            Token::Boolean(_) => "true or false",
            Token::OpenBracket => "a list",
            _ => "null",
        }
    }
}

/// The error has the offset of the mistake.
type Walked<T> = Result<T, (Mistake, usize)>;
type Visit<'v, 'a> = &'v mut dyn FnMut(&str, Node<'a>);

/// One pass over a text, which checks its grammar and keeps nothing.
struct Walk<'a> {
    text: &'a str,
    /// Where `text` begins in the whole document.
    offset: usize,
    scanner: Scanner<'a>,
}

impl<'a> Walk<'a> {
    fn new(text: &'a str, offset: usize) -> Self {
        let options = ScannerOptions {
            allow_extended_string_escapes: json::options().allow_extended_string_escapes,
            ..ScannerOptions::default()
        };
        Self { text, offset, scanner: Scanner::new(text, &options) }
    }

    /// The text's only value. `visit` is shown what lies directly inside it.
    fn whole(mut self, visit: Visit<'_, 'a>) -> Walked<Option<Node<'a>>> {
        let root = self.next()?.map(|token| self.value(token, 1, visit)).transpose()?;
        match self.next()? {
            None => Ok(root),
            Some(_) => Err(self.here(Mistake::MultipleRootJsonValues)),
        }
    }

    fn value(&mut self, token: Token<'a>, depth: usize, visit: Visit<'_, 'a>) -> Walked<Node<'a>> {
        let start = self.scanner.token_start();
        let length = match token {
            Token::OpenBrace | Token::OpenBracket if depth > JSON_NESTING => {
                Err(self.here(Mistake::NestingDepthExceeded))
            }
            Token::OpenBrace => self.inside(true, depth, visit),
            Token::OpenBracket => self.inside(false, depth, visit),
            Token::CloseBrace => Err(self.here(Mistake::UnexpectedCloseBrace)),
            Token::CloseBracket => Err(self.here(Mistake::UnexpectedCloseBracket)),
            Token::Comma => Err(self.here(Mistake::UnexpectedComma)),
            Token::Colon => Err(self.here(Mistake::UnexpectedColon)),
            Token::Word(_) => Err(self.here(Mistake::UnexpectedWord)),
            _ => Ok(0),
        }?;
        let source = &self.text[start..self.scanner.token_end()];
        Ok(Node { start: self.offset + start, source, token, length })
    }

    /// Goes on to the closing bracket, and counts what it passes. A comma after a value is optional.
    fn inside(&mut self, has_keys: bool, depth: usize, visit: Visit<'_, 'a>) -> Walked<usize> {
        let cut_off =
            || if has_keys { Mistake::UnterminatedObject } else { Mistake::UnterminatedArray };
        let mut length = 0;
        loop {
            let mut token = self.expect(cut_off)?;
            if length > 0 && matches!(token, Token::Comma) {
                token = self.expect(cut_off)?;
            }
            let (key, token) = match (token, has_keys) {
                (Token::CloseBrace, true) | (Token::CloseBracket, false) => return Ok(length),
                (token, true) => (self.key(token)?, self.expect(|| Mistake::ExpectedObjectValue)?),
                (token, false) => (Cow::Borrowed(""), token),
            };
            visit(&key, self.value(token, depth + 1, &mut |_, _| ())?);
            length += 1;
        }
    }

    /// Takes the colon too.
    fn key(&mut self, token: Token<'a>) -> Walked<Cow<'a, str>> {
        let key = match token {
            Token::String(key) => key,
            Token::Word(_) | Token::Number(_) | Token::Boolean(_) | Token::Null => {
                self.text[self.scanner.token_start()..self.scanner.token_end()].into()
            }
            _ => return Err(self.here(Mistake::UnexpectedTokenInObject)),
        };
        match self.next()? {
            Some(Token::Colon) => Ok(key),
            _ => Err(self.here(Mistake::ExpectedColonAfterObjectKey)),
        }
    }

    fn expect(&mut self, otherwise: impl Fn() -> Mistake) -> Walked<Token<'a>> {
        self.next()?.ok_or_else(|| self.here(otherwise()))
    }

    fn next(&mut self) -> Walked<Option<Token<'a>>> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => return Err((error.kind().clone(), error.range().start)),
            }
        }
    }

    fn here(&self, mistake: Mistake) -> (Mistake, usize) {
        (mistake, self.scanner.token_start())
    }
}
