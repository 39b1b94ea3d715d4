//! Pushing while others push.

use anyhow::{Context, ensure};

use super::checkout::{Checkout, Commit};
use super::join::Joined;
use super::run::{back_off, run_past_locks};

const ATTEMPTS: u32 = 40;
/// For a push that failed although nobody else's got in first.
const UNEXPLAINED_ATTEMPTS: u32 = 3;

struct Target {
    remote: String,
    /// The branch's full name on the remote.
    branch: String,
    /// Where the clone remembers that branch.
    tracking: String,
}

impl Checkout {
    /// Brings in what others have pushed, and pushes. Returns a notice if the clone had to stay behind.
    pub fn push(&self, report: &Commit) -> anyhow::Result<Option<String>> {
        let target = self.target()?;
        let mut theirs = self.fetch(&target)?;
        let (mut attempt, mut unexplained) = (0, 0);
        loop {
            let ours = self.git(&["rev-parse", "HEAD"]).text()?;
            let Joined { commit, notice } = match &theirs {
                Some(theirs) => self.join(report, &ours, theirs, &target.tracking)?,
                None => Joined { commit: ours, notice: None },
            };
            let refspec = format!("{commit}:{}", target.branch);
            let pushed = self.git(&["push", "--quiet", "--", &target.remote, &refspec]).run()?;
            let Err(error) = pushed.text() else { return Ok(notice) };
            attempt += 1;
            back_off(attempt);
            let latest = self.fetch(&target)?;
            unexplained = if latest == theirs { unexplained + 1 } else { 0 };
            if attempt == ATTEMPTS || unexplained == UNEXPLAINED_ATTEMPTS {
                return Err(error);
            }
            theirs = latest;
        }
    }

    /// The branch's upstream, else the same name on `origin`.
    fn target(&self) -> anyhow::Result<Target> {
        let name = self.git(&["symbolic-ref", "--quiet", "--short", "HEAD"]).answer()?;
        let name = name.context("the clone is on no branch; run `git switch BRANCH`")?;
        let setting = |key| self.git(&["config", &format!("branch.{name}.{key}")]).answer();
        let remote = setting("remote")?.unwrap_or_else(|| "origin".to_owned());
        let branch = setting("merge")?.unwrap_or_else(|| format!("refs/heads/{name}"));
        ensure!(
            self.git(&["remote", "get-url", "--", &remote]).run()?.is_ok(),
            "the branch {name} has no remote; run `git remote add origin URL`"
        );
        // As in git itself: a topic branch's upstream is where it came from, not where it goes.
        let is_meant = || {
            Ok::<_, anyhow::Error>(
                self.git(&["config", "push.default"])
                    .answer()?
                    .is_some_and(|mode| mode == "upstream"),
            )
        };
        ensure!(
            branch == format!("refs/heads/{name}") || is_meant()?,
            "the branch {name} follows {branch}, which has another name; rename it with `git branch -m`, or set push.default to upstream"
        );
        let tracking =
            format!("refs/remotes/{remote}/{}", branch.trim_start_matches("refs/heads/"));
        Ok(Target { remote, branch, tracking })
    }

    /// The remote branch's commit, unless ours will be its first.
    fn fetch(
        &self,
        Target { remote, branch, tracking }: &Target,
    ) -> anyhow::Result<Option<String>> {
        let refspec = format!("+{branch}:{tracking}");
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--"];
        let fetched = run_past_locks(|| self.git(&fetch).args([remote, &refspec]))?;
        let known = self.git(&["rev-parse", "--quiet", "--verify", tracking]).answer()?;
        if fetched.err.contains("couldn't find remote ref") {
            // Pushing would bring back a branch that nobody reads.
            ensure!(
                known.is_none(),
                "{branch} is no longer on {remote}; run `git fetch`, `git branch -m NEW_NAME` and `git branch --set-upstream-to {remote}/NEW_NAME`"
            );
            return Ok(None);
        }
        fetched.text().map(|_| known)
    }
}
