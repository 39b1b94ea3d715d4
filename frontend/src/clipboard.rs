//! Copies text, also over plain HTTP, where browsers withhold the clipboard API.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Element;

#[wasm_bindgen]
extern "C" {
    type Selection;

    #[wasm_bindgen(catch, js_namespace = ["navigator", "clipboard"], js_name = writeText)]
    fn write_text(text: &str) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_namespace = document, js_name = execCommand)]
    fn exec_command(command: &str) -> bool;

    #[wasm_bindgen(js_namespace = document, js_name = getSelection)]
    fn selection() -> Selection;

    #[wasm_bindgen(method, js_name = selectAllChildren)]
    fn select_all_children(selection: &Selection, element: &Element);
}

/// Whether the element's text was copied. If it was not, it is left selected.
pub async fn copy(element: &Element) -> bool {
    if let Ok(writing) = write_text(&element.text_content().unwrap_or_default())
        && JsFuture::from(writing).await.is_ok()
    {
        return true;
    }
    selection().select_all_children(element);
    exec_command("copy")
}
