//! Where the reader is. The address's fragment is the only record of it, so links and Back work.

use leptos::prelude::*;
use percent_encoding::percent_decode_str;

use crate::http::encode;
use crate::on_window;

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    List,
    /// A desk's detail, over the view.
    Desk(String),
}

impl Route {
    fn parse(fragment: &str) -> Self {
        let id = fragment.strip_prefix("#/desk/").filter(|id| !id.is_empty());
        let id = id.and_then(|id| String::from_utf8(percent_decode_str(id).collect()).ok());
        id.map_or(Self::List, Self::Desk)
    }

    pub fn href(&self) -> String {
        match self {
            Self::List => "#/list".to_owned(),
            Self::Desk(id) => ["#/desk/", &encode(id)].concat(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Router {
    place: RwSignal<Place>,
}

struct Place {
    route: Route,
    came_from_a_view: bool,
}

impl Router {
    pub fn start() -> Self {
        let current = || Route::parse(&window().location().hash().unwrap_or_default());
        let place = RwSignal::new(Place { route: current(), came_from_a_view: false });
        let follow = move |_| {
            let mut place = place.write();
            let came_from_a_view = !matches!(place.route, Route::Desk(_));
            *place = Place { route: current(), came_from_a_view };
        };
        on_window("hashchange", Box::new(follow));
        Self { place }
    }

    pub fn open_desk(self) -> Option<String> {
        match &self.place.read().route {
            Route::Desk(id) => Some(id.clone()),
            Route::List => None,
        }
    }

    /// Leaves a desk without adding to the history, and without leaving the site when the desk's
    /// link was the way in.
    pub fn close_desk(self) {
        _ = if self.place.read_untracked().came_from_a_view {
            window().history().and_then(|history| history.back())
        } else {
            window().location().replace(&Route::List.href())
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_survives_its_link() {
        for id in ["ledger", "a b/c?d#e", "100%", "帳簿", "a+b"] {
            let route = Route::Desk(id.to_owned());
            assert_eq!(Route::parse(&route.href()), route);
        }
    }

    #[test]
    fn anything_else_is_the_list() {
        for fragment in ["", "#", "#/list", "#/desk/", "#/desk/%ff", "#/attic"] {
            assert_eq!(Route::parse(fragment), Route::List);
        }
    }
}
