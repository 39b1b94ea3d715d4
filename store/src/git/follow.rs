//! A server's own clone of a repository. Only the office's subtree is ever checked out, so no path
//! or link in the repository can make the office lie anywhere else.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::address::Address;
use super::run::{Git, Ran, take_turn};
use crate::folder::{Folder, short_name, state_path};

const FOLLOWED: &str = "refs/followed";
const FIRST_FETCH_LIMIT: Duration = Duration::from_secs(600);
/// Outranks the repository's own attributes, which could otherwise pick a filter to be run.
const ATTRIBUTES: &str = "* -filter -text -ident -working-tree-encoding\n";
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.logAllRefUpdates=false",
    "submodule.recurse=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "gc.pruneExpire=1.hour.ago",
];

/// Why the clone is not known to be current, if it is not.
#[derive(Clone)]
pub struct Upstream(Arc<Mutex<Option<String>>>);

impl Upstream {
    /// No file of the office changes while this is held, so a reader never sees half a commit.
    pub fn fault(&self) -> MutexGuard<'_, Option<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Follower {
    address: Address,
    /// The office's path in the repository; empty for its top.
    within: String,
    state: PathBuf,
    home: PathBuf,
}

impl Follower {
    /// Nothing is created or fetched yet.
    pub fn new(address: Address, dir: &Path, state_dir: Option<&Path>) -> anyhow::Result<Self> {
        let mut parts = Vec::new();
        for component in dir.components() {
            match component {
                Component::CurDir => {}
                Component::Normal(part) => parts.push(part.to_string_lossy()),
                _ => bail!(
                    "with --repo, --dir is a path inside the repository, such as `office` or `.`; {} is not",
                    dir.display()
                ),
            }
        }
        let within = parts.join("/");
        // Without credentials, so that a new token finds the same password.
        let source = format!("{}\0{within}", address.to_string().trim_end_matches('/'));
        let key = &short_name(source.as_bytes());
        // The default state folder is named after an office's path, for which this stands in.
        let state = state_path(state_dir, &Path::new("/").join(key).join("repo"))?;
        let home = state.join(format!("clone-{key}"));
        Ok(Self { address, within, state, home })
    }

    /// Where the office is checked out.
    pub fn office(&self) -> PathBuf {
        self.home.join("office")
    }

    pub fn state(&self) -> &Path {
        &self.state
    }

    /// What is known before the first pull.
    pub fn upstream(&self) -> Upstream {
        let waiting = format!("{} has not answered since the server started.", self.address);
        Upstream(Arc::new(Mutex::new(Some(waiting))))
    }

    /// Pulls once, and records in `upstream` how that went.
    pub fn pull_and_record(&self, upstream: &Upstream) {
        if let Err(error) = self.pull(upstream) {
            *upstream.fault() = Some(format!(
                "Reports are not arriving, because {} cannot be followed: {}",
                self.address,
                self.address.redact(&format!("{error:#}"))
            ));
        }
    }

    /// Pulls once, and returns the path of every file in the repository.
    pub fn pull_and_list(&self) -> anyhow::Result<Vec<PathBuf>> {
        let list = || self.git(&["ls-tree", "-r", "-z", "--name-only", FOLLOWED]).paths();
        match self.pull(&Upstream(Arc::default())).and_then(|()| list()) {
            Ok(paths) => Ok(paths.into_iter().map(PathBuf::from).collect()),
            Err(error) => {
                let cause = self.address.redact(&format!("{error:#}"));
                bail!("{} cannot be read: {cause}", self.address)
            }
        }
    }

    fn pull(&self, upstream: &Upstream) -> anyhow::Result<()> {
        let unwritable = || self.unwritable();
        Folder::state(&self.state).open_to_write().with_context(unwritable)?;
        fs::create_dir_all(&self.home).with_context(unwritable)?;
        let _turn = take_turn(&self.home)?;
        // It is our turn, so these can only have been left by a git that was killed.
        for name in ["index", "shallow", "config", "HEAD", "packed-refs", FOLLOWED] {
            let _ = fs::remove_file(self.home.join(format!("git/{name}.lock")));
        }
        let office = self.office();
        if ["git/HEAD", "git/info/attributes"].iter().any(|name| !self.home.join(name).exists()) {
            self.create("sha1")?;
        }
        self.fetch()?;
        let tree = format!("{FOLLOWED}:{}", self.within);
        ensure!(
            self.git(&["cat-file", "-t", &tree]).answer()?.as_deref() == Some("tree"),
            "it has no folder `{}` (links and submodules do not count); push one, or name another with --dir.",
            self.within
        );
        // The office appears whole or not at all: an empty one would look like no news.
        let folder = if office.exists() { office.clone() } else { self.home.join("arriving") };
        fs::create_dir_all(&folder).with_context(unwritable)?;
        let mut fault = upstream.fault();
        let is_new_clone = self.is_new();
        let in_folder = |arguments: &[&str]| self.git(arguments).env("GIT_WORK_TREE", &folder);
        in_folder(&["read-tree", "--reset", "-u", &tree]).text()?;
        // It knows nothing of the files that an earlier clone checked out.
        if is_new_clone {
            in_folder(&["clean", "-ffdxq"]).text()?;
        }
        if folder != office {
            fs::rename(&folder, &office).with_context(unwritable)?;
        }
        *fault = None;
        Ok(())
    }

    /// Puts an empty repository in place of whatever is there.
    fn create(&self, hash: &str) -> anyhow::Result<()> {
        let git_dir = self.home.join("git");
        if git_dir.exists() {
            fs::remove_dir_all(&git_dir).with_context(|| self.unwritable())?;
        }
        fs::create_dir_all(git_dir.join("info")).with_context(|| self.unwritable())?;
        self.git(&["init", "--quiet", "--bare", "--template=", "--object-format", hash]).text()?;
        fs::write(git_dir.join("info/attributes"), ATTRIBUTES).with_context(|| self.unwritable())
    }

    /// The default branch, whatever it is called by now and however its history was rewritten.
    fn fetch(&self) -> anyhow::Result<()> {
        let mut fetched = self.try_fetch()?;
        if fetched.is_hash_mismatch() {
            let hash = self.git(&["rev-parse", "--show-object-format"]).text()?;
            self.create(if hash == "sha1" { "sha256" } else { "sha1" })?;
            fetched = self.try_fetch()?;
        }
        ensure!(
            !fetched.err.contains("couldn't find remote ref"),
            "its default branch does not exist; push to it, or make the bots' branch the default."
        );
        fetched.text().map(drop)
    }

    fn try_fetch(&self) -> anyhow::Result<Ran> {
        // Through the environment, so that credentials are stored in no file.
        let git = self
            .git(&["--config-env=remote.followed.url=LAMPLIGHT_REPO", "fetch", "--quiet"])
            .env("LAMPLIGHT_REPO", self.address.with_credentials())
            .args(["--depth=1", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"])
            .args(["followed", &format!("+HEAD:{FOLLOWED}")]);
        if self.is_new() { git.within(FIRST_FETCH_LIMIT) } else { git }.run()
    }

    /// Whether the clone has yet to check anything out.
    fn is_new(&self) -> bool {
        !self.home.join("git/index").exists()
    }

    fn unwritable(&self) -> String {
        format!("{} cannot be written", self.home.display())
    }

    fn git(&self, arguments: &[&str]) -> Git {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
        Git::at(&self.home).env("GIT_DIR", self.home.join("git")).args(settings).args(arguments)
    }
}
