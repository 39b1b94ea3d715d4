//! Sixteen worker processes, some of which die or sleep through their lease.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::support::{Sandbox, eventually};

const TASKS: usize = 200;

/// `$2` is what it does to itself once it holds its first task.
const WORKER: &str = r#"
signal=$2
while claim=$(runctl claim race --owner "$1@host" --lease 3s --wait); do
  eval "$claim"
  if [ -n "$signal" ]; then echo "$task" > "held-$1"; kill "-$signal" $$; signal=; fi
  if runctl done race "$task" --fence "$fence" --uri "$1/$fence"; then verdict=accepted; else verdict=refused; fi
  echo "$task $1/$fence" >> "$verdict"
done"#;

struct Worker(Child);

impl Worker {
    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.0), signal);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.signal(Signal::KILL);
            let _ = self.0.wait();
        }
    }
}

#[test]
fn every_task_is_finished_exactly_once() {
    Sandbox::both_ways(&["--runs"], |sandbox| {
        let tasks: String = (0..TASKS).map(|task| format!(" --task t{task}")).collect();
        sandbox.sh_ok(&format!("runctl create race {tasks}"));
        let start = |number: usize| {
            let signal = ["STOP", "KILL"].get(number / 3).unwrap_or(&"");
            let mut worker = sandbox.program("sh");
            Worker(
                worker
                    .args(["-c", WORKER, "worker", &number.to_string(), signal])
                    .stderr(Stdio::null())
                    .process_group(0)
                    .spawn()
                    .unwrap(),
            )
        };
        let mut workers: Vec<_> = (0..6).map(start).collect();
        let lines = |name: &str| {
            fs::read_to_string(sandbox.path(name))
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let held: Vec<_> =
            (0..6).map(|number| eventually(|| lines(&format!("held-{number}")).pop())).collect();
        workers.extend((6..16).map(start));

        // Someone on call runs whatever `show` offers, and two more workers are killed wherever they are.
        let mut doomed = workers[6..8].iter();
        for _ in 0..3_000 {
            let shown = sandbox.sh("runctl show race --json").json();
            let releases = shown["recovery"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|offer| offer["action"] == "release");
            releases.for_each(|offer| drop(sandbox.sh(offer["command"].as_str().unwrap())));
            for (worker, task) in workers.iter().zip(&held).take(3) {
                let row = &shown["tasks"][task[1..].parse::<usize>().unwrap()];
                if row["fence"].as_u64() > Some(1) {
                    worker.signal(Signal::CONT);
                }
            }
            if shown["run"]["finished"].as_u64() > Some(20) {
                doomed.next().inspect(|worker| worker.signal(Signal::KILL));
            }
            if shown["run"]["state"] == "finished" {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        workers.iter_mut().for_each(|worker| _ = eventually(|| worker.0.try_wait().unwrap()));

        let document: Value = serde_json::from_str(&sandbox.read("runs/race.json")).unwrap();
        let output = |task: &Value, status: &Value| {
            format!(
                "{} {} {status} {}",
                task["id"].as_str().unwrap(),
                task["output"]["uri"].as_str().unwrap(),
                task["fence"]
            )
        };
        let in_document: BTreeSet<_> = document["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| output(task, &task["status"]))
            .collect();
        let history = sandbox.sh("runctl history race --json").json();
        let endings: Vec<_> = history
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["op"] == "done")
            .map(|entry| output(&entry["tasks"][0], &"done".into()))
            .collect();
        assert_eq!((endings.len(), BTreeSet::from_iter(endings)), (TASKS, in_document.clone()));

        let is_recorded =
            |write: &String| in_document.iter().any(|task| task.starts_with(&format!("{write} ")));
        let (accepted, refused) = (lines("accepted"), lines("refused"));
        assert!(
            accepted.len() >= TASKS - 2
                && accepted.iter().all(is_recorded)
                && !refused.iter().any(is_recorded)
        );
        for (number, task) in held.iter().enumerate().take(3) {
            assert!(
                refused.contains(&format!("{task} {number}/1")),
                "the late write of worker {number}"
            );
        }
    });
}
