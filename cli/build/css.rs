//! Takes the comments and spare white space out of a stylesheet, and changes nothing else.
//! Not `minifier`'s job: it turns `a ::b` into `a::b`, which is another selector.

pub fn squeeze(css: &str) -> String {
    let mut squeezed = String::new();
    let mut rest = css;
    let mut follows_space = false;
    while let Some(next) = rest.chars().next() {
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
            continue;
        }
        let (token, after) = rest.split_at(token_length(rest, next));
        rest = after;
        if next.is_ascii_whitespace() {
            follows_space = true;
            continue;
        }
        let at_boundary = squeezed.is_empty()
            || squeezed.ends_with(['{', '}', ';', ':', ','])
            || matches!(next, '{' | '}');
        if follows_space && !at_boundary {
            squeezed.push(' ');
        }
        follows_space = false;
        squeezed.push_str(token);
    }
    squeezed
}

/// The length of the string or, failing that, the character with which `text` starts.
fn token_length(text: &str, first: char) -> usize {
    if !matches!(first, '"' | '\'') {
        return first.len_utf8();
    }
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        if character == first && !is_escaped {
            return at + 1;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}
