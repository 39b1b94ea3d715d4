//! Turns `frontend/index.html`, which Trunk reads too, into the HTML that the binary serves.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::asset::{Asset, short_hash};
use super::css;
use super::wasm::Program;

const BUILD_MARKER: &str = "<!--build-->";
const STYLESHEET_MARKER: &str = "<!--stylesheet-->";

pub struct Page {
    pub build: String,
    pub shell: String,
    pub inline_style: String,
    pub assets: Vec<Asset>,
}

/// A `<link data-trunk … />` on a line of its own.
enum Link {
    Program,
    InlineStyle(PathBuf),
    Stylesheet(PathBuf),
    CopiedFile(PathBuf),
}

pub fn assemble(frontend: &Path, program: Program) -> Result<Page> {
    let mut shell = String::new();
    let mut inline_style = String::new();
    let mut stylesheet = String::new();
    let mut copied = Vec::new();
    for line in read_text(&frontend.join("index.html"))?.lines().map(str::trim) {
        match Link::parse(line, frontend).with_context(|| format!("in index.html: {line}"))? {
            None if line.is_empty() => {}
            None => shell += &format!("{line}\n"),
            Some(Link::Program) => shell += &program_tags(&program),
            Some(Link::InlineStyle(path)) => {
                ensure!(inline_style.is_empty(), "index.html may have only one inline style");
                inline_style = css::squeeze(&read_text(&path)?);
                shell += &format!("<style>{inline_style}</style>\n");
            }
            Some(Link::Stylesheet(path)) => {
                if !shell.contains(STYLESHEET_MARKER) {
                    shell += STYLESHEET_MARKER;
                }
                stylesheet += &css::squeeze(&read_text(&path)?);
            }
            Some(Link::CopiedFile(path)) => copied.push(path),
        }
    }

    let stylesheet = Asset::new("app.css", stylesheet.into_bytes())?;
    let link = format!("<link rel=\"stylesheet\" href=\"{}\">\n", stylesheet.url());
    shell = shell.replace(STYLESHEET_MARKER, &link);
    let mut assets = vec![program.module, program.loader, stylesheet];
    for (name, asset) in copy_files(copied)? {
        shell = shell.replace(&format!("href=\"{name}\""), &format!("href=\"{}\"", asset.url()));
        assets.push(asset);
    }

    let names: String = assets.iter().map(|asset| asset.name.as_str()).collect();
    let build = short_hash((names + &shell).as_bytes());
    Ok(Page { shell: shell.replace(BUILD_MARKER, &build), build, inline_style, assets })
}

impl Link {
    fn parse(line: &str, folder: &Path) -> Result<Option<Self>> {
        if !line.starts_with("<link data-trunk ") {
            return Ok(None);
        }
        let path = || attribute(line, "href").map(|href| folder.join(href));
        Ok(Some(match attribute(line, "rel")? {
            "rust" => Self::Program,
            "inline" => Self::InlineStyle(path()?),
            "css" => Self::Stylesheet(path()?),
            "copy-file" => Self::CopiedFile(path()?),
            other => bail!("rel=\"{other}\" is not one of rust, inline, css and copy-file"),
        }))
    }
}

fn attribute<'a>(tag: &'a str, name: &str) -> Result<&'a str> {
    let value = tag.split_once(&format!(" {name}=\"")).and_then(|(_, rest)| rest.split_once('"'));
    Ok(value.with_context(|| format!("no {name} attribute"))?.0)
}

/// The preload starts the module's download beside the loader's. It is reused only if its mode
/// is that of the loader's `fetch`, hence `crossorigin`, which still sends same-origin cookies.
fn program_tags(program: &Program) -> String {
    format!(
        "<link rel=\"preload\" href=\"{}\" as=\"fetch\" crossorigin>\n\
         <script type=\"module\" src=\"{}\"></script>\n",
        program.module.url(),
        program.loader.url()
    )
}

/// Each file's own name, and its asset.
fn copy_files(mut paths: Vec<PathBuf>) -> Result<Vec<(String, Asset)>> {
    let is_manifest = |path: &PathBuf| path.extension().is_some_and(|end| end == "webmanifest");
    // A web manifest names its icons, so their hashed names must be known first.
    paths.sort_by_key(is_manifest);
    let mut copies: Vec<(String, Asset)> = Vec::new();
    for path in paths {
        let bytes = if is_manifest(&path) {
            let rename = |text: String, (name, asset): &(String, Asset)| {
                text.replace(&format!("\"{name}\""), &format!("\"{}\"", asset.name))
            };
            copies.iter().fold(read_text(&path)?, rename).into_bytes()
        } else {
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let asset = Asset::new(&name, bytes)?;
        copies.push((name, asset));
    }
    Ok(copies)
}

/// Browsers turn CRLF into LF before hashing an inline style.
fn read_text(path: &Path) -> Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.replace("\r\n", "\n"))
}
