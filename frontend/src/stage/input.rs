//! The browser's events, handed to the stage.

use glam::{Vec2, vec2};
use js_sys::Reflect;
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use web_sys::{
    AddEventListenerOptions, Event, EventTarget, KeyboardEvent, MouseEvent, PointerEvent,
    ResizeObserver, WheelEvent,
};

use super::{Inner, Stage};
use crate::route::desk_href;
use crate::scene::gesture::press_key;

/// The listeners last as long as the page, as the stage does.
pub(super) fn listen(stage: &Stage, surface: &EventTarget, canvas: &web_sys::Element) {
    let on = |target: &EventTarget, name: &str, handle: fn(&mut Inner, &Event)| {
        let stage = stage.clone();
        let handler: Box<dyn FnMut(Event)> =
            Box::new(move |event| stage.update(&mut |inner| handle(inner, &event)));
        let options = AddEventListenerOptions::new();
        options.set_passive(false);
        let handler = Closure::wrap(handler).into_js_value();
        _ = target.add_event_listener_with_callback_and_add_event_listener_options(
            name,
            handler.unchecked_ref(),
            &options,
        );
    };
    on(surface, "pointerdown", press);
    on(surface, "click", click);
    on(surface, "wheel", wheel);
    on(surface, "keydown", key);
    // On the window, so that a drag goes on outside the view without capturing the plates' clicks.
    on(&window(), "pointermove", hover_or_drag);
    on(&window(), "pointerup", release);
    on(&window(), "pointercancel", release);
    on(&window(), "visibilitychange", |inner, _| inner.is_stale = true);
    on(canvas, "webglcontextlost", |inner, event| {
        // Without this, the browser never offers the context back.
        event.prevent_default();
        inner.lose_painter();
    });
    on(canvas, "webglcontextrestored", |inner, _| inner.find_painter());

    let stage = stage.clone();
    let resized: Box<dyn FnMut(Event)> = Box::new(move |_| stage.update(&mut Inner::measure));
    if let Ok(observer) =
        ResizeObserver::new(Closure::wrap(resized).into_js_value().unchecked_ref())
    {
        observer.observe(canvas);
    }
}

fn position(inner: &Inner, event: &Event) -> Vec2 {
    let read = |name: &str| {
        Reflect::get(event, &name.into()).ok().and_then(|value| value.as_f64()).unwrap_or(0.0)
    };
    let frame = inner.canvas.get_bounding_client_rect();
    vec2((read("clientX") - frame.left()) as f32, (read("clientY") - frame.top()) as f32)
}

fn pointer(event: &Event) -> i32 {
    event.unchecked_ref::<PointerEvent>().pointer_id()
}

fn is_on_canvas(inner: &Inner, event: &Event) -> bool {
    event.target().is_some_and(|target| target == ****inner.canvas)
}

fn press(inner: &mut Inner, event: &Event) {
    if event.unchecked_ref::<MouseEvent>().button() == 0 {
        let at = position(inner, event);
        inner.gesture.press(pointer(event), at);
    }
}

fn release(inner: &mut Inner, event: &Event) {
    inner.gesture.release(pointer(event));
}

fn hover_or_drag(inner: &mut Inner, event: &Event) {
    let at = position(inner, event);
    if inner.gesture.drag(pointer(event), at, &mut inner.camera) {
        inner.is_stale = true;
    } else if is_on_canvas(inner, event) {
        let is_over_a_desk = inner.camera.pick(at, &inner.model.seats).is_some();
        _ = inner.canvas.toggle_attribute_with_force("data-pointing", is_over_a_desk);
    }
}

fn click(inner: &mut Inner, event: &Event) {
    let is_by_keyboard = event.unchecked_ref::<MouseEvent>().detail() == 0;
    if !(is_by_keyboard || inner.gesture.was_a_tap()) {
        // A drag that began on a plate must not open it.
        event.prevent_default();
    } else if is_on_canvas(inner, event)
        && let Some(seat) = inner.camera.pick(position(inner, event), &inner.model.seats)
    {
        _ = window().location().set_hash(&desk_href(&inner.model.seats[seat].desk.id));
    }
}

fn wheel(inner: &mut Inner, event: &Event) {
    event.prevent_default();
    let wheel: &WheelEvent = event.unchecked_ref();
    // A trackpad's pinch arrives as small turns with Ctrl held; some wheels count lines.
    let is_fine = wheel.ctrl_key() || wheel.delta_mode() != WheelEvent::DOM_DELTA_PIXEL;
    let turn = (wheel.delta_y() as f32 * if is_fine { 0.01 } else { 0.002 }).clamp(-0.3, 0.3);
    let at = position(inner, event);
    inner.camera.zoom((2.0 - turn) / (2.0 + turn), at);
    inner.is_stale = true;
}

fn key(inner: &mut Inner, event: &Event) {
    let key: &KeyboardEvent = event.unchecked_ref();
    if !(key.ctrl_key() || key.meta_key() || key.alt_key())
        && press_key(&key.key(), &mut inner.camera)
    {
        event.prevent_default();
        inner.is_stale = true;
    }
}
