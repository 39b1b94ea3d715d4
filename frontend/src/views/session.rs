//! Signing in and out. Neither changes the screen itself: the next poll says how things stand.

use lamplight_shared::wording::{PASSWORD_COMMAND, PASSWORD_HINT, SIGN_IN_INVITATION};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlInputElement, SubmitEvent};

use super::parts::{button, effect, fixed, handler, refusal};
use crate::http::{Request, encode};
use crate::poller::Poller;

pub fn sign_in(poller: Poller) -> AnyView {
    let reason = RwSignal::new(String::new());
    let field =
        || Some(document().get_element_by_id("password")?.unchecked_into::<HtmlInputElement>());
    let submit = handler(move |event: SubmitEvent| {
        event.prevent_default();
        let Some(field) = field() else { return };
        field.select();
        let form = ["password=", &encode(&field.value())].concat();
        send(Request::post("login", form), poller, reason, "");
    });
    effect(move || _ = field().map(|field| field.focus()));
    view! {
        <main class="sign-in" on:submit=submit>
            <h1>"Lamplight"</h1>
            <p>{SIGN_IN_INVITATION}</p>
            <form>
                <label for="password">"Password"</label>
                <input id="password" name="password" type="password" autocomplete="current-password" required="" />
                {refusal(reason)}
                <button>"Sign in"</button>
            </form>
            <p>{PASSWORD_HINT}" "<code>{PASSWORD_COMMAND}</code></p>
        </main>
    }
    .into_any()
}

pub fn sign_out(poller: Poller) -> AnyView {
    let reason = RwSignal::new(String::new());
    let sign_out = move || {
        send(Request::post("logout", String::new()), poller, reason, "You are still signed in. ");
    };
    vec![button("quiet", fixed("Sign out"), sign_out), refusal(reason)].into_any()
}

fn send(request: Request, poller: Poller, reason: RwSignal<String>, on_failure: &'static str) {
    reason.set(String::new());
    spawn_local(async move {
        let outage = match request.send().await {
            Ok(reply) if reply.status == 204 => None,
            Ok(reply) => Some(reply.into_outage()),
            Err(outage) => Some(outage),
        };
        if let Some(outage) = outage {
            reason.set([on_failure, &outage.sentence()].concat());
        }
        poller.poll_now();
    });
}
