//! `lamplight login` and `logout`.

use crate::receiver::Receiver;
use crate::support::{Sandbox, Served, assert_mentions};

/// A server's host, the server, and a bot's host that has logged in to it with this scope.
fn logged_in(scope: &[&str]) -> (Sandbox, Served, Sandbox) {
    let (home, host) = (Sandbox::new(), Sandbox::new());
    let served = home.serve();
    let token = home.ok(&[&["token", "new"], scope].concat());
    let ran = host.sh(&format!("echo {token} | lamplight login {}", served.url));
    assert_eq!(ran.code, 0, "{}", ran.err);
    assert!(!ran.err.contains(&token));
    (home, served, host)
}

#[test]
fn commands_use_a_login_until_a_folder_is_named_or_it_is_forgotten() {
    let (home, served, host) = logged_in(&["--desks", "*"]);
    assert_eq!(host.sh_ok("cd .config; stat -c %a lamplight lamplight/login.json"), "700\n600");
    host.sh_ok(&format!(
        "lamplight report sent1; XDG_CONFIG_HOME=/none LAMPLIGHT_DIR= lamplight wrap sent2 -- true
         lamplight report sent3 --dir office --server {}/
         lamplight report kept1 --dir office; lamplight --dir office wrap kept2 -- true
         LAMPLIGHT_DIR=office lamplight report kept3; git init -q; lamplight report kept4 --commit
         lamplight logout; lamplight logout; lamplight report kept5",
        served.url
    ));
    let desks = |sandbox: &Sandbox| {
        sandbox.sh_ok("find office -name '*.json' -exec basename {} .json ';' | sort | xargs")
    };
    assert_eq!(desks(&home), "sent1 sent2 sent3");
    assert_eq!(desks(&host), "kept1 kept2 kept3 kept4 kept5");
}

#[test]
fn runctl_uses_a_login_and_its_commands_lead_back_to_where_they_came_from() {
    let (home, _served, host) = logged_in(&["--runs"]);
    for place in ["", "--dir office"] {
        host.sh_ok(&format!("runctl {place} create night --task crawl"));
        host.sh(&format!("runctl exec night {place} -- false"));
        let shown = host.sh(&format!("runctl show night {place}")).out;
        assert_mentions(&shown, &["runctl retry"]);
        assert_eq!(shown.contains(" --dir office"), !place.is_empty(), "{shown}");
    }
    assert!([home, host].iter().all(|sandbox| sandbox.path("office/runs/night.json").exists()));
}

#[test]
fn a_variable_outranks_the_kept_token_which_goes_to_no_other_address() {
    let (_home, served, host) = logged_in(&["--desk", "a"]);
    assert_eq!(host.sh("lamplight status").code, 1);
    host.sh_ok(&format!("LAMPLIGHT_TOKEN={} lamplight status", served.token));
    let other = Receiver::start();
    for address in [other.url.clone(), format!("{}/other", served.url)] {
        assert_mentions(&host.run(&["report", "a", "--server", &address]).err, &["needs a token"]);
    }
    assert_eq!(other.count(), 0);
}

#[test]
fn a_login_that_fails_changes_nothing() {
    let (_home, served, host) = logged_in(&["--read"]);
    let (stranger, proxy) = (Receiver::start(), Receiver::refusing("403 Forbidden", |_| true));
    for (script, code, words) in [
        (format!("echo wrong | lamplight login {}", served.url), 1, "does not know this token"),
        (format!("lamplight login {}", served.url), 1, "no token was given"),
        (format!("lamplight login {} token", served.url), 2, "unexpected argument"),
        (format!("echo x | lamplight login {}", stranger.url), 3, "did not answer as a Lamplight"),
        (format!("echo x | lamplight login {}", proxy.url), 1, "403"),
        (format!("lamplight logout {}", proxy.url), 0, "no such login"),
    ] {
        let ran = host.sh(&script);
        assert_eq!(ran.code, code, "{script}: {}", ran.err);
        assert_mentions(&ran.err, &[words]);
    }
    host.sh_ok("lamplight status");
}
