//! Putting a clone's work on top of what others have pushed. Histories are joined among git's
//! objects and the clone is moved only to a finished result, so nothing is stashed and no rebase or
//! merge can be left half-done.

use std::fs;

use anyhow::{Context, bail, ensure};

use super::checkout::{Checkout, Commit, REPORT_SUBJECT, literal};
use super::run::{Git, run_past_locks};

/// A commit that follows the remote's and holds our work.
pub(super) struct Joined {
    pub commit: String,
    /// Set if the clone could not be moved to it.
    pub notice: Option<String>,
}

impl Checkout {
    /// `tracking` is where the clone remembers the remote's branch, which is now at `theirs`.
    pub(super) fn join(
        &self,
        report: &Commit,
        ours: &str,
        theirs: &str,
        tracking: &str,
    ) -> anyhow::Result<Joined> {
        let base = self.git(&["merge-base", ours, theirs]).answer()?;
        // Differs after a forced push, whose discarded commits are not ours to bring back.
        let fork = self.git(&["merge-base", "--fork-point", tracking, ours]).answer()?;
        let fork = fork.or_else(|| base.clone()).context(
            "the clone and the remote have no history in common; deepen the clone, or clone again",
        )?;
        if fork == theirs {
            return Ok(Joined { commit: ours.to_owned(), notice: None });
        }
        let is_rewritten = base.as_ref() != Some(&fork);
        let range = format!("{fork}..{ours}");
        let own = self.git(&["rev-list", "--reverse", "--parents", &range]).text()?;
        // Each commit with its parent, unless one of them is a merge.
        let steps: Option<Vec<_>> = own
            .lines()
            .map(|line| line.split_once(' ').filter(|(_, parents)| !parents.contains(' ')))
            .collect();
        let commit = match steps {
            Some(steps) if is_rewritten => self.replay_after_rewrite(report, &steps, theirs)?,
            Some(steps) => steps.iter().try_fold(theirs.to_owned(), |onto, (commit, parent)| {
                self.replay(commit, parent, &onto, &[])
            })?,
            None if is_rewritten => bail!(
                "the remote's history was rewritten; commit your work and run `git pull --rebase`"
            ),
            None => self.merge(ours, theirs)?,
        };

        run_past_locks(|| self.git(&["update-index", "-q", "--refresh"]))?;
        // All or nothing: it refuses if an uncommitted change is in the way.
        let moved = run_past_locks(|| self.git(&["read-tree", "-m", "-u", ours, &commit]))?;
        if let Err(cause) = moved.text() {
            let commit = if is_rewritten {
                // A merge would bring back what was discarded. The clone's commits come round again
                // with each push until it has caught up, so they go as one.
                let tree = format!("{commit}^{{tree}}");
                self.new_commit(&[&tree, "-p", theirs, "-m", "Replay reports"], &[])?
            } else {
                // A merge keeps our commits' names, so the clone can catch up without conflict.
                self.merge(ours, theirs)?
            };
            let notice = format!(
                "pushed, but this clone stays behind until its own changes are committed ({cause})"
            );
            return Ok(Joined { commit, notice: Some(notice) });
        }
        run_past_locks(|| {
            self.git(&["update-ref", "-m", "lamplight push", "HEAD", &commit, ours])
        })?
        .text()?;
        Ok(Joined { commit, notice: None })
    }

    /// A status file is taken whole. Merged with the older report that a forced push has left, it
    /// would conflict, or else show that report's state under a fresh stamp.
    fn replay_after_rewrite(
        &self,
        report: &Commit,
        steps: &[(&str, &str)],
        theirs: &str,
    ) -> anyhow::Result<String> {
        let mut onto = theirs.to_owned();
        for (commit, parent) in steps {
            // Another bot that shares the clone may have left this commit.
            let its_own = self.status_paths_of(commit)?;
            let mut whole = self.changed_by(commit)?;
            whole.retain(|path| report.status_paths.contains(path) || its_own.contains(path));
            onto = self.replay(commit, parent, &onto, &whole)?;
        }
        // A report that repeats the discarded one to the second is in none of those commits.
        let tree = self.tree_with(&onto, "HEAD", &report.status_paths)?;
        if tree == self.git(&["rev-parse", &format!("{onto}^{{tree}}")]).text()? {
            return Ok(onto);
        }
        self.new_commit(&[&tree, "-p", &onto, "-m", &self.subject()], &[])
    }

    /// The status file and the jobs file of the desk whose report `commit` is, if it is one.
    fn status_paths_of(&self, commit: &str) -> anyhow::Result<Vec<String>> {
        let subject = self.describe(commit, "%s")?;
        let paths = |id| ["", "jobs/"].map(|folder| format!("{}{folder}{id}.json", self.prefix));
        Ok(subject.strip_prefix(REPORT_SUBJECT).into_iter().flat_map(paths).collect())
    }

    /// What a rebase would make of one commit, except that the files `whole` are taken unmerged.
    fn replay(
        &self,
        commit: &str,
        parent: &str,
        onto: &str,
        whole: &[String],
    ) -> anyhow::Result<String> {
        // A stand-in makes `parent` the merge's base; git has an option for that only from 2.40.
        let tree = self.tree_with(onto, parent, whole)?;
        let stand_in = self.git(&["commit-tree", &tree, "-p", parent, "-m", "base"]).text()?;
        let tree = self.merged_tree(commit, &stand_in)?;
        let about = self.describe(commit, "%an%x00%ae%x00%aI%x00%B")?;
        let [name, email, date, message] = about.splitn(4, '\0').collect::<Vec<_>>()[..] else {
            bail!("git cannot describe the commit {commit}");
        };
        let author =
            [("GIT_AUTHOR_NAME", name), ("GIT_AUTHOR_EMAIL", email), ("GIT_AUTHOR_DATE", date)];
        self.new_commit(&[&tree, "-p", onto, "-m", message], &author)
    }

    fn describe(&self, commit: &str, format: &str) -> anyhow::Result<String> {
        self.git(&["log", "-1", "--no-show-signature", &format!("--format={format}"), commit])
            .text()
    }

    /// The tree of `commit`, with these paths as they are in `source`.
    fn tree_with(&self, commit: &str, source: &str, paths: &[String]) -> anyhow::Result<String> {
        if paths.is_empty() {
            return Ok(format!("{commit}^{{tree}}"));
        }
        self.edited_tree(commit, |git| {
            git(&["reset", "--quiet", "--no-refresh", source, "--"])
                .args(paths.iter().map(literal))
                .text()
        })
    }

    /// `edit` works on an index of our own, so that the clone's is untouched.
    fn edited_tree(
        &self,
        tree: &str,
        edit: impl FnOnce(&dyn Fn(&[&str]) -> Git) -> anyhow::Result<String>,
    ) -> anyhow::Result<String> {
        let index = self.git_dir.join("lamplight-index");
        // It is our turn, so a lock can only have been left by a git that was killed.
        let _ = fs::remove_file(index.with_extension("lock"));
        let git = |arguments: &[&str]| self.git(arguments).env("GIT_INDEX_FILE", &index);
        git(&["read-tree", tree]).text()?;
        edit(&git)?;
        let tree = git(&["write-tree"]).text();
        let _ = fs::remove_file(&index);
        tree
    }

    fn merge(&self, ours: &str, theirs: &str) -> anyhow::Result<String> {
        let tree = self.merged_tree(ours, theirs)?;
        self.new_commit(&[&tree, "-p", theirs, "-p", ours, "-m", "Merge reports"], &[])
    }

    fn merged_tree(&self, ours: &str, theirs: &str) -> anyhow::Result<String> {
        let merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages", ours, theirs];
        let merged = self.git(&merge).run()?;
        if merged.code != Some(1) || merged.out.is_empty() {
            return merged
                .text()
                .context("the histories cannot be joined, which takes git 2.38 or later");
        }
        let (mut lines, mut unsettled) = (merged.out.lines(), Vec::new());
        let mut tree = lines.next().unwrap_or_default().to_owned();
        for path in lines {
            match self.combined(path, ours, theirs) {
                Some(text) => tree = self.tree_with_text(&tree, path, &text)?,
                None => unsettled.push(path),
            }
        }
        ensure!(
            unsettled.is_empty(),
            "someone else has also changed {}; run `git pull --rebase` and settle the conflict",
            unsettled.join(", ")
        );
        Ok(tree)
    }

    fn combined(&self, path: &str, ours: &str, theirs: &str) -> Option<String> {
        let text =
            |commit| self.git(&["cat-file", "blob", &format!("{commit}:{path}")]).text().ok();
        (self.combine)(path.strip_prefix(&self.prefix)?, &text(ours)?, &text(theirs)?)
    }

    fn tree_with_text(&self, tree: &str, path: &str, text: &str) -> anyhow::Result<String> {
        let file = self.git_dir.join("lamplight-combined");
        fs::write(&file, text).with_context(|| format!("{} cannot be written", file.display()))?;
        let blob = self.git(&["hash-object", "-w", "--no-filters"]).args([&file]).text();
        let _ = fs::remove_file(&file);
        let entry = format!("100644,{},{path}", blob?);
        self.edited_tree(tree, |git| git(&["update-index", "--add", "--cacheinfo", &entry]).text())
    }

    fn new_commit(&self, arguments: &[&str], author: &[(&str, &str)]) -> anyhow::Result<String> {
        let signs = self.git(&["config", "--type=bool", "commit.gpgSign"]).answer()?;
        let git = self.git(&["commit-tree"]).args(signs.filter(|it| it == "true").map(|_| "-S"));
        author.iter().fold(git, |git, (name, value)| git.env(name, value)).args(arguments).text()
    }
}
