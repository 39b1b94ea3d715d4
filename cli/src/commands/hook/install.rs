//! `lamplight hook install` and `uninstall`.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lamplight_rules::jobs::hooks::Runtime;
use lamplight_rules::jobs::hooks::settings::{self, Edited};
use lamplight_rules::limits;
use lamplight_rules::reading::names::check_id;
use lamplight_rules::runs::recovery::shell_word;
use lamplight_store::io_cause;

use super::Destination;
use crate::client;
use crate::options::{self, Folders};
use crate::output::{DIM, PLAIN, Screen};

/// What the runtime allows beyond the hook's own wait, in seconds.
const TIMEOUT_MARGIN: i64 = 4;

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Args)]
pub struct Settings {
    #[arg(value_parser = runtime())]
    runtime: Runtime,
    /// Change your own settings, for every project, in place of this folder's
    #[arg(long)]
    user: bool,
    /// Change this settings file
    #[arg(long, value_name = "FILE", conflicts_with = "user")]
    file: Option<PathBuf>,
}

impl Install {
    pub fn run(self, folders: &Folders) -> anyhow::Result<()> {
        let Self { settings: target, destination } = self;
        let (runtime, binary) = (target.runtime, binary()?);
        let server = destination.remote.address()?.as_ref().map(client::base);
        if server.is_none() {
            folders.storage().office()?;
        }
        // Pinned even beside a server, since the office's path is what finds the log.
        let mut pinned = vec!["--dir".to_owned(), absolute(&folders.dir)?];
        if let Some(state) = &folders.state_dir {
            pinned.extend(["--state-dir".to_owned(), absolute(state)?]);
        }
        destination.desk().map_or(Ok(()), check_id).map_err(|cause| anyhow!(cause))?;
        let wait = destination.wait().map(|wait| wait.to_string());
        let chosen = [
            ("--server", server.as_deref()),
            ("--desk", destination.desk()),
            ("--wait", wait.as_deref()),
        ];
        let mut words = vec![&*binary, "hook", runtime.word()];
        words.extend(pinned.iter().map(String::as_str));
        words.extend(chosen.into_iter().filter_map(|(name, value)| Some([name, value?])).flatten());
        let command = settings::command(runtime, &words).map_err(|cause| anyhow!(cause))?;
        let timeout = destination.wait().map_or(1, |wait| wait.seconds()) + TIMEOUT_MARGIN;

        let mut screen = target.edit("already has the hook", |current| {
            settings::install(runtime, current, &command, timeout)
        })?;
        screen.line(PLAIN, &format!("Each event runs: {command}"));
        if server.is_some() {
            screen.line(PLAIN, "Start the agent with the desk's token in LAMPLIGHT_TOKEN; it is not kept in the settings.");
        }
        screen.line(
            PLAIN,
            match runtime {
                Runtime::Codex => {
                    "Codex skips a new or changed hook until you approve it in /hooks."
                }
                _ => "Start a new conversation, in a folder that the runtime trusts.",
            },
        );
        let pinned: Vec<_> = pinned.iter().map(|word| shell_word(word)).collect();
        screen.line(DIM, &format!("If no desk appears: lamplight hook log {}", pinned.join(" ")));
        screen.show()
    }
}

impl Settings {
    pub fn uninstall(self) -> anyhow::Result<()> {
        let command = shell_word(&binary()?);
        let remove = |current: &[u8]| settings::uninstall(self.runtime, current, &command);
        self.edit("does not have the hook", remove)?.show()
    }

    /// Changes the file, and says how.
    fn edit(
        &self,
        if_unchanged: &str,
        change: impl FnOnce(&[u8]) -> Result<Edited, String>,
    ) -> anyhow::Result<Screen> {
        let path = self.path()?;
        let shown = path.display();
        let current = match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            _ => options::read_input(&path, limits::CONFIG)?,
        };
        let edited =
            change(&current).map_err(|cause| anyhow!("{shown} was left as it is. {cause}"))?;
        let mut screen = Screen::new();
        if !edited.is_changed() {
            screen.line(PLAIN, &format!("{shown} {if_unchanged}; nothing changed."));
            return Ok(screen);
        }
        if let Err(error) = replace(&path, &edited.text) {
            bail!(
                "{shown} was not written ({}); check that this user may write there",
                io_cause(&error)
            );
        }
        screen.line(PLAIN, &format!("Changed {shown}:"));
        let Edited { added, updated, removed, .. } = edited;
        for (verb, events) in [("added", added), ("updated", updated), ("removed", removed)] {
            if !events.is_empty() {
                screen.line(PLAIN, &format!("  {verb} {}", events.join(", ")));
            }
        }
        Ok(screen)
    }

    fn path(&self) -> anyhow::Result<PathBuf> {
        let (name, moved_by) = match (self.runtime, self.user) {
            // The pinned paths are this machine's, so they go where Claude Code keeps such things.
            (Runtime::Claude, false) => ("settings.local.json", None),
            (Runtime::Claude, true) => ("settings.json", Some("CLAUDE_CONFIG_DIR")),
            (Runtime::Codex, true) => ("hooks.json", Some("CODEX_HOME")),
            (Runtime::Codex | Runtime::Cursor, _) => ("hooks.json", None),
            (Runtime::Gemini, _) => ("settings.json", None),
        };
        let usual = PathBuf::from(format!(".{}", self.runtime.word()));
        let folder = match moved_by.and_then(std::env::var_os).filter(|path| !path.is_empty()) {
            Some(moved) => moved.into(),
            None if self.user => std::env::home_dir()
                .context("there is no home folder; name the settings with --file")?
                .join(usual),
            None => usual,
        };
        Ok(path::absolute(self.file.clone().unwrap_or_else(|| folder.join(name)))?)
    }
}

/// Atomically. Settings can hold keys and are often links into a repository of dotfiles, so the
/// mode, the owner and the link all stay.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let earlier = path.metadata().ok();
    let mode = earlier.as_ref().map_or(Permissions::from_mode(0o644), fs::Metadata::permissions);
    let mut draft = tempfile::Builder::new().permissions(mode.clone()).tempfile_in(folder)?;
    if let Some(earlier) = earlier {
        let _ = fchown(draft.as_file(), Some(earlier.uid()), Some(earlier.gid()));
        draft.as_file().set_permissions(mode)?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

fn binary() -> anyhow::Result<String> {
    absolute(&std::env::current_exe().context("this program cannot find its own path")?)
}

fn absolute(path: &Path) -> anyhow::Result<String> {
    let path = path.canonicalize().or_else(|_| path::absolute(path))?;
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| {
        format!("{} is not UTF-8, so JSON cannot hold it; rename it", path.display())
    })
}

fn runtime() -> impl TypedValueParser<Value = Runtime> {
    PossibleValuesParser::new(Runtime::ALL.map(Runtime::word))
        .try_map(|word| Runtime::from_word(&word).ok_or("not a runtime"))
}
