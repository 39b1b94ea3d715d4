//! A bot's Markdown as HTML that is safe in the page. It is made harmless twice: as events, where
//! what is not allowed can become text, and then by a sanitiser that knows only what is.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use lamplight_rules::notes::inert_lines;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};

/// Past any of these, a text is shown as it was typed.
const LONGEST: usize = 256 * 1024;
const DEEPEST: usize = 32;
/// How many times its own length a text may spend on table cells and on links' addresses.
const GROWTH: usize = 4;

const SCHEMES: [&str; 3] = ["http", "https", "mailto"];
const TAGS: &str =
    "a blockquote br code del em h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul";

static SANITISER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let mut builder = Builder::empty();
    builder
        .tags(TAGS.split(' ').collect())
        .generic_attributes(HashSet::new())
        .tag_attributes(HashMap::from([("a", ["href"].into()), ("ol", ["start"].into())]))
        .url_schemes(SCHEMES.into())
        .url_relative(UrlRelative::Deny)
        .link_rel(Some("noopener noreferrer"));
    builder
});

/// `under` is the level of the page's heading that the text stands under.
pub fn render(source: &str, under: usize) -> String {
    let source = inert_lines(source);
    let Some(events) = tamed(&source, under) else {
        return maud::html! { pre { (source) } }.into_string();
    };
    let mut markup = String::new();
    html::push_html(&mut markup, events.into_iter());
    SANITISER.clean(&markup).to_string()
}

fn tamed(source: &str, under: usize) -> Option<Vec<Event<'_>>> {
    if source.len() > LONGEST {
        return None;
    }
    let mut allowance = GROWTH * source.len();
    let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // The parser pads short rows before it yields anything, so a wide table must be seen coming.
    let columns = source.lines().map(|line| line.matches('|').count()).max().unwrap_or(0);
    options.set(Options::ENABLE_TABLES, columns * source.lines().count() <= allowance);

    let mut events = Vec::new();
    let mut open: Vec<Option<TagEnd>> = Vec::new();
    let mut outline = Vec::new();
    for event in Parser::new_ext(source, options) {
        events.extend(match event {
            Event::Start(_) if open.len() == DEEPEST => return None,
            Event::Start(tag) => {
                if let Tag::Link { dest_url, title, .. } = &tag {
                    allowance = allowance.checked_sub(dest_url.len() + title.len())?;
                }
                let tag = allowed(tag, under, &mut outline);
                open.push(tag.as_ref().map(Tag::to_end));
                tag.map(Event::Start)
            }
            Event::End(_) => open.pop()?.map(Event::End),
            // Once more, because an entity can spell a control character.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                Some(Event::Text(inert_lines(&text).into()))
            }
            Event::TaskListMarker(done) => Some(Event::Text(if done { "☑ " } else { "☐ " }.into())),
            other => Some(other),
        });
    }
    Some(events)
}

/// What a tag becomes. With none, only its content is shown. `outline` holds the levels, as typed,
/// of the headings that this one may stand under, so that none is skipped.
fn allowed<'a>(tag: Tag<'a>, under: usize, outline: &mut Vec<HeadingLevel>) -> Option<Tag<'a>> {
    match tag {
        Tag::Image { .. } => None,
        Tag::HtmlBlock => Some(Tag::Paragraph),
        Tag::Link { link_type, ref dest_url, .. } => {
            let scheme = dest_url.split_once(':').map_or("", |(scheme, _)| scheme);
            let is_known = SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme));
            (is_known || link_type == LinkType::Email).then_some(tag)
        }
        Tag::Heading { level, .. } => {
            outline.retain(|above| *above < level);
            outline.push(level);
            let level = HeadingLevel::try_from(under + outline.len()).unwrap_or(HeadingLevel::H6);
            Some(Tag::Heading { level, id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        other => Some(other),
    }
}

#[cfg(test)]
mod tests {
    use lamplight_testing::seeded;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_text_and_plain_links_come_through() {
        for (source, wanted) in [
            ("**a** `b` ~~c~~", "<p><strong>a</strong> <code>b</code> <del>c</del></p>"),
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
            ("a <img src=x>", "<p>a &lt;img src=x&gt;</p>"),
            ("![chart](https://example.org/c.png) ![b](data:image/png,x)", "<p>chart b</p>"),
            ("[a](JavaScript:x) [b](/logout) [c](//example.org) [d](#/list)", "<p>a b c d</p>"),
            ("[a](java&#9;script:x)", "<p>a</p>"),
            (
                "[a](https://example.org 't')",
                r#"<p><a href="https://example.org" rel="noopener noreferrer">a</a></p>"#,
            ),
            (
                "<a@example.org>",
                r#"<p><a href="mailto:a@example.org" rel="noopener noreferrer">a@example.org</a></p>"#,
            ),
            ("a\u{1b}b&#x202e;", r"<p>a\u001bb\u202e</p>"),
            ("```x\ny\n```", "<pre><code>y\n</code></pre>"),
        ] {
            assert_eq!(render(source, 3).trim_end(), wanted);
        }
        assert!(render("|a|\n|-:|\n|1|", 3).contains("<td>1</td>"));
    }

    #[test]
    fn headings_continue_the_outline_without_a_gap() {
        assert_eq!(
            render("### a\n# b\n#### c\n##### d\n###### e\n## f", 3).replace('\n', ""),
            "<h4>a</h4><h4>b</h4><h5>c</h5><h6>d</h6><h6>e</h6><h5>f</h5>"
        );
    }

    #[test]
    fn text_made_to_swell_or_nest_stays_small() {
        let table = ["|a".repeat(500), "\n".into(), "|-".repeat(500), "\nx".repeat(500)].concat();
        for source in [
            ">".repeat(200_000),
            "- ".repeat(100_000) + "x",
            "*".repeat(100_000) + "x" + &"*".repeat(100_000),
            "[".repeat(200_000),
            "*a_ ".repeat(60_000),
            "[a](<".repeat(50_000),
            (table + "\n\n").repeat(80),
            format!("[a]: https://example.org/{}\n\n{}", "x".repeat(2000), "[a] ".repeat(500)),
            "<".repeat(LONGEST + 1),
        ] {
            let html = render(&source, 2);
            assert!(html.len() <= 5 * source.len(), "{}", &source[..20]);
            assert!(html.matches("<blockquote>").count() <= DEEPEST);
        }
    }

    const PIECES: &[&str] = &[
        "<script>",
        "<a href='",
        "<img src=x onerror=y>",
        "<!--",
        "javascript:x",
        "https://a.test",
        "[a](",
        "![",
        "]: ",
        ")",
        "<",
        ">",
        "\"",
        "&#x1b;",
        "&lt;",
        "*",
        "`",
        "```",
        "|-|",
        "# ",
        "- ",
        "7. ",
        "\n",
        "\n\n",
        " ",
        "word",
    ];

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn any_text_gives_only_known_tags_and_links_whatever_its_line_ends(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
            let source = pieces.concat();
            let html = render(&source, 2);
            prop_assert_eq!(&render(&source.replace('\n', "\r\n"), 2), &html);
            prop_assert!(!html.contains('\u{1b}'), "{}", html);
            for tag in html.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()) {
                let is_plain = TAGS.split(' ').any(|known| known == tag.trim_start_matches('/'));
                let is_link = SCHEMES.iter().any(|scheme| tag.starts_with(&format!("a href=\"{scheme}:")));
                prop_assert!(is_plain || is_link || tag.starts_with("ol start=") || tag == "a rel=\"noopener noreferrer\"", "{}", html);
            }
        }
    }
}
