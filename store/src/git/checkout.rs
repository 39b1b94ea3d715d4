//! A bot's own clone: what it has staged, and committing its file.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::run::{Git, run_past_locks, take_turn};

/// A report's commit has this for its subject, and then the desk's id.
pub(super) const REPORT_SUBJECT: &str = "Report from ";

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
    id: String,
    office: PathBuf,
    top: PathBuf,
    /// The office's path from the top, with a slash at its end unless it is empty.
    pub(super) prefix: String,
    pub(super) git_dir: PathBuf,
    /// Options that name a committer, if git knows of none.
    identity: Vec<String>,
    pub(super) combine: Combine,
    _turn: File,
}

/// Makes one text of two clones' texts of an office's file, where git cannot. It is given the file's
/// path in the office, and returns `None` to leave the conflict to a person.
pub type Combine = fn(path: &str, ours: &str, theirs: &str) -> Option<String>;

/// What was committed for a report. Paths begin at the clone's top.
pub struct Commit {
    /// The desk's files, and what they lead to if they are links.
    pub(super) status_paths: Vec<String>,
    /// What went with it.
    pub other_paths: Vec<String>,
}

impl Checkout {
    /// For the reports of the desk `id`.
    pub fn open(office: &Path, id: &str, combine: Combine) -> anyhow::Result<Self> {
        let top = top_of_clone(office)?;
        let find = |what| Git::at(office).args(["rev-parse", what]).text();
        let prefix = find("--show-prefix")?;
        let git_dir = PathBuf::from(find("--absolute-git-dir")?);
        let turn = take_turn(&git_dir)?;
        for (name, operation) in UNFINISHED {
            ensure!(
                !git_dir.join(name).exists(),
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
        let (id, office) = (id.to_owned(), office.to_owned());
        Ok(Self { id, office, top, prefix, git_dir, identity, combine, _turn: turn })
    }

    /// Commits files of the office together with whatever is staged. The clone's hooks run.
    pub fn commit(&self, files: &[&str]) -> anyhow::Result<Commit> {
        let mut links_and_targets = Vec::new();
        for file in files {
            // A report to a link is written to what it leads to.
            let target = self.office.join(file).canonicalize()?;
            links_and_targets.extend([literal(file), literal(target.display())]);
        }
        let on_files =
            |arguments: &[&str]| Git::at(&self.office).args(arguments).args(&links_and_targets);
        run_past_locks(|| on_files(&["add", "--"]))?.text()?;
        let status_paths = on_files(&["ls-files", "--full-name", "-z", "--"]).paths()?;
        let mut other_paths = Vec::new();
        if !self.git(&["diff", "--cached", "--quiet"]).run()?.is_ok() {
            let subject = self.subject();
            run_past_locks(|| self.git(&["commit", "--quiet", "--message", &subject]))?.text()?;
            // Asked afterwards, since a hook may stage more.
            other_paths = self.changed_by("HEAD")?;
            other_paths.retain(|path| !status_paths.contains(path));
        }
        Ok(Commit { status_paths, other_paths })
    }

    pub(super) fn subject(&self) -> String {
        format!("{REPORT_SUBJECT}{}", self.id)
    }

    /// The paths that a commit changes. A rename counts as both names.
    pub(super) fn changed_by(&self, commit: &str) -> anyhow::Result<Vec<String>> {
        self.git(&["diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z"])
            .args([commit, "--"])
            .paths()
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Git {
        Git::at(&self.top).args(&self.identity).args(arguments)
    }
}

/// A pathspec in which `*` and the like are ordinary characters.
pub(super) fn literal(path: impl Display) -> String {
    format!(":(literal){path}")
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
        diff.args(since).args(["--"]).paths()
    };
    top_of_clone(office)?;
    let mut paths = changed(&[])?;
    // What a merge brings in unchanged is its authors' doing.
    if let Some(merged) = ask(&["rev-parse", "--quiet", "--verify", "MERGE_HEAD"]).answer()? {
        let own = changed(&[&merged])?;
        paths.retain(|path| own.contains(path));
    }
    Ok(paths)
}

fn top_of_clone(office: &Path) -> anyhow::Result<PathBuf> {
    let found = Git::at(office).args(["rev-parse", "--show-toplevel"]).run()?;
    ensure!(
        !found.err.contains("not a git repository (or any"),
        "{} must be in a git clone; run `git init`, or name another --dir",
        office.display()
    );
    found.text().map(PathBuf::from)
}
