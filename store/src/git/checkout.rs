//! A bot's own clone: what it has staged, and committing its file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::run::{Git, Ran, back_off, take_turn};

/// What git keeps while an operation waits for a person. A commit then would become part of it.
const UNFINISHED: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

/// The clone that holds an office. Bots that share it take turns, for as long as this is kept.
pub struct Checkout {
    office: PathBuf,
    top: PathBuf,
    /// Options that name a committer, if git knows of none.
    identity: Vec<String>,
    _turn: File,
}

impl Checkout {
    pub fn open(office: &Path, id: &str) -> anyhow::Result<Self> {
        let find = |what| Git::at(office).args(["rev-parse", what]).text().map(PathBuf::from);
        let top = find("--show-toplevel").with_context(|| outside(office))?;
        let private = find("--absolute-git-dir")?;
        let turn = take_turn(&private)?;
        for (name, operation) in UNFINISHED {
            ensure!(
                !private.join(name).exists(),
                "a {operation} is under way in {}; finish it, or run `git {operation} --abort`",
                top.display()
            );
        }
        let identity = match Git::at(&top).args(["var", "GIT_COMMITTER_IDENT"]).answer()? {
            Some(_) => Vec::new(),
            None => ["-c", &format!("user.name={id}"), "-c", "user.email=bot@lamplight.invalid"]
                .map(str::to_owned)
                .into(),
        };
        Ok(Self { office: office.to_owned(), top, identity, _turn: turn })
    }

    /// Commits a file of the office together with whatever is staged. The clone's hooks run.
    pub fn commit(&self, file: &str, message: &str) -> anyhow::Result<()> {
        // A report to a link is written to what it leads to.
        let link = format!(":(literal){file}");
        let target = format!(":(literal){}", self.office.join(file).canonicalize()?.display());
        patiently(|| Git::at(&self.office).args(["add", "--", &link, &target]))?.text()?;
        if !self.git(&["diff", "--cached", "--quiet"]).run()?.is_ok() {
            patiently(|| self.git(&["commit", "--quiet", "--message", message]))?.text()?;
        }
        Ok(())
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Git {
        Git::at(&self.top).args(&self.identity).args(arguments)
    }
}

/// Tries again while another git, such as an editor's, holds one of the clone's locks.
pub(super) fn patiently(git: impl Fn() -> Git) -> anyhow::Result<Ran> {
    for attempt in 0..7 {
        let ran = git().run()?;
        if ran.is_ok() || !(ran.err.contains(".lock'") || ran.err.contains("cannot lock ref")) {
            return Ok(ran);
        }
        back_off(attempt);
    }
    git().run()
}

/// The paths within the office that the next commit would change. A rename counts as both names.
pub fn staged(office: &Path) -> anyhow::Result<Vec<String>> {
    let ask = |arguments: &[&str]| {
        // `git commit -a` and `git commit PATH` hand their hooks an index of their own.
        let index = std::env::var_os("GIT_INDEX_FILE");
        index.iter().fold(Git::at(office), |git, it| git.env("GIT_INDEX_FILE", it)).args(arguments)
    };
    let changed = |since: &[&str]| -> anyhow::Result<Vec<String>> {
        let diff = ask(&["diff", "--cached", "--name-only", "--no-renames", "--relative", "-z"]);
        let names = diff.args(since).args(["--"]).text()?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    };
    ask(&["rev-parse", "--show-toplevel"]).text().with_context(|| outside(office))?;
    let mut paths = changed(&[])?;
    // What a merge brings in unchanged is its authors' doing.
    if let Some(merged) = ask(&["rev-parse", "--quiet", "--verify", "MERGE_HEAD"]).answer()? {
        let own = changed(&[&merged])?;
        paths.retain(|path| own.contains(path));
    }
    Ok(paths)
}

fn outside(office: &Path) -> String {
    format!("{} must be in a git clone; run `git init`, or name another --dir", office.display())
}
