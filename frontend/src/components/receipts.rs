//! Each producer: its verdict, its recent cycles, and why it turned candidates down.

use lamplight_shared::receipts::{Cycle, Ground, History, Producer, Verdict};
use lamplight_shared::wording::{FIRST_RECEIPT_COMMAND, NO_PRODUCERS};
use leptos::prelude::*;

use super::chart::Chart;
use super::control_flow::{For, Show};
use super::text::{BotText, EmptyState, Note};
use crate::http::encode;
use crate::office::use_office;
use crate::remote::Remote;

#[component]
pub fn Receipts() -> impl IntoView {
    let office = use_office();
    let producers = move || office.with_board(|board| board.producers.clone());
    // A new receipt or a new verdict makes a new card, which fetches its cycles afresh.
    let key = |it: &Producer| format!("{} {} {}", it.at.unwrap_or_default(), it.id, it.sentence);
    view! {
        <div class="receipts">
            <For each=producers key let:producer>
                <ProducerCard producer />
            </For>
            <Show when=move || office.with_board(|board| board.producers.is_empty())>
                <EmptyState sentence=NO_PRODUCERS command=FIRST_RECEIPT_COMMAND />
            </Show>
        </div>
    }
}

#[component]
fn ProducerCard(producer: Producer) -> impl IntoView {
    let office = use_office();
    let Producer { id, verdict, sentence, .. } = producer.clone();
    // Without a new receipt, the cycles change only while a gap grows.
    let version = move || (verdict != Verdict::Unestablished).then(String::new);
    let history = Remote::<History>::versioned(format!("api/producers/{}", encode(&id)), version);
    let status = move || history.status("Fetching its cycles…", "Its cycles could not be fetched.");

    view! {
        <section class=format!("card producer was-{}", verdict.cycle_word())>
            <div class="heading">
                <h2><BotText text=id /></h2>
                <span class="look">{verdict.word()}</span>
                " "
                <p><BotText text=sentence /></p>
                <span class="age">{move || producer.age(office.now.get())}</span>
            </div>
            {move || view! { <Note class="role" text=status() /> }}
            {move || history.with(|history| view! { <Figures history=history.clone() /> })}
        </section>
    }
}

#[component]
fn Figures(history: History) -> impl IntoView {
    let tally = history.tally();
    let History { cycles, grounds } = history;
    let (first, last) = (cycles.first()?.when(), cycles.last()?.when());
    let most = cycles.iter().map(|cycle| cycle.examined.max(cycle.produced)).max()?;
    let columns = cycles.into_iter().map(|cycle| view! { <CycleColumn cycle most /> });

    Some(view! {
        <div class="figures">
            <div class="cycles">
                <p class="role">
                    <span class="key examined">{format!("examined, up to {most} ")}</span>
                    <span class="key produced">"produced"</span>
                </p>
                <ol>{columns.collect_view()}</ol>
                <p class="axis">
                    <span class="age">{first}</span>
                    " "
                    <span class="age">{last}</span>
                </p>
                <p class="role">{tally}</p>
            </div>
            <Rejections grounds />
        </div>
    })
}

/// One cycle's bars. The stylesheet draws its verdict under them.
#[component]
fn CycleColumn(cycle: Cycle, most: u64) -> impl IntoView {
    let bar = move |count| format!("M0 100h1v-{}H0z", percentage(count, most));
    let description = cycle.description();
    let title = description.clone();
    view! {
        <li class=format!("was-{}", cycle.verdict.cycle_word()) title=title>
            <Chart width=1 height=100>
                <path class="examined" d=bar(cycle.examined) />
                <path class="produced" d=bar(cycle.produced) />
            </Chart>
            <span class="spoken">{description}</span>
        </li>
    }
}

#[component]
fn Rejections(grounds: Vec<Ground>) -> impl IntoView {
    let heading = if grounds.is_empty() { "Nothing was rejected" } else { "Rejected" };
    let most = grounds.first().map_or(0, |ground| ground.count);
    let row = |Ground { name, count }| {
        view! {
            <li>
                <BotText text=name />
                <span class="age">{count.to_string()}</span>
                <Chart width=100 height=1>
                    <path class="examined" d=format!("M0 0h{}v1H0z", percentage(count, most)) />
                </Chart>
            </li>
        }
    };
    view! {
        <div class="grounds">
            <h3 class="role">{heading}</h3>
            <ul>{grounds.into_iter().map(row).collect_view()}</ul>
        </div>
    }
}

/// A bar's length. Any count above zero gets one that can be seen.
fn percentage(count: u64, most: u64) -> u64 {
    if count == 0 { 0 } else { (count.saturating_mul(100) / most.max(1)).clamp(2, 100) }
}
