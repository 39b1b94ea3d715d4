//! One writer of each kind, whose every write can be looked for afterwards.

use crate::support::Sandbox;

pub struct Writer {
    /// Of the token that it needs.
    pub scope: &'static str,
    /// `#` stands for the number of the write.
    write: &'static str,
    read: &'static str,
}

pub const WRITERS: [Writer; 4] = [
    Writer {
        scope: "--desk job",
        write: "lamplight report job --did write-#.",
        read: "cat office/job.json",
    },
    Writer {
        scope: "--desk job",
        write: "lamplight note decision write-#. --as job",
        read: "lamplight note show",
    },
    Writer {
        scope: "--runs",
        write: "runctl progress nightly crawl --fence 1 --done # --uri write-#.",
        read: "runctl history nightly --json",
    },
    Writer {
        scope: "--producer triage",
        write: "lamplight receipt sign triage --examined 0 --produced 0 --reason write-#.",
        read: "cat office/receipts/triage/*/*.json",
    },
];

impl Writer {
    pub fn command(&self, number: impl ToString) -> String {
        self.write.replace('#', &number.to_string())
    }

    /// The numbers of the writes that can be read back.
    pub fn stored(&self, sandbox: &Sandbox) -> Vec<u32> {
        let text = sandbox.sh_ok(self.read);
        let numbers =
            text.split("write-").skip(1).filter_map(|rest| rest.split_once('.')?.0.parse().ok());
        std::collections::BTreeSet::from_iter(numbers).into_iter().collect()
    }
}

/// Fills a healthy office, in which each writer has made its write number 1.
pub fn furnish(sandbox: &Sandbox) {
    sandbox.write(
        "lamplight.toml",
        "[rooms.work]\ndesks = ['job']\n[producers.triage]\nmax_empty_cycles = 0\n",
    );
    sandbox.sh_ok("runctl create nightly --task crawl; runctl claim nightly --lease 1h");
    WRITERS.iter().for_each(|writer| _ = sandbox.sh_ok(&writer.command(1)));
}
