//! Pushing while others push. Histories are joined among git's objects and the clone is moved only
//! to a finished result, so nothing is stashed and no rebase or merge can be left half-done.

use anyhow::{Context, bail, ensure};

use super::checkout::{Checkout, patiently};
use super::run::back_off;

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
    pub fn push(&self) -> anyhow::Result<Option<String>> {
        let target = self.target()?;
        let mut theirs = self.fetch(&target)?;
        let (mut attempt, mut unexplained) = (0, 0);
        loop {
            let ours = self.git(&["rev-parse", "HEAD"]).text()?;
            let (joined, notice) = match &theirs {
                Some(theirs) => self.join(&ours, theirs, &target)?,
                None => (ours, None),
            };
            let refspec = format!("{joined}:{}", target.branch);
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
        let fetched = patiently(|| self.git(&fetch).args([remote, &refspec]))?;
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

    /// A commit that follows `theirs` and holds our work.
    fn join(
        &self,
        ours: &str,
        theirs: &str,
        target: &Target,
    ) -> anyhow::Result<(String, Option<String>)> {
        let base = self.git(&["merge-base", ours, theirs]).answer()?;
        // Differs after a forced push, whose discarded commits are not ours to bring back.
        let fork = self.git(&["merge-base", "--fork-point", &target.tracking, ours]).answer()?;
        let fork = fork.or_else(|| base.clone()).context(
            "the clone and the remote have no history in common; deepen the clone, or clone again",
        )?;
        if fork == theirs {
            return Ok((ours.to_owned(), None));
        }
        let range = format!("{fork}..{ours}");
        let own = self.git(&["rev-list", "--reverse", "--parents", &range]).text()?;
        let merge = || -> anyhow::Result<String> {
            ensure!(
                base.as_ref() == Some(&fork),
                "the remote's history was rewritten; commit your work and run `git pull --rebase`"
            );
            let tree = self.merged_tree(ours, theirs)?;
            self.new_commit(&[&tree, "-p", theirs, "-p", ours, "-m", "Merge reports"], &[])
        };
        let steps: Option<Vec<_>> = own
            .lines()
            .map(|line| line.split_once(' ').filter(|(_, parents)| !parents.contains(' ')))
            .collect();
        let joined = match steps {
            Some(steps) => {
                steps.into_iter().try_fold(theirs.to_owned(), |onto, (commit, parent)| {
                    self.replay(commit, parent, &onto)
                })?
            }
            None => merge()?,
        };
        patiently(|| self.git(&["update-index", "-q", "--refresh"]))?;
        // All or nothing: it refuses if an uncommitted change is in the way.
        let moved = patiently(|| self.git(&["read-tree", "-m", "-u", ours, &joined]))?;
        if let Err(cause) = moved.text() {
            // A merge keeps our commits' names, so the clone can catch up later without conflict.
            let notice = format!(
                "pushed, but this clone stays behind until its own changes are committed ({cause})"
            );
            return Ok((merge()?, Some(notice)));
        }
        patiently(|| self.git(&["update-ref", "-m", "lamplight push", "HEAD", &joined, ours]))?
            .text()?;
        Ok((joined, None))
    }

    /// What a rebase would make of one commit.
    fn replay(&self, commit: &str, parent: &str, onto: &str) -> anyhow::Result<String> {
        // A stand-in makes `parent` the merge's base; git has an option for that only from 2.40.
        let tree = format!("{onto}^{{tree}}");
        let stand_in = self.git(&["commit-tree", &tree, "-p", parent, "-m", "base"]).text()?;
        let tree = self.merged_tree(commit, &stand_in)?;
        let format = "--format=%an%x00%ae%x00%aI%x00%B";
        let about = self.git(&["log", "-1", "--no-show-signature", format, commit]).text()?;
        let [name, email, date, message] = about.splitn(4, '\0').collect::<Vec<_>>()[..] else {
            bail!("git cannot describe the commit {commit}");
        };
        let author =
            [("GIT_AUTHOR_NAME", name), ("GIT_AUTHOR_EMAIL", email), ("GIT_AUTHOR_DATE", date)];
        self.new_commit(&[&tree, "-p", onto, "-m", message], &author)
    }

    fn merged_tree(&self, ours: &str, theirs: &str) -> anyhow::Result<String> {
        let merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages", ours, theirs];
        let merged = self.git(&merge).run()?;
        ensure!(
            merged.code != Some(1) || merged.out.is_empty(),
            "someone else has also changed {}; run `git pull --rebase` and settle the conflict",
            merged.out.lines().skip(1).collect::<Vec<_>>().join(", ")
        );
        merged.text().context("the histories cannot be joined, which takes git 2.38 or later")
    }

    fn new_commit(&self, arguments: &[&str], author: &[(&str, &str)]) -> anyhow::Result<String> {
        let signs = self.git(&["config", "--type=bool", "commit.gpgSign"]).answer()?;
        let git = self.git(&["commit-tree"]).args(signs.filter(|it| it == "true").map(|_| "-S"));
        author.iter().fold(git, |git, (name, value)| git.env(name, value)).args(arguments).text()
    }
}
